"""The one reader of users' files: every row is read as written, or a message says why not."""

import csv
import datetime
import io
import json
import re
import unicodedata
import warnings
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import charset_normalizer
import pandas as pd
lazy import openpyxl

from mmice.errors import InputError
from mmice.limits import MAX_CELLS, MAX_FILE_BYTES, MAX_ROWS

SUFFIXES = (".csv", ".tsv", ".xlsx", ".jsonl", ".ndjson", ".txt")
TEXT_NAMES = ("text", "texto")

_HEAD = 50  # The rows in which the separator and the header are looked for.
_NO_SEPARATOR = "\0"  # Files that hold it are refused, so it splits nothing.
_RECORD = re.compile(rb'(?:"[^"]*+"|[^\s",;\0])(?:"[^"]*+"|[^"\r\n]++)*+')  # A row with a value, in any encoding.
_NUMBER = re.compile(r"[-+]?\d[\d.,]*")

# The default limit, 128 KB, would refuse a long report.
csv.field_size_limit(MAX_FILE_BYTES)


def fold(name: str) -> str:
    """The form in which names are compared: letter case, spacing and Unicode spelling make no difference."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def listing(names: Sequence[str]) -> str:
    """Names for a message, cut short when there are many."""
    return ", ".join(names[:30]) + (f" and {len(names) - 30} more" if len(names) > 30 else "")


@dataclass(frozen=True, eq=False)
class Table:
    """A file's rows as strings, indexed by the line (in Excel, the row) on which each starts."""

    name: str
    frame: pd.DataFrame

    @property
    def columns(self) -> tuple[str, ...]:
        return tuple(self.frame.columns)

    def where(self, row: int) -> str:
        """A row's place, for a message: `reports.csv, line 7`."""
        return _where(self.name, row)

    def column(self, name: str, option: str | None = None) -> str:
        """The file's spelling of a column's name, its key in `frame`. The error points to `option`, if given."""
        for column in self.columns:
            if fold(column) == fold(name):
                return column
        raise self.choose(f'has no column "{name}"', option)

    def choose(self, problem: str, option: str | None) -> InputError:
        """The error that asks the user to pick a column."""
        advice = f" Choose one with {option}." if option else ""
        return InputError(f"{self.name} {problem}. Its columns are: {listing(self.columns)}.{advice}")

    def text_column(self, name: str | None = None) -> str:
        """The column named, else `text` or `texto`, else the only column or the only one that holds prose."""
        if name is not None:
            return self.column(name, "--text-column")
        found = [column for column in self.columns if fold(column) in TEXT_NAMES]
        if not found and len(self.columns) == 1:
            return self.columns[0]
        if not found:
            words = {column: _mean_words(self.frame[column]) for column in self.columns}
            most = max(words.values())
            found = [column for column, mean in words.items() if most >= 3 and mean > most / 2]
        if len(found) != 1:
            raise self.choose("does not show which column holds the texts", "--text-column")
        return found[0]

    def texts(self, column: str | None = None) -> list[str]:
        """One text for each row, in order, repeats included. A row with no text is an error."""
        values = self.frame[self.text_column(column)]
        empty = values.index[values == ""]
        if len(empty):
            others = f" (nor in {len(empty) - 1} more)" if len(empty) > 1 else ""
            raise InputError(
                f'{self.where(empty[0])}: there is no text in column "{values.name}"{others}. '
                "Fill it in, delete the row, or choose another column with --text-column."
            )
        return values.tolist()

    def preview(self, n: int = 5) -> pd.DataFrame:
        return self.frame.head(n)


class _Row(NamedTuple):
    number: int
    cells: list[str]

    @property
    def filled(self) -> int:
        return sum(map(bool, self.cells))

    @property
    def names_text(self) -> bool:
        return any(fold(cell) in TEXT_NAMES for cell in self.cells)

    @property
    def is_note(self) -> bool:
        """Export details, such as `# Exported by …` or `Date:,2024-01-01`."""
        first = self.cells[0]
        setting = first.endswith(":") and self.filled == 2 and not self.cells[1].endswith(":")
        return (setting or (first.startswith("# ") and self.filled <= 2)) and not self.names_text


