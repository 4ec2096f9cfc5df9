import csv
import datetime
import io
import json
import random
import re
import zipfile

import openpyxl
import pytest

from mmice import tables
from mmice.errors import InputError
from mmice.tables import read_table

ROWS = [["Nódulo de 8×6 mm, sin cambios; ¿año?", "sí"], ["NA", "no"], ["007", "no"], ["007", "no"]]


def separated(rows, separator=",", **dialect):
    out = io.StringIO()
    csv.writer(out, delimiter=separator, **dialect).writerows(rows)
    return out.getvalue()


def excel(**sheets):
    book = openpyxl.Workbook()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    return saved(book)


def saved(book):
    out = io.BytesIO()
    book.save(out)
    return out.getvalue()


def read(text, name="a.csv"):
    return read_table(text.encode(), name)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("separator", ",;\t")
@pytest.mark.parametrize("header", [["TEXT", "Label"], ["informe", "etiqueta"]])
@pytest.mark.parametrize(
    "above", [[], [["Informes 2024"], []], [["Informes", ""]], [["# Exported by: a, b"]], [["Fecha:", "hoy"]]]
)
def test_saved_forms_give_the_same_rows(encoding, separator, header, above):
    text = separated([*above, header, ROWS[0], [], ["", ""], *ROWS[1:]], separator)
    table = read_table(text.encode(encoding), "a.CSV")
    assert table.columns == tuple(header)
    assert table.frame.values.tolist() == ROWS
    assert table.frame.index.tolist() == [len(above) + n for n in (2, 5, 6, 7)]


@pytest.mark.parametrize(
    "text",
    [
        'text, label\n"a, b", x\n',
        "sep=|\ntext|label\na, b|x\n",
        'text,label,\r"a, b",x,\r',
        ',,text,label\n,,"a, b",x',
        'Details,\ntext,label\n "a, b",x \n  \n',
        "Report, final\n\ntext;label\na, b;x\n",
    ],
)
def test_typed_forms(text):
    assert read(text).frame.to_dict("records") == [{"text": "a, b", "label": "x"}]


@pytest.mark.parametrize("header", ["text", "Comentario", "Comentario:", "Title\n\nTexto"])
def test_one_column_keeps_its_commas(header):
    texts = ["Good, really", "Bad; sad", "One, two, three", "Fine"]
    assert read("\n".join([header, *texts])).texts() == texts
    assert read(header + "\n" + separated([[text] for text in texts])).texts() == texts


def test_a_text_that_looks_like_a_header_loses_no_rows():
    assert read("text\na,b\ntext,label\nc,d").texts() == ["a,b", "text,label", "c,d"]
    assert read("informe,tipo\nuno,foto\ndos,texto").texts("informe") == ["uno", "dos"]
    assert read('id;text;label\n1;"a\n\ntext\nb";x').texts() == ["a\n\ntext\nb"]
    assert read("comentario\nuno\ntexto\ndos").texts() == ["uno", "texto", "dos"]


def test_rows_are_numbered_by_their_first_line():
    table = read('text,id\n"a\n\nB:\tc",1\nd,2\n')
    assert table.frame["text"].to_dict() == {2: "a\n\nB:\tc", 5: "d"}
    assert table.preview(1).index.tolist() == [2]


def test_tabs_with_no_quoting():
    assert read('text\tlabel\n"Great" film\tx\n5" disc\ty\n', "a.tsv").texts() == ['"Great" film', '5" disc']


def test_row_numbers_written_by_pandas():
    assert read(",informe\n0,a\n1,b\n").frame.to_dict("list") == {"(unnamed)": ["0", "1"], "informe": ["a", "b"]}


def test_plain_text():
    table = read('"Good", really\n\nNA\r\na\u2028b\tc\n', "a.txt")
    assert table.frame["text"].to_dict() == {1: '"Good", really', 3: "NA", 4: "a\u2028b\tc"}


def test_unicode_text_from_excel():
    data = separated([["informe", "etiqueta"], *ROWS], "\t").encode("utf-16")
    assert read_table(data, "a.txt").frame.values.tolist() == ROWS
    assert read('Text\n"a\nb"\n', "a.txt").texts() == ["a\nb"]


@pytest.mark.parametrize(
    "text", ["😡😡", "ñ", "¡¡¡×××!!!", "\x1b[31mé\x1b[0m", "charset=cp1252 é", pytest.param("é" * 200_000, id="long")]
)
def test_untidy_utf8_is_still_utf8(text):
    assert read(text, "a.txt").texts() == read("text\n" + text).texts() == [text]


def test_json_lines():
    text = '{"Text": "NA", "id": 1.50, "label": ["a", "b"]}\n\n{"text": "b", "id": null, "m": {"ok": true}}'
    table = read(text, "a.jsonl")
    assert table.columns == ("Text", "id", "label", "m.ok")
    assert table.frame.T.to_dict("list") == {1: ["NA", "1.50", "a|b", ""], 3: ["b", "", "", "true"]}


def test_excel_values_read_as_shown():
    book = openpyxl.Workbook()
    for row in [["Title"], [], ["text", "id", "day", "ok"], ["NA", 7, datetime.date(2024, 2, 1), True], ["007", 1.0]]:
        book.active.append(row)
    book.active["B4"].number_format = "000"
    rows = read_table(saved(book), "a.xlsx").frame.T.to_dict("list")
    assert rows == {4: ["NA", "007", "2024-02-01", "TRUE"], 5: ["007", "1", "", ""]}


