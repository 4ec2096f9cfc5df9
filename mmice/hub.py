"""Find a model's files: in a folder, in the local cache or, the first time, on the Hugging Face hub."""

import hashlib
import io
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import huggingface_hub
from huggingface_hub import constants, errors
from huggingface_hub.utils import httpx
from tqdm import tqdm

from mmice.errors import InputError
from mmice.storage import writing

_SMALL_FILES = ["*.json", "*.txt", "*.model", "README.md"]
_WEIGHTS = (["*model*.safetensors"], ["pytorch_model*.bin", "adapter_model.bin"])  # in order of preference


@dataclass(frozen=True)
class Download:
    name: str
    done: int  # bytes
    total: int


OnDownload = Callable[[Download], None]


def weight_files(folder: Path) -> list[Path]:
    found = (sorted(path for pattern in patterns for path in folder.glob(pattern)) for patterns in _WEIGHTS)
    return next(filter(None, found), [])


def model_files(folder: Path) -> list[Path]:
    """Those that loading needs."""
    return sorted({*weight_files(folder), *(path for pattern in _SMALL_FILES for path in folder.glob(pattern))})


@dataclass
class _Notebook:
    again: bool
    folders: dict[str, Path]


_notebooks: list[_Notebook] = []


@contextmanager
def noting(again: bool = False) -> Iterator[dict[str, Path]]:
    """Collects the folder of each hub model opened meanwhile, by name. With `again`, each is downloaded afresh."""
    _notebooks.append(_Notebook(again, {}))
    try:
        yield _notebooks[-1].folders
    finally:
        _notebooks.pop()


def fetch(name: str, on_download: OnDownload | None = None) -> Path:
    """The folder that holds the model. The network is used only when there is no whole copy here."""
    folder = Path(os.path.expanduser(name))  # noqa: PTH111 (these two never raise, whatever was typed)
    if os.path.isdir(folder):  # noqa: PTH112
        if not weight_files(folder):
            raise InputError(f"The folder {name} has no model weights (model.safetensors). Choose a model's folder.")
        return folder
    again = any(one.again and name not in one.folders for one in _notebooks)
    with writing(cache()), _reaching(name):
        folder = (None if again else _cached(name)) or _download(name, on_download, again)
    for notebook in _notebooks:
        notebook.folders[name] = folder
    return folder


def cache() -> Path:
    """Where downloaded models are kept."""
    return Path(constants.HF_HUB_CACHE).expanduser().resolve()


@contextmanager
def _reaching(name: str) -> Iterator[None]:
    try:
        yield
    except errors.HFValidationError as error:
        raise InputError(f"There is no folder {name}, and it is not a hub name such as owner/model.") from error
    except (httpx.HTTPError, errors.DryRunError, errors.LocalEntryNotFoundError, errors.OfflineModeIsEnabled) as error:
        refusal = error if isinstance(error, errors.HfHubHTTPError) else error.__cause__
        if isinstance(refusal, errors.HfHubHTTPError) and refusal.response.status_code in (401, 403, 404):
            raise InputError(
                f"There is no folder {name}, and the Hugging Face hub does not give out a model of that name "
                f"(HTTP {refusal.response.status_code}). Check the spelling; a private model needs `hf auth login`."
            ) from error
        raise InputError(
            f"{name} is not on this computer, and the Hugging Face hub cannot be reached. Connect to the internet "
            "for its first use, give the model's folder, or carry it here with `mmice fetch`."
        ) from error


def _snapshot(name: str, weights: list[str], **how: Any) -> Any:
    return huggingface_hub.snapshot_download(name, allow_patterns=_SMALL_FILES + weights, ignore_patterns="*/*", **how)


def _cached(name: str) -> Path | None:
    for weights in _WEIGHTS:
        with suppress(errors.LocalEntryNotFoundError, errors.IncompleteSnapshotError):
            folder = Path(_snapshot(name, weights, local_files_only=True))
            if any(path.match(pattern) for path in weight_files(folder) for pattern in weights):
                return folder
    return None


def _download(name: str, on_download: OnDownload | None, again: bool) -> Path:
    # The calls below have no time limit, and a firewall that drops packets would leave them waiting.
    huggingface_hub.HfApi().model_info(name, timeout=constants.HF_HUB_ETAG_TIMEOUT)
    total = 0

    class Reporting(tqdm):
        def __init__(self, *args: Any, **options: Any) -> None:
            super().__init__(*args, **{**options, "file": io.StringIO(), "disable": False})

        def display(self, *_: Any, **__: Any) -> None:
            # A bar also shows itself when it is collected, which can be long after a download that failed.
            if on_download and total and self.unit == "B" and self.n:
                on_download(Download(name, min(int(self.n), total), total))

    for weights in _WEIGHTS:
        files = _snapshot(name, weights, dry_run=True, force_download=again, tqdm_class=Reporting)
        if any(Path(file.filename).match(pattern) for file in files for pattern in weights):
            total = sum(file.file_size for file in files if file.will_download)
            if on_download:
                on_download(Download(name, 0, total))
            try:
                folder = Path(_snapshot(name, weights, force_download=again, tqdm_class=Reporting))
            except (httpx.HTTPError, OSError, RuntimeError) as error:  # the last is how the Xet client fails
                if getattr(error, "errno", None):  # the disk's
                    raise
                raise InputError(
                    f"The download of {name} was interrupted. Check the connection and the free disk space, and "
                    "try again: the files that arrived whole are kept."
                ) from error
            finally:
                size, total = total, 0
            if on_download:
                on_download(Download(name, size, size))
            return folder
    raise InputError(f"{name} has no PyTorch or safetensors weights. Choose another model.")


def fingerprint(*folders: Path) -> str:
    """Names the weights: equal wherever the same files are, in the hub's cache or copied out of it."""
    digest = hashlib.sha256()
    for path in (path for folder in folders for path in weight_files(folder)):
        stored = path.resolve()
        if stored.parent.name == "blobs" and len(stored.name) == 64:  # the cache names large files by their SHA-256
            digest.update(stored.name.encode())
        else:
            with stored.open("rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").hexdigest().encode())
    return digest.hexdigest()[:16]
