"""The Audit page before one is open: a file and its columns, or one of the past audits."""

from pathlib import Path

import streamlit as st

from mmice.audit import background, intake, overview, steps
from mmice.audit.plan import Columns, Settings, Subject
from mmice.audit.store import opened
from mmice.errors import InputError
from mmice.labels import gold_columns, gold_names
from mmice.language import usual_language
from mmice.presets import resources
from mmice.tables import Table, read_table
from mmice.ui import audit_state, question, visitor, widgets, work
from mmice.ui.choose import name_of
from mmice.ui.progress import error_message
from mmice.ui.session import translator, workspace
from mmice.ui.upload import upload_table
from mmice.views.audit_report import summary
from mmice.views.markup import aside, badge, row, stack, tag

_TABLE = "audit-table"
_NONE = ""  # in a select box


def choose() -> None:
    t, space = translator(), workspace()
    audit_state.show_refusal()
    question.notices(space.preset)
    form = st.container(border=True)
    _past()
    with form:
        table = upload_table(_TABLE, t("audit.file"))
        sample = resources() / "sample_data" / f"{space.models.preset}.csv"
        if space.samples and sample.is_file() and st.button(t("audit.sample"), type="tertiary"):
            table = st.session_state[_TABLE] = read_table(sample)
        if not table:
            widgets.aside(t("audit.model_in_use", model=name_of(space.models)))
            return
        try:
            _confirm(table)
        except InputError as error:
            widgets.note(error_message(error, t), "error")


def _confirm(table: Table) -> None:
    t, key = translator(), f"audit-{hash((table.name, table.columns))}"
    widgets.aside(t("train.rows", name=table.name, count=len(table.frame)))
    st.dataframe(table.preview(3).map(widgets.masked), hide_index=True)
    try:
        guess = intake.resolve(table, Columns())
    except InputError:
        guess = Columns()
    left, middle, right = st.columns(3)
    place = table.columns.index(guess.text) if guess.text else None
    text = left.selectbox(
        t("train.text_column"), table.columns, place, key=f"{key}-text", placeholder=t("train.choose_column")
    )
    if text is None:
        return
    others = [column for column in table.columns if column != text]
    name = middle.selectbox(
        t("audit.id_column"),
        others,
        others.index(guess.id) if guess.id in others else None,
        key=f"{key}-id-{text}",
        placeholder=t("audit.no_column"),
    )
    language = usual_language(table.frame[text].tolist())
    subject = work.result("subject", language, lambda explainer, _: steps.describe(explainer, language))
    key += f"-{hash((text, subject.labels))}"
    gold = right.multiselect(
        t("audit.gold_columns"),
        others,
        [column for column in gold_columns(table, subject.labels, subject.multilabel) if column != text],
        key=f"{key}-gold",
        placeholder=t("audit.no_column"),
        help=t("audit.gold_help"),
    )
    mapping = _mapping(table, gold, subject, key) if gold else {}
    if language and language != subject.models.language:
        widgets.note(t("audit.other_language", model=name_of(workspace().models)), "warning")
    if st.button(t("audit.start"), type="primary", disabled=None in mapping.values()):
        pairs = tuple((value, label or None) for value, label in mapping.items())
        with st.spinner(t("audit.copying")):
            _start(table, Columns(text, name or "", tuple(gold), pairs), subject)
        st.rerun()


def _mapping(table: Table, gold: list[str], subject: Subject, key: str) -> dict[str, str | None]:
    """Asks about each of the file's names that is not one of the model's. None is not answered yet."""
    t = translator()
    names = gold_names(table, gold, subject.labels, subject.multilabel)
    unknown = [name for name, label in names.matches.items() if label is None]
    if unknown:
        widgets.aside(t("audit.map"))
    nothing = t("audit.map_none" if subject.multilabel and not names.headings else "audit.map_skip")
    mapping = {}
    for number, name in enumerate(unknown, 1):
        left, right, _ = st.columns(3, vertical_alignment="center")
        with left:
            widgets.show(tag("strong", "", name))
        mapping[name] = right.selectbox(
            t("audit.map_number", number=number),  # a widget's label is Markdown, so the name stands beside it
            [*subject.labels, _NONE],
            None,
            format_func=lambda label: label or nothing,
            key=f"{key}-map-{hash(name)}",
            placeholder=t("audit.map_choose"),
            label_visibility="collapsed",
        )
    return mapping


def _start(table: Table, columns: Columns, subject: Subject) -> None:
    space = workspace()
    steering, path = space.steering, background.new_path(visitor.own_folder(), table.name)
    locks = (steering.phrases, steering.patterns, steering.banned)
    settings = Settings(space.search, space.metric, space.seed, None, steering.hold_others, *locks)
    with opened(path, create=True) as store:
        intake.take_in(store, table, intake.resolve(table, columns), settings, subject, space.models)
        audit_state.open_audit(path)
        audit_state.attempt(audit_state.resume, store)


def _past() -> None:
    t, home = translator(), visitor.own_folder()
    if not (paths := background.stored(home)):
        return
    st.subheader(t("audit.past"), anchor=False)
    for path in paths:
        with st.container(horizontal=True, vertical_alignment="center", border=True):
            readable = _describe(path)
            key = f"past-{path.name}"
            st.button(t("audit.open"), key=key, on_click=audit_state.open_audit, args=[path], disabled=not readable)
            with st.popover(t("audit.delete"), key=f"{key}-ask"):
                widgets.show(t("audit.delete_warning"))
                delete = background.Background(path).delete
                st.button(t("audit.delete_confirm"), key=f"{key}-delete", on_click=audit_state.attempt, args=[delete])
    widgets.aside(
        t("audit.stored_shared") if visitor.is_shared() else t("audit.stored", folder=background.folder(home))
    )


def _describe(path: Path) -> bool:
    t = translator()
    try:
        with opened(path) as store:
            plan, counts = store.plan, overview.counts(store)
    except InputError as error:
        widgets.note(error_message(error, t), "warning")
        return False
    model = plan.subject.models.preset or plan.subject.models.predictor.name
    running = badge(t("audit.running"), "clear") if background.Background(path).running else ""
    title = row(tag("strong", "", plan.file), tag("span", "", f"{model} · {plan.created}"), running)
    widgets.show(stack(title, aside(summary(counts, t))))
    return True
