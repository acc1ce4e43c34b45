"""Numbers as people write them: either decimal mark, grouped thousands, currency and per cent signs."""

import re
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sgdlab.arrays import Floats

#: Missing in any column, whatever the letter case.
MISSING = frozenset(
    {"", "?", "na", "n/a", "n.a.", "nan", "null", "<na>", "\\n"}
    | {"#n/a", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!"}
)
#: Among words these can be categories.
MISSING_NUMBER = MISSING | {"-", "--", "–", "—", ".", "none", "missing"}

_GAP = "[ \xa0\u202f\u2009'’]"
_CURRENCY = "[$€£¥₹]"
_UNITS = rf"\s?(?:{_CURRENCY}|%)\s?"


def _written_with(decimal: str, thousands: str) -> str:
    grouped = rf"[1-9][0-9]{{0,2}}(?:(?:[{thousands}][0-9]{{2,3}})*[{thousands}][0-9]{{3}}|(?:{_GAP}[0-9]{{3}})+)"
    digits = rf"(?:(?:{grouped}|[0-9]+)(?:[{decimal}][0-9]*)?|[{decimal}][0-9]+)"
    return rf"^[+-]?(?:{digits}(?:[eE][+-]?[0-9]+)?|(?i:inf|infinity))$"


_POINT, _COMMA = _written_with(".", ","), _written_with(",", ".")
_EITHER = re.compile(f"{_POINT}|{_COMMA}")
#: A plain number whose point cannot be grouping thousands.
_PROVES_POINT = r"\.([0-9]{0,2}$|[0-9]{4}|.*[eE])|^[+-]?(0[0-9]*|[0-9]{4,})?\."
#: Rewritings that leave a bare number: units, the ways to write a minus, and full-width characters.
_BARE = (
    *((chr(ord(character) + 0xFEE0), character) for character in "0123456789.,-"),
    ("[−–]", "-"),
    (_UNITS, ""),
    (r"^\(([0-9., ]+)\)$", r"-\1"),
    (r"^([0-9., ]+)-$", r"-\1"),
)
_NOT_BARE = f"[−–(%０-９]|{_CURRENCY}|[0-9]-$"


def is_number(cell: str) -> bool:
    if len(cell) > 100:
        return False
    if _EITHER.match(cell):
        return True
    if not re.search(_NOT_BARE, cell):
        return False
    for pattern, replacement in _BARE:
        cell = re.sub(pattern, replacement, cell)
    return bool(_EITHER.match(cell))


def is_word(cell: str) -> bool:
    return cell.lower() not in MISSING_NUMBER and not is_number(cell)


def among(cells: pa.Array, words: frozenset[str]) -> np.ndarray:
    return np.asarray(pc.is_in(pc.utf8_lower(cells), pa.array(sorted(words))))


def _plain_numbers(cells: pa.Array) -> Floats | None:
    """The quick way, for a column with nothing but plain numbers and gaps."""
    try:
        for part in cells[:50], cells:  # a failing cast is slow, so try a few cells first
            if pc.min(pc.binary_length(part)).as_py() in (0, 1, 2):
                part = pc.if_else(pc.is_in(part, pa.array(["", "NA", "?"])), None, part)
            values = part.cast(pa.float64(), safe=False)
    except pa.ArrowInvalid:
        return None
    return np.asarray(values)


@dataclass(frozen=True)
class Numerals:
    """A column read both ways, with NaN where a cell is no number under that decimal mark."""

    point: Floats
    comma: Floats
    marks: set[str]  # the decimal marks that some cell proves to be in use
    units: tuple[str, ...] = ()

    @classmethod
    def of(cls, cells: pa.Array) -> Numerals:
        if (values := _plain_numbers(cells)) is not None:
            if any(pc.any(pc.match_substring_regex(part, _PROVES_POINT)).as_py() for part in (cells[:50], cells)):
                return cls(values, values, {"."})
            pointed = np.asarray(pc.match_substring(cells, "."))
            return cls(values, np.where(pointed, np.round(1000 * values), values) if pointed.any() else values, set())
        units: list[str] = []
        percent = np.zeros(len(cells), bool)
        if pc.any(pc.match_substring_regex(cells, _NOT_BARE)).as_py():
            percent = np.asarray(pc.match_substring(cells, "%"))
            units = [sign for sign in _CURRENCY[1:-1] + "%" if pc.any(pc.match_substring(cells, sign)).as_py()]
            for pattern, replacement in _BARE:
                cells = pc.replace_substring_regex(cells, pattern, replacement)
        scale = np.where(percent, 100.0, 1.0)
        point, comma = _read(cells, _POINT, ".", ",") / scale, _read(cells, _COMMA, ",", ".") / scale
        proofs = {".": np.isnan(comma) & ~np.isnan(point), ",": np.isnan(point) & ~np.isnan(comma)}
        return cls(point, comma, {mark for mark, proof in proofs.items() if proof.any()}, tuple(units))

    @property
    def found(self) -> np.ndarray:
        return ~(np.isnan(self.point) & np.isnan(self.comma))

    @property
    def doubtful(self) -> np.ndarray:
        """Cells such as 1,234 that are two different numbers."""
        return (self.point < self.comma) | (self.point > self.comma)

    def read(self, mark: str) -> Floats:
        first, second = (self.comma, self.point) if mark == "," else (self.point, self.comma)
        return first if first is second else np.where(np.isnan(first), second, first)


def _read(cells: pa.Array, pattern: str, decimal: str, thousands: str) -> Floats:
    matches = pc.match_substring_regex(cells, pattern)
    digits = pc.replace_substring(pc.replace_substring(cells.filter(matches), thousands, ""), decimal, ".")
    if (numbers := _plain_numbers(digits)) is None:
        numbers = np.asarray(pc.replace_substring_regex(digits, _GAP, "").cast(pa.float64()))
    values = np.full(len(cells), np.nan)
    values[np.asarray(matches)] = numbers
    return values
