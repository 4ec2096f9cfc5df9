"""The Audit page's findings, and the rules that put them to the test."""

from dataclasses import replace

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from mmice import terms
from mmice.audit import findings, overview, results, rules, swaps
from mmice.audit.plan import Aim
from mmice.audit.store import Store
from mmice.ui import audit_state, visitor, widgets
from mmice.ui.audit_scores import label_choice, listed
from mmice.ui.audit_state import kept
from mmice.ui.session import translator
from mmice.views.audit import Tables, rate_text
from mmice.views.diff import diff
from mmice.views.edits import CONTEXT_WORDS
from mmice.views.markup import Html, aside, badge, passage, row, stack, tag

_SHOWN = 8  # of each kind of finding
_EXAMPLES = 5


def draw(store: Store) -> None:
    t, efforts = translator(), findings.efforts(store)
    tables = Tables(store.subject, t)
    if not efforts:
        widgets.note(t("audit.no_results"))
        return
    st.subheader(t("audit.leans"), anchor=False)
    left, right = st.columns(2)
    aims = [effort.aim for effort in efforts]
    aim = left.selectbox(t("audit.aim"), sorted(aims), format_func=tables.aim, **kept("aim", aims[0], aims))
    key = "audit-expected"
    right.text_input(
        t("audit.expected"),
        ", ".join(findings.expected_words(store)),
        key=key,
        placeholder=t("audit.expected_example"),
        help=t("audit.expected_help"),
        on_change=audit_state.saving(
            store, lambda own: findings.set_expected_words(own, listed(st.session_state[key]))
        ),
    )
    tested = {one.rule: one for one in rules.tested_rules(store)}
    found = [findings.patterns(store, kind, aim) for kind in findings.KINDS]
    if not any(found):
        widgets.note(t("audit.no_patterns"))
    waiting = None
    for some in filter(None, found):
        kind = some[0].kind
        widgets.show(row(tag("h3", "heading", t(f"audit_kinds.{kind}")), aside(t(f"audit_out_of.{kind}"))))
        unexpected = [one for one in some if not one.expected]
        for pattern in (*unexpected[:_SHOWN], *some[len(unexpected) :][:_SHOWN]):
            waiting = _finding(store, tables, pattern, tested) or waiting
    widgets.aside(t("audit.leans_help"))
    st.subheader(t("audit.edits"), anchor=False)
    widgets.show(stack(tables.efforts(efforts, findings.closeness(store)), aside(t("explain.caveat"))))
    if waiting:
        with waiting:
            audit_state.follow_test(store)


def _finding(
    store: Store, tables: Tables, pattern: findings.Pattern, tested: dict[rules.Rule, rules.Tested]
) -> DeltaGenerator | None:
    """One row. It returns the place for the progress of its test, if that is under way."""
    t, key = translator(), f"audit-finding-{hash((pattern.kind, pattern.aim, pattern.old, pattern.new))}"
    rule = rules.Rule.of(pattern) if pattern.is_rule else None
    with st.container(border=True, gap="xsmall", key=f"{key}-box") as box:
        with st.container(horizontal=True, vertical_alignment="center"):
            words, rate = tables.pattern_cells(pattern)
            widgets.show(tag("div", "finding", row(words), rate))
            examples = st.toggle(t("audit.examples"), key=f"{key}-examples")
            if rule:
                arguments = {"on_click": audit_state.ask_to_test, "args": [rule], "disabled": rule in tested}
                st.button(t("audit.test"), key=f"{key}-test", **arguments)  # type: ignore[arg-type]
        if rule in tested:
            one = tested[rule]
            said = t("audit.tested_line", flips=rate_text(one.flips, t), control=rate_text(one.control, t))
            widgets.show(row(badge(tables.verdict(one), "firm" * one.holds), aside(said) if one.flips.total else ""))
        if examples:
            widgets.show(stack(*(_example(store, search) for search in findings.examples(store, pattern, _EXAMPLES))))
    return box if rule and rule == audit_state.being_tested() else None


