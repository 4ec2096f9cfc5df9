"""Take from a predictor the gradients that each kind of attribution needs."""

import random
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import pairwise

import torch

from mmice.attribution import Attribution, at_random, from_slopes
from mmice.predictor.base import Gradient, Predictor, log_odds

TOLERANCE = 0.04
MAX_POINTS = 128


def integrate(predictor: Predictor, text: str, label: int, before_call: Callable[[int], None]) -> Gradient:
    """The mean slope on the line from the baseline to the text.

    A confident model changes its mind within a sliver of that line, so even steps would miss it. We halve the
    steps whose slope fails to account for their change in output, until the scores add up to the whole change.
    """
    points: dict[float, Gradient] = {}
    wanted = [step / 8 for step in range(9)]
    while True:
        before_call(len(wanted))
        points.update(
            zip(wanted, predictor.gradients([text] * len(wanted), [label] * len(wanted), wanted), strict=True)
        )
        shares = sorted(points)
        widths = torch.tensor(shares).diff()
        outputs = torch.stack([log_odds(points[share].logits, label, predictor.multilabel) for share in shares])
        slopes = torch.stack([(points[share].slope * points[share].offset).sum() for share in shares])
        errors = widths * (slopes[1:] + slopes[:-1]) / 2 - outputs.diff()
        allowed = TOLERANCE * (outputs[-1] - outputs[0]).abs()
        # Large errors that happen to cancel are not convergence.
        if (errors.sum().abs() <= allowed and errors.abs().max() <= 2 * allowed) or len(points) >= MAX_POINTS:
            break
        wanted = [(shares[at] + shares[at + 1]) / 2 for at in errors.abs().topk(2).indices.tolist()]
    mean = torch.zeros_like(points[1.0].slope)
    for low, high in pairwise(shares):
        mean += (high - low) / 2 * (points[low].slope + points[high].slope)
    return replace(points[1.0], slope=mean)


def attribute(
    predictor: Predictor,
    text: str,
    label: int,
    on: bool,
    methods: Sequence[str],
    generator: random.Random,
    plain: Gradient | None = None,
    before_call: Callable[[int], None] = lambda count: None,
) -> list[Attribution]:
    """One for each method. `plain` is the text's gradient, if at hand; `before_call` hears of each further batch."""
    name, integrated, found = predictor.labels[label], None, []
    for method in methods:
        if method == "random":
            found.append(at_random(text, name, on, generator))
            continue
        if method.endswith("integrated") and predictor.has_gradients:
            gradient = integrated = integrated or integrate(predictor, text, label, before_call)
        else:
            gradient = plain = plain or predictor.gradients([text], [label])[0]
        found.append(from_slopes(text, name, method, on, gradient.tokens, gradient.slope, gradient.offset))
    return [attribution.within(predictor.read(text)) for attribution in found]
