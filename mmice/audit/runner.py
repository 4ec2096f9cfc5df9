"""Carries an audit from wherever it stands to its end. Each result is saved as it comes, so any exit is safe."""

import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from threading import Event
from typing import Any

from mmice.audit import findings, intake, results, rules, selection, steps
from mmice.audit.crew import Alone, Crew
from mmice.audit.plan import Columns, Progress, Selection, Settings, Stage
from mmice.audit.rules import OnProgress
from mmice.audit.store import Store, claimed, opened
from mmice.choice import ModelChoice
from mmice.errors import InputError
from mmice.language import usual_language
from mmice.tables import Table, read_table
lazy from mmice.explainer import Explainer

MAUVE_PAIRS = 500  # a random sample past this; embedding more would cost time and change little
MIN_MAUVE_PAIRS = 20
_SECONDS_BETWEEN_REPORTS = 1

Hire = Callable[[], AbstractContextManager[Crew]]


def audit(
    file: str | Path | Table,
    out: str | Path,
    models: ModelChoice | Explainer | None = None,
    columns: Columns | None = None,
    explain: Selection | None = None,
    settings: Settings | None = None,
    *,
    limit: int | None = None,
    hire: Hire | None = None,
    on_progress: OnProgress | None = None,
    stop: Event | None = None,
) -> bool:
    """Start the audit at `out`, or go on with it. False if it was stopped first.

    `hire` gives the crew, once everything that needs no model has been checked. By default that is this process.
    """
    models, settings = models or ModelChoice(), settings or Settings()
    choice = models if isinstance(models, ModelChoice) else None

    def alone() -> AbstractContextManager[Crew]:
        return nullcontext(Alone(models.load() if isinstance(models, ModelChoice) else models, stop or Event()))

    if limit is not None and limit < 1:
        raise InputError(f"--limit is a number of rows, 1 or more, not {limit}.")
    table = file if isinstance(file, Table) else read_table(file)
    columns = intake.resolve(table, columns or Columns())
    with claimed(Path(out)), opened(out, create=True) as store:
        if not store.is_new:
            store.verify()
            intake.check_file(store, table, columns, settings, limit)
        with (hire or alone)() as crew:
            subject = crew.describe(usual_language(table.frame[columns.text].tolist()))
            selection.check(explain or Selection(), subject, columns)
            intake.take_in(store, table, columns, settings, subject, choice, limit)
            del table
            selection.ask(store, explain or Selection())
            return run(store, crew, on_progress)


def is_finished(store: Store) -> bool:
    return bool(store.note("finished", bool))


def run(store: Store, crew: Crew, on_progress: OnProgress | None = None) -> bool:
    """Do what is left, for a caller that has claimed the audit and checked the models. False if it was stopped."""
    asked = selection.selections(store)
    for stage in (_score, _explain, _measure, _test):
        stage(store, crew, _Meter(store, on_progress))
        if crew.stop.is_set():
            return False
    with store.saving():
        store.set_note("finished", bool, asked == selection.selections(store))
        store.set_note("progress", Progress, None)
    return is_finished(store) or run(store, crew, on_progress)


class _Meter:
    """Tells the caller, and any page that reads the store, how far a stage has come."""

    def __init__(self, store: Store, on_progress: OnProgress | None) -> None:
        self._store, self._on_progress = store, on_progress
        self._first: tuple[float, int] | None = None
        self._told = float("-inf")

    def __call__(self, stage: Stage, done: int, total: int) -> None:
        now = time.monotonic()  # it stands still while a laptop sleeps
        self._first = started, before = self._first or (now, done)
        if now - self._told >= _SECONDS_BETWEEN_REPORTS or done == total:
            left = (now - started) / (done - before) * (total - done) if done - before >= 3 else None
            self._told, progress = now, Progress(stage, done, total, left)
            self._store.set_note("progress", Progress, progress)
            if self._on_progress:
                self._on_progress(progress)


def _score(store: Store, crew: Crew, meter: _Meter) -> None:
    total = store.one("SELECT count(*) FROM rows")
    rows = [row for (row,) in store.all("SELECT row FROM rows WHERE row NOT IN (SELECT row FROM scores) ORDER BY row")]
    if not rows:
        return
    done = total - len(rows)
    meter("scoring", done, total)
    jobs = ((some, ([text for _, text in some],)) for some in rules.batches(store, rows))
    for some, answers in crew.map(steps.score, jobs):
        results.save_scores(store, some, [answers] * len(some) if isinstance(answers, steps.Failure) else answers)
        done += len(some)
        meter("scoring", done, total)


def _explain(store: Store, crew: Crew, meter: _Meter) -> None:
    selection.queue(store)
    total = store.one("SELECT count(*) FROM searches")
    waiting = store.all("SELECT search, row, label FROM searches WHERE state = 'waiting' ORDER BY search")
    if not waiting:
        return

    def jobs() -> Iterator[tuple[int, tuple[Any, ...]]]:
        for search, row, label in waiting:
            text = store.one("SELECT text FROM texts WHERE row = ?", [row])
            yield search, (text, store.subject.labels[label], store.plan.settings)

    meter("explaining", total - len(waiting), total)
    for done, (search, result) in enumerate(crew.map(steps.search, jobs()), total - len(waiting) + 1):
        results.save_search(store, search, result)
        meter("explaining", done, total)


def _measure(store: Store, crew: Crew, meter: _Meter) -> None:
    flipped = store.all("SELECT search FROM searches JOIN rows USING (row) WHERE state = 'flipped' ORDER BY draw, 1")
    known, sample = findings.closeness(store), [search for (search,) in flipped[:MAUVE_PAIRS]]
    if len(flipped) < MIN_MAUVE_PAIRS or (known and known.edits == len(flipped)):
        return

    def jobs() -> Iterator[tuple[int, tuple[Any, ...]]]:
        for at in range(0, len(sample), rules.BATCH):
            found = filter(None, (results.explanation_of(store, search) for search in sample[at : at + rules.BATCH]))
            read = [(one.text, one.edits[0].text, len(one.text) - one.prediction.read.end) for one in found]
            pairs = [(text[: len(text) - unread], edit[: len(edit) - unread]) for text, edit, unread in read]
            yield at, (store.subject.models.language, pairs)

    embedded: dict[int, list[list[float]]] = {}
    meter("measuring", 0, len(sample))
    for at, vectors in crew.map(steps.embed, jobs()):
        embedded[at] = [] if isinstance(vectors, steps.Failure) else vectors
        meter("measuring", min(len(embedded) * rules.BATCH, len(sample)), len(sample))
    vectors = [vector for at in sorted(embedded) for vector in embedded[at]]
    for _, mauve in crew.map(steps.mauve, [(None, (vectors,))] if vectors else []):
        value = None if isinstance(mauve, steps.Failure) else mauve
        store.set_note("mauve", findings.Closeness, findings.Closeness(value, len(vectors) // 2, len(flipped)))


def _test(store: Store, crew: Crew, meter: _Meter) -> None:
    suggested = rules.suggested(store)
    for done, rule in enumerate(suggested):
        meter("testing", done, len(suggested))
        if not rules.try_rule(store, crew, rule):
            return
