"""Text with commas, semicolons, tabs, bars or spaces between its cells."""

import csv
import io
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice, pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from sgdlab.arrays import Ints
from sgdlab.data.limits import ReadLimits
from sgdlab.data.reading.grid import Cells, columns_of, tidy_grid
from sgdlab.data.reading.layout import PADDING, Layout, Rows, find_layout, head_of, is_comment, usual_width
from sgdlab.data.reading.numerals import is_number
from sgdlab.data.reading.raw import count_lines
from sgdlab.errors import InputError
from sgdlab.wording import on_lines

#: In order of preference, where several fit equally well.
SEPARATORS = "\t;,| "
_HEAD_BYTES = 2_000_000
_BLOCK_BYTES = 8_000_000
#: Signs that a cell was cut at the wrong separator.
_UNCUT = re.compile(r"[\t;]|,$|^[0-9]+ +-?[0-9]{1,2}$")
#: Two cells that may be one number, cut at its thousands or its decimals.
_CUT = {",": r"[^.]*[0-9],([0-9]+|[0-9]{3}\.[0-9]+)\W*", " ": r"[^.]*[0-9] [0-9]{3}([.,][0-9]+)?"}
_OPEN_QUOTE = 'opens a quotation mark (") that is not closed, or has an enormous cell: correct it.'


def read_delimited(text: bytes, header: int | None, limits: ReadLimits, notes: list[str]) -> Cells:
    if re.match(rb"\s*(<[?!a-zA-Z]|\{\s*\"|\[\s*[\[{]|%PDF)", text):
        raise InputError("The file looks like a web page, JSON or a PDF, not a table: save the table as CSV or xlsx.")
    first = header or 1
    opening = bytes(_from_line(text, first)[:_HEAD_BYTES])
    if len(opening) == _HEAD_BYTES and not (opening := opening[: opening.rfind(b"\n") + 1]):
        raise InputError(f"Line {first} is longer than {_HEAD_BYTES:,} bytes: write one line for each example.")
    marks = [mark for mark in SEPARATORS if mark.encode() in opening or mark == " "]
    heads = {mark: head_of(_records(_unpadded(opening, mark), mark, first)) for mark in marks}
    separator, head = max(heads.items(), key=lambda candidate: _fit(*candidate))
    limits.check_shape(1, usual_width(head.values()))
    layout = _with_row_names(find_layout(head, header, notes), head, separator, b'\n"' in opening, notes)
    limits.check_shape(count_lines(text) - layout.start + 1, layout.width)
    body = _from_line(_unpadded(text, separator), layout.start)
    return tidy_grid(layout, *_parsed(body, separator, layout, notes), separator, notes)


def _from_line(text: bytes, line: int) -> memoryview:
    return memoryview(text)[sum(map(len, islice(io.BytesIO(text), line - 1))) :]


def _unpadded(text: bytes, separator: str) -> bytes:
    """Without the spaces that align columns, or that would hide an opening quotation mark."""
    if separator == " " and any(gap in b"\n" + text + b"\n" for gap in (b"\t", b"  ", b"\n ", b" \n")):
        return re.sub(rb'(?m)("[^"\n]*+")|^ ++| ++$|( ) ++', rb"\1\2", text.replace(b"\t", b" "))
    if separator != " " and b'"' in text and b' "' in text:
        return re.sub(rb'(?m)(^|%b) *+("(?:[^"]|"")*+")' % re.escape(separator.encode()), rb"\1\2", text)
    return text


def _records(text: bytes, separator: str, first: int) -> Iterator[tuple[int, list[str]]]:
    """Rows of any length, each with the line on which it starts."""
    reader, line = csv.reader(map(bytes.decode, io.BytesIO(text)), delimiter=separator), first
    with suppress(csv.Error):
        for row in reader:
            yield line, row
            line = first + reader.line_num


def _fit(separator: str, head: Rows) -> float:
    """How regular the rows are under this separator, and how many of the cells become numbers."""
    rows = [row for row in head.values() if not is_comment(row)]
    if (width := usual_width(rows)) < 2:
        return -1
    regular = [row for row in rows if len(row) == width]
    cells = [cell for row in regular[-10:] for cell in row[:50] if cell]
    numbers = sum(is_number(cell) and not cell.endswith(",") for cell in cells)
    uncut = sum(bool(_UNCUT.search(cell)) for cell in cells)
    fit = len(regular) / len(rows) * (1 + (numbers / 2 - uncut) / max(len(cells), 1))
    return fit - 0.02 * SEPARATORS.index(separator) - 0.2 * (separator == " ")


