"""An explanation as a file to share: HTML, CSV, Excel or JSON Lines."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from mmice.errors import InputError
from mmice.explanation import Edit, Explanation
from mmice.i18n import DEFAULT_LANGUAGE, Translator
from mmice.sheets import Cell, as_csv, as_excel
from mmice.views.document import explanation_document

MIME_TYPES = {
    ".html": "text/html",
    ".csv": "text/csv",
    ".xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    ".jsonl": "application/jsonl",
}
EDIT_COLUMNS = (
    "contrast", "direction", "outcome", "edit", "changes", "edit_prediction", "probability", "edit_probability",
)  # fmt: skip


def check_suffix(suffix: str) -> None:
    if suffix not in MIME_TYPES:
        raise InputError(f"The name of the file to write must end in one of: {', '.join(MIME_TYPES)}.")


def explanation_file(explanation: Explanation, suffix: str, language: str = DEFAULT_LANGUAGE) -> bytes:
    """A table has a row for each edit. Every format holds the text."""
    check_suffix(suffix)
    if suffix == ".jsonl":
        return explanation.to_json().encode() + b"\n"
    if suffix == ".html":
        return explanation_document(explanation, Translator(language)).encode()
    start = (explanation.text, "|".join(explanation.prediction.given()))
    edits: Sequence[Edit | None] = explanation.edits or [None]
    rows = [(*start, *edit_cells(explanation, edit)) for edit in edits]
    return sheet([("text", "prediction", *EDIT_COLUMNS), *rows], suffix)


def sheet(rows: Iterable[Sequence[Cell]], suffix: str) -> bytes:
    return as_csv(rows) if suffix == ".csv" else as_excel(rows)


def edit_cells(explanation: Explanation, edit: Edit | None) -> tuple[Cell, ...]:
    before, contrast = explanation.prediction, explanation.contrast
    goal = (contrast, "on" if explanation.switch_on else "off")
    if edit is None:
        return *goal, explanation.outcome, None, None, None, before.probability(contrast), None
    after = replace(before, probabilities=edit.probabilities)
    changes = "; ".join(f"“{one.span.of(explanation.text).strip()}” → “{one.new.strip()}”" for one in edit.changes)
    chances = (before.probability(contrast), after.probability(contrast))
    return *goal, "found", edit.text, changes, "|".join(after.given()), *chances
