"""A plain function from texts to probabilities as a predictor."""

import hashlib
import pkgutil
import runpy
from collections.abc import Callable, Sequence
from functools import reduce
from itertools import islice
from threading import Lock
from typing import Any

import numpy as np
import torch
from torch import Tensor

from mmice.errors import InputError
from mmice.explanation import ModelInfo
from mmice.language import lexicon
from mmice.predictor.base import Gradient, Predictor, log_odds
from mmice.settings import Fixed
from mmice.text import Span, without, words

Function = Callable[[list[str]], Any]

_REMOVALS = 256  # in each of at most two turns
_LEAST = 1e-12  # a probability of 0 or 1 has no log-odds


def import_function(name: str) -> Function:
    """From `file.py:name` or `package.module:name`. This runs the file."""
    source, _, attribute = name.rpartition(":")
    if not source:
        raise InputError(f"Name the function with its file, as in model.py:predict, not {name}.")
    try:
        if source.endswith(".py"):
            first, *rest = attribute.split(".")
            function = reduce(getattr, rest, runpy.run_path(source)[first])
        else:
            function = pkgutil.resolve_name(name)
    except Exception as error:  # the user's own code can raise anything
        raise InputError(f"Cannot load {name} ({type(error).__name__}: {error}). Check the file and name.") from error
    if not callable(function):
        raise InputError(f"{name} is not a function. Name one that takes a list of texts.")
    return function


class FunctionPredictor:
    """Its stand-in for a gradient is what removing each word does: one number a word, in an embedding of width 1."""

    has_gradients = False
    max_tokens = 0

    def __init__(self, function: Function, labels: Sequence[str] | None, multilabel: bool | None) -> None:
        self._function, self._name = function, getattr(function, "__qualname__", type(function).__name__)
        self._turn = Lock()  # the function need not be safe for threads
        self.labels = () if labels is None else tuple(map(str, labels))
        if not self.labels or len(set(self.labels)) < len(self.labels):
            raise InputError("A function needs labels: a different name for each of its columns, in their order.")
        # There are no weights to fingerprint, so its answers to some everyday words stand in for them.
        everyday = [list(islice(lexicon(language, "small"), 2000)) for language in ("en", "es")]
        rows = self._ask([" ".join(some[at::32]) for some in everyday for at in range(32)])
        self.multilabel = (len(self.labels) == 1 or not _add_up(rows)) if multilabel is None else multilabel
        self.info = ModelInfo(self._name, hashlib.sha256(rows.round(5).tobytes()).hexdigest()[:16])

    def _ask(self, texts: Sequence[str]) -> np.ndarray:
        try:
            with self._turn:
                rows = np.asarray(self._function(list(texts)), dtype=np.float64)
        except Exception as error:  # its message may quote a text
            raise InputError(
                f"The function {self._name} failed ({type(error).__name__}). "
                "It must take a list of texts, and return a row of probabilities for each."
            ) from error
        rows = rows[:, None] if rows.ndim == 1 else rows
        if rows.shape != (len(texts), len(self.labels)):
            raise InputError(
                f"For {len(texts)} texts and {len(self.labels)} labels, {self._name} returned a table of shape "
                f"{rows.shape}. It must return a row for each text, with a probability for each label."
            )
        if not ((rows >= 0) & (rows <= 1)).all():
            raise InputError(f"{self._name} returned numbers outside 0 to 1. It must return probabilities.")
        return rows

    def logits(self, texts: Sequence[str]) -> Tensor:
        if not texts:
            return torch.empty(0, len(self.labels), dtype=torch.float64)
        rows = self._ask(texts)
        if not (self.multilabel or _add_up(rows)):
            raise InputError(
                f"The probabilities from {self._name} do not add up to 1. "
                "If a text can have several labels, say so with --multilabel (in Python, multilabel=True)."
            )
        return torch.tensor(rows).logit(_LEAST) if self.multilabel else torch.tensor(rows).clamp(min=_LEAST).log()

    def read(self, text: str) -> Span:
        return Span(0, len(text))

    def gradients(
        self, texts: Sequence[str], labels: Sequence[int], shares: Sequence[float] | None = None
    ) -> list[Gradient]:
        return [self._removals(text, label) for text, label in zip(texts, labels, strict=True)]

    def _removals(self, text: str, label: int) -> Gradient:
        """A long text loses blocks of words first, and then the single words of the blocks that matter most."""
        spans, logits = words(text), self.logits([text])[0]
        whole, drops = log_odds(logits, label, self.multilabel), torch.zeros(len(spans))

        def remove(blocks: Sequence[slice]) -> None:
            rows = self.logits([without(text, spans[block]) for block in blocks])
            for block, odds in zip(blocks, log_odds(rows, label, self.multilabel), strict=True):
                drops[block] = (whole - odds) / len(spans[block])

        size = max(1, -(-len(spans) // _REMOVALS))
        remove([slice(at, at + size) for at in range(0, len(spans), size)])
        if size > 1:
            remove([slice(at, at + 1) for at in drops.abs().argsort(descending=True, stable=True)[:_REMOVALS].tolist()])
        return Gradient(spans, drops[:, None], torch.ones(len(spans), 1), logits)

    def gradient_calls(self, text: str) -> int:
        count = len(words(text))
        return 1 + (count if count <= _REMOVALS else 2 * _REMOVALS)

    def word_vectors(self, phrases: Sequence[str]) -> Tensor:
        return torch.zeros(len(phrases), 1)

    def given(self, fixed: Fixed) -> Predictor:
        raise InputError("A function gets one text at a time. Add the fixed part inside the function.")


def _add_up(rows: np.ndarray) -> bool:
    return bool(np.allclose(rows.sum(1), 1, atol=1e-3))
