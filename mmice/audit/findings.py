"""What the edits have in common. Words and changes are counted on each different text once, and never on test rows."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from scipy.special import pdtrc

from mmice.audit.phrases import is_word, pattern
from mmice.audit.plan import Aim
from mmice.audit.rates import Mean, Rate
from mmice.audit.results import CHANCE_UNIT
from mmice.audit.store import Store

MIN_COUNT = 2
MAX_CHANCE = 0.05  # of so many removals or insertions, if edits fell on words blindly
MAX_RULE_CHARACTERS = 200
_CANDIDATES = 300  # the commonest moves of each kind

Kind = Literal["removed", "inserted", "change"]
KINDS: tuple[Kind, ...] = ("removed", "change", "inserted")


@dataclass(frozen=True)
class Effort:
    """How the searches toward one aim went."""

    aim: Aim
    flips: Rate
    size: Mean | None  # the share of words changed
    fluency: Mean | None  # the changed sentences' perplexity, after ÷ before


@dataclass(frozen=True)
class Pattern:
    """A word that small edits remove or insert, or a change that recurs.

    `rate` is out of the searched texts that hold the word, the small edits, or all edits, in the order of the kinds.
    """

    kind: Kind
    aim: Aim
    old: str
    new: str
    rate: Rate
    by_chance: float | None = None  # the count that the word's frequency predicts
    expected: bool = False  # the user has marked it as proper evidence

    @property
    def is_rule(self) -> bool:
        """An inserted word does not say where it goes, and a rewritten passage fits no other text."""
        return self.kind != "inserted" and max(len(self.old), len(self.new)) <= MAX_RULE_CHARACTERS

    @property
    def surprise(self) -> float:
        """The log-likelihood ratio, which grows with both the count and its excess. A change has only its count."""
        count, chance = self.rate.count, self.by_chance
        return count if chance is None else count * math.log(count / chance) - (count - chance)


@dataclass(frozen=True)
class Closeness:
    """MAUVE of edits against their originals: 1 where the two sets cannot be told apart."""

    mauve: float | None
    pairs: int
    edits: int  # that the audit had then


def efforts(store: Store) -> list[Effort]:
    """The most searched aim first."""
    rows = store.all(
        "SELECT label, switch_on, count(*), count(size), total(size), total(size * size), total(fluency),"
        " total(fluency * fluency) FROM searches WHERE state IN ('flipped', 'unflipped')"
        " GROUP BY label, switch_on ORDER BY 3 DESC, 1, 2"
    )
    found = []
    for label, switch_on, searched, flipped, *sums in rows:
        size, fluency = Mean.of(flipped, *sums[:2]), Mean.of(flipped, *sums[2:])
        found.append(Effort(Aim(label, bool(switch_on)), Rate(flipped, searched), size, fluency and fluency.exp()))
    return found


def closeness(store: Store) -> Closeness | None:
    return store.note("mauve", Closeness)


def expected_words(store: Store) -> tuple[str, ...]:
    return store.note("expected", tuple[str, ...]) or ()


def set_expected_words(store: Store, terms: Sequence[str]) -> None:
    """Words that the model ought to lean on. A final * stands for any ending."""
    kept = {pattern(term): term.strip() for term in terms if term.strip()}
    store.set_note("expected", tuple[str, ...], tuple(kept.values()))


def patterns(store: Store, kind: Kind, aim: Aim) -> list[Pattern]:
    """Strongest first, with those that the user expects after the rest."""
    key = (aim.label, aim.switch_on)
    where = "WHERE kind = ? AND label = ? AND switch_on = ?"
    counts = store.all(
        f"SELECT old, new, count(*) FROM moves {where} GROUP BY old, new HAVING count(*) >= {MIN_COUNT}"
        f" ORDER BY 3 DESC, 1, 2 LIMIT {_CANDIDATES}",
        [kind, *key],
    )
    if not counts:
        return []
    edits = insertions = all_uses = 0
    if kind != "removed":
        edits = store.one(
            "SELECT count(*) FROM searches JOIN rows USING (row) WHERE label = ? AND switch_on = ?"
            f" AND NOT (aside OR repeated) AND {'small' if kind == 'inserted' else 'small NOT NULL'}",
            key,
        )
    if kind == "inserted":
        insertions = store.one(f"SELECT count(*) FROM moves {where}", [kind, *key])
        all_uses = store.one("SELECT total(uses) FROM vocabulary WHERE label = ? AND switch_on = ?", key)
    marked, found = expected_words(store), []
    for old, new, count in counts:
        total, by_chance = edits, None
        if kind != "change":
            query = "SELECT texts, uses, chance FROM vocabulary WHERE label = ? AND switch_on = ? AND word = ?"
            ((texts, uses, chance),) = store.all(query, [*key, old or new]) or [(count, 0, 0)]
            if kind == "removed":
                total, by_chance = texts, max(chance, 1) / CHANCE_UNIT
            else:
                by_chance = insertions * (uses + 1) / (all_uses + 1)  # a word that no text has still has a chance
            if pdtrc(count - 1, by_chance) >= MAX_CHANCE:
                continue
        found.append(Pattern(kind, aim, old, new, Rate(count, total), by_chance, is_expected(old, new, marked)))
    return sorted(found, key=lambda one: (one.expected, -one.surprise))


def is_expected(old: str, new: str, marked: Sequence[str]) -> bool:
    """By the words that go or, where none does, by those that come."""
    before, after = Counter(filter(is_word, old.split())), Counter(filter(is_word, new.split()))
    moved = " ".join(before - after or after - before)
    return any(pattern(term) in f" {moved} " for term in marked)


def examples(store: Store, one: Pattern, limit: int) -> list[int]:
    """The searches in which it occurs."""
    query = "SELECT search FROM moves WHERE (kind, label, switch_on, old, new) = (?, ?, ?, ?, ?) ORDER BY 1 LIMIT ?"
    return [
        search for (search,) in store.all(query, [one.kind, one.aim.label, one.aim.switch_on, one.old, one.new, limit])
    ]