def read_table(source: str | Path | bytes, name: str | None = None) -> Table:
    """Read a file, or an upload's bytes. The extension of `name` (by default the file's own) gives the format."""
    name = name or ("" if isinstance(source, bytes) else Path(source).name)
    data = source if isinstance(source, bytes) else _load(Path(source))
    _check_size(name, len(data))
    suffix = Path(name).suffix.lower()
    if suffix not in SUFFIXES:
        raise InputError(f'"{name}" is not a kind of file that can be read. Save it as one of: {listing(SUFFIXES)}.')
    if suffix == ".xlsx":
        return _read_excel(name, data)
    _check_before_parsing(name, data)
    text = decode(name, data)
    if text.startswith("```"):
        raise InputError(f"{name} starts with a Markdown code fence. Delete the lines that start with ```.")
    if suffix in (".jsonl", ".ndjson"):
        return _read_json_lines(name, text)
    if suffix == ".txt" and not _is_table(text):
        return _table(name, ["text"], list(_rows((number, [line]) for number, line in _lines(text))))
    return _read_separated(name, text)


def _where(name: str, row: int) -> str:
    return f"{name}, {'row' if name.lower().endswith('.xlsx') else 'line'} {row}"


def _mean_words(values: pd.Series) -> float:
    sample = values[values != ""].head(1000).tolist()
    return sum(any(map(str.isalpha, word)) for value in sample for word in value.split()) / max(len(sample), 1)


