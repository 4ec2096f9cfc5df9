"""The loaded models, which all browser tabs share."""

import gc
import threading
from collections.abc import Callable
from functools import partial
from weakref import WeakKeyDictionary

from mmice.choice import ModelChoice
from mmice.ui.jobs import Job, JobQueue, Stopped
lazy from mmice.explainer import Explainer
lazy from mmice.hub import Download


def load(choice: ModelChoice, job: Job[Explainer]) -> Explainer:
    def on_download(download: Download) -> None:
        # Only between models: raising in the middle of one would leave the progress bars' lock held.
        if job.stop.is_set() and not job.done and not download.done:
            raise Stopped
        job.progress = download

    return choice.load(on_download)


class Shelf:
    """Keeps the `size` most recently used models, so that memory stays bounded.

    A load goes on for as long as any tab waits for it, whatever the other tabs stop or switch to. Choices that
    differ only in thresholds or a fixed part share one load, which the caller then adjusts.
    """

    def __init__(self, size: int, loader: Callable[[ModelChoice, Job[Explainer]], Explainer] = load) -> None:
        self._size = size
        self._loader = loader
        self._queue = JobQueue(workers=size, capacity=16)
        self._jobs: dict[ModelChoice, Job[Explainer]] = {}  # least recently used first
        self._awaited: WeakKeyDictionary[object, tuple[ModelChoice, Job[Explainer]]] = WeakKeyDictionary()
        self._lock = threading.RLock()

    def get(self, choice: ModelChoice, tab: object) -> Job[Explainer]:
        """The job that loads these models, started now if there is none. A tab waits for one load at a time."""
        choice = choice.bare
        with self._lock:
            wanted, awaited = self._awaited.get(tab, (None, None))
            if wanted == choice and awaited and awaited.value is not None:
                # Other tabs' loads may have pushed it out by now, and loading it again could push out theirs.
                del self._awaited[tab]
                self.peek(choice)
                return awaited
            job = self.peek(choice)
            if job is None or (job.done and job.value is None and job.error is None):
                job = self._jobs[choice] = self._queue.submit(partial(self._load, choice))
            if not job.done and awaited is not job:
                self.leave(tab)
                self._awaited[tab] = choice, job
            elif wanted != choice and awaited and awaited.done:
                del self._awaited[tab]
            return job

    def leave(self, tab: object) -> None:
        """The tab no longer waits. Its load stops, unless another tab waits for the same."""
        with self._lock:
            _, job = self._awaited.pop(tab, (None, None))
            if job and not job.done and all(job is not other for _, other in self._awaited.values()):
                job.cancel()

    def peek(self, choice: ModelChoice) -> Job[Explainer] | None:
        """The job for these models, if there is one. Asking counts as using them."""
        with self._lock:
            if job := self._jobs.pop(choice.bare, None):
                self._jobs[choice.bare] = job
            return job

    def forget(self, choice: ModelChoice) -> None:
        """Have the next `get` load them afresh, unless they are only now being loaded."""
        with self._lock:
            if (job := self._jobs.get(choice.bare)) and job.done:
                del self._jobs[choice.bare]

    def _load(self, choice: ModelChoice, job: Job[Explainer]) -> Explainer:
        self._keep(self._size - 1)
        # Models refer to themselves through their hooks, and Python may wait long before it looks for such cycles.
        gc.collect()
        loaded = self._loader(choice, job)
        if self._keep(self._size - 1):  # another load may have ended meanwhile
            gc.collect()
        self.peek(choice)
        return loaded

    def _keep(self, count: int) -> bool:
        """Whether any had to go."""
        with self._lock:
            # A mistyped name should not cost another tab its models, so failed loads go first.
            ended = sorted(
                (choice for choice, job in self._jobs.items() if job.done),
                key=lambda choice: self._jobs[choice].value is not None,
            )
            for choice in ended[: max(len(ended) - count, 0)]:
                del self._jobs[choice]
            return len(ended) > count


SHELF = Shelf(size=2)
