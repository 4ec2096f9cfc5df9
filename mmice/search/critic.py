"""What a change costs the reader: its size, and how much worse its passage reads."""

from collections.abc import Sequence

import Levenshtein

from mmice.metrics.fluency import Fluency
from mmice.search.passage import Passages
from mmice.text import Change, word_list
from mmice.search.tune import T

# All costs are in nats, the unit of the language models.
WORD_COST = T("WORD", 3.0)
_DELETION_COST = T("DEL", 2.0)
_USUAL_WORD = 3.0  # what a word takes to read, however well it fits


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
            added = len(word_list(key[1].new)) - len(word_list(key[1].span.of(key[0])))
            around = after.around - before.around
            if after.own is None or before.own is None:  # a rougher reading, to be trusted only when it objects
                self._strains[key] = max(around, around * T("ROUGH", 0.15))
                continue
            own = after.own - before.own - _USUAL_WORD * added
            # A commoner word than the original is no excuse for one that does not fit what follows.
            self._strains[key] = max(own * T("OWN", 0.7), own * T("OWNN", 0.4)) + max(around, around * T("AROUNDN", 0.7))
        return [self._strains[key] for key in keys]
