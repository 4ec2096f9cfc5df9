"""Every predictor call of one search goes through here, to be batched, cached and counted."""

import copy
import random
import time
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from threading import Event

import torch
from torch import Tensor

from mmice.attribution import Attribution
from mmice.compute import device, release_memory
from mmice.explanation import Outcome
from mmice.linear import has_rough, rough
from mmice.predictor.attribute import attribute
from mmice.predictor.base import Gradient, Predictor
from mmice.predictor.goal import Goal
from mmice.settings import Options

_CHARACTERS_BETWEEN_CHECKS = {"cpu": 6_000, "cuda": 200_000}  # so that Stop is heard within about half a second
# A confident model is flat at the text itself, so the slope is taken this far along the line from the baseline.
_COMBINED_SHARE = 0.7


class Halt(Exception):
    """The budget ran out, or the user stopped the search."""

    def __init__(self, outcome: Outcome) -> None:
        self.outcome = outcome


class Scorer:
    def __init__(self, predictor: Predictor, options: Options, stop: Event | None) -> None:
        self.predictor = predictor
        self.calls = 0
        self._options, self._stop = options, stop
        self._started = time.perf_counter()
        self._logits: dict[str, Tensor] = {}
        self._estimates: dict[str, Tensor] = {}
        self._rough = predictor.has_gradients and device().type == "cpu" and has_rough()
        self._scored_alone: set[str] = set()
        self._gradients: dict[str, Gradient] = {}

    def afresh(self) -> Scorer:
        """With a whole budget, and the same caches."""
        scorer = copy.copy(self)
        scorer.calls, scorer._started = 0, time.perf_counter()
        return scorer

    @property
    def seconds(self) -> float:
        return time.perf_counter() - self._started

    def charge(self, calls: int = 0) -> None:
        """Count calls that are about to be made, or raise Halt. Cache hits count too."""
        if self._stop and self._stop.is_set():
            raise Halt("stopped")
        max_calls, max_seconds = self._options.max_calls, self._options.max_seconds
        if (max_calls and self.calls + calls > max_calls) or (max_seconds and self.seconds > max_seconds):
            raise Halt("budget")
        self.calls += calls

    def logits(self, texts: Sequence[str]) -> Tensor:
        """[texts, labels]"""
        return self._cached(texts, self._logits, self._score)

    def estimates(self, texts: Sequence[str]) -> Tensor:
        """The same, sooner and less exactly: for choosing what to check."""
        return self._cached(texts, self._estimates, self._estimate) if self._rough else self.logits(texts)

    def _cached(self, texts: Sequence[str], known: dict[str, Tensor], score: Callable[[Sequence[str]], None]) -> Tensor:
        self.charge(len(texts))
        new = [text for text in dict.fromkeys(texts) if text not in known]
        step = max(1, _CHARACTERS_BETWEEN_CHECKS[device().type] // max(map(len, [" ", *new])))
        for at in range(0, len(new), step):
            self.charge()
            score(new[at : at + step])
        return torch.stack([known[text] for text in texts]) if texts else torch.empty(0, len(self.predictor.labels))

    def _estimate(self, texts: Sequence[str]) -> None:
        with rough():
            self._estimates.update(zip(texts, self.predictor.logits(texts), strict=True))

    def alone(self, text: str) -> Tensor:
        """The whole text, in no batch, as the predictor would be served it. No budget can skip this."""
        if text not in self._scored_alone:
            self._score([text])
        return self._logits[text]

    def _score(self, texts: Sequence[str]) -> None:
        self._logits.update(zip(texts, self.predictor.logits(texts), strict=True))
        if len(texts) == 1:
            self._scored_alone.add(texts[0])
            self._estimates[texts[0]] = self._logits[texts[0]]

    def gradient(self, text: str, goal: Goal) -> Gradient:
        self.charge(self.predictor.gradient_calls(text))
        if text not in self._gradients:
            share = _COMBINED_SHARE if self._options.attribution == "combined" else 1.0
            release_memory()  # a gradient takes the most of any step
            with rough() if self._options.guided else nullcontext():
                (self._gradients[text],) = self.predictor.gradients([text], [goal.label], [share])
            release_memory()
        return self._gradients[text]

    def attribution(self, text: str, goal: Goal, generator: random.Random) -> Attribution:
        """Ranked so that the words that stand in the goal's way come first."""
        method = self._options.attribution
        integrated = method.endswith("integrated") and self.predictor.has_gradients
        plain = None if method == "random" or integrated else self.gradient(text, goal)
        return attribute(self.predictor, text, goal.label, not goal.switch_on, [method], generator, plain, self.charge)[
            0
        ]
