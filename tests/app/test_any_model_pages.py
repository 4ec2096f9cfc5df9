"""The pages on many kinds of model, without a browser."""

import gc
import shutil
import time
from pathlib import Path

import pytest
import tiny
import transformers
from made_up import Parsed, stand_in_for_fluency
from streamlit.testing.v1 import AppTest

from mmice.choice import ModelChoice
from mmice.settings import Fixed
from mmice.ui.workspace import Workspace

TEXT = "The film is dull."


def panel() -> None:
    from mmice.ui import question

    question.ask()


def search() -> None:
    from mmice.ui import cards, question, work

    cards.draw(work.explanation(question.ask()))


def shown(app: AppTest) -> str:
    """The page's text, once its work is done."""
    for _ in range(1200):
        html = "".join(element.proto.body for element in app.run(timeout=60).get("html"))
        assert not app.exception
        if "mm-status" not in html:
            return Parsed(html).text()
        time.sleep(0.1)
    raise TimeoutError


def opened(folder: Path | str, script: object = panel, **choice: object) -> AppTest:
    app = AppTest.from_function(script)
    app.session_state.workspace = Workspace("en", models=ModelChoice(None, str(folder), **choice), text=TEXT)
    return app


def test_a_text_whose_callback_was_cut_short_is_not_lost(sentiment: Path) -> None:
    app = opened(sentiment)
    shown(app)
    app.session_state[app.text_area[0].key] = "The story was good."
    assert "The model saysPOSITIVE" in shown(app)
    assert app.session_state.workspace.text == "The story was good."


def test_one_logit_is_one_label_to_switch(tmp_path: Path) -> None:
    app = opened(tiny.classifier(tmp_path, num_labels=1), labels=("spam",), thresholds=(("spam", 0.01),))
    assert "The model saysspam" in shown(app)
    assert (app.selectbox[0].options, len(app.toggle)) == (["Switch off: spam"], 0)


def test_of_200_classes_a_few_are_drawn_and_any_can_be_given_a_threshold(tmp_path: Path) -> None:
    app = opened(tiny.classifier(tmp_path, num_labels=200), multilabel=False)
    assert "192 less likely labels" in shown(app)
    app.button("tool-thresholds").click().run()
    app.multiselect[0].set_value(["LABEL_150"]).run()
    (threshold,) = app.number_input
    threshold.set_value(0.01)
    next(button for button in app.button if button.label == "Use these thresholds").click()
    assert "The model saysLABEL_150" in shown(app)


def test_a_folder_that_is_no_classifier_gets_its_cause(tmp_path: Path, masked: Path, sentiment: Path) -> None:
    damaged = shutil.copytree(sentiment, tmp_path / "damaged")
    (damaged / "model.safetensors").write_bytes(b"cut short")
    for folder, cause in ((masked, "not a text classifier"), (damaged, "damaged"), (tmp_path / "a b", "no folder")):
        assert cause in shown(opened(folder))


def test_a_multiple_choice_model_is_given_its_question_on_the_page(tmp_path: Path) -> None:
    app = opened(tiny.save(tmp_path, transformers.AutoModelForMultipleChoice, "bert"))
    assert "Give it a question" in shown(app)
    app.button("tool-fixed").click().run()
    app.get("button_group")[0].set_value("choice").run()
    app.text_area[1].set_value("How was it?")
    app.text_area[2].set_value("good\n\n bad ")
    next(button for button in app.button if button.label == "Use this fixed part").click()
    page = shown(app)
    assert app.session_state.workspace.models.fixed == Fixed("How was it?", ("good", "bad"))
    assert "never edited:How was it?" in page
    assert app.selectbox[0].options in (["good"], ["bad"])


def test_a_model_of_pairs_asks_for_the_other_text(tmp_path: Path) -> None:
    app = opened(tiny.classifier(tmp_path, id2label={0: "entailment", 1: "not_entailment"}))
    assert "compare two texts" in shown(app)
    app.session_state.workspace.fix(Fixed("It is good."))
    assert "compare two texts" not in shown(app)


def test_of_ten_models_used_in_turn_only_two_stay_in_memory(
    tmp_path: Path, sentiment: Path, masked: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    stand_in_for_fluency(tmp_path, masked)
    monkeypatch.chdir(tmp_path)

    def in_memory() -> int:
        gc.collect()
        return sum(issubclass(type(one), transformers.PreTrainedModel) for one in gc.get_objects())

    app, counts = opened(sentiment, search), []
    for number in range(10):
        copy = shutil.copytree(sentiment, tmp_path / str(number))
        app.session_state.workspace.change(models=ModelChoice(None, str(copy), str(masked), "en"))
        assert "the model says POSITIVE" in shown(app)
        counts += [in_memory()] if number in (1, 9) else []
    assert counts[0] >= counts[1] > 0


def test_a_widget_that_was_away_gets_its_value_back_though_the_browser_lags() -> None:
    def script() -> None:
        import streamlit as st

        from mmice.ui.session import begin_run, bound

        begin_run()
        if st.session_state.get("loading"):
            st.stop()
        st.select_slider("Firmness", (0.5, 0.75), **bound("firmness"))

    app = AppTest.from_function(script, default_timeout=60).run()
    app.select_slider[0].set_value(0.75).run()
    assert not app.run().select_slider[0].proto.set_value
    lagging = app._tree.get_widget_states()
    for loading in (True, False):
        app.session_state["loading"] = loading
        app._run(lagging)
    assert (app.select_slider[0].value, app.select_slider[0].proto.set_value) == (0.75, True)
