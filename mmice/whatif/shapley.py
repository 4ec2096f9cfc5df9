"""Shapley values: what each of several changes adds, averaged over the orders in which they could be made."""

import random
from collections.abc import Callable, Sequence
from itertools import permutations
from statistics import fmean

MAX_EXACT = 6  # changes; every subset is scored, so at most 64 texts
_SAMPLED_TEXTS = 96

Subset = frozenset[int]


def shapley(count: int, score: Callable[[Sequence[Subset]], Sequence[float]]) -> list[float]:
    """The values add up to score(all) - score(none), also where they are estimated. Each subset is scored once."""
    orders = _orders(count)
    subsets = list(dict.fromkeys(frozenset(order[:made]) for order in orders for made in range(count + 1)))
    worth = dict(zip(subsets, score(subsets), strict=True))
    gains: list[list[float]] = [[] for _ in range(count)]
    for order in orders:
        for made, change in enumerate(order):
            gains[change].append(worth[frozenset(order[: made + 1])] - worth[frozenset(order[:made])])
    return list(map(fmean, gains))


def _orders(count: int) -> list[Sequence[int]]:
    if count <= MAX_EXACT:
        return list(permutations(range(count)))
    generator = random.Random(0)
    drawn = [generator.sample(range(count), count) for _ in range(max(1, _SAMPLED_TEXTS // (2 * count)))]
    # With each order's reverse, what any two changes do only together is split evenly between them.
    return [*drawn, *(order[::-1] for order in drawn)]
