"""A text box that reports what is typed as it is typed."""

from collections.abc import Callable
from pathlib import Path

import streamlit as st

from mmice.limits import MAX_CHARACTERS

_COMPONENT = st.components.v2.component(
    "mmice_live_text",
    # Some browsers send what they spell-check to their maker.
    html='<label class="mm-live">\n<span></span><div><textarea dir="auto" spellcheck="false"></textarea></div></label>',
    js=Path(__file__).with_suffix(".js").read_text(encoding="utf-8"),
    isolate_styles=False,
)
# In JavaScript's units, of which a character takes up to two: a text cut here is still past the limit, and is refused.
_MOST_SENT = 2 * (MAX_CHARACTERS + 1)


def live_text(text: str, key: str, label: str, on_type: Callable[[str, bool], None]) -> None:
    """Show `text`. Before the page runs again, `on_type` gets the new text, and whether the typing has paused."""
    state = st.session_state
    box = state.setdefault(f"{key}-box", {"text": text, "revision": 0})
    if box["text"] != text:
        box.update(text=text, revision=box["revision"] + 1)

    def report() -> None:
        event = state[key].typed
        if event and event["revision"] == box["revision"]:  # otherwise the text was replaced while this was on its way
            # A browser's box drops carriage returns, which would count as a change to every line.
            windows = "\r\n" in text and text.count("\r\n") == text.count("\n")
            box["text"] = event["text"].replace("\n", "\r\n") if windows else event["text"]
            on_type(box["text"], event["paused"])

    _COMPONENT(key=key, data=box | {"label": label, "most": _MOST_SENT}, on_typed_change=report)
