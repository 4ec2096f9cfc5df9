"""Choosing models: a preset, or the user's own."""

from pathlib import Path

import streamlit as st

from mmice.choice import ModelChoice
from mmice.errors import InputError
from mmice.folders import Entry
from mmice.ui import browse, startup, visitor, widgets
from mmice.ui.progress import error_message
from mmice.ui.session import showing, translator, workspace
from mmice.ui.shelf import SHELF
from mmice.ui.workspace import preset_at, source
from mmice.views.models import localised


def name_of(choice: ModelChoice) -> str:
    """What to call the models, without the folders above them."""
    named = source(choice)
    return Path(named).name if Path(named).is_absolute() else named


def offered() -> dict[str, ModelChoice]:
    """By title, what can be chosen with no typing: the presets, what the app was started with, and the user's own."""
    t, space = translator(), workspace()
    by_source = {source(choice): choice for choice in space.preset_choices().values()}
    for choice in (startup.models(), space.own_models, space.models):
        if choice:
            by_source[source(choice)] = choice
    titled: dict[str, ModelChoice] = {}
    for choice in by_source.values():
        preset, name = preset_at(choice.preset), name_of(choice)
        title = f"{localised(preset.title, t)} ({name})" if preset and preset.title else name
        titled[f"{title} · {len(titled) + 1}" if title in titled else title] = choice
    return titled


def preset_picker(name: str) -> None:
    t, space, choices = translator(), workspace(), offered()
    current = next(title for title, choice in choices.items() if choice == space.models)
    widget = showing(f"{name}-{hash(tuple(choices))}", current, lambda title: _switch(choices[title]))
    st.selectbox(t("models.preset"), list(choices), **widget)


def own_model() -> None:
    """A folder to find by clicking or, failing that, a name to type."""
    t, state = translator(), st.session_state

    def load() -> None:
        try:
            predictor, editor = (visitor.typed_model(state[f"own-{role}"]) for role in ("predictor", "editor"))
        except InputError as error:
            state.own_error = error_message(error, t)
            return
        if predictor:
            use(ModelChoice(None, predictor, editor or None))
        else:
            state.own_error = t("models.no_predictor")

    if not visitor.is_shared():
        widgets.aside(t("models.handed"))
        browse.button(t("models.browse"), _use_folder, primary=True)
    with (
        st.expander(t("models.by_name"), expanded=visitor.is_shared(), type="compact"),
        st.form("own-model", border=False),
    ):
        for role in ("predictor", "editor"):
            st.text_input(t(f"models.own_{role}"), key=f"own-{role}", placeholder=t(f"models.own_{role}_example"))
        st.form_submit_button(t("models.load"), on_click=load)
    if message := state.pop("own_error", None):
        widgets.note(message, "error")


def _use_folder(entry: Entry) -> None:
    if entry.kind == "preset":
        use(workspace().preset_choices().get(entry.path, ModelChoice(str(entry.path))))
    else:
        use(ModelChoice(None, str(entry.path)))


def _switch(choice: ModelChoice) -> None:
    space = workspace()
    if source(space.models) not in map(source, space.preset_choices().values()):
        space.own_models = space.models
    space.change(models=choice)


def use(choice: ModelChoice) -> None:
    """Switch to these models, read afresh, since their files may have changed since they were last loaded."""
    SHELF.forget(choice)
    workspace().results.drop(lambda _: True)
    _switch(choice)


def use_preset(name: str) -> None:
    """Switch to a preset that was just saved or trained."""
    use(next(choice for folder, choice in workspace().preset_choices().items() if folder.name == name))
