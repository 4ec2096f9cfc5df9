"""Which words go together in the field that an editor was trained on.

Minutes of training teach a model a field's tone, but not that "engrosamiento pleural" is said and "líquido sólido"
is not. Counts do. Only pairs of teachable words that several texts share are counted.
"""

import math
import zlib
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file, save_file

from mmice.language import fold, lexicon
from mmice.predictor.base import Predictor, log_odds
from mmice.text import word_list

FILE = "usage.safetensors"
MIN_TEXTS = 3
MARKS = tuple(",.;:!?¿¡")
_OTHER = ""  # stands for every word that is not counted
_LABEL = "label:"
_WEIGHED = 2000  # of the field's commonest words
_TELLING = 24
_SMALL_WORDS = 16
_CANDIDATES = 12
_NEIGHBOURS = 64
_KIN = 6.0  # nats for a word that keeps the very same company
_LEAD_INS = 5
_BOUND = 2.5  # nats of affinity, from which two words make one term


def _key(word: str) -> int:
    return zlib.crc32(word.encode())


class Usage:
    def __init__(self, pairs: Mapping[tuple[str, str], int], telling: Mapping[str, Sequence[str]]) -> None:
        self._pairs = pairs
        self.telling = telling  # for each label, the field's words that speak for it most
        self._counts: Counter[str] = Counter()
        for (first, _), count in pairs.items():
            self._counts[first] += count
        self._total = self._counts.total() or 1
        self._companies: dict[str, dict[tuple[str, str], float]] = {}
        # Each word's commonest neighbours.
        self._after: dict[str, list[str]] = defaultdict(list)
        self._before: dict[str, list[str]] = defaultdict(list)
        for first, second in sorted(filter(all, pairs), key=lambda pair: -pairs[pair]):
            self._after[first].append(second)
            self._before[second].append(first)
        # The field's "and": of its commonest words, the one that stands most where a comma does.
        small = [word for word, _ in self._counts.most_common(_SMALL_WORDS) if word.isalpha()]
        self._and = max(small, key=lambda word: self.kinship(",", word), default=None)

    @staticmethod
    def of(texts: Iterable[str], teachable: Callable[[str], bool], predictor: Predictor) -> Usage:
        seen: Counter[tuple[str, str]] = Counter()
        for text in set(texts):
            seen.update(set(pairwise(fold(word) if teachable(word) else _OTHER for word in word_list(text))))
        pairs: Counter[tuple[str, str]] = Counter()
        for (first, second), count in seen.items():
            pairs[first, second if count >= MIN_TEXTS else _OTHER] += count
        kept = {pair: count for pair, count in sorted(pairs.items()) if count >= MIN_TEXTS}
        uses = Counter[str]()
        for (first, _), count in kept.items():
            uses[first] += count
        common = [word for word, _ in uses.most_common(_WEIGHED) if word.isalpha()]
        rows = predictor.logits(common)
        telling = {}
        for at, label in enumerate(predictor.labels):
            odds = [
                (float(log_odds(row, at, predictor.multilabel)), word) for row, word in zip(rows, common, strict=True)
            ]
            speaking = [word for value, word in sorted(odds, reverse=True) if value > 0]
            # A label that most words get is what the predictor says for want of evidence.
            telling[label] = speaking[:_TELLING] if len(speaking) < len(common) / 2 else []
        return Usage(kept, telling)

    def save(self, folder: Path) -> None:
        rows = [(_key(first), _key(second), count) for (first, second), count in self._pairs.items()]
        telling = {
            f"{_LABEL}{label}": np.array(list(map(_key, words)), np.uint32) for label, words in self.telling.items()
        }
        save_file({"pairs": np.array(rows, np.uint32).reshape(-1, 3), **telling}, folder / FILE)

    @staticmethod
    def load(folder: Path | None, language: str) -> Usage | None:
        if not (folder and (folder / FILE).is_file()):
            return None
        known = {_key(word): word for word in (*reversed(lexicon(language)), *MARKS, _OTHER)}
        saved = {name: rows.tolist() for name, rows in load_file(folder / FILE).items()}
        pairs = {(known[a], known[b]): count for a, b, count in saved.pop("pairs") if a in known and b in known}
        return Usage(
            pairs,
            {name.removeprefix(_LABEL): [known[key] for key in keys if key in known] for name, keys in saved.items()},
        )

    def _affinity(self, first: str, second: str) -> float:
        expected = self._counts[first] * self._counts[second] / self._total
        return math.log((self._pairs.get((first, second), 0) + 1) / (expected + 1)) if first and second else 0.0

    def fit(self, before: str, words: str, after: str) -> float:
        """In nats: how much oftener than by chance the field has those words between those neighbours."""
        line = [fold(word) for word in (before, *words.split(), after)]
        return 2 * sum(self._affinity(*pair) for pair in pairwise(line)) / (len(line) - 1)

    def has(self, first: str, second: str) -> bool:
        return (fold(first), fold(second)) in self._pairs

    def _company(self, word: str) -> dict[tuple[str, str], float]:
        """A vector of length 1 over the pairs that a word stands in, with the word itself left blank."""
        if word not in self._counts:  # and users' own words are not kept
            return {}
        if word not in self._companies:
            pairs = [(first, _OTHER) for first in self._before.get(word, ())[:_NEIGHBOURS]]
            pairs += [(_OTHER, second) for second in self._after.get(word, ())[:_NEIGHBOURS]]
            weights = {pair: max(self._affinity(pair[0] or word, pair[1] or word), 0) for pair in pairs}
            length = math.hypot(*weights.values()) or 1
            self._companies[word] = {pair: weight / length for pair, weight in weights.items()}
        return self._companies[word]

    def kinship(self, first: str, second: str) -> float:
        """From 0 to 1: how much of their company two words share, as "nódulo" and "tumor" do."""
        other = self._company(fold(second))
        return sum(weight * other.get(pair, 0) for pair, weight in self._company(fold(first)).items())

    def fillers(self, before: str, old: str, after: str) -> list[tuple[str, float]]:
        """The words that the field would put in `old`'s place, with a guess at each one's log-probability."""
        before, after = fold(before), fold(after)
        near = dict.fromkeys((*self._after.get(before, ())[:_NEIGHBOURS], *self._before.get(after, ())[:_NEIGHBOURS]))
        scores = {
            word: math.log(self._counts[word] + 1) / 2
            + self._affinity(before, word)
            + self._affinity(word, after)
            + _KIN * self.kinship(old, word)
            for word in near
            if word not in MARKS
        }
        total = math.log(sum(map(math.exp, scores.values())) or 1)
        return [(word, scores[word] - total) for word in sorted(scores, key=lambda word: -scores[word])[:_CANDIDATES]]

    def _follows(self, first: str, second: str) -> float:
        """The log-probability of the second word after the first."""
        return math.log((self._counts[second] + 1) / self._total) + self._affinity(first, second)

    def additions(self, before: str, word: str, after: str) -> list[tuple[str, float]]:
        """The field's ways to add a word to a clause ("y un quiste"), each with its log-probability for each word."""
        if not self._and:
            return []
        near = [
            first for first in self._before.get(word, ())[:_LEAD_INS] if first.isalpha() and self.has(self._and, first)
        ]
        articles = sorted(near, key=lambda first: -self._pairs[first, word] * self._affinity(first, word))[:1]
        lead_ins = [(self._and, first, word) for first in articles] + [(self._and, word)] * self.has(self._and, word)
        bound = [last for last in self._after.get(word, ())[:1] if self._affinity(word, last) > _BOUND]
        bound = [last for last in bound if last.isalpha()]
        scores = {}
        for phrase in ((*lead_in, *bound) for lead_in in lead_ins):
            log_p = sum(self._follows(*pair) for pair in pairwise((fold(before), *phrase)))
            # The word itself is given, so its rarity does not count against the phrase.
            log_p += self._affinity(phrase[-1], after) - self._follows(_OTHER, word)
            scores[" ".join(phrase)] = log_p / len(phrase)
        return list(scores.items())
