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


@dataclass(frozen=True)
class Goal:
    label: int
    name: str
    multilabel: bool
    switch_on: bool
    threshold: float | None

    @staticmethod
    def of(prediction: Prediction, contrast: str | None, threshold: float | None) -> "Goal":
        label = label_index(prediction.labels, prediction.default_contrast if contrast is None else contrast)
        name = prediction.labels[label]
        already = prediction.says(name) if threshold is None else prediction.probabilities[label] > threshold
        if already and not prediction.multilabel:
            raise InputError(
                f"The model already gives this text {name} ({prediction.probabilities[label]:.0%}). "
                f"Choose another contrast{'' if threshold is None else ', or a higher threshold'}."
            )
        return Goal(label, name, prediction.multilabel, not already, threshold)

    @property
    def sign(self) -> int:
        return 1 if self.switch_on else -1

    def margin(self, logits: Tensor) -> Tensor:
        """Log-odds past the boundary: positive exactly when the text counts as flipped."""
        if self.threshold is None and not self.multilabel:
            rivals = logits.index_fill(-1, torch.tensor(self.label), -math.inf)
            return logits[..., self.label] - rivals.amax(-1) - CLEARANCE
        threshold = self.threshold or 0.5
        boundary = math.log(threshold / (1 - threshold))
        return self.sign * (log_odds(logits, self.label, self.multilabel) - boundary) - CLEARANCE
