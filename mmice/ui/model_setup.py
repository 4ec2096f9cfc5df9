"""The Models page's questions about the model in use, and what can be done with it."""

import streamlit as st

from mmice.errors import InputError
from mmice.i18n import LANGUAGES
from mmice.saving import check_new_name
from mmice.ui import choose, deployment, visitor, widgets, work
from mmice.ui.progress import error_message
from mmice.ui.session import bound, showing, switch_to, translator, workspace
from mmice.views.models import Description


def questions(description: Description) -> None:
    t, space = translator(), workspace()
    if len(description.labels) > 1:
        st.segmented_control(
            t("kind.question"),
            (False, True),
            required=True,
            format_func=lambda several: t("kind.several" if several else "kind.one"),
            help=t("kind.help"),
            **showing("kind", description.multilabel, lambda several: space.adjust(multilabel=several)),
        )
    widgets.switch(
        t("models.language_question"),
        ("auto", *dict.fromkeys([*LANGUAGES, *filter(None, [space.models.language])])),
        "languages",
        **showing("texts-language", space.models.language or "auto", _set_language),
    )
    if not space.models.function:
        deployment.fixed_form()
    if not (space.models.fixed and space.models.fixed.options):  # the options are then the labels
        st.markdown(f"**{t('models.labels_question')}**")
        if not space.samples:
            st.text_area(t("models.try_text"), height=68, **bound("text"))
        said = dict(zip(description.labels, description.probabilities, strict=False))
        notes = {label: t("models.on_this_text", probability=t.probability(one)) for label, one in said.items()}
        deployment.labels_form(description.thresholds, description.multilabel, notes)


def _set_language(code: str) -> None:
    workspace().adjust(language=None if code == "auto" else code)


def untrained_editor() -> None:
    t = translator()
    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        widgets.note(t("models.untrained_note"))
        if not workspace().models.function and st.button(t("models.train_editor"), icon=":material/model_training:"):
            st.session_state.setdefault("looks", {})["train-goal"] = "editor"
            switch_to("Train")


def saving() -> None:
    t, state, space = translator(), st.session_state, workspace()
    if space.models.function:
        widgets.aside(t("save.function"))
        return

    st.subheader(t("save.title"), anchor=False)

    def ask() -> None:
        try:
            check_new_name(state["save-name"].strip(), space.home)
            state.saving = state["save-name"].strip(), space.models
        except InputError as error:
            state.save_error = error_message(error, t)

    with st.form("save", border=False), st.container(horizontal=True, vertical_alignment="bottom"):
        st.text_input(t("save.name"), key="save-name", placeholder=t("save.example"), width=320)
        st.form_submit_button(t("save.button"), icon=":material/save:", type="primary", on_click=ask)
    widgets.aside(t("save.help"))
    if message := state.pop("save_error", None):
        widgets.note(message, "warning")
    name, models = state.pop("saving", (None, None))
    if models == space.models:
        state.saving = name, models  # the page runs again until the copy is made
        folder = work.saved_preset(name)
        del state.saving
        choose.use_preset(name)
        space.adjust(fixed=models.fixed, thresholds=models.thresholds if models.fixed else ())
        state.saved_preset = space.models, folder
        st.rerun()
    models, folder = state.get("saved_preset", (None, None))
    if models == space.models:
        place = "" if visitor.is_shared() else t("save.place", folder=folder)
        widgets.note(f"{t('save.done', name=folder.name)} {place}")
