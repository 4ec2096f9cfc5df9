"""The What-if page's tools for changes, single words and the history."""

from functools import partial

import streamlit as st

from mmice.text import Span
from mmice.ui import versions, widgets, work
from mmice.ui.clickable import Mark, clickable
from mmice.ui.session import showing, translator
from mmice.views import markup, whatif
from mmice.whatif import Version
from mmice.whatif.history import History
from mmice.whatif.questions import MAX_CHANGES


def changes(past: History, original: Version, label: str) -> None:
    """A switch for each change, with its share of the shift. With no changes yet, the search's edits to start from."""
    t, draft = translator(), past.draft
    if not draft.changes:
        _edits(past, original, label)
        return
    if len(draft.changes) > MAX_CHANGES:
        widgets.note(t("what-if.too_many", count=len(draft.changes), limit=MAX_CHANGES))
        return
    heading, cells = st.empty(), []
    with st.container(gap="xsmall"):
        for number, change in enumerate(draft.changes, 1):
            left, right = st.columns([3, 2], gap="large", vertical_alignment="center")
            with left.container(horizontal=True, vertical_alignment="center", wrap=False):
                on = change not in draft.off
                widget = showing(f"change-{number}", on, partial(past.switch, change))
                st.toggle(t("what-if.change", number=number), wrap=False, **widget)
                widgets.show(markup.tag("div", "" if on else "off", whatif.in_context(past.original, [change], t)))
            cells.append(right.empty())
    if past.typing:
        with heading:
            widgets.aside(t("what-if.when_paused"))
        return
    with heading.container():
        shares = versions.ask("shares", past.original, label, draft.changes, lambda ask: ask.shares(draft.changes))
        widgets.aside(whatif.shift(shares, original.prediction, t))
    for cell, change in zip(cells, draft.changes, strict=True):
        with cell:
            widgets.show(whatif.share(shares, change, t))
    if len(draft.changes) > 1:
        widgets.aside(t("what-if.shares_help"))


def _edits(past: History, original: Version, label: str) -> None:
    t = translator()
    widgets.aside(t("what-if.no_changes"))
    edits = work.explanation(original.prediction).edits
    # A saved explanation may be another model's, so its edits are scored afresh.
    found = versions.ask("score", past.original, label, edits, lambda ask: ask.score_all(edits))
    lines = [(whatif.line(original, one, label, t), partial(past.start, one.changes)) for one in found]
    versions.offer(lines, t("what-if.try"), "edit")
    if not found:
        widgets.aside(t("what-if.no_edits"))


def words(past: History, current: Version, label: str) -> None:
    """The editor's alternatives for the word that was clicked."""
    t, state, text = translator(), st.session_state, past.text
    chosen: Span | None = state.word[1] if state.get("word", ("",))[0] == text else None
    left, right = st.columns([2, 3], gap="large")
    with left:
        widgets.aside(t("what-if.click"))
        marks = [Mark(chosen, "chosen")] if chosen else []
        clickable(text, "what-if-words", t("what-if.click"), lambda span: state.update(word=(text, span)), marks, True)
    if chosen:
        with right:
            found = versions.ask("alternatives", text, label, chosen, lambda ask: ask.alternatives(chosen))
            widgets.aside(t("what-if.alternatives" if found else "what-if.no_alternatives", label=label))
            lines = [
                (whatif.line(current, one, label, t, near=1), partial(past.write, one.text, "word")) for one in found
            ]
            versions.offer(lines, t("what-if.use"), "word")


def drafts(past: History, original: Version, label: str) -> None:
    """Every version so far, the newest first."""
    t = translator()
    places = [at for at, draft in enumerate(past.drafts) if past.can_score(draft)][::-1]
    scored, lines = versions.scored(original.prediction, past, [past.drafts[at] for at in places]), []
    for at, version in zip(places, scored, strict=True):
        caption = f"{at}. {t.name('what-if.origin', past.drafts[at].origin)}" if at else ""
        restore = None if at == past.at else partial(past.go, at)
        lines.append((whatif.line(original, version, label, t, caption), restore))
    widgets.aside(t("what-if.history_help", label=label))
    versions.offer(lines, t("what-if.restore"), "draft")
