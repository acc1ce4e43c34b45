"""What each column holds: numbers, dates or categories, and whether it makes a feature."""

import re
import unicodedata
from collections import Counter

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from sgdlab.arrays import Floats, Ints
from sgdlab.data.reading.layout import Grid
from sgdlab.data.reading.numerals import MISSING, MISSING_NUMBER, Numerals, among, plain_numbers
from sgdlab.errors import InputError
from sgdlab.wording import brief, listed, on_lines

LONGEST_NAME = 200
MOST_CATEGORIES = 100
_ISO_DATE = r"^[0-9]{4}-[0-9]{2}-[0-9]{2}([T ][0-9]{2}:[0-9:.]+(Z|[+-][0-9:]+)?)?$"
_MONTH = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_DATE_OR_TIME = re.compile(
    rf"\d{{1,4}}([-/.])\d{{1,2}}\1\d{{1,4}}\b|\d{{1,2}}:\d\d|\d{{1,2}}[- ]{_MONTH}[- ,]+\d\d|{_MONTH} \d+,? \d{{4}}",
    re.I,
)
#: A first column with no name, and what pandas and R call it once they have read and saved it again.
_SAVED_INDEX = re.compile(r"unnamed 1|Unnamed: 0(\.\d+)*|level_0|\.\.\.1")
_NUMBERED = "row|serial|record|sample(.code)?|case|subject|patient|student|employee|customer|passenger|user|account"
_IDENTIFIER = re.compile(
    rf"(?i:#|index|idx|row(.?names?)?|uuid|(.*[ _.-])?(id|n[or]\.?)|id[ _.-].*|({_NUMBERED}).?(id|no|num|number))"
    r"|.*[a-z]I[dD]"
)


def typed_frame(grid: Grid, notes: list[str]) -> pd.DataFrame:
    cells = dict(zip(_names(grid, notes), grid.columns, strict=True))
    if len(cells) < 2:
        raise InputError("The file has only one column: it needs at least one feature and a target.")
    numbers = _number_columns(cells, grid, notes)
    columns = {name: numbers[name] if name in numbers else _words(name, cells[name], notes) for name in cells}
    frame = pd.DataFrame(columns, pd.Index(grid.lines, name="line"), copy=False)
    if _ends_in_sums(list(numbers.values())):
        notes.append(f"Skipped line {grid.lines[-1]}: it is the sum of the rows above.")
        return frame.iloc[:-1]
    return frame


def _names(grid: Grid, notes: list[str]) -> list[str]:
    if not grid.header:
        return [f"column {j + 1}" for j in range(len(grid.columns))]
    wanted = [" ".join(name.split())[:LONGEST_NAME] or f"unnamed {j + 1}" for j, name in enumerate(grid.header)]
    names, taken, seen = [], set(wanted), Counter[str]()
    for name in wanted:
        seen[name] += 1
        if seen[name] > 1:
            while f"{name} ({seen[name]})" in taken:
                seen[name] += 1
            name = f"{name} ({seen[name]})"
        names.append(name)
    if renamed := [name for name in names if name not in taken]:
        notes.append(f"Numbered the repeated column names: {listed(renamed)}.")
    return names


def _number_columns(cells: dict[str, pa.Array], grid: Grid, notes: list[str]) -> dict[str, Floats]:
    numbers, written = {}, {}
    for name, column in cells.items():
        values = plain_numbers(column[:50])  # a failing cast is slow, so try a few cells first
        if values is not None and (values := plain_numbers(column)) is not None:
            numbers[name] = values
        elif numerals := _numerals(name, column, grid.lines, notes):
            written[name] = numerals
    commas = any("," in numerals.marks or numerals.doubtful.any() for numerals in written.values())
    if commas or grid.separator == ";":  # here a plain 1.234 may be over a thousand
        written |= {name: Numerals.of(cells[name]) for name in numbers if cells[name].type == pa.string()}
    elsewhere = {mark for numerals in written.values() for mark in numerals.marks}
    if any(column.type == pa.float64() for column in cells.values()):
        elsewhere.add(".")
    if not grid.separator:
        elsewhere.discard(".")  # stored numbers say nothing about typed ones
    marks = {
        name: _decimal_mark(name, cells[name], written[name], elsewhere, grid) for name in cells if name in written
    }
    if with_commas := [name for name, mark in marks.items() if mark == ","]:
        notes.append(f"Read the comma as the decimal mark in {listed(with_commas)}.")
    if with_units := [name for name in marks if written[name].units]:
        notes.append(f"Dropped currency signs, and read per cent as hundredths, in {listed(with_units)}.")
    return numbers | {name: written[name].read(mark) for name, mark in marks.items()}


