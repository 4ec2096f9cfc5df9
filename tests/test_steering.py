"""Locks, bans, thresholds and held labels are never violated."""

import re
from dataclasses import replace

import pytest
import tiny
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from mmice import Change, Explainer, Explanation, InputError, Span, ThesisSettings
from mmice.constraints import Constraints, find, find_patterns
from mmice.explanation import Prediction
from mmice.predictor.goal import CLEARANCE, Goal
from mmice.text import apply, words

TEXT = "The film is dull and the music was bad."
searches = st.sampled_from([{}, {"search": "thesis", "settings": ThesisSettings(rounds=2, samples=6)}])
texts = st.integers(0, 50).map(lambda seed: " ".join(text for text, _ in tiny.reviews(2, seed)))
shares = st.floats(0.05, 0.95)


def candidates(result):
    return [one for round_ in result.trace for level in round_.levels for one in level.candidates]


@settings(max_examples=20)
@given(text=texts, search=searches, data=st.data())
def test_locked_words_stay_and_banned_words_are_never_written(explainer, text, search, data):
    lock = data.draw(st.lists(st.sampled_from(words(text)), max_size=5))
    ban = data.draw(st.lists(st.sampled_from(tiny.GOOD + tiny.BAD), max_size=6))
    result = explainer.explain(text, lock=lock, ban=ban, n_edits=2, **search)
    for edit in (*result.edits, *candidates(result)):
        assert not any(one.start < span.end and span.start < one.end for one in edit.changes for span in lock)
        assert set(re.findall(r"\w+", " ".join(one.new for one in edit.changes).lower())).isdisjoint(ban)
    assert Explanation.from_json(result.to_json()) == result


@settings(max_examples=10)
@given(text=texts, search=searches, data=st.data())
def test_only_the_chosen_word_changes(explainer, text, search, data):
    word = data.draw(st.sampled_from(words(text)))
    for edit in candidates(explainer.explain(text, only=[word], **search)):
        edited = apply(text, edit.changes)
        assert edited.startswith(text[: word.start].rstrip())
        assert edited.endswith(text[word.end :].lstrip())


@pytest.mark.parametrize("search", ["guided", "thesis"])
def test_a_search_goes_round_its_constraints(explainer, search):
    text = "The film is dull."
    first = explainer.explain(text, search=search, lock="FILM")
    assert "film" in first.edits[0].text
    word = first.edits[0].changes[0].new.strip()
    assert word not in explainer.explain(text, search=search, ban=[word]).edits[0].text.split()
    assert explainer.explain(text, search=search, unlike=first.edits).edits[0].text != first.edits[0].text
    locked = explainer.explain(text, search=search, lock_patterns=[".+"])
    assert not candidates(locked) or all(apply(text, one.changes).count(text) for one in candidates(locked))
    assert locked.edits or "Fewer locks" in locked.reason


@pytest.fixture(scope="module")
def multilabel(masked):
    def predict(texts):
        counts = [[sum(word in text for word in some) for some in (tiny.GOOD, tiny.BAD, tiny.THINGS)] for text in texts]
        return (2.0 * torch.tensor(counts) - 1).sigmoid().numpy()

    return Explainer.load(predictor=predict, labels=["praise", "blame", "art"], editor=masked, fluency=masked)


@settings(max_examples=20)
@given(text=texts, search=searches, thresholds=st.tuples(shares, shares, shares), label=st.integers(0, 2))
def test_flips_cross_the_deployed_threshold_and_held_labels_do_not(multilabel, text, search, thresholds, label):
    deployed = multilabel.with_thresholds(dict(zip(multilabel.labels, thresholds, strict=True)))
    result = deployed.explain(text, deployed.labels[label], hold_others=True, **search)
    for edit in result.edits:
        rows = zip(*(multilabel.predict(one).probabilities for one in (text, edit.text)), thresholds, strict=True)
        assert [(old > limit) != (new > limit) for old, new, limit in rows] == [at == label for at in range(3)]


