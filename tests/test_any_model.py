"""Plain functions, text pairs and multiple choice."""

import json

import pytest
import tiny
import torch
import transformers
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from mmice import Explainer, Fixed, InputError
from mmice.cli import main
from mmice.settings import ATTRIBUTIONS

TEXT = "The film is dull for the most part."


@pytest.fixture(scope="module")
def pipeline():
    texts, labels = zip(*tiny.reviews(200), strict=True)
    return make_pipeline(TfidfVectorizer(), LogisticRegression(alpha=0.001)).fit(texts, labels)


@pytest.fixture(scope="module")
def plain(pipeline, masked):
    return Explainer.load(predictor=pipeline.predict_proba, labels=pipeline.classes_, editor=masked, fluency=masked)


@pytest.mark.parametrize("search", ["guided", "thesis"])
def test_a_scikit_learn_pipeline_is_explained_and_compared(plain, pipeline, search):
    result = plain.compare(plain.explain(TEXT, search=search))
    assert set(pipeline.predict([edit.text for edit in result.pool])) == {1}
    assert result.edits[0].probabilities == pytest.approx(pipeline.predict_proba([result.edits[0].text])[0])
    assert not result.models.gradients


@pytest.mark.parametrize("text", [TEXT, "at the end " * 200 + TEXT])
def test_removing_words_finds_the_one_that_matters(plain, text):
    for scores in plain.attributions(text, "0", [method for method in ATTRIBUTIONS if method != "random"]):
        assert scores.ranked()[0].span.of(text) == "dull"


@pytest.mark.parametrize(
    ("function", "labels", "message"),
    [
        (lambda texts: [[0.5, 0.5]] * len(texts), None, "needs labels"),
        (lambda texts: [[0.5, 0.5]] * len(texts), ["a", "b", "c"], "shape"),
        (lambda texts: [[-2, 3]] * len(texts), ["a", "b"], "outside 0 to 1"),
        (lambda texts: [[float("nan"), 1]] * len(texts), ["a", "b"], "outside 0 to 1"),
        (lambda text: text.lower(), ["a", "b"], "must take a list"),
    ],
)
def test_a_function_that_breaks_the_contract_gets_a_message(function, labels, message):
    with pytest.raises(InputError, match=message):
        Explainer.load(predictor=function, labels=labels)


def test_the_command_line_takes_a_function_a_threshold_and_steering(tmp_path, masked, capfd):
    (tmp_path / "model.py").write_text("def blame(texts): return [0.4 if 'dull' in t else 0.1 for t in texts]")
    models = ["--function", f"{tmp_path / 'model.py'}:blame", "--labels", "blame", "--editor", str(masked)]
    assert main(["explain", TEXT, *models, "--deployed", "blame=0.3", "--lock", "film", "--json"]) == 0
    result = json.loads(capfd.readouterr().out)
    assert (result["switch_on"], "dull" in result["edits"][0]["text"]) == (False, False)
    assert result["options"]["constraints"]["locked"] == [{"start": 4, "end": 8}]


def served(auto_class, folder):
    model, tokenizer = auto_class.from_pretrained(folder).eval(), transformers.AutoTokenizer.from_pretrained(folder)
    return model, lambda *texts: tokenizer(*texts, truncation=True, padding=True, return_tensors="pt")


@pytest.mark.parametrize(("family", "first"), [("bert", False), ("bert", True), ("bart", False)])
def test_a_pair_scores_as_in_plain_transformers_and_only_its_text_is_attributed(tmp_path, family, first):
    folder = tiny.classifier(tmp_path, family, initializer_range=0.2, init_std=0.2, id2label={0: "a", 1: "b"})
    model, encode = served(transformers.AutoModelForSequenceClassification, folder)
    paired = Explainer.load(predictor=folder).given(Fixed("The music was great.", first=first))
    texts = [TEXT, "A </s> film.", "good " * 100]
    for text, said in zip(texts, paired.predict_all(texts), strict=True):
        pair = ("The music was great.", text) if first else (text, "The music was great.")
        assert said.probabilities == pytest.approx(model(**encode(*pair)).logits[0].softmax(0).tolist(), abs=1e-4)
    assert paired.predict(texts[2]).read.end < Explainer.load(predictor=folder).predict(texts[2]).read.end
    assert "".join(one.span.of(TEXT) for one in paired.attribute(TEXT).tokens).replace(" ", "") == TEXT.replace(" ", "")
    with pytest.raises(InputError, match="Shorten it"):
        Explainer.load(predictor=folder).given("good " * 40)


def test_multiple_choice_scores_as_in_plain_transformers_and_its_gradients_add_up(tmp_path):
    folder = tiny.save(tmp_path, transformers.AutoModelForMultipleChoice, "bert", initializer_range=0.3)
    model, encode = served(transformers.AutoModelForMultipleChoice, folder)
    options, loaded = ("good", "bad all the time", "long"), Explainer.load(predictor=folder)
    asked = loaded.given(Fixed("How was it?", options))
    inputs = encode([TEXT] * 3, [f"How was it? {option}" for option in options])
    expected = model(**{name: rows[None] for name, rows in inputs.items()}).logits[0]
    assert asked.labels == options
    assert asked.predict(TEXT).probabilities == pytest.approx(expected.softmax(0).tolist(), abs=1e-4)
    ends = asked.predictor.gradients([TEXT] * 2, [0, 0], [0, 1])
    blank, whole = (torch.logit(one.logits.softmax(0)[0]) for one in ends)
    scores = asked.attribute(TEXT, "good", "inverse-integrated")
    total = sum(word.score for word in scores.words) * (1 if scores.on else -1)
    assert total == pytest.approx(float(whole - blank), rel=0.05)
    with pytest.raises(InputError, match="question and its options"):
        loaded.predict(TEXT)


def test_a_plain_classifier_cannot_choose_among_options(explainer):
    with pytest.raises(InputError, match="cannot choose"):
        explainer.given(Fixed("How was it?", ("good", "bad")))
