"""An audit's steps on Dask. Workers only compute; the process that was started is the only one to write."""

import logging
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import lru_cache
from itertools import islice
from threading import Event, Lock
from typing import Any

from mmice.audit import steps
from mmice.audit.plan import Subject
from mmice.choice import ModelChoice
from mmice.errors import InputError
from mmice.logs import withhold_error_messages
lazy from mmice.explainer import Explainer

_AHEAD = 3  # jobs sent for each worker thread, so that memory stays flat however long the file
_PATIENCE_SECONDS = 15
_LOADING = Lock()


@lru_cache(maxsize=1)
def _loaded(choice: ModelChoice) -> Explainer:
    return choice.load()


@lru_cache(maxsize=1)
def _check(choice: ModelChoice, subject: Subject) -> None:
    if steps.describe(_loaded(choice), subject.models.language).identity != subject.identity:
        raise InputError("The workers do not all have the same weights under the models' names. Make them alike.")


class _Job:
    """Dask logs the arguments of a task that fails, so the texts travel in an object that does not show them."""

    def __init__(self, choice: ModelChoice, subject: Subject | None, step: Callable[..., Any], arguments: Any) -> None:
        self.choice, self.subject, self.step, self.arguments = choice, subject, step, arguments


def _carry_out(job: _Job) -> Any:
    try:
        with _LOADING:  # a worker's threads share one copy
            explainer = _loaded(job.choice)
            if job.subject:
                _check(job.choice, job.subject)
        return job.step(explainer, *job.arguments)
    except InputError as error:
        return error


class Cluster:
    def __init__(self, client: Any, choice: ModelChoice, stop: Event) -> None:
        self.client, self.stop, self._choice = client, stop, choice
        self._subject: Subject | None = None

    def describe(self, language: str | None) -> Subject:
        for _, subject in self.map(steps.describe, [(None, (language,))]):
            if isinstance(subject, steps.Failure):
                raise InputError("The workers die while they load the models. Give each more memory.")
            self._subject = subject
            return subject
        raise KeyboardInterrupt

    def map[Key](
        self, step: Callable[..., Any], jobs: Iterable[tuple[Key, tuple[Any, ...]]]
    ) -> Iterator[tuple[Key, Any]]:
        import distributed

        waiting, sent = iter(jobs), dict[Any, Key]()
        try:
            while not self.stop.is_set():
                room = _AHEAD * max(1, sum(self.client.nthreads().values())) - len(sent)
                for key, arguments in islice(waiting, max(room, 0)):
                    job = _Job(self._choice, self._subject, step, arguments)
                    sent[self.client.submit(_carry_out, job, pure=False)] = key
                if not sent:
                    return
                with self.client.as_current(), suppress(TimeoutError):  # so that Stop is heard
                    distributed.wait(list(sent), timeout=0.5, return_when="FIRST_COMPLETED")
                for future in [future for future in sent if future.done()]:
                    try:
                        result = future.result()
                    except distributed.KilledWorker:
                        result = steps.Failure("The worker died each time it was given this row.")
                    if isinstance(result, InputError):
                        raise result
                    yield sent.pop(future), result
        except (OSError, distributed.CancelledError) as error:
            raise InputError("The connection to the cluster was lost. Run the same command to go on.") from error


@contextmanager
def on_dask(
    choice: ModelChoice, workers: int | None = None, scheduler: str | None = None, stop: Event | None = None
) -> Iterator[Cluster]:
    """A cluster of `workers` processes that listens on 127.0.0.1 alone, or else the user's own at `scheduler`."""
    try:
        import dask
        import distributed
    except ImportError:
        raise InputError("--workers and --scheduler need Dask. Install it: pip install 'dask[distributed]'") from None
    if not scheduler and not (workers and 1 <= workers <= 256):
        raise InputError(f"--workers is a number of processes from 1 to 256, not {workers}.")
    with ExitStack() as stack:
        address = scheduler
        if not scheduler:
            threads = str(max(1, (os.cpu_count() or 1) // (workers or 1)))
            shares = {"OMP_NUM_THREADS": threads, "MKL_NUM_THREADS": threads}
            # A worker holds only the job that it runs, so its death is blamed on no other.
            settings = {"distributed.nanny.environ": shares, "distributed.scheduler.worker-saturation": 1.0}
            stack.enter_context(dask.config.set(settings))
            address = stack.enter_context(
                distributed.LocalCluster(
                    n_workers=workers,
                    threads_per_worker=1,
                    host="127.0.0.1",
                    dashboard_address=None,
                    scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
                    memory_limit=None,  # so that nothing is ever spilled to disk
                    silence_logs=logging.CRITICAL,
                )
            )
        try:
            client = stack.enter_context(distributed.Client(address, timeout=_PATIENCE_SECONDS, set_as_default=False))
        except (OSError, ValueError) as error:
            raise InputError(f"There is no Dask scheduler at {scheduler}. Check its address.") from error
        if not scheduler:
            client.run(withhold_error_messages)
        yield Cluster(client, choice, stop or Event())
