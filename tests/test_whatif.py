"""What-if questions, in the library and on the command line."""

import json
import math
from itertools import combinations
from threading import Event

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mmice import Change, Explainer, InputError, Span, terms
from mmice.cli import main
from mmice.text import apply, changes_between, words
from mmice.whatif import Interrupted, Shares, WhatIf
from mmice.whatif.history import MAX_DRAFTS, History
from mmice.whatif.shapley import MAX_EXACT, shapley

TEXT = "The plot is dull today."
WEIGHTS = {"good": 2.0, "great": 3.0, "dull": -2.0, "bad": -1.5, "women": 2.5}
TEXTS = st.text("ab é\n.,'😡我\u0301", max_size=24)


def counting(texts):
    """A predictor whose answers can be worked out by hand."""
    odds = [sum(WEIGHTS.get(word.strip(".,").lower(), 0) for word in text.split()) for text in texts]
    return [[1 / (1 + math.exp(one)), 1 / (1 + math.exp(-one))] for one in odds]


@pytest.fixture(scope="module")
def counter(masked):
    return Explainer.load(predictor=counting, labels=["no", "yes"], editor=masked, fluency=masked, language="en")


@pytest.fixture(scope="module")
def several(findings, masked):
    return Explainer.load(predictor=findings, editor=masked, fluency=masked, language="en")


def test_a_version_has_the_predictors_own_answer(explainer):
    ask = WhatIf(explainer, TEXT)
    version = ask.score("The plot is great today.")
    assert (ask.label, version.flipped, version.changes) == ("POSITIVE", True, (Change(12, 16, "great"),))
    assert version.prediction == explainer.predict("The plot is great today.")
    assert not ask.score("The film is dull today.").flipped
    assert ask.score(TEXT) == ask.score([]) == ask.original


def test_flips_are_judged_at_the_deployed_threshold(counter):
    text, edited = "It is dull.", "It is good."  # yes: 12% and 88%
    assert WhatIf(counter, text).score(edited).flipped
    assert not WhatIf(counter.with_thresholds({"yes": 0.9}), text).score(edited).flipped
    assert WhatIf(counter.with_thresholds({"yes": 0.15}), text).score("It is bad.").flipped  # 18%


def test_any_label_that_switches_is_a_flip(several):
    version = WhatIf(several, TEXT, "never").score("The plot is great today.")
    assert (version.flipped, version.prediction.given()) == (True, ["praise"])


def test_shares_are_the_shapley_values_of_the_probability(counter):
    ask = WhatIf(counter, "A dull plot and a long end.")
    shares = ask.shares("A good plot and a bad end!")
    chance = {odds: 1 / (1 + math.exp(-odds)) for odds in (-3.5, -2, 0.5, 2)}
    good = (chance[2] - chance[-2] + chance[0.5] - chance[-3.5]) / 2
    assert shares.exact
    assert shares.effects == pytest.approx([good, chance[0.5] - chance[-2] - good, 0])
    assert [shares.share(change) for change in shares.changes[1:]] == [pytest.approx(-0.346, abs=0.001), 0]


def test_changes_that_cancel_each_other_have_effects_but_no_shares():
    first, second = Change(0, 1, "a"), Change(2, 3, "b")
    assert Shares("yes", (first, second), (0.5, -0.49), True).share(first) is None
    assert Shares("yes", (first, second), (0.5, -0.25), True).share(first) == 2


def test_no_shift_has_no_shares(counter):
    for text, edited in (("A dull plot.", "A dull film."), ("x, y, great, great", "good, dull, great, great")):
        shares = WhatIf(counter, text).shares(edited)
        assert shares.share(shares.changes[0]) is None


@given(st.integers(0, 30), st.randoms(use_true_random=False))
@settings(max_examples=40)
def test_shares_add_up_and_split_what_a_pair_does_together(count, generator):
    alone = [generator.uniform(-1, 1) for _ in range(count)]
    together = {pair: generator.uniform(-1, 1) for pair in combinations(range(count), 2) if generator.random() < 0.1}
    asked = []

    def score(subsets):
        asked.extend(subsets)
        return [sum(alone[at] for at in on) + sum(v for pair, v in together.items() if on >= {*pair}) for on in subsets]

    expected = [alone[at] + sum(value / 2 for pair, value in together.items() if at in pair) for at in range(count)]
    assert shapley(count, score) == pytest.approx(expected, abs=1e-9)
    assert len(asked) == len(set(asked)) <= 100


def test_many_changes_get_estimates_that_still_add_up(counter):
    ask = WhatIf(counter, "x dull " * (MAX_EXACT + 1))
    edited = "x good " * (MAX_EXACT + 1)
    shares = ask.shares(edited)
    after, before = (counter.predict(text).probability("yes") for text in (edited, ask.text))
    assert not shares.exact
    assert shares.shift == pytest.approx(after - before)


