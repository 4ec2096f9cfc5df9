"""Files that each release wrote must always open, and damaged ones must be refused. Never rewrite tests/formats/."""

import json
from functools import reduce
from operator import getitem
from pathlib import Path

import pytest

from mmice import Change, Explanation, Fixed, InputError, Span, explanation, presets
from mmice.i18n import Translator
from mmice.limits import MAX_DESCRIPTION_BYTES, MAX_EXPLANATION_BYTES
from mmice.presets import load_preset
from mmice.views import compare, edits, steps

FORMATS = Path(__file__).with_name("formats")
CANDIDATE = "trace.0.levels.0.candidates.0"
HALF = "\ud83d"  # of a character: JSON can spell it, but nothing can show or save it


def changed(file, place, value):
    saved = json.loads((FORMATS / file).read_bytes())
    *above, last = (int(step) if step.isdigit() else step for step in place.split("."))
    reduce(getitem, above, saved)[last] = value
    return json.dumps(saved).replace('"1e999"', "1e999")


@pytest.mark.parametrize("version", range(1, explanation.FORMAT_VERSION + 1))
def test_an_explanation_of_each_format_opens_and_is_shown(version):
    content, t = (FORMATS / f"explanation-{version}.json").read_bytes(), Translator()
    assert json.loads(content)["format_version"] == version
    saved = Explanation.from_json(content)
    new = "amazing" if version == 1 else "beautiful"
    assert (saved.text, saved.contrast) == ("The café is dull.\n\tTruly 😡", "POSITIVE")
    assert saved.edits[0].changes == (Change(12, 16, new),)
    assert new in edits.answer(saved, t)
    assert new in steps.candidate_table(saved, steps.steps(saved)[0].level, t)
    assert new in compare.metric_cards(saved, t)
    assert Explanation.from_json(saved.to_json()) == saved
    steering = (saved.options.constraints.locked, saved.prediction.threshold("POSITIVE"), saved.models.fixed)
    assert steering == (((), None, None) if version == 1 else ((Span(4, 8),), 0.8, Fixed("A review.", first=True)))


@pytest.mark.parametrize("version", range(1, presets.FORMAT_VERSION + 1))
def test_a_preset_of_each_format_opens(version):
    folder = FORMATS / f"preset-{version}"
    assert json.loads((folder / "preset.json").read_bytes())["format_version"] == version
    preset = load_preset(folder)
    assert (preset.editor, preset.labels) == ("distilbert/distilroberta-base", ("blame", "praise"))
    assert (preset.title["es"], preset.notice["en"]) == ("Cafés", "For tests.")
    assert preset.thresholds == ({} if version == 1 else {"praise": 0.8})


def test_a_newer_format_says_to_update(tmp_path):
    with pytest.raises(InputError, match="Update mmice"):
        Explanation.from_json(json.dumps({"format_version": explanation.FORMAT_VERSION + 1}))
    (tmp_path / "preset.json").write_text(json.dumps({"format_version": presets.FORMAT_VERSION + 1}))
    with pytest.raises(InputError, match="Update mmice"):
        load_preset(tmp_path)


@pytest.mark.parametrize(
    "content",
    [b"", b"null", b"[]", b"\xff\xfe{", b'{"format_version": 1', b'{"format_version": "1"}', b"[" * 100_000],
    ids=lambda content: repr(content[:24]),
)
def test_other_files_are_refused(tmp_path, content):
    with pytest.raises(InputError, match="damaged"):
        Explanation.from_json(content)
    (tmp_path / "preset.json").write_bytes(content)
    with pytest.raises(InputError, match="damaged"):
        load_preset(tmp_path)


def test_files_past_the_limits_are_refused(tmp_path):
    with pytest.raises(InputError, match="at most 50 MB"):
        Explanation.from_json(bytes(MAX_EXPLANATION_BYTES + 1))
    (tmp_path / "preset.json").write_text(changed("preset-2/preset.json", "title.en", "x" * MAX_DESCRIPTION_BYTES))
    with pytest.raises(InputError):
        load_preset(tmp_path)


# Fuzzing found that each of these opened, and then broke a page or could not be saved again.
@pytest.mark.parametrize(
    ("place", "value"),
    [
        ("prediction.labels.0", HALF),
        ("models.predictor.name", HALF),
        (f"{CANDIDATE}.changes.0.new", HALF),
        ("prediction.read.start", -1),
        ("prediction.read.end", 10**9),
        (f"{CANDIDATE}.changes.0.start", -1),
        (f"{CANDIDATE}.changes.0.end", 2),
        ("edits", []),
        ("edits.0.margin", float("nan")),
        ("pool.0.scores.mauve", float("inf")),
        ("trace.0.levels.0.high", "1e999"),
    ],
    ids=ascii,
)
def test_a_damaged_explanation_is_refused_without_quoting_it(place, value):
    with pytest.raises(InputError, match="damaged") as refusal:
        Explanation.from_json(changed("explanation-2.json", place, value))
    assert "café" not in f"{refusal.value}{refusal.value.__cause__}"


def test_thresholds_that_are_all_unset_are_shown():
    saved = Explanation.from_json(changed("explanation-2.json", "prediction.thresholds.1", None))
    assert "beautiful" in edits.answer(saved, Translator())


@pytest.mark.parametrize(
    ("place", "value"),
    [
        ("predictor", " "),
        ("predictor", "x" * 5000),
        ("predictor", "../.."),
        ("editor", "/etc"),
        ("title.en", HALF),
        ("labels.0", HALF),
        ("thresholds.praise", 1.5),
        ("thresholds.praise", float("nan")),
    ],
    ids=lambda value: ascii(value)[:20],
)
def test_a_damaged_preset_is_refused(tmp_path, place, value):
    (tmp_path / "preset.json").write_text(changed("preset-2/preset.json", place, value))
    with pytest.raises(InputError, match="damaged"):
        load_preset(tmp_path)
