"""What a change costs the reader: its size, and how much worse its passage reads."""

from collections.abc import Sequence

import Levenshtein

from mmice.metrics.fluency import Fluency
from mmice.search.passage import Passages
from mmice.text import Change, word_list
from mmice.search.tune import T

# All costs are in nats, the unit of the language models.
WORD_COST = T("WORD", 3.0)
_DELETION_COST = T("DEL", 3.0)


def size_cost(text: str, change: Change) -> float:
    old, new = word_list(change.span.of(text).lower()), word_list(change.new.lower())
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
        for key, (before, after) in zip(new, self._fluency.compare(new), strict=True):
            own, around = after.own - before.own, after.around - before.around
            # A commoner word than the original is no excuse for one that does not fit what follows.
            self._strains[key] = max(own * T("OWN", 0.7), own * 0.15) + max(around * T("AROUND", 1.2), around * 0.4)
        return [self._strains[key] for key in keys]
