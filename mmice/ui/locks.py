"""The panel in which words are locked, set free and banned, and the line that says which are."""

from collections.abc import Callable, Sequence
from functools import partial

import streamlit as st

from mmice.constraints import PATTERNS, find, find_patterns
from mmice.errors import InputError
from mmice.explanation import Prediction
from mmice.text import Span
from mmice.ui import widgets
from mmice.ui.clickable import Mark, clickable
from mmice.ui.session import remembered, showing, translator, workspace
from mmice.ui.steering import Steering
from mmice.views.steering import limits, phrases_at

MARKS = ("locked", "only")


def panel(prediction: Prediction) -> None:
    left, right = st.columns([3, 2], gap="large")
    with right:
        _lists()
    with left:
        _words(prediction.read)


def _words(read: Span) -> None:
    t, space = translator(), workspace()
    text, steering = space.text, space.steering
    mark = widgets.switch(t("steer.click"), MARKS, "marks", **remembered("mark", MARKS[0]))
    try:
        matched = find(text, steering.phrases) + find_patterns(text, steering.patterns)
    except InputError:  # the search says why
        matched = ()
    unread = (Span(0, read.start), Span(read.end, len(text)))
    marks = [
        *(Mark(span, "unread") for span in unread),
        *(Mark(span, "chosen", t("steer.hint_only")) for span in steering.only),
        *(Mark(span, "locked", t("steer.hint_locked")) for span in steering.locked),
        *(Mark(span, "locked", t("steer.hint_matched")) for span in matched),
    ]

    def click(span: Span) -> None:
        space.change(steering=space.steering.clicked(text, span, mark))

    clickable(text, "steer-words", t("steer.words"), click, marks, ranges=True)
    widgets.aside(t(f"steer.help_{mark}"))


def _lists() -> None:
    t, space = translator(), workspace()
    steering = space.steering
    _list("phrases", (), widgets.masked)
    if absent := [phrase for phrase in steering.phrases if not find(space.text, [phrase])]:
        widgets.aside(t("steer.absent", phrases=t.listing(absent)))
    _list("patterns", tuple(PATTERNS), partial(t.name, "patterns"), _set_patterns)
    if st.session_state.pop("bad_pattern", False):
        widgets.note(t("steer.bad_pattern"), "warning")
    _list("banned", (), widgets.masked)


def _list(
    field: str,
    offered: Sequence[str],
    name: Callable[[str], str],
    on_change: Callable[[list[str]], None] | None = None,
) -> None:
    t, space = translator(), workspace()
    chosen = list(getattr(space.steering, field))

    def store(phrases: list[str]) -> None:
        space.steer(**{field: tuple(dict.fromkeys(filter(None, map(str.strip, phrases))))})

    st.multiselect(
        t(f"steer.{field}_label"),
        list(dict.fromkeys([*offered, *chosen])),
        format_func=name,
        accept_new_options=True,
        placeholder=t(f"steer.{field}_example"),
        **showing(f"steer-{field}-{widgets.presenting()}", chosen, on_change or store),
    )


def _set_patterns(patterns: list[str]) -> None:
    space = workspace()
    try:
        find_patterns(space.text, [one for one in patterns if one not in space.steering.patterns])
    except InputError:
        st.session_state.bad_pattern = True
    else:
        space.steer(patterns=tuple(patterns))


def summary(prediction: Prediction) -> None:
    """Shown with the panel closed too, so that no limit on the search is forgotten."""
    t, space = translator(), workspace()
    text, steering = space.text, space.steering
    patterns = [t.name("patterns", pattern) for pattern in steering.patterns]
    locked = [*phrases_at(text, steering.locked), *steering.phrases, *patterns]
    held = steering.hold_others and prediction.multilabel
    line = limits(locked, phrases_at(text, steering.only), steering.banned, held, t, len(steering.unlike))
    if line:
        with st.container(horizontal=True, vertical_alignment="center"):
            widgets.show(line)
            st.button(t("steer.clear"), icon=":material/close:", on_click=partial(space.change, steering=Steering()))
