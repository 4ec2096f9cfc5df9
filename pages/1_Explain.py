"""The first screen: a text, its label, and the smallest changes that flip it."""

import streamlit as st

from mmice.ui import cards, files, question, widgets, work

widgets.header("explain")
explanation = work.explanation(question.ask(), cards.draw)
cards.draw(explanation)
with st.container(horizontal=True, vertical_alignment="center"):
    cards.more_button(explanation)
    files.footer(explanation)
