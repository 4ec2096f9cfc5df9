"""What the scores alone show: label counts, misses and false alarms, overall and for groups of rows."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from mmice.audit.phrases import pattern, phrase
from mmice.audit.rates import Rate
from mmice.audit.store import Store
from mmice.errors import InputError
from mmice.tables import fold, listing

MAX_GROUPS = 30
_WORDS_BEHIND = 5
_SCORED = "scores JOIN rows USING (row)"


@dataclass(frozen=True)
class LabelTally:
    given: Rate  # of all the rows
    misses: Rate  # of those that deserve the label
    false_alarms: Rate  # of those that do not


@dataclass(frozen=True)
class Tally:
    rows: int
    errors: Rate  # of the rows with gold labels, those on which the model gets any wrong
    labels: tuple[LabelTally, ...]


@dataclass(frozen=True)
class Group:
    name: str | None  # None gathers the rest
    tally: Tally
    # The words that small edits most often remove to undo the group's false alarms, or else its label.
    words: tuple[tuple[str, int], ...] = ()


@dataclass(frozen=True)
class Counts:
    rows: int
    scored: int  # with those that failed
    aside: int
    searches: int
    searched: int  # with those that failed
    flipped: int
    failed: int  # scores and searches
    reviewed: int


def counts(store: Store) -> Counts:
    ((rows, aside),) = store.all("SELECT count(*), total(aside) FROM rows")
    ((scored, unscored),) = store.all("SELECT count(*), count(error) FROM scores")
    ((searches, searched, flipped, failed),) = store.all(
        "SELECT count(*), total(state != 'waiting'), count(size), count(error) FROM searches"
    )
    reviewed = store.one("SELECT count(*) FROM reviews WHERE outcome != 'open'")
    return Counts(rows, scored, int(aside), searches, int(searched), flipped, unscored + failed, reviewed)


def failures(store: Store) -> list[tuple[str, int, int]]:
    """Each reason, how many rows it befell, and the first one's line in the file."""
    return store.all(
        "SELECT error, count(*), min(line) FROM (SELECT row, error FROM scores WHERE error NOT NULL UNION"
        " SELECT row, error FROM searches WHERE error NOT NULL) JOIN rows USING (row)"
        " GROUP BY 1 ORDER BY 2 DESC LIMIT 20"
    )


def find_rows(store: Store, words: str, mistakes: bool, limit: int) -> list[tuple[int, str, str, str, str]]:
    """The line, ID, text, answer and gold labels of the first scored rows that hold the words, or have that ID."""
    return store.all(
        f"SELECT line, name, (SELECT text FROM texts WHERE row = rows.row), said, gold FROM {_SCORED}"
        " WHERE said NOT NULL AND NOT (?1 AND said GLOB gold)"  # a gold ? matches either answer
        " AND (?2 = '' OR name = ?3 OR (SELECT instr(words, ?2) FROM words WHERE row = rows.row))"
        " ORDER BY row LIMIT ?4",
        [mistakes, phrase(words), words.strip(), limit],
    )


def _tally(kinds: Sequence[tuple[str, str, int]], labels: int) -> Tally:
    """From each pair of the model's and the gold answer, with its number of rows."""
    said, gold = (
        np.frombuffer("".join(str(kind[at]) for kind in kinds).encode(), "S1").reshape(-1, labels) for at in (0, 1)
    )
    weights = np.array([count for *_, count in kinds], dtype=np.int64)
    on, deserved, undeserved = said == b"1", gold == b"1", gold == b"0"
    missed, alarmed, rows = deserved & ~on, undeserved & on, int(weights.sum())
    sums = zip(*((weights @ one).tolist() for one in (on, missed, deserved, alarmed, undeserved)), strict=True)
    errors = Rate(int(weights @ (missed | alarmed).any(1)), int(weights @ (deserved | undeserved).any(1)))
    return Tally(rows, errors, tuple(LabelTally(Rate(one[0], rows), Rate(*one[1:3]), Rate(*one[3:])) for one in sums))


