"""Saved lessons show what they claim."""

import json
from dataclasses import replace

import pytest

from mmice import Explainer, Explanation, InputError, lessons
from mmice.cli import main
from mmice.i18n import LANGUAGES, Translator
from mmice.presets import resources
from mmice.tables import read_table
from mmice.views import learn

FOLDER = resources() / "sample_data" / "lessons"


def bundled(kind):
    return lessons.load(FOLDER / "reviews" / f"{kind}.json")


@pytest.mark.parametrize("kind", lessons.KINDS)
@pytest.mark.parametrize("preset", ["reviews", "radiologia"])
def test_each_bundled_lesson_opens_and_is_of_a_bundled_text(kind, preset, home):
    path = lessons.shelf(home)[kind][preset]
    lesson = lessons.load(path)
    assert lesson.explanation == Explanation.from_json(path.read_bytes())
    assert lesson.explanation.models.preset == preset
    assert lesson.explanation.text in read_table(FOLDER / f"{preset}.csv").texts()
    for t in map(Translator, LANGUAGES):
        assert "{" not in learn.finding(lesson, t)
        for slide in set(learn.SLIDES) - {"attribute"}:
            assert "mm-text" in learn.slide(slide, lesson.explanation, t)
            assert t(f"slide_title.{slide}") in learn.slide_heading(slide, lesson.explanation, t)


def test_a_lesson_that_does_not_show_its_claim_fails_the_check():
    rounds, attributions, metrics = map(bundled, lessons.KINDS)
    normal, _ = attributions.evidence.attributions
    agreeing = replace(attributions.evidence, attributions=(normal, replace(normal, method="inverse")))
    others = [edit for edit in metrics.explanation.pool if edit == metrics.explanation.best("cosine")]
    assert not replace(rounds, explanation=replace(rounds.explanation, trace=rounds.explanation.trace[-1:])).holds
    assert not replace(rounds, explanation=replace(rounds.explanation, edits=())).holds
    assert not replace(attributions, evidence=agreeing).holds
    assert not replace(metrics, explanation=replace(metrics.explanation, pool=tuple(others))).holds


def test_a_misnamed_or_damaged_file_is_refused(tmp_path):
    path = lessons.save(replace(bundled("metrics"), kind="rounds"), tmp_path)
    with pytest.raises(InputError, match="does not show"):
        lessons.load(path)
    path.write_text(json.dumps(json.loads(path.read_bytes()) | {"evidence": 3}), encoding="utf-8")
    with pytest.raises(InputError, match="damaged"):
        lessons.load(path)


def test_the_command_saves_only_what_it_finds(explainer, tmp_path, home, monkeypatch, capsys):
    monkeypatch.setattr(Explainer, "load", lambda *_, **__: explainer)
    file = tmp_path / "own.csv"
    file.write_text("text\nThe film is dull.\n", encoding="utf-8")
    assert main(["lessons", str(file), "--only", "rounds"]) == 1
    assert "no text of up to 80 words shows" in capsys.readouterr().err
    assert not home.exists()

    file.write_text("text\nThe film is dull.\n" + "The film is bad and awful and terrible.\n", encoding="utf-8")
    assert main(["lessons", str(file), "--only", "rounds"]) == 0
    assert len(lessons.load(lessons.shelf(home)["rounds"]["own"]).explanation.trace) > 1
    assert main(["lessons", str(file), "--only", "luck"]) == 2
