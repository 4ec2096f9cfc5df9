"""An audit's one SQLite file: its tables, opening it, and a clear message for each way in which that can fail.

It uses SQLite's rollback journal, not its write-ahead log, so that an audit at rest is one file that can be copied,
and read from a read-only folder.
"""

import errno
import os
import sqlite3
from collections.abc import Hashable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, nullcontext, suppress
from functools import cache, cached_property
from pathlib import Path
from typing import Any, cast

import filelock
from pydantic import TypeAdapter

from mmice.audit.plan import Plan, Subject
from mmice.errors import InputError
from mmice.storage import writing

FORMAT_VERSION = 1
APPLICATION_ID = int.from_bytes(b"MMCE")
_BUSY_SECONDS = 60

# Long values have tables of their own, so that counting over 50,000 rows reads only short ones.
# `gold` and `said` have a character for each label: 1, 0, or ? where the file does not say.
_TABLES = {
    "notes": "(name TEXT PRIMARY KEY, json TEXT NOT NULL) WITHOUT ROWID",
    "rows": """(row INTEGER PRIMARY KEY, line INTEGER NOT NULL, name TEXT NOT NULL, gold TEXT NOT NULL,
        aside INTEGER NOT NULL, repeated INTEGER NOT NULL, draw INTEGER NOT NULL)""",
    "texts": "(row INTEGER PRIMARY KEY, text TEXT NOT NULL)",
    "words": "(row INTEGER PRIMARY KEY, words TEXT NOT NULL)",
    "cells": "(place INTEGER, row INTEGER, value TEXT NOT NULL, PRIMARY KEY (place, row)) WITHOUT ROWID",
    "scores": """(row INTEGER PRIMARY KEY, said TEXT, contrast INTEGER, long INTEGER, error TEXT)""",
    "probabilities": "(row INTEGER PRIMARY KEY, json TEXT NOT NULL)",
    "searches": """(search INTEGER PRIMARY KEY, row INTEGER NOT NULL, label INTEGER NOT NULL,
        switch_on INTEGER NOT NULL, state TEXT NOT NULL DEFAULT 'waiting', size REAL, fluency REAL, small INTEGER,
        certainty REAL, written TEXT, error TEXT, UNIQUE (row, label))""",
    "explanations": "(search INTEGER PRIMARY KEY, json TEXT NOT NULL)",
    "moves": """(kind TEXT, label INTEGER, switch_on INTEGER, old TEXT, new TEXT, search INTEGER,
        PRIMARY KEY (kind, label, switch_on, old, new, search)) WITHOUT ROWID""",
    "vocabulary": """(label INTEGER, switch_on INTEGER, word TEXT, texts INTEGER NOT NULL, uses INTEGER NOT NULL,
        chance INTEGER NOT NULL, PRIMARY KEY (label, switch_on, word)) WITHOUT ROWID""",
    "reviews": "(search INTEGER PRIMARY KEY, original TEXT, edit TEXT, note TEXT NOT NULL, outcome TEXT NOT NULL)",
    "trials": "(trial INTEGER PRIMARY KEY, kind TEXT NOT NULL, asked TEXT NOT NULL, json TEXT NOT NULL)",
}
# Each finds a row that the rest of the library could not make sense of.
_FAULTS = (
    "SELECT 1 FROM rows WHERE length(gold) != :labels OR gold GLOB '*[^01?]*' OR row NOT IN (SELECT row FROM texts)",
    "SELECT 1 FROM scores WHERE length(said) != :labels OR said GLOB '*[^01]*'"
    " OR contrast NOT BETWEEN 0 AND :labels - 1 OR (said IS NULL) = (error IS NULL)"
    " OR row NOT IN (SELECT row FROM rows)",
    "SELECT 1 FROM searches WHERE label NOT BETWEEN 0 AND :labels - 1 OR row NOT IN (SELECT row FROM scores)"
    " OR state NOT IN ('waiting', 'flipped', 'unflipped', 'failed') OR size NOT BETWEEN 0 AND 1e6"
    " OR abs(fluency) > 100 OR (state LIKE '%flipped') != (search IN (SELECT search FROM explanations))",
    "SELECT 1 FROM moves WHERE label NOT BETWEEN 0 AND :labels - 1 OR search NOT IN (SELECT search FROM explanations)",
    "SELECT 1 FROM (SELECT original AS verdict FROM reviews UNION SELECT edit FROM reviews) WHERE verdict NOT IN"
    " ('unsure', 'garbled') AND (verdict NOT GLOB '[-+][0-9]*' OR substr(verdict, 2) GLOB '*[^0-9]*'"
    " OR abs(verdict) >= :labels)",
    "SELECT 1 FROM trials, json_tree(trials.json) WHERE key = 'label' AND atom NOT BETWEEN 0 AND :labels - 1"
    " OR key = 'said' AND length(atom) != :labels OR key = 'row' AND atom NOT IN (SELECT row FROM scores)"
    " OR key = 'count' AND atom NOT BETWEEN 0 AND json_extract(trials.json, path || '.total')",
    "SELECT 1 FROM vocabulary WHERE texts < 1 OR uses < texts OR chance < 0",
)


