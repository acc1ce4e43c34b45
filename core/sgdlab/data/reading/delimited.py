"""Text with commas, semicolons, tabs, bars or spaces between its cells."""

import csv
import functools
import io
import re
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from itertools import chain, islice

import numpy as np
import pyarrow as pa
import pyarrow.csv

from sgdlab.arrays import Ints
from sgdlab.data.limits import ReadLimits
from sgdlab.data.reading.layout import (
    NO_ROWS,
    PADDING,
    Grid,
    Layout,
    Rows,
    columns_of,
    find_layout,
    head_of,
    is_comment,
    tidy_grid,
    usual_width,
)
from sgdlab.data.reading.numerals import is_number
from sgdlab.data.reading.raw import count_lines
from sgdlab.errors import InputError
from sgdlab.wording import on_lines

#: In order of preference, where several fit equally well.
SEPARATORS = "\t;,| "
_HEAD_BYTES = 2_000_000
_PIECE_BYTES = 2_000_000
_ROWS_AT_ONCE = 2000
#: Signs that a cell was cut at the wrong separator.
_UNCUT = re.compile(r"[\t;]|,$|^[0-9]+ +-?[0-9]{1,2}$")


def read_delimited(text: bytes, limits: ReadLimits, notes: list[str]) -> Grid:
    if re.match(rb"\s*(<[?!a-zA-Z]|\{\s*\"|\[\s*[\[{]|%PDF)", text):
        raise InputError("The file looks like a web page, JSON or a PDF, not a table: save the table as CSV or xlsx.")
    opening = text[: text.rfind(b"\n", 0, _HEAD_BYTES) + 1] if len(text) > _HEAD_BYTES else text
    if text and not opening:
        raise InputError(f"Line 1 is longer than {_HEAD_BYTES:,} bytes: write one line for each example.")
    heads = {mark: head_of(_records(opening, mark)) for mark in SEPARATORS if mark.encode() in opening or mark == " "}
    separator, head = max(heads.items(), key=lambda candidate: _fit(*candidate))
    limits.check_shape(1, usual_width(head.values()))
    layout = _with_row_names(find_layout(head, notes), head)
    skipped = sum(map(len, islice(io.BytesIO(text), layout.start - 1)))
    rows = count_lines(text, skipped)
    limits.check_shape(rows, layout.width)
    if skipped == len(text):
        raise InputError(NO_ROWS)
    columns = _quickly(text, skipped, separator, _likely_types(head, layout))
    if columns and len(columns[0]) == rows:
        return tidy_grid(layout, columns, np.arange(rows) + layout.start, separator, notes)
    return tidy_grid(layout, *_carefully(text[skipped:], separator, layout, notes), separator, notes)


def _records(text: bytes, separator: str, start: int = 1, strict: bool = False) -> Iterator[tuple[int, list[str]]]:
    """Each record with the line on which it starts."""
    lines: Iterator[str] = map(bytes.decode, io.BytesIO(text))
    if separator == " ":
        lines = (line.replace("\t", " ").strip() for line in lines)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    line = start
    try:
        for row in reader:
            if strict and start + reader.line_num > line + 1 and not _is_wrapped_text(row, separator):
                raise csv.Error
            yield line, row
            line = start + reader.line_num
    except csv.Error:
        if strict:
            raise InputError(
                f'Line {line} opens a quotation mark (") that is not closed, or has an enormous cell: correct it.'
            ) from None


def _is_wrapped_text(row: list[str], separator: str) -> bool:
    """Whether the line breaks in a record belong to a cell, rather than being rows swallowed by a stray quote."""
    return not any(
        cell.count(separator) >= max(len(row) - 1, 1) * cell.count("\n") and any(map(is_number, cell.split(separator)))
        for cell in row
        if "\n" in cell
    ) and not (row[-1].endswith("\n") and row[-1].count("\n") > 1)


def _fit(separator: str, head: Rows) -> float:
    """How regular the rows are under this separator, and how many of the cells become numbers."""
    rows = [row for row in head.values() if not is_comment(row)]
    if (width := usual_width(rows)) < 2:
        return -1
    regular = [row for row in rows if len(row) == width]
    cells = [cell for row in regular[-10:] for cell in row[:50] if cell]
    numbers = sum(is_number(cell) and not cell.endswith(",") for cell in cells)
    uncut = sum(bool(_UNCUT.search(cell)) for cell in cells)
    share = len(regular) / len(rows)
    return (
        share * (1 + (numbers / 2 - uncut) / len(cells)) - 0.02 * SEPARATORS.index(separator) - 0.2 * (separator == " ")
    )


