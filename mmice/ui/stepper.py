"""Back and forward through a search's steps."""

import streamlit as st

from mmice.explanation import Explanation
from mmice.ui.session import showing, translator


def stepper(explanation: Explanation, count: int) -> int:
    """The step to show, from 0. Another explanation starts again at its first."""
    t, state = translator(), st.session_state
    if state.get("stepped") is not explanation:
        state.stepped, state.step = explanation, 1

    def go(step: int) -> None:
        state.step = min(max(step, 1), count)

    with st.container(horizontal=True, vertical_alignment="center", gap="medium"):
        st.button(t("search.back"), shortcut="Left", disabled=state.step == 1, on_click=lambda: go(state.step - 1))
        st.button(
            t("search.next"),
            shortcut="Right",
            type="primary",
            disabled=state.step == count,
            on_click=lambda: go(state.step + 1),
        )
        if count > 1:
            st.slider(
                t("search.step"), 1, count, label_visibility="collapsed", **showing(f"step-{count}", state.step, go)
            )
    return state.step - 1
