"""Which words a label rests on, and so which to mask first."""

import random
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, replace

lazy from torch import Tensor

from mmice.text import Span, merge_neighbours, words


@dataclass(frozen=True)
class Scored:
    span: Span
    score: float


@dataclass(frozen=True)
class Attribution:
    """Higher scores are masked first.

    Normal scores have no sign. An inverse score is positive where the word holds the label in its present state
    (evidence for a label that is on, or against one that is off), and negative where it pulls the other way.
    """

    text: str
    label: str
    method: str
    on: bool
    words: tuple[Scored, ...]  # in the text's order; only those that the predictor reads whole
    tokens: tuple[Scored, ...]

    @property
    def signed(self) -> bool:
        return self.method.startswith("inverse")

    def ranked(self) -> list[Scored]:
        return sorted(self.words, key=lambda word: -word.score)

    def top(self, rate: float) -> list[Span]:
        """That share of the words, highest first: at least one, unless the rate is 0."""
        count = max(1, round(rate * len(self.words))) if rate > 0 else 0
        return [word.span for word in self.ranked()[:count]]

    def masks(self, rate: float) -> tuple[Span, ...]:
        """What a search would mask at that rate, with neighbours joined."""
        return merge_neighbours(self.text, self.top(rate))

    def within(self, span: Span) -> Attribution:
        return replace(self, words=tuple(word for word in self.words if span.holds(word.span)))


def word_of_each(text: str, tokens: Sequence[Span]) -> list[int]:
    """For each token, the index of its word. A token of white space goes with the word before it."""
    starts = [word.start for word in words(text)]
    return [max(0, bisect_right(starts, max(token.start, token.end - 1)) - 1) for token in tokens]


def from_slopes(
    text: str, label: str, method: str, on: bool, tokens: Sequence[Span], slope: Tensor, offset: Tensor
) -> Attribution:
    """Score tokens and words from the label's slope in each token's embedding ([tokens, width])."""
    if method == "combined":
        normal, inverse = (from_slopes(text, label, one, on, tokens, slope, offset) for one in ("normal", "inverse"))
        return Attribution(
            text, label, method, on, _blend(normal.words, inverse.words), _blend(normal.tokens, inverse.tokens)
        )
    if method.startswith("inverse"):
        # The slope's own components sum to nothing, since LayerNorm ignores a constant shift. Hence the offset.
        power, scores = 1, (slope * offset).sum(-1) * (1 if on else -1)
    else:
        power = 1 if method == "normal-l1" else 2
        scores = slope.norm(p=power, dim=-1)
    totals: dict[int, float] = {}
    for word, score in zip(word_of_each(text, tokens), scores.tolist(), strict=True):
        totals[word] = totals.get(word, 0) + score**power
    spans = words(text)
    by_word = tuple(Scored(spans[at], total ** (1 / power)) for at, total in totals.items() if spans)
    return Attribution(text, label, method, on, by_word, tuple(map(Scored, tokens, scores.tolist(), strict=True)))


def _blend(normal: Sequence[Scored], inverse: Sequence[Scored]) -> tuple[Scored, ...]:
    """The norm finds the words that matter more surely, and the sign tells which way they pull."""
    sizes = [max((abs(one.score) for one in scores), default=0) or 1 for scores in (normal, inverse)]
    pairs = zip(normal, inverse, strict=True)
    return tuple(Scored(size.span, size.score / sizes[0] + pull.score / sizes[1] / 2) for size, pull in pairs)


def at_random(text: str, label: str, on: bool, generator: random.Random) -> Attribution:
    scored = tuple(Scored(span, generator.random()) for span in words(text))
    return Attribution(text, label, "random", on, scored, scored)
