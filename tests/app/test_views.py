from dataclasses import replace

import pytest
from made_up import HOSTILE, MODEL, Parsed, edit, explanation

from mmice.attribution import Attribution, Scored
from mmice.constraints import Constraints
from mmice.explanation import Candidate, Explanation, Level, ModelInfo, Round, Scores
from mmice.i18n import Translator
from mmice.settings import Fixed
from mmice.text import Change, Span, changes_between, words
from mmice.views import charts, steps
from mmice.views.compare import agreement, metric_cards
from mmice.views.diff import diff
from mmice.views.edits import answer, edit_card, firmness
from mmice.views.heatmap import heatmap
from mmice.views.models import card, provenance
from mmice.views.probabilities import bars, verdict
from mmice.views.steering import conditions

t = Translator("en")
FAMILY = "👩‍👩‍👧"


def level(number: int, rate: float, flips: bool, source: tuple[Change, ...] = ()) -> Level:
    candidate = Candidate((Change(0, 1, "x"),), (0.1, 0.9), 1 if flips else -1, 0.1, flips)
    return Level(source, number, 0, 0.55, rate, (Span(0, 1),), (candidate,))


def pooled(*scores: tuple[float, float, float | None]) -> Explanation:
    """One edit for each (Levenshtein, cosine, MAUVE)."""
    pool = [replace(edit("a", f"b{at}"), scores=Scores(a, a, b, c, 50)) for at, (a, b, c) in enumerate(scores)]
    return replace(explanation("a", *pool), pool=tuple(pool))


@pytest.mark.parametrize("by_character", [False, True])
@pytest.mark.parametrize(
    ("text", "edited"),
    [
        ("I can't say it's good , really .", "I can say it's very good , really ."),
        ("  Nódulo de 8×6 mm.\r\n\nIMPRESIÓN:\tsin cambios", "  Quiste de 8×6 mm.\r\n\nIMPRESIÓN:\tcambios"),
        (f"{FAMILY} 我不喜欢 this boring film", "👩‍👩‍👦 我不喜欢 this roaring film"),
        (f"{HOSTILE} dull &amp;", f"{HOSTILE} <b> &amp;"),
    ],
)
def test_a_diff_holds_both_texts_exactly(text: str, edited: str, by_character: bool) -> None:
    shown = Parsed(diff(text, changes_between(text, edited), by_character=by_character))
    assert (shown.text(without="ins"), shown.text(without="del")) == (text, edited)


def test_a_character_diff_keeps_shared_letters_and_whole_emoji() -> None:
    shown = Parsed(diff(f"{FAMILY} happy", [Change(0, 5, "👩‍👩‍👦"), Change(6, 11, "unhappy")], by_character=True))
    assert (shown.inside("del"), shown.inside("ins")) == ([FAMILY], ["👩‍👩‍👦", "un"])


def test_the_unread_part_is_marked() -> None:
    shown = Parsed(diff("dull film, never read", [Change(0, 4, "fine")], read=Span(0, 10)))
    assert shown.inside("mm-unread") == [" never read"]


def test_a_long_text_can_shrink_to_its_changes() -> None:
    text = " ".join(f"w{at}" for at in range(100))
    shown = Parsed(diff(text, changes_between(text, text.replace("w50", "new")), context=2))
    assert shown.text(without="del") == "[…] w48 w49 new w51 w52 […]"


def test_hostile_texts_and_labels_stay_text_in_every_view() -> None:
    text = f"{HOSTILE} dull"
    found = replace(edit(text, f"{HOSTILE} <img>"), scores=Scores(0.1, 0.1, 0.1, None, 50))
    result = replace(explanation(text, found, found, labels=("a", HOSTILE)), pool=(found,))
    scored = (Scored(Span(0, 11), 1.0),)
    attribution = Attribution(text, HOSTILE, "inverse", True, scored, scored)
    for html in (
        answer(result, t),
        metric_cards(result, t),
        heatmap(attribution, result.prediction.read, t),
        steps.candidate_table(result, level(1, 0.2, True), t),
    ):
        assert HOSTILE in Parsed(html).text()
        assert "img" not in Parsed(html).tags
    for figure in (
        charts.ranked_words(attribution, t),
        charts.removal_curves({"normal": [(0, 1)]}, HOSTILE, 0.2, t),
        charts.pool(result, "levenshtein", "cosine", t),
    ):
        drawn = str(figure.to_dict())
        assert "&lt;img" in drawn
        assert "<img" not in drawn


