import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mmice import InputError
from mmice.language import detect
from mmice.text import MAX_CHARACTERS, Span, apply, changes_between, check_text, sentences, splice, word_list, words

TEXTS = st.text(max_size=40) | st.lists(st.sampled_from(["a", "no", " ", "  ", ".", "\n", "it's", "👩‍👧"])).map("".join)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("I can't say it's good , really .", ["I", "can't", "say", "it's", "good", ",", "really", "."]),
        ("Nódulo de 8×6 mm.\n\nIMPRESIÓN:\tsin", ["Nódulo", "de", "8×6", "mm", ".", "IMPRESIÓN", ":", "sin"]),
        (unicodedata.normalize("NFD", "un nódulo"), ["un", unicodedata.normalize("NFD", "nódulo")]),
        ("👩‍👩‍👧 我不喜欢 this", ["👩‍👩‍👧", "我不喜欢", "this"]),
        ("@user see https://a.example/x?y=1. 7/10", ["@user", "see", "https://a.example/x?y=1", ".", "7/10"]),
    ],
)
def test_words_are_whole(text, expected):
    assert word_list(text) == expected


@given(TEXTS, TEXTS)
def test_changes_reproduce_the_edit_and_cut_no_word(original, edited):
    changes = changes_between(original, edited)
    assert apply(original, changes) == edited
    edges = {edge for change in changes for edge in (change.start, change.end)}
    assert not any(word.start < edge < word.end for word in words(original) for edge in edges)


def test_a_new_sentence_is_one_change_though_the_next_starts_alike():
    before, after = "Normal. Se dio el alta.", "Normal. Se observa un quiste. Se dio el alta."
    assert [(one.start, one.end, one.new) for one in changes_between(before, after)] == [
        (8, 8, "Se observa un quiste. ")
    ]


@given(TEXTS, st.integers(1, 9))
def test_sentences_hold_every_word_once(text, limit):
    held = [[word for word in words(text) if sentence.holds(word)] for sentence in sentences(text, limit)]
    assert [word for group in held for word in group] == list(words(text))
    assert all(len(group) <= limit for group in held)


@pytest.mark.parametrize(
    ("text", "start", "end", "new", "expected"),
    [
        ("a dull film", 2, 6, "", "a film"),
        ("it is dull.", 6, 10, "", "it is."),
        ("it is good", 6, 6, "not", "it is not good"),
        ("sin\tcambios", 0, 3, "con", "con\tcambios"),
        ('on my "keeper" list', 6, 6, "old", 'on my old "keeper" list'),
        ("@ana hola", 0, 0, "gracias", "gracias @ana hola"),
        ("it is (very) good", 6, 6, "not", "it is not (very) good"),
        ("it is good .", 11, 11, "too", "it is good too."),
    ],
)
def test_a_splice_is_spaced_as_a_writer_would(text, start, end, new, expected):
    assert apply(text, [splice(text, Span(start, end), new)]) == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [("", "no text"), (" \n", "no text"), ("a" * (MAX_CHARACTERS + 1), "limit"), ("\udce9", "UTF-8")],
    ids=["empty", "spaces", "long", "surrogate"],
)
def test_what_cannot_be_explained_is_refused(text, message):
    with pytest.raises(InputError, match=message):
        check_text(text)


@pytest.mark.parametrize(
    ("text", "expected", "language"),
    [
        ("La película es muy aburrida.", "en", "es"),
        ("The plot is dull and the jokes are worse.", "es", "en"),
        ("Terrible", "es", "es"),
        ("😡😡", None, "en"),
    ],
)
def test_the_language_is_told_from_the_text(text, expected, language):
    assert detect(text, expected) == language


def test_an_accent_on_a_space_is_not_parted_from_it():
    text = "a \u0301 b\nc"
    assert [word.of(text) for word in words(text)] == ["a", " \u0301", "b", "c"]
