"""Load a preset or a model of one's own, say how it is used, and save that as a preset."""

import streamlit as st

from mmice.ui import choose, model_setup, widgets, work
from mmice.ui.session import translator, workspace
from mmice.ui.workspace import preset_at
from mmice.views.markup import tag
from mmice.views.models import card, localised, model_facts

t = translator()
widgets.header("models")
preset = preset_at(workspace().models.preset)

left, right = st.columns(2, border=True)
with left:
    st.subheader(t("models.ready_made"), anchor=False)
    choose.preset_picker("preset-page")
    if preset and preset.description:
        widgets.show(localised(preset.description, t))
    if preset and preset.notice:
        widgets.note(localised(preset.notice, t), "warning")
with right:
    st.subheader(t("models.own"), anchor=False)
    choose.own_model()

widgets.show(tag("h2", "heading large", t("models.in_use", name=choose.name_of(workspace().models))))
description = work.description()
if not description.trained_editor:
    model_setup.untrained_editor()
left, right = st.columns([3, 2], gap="large")
with right:
    widgets.show(model_facts(description, t))
if description.card:
    with st.expander(t("models.card")):
        widgets.show(card(description.card))
with left:
    model_setup.questions(description)
    model_setup.saving()
