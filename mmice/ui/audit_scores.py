"""The Audit page's first section: the model's answers, by group, and which rows to explain."""

from collections.abc import Callable, Hashable

import pandas as pd
import streamlit as st

from mmice.audit import overview, selection
from mmice.audit.plan import DIRECTIONS, KINDS, Selection
from mmice.audit.store import Store
from mmice.ui import audit_state, widgets
from mmice.ui.audit_state import kept
from mmice.ui.session import translator
from mmice.views.audit import Tables, whole
from mmice.views.audit_report import main_labels
from mmice.views.markup import stack, tag

_SAMPLE = 100
_ROWS_LISTED = 200


def draw(store: Store) -> None:
    t, counts = translator(), overview.counts(store)
    tables, tallies = Tables(store.subject, t), _recent(store, counts, overview.overall)
    for reason, count, line in overview.failures(store):
        widgets.note(t("audit.failure", reason=reason, count=count, line=line), "warning")
    if not tallies[0].rows:
        return
    widgets.show(stack(tables.labels(tallies[0]), tag("p", "", " ".join(tables.remarks(*tallies)))))
    with st.container(border=True):
        _explain(store, counts)
    _groups(store, counts, tables, tallies[0])
    _rows(store, tables)


def _recent[T](store: Store, counts: overview.Counts, query: Callable[..., T], *arguments: Hashable) -> T:
    """Each of these reads every row, so a click repeats only the one that it changes."""
    key, question = f"audit-recent-{query.__name__}", (counts, arguments)
    if st.session_state.get(key, [None])[0] != question:
        st.session_state[key] = (question, query(store, *arguments))
    return st.session_state[key][1]


def label_choice(store: Store, tally: overview.Tally, name: str) -> int:
    labels = store.subject.labels
    arguments = kept(name, next(iter(main_labels(store, tally)), 0))
    return st.selectbox(translator()("audit.label"), range(len(labels)), format_func=labels.__getitem__, **arguments)


def listed(typed: str) -> tuple[str, ...]:
    return tuple(filter(None, (term.strip() for term in typed.split(","))))


def _explain(store: Store, counts: overview.Counts) -> None:
    t, subject = translator(), store.subject
    kinds = [kind for kind in KINDS if kind != "none" and (kind != "mistakes" or store.plan.columns.gold)]
    with st.container(horizontal=True, vertical_alignment="bottom"):
        usual = "sample" if counts.rows > 2 * _SAMPLE else "all"
        kind = widgets.switch(t("audit.which_rows"), kinds, "audit_selections", **kept("kind", usual))
        direction, size = "both", None
        if subject.multilabel:
            direction = widgets.switch(t("audit.direction"), DIRECTIONS, "audit_directions", **kept("direction", "off"))
        if kind == "sample":
            label = t("audit.size_each" if subject.multilabel else "audit.sample_size")
            size = st.number_input(label, 1, step=50, width=220, **kept("size", _SAMPLE))
    with st.container(horizontal=True, vertical_alignment="bottom"):
        label = t("audit.labels_to_switch" if subject.multilabel else "audit.labels_given")
        labels = st.multiselect(label, subject.labels, placeholder=t("audit.every_label"), **kept("labels", []))
        chosen = Selection(kind, size, tuple(labels or (subject.labels if subject.multilabel else ())), direction)
        more = len(_recent(store, counts, selection.missing, chosen)) if counts.scored == counts.rows else None
        button = t("audit.explain_later") if more is None else t("audit.explain", count=more, number=whole(more, t))
        st.button(button, type="primary", disabled=more == 0, on_click=audit_state.saving(store, _ask, chosen))
    widgets.aside(t("audit.nothing_new") if more == 0 else t(f"audit_selection_help.{kind}"))


def _ask(store: Store, chosen: Selection) -> None:
    selection.ask(store, chosen)
    audit_state.go_to("findings")
    audit_state.resume(store)


def _groups(store: Store, counts: overview.Counts, tables: Tables, tally: overview.Tally) -> None:
    t, columns = translator(), store.plan.others
    st.subheader(t("audit.by_group"), anchor=False)
    left, middle, right = st.columns(3)
    with left:
        label = label_choice(store, tally, "group-label")
    column = middle.selectbox(t("audit.by_column"), columns, None, placeholder=t("audit.no_column"), **kept("by", None))
    typed = right.text_input(t("audit.by_terms"), placeholder=t("audit.terms_example"), **kept("by-terms", ""))
    if column:
        widgets.show(tables.groups(_recent(store, counts, overview.by_column, column, label), label))
    if terms := listed(typed):
        widgets.show(tables.groups(_recent(store, counts, overview.by_terms, terms, label), label))


def _rows(store: Store, tables: Tables) -> None:
    t, judged = translator(), bool(store.plan.columns.gold)
    st.subheader(t("audit.rows"), anchor=False)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        words = st.text_input(t("audit.find_row"), **kept("row-words", ""))
        mistakes = judged and st.toggle(t("audit.only_mistakes"), **kept("row-mistakes", False))
    found = overview.find_rows(store, words, mistakes, _ROWS_LISTED)
    frame = pd.DataFrame(
        [
            (
                line,
                name,
                tables.answer(said),
                tables.answer(gold) if gold.strip("?") else "",
                widgets.masked(text[:300]),
            )
            for line, name, text, said, gold in found
        ],
        columns=[t("audit.line"), t("audit.id"), t("prediction.says"), t("audit.gold"), t("question.text")],
    ).drop(columns=[t("audit.id")] * (not store.plan.columns.id) + [t("audit.gold")] * (not judged))
    key = f"audit-rows-{hash((words, mistakes))}"
    picked = st.dataframe(frame, hide_index=True, on_select="rerun", selection_mode="single-row", key=key)
    widgets.aside(t("audit.pick_row", limit=_ROWS_LISTED))
    for at in picked["selection"]["rows"]:
        audit_state.open_elsewhere(store, found[at][2], None, "Explain")
