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
    """By title, what can be chosen with no typing: the presets, what the app was started with, and those used since."""
    t, space = translator(), workspace()
    listed = (*space.preset_choices().values(), startup.models())
    latest = {source(choice): choice for choice in (*listed, *space.used.values(), space.models)}
    order = dict.fromkeys([*map(source, listed), *sorted(latest)])
    titled: dict[str, ModelChoice] = {}
    for choice in map(latest.__getitem__, order):
        preset, name = preset_at(choice.preset), name_of(choice)
        title = f"{localised(preset.title, t)} ({name})" if preset and preset.title else name
        titled[f"{title} · {len(titled) + 1}" if title in titled else title] = choice
    return titled


def preset_picker(name: str) -> None:
    t, space, choices = translator(), workspace(), offered()
    current = next(title for title, choice in choices.items() if choice == space.models)
    widget = showing(f"{name}-{hash(tuple(choices))}", current, lambda title: space.change(models=choices[title]))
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


def use(choice: ModelChoice) -> None:
    """Switch to these models, read afresh, since their files may have changed since they were last loaded."""
    SHELF.forget(choice)
    workspace().results.drop(lambda _: True)
    workspace().change(models=choice)


def use_preset(name: str) -> None:
    """Switch to a preset that was just saved or trained."""
    use(next(choice for folder, choice in workspace().preset_choices().items() if folder.name == name))
