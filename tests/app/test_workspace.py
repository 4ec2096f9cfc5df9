from dataclasses import replace

import pytest
from made_up import explanation

from mmice.choice import ModelChoice
from mmice.presets import load_preset, resources
from mmice.ui.jobs import Job
from mmice.ui.workspace import KEPT_RESULTS, Results, Workspace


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
