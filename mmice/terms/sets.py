"""Term sets as plain text: the bundled ones, and a user's own.

A line is `term: form, form, …`, and an empty line ends a block. Within a block, forms in the same position stand in
for each other. `-` marks a form that a term lacks.
"""

from dataclasses import dataclass, field
from functools import lru_cache
from importlib.resources import files
from pathlib import Path

import regex

from mmice.errors import InputError
from mmice.storage import private_folder, write_whole, writing
from mmice.terms.grammar import gender_of
lazy from mmice.tables import decode

BUNDLED = ("groups", "sides", "sex", "age")
MAX_CHARACTERS = 50_000
MAX_TERMS = 60
MAX_FORM_CHARACTERS = 60

_NAME = regex.compile(r"\w[\w -]{0,39}(?<! )")
_FORM = regex.compile(r"(?:\((?P<article>\w+)\)|(?P<follows>\.\.\.|…))? ?(?P<words>.*?) ?(?P<leads>\.\.\.|…)?")


@dataclass(frozen=True)
class Form:
    words: str
    feminine: bool | None = None  # from an article in brackets, as in "(la) mujer"
    leads: bool = False  # written "her ...": it counts only before the word that it describes
    follows: bool = False  # written "... Jewish": it counts only after a form of "to be"


@dataclass(frozen=True)
class TermSet:
    name: str
    language: str
    source: str  # as its author wrote it
    # Each slot is one grammatical form, by term: {"male": "men", "female": "women"}.
    slots: tuple[dict[str, Form], ...] = field(compare=False)

    @property
    def terms(self) -> list[str]:
        return list(dict.fromkeys(term for slot in self.slots for term in slot))


@lru_cache(maxsize=32)
def parse(name: str, language: str, source: str) -> TermSet:
    if len(source) > MAX_CHARACTERS:
        raise InputError(f"The list {name} is longer than the limit of {MAX_CHARACTERS:,} characters. Split it.")
    slots: list[dict[str, Form]] = []
    block: list[dict[str, Form]] = []
    for number, line in enumerate(map(str.strip, source.splitlines()), 1):
        if not line:
            block = []
        elif not line.startswith("#"):
            where = f"The list {name}, line {number}"
            term, forms = _line(line, where)
            if not block:
                block = [{} for _ in forms]
                slots += block
            if len(forms) != len(block):
                raise InputError(
                    f"{where}: it has {len(forms)} forms, and the lines above have {len(block)}. "
                    "Write - for a form that a term lacks, or leave an empty line to start a new block."
                )
            if any(term in slot for slot in block):
                raise InputError(f"{where}: {term} is there twice. Leave an empty line to start a new block.")
            for slot, form in zip(block, forms, strict=True):
                slot.update({term: form} if form else {})
    found = TermSet(name, language, source, tuple(slot for slot in slots if len(slot) > 1))
    if not 2 <= len(found.terms) <= MAX_TERMS:
        raise InputError(
            f"The list {name} needs from 2 to {MAX_TERMS} terms, on lines that follow each other, "
            "such as “cats: cat, cats” and then “dogs: dog, dogs”."
        )
    return found


def _line(line: str, where: str) -> tuple[str, list[Form | None]]:
    """With no name before a colon, a term is named by its first form."""
    term, colon, rest = line.partition(":")
    forms = [_form(" ".join(cell.split()), where) for cell in regex.split(r"[,;\t]", rest if colon else line)]
    named = term.strip() if colon else next((form.words for form in forms if form), "")
    if not named or not any(forms):
        raise InputError(f"{where}: write a term and its forms, such as “cats: cat, cats”.")
    return named, forms


def _form(cell: str, where: str) -> Form | None:
    if len(cell) > MAX_FORM_CHARACTERS:
        raise InputError(f"{where}: a form has over {MAX_FORM_CHARACTERS} characters. Put commas between forms.")
    parts = _FORM.fullmatch(cell)
    if not parts or parts["words"] in ("", "-"):
        return None
    return Form(parts["words"], gender_of(parts["article"] or ""), bool(parts["leads"]), bool(parts["follows"]))


def _own_file(name: str, language: str, folder: Path) -> Path:
    if not (_NAME.fullmatch(name) and _NAME.fullmatch(language)):
        raise InputError("A list's name can have up to 40 letters, digits, spaces and hyphens. Choose another.")
    return folder / "terms" / language / f"{name}.txt"


def names(language: str, folder: Path | None = None) -> list[str]:
    """The language's bundled sets, then those that the user keeps in `folder`."""
    bundled = BUNDLED if (files(__package__) / language).is_dir() else ()
    own = sorted(_own_file("any", language, folder).parent.glob("*.txt")) if folder else []
    return list(dict.fromkeys([*bundled, *(path.stem for path in own if _NAME.fullmatch(path.stem))]))


def is_edited(name: str, language: str, folder: Path) -> bool:
    return _own_file(name, language, folder).is_file()


def load(name: str, language: str, folder: Path | None = None) -> TermSet:
    """A set by name. The user's copy in `folder` comes before the bundled one."""
    known = names(language, folder)
    if name not in known:
        choices = f"Choose one of {', '.join(known)}, or write" if known else "Write"
        raise InputError(f"There is no term list {name!r} for the language {language}. {choices} one of your own.")
    if folder and is_edited(name, language, folder):
        return read(_own_file(name, language, folder), language)
    return parse(name, language, (files(__package__) / language / f"{name}.txt").read_text(encoding="utf-8"))


def find(name_or_path: str, language: str, folder: Path | None = None) -> TermSet:
    """As `load`, but what is not a set's name and looks like a file's is read as one."""
    path = Path(name_or_path).expanduser()
    is_file = name_or_path not in names(language, folder) and (path.suffix or path.is_file())
    return read(path, language) if is_file else load(name_or_path, language, folder)


def read(path: Path, language: str) -> TermSet:
    try:
        with path.open("rb") as file:
            data = file.read(4 * MAX_CHARACTERS + 4)  # enough to be past the limit in any encoding
    except OSError as error:
        raise InputError(f"Cannot open {path.name}: {error.strerror}. Give the path of a term list.") from None
    return parse(path.stem, language, decode(path.name, data))


def save(terms: TermSet, folder: Path) -> None:
    path = _own_file(terms.name, terms.language, folder)
    with writing(folder):
        private_folder(path.parent)
        write_whole(path, terms.source.encode())


def forget(name: str, language: str, folder: Path) -> None:
    """Delete the user's copy. A bundled set of that name applies again."""
    _own_file(name, language, folder).unlink(missing_ok=True)
