"""Turn texts into what an editor is taught: passages with a label, and which of their words to mask."""

import random
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from mmice.attribution import at_random, from_slopes
from mmice.editor.base import Cloze
from mmice.editor.usage import MARKS, MIN_TEXTS
from mmice.language import fold, lexicon
from mmice.predictor.base import Predictor, is_on
from mmice.text import Span, merge_neighbours, word_list, words

THESIS_RATES = (0.2, 0.55)
_PLAIN_RATE = 0.15
_EVERYDAY_ZIPF = 4.0


@dataclass(frozen=True)
class Passage:
    text: str
    gold: frozenset[int] | None  # its text's labels, if those are to be used


@dataclass(frozen=True)
class Lesson:
    text: str
    ranked: tuple[Span, ...]  # the words that may be masked, first to last
    label: int | None = None  # None teaches the language of the field, with no prompt
    on: bool = True


class Teachable:
    """Which words an editor may be taught to write. Weights can memorise, so names and numbers are never masked."""

    def __init__(self, texts: Sequence[str], language: str) -> None:
        counts: Counter[str] = Counter()
        for text in set(texts):
            # A word that is never written in lower case is taken for a name.
            counts.update(
                {fold(word) for word in word_list(text.lower() if text.isupper() else text) if word.islower()}
            )
        known = lexicon(language)
        self._words = {
            word
            for word, count in counts.items()
            if word in known and (count >= MIN_TEXTS or known[word] >= _EVERYDAY_ZIPF)
        }

    def __call__(self, word: str) -> bool:
        return fold(word) in self._words or word in MARKS

    def of(self, text: str, spans: Sequence[Span]) -> tuple[Span, ...]:
        return tuple(span for span in spans if self(span.of(text)))


class Marker:
    """Labels passages and ranks their words, a chunk at a time."""

    def __init__(self, predictor: Predictor, teachable: Teachable, method: str, every_label: bool, seed: int) -> None:
        self._predictor, self._teachable, self._method, self._every_label = predictor, teachable, method, every_label
        self._random = random.Random(seed)
        self._evidence: list[Counter[str]] = [Counter() for _ in predictor.labels]
        self._seen: Counter[str] = Counter()

    def mark(self, passages: Sequence[Passage]) -> list[Lesson]:
        predictor = self._predictor
        labels = range(len(predictor.labels))
        held = [passage.gold or frozenset() for passage in passages]
        if passages[0].gold is None:
            rows = predictor.logits([passage.text for passage in passages])
            held = [frozenset(at for at in labels if is_on(row, at, predictor.multilabel)) for row in rows]
        asked = [
            (passage.text, label, True) for passage, has in zip(passages, held, strict=True) for label in sorted(has)
        ]
        lessons = self._rank(asked)
        if not predictor.multilabel:
            return lessons
        self._seen.update(word for passage in passages for word in set(map(fold, word_list(passage.text))))
        for (text, label, _), lesson in zip(asked, lessons, strict=True):
            self._evidence[label].update(fold(span.of(text)) for span in lesson.ranked[:1])
        off = [(one.text, at, False) for one, has in zip(passages, held, strict=True) for at in labels if at not in has]
        if not self._every_label:
            # Most labels are off in most passages. Those that name the finding, and so deny it, teach the most.
            telling = [one for one in off if self._mentions(*one[:2])]
            others = self._random.sample(off, min(len(off), max(len(asked), len(passages) // 4)))
            off = list(dict.fromkeys(telling + others))
        return lessons + self._rank(off)

    def _mentions(self, text: str, label: int) -> bool:
        evidence = self._evidence[label]
        return any(evidence[word] > max(1, self._seen[word] / 3) for word in map(fold, word_list(text)))

    def _rank(self, asked: Sequence[tuple[str, int, bool]]) -> list[Lesson]:
        if self._method == "random":
            scored = [at_random(text, "", on, self._random) for text, _, on in asked]
        else:
            gradients = self._predictor.gradients([text for text, *_ in asked], [label for _, label, _ in asked])
            scored = [
                from_slopes(text, "", self._method, on, gradient.tokens, gradient.slope, gradient.offset)
                for (text, _, on), gradient in zip(asked, gradients, strict=True)
            ]
        return [
            Lesson(text, self._teachable.of(text, [word.span for word in attribution.ranked()]), label, on)
            for (text, label, on), attribution in zip(asked, scored, strict=True)
        ]


def at_rate(lesson: Lesson, prompt: str, rate: float) -> Cloze:
    count = max(1, round(rate * len(words(lesson.text))))
    return Cloze(lesson.text, merge_neighbours(lesson.text, lesson.ranked[:count]), prompt)


def plain(lesson: Lesson, generator: random.Random) -> Cloze:
    shuffled = tuple(generator.sample(lesson.ranked, len(lesson.ranked)))
    return at_rate(Lesson(lesson.text, shuffled), "", _PLAIN_RATE)


def varied(lesson: Lesson, prompt: str, empty_gaps: bool, generator: random.Random) -> Cloze:
    """The laptop recipe's masks. Searches mostly ask for a word or two, so that is mostly what is practised."""
    kind = generator.random()
    if kind < 0.35:
        return at_rate(lesson, prompt, generator.uniform(0.05, 0.35))
    if kind < 0.47 and empty_gaps:  # so that the editor learns where nothing is missing
        start = generator.choice(lesson.ranked[:6]).start
        return Cloze(lesson.text, (Span(start, start),), prompt)
    (word,) = generator.choices(lesson.ranked[:3], (6, 3, 1)[: len(lesson.ranked)])
    beside = [span for span in lesson.ranked if 0 <= word.start - span.end <= 1 or 0 <= span.start - word.end <= 1]
    also = [generator.choice(beside)] if beside and generator.random() < 0.2 else []
    return Cloze(lesson.text, merge_neighbours(lesson.text, [word, *also]), prompt)
