"""Put a trained model into a preset folder. Nothing saved is ever overwritten, so a crash cannot damage it."""

import hashlib
import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import filelock
import peft
from safetensors.torch import save

from mmice import hub
from mmice.checkpoint import ADAPTER_CONFIG, NOTES_FILE, Checkpoint
from mmice.errors import InputError
from mmice.presets import CARD_FILE, DESCRIPTION_FILE, Preset, load_preset
from mmice.storage import keep_private, private_folder, writing
from mmice.training.settings import WORK_FOLDER


@dataclass(frozen=True)
class Output:
    folder: Path
    role: str  # "predictor" or "editor"
    existing: Preset | None

    @property
    def state_file(self) -> Path:
        return self.folder / WORK_FOLDER / f"{self.role}.pt"

    def draft(self, role: str) -> Path:
        """An empty folder in which to write a model before it is published."""
        draft = self.folder / WORK_FOLDER / role
        shutil.rmtree(draft, ignore_errors=True)
        draft.mkdir()
        return draft

    def publish(self, preset: Preset) -> None:
        """Move the drafts in, and then write the description that makes them count."""
        for role in ("predictor", "editor"):
            draft = self.folder / WORK_FOLDER / role
            if draft.is_dir():
                keep_private(draft)
                shutil.rmtree(self.folder / role, ignore_errors=True)  # left by a crash at this very point
                draft.rename(self.folder / role)
        preset.save()


@contextmanager
def open_output(folder: str | Path, role: str) -> Iterator[Output]:
    """Reserve a folder for one training. Its working files go when the block ends well."""
    folder = Path(folder).expanduser().resolve()
    existing = load_preset(folder) if (folder / DESCRIPTION_FILE).is_file() else None
    resuming = (folder / WORK_FOLDER / f"{role}.pt").is_file()
    if existing and (role == "predictor" or existing.editor == role):
        raise InputError(f"{folder.name} already holds a preset with its {role}. Choose another folder or name.")
    taken = [name for name in ({role} if existing else {role, "predictor"}) if (folder / name).exists()]
    if taken and not resuming:
        raise InputError(f"{folder.name} already has a folder named {taken[0]}. Choose another folder or name.")
    with writing(folder):
        try:
            with filelock.FileLock(private_folder(folder / WORK_FOLDER) / "lock", timeout=0):
                yield Output(folder, role, existing)
        except filelock.Timeout as error:
            raise InputError(f"Another training is writing to {folder.name}. Wait for it, or stop it.") from error
    shutil.rmtree(folder / WORK_FOLDER)


def identity(*parts: object) -> str:
    """Tells whether a training is the one that was interrupted, without storing its texts."""
    return hashlib.sha256(repr(parts).encode(errors="replace")).hexdigest()


def write_adapter(model: Any, base: Checkpoint, draft: Path, notes: dict[str, Any], card: str) -> None:
    """A standard peft adapter, in half precision to keep it small."""
    config = model.peft_config["default"]
    config.inference_mode, config.base_model_name_or_path = True, _carry_base(base, draft)
    config.target_modules = sorted(config.target_modules)
    config.save_pretrained(draft)
    weights = peft.get_peft_model_state_dict(model, save_embedding_layers=False)
    halved = {name: weight.detach().cpu().half().contiguous() for name, weight in weights.items()}
    # save_file would report a full disk as an error of its own.
    (draft / "adapter_model.safetensors").write_bytes(save(halved, metadata={"format": "pt"}))
    (draft / NOTES_FILE).write_text(json.dumps(notes, ensure_ascii=False) + "\n", encoding="utf-8")
    (draft / CARD_FILE).write_text(card, encoding="utf-8")


def copy_model(checkpoint: Checkpoint, draft: Path) -> None:
    """Copy a model from this computer, and nothing else that lies in its folder."""
    source = checkpoint.adapter or checkpoint.base
    extras = [source / name for name in (NOTES_FILE, CARD_FILE, "config.json")] + list(source.glob("*.index.json"))
    for path in (*hub.weight_files(source), *filter(Path.is_file, extras)):
        shutil.copyfile(path, draft / path.name)
    if (source / "tokenizer_config.json").is_file() or not checkpoint.adapter:
        checkpoint.tokenizer().save_pretrained(draft)
    if checkpoint.adapter:
        config = json.loads((source / ADAPTER_CONFIG).read_bytes())
        config["base_model_name_or_path"] = _carry_base(checkpoint, draft)
        (draft / ADAPTER_CONFIG).write_text(json.dumps(config, indent=2), encoding="utf-8")
    keep_private(draft)


def _carry_base(checkpoint: Checkpoint, draft: Path) -> str:
    """What an adapter calls its base. One that is not on the hub is copied in, so that the preset can travel."""
    if not Path(checkpoint.base_name).expanduser().is_dir():
        return checkpoint.base_name
    (draft / "base").mkdir()
    copy_model(checkpoint.without_adapter(), draft / "base")
    return "base"
