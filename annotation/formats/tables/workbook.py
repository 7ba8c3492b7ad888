"""XLSX workbooks, measured before they are unpacked."""

import io
import re
import zipfile
import zlib
from collections.abc import Collection, Iterator
from datetime import datetime
from functools import partial
from itertools import islice
from typing import TYPE_CHECKING

from annotation.formats.problems import Problems, quote, quote_all
from annotation.formats.source import SourceFile
from annotation.formats.tables.grid import HEAD_ROWS, build_table, count_expected
from annotation.formats.tables.table import Row, Table, describe_excess

if TYPE_CHECKING:
    from python_calamine import CalamineSheet

MAX_UNPACKED_BYTES = 1_000_000_000
MAX_CELLS = 30_000_000

_COLUMN = re.compile(rb"""r=["']([A-Za-z]+)\d""")
_ROW = re.compile(rb"""r=["'][A-Za-z]*(\d{5,12})""")
_ERROR_CELL = re.compile(rb'<c r="(\w+)"[^<>]* t="e"')


def read_workbook(file: SourceFile, expected: Collection[str], problems: Problems) -> Table:
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    try:
        _inspect_archive(file, problems)
        book = CalamineWorkbook.from_filelike(io.BytesIO(file.data))
        names = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
        ratings = dict.fromkeys(names, 0)
        if len(names) > 1:
            ratings = {name: _rate_sheet(book.get_sheet_by_name(name), expected) for name in names}
        filled = [name for name, rating in ratings.items() if rating >= 0]
        if not filled:
            problems.stop(f"{file.name}: the workbook is empty.")
        chosen = max(filled, key=ratings.__getitem__)
        sheet = book.get_sheet_by_name(chosen)
    except (CalamineError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, OSError):
        problems.stop(f"{file.name}: this is not a readable XLSX workbook. Save it again as XLSX.")
    if len(filled) > 1:
        others = quote_all(name for name in filled if name != chosen)
        problems.warn(f"{file.name}: only the sheet {quote(chosen)} was read, not {others}.")
    return build_table(file.name, _read_cells(sheet), expected, problems, has_nul=True)


def _inspect_archive(file: SourceFile, problems: Problems) -> None:
    with zipfile.ZipFile(io.BytesIO(file.data)) as archive:
        if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
            limit = MAX_UNPACKED_BYTES // 10**6
            problems.stop(describe_excess(file.name, limit, "MB when unpacked"))
        if "xl/workbook.xml" not in archive.namelist():
            raise zipfile.BadZipFile
        for member in archive.infolist():
            # Reading each member to its end also proves the size that the archive claims for it.
            with archive.open(member) as stream:
                _inspect_member(file.name, iter(partial(stream.read, 1 << 22), b""), problems)


def _inspect_member(name: str, chunks: Iterator[bytes], problems: Problems) -> None:
    """Refuse a sheet with a far-flung cell: the parser would allocate the whole rectangle."""
    height, width, tail, in_sheet = 10_000, 1, b"", False
    errors: dict[str, None] = {}
    for chunk in chunks:
        xml, tail = tail + chunk, chunk[-200:]
        in_sheet = in_sheet or b"sheetData" in xml
        if not in_sheet:
            continue
        height = max([height, *map(int, set(_ROW.findall(xml)))])
        width = max([width, *map(_number_column, set(_COLUMN.findall(xml)))])
        if height * width > MAX_CELLS:
            problems.stop(
                f"{name}: a sheet spans more than the limit of {MAX_CELLS:,} cells. "
                "Delete stray cells far from the table, or save it as CSV."
            )
        if b't="e"' in xml:
            errors |= dict.fromkeys(cell.decode() for cell in _ERROR_CELL.findall(xml))
    if errors:
        problems.warn(
            f"{name}: cells that show a formula error, such as #NAME?, are read as empty: "
            f"{quote_all(errors, 5)}."
        )


def _number_column(letters: bytes) -> int:
    number = 0
    for letter in letters[:8].upper():
        number = number * 26 + letter - ord("A") + 1
    return number


def _rate_sheet(sheet: "CalamineSheet", expected: Collection[str]) -> int:
    head = islice((cells for _, cells in _read_cells(sheet) if any(cells)), HEAD_ROWS)
    return max((count_expected(cells, expected) for cells in head), default=-1)


def _read_cells(sheet: "CalamineSheet") -> Iterator[Row]:
    if sheet.start is None:
        return
    for number, cells in enumerate(sheet.iter_rows(), 1):
        yield number, [cell if type(cell) is str else _show_cell(cell) for cell in cells]


def _show_cell(value: object) -> str:
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e16:
        return str(int(value))
    return value.isoformat() if isinstance(value, datetime) else str(value)
