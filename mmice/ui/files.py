"""Explanations to and from files."""

from functools import partial

import streamlit as st

from mmice.errors import InputError
from mmice.explanation import Explanation
from mmice.export import MIME_TYPES, explanation_file
from mmice.ui import widgets
from mmice.ui.progress import error_message
from mmice.ui.session import translator, workspace
from mmice.ui.shelf import SHELF
from mmice.views.edits import effort
from mmice.views.models import provenance


def footer(explanation: Explanation) -> None:
    """The downloads, beside what the search cost. A comparison does not count its further searches."""
    t = translator()
    with st.container(horizontal=True, vertical_alignment="center"):
        st.download_button(
            t("files.download"),
            explanation.to_json,  # called only on a click
            "explanation.json",
            "application/json",
            icon=":material/download:",
            on_click="ignore",
        )
        with st.popover(t("files.export")):
            for suffix, mime in MIME_TYPES.items():
                st.download_button(
                    t(f"files.as{suffix}"),
                    partial(explanation_file, explanation, suffix, t.language),
                    f"explanation{suffix}",
                    mime,
                    type="tertiary",
                    on_click="ignore",
                )
            widgets.aside(t("files.holds_text"))
        if len(explanation.steered_by) < 2:
            widgets.aside(effort(explanation, t))


def opener() -> None:
    t, state = translator(), st.session_state
    key = f"upload-{state.setdefault('uploads', 0)}"

    def read() -> None:
        if state[key] is None:
            return
        # A new key empties the uploader, so that the same file can be opened again.
        state.uploads += 1
        try:
            workspace().open(Explanation.from_json(state[key].getvalue()))
        except InputError as error:
            state.upload_error = error_message(error, t)

    st.file_uploader(t("files.open"), type="json", key=key, on_change=read)
    if message := state.pop("upload_error", None):
        widgets.note(message, "error")


def saved_banner(saved: Explanation, shown: bool) -> None:
    """Say that a file is open, and whether the loaded models made it. If not `shown`, the page uses only its text."""
    t, space = translator(), workspace()
    loading = SHELF.peek(space.models)
    if loading and not loading.done:
        st.fragment(lambda: st.rerun() if loading.done else None, run_every=1)()
    loaded = loading.value.predictor.info if loading and loading.value else None
    message, differs = provenance(saved.models.predictor, loaded, t)
    with st.container(horizontal=True, vertical_alignment="center"):
        widgets.note(message if shown else f"{message} {t('files.text_only')}", "warning" if differs else "info")
        st.button(t("files.close"), help=t("files.close_help"), on_click=setattr, args=(space, "saved", None))
