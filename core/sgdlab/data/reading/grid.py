"""A table's cells, without the empty rows, remarks and totals among them."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import takewhile

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from sgdlab import interrupts
from sgdlab.arrays import Ints
from sgdlab.data.reading.layout import NO_ROWS, PADDING, Layout
from sgdlab.data.reading.numerals import Numerals, among, is_number, is_word
from sgdlab.errors import InputError
from sgdlab.wording import counted, on_lines

_FOOTER_ROWS = 30
_TOTAL = re.compile(r"^((grand |sub-?)?totals?\b.*|sum|summe|gesamt)$")
_STATISTICS: dict[str, Callable[..., float]] = {
    "mean": np.mean, "average": np.mean, "median": np.median, "min": np.min, "max": np.max, "count": len,
    "std": lambda values: pd.Series(values).std(), "total": np.sum,
}  # fmt: skip
_SECOND_HEADER = (
    "Line {} is a second header, with other columns or another order: "
    "keep one table in the file, or give both the same columns."
)


@dataclass(frozen=True)
class Cells:
    header: list[str]  # empty if there is none
    columns: list[pa.Array]  # text, or the numbers and categories of a format that declares them
    lines: pd.Index  # named "line", or "row" where the format has no lines
    separator: str = ""


def columns_of(rows: Iterable[Sequence[str]], width: int) -> list[pa.Array]:
    cells = pa.array([cell for row in rows for cell in (*row[:width], *[""] * (width - len(row)))], pa.large_string())
    return [cells.take(np.arange(j, len(cells), width)).cast(pa.string()) for j in range(width)]


def tidy_grid(layout: Layout, columns: list[pa.Array], lines: Ints, separator: str, notes: list[str]) -> Cells:
    header = (layout.header + [""] * layout.width)[: layout.width]
    for j, column in enumerate(columns):
        interrupts.check()
        if np.frombuffer(column.buffers()[2] or b"", np.int8).min(initial=127) <= ord('"'):  # any padding is this low
            columns[j] = pc.utf8_trim(column, PADDING)
    every = np.arange(len(lines))
    empty = _where(columns, every, lambda cells: pc.equal(cells, ""))
    comments = _where(columns[:1], every, lambda cells: pc.match_substring_regex(cells, "^(# |##|//)"))
    body = np.delete(every, np.r_[empty, comments])
    body = body[: len(body) - _footer_rows(columns, body, layout)]
    body = np.setdiff1d(body, _repeated_headers(header, columns, body, layout, lines), assume_unique=True)
    if not len(body):
        raise InputError(NO_ROWS)
    if len(empty):
        notes.append(f"Skipped {counted(len(empty), 'empty row')}.")
    if len(remarks := np.delete(lines, np.r_[empty, body])):
        notes.append(f"Skipped {on_lines(remarks)}: totals, remarks or a repeated header.")
    for j, column in enumerate(columns if len(body) < len(lines) else ()):
        columns[j] = column.take(body)
    used = [j for j, column in enumerate(columns) if header[j] or pc.max(pc.binary_length(column)).as_py()]
    names = [header[j] for j in used] if layout.header else []
    return Cells(names, [columns[j] for j in used], pd.Index(lines[body], name="line"), separator)


def _where(columns: list[pa.Array], rows: Ints, test: Callable[[pa.Array], pa.Array | np.ndarray]) -> Ints:
    """The rows whose cells pass the test in all these columns."""
    for column in columns:
        rows = rows[np.asarray(test(column.take(rows)))]
    return rows


def _repeated_headers(header: list[str], columns: list[pa.Array], body: Ints, layout: Layout, lines: Ints) -> Ints:
    """A header that differs from the first is refused: the rows below it would land in the wrong columns."""
    names, amounts = [name.lower() for name in header], [columns[j] for j in layout.numeric]
    rows = body if any(map(is_word, layout.amounts(header) or header)) else body[:0]
    repeats = _where(columns, rows, lambda cells: among(cells, frozenset(names)))
    worded = _where(amounts, body if len(amounts) > 1 else body[:0], lambda c: pc.match_substring_regex(c, r"^\pL"))
    for i in sorted({*repeats, *worded}):
        row = [column[i].as_py().lower() for column in columns]
        words = set(filter(is_word, layout.amounts(row)))
        if row != names and (sorted(row) == sorted(names) or len(words) == len(amounts) > 1):
            raise InputError(_SECOND_HEADER.format(lines[i]))
    return np.array([i for i in repeats if [column[i].as_py().lower() for column in columns] == names], int)


def _footer_rows(columns: list[pa.Array], body: Ints, layout: Layout) -> int:
    """How many of the last rows are remarks, or summaries that the numbers above them bear out."""

    def is_remark(row: list[str]) -> bool:
        return layout.has_words_for_numbers(row) or (row.count("") == len(row) - 1 and any(map(is_word, row)))

    last = [[column[i].as_py() for column in columns] for i in body[:0:-1][:_FOOTER_ROWS]]
    foot = last[: 1 + len(list(takewhile(lambda row: is_remark(row) or _label(row) in _STATISTICS, last)))]
    while foot and not all(is_remark(row) or _sums_up(row, columns, body[: -len(foot)]) for row in foot):
        foot.pop()
    return len(foot)


def _label(row: list[str]) -> str:
    return _TOTAL.sub("total", next(filter(is_word, row), "").lower().rstrip(":"))


def _sums_up(row: list[str], columns: list[pa.Array], above: Ints) -> bool:
    """Whether the row's numbers are the statistic that its label names. A name such as Max proves nothing."""
    label, cells = _label(row), [(cell, column) for cell, column in zip(row, columns, strict=True) if is_number(cell)]
    evidence = sum(bool(re.match("[^eE]*[1-9]", cell)) for cell, _ in cells)  # one column could add up by chance
    enough = evidence > 0 if label in _STATISTICS else not label and evidence > 1 and len(above) >= 5
    agreeing = (_agrees(label, cell, column.take(above)) for cell, column in cells)
    return enough and (any if label == "total" else all)(agreeing)  # a row of totals often averages some columns


@np.errstate(all="ignore")
def _agrees(label: str, cell: str, above: pa.Array) -> bool:
    numbers = Numerals.of(pa.concat_arrays([above, pa.array([cell])]))
    rounding = 0.51 * 0.1 ** len(re.sub(r"^[^.,]*.?", "", cell)) if label not in ("", "min", "max") else 0
    for values in numbers.read("."), numbers.read(","):
        value, values = values[-1], values[:-1][np.isfinite(values[:-1])]
        if len(values) and abs(_STATISTICS.get(label, np.sum)(values) - value) <= rounding + 1e-6 * abs(value) < np.inf:
            return label not in ("", "total") or value not in values or not (label or value)
    return False