class Damaged(InputError):
    def __init__(self, path: Path) -> None:
        super().__init__(f"{path.name} is not an audit, or it is damaged. Choose another file, or a copy of this one.")


@cache
def _adapter(kind: Any) -> TypeAdapter[Any]:
    return TypeAdapter(kind)


def to_json(kind: Any, value: object) -> str:
    return _adapter(kind).dump_json(value).decode()


class Store:
    """One connection, for one thread. Get it from `opened`."""

    def __init__(self, path: Path, connection: sqlite3.Connection) -> None:
        self.path, self._connection = path, connection

    def all(self, query: str, values: Sequence[object] | dict[str, Any] = ()) -> list[Any]:
        """Every row at once: a cursor left open would keep the runner from saving."""
        return self._connection.execute(query, values).fetchall()

    def one(self, query: str, values: Sequence[object] | dict[str, Any] = ()) -> Any:
        """The first column of the first row, or None."""
        return next((row[0] for row in self.all(query, values)), None)

    def many(self, query: str, rows: Iterable[Sequence[object]]) -> None:
        self._connection.executemany(query, rows)

    @contextmanager
    def saving(self) -> Iterator[None]:
        """Everything inside is saved, or none of it."""
        with self._connection:
            self.all("BEGIN IMMEDIATE")
            yield

    def parse[T](self, kind: type[T], saved: str) -> T:
        try:
            return _adapter(cast(Hashable, kind)).validate_json(saved)
        except ValueError:
            raise Damaged(self.path) from None  # not chained: the parser's message quotes the file

    def note[T](self, name: str, kind: type[T]) -> T | None:
        saved = self.one("SELECT json FROM notes WHERE name = ?", [name])
        return None if saved in (None, "null") else self.parse(kind, saved)

    def set_note[T](self, name: str, kind: type[T], value: T | None) -> None:
        self.all("REPLACE INTO notes VALUES (?, ?)", [name, "null" if value is None else to_json(kind, value)])

    @property
    def is_new(self) -> bool:
        """Also after a crash while the rows were being copied in."""
        return not self.all("SELECT 1 FROM sqlite_master LIMIT 1")

    def lay_out(self, plan: Plan) -> None:
        for name, columns in _TABLES.items():
            self.all(f"CREATE TABLE {name} {columns}")
        self.all(f"PRAGMA application_id = {APPLICATION_ID}")
        self.all(f"PRAGMA user_version = {FORMAT_VERSION}")
        self.set_note("plan", Plan, plan)

    @cached_property
    def plan(self) -> Plan:
        plan = self.note("plan", Plan)
        if not plan or (plan.choice and plan.choice.function) or not plan.subject.labels:
            raise Damaged(self.path)
        if len(plan.subject.thresholds) not in (0, len(plan.subject.labels)):
            raise Damaged(self.path)
        return plan

    @property
    def subject(self) -> Subject:
        return self.plan.subject

    def check_format(self) -> None:
        if self.one("PRAGMA application_id") != APPLICATION_ID:
            raise Damaged(self.path)
        if (version := self.one("PRAGMA user_version")) > FORMAT_VERSION:
            raise InputError(f"{self.path.name} has format {version}, from a newer version. Update mmice to open it.")
        # A view or a trigger would be someone else's code.
        found = set(self.all("SELECT type, name FROM sqlite_master WHERE type != 'index'"))
        if found != {("table", name) for name in _TABLES}:
            raise Damaged(self.path)

    def verify(self) -> None:
        """Read the whole file, which takes a few seconds at 50,000 rows."""
        faults = list(_FAULTS)
        for table in _TABLES:
            columns = self.all("SELECT name, lower(type) FROM pragma_table_info(?)", [table])
            if not all(name.isidentifier() and kind.isalpha() for name, kind in columns):
                raise Damaged(self.path)
            wrong = " OR ".join(f"typeof({name}) NOT IN ('{kind}', 'null')" for name, kind in columns)
            faults.append(f"SELECT 1 FROM {table} WHERE {wrong}")
        labels = {"labels": len(self.subject.labels)}
        if self.one("PRAGMA integrity_check(1)") != "ok" or any(self.all(f"{one} LIMIT 1", labels) for one in faults):
            raise Damaged(self.path)


