"""The Train page's questions: which file, which columns, what to train and for how long."""

from dataclasses import replace
from typing import Any

import streamlit as st

from mmice.choice import ModelChoice
from mmice.errors import InputError
from mmice.labels import Examples, read_examples
from mmice.presets import resources
from mmice.tables import Table, read_table
from mmice.training import settings
from mmice.training.background import Background, Order
from mmice.training.settings import EditorTraining, PredictorTraining
from mmice.ui import choose, visitor, widgets
from mmice.ui.progress import error_message
from mmice.ui.session import remembered, translator, workspace
from mmice.ui.upload import upload_table
from mmice.views.training import label_counts

GOALS = ("both", "predictor", "editor")
_SAMPLE = "train_tickets.csv"


def ask(background: Background) -> None:
    try:
        _ask(background)
    except InputError as error:
        widgets.note(error_message(error, translator()), "error")


def _ask(background: Background) -> None:
    t, models = translator(), workspace().models
    goal = widgets.switch(t("train.goal"), GOALS, "train_goals", **remembered("train-goal", GOALS[0]))
    widgets.aside(t(f"train_goal_help.{goal}", model=choose.name_of(models)))
    with st.container(border=True):
        table = upload_table("train-table", t("train.file"))
        st.button(t("train.sample"), type="tertiary", on_click=_open_sample)
        if not table:
            return
        widgets.aside(t("train.rows", name=table.name, count=len(table.frame)))
        st.dataframe(table.preview().map(widgets.masked), hide_index=True)
        texts = _columns(table, labelled=goal != "editor" or _look("label-source", "predicted") == "gold")
    if texts is None:
        return
    left, right = st.columns(2)
    name = left.text_input(t("train.name"), placeholder=t("train.name_example"), **remembered("train-name", ""))
    minutes = right.number_input(
        t("train.minutes"), 1, 1440, help=t("train.minutes_help"), **remembered("train-minutes", 15)
    )
    share = minutes / (2 if goal == "both" else 1)
    with st.expander(t("advanced.title"), type="compact"):
        predictor = _predictor_settings(share) if goal != "editor" else None
        editor, base, adapt_on = _editor_settings(share) if goal != "predictor" else (None, None, ())
    if st.button(t("train.start"), type="primary"):
        named = replace(models, editor=base or models.editor) if goal == "editor" else ModelChoice(None, editor=base)
        background.start(Order(name.strip(), texts, predictor, editor, named, adapt_on))
        st.rerun()


def _look(name: str, default: str) -> Any:
    return st.session_state.get("looks", {}).get(f"train-{name}", default)


def _open_sample() -> None:
    st.session_state["train-table"] = read_table(resources() / "sample_data" / _SAMPLE)


def _columns(table: Table, labelled: bool) -> Examples | tuple[str, ...] | None:
    t = translator()
    try:
        guess = table.columns.index(table.text_column())
    except InputError:
        guess = None
    left, right = st.columns(2)
    key = hash((table.name, table.columns))
    column = left.selectbox(
        t("train.text_column"), table.columns, guess, key=f"text-{key}", placeholder=t("train.choose_column")
    )
    if column is None:
        return None
    if not labelled:
        return tuple(table.texts(column))
    chosen = right.multiselect(
        t("train.label_columns"),
        [other for other in table.columns if other != column],
        key=f"labels-{key}",
        placeholder=t("train.label_columns_auto"),
        help=t("train.label_columns_help"),
    )
    examples = read_examples([table], column, chosen)
    widgets.show(label_counts(examples, t))
    return examples


def _predictor_settings(minutes: float) -> PredictorTraining:
    base = st.text_input(translator()("train.base"), **remembered("train-base", settings.PREDICTOR_BASE))
    return PredictorTraining(minutes, visitor.typed_model(base) or settings.PREDICTOR_BASE)


def _editor_settings(minutes: float) -> tuple[EditorTraining, str | None, tuple[str, ...]]:
    t = translator()
    choices: dict[str, tuple[Any, str]] = {
        "recipe": (settings.RECIPES, "train_recipes"),
        "masks": (("auto", *settings.MASKS), "attributions"),
        "label-source": (settings.LABEL_SOURCES, "train_label_sources"),
        "prompt-language": (("auto", *settings.PROMPT_LANGUAGES), "train_prompts"),
    }
    chosen: list[Any] = [
        column.selectbox(
            t(f"train.{name}"),
            options,
            format_func=lambda value, group=group: t.name(group, value),  # type: ignore[misc]
            **remembered(f"train-{name}", options[0]),
        )
        for column, (name, (options, group)) in zip(st.columns(4), choices.items(), strict=True)
    ]
    base = st.text_input(
        t("train.editor"), placeholder=t("models.own_editor_example"), **remembered("train-editor", "")
    )
    field_texts = upload_table("train-field", t("train.adapt_on"))
    return (
        EditorTraining(minutes, *(None if value == "auto" else value for value in chosen)),  # type: ignore[arg-type]
        visitor.typed_model(base) or None,
        tuple(field_texts.texts()) if field_texts else (),
    )
