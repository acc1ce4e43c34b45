"""Where the table lies among titles, headers, empty rows and footers."""

import re
import statistics
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import islice, pairwise, zip_longest

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sgdlab.arrays import Ints
from sgdlab.data.reading.numerals import MISSING, is_number, is_word
from sgdlab.errors import InputError
from sgdlab.wording import counted, on_lines

#: Cells by line number.
Rows = dict[int, list[str]]

HEAD_ROWS = 60
PADDING = ' \t\n\xa0\u200b\ufeff"'
_SAMPLE_ROWS = 20
_FOOTER_ROWS = 30
_SUMMARY = re.compile(r"(grand |sub-?)?totals?\b.*|sum|summe|gesamt|mean|average|median|min|max|std|count", re.I)
_UNIT_OR_RULE = re.compile(r"[-=:_ ]*|[(\[].*")
_YEAR = re.compile(r"(19|20)[0-9][0-9]")
NO_ROWS = "The file has no rows of data: it needs one line for each example."


@dataclass(frozen=True)
class Layout:
    header: list[str]  # empty if there is none
    start: int  # the first line of data
    width: int
    numeric: list[int]  # the columns that open mostly with numbers


@dataclass(frozen=True)
class Grid:
    """The table's cells: text, but for columns that the parser could take as numbers."""

    header: list[str]
    columns: list[pa.Array]
    lines: Ints
    separator: str  # empty for a workbook


def head_of(rows: Iterable[tuple[int, list[str]]]) -> Rows:
    """The first rows that are not empty, trimmed."""
    trimmed = ((line, [cell.strip(PADDING) for cell in row]) for line, row in rows)
    return dict(islice(((line, row) for line, row in trimmed if any(row)), HEAD_ROWS))


def usual_width(rows: Iterable[list[str]]) -> int:
    widths = Counter(map(len, rows))
    return max(widths, key=lambda width: (widths[width] * (width > 1), width), default=0)


