"""Labels from users' tables: examples to train on, and gold labels to judge a model by."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache

from mmice.errors import InputError
from mmice.tables import Table, fold, listing

LABEL_NAMES = ("label", "labels", "etiqueta", "etiquetas")
MAX_GOLD_NAMES = 50

_ANSWERS = {
    **dict.fromkeys(("1", "yes", "y", "sí", "si", "s", "true", "verdadero"), True),
    **dict.fromkeys(("0", "no", "n", "false", "falso"), False),
}
# What people, spreadsheets and data tools write for "no value". `none` is left out: it is a common class.
_MISSING = re.compile(r"|-+|\?|n/?a|nan|null|<na>|#n/[ad]|#[\w¡¿/]+[!?]")

Targets = tuple[tuple[int, ...], ...]


@dataclass(frozen=True)
class Examples:
    """Texts, each with the indices of its labels in ascending order: exactly one unless `multilabel`."""

    texts: tuple[str, ...]
    labels: tuple[str, ...]
    targets: Targets
    multilabel: bool


def read_examples(
    tables: Sequence[Table],
    text_column: str | None = None,
    label_columns: Sequence[str] = (),
    labels: Sequence[str] = (),
) -> Examples:
    """One example for each row of the tables, in order. `labels` fixes the labels' spelling and order."""
    if not tables:
        raise InputError("There is no file to read examples from. Give at least one.")
    for names in (labels, label_columns):
        if len(set(map(_key, names))) < len(names):
            raise InputError(f"A name is repeated in: {listing(names)}. Give each one once.")
    texts = tuple(text for table in tables for text in table.texts(text_column))
    wanted = label_columns or _shared_columns(tables, text_column, labels)
    chosen = [
        (table, [table.column(name, "--label-column") for name in wanted] or _named_columns(table)) for table in tables
    ]
    for table, columns in chosen:
        if table.text_column(text_column) in columns:
            raise table.choose("cannot have its texts and its labels in the same column", "--label-column")
    first, columns = chosen[0]
    if len(columns) > 1 or _is_label_itself(first, columns[0], labels):
        names, targets = _read_answers(chosen, labels)
        return Examples(texts, names, targets, multilabel=True)
    return Examples(texts, *_read_names([(table, column) for table, (column,) in chosen], labels))


@lru_cache(maxsize=4096)
def _key(value: str) -> str:
    """Spellings of one label have one key. Spreadsheets write the number 1 as `1.0`, `1,00` or `1.00E+00`."""
    return re.sub(r"^(-?\d+)(?:[.,]0+)?(?:e[-+]?0+)?$", r"\1", fold(value).removesuffix("."))


def _cells(table: Table, column: str) -> Iterator[tuple[int, str]]:
    return zip(table.frame.index.tolist(), table.frame[column].tolist(), strict=True)


def _quote(value: str) -> str:
    # A long value may be a text in the wrong column, and messages do not quote texts.
    return f'"{value}"' if len(value) <= 40 else "a long value"


def _named_columns(table: Table) -> list[str]:
    return [column for column in table.columns if fold(column) in LABEL_NAMES]


def _is_yes_no(table: Table, column: str) -> bool:
    """Most values are enough, so that one bad cell is reported and does not drop its column."""
    keys = [key for key in map(_key, table.frame[column].tolist()) if not _MISSING.fullmatch(key)]
    return 2 * sum(key in _ANSWERS for key in keys) > len(keys)


def _is_label_itself(table: Table, column: str, labels: Sequence[str]) -> bool:
    """Whether a lone column answers for the label that heads it (`toxic`: 1) and does not name classes."""
    if labels:
        return _key(column) in map(_key, labels) and _is_yes_no(table, column)
    values = {_key(value) for value in table.frame[column].unique()}
    graded = any(value.isdecimal() and value not in _ANSWERS for value in values)
    return fold(column) not in LABEL_NAMES and _is_yes_no(table, column) and not graded


def _shared_columns(tables: Sequence[Table], text_column: str | None, labels: Sequence[str]) -> list[str]:
    """The yes/no columns of all the tables, or none if each has a `label` column of its own."""
    if all(len(_named_columns(table)) == 1 for table in tables):
        return []
    if labels and set(map(fold, labels)) <= set(map(fold, tables[0].columns)):
        return list(labels)
    found: dict[str, str] = {}
    for table in tables:
        skipped = ("id", "(unnamed)", fold(table.text_column(text_column)))
        columns = [name for name in table.columns if fold(name) not in skipped and _is_yes_no(table, name)]
        if len(_named_columns(table)) > 1 or not (columns or _named_columns(table)):
            raise table.choose("does not show which column holds the labels", "--label-column")
        for column in columns:
            found.setdefault(fold(column), column)
    return list(found.values())


