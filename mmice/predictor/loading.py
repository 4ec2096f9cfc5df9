"""Load the predictor that a preset or a name stands for."""

from collections.abc import Sequence
from pathlib import Path

from mmice.checkpoint import Checkpoint
from mmice.errors import InputError
from mmice.hub import OnDownload
from mmice.predictor.huggingface import HuggingFacePredictor
from mmice.presets import DEFAULT_PRESET, Preset, load_preset, model_in


def load_predictor(
    preset: str | Path | None,
    predictor: str | Path | None,
    labels: Sequence[str] | None,
    multilabel: bool | None,
    on_download: OnDownload | None,
) -> tuple[HuggingFacePredictor, Checkpoint, Preset | None]:
    if preset and predictor:
        raise InputError("Name a preset or a predictor, not both.")
    if predictor:
        chosen, name = None, model_in(predictor, "predictor")
    else:
        chosen = load_preset(preset or DEFAULT_PRESET)
        name = chosen.locate(chosen.predictor)
        labels, multilabel = labels or chosen.labels, chosen.multilabel if multilabel is None else multilabel
    checkpoint = Checkpoint.open(name, on_download)
    return HuggingFacePredictor(checkpoint, labels, multilabel), checkpoint, chosen
