"""Means with bootstrap intervals, as Markdown."""

from collections.abc import Callable, Sequence

import numpy as np


def mean_and_interval(values: Sequence[float], show: Callable[[float], str]) -> str:
    """The mean, and the middle 95% of the means of resamples."""
    if not values:
        return "–"
    means = np.random.default_rng(0).choice(values, (2000, len(values))).mean(1)
    low, high = np.quantile(means, (0.025, 0.975))
    return f"{show(float(np.mean(values)))} ({show(low)}–{show(high)})"


def line(*cells: str) -> str:
    return f"| {' | '.join(cells)} |"


def header(*names: str) -> str:
    return f"{line(*names)}\n{'|---' * len(names)}|"
