"""Forms that say how a model is used: its labels' names and thresholds, and the fixed part of its input."""

from collections.abc import Mapping, Sequence

import streamlit as st

from mmice.errors import InputError
from mmice.settings import Fixed
from mmice.ui import widgets
from mmice.ui.progress import error_message
from mmice.ui.session import remembered, translator, workspace
from mmice.views import markup

MAX_ROWS = 8  # of more labels, the user chooses which to set
INPUTS = ("text", "pair", "choice")


def labels_form(
    thresholds: Mapping[str, float | None], multilabel: bool, notes: Mapping[str, str] | None = None
) -> None:
    """A threshold for each label, in the model's order. With `notes` to tell them apart by, a name as well."""
    t, state, labels = translator(), st.session_state, list(thresholds)
    shown, identity = _some_of(thresholds), hash((t.language, notes is None, *thresholds.items()))
    keys = {label: f"label-{identity}-{at}" for at, label in enumerate(labels) if label in shown}

    def apply() -> None:
        typed = {label: state.get(f"{key}-name", label) for label, key in keys.items()}
        names = [label if typed.get(label, label) == label else typed[label].strip() for label in labels]
        changed = {label: state[key] for label, key in keys.items() if state[key] != _percent(thresholds[label])}
        if not all(one is None or 0 < one < 100 for one in changed.values()):
            state.labels_error = t("deployed.range")
        elif len(set(names) - {""}) < len(labels):
            state.labels_error = t("deployed.same_names")
        else:
            shares = {label: one and round(one / 100, 10) for label, one in changed.items()}
            workspace().relabel({**thresholds, **shares}, names)

    with st.form("labels", border=False):
        for label, key in keys.items():
            # A widget's label is read as Markdown, so each is known by its number.
            number = labels.index(label) + 1
            state.setdefault(key, _percent(thresholds[label]))
            with st.container(horizontal=True, vertical_alignment="center", wrap=False):
                if notes is None:
                    with st.container(width=200):
                        widgets.show(markup.tag("span", "on", label))
                else:
                    name = t("deployed.name_of", number=number)
                    st.text_input(name, label, key=f"{key}-name", label_visibility="collapsed", width=180)
                st.number_input(
                    t("deployed.threshold_of", number=number),
                    value=None,  # any other default, and the field could not be emptied
                    step=1.0,
                    format="%g",
                    key=key,
                    placeholder=t("deployed.usual_multilabel" if multilabel else "deployed.usual_classes"),
                    icon=":material/percent:",
                    label_visibility="collapsed",
                    width=210,
                )
                if notes and label in notes:
                    widgets.aside(notes[label])
        widgets.aside(t("deployed.help_multilabel" if multilabel else "deployed.help_classes"))
        st.form_submit_button(t("deployed.apply" if notes is None else "deployed.apply_names"), on_click=apply)
    if message := state.pop("labels_error", None):
        widgets.note(message, "warning")


def _percent(threshold: float | None) -> float | None:
    return threshold and round(100 * threshold, 8)


def _some_of(thresholds: Mapping[str, float | None]) -> Sequence[str]:
    t, labels = translator(), list(thresholds)
    if len(labels) <= MAX_ROWS:
        return labels
    usual = [label for label in labels if thresholds[label]][:MAX_ROWS] or labels[:1]
    widget = remembered(f"some-labels-{hash(tuple(labels))}", usual)
    return st.multiselect(t("deployed.which"), labels, placeholder=t("deployed.which"), **widget)


def fixed_form() -> None:
    """What the model reads besides the editable text."""
    t, state, space = translator(), st.session_state, workspace()
    fixed = space.models.fixed
    current, key = "text" if not fixed else "choice" if fixed.options else "pair", f"fixed-{hash(fixed)}"
    kind = widgets.switch(t("fixed.reads"), INPUTS, "inputs", **remembered(f"{key}-kind", current))

    def apply() -> None:
        lines = state[f"{key}-options"].splitlines() if kind == "choice" else []
        options = tuple(filter(None, map(str.strip, lines)))
        try:
            if kind == "choice" and not options:
                raise InputError("A question needs its options, one a line.")
            space.fix(None if kind == "text" else Fixed(state[f"{key}-text"], options, state[f"{key}-first"]))
        except InputError as error:
            state.fixed_error = error_message(error, t)
        else:
            state.looks.pop(f"{key}-kind", None)

    if kind == current == "text":
        return
    with st.form("fixed", border=False):
        if kind != "text":
            st.text_area(t(f"fixed.text_{kind}"), fixed.text if fixed else "", key=f"{key}-text", height="content")
            if kind == "choice":
                st.text_area(t("fixed.options"), "\n".join(fixed.options) if fixed else "", key=f"{key}-options")
            st.checkbox(t("fixed.first"), bool(fixed and fixed.first), f"{key}-first")
        st.form_submit_button(t("fixed.remove" if kind == "text" else "fixed.apply"), on_click=apply)
    if message := state.pop("fixed_error", None):
        widgets.note(message, "warning")
