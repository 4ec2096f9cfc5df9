"""Which words a label rests on, by normal and by inverse attribution."""

import streamlit as st

from mmice.settings import ATTRIBUTIONS
from mmice.ui import question, widgets, work
from mmice.ui.session import remembered, translator, workspace
from mmice.views import charts, markup
from mmice.views.diff import masked
from mmice.views.heatmap import heatmap

t = translator()
widgets.header("attribution")
prediction = question.ask(folded=True, for_search=False)

labels = prediction.ranked()
left, right = st.columns(2, gap="large", vertical_alignment="bottom")
label = left.selectbox(t("attribution.label"), labels, **remembered(f"label-{hash(tuple(labels))}", labels[0]))
with right.popover(t("advanced.title")):
    unit = widgets.switch(t("attribution.unit"), ("word", "token"), "units", **remembered("unit", "word"))
    methods = tuple(
        st.selectbox(
            t(f"attribution.{side}"),
            ATTRIBUTIONS,
            format_func=lambda method: t.name("attributions", method),
            **remembered(side, default),
        )
        for side, default in (("left", "normal"), ("right", "inverse"))
    )

if workspace().models.function:
    widgets.aside(t("attribution.by_removal"))
*shown, baseline = work.attributions(label, (*methods, "random"))
for column, attribution in zip(st.columns(2, gap="large"), shown, strict=True):
    with column:
        st.subheader(t.name("attributions", attribution.method), anchor=False)
        widgets.aside(t.name("attribution_help", attribution.method.partition("-")[0]))
        widgets.show(heatmap(attribution, prediction.read, t, by_token=unit == "token"))
for at, (column, attribution) in enumerate(zip(st.columns(2, gap="large"), shown, strict=True)):
    with column:
        widgets.chart(charts.ranked_words(attribution, t), t("attribution.ranking"), f"ranking-{at}")

st.subheader(t("attribution.masking"), anchor=False)
curves = work.removal_curves([*shown, baseline])


@st.fragment
def masking() -> None:
    rate = st.slider(t("attribution.rate"), 0, 55, step=5, format="%d%%", **remembered("rate", 20)) / 100
    for column, attribution in zip(st.columns(2, gap="large"), shown, strict=True):
        with column:
            text = markup.passage(masked(attribution.text, attribution.masks(rate), prediction.read), css="scroll")
            widgets.show(markup.stack(markup.aside(t.name("attributions", attribution.method)), text))
    st.subheader(t("attribution.curve"), anchor=False)
    widgets.aside(t("attribution.curve_help"))
    figure = charts.removal_curves(curves, label, rate, t, prediction.threshold(label))
    widgets.chart(figure, t("attribution.curve"), "curves")


masking()
