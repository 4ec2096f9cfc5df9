"""The three parts of the Learn page."""

from functools import partial

import streamlit as st

from mmice import lessons
from mmice.explanation import Prediction
from mmice.ui import question, versions, visitor, widgets, work
from mmice.ui.session import remembered, switch_to, translator, workspace
from mmice.ui.stepper import stepper
from mmice.ui.workspace import known_preset
from mmice.views import charts, learn, markup
from mmice.views.compare import metric_cards
from mmice.views.heatmap import heatmap
from mmice.views.models import localised

MAX_GUESSES = 8


def guess_first() -> None:
    """No search starts, and so none can show, until the class asks for it."""
    before = question.ask(folded=True)
    if workspace().saved:
        widgets.note(translator()("guess.close_saved"))
    else:
        _guessing(before)


@st.fragment
def _guessing(before: Prediction) -> None:
    t, space, state = translator(), workspace(), st.session_state
    past, arguments = versions.history("guess"), space.arguments(before)
    asked, contrast = (space.models, space.text, arguments["contrast"]), arguments["contrast"]
    if state.get("guessed-for") != asked:
        state.update({"guessed-for": asked, "guesses": (), "revealed": False})
        past.go(0)

    def buttons() -> None:
        # Enabled even with nothing to keep, or a quick Tab would skip it before the last key had enabled it.
        last = len(state.guesses) >= MAX_GUESSES - 1  # revealing keeps one more
        keep = st.button(t("guess.keep"), disabled=last, help=t("guess.keep_help"))
        reveal = st.button(t("guess.reveal"), type="primary")
        # Not in callbacks, which can run before the one that brings the last keys.
        if keep or reveal:
            is_new = past.can_score(past.draft) and past.text not in (past.original, *state.guesses)
            state.update(guesses=(*state.guesses, past.text) if is_new else state.guesses, revealed=reveal)
            past.go(0)
            st.rerun()

    def again(keeping: tuple[str, ...]) -> None:
        state.update(guesses=keeping, revealed=False)
        past.go(0)

    if state.revealed:
        explanation, guesses = work.explanation(before), state.guesses
        put = (explanation.options, explanation.edits, guesses)
        held = versions.ask("contest", space.text, contrast, put, lambda ask: ask.contest(explanation, guesses))
        widgets.show(learn.contest(explanation, held, t))
        widgets.aside(t("explain.caveat"))
        with st.container(horizontal=True):
            st.button(t("guess.more"), on_click=again, args=[guesses], disabled=len(guesses) >= MAX_GUESSES)
            st.button(t("guess.afresh"), on_click=again, args=[()])
        return
    aim = "class" if not before.multilabel else "off" if before.says(contrast) else "on"
    firm = t("guess.firm", threshold=t.probability(arguments["threshold"])) if arguments["threshold"] else ""
    widgets.show(markup.tag("p", "sentence", f"{t(f'guess.aim_{aim}', label=contrast)} {firm}".strip()))
    versions.editor("guess", before, contrast, buttons)
    if state.guesses:
        widgets.aside(t("guess.kept", count=len(state.guesses)))


def how_it_works() -> None:
    t = translator()
    explanation = work.explanation(question.ask(folded=True))

    @st.fragment
    def slides() -> None:
        name = learn.SLIDES[stepper(explanation, len(learn.SLIDES), "learn")]
        widgets.show(learn.slide_heading(name, explanation, t))
        if name != "attribute":
            widgets.show(learn.slide(name, explanation, t))
        elif workspace().saved:
            widgets.aside(t("slide.not_saved"))
        else:
            (attribution,) = work.attributions(explanation.contrast, (explanation.options.attribution,))
            widgets.show(heatmap(attribution, explanation.prediction.read, t))

    slides()


def saved_lessons() -> None:
    """Nothing here asks for a model."""
    t, space = translator(), workspace()
    shelf = {kind: sets for kind, sets in lessons.shelf(visitor.own_folder()).items() if sets}
    with st.container(horizontal=True, horizontal_alignment="distribute", vertical_alignment="bottom"):
        kinds = list(shelf)
        kind = widgets.switch(t("lesson.kind"), kinds, "lesson_title", **remembered("lesson", kinds[0], kinds))
        presets = {name: known_preset(name) for name in shelf[kind]}
        titles = {name: localised(preset.title, t) if preset else name for name, preset in presets.items()}
        usual = next((name for name, one in presets.items() if one and one.language == t.language), next(iter(titles)))
        widget = remembered(f"lesson-set-{hash(tuple(titles))}", usual)
        name = st.selectbox(t("lesson.set"), list(titles), format_func=titles.__getitem__, width=320, **widget)
    lesson = lessons.load(shelf[kind][name])
    explanation, attributions = lesson.explanation, lesson.evidence.attributions
    question.notices(known_preset(explanation.models.preset, space.home))
    widgets.show(learn.finding(lesson, t))
    if kind == "metrics":
        widgets.show(metric_cards(explanation, t))
    if attributions:
        for column, attribution in zip(st.columns(2, gap="large"), attributions, strict=True):
            with column:
                st.subheader(t.name("attributions", attribution.method), anchor=False)
                widgets.aside(t.name("attribution_help", attribution.method))
                widgets.show(heatmap(attribution, explanation.prediction.read, t))
        curves = {one.method: curve for one, curve in zip(attributions, lesson.evidence.curves, strict=True)}
        widgets.aside(t("lesson.curves"))
        widgets.chart(charts.removal_curves(curves, attributions[0].label, 0, t), t("attribution.curve"), "lesson")
    page = {"rounds": "Search", "attributions": "Explain", "metrics": "Compare"}[kind]
    with st.container(horizontal=True, vertical_alignment="center"):
        if st.button(t(f"lesson.open_{kind}"), type="primary", on_click=partial(space.open, explanation)):
            switch_to(page)
        widgets.aside(f"{t('files.saved', name=explanation.models.predictor.name)} {t('explain.caveat')}")
