"""An attribution as colour on the text."""

from collections.abc import Sequence

import regex

from mmice.attribution import Attribution, Scored
from mmice.i18n import Translator
from mmice.text import Span
from mmice.views.diff import marked
from mmice.views.markup import Html, passage, row, stack, tag

# Any stronger, and the text on it loses its contrast.
_MAX_OPACITY = 0.62


def heatmap(attribution: Attribution, read: Span, t: Translator, by_token: bool = False) -> Html:
    """The whole text with a legend. Each word's score shows on hover."""
    text = attribution.text
    units = _whole_characters(text, attribution.tokens) if by_token else attribution.words
    scale = max((abs(unit.score) for unit in units), default=0) or 1
    marks = [
        (
            unit.span,
            tag(
                "span",
                f"heat {'token' if by_token else ''} {'negative' if unit.score < -scale / 10 else ''}",
                unit.span.of(text),
                style=f"background:{_colour(unit.score / scale, attribution.signed)}",
                title=t.number(unit.score, 4),
            ),
        )
        for unit in units
    ]
    return stack(passage(marked(text, marks, read), css="scroll"), _legend(attribution, t))


def _whole_characters(text: str, tokens: Sequence[Scored]) -> list[Scored]:
    """Tokens joined wherever several share one character, as the bytes of an emoji do."""
    clusters = [Span(*match.span()) for match in regex.finditer(r"\X", text) for _ in match[0]]
    joined: list[Scored] = []
    for token in (token for token in tokens if token.span.start < token.span.end):
        span = Span(clusters[token.span.start].start, clusters[token.span.end - 1].end)
        if joined and span.start < joined[-1].span.end:
            joined[-1] = Scored(Span(joined[-1].span.start, span.end), joined[-1].score + token.score)
        else:
            joined.append(Scored(span, token.score))
    return joined


def _colour(share: float, signed: bool) -> str:
    hue = "violet" if not signed else "blue" if share >= 0 else "orange"
    return f"rgb(var(--mm-{hue}) / {abs(share) * _MAX_OPACITY:.2f})"


def _legend(attribution: Attribution, t: Translator) -> Html:
    if attribution.signed:
        against, toward = (t(f"legend.{side}", label=attribution.label) for side in ("against", "for"))
        low, high = (against, toward) if attribution.on else (toward, against)
    else:
        low, high = t("legend.low"), t("legend.high")
    stops = ", ".join(_colour(share, attribution.signed) for share in ((-1, 0, 1) if attribution.signed else (0, 1)))
    return row(
        tag("span", f"legend {'negative' if attribution.signed else ''}", low),
        tag("span", "ramp", style=f"background:linear-gradient(to right, {stops})"),
        tag("span", "legend", t("legend.first", end=high)),
    )
