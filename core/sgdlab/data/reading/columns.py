"""What each column holds: numbers, dates or categories."""

import difflib
import re
import unicodedata
from collections import Counter

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from sgdlab import interrupts
from sgdlab.data.reading.choices import Choices
from sgdlab.data.reading.grid import Cells
from sgdlab.data.reading.numerals import MISSING, MISSING_NUMBER, Numerals, among
from sgdlab.wording import brief, listed, on_lines

LONGEST_NAME = 200
_FEW_VALUES = 10
_ISO_DATE = r"^[0-9]{4}-[0-9]{2}-[0-9]{2}([T ][0-9]{2}:[0-9:.]+(Z|[+-][0-9:]+)?)?$"
_IN_A_UNIT = re.compile(r"-?[0-9][0-9.,]* ?([A-Za-z°µ][A-Za-z/²³]{0,9})")
_SHORT_WORDS = {"y", "n", "t", "f", "m", "no", "ja"}


def column_names(grid: Cells, notes: list[str]) -> list[str]:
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


def typed_frame(grid: Cells, choices: Choices, notes: list[str]) -> pd.DataFrame:
    columns, written = {}, {}
    for name, cells in zip(choices.columns, grid.columns, strict=True):
        interrupts.check()
        if cells.type == pa.float64():
            columns[name] = np.asarray(cells)
            continue
        declared = pa.types.is_dictionary(cells.type) and name not in choices.numeric
        cells = choices.blanked(name, cells.cast(pa.string()))
        columns[name] = cells = cells if declared or name in choices.categorical else _without_unit(name, cells, notes)
        if not declared and (numerals := _numerals(name, cells, grid.lines, choices, notes)):
            written[name] = numerals
        else:
            columns[name] = _words(name, cells, declared or name in choices.categorical, notes)
    # The numbers that a workbook stores say nothing about those typed into it as text.
    elsewhere = {mark for numerals in written.values() for mark in numerals.marks if grid.separator or mark == ","}
    marks = {name: _decimal_mark(name, columns[name], written[name], elsewhere, grid, choices) for name in written}
    if with_commas := [name for name, mark in marks.items() if mark == ","]:
        notes.append(f"Read the comma as the decimal mark in {listed(with_commas)}.")
    if with_units := [name for name in written if written[name].units]:
        notes.append(f"Dropped currency signs, and read per cent as hundredths, in {listed(with_units)}.")
    columns |= {name: written[name].read(mark) for name, mark in marks.items()}
    return pd.DataFrame(columns, grid.lines, copy=False)


def _without_unit(name: str, cells: pa.Array, notes: list[str]) -> pa.Array:
    """Many amounts in one unit, as in 50 kg. A few, as in 3G and 4G, lose nothing by being categories."""
    if not (found := next(filter(None, map(_IN_A_UNIT.fullmatch, cells[:20].to_pylist())), None)):
        return cells
    bare = pc.replace_substring_regex(cells, rf"([0-9]) ?{found[1]}$", r"\1")
    if len(bare.unique()) <= _FEW_VALUES or not (Numerals.of(bare).found | among(bare, MISSING_NUMBER)).all():
        return cells
    notes.append(f"Dropped the unit {brief(found[1])} from the numbers in {brief(name)}.")
    return bare


def _numerals(name: str, cells: pa.Array, lines: pd.Index, choices: Choices, notes: list[str]) -> Numerals | None:
    """The column as numbers, unless the words in it make it one of categories."""
    numerals = Numerals.of(cells)
    found, others = numerals.found, np.flatnonzero(~numerals.found)
    strays = others[~among(cells.take(others), MISSING_NUMBER)]
    words = cells.take(strays).unique().to_pylist()
    if name not in choices.numeric and not found.any():
        return numerals if among(cells, MISSING).all() else None
    if words and name not in choices.numeric:
        distinct = len(np.unique(numerals.read(".")[found]))
        rare = len(strays) <= max(1, len(cells) / 10) or (len(words) <= 3 and distinct > 5)
        if name in choices.categorical or found.sum() <= len(strays) or not rare:
            return None
        if distinct <= min(_FEW_VALUES, found.sum() / 2):  # as in 0, 1, 2, 3+
            notes.append(f"Read {brief(name)} as categories, because it holds {listed(words, 3)} among a few numbers.")
            return None
        if any(character.isdigit() for word in words for character in word):  # <5 or 90+ is a value of a kind
            choices.doubt_words(name, words, lines[strays[:1]])
            return numerals
    if words:
        where = on_lines(lines[strays]).replace("line", lines.name)
        notes.append(f"In the number column {brief(name)}, {listed(words, 3)} counts as missing ({where}).")
    if len(currencies := set(numerals.units) - {"%"}) > 1:
        choices.doubt_currencies(name, sorted(currencies))
    return numerals