def _read_answers(chosen: list[tuple[Table, list[str]]], labels: Sequence[str]) -> tuple[tuple[str, ...], Targets]:
    """Labels from one yes/no column each."""
    first, first_columns = chosen[0]
    names = tuple(labels or first_columns)
    if set(map(fold, names)) != set(map(fold, first_columns)):
        raise InputError(
            f"{first.name} has yes/no columns for {listing(first_columns)}, but the labels are {listing(names)}. "
            "Give each label one column, and choose them with --label-column."
        )
    targets: list[tuple[int, ...]] = []
    for table, _ in chosen:
        answers = [_answers(table, table.column(name)) for name in names]
        targets += [tuple(at for at, yes in enumerate(row) if yes) for row in zip(*answers, strict=True)]
    return names, tuple(targets)


def _answers(table: Table, column: str, option: str = "--label-column", gaps: bool = False) -> list[bool | None]:
    answers = []
    for row, value in _cells(table, column):
        if (answer := _ANSWERS.get(_key(value))) is None and not (gaps and _MISSING.fullmatch(_key(value))):
            raise InputError(
                f'{table.where(row)}: column "{column}" has {_quote(value) if value else "no value"} where a yes or '
                f"no is needed. Write 1/0, yes/no, sí/no or true/false, or choose other columns with {option}."
            )
        answers.append(answer)
    return answers


def _read_names(chosen: list[tuple[Table, str]], labels: Sequence[str]) -> tuple[tuple[str, ...], Targets, bool]:
    """Labels from one column of names, which is multilabel if any cell joins names with `|`."""
    cells = [(table, row, value) for table, column in chosen for row, value in _cells(table, column)]
    given = {_key(label): label for label in labels}
    counts = Counter(value for _, _, value in cells)
    multilabel = any("|" in value and _key(value) not in given for value in counts)
    parts = {value: list(filter(str.strip, value.split("|"))) if multilabel else [value] for value in counts}
    spellings: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for value, count in counts.items():
        for part in parts[value]:
            spellings[_key(part)][" ".join(unicodedata.normalize("NFC", part).split())] += count
    known = given or {
        key: spellings[key].most_common(1)[0][0]
        for key in sorted(spellings, key=lambda key: key.zfill(20) if key.isdecimal() else key)
        if not _MISSING.fullmatch(key)
    }
    index = {key: at for at, key in enumerate(known)}
    names = tuple(known.values())
    if all(key in _ANSWERS for key in known) and not multilabel:
        # In a column of answers, `sí`, `si` and `1` are one class.
        by_answer = {_ANSWERS[key]: name for key, name in known.items()}
        if not given or len(by_answer) == len(given):
            names = tuple(by_answer.values())
            index = {key: list(by_answer).index(answer) for key, answer in _ANSWERS.items() if answer in by_answer}
    targets: dict[str, tuple[int, ...]] = {}
    for table, row, value in cells:
        if value not in targets:
            for part in parts[value]:
                if problem := _problem(part.strip(), index, names, fixed=bool(given)):
                    raise InputError(f"{table.where(row)}: {problem}")
            targets[value] = tuple(sorted({index[_key(part)] for part in parts[value]}))
    if not names:
        raise chosen[0][0].choose("has no labels", "--label-column")
    return names, tuple(targets[value] for _, _, value in cells), multilabel


def _problem(value: str, index: dict[str, int], names: Sequence[str], fixed: bool) -> str | None:
    key = _key(value)
    if key not in index and _MISSING.fullmatch(key):
        advice = f" If {_quote(value)} is a class, rename it." if value else ""
        return f"the label is missing. Fill it in or delete the row.{advice}"
    if key not in index:
        return f"{_quote(value)} is not one of the labels ({listing(names)}). Correct it or delete the row."
    pieces = re.split("[,;]", key)
    if not fixed and len(pieces) > 1 and all(piece.strip() in index and not piece.isdecimal() for piece in pieces):
        return f"{_quote(value)} may be one label or several. Join several with |, as in a|b."
    return None


@dataclass(frozen=True)
class GoldNames:
    """What a file calls the labels: the values of one column, or the headings of yes/no columns."""

    headings: bool
    matches: dict[str, str | None]  # each name, with the model's label that it plainly is