@pytest.mark.parametrize("models", ["explainer", "several", "counter"])
def test_alternatives_change_only_the_word_and_are_scored_truly(models, request):
    explainer = request.getfixturevalue(models)
    ask = WhatIf(explainer, TEXT)
    found = ask.alternatives("dull")
    assert len({one.text for one in found}) == len(found) > 5
    assert "The plot is today." in [one.text for one in found]
    assert any(one.flipped for one in found)
    for one in found:
        assert one.text.startswith("The plot is") and one.text.endswith("today.") and "dull" not in one.text
        assert one.prediction == explainer.predict(one.text)
    chances = [one.prediction.probability(ask.label) for one in found]
    assert chances == sorted(chances, reverse=not ask.original.prediction.says(ask.label))


def test_a_t5_editor_and_the_given_class_have_alternatives_too(sentiment, t5, masked):
    explainer = Explainer.load(predictor=sentiment, editor=t5, fluency=masked, language="en")
    assert WhatIf(explainer, TEXT, "NEGATIVE").alternatives(Span(12, 16), 3)


@pytest.mark.parametrize(
    "text", ["Awful", "!!!", "😡😡", "a <mask> </s> 👩‍👩‍👧 8×6\n\tIMPRESIÓN: " + "x" * 300, "good " * 80]
)
def test_every_word_of_a_hard_text_can_be_asked_about(explainer, text):
    spans = words(text)
    for word in spans if len(spans) < 20 else spans[-1:]:  # the last is past what the model reads
        for one in WhatIf(explainer, text).alternatives(word, 3):
            assert one.text == apply(text, one.changes) != text
            assert all(change.start >= word.start - 1 for change in one.changes)


def test_swaps_are_scored(counter):
    found = WhatIf(counter, "Men are dull.").swaps("groups")
    assert [(one.target, one.version.text) for one in found if one.version.flipped] == [("women", "Women are dull.")]
    assert WhatIf(counter, TEXT).swaps(terms.parse("own", "en", "cat\ndog")) == []


def test_each_model_is_compared_with_its_own_first_answer(explainer, counter):
    opinions = WhatIf(explainer, TEXT).second_opinion(counter, ["The plot is good today.", "Women: " + TEXT + " women"])
    assert [(one.first.flipped, one.second.flipped) for one in opinions] == [
        (False, False),
        (True, True),
        (False, True),
    ]
    assert opinions[0].second.prediction.labels == ("no", "yes")


def test_guesses_are_held_to_the_searchs_goal_and_metrics(counter):
    text = "The plot is dull."
    explanation = counter.measure(counter.explain(text, threshold=0.9, lock=["plot"]))
    guesses = ["The plot is good.", "The great is.", "The plot is really very great."]
    contest = WhatIf(counter, text).contest(explanation, guesses)
    assert [(one.reaches, one.allowed) for one in contest.guesses] == [(False, True), (True, False), (True, True)]
    assert contest.search.scores.levenshtein == explanation.edits[0].scores.levenshtein
    assert contest.search.scores.perplexity == pytest.approx(explanation.edits[0].scores.perplexity, rel=1e-3)
    assert contest.best("levenshtein") == [contest.search]  # the first guess is smaller, but falls short
    with pytest.raises(InputError, match="other thresholds"):
        WhatIf(counter.with_thresholds({"yes": 0.7}), text).contest(explanation, guesses)


@pytest.mark.parametrize(
    ("question", "message"),
    [
        (lambda ask: ask.score(" "), "no text"),
        (lambda ask: ask.score([Change(0, 8, "A"), Change(4, 8, "b")]), "overlap"),
        (lambda ask: ask.score([Change(20, 99, "")]), "outside"),
        (lambda ask: ask.score(WhatIf(ask.explainer, "Other.").score("Another.")), "another text"),
        (lambda ask: ask.alternatives("dul"), "not in the text"),
        (lambda ask: ask.alternatives(TEXT), "up to 4 words"),
        (lambda ask: ask.alternatives("dull", 0), "1 to 50"),
        (lambda ask: ask.swaps("cats"), "groups, sides, sex, age"),
        (lambda ask: WhatIf(ask.explainer, TEXT, "maybe"), "no label"),
        (lambda ask: WhatIf(ask.explainer, "a b " * 300).shares("a c " * 300), "up to 200"),
    ],
)
def test_bad_questions_are_refused(counter, question, message):
    with pytest.raises(InputError, match=message):
        question(WhatIf(counter, TEXT))


def test_stopping_gives_no_partial_answer(counter):
    stop = Event()
    stop.set()
    with pytest.raises(Interrupted):
        WhatIf(counter, TEXT, stop=stop).shares("The plot is good.")


