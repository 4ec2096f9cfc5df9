"""The process that carries out a background training."""

import sys
import time
import traceback
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from threading import Event, Thread
from typing import Any

import psutil

from mmice.errors import InputError
from mmice.labels import Examples
from mmice.presets import DESCRIPTION_FILE, load_preset, user_presets
from mmice.training.background import Background, News
from mmice.training.settings import Stopped


class Worker:
    def __init__(self, background: Background, news: News) -> None:
        self._background, self._news, self._stop = background, news, Event()

    def run(self) -> None:
        Thread(target=self._listen, daemon=True).start()
        try:
            self._train()
        except Stopped:
            return
        except InputError as error:
            self._tell(error=str(error))
        except Exception as error:
            traceback.print_tb(error.__traceback__)  # without its message, which may quote a text
            self._tell(error=f"Training failed ({type(error).__name__}). Resume it, or try a smaller model.")
        else:
            self._background.order_file.unlink()
            progress = self._news.progress
            self._tell(done=True, progress=progress and replace(progress, samples=()))

    def _listen(self) -> None:
        while not self._background.stop_file.exists():
            time.sleep(0.2)
        self._stop.set()

    def _tell(self, **fields: Any) -> None:
        self._news = replace(self._news, **fields)
        self._background.tell(self._news)

    def _report(self, **fields: Any) -> None:
        with suppress(PermissionError):  # Windows, while a page is reading the file; the next report will do
            self._tell(**fields)

    def _train(self) -> None:
        from mmice.training.editor import train_editor
        from mmice.training.predictor import train_predictor

        order = self._background.order()
        out = user_presets() / order.name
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
            train_editor(order.texts, out, order.editor, adapt_on=order.adapt_on, **order.models, **hooks)


if __name__ == "__main__":
    psutil.Process().nice(getattr(psutil, "IDLE_PRIORITY_CLASS", 19))
    background = Background(Path(sys.argv[1]))
    if news := background.news():
        Worker(background, news).run()