def _check_size(name: str, size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise InputError(
            f"{name} holds more than the limit of {MAX_FILE_BYTES // 2**20} MB. Split it into smaller files."
        )


def _check_shape(name: str, rows: int = 0, cells: int = 0) -> None:
    if rows > MAX_ROWS:
        raise InputError(f"{name} has more than the limit of {MAX_ROWS:,} rows. Split it into smaller files.")
    if cells > MAX_CELLS:
        raise InputError(f"{name} has more than {MAX_CELLS:,} cells. Keep only the columns that you need.")


def _check_before_parsing(name: str, data: bytes) -> None:
    """Parsing a file far past the limits would take minutes and gigabytes. `_table` has the exact check."""
    if len(data) > MAX_CELLS:
        _check_shape(name, cells=sum(data.count(separator) for separator in b",;\t"))
    lines = data.count(b"\n") or data.count(b"\r")
    if lines > MAX_ROWS + _HEAD and next(islice(_RECORD.finditer(data), MAX_ROWS + _HEAD, None), None):
        _check_shape(name, rows=MAX_ROWS + 1)


def _load(path: Path) -> bytes:
    try:
        _check_size(path.name, path.stat().st_size)
        with path.open("rb") as file:
            return file.read(MAX_FILE_BYTES + 1)  # A pipe reports no size.
    except OSError as error:
        raise InputError(f"Cannot open {path}: {error.strerror}. Give the path of a file that you can read.") from None


def decode(name: str, data: bytes) -> str:
    # An empty sample turns off the guess from how tidy the text looks, which emoji and markup mislead.
    match = charset_normalizer.from_bytes(
        data, cp_isolation=["utf_8", "utf_16", "cp1252"], steps=1, chunk_size=0, preemptive_behaviour=False
    ).best()
    if match is None:
        raise InputError(f"{name} is not text in UTF-8, UTF-16 or Windows-1252. Save it again as UTF-8.")
    text = str(match).lstrip("\ufeff")
    if "\0" in text:
        line = next(number for number, line in _lines(text) if "\0" in line)
        raise InputError(f"{_where(name, line)}: a NUL character shows that this is not plain text. Save it as UTF-8.")
    return text


def _lines(text: str) -> Iterator[tuple[int, str]]:
    # Unlike str.splitlines, this leaves form feeds and Unicode separators inside their text.
    return enumerate(io.StringIO(text, newline=""), 1)


def _rows(records: Iterable[tuple[int, Iterable[str]]]) -> Iterator[_Row]:
    rows = (_Row(number, [cell.strip() for cell in cells]) for number, cells in records)
    return (row for row in rows if any(row.cells))


def _table(name: str, columns: list[str], rows: list[_Row]) -> Table:
    if not rows:
        raise InputError(f"{name} has no rows of data. Check that it was saved or exported in full.")
    width = len(columns)
    _check_shape(name, len(rows), width * len(rows))
    cells = [row.cells + [""] * (width - len(row.cells)) for row in rows]
    columns = [unicodedata.normalize("NFC", column) for column in columns]
    return Table(name, pd.DataFrame(cells, index=[row.number for row in rows], columns=columns, dtype=str))


def _find_header(rows: Sequence[_Row]) -> int:
    """The position of the header, below any titles, export details and group names."""
    head = rows[:_HEAD]
    above = 0
    for at, row in enumerate(head):
        if row.names_text and (row.filled > above or at == 0):
            return at
        # In a single column, only a gap tells a title from a header.
        if row.names_text and at <= 3 and above == 1 and row.number > head[at - 1].number + 1:
            return at
        above = max(above, 0 if row.is_note else row.filled)
    if len(head) > 1 and len(head[0].cells) == 2 and not head[0].cells[0] and head[1].cells[0]:
        return 0  # One name, beside a column of row numbers.
    candidates = [at for at, row in enumerate(head) if not row.is_note]
    return next((at for at in candidates if head[at].filled > 1), candidates[0] if candidates else 0)


def _check_header(name: str, header: _Row, body: list[_Row]) -> None:
    """Refuse a header that may be a text or a title, since that would lose a row or add one."""
    if header.names_text:
        return
    alone = header.filled == 1
    for at, cell in enumerate(header.cells):
        words = len(cell.split())
        sentence = words > (3 if alone else 7) or cell.endswith("!") or (words > 2 and cell.endswith("."))
        recurs = any(row.cells[at : at + 1] == [cell] and row.cells != header.cells for row in body[:_HEAD])
        if cell and (recurs or _NUMBER.fullmatch(cell) or (sentence and not cell.endswith("?"))):
            raise InputError(
                f"{_where(name, header.number)} reads like data, not column names. Start the file with a header "
                'that calls the column of texts "text", or save one text a line as .txt.'
            )
    if alone and len(body) > 1 and body[0].number - header.number > body[1].number - body[0].number:
        raise InputError(f'{_where(name, header.number)} may be a title or a header. Call the column of texts "text".')


def _under_header(name: str, rows: list[_Row], ragged: bool) -> Table:
    """The table in `rows`. With `ragged`, a row may leave out its last, empty cells."""
    if not rows:
        return _table(name, [], [])
    start = _find_header(rows)
    header, body = rows[start], rows[start + 1 :]
    _check_header(name, header, body)
    names = {at: cell for at, cell in enumerate(header.cells) if cell}
    if min(names) == 1 and any(row.cells[0] for row in body):
        names = {0: "(unnamed)"} | names  # pandas and R write their row numbers under no name.
    seen: set[str] = set()
    for column in names.values():
        if fold(column) in seen:
            raise InputError(f'{_where(name, header.number)}: two columns are called "{column}". Rename one.')
        seen.add(fold(column))
    width = max(names) + 1
    for number, cells in body:
        stray = next((at for at, cell in enumerate(cells) if cell and at not in names), None)
        if stray is not None:
            advice = "" if ragged else " If a text holds the separator, put it in double quotes."
            raise InputError(
                f"{_where(name, number)}: column {stray + 1} has a value, but no name in the header "
                f"({_where(name, header.number)}). Give each column a name, in one row.{advice}"
            )
        if len(cells) < width and not ragged:
            raise InputError(
                f"{_where(name, number)} has {len(cells)} of the header's {width} columns. Complete the row or "
                "delete it. If a text holds a line break, put it in double quotes."
            )
        if len(names) > 1 and cells == header.cells:
            raise InputError(f"{_where(name, number)} repeats the header. Delete that row.")
    if body and _is_total(body[-1], header):
        raise InputError(f"{_where(name, body[-1].number)} is a row of totals. Delete that row.")
    if len(names) < width or any(len(row.cells) > width for row in body):
        body = [_Row(number, [cell for at, cell in enumerate(cells) if at in names]) for number, cells in body]
    return _table(name, list(names.values()), body)


def _is_total(row: _Row, header: _Row) -> bool:
    first, *rest = filter(None, row.cells)
    named = fold(first).rstrip(":") in ("total", "totals", "totales", "grand total", "total general")
    return named and header.filled > 1 and all(map(_NUMBER.fullmatch, rest))


def _split(text: str, separator: str, **dialect: Any) -> Iterator[tuple[int, list[str]]]:
    """Each record, with the line on which it starts. A csv.Error carries that line."""
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True, **dialect)
    start = 1
    try:
        for cells in reader:
            yield start, cells
            start = reader.line_num + 1
    except csv.Error:
        raise csv.Error(start) from None


