"""For a class: guess first, follow the method step by step, or open a saved lesson."""

import streamlit as st

from mmice.ui import learn, widgets
from mmice.ui.session import translator

ACTIVITIES = {"guess": learn.guess_first, "slide": learn.how_it_works, "lesson": learn.saved_lessons}

t, state = translator(), st.session_state
chosen = state.setdefault("activity", "guess")
with st.container(horizontal=True, horizontal_alignment="distribute", vertical_alignment="center"):
    widgets.header(chosen)
    # Buttons, since a row of choices would keep the arrow keys that change the slide.
    with st.container(horizontal=True, gap="xsmall", width="content"):
        for name in ACTIVITIES:
            st.button(
                t(f"{name}.name"),
                f"activity-{name}",
                type="primary" if name == chosen else "secondary",
                on_click=state.update,
                args=[{"activity": name}],
            )
ACTIVITIES[chosen]()
