"""Load a preset or a model of one's own, and see what it is."""

import streamlit as st

from mmice.ui import choose, widgets, work
from mmice.ui.session import translator, workspace
from mmice.ui.workspace import known_preset
from mmice.views.models import card, localised, model_facts

t = translator()
widgets.header("models")
preset = known_preset(workspace().models.preset)

left, right = st.columns(2, border=True)
with left:
    st.subheader(t("models.ready_made"), anchor=False)
    choose.preset_picker("preset-page")
    if preset:
        widgets.show(localised(preset.description, t))
    if preset and preset.notice:
        widgets.note(localised(preset.notice, t), "warning")
with right:
    st.subheader(t("models.own"), anchor=False)
    choose.own_model_form()

st.subheader(t("models.in_use"), anchor=False)
description = work.description()
widgets.show(model_facts(description, t))
if description.card:
    with st.expander(t("models.card")):
        widgets.show(card(description.card))
