"""A training in the background, with its state on disk so that any page can follow it.

The folder holds the texts, so only its owner can read it. They are deleted when the training ends or is discarded.
"""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

import filelock

from mmice.background import Task, read_state, write_state
from mmice.choice import ModelChoice
from mmice.errors import InputError
from mmice.hub import Download
from mmice.labels import Examples
from mmice.presets import DESCRIPTION_FILE, data_folder, user_presets
from mmice.saving import check_new_name
from mmice.storage import private_folder, writing
from mmice.training.settings import WORK_FOLDER, EditorTraining, PredictorTraining, Progress, Report

State = Literal["running", "stopping", "paused", "failed", "done"]


@dataclass(frozen=True)
class Order:
    """What to train. With both settings, the editor is taught the new predictor's labels."""

    name: str  # of the preset to make
    texts: Examples | tuple[str, ...]
    predictor: PredictorTraining | None = None
    editor: EditorTraining | None = None
    models: ModelChoice = ModelChoice(None)  # the editor's predictor, unless it is the new one, and its own base
    adapt_on: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if self.models.function or self.models.fixed:
            raise InputError(
                "A preset cannot hold a function or a fixed text, so no editor can be trained for this model. "
                "Choose another model, or train a classifier too."
            )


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
    home: Path = field(default_factory=data_folder)  # or a visitor's own folder

    @property
    def task(self) -> Task:
        return Task("mmice.training.worker", self.home / "training")

    @property
    def order_file(self) -> Path:
        return self.task.folder / "order.json"

    @property
    def _news_file(self) -> Path:
        return self.task.folder / "news.json"

    def preset_folder(self, name: str) -> Path:
        return user_presets(self.home) / name

    def news(self) -> News | None:
        """None when there is no training."""
        return read_state(self._news_file, News)

    def tell(self, news: News) -> None:
        write_state(self._news_file, News, news)

    def status(self) -> tuple[State, News] | None:
        alive, news = self.task.alive, self.news()
        if news is None:
            return None
        if news.done:
            return "done", news
        if alive:
            return "stopping" if self.task.stopping else "running", news
        return "failed" if news.error else "paused", news

    def start(self, order: Order) -> None:
        with self._turn():
            check_new_name(order.name, self.home)
            if (news := self.news()) and not news.done:
                raise InputError(f"The training of {news.name} is not finished. Let it end, or discard it.")
            self.task.kill()  # one that has just finished may still be closing
            try:
                private_folder(self.task.folder)
                write_state(self.order_file, Order, order)
                self.tell(News(order.name, "predictor" if order.predictor else "editor"))
                self.task.launch()
            except InputError:
                shutil.rmtree(self.task.folder, ignore_errors=True)
                raise

    def resume(self) -> None:
        with self._turn():
            if (news := self.news()) and not news.done and not self.task.alive:
                self.tell(replace(news, download=None, error=None))
                self.task.launch()

    def discard(self) -> None:
        """Forget the training and its texts, even if its state is damaged. A model that it has finished stays."""
        with self._turn():
            self.task.kill()
            with suppress(InputError):
                if news := self.news():
                    preset = self.preset_folder(news.name)
                    finished = (preset / DESCRIPTION_FILE).is_file()
                    shutil.rmtree(preset / WORK_FOLDER if finished else preset, ignore_errors=True)
            shutil.rmtree(self.task.folder, ignore_errors=True)

    @contextmanager
    def _turn(self) -> Iterator[None]:
        with writing(self.home), filelock.FileLock(private_folder(self.home) / "training.lock", mode=0o600):
            yield
