"""Which words go together in the field that an editor was trained on.

Minutes of training teach a model a field's tone, but not that "engrosamiento pleural" is said and "líquido sólido"
is not. Counts do. Only pairs of teachable words that several texts share are counted.
"""

import math
import zlib
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import islice, pairwise, takewhile
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file, save_file

from mmice.language import fold, lexicon
from mmice.predictor.base import Predictor, log_odds
from mmice.text import SENTENCE_WORDS, sentences, word_list

FILE = "usage.safetensors"
MIN_TEXTS = 3
MARKS = tuple(",.;:!?¿¡")
_OTHER = ""  # stands for every word that is not counted
_LABEL, _OPENING = "label:", "opening:"
_WEIGHED = 2000  # of the field's commonest words
_TELLING = 24
_SMALL_WORDS = 32
_CANDIDATES = 12
_NEIGHBOURS = 64
_KIN = 6.0  # nats for a word that keeps the very same company
_OPENINGS, _OPENING_WORDS = 12, 3
_BOUND = 2.5  # nats of affinity, from which two words make one term


def _key(word: str) -> int:
    return zlib.crc32(word.encode())


def _keys(words: Iterable[str]) -> np.ndarray:
    return np.array(list(map(_key, words)), np.uint32)


class Usage:
    def __init__(
        self,
        pairs: Mapping[tuple[str, str], int],
        telling: Mapping[str, Sequence[str]],
        openings: Sequence[tuple[str, ...]],
    ) -> None:
        self._pairs, self._openings = pairs, openings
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

    @staticmethod
    def of(texts: Iterable[str], teachable: Callable[[str], bool], predictor: Predictor) -> Usage:
        seen: Counter[tuple[str, str]] = Counter()
        distinct = sorted(set(texts))
        for text in distinct:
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
        small = {word for word, _ in uses.most_common(_SMALL_WORDS)}
        openings = _openings(distinct, teachable, telling, small, predictor) if predictor.multilabel else []
        return Usage(kept, telling, openings)

    def save(self, folder: Path) -> None:
        rows = [(_key(first), _key(second), count) for (first, second), count in self._pairs.items()]
        telling = {f"{_LABEL}{label}": _keys(words) for label, words in self.telling.items()}
        openings = {f"{_OPENING}{at}": _keys(words) for at, words in enumerate(self._openings)}
        save_file({"pairs": np.array(rows, np.uint32).reshape(-1, 3), **telling, **openings}, folder / FILE)

    @staticmethod
    def load(folder: Path | None, language: str) -> Usage | None:
        if not (folder and (folder / FILE).is_file()):
            return None
        known = {_key(word): word for word in (*reversed(lexicon(language)), *MARKS, _OTHER)}
        saved = {name: rows.tolist() for name, rows in load_file(folder / FILE).items()}
        pairs = {(known[a], known[b]): count for a, b, count in saved.pop("pairs") if a in known and b in known}
        lists = {name: tuple(known[key] for key in keys if key in known) for name, keys in sorted(saved.items())}
        return Usage(
            pairs,
            {name.removeprefix(_LABEL): list(words) for name, words in lists.items() if name.startswith(_LABEL)},
            [words for name, words in lists.items() if name.startswith(_OPENING) and words],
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

    def _term(self, word: str) -> tuple[str, ...]:
        """The word with the one that it is bound to, as in "derrame pleural", where a sentence can end so."""
        bound = [last for last in self._after.get(word, ())[:1] if last.isalpha() and self.has(last, ".")]
        return (word, *(last for last in bound if self._affinity(word, last) > _BOUND))

    def statements(self, word: str) -> list[str]:
        """The field's short sentences that name a word, such as "hay un quiste ."."""
        term = self._term(word)
        openings = [one for one in self._openings if self.has(one[-1], word)] + [()] * (len(term) > 1)
        return [" ".join((*opening, *term, ".")) for opening in openings]

    def asides(self, word: str) -> list[str]:
        """The word after a comma, as one calls someone a name, if the field ever sets it off by a mark."""
        alone = self.has(",", word) or any(self.has(word, mark) for mark in MARKS)
        return [" ".join((",", *self._term(word)))] if alone else []


def _openings(
    texts: Iterable[str],
    teachable: Callable[[str], bool],
    telling: Mapping[str, Sequence[str]],
    small: set[str],
    predictor: Predictor,
) -> list[tuple[str, ...]]:
    """The starts of sentences that go on to affirm a label's word, such as "se observa un", commonest first."""
    labels = {word: at for at, words in enumerate(telling.values()) for word in words}
    named: dict[tuple[str, ...], list[str]] = defaultdict(list)
    for text in texts:
        found = {}
        for sentence in sentences(text, SENTENCE_WORDS):
            start = word_list(sentence.of(text))[: _OPENING_WORDS + 1]
            line = [fold(word) for word in takewhile(lambda word: word.isalpha() and teachable(word), start)]
            if at := next((at for at, word in enumerate(line) if word in labels), 0):
                found[tuple(line[:at])] = line[at]
        for opening, word in found.items():
            named[opening].append(word)
    # An article alone starts a subject, and states nothing. What goes with one word only is part of a set phrase.
    shared = sorted(
        (
            opening
            for opening, words in named.items()
            if len(words) >= MIN_TEXTS and len(set(words)) > 1 and not small.issuperset(opening)
        ),
        key=lambda opening: (-len(named[opening]), opening),
    )
    rows = predictor.logits([" ".join((*opening, named[opening][0])) for opening in shared])
    affirming = (one for one, row in zip(shared, rows, strict=True) if row[labels[named[one][0]]] > 0)
    return list(islice(affirming, _OPENINGS))
