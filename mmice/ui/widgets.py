"""Small pieces of every page. Users' texts and label names reach the screen through these, never as Markdown."""

from typing import Any

import plotly.graph_objects as go
import streamlit as st

from mmice.ui.session import translator
from mmice.views import markup, slurs

PRESENTING = "presenting"  # the key of the sidebar's switch
_CHART_ZOOM = 1.3


def presenting() -> bool:
    return bool(st.session_state.get(PRESENTING))


def masked(text: str) -> str:
    """Plain text with its slurs masked in presentation mode, at the same length. `show` and `chart` need no help."""
    return slurs.mask_text(text) if presenting() else text


def masked_html(html: markup.Html) -> markup.Html:
    return slurs.mask_html(html) if presenting() else html


def show(content: str) -> None:
    """Show a view's HTML. A plain string is escaped."""
    st.html(masked_html(markup.tag("div", "", content)))


def note(text: str, kind: str = "info") -> None:
    show(markup.note(text, kind))


def aside(text: str) -> None:
    show(markup.aside(text))


def chart(figure: go.Figure, description: str, key: str) -> None:
    if presenting():
        figure = go.Figure(slurs.mask_chart(figure.to_dict()))
        font = {"size": 14 * _CHART_ZOOM}
        figure.update_xaxes(tickfont=font, title_font=font).update_yaxes(tickfont=font, title_font=font)
        figure.update_layout(font=font, legend_font=font, height=(figure.layout.height or 400) * _CHART_ZOOM)
    # The toolbar links to Plotly's own site.
    st.plotly_chart(figure, config={"displayModeBar": False}, alt=description, key=key)


def header(page: str) -> None:
    """The catalogue's `<page>.title` and `<page>.lead`."""
    t = translator()
    with st.container(gap=None):
        st.title(t(f"{page}.title"), anchor=False)
        if not presenting():  # a projector has few lines to spare, and the teacher says this part
            st.markdown(t(f"{page}.lead"))


def switch(label: str, options: Any, group: str, **widget: Any) -> Any:
    """A row of choices, exactly one of which is on, named by the catalogue's `group`."""
    t = translator()
    return st.segmented_control(label, options, required=True, format_func=lambda one: t.name(group, one), **widget)
