"""A text whose words can be clicked, or reached with the arrow keys from a single tab stop."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import streamlit as st

from mmice.text import Span, words
from mmice.ui import widgets

_COMPONENT = st.components.v2.component(
    "mmice_clickable",
    html='<div class="mm-text mm-clickable" role="toolbar" dir="auto">\n</div>',
    js=Path(__file__).with_suffix(".js").read_text(encoding="utf-8"),
    isolate_styles=False,
)


@dataclass(frozen=True)
class Mark:
    """How the words that a span touches look. `hint` is their tooltip, and what a screen reader adds."""

    span: Span
    css: str  # one class, without its `mm-` prefix
    hint: str = ""


def clickable(
    text: str,
    key: str,
    label: str,
    on_click: Callable[[Span], None],
    marks: Sequence[Mark] = (),
    ranges: bool = False,
    units: Sequence[Span] | None = None,
) -> None:
    """Draw the text. `on_click` gets a word's span before the page runs again, as a widget's callback would.

    With `ranges`, a drag or a click with Shift gives one span over several words. Of overlapping marks, the last shows.
    `units` are the spans that can be clicked, where they are not the words.
    """
    spans, state, answered = words(text) if units is None else units, st.session_state, f"{key}-answered"
    identity = str(hash(text))

    def report() -> None:
        event = state[key].clicks
        if not event or event["text"] != identity:  # the text changed while the click was on its way
            return
        for click in event["clicks"]:
            if click["time"] > state.get(answered, 0):
                state[answered] = click["time"]
                on_click(Span(spans[click["first"]].start, spans[click["last"]].end))

    owners: list[Mark | None] = [None] * len(text)
    for one in marks:
        owners[one.span.start : one.span.end] = [one] * (one.span.end - one.span.start)
    pieces, position, text = [], 0, widgets.masked(text)
    for span in spans:
        mark = next(filter(None, owners[span.start : span.end]), None)
        looks = (f"mm-word mm-{mark.css}", widgets.masked(mark.hint)) if mark else ("mm-word", "")
        pieces.append((text[position : span.start], span.of(text), *looks))
        position = span.end
    data = {"words": pieces, "tail": text[position:], "text": identity, "answered": state.get(answered, 0)}
    _COMPONENT(key=key, data=data | {"label": label, "ranges": ranges}, on_clicks_change=report)