def _numerals(name: str, column: pa.Array, lines: Ints, notes: list[str]) -> Numerals | None:
    """The column as numbers, unless too many of its cells are words."""
    numerals = Numerals.of(column)
    found = numerals.found
    others = np.flatnonzero(~found)
    strays = others[~among(column.take(others), MISSING_NUMBER)]
    if not found.any():
        return numerals if among(column, MISSING).all() else None
    if len(strays):
        words = column.take(strays).unique()
        rare = len(strays) <= max(1, len(column) / 10)
        placeholders = len(words) <= 3 and len(np.unique(numerals.read(".")[found])) > 5  # such as "unknown"
        if found.sum() <= len(strays) or not (rare or placeholders):
            return None
        shown = listed(words.to_pylist(), 3)
        notes.append(f"In the number column {brief(name)}, {shown} counts as missing ({on_lines(lines[strays])}).")
    if len(currencies := set(numerals.units) - {"%"}) > 1:
        raise InputError(f"Column {brief(name)} mixes currencies ({listed(sorted(currencies))}): convert them to one.")
    return numerals


def _decimal_mark(name: str, column: pa.Array, numerals: Numerals, elsewhere: set[str], grid: Grid) -> str:
    """What the column's own cells prove, or else the rest of the file."""
    own, doubtful = numerals.marks, np.flatnonzero(numerals.doubtful)
    if not len(doubtful):
        return "," if "," in own else "."
    if len(marks := own or elsewhere) == 1:
        return min(marks)
    if not own and grid.separator != ";" and not pc.any(pc.match_substring(column, ",")).as_py():
        return "."
    i = doubtful[0]
    small, large = sorted((numerals.point[i], numerals.comma[i]), key=abs)
    raise InputError(
        f"Line {grid.lines[i]} holds {brief(column[i].as_py())} in column {brief(name)}, which could be {small:g} or "
        f"{large:g}: save the file without thousands separators, or with more or fewer than three decimals."
    )


def _words(name: str, column: pa.Array, notes: list[str]) -> pd.Categorical | np.ndarray:
    """Dates, or categories in alphabetical order, each under its commonest spelling."""
    column = pc.if_else(among(column, MISSING), None, column)
    if pc.all(pc.match_substring_regex(column, _ISO_DATE)).as_py():
        dates = pd.to_datetime(column.to_pandas(), format="ISO8601", utc=True, errors="coerce")
        if dates.isna().sum() == column.null_count:
            return dates.dt.tz_localize(None).to_numpy()
    codes, spellings = pd.factorize(column.to_pandas())
    spellings = spellings.tolist()
    keys = [" ".join(unicodedata.normalize("NFKC", spelling).casefold().split()) for spelling in spellings]
    commonest: dict[str, str] = {}
    for i in np.argsort(-np.bincount(codes[codes >= 0]), kind="stable"):
        commonest.setdefault(keys[i], spellings[i])
    if len(commonest) < len(keys):
        notes.append(f"Merged labels in {brief(name)} that differ only in letter case or spacing.")
    rank = {key: i for i, key in enumerate(sorted(commonest, key=lambda key: (key == "+", key)))}  # + is above -
    codes = np.array([*(rank[key] for key in keys), -1])[codes]
    return pd.Categorical.from_codes(codes, [commonest[key] for key in rank])


def _ends_in_sums(columns: list[Floats]) -> bool:
    """Whether the last row is a total with no label. One column could add up by chance."""
    columns = [values for values in columns if np.isfinite(values[-1])]
    if sum(values[-1] != 0 for values in columns) < 2 or len(columns[0]) < 6:
        return False
    with np.errstate(all="ignore"):
        return all(
            np.isclose(np.nansum(values[:-1]), values[-1], rtol=1e-6, atol=0) and values[-1] not in values[:-1]
            for values in columns
        )


def unsuitable_columns(frame: pd.DataFrame) -> dict[str, str]:
    # The only feature may well be x = 1, 2, 3.
    reasons = {name: _flaw(name, frame[name], j == 0, frame.shape[1] == 2) for j, name in enumerate(frame.columns)}
    return {name: reason for name, reason in reasons.items() if reason}


def _flaw(name: str, column: pd.Series, first: bool, alone: bool) -> str | None:
    values = column.dropna() if column.hasnans else column
    if values.empty:
        return "empty"
    if 2 * len(values) < len(column):
        return "mostly empty"
    if column.dtype.kind == "M":
        return "dates or times"
    if column.dtype == "category":
        categories = column.cat.categories
        if re.fullmatch("(remark|note|comment)s?", name, re.I):
            return "remarks"
        if sum(bool(_DATE_OR_TIME.match(word)) for word in categories[:20]) > 0.8 * len(categories[:20]):
            return "dates or times"
        if len(categories) == len(values) > 3 or len(categories) > max(20, len(values) / 2):
            return "an identifier or free text"
        return f"more than {MOST_CATEGORIES} categories" if len(categories) > MOST_CATEGORIES else None
    if first and not alone and len(values) > 4 and values.iloc[0] in (0, 1) and (values.diff().iloc[1:] == 1).all():
        return "a row number"
    if _SAVED_INDEX.fullmatch(name) and _whole(values):  # filtered, shuffled or stacked, it no longer counts up
        return "a saved index"
    if _IDENTIFIER.fullmatch(name) and _whole(values) and values.nunique() > len(values) / 2:
        return "an identifier"
    return None


def _whole(values: pd.Series) -> bool:
    return bool((values == values.round()).all())
