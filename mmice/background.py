"""Long work in a low-priority process of its own. Trainings and audits share one place, so one runs at a time."""

import os
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from threading import Event, Thread
from typing import TypeForm

import filelock
import psutil
from pydantic import TypeAdapter

from mmice.errors import InputError
from mmice.logs import withhold_error_messages
from mmice.presets import data_folder
from mmice.storage import private_folder, write_whole, writing


class Busy(InputError):
    """Other long work is running. It may be another visitor's, so the message does not name it."""


@dataclass(frozen=True)
class Task:
    """`python -m module folder`. It outlives the page and the server, and reports through files in its folder."""

    module: str
    folder: Path

    def launch(self) -> None:
        """Start the process or, if it is running already, tell it that there may be more to do."""
        with _turn():
            if self.alive:
                write_whole(self._more_file, b"")
                return
            if is_busy():
                raise Busy("Another training or audit is running. Wait for it to end, or stop it, and try again.")
            self._stop_file.unlink(missing_ok=True)
            self._more_file.unlink(missing_ok=True)
            process = psutil.Popen(
                [sys.executable, *self._arguments],
                stdin=subprocess.DEVNULL,
                # Threads that spin while they wait would take the processor from the user's searches.
                env={**os.environ, "OMP_WAIT_POLICY": "PASSIVE"},
                start_new_session=True,
            )
            try:
                write_state(_record(), tuple[int, list[str]], (process.pid, self._arguments))
            except InputError:
                process.kill()  # nothing could follow or stop it
                raise

    @property
    def alive(self) -> bool:
        """Ask this before reading its files, so that they cannot be older than the process's end."""
        return self._process() is not None

    @property
    def stopping(self) -> bool:
        return self._stop_file.exists()

    def stop(self) -> None:
        """Ask it to save its state and end."""
        write_whole(self._stop_file, b"")

    def kill(self) -> None:
        """End it now, with any workers that it started."""
        with suppress(psutil.NoSuchProcess):
            if process := self._process():
                family = [process, *process.children(recursive=True)]
                for member in family:
                    with suppress(psutil.NoSuchProcess):
                        member.kill()
                psutil.wait_procs(family, timeout=5)

    def begin(self) -> Event:
        """For the process itself to call first: it gives way to searches, and hears of `stop` through the event."""
        withhold_error_messages()
        # Not the lowest priority, at which it would stand still while any other program was busy.
        process = psutil.Process()
        process.nice(getattr(psutil, "BELOW_NORMAL_PRIORITY_CLASS", None) or min(process.nice() + 10, 19))
        stop = Event()

        def listen() -> None:
            while not self.stopping:
                time.sleep(0.2)
            stop.set()

        Thread(target=listen, daemon=True).start()
        return stop

    def retire(self) -> bool:
        """For the process to call when its work is done. False if `launch` was called meanwhile, so look again.

        Python takes seconds to close with torch loaded, and a `launch` in that time must start a new process.
        """
        with _turn():
            more = self._more_file.exists()
            (self._more_file if more else _record()).unlink(missing_ok=True)
            return not more

    @property
    def _more_file(self) -> Path:
        return self.folder / "more"

    @property
    def _stop_file(self) -> Path:
        return self.folder / "stop"

    @property
    def _arguments(self) -> list[str]:
        return ["-P", "-m", self.module, str(self.folder)]

    def _process(self) -> psutil.Process | None:
        running = _running()
        return running[0] if running and running[1] == self._arguments else None


def is_busy() -> bool:
    """Whether any training or audit is running in the background."""
    return _running() is not None


@contextmanager
def _turn() -> Iterator[None]:
    with writing(data_folder()), filelock.FileLock(private_folder(data_folder()) / "background.lock", mode=0o600):
        yield


def _record() -> Path:
    return data_folder() / "background.json"


def _running() -> tuple[psutil.Process, list[str]] | None:
    # After a restart, the number can belong to another program.
    with suppress(psutil.Error, InputError):
        if known := read_state(_record(), tuple[int, list[str]]):
            process = psutil.Process(known[0])
            return (process, known[1]) if process.cmdline()[1:] == known[1] else None
    return None


def read_state[T](path: Path, kind: TypeForm[T]) -> T | None:
    """What `write_state` wrote, or None if there is no such file."""
    try:
        return TypeAdapter(kind).validate_json(path.read_bytes())
    except FileNotFoundError, NotADirectoryError:
        return None
    except OSError as error:
        raise InputError(f"{path.name} in {path.parent.name} cannot be read: {error.strerror}.") from error
    except ValueError:
        # Not chained: the parser's own message quotes the file.
        raise InputError(f"{path.name} in {path.parent.name} is damaged, or from another version.") from None


def write_state[T](path: Path, kind: TypeForm[T], value: T) -> None:
    write_whole(path, TypeAdapter(kind).dump_json(value))