def test_labels_that_moved_are_named_and_can_be_held(masked):
    def predict(texts):
        return [[0.9 if on else 0.1 for on in ("film" in text and "dull" in text, "dull" in text)] for text in texts]

    linked = Explainer.load(
        predictor=predict, labels=["dull film", "blame"], multilabel=True, editor=masked, fluency=masked
    )
    free = linked.explain("The film is dull.", "dull film", lock=["film"])
    assert free.moved(free.edits[0]) == ["blame"]
    held = linked.explain("The film is dull.", "dull film", hold_others=True)
    assert "dull" in held.edits[0].text
    assert held.moved(held.edits[0]) == []


@given(
    logits=st.lists(st.floats(-4, 4), min_size=3, max_size=3),
    thresholds=st.tuples(*[st.none() | shares] * 3),
    label=st.integers(0, 2),
)
def test_a_class_has_a_positive_margin_exactly_when_it_is_the_answer(logits, thresholds, label):
    row = torch.tensor(logits, dtype=torch.float64)
    said = Prediction(("a", "b", "c"), False, tuple(row.softmax(0).tolist()), Span(0, 1), thresholds)
    margin = float(Goal(said, label, True, None, False).margin(row))
    assert abs(margin) < 2 * CLEARANCE or (margin > 0) == said.says("abc"[label])


def test_a_class_with_a_threshold_is_given_only_above_it(explainer):
    said = Prediction(("fine", "hate"), False, (0.3, 0.7), Span(0, 1), (None, 0.8))
    assert (said.given(), said.default_contrast) == (["fine"], "hate")
    assert replace(said, probabilities=(0.7, 0.3), thresholds=(None, 0.2)).given() == ["hate"]
    strict = explainer.with_thresholds({"positive": 0.97})
    assert strict.explain("The film is dull.", threshold=0.6).edits[0].probabilities[1] > 0.97
    with pytest.raises(InputError, match="between 0 and 1"):
        explainer.with_thresholds({"POSITIVE": 80})


def test_phrases_are_found_whatever_their_case_accents_and_spacing():
    text = "No\u0301dulo de 8×6 mm. Sin NÓDULO\n pulmonar, ni nódulos."
    assert [span.of(text) for span in find(text, ["nodulo"])] == ["No\u0301dulo", "NÓDULO"]
    assert [span.of(text) for span in find(text, ["nódulo pulmonar"])] == ["NÓDULO\n pulmonar"]


@pytest.mark.parametrize(
    ("pattern", "text", "found"),
    [
        ("measurements", "Mide 8 x 6 mm, 2,5cm y 40%; 3 lesiones.", ["8 x 6 mm", "2,5cm", "40%"]),
        (
            "dates",
            "On 03/04/2021, May 5th, 2020 or 2 de enero. It may be 7/10.",
            ["03/04/2021", "May 5th, 2020", "2 de enero"],
        ),
        ("handles", "@ana_1 dijo #no a a@b.cl", ["@ana_1", "#no"]),
        (
            "headings",
            "Hallazgos: nada\nTC DE TÓRAX\nBien. IMPRESIÓN: igual",
            ["Hallazgos:", "TC DE TÓRAX", "IMPRESIÓN:"],
        ),
        (r"ID-\d", "See ID-2345 now", ["ID-2345"]),
    ],
)
def test_patterns_lock_whole_words(pattern, text, found):
    assert [span.of(text) for span in find_patterns(text, [pattern])] == found


def test_locks_follow_their_words_when_one_word_becomes_three():
    change = Change(4, 8, "very long film")
    moved = Constraints.of(TEXT, ["music"], [], [], [], []).after([change])
    assert [span.of(apply(TEXT, [change])) for span in moved.locked] == ["music"]


@pytest.mark.parametrize("steering", [{"lock_patterns": ["("]}, {"only": ["absent"]}, {"lock": [Span(5, 500)]}])
def test_bad_steering_gets_a_message(explainer, steering):
    with pytest.raises(InputError):
        explainer.explain(TEXT, **steering)
