"""What both searches promise, on tiny models."""

import json
from dataclasses import replace
from threading import Event

import pytest
import tiny
import torch
import transformers
from hypothesis import example, given, settings
from hypothesis import strategies as st

from mmice import Explainer, Explanation, InputError, ThesisSettings
from mmice.settings import ATTRIBUTIONS, METRICS, SEARCHES
from mmice.text import apply, words

TEXT = "The film is dull for the most part."
LONG = " ".join(text for text, label in tiny.reviews(9, 3) if not label)
both = pytest.mark.parametrize("search", SEARCHES)


@pytest.fixture(scope="module")
def says(sentiment):
    """The predictor, as plain transformers serves it."""
    model = transformers.AutoModelForSequenceClassification.from_pretrained(sentiment)
    tokenizer = transformers.AutoTokenizer.from_pretrained(sentiment)
    return lambda text: model.config.id2label[
        int(model(**tokenizer(text, truncation=True, return_tensors="pt")).logits.argmax())
    ]


def levels(result):
    return [level for round_ in result.trace for level in round_.levels]


@both
@settings(max_examples=15)
@given(before=st.text(max_size=12), after=st.text(max_size=12))
@example(before="a <extra_id_0> [MASK] </s> <mask> ", after="")
@example(before="👩‍👩‍👧 我不喜欢 ", after="\n\nIMPRESIÓN:\tsin cambios")
@example(before="", after=" " + "x" * 300)
def test_flips_are_real_and_changes_cover_whole_words(explainer, says, search, before, after):
    text = before + TEXT + after
    result = explainer.explain(text, search=search, n_edits=2)
    assert result.edits or result.reason
    for edit in result.edits:
        assert apply(text, edit.changes) == edit.text
        assert says(edit.text) == result.contrast != says(text)
        edges = {edge for change in edit.changes for edge in (change.start, change.end)}
        assert not any(word.start < edge < word.end for word in words(text) for edge in edges)
    assert Explanation.from_json(result.to_json()) == result


@both
@pytest.mark.parametrize(
    "options", [{"attribution": one} for one in ATTRIBUTIONS] + [{"metric": one} for one in METRICS]
)
def test_every_attribution_and_metric_finds_a_flip(explainer, says, search, options):
    assert says(explainer.explain(TEXT, search=search, **options).edits[0].text) == "POSITIVE"


@both
def test_a_seed_gives_the_same_search_whatever_ran_before(explainer, search):
    first = explainer.explain(LONG, search=search, seed=7)
    torch.manual_seed(1)
    explainer.explain(TEXT, search=search)
    assert replace(explainer.explain(LONG, search=search, seed=7), seconds=first.seconds) == first


@both
def test_the_unread_part_is_never_edited(explainer, says, search):
    text = LONG + " at the end" * 30 + " The book was wonderful."
    result = explainer.explain(text, search=search)
    assert result.prediction.read.end < len(text)
    tried = [change for level in levels(result) for one in level.candidates for change in one.changes]
    assert tried
    assert all(
        apply(text, one.changes).endswith(text[result.prediction.read.end :])
        for level in levels(result)
        for one in level.candidates
    )
    assert all(says(edit.text) == result.contrast for edit in result.edits)


@both
def test_a_label_is_switched_off_and_another_on(findings, masked, search):
    explainer = Explainer.load(predictor=findings, editor=masked, fluency=masked)
    off, on = (explainer.explain(TEXT, label, search=search) for label in (None, "praise"))
    assert (off.contrast, off.switch_on, on.switch_on) == ("blame", False, True)
    assert off.edits[0].probabilities[1] < 0.5 < on.edits[0].probabilities[0]

    never = explainer.explain(TEXT, "never", search=search)
    assert (never.edits, never.outcome) == ((), "exhausted")
    assert never.nearest_miss.margin < 0


@both
def test_a_threshold_is_met(explainer, search):
    edits = explainer.explain(TEXT, search=search, threshold=0.95, n_edits=3).edits
    assert min(edit.probabilities[1] for edit in edits) > 0.95