def gold_names(table: Table, columns: Sequence[str], labels: Sequence[str], multilabel: bool) -> GoldNames:
    known = {_key(label): label for label in labels}
    if multilabel and (len(columns) > 1 or _is_label_itself(table, columns[0], ())):
        return GoldNames(True, {column: known.get(_key(column)) for column in columns})
    if len(columns) > 1:
        raise table.choose("needs one gold column, since the model gives each text one label", "--gold-column")
    if not multilabel and len(labels) == 2 and _key(columns[0]) in known and _is_yes_no(table, columns[0]):
        named = known[_key(columns[0])]
        known |= {key: named if yes else labels[1 - labels.index(named)] for key, yes in _ANSWERS.items()}
    spellings: dict[str, str] = {}
    for value in table.frame[columns[0]].unique():
        for part in _gold_parts(value, multilabel):
            if _key(part) in known or not _MISSING.fullmatch(_key(part)):
                spellings.setdefault(_key(part), part)
    if len(spellings) > max(MAX_GOLD_NAMES, 2 * len(labels)):
        raise table.choose(f'has too many different values in "{columns[0]}" for them to be labels', "--gold-column")
    return GoldNames(False, {name: known.get(key) for key, name in spellings.items()})


def _gold_parts(value: str, multilabel: bool) -> list[str]:
    return [part.strip() for part in value.split("|") if part.strip()] if multilabel else [value]


def gold_columns(table: Table, labels: Sequence[str], multilabel: bool) -> list[str]:
    """The columns that seem to hold gold labels for this model."""
    own = [column for column in table.columns if _key(column) in map(_key, labels) and _is_yes_no(table, column)]
    return own if own and multilabel else (_named_columns(table) or own)[:1]


def read_gold(
    table: Table, columns: Sequence[str], labels: Sequence[str], multilabel: bool, mapping: Mapping[str, str | None]
) -> list[str]:
    """For each row, a character for each of the model's labels: 1, 0, or ? where the file does not say.

    `mapping` gives a name in the file its label. None is "no label" for a multilabel model, and else "not known".
    """
    names = gold_names(table, columns, labels, multilabel)
    places = _gold_places(table, names, labels, mapping)
    judged = set(places.values()) - {None}

    def mask(on: Collection[int | None], known: Collection[int | None]) -> str:
        return "".join("1" if at in on else "0" if at in known else "?" for at in range(len(labels)))

    def from_answers(*values: str) -> str:
        answers = [(places[_key(name)], _ANSWERS.get(_key(one))) for name, one in zip(columns, values, strict=True)]
        return mask({at for at, yes in answers if yes}, {at for at, yes in answers if yes is not None})

    def from_names(value: str) -> str:
        keys = [key for key in map(_key, _gold_parts(value, multilabel)) if key in places]
        on = {places[key] for key in keys} - {None}
        if not multilabel:
            return mask(on, range(len(labels)) if on else ())
        # An empty cell means "no label", unless the file has a name for that.
        return mask(on, judged if keys or not (value or None in places.values()) else ())

    for column in columns if names.headings else ():
        _answers(table, column, "--gold-column", gaps=True)
    read = cache(from_answers if names.headings else from_names)
    return [read(*values) for values in zip(*(table.frame[column].tolist() for column in columns), strict=True)]


def _gold_places(
    table: Table, names: GoldNames, labels: Sequence[str], mapping: Mapping[str, str | None]
) -> dict[str, int | None]:
    index = {_key(label): at for at, label in enumerate(labels)}
    chosen: dict[str, str | None] = {_key(name): label for name, label in names.matches.items() if label}
    for name, label in mapping.items():
        if _key(name) not in map(_key, names.matches):
            raise InputError(f"{table.name} has no gold label {_quote(name)}. Check its spelling in --map.")
        if label is not None and _key(label) not in index:
            raise InputError(f"The model has no label {_quote(label)}. Its labels are: {listing(labels)}.")
        chosen[_key(name)] = label
    if unknown := [_quote(name) for name in names.matches if _key(name) not in chosen]:
        raise InputError(
            f"{table.name} has gold labels that the model does not: {listing(unknown)}. Its labels are: "
            f"{listing(labels)}. Match each with --map NAME=LABEL, or with --map NAME= if it is none of them."
        )
    return {key: None if label is None else index[_key(label)] for key, label in chosen.items()}
