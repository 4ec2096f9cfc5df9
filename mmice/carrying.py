"""Carry downloaded models to a computer with no network.

The folder is laid out as Hugging Face's cache is, but with plain files, since a memory stick cannot hold links.
"""

import hashlib
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import regex

from mmice import hub
from mmice.errors import InputError
from mmice.storage import replacing, writing

LIST_FILE = "SHA256SUMS"
_LINE = regex.compile(r"([0-9a-f]{64})  (models--[\w.-]+/(?:refs/main|snapshots/[0-9a-f]{40}/\w[\w. -]*))")


def pack(snapshots: Iterable[Path], folder: Path) -> None:
    """Add these models from the cache to the folder, and to its list of checksums."""
    sums = _listed(folder) if (folder / LIST_FILE).is_file() else {}
    for snapshot in snapshots:
        for path in [*hub.model_files(snapshot), snapshot.parents[1] / "refs" / "main"]:
            name = path.relative_to(hub.cache()).as_posix()
            sums[name] = _copy(path, folder / name)
    with replacing(folder / LIST_FILE) as file:
        file.write("".join(f"{digest}  {name}\n" for name, digest in sums.items()).encode())
    _open_to_others(folder / LIST_FILE)


def unpack(folder: Path) -> list[str]:
    """Check the folder's models and copy them into the cache. Returns their names."""
    sums = _listed(folder)
    # A model counts as present once its ref is, so those go last.
    refs = [name for name in sums if name.endswith("/refs/main")]
    for name in sorted(sums, key=refs.__contains__):
        if not (folder / name).is_file():
            raise InputError(f"{name} is missing from {folder.name}. Copy the whole folder again.")
        _copy(folder / name, hub.cache() / name, sums[name])
    return [name.partition("/")[0].removeprefix("models--").replace("--", "/") for name in refs]


def _listed(folder: Path) -> dict[str, str]:
    with suppress(OSError, UnicodeError):
        lines = [_LINE.fullmatch(line) for line in (folder / LIST_FILE).read_text(encoding="utf-8").splitlines()]
        if lines and all(lines):
            return {line[2]: line[1] for line in lines if line}
    raise InputError(f"{folder} has no {LIST_FILE}, or a damaged one. Make the folder with `mmice fetch --to`.")


def _copy(source: Path, target: Path, expected: str | None = None) -> str:
    with writing(target):
        target.parent.mkdir(parents=True, exist_ok=True)
    digest = hashlib.sha256()
    with replacing(target) as copy, source.open("rb") as original:
        while block := original.read(2**20):
            digest.update(block)
            copy.write(block)
        if expected and digest.hexdigest() != expected:
            raise InputError(f"{source} was damaged on the way. Copy the folder again.")
    _open_to_others(target)
    return digest.hexdigest()


def _open_to_others(path: Path) -> None:
    """These are public models, and the account that reads them may not be the one that wrote them."""
    with suppress(PermissionError):  # a memory stick's file system has no owners
        path.chmod(0o644)
