"""The Train page while there is a training: how it is going, and what the user can do about it."""

import streamlit as st

from mmice.errors import InputError
from mmice.training.background import Background, News, State
from mmice.ui import choose, visitor, widgets
from mmice.ui.progress import error_message
from mmice.ui.session import switch_to, translator
from mmice.views import charts, training

_REFRESH_SECONDS = 2
_REFUSAL = "train-refusal"


def follow(background: Background, state: State) -> None:
    @st.fragment(run_every=None if state == "done" else _REFRESH_SECONDS)
    def refresh() -> None:
        status = background.status()
        if not status or status[0] != state:
            st.rerun()
        _draw(background, *status)

    refresh()


def damaged(background: Background, error: InputError) -> None:
    widgets.note(error_message(error, translator()), "error")
    _discard_button(background)


def _discard_button(background: Background) -> None:
    def discard() -> None:
        st.session_state.pop(_REFUSAL, None)
        background.discard()

    t = translator()
    st.button(t("train.discard"), help=t("train.discard_help"), on_click=discard)


def _resume(background: Background) -> None:
    st.session_state.pop(_REFUSAL, None)
    try:
        background.resume()
    except InputError as error:
        st.session_state[_REFUSAL] = error_message(error, translator())


def _draw(background: Background, state: State, news: News) -> None:
    t = translator()
    widgets.show(training.standing(state, news, t))
    with st.container(horizontal=True):
        if state == "done":
            if st.button(t("train.use"), type="primary"):
                choose.use_preset(news.name)
                switch_to("Explain")
            st.button(t("train.another"), on_click=background.discard)
        elif state in ("running", "stopping"):
            st.button(
                t("work.stop"), icon=":material/stop:", on_click=background.task.stop, disabled=state == "stopping"
            )
        else:
            st.button(t("train.resume"), type="primary", on_click=_resume, args=(background,))
            _discard_button(background)
    if refusal := st.session_state.get(_REFUSAL) if state in ("paused", "failed") else None:
        widgets.note(refusal, "error")
    if state == "done" and not visitor.is_shared():
        widgets.aside(t("train.stored", folder=background.preset_folder(news.name)))
    left, right = st.columns(2, gap="large")
    if news.progress and news.progress.curve:
        with left:
            st.subheader(t(f"train.curve_{news.role}"), anchor=False)
            widgets.chart(charts.losses(news.progress.curve, t), t("train.curve_help"), "losses")
            widgets.aside(t("train.curve_help"))
    with right:
        if news.progress and news.progress.samples:
            st.subheader(t("train.fills"), anchor=False)
            widgets.show(training.sample_fills(news.progress.samples))
        if news.report:
            st.subheader(t("train.scores"), anchor=False)
            widgets.show(training.scores(news.report, t))
