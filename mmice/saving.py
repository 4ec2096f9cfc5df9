"""Save loaded models, with their label names, kind and thresholds, as a preset."""

from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import regex

from mmice.choice import ModelChoice
from mmice.errors import InputError
from mmice.presets import CARD_FILE, Preset, model_in, preset_folders, user_presets
from mmice.storage import private_folder, write_whole, writing
lazy from mmice.checkpoint import Checkpoint
lazy from mmice.explainer import Explainer
lazy from mmice.hub import OnDownload
lazy from mmice.training.output import copy_model


def check_new_name(name: str, home: Path | None = None) -> None:
    if not regex.fullmatch(r"\w([\w -]{0,58}\w)?", name):
        raise InputError("Give the preset a name of up to 60 letters, digits, spaces and hyphens.")
    if name.casefold() in map(str.casefold, preset_folders(home)) or (user_presets(home) / name).exists():
        raise InputError(f"There is already a preset called {name}. Choose another name.")


def _check_savable(choice: ModelChoice) -> None:
    if choice.function:
        raise InputError("A preset never holds code, so a function cannot be saved as one. Keep using --function.")
    if choice.fixed:
        raise InputError("A preset does not hold a fixed part. Save it without one, and give that with each question.")


def save_preset(
    name: str,
    choice: ModelChoice,
    home: Path | None = None,
    loaded: Explainer | None = None,
    on_download: OnDownload | None = None,
) -> Path:
    """The new preset's folder, which appears whole or not at all. `loaded` spares loading the choice again.

    Models in folders are copied in, so that the preset outlasts them and can be handed on. Hub names stay names.
    """
    check_new_name(name, home)
    _check_savable(choice)
    explainer = loaded or choice.load(on_download)
    old, folder = explainer.preset, private_folder(user_presets(home)) / name
    predictor = old.locate(old.predictor) if old else model_in(str(choice.predictor), "predictor")
    own_editor = old.locate(old.editor) if old and old.editor else None
    editor = model_in(choice.editor, "editor") if choice.editor else own_editor
    with writing(folder), TemporaryDirectory(dir=folder.parent, prefix=".") as hidden:
        draft = private_folder(Path(hidden) / name)
        replace(
            old or Preset(draft, predictor),
            folder=draft,
            predictor=_carry(predictor, draft / "predictor"),
            editor=editor and _carry(editor, draft / "editor"),
            language=choice.language or (old.language if old else None),
            labels=explainer.labels,
            multilabel=explainer.multilabel,
            thresholds={label: one for label, one in zip(explainer.labels, explainer.thresholds, strict=False) if one},
        ).save()
        if old and (old.folder / CARD_FILE).is_file():
            write_whole(draft / CARD_FILE, (old.folder / CARD_FILE).read_bytes())
        draft.rename(folder)
    return folder


def _carry(model: str, place: Path) -> str:
    """What the preset calls the model."""
    if not Path(model).expanduser().is_dir():
        return model

    copy_model(Checkpoint.open(model), private_folder(place))
    return place.name
