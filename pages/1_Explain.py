"""The first screen: a text, its label, and the smallest changes that flip it."""

import streamlit as st

from mmice.ui import cards, files, model_setup, question, widgets, work
from mmice.ui.session import workspace

widgets.header("explain")
explanation = work.explanation(question.ask(), cards.draw)
cards.draw(explanation)
with st.container(horizontal=True, vertical_alignment="center"):
    cards.more_button(explanation)
    files.footer(explanation)
if not (explanation.models.editor.trained or workspace().saved):
    model_setup.untrained_editor()
