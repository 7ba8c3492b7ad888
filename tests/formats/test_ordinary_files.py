"""However a table was saved, it gives the outputs or the judgments of the clean file."""

import io

import pytest
from openpyxl import Workbook

from annotation.errors import InputError
from annotation.formats.judgments import read_judgments
from annotation.formats.outputs import read_outputs
from annotation.formats.source import SourceFile

LONG = "x" * 200_000
OUTPUTS = [
    ["id", "prompt", "system", "output"],
    ["007", "thé", "a", "NA"],
    ["007", "thé", "b", ""],
    ["1e5", "2024-01-02", "a", LONG],
]
JUDGMENTS = [
    ["id", "annotator", "kind", "system", "rating", "comment"],
    ["007", "Zoé", "likert", "a", "3.5", "NA"],
    ["1e5", "2024-01-02", "likert", "b", "4", LONG],
]


def write(rows, separator=",", ending="\n", encoding="utf-8"):
    return "".join(separator.join(row) + ending for row in rows).encode(encoding)


def write_workbook(rows):
    book, stream = Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    book.save(stream)
    return stream.getvalue()


def replace_cells(rows, old, new):
    return [[new if cell == old else cell for cell in row] for row in rows]


FORMS = {
    "clean": write,
    "byte-order mark": lambda rows: write(rows, encoding="utf-8-sig"),
    "UTF-16": lambda rows: write(rows, "\t", "\r\n", "utf-16"),
    "Windows code page": lambda rows: write(rows, encoding="cp1252"),
    "semicolons, decimal commas": lambda rows: write(replace_cells(rows, "3.5", "3,5"), ";"),
    "tabs": lambda rows: write(rows, "\t"),
    "CRLF": lambda rows: write(rows, ending="\r\n"),
    "CR": lambda rows: write(rows, ending="\r"),
    "title": lambda rows: write([["Pilot study"], [], *rows]),
    "empty rows": lambda rows: write([[], *rows[:2], [""] * 4, [], *rows[2:], []]),
    "empty columns": lambda rows: write([["", row[0], "", *row[1:], ""] for row in rows]),
    "header case": lambda rows: write([[f" {name.upper()} " for name in rows[0]], *rows[1:]]),
    "keyword case": lambda rows: write(replace_cells(rows, "likert", " Likert ")),
}


def read_both(form, name, long=LONG):
    files = [SourceFile(name, form(replace_cells(r, LONG, long))) for r in (OUTPUTS, JUDGMENTS)]
    items, rows = read_outputs(files[:1]).items, read_judgments(files[1]).rows
    assert [(item.id, item.source, item.outputs) for item in items] == [
        ("007", "thé", {"a": "NA", "b": ""}),
        ("1e5", "2024-01-02", {"a": long}),
    ]
    return [(row.item, row.annotator, row.rating, row.comment) for row in rows]


@pytest.mark.parametrize("form", FORMS)
def test_every_ordinary_form_gives_the_clean_result(form):
    rows = read_both(FORMS[form], "f.csv")
    assert rows == [("007", "Zoé", 3.5, "NA"), ("1e5", "2024-01-02", 4, LONG)]


def test_a_workbook_gives_the_clean_result():
    rows = read_both(write_workbook, "f.xlsx", "short")
    assert rows == [("007", "Zoé", 3.5, "NA"), ("1e5", "2024-01-02", 4, "short")]


READERS = [lambda file, **options: read_outputs([file], **options), read_judgments]
LINE = '{"item":"%d","source":"s","system":"a","rating":1,"output":"%s","extra":NaN}\n'


@pytest.mark.parametrize("read", READERS)
def test_characters_that_cannot_be_stored_are_named_together(read):
    text = LINE % (1, "ok") + LINE % (2, "") + LINE % (3, r"a\u0000b") + LINE % (4, r"\ud800")
    with pytest.raises(InputError, match=r"(?s)^f, line 3, field 'output'.*NUL.*line 4.*surrogate"):
        read(SourceFile("f", text.encode()))


@pytest.mark.parametrize("read", READERS)
def test_nan_in_a_spare_field_becomes_null_with_a_warning(read):
    found = read(SourceFile("f", (LINE % (1, "ok")).encode()))
    assert "field 'extra': NaN or Infinity was read as null" in found.warnings[0]


@pytest.mark.parametrize("read", READERS)
def test_unknown_headers_are_listed_and_can_be_mapped(read):
    file = SourceFile("f.csv", "质问,模型,回答\n甲,乙,3\n".encode())
    with pytest.raises(InputError, match="'质问', '模型', '回答'"):
        read(file)
    if read is read_judgments:
        found = read(file, columns={"item": "质问", "system": "模型", "rating": "回答"})
        assert found.rows[0].rating == 3
    else:
        found = read(file, columns={"source": "质问", "system": "模型", "output": "回答"})
        assert found.items[0].outputs == {"乙": "3"}
