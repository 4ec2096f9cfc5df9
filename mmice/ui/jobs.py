"""A bounded queue that runs work outside Streamlit's script, so reruns cannot kill it."""

import logging
import threading
from collections import deque
from collections.abc import Callable
from typing import Any

from mmice.errors import InputError

_log = logging.getLogger(__name__)


class Busy(Exception):
    """The queue is full."""


class Stopped(Exception):
    """Raised by work that was stopped and has nothing to return."""


class Job[T]:
    """One piece of work, written by its worker and read by any page.

    `value` is the best result so far, and the final one once the job is `done`.
    """

    def __init__(self, work: Callable[[Job[T]], T]) -> None:
        self.value: T | None = None
        self.progress: object = None
        self.error: Exception | None = None
        self.started = False
        self.interrupted = False
        self.stop = threading.Event()
        self._work: Callable[[Job[T]], T] | None = work
        self._claim = threading.Lock()
        self._done = threading.Event()

    @property
    def done(self) -> bool:
        return self._done.is_set()

    @property
    def incomplete(self) -> bool:
        """Whether it ended early, so that running it again could give more."""
        return self.done and (self.interrupted or self.error is not None)

    def publish(self, value: T) -> None:
        self.value = value

    def wait(self, seconds: float) -> bool:
        return self._done.wait(seconds)

    def cancel(self) -> None:
        """Ask running work to stop; work that is still waiting never starts."""
        self.stop.set()
        if self._take():
            self._finish()

    def refuse(self, error: Exception) -> None:
        self.error = error
        self.cancel()

    def run(self) -> None:
        work = self._take()
        if work is None:
            return
        self.started = True
        try:
            self.value = work(self)
        except Stopped:
            pass
        except Exception as error:
            if not isinstance(error, InputError):
                _log.exception("A job failed")
            # A traceback's frames would keep the models alive for as long as the session.
            error.__cause__ = error.__context__ = None
            self.error = error.with_traceback(None)
        finally:
            self._finish()

    def _take(self) -> Callable[[Job[T]], T] | None:
        """Hand the work over exactly once, and let go of the models that it refers to."""
        with self._claim:
            work, self._work = self._work, None
        return work

    def _finish(self) -> None:
        self.interrupted = self.stop.is_set()
        self._done.set()


class JobQueue:
    """Runs jobs in order on at most `workers` threads, with at most `capacity` waiting."""

    def __init__(self, workers: int, capacity: int) -> None:
        self._idle = workers
        self._capacity = capacity
        self._waiting: deque[Job[Any]] = deque()
        self._lock = threading.Lock()

    def submit[T](self, work: Callable[[Job[T]], T]) -> Job[T]:
        """Queue the work. When the queue is full, the job has already failed with `Busy`."""
        job = Job(work)
        with self._lock:
            self._waiting = deque(other for other in self._waiting if not other.done)
            if self._idle:
                self._idle -= 1
                # Daemon threads, so that Ctrl+C does not wait for a search or a download.
                threading.Thread(target=self._serve, args=(job,), daemon=True).start()
            elif len(self._waiting) < self._capacity:
                self._waiting.append(job)
            else:
                job.refuse(Busy())
        return job

    def _serve(self, job: Job[Any]) -> None:
        while True:
            job.run()
            with self._lock:
                if not self._waiting:
                    self._idle += 1
                    return
                job = self._waiting.popleft()