def _with_row_names(layout: Layout, head: Rows, separator: str, quoted: bool, notes: list[str]) -> Layout:
    """R writes no header cell above its row names. Any other row that outruns the header is refused."""
    named = len(layout.header)
    body = {line: row for line, row in head.items() if line >= layout.start and len(row) == layout.width}
    if not named or not (long := [line for line, row in body.items() if any(row[named:])]):
        return layout
    columns = list(zip(*body.values(), strict=True))
    pairs = (map(separator.join, zip(*pair, strict=True)) for pair in pairwise(columns))
    cut = separator in _CUT and any(all(re.fullmatch(_CUT[separator], cell) for cell in pair) for pair in pairs)
    cut &= not (quoted and all(map(str.isdecimal, columns[0])))
    if cut or named + 1 < layout.width or len({name for name in columns[0] if "." not in name}) < len(body):
        raise _too_long(long[0], layout.width, named)
    notes.append("The header is one cell short, so the first column is taken for row names, as R writes them.")
    return replace(layout, header=["", *layout.header])


def _parsed(body: memoryview, separator: str, layout: Layout, notes: list[str]) -> tuple[list[pa.Array], Ints]:
    """The columns as text, and the line on which each row starts."""
    names, ragged = [str(j) for j in range(layout.width)], dict[int, list[str]]()

    def set_aside(row: pyarrow.csv.InvalidRow) -> str:
        ragged[row.number - 1] = next(_records(row.text.encode(), separator, 1), (1, [row.text]))[1]
        return "skip"

    try:
        columns = pyarrow.csv.read_csv(
            pa.BufferReader(body),
            pyarrow.csv.ReadOptions(column_names=names, block_size=_BLOCK_BYTES, use_threads=False),
            pyarrow.csv.ParseOptions(
                delimiter=separator, newlines_in_values=True, ignore_empty_lines=False, invalid_row_handler=set_aside
            ),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=False),
        ).columns
    except pa.ArrowInvalid:
        raise InputError(f"A line {_OPEN_QUOTE}") from None
    places = np.arange(len(columns[0]) + len(ragged))
    order = np.argsort(np.r_[np.delete(places, list(ragged)), list(ragged)]) if ragged else None
    fitted = (["# a remark"] if _overflows(row, layout) else row for row in ragged.values())
    for j, rest in enumerate(columns_of(fitted, layout.width)):  # in place, so that chunks are freed once joined
        columns[j] = pa.concat_arrays([*columns[j].chunks, rest])
        columns[j] = columns[j].take(order) if ragged else columns[j]
    breaks = np.zeros(len(places), int)
    if len(places) < count_lines(body):
        breaks += sum(np.asarray(pc.count_substring(column, "\n")) for column in columns)
    lines = layout.start + places + np.cumsum(breaks) - breaks
    for i in np.flatnonzero(breaks).tolist():
        if not _is_wrapped_text(ragged.get(i) or [column[i].as_py() for column in columns], separator):
            raise InputError(f"Line {lines[i]} {_OPEN_QUOTE}")
    last = next((i for i in places[::-1] if i not in ragged and any(column[i].as_py() for column in columns)), -1)
    for i, row in ragged.items():  # a long row of words is a footer, unless more data follow
        is_data = i < last or not layout.numeric or any(is_number(cell.strip()) for cell in layout.amounts(row))
        if is_data and _overflows(row, layout) and not is_comment(row):
            raise _too_long(lines[i], len(row), layout.width)
    if short := [lines[i] for i, row in ragged.items() if 1 < len(row) < layout.width and not is_comment(row)]:
        notes.append(f"Found too few cells on {on_lines(short)}; the last ones count as missing.")
    return columns, lines


def _overflows(row: list[str], layout: Layout) -> bool:
    return any(cell.strip(PADDING) for cell in row[layout.width :])


def _is_wrapped_text(row: list[str], separator: str) -> bool:
    """Whether the line breaks in a record belong to a cell, rather than being rows swallowed by a stray quote."""
    return not any(
        cell.count(separator) >= max(len(row) - 1, 1) * cell.count("\n") and any(map(is_number, cell.split(separator)))
        for cell in row
        if "\n" in cell
    ) and not (row[-1].endswith("\n") and row[-1].count("\n") > 1)


def _too_long(line: int, cells: int, width: int) -> InputError:
    return InputError(
        f"Line {line} has {cells:,} cells where the table has {width:,}: remove the extra ones, name their columns, "
        "or put quotation marks round a value that contains the separator."
    )
