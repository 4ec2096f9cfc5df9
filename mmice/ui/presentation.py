"""Presentation mode: larger text, and no slurs on the screen. `widgets` masks what the server draws."""

from pathlib import Path

import streamlit as st

from mmice.ui import widgets
from mmice.ui.session import translator
from mmice.views import slurs

_STYLE = Path(__file__).with_suffix(".css").read_text(encoding="utf-8")
_MASKER = st.components.v2.component(
    "mmice_presentation", js=Path(__file__).with_suffix(".js").read_text(encoding="utf-8"), isolate_styles=False
)


def switch() -> None:
    t = translator()
    st.toggle(t("presentation.switch"), key=widgets.PRESENTING, help=t("presentation.help"))


def apply() -> None:
    """Call it outside the sidebar, which a presenter will fold away."""
    if widgets.presenting():
        st.html(f"<style>{_STYLE}</style>")
        _MASKER(key="presentation-masker", data=slurs.patterns())
