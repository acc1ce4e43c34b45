"""xlsx workbooks."""

import datetime
import io
import re
import zipfile
import zlib
from dataclasses import dataclass
from xml.parsers import expat

import numpy as np
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from sgdlab.data.limits import ReadLimits
from sgdlab.data.reading.layout import NO_ROWS, Grid, columns_of, find_layout, head_of, tidy_grid
from sgdlab.errors import InputError
from sgdlab.wording import brief, listed

_DAMAGE = (
    CalamineError, zipfile.BadZipFile, zlib.error, expat.ExpatError, EOFError, OSError, RuntimeError, ValueError,
    LookupError,
)  # fmt: skip
_LIKE_THOUSANDS = re.compile(r"-?[1-9][0-9]{0,2}\.[0-9]{3}")


def read_workbook(content: bytes, limits: ReadLimits, notes: list[str]) -> Grid:
    try:
        sheet = _largest_sheet(CalamineWorkbook.from_filelike(_vetted(content, limits)), notes)
        rows = [[_text(cell) for cell in row] for row in sheet.to_python()]
    except InputError:
        raise
    except _DAMAGE:
        raise InputError("The workbook is damaged or cut short: open it and save it again as xlsx or CSV.") from None
    top, left = sheet.start or (0, 0)
    for (first, column), (last, _) in sheet.merged_cell_ranges:
        _fill_down(rows, first - top, last - top, column - left)
    layout = find_layout(head_of(enumerate(rows, top + 1)), notes)
    body = rows[layout.start - top - 1 :]
    return tidy_grid(layout, columns_of(body, layout.width), np.arange(len(body)) + layout.start, "", notes)


def _largest_sheet(workbook: CalamineWorkbook, notes: list[str]) -> CalamineSheet:
    names = [
        sheet.name
        for sheet in workbook.sheets_metadata
        if sheet.typ == SheetTypeEnum.WorkSheet and sheet.visible == SheetVisibleEnum.Visible
    ]
    sheets = (workbook.get_sheet_by_name(name, load_merged_cells=True) for name in names)
    largest = max(sheets, key=lambda sheet: sheet.height * sheet.width, default=None)
    if largest is None or not largest.height:
        raise InputError(NO_ROWS)
    if others := [name for name in workbook.sheet_names if name != largest.name]:
        notes.append(f"Read the largest visible sheet, {brief(largest.name)}, and not {listed(others)}.")
    return largest


def _text(cell: object) -> str:
    if isinstance(cell, float):
        text = repr(cell).removesuffix(".0")
        return text + "0" if _LIKE_THOUSANDS.fullmatch(text) else text  # a stored number is never in doubt
    if isinstance(cell, datetime.timedelta):
        return _text(cell.total_seconds())
    return str(cell)


def _fill_down(rows: list[list[str]], first: int, last: int, column: int) -> None:
    """A cell merged over several rows belongs to each of them."""
    if first >= 0 and 0 <= column < len(rows[0]):
        for i in range(first + 1, min(last + 1, len(rows))):
            if rows[i][column] or not rows[first][column]:
                break
            rows[i][column] = rows[first][column]


def _vetted(content: bytes, limits: ReadLimits) -> io.BytesIO:
    """The workbook packed afresh from parts that fit the limits: calamine takes memory without asking."""
    archive = zipfile.ZipFile(io.BytesIO(content))
    if "xl/workbook.xml" not in archive.namelist():
        raise InputError("The file is a zip archive but no xlsx workbook: unpack it, or save it as xlsx or CSV.")
    size = sum(member.file_size for member in archive.infolist())
    limits.check_bytes(size, "Once decompressed, the workbook")
    parts = {}
    for member in archive.infolist():
        with archive.open(member) as file:
            parts[member.filename] = file.read(member.file_size)
    strings = next((part for name, part in parts.items() if name.lower().endswith("sharedstrings.xml")), b"")
    lengths = [len(string) for string in re.split(rb"<(?:\w+:)?si[ >/]", strings)[1:]]
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as fresh:
        for name, part in parts.items():
            if b"sheetData" in part:
                _Extent(limits).check(part)
                size += sum(lengths[int(use[1])] for use in re.finditer(rb't="s"[^<]*<(?:\w+:)?v>([0-9]+)', part))
                limits.check_bytes(size, "With its repeated text written out, the workbook")
            fresh.writestr(name, part)
    packed.seek(0)
    return packed


@dataclass
class _Extent:
    """The rectangle round a sheet's values, all of which calamine allocates. The size a sheet declares can be wrong."""

    limits: ReadLimits
    row: int = 0
    column: int = 0
    last_row: int = 0
    last_column: int = 0

    def check(self, sheet: bytes) -> None:
        parser = expat.ParserCreate()
        parser.StartElementHandler = self._visit
        parser.Parse(sheet, True)

    def _visit(self, tag: str, attributes: dict[str, str]) -> None:
        tag = tag.rpartition(":")[2]
        if tag == "c":
            self.column += 1
            if place := attributes.get("r"):
                letters = place.rstrip("0123456789")
                self.row, self.column = int(place[len(letters) :]), 0
                for letter in letters.upper():
                    self.column = 26 * self.column + ord(letter) - 64
        elif tag == "row":
            self.row, self.column = int(attributes.get("r", self.row + 1)), 0
        elif tag in ("v", "is") and (self.row > self.last_row or self.column > self.last_column):
            self.last_row, self.last_column = max(self.row, self.last_row), max(self.column, self.last_column)
            self.limits.check_shape(self.last_row - 1, self.last_column, "So far, a sheet")
