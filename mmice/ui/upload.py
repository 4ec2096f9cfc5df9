"""Uploading a file of texts."""

import streamlit as st

from mmice.errors import InputError
from mmice.tables import SUFFIXES, Table, read_table
from mmice.ui import widgets
from mmice.ui.progress import error_message
from mmice.ui.session import translator


def upload_table(key: str, label: str) -> Table | None:
    """The table is kept under `key`. It outlasts the uploader, which forgets its file when the user leaves the page."""
    state = st.session_state

    def read() -> None:
        upload = state[f"{key}-upload"]
        try:
            state[key] = upload and read_table(upload.getvalue(), upload.name)
        except InputError as error:
            state[key] = error_message(error, translator())

    st.file_uploader(label, [suffix[1:] for suffix in SUFFIXES], key=f"{key}-upload", on_change=read)
    if isinstance(state.get(key), str):
        widgets.note(state[key], "error")
        return None
    return state.get(key)