def _split(store: Store, key: str, joined: str = "", values: Sequence[object] = ()) -> defaultdict[object, list]:
    query = f"SELECT {key}, said, gold, count(*) FROM {_SCORED} {joined} WHERE said NOT NULL GROUP BY 1, 2, 3"
    parts: defaultdict[object, list] = defaultdict(list)
    for name, *kind in store.all(query, values):
        parts[name].append(kind)
    return parts


def overall(store: Store) -> tuple[Tally, Tally, Tally]:
    """Of all scored rows, of those too long for the model to read whole, and of the others."""
    parts, labels = _split(store, "long"), len(store.subject.labels)
    return _tally(parts[0] + parts[1], labels), _tally(parts[1], labels), _tally(parts[0], labels)


def by_column(store: Store, column: str, label: int, smallest: int = 1) -> list[Group]:
    """The commonest values, and then the rest as one, with every value that has fewer than `smallest` rows."""
    others, labels = store.plan.others, len(store.subject.labels)
    place = next((at for at, name in enumerate(others) if fold(name) == fold(column)), None)
    if place is None:
        raise InputError(f'The audit has no column "{column}" to group by. It has: {listing(others) or "none"}.')
    joined = f"JOIN cells ON cells.row = rows.row AND place = {place}"
    parts = _split(store, "value", joined)
    sizes = Counter({str(name): sum(kind[2] for kind in kinds) for name, kinds in parts.items()})
    named = [name for name, size in sizes.most_common(MAX_GROUPS) if size >= smallest]
    behind = _behind(store, label, "value", joined)
    groups = [Group(name, _tally(parts.pop(name), labels), _commonest(behind, name)) for name in named]
    rest = [kind for kinds in parts.values() for kind in kinds]
    return [*groups, Group(None, _tally(rest, labels))] if rest else groups


def by_terms(store: Store, terms: Iterable[str], label: int) -> list[Group]:
    """The rows that hold each term, which may overlap, and then those that hold none."""
    wanted, labels = {term.strip(): pattern(term) for term in terms}, len(store.subject.labels)
    if not 1 <= len(wanted) <= MAX_GROUPS:
        raise InputError(f"Give from 1 to {MAX_GROUPS} terms to group by.")
    key = " + ".join(f"(instr(words, ?) > 0) * {1 << at}" for at in range(len(wanted)))
    joined, values = "JOIN words USING (row)", list(wanted.values())
    parts, behind = _split(store, key, joined, values), _behind(store, label, key, joined, values)
    groups = []
    for at, term in enumerate(wanted):
        holding = [bits for bits in parts if isinstance(bits, int) and bits >> at & 1]
        tally = _tally([kind for bits in holding for kind in parts[bits]], labels)
        groups.append(Group(term, tally, _commonest(behind, *holding)))
    return [*groups, Group(None, _tally(parts[0], labels))]


def _behind(
    store: Store, label: int, key: str, joined: str, values: Sequence[object] = ()
) -> defaultdict[object, Counter[str]]:
    away = f"= {label} AND NOT moves.switch_on" if store.subject.multilabel else f"!= {label}"
    wrong = f"AND substr(gold, {label + 1}, 1) = '0'" if store.plan.columns.gold else ""
    found: defaultdict[object, Counter[str]] = defaultdict(Counter)
    for name, word, count in store.all(
        f"SELECT {key}, old, count(DISTINCT rows.row) FROM moves CROSS JOIN searches USING (search)"
        f" JOIN rows USING (row) JOIN scores USING (row) {joined} WHERE kind = 'removed' AND moves.label {away}"
        f" AND substr(said, {label + 1}, 1) = '1' {wrong} GROUP BY 1, 2",
        values,
    ):
        found[name][word] = count
    return found


def _commonest(behind: defaultdict[object, Counter[str]], *names: object) -> tuple[tuple[str, int], ...]:
    return tuple(sum((behind[name] for name in names), Counter()).most_common(_WORDS_BEHIND))
