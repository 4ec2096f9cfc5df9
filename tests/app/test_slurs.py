"""What presentation mode masks on the server."""

import plotly.graph_objects as go
import pytest
from hypothesis import given
from hypothesis import strategies as st
from made_up import Parsed

from mmice.text import changes_between
from mmice.views.diff import diff
from mmice.views.markup import tag
from mmice.views.slurs import MASK, mask_chart, mask_html, mask_text


@pytest.mark.parametrize(
    "word", ["bitch", "Bitches", "B1TCH", "biiitch", "maricón", "maricon", "marico\u0301n", "sudacas"]
)
def test_a_slur_keeps_its_first_letter_and_its_length(word):
    assert mask_text(f"@a ¡{word}'s!") == f"@a ¡{word[0]}{MASK * (len(word) - 1)}'s!"


def test_words_that_only_contain_a_slur_stay():
    text = "Spicy raccoons in Scunthorpe, Japan and Niger: disputa, computadora, homogéneo, $5 @ 10!"
    assert mask_text(text) == text


@pytest.mark.parametrize("by_character", [False, True])
@pytest.mark.parametrize(("old", "new"), [("a witch here", "a bitch here"), ("a bitch here", "a batch here")])
def test_neither_side_of_a_diff_spells_one(old, new, by_character):
    shown = Parsed(mask_html(diff(old, changes_between(old, new), by_character=by_character)))
    assert MASK in shown.text()
    assert "bitch" not in shown.text(without="del") + shown.text(without="ins")


def test_tokens_tooltips_and_charts_are_masked():
    html = mask_html(tag("div", "", tag("span", "heat", "bit", title="a bitch"), tag("span", "heat", "ch")))
    assert (Parsed(html).text(), "bitch" in html) == ("b" + 4 * MASK, False)
    figure = go.Figure(go.Bar(x=[1], y=["bitch"], hovertext=["a bitch"]), {"title": "bitch"})
    assert "bitch" not in go.Figure(mask_chart(figure.to_dict())).to_json()


@given(st.lists(st.text(max_size=6) | st.sampled_from([" bitch ", "<b>", "&", '"'])).map("".join))
def test_masking_hides_letters_and_leaves_the_markup(text):
    html = tag("p", "", text, title=text)
    shown, plain = Parsed(mask_html(html)), Parsed(html).text()
    assert shown.tags == {"p"}
    assert all(now in (was, MASK) for was, now in zip(plain, shown.text(), strict=True))
    assert " bitch " not in shown.text()
