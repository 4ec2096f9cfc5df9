"""Shares and means, each with its 95% interval."""

import math
from dataclasses import dataclass
from statistics import NormalDist

from scipy.special import stdtrit

_Z = NormalDist().inv_cdf(0.975)


@dataclass(frozen=True)
class Rate:
    count: int = 0
    total: int = 0

    @property
    def share(self) -> float:
        return self.count / self.total if self.total else 0.0

    @property
    def interval(self) -> tuple[float, float]:
        """Wilson's, which holds near 0 and 1. SciPy's would cost a page a second to import."""
        if not self.total:
            return 0.0, 1.0
        centre = self.count + _Z**2 / 2
        spread = _Z * math.sqrt(self.count * (1 - self.share) + _Z**2 / 4)
        low, high = ((centre + side * spread) / (self.total + _Z**2) for side in (-1, 1))
        return max(low, 0.0), min(high, 1.0)

    def counting(self, hit: bool) -> Rate:
        return Rate(self.count + hit, self.total + 1)


@dataclass(frozen=True)
class Mean:
    value: float
    interval: tuple[float, float] | None  # Student's; one value has none

    @staticmethod
    def of(count: int, total: float, squares: float) -> Mean | None:
        """From the sums that a database can keep."""
        if count < 2:
            return Mean(total, None) if count else None
        mean = total / count
        spread = float(stdtrit(count - 1, 0.975)) * math.sqrt(max(squares - total * mean, 0) / (count - 1) / count)
        return Mean(mean, (mean - spread, mean + spread))

    def exp(self) -> Mean:
        """From a mean of logarithms to a geometric mean."""
        low, high = (math.exp(min(end, 50)) for end in self.interval or (0, 0))
        return Mean(math.exp(self.value), self.interval and (low, high))
