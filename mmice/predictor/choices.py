"""A multiple-choice question about the text, whose options are the labels."""

from collections.abc import Sequence

import torch
from torch import Tensor

from mmice.predictor.base import Gradient, Predictor, log_odds
from mmice.settings import Fixed
from mmice.text import Span


class ChoicePredictor:
    """Each option has a predictor of its own, which scores the text beside it. The options' scores compete."""

    has_gradients = True
    multilabel = False

    def __init__(self, options: Sequence[str], scorers: Sequence[Predictor], column: int) -> None:
        """The scorers are multilabel, so that their log-odds in `column` are plain scores."""
        self.labels, self._scorers, self._column = tuple(options), scorers, column
        self.info, self.max_tokens = scorers[0].info, scorers[0].max_tokens

    def logits(self, texts: Sequence[str]) -> Tensor:
        return torch.stack([scorer.logits(texts)[:, self._column] for scorer in self._scorers], -1)

    def read(self, text: str) -> Span:
        """What is read beside every option."""
        spans = [scorer.read(text) for scorer in self._scorers]
        return Span(max(span.start for span in spans), min(span.end for span in spans))

    def gradients(
        self, texts: Sequence[str], labels: Sequence[int], shares: Sequence[float] | None = None
    ) -> list[Gradient]:
        by_option = [scorer.gradients(texts, [self._column] * len(texts), shares) for scorer in self._scorers]
        return [self._compete(parts, label) for label, *parts in zip(labels, *by_option, strict=True)]

    def _compete(self, parts: Sequence[Gradient], label: int) -> Gradient:
        logits = torch.stack([part.logits[self._column] for part in parts])
        weights = torch.func.grad(lambda scores: log_odds(scores, label, False))(logits)
        longest = max(parts, key=lambda part: len(part.tokens))
        slope = torch.zeros_like(longest.slope)
        for part, weight in zip(parts, weights, strict=True):
            first = longest.tokens.index(part.tokens[0]) if part.tokens else 0
            slope[first : first + len(part.tokens)] += weight * part.slope
        return Gradient(longest.tokens, slope, longest.offset, logits)

    def gradient_calls(self, text: str) -> int:
        return 1

    def word_vectors(self, phrases: Sequence[str]) -> Tensor:
        return self._scorers[0].word_vectors(phrases)

    def given(self, fixed: Fixed) -> Predictor:
        return self._scorers[0].given(fixed)