def test_a_model_card_can_reach_no_other_host() -> None:
    shown = Parsed(card(f"---\ntags: hidden\n---\n# Title\n\n{HOSTILE} [a link](http://127.0.0.1:9)\n\n<iframe src=x>"))
    assert shown.tags == {"div", "h1", "p", "strong"}
    assert "a link" in shown.text()
    assert "hidden" not in shown.text()


def test_of_200_classes_the_top_few_and_the_contrast_are_shown() -> None:
    before = [0.9, *[0.0005] * 199]
    prediction = explanation("a", labels=[f"c{at}" for at in range(200)], before=before).prediction
    shown = Parsed(bars(prediction, t, keep="c150"))
    assert {"c0", "c150"} < set(shown.inside("span"))
    assert "192 less likely labels" in shown.text()


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [(0.1, 0.6, "narrow"), (0.1, 0.8, "clear"), (0.1, 0.97, "firm"), (0.9, 0.03, "firm")],
)
def test_firmness_is_measured_in_the_direction_of_the_flip(before: float, after: float, expected: str) -> None:
    result = explanation("a", labels=["x"], before=[before], multilabel=True)
    assert firmness(result, edit("a", "b", [after])) == expected


def test_with_no_edit_the_nearest_miss_and_advice_are_shown() -> None:
    result = replace(explanation("dull", threshold=0.99), nearest_miss=edit("dull", "fine", (0.2, 0.8), margin=-1))
    shown = Parsed(answer(result, t)).text()
    assert all(part in shown for part in ("Try another contrast", "less firm", "Nearest miss", "No flip", "not enough"))


def test_tokens_that_split_a_character_are_coloured_as_one() -> None:
    text = f"{FAMILY} unfun"
    tokens = [Scored(Span(*span), 1.0) for span in [(0, 1), (0, 1), (2, 3), (4, 5), (6, 8), (8, 11)]]
    attribution = Attribution(text, "x", "normal", True, tuple(Scored(word, 1) for word in words(text)), tuple(tokens))
    assert Parsed(heatmap(attribution, Span(0, 11), t, by_token=True)).inside("mm-heat") == [FAMILY, "un", "fun"]


@pytest.mark.parametrize(("on", "first"), [(True, "For x (masked first)"), (False, "Against x (masked first)")])
def test_the_inverse_legend_turns_with_the_label(on: bool, first: str) -> None:
    scored = (Scored(Span(0, 1), 1.0),)
    assert first in Parsed(heatmap(Attribution("a", "x", "inverse", on, scored, scored), Span(0, 1), t)).text()


def test_each_step_says_what_the_trace_did_next() -> None:
    other = (Change(0, 1, "b"),)
    first = Round((level(1, 0.28, False), level(2, 0.41, True), level(3, 0.34, False), level(1, 0.28, False, other)))
    second = Round((level(1, 0.28, True), replace(level(1, 0, True, other), stage="prune")))
    result = replace(explanation("a", edit("a", "x")), trace=(first, second))
    assert [(step.round, step.position) for step in steps.steps(result)] == [
        (1, 0),
        (1, 1),
        (1, 2),
        (1, 0),
        (2, 0),
        (2, 0),
    ]
    expected = ["masks more: 41%", "masks less: 34%", "text of the beam", "round is over", "every change", "ends here"]
    for at, part in enumerate(expected):
        assert part in steps.story(result, at, t)