def _decimal_mark(name: str, text: pa.Array, numbers: Numerals, others: set[str], grid: Cells, choices: Choices) -> str:
    """What the column's own cells prove, or else what the user says, or else what the rest of the file proves."""
    own, doubtful = numbers.marks, numbers.doubtful
    if not doubtful.any() or len(own) == 1:
        return "," if "," in own else "."
    if len(marks := choices.marks or own or others) == 1:
        return min(marks)
    # Points alone are decimal points, unless they stand beside whole numbers, as in 996 and 1.033.
    plain = grid.separator != ";" and not pc.any(pc.match_substring(text, ",")).as_py()
    if own or not plain or (np.abs(numbers.point[~doubtful]) > 0).any():
        i = int(doubtful.argmax())
        choices.doubt_mark(name, text[i].as_py(), numbers.point[i], numbers.comma[i], grid.lines[i : i + 1])
    return "."


def _words(name: str, cells: pa.Array, as_written: bool, notes: list[str]) -> pd.Categorical | np.ndarray:
    """Dates, or categories in alphabetical order, each under its commonest spelling."""
    cells = pc.if_else(among(cells, MISSING), None, cells)
    if not as_written and pc.all(pc.match_substring_regex(cells, _ISO_DATE)).as_py():
        dates = pd.to_datetime(cells.to_pandas(), format="ISO8601", utc=True, errors="coerce")
        if dates.isna().sum() == cells.null_count:
            return dates.dt.tz_localize(None).to_numpy()
    codes, found = pd.factorize(cells.to_pandas())
    spellings, counts = found.tolist(), np.bincount(codes[codes >= 0])
    keys = [" ".join(unicodedata.normalize("NFKC", spelling).split()) for spelling in spellings]
    if not as_written and not _case_matters(set(keys)):
        keys = [key.casefold() for key in keys]
    commonest: dict[str, str] = {}
    for i in np.argsort(-counts, kind="stable"):
        commonest.setdefault(keys[i], spellings[i])
    if len(commonest) < len(keys):
        notes.append(f"Merged labels in {brief(name)} that differ only in letter case or spacing.")
    notes += _likely_slips(name, dict(zip(spellings, counts, strict=True)), list(commonest.values())) * (not as_written)
    order = sorted(commonest, key=lambda key: (key == "+", key.casefold(), key))  # + is above -
    rank = {key: i for i, key in enumerate(order)}
    return pd.Categorical.from_codes(np.array([*map(rank.get, keys), -1])[codes], [commonest[key] for key in order])


def _likely_slips(name: str, counts: dict[str, int], labels: list[str]) -> list[str]:
    """A word in one row only that is nearly a common one. It stays a category, for only the user can tell."""
    if len(labels) > 3 * _FEW_VALUES:
        return []
    common = [label for label in labels if counts[label] >= 5]
    lone = [label for label in labels if counts[label] == 1 and not any(map(str.isdigit, label))]
    return [
        f"In {brief(name)}, one row has {brief(label)}: it is kept apart from {brief(near)}, so check its spelling."
        for label in lone
        for near in difflib.get_close_matches(label[:LONGEST_NAME], [word[:LONGEST_NAME] for word in common], 1, 0.82)
    ]


def _case_matters(labels: set[str]) -> bool:
    """Yes and yes are one word, but codes such as AA and Aa differ, as do labels with nothing else between them."""
    folded = Counter(label.casefold() for label in labels)
    alike = {label for label, spellings in folded.items() if spellings > 1}
    return len(folded) == 1 or (all(len(label) <= 2 for label in alike) and not alike & _SHORT_WORDS)
