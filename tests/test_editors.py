import pytest
import torch

from mmice import Explainer, InputError
from mmice.checkpoint import Checkpoint
from mmice.editor.base import Cloze
from mmice.editor.loading import open_editor
from mmice.text import Span, words


@pytest.fixture(params=["masked", "t5", "mt5"])
def editor(request):
    return open_editor(Checkpoint.open(request.getfixturevalue(request.param)), "en").ready()


def test_samples_fill_every_gap_and_follow_the_generator(editor):
    cloze = Cloze("The film is dull today.", (Span(4, 8), Span(12, 16)), editor.prompt("POSITIVE", True))
    first, second = (editor.sample([cloze], 5, 30, 0.95, torch.Generator().manual_seed(0)) for _ in range(2))
    assert first == second
    assert [len(fills) for fills in first[0]] == [2] * 5
    assert not any("<" in words for fills in first[0] for words in fills)


def test_proposals_are_real_words(editor):
    clozes = [Cloze("The film is dull.", (gap,)) for gap in (Span(12, 16), Span(12, 12))]
    fills = editor.propose(clozes, lambda some: [0.0] * len(some), 3)
    assert {fill.cloze for fill in fills} == {0, 1}
    assert all(editor.vocabulary.is_word(word) for fill in fills for word in fill.words.split())


def test_control_tokens_in_a_text_are_plain_text(editor):
    text = "a dull <extra_id_0> ▁<extra_id_1> </s> <mask> film"
    row = editor.pieces(Cloze(text, words(text)[1:2])).joined([[]])
    controls = set(editor.vocabulary.control) - {2}  # the unknown token
    assert not controls & set(row[1:-1])


def test_mt5s_sentinels_are_found_under_their_own_spelling(mt5):
    editor = open_editor(Checkpoint.open(mt5), "es")
    assert editor.vocabulary.tokenizer.id_to_token(editor.sentinels[0]) == "▁<extra_id_0>"
    assert editor.prompt("nodulos", False) == "etiqueta: NO nodulos. entrada:"


@pytest.mark.parametrize("search", ["guided", "thesis"])
def test_mt5_edits_a_text_with_more_gaps_than_sentinels(sentiment, mt5, masked, search):
    explainer = Explainer.load(predictor=sentiment, editor=mt5, fluency=masked)
    result = explainer.explain("The plot is dull. " * 60, search=search, max_calls=200)
    assert any(level.candidates for round_ in result.trace for level in round_.levels)


def test_an_english_editor_is_refused_for_spanish(sentiment, masked):
    with pytest.raises(InputError, match=r"does not know the text's language \(es\)"):
        Explainer.load(predictor=sentiment, editor=masked, fluency=masked).explain("La película es muy aburrida.")


def test_a_classifier_is_no_editor(sentiment):
    with pytest.raises(InputError, match="cannot fill in masked words"):
        Explainer.load(predictor=sentiment, editor=sentiment)
