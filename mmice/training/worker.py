"""The process that carries out a background training."""

import logging
import sys
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from mmice.background import read_state
from mmice.errors import InputError
from mmice.labels import Examples
from mmice.presets import DESCRIPTION_FILE, load_preset
from mmice.training.background import Background, News, Order
from mmice.training.settings import Stopped
lazy from mmice.training.editor import train_editor
lazy from mmice.training.predictor import train_predictor


class Worker:
    def __init__(self, background: Background, news: News) -> None:
        self._background, self._news, self._stop = background, news, background.task.begin()

    def run(self) -> None:
        try:
            self._train()
        except Stopped:
            return
        except InputError as error:
            self._tell(error=str(error))
        except Exception as error:
            logging.getLogger(__name__).exception("A training failed")
            self._tell(error=f"Training failed ({type(error).__name__}). Resume it, or try a smaller model.")
        else:
            self._background.order_file.unlink()
            progress = self._news.progress
            self._tell(done=True, progress=progress and replace(progress, samples=()))

    def _tell(self, **fields: Any) -> None:
        self._news = replace(self._news, **fields)
        self._background.tell(self._news)

    def _report(self, **fields: Any) -> None:
        with suppress(InputError):  # Windows refuses while a page is reading the file; the next report will do
            self._tell(**fields)

    def _train(self) -> None:
        order = read_state(self._background.order_file, Order)
        if order is None:
            raise InputError("The training's texts are gone. Discard it, and start again.")
        out, models = self._background.preset_folder(order.name), order.models
        hooks: dict[str, Any] = {
            "on_progress": lambda progress: self._report(progress=progress, download=None),
            "on_download": lambda download: self._report(download=download),
            "stop": self._stop,
        }
        if order.predictor and not (out / DESCRIPTION_FILE).is_file():
            assert isinstance(order.texts, Examples)
            self._tell(seconds_later=order.editor.minutes * 60 if order.editor else 0)
            self._tell(report=train_predictor(order.texts, out, order.predictor, **hooks))
        if order.editor and not ((out / DESCRIPTION_FILE).is_file() and load_preset(out).editor):
            if self._news.role != "editor":
                self._tell(role="editor", seconds_later=0, progress=None)
            train_editor(
                order.texts,
                out,
                order.editor,
                preset=models.preset and load_preset(models.preset, self._background.home).folder,
                predictor=models.predictor,
                editor=models.editor,
                language=models.language,
                labels=models.labels,
                multilabel=models.multilabel,
                thresholds=dict(models.thresholds),
                adapt_on=order.adapt_on,
                **hooks,
            )


if __name__ == "__main__":
    background = Background(Path(sys.argv[1]).parent)
    if news := background.news():
        Worker(background, news).run()
