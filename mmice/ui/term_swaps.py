"""The What-if page's tool for swapping terms, and the editing of term lists."""

from functools import partial

import streamlit as st

from mmice import terms
from mmice.errors import InputError
from mmice.ui import versions, visitor, widgets, work
from mmice.ui.progress import error_message
from mmice.ui.session import showing, translator
from mmice.views import whatif
from mmice.whatif import Version
from mmice.whatif.history import History

_NEW = "+"  # no list can have this name


def swaps(past: History, current: Version, label: str) -> None:
    t, state, folder = translator(), st.session_state, visitor.own_folder()
    language = work.result("language", None, lambda models, _: models.language_of(past.original), quick=True)
    names = terms.names(language, folder)
    lists = {name: found for name in names if (found := _readable(name, language))}
    fitting = [name for name, found in lists.items() if terms.swaps(current.text, found)]
    name = state.get("term-list")
    name = name if name in (*names, _NEW) else next(iter([*fitting, *names]), _NEW)

    def title(name: str) -> str:
        return t("terms.new") if name == _NEW else t.name("term_lists", name)

    left, right = st.columns([2, 3], gap="large")
    with left:
        widget = showing(f"terms-{hash(tuple(names))}", name, lambda chosen: state.update({"term-list": chosen}))
        st.selectbox(t("terms.list"), [*names, _NEW], format_func=title, **widget)
        with st.expander(t("terms.write" if name == _NEW else "terms.edit"), expanded=name not in lists):
            _form(name, language, lists[name].source if name in lists else "")
    if name == _NEW:
        return
    with right:
        if past.typing:
            widgets.aside(t("what-if.when_paused"))
        elif name in fitting:
            _results(past, current, label, lists[name])
        elif name in lists:
            others = t("terms.others", names=t.listing(list(map(title, fitting)))) if fitting else t("terms.add")
            widgets.note(f"{t('terms.absent')} {others}")


def _readable(name: str, language: str) -> terms.TermSet | None:
    """A list that was spoilt outside the app says so, and leaves the others in use."""
    try:
        return terms.load(name, language, visitor.own_folder())
    except InputError as error:
        widgets.note(error_message(error, translator()), "warning")
        return None


def _results(past: History, current: Version, label: str, chosen: terms.TermSet) -> None:
    t = translator()
    found = versions.ask("swaps", current.text, label, chosen, lambda ask: ask.swaps(chosen))
    widgets.aside(t("terms.result", count=len(found), flips=sum(one.version.flipped for one in found)))
    widgets.chart(whatif.swap_chart(current, found, label, t), t("terms.chart"), "swaps")
    texts = st.expander(t("terms.texts"), key="swapped-texts", on_change="rerun")
    if texts.open:
        with texts:
            lines = [
                (whatif.line(current, one.version, label, t), partial(past.write, one.version.text, "swap"))
                for one in found
            ]
            versions.offer(lines, t("what-if.use"), "swap")


def _form(name: str, language: str, source: str) -> None:
    t, state, folder = translator(), st.session_state, visitor.own_folder()
    key = f"terms-{hash((name, language, source))}"

    def save() -> None:
        saved = state[f"{key}-name"].strip() if name == _NEW else name
        try:
            if name == _NEW and saved.casefold() in map(str.casefold, terms.names(language, folder)):
                raise InputError(t("terms.taken"))
            terms.save(terms.parse(saved, language, state[key]), folder)
            state["term-list"] = saved
        except InputError as error:
            state["terms-error"] = error_message(error, t)

    with st.form("terms", border=False):
        if name == _NEW:
            st.text_input(t("terms.name"), key=f"{key}-name")
        st.text_area(t("terms.lines"), source, key=key, height=240, placeholder=t("terms.example"))
        if message := state.pop("terms-error", None):
            widgets.note(message, "error")
        widgets.aside(t("terms.format"))
        with st.container(horizontal=True):
            st.form_submit_button(t("terms.save"), type="primary", on_click=save)
            if name != _NEW and terms.is_edited(name, language, folder):
                undo = t("terms.reset" if name in terms.names(language) else "terms.delete")
                st.form_submit_button(undo, on_click=terms.forget, args=(name, language, folder))
