"""Change the text by hand, and watch the model's answer follow."""

import streamlit as st

from mmice.ui import question, second_model, term_swaps, versions, whatif_tools, widgets
from mmice.ui.session import remembered, switch_to, translator, workspace
from mmice.whatif import Version

TOOLS = ("changes", "words", "terms", "second", "history")

t, space = translator(), workspace()
widgets.header("what-if")
before = question.ask(folded=True, for_search=False)
original, past = Version.unchanged(space.text, before), versions.history("what-if")
past.typing = False  # the page may have been left between two keys
if space.tried:
    past.start(space.tried.changes)
    st.session_state.setdefault("looks", {})["tool"], space.tried = TOOLS[0], None


def buttons() -> None:
    last = len(past.drafts) - 1
    st.button(t("what-if.back"), icon=":material/undo:", disabled=not past.at, on_click=past.step, args=[-1])
    st.button(t("what-if.forward"), icon=":material/redo:", disabled=past.at == last, on_click=past.step, args=[1])
    st.button(t("what-if.reset"), disabled=not past.at, on_click=past.go, args=[0])
    if st.button(t("what-if.explain"), type="primary", disabled=not past.can_score(past.draft)):
        space.change(text=past.text)
        switch_to("Explain")


@st.fragment
def bench() -> None:
    labels, usual = before.labels, space.contrast_for(before)
    followed = remembered(f"followed-{hash((labels, usual))}", usual)
    label = st.session_state[followed["key"]]
    current = Version.unchanged(past.text, versions.editor("what-if", before, label, buttons).prediction)
    with st.container(horizontal=True, horizontal_alignment="distribute", vertical_alignment="bottom"):
        tool = widgets.switch(
            t("what-if.tools"), TOOLS, "what-if.tool", label_visibility="collapsed", **remembered("tool", TOOLS[0])
        )
        st.selectbox(
            t("what-if.label"),
            labels,
            format_func=lambda one: t("what-if.follow", label=one),
            label_visibility="collapsed",
            width=260,
            **followed,
        )
    body = st.container()
    widgets.aside(t("explain.caveat"))
    with body:
        if tool == "changes":
            whatif_tools.changes(past, original, label)
        elif tool == "words":
            whatif_tools.words(past, current, label)
        elif tool == "terms":
            term_swaps.swaps(past, current, label)
        elif tool == "second":
            second_model.opinions(past, before)
        else:
            whatif_tools.drafts(past, original, label)


bench()