def test_masks_are_shown_on_the_beam_text_and_overlapping_ones_once() -> None:
    step = replace(level(1, 0.2, True, (Change(0, 1, "quite a"),)), masks=(Span(8, 8), Span(8, 12), Span(8, 17)))
    assert Parsed(steps.source_text(explanation("a dull film"), step, t)).inside("mm-mask") == ["+", "dull film"]


@pytest.mark.parametrize(
    ("scores", "expected"),
    [
        ([(1, 1, 1), (2, 2, 2)], "Levenshtein, Cosine and MAUVE agree"),
        ([(1, 1, None), (2, 2, None)], "Levenshtein and Cosine agree"),
        ([(1, 2, 2), (2, 1, 1)], "Only Cosine and MAUVE"),
        ([(1, 2, 3), (2, 1, 2), (3, 3, 1)], "Each metric picks a different edit"),
        ([(1, 1, 0), (2, 2, 0)], "MAUVE gives 2 edits its best score"),
        ([(1, 1, 1)], "nothing to choose between"),
    ],
)
def test_agreement_among_the_metrics(scores: list[tuple[float, float, float | None]], expected: str) -> None:
    assert expected in agreement(pooled(*scores), t)


def test_other_weights_are_told_by_fingerprint_and_not_by_name() -> None:
    assert provenance(MODEL, ModelInfo(MODEL.name, "other"), t)[1]
    assert not provenance(MODEL, ModelInfo("a copy", MODEL.fingerprint), t)[1]


@pytest.mark.parametrize(
    ("multilabel", "deployed", "before", "after", "expected"),
    [
        (True, (None, 0.03), 0.9, 0.029, "narrow"),
        (True, (None, 0.1), 0.01, 0.7, "firm"),
        (False, (None, 0.96), 0.1, 0.97, "narrow"),
        (False, (0.03, None), 0.1, 0.971, "narrow"),
        (False, (0.9, None), 0.01, 0.7, "firm"),
    ],
)
def test_firmness_is_measured_from_the_deployed_threshold(
    multilabel: bool, deployed: tuple[float | None, ...], before: float, after: float, expected: str
) -> None:
    result = explanation("a", before=(1 - before, before), multilabel=multilabel, deployed=deployed)
    assert firmness(result, edit("a", "b", (1 - after, after))) == expected


def test_bars_judge_at_the_deployed_threshold_and_never_round_across_it() -> None:
    prediction = explanation("a", labels="AB", before=(0.2004, 0.7996), deployed=(None, 0.8)).prediction
    shown = Parsed(bars(prediction, t))
    assert (verdict(prediction, t), shown.inside("mm-on")) == ("A", ["A", "20%"])
    assert "threshold 80%79.960%" in shown.text()


def test_the_other_labels_that_switch_are_named_and_drawn_however_many_there_are() -> None:
    labels, before = [f"c{at}" for at in range(20)], [0.02, 0.9, *[0.45] * 17, 0.9]
    result = explanation("a", labels=labels, before=before, multilabel=True, deployed=[0.03, *[None] * 19])
    shown = Parsed(edit_card(result, edit("a", "b", [0.04, 0.1, *[0.45] * 17, 0.1]), t))
    assert shown.inside("mm-moved") == ["Also switches on: c0. Also switches off: c1."]
    assert {"c0", "c1", "c19"} < set(shown.inside("mm-bars"))
    assert "No other label switches" in Parsed(edit_card(result, edit("a", "b", [*before[:-1], 0.1]), t)).text()


def test_a_reader_is_told_the_conditions_of_a_search_as_plain_text() -> None:
    result, steered = explanation("a dull film"), Constraints(locked=(Span(0, 1), Span(2, 6)), banned=("<img>",))
    options, models = replace(result.options, constraints=steered), replace(result.models, fixed=Fixed(HOSTILE))
    result = replace(result, options=options, models=models)
    shown = Parsed(conditions(result, t))
    assert [shown.inside(f"mm-{kind}") for kind in ("fixed", "locked", "banned")] == [[HOSTILE], ["a dull"], ["<img>"]]
    assert "Fewer locks" in Parsed(answer(result, t)).text()
