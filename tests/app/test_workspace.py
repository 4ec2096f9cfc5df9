from dataclasses import replace

import pytest
from made_up import edit, explanation

from mmice.choice import ModelChoice
from mmice.presets import load_preset, resources
from mmice.settings import Fixed
from mmice.text import Span
from mmice.ui.jobs import Job
from mmice.ui.steering import Steering
from mmice.ui.workspace import KEPT_RESULTS, Results, Workspace, contrasts


def waiting() -> Job[str]:
    return Job(lambda _: "answer")


def finished() -> Job[str]:
    job = waiting()
    job.run()
    return job


def test_recent_questions_are_not_asked_again() -> None:
    results = Results()
    jobs = [results.get("explain", question, finished) for question in range(KEPT_RESULTS + 1)]
    assert results.get("explain", 1, finished) is jobs[1]
    assert results.get("explain", 0, finished) is not jobs[0]


def test_a_new_question_stops_only_the_old_one_of_its_kind() -> None:
    results = Results()
    old, other = results.get("explain", "old", waiting), results.get("attribute", "old", waiting)
    results.get("explain", "new", waiting)
    assert (old.stop.is_set(), other.stop.is_set()) == (True, False)


def test_a_sample_changes_with_the_preset_but_the_users_own_text_stays() -> None:
    space = Workspace("en")
    space.change(models=ModelChoice("toxicity"))
    assert space.text == load_preset("toxicity").samples[0].text
    space.change(text="My own text.")
    space.change(contrast="insult")
    space.change(models=ModelChoice("reviews"))
    assert (space.text, space.contrast) == ("My own text.", None)


@pytest.mark.parametrize(
    ("probability", "firmness", "threshold"), [(0.1, 0.95, 0.95), (0.9, 0.95, 0.05), (0.9, 0.5, None)]
)
def test_a_firmer_flip_moves_the_threshold_away(probability: float, firmness: float, threshold: float | None) -> None:
    prediction = explanation("a", labels=["x"], before=[probability], multilabel=True).prediction
    assert Workspace("en", firmness=firmness).arguments(prediction)["threshold"] == threshold


def test_a_saved_file_brings_its_presets_notice_but_cannot_name_a_folder() -> None:
    space, saved = Workspace("en"), explanation("a")
    space.open(replace(saved, models=replace(saved.models, preset="toxicity")))
    assert space.preset == load_preset("toxicity")
    space.open(replace(saved, models=replace(saved.models, preset=str(resources() / "models" / "toxicity"))))
    assert space.preset is None


@pytest.mark.parametrize(
    ("probability", "deployed", "threshold"), [(0.8, 0.9, None), (0.22, 0.2, None), (0.1, 0.2, 0.75), (0.95, 0.9, 0.25)]
)
def test_firmness_never_turns_the_direction_round(probability: float, deployed: float, threshold: float | None) -> None:
    prediction = explanation("a", labels=["x"], before=[probability], multilabel=True, deployed=[deployed]).prediction
    assert Workspace("en", firmness=0.75).arguments(prediction)["threshold"] == threshold


def test_a_class_short_of_its_threshold_can_be_aimed_at() -> None:
    assert contrasts(explanation("a", labels="AB", before=(0.2, 0.8), deployed=(None, 0.9)).prediction) == ["B"]


def test_a_word_has_one_mark_and_a_second_click_takes_it_off() -> None:
    text, dull, film = "a dull film", Span(2, 6), Span(7, 11)
    both = Steering().clicked(text, Span(2, 11), "locked")
    assert both == Steering(locked=(dull, film))
    assert both.clicked(text, dull, "only") == Steering(locked=(film,), only=(dull,))
    assert both.clicked(text, dull, "locked") == Steering(locked=(film,))


def test_clicked_words_follow_a_small_change_of_the_text_and_phrases_any() -> None:
    space = Workspace("en", text="The dull plot of this film")
    space.steer(locked=(Span(4, 8), Span(22, 26)), phrases=("plot",), unlike=(edit(space.text, "x"),))
    space.change(text="The really very good plot of this film")
    assert ([span.of(space.text) for span in space.steering.locked], space.steering.unlike) == (["film"], ())
    space.change(text="Quite another film")
    assert space.steering == Steering(phrases=("plot",))


def test_thresholds_keep_the_question_and_follow_their_labels() -> None:
    space = Workspace("en")
    space.change(text=space.samples[1].text, contrast="A")
    space.relabel({"A": 0.9, "B": None})
    assert (space.text, space.contrast) == (space.samples[1].text, "A")
    space.relabel({"A": 0.9, "B": None}, "BA")
    assert (space.models.labels, space.models.thresholds) == (("B", "A"), (("B", 0.9),))
    space.fix(Fixed("Which?", ("one", "other")))
    assert space.models.thresholds == ()
