"""The best edit under each minimality metric, among all the edits that flip."""

import streamlit as st

from mmice.settings import METRICS
from mmice.ui import files, question, widgets, work
from mmice.ui.session import remembered, translator
from mmice.views import charts
from mmice.views.compare import agreement, metric_cards
from mmice.views.edits import no_edit

t = translator()
widgets.header("compare")
explanation = work.comparison(question.ask(folded=True))


@st.fragment
def cards() -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        widgets.note(agreement(explanation, t))
        unit = widgets.switch(
            t("compare.unit"),
            ("word", "character"),
            "units",
            label_visibility="collapsed",
            **remembered("diff", "word"),
        )
    widgets.show(metric_cards(explanation, t, by_character=unit == "character"))
    widgets.aside(f"{t('compare.reading')} {t('explain.caveat')}")


@st.fragment
def plot() -> None:
    st.subheader(t("compare.plot"), anchor=False)
    scores = (*METRICS, "perplexity")
    with st.container(horizontal=True, gap="large"):
        x = widgets.switch(t("compare.x"), scores, "metrics", **remembered("x", "levenshtein"))
        y = widgets.switch(t("compare.y"), scores, "metrics", **remembered("y", "cosine"))
    widgets.chart(charts.pool(explanation, x, y, t), t("compare.plot"), "pool")


if explanation.pool:
    cards()
    plot()
elif explanation.edits:
    widgets.note(t("compare.unscored"))
else:
    widgets.show(no_edit(explanation, t))
files.footer(explanation)
