"""Saving models as a preset, and finding them in folders."""

import errno
import shutil

import pytest
import tiny

from mmice import Explainer, InputError, folders
from mmice.choice import ModelChoice
from mmice.cli import main
from mmice.presets import load_preset, preset_folders
from mmice.saving import save_preset

TEXT = "The film is dull."


def test_a_preset_answers_as_it_was_saved_when_the_models_folder_is_gone(tmp_path, masked, home, capsys):
    handed = tiny.classifier(tmp_path / "handed", num_labels=3, initializer_range=0.3)
    expected = Explainer.load(predictor=handed, labels="abc", multilabel=True).with_thresholds({"b": 0.2}).predict(TEXT)
    said = ["--labels", "a", "b", "c", "--multilabel", "--deployed", "b=0.2", "--editor", str(masked)]
    assert main(["save-preset", "mine", "--predictor", str(handed), *said]) == 0
    assert capsys.readouterr().out.strip() == str(home / "presets" / "mine")
    shutil.rmtree(handed)
    moved = shutil.move(home / "presets" / "mine", tmp_path / "elsewhere")
    assert Explainer.load(moved).predict(TEXT) == expected
    assert (load_preset(moved).editor, moved.stat().st_mode & 0o077) == ("editor", 0)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["../out"], "letters, digits"),
        (["Reviews"], "already a preset"),
        (["mine", "--function", "model.py:predict"], "never holds code"),
        (["mine", "--fixed", "It is good."], "fixed part"),
    ],
)
def test_what_cannot_be_a_preset_is_refused(arguments, message, home, capsys):
    assert main(["save-preset", *arguments]) == 2
    assert message in capsys.readouterr().err
    assert not home.exists()


def test_a_full_disk_leaves_no_half_preset(sentiment, home, monkeypatch):
    def refuse(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(shutil, "copyfile", refuse)
    with pytest.raises(InputError, match="disk is full"):
        save_preset("mine", ModelChoice(None, str(sentiment)))
    assert "mine" not in preset_folders()
    assert list((home / "presets").iterdir()) == []


def test_models_and_presets_are_told_from_other_folders(tmp_path, sentiment):
    shutil.copytree(sentiment, tmp_path / "z model")
    for file in ("a project/config.json", "y preset/preset.json", ".hidden/config.json"):
        (tmp_path / file).parent.mkdir()
        (tmp_path / file).write_text("{}")
    found = [(entry.path.name, entry.kind) for entry in folders.inside(tmp_path)]
    assert found == [("y preset", "preset"), ("z model", "model"), ("a project", "folder")]
    with pytest.raises(InputError, match="cannot be read"):
        folders.inside(tmp_path / "gone")
