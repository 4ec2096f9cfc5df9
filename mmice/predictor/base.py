"""What the rest of the library needs of a predictor."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import torch
from torch import Tensor

from mmice.errors import InputError
from mmice.explanation import ModelInfo, Prediction
from mmice.settings import Fixed
from mmice.text import Span


@dataclass(frozen=True)
class Gradient:
    """The slope of one label's log-odds in each token's embedding. Control tokens are left out."""

    tokens: tuple[Span, ...]
    slope: Tensor  # [tokens, width]
    offset: Tensor  # [tokens, width]: each embedding less the baseline's
    logits: Tensor  # [labels], where the slope was taken


class Predictor(Protocol):
    info: ModelInfo
    labels: tuple[str, ...]
    multilabel: bool
    max_tokens: int
    has_gradients: bool  # otherwise `gradients` gives the effect of removing each word

    def logits(self, texts: Sequence[str]) -> Tensor:
        """[texts, labels]"""

    def read(self, text: str) -> Span:
        """The part of the text that the predictor sees."""

    def gradients(
        self, texts: Sequence[str], labels: Sequence[int], shares: Sequence[float] | None = None
    ) -> list[Gradient]:
        """One for each text and label, taken that share of the way from the baseline to the text (default: 1)."""

    def gradient_calls(self, text: str) -> int:
        """What one gradient counts for in a budget."""

    def given(self, fixed: Fixed) -> Predictor:
        """The same model, reading each text together with a part that stays."""

    def word_vectors(self, phrases: Sequence[str]) -> Tensor:
        """[phrases, width]: the sum of each phrase's token embeddings, less the baseline's."""


def probabilities(logits: Tensor, multilabel: bool) -> Tensor:
    return logits.double().sigmoid() if multilabel else logits.double().softmax(-1)


def log_odds(logits: Tensor, label: int, multilabel: bool) -> Tensor:
    """log(p / (1 - p)) of one label, which keeps moving where the probability has saturated."""
    if multilabel:
        return logits[..., label]
    return logits[..., label] - torch.cat([logits[..., :label], logits[..., label + 1 :]], -1).logsumexp(-1)


def is_on(logits: Tensor, label: int, multilabel: bool) -> bool:
    return bool(logits[label] > 0 if multilabel else logits.argmax() == label)


def prediction(predictor: Predictor, text: str, logits: Tensor, thresholds: tuple[float | None, ...]) -> Prediction:
    row = tuple(probabilities(logits, predictor.multilabel).tolist())
    return Prediction(predictor.labels, predictor.multilabel, row, predictor.read(text), thresholds)


def label_index(labels: Sequence[str], label: str) -> int:
    """Find a label by its name, in any letter case."""
    matches = [at for at, name in enumerate(labels) if name == label]
    matches = matches or [at for at, name in enumerate(labels) if name.casefold() == str(label).casefold()]
    if not matches:
        shown = ", ".join(labels[:20]) + (", …" if len(labels) > 20 else "")
        raise InputError(f"The model has no label {label!r}. Its labels are: {shown}.")
    return matches[0]
