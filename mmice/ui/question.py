"""The panel in which the user puts the question: which text, which contrast, and on what conditions."""

import streamlit as st

from mmice.explanation import Prediction
from mmice.presets import Preset
from mmice.settings import Fixed
from mmice.text import Span
from mmice.ui import deployment, files, locks, widgets, work
from mmice.ui.advanced import search_settings
from mmice.ui.session import bound, showing, translator, workspace
from mmice.ui.workspace import ANY_FLIP, FIRMNESS, contrasts, preset_at
from mmice.views import markup
from mmice.views.models import localised
from mmice.views.probabilities import bars, verdict
from mmice.views.steering import fixed_part

TOOLS = {"locks": "lock", "thresholds": "straighten", "fixed": "quiz", "advanced": "tune"}  # with their icons


def ask(folded: bool = False, for_search: bool = True) -> Prediction:
    """Draw the notices and the panel, and return the prediction. Without `for_search`, only the text is asked for."""
    t, space = translator(), workspace()
    notices(space.preset)
    saved = space.saved if for_search else None
    if space.saved:
        files.saved_banner(space.saved, shown=for_search)
    panel = (
        st.expander(t("question.change" if for_search else "question.change_text"), expanded=not space.text.strip())
        if folded
        else st.container()
    )
    left, right = panel.columns([3, 2], gap="large")
    with left:
        _text_input(saved.models.fixed if saved else space.models.fixed)
        tool = _tool_switch(for_search)
    toolbox = panel.container(border=bool(tool))
    if tool == "fixed":  # before the prediction, which a multiple-choice model cannot make without it
        with toolbox:
            deployment.fixed_form()
    # Outside the panel, so that progress and errors show while it is folded.
    prediction = saved.prediction if saved else work.prediction()
    with right:
        answer = markup.row(markup.aside(t("prediction.says")), markup.tag("p", "sentence", verdict(prediction, t)))
        widgets.show(markup.stack(answer, bars(prediction, t)))
        if for_search:
            _goal_input(prediction)
    with toolbox:
        if tool == "locks":
            locks.panel(prediction)
        elif tool == "thresholds":
            thresholds = {label: prediction.threshold(label) for label in prediction.labels}
            deployment.labels_form(thresholds, prediction.multilabel)
        elif tool == "advanced":
            search_settings()
    if for_search:
        locks.summary(prediction)
    if not (saved or space.models.fixed) and any(one.casefold().startswith("entail") for one in prediction.labels):
        widgets.note(t("fixed.wanted"), "warning")
    if prediction.read != Span(0, len(space.text)):
        widgets.note(t("question.unread"), "warning")
    return prediction


def notices(preset: Preset | None) -> None:
    """The preset's own notice. Hateful content ends the page here until the user accepts it."""
    t, space = translator(), workspace()
    if preset and preset.sensitive and not space.accepted_notice:
        with st.container(border=True):
            st.subheader(t("notice.title"), anchor=False)
            st.markdown(t("notice.body"))
            st.button(t("notice.accept"), type="primary", on_click=setattr, args=(space, "accepted_notice", True))
        st.stop()
    if preset and preset.notice:
        widgets.note(localised(preset.notice, t), "warning")


def _tool_switch(for_search: bool) -> str | None:
    """The one panel that is open, if any. Only that one is drawn, since their many widgets would slow every click."""
    t, space, state = translator(), workspace(), st.session_state
    preset = preset_at(space.models.preset)
    takes_fixed = space.models.fixed or not (space.models.function or (preset and preset.samples))
    offered = {
        "locks": for_search,
        "thresholds": not space.saved,  # a saved explanation's labels need not be the loaded model's
        "fixed": takes_fixed and not space.saved,
        "advanced": for_search,
    }
    tool = state.get("tool") if offered.get(state.get("tool", "")) else None
    with st.container(horizontal=True, vertical_alignment="center", key="mm-tools"):
        for name in filter(offered.get, TOOLS):
            st.button(
                t(f"tools.{name}"),
                f"tool-{name}",
                type="secondary" if name == tool else "tertiary",
                icon=f":material/{'expand_less' if name == tool else TOOLS[name]}:",
                on_click=state.update,
                kwargs={"tool": None if name == tool else name},
            )
    return tool


def _text_input(fixed: Fixed | None) -> None:
    t, space = translator(), workspace()
    height = 110 if len(space.text) < 300 else 220
    st.text_area(t("question.text"), height=height, placeholder=t("question.placeholder"), **bound("text"))
    if fixed:
        widgets.show(fixed_part(fixed, t))
    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        # Leaving the text box sends the text, so the button itself only has stopped work to restart.
        st.button(t("question.explain"), type="primary", on_click=work.retry)
        if titles := {sample.text: localised(sample.title, t) for sample in space.samples}:
            current = space.text if space.text in titles else None
            st.pills(
                t("question.samples"),
                list(titles),
                format_func=titles.__getitem__,
                label_visibility="collapsed",
                wrap=True,
                width="stretch",
                **showing(f"sample-{space.models.preset}", current, lambda text: space.change(text=text or space.text)),
            )


def _goal_input(prediction: Prediction) -> None:
    t, space = translator(), workspace()

    def aim(label: str) -> str:
        if not prediction.multilabel:
            return label
        return t("question.switch_off" if prediction.says(label) else "question.switch_on", label=label)

    # A select box's options, unlike those of the other choosers, are not Markdown.
    options = contrasts(prediction)
    st.selectbox(
        t("question.label" if prediction.multilabel else "question.contrast"),
        options,
        format_func=aim,
        help=t("question.contrast_help"),
        **showing(
            f"contrast-{hash(tuple(map(aim, options)))}",
            space.contrast_for(prediction),
            lambda label: space.change(contrast=label),
        ),
    )
    st.segmented_control(
        t("question.firmness"),
        FIRMNESS,
        required=True,
        format_func=lambda share: t("question.any_flip") if share == ANY_FLIP else t.percent(share),
        help=t("question.firmness_help"),
        **bound("firmness"),
    )
    if prediction.multilabel and len(prediction.labels) > 1:
        hold = showing("hold", space.steering.hold_others, lambda held: space.steer(hold_others=held))
        st.toggle(t("steer.hold"), help=t("steer.hold_help"), **hold)
