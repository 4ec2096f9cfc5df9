"""For a class: guess first, follow the method step by step, or open a saved lesson."""

import streamlit as st

from mmice.ui import learn, widgets
from mmice.ui.session import remembered, translator

PARTS = {"guess": learn.guess_first, "how": learn.how_it_works, "saved": learn.saved_lessons}

with st.container(horizontal=True, horizontal_alignment="distribute", vertical_alignment="center"):
    widgets.header("learn")
    part = widgets.switch(
        translator()("learn.part"), list(PARTS), "learn", label_visibility="collapsed", **remembered("part", "guess")
    )
PARTS[part]()