def test_excel_with_a_wrong_recorded_size():
    out = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(excel(a=[["text", "label"], *ROWS]))) as old, zipfile.ZipFile(out, "w") as new:
        for part in old.namelist():
            new.writestr(part, old.read(part).replace(b"A1:B5", b"A1:A2"))
    assert read_table(out.getvalue(), "a.xlsx").frame.values.tolist() == ROWS


def test_excel_sheets():
    assert read_table(excel(notes=[["Read me"]], data=[["text"], ["a"]]), "a.xlsx").texts() == ["a"]
    with pytest.raises(InputError, match="several sheets: train, test"):
        read_table(excel(train=[["text"], ["a"]], test=[["text"], ["b"]]), "a.xlsx")


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("a.csv", b"", "no rows"),
        ("a.csv", b"text,label\n", "no rows"),
        ("a.csv", b"text,label\na,x\nb, c,y\n", "line 3: column 3 has a value"),
        ("a.csv", b"text,label\na\nb,y\n", "line 2 has 1 of the header's 2"),
        ("a.csv", b'text,label\na,x\n"b,y\nc,x\n', "line 3: a double quote"),
        ("a.tsv", b'text\tlabel\n"a\tx\nb"\ty\n', "line 2: a double quote joins"),
        ("a.csv", b"text,Text\na,b\n", "two columns"),
        ("a.csv", b"text,label\na,x\ntext,label\nb,y\n", "line 3 repeats the header"),
        ("a.csv", b"text,n\na,1\nTotal,1\n", "line 3 is a row of totals"),
        ("a.csv", b"good,pos\nbad,neg\nfine,pos\n", "line 1 reads like data"),
        ("a.csv", b"A very good film\nBad\n", "line 1 reads like data"),
        ("a.csv", b"review\ngood, really\nbad, truly\n", "may be one column"),
        ("a.csv", b"review\n\ngood, really\nbad, truly\n", "may be one column"),
        ("a.csv", b"```csv\ntext\na\n```", "code fence"),
        ("a.csv", b"Report\n\nreview\ngood\n", "may be a title"),
        ("a.csv", "text\na".encode("utf-16-le"), "NUL"),
        ("a.csv", b"text\n\x81\xff", "not text in UTF-8"),
        ("a.jsonl", b'{"text": "a"}\n{"text": ', "line 2 is not a JSON object"),
        ("a.jsonl", b'{"text": "a", "text": "b"}', "line 1: two keys"),
        ("a.jsonl", b'{"text": "\\ud83d"}', "half of a character"),
        ("a.xlsx", b"text\na", "not an Excel workbook"),
        ("a.xls", b"text\na", "Save it as one of"),
    ],
)
def test_ambiguous_or_damaged_files_name_the_cause(name, data, message):
    with pytest.raises(InputError, match=message):
        read_table(data, name)


def test_paths_and_the_size_limit(tmp_path, monkeypatch):
    path = tmp_path / "a.txt"
    with pytest.raises(InputError, match="Cannot open"):
        read_table(path)
    path.write_bytes(b"a" * 10_001)
    assert read_table(str(path)).name == "a.txt"
    monkeypatch.setattr(tables, "MAX_FILE_BYTES", 10_000)
    for source, name in [(path, None), (path.read_bytes(), "a.txt"), (excel(a=[["text"], ["a" * 20_000]]), "a.xlsx")]:
        with pytest.raises(InputError, match="more than the limit"):
            read_table(source, name)


def test_choosing_columns():
    table = read("ID,Informe,fecha\n1,Sin cambios desde el año pasado,1 de mayo\n2,,\n")
    assert table.column("id") == "ID"
    assert table.text_column() == "Informe"
    message = 'a.csv has no column "text". Its columns are: ID, Informe, fecha. Choose one with --text-column.'
    with pytest.raises(InputError, match=re.escape(message)):
        table.texts("text")
    with pytest.raises(InputError, match="line 3: there is no text"):
        table.texts()
    with pytest.raises(InputError, match="--text-column"):
        read("before,after\nthis is a film,this is a bore\n").text_column()


@pytest.mark.parametrize("seed", range(30))
def test_any_rows_survive_any_format(seed):
    rng = random.Random(seed)
    pieces = [*",;|\"'\n #:", "\r\n", "NA", "007", "text", "ñ", "e\u0301", "👩‍👩‍👧", "我", "\\", "word"]
    header = rng.sample(["text", "id", "label"], 3) if rng.random() < 0.7 else ["text"]
    rows = [
        ["".join(rng.choices(pieces, k=rng.randint(1, 8))).strip() or "x" for _ in header]
        for _ in range(rng.randint(1, 12))
    ]
    encoding = rng.choice(["utf-8", "utf-8-sig", "utf-16"])
    quoting = rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
    files = {
        "a.csv": separated([header, *rows], rng.choice(",;\t"), quoting=quoting),
        "a.jsonl": "\n".join(json.dumps(dict(zip(header, row, strict=True))) for row in rows),
    }
    for name, text in files.items():
        table = read_table(text.encode(encoding), name)
        assert (list(table.columns), table.frame.values.tolist()) == (header, rows)
