"""The Explain page's answer: each edit's card, with what can be done next."""

from functools import partial

import streamlit as st

from mmice.explanation import Edit, Explanation
from mmice.ui import widgets
from mmice.ui.session import switch_to, translator, workspace
from mmice.views import edits, markup


def draw(explanation: Explanation) -> None:
    t, seen = translator(), workspace().steering.unlike
    if explanation.edits:
        widgets.show(edits.opening(explanation, t))
    else:
        widgets.show(edits.no_edit(explanation, t))
    for at, edit in enumerate(explanation.edits):
        if at == 1:
            widgets.show(markup.tag("h3", "heading", t("explain.others")))
        _card(explanation, edit, f"new-{at}", main=not at)
    if seen:
        with st.expander(t("steer.earlier", count=len(seen)), expanded=explanation.outcome == "exhausted"):
            for at, edit in enumerate(seen):
                _card(explanation, edit, f"earlier-{at}", main=False)


def more_button(explanation: Explanation) -> None:
    t, space = translator(), workspace()
    if explanation.edits and not space.saved:
        seen = space.steering.unlike + explanation.edits
        st.button(t("steer.more"), icon=":material/add:", help=t("steer.more_help"), on_click=partial(_more, seen))


def _more(seen: tuple[Edit, ...]) -> None:
    workspace().steer(unlike=seen)


def _card(explanation: Explanation, edit: Edit, place: str, main: bool) -> None:
    t = translator()
    # The cards of a running search are replaced under the pointer, so their buttons wait for its end.
    running, key = explanation.outcome == "running", f"{place}-{hash(edit.text)}"
    with st.container(border=True, gap="xsmall", key=f"mm-card-{place}"):
        widgets.show(edits.edit_card(explanation, edit, t, main))
        with st.container(horizontal=True, vertical_alignment="center", gap="medium"):
            icon = ":material/edit_note:"
            if st.button(t("steer.try"), f"try-{key}", type="tertiary", icon=icon, disabled=running):
                workspace().tried = edit
                switch_to("What-if")
            _bans(edit, key, running)


def _bans(edit: Edit, key: str, disabled: bool) -> None:
    t, icon = translator(), ":material/block:"
    written = list(dict.fromkeys(" ".join(change.new.split()) for change in edit.changes if change.new.strip()))
    if len(written) == 1:
        label = t("steer.ban_this", count=len(written[0].split()))
        st.button(
            label, f"ban-{key}", on_click=partial(_ban, written[0]), type="tertiary", icon=icon, disabled=disabled
        )
    elif written:
        # A button's label would be read as Markdown, so each phrase stands beside its button.
        with st.popover(t("steer.ban_some"), type="tertiary", icon=icon, disabled=disabled, key=f"bans-{key}"):
            for at, phrase in enumerate(written):
                with st.container(horizontal=True, vertical_alignment="center"):
                    widgets.show(markup.passage(markup.tag("ins", "", phrase), css="small"))
                    st.button(t("steer.ban"), f"ban-{key}-{at}", on_click=partial(_ban, phrase))


def _ban(phrase: str) -> None:
    space = workspace()
    space.change(steering=space.steering.banning(phrase))
