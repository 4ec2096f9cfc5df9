"""The search, step by step, as its trace recorded it."""

import streamlit as st

from mmice.ui import files, question, widgets, work
from mmice.ui.advanced import search_switch
from mmice.ui.session import translator
from mmice.ui.stepper import stepper
from mmice.views import charts, markup, steps
from mmice.views.edits import no_edit

t = translator()
widgets.header("search")
prediction = question.ask(folded=True)
search_switch("search")
explanation = work.explanation(prediction)
trace = steps.steps(explanation)


@st.fragment
def walk() -> None:
    at = stepper(explanation, len(trace))
    step = trace[at]
    left, right = st.columns([3, 2], gap="large")
    with left:
        heading = markup.tag("h3", "heading", steps.title(step, t))
        place = markup.badge(t("search.place", step=at + 1, count=len(trace)))
        story = markup.note(steps.story(explanation, at, t))
        widgets.show(markup.stack(markup.row(heading, place), steps.source_text(explanation, step.level, t), story))
    if step.level.stage == "mask":
        with right:
            widgets.chart(charts.bounds(step, t), t("chart.bounds"), "bounds")
    widgets.show(steps.candidate_table(explanation, step.level, t))
    widgets.aside(t("search.beam"))


if trace:
    walk()
else:
    widgets.show(no_edit(explanation, t))
files.footer(explanation)