def _with_row_names(layout: Layout, head: Rows) -> Layout:
    """R writes no header cell above its row names."""
    body = [row for line, row in head.items() if line >= layout.start and len(row) == layout.width]
    shifted = len(layout.header) == layout.width - 1 and body and any(row[-1] for row in body)
    if shifted and len({row[0] for row in body}) == len(body) and not any("." in row[0] for row in body):
        return replace(layout, header=["", *layout.header])
    return layout


def _likely_types(head: Rows, layout: Layout) -> list[pa.DataType]:
    """Numbers for the columns that open with plain ones, whose decimal mark is beyond doubt."""
    types = [pa.string()] * layout.width
    sample = [row for line, row in head.items() if line >= layout.start and len(row) == layout.width]
    for j, cells in enumerate(zip(*sample, strict=True)):
        column = "\n".join(cells) + "\n"
        if re.fullmatch(r"(?:(?:-?[0-9]++|NA)?\n)++", column):
            types[j] = pa.int64()  # so that a later 1.234 is not taken on trust
        elif re.fullmatch(r"(?:[-+.0-9eE]*+(?:NA)?\n)++", column) and re.search(
            r"\.(?![0-9]{3}\n)|^-?0\.", column, re.M
        ):
            types[j] = pa.float64()
    return types


def _quickly(text: bytes, skipped: int, separator: str, types: list[pa.DataType]) -> list[pa.Array] | None:
    """Arrow's parser, where each line is one row of the full width or is empty."""
    if separator == " " and any(gap in text for gap in (b"\t", b"  ", b"\n ", b" \n")):
        return None
    if b'"' in text and f'{separator} "'.encode() in text:
        return None
    for attempt in dict.fromkeys([tuple(types), (pa.string(),) * len(types)]):
        # Arrow's own threads pass each block from core to core, which costs half as much again.
        with suppress(pa.ArrowInvalid), ThreadPoolExecutor(pa.cpu_count()) as pool:
            parse = functools.partial(_parsed_piece, separator=separator, types=attempt)
            columns = pa.concat_tables(pool.map(parse, _pieces(text, skipped))).columns
            for j, column in enumerate(columns):  # in place, so that each column's chunks are freed once joined
                columns[j] = column.combine_chunks()
            return columns
    return None


def _pieces(text: bytes, start: int) -> Iterator[memoryview]:
    """Whole lines, a few megabytes at a time."""
    while start < len(text):
        end = text.find(b"\n", start + _PIECE_BYTES) + 1 or len(text)
        yield memoryview(text)[start:end]
        start = end


def _parsed_piece(piece: memoryview, separator: str, types: tuple[pa.DataType, ...]) -> pa.Table:
    names = [str(j) for j in range(len(types))]
    return pyarrow.csv.read_csv(
        pa.BufferReader(piece),
        pyarrow.csv.ReadOptions(column_names=names, block_size=len(piece), use_threads=False),
        pyarrow.csv.ParseOptions(delimiter=separator, ignore_empty_lines=False),
        pyarrow.csv.ConvertOptions(column_types=dict(zip(names, types, strict=True)), null_values=["", "NA"]),
    )


def _carefully(body: bytes, separator: str, layout: Layout, notes: list[str]) -> tuple[list[pa.Array], Ints]:
    """Python's parser, for ragged rows, aligned columns and line breaks inside cells."""
    lines, short, blocks = [], [], []
    prose = None  # a long row of words is a footer, unless more data follow
    records = _records(body, separator, layout.start, strict=True)
    for opening in records:
        block = []
        for line, row in chain([opening], islice(records, _ROWS_AT_ONCE)):
            if any(cell.strip(PADDING) for cell in row[layout.width :]):
                if not is_comment(row):
                    prose = prose or (line, row)
                    if not layout.numeric or any(is_number(row[j].strip()) for j in layout.numeric):
                        raise _too_long(line, row, layout.width)
                row = ["# a remark"]
            elif len(row) >= layout.width and prose and any(row):
                raise _too_long(*prose, layout.width)
            elif 1 < len(row) < layout.width:
                short.append(line)
            lines.append(line)
            block.append(row)
        blocks.append(columns_of(block, layout.width))
    if short:
        notes.append(f"Found too few cells on {on_lines(short)}; the last ones count as missing.")
    return [pa.concat_arrays(parts) for parts in zip(*blocks, strict=True)], np.array(lines)


def _too_long(line: int, row: list[str], width: int) -> InputError:
    return InputError(
        f"Line {line} has {len(row):,} cells where the table has {width:,}: "
        "remove the extra ones, or put quotation marks round a value that contains the separator."
    )