@contextmanager
def opened(path: str | Path, create: bool = False) -> Iterator[Store]:
    """With `create`, a missing file is made, for its owner alone, and `is_new` until it is laid out."""
    path = Path(path)
    if create and not (path.exists() and path.stat().st_size):
        with writing(path):
            os.close(os.open(path, os.O_CREAT | os.O_WRONLY, 0o600))
            path.chmod(0o600)
    if not path.is_file():
        raise InputError(f"There is no audit at {path.name}. Give the file that `mmice audit --out` wrote.")
    address = f"{path.resolve().as_uri()}?mode=rw"
    with (
        _explained(path),
        _tidied(path) if create else nullcontext(),
        closing(sqlite3.connect(address, timeout=_BUSY_SECONDS, isolation_level=None, uri=True)) as connection,
    ):
        store = Store(path, connection)
        for setting in ("trusted_schema = OFF", "temp_store = MEMORY", "secure_delete = ON", "cell_size_check = ON"):
            store.all(f"PRAGMA {setting}")
        if not (create and store.is_new):
            store.check_format()
        try:
            yield store
        except (TypeError, ValueError, LookupError, AttributeError, ArithmeticError) as error:
            if not (isinstance(error, InputError) or store.is_new):
                store.verify()  # too slow for every page, so it waits until something looks wrong
            raise


@contextmanager
def _tidied(path: Path) -> Iterator[None]:
    """A new audit that was refused leaves no file behind."""
    try:
        yield
    finally:
        if not path.stat().st_size:
            path.unlink()


_REFUSALS = {
    sqlite3.SQLITE_FULL: errno.ENOSPC,
    sqlite3.SQLITE_IOERR: errno.EIO,
    sqlite3.SQLITE_READONLY: errno.EROFS,
    sqlite3.SQLITE_PERM: errno.EACCES,
    sqlite3.SQLITE_BUSY: errno.EACCES,
}


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except UnicodeDecodeError:  # SQLite's own message quoted a damaged name
        raise Damaged(path) from None
    except sqlite3.ProgrammingError:
        raise
    except sqlite3.DatabaseError as error:
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        if code == sqlite3.SQLITE_CANTOPEN:
            raise InputError(f"Cannot open {path.name}. Allow reading it, and writing in its folder.") from None
        if code not in _REFUSALS:
            raise Damaged(path) from None
        with writing(path):
            raise OSError(_REFUSALS[code], os.strerror(_REFUSALS[code])) from None


def _lock(path: Path) -> filelock.BaseFileLock:
    # A file of its own: closing a second handle on the audit would drop SQLite's locks.
    whole = path.resolve()
    return filelock.FileLock(whole.with_name(f".{whole.name}.lock"), mode=0o600)


@contextmanager
def claimed(path: Path) -> Iterator[None]:
    """Be the audit's only runner. The system lets go of the claim however the process ends."""
    if not path.parent.is_dir() or path.is_dir():
        raise InputError(f"An audit cannot be stored at {path}. Name a file, in a folder that exists.")
    lock = _lock(path)
    with writing(path):
        try:
            lock.acquire(timeout=1)  # a page may be looking
        except filelock.Timeout:
            raise InputError(f"{path.name} is being run already. Wait for that to end, or stop it.") from None
    try:
        yield
    finally:
        lock.release()


def is_claimed(path: Path) -> bool:
    lock = _lock(path)
    with suppress(OSError):  # in a read-only folder nothing can be running
        try:
            lock.acquire(blocking=False).lock.release()
        except filelock.Timeout:
            return True
    return False


def delete(path: Path) -> None:
    with claimed(path), writing(path):
        for one in (path, path.with_name(f"{path.name}-journal")):
            one.unlink(missing_ok=True)
    Path(_lock(path).lock_file).unlink(missing_ok=True)
