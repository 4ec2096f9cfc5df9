"""Labels' probabilities as bars."""

from dataclasses import replace

from mmice.explanation import Prediction
from mmice.i18n import Translator
from mmice.views.markup import Html, aside, join, tag

MAX_LABELS = 8


def verdict(prediction: Prediction, t: Translator) -> str:
    """The model's answer: its class, or the labels that are on."""
    given = [label for label in prediction.ranked() if prediction.says(label)]
    if len(given) > MAX_LABELS:
        given[MAX_LABELS:] = [t("prediction.others", count=len(given) - MAX_LABELS)]
    return t.listing(given) if given else t("prediction.no_label")


def bars(before: Prediction, t: Translator, after: tuple[float, ...] | None = None, keep: str | None = None) -> Html:
    """The most probable labels and `keep`. With `after`, a thin bar shows where each one was."""
    now = replace(before, probabilities=after) if after else before
    peaks = dict(zip(before.labels, map(max, before.probabilities, now.probabilities), strict=True))
    shown = sorted(peaks, key=lambda label: (label != keep, -peaks[label]))[:MAX_LABELS]
    cells = []
    for label in (label for label in before.ranked() if label in shown):
        old, new = before.probability(label), now.probability(label)
        emphasis = "on" if now.says(label) else ""
        cells += [
            tag("span", emphasis, label),
            tag("div", "tracks", _track(old, "before") if after else "", _track(new), aria_hidden="true"),
            tag("span", "", f"{t.probability(old)} → " if after else "", tag("span", emphasis, t.probability(new))),
        ]
    hidden = len(peaks) - len(shown)
    return join(tag("div", "bars", *cells), aside(t("prediction.hidden", count=hidden)) if hidden else "")


def _track(probability: float, css: str = "") -> Html:
    return tag("div", f"track {css}", tag("div", "", style=f"width:{probability:.1%}"))
