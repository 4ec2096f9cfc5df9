"""A dialog in which to find a model's folder by clicking. It shows the server's disk, so only to its own user."""

from collections.abc import Callable
from itertools import accumulate, pairwise
from pathlib import Path

import streamlit as st

from mmice import folders
from mmice.errors import InputError
from mmice.folders import Entry
from mmice.text import Span
from mmice.ui import visitor, widgets
from mmice.ui.clickable import Mark, clickable
from mmice.ui.progress import error_message
from mmice.ui.session import translator
from mmice.views.markup import tag

MAX_ENTRIES = 1000


def button(label: str, on_pick: Callable[[Entry], None], primary: bool = False) -> None:
    """A button that opens the dialog. On a shared server there is none."""
    if not visitor.is_shared() and st.button(
        label, icon=":material/folder_open:", type="primary" if primary else "secondary"
    ):
        st.dialog(translator()("browse.title"), width="medium")(_browse)(on_pick)


def _go(folder: Path) -> None:
    st.session_state.browsing = folder


def _browse(on_pick: Callable[[Entry], None]) -> None:
    t, state = translator(), st.session_state
    if picked := state.pop("picked", None):
        on_pick(picked)
        st.rerun()
    places = folders.places()
    here = state.setdefault("browsing", next(iter(places.values()), Path.cwd()))
    with st.container(horizontal=True, vertical_alignment="center"):
        st.button(
            t("browse.up"),
            icon=":material/arrow_upward:",
            disabled=here == here.parent,
            on_click=_go,
            args=[here.parent],
        )
        for name, place in places.items():
            st.button(t(f"browse.{name}"), type="tertiary", on_click=_go, args=[place])
        if drives := folders.drives():
            key = f"drive-{hash(here)}"
            st.selectbox(
                t("browse.drives"),
                drives,
                None,
                key=key,
                placeholder=t("browse.drives"),
                label_visibility="collapsed",
                width=150,
                on_change=lambda: _go(state[key] or here),
            )
    widgets.show(tag("p", "sentence small on", _readable(str(here))))
    try:
        _listing(folders.inside(here))
    except InputError as error:
        widgets.note(error_message(error, t), "error")


def _listing(entries: list[Entry]) -> None:
    t = translator()
    shown = entries[:MAX_ENTRIES]
    names = [
        _readable(entry.path.name) + ("" if entry.kind == "folder" else f" · {t(f'browse.{entry.kind}')}")
        for entry in shown
    ]
    ends = list(accumulate(map(len, names), initial=0))
    rows = {Span(*pair): entry for pair, entry in zip(pairwise(ends), shown, strict=True)}

    def open_or_pick(row: Span) -> None:
        if rows[row].kind == "folder":
            _go(rows[row].path)
        else:
            st.session_state.picked = rows[row]

    marks = [Mark(row, "folder" if entry.kind == "folder" else "model") for row, entry in rows.items()]
    clickable("".join(names), "folders", t("browse.list"), open_or_pick, marks, units=list(rows))
    if len(entries) > len(shown):
        widgets.aside(t("browse.hidden", count=len(entries) - len(shown)))
    widgets.aside(t("browse.help" if shown else "browse.empty"))


def _readable(name: str) -> str:
    """A file's name need not be valid Unicode, but what is sent to the browser must."""
    return name.encode(errors="replace").decode()
