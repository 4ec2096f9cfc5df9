"""Plotly figures. Their colours read on light and dark backgrounds, and never carry a meaning alone."""

from collections.abc import Mapping, Sequence
from html import escape
from typing import Any

import pandas as pd
import plotly.graph_objects as go

from mmice.attribution import Attribution
from mmice.explanation import Explanation
from mmice.i18n import Translator
from mmice.training.settings import Point
from mmice.views.compare import winners
from mmice.views.probabilities import exact
from mmice.views.sentence import describe_changes
from mmice.views.steps import Step

BLUE, ORANGE, VIOLET, GREEN, GREY = "#3b7df0", "#e87018", "#9866e8", "#16a068", "#808a9b"
MAX_BARS = 10


def literal(text: str, limit: int = 120) -> str:
    """Text for a label or a tooltip, in which Plotly would otherwise read tags, templates and TeX."""
    short = text if len(text) <= limit else text[:limit] + "…"
    return escape(short, quote=False).replace("$", "&#36;").replace("%{", "%&#123;")


def figure(traces: Sequence[Any], t: Translator, height: int, x: dict[str, Any], y: dict[str, Any]) -> go.Figure:
    """The layout that all charts share."""
    axis = {"fixedrange": True, "automargin": True, "tickfont": {"size": 14}}
    return go.Figure(
        traces,
        {
            "height": height,
            "margin": {"l": 0, "r": 12, "t": 12, "b": 0},
            "separators": t("format.decimal") + " ",
            "legend": {"orientation": "h", "yanchor": "bottom", "y": 1.02, "x": 0, "font": {"size": 14}},
            "xaxis": axis | x,
            "yaxis": axis | y,
        },
    )


def ranked_words(attribution: Attribution, t: Translator) -> go.Figure:
    """The words that would be masked first."""
    top = attribution.ranked()[:MAX_BARS]
    # Bars stand at numbers, not names, because a word can occur twice.
    places = list(range(len(top)))
    names = [literal(word.span.of(attribution.text), 30) for word in top]
    colours = [VIOLET if not attribution.signed else BLUE if word.score >= 0 else ORANGE for word in top]
    bar = go.Bar(
        x=[word.score for word in top],
        y=places,
        orientation="h",
        marker_color=colours,
        hovertemplate="%{x:.3~g}<extra></extra>",
    )
    y = {"tickvals": places, "ticktext": names, "autorange": "reversed"}
    return figure([bar], t, 70 + 24 * len(top), {"title": t("chart.score")}, y)


def removal_curves(
    curves: Mapping[str, Sequence[tuple[float, float]]],
    label: str,
    rate: float,
    t: Translator,
    threshold: float | None = None,
) -> go.Figure:
    """For each method, the label's probability against the share of words removed."""
    looks = {"normal": (VIOLET, "dash"), "inverse": (BLUE, "solid"), "random": (GREY, "dot")}
    lines = []
    for method, points in curves.items():
        colour, dash = looks.get(method.partition("-")[0], (GREEN, "dashdot"))
        lines.append(
            go.Scatter(
                x=[share for share, _ in points],
                y=[probability for _, probability in points],
                name=t.name("attributions", method),
                mode="lines+markers",
                line={"color": colour, "dash": dash, "width": 3},
            )
        )
    x = {"title": t("chart.removed"), "tickformat": ".0%"}
    y = {"title": literal(label, 40), "tickformat": ".0%", "range": [-0.05, 1.05]}
    marker = {"type": "line", "x0": rate, "x1": rate, "y0": 0, "y1": 1, "yref": "paper", "line": {"color": GREY}}
    shapes = [marker]
    if threshold:
        name = {"text": t("deployed.mark", threshold=exact(threshold, t)), "textposition": "end", "yanchor": "bottom"}
        across = {"x0": 0, "x1": 1, "xref": "paper", "y0": threshold, "y1": threshold, "label": name}
        shapes.append({"type": "line", "line": {"color": ORANGE, "dash": "dash"}, **across})
    return figure(lines, t, 320, x, y).update_layout(shapes=shapes, hovermode="x unified")