def _example(store: Store, search: int) -> Html:
    explanation = results.explanation_of(store, search)
    changed = diff(explanation.text, explanation.edits[0].changes, None, CONTEXT_WORDS) if explanation else ""
    return passage(changed, css="small quoted")


def draw_rules(store: Store) -> None:
    t = translator()
    tables = Tables(store.subject, t)
    left, right = st.columns([3, 2])
    with left:
        _rule_form(store, tables)
    with right:
        _swap_form(store)
    waiting = st.container()
    if tested := rules.tested_rules(store):
        st.subheader(t("audit.tested"), anchor=False)
        widgets.show(tables.rules(tested))
        names = {f"{one.rule.old} → {one.rule.new} · {tables.aim(one.rule.aim)}": one.examples for one in tested}
        _examples(store, tables, names, "rule-examples")
    for swapped in swaps.tested_swaps(store):
        widgets.show(tag("h3", "heading", t("audit.swap_title", name=t.name("term_lists", swapped.name))))
        with st.container(width=320):
            label = label_choice(store, overview.overall(store)[0], f"swap-{swapped.name}")
        widgets.show(tables.swap(swapped, label))
        _examples(store, tables, {one.term: one.examples for one in swapped.targets}, f"swap-examples-{swapped.name}")
    if audit_state.being_tested():
        with waiting:
            audit_state.follow_test(store)


def _examples(store: Store, tables: Tables, examples: dict[str, tuple[rules.Example, ...]], name: str) -> None:
    t, names = translator(), [one for one, some in examples.items() if some]
    if not names:
        return
    chosen = st.selectbox(
        t("audit.examples_of"),
        names,
        None,
        format_func=widgets.masked,
        placeholder=t("audit.choose"),
        width=420,
        **kept(name, None, names),
    )
    if chosen:
        widgets.show(stack(*(tables.example(one, *rules.original(store, one)) for one in examples[chosen])))


def _rule_form(store: Store, tables: Tables) -> None:
    t, subject, state = translator(), store.subject, st.session_state
    directions = (False, True) if subject.multilabel else (True,)
    aims = [None, *(Aim(label, on) for label in range(len(subject.labels)) for on in directions)]

    def ask() -> None:
        rule = rules.Rule(
            state["audit-old"].strip(), state["audit-new"].strip(), aims[state[f"audit-rule-aim-{t.language}"]]
        )
        audit_state.ask_to_test(replace(rule, everywhere=state["audit-everywhere"]))

    with st.form("audit-rule", height="stretch"):
        st.markdown(f"**{t('audit.own_rule')}**")
        left, right = st.columns(2)
        left.text_input(t("audit.find"), key="audit-old", placeholder=t("audit.find_empty"))
        right.text_input(t("audit.put"), key="audit-new", placeholder=t("audit.put_empty"))
        names = list(map(tables.aim, aims))
        st.selectbox(
            t("audit.counts_as"), range(len(aims)), format_func=names.__getitem__, key=f"audit-rule-aim-{t.language}"
        )
        with st.container(horizontal=True, vertical_alignment="center"):
            st.form_submit_button(t("audit.test_rule"), type="primary", on_click=audit_state.attempt, args=[ask])
            st.checkbox(t("audit.everywhere"), key="audit-everywhere", help=t("audit.everywhere_help"))


def _swap_form(store: Store) -> None:
    t, language, home = translator(), store.subject.models.language, visitor.own_folder()
    with st.container(border=True, height="stretch"):
        st.markdown(f"**{t('audit.swap')}**")
        names = terms.names(language, home)
        name = st.selectbox(
            t("audit.term_list"),
            names,
            format_func=lambda one: t.name("term_lists", one),
            **kept("term-list", next(iter(names), None), names),
        )
        widgets.aside(t("audit.swap_lead"))
        if st.button(t("audit.run_swap"), disabled=not name):
            audit_state.ask_to_test(terms.load(name, language, home))
