"""Back and forward through a search's steps."""

import streamlit as st

from mmice.explanation import Explanation
from mmice.ui.session import showing, translator


def stepper(explanation: Explanation, count: int, name: str = "search") -> int:
    """The step to show, from 0. Each name keeps its own place, and another explanation starts again at its first."""
    t, state, key = translator(), st.session_state, f"stepped-{name}"
    stepped, step = state.get(key, (None, 1))
    step = min(step, count) if stepped is explanation else 1
    state[key] = explanation, step

    def go(to: int) -> None:
        state[key] = explanation, min(max(to, 1), count)

    with st.container(horizontal=True, vertical_alignment="center", gap="medium"):
        st.button(t("search.back"), shortcut="Left", disabled=step == 1, on_click=go, args=[step - 1])
        st.button(
            t("search.next"), shortcut="Right", type="primary", disabled=step == count, on_click=go, args=[step + 1]
        )
        if count > 1:
            st.slider(t("search.step"), 1, count, label_visibility="collapsed", **showing(f"{key}-{count}", step, go))
    return step - 1