def bounds(step: Step, t: Translator) -> go.Figure:
    """The bounds of each level up to this step, and the rate that was tried between them."""
    levels = step.levels[: step.position + 1]
    traces: list[Any] = [
        go.Bar(
            base=[level.low for level in levels],
            x=[level.high - level.low for level in levels],
            y=[level.number for level in levels],
            orientation="h",
            width=0.6,
            marker={"color": BLUE, "opacity": [0.18] * step.position + [0.42]},
            name=t("chart.bounds"),
            hoverinfo="skip",
        )
    ]
    for flipped, name, symbol, colour in ((True, "flip", "circle", GREEN), (False, "no_flip", "x", ORANGE)):
        tried = [level for level in levels if level.flipped == flipped]
        traces.append(
            go.Scatter(
                x=[level.rate for level in tried],
                y=[level.number for level in tried],
                mode="markers",
                marker={"symbol": symbol, "color": colour, "size": 15},
                name=t(f"chart.{name}"),
                hovertemplate="%{x:.1%}<extra></extra>",
            )
        )
    numbers = [level.number for level in step.levels]
    x = {"title": t("chart.masked"), "tickformat": ".1~%", "range": [0, 1.05 * max(one.high for one in step.levels)]}
    y = {"title": t("chart.level"), "tickvals": numbers, "range": [numbers[-1] + 0.5, numbers[0] - 0.5]}
    return figure(traces, t, 250, x, y)


def pool(explanation: Explanation, x: str, y: str, t: Translator) -> go.Figure:
    """Every flipping candidate under two scores, with a ring of its own around each metric's choice."""
    scored = [edit for edit in explanation.pool if edit.scores]
    rows = pd.DataFrame(
        [
            (getattr(edit.scores, x), getattr(edit.scores, y), describe_changes(explanation.text, edit.changes, t))
            for edit in scored
        ],
        columns=["x", "y", "changes"],
    ).dropna()
    traces = [
        go.Scatter(
            x=rows.x,
            y=rows.y,
            hovertext=rows.changes.map(literal),
            hoverinfo="text",
            mode="markers",
            marker={"color": GREY, "size": 9, "opacity": 0.75},
            name=t("chart.candidates"),
        )
    ]
    rings = [("circle-open", BLUE, 18), ("diamond-open", ORANGE, 24), ("square-open", VIOLET, 34)]
    for (metric, edit), (symbol, colour, size) in zip(winners(explanation).items(), rings, strict=False):
        traces.append(
            go.Scatter(
                x=[getattr(edit.scores, x)],
                y=[getattr(edit.scores, y)],
                mode="markers",
                marker={"symbol": symbol, "color": colour, "size": size, "line": {"width": 2.5}},
                name=t("chart.choice", metric=t.name("metrics", metric)),
                hoverinfo="skip",
            )
        )
    x_axis, y_axis = ({"title": t.name("metrics", name), "rangemode": "tozero"} for name in (x, y))
    return figure(traces, t, 400, x_axis, y_axis)


def losses(curve: Sequence[Point], t: Translator) -> go.Figure:
    """The loss on the texts being learnt, and on those held out."""
    held_out = [point for point in curve if point.validation_loss is not None]
    traces = [
        go.Scatter(
            x=[point.step for point in curve],
            y=[point.loss for point in curve],
            name=t("train.loss_training"),
            mode="lines",
            line={"color": BLUE},
        ),
        go.Scatter(
            x=[point.step for point in held_out],
            y=[point.validation_loss for point in held_out],
            name=t("train.loss_held_out"),
            mode="lines+markers",
            line={"color": ORANGE, "dash": "dash"},
            marker={"size": 10},
        ),
    ]
    return figure(traces, t, 320, {"title": t("train.steps")}, {"title": t("train.loss"), "rangemode": "tozero"})
