"""The Audit page's downloads."""

from functools import partial
from pathlib import Path

import streamlit as st

from mmice.audit import review
from mmice.audit.store import Store, opened
from mmice.export import MIME_TYPES
from mmice.export_audit import audit_file
from mmice.ui import visitor, widgets
from mmice.ui.audit_scores import listed
from mmice.ui.audit_state import kept
from mmice.ui.session import translator
from mmice.views.audit_report import Contents, report


def _file(path: Path, suffix: str, language: str, contents: Contents | None) -> bytes:
    with opened(path) as store:
        return b"".join(audit_file(store, suffix, language, contents))


def _download(store: Store, suffix: str, contents: Contents | None = None) -> None:
    t = translator()
    st.download_button(
        t(f"audit_formats.{suffix[1:]}"),
        partial(_file, store.path, suffix, t.language, contents),  # called only on a click
        f"{t('audit.file_name')}{suffix}",
        MIME_TYPES[suffix],
        icon=":material/download:",
        type="primary" if contents else "secondary",
        on_click="ignore",
    )


def draw(store: Store) -> None:
    t = translator()
    left, right = st.columns([3, 2], border=True)
    with left:
        st.subheader(t("audit.report"), anchor=False)
        widgets.aside(t("audit.report_lead"))
        _download(store, ".html", _contents(store))
    with right:
        st.subheader(t("audit.data"), anchor=False)
        widgets.note(t("audit.data_warning"), "warning")
        with st.container(horizontal=True):
            for suffix in (".xlsx", ".csv", ".jsonl"):
                _download(store, suffix)
        widgets.aside(t("audit.stored_shared") if visitor.is_shared() else t("audit.stored_at", file=store.path))


def _contents(store: Store) -> Contents:
    t, marked = translator(), review.marked(store)
    examples = notes = False
    if marked:
        examples = st.checkbox(t("audit.with_examples", count=len(marked)), **kept("with-examples", True))
        notes = st.checkbox(t("audit.with_notes"), disabled=not examples, **kept("with-notes", False))
    else:
        widgets.aside(t("audit.no_examples"))
    left, right = st.columns(2)
    columns = left.multiselect(
        t("audit.by_column"), store.plan.others, placeholder=t("audit.no_column"), **kept("report-columns", [])
    )
    typed = right.text_input(t("audit.by_terms"), placeholder=t("audit.terms_example"), **kept("by-terms", ""))
    contents = Contents(marked if examples else (), notes, (), tuple(columns), listed(typed))
    if not st.toggle(t("audit.release"), **kept("release", False)):
        return contents
    withheld = report(store, t, contents)[1]
    chosen = kept("released", [])
    st.session_state[chosen["key"]] = [word for word in st.session_state[chosen["key"]] if word in withheld]
    hint = t("audit.choose" if withheld else "audit.none_withheld")
    words = st.multiselect(t("audit.withheld"), withheld, format_func=widgets.masked, placeholder=hint, **chosen)
    return Contents(contents.examples, notes, tuple(words), contents.columns, contents.terms)
