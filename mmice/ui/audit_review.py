"""The Audit page's review queue, and the replay of its verdicts on another model."""

from collections import Counter
from typing import Any

import regex
import streamlit as st

from mmice.audit import findings, overview, replay, review
from mmice.audit.review import GARBLED, UNSURE, Item, deserves
from mmice.audit.store import Store, opened
from mmice.tables import fold
from mmice.ui import audit_state, choose, widgets, work
from mmice.ui.audit_state import kept, saving
from mmice.ui.session import translator
from mmice.views.audit import Tables, figures
from mmice.views.diff import diff
from mmice.views.edits import CONTEXT_WORDS
from mmice.views.markup import aside, badge, note, passage, row, stack, tag
lazy from mmice.explainer import Explainer

# The left hand judges the original on the row of digits, and the edit on the home row.
_KEYS = {"original": ("12345", {UNSURE: "0"}), "edit": ("ASDFG", {UNSURE: "U", GARBLED: "X"})}
_PAGES = ("Explain", "What-if", "Attribution", "Search", "Compare")
_WHOLE_TEXT = 600  # characters; past this, the edit shows only what it changes
_CASES_SHOWN = 50


def draw(store: Store) -> None:
    t, state = translator(), st.session_state
    tables = Tables(store.subject, t)
    queue = _queue(store, _filter(store, tables))
    state["audit-empty"] = not queue
    if not queue:
        widgets.note(t("audit.empty_queue"))
    else:
        at = state["audit-at"] = max(0, min(state.get("audit-at", 0), len(queue)))
        with st.container(horizontal=True, vertical_alignment="center"):
            # Not the arrows, which the switch of sections takes while it has the focus.
            st.button(t("search.back"), shortcut="B", on_click=_move, args=[-1], disabled=not at)
            st.button(t("search.next"), shortcut="N", on_click=_move, args=[1], disabled=at == len(queue))
            item = review.item(store, queue[at]) if at < len(queue) else None
            widgets.show(_place(item, at, len(queue), tables) if item else note(t("audit.end_of_queue")))
        if item:
            _pair(store, tables, item)
    if outcomes := review.outcomes(store):
        st.subheader(t("audit.so_far"), anchor=False)
        widgets.show(tables.outcomes(outcomes))


def _filter(store: Store, tables: Tables) -> review.Filter:
    t = translator()

    def select(name: str, options: list[Any], default: Any, named: Any = None) -> Any:
        def wording(one: Any) -> str:
            return t("audit.any") if one == "" else named(one) if named else t(f"audit_{name}s.{one}")

        return (
            st.selectbox(t(f"audit.{name}"), options, format_func=wording, **kept(f"review-{name}", default, options))
            or None
        )

    with st.container(horizontal=True, vertical_alignment="bottom"):
        words = st.text_input(t("audit.search"), **kept("words", ""))
        outcome = select("outcome", ["", *review.OUTCOMES], "open")
        order = select("order", list(review.ORDERS), "file")
        with st.popover(t("audit.more_filters")):
            state = select("state", ["", *review.STATES], "flipped")
            aim = select("aim", ["", *sorted(one.aim for one in findings.efforts(store))], "", tables.aim)
            mistakes = bool(store.plan.columns.gold) and st.toggle(t("audit.only_mistakes"), **kept("mistakes", False))
    return review.Filter(state, outcome, aim, mistakes, words, order)


def _queue(store: Store, wanted: review.Filter) -> list[int]:
    """It holds still while the user reviews, so that Back finds what was just judged. New results join its end."""
    state, searched = st.session_state, overview.counts(store).searched
    known, then, queue = state.get("audit-queue", (None, 0, []))
    if known != wanted:
        queue, state["audit-at"] = review.queue(store, wanted), 0
    elif then != searched:
        queue = list(dict.fromkeys([*queue, *review.queue(store, wanted)]))
    state["audit-queue"] = (wanted, searched, queue)
    return queue


def _move(by: int) -> None:
    st.session_state["audit-at"] += by


