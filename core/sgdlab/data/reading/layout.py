"""Where the table starts, below any titles, and which line names its columns."""

import re
import statistics
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import islice, pairwise, zip_longest

from sgdlab.data.reading.numerals import MISSING, is_number, is_word
from sgdlab.errors import InputError
from sgdlab.wording import on_lines

#: Cells by line number.
Rows = dict[int, list[str]]

HEAD_ROWS = 60
PADDING = ' \t\n\xa0\u200b\ufeff"'
_SAMPLE_ROWS = 20
_UNIT_OR_RULE = re.compile(r"[-=:_ ]*|[(\[].*")
_BARE_UNIT = re.compile(
    r"[kcmµn]?[mgsl]|[kMm]?(W|Wh|V|Pa|Hz|N|J)|h|min|sec|(year|day|hour)s?|EUR|USD|GBP|.*[%°$€£²³].*|\w{1,3}/\w{1,3}"
    r"|text|string|int|float|number|continuous|discrete"
)
_YEAR = re.compile(r"(19|20)[0-9][0-9]")
NO_ROWS = "The file has no rows of data: it needs one line for each example."


@dataclass(frozen=True)
class Layout:
    header: list[str]  # empty if there is none
    start: int  # the first line of data
    width: int
    numeric: list[int]  # the columns that open mostly with numbers

    def amounts(self, row: Sequence[str]) -> list[str]:
        return _at(row, self.numeric)

    def has_words_for_numbers(self, row: Sequence[str]) -> bool:
        return any(map(is_word, self.amounts(row))) and not any(map(is_number, self.amounts(row)))


def head_of(rows: Iterable[tuple[int, list[str]]]) -> Rows:
    """The first rows that are not empty, trimmed."""
    trimmed = ((line, [cell.strip(PADDING) for cell in row]) for line, row in rows)
    return dict(islice(((line, row) for line, row in trimmed if any(row)), HEAD_ROWS))


def usual_width(rows: Iterable[list[str]]) -> int:
    widths = Counter(map(len, rows))
    return max(widths, key=lambda width: (widths[width] * (width > 1), width), default=0)


def find_layout(head: Rows, chosen: int | None, notes: list[str]) -> Layout:
    """`chosen` is the user's header line, at which `head` then starts, or 0 for none."""
    if chosen and chosen not in head:
        raise InputError(f"header = {chosen} names a line that is empty or past the end: choose another.")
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
    header = _best_header(above, width, fill) if chosen is None else chosen
    if header is None and _names_columns(rows[first], [row for line, row in rows.items() if line > first], numeric):
        header = first
    names = _uncommented(head[header], width) if header else []
    layout = Layout(names, 0, max([width, *(j + 1 for j, name in enumerate(names) if name)]), numeric)
    if header:
        last = max([header, *(line for line, row in above.items() if layout.has_words_for_numbers(row))])
        start = next((line for line in head if line > last), 0)
    else:
        start = next(line for line, row in head.items() if line == first or _is_data(row, numeric, width))
        notes.append(f"Read no header, so the columns are numbered and line {start} is data.")
    if not start:
        raise InputError(NO_ROWS)
    if skipped := [*range(1, chosen or 1), *(line for line in head if line < start and line != header)]:
        named = f", and took the names from line {header}" if header else ""
        notes.append(f"Skipped {on_lines(skipped)} above the data{named}.")
    return replace(layout, start=start)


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
    """The last row above the data that names most columns, and is no row of units."""
    merits = {}
    for line, row in above.items():
        names = _uncommented(row, width)
        filled = _filled(names[:width]) - _filled(names[width:])
        named = _filled(names) > max(1, fill / 2) or (len(names) == 2 == width and not names[0])
        if named and (len(names) == width or not is_comment(row)):
            wordy = not any(_UNIT_OR_RULE.fullmatch(name) or name.lower() in MISSING for name in names if name)
            wordy &= 2 * sum(bool(_BARE_UNIT.fullmatch(name)) for name in names) < max(filled, 3)
            merits[line] = filled, not is_comment(row), wordy, line
    return max(merits, key=merits.__getitem__, default=None)


def _names_columns(row: list[str], below: list[list[str]], numeric: list[int]) -> bool:
    """Whether a row that could pass for data is a header all the same: new words, rising years, or a run: 0, 1, 2."""
    if not _is_data(row, numeric):
        pairs = zip(row, zip_longest(*below, fillvalue=""), strict=False)
        return 2 * sum(cell.lower() in map(str.lower, cells) for cell, cells in pairs if cell) < _filled(row)
    numbers = [int(cell) if cell.isdecimal() else -1 for cell in row if is_number(cell)]
    steps, others = {b - a for a, b in pairwise(numbers)}, [c for r in below for c in _at(r, numeric) if is_number(c)]
    if numbers[0] < 0 or min(steps, default=1) < 1:
        return False
    has_word, decimals_below = any(map(is_word, _at(row, numeric))), not all(map(str.isdecimal, others))
    if numbers[0] >= 1900 and numbers[-1] < 2100:
        few_years_below = 10 * sum(bool(_YEAR.fullmatch(cell)) for cell in others) < len(others)
        return has_word or (few_years_below and (decimals_below or len(numbers) > 1))
    signs = decimals_below + (len(numbers) >= 5) + (numbers[:2] == [0, 1])
    return len(steps) == 1 and (has_word or signs >= 2)
