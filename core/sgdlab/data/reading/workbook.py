"""xlsx, xls and ods workbooks."""

import datetime
import io
import re
import zipfile
from dataclasses import dataclass
from xml.parsers import expat

import numpy as np
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from sgdlab import interrupts
from sgdlab.data.limits import ReadLimits
from sgdlab.data.reading.grid import Cells, columns_of, tidy_grid
from sgdlab.data.reading.layout import NO_ROWS, find_layout, head_of
from sgdlab.data.reading.raw import ZIP, ZIP_DAMAGE
from sgdlab.errors import InputError
from sgdlab.wording import brief, listed

SIGNATURES = (ZIP, b"\xd0\xcf\x11\xe0")
_DAMAGE = (CalamineError, expat.ExpatError, LookupError, *ZIP_DAMAGE)
_PIECE = 1 << 20
_LIKE_THOUSANDS = re.compile(r"-?[1-9][0-9]{0,2}\.[0-9]{3}")


def read_workbook(content: bytes, header: int | None, limits: ReadLimits, notes: list[str]) -> Cells:
    try:
        file, is_ods = _vetted(content, limits) if content.startswith(ZIP) else (io.BytesIO(content), False)
        sheet = _largest_sheet(CalamineWorkbook.from_filelike(file), not is_ods, notes)
        limits.check_shape(sheet.height - 1, sheet.width, "The sheet")
        filled = sum(len(row) - row.count("") for row in sheet.iter_rows())
        _require_compact(sheet.height, sheet.width, filled)
        rows = []
        for row in sheet.to_python():
            interrupts.check()
            rows.append([_text(cell) for cell in row])
    except InputError:
        raise
    except _DAMAGE:
        raise InputError("The workbook is damaged, cut short or has a password: save it again as xlsx.") from None
    top, left = sheet.start or (0, 0)
    for (first, column), (last, _) in () if is_ods else sheet.merged_cell_ranges:
        _fill_down(rows, first - top, last - top, column - left)
    below = ((line, row) for line, row in enumerate(rows, top + 1) if line >= (header or 0))
    layout = find_layout(head_of(below), header, notes)
    body = rows[layout.start - top - 1 :]
    return tidy_grid(layout, columns_of(body, layout.width), np.arange(len(body)) + layout.start, "", notes)


def _largest_sheet(workbook: CalamineWorkbook, merged_cells: bool, notes: list[str]) -> CalamineSheet:
    names = [
        sheet.name
        for sheet in workbook.sheets_metadata
        if sheet.typ == SheetTypeEnum.WorkSheet and sheet.visible == SheetVisibleEnum.Visible
    ]
    sheets = (workbook.get_sheet_by_name(name, load_merged_cells=merged_cells) for name in names)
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


def _vetted(content: bytes, limits: ReadLimits) -> tuple[io.BytesIO, bool]:
    """The workbook packed afresh from parts that fit the limits, and whether it is ods. Calamine sets no limits."""
    archive = zipfile.ZipFile(io.BytesIO(content))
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
            if b"sheetData" in part or name == "content.xml":
                _Extent(limits).check(part)
                size += sum(lengths[int(use[1])] for use in re.finditer(rb't="s"[^<]*<(?:\w+:)?v>([0-9]+)', part))
                limits.check_bytes(size, "With its repeated text written out, the workbook")
            fresh.writestr(name, part)
    packed.seek(0)
    return packed, "content.xml" in parts


def _require_compact(rows: int, columns: int, filled: int) -> None:
    """Time and memory go with the rectangle round the values, so one stray cell could make a small sheet enormous."""
    if rows * columns > 200_000 + 50 * filled:
        raise InputError(
            f"A sheet stretches over {rows:,} rows and {columns:,} columns but fills only {filled:,} cells: "
            "delete the stray cells far from the table (Ctrl+End goes to the last)."
        )


@dataclass
class _Extent:
    """The rectangle round a sheet's values, all of which calamine allocates. The size a sheet declares can be wrong."""

    limits: ReadLimits
    row: int = 0
    column: int = 0
    last_row: int = 0
    last_column: int = 0
    filled: int = 0
    repeats: int = 1  # ods writes equal rows, and equal cells, once

    def check(self, sheet: bytes) -> None:
        parser = expat.ParserCreate()
        parser.StartElementHandler = self._visit
        for start in range(0, len(sheet), _PIECE):
            interrupts.check()
            parser.Parse(sheet[start : start + _PIECE], start + _PIECE >= len(sheet))
        _require_compact(self.last_row, self.last_column, self.filled)

    def _visit(self, tag: str, attributes: dict[str, str]) -> None:
        match tag.rpartition(":")[2]:
            case "c":
                self.column += 1
                if place := attributes.get("r"):
                    letters = place.rstrip("0123456789")
                    self.row, self.column = int(place[len(letters) :]), 0
                    for letter in letters.upper():
                        self.column = 26 * self.column + ord(letter) - 64
            case "v" | "is":
                self._fill(1)
            case "row":
                self.row, self.column = int(attributes.get("r", self.row + 1)), 0
            case "table":
                self.row = 0
            case "table-row":
                self.repeats = int(attributes.get("table:number-rows-repeated", 1))
                self.row, self.column = self.row + self.repeats, 0
            case "table-cell" | "covered-table-cell":
                self.column += (cells := int(attributes.get("table:number-columns-repeated", 1)))
                if any(name.startswith("office:") or name == "table:formula" for name in attributes):
                    self._fill(cells * self.repeats)

    def _fill(self, cells: int) -> None:
        self.filled += cells
        if self.row > self.last_row or self.column > self.last_column:
            self.last_row, self.last_column = max(self.row, self.last_row), max(self.column, self.last_column)
            self.limits.check_shape(self.last_row - 1, self.last_column, "So far, a sheet")
