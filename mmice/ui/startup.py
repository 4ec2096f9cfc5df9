"""The models that `mmice app` was started with. Only this way can a Python function become the app's predictor."""

from dataclasses import replace
from pathlib import Path

from mmice.choice import ModelChoice
from mmice.errors import InputError
from mmice.presets import load_preset, preset_folders

_models = ModelChoice()


def models() -> ModelChoice:
    """What a new tab starts with."""
    return _models


def offer(choice: ModelChoice) -> None:
    """Refuse what is wrong at a glance. The rest shows in the app, which is drawn before the models load."""
    global _models
    if choice.preset:
        folder = load_preset(choice.preset).folder
        choice = replace(choice, preset=folder.name if preset_folders().get(folder.name) == folder else str(folder))
    if choice.function:
        if not choice.labels:
            raise InputError("A function needs --labels: a name for each of its columns, in their order.")
        source, _, name = choice.function.rpartition(":")
        if source.endswith(".py"):
            if not Path(source).is_file():
                raise InputError(f"There is no file {source}. Give the function as FILE.py:NAME.")
            # An audit may be resumed from another folder.
            choice = replace(choice, function=f"{Path(source).resolve()}:{name}")
    _models = choice
