"""Versions of a text, each with the model's answer."""

from collections.abc import Sequence

import plotly.graph_objects as go

from mmice.explanation import Prediction
from mmice.i18n import Translator
from mmice.text import Change
from mmice.views import charts
from mmice.views.diff import diff
from mmice.views.markup import Html, aside, badge, passage, row, stack, table, tag
from mmice.views.probabilities import bars, beside, some, verdict
from mmice.whatif import Opinion, Shares, Swapped, Version

NEAR_WORDS = 4  # on each side of a change, in a list of many


def answer(before: Prediction, version: Version, label: str, t: Translator) -> Html:
    """What the model says now, beside what it said of the original."""
    said = tag("p", "sentence", verdict(version.prediction, t))
    outcome = badge(t("what-if.flipped"), "firm") if version.flipped else badge(t("what-if.same"))
    if version.flipped and before.multilabel:
        outcome = switches(before, version.prediction, t)
    headline = aside(t("prediction.says")), said, outcome if version.changes else ""
    after = version.prediction.probabilities if version.changes else None
    return tag("div", "stack answer", row(*headline), bars(before, t, after, label), role="status")


def in_context(text: str, changes: Sequence[Change], t: Translator, near: int = NEAR_WORDS) -> Html:
    if not changes:
        return aside(t("what-if.origin.original"))
    return passage(diff(text, changes, context=near), css="small")


def chance(prediction: Prediction, label: str, t: Translator) -> str:
    return beside(prediction.probability(label), prediction.threshold(label), t)


def chances(prediction: Prediction, t: Translator) -> str:
    """The answer with its probabilities. With no label given, the likeliest tells how near the model came."""
    given = prediction.given()
    listed = some([f"{label} {chance(prediction, label, t)}" for label in given or prediction.ranked()[:1]], t)
    return listed if given else f"{verdict(prediction, t)} ({listed})"


def meter(prediction: Prediction, label: str, t: Translator) -> Html:
    probability = prediction.probability(label)
    track = tag("div", "track", tag("div", "", style=f"width:{probability:.1%}"), aria_hidden="true")
    return tag("div", "meter", track, tag("span", "on" if prediction.says(label) else "", chance(prediction, label, t)))


def switches(before: Prediction, after: Prediction, t: Translator) -> Html:
    """How the answer differs, if it does. It names the labels, since the one being followed may not be among them."""
    was, now = before.given(), after.given()
    if not before.multilabel:
        return badge(f"→ {verdict(after, t)}", "firm", t("what-if.new_answer")) if was != now else Html()
    moved = [t("what-if.on", label=label) for label in now if label not in was]
    moved += [t("what-if.off", label=label) for label in was if label not in now]
    return badge(some(moved, t), "firm", t("what-if.new_answer")) if moved else Html()


def line(base: Version, version: Version, label: str, t: Translator, caption: str = "", near: int = NEAR_WORDS) -> Html:
    """One of a list of versions: how it differs from `base`, and what the model makes of it."""
    changed = tag("div", "", aside(caption) if caption else "", in_context(base.text, version.changes, t, near))
    switched = tag("div", "", switches(base.prediction, version.prediction, t))
    return tag("div", "line", changed, meter(version.prediction, label, t), switched)


def share(shares: Shares, change: Change, t: Translator) -> Html:
    part, (percent, points) = shares.share(change) or 0, share_figures(shares, change, t)
    width = f"width:{min(abs(part), 1):.1%}"
    track = tag("div", f"track {'against' if part < 0 else ''}", tag("div", "", style=width), aria_hidden="true")
    return tag("div", "meter share", track, tag("span", "on", percent), tag("span", "aside", points))


def share_figures(shares: Shares, change: Change, t: Translator) -> tuple[str, str]:
    """A change's share of the shift, and its effect in percentage points."""
    effect, part = shares.effects[shares.changes.index(change)], shares.share(change)
    percent = "–" if part is None else t.percent(round(part, 2) + 0.0).replace("-", "−")  # + 0.0 drops a zero's sign
    return percent, t("what-if.points", points=_signed(100 * effect, t))


def _signed(value: float, t: Translator) -> str:
    rounded = round(value, 1)
    return ("+" if rounded > 0 else "−" if rounded < 0 else "") + t.number(abs(rounded), 1)


def shift(shares: Shares, before: Prediction, t: Translator) -> str:
    """What the shares are shares of."""
    start = before.probability(shares.label)
    ends = {"before": t.probability(start), "after": t.probability(start + shares.shift)}
    return f"{t('what-if.shift', label=shares.label, **ends)} {'' if shares.exact else t('what-if.estimated')}".strip()


def swap_name(swap: Swapped) -> str:
    return f"{swap.source} {'↔' if swap.exchanged else '→'} {swap.target}"


def swap_chart(current: Version, swaps: Sequence[Swapped], label: str, t: Translator) -> go.Figure:
    """The label's probability for the text as it is and for each swap, highest first."""
    rows = [(t("what-if.as_it_is"), current), *((swap_name(one), one.version) for one in swaps)]
    rows.sort(key=lambda one: -one[1].prediction.probability(label))
    flips = f" · {t('what-if.flips')}"
    places = list(range(len(rows)))
    bar = go.Bar(
        x=[one.prediction.probability(label) for _, one in rows],
        y=places,
        orientation="h",
        marker_color=[charts.ORANGE if one.flipped else charts.BLUE if one.changes else charts.GREY for _, one in rows],
        text=[charts.literal(chance(one.prediction, label, t) + flips * one.flipped) for _, one in rows],
        textposition="outside",
        cliponaxis=False,
        hovertext=[charts.literal(version.text) for _, version in rows],
        hoverinfo="text",
    )
    x = {
        "title": charts.literal(label, 40),
        "tickformat": ".0%",
        "tickvals": [0, 0.25, 0.5, 0.75, 1],
        "range": [0, 1.3],
    }
    y = {"tickvals": places, "ticktext": [charts.literal(name, 45) for name, _ in rows], "autorange": "reversed"}
    figure = charts.figure([bar], t, 80 + 26 * len(rows), x, y).update_layout(
        uniformtext={"minsize": 13, "mode": "show"}
    )
    if threshold := current.prediction.threshold(label):
        figure.add_vline(threshold, line={"color": charts.GREY, "dash": "dash"})
    return figure


def opinions(text: str, rows: Sequence[tuple[str, Opinion]], names: tuple[str, str], t: Translator) -> Html:
    """Both models' answers to each text, which has a caption."""

    def said(version: Version) -> Html:
        flips = badge(t("what-if.flipped"), "firm") if version.flipped else ""
        return row(tag("span", "", chances(version.prediction, t)), flips)

    def edited(caption: str, changes: Sequence[Change]) -> Html:
        return tag("div", "", aside(caption), in_context(text, changes, t) if changes else "")

    cells = [(edited(caption, one.first.changes), said(one.first), said(one.second)) for caption, one in rows]
    flipping = [one for _, one in rows if one.first.flipped]
    followed = t("what-if.followed", count=len(flipping), also=sum(one.second.flipped for one in flipping))
    return stack(
        tag("div", "opinions", table([t("question.text"), *names], cells)), aside(followed) if flipping else ""
    )