class _Layout(NamedTuple):
    """How well a separator fits the first rows. The greater layout is the likelier one."""

    named: bool  # The header has a `text` column.
    at_top: bool  # Nothing stands above the header.
    share: float  # Of the rows below the header, those with as many cells.
    width: int
    titled: bool  # What stands above the header is set apart from it.
    separator: str


def _layout(text: str) -> _Layout | None:
    """The likeliest layout, if any has a header. csv.Sniffer will not do: it takes commas in prose for separators."""
    text = text[: 2**20]
    layouts = []
    for separator in "\t;,":
        rows = list(islice(_rows(_split(text, separator)), _HEAD))
        if not rows:
            continue
        at = _find_header(rows)
        header, body = rows[at], rows[at + 1 :]
        width = len(header.cells)
        if width > 1:
            share = sum(len(row.cells) == width for row in body) / max(len(body), 1)
            above = rows[at - 1]
            titled = at > 0 and (above.is_note or len(above.cells) > 1 or header.number > above.number + 1)
            if separator == "," and ", " in next(line for number, line in _lines(text) if number == header.number):
                titled = False  # It may as well be the first text of a single column.
            layouts.append(_Layout(header.names_text, at == 0, share, width, titled, separator))
        elif header.names_text:
            layouts.append(_Layout(True, at == 0, 1.0, 1, True, _NO_SEPARATOR))
    return max(layouts, default=None)


def _is_table(text: str) -> bool:
    """Whether a .txt file has columns, as Excel's "Text" and "Unicode Text" do."""
    layout = _layout(text)
    if layout is None or layout.width == 1:
        return layout is not None and layout.at_top
    return layout.share > 0.5 and (layout.named or layout.separator == "\t")


def _separator(name: str, text: str) -> str:
    layout = _layout(text)
    if layout is None:
        return _NO_SEPARATOR
    if layout.named or layout.at_top or (layout.titled and layout.share > 0.5):
        return layout.separator
    if layout.share > 0.8:
        raise InputError(
            f"{name} may be one column whose texts hold {layout.separator!r}, or several columns under a title. "
            'Call the column of texts "text", or delete the title.'
        )
    return _NO_SEPARATOR


def _read_separated(name: str, text: str) -> Table:
    if declared := re.match(r"sep=([^\r\n\" ])(?=[\r\n])", text):
        text, separator = text[declared.end() :], declared[1]
    else:
        separator = _separator(name, text)
    # Many programs write tab-separated files with no quoting, so a quote there may be part of a text.
    even = separator == "\t" and len({line.count("\t") for _, line in _lines(text) if line.strip()}) == 1
    try:
        rows = list(_rows(_split(text, separator, strict=True)))
    except csv.Error as error:
        if even:
            return _under_header(name, list(_rows(_split(text, separator, quoting=csv.QUOTE_NONE))), ragged=False)
        raise InputError(
            f"{_where(name, error.args[0])}: a double quote is not closed at the end of its cell. "
            'Put the whole text in quotes and write each quote inside it twice (""), or save the file as .xlsx.'
        ) from None
    for number, cells in rows if even else ():
        if any("\t" in cell and ("\n" in cell or "\r" in cell) for cell in cells):
            raise InputError(
                f"{_where(name, number)}: a double quote joins lines that look like separate rows. "
                "Close the quote, or save the file as .xlsx."
            )
    return _under_header(name, rows, ragged=False)


