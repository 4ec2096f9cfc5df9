from collections.abc import Iterator
from threading import Event
from typing import Any

import pytest

from mmice.choice import ModelChoice
from mmice.errors import InputError
from mmice.i18n import Translator
from mmice.logs import withhold_error_messages
from mmice.ui.jobs import Busy, Job, JobQueue
from mmice.ui.progress import error_message
from mmice.ui.shelf import Shelf
from mmice.ui.workspace import Results

SECONDS = 10


@pytest.fixture
def gate() -> Iterator[Event]:
    """Holds a worker until it is set."""
    event = Event()
    yield event
    event.set()


def test_a_full_queue_refuses_and_the_rest_run_in_order(gate: Event) -> None:
    queue, order = JobQueue(workers=1, capacity=2), []
    queue.submit(lambda _: gate.wait())
    queue.submit(lambda _: order.append(1))
    last = queue.submit(lambda _: order.append(2))
    refused = queue.submit(lambda _: order.append(3))
    assert isinstance(refused.error, Busy)
    assert refused.done
    assert order == []
    gate.set()
    assert last.wait(SECONDS)
    assert order == [1, 2]


def test_a_cancelled_job_never_starts_and_frees_its_place(gate: Event) -> None:
    queue = JobQueue(workers=1, capacity=1)
    queue.submit(lambda _: gate.wait())
    cancelled = queue.submit(lambda _: "ran")
    cancelled.cancel()
    following = queue.submit(lambda _: "ran")
    gate.set()
    assert following.wait(SECONDS)
    assert (cancelled.value, following.value) == (None, "ran")


def test_stop_keeps_the_best_so_far(gate: Event) -> None:
    def search(job: Job[str]) -> str:
        job.publish("first flip")
        gate.set()
        job.stop.wait()
        return "best so far"

    job = JobQueue(workers=1, capacity=0).submit(search)
    assert gate.wait(SECONDS)
    assert (job.value, job.done) == ("first flip", False)
    job.cancel()
    assert job.wait(SECONDS)
    assert (job.value, job.incomplete) == ("best so far", True)


def test_a_crash_quotes_no_text_and_spares_the_worker(caplog: pytest.LogCaptureFixture) -> None:
    withhold_error_messages()  # as app.py does
    text = "Ana Pérez has a nodule"
    queue = JobQueue(workers=1, capacity=1)
    crashed, following = queue.submit(lambda _: int(text)), queue.submit(lambda _: "ran")
    assert following.wait(SECONDS)
    assert crashed.error
    assert text in str(crashed.error)
    for reported in (caplog.text, error_message(crashed.error, Translator())):
        assert "ValueError" in reported
        assert text not in reported


def test_the_shelf_loads_once_and_drops_failures_before_the_least_recent() -> None:
    loads = []

    def loader(choice: ModelChoice, _: Job[Any]) -> Any:
        loads.append(choice.preset)
        if choice.preset == "typo":
            raise InputError("No such preset.")
        return choice.preset

    shelf, tab = Shelf(2, loader), Results()
    for name in ("a", "typo", "b", "a", "c", "a", "b"):
        assert shelf.get(ModelChoice(name), tab).wait(SECONDS)
    assert loads == ["a", "typo", "b", "c", "b"]


def test_a_tab_gets_the_models_that_it_waited_for_though_others_pushed_them_out(gate: Event) -> None:
    loads = []

    def loader(choice: ModelChoice, _: Job[Any]) -> Any:
        gate.wait()
        loads.append(choice.preset)
        return choice.preset

    shelf, tabs = Shelf(1, loader), {name: Results() for name in "abc"}
    jobs = [shelf.get(ModelChoice(name), tab) for name, tab in tabs.items()]
    gate.set()
    assert all(job.wait(SECONDS) for job in jobs)
    assert [shelf.get(ModelChoice(name, thresholds=(("x", 0.9),)), tab).value for name, tab in tabs.items()] == loads
    assert loads == ["a", "b", "c"]
