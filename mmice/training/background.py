"""One training at a time, in a low-priority process of its own, with its state on disk so that any page can follow it.

The folder holds the texts, so only its owner can read it. They are deleted when the training ends or is discarded.
"""

import os
import shutil
import subprocess
import sys
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, TypeVar

import filelock
import psutil
import regex
from pydantic import TypeAdapter

from mmice.errors import InputError
from mmice.hub import Download
from mmice.labels import Examples
from mmice.presets import DESCRIPTION_FILE, data_folder, preset_folders, user_presets
from mmice.training.settings import WORK_FOLDER, EditorTraining, PredictorTraining, Progress, Report

T = TypeVar("T")
State = Literal["running", "stopping", "paused", "failed", "done"]


@dataclass(frozen=True)
class Order:
    """What to train. With both settings, the editor is taught the new predictor's labels."""

    name: str  # of the preset to make
    texts: Examples | tuple[str, ...]
    predictor: PredictorTraining | None = None
    editor: EditorTraining | None = None
    models: dict[str, Any] = field(default_factory=dict)  # for the editor, as train_editor names them
    adapt_on: tuple[str, ...] = ()


@dataclass(frozen=True)
class News:
    """What the training's process has to tell."""

    name: str
    role: Literal["predictor", "editor"]  # being trained
    seconds_later: float = 0  # the budget of what is trained after it
    progress: Progress | None = None
    download: Download | None = None
    report: Report | None = None
    error: str | None = None
    done: bool = False


@dataclass(frozen=True)
class Background:
    folder: Path = field(default_factory=lambda: data_folder() / "training")

    @property
    def order_file(self) -> Path:
        return self.folder / "order.json"

    @property
    def stop_file(self) -> Path:
        return self.folder / "stop"

    def order(self) -> Order:
        return TypeAdapter(Order).validate_json(self.order_file.read_bytes())

    def news(self) -> News | None:
        """None when there is no training."""
        return _read(self.folder / "news.json", News)

    def tell(self, news: News) -> None:
        _write(self.folder / "news.json", News, news)

    def status(self) -> tuple[State, News] | None:
        alive = self._process() is not None  # asked first, so that the news cannot be older than the process's end
        news = self.news()
        if news is None:
            return None
        if news.done:
            return "done", news
        if alive:
            return "stopping" if self.stop_file.exists() else "running", news
        return "failed" if news.error else "paused", news

    def start(self, order: Order) -> None:
        _check_name(order.name)
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with self._turn():
            if (news := self.news()) and not news.done:
                raise InputError(f"The training of {news.name} is not finished. Let it end, or discard it.")
            _write(self.order_file, Order, order)
            self._launch(News(order.name, "predictor" if order.predictor else "editor"))

    def resume(self) -> None:
        with self._turn():
            if (news := self.news()) and not news.done and not self._process():
                self._launch(News(news.name, news.role, news.seconds_later, news.progress, report=news.report))

    def stop(self) -> None:
        """Ask the training to save its state and end."""
        self.stop_file.touch()

    def discard(self) -> None:
        """Forget the training and its texts. A model that it has finished stays."""
        with self._turn():
            if process := self._process():
                with suppress(psutil.NoSuchProcess):
                    process.kill()
                    process.wait()
            if news := self.news():
                preset = user_presets() / news.name
                finished = (preset / DESCRIPTION_FILE).is_file()
                shutil.rmtree(preset / WORK_FOLDER if finished else preset, ignore_errors=True)
            shutil.rmtree(self.folder, ignore_errors=True)

    def _turn(self) -> filelock.BaseFileLock:
        return filelock.FileLock(self.folder.with_suffix(".lock"))

    def _launch(self, news: News) -> None:
        self.stop_file.unlink(missing_ok=True)
        self.tell(news)
        process = psutil.Popen(
            [sys.executable, "-P", "-m", "mmice.training.worker", str(self.folder)],
            stdin=subprocess.DEVNULL,
            # Threads that spin while they wait would take the processor from the user's searches.
            env={**os.environ, "OMP_WAIT_POLICY": "PASSIVE"},
            start_new_session=True,
        )
        _write(self.folder / "process.json", tuple[int, list[str]], (process.pid, list(process.args)[1:]))

    def _process(self) -> psutil.Process | None:
        # After a restart, the number can belong to another program.
        with suppress(psutil.Error):
            if known := _read(self.folder / "process.json", tuple[int, list[str]]):
                process = psutil.Process(known[0])
                return process if process.cmdline()[1:] == known[1] else None
        return None


def _check_name(name: str) -> None:
    if not regex.fullmatch(r"\w([\w -]{0,58}\w)?", name):
        raise InputError("Give the preset a name of up to 60 letters, digits, spaces and hyphens.")
    if name.casefold() in map(str.casefold, preset_folders()) or (user_presets() / name).exists():
        raise InputError(f"There is already a preset called {name}. Choose another name.")


def _read(path: Path, kind: type[T]) -> T | None:
    try:
        return TypeAdapter(kind).validate_json(path.read_bytes())
    except FileNotFoundError:
        return None


def _write(path: Path, kind: type[T], value: T) -> None:
    draft = path.with_suffix(".part")
    draft.write_bytes(TypeAdapter(kind).dump_json(value))
    draft.replace(path)
