"""What counts as a flip."""

import math
from dataclasses import dataclass

import torch
from torch import Tensor

from mmice.errors import InputError
from mmice.explanation import Prediction
from mmice.predictor.base import label_index, log_odds

# In log-odds. Batching, padding and other kernels move a logit by about 1e-5.
CLEARANCE = 2e-3


def _boundary(threshold: float) -> float:
    return math.log(threshold / (1 - threshold))


@dataclass(frozen=True)
class Goal:
    original: Prediction
    label: int
    switch_on: bool
    threshold: float | None  # asked for in this search; a deployed one must be passed as well
    hold_others: bool

    @staticmethod
    def of(prediction: Prediction, contrast: str | None, threshold: float | None, hold_others: bool = False) -> Goal:
        label = label_index(prediction.labels, prediction.default_contrast if contrast is None else contrast)
        name = prediction.labels[label]
        already = prediction.says(name) if threshold is None else prediction.probabilities[label] > threshold
        if not prediction.multilabel:
            if already and (prediction.says(name) or not prediction.thresholds):
                raise InputError(
                    f"The model already gives this text {name} ({prediction.probabilities[label]:.0%}). "
                    f"Choose another contrast{'' if threshold is None else ', or a higher threshold'}."
                )
            return Goal(prediction, label, True, threshold, False)
        return Goal(prediction, label, not already, threshold, hold_others)

    @property
    def name(self) -> str:
        return self.original.labels[self.label]

    @property
    def multilabel(self) -> bool:
        return self.original.multilabel

    @property
    def sign(self) -> int:
        return 1 if self.switch_on else -1

    def margin(self, logits: Tensor) -> Tensor:
        """Log-odds past the boundary: positive exactly when the text counts as flipped."""
        if not self.hold_others:
            return self.lead(logits)
        states = torch.tensor([1 if self.original.says(label) else -1 for label in self.original.labels])
        held = (states * self.past_thresholds(logits)).index_fill(-1, torch.tensor(self.label), math.inf)
        return torch.minimum(self.lead(logits), held.amin(-1) - CLEARANCE)

    def past_thresholds(self, logits: Tensor) -> Tensor:
        """Multilabel: each label's log-odds above its deployed threshold."""
        return logits - torch.tensor([_boundary(one or 0.5) for one in self.original.thresholds] or [0.0])

    def lead(self, logits: Tensor) -> Tensor:
        """The margin of the contrast alone, which is all that a part of the text can tell."""
        deployed = self.original.threshold(self.name)
        odds = log_odds(logits, self.label, self.multilabel)
        asked = [one for one in (self.threshold, deployed) if one] or ([0.5] if self.multilabel else [])
        margins = [self.sign * (odds - _boundary(threshold)) for threshold in asked]
        if not self.multilabel and (self.original.thresholds or not self.threshold):
            margins.append(self._over_rivals(logits))
        return torch.stack(margins).amin(0) - CLEARANCE

    def _over_rivals(self, logits: Tensor) -> Tensor:
        """How far the nearest other class is from winning, by the rule of `Prediction.given`."""
        ahead = logits[..., self.label, None] - logits
        if thresholds := self.original.thresholds:
            gated = thresholds[self.label] is not None
            for rival, threshold in enumerate(thresholds):
                if threshold:
                    short = _boundary(threshold) - log_odds(logits, rival, False)
                    ahead[..., rival] = torch.maximum(short, ahead[..., rival]) if gated else short
                elif gated:
                    ahead[..., rival] = math.inf
        return ahead.index_fill(-1, torch.tensor(self.label), math.inf).amin(-1)
