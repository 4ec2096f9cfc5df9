"""What a change costs the reader: its size, and how much worse its passage reads."""

from collections.abc import Sequence

import Levenshtein

from mmice.linear import rough
from mmice.metrics.fluency import Fluency, Reading
from mmice.search.passage import Passages
from mmice.text import Change, word_list

_LONG_TEXT = 120  # characters
# All costs are in nats, the unit of the language models.
WORD_COST = 3.0
_FURTHER_WORD = 1.1  # of a phrase added to a long text, which is one idea and takes nothing away
_DELETION_COST = 2.0
_USUAL_WORD = 3.0  # what a word takes to read, however well it fits
_RARE_WORD = 5.0
_MAX_RELIEF = 1.5  # a change that reads better than the original earns no more than this, twice over
_USUAL_DRIFT = 0.08


def size_cost(text: str, change: Change) -> float:
    old, new = word_list(change.span.of(text).lower()), word_list(change.new.lower())
    if not old and len(text) > _LONG_TEXT:
        return WORD_COST + _FURTHER_WORD * (len(new) - 1)
    only_deletes = set(new) <= set(old)
    return WORD_COST * Levenshtein.distance(old, new) + _DELETION_COST * only_deletes


class Critic:
    def __init__(self, fluency: Fluency) -> None:
        self._fluency = fluency
        self._strains: dict[tuple[str, Change], float] = {}

    def strains(self, passages: Passages, changes: Sequence[Change]) -> list[float]:
        """For each change on its own: about 0 where it reads as well as the original, and above 5 where it jars."""
        windows = [passages.around(change.span) for change in changes]
        keys = [(at.of(passages.text), change.shifted(-at.start)) for at, change in zip(windows, changes, strict=True)]
        new = [key for key in dict.fromkeys(keys) if key not in self._strains]
        with rough():
            readings = self._fluency.compare(new)
        for (passage, change), (before, after) in zip(new, readings, strict=True):
            added = len(word_list(change.new)) - len(word_list(change.span.of(passage)))
            self._strains[passage, change] = (_causal if self._fluency.exact else _masked)(before, after, added)
        return [self._strains[key] for key in keys]


def _drift(before: Reading, after: Reading) -> float:
    """From 0 to 1. For a few words "on this is" reads as well as "on this trash", but the sentence is lost."""
    return min(max(before.drift(after) - _USUAL_DRIFT, 0), 1)


def _causal(before: Reading, after: Reading, added: int) -> float:
    own, around = after.own - before.own - _USUAL_WORD * added, after.around - before.around
    # A commoner word than the original is no excuse for one that does not fit what follows.
    return (
        max(0.7 * own, 0.4 * own, -_MAX_RELIEF) + max(around, 0.7 * around, -_MAX_RELIEF) + 10 * _drift(before, after)
    )


def _masked(before: Reading, after: Reading, added: int) -> float:
    """A masked model's reading is trusted when it objects, and hardly at all when it approves."""
    own = after.own - min(before.own, _RARE_WORD) - _USUAL_WORD * max(added, 0)
    around = after.around - before.around
    return max(0.5 * own, 0.15 * own) + max(0.8 * around, 0.15 * around) + 4 * _drift(before, after) - 1