def _place(item: Item, at: int, count: int, tables: Tables) -> str:
    t = tables.t
    where = [t("audit.place", at=at + 1, count=count), f"{t('audit.line')} {item.line}"]
    where += [f"{t('audit.id')} {item.name}"] if item.name else []
    kind = "narrow" if item.outcome.startswith("wrong") else "firm" if item.outcome == "right" else ""
    return row(
        tag("span", "", " · ".join(where), role="status"),
        badge(t("audit.test_row"), hint=t("audit.test_row_help")) if item.aside else "",
        badge(t(f"audit_outcomes.{item.outcome}"), kind) if item.outcome != "open" else "",
    )


def _pair(store: Store, tables: Tables, item: Item) -> None:
    t, explanation = tables.t, item.explanation
    if not explanation:
        widgets.show(stack(note(item.error or "", "warning"), passage(item.text, css="small scroll")))
        return
    changes, read = explanation.edits[0].changes if explanation.edits else (), explanation.prediction.read
    texts = (
        diff(item.text, (), read),
        diff(item.text, changes, read, CONTEXT_WORDS if len(item.text) > _WHOLE_TEXT else None),
    )
    columns = st.columns(2, border=True)
    for column, side, text, said in zip(columns, _KEYS, texts, item.predictions, strict=False):
        label = explanation.contrast if said.multilabel else next(iter(said.given()), explanation.contrast)
        named = _verdict(store, deserves(said.labels.index(label), said.says(label)))
        sure = said.probability(label) if said.says(label) else 1 - said.probability(label)
        answer = f"{t('prediction.says')}: {named} ({t.probability(sure)})"
        if side == "original" and item.gold.strip("?"):
            answer += f" · {t('audit.gold')}: {tables.answer(item.gold)}"
        with column:
            widgets.show(stack(tag("h3", "heading", t(f"audit.{side}_deserves")), passage(text, css="small judged")))
            st.space("stretch")
            widgets.aside(answer)
            _buttons(store, item, side)
    if not explanation.edits:
        with columns[1]:
            widgets.note(t("audit.no_edit"))
    with st.container(horizontal=True, vertical_alignment="bottom"):
        key, chosen = f"audit-note-{item.search}", item.search in review.marked(store)
        keep = saving(store, lambda own: review.amend(own, item.search, note=st.session_state[key]))
        st.text_input(t("audit.note"), item.review.note, review.MAX_NOTE, key, on_change=keep)
        st.button(
            t("audit.in_report" if chosen else "audit.add_to_report"),
            icon=":material/check:" if chosen else ":material/add:",
            shortcut="I",
            key="audit-mark",
            on_click=saving(store, review.mark, item.search, not chosen),
        )
        if page := st.menu_button(t("audit.open_in"), _PAGES, format_func=lambda one: t.name("page", one.lower())):
            audit_state.open_elsewhere(store, item.text, explanation.contrast, page)


def _verdict(store: Store, verdict: str) -> str:
    t, aim = translator(), review.claim(verdict)
    if aim is None:
        return t(f"audit_verdicts.{verdict}")
    label = store.subject.labels[aim.label]
    return label if aim.switch_on else t("audit.without", label=label)


def _literal(name: str) -> str:
    """A button's label is Markdown. The invisible joiner keeps :words: from becoming an emoji or an icon."""
    return regex.sub(r"[!-/:-@\[-`{-~]", r"\\\g<0>", " ".join(name.split())).replace(":", ":\u2060")


