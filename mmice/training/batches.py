"""Hold out, shuffle and batch training examples."""

import random
from collections.abc import Callable, Sequence


def shuffled_batches[Item](
    items: Sequence[Item], length: Callable[[Item], int], size: int, generator: random.Random
) -> list[list[Item]]:
    """Batches in random order, each of similar lengths so that little work goes on padding."""
    order = generator.sample(items, len(items))
    batches = []
    for start in range(0, len(order), 32 * size):
        pool = sorted(order[start : start + 32 * size], key=length)
        batches += [pool[at : at + size] for at in range(0, len(pool), size)]
    generator.shuffle(batches)
    return batches


def hold_out(texts: Sequence[str], share: float, seed: int, kinds: Sequence[object] | None = None) -> set[str]:
    """That share of each kind of text. Copies of a text stay together, so that none is on both sides."""
    groups: dict[object, list[str]] = {}
    for text, kind in dict(zip(texts, kinds or [None] * len(texts), strict=True)).items():
        groups.setdefault(kind, []).append(text)
    generator = random.Random(seed)
    counts = [(group, min(len(group) - 1, max(1, round(share * len(group))))) for group in groups.values()]
    return {text for group, count in counts for text in generator.sample(group, count)}
