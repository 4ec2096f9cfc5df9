"""An audit as a file to share. The HTML report withholds the texts; every other format holds them all."""

import json
from collections.abc import Iterator

from mmice.audit import review
from mmice.audit.store import Store
from mmice.explanation import FORMAT_VERSION
from mmice.export import EDIT_COLUMNS, check_suffix, edit_cells, sheet
from mmice.i18n import DEFAULT_LANGUAGE, Translator
from mmice.sheets import Cell
from mmice.views.audit_report import Contents, report

_PAGE = 500  # rows read at a time, so that a runner can save in between
_REVIEW_COLUMNS = ("original_deserves", "edit_deserves", "review", "note")


def audit_file(
    store: Store, suffix: str, language: str = DEFAULT_LANGUAGE, contents: Contents | None = None
) -> Iterator[bytes]:
    """The file, in pieces. Rows come in their file's order.

    A table has every row, once for each of its searches. JSON Lines has the searches that ended, and failed rows.
    """
    check_suffix(suffix)
    if suffix == ".html":
        yield report(store, Translator(language), contents or Contents())[0].encode()
    elif suffix == ".jsonl":
        yield from _lines(store)
    else:
        yield sheet(_table(store), suffix)


def _rows(store: Store) -> Iterator[tuple]:
    for start in range(0, store.one("SELECT count(*) FROM rows"), _PAGE):
        yield from store.all(
            "SELECT row, line, name, text, gold, aside, said, long, json, scores.error, search FROM rows"
            " JOIN texts USING (row) LEFT JOIN scores USING (row) LEFT JOIN probabilities USING (row)"
            " LEFT JOIN (SELECT * FROM searches WHERE state != 'waiting' AND row BETWEEN ?1 AND ?2) USING (row)"
            " WHERE row BETWEEN ?1 AND ?2 ORDER BY row, label",
            [start, start + _PAGE - 1],
        )


def _review(store: Store, item: review.Item) -> tuple[str | None, ...]:
    def named(verdict: str | None) -> str | None:
        aim = review.claim(verdict)
        return f"{'' if aim.switch_on else 'not '}{store.subject.labels[aim.label]}" if aim else verdict

    outcome = None if item.outcome == "open" else item.outcome
    return named(item.review.original), named(item.review.edit), outcome, item.review.note or None


def _lines(store: Store) -> Iterator[bytes]:
    for _, line, name, text, gold, aside, *_, error, search in _rows(store):
        if not (search or error):
            continue
        item = review.item(store, search) if search else None
        saved = {"format_version": FORMAT_VERSION, "text": text, "contrast": None, "edits": [], "trace": []}
        about = {"line": line, "id": name or None, "search": search, "test_row": bool(aside)}
        about["gold"] = store.subject.named(gold) if gold.strip("?") else None
        if item and item.explanation:
            saved = json.loads(item.explanation.to_json())
            about |= zip(_REVIEW_COLUMNS, _review(store, item), strict=True)
        else:
            saved["error"] = item.error if item else error
        # In ASCII, since some readers end a line at Unicode's own separators.
        yield json.dumps(saved | {"audit": about}).encode() + b"\n"


def _table(store: Store) -> Iterator[tuple[Cell, ...]]:
    subject, others = store.subject, store.plan.others
    scores = ("gold", "prediction", *(f"p({label})" for label in subject.labels), "too_long", "test_row")
    yield (
        "line",
        "id",
        "text",
        *scores,
        "search",
        *EDIT_COLUMNS,
        *_REVIEW_COLUMNS,
        "error",
        *(f"file:{one}" for one in others),
    )
    for row, line, name, text, gold, aside, said, long, chances, error, search in _rows(store):
        probabilities = store.parse(list[float], chances) if chances else [None] * len(subject.labels)
        answers = ("|".join(subject.named(gold)), said and "|".join(subject.named(said)), *probabilities)
        item = review.item(store, search) if search else None
        found: tuple[Cell, ...] = (None,) * (len(EDIT_COLUMNS) + len(_REVIEW_COLUMNS))
        if item and item.explanation:
            found = (*edit_cells(item.explanation, next(iter(item.explanation.edits), None)), *_review(store, item))
        own = (store.one("SELECT value FROM cells WHERE place = ? AND row = ?", [at, row]) for at in range(len(others)))
        yield line, name, text, *answers, bool(long), bool(aside), search, *found, item.error if item else error, *own
