"""The loaded models, which all browser tabs share."""

import threading
from collections.abc import Callable
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING

from mmice.presets import DEFAULT_PRESET
from mmice.ui.jobs import Job, JobQueue, Stopped

if TYPE_CHECKING:
    from mmice.explainer import Explainer
    from mmice.hub import Download


@dataclass(frozen=True)
class ModelChoice:
    """The arguments of `Explainer.load`: a preset, or else a predictor."""

    preset: str | None = DEFAULT_PRESET
    predictor: str | None = None
    editor: str | None = None
    language: str | None = None
    labels: tuple[str, ...] | None = None
    multilabel: bool | None = None


def load(choice: ModelChoice, job: "Job[Explainer]") -> "Explainer":
    # Importing torch takes seconds, so it happens here, on a worker, after the page is drawn.
    from mmice.explainer import Explainer

    def on_download(download: "Download") -> None:
        # Only between models: raising in the middle of one would leave the progress bars' lock held.
        if job.stop.is_set() and not job.done and not download.done:
            raise Stopped
        job.progress = download

    return Explainer.load(**asdict(choice), on_download=on_download)


class Shelf:
    """Keeps the `size` most recently used models, loaded or loading, so that memory stays bounded."""

    def __init__(self, size: int, loader: "Callable[[ModelChoice, Job[Explainer]], Explainer]" = load) -> None:
        self._size = size
        self._loader = loader
        self._queue = JobQueue(workers=size, capacity=size)
        self._jobs: dict[ModelChoice, Job[Explainer]] = {}
        self._lock = threading.Lock()

    def get(self, choice: ModelChoice) -> "Job[Explainer]":
        """The job that loads these models, started now if there is none."""
        with self._lock:
            known = self._jobs.pop(choice, None)
            while len(self._jobs) >= self._size:
                # A mistyped name should not cost another tab its models, so failed loads go first.
                self._jobs.pop(min(self._jobs, key=lambda old: self._jobs[old].error is None)).cancel()
            self._jobs[choice] = known or self._queue.submit(lambda job: self._loader(choice, job))
            return self._jobs[choice]

    def peek(self, choice: ModelChoice) -> "Job[Explainer] | None":
        return self._jobs.get(choice)

    def forget(self, choice: ModelChoice) -> None:
        """Have the next `get` load them afresh."""
        with self._lock:
            self._jobs.pop(choice, None)


SHELF = Shelf(size=2)