def _read_excel(name: str, data: bytes) -> Table:
    sheets: dict[str, list[_Row]] = {}
    try:
        _check_size(f"{name}, unpacked,", sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(data)).infolist()))
        with warnings.catch_warnings(action="ignore"):  # They concern styles, not values.
            for sheet in openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True).worksheets:
                if sheet.sheet_state == "visible" and (rows := list(_rows(_sheet_records(name, sheet)))):
                    sheets[sheet.title] = rows
    except InputError:
        raise
    except Exception as error:  # openpyxl passes on whatever its zip and XML parsers raise.
        raise InputError(
            f"{name} is damaged, has a password, or is not an Excel workbook. Save it again as .xlsx or CSV."
        ) from error
    found = [rows for rows in sheets.values() if rows[_find_header(rows)].names_text] or list(sheets.values())
    if len(found) > 1:
        raise InputError(f"{name} has several sheets: {listing(list(sheets))}. Save the one you want as its own file.")
    return _under_header(name, found[0] if found else [], ragged=True)


def _sheet_records(name: str, sheet: Any) -> Iterator[tuple[int, list[str]]]:
    sheet.reset_dimensions()  # Some programs record too small a size, which would drop rows.
    total = 0
    for number, cells in enumerate(sheet.iter_rows(), 1):
        total += len(cells) or 1
        _check_shape(name, cells=total)
        yield number, [_excel_text(cell) for cell in cells]


def _excel_text(cell: Any) -> str:
    match value := cell.value:
        case None:
            return ""
        case bool():
            return str(value).upper()
        case int() if set(cell.number_format) == {"0"}:
            return str(value).zfill(len(cell.number_format))  # Shown as 007, stored as 7.
        case datetime.datetime():
            return str(value).removesuffix(" 00:00:00")
    return str(value).replace("_x000D_", "\r")


def _read_json_lines(name: str, text: str) -> Table:
    # Numbers stay as typed, and objects become pairs, so that a repeated key is seen.
    decoder = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=str, object_pairs_hook=tuple)
    columns: dict[str, str] = {}
    records: list[tuple[int, dict[str, str]]] = []
    for number, line in _lines(text):
        if not line.strip():
            continue
        try:
            record = decoder.decode(line)
            if not isinstance(record, tuple):
                raise ValueError
            fields = list(_json_fields(record))
            "".join(key + value for key, value in fields).encode()
        except UnicodeError:
            raise InputError(f"{_where(name, number)}: a \\u escape is half of a character. Delete it.") from None
        except ValueError, RecursionError:
            raise InputError(
                f'{_where(name, number)} is not a JSON object. Write one on each line, such as {{"text": "…"}}.'
            ) from None
        cells = {columns.setdefault(fold(key), key.strip()): value for key, value in fields}
        if len(cells) < len(fields):
            raise InputError(f"{_where(name, number)}: two keys have the same name. Rename one.")
        records.append((number, cells))
        _check_shape(name, len(records), len(columns) * len(records))
    names = list(columns.values())
    return _table(name, names, list(_rows((n, [cells.get(key, "") for key in names]) for n, cells in records)))


def _json_fields(pairs: tuple[tuple[str, Any], ...], prefix: str = "") -> Iterator[tuple[str, str]]:
    for key, value in pairs:
        if isinstance(value, tuple):
            yield from _json_fields(value, f"{prefix}{key}.")
        else:
            yield prefix + key, _json_text(value)


def _json_text(value: Any) -> str:
    if isinstance(value, list):
        return "|".join(map(_json_text, value))
    return value if isinstance(value, str) else "" if value is None else json.dumps(value, ensure_ascii=False)
