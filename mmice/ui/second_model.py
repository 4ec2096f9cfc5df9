"""The What-if page's tool that asks a second predictor."""

from dataclasses import replace

import streamlit as st

from mmice.choice import ModelChoice
from mmice.errors import InputError
from mmice.explanation import Prediction
from mmice.folders import Entry
from mmice.text import Change
from mmice.ui import browse, choose, visitor, widgets, work
from mmice.ui.progress import error_message
from mmice.ui.session import showing, translator, workspace
from mmice.ui.workspace import preset_at
from mmice.views import whatif
from mmice.views.models import localised
from mmice.whatif import Opinion, Version, WhatIf
from mmice.whatif.history import History

_KINDS = {"auto": None, "one": False, "several": True}


def opinions(past: History, before: Prediction) -> None:
    t, space = translator(), workspace()
    second = _choice()
    if second is None or past.typing:
        widgets.aside(t("what-if.when_paused" if second else "second.help"))
        return
    preset = preset_at(second.preset)
    if preset and preset.notice and preset != space.preset:
        widgets.note(localised(preset.notice, t), "warning")
    captions: dict[tuple[Change, ...], str] = {(): t("what-if.origin.original")}
    captions.setdefault(past.draft.on, t("what-if.box"))
    for number, edit in enumerate(work.explanation(before).edits, 1):
        captions.setdefault(edit.changes, t("second.edit", number=number))

    def answers(choice: ModelChoice, kind: str) -> list[Version]:
        text, edits = space.text, tuple(captions)
        return work.result(kind, edits, lambda models, _: WhatIf(models, text).score_all(edits), models=choice)

    pairs = map(
        Opinion,
        answers(space.models, "first"),
        answers(replace(second, fixed=space.models.fixed), "second"),
        strict=True,
    )
    names = choose.name_of(space.models), choose.name_of(second)
    widgets.show(whatif.opinions(space.text, list(zip(captions.values(), pairs, strict=True)), names, t))


def _choice() -> ModelChoice | None:
    t, state = translator(), st.session_state
    offered = {title: one for title, one in choose.offered().items() if one != workspace().models}
    chosen: ModelChoice | None = state.get("second-model")
    if chosen and chosen not in offered.values():
        offered[choose.name_of(chosen)] = chosen

    def use(choice: ModelChoice | None) -> None:
        state["second-model"] = choice

    def use_folder(entry: Entry) -> None:
        use(ModelChoice(str(entry.path)) if entry.kind == "preset" else _named(str(entry.path)))

    def use_name() -> None:
        try:
            name = visitor.typed_model(state["second-name"])
            use(_named(name) if name else chosen)
        except InputError as error:
            state["second-error"] = error_message(error, t)

    title = next((title for title, one in offered.items() if one == chosen), None)
    widget = showing(f"second-{hash(tuple(offered))}", title, lambda title: use(offered.get(title)))
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.selectbox(t("second.model"), list(offered), None, placeholder=t("second.choose"), **widget)
        st.text_input(t("second.name"), key="second-name", placeholder=t("second.example"), on_change=use_name)
        browse.button(t("models.browse"), use_folder)
    if message := state.pop("second-error", None):
        widgets.note(message, "error")
    if chosen and chosen.predictor:
        kind = next(name for name, multilabel in _KINDS.items() if multilabel == chosen.multilabel)
        widget = showing("second-kind", kind, lambda kind: use(replace(chosen, multilabel=_KINDS[kind])))
        widgets.switch(t("kind.question"), list(_KINDS), "second.kind", **widget)
    return chosen


def _named(predictor: str) -> ModelChoice:
    return ModelChoice(None, predictor)