def _buttons(store: Store, item: Item, side: str) -> None:
    assert item.explanation
    labels, (keys, others), now = store.subject.labels, _KEYS[side], getattr(item.review, side)
    contrast = labels.index(item.explanation.contrast)
    if store.subject.multilabel:
        offered = [deserves(contrast), deserves(contrast, False)]
    else:
        likeliest = [contrast, *map(labels.index, item.explanation.prediction.ranked())]
        offered = [deserves(label) for label in sorted(list(dict.fromkeys(likeliest))[: len(keys)])]
    with st.container(horizontal=True, gap="xsmall"):
        for verdict, key in (dict(zip(offered, keys, strict=False)) | others).items():
            st.button(
                _literal(_verdict(store, verdict)),
                key=f"audit-verdict-{key}",
                shortcut=key,
                type="primary" if verdict == now else "secondary",
                on_click=saving(store, _judge, item.search, side, verdict),
            )
    if len(labels) > len(keys) and not store.subject.multilabel:
        name, aim = f"audit-other-{side}-{item.search}", review.claim(now)
        st.selectbox(
            translator()("audit.other_label"),
            range(len(labels)),
            aim.label if aim and now not in offered else None,
            format_func=labels.__getitem__,
            key=name,
            placeholder=translator()("audit.choose"),
            on_change=saving(store, lambda own: _pick(own, item.search, side, st.session_state[name])),
        )


def _pick(store: Store, search: int, side: str, label: int | None) -> None:
    _judge(store, search, side, None if label is None else deserves(label))


def _judge(store: Store, search: int, side: str, verdict: str | None) -> None:
    """The verdict that completes a review moves on to the next. A correction does not."""
    was_open = review.item(store, search).outcome == "open"
    if review.amend(store, search, **{side: verdict}).outcome != "open" and was_open:
        _move(1)


def draw_replay(store: Store) -> None:
    t, labels, path = translator(), replay.judged_labels(store), store.path
    widgets.aside(t("audit.replay_lead"))
    if not labels:
        widgets.note(t("audit.replay_empty"))
        return
    offered = choose.offered()
    arguments = kept("replay", None, offered)
    title = st.selectbox(t("audit.replay_model"), offered, None, placeholder=t("audit.choose"), width=420, **arguments)
    if not title:
        return
    theirs = work.result("labels", None, lambda explainer, _: explainer.labels, models=offered[title], quick=True)
    mapping = {}
    for number, label in enumerate((one for one in labels if fold(one) not in map(fold, theirs)), 1):
        with st.container(horizontal=True, vertical_alignment="center", width=640):
            widgets.show(t("audit.replay_map", label=label))
            mapping[label] = st.selectbox(
                t("audit.map_number", number=number),
                theirs,
                None,
                placeholder=t("audit.map_choose"),
                label_visibility="collapsed",
                **kept(f"replay-{hash((title, label))}", None, theirs),
            )
    if None in mapping.values():
        return

    def run(explainer: Explainer, _: object) -> list[replay.Case]:
        with opened(path) as own:
            return replay.replay(own, explainer, mapping)  # type: ignore[arg-type]

    question = (path, tuple(mapping.items()), tuple(store.all("SELECT search, original, edit FROM reviews")))
    _show_cases(store, work.result("replay", question, run, models=offered[title]))


def _show_cases(store: Store, cases: list[replay.Case]) -> None:
    t, counts, order = translator(), Counter(case.result for case in cases), list(replay.RESULTS.values())
    for column, result in zip(st.columns(len(order), border=True), order, strict=True):
        column.metric(t(f"audit_replay.{result}"), counts[result])
    rows: list[tuple[str, ...]] = []
    for case in sorted((one for one in cases if one.result != "right"), key=lambda one: order.index(one.result)):
        if len(rows) < _CASES_SHOWN and (explanation := review.item(store, case.search).explanation):
            changes = explanation.edits[0].changes if case.side == "edit" else ()
            text = passage(diff(explanation.text, changes, None, CONTEXT_WORDS if changes else None), css="small")
            deserved = case.label if case.deserved else t("audit.without", label=case.label)
            rows.append((t(f"audit_replay.{case.result}"), str(case.line), deserved, text))
    if rows:
        header = (t("audit.result"), t("audit.line"), t("audit.deserves"), t("question.text"))
        widgets.show(stack(figures(header, rows), aside(t("audit.replay_shown", limit=_CASES_SHOWN))))
