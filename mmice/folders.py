"""Look through this computer's folders for a model, without opening any."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import platformdirs
import psutil

from mmice.errors import InputError
from mmice.presets import DESCRIPTION_FILE
lazy from mmice.hub import weight_files

Kind = Literal["preset", "model", "folder"]


@dataclass(frozen=True)
class Entry:
    path: Path
    kind: Kind


def kind_of(folder: Path) -> Kind:
    """A model is told by its configuration and weights. Whether it is a classifier shows only when it is loaded."""
    with suppress(OSError):
        if (folder / DESCRIPTION_FILE).is_file():
            return "preset"
        if any((folder / name).is_file() for name in ("config.json", "adapter_config.json")):
            return "model" if weight_files(folder) else "folder"
    return "folder"


def inside(folder: Path) -> list[Entry]:
    """The folders in a folder, but not the hidden ones: models and presets first, and then by name."""
    try:
        paths = [path for path in folder.iterdir() if not path.name.startswith(".") and _is_folder(path)]
    except OSError as error:
        raise InputError(f"The folder {folder.name} cannot be read: {error.strerror}. Choose another.") from error
    entries = (Entry(path, kind_of(path)) for path in paths)
    return sorted(entries, key=lambda entry: (entry.kind == "folder", entry.path.name.casefold()))


def _is_folder(path: Path) -> bool:
    with suppress(OSError):
        return path.is_dir()
    return False


def places() -> dict[str, Path]:
    """Where a model that someone was handed is likely to be."""
    known = {
        "home": Path.home(),
        "downloads": platformdirs.user_downloads_path(),
        "desktop": platformdirs.user_desktop_path(),
        "documents": platformdirs.user_documents_path(),
    }
    return {name: path for name, path in known.items() if _is_folder(path)}


def drives() -> list[Path]:
    """Disks and memory sticks."""
    return sorted(filter(_is_folder, {Path(partition.mountpoint) for partition in psutil.disk_partitions()}))
