"""Labels' probabilities as bars."""

from dataclasses import replace

from mmice.explanation import Prediction
from mmice.i18n import Translator
from mmice.views.markup import Html, aside, join, tag

MAX_LABELS = 8


def verdict(prediction: Prediction, t: Translator) -> str:
    """The model's answer: its class, or the labels that are on."""
    return some(prediction.given(), t) or t("prediction.no_label")


def some(labels: list[str], t: Translator) -> str:
    """The labels as a list in words, with only a count of those past the first few."""
    more = [t("prediction.others", count=len(labels) - MAX_LABELS)] if len(labels) > MAX_LABELS else []
    return t.listing(labels[:MAX_LABELS] + more)


def exact(threshold: float, t: Translator) -> str:
    """A threshold, with as many decimals as it was given."""
    decimals = next((at for at in range(6) if round(100 * threshold, at) == round(100 * threshold, 6)), 6)
    return t.percent(threshold, decimals)


def beside(probability: float, threshold: float | None, t: Translator) -> str:
    """A probability, with enough decimals to tell which side of the threshold it is on."""
    gap = abs(probability - threshold) if threshold else 1
    return t.probability(probability) if gap >= 0.01 else t.percent(probability, 1 if gap >= 0.001 else 3)


def bars(before: Prediction, t: Translator, after: tuple[float, ...] | None = None, keep: str | None = None) -> Html:
    """The most probable labels, `keep` and those that switch. With `after`, a thin bar shows where each one was."""
    now = replace(before, probabilities=after) if after else before
    peaks = dict(zip(before.labels, map(max, before.probabilities, now.probabilities, strict=True), strict=True))
    was, given = set(before.given()), set(now.given())
    shown = sorted(peaks, key=lambda one: (one != keep, one not in was ^ given, one not in given, -peaks[one]))
    shown = shown[:MAX_LABELS]
    cells = []
    for label in (label for label in before.ranked() if label in shown):
        old, new, threshold = before.probability(label), now.probability(label), before.threshold(label)
        emphasis = "on" if label in given else ""
        deployed = tag("small", "deployed", t("deployed.mark", threshold=exact(threshold, t))) if threshold else ""
        tick = tag("div", "tick", style=f"inset-inline-start:{threshold:.1%}") if threshold else ""
        was_shown = f"{beside(old, threshold, t)} → " if after else ""
        cells += [
            tag("span", emphasis, label, deployed),
            tag("div", "tracks", _track(old, "before") if after else "", _track(new), tick, aria_hidden="true"),
            tag("span", "", was_shown, tag("span", emphasis, beside(new, threshold, t))),
        ]
    hidden = len(peaks) - len(shown)
    return join(tag("div", "bars", *cells), aside(t("prediction.hidden", count=hidden)) if hidden else "")


def _track(probability: float, css: str = "") -> Html:
    return tag("div", f"track {css}", tag("div", "", style=f"width:{probability:.1%}"))