def test_a_change_that_is_off_survives_typing_elsewhere():
    past = History("A dull plot and bad jokes.")
    past.start(changes_between(past.original, "A fine plot and good jokes."))
    first, second = past.draft.changes
    past.switch(first, False)
    past.type("A dull plot and good jokes. Yes", paused=True)
    past.switch(first, True)
    assert past.text == "A fine plot and good jokes. Yes"
    past.switch(second, False)
    past.type("A fine plot and old jokes. Yes", paused=True)
    assert second not in past.draft.changes


def test_typing_up_to_a_pause_is_one_version_and_going_back_loses_none():
    past = History("a")
    for text, paused in [("a b", False), ("a bc", False), ("a bc", True), ("a bcd", True)]:
        past.type(text, paused)
    past.step(-1)
    past.type("a x", False)
    assert list(map(past.text_of, past.drafts)) == ["a", "a bc", "a bcd", "a x"]
    for number in range(2 * MAX_DRAFTS):
        past.write(f"a {number}", "word")
    assert (len(past.drafts), past.text_of(past.drafts[0])) == (MAX_DRAFTS, "a")


def test_explaining_a_version_keeps_the_others_and_a_new_text_does_not():
    past = History("a")
    past.write("b", "word")
    past.write("c", "swap")
    moved = past.rebased("b")
    assert (moved.text, list(map(moved.text_of, moved.drafts))) == ("b", ["b", "a", "c"])
    assert len(past.rebased("z").drafts) == 1


@given(TEXTS, st.lists(TEXTS | st.integers(0, 9), max_size=8))
def test_a_history_always_gives_back_what_was_typed(original, moves):
    past = History(original)
    for move in moves:
        if isinstance(move, str):
            past.type(move, paused=len(move) % 2 == 0)
            assert past.text == move
        elif past.draft.changes:
            before, change = past.text, past.draft.changes[move % len(past.draft.changes)]
            was_on = change not in past.draft.off
            past.switch(change, not was_on)
            past.switch(change, was_on)
            assert past.text == before
            past.step(-1)
        edges = [edge for change in past.draft.changes for edge in (change.start, change.end)]
        assert edges == sorted(edges)
    assert past.text_of(past.drafts[0]) == original


@pytest.fixture
def command(sentiment, explainer, monkeypatch, capsys):
    """Runs `mmice what-if` on the tiny models, and gives its status, output and errors."""
    load = Explainer.load
    monkeypatch.setattr(Explainer, "load", lambda *a, **k: load(*a, **k) if k["predictor"] else explainer)
    return lambda *arguments: (main(["what-if", TEXT, *map(str, arguments)]), *capsys.readouterr())


def test_the_command_answers_every_question_at_once(command, findings, tmp_path):
    own = tmp_path / "moods.txt"
    own.write_text("dull\ngood\n", encoding="utf-16")
    asked = ["--edit", "This plot is great today.", "--off", 2, "--word", "dull", "--swap", own, "--swap", "age"]
    asked += ["--second", findings, "--guess"]
    status, out, _ = command(*asked, "--json")
    report = json.loads(out)
    first = report["edits"][0]
    assert (status, first["version"]["text"], first["version"]["flipped"]) == (0, "This plot is dull today.", False)
    assert first["shares"]["effects"][1] > 0.9
    assert [one["version"]["text"] for one in report["swaps"]["moods"]] == ["The plot is good today."]
    assert report["alternatives"]["dull"][0]["flipped"]
    assert [one["second"]["flipped"] for one in report["opinions"]] == [False, False, True]
    assert report["contest"]["guesses"][0]["reaches"]
    out = command(*asked)[1]
    for shown in ("[-The-]{+This+} plot is dull", "dull → good", "In place of “dull”", "Guess 1", "no term of this"):
        assert shown in out


def test_the_command_searches_or_takes_a_saved_explanation(command, explainer, tmp_path):
    assert "Edit 1: POSITIVE (flipped)" in command()[1]
    saved = tmp_path / "saved.json"
    saved.write_text(explainer.explain(TEXT, n_edits=2).to_json(), encoding="utf-8")
    assert "Edit 2: POSITIVE (flipped)" in command("--from", saved)[1]
    saved.write_text(explainer.explain("A bad film.").to_json(), encoding="utf-8")
    assert command("--from", saved)[0] == 2


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--edit", "A plot.", "--off", 9], "no change 9"),
        (["--swap", "gone.txt"], "Cannot open"),
        (["--edit", ""], "no text"),
    ],
)
def test_the_command_refuses_bad_input(command, arguments, message):
    status, out, err = command(*arguments)
    assert (status, out) == (2, "")
    assert message in err
