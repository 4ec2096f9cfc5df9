"""This browser tab's workspace and language, and widgets that show and set them."""

from collections.abc import Callable
from typing import Any

import streamlit as st

from mmice.i18n import Translator, language_of
from mmice.presets import resources
from mmice.ui import visitor
from mmice.ui.workspace import Workspace


def workspace() -> Workspace:
    if "workspace" not in st.session_state:
        home = visitor.own_folder() if visitor.is_shared() and visitor.is_logged_in() else None
        st.session_state.workspace = Workspace(language_of(st.context.locale), home)
    return st.session_state.workspace


@st.cache_resource(scope="session", on_release=Workspace.leave, show_spinner=False)
def watch_for_leaving() -> Workspace:
    """Stop this tab's work when it disconnects, which is when Streamlit releases a session's resources."""
    return workspace()


def translator() -> Translator:
    return Translator(workspace().language)


def switch_to(page: str) -> None:
    """Switch to `pages/N_{page}.py`. Streamlit would look for a relative path beside the wrong script."""
    st.switch_page(next((resources() / "pages").glob(f"*_{page}.py")))


def begin_run() -> None:
    """Count the whole page's runs, so that `showing` can tell which widgets have been away."""
    st.session_state.runs = st.session_state.get("runs", 0) + 1


def showing(name: str, value: object, on_change: Callable[[Any], None]) -> dict[str, Any]:
    """The arguments that make a widget show a value that is kept elsewhere, and report the user's changes."""
    # The browser remembers options by their wording, so each language gets a widget of its own.
    key, state = f"{name}-{workspace().language}", st.session_state
    seen, drawn, run = state.setdefault("seen", {}), state.setdefault("drawn", {}), state.get("runs", 0)

    def report() -> None:
        on_change(state[key])
        seen[key] = state[key]

    # A click right after a change can cut that change's callback short, and Streamlit does not call it again.
    if key in state and key in seen and state[key] != seen[key] == value:
        report()
        st.rerun()
    # Setting it on every run would overwrite what the user is typing. But a widget that was away comes back blank,
    # and Streamlit does not fill it in if a lagging browser still reported it.
    if key not in state or state[key] != value or drawn.get(key, run) < run - 1:
        state[key] = value
    seen[key], drawn[key] = value, run
    return {"key": key, "on_change": report, "persist_state": "session"}


def bound(field: str) -> dict[str, Any]:
    """The arguments that tie a widget to one of the workspace's fields."""
    return showing(field, getattr(workspace(), field), lambda value: workspace().change(**{field: value}))


def remembered(name: str, default: Any, options: Any = None) -> dict[str, Any]:
    """The arguments for a widget that only sets how a page looks. Its value outlasts the page and the language."""
    looks = st.session_state.setdefault("looks", {})
    value = looks.get(name, default)
    return showing(
        name, value if options is None or value in options else default, lambda new: looks.update({name: new})
    )
