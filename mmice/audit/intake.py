"""Copying a file's rows into an audit, and refusing to go on with another file, other models or other settings."""

import datetime
import hashlib
import json
from dataclasses import fields, replace

from mmice.audit.phrases import padded
from mmice.audit.plan import TEST_SHARE, Columns, Plan, Settings, Subject, storable
from mmice.audit.store import Store
from mmice.choice import ModelChoice
from mmice.errors import InputError
from mmice.labels import read_gold
from mmice.tables import Table, fold

_ELSEWHERE = "Repeat the command that started it, or start another audit with a new --out."


def resolve(table: Table, columns: Columns) -> Columns:
    """The columns as the file spells them, with the text and ID columns found where they are not named."""
    text = table.text_column(columns.text)
    gold = tuple(dict.fromkeys(table.column(name, "--gold-column") for name in columns.gold))
    name = table.column(columns.id, "--id-column") if columns.id else ""
    if columns.id is None:
        name = next((column for column in table.columns if fold(column) == "id" and column != text), "")
    if text in (name, *gold):
        raise table.choose("cannot have its texts in the ID or gold column", "--text-column")
    if columns.mapping and not gold:
        raise InputError("--map matches gold labels to the model's. Name their column with --gold-column.")
    if not table.frame[text].any():
        raise table.choose(f'has no text in column "{text}"', "--text-column")
    return replace(columns, text=text, id=name, gold=gold, mapping=tuple(sorted(columns.mapping, key=str)))


def digest(table: Table) -> str:
    total = hashlib.sha256(json.dumps(table.columns).encode())
    for row in table.frame.itertuples(index=False, name=None):
        total.update(json.dumps(row).encode())
    return total.hexdigest()[:16]


def check_file(store: Store, table: Table, columns: Columns, settings: Settings, limit: int | None) -> None:
    """Everything that can be refused before the models are loaded."""
    plan, name = store.plan, store.path.name
    if plan.digest != digest(table):
        raise InputError(f"{name} is an audit of another file, or {table.name} has changed. Use a new --out.")
    if plan.columns != columns:
        raise InputError(f"{name} was started with other columns or another --map. {_ELSEWHERE}")
    for field in fields(Settings):
        if getattr(plan.settings, field.name) != getattr(settings, field.name):
            raise InputError(f"{name} was started with other settings ({field.name} differs). {_ELSEWHERE}")
    if limit is not None and limit < (held := store.one("SELECT count(*) FROM rows")):
        raise InputError(f"{name} already holds {held:,} rows, more than --limit. {_ELSEWHERE}")


def check_subject(store: Store, subject: Subject) -> None:
    if subject.identity != store.subject.identity:
        raise InputError(
            f"{store.path.name} was made with other models, labels or thresholds ({store.subject.models.predictor.name}"
            f", fingerprint {store.subject.models.predictor.fingerprint}). Use those, or start another audit."
        )


def take_in(
    store: Store,
    table: Table,
    columns: Columns,
    settings: Settings,
    subject: Subject,
    choice: ModelChoice | None,
    limit: int | None = None,
) -> None:
    """Copy in the first `limit` rows, or those of them that the audit lacks. `columns` come from `resolve`."""
    labels, frame = subject.labels, table.frame.iloc[:limit]
    gold = ["?" * len(labels)] * len(frame)
    if columns.gold:
        gold = read_gold(table, columns.gold, labels, subject.multilabel, dict(columns.mapping))
    others = tuple(column for column in table.columns if column not in (columns.text, columns.id))
    with store.saving():
        if store.is_new:
            today = datetime.datetime.now().isoformat(" ", "minutes")
            store.lay_out(Plan(table.name, digest(table), columns, others, settings, subject, storable(choice), today))
        check_subject(store, subject)
        held, seen = store.one("SELECT count(*) FROM rows"), set()
        if held == len(frame):
            return
        store.set_note("finished", bool, False)
        names = frame[columns.id] if columns.id else [""] * len(frame)
        for row, (line, name, text) in enumerate(zip(frame.index, names, frame[columns.text], strict=True)):
            spelt = padded(text)
            # By the text, so that its repeats fall on the same side of the split, wherever they stand in the file.
            lot = hashlib.sha256(f"{settings.seed}{spelt}".encode()).digest()
            if row >= held:
                aside, draw = int.from_bytes(lot[:4]) < TEST_SHARE * 2**32, int.from_bytes(lot[4:10])
                values = [row, int(line), name, gold[row], aside, lot in seen, draw]
                store.all("INSERT INTO rows VALUES (?, ?, ?, ?, ?, ?, ?)", values)
                store.all("INSERT INTO texts VALUES (?, ?)", [row, text])
                store.all("INSERT INTO words VALUES (?, ?)", [row, spelt])
            seen.add(lot)
        for place, column in enumerate(others):
            cells = enumerate(frame[column].iloc[held:], held)
            store.many("INSERT INTO cells VALUES (?, ?, ?)", ((place, row, value) for row, value in cells))