def find_layout(head: Rows, notes: list[str]) -> Layout:
    rows = {line: row for line, row in head.items() if _filled(row) > 1 and not is_comment(row)}
    if not rows:
        raise InputError(
            "The file has only one column: it needs features and a target, separated by commas, semicolons, tabs "
            "or spaces." if head else NO_ROWS
        )  # fmt: skip
    width, fill = usual_width(rows.values()), statistics.median_low(map(_filled, rows.values()))
    sample = list(rows.values())[len(rows) // 3 or len(rows) - 1 :][-_SAMPLE_ROWS:]  # past any titles
    columns = list(zip_longest(*sample, fillvalue=""))[:width]
    numeric = [j for j, cells in enumerate(columns) if _mostly_numbers(cells)]

    full = [line for line, row in rows.items() if _filled(row) >= fill]
    first = next((line for line in full if _is_data(rows[line], numeric)), full[0])
    above = {line: row for line, row in head.items() if line < first and not _is_data(row, numeric, width)}
    header = _best_header(above, width, fill)
    if header is None and _names_columns(rows[first], [row for line, row in rows.items() if line > first], numeric):
        header = first
    if header is None:
        start = next(line for line, row in head.items() if line == first or _is_data(row, numeric, width))
        notes.append(f"Found no header, so the columns are numbered and line {start} is data.")
    else:
        units = [line for line, row in above.items() if line > header and _is_subheader(row, numeric)]
        if not (below := [line for line in head if line > max([header, *units])]):
            raise InputError(NO_ROWS)
        start = below[0]
    if skipped := [line for line in head if line < start and line != header]:
        notes.append(f"Skipped {on_lines(skipped)} above the data.")
    names = [] if header is None else _uncommented(head[header], width)
    return Layout(names, start, max([width, *(j + 1 for j, name in enumerate(names) if name)]), numeric)


def is_comment(row: Sequence[str]) -> bool:
    return row[0].startswith(("# ", "##", "//")) or row[0] == "#"


def _filled(row: Sequence[str]) -> int:
    return sum(map(bool, row))


def _at(row: Sequence[str], columns: list[int]) -> list[str]:
    return [row[j] for j in columns if j < len(row)]


def _mostly_numbers(cells: Sequence[str]) -> bool:
    others = [cell for cell in cells if not is_number(cell)]
    return len(cells) - len(others) >= max(1, sum(map(is_word, others)))


def _is_data(row: list[str], numeric: list[int], width: int = 0) -> bool:
    """Whether numbers stand where they are expected; given `width`, also whether the row is no mere label and value."""
    return _mostly_numbers(_at(row, numeric)) and len(row) >= width and not is_comment(row)


def _uncommented(row: list[str], width: int) -> list[str]:
    """numpy.savetxt writes its header as a comment."""
    return row[1:] if row[0] == "#" and len(row) > width else [row[0].removeprefix("# "), *row[1:]]


def _best_header(above: Rows, width: int, fill: int) -> int | None:
    """The row above the data that names most columns. Units may follow it, and label,value pairs precede it."""

    def merit(line: int) -> tuple[int, ...]:
        names = _uncommented(above[line], width)
        filled = _filled(names[:width]) - _filled(names[width:])
        wordy = not any(_UNIT_OR_RULE.fullmatch(name) or name.lower() in MISSING for name in names if name)
        adjoins = line + 1 in above or line == max(above)
        return filled, not is_comment(above[line]), wordy, adjoins, -line if width > 2 else line

    def plausible(row: list[str]) -> bool:
        names = _uncommented(row, width)
        unnamed_index = len(names) == 2 == width and not names[0]
        return (_filled(names) > max(1, fill / 2) or unnamed_index) and (len(names) == width or not is_comment(row))

    return max((line for line, row in above.items() if plausible(row)), key=merit, default=None)


def _is_subheader(row: list[str], numeric: list[int]) -> bool:
    cells = _at(row, numeric)
    return any(map(is_word, cells)) and not any(map(is_number, cells))


def _names_columns(row: list[str], below: list[list[str]], numeric: list[int]) -> bool:
    """Whether a row that could pass for data is a header all the same: all words, years, or a run: 0, 1, 2."""
    columns = list(zip_longest(*below, fillvalue=""))
    recurring = sum(cell.lower() in map(str.lower, cells) for cell, cells in zip(row, columns, strict=False) if cell)
    if not _is_data(row, numeric):
        return 2 * recurring < _filled(row)
    numbers = [cell for cell in row if is_number(cell)]
    if not all(cell.isdecimal() for cell in numbers):
        return False
    numbers_below = [cell for other in below for cell in _at(other, numeric) if is_number(cell)]
    whole_below, has_word = all(map(str.isdecimal, numbers_below)), any(map(is_word, _at(row, numeric)))
    if all(map(_YEAR.fullmatch, numbers)) and numbers == sorted(set(numbers)):
        unlike_below = 10 * sum(bool(_YEAR.fullmatch(cell)) for cell in numbers_below) < len(numbers_below)
        if has_word or (unlike_below and (len(numbers) > 1 or not whole_below)):
            return True
    if len(numbers) < 2:
        return False
    steps = {int(b) - int(a) for a, b in pairwise(numbers)}
    if len(steps) > 1 or min(steps) < 1:
        return False
    counts = steps == {1} and (int(numbers[0]) == 0 or 1900 <= int(numbers[0]) <= 2100)
    return has_word or (not whole_below and (counts or len(numbers) >= 5)) or (counts and len(numbers) >= 5)


def columns_of(rows: Iterable[Sequence[str]], width: int) -> list[pa.Array]:
    cells = pa.array([cell for row in rows for cell in (*row[:width], *[""] * (width - len(row)))], pa.large_string())
    return [cells.take(np.arange(j, len(cells), width)).cast(pa.string()) for j in range(width)]


def tidy_grid(layout: Layout, columns: list[pa.Array], lines: Ints, separator: str, notes: list[str]) -> Grid:
    """Without padding, and without the rows and columns that hold no data."""
    header = (layout.header + [""] * layout.width)[: layout.width]
    filled, repeats = np.zeros((2, len(lines)), np.int32)
    comments = np.zeros(len(lines), bool)
    for j, name in enumerate(header):
        if columns[j].type != pa.string():
            filled += np.asarray(columns[j].is_valid()) if columns[j].null_count else 1
            continue
        columns[j] = pc.utf8_trim(columns[j], PADDING)
        filled += np.asarray(pc.binary_length(columns[j])) > 0
        if name:
            repeats += np.asarray(pc.equal(columns[j], name))
        if j == 0:
            comments = np.asarray(pc.match_substring_regex(columns[0], "^(# |##|//)"))
    remarks = comments | ((repeats == _filled(header)) & any(map(is_word, _at(header, layout.numeric) or header)))
    remarks &= filled > 0
    body = np.flatnonzero((filled > 0) & ~remarks)
    for i in body[:0:-1][:_FOOTER_ROWS]:
        if not _is_footer([str(column[i]) if column[i].is_valid else "" for column in columns], columns, layout):
            break
        remarks[i] = True
    keep = (filled > 0) & ~remarks
    if not keep.any():
        raise InputError(NO_ROWS)
    if empty := int((filled == 0).sum()):
        notes.append(f"Skipped {counted(empty, 'empty row')}.")
    if remarks.any():
        notes.append(f"Skipped {on_lines(lines[remarks])}: totals, remarks or a repeated header.")
    if not keep.all():
        mask = pa.array(keep)
        for j, column in enumerate(columns):
            columns[j] = column.filter(mask)
    used = [j for j, column in enumerate(columns) if header[j] or _has_cells(column)]
    names = [header[j] for j in used] if layout.header else []
    return Grid(names, [columns[j] for j in used], lines[keep], separator)


def _has_cells(column: pa.Array) -> bool:
    return bool(pc.max(pc.binary_length(column)).as_py() if column.type == pa.string() else len(column.drop_null()))


def _is_footer(row: list[str], columns: list[pa.Array], layout: Layout) -> bool:
    j = next(j for j, cell in enumerate(row) if cell)
    if _filled(row) == 1:
        return is_word(row[j])
    # A word that also appears higher up is a category.
    summary = _SUMMARY.fullmatch(row[j].rstrip(":")) and pc.sum(pc.equal(columns[j], row[j])).as_py() == 1
    return bool(summary and j < len(row) - 1) or _is_subheader(row, layout.numeric)
