"""Rows as CSV or Excel files in which a text stays a text, and never runs as a formula."""

import csv
import io
from collections.abc import Iterable, Sequence

lazy import xlsxwriter

from mmice.errors import InputError

Cell = str | int | float | bool | None

_FORMULA = ("=", "+", "-", "@", "＝", "＋", "－", "＠")
_EXCEL_CELL = 32_767  # in UTF-16 units
_CUT = " […cut at Excel's limit; CSV has it whole]"


def as_csv(rows: Iterable[Sequence[Cell]]) -> bytes:
    """An apostrophe goes before a text that a spreadsheet would run. The byte-order mark tells Excel it is UTF-8."""
    out = io.StringIO(newline="")
    csv.writer(out, quoting=csv.QUOTE_NONNUMERIC).writerows(map(_defused, row) for row in rows)
    return out.getvalue().encode("utf-8-sig")


def _defused(cell: Cell) -> Cell:
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(_FORMULA) else cell


def as_excel(rows: Iterable[Sequence[Cell]]) -> bytes:
    """The first row is the header."""

    out = io.BytesIO()
    with xlsxwriter.Workbook(out, {"in_memory": True}) as book:  # otherwise texts pass through temporary files
        sheet, bold = book.add_worksheet(), book.add_format({"bold": True})
        sheet.freeze_panes(1, 0)
        for down, row in enumerate(rows):
            for across, cell in enumerate(row):
                if isinstance(cell, str):
                    refused = sheet.write_string(down, across, _fitted(cell), None if down else bold)
                else:
                    refused = sheet.write(down, across, cell)
                if refused:
                    raise InputError("There are more rows or columns than Excel can hold. Export as .csv instead.")
            if not down:
                sheet.set_column(0, len(row) - 1, 20)
    return out.getvalue()


def _fitted(text: str) -> str:
    units = text.encode("utf-16-le")
    if len(units) <= 2 * _EXCEL_CELL:
        return text
    return units[: 2 * (_EXCEL_CELL - len(_CUT))].decode("utf-16-le", "ignore") + _CUT
