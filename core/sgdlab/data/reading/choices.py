"""The user's last word on a file's columns, and the questions that only the user can answer."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from sgdlab.data.reading.numerals import Numerals, among
from sgdlab.data.table import column_named
from sgdlab.errors import Doubt, InputError
from sgdlab.settings import ProblemSettings
from sgdlab.wording import brief, counted, label, listed

_CODE = re.compile(r"-?(99+(\.9+)?|777+|888+)")


class Choices:
    """The reading settings, matched to the columns. A doubt is kept in `doubts` until its column is used."""

    def __init__(self, settings: ProblemSettings, columns: Sequence[str]) -> None:
        self.settings, self.columns = settings, columns
        self.numeric, self.categorical, self.left_out = (
            {column_named(name, columns) for name in names}
            for names in (settings.numeric, settings.categorical, settings.left_out)
        )
        if both := self.numeric & self.categorical:
            raise InputError(f"Both `numeric` and `categorical` name {listed(sorted(both))}: keep one.")
        self.marks = {"auto": set(), "point": {"."}, "comma": {","}}[settings.decimal]
        codes = Numerals.of(pa.array([code.strip() for code in settings.missing], pa.string()))
        self.codes = codes.read(min(self.marks, default="."))[codes.found]  # those that are numbers
        self.doubts: dict[str, Doubt] = {}
        self._emptied: set[str] = set()

    def blanked(self, name: str, cells: pa.Array) -> pa.Array:
        """The text without the user's missing-value codes."""
        codes = frozenset(code.strip().lower() for code in self.settings.missing)
        if codes and (coded := among(cells, codes)).any():
            self._emptied.add(name)
            return pc.if_else(coded, "", cells)
        return cells

    def applied(self, frame: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
        """With the codes missing however they are spelled, and numbers turned into categories where asked."""
        for name in frame if len(self.codes) or self.categorical else ():
            if frame[name].dtype == float and (coded := frame[name].isin(self.codes)).any():
                self._emptied.add(name)
                frame[name] = frame[name].mask(coded)
            if frame[name].dtype == float and name in self.categorical:
                frame[name] = frame[name].astype("category").cat.rename_categories(label)
        if self.settings.missing:
            where = listed([name for name in frame if name in self._emptied])
            codes_named = listed(self.settings.missing)
            notes.append(f"Counted {codes_named} as missing in {where}." if where else f"No cell holds {codes_named}.")
        return frame

    def doubt_codes(self, frame: pd.DataFrame) -> None:
        """A value such as −999, far from the others or alone below zero, usually stands for no value."""
        for name, column in frame.items():
            if column.dtype != float or name in self.numeric or name in self.doubts:
                continue
            values = column.to_numpy()
            ends = [end for end in (np.fmin.reduce(values), np.fmax.reduce(values)) if _CODE.fullmatch(label(end))]
            for code in ends:
                rest = values[np.isfinite(values) & ~np.isin(values, ends)]
                low, high = rest.min(initial=np.inf), rest.max(initial=-np.inf)
                if low < high and (max(low - code, code - high) / 2 > high - low or code < 0 <= low):
                    rows, shown = column.index[values == code], label(code).replace("-", "−")
                    self._doubt(
                        name, rows, f"{shown} in column {brief(name)} ({counted(len(rows), 'row')} in all), whose "
                        f"other values run from {low:g} to {high:g}. If it means no value, set missing = "
                        f"{','.join((*self.settings.missing, label(code)))}; if it is real, name the column in "
                        "`numeric`.",
                        (f"{shown} means missing", self._adding("missing", label(code))),
                        ("It is a real value", self._adding("numeric", name)),
                    )  # fmt: skip

    def doubt_mark(self, name: str, cell: str, point: float, comma: float, rows: pd.Index) -> None:
        small, large = map(label, sorted((point, comma), key=abs))
        self._doubt(
            name, rows, f"{brief(cell)} in column {brief(name)}, which could be {small} or {large}: "
            "set decimal = point or decimal = comma.",
            (f"Decimal comma: it is {label(comma)}", {"decimal": "comma"}),
            (f"Decimal point: it is {label(point)}", {"decimal": "point"}),
        )  # fmt: skip

    def doubt_words(self, name: str, words: list[str], rows: pd.Index) -> None:
        self._doubt(
            name, rows, f"{brief(words[0])} among the numbers of column {brief(name)}: correct it, or name the column "
            "in `numeric` (such cells are then missing), in `categorical` or in `left_out`.",
            ("Such cells are missing", self._adding("numeric", name)),
            ("The column holds categories", self._adding("categorical", name)),
            ("Leave the column out", self._adding("left_out", name)),
        )  # fmt: skip

    def doubt_currencies(self, name: str, signs: list[str]) -> None:
        self.doubts[name] = Doubt(
            f"Column {brief(name)} mixes currencies ({listed(signs)}): convert them to one, or name it in `left_out`.",
            [("Leave the column out", self._adding("left_out", name))],
        )

    def _doubt(self, name: str, rows: pd.Index, holds: str, *answers: tuple[str, dict[str, Any]]) -> None:
        self.doubts.setdefault(name, Doubt(f"{rows.name.capitalize()} {rows[0]} holds {holds}", answers))

    def _adding(self, setting: str, *names: str) -> dict[str, Any]:
        return {setting: (*getattr(self.settings, setting), *names)}
