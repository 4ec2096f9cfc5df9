"""Shows a job while it runs, with Stop, and what went wrong if it fails."""

from collections.abc import Callable
from typing import Any

import streamlit as st

from mmice.choice import ModelChoice
from mmice.errors import InputError
from mmice.explanation import Explanation
from mmice.i18n import Translator
from mmice.ui import widgets
from mmice.ui.jobs import Busy, Job
from mmice.ui.session import translator
from mmice.ui.shelf import SHELF
from mmice.views.markup import tag

REFRESH_SECONDS = 0.3


def follow(
    job: Job[Any],
    doing: str,
    models: ModelChoice,
    draw: Callable[[Any], None] | None = None,
    stop: Callable[[], None] | None = None,
) -> None:
    """Show progress, and the best result so far with `draw`. The page reruns when the job ends.

    Stop cancels the job or, where other tabs may share it, calls `stop` instead.
    """

    @st.fragment(run_every=REFRESH_SECONDS)
    def refresh() -> None:
        if job.done:
            st.rerun()
        t = translator()
        with st.container(horizontal=True, vertical_alignment="center"):
            stopping = job.stop.is_set() and not stop
            _status(job, f"{t('work.stopping')} " if stopping else "", doing, models, t)
            if st.button(t("work.stop"), icon=":material/stop:", on_click=stop or job.cancel, disabled=stopping):
                st.rerun()
        if draw and job.value is not None:
            draw(job.value)

    refresh()


def _status(job: Job[Any], prefix: str, doing: str, models: ModelChoice, t: Translator) -> None:
    # Some models are first fetched in the middle of a search, and report to the job that loaded the others.
    loading = SHELF.peek(models)
    download: Any = loading and loading.progress
    bar = tag("progress", "progress")
    if not job.started:
        doing = t("work.waiting")
    elif download and download.done < download.total:
        done, total = (round(size / 1e6) for size in (download.done, download.total))
        doing = t("work.downloading", name=download.name, done=done, total=total)
        bar = tag("progress", "progress", value=str(download.done), max=str(download.total))
    elif isinstance(job.value, Explanation):
        doing = t("work.improving" if job.value.edits else "work.tried", count=job.value.calls)
    widgets.show(tag("div", "status", tag("span", "", prefix, doing, role="status"), bar))


def setback(job: Job[Any], retry: Callable[[], None]) -> None:
    """Say why a job ended early, and offer to run it again."""
    t = translator()
    if job.error is None:
        _offer_retry(t("work.stopped" if job.value is None else "work.stopped_early"), "info", retry, id(job))
    else:
        _offer_retry(error_message(job.error, t), "error", retry, id(job))


def stopped(retry: Callable[[], None]) -> None:
    _offer_retry(translator()("work.stopped"), "info", retry, "loading")


def _offer_retry(message: str, kind: str, retry: Callable[[], None], key: object) -> None:
    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        widgets.note(message, kind)
        st.button(translator()("work.retry"), icon=":material/refresh:", on_click=retry, key=f"retry-{key}")


def error_message(error: Exception, t: Translator) -> str:
    """Only an `InputError` is quoted: any other message may hold the user's text."""
    if isinstance(error, InputError):
        return t("error.input", message=error)
    if isinstance(error, Busy):
        return t("error.busy")
    return t("error.memory") if isinstance(error, MemoryError) else t("error.unexpected", kind=type(error).__name__)
