"""Words, spans and changes. All offsets count the characters of a Python string."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

import Levenshtein
import regex

from mmice.errors import InputError
from mmice.limits import MAX_CHARACTERS

_RUN = r"(?:(?=\w)\X)++"
_WORD = regex.compile(
    rf"""(?:https?://|www\.)\S*[^\s.,;:!?)\]"'<>]                      # a link
    | {_RUN}(?:[.+-]{_RUN}){{0,6}}@{_RUN}(?:[.-]{_RUN})+               # an e-mail address
    | [@\#]?{_RUN}(?:(?:['’-]|(?<=\d)[.,:/×](?=\d)){_RUN})*            # a word, handle, number or date
    | (?=\S)\X                                                         # one mark or emoji, however composed
    | (?=\p{{Zs}}[\p{{GCB=Extend}}\p{{GCB=ZWJ}}\p{{GCB=SpacingMark}}])\X  # an accent that sits on a space
    """,
    regex.VERBOSE,
)
SENTENCE_WORDS = 60  # a longer one is measured in parts
_SENTENCE_END = regex.compile(r"[.!?…]+[\"'”’)]*(?=\s)|\n")
_LETTER = regex.compile(r"\w")
_CLOSING = tuple(".,;:!?)…")


@dataclass(frozen=True, order=True)
class Span:
    """The characters text[start:end]."""

    start: int
    end: int

    def of(self, text: str) -> str:
        return text[self.start : self.end]

    def shifted(self, by: int) -> Span:
        return Span(self.start + by, self.end + by)

    def holds(self, other: Span) -> bool:
        return self.start <= other.start and other.end <= self.end

    def overlaps(self, other: Span) -> bool:
        return self.start < other.end and other.start < self.end


@dataclass(frozen=True, order=True)
class Change:
    """Replace original[start:end] with `new`. An empty span inserts; an empty `new` deletes."""

    start: int
    end: int
    new: str

    @property
    def span(self) -> Span:
        return Span(self.start, self.end)

    def shifted(self, by: int) -> Change:
        return Change(self.start + by, self.end + by, self.new)


def check_text(text: str) -> None:
    """Refuse what cannot be explained."""
    if not isinstance(text, str) or not text.strip():
        raise InputError("There is no text to explain. Type or paste one.")
    if len(text) > MAX_CHARACTERS:
        raise InputError(f"The text has {len(text):,} characters, and the limit is {MAX_CHARACTERS:,}. Use a part.")
    if regex.search(r"\p{Cs}", text):
        raise InputError("The text holds bytes that are not characters. Save it as UTF-8 and try again.")


@lru_cache(maxsize=64)
def words(text: str) -> tuple[Span, ...]:
    """The units that masks and changes cover whole. Together they hold everything but white space."""
    return tuple(Span(*match.span()) for match in _WORD.finditer(text))


def word_list(text: str) -> list[str]:
    return _WORD.findall(text)


def sentences(text: str, max_words: int) -> list[Span]:
    """Cut between sentences and lines, and into even parts wherever one has more than `max_words` words."""
    ends = {match.end() for match in _SENTENCE_END.finditer(text)}
    groups: list[list[Span]] = []
    for word in words(text):
        if not groups or not ends.isdisjoint(range(groups[-1][-1].end, word.start + 1)):
            groups.append([])
        groups[-1].append(word)
    spans = []
    for group in groups:
        parts = -(-len(group) // max_words)
        cuts = [len(group) * part // parts for part in range(parts + 1)]
        spans += [Span(group[first].start, group[end - 1].end) for first, end in pairwise(cuts)]
    return spans


def passages(text: str, max_words: int) -> list[Span]:
    """As `sentences`, with short neighbours joined up to `max_words`."""
    joined: list[Span] = []
    size = 0
    for sentence in sentences(text, max_words):
        count = len(word_list(sentence.of(text)))
        if joined and size + count <= max_words:
            joined[-1], size = Span(joined[-1].start, sentence.end), size + count
        else:
            joined.append(sentence)
            size = count
    return joined


def apply(text: str, changes: Iterable[Change]) -> str:
    """The text with the changes made. They must not overlap."""
    pieces, position = [], 0
    for change in sorted(changes):
        pieces += [text[position : change.start], change.new]
        position = change.end
    return "".join(pieces) + text[position:]


def changes_between(original: str, edited: str) -> tuple[Change, ...]:
    """The fewest whole-word changes that turn `original` into `edited`, exactly."""
    old, new = words(original), words(edited)
    old_words, new_words = [word.of(original) for word in old], [word.of(edited) for word in new]
    kept = [
        (old[i + step], new[j + step])
        for kind, i, end, j, _ in Levenshtein.opcodes(old_words, new_words)
        if kind == "equal"
        for step in range(end - i)
    ]
    kept.append((Span(len(original), len(original)), Span(len(edited), len(edited))))
    changes: list[Change] = []
    old_at = new_at = 0
    for old_word, new_word in kept:
        before, after = original[old_at : old_word.start], edited[new_at : new_word.start]
        if before != after:
            lead = _shared_space(before, after)
            trail = _shared_space(before[lead:][::-1], after[lead:][::-1])
            change = Change(old_at + lead, old_word.start - trail, after[lead : len(after) - trail])
            changes.append(_as_sentence(original, change, changes[-1].end + 1 if changes else 0))
        old_at, new_at = old_word.end, new_word.end
    return tuple(changes)


def _as_sentence(text: str, change: Change, earliest: int) -> Change:
    """A new sentence that starts as the next one does is "[Se ve. ]Se dio", and not "Se [ve. Se ]dio"."""
    if change.start < change.end or not (ends := list(_SENTENCE_END.finditer(change.new))):
        return change
    echo = change.new[ends[-1].end() :].lstrip()
    start = change.start - len(echo)
    if start < earliest or text[start : change.start] != echo or text[start - 1 : start].strip():
        return change
    return Change(start, start, echo + change.new.removesuffix(echo))


def _shared_space(first: str, second: str) -> int:
    pairs = enumerate(zip(first, second, strict=False))
    return next((at for at, (a, b) in pairs if a != b or not a.isspace()), min(len(first), len(second)))


def splice(text: str, span: Span, new: str) -> Change:
    """The change that puts the words `new` in the span's place, spaced as a writer would space them."""
    start, end = span.start, span.end
    before, after = text[start - 1 : start] if start else "", text[end : end + 1]
    if not new:
        if start == end:
            return Change(start, end, "")
        if after == " " and not before.strip():
            return Change(start, end + 1, "")
        if before == " " and not _LETTER.match(after):
            return Change(start - 1, end, "")
        return Change(start, end, " " if _LETTER.match(before) and _LETTER.match(after) else "")
    if new.startswith(_CLOSING):
        start -= before == " " and not span.of(text).startswith(_CLOSING)
    elif _LETTER.match(before) or (before in _CLOSING and not _LETTER.match(span.of(text))):
        new = " " + new
    # A word that goes in before a quote, a bracket or a handle needs its own space too.
    crowds = start == end and not before.strip() and after.strip() and after not in _CLOSING
    return Change(start, end, new + " " if _LETTER.match(after) or crowds else new)


def merge_neighbours(text: str, spans: Iterable[Span]) -> tuple[Span, ...]:
    """Join spans with at most one space between them. Line breaks and tabs stay outside every mask."""
    merged: list[Span] = []
    for span in sorted(spans):
        if merged and text[merged[-1].end : span.start] in ("", " "):
            merged[-1] = Span(merged[-1].start, max(merged[-1].end, span.end))
        else:
            merged.append(span)
    return tuple(merged)


def without(text: str, spans: Sequence[Span]) -> str:
    """The text with those words taken out."""
    return apply(text, (splice(text, span, "") for span in merge_neighbours(text, spans)))


def match_case(new: str, old: str) -> str:
    """Give `new` the capitals of the words that it replaces."""
    if old.isupper() and len(old) > 1:
        return new.upper()
    return new[:1].upper() + new[1:] if old[:1].isupper() else new


def changed_sentences(text: str, changes: Sequence[Change]) -> tuple[str, str]:
    """Before and after. The rest of a long text would only dilute a comparison of the two."""
    touching = [
        sentence
        for sentence in sentences(text, SENTENCE_WORDS)
        if any(change.start <= sentence.end and sentence.start <= change.end for change in changes)
    ]
    regions: list[Span] = []
    for span in sorted([*touching, *(change.span for change in changes)]):
        if regions and span.start <= regions[-1].end:
            regions[-1] = Span(regions[-1].start, max(regions[-1].end, span.end))
        else:
            regions.append(span)
    edited = (
        apply(region.of(text), [change.shifted(-region.start) for change in changes if region.holds(change.span)])
        for region in regions
    )
    return "\n".join(region.of(text) for region in regions), "\n".join(edited)