@both
def test_stop_returns_the_flip_that_was_shown(explainer, search):
    stop, shown = Event(), []

    def watch(result):
        if result.edits and not shown:
            shown.append(result.edits[0])
            stop.set()

    result = explainer.explain(LONG, search=search, n_edits=3, on_update=watch, stop=stop)
    assert result.outcome == "stopped"
    assert result.edits[0] == shown[0]


@both
@pytest.mark.parametrize("budget", [1, 5, 20])
def test_a_budget_of_calls_is_kept(explainer, search, budget):
    result = explainer.explain(LONG, search=search, n_edits=3, max_calls=budget)
    assert result.outcome == "budget"
    assert result.calls <= budget


def test_the_thesis_search_bisects_and_returns_the_nearest_flip(explainer):
    result = explainer.explain(LONG, search="thesis")
    first = levels(result)[:4]
    assert [level.number for level in first] == [1, 2, 3, 4]
    assert (first[0].low, first[0].high) == (0, 0.55)
    for level, following in zip(first, first[1:], strict=False):
        assert level.rate == (level.low + level.high) / 2
        assert (following.low, following.high) == (
            (level.low, level.rate) if level.flipped else (level.rate, level.high)
        )
    assert all(len(level.candidates) <= 15 and sum(one.kept for one in level.candidates) <= 3 for level in first)
    flips = [one.distance for level in levels(result) for one in level.candidates if one.flipped]
    assert result.edits[0].distance == min(flips)


def test_the_thesis_search_can_step_linearly_and_run_every_round(explainer):
    chosen = ThesisSettings(rounds=2, linear=True, early_stop=False)
    result = explainer.explain(TEXT, search="thesis", settings=chosen)
    assert len(result.trace) == 2
    assert levels(result)[0].rate == 0.55 / 4


@pytest.mark.parametrize("seed", range(5))
def test_no_change_of_a_guided_edit_is_needless(explainer, says, seed):
    text = " ".join(text for text, label in tiny.reviews(9, seed) if label)
    (edit,) = explainer.explain(text).edits
    for change in edit.changes:
        assert says(apply(text, [other for other in edit.changes if other != change])) == "POSITIVE"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"contrast": "happy"}, "Its labels are: NEGATIVE, POSITIVE"),
        ({"contrast": "negative"}, "already gives"),
        ({"metric": "bleu"}, "levenshtein, cosine, mauve"),
        ({"threshold": 95}, "between 0 and 1"),
        ({"n_edits": 0}, "n_edits"),
        ({"settings": ThesisSettings()}, "not for the guided search"),
    ],
)
def test_bad_options_say_what_to_do(explainer, options, message):
    with pytest.raises(InputError, match=message):
        explainer.explain(TEXT, **options)


def test_compare_pools_a_search_by_each_metric(explainer, says):
    result = explainer.compare(explainer.explain(LONG, n_edits=2))
    for metric in ("cosine", "mauve"):  # the searches share their work, and still find what each would alone
        alone = explainer.explain(LONG, n_edits=2, metric=metric)
        assert {edit.text for edit in alone.edits} <= {edit.text for edit in result.pool}
    assert result.steered_by == METRICS
    assert {says(edit.text) for edit in result.pool} == {"POSITIVE"}
    for metric in METRICS:
        assert getattr(result.best(metric).scores, metric) == min(getattr(one.scores, metric) for one in result.pool)


def test_an_explanation_from_other_weights_is_told_apart(explainer, findings, masked):
    with pytest.raises(InputError, match="other weights"):
        Explainer.load(predictor=findings, editor=masked, fluency=masked).measure(explainer.explain(TEXT))


@pytest.mark.parametrize(
    ("damage", "message"),
    [({"format_version": 99}, "newer version"), ({"text": "Other."}, "damaged"), ({"edits": 3}, "damaged")],
)
def test_a_saved_explanation_is_checked(explainer, damage, message):
    saved = json.loads(explainer.explain(TEXT).to_json())
    assert {"format_version", "text", "contrast", "edits", "trace"} <= saved.keys()
    with pytest.raises(InputError, match=message):
        Explanation.from_json(json.dumps(saved | damage))
