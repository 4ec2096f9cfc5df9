"""What must hold for any text at all. The examples are seeded (conftest.py), so a failure can be repeated."""

import json

import pytest
import regex
import tiny
import torch
import transformers
from hypothesis import example, given, settings
from hypothesis import strategies as st

from mmice import Explainer, Explanation, InputError, ThesisSettings

AWKWARD = [
    *("👩‍👩‍👧", "🇨🇱", "👍🏽", "e\u0301", "\u0301", "\u200d", "\u202e", "\ufeff", "\u00ad", "\0", "\x1b[2J", "\x85"),
    *("İ", "ß", "ﬁ", "ǅ", "𝐀", "我不喜欢", "جميل", "नमस्ते", "한글", "▁", "\ufffd", "\U0010ffff", '"', "\\"),
    *("<mask>", "</s>", "<extra_id_0>", "can't", "8×6", "https://example.org/a?b=1", "@user"),
]
_PIECES = st.one_of(
    st.sampled_from(AWKWARD), st.text(st.characters(codec="utf-8"), max_size=6), st.sampled_from(tiny.THINGS)
)
_SPACES = st.sampled_from([" ", " ", " ", "", "  ", "\t", "\r\n", "\u00a0", "\u2028", "\u3000"])
_NOISE = st.lists(st.tuples(_PIECES, _SPACES).map("".join), max_size=4).map("".join)
_REVIEWS = st.sampled_from([text for text, _ in tiny.reviews(40)])
TEXTS = st.tuples(_NOISE, _REVIEWS, _SPACES, _NOISE).map("".join)
SEARCHES = {"guided": {}, "thesis": {"settings": ThesisSettings(rounds=2, samples=4)}}


def check_changes(text, edit):
    """Written apart from mmice.text, which it would otherwise take on trust."""
    boundaries = {0, *(match.end() for match in regex.finditer(r"\X", text))}
    position, rest = 0, edit.text
    for change in edit.changes:
        assert position <= change.start <= change.end <= len(text)
        assert {change.start, change.end} <= boundaries
        expected = text[position : change.start] + change.new
        assert rest.startswith(expected)
        position, rest = change.end, rest[len(expected) :]
    assert rest == text[position:]


@pytest.mark.parametrize(
    ("predictor", "editor", "search"),
    [
        ("sentiment", "masked", "guided"),
        ("findings", "masked", "guided"),
        ("sentiment", "masked", "thesis"),
        ("sentiment", "t5", "guided"),
        ("findings", "t5", "thesis"),
    ],
)
def test_changes_make_the_edit_its_flip_is_real_and_it_is_saved_exactly(request, masked, predictor, editor, search):
    folder = request.getfixturevalue(predictor)
    explainer = Explainer.load(predictor=folder, editor=request.getfixturevalue(editor), fluency=masked, language="en")
    plain = transformers.AutoModelForSequenceClassification.from_pretrained(folder)
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    flips = []

    @settings(max_examples=14)
    @given(TEXTS, st.integers(0, 99))
    def holds(text, seed):
        result = explainer.explain(text, search=search, n_edits=2, seed=seed, max_calls=150, **SEARCHES[search])
        assert result.text == text
        assert result.edits or result.reason
        for edit in result.edits:
            check_changes(text, edit)
            assert all(change.end <= result.prediction.read.end for change in edit.changes)
            with torch.no_grad():
                logits = plain(**tokenizer(edit.text, truncation=True, return_tensors="pt")).logits[0]
            at = explainer.labels.index(result.contrast)
            assert bool(logits[at] > 0 if explainer.multilabel else logits.argmax() == at) == result.switch_on
        flips.append(bool(result.edits))
        assert Explanation.from_json(result.to_json().encode()) == result
        assert json.loads(result.to_json())["text"] == text

    holds()
    assert sum(flips) >= 3  # or the test would show nothing


@settings(max_examples=30)
@given(st.text(st.characters(), max_size=12) | _NOISE)
@example("\ud83d")
@example("\u200d")
@example("\x1c")
def test_anything_else_is_explained_or_refused(explainer, text):
    try:
        result = explainer.measure(explainer.explain(text, max_calls=40))
    except InputError:
        assert not text.strip() or regex.search(r"\p{Cs}", text)
    else:
        for edit in result.edits:
            check_changes(text, edit)
        assert Explanation.from_json(result.to_json()) == result
