"""Which words go together in the field that an editor was trained on.

Minutes of training teach a model a field's tone, but not that "engrosamiento pleural" is said and "líquido sólido"
is not. Counts do. Only pairs of teachable words that several texts share are counted.
"""

import math
import zlib
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping
from itertools import pairwise
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file, save_file

from mmice.language import fold, lexicon
from mmice.text import word_list

FILE = "usage.safetensors"
MIN_TEXTS = 3
MARKS = tuple(",.;:!?¿¡")
_OTHER = ""  # stands for every word that is not counted
_CANDIDATES = 12


def _key(word: str) -> int:
    return zlib.crc32(word.encode())


class Usage:
    def __init__(self, pairs: Mapping[tuple[str, str], int]) -> None:
        self._pairs = pairs
        self._after: dict[str, list[str]] = defaultdict(list)
        self._before: dict[str, list[str]] = defaultdict(list)
        self._counts: Counter[str] = Counter()
        for (first, second), count in pairs.items():
            self._counts[first] += count
            if first and second:
                self._after[first].append(second)
                self._before[second].append(first)
        self._total = self._counts.total() or 1

    @staticmethod
    def of(texts: Iterable[str], teachable: Callable[[str], bool]) -> "Usage":
        seen: Counter[tuple[str, str]] = Counter()
        for text in set(texts):
            seen.update(set(pairwise(fold(word) if teachable(word) else _OTHER for word in word_list(text))))
        pairs: Counter[tuple[str, str]] = Counter()
        for (first, second), count in seen.items():
            pairs[first, second if count >= MIN_TEXTS else _OTHER] += count
        return Usage({pair: count for pair, count in sorted(pairs.items()) if count >= MIN_TEXTS})

    def save(self, folder: Path) -> None:
        rows = [(_key(first), _key(second), count) for (first, second), count in self._pairs.items()]
        save_file({"pairs": np.array(rows, np.uint32).reshape(-1, 3)}, folder / FILE)

    @staticmethod
    def load(folder: Path | None, language: str) -> "Usage | None":
        if not (folder and (folder / FILE).is_file()):
            return None
        known = {_key(word): word for word in (*reversed(lexicon(language)), *MARKS, _OTHER)}
        rows = load_file(folder / FILE)["pairs"].tolist()
        return Usage({(known[a], known[b]): count for a, b, count in rows if a in known and b in known})

    def _affinity(self, first: str, second: str) -> float:
        expected = self._counts[first] * self._counts[second] / self._total
        return math.log((self._pairs.get((first, second), 0) + 1) / (expected + 1)) if first and second else 0.0

    def fit(self, before: str, words: str, after: str) -> float:
        """In nats: how much oftener than by chance the field has those words between those neighbours."""
        line = [fold(word) for word in (before, *words.split(), after)]
        return 2 * sum(self._affinity(*pair) for pair in pairwise(line)) / (len(line) - 1)

    def fillers(self, before: str, after: str) -> list[tuple[str, float]]:
        """The words that the field would put between those neighbours, with a guess at each one's log-probability."""
        before, after = fold(before), fold(after)
        near = dict.fromkeys((*self._after.get(before, ()), *self._before.get(after, ())))
        scores = {
            word: math.log(self._counts[word] + 1) / 2 + self._affinity(before, word) + self._affinity(word, after)
            for word in near
            if word not in MARKS
        }
        total = math.log(sum(map(math.exp, scores.values())) or 1)
        return [(word, scores[word] - total) for word in sorted(scores, key=lambda word: -scores[word])[:_CANDIDATES]]
