"""An open audit: how its run is going, and the section that the user is reading."""

import time
from pathlib import Path

import streamlit as st

from mmice.audit import overview, runner
from mmice.audit.background import Background
from mmice.audit.plan import Progress
from mmice.audit.store import Store, opened
from mmice.errors import InputError
from mmice.ui import audit_findings, audit_review, audit_scores, audit_share, audit_state, question, widgets
from mmice.ui.progress import error_message
from mmice.ui.session import translator, workspace
from mmice.ui.workspace import known_preset
from mmice.views.audit import progress_bar
from mmice.views.audit_report import summary
from mmice.views.markup import aside, row, tag

SECTIONS = {
    "scores": audit_scores.draw,
    "findings": audit_findings.draw,
    "rules": audit_findings.draw_rules,
    "review": audit_review.draw,
    "replay": audit_review.draw_replay,
    "share": audit_share.draw,
}
_LIVE = ("scores", "findings")  # the others hold still while the user works in them
_SECONDS_BETWEEN_RESULTS = 5


def show(path: Path) -> None:
    t = translator()
    with st.container(horizontal=True, vertical_alignment="center"):
        heading = st.container()
        st.button(t("audit.all_audits"), icon=":material/list:", on_click=audit_state.open_audit, args=[None])
    try:
        running = Background(path).running  # before the store is read, so that what it says is no older
        with opened(path) as store:
            counts, models = overview.counts(store), store.subject.models
            with heading:
                title = f"{store.plan.file} · {models.preset or models.predictor.name}"
                widgets.show(row(tag("h1", "audited", title), aside(summary(counts, t))))
            question.notices(known_preset(models.preset, workspace().home))
            with st.container():  # always there, so that the widgets below keep their places
                audit_state.show_refusal()
                _standing(store, running)
            arguments = audit_state.kept("section", "findings" if counts.searches else "scores")
            st.session_state["looks"].setdefault("audit-section", st.session_state[arguments["key"]])
            arguments["on_change"] = lambda: audit_state.go_to(st.session_state[arguments["key"]])
            label = t("audit.section")
            section = widgets.switch(label, SECTIONS, "audit_sections", label_visibility="collapsed", **arguments)
            SECTIONS[section](store)
    except InputError as error:
        widgets.note(error_message(error, t), "error")


def _standing(store: Store, running: bool) -> None:
    t, background = translator(), Background(store.path)
    if running:
        _follow(background, store.note("progress", Progress))
    elif not runner.is_finished(store):
        with st.container(horizontal=True, vertical_alignment="center"):
            error = background.error
            widgets.note(error or t("audit.paused"), "error" if error else "info")
            st.button(t("audit.resume"), type="primary", on_click=audit_state.saving(store, audit_state.resume))


def _follow(background: Background, at_first: Progress | None) -> None:
    drawn = time.monotonic()

    @st.fragment(run_every=1)
    def refresh() -> None:
        t, task = translator(), background.task
        if not background.running:
            st.rerun()
        with opened(background.path) as store:
            progress = store.note("progress", Progress)
        live = st.session_state.get("looks", {}).get("audit-section") in _LIVE or st.session_state.get("audit-empty")
        if live and progress != at_first and time.monotonic() - drawn > _SECONDS_BETWEEN_RESULTS:
            st.rerun()
        with st.container(horizontal=True, vertical_alignment="center"):
            widgets.show(progress_bar(progress or Progress("loading"), t))
            if task.alive:  # otherwise it was started from the command line
                label = t("audit.stopping" if task.stopping else "work.stop")
                st.button(label, icon=":material/stop:", on_click=task.stop, disabled=task.stopping)

    refresh()
