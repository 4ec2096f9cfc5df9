"""Writing to disk: for the owner alone, whole or not at all, and with a clear message when the disk refuses."""

import errno
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import mkstemp
from typing import BinaryIO

from mmice.errors import InputError

_ADVICE = {
    **dict.fromkeys((errno.ENOSPC, errno.EDQUOT), "the disk is full. Free some space and try again"),
    **dict.fromkeys(
        (errno.EACCES, errno.EPERM, errno.EROFS), "it is read-only or in use. Allow writing, or choose another place"
    ),
}


@contextmanager
def writing(place: Path) -> Iterator[None]:
    """Turns the disk's refusal into an InputError, which names the place but not the folders above it."""
    try:
        yield
    except OSError as error:
        advice = _ADVICE.get(
            error.errno or 0, f"{error.strerror or type(error).__name__}. Put that right and try again"
        )
        raise InputError(f"Cannot write to {place.name}: {advice}. Nothing already saved is lost.") from error


def private_folder(folder: Path) -> Path:
    """Make the folder and any that are missing above it, each for its owner alone. Existing ones stay as they are."""
    with writing(folder):
        for missing in reversed([one for one in (folder, *folder.parents) if not one.is_dir()]):
            missing.mkdir(mode=0o700, exist_ok=True)
    return folder


def keep_private(folder: Path) -> None:
    """Leave to its owner alone a folder whose files a library wrote."""
    for path in (folder, *folder.rglob("*")):
        with suppress(PermissionError):  # a memory stick's file system has no owners
            path.chmod(0o700 if path.is_dir() else 0o600)


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` in one step, for its owner alone. On failure the old one is as it was."""
    with writing(path):
        descriptor, draft = mkstemp(dir=path.parent, prefix=f".{path.name}.")
        try:
            with os.fdopen(descriptor, "wb") as file:
                yield file
                file.flush()
                os.fsync(descriptor)
            Path(draft).replace(path)
        finally:
            with suppress(FileNotFoundError):
                Path(draft).unlink()


def write_whole(path: Path, content: bytes) -> None:
    with replacing(path) as file:
        file.write(content)
