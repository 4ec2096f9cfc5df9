"""Presets: a folder that names a predictor and an editor, and may hold their adapters."""

import json
from dataclasses import dataclass, field, fields
from functools import cache
from importlib.resources import files
from os import environ
from pathlib import Path

import platformdirs
from pydantic import TypeAdapter

from mmice.errors import InputError
from mmice.limits import MAX_DESCRIPTION_BYTES
from mmice.storage import write_whole

DEFAULT_PRESET = "reviews"
FORMAT_VERSION = 2  # 2 added thresholds
DESCRIPTION_FILE = "preset.json"
CARD_FILE = "README.md"


@dataclass(frozen=True)
class Sample:
    text: str
    title: dict[str, str]  # by interface language
    contrast: str | None = None  # where its lesson is not about the default one


@dataclass(frozen=True)
class Preset:
    folder: Path
    predictor: str  # a hub name, or a folder inside this one
    editor: str | None = None
    language: str | None = None
    labels: tuple[str, ...] | None = None
    multilabel: bool | None = None
    title: dict[str, str] = field(default_factory=dict)  # these three by interface language; they may be empty
    description: dict[str, str] = field(default_factory=dict)
    notice: dict[str, str] = field(default_factory=dict)  # to be shown wherever the preset is used
    sensitive: bool = False  # its samples and edits may be hateful
    thresholds: dict[str, float] = field(default_factory=dict)  # at which the predictor is deployed, by label

    @property
    def name(self) -> str:
        return self.folder.name

    @property
    def card(self) -> str:
        """The preset's own card, then those that training wrote for its models."""
        paths = (self.folder / part / CARD_FILE for part in ("", "predictor", "editor"))
        return "\n".join(path.read_text(encoding="utf-8", errors="replace") for path in paths if path.is_file())

    @property
    def samples(self) -> tuple[Sample, ...]:
        """The few texts for the first screen. Only bundled presets have them."""
        if self.folder.parent != resources() / "models":
            return ()
        by_preset = json.loads((resources() / "sample_data" / "first_screen.json").read_bytes())
        return tuple(Sample(**sample) for sample in by_preset[self.name])

    def locate(self, model: str) -> str:
        """The folder of a model that the preset holds, or else the hub name as it is."""
        return str(self.folder / model) if (self.folder / model).is_dir() else model

    def save(self) -> None:
        described = {one.name: getattr(self, one.name) for one in fields(self) if one.name != "folder"}
        saved = json.dumps({"format_version": FORMAT_VERSION, **described}, indent=2, ensure_ascii=False)
        write_whole(self.folder / DESCRIPTION_FILE, f"{saved}\n".encode())


def resources() -> Path:
    """The folder with app.py, models/ and sample_data/: the checkout, or its copy in an installed wheel."""
    checkout = Path(__file__).resolve().parent.parent
    return (
        checkout
        if (checkout / "models" / DEFAULT_PRESET).is_dir()
        else Path(str(files("mmice_files") / "app.py")).parent
    )


def data_folder() -> Path:
    """Where the user's own presets and training runs are kept. MMICE_HOME overrides it."""
    return Path(environ.get("MMICE_HOME") or platformdirs.user_data_path("mmice", appauthor=False))


def user_presets(home: Path | None = None) -> Path:
    """`home` stands in for the data folder where each visitor has their own."""
    return (home or data_folder()) / "presets"


def preset_folders(home: Path | None = None) -> dict[str, Path]:
    """By name: the default, the other bundled presets, then the user's own."""
    found: dict[str, Path] = {DEFAULT_PRESET: resources() / "models" / DEFAULT_PRESET}
    for root in (resources() / "models", user_presets(home)):
        for path in sorted(root.glob(f"[!.]*/{DESCRIPTION_FILE}")):
            found.setdefault(path.parent.name, path.parent)
    return found


def model_in(name: str | Path, role: str) -> str:
    """A model's name as given or, where it names a preset's folder, that preset's "predictor" or "editor"."""
    if not (Path(name).expanduser() / DESCRIPTION_FILE).is_file():
        return str(name)
    preset = load_preset(Path(name))
    if not getattr(preset, role):
        raise InputError(f"The preset {preset.name} has no {role} of its own. Choose another.")
    return preset.locate(getattr(preset, role))


def _checked(preset: Preset) -> Preset:
    """Whoever made the preset must not be able to point at this computer's other folders."""
    for model in (preset.predictor, preset.editor or "editor"):
        if not 0 < len(model.strip()) < 200 or Path(model).anchor or model[0] == "~" or ".." in Path(model).parts:
            raise ValueError
    if not all(0 < threshold < 1 for threshold in preset.thresholds.values()):
        raise ValueError
    return preset


def load_preset(name: str | Path, home: Path | None = None) -> Preset:
    """A preset by name or folder."""
    known = preset_folders(home)
    folder = known.get(name) if isinstance(name, str) else None
    folder = folder or Path(name).expanduser().resolve()
    path = folder / DESCRIPTION_FILE
    if not path.is_file():
        raise InputError(f"There is no preset {str(name)!r}. Choose one of {', '.join(known)}, or a preset's folder.")
    try:
        with path.open("rb") as file:
            described = json.loads(file.read(MAX_DESCRIPTION_BYTES))
        if described["format_version"] <= FORMAT_VERSION:
            json.dumps(described, ensure_ascii=False).encode()  # no half of a character
            return _checked(_adapter().validate_python({**described, "folder": folder}))
    except (OSError, ValueError, KeyError, TypeError, RecursionError) as error:
        raise InputError(f"The preset {folder.name} has a damaged {DESCRIPTION_FILE}. Copy it again.") from error
    raise InputError(f"The preset {folder.name} was made by a newer version. Update mmice to open it.")


@cache
def _adapter() -> TypeAdapter[Preset]:
    return TypeAdapter(Preset)
