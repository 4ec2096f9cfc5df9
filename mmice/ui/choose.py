"""Choosing models: a preset, or the user's own."""

import streamlit as st

from mmice.i18n import LANGUAGES
from mmice.presets import preset_folders
from mmice.ui import widgets
from mmice.ui.session import showing, translator, workspace
from mmice.ui.shelf import SHELF, ModelChoice
from mmice.ui.workspace import known_preset
from mmice.views.models import localised

_KINDS = {"auto": None, "one": False, "several": True}


def preset_picker(name: str) -> None:
    t, space = translator(), workspace()
    presets = {preset.name: preset for preset in map(known_preset, preset_folders()) if preset}
    titles = {name: localised(preset.title, t) for name, preset in presets.items()}
    current = space.models.preset if space.models.preset in presets else None
    st.selectbox(
        t("models.preset"),
        list(presets),
        index=0 if current else None,
        format_func=lambda name: f"{titles[name]} ({name})" if titles[name] else name,
        placeholder=t("models.own_in_use"),
        **showing(
            name,
            current,
            lambda preset: space.change(models=ModelChoice(preset)) if preset else None,
        ),
    )


def own_model_form() -> None:
    t, state, current = translator(), st.session_state, workspace().models

    def load() -> None:
        # Paths copied from Windows' file manager come in quotes.
        predictor, editor = (state[f"own-{role}"].strip().strip('"') for role in ("predictor", "editor"))
        labels = tuple(filter(None, (name.strip() for name in state["own-labels"].split(","))))
        language = state["own-language"] if state["own-language"] in LANGUAGES else None
        if predictor:
            use(ModelChoice(None, predictor, editor or None, language, labels or None, _KINDS[state["own-kind"]]))

    with st.form("own-model", border=False):
        for role in ("predictor", "editor"):
            st.text_input(
                t(f"models.own_{role}"),
                getattr(current, role) or "",
                key=f"own-{role}",
                placeholder=t(f"models.own_{role}_example"),
            )
        with st.expander(t("advanced.title"), type="compact"):
            st.selectbox(
                t("models.language"),
                ["auto", *LANGUAGES],
                format_func=lambda code: t.name("languages", code),
                key="own-language",
            )
            st.selectbox(t("kind.question"), list(_KINDS), format_func=lambda kind: t(f"kind.{kind}"), key="own-kind")
            st.text_input(t("models.own_labels"), key="own-labels", help=t("models.own_labels_help"))
        if (
            st.form_submit_button(t("models.load"), type="primary", on_click=load)
            and not state["own-predictor"].strip()
        ):
            widgets.note(t("models.no_predictor"), "warning")


def use(choice: ModelChoice) -> None:
    """Switch to these models, read afresh, since their files may have changed since they were last loaded."""
    SHELF.forget(choice)
    workspace().results.drop(lambda _: True)
    workspace().change(models=choice)
