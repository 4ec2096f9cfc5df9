"""Change the text by hand, and watch the model's answer follow."""

import streamlit as st

from mmice.ui import question, second_model, term_swaps, versions, whatif_tools, widgets
from mmice.ui.session import remembered, translator, workspace

TOOLS = ("changes", "words", "terms", "second", "history")

t, space = translator(), workspace()
widgets.header("what-if")
before = question.ask(folded=True, for_search=False)
past = versions.history("what-if")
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
        st.switch_page("pages/1_Explain.py")


@st.fragment
def bench() -> None:
    labels, usual = before.labels, space.contrast_for(before)
    followed = remembered(f"followed-{hash((labels, usual))}", usual)
    label = st.session_state[followed["key"]]
    current = versions.editor("what-if", before, label, buttons)
    with st.container(horizontal=True, horizontal_alignment="distribute", vertical_alignment="bottom"):
        tool = widgets.switch(
            t("what-if.tools"), TOOLS, "what-if.tool", label_visibility="collapsed", **remembered("tool", TOOLS[0])
        )
        st.selectbox(t("what-if.label"), labels, width=220, **followed)
    body = st.container()
    widgets.aside(t("explain.caveat"))
    with body:
        if tool == "changes":
            whatif_tools.changes(past, before, label)
        elif tool == "words":
            whatif_tools.words(past, label)
        elif tool == "terms":
            term_swaps.swaps(past, current, label)
        elif tool == "second":
            second_model.opinions(before, current)
        else:
            whatif_tools.drafts(past, before, label)


bench()
