"""The panel in which the user puts the question: which text, which contrast, how firm a flip."""

import streamlit as st

from mmice.explanation import Prediction
from mmice.text import Span
from mmice.ui import files, widgets, work
from mmice.ui.advanced import search_settings
from mmice.ui.session import bound, showing, translator, workspace
from mmice.ui.workspace import ANY_FLIP, FIRMNESS, contrasts
from mmice.views import markup
from mmice.views.models import localised
from mmice.views.probabilities import bars, verdict


def ask(folded: bool = False, for_search: bool = True) -> Prediction:
    """Draw the notices and the panel, and return the prediction. Without `for_search`, only the text is asked for."""
    t, space = translator(), workspace()
    _notices()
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
        _text_input()
    # Outside the panel, so that progress and errors show while it is folded.
    prediction = saved.prediction if saved else work.prediction()
    with right:
        answer = markup.row(markup.aside(t("prediction.says")), markup.tag("p", "sentence", verdict(prediction, t)))
        widgets.show(markup.stack(answer, bars(prediction, t)))
        if for_search:
            _goal_input(prediction)
    if for_search:
        with left:
            search_settings()
    if prediction.read != Span(0, len(space.text)):
        widgets.note(t("question.unread"), "warning")
    return prediction


def _notices() -> None:
    """The preset's own notice. Hateful content ends the page here until the user accepts it."""
    t, space = translator(), workspace()
    preset = space.preset
    if preset and preset.sensitive and not space.accepted_notice:
        with st.container(border=True):
            st.subheader(t("notice.title"), anchor=False)
            st.markdown(t("notice.body"))
            st.button(t("notice.accept"), type="primary", on_click=setattr, args=(space, "accepted_notice", True))
        st.stop()
    if preset and preset.notice:
        widgets.note(localised(preset.notice, t), "warning")


def _text_input() -> None:
    t, space = translator(), workspace()
    height = 110 if len(space.text) < 300 else 220
    st.text_area(t("question.text"), height=height, placeholder=t("question.placeholder"), **bound("text"))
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
