"""The versions of the text that this tab has made, and their scores. What-if and guess-first both work on them."""

from collections.abc import Callable, Hashable, Sequence

import streamlit as st

from mmice.explanation import Prediction
from mmice.text import Span
from mmice.ui import widgets, work
from mmice.ui.jobs import Job, Stopped
from mmice.ui.live_text import live_text
from mmice.ui.session import translator, workspace
from mmice.views import markup, whatif
from mmice.views.diff import diff
from mmice.views.edits import CONTEXT_WORDS
from mmice.whatif import Interrupted, Version, WhatIf
from mmice.whatif.history import MAX_DRAFTS, Draft, History
from mmice.whatif.results import differs
lazy from mmice.explainer import Explainer

# A progress bar in the answer's place would make the page blink at every key.
_PATIENCE_SECONDS = 2


def history(name: str) -> History:
    """Of the workspace's text. Each page keeps its own, so that a class's guesses do not start from the answer."""
    state, key, text = st.session_state, f"{name}-history", workspace().text
    if key not in state:
        state[key] = History(text)
    elif state[key].original != text:
        state[key] = state[key].rebased(text)
    return state[key]


def ask[T](kind: str, text: str, label: str, question: Hashable, put: Callable[[WhatIf], T]) -> T:
    """Put a question about a text, as `work.result` does."""

    def answer(models: Explainer, job: Job[T]) -> T:
        try:
            return put(WhatIf(models, text, label, job.stop))
        except Interrupted:
            raise Stopped from None

    return work.result(kind, (text, label, question), answer)


def scored(before: Prediction, past: History, drafts: Sequence[Draft]) -> list[Version]:
    """The model is asked only about texts that it has not lately seen, so going back is immediate."""
    state, scorer = st.session_state, (workspace().models, before)  # a model read afresh may have other weights
    if state.get("scored-by") != scorer:
        state["scored-by"], state.scored = scorer, {}
    known: dict[str, Prediction] = state.scored
    known[past.original] = before
    texts = list(map(past.text_of, drafts))
    if new := tuple(text for text in dict.fromkeys(texts) if text not in known):
        answers = work.result(
            "predict_versions",
            new,
            lambda models, _: list(map(models.predict, new)),
            quick=len(new) == 1,
            patience=_PATIENCE_SECONDS,
        )
        known.update(zip(new, answers, strict=True))
    pairs = zip(texts, drafts, strict=True)
    versions = [Version(text, draft.on, known[text], differs(before, known[text])) for text, draft in pairs]
    if len(known) > 4 * MAX_DRAFTS:
        state.scored = {text: known[text] for text in map(past.text_of, past.drafts) if text in known}
    return versions


def editor(name: str, before: Prediction, label: str, buttons: Callable[[], None]) -> Version:
    """The text box with its buttons and diff, beside the answer. With no text to score, the page ends here."""
    t, past = translator(), history(name)
    left, right = st.columns([3, 2], gap="large")
    with left:
        live_text(past.text, f"{name}-text", t(f"{name}.box"), past.type)
        with st.container(horizontal=True, vertical_alignment="center"):
            buttons()
    with right:
        if not past.text.strip():
            widgets.note(t("what-if.empty"))
            st.stop()
        (version,) = scored(before, past, [past.draft])
        changed = markup.passage(diff(past.original, version.changes, context=CONTEXT_WORDS // 2), css="small scroll")
        widgets.show(markup.stack(whatif.answer(before, version, label, t), changed if version.changes else ""))
        if version.prediction.read != Span(0, len(version.text)):
            unread = version.text[version.prediction.read.end :].split(maxsplit=6)[:6]
            widgets.note(t("what-if.unread", words=" ".join(unread)[:80]), "warning")
    return version


def offer(lines: Sequence[tuple[markup.Html, Callable[[], None] | None]], action: str, key: str) -> None:
    """A list with a button beside each line. One that has nothing to do is disabled."""
    with st.container(gap="xsmall"):
        for at, (line, use) in enumerate(lines):
            with st.container(horizontal=True, vertical_alignment="center", wrap=False):
                widgets.show(line)
                st.button(action, key=f"{key}-{at}", on_click=use, disabled=use is None, size="medium")
