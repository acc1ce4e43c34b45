"""A file parsed once, before any choice of target or model."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd

from sgdlab.arrays import Floats
from sgdlab.data.dataset import LARGEST_ENTRY
from sgdlab.data.limits import ReadLimits
from sgdlab.data.sparse import SparseColumns
from sgdlab.errors import Doubt, InputError
from sgdlab.settings.problem import FOR_MANY_CLASSES, READING, ProblemSettings
from sgdlab.wording import brief, label, listed, suggest

#: Two of the reasons in `Table.unsuitable`.
LEFT_OUT = "as asked"
MOSTLY_EMPTY = "mostly empty"
_FEW_CLASSES = 30


@dataclass(frozen=True, eq=False, repr=False)
class Table:
    """Columns of floats, categories or dates, indexed by their line in the file."""

    name: str
    _frame: pd.DataFrame
    digest: str = ""
    notes: tuple[str, ...] = ()  # what reading did, a sentence each
    unsuitable: Mapping[str, str] = field(default_factory=dict)  # column -> why it is not used by default
    limits: ReadLimits = field(default_factory=ReadLimits)
    #: Columns before those of `_frame`, which may hold one of them again and then has the last word.
    sparse: SparseColumns | None = None
    settings: ProblemSettings = field(default_factory=ProblemSettings)  # those that it was read under
    doubts: Mapping[str, Doubt] = field(default_factory=dict)  # column -> what the user must settle to use it
    _read: Callable[[ProblemSettings], Table] | None = None
    _kept_bytes: int = 0  # what `_read` holds on to

    def read_as(self, settings: ProblemSettings) -> Table:
        """The same file under the reading choices in `settings`."""
        return self if self._read is None or self.is_read_as(settings) else self._read(settings)

    def is_read_as(self, settings: ProblemSettings) -> bool:
        return all(getattr(self.settings, name) == getattr(settings, name) for name in READING)

    def role(self, name: str) -> str:
        """A column's role in force: "number", "category", "date" or "left out"."""
        if (why := self.unsuitable.get(name)) and (why == LEFT_OUT or name != self.default_target):
            return "left out"
        return {"O": "category", "M": "date"}.get(self.select([name], 0)[name].dtype.kind, "number")

    @property
    def frame(self) -> pd.DataFrame:
        """Changing it leaves the table as it is."""
        return self.select(self.columns)

    def select(self, names: Sequence[str], rows: int | None = None) -> pd.DataFrame:
        """These columns of the first rows, or of all. Sparse ones have their zeros written out."""
        frame = self._frame.iloc[:rows]
        if self.sparse and (sparse := self.sparse_among(names)):
            frame = pd.concat([self.sparse.written_out(sparse, frame.index, self.limits), frame], axis=1)
        return frame[list(names)]

    def sparse_among(self, names: Sequence[str]) -> list[str]:
        dense = set(self._frame.columns)
        return [name for name in names if name not in dense]

    @cached_property
    def columns(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys([*(self.sparse.places if self.sparse else ()), *self._frame.columns]))

    @property
    def rows(self) -> int:
        return len(self._frame)

    @cached_property
    def nbytes(self) -> int:
        """All that it keeps alive: its cells, and the file."""
        cells = int(self._frame.memory_usage(deep=True).sum()) + (self.sparse.nbytes if self.sparse else 0)
        return cells + self._kept_bytes

    @cached_property
    def default_target(self) -> str:
        """The last column, passing over identifiers, dates, remarks and empty columns. It may have many gaps."""
        fit = (name for name in self.columns[:0:-1] if self.unsuitable.get(name) in (None, MOSTLY_EMPTY))
        return next(fit, self.columns[-1])

    def default_features(self, target: str = "") -> tuple[str, ...]:
        target = self.column(target or self.default_target)
        return tuple(name for name in self.columns if name != target and name not in self.unsuitable)

    def values(self, column: str = "") -> pd.Series:
        """Of the default target, if no column is named."""
        name = self.column(column or self.default_target)
        return self.select([name])[name]

    def classes(self, column: str, most: int | None = None) -> tuple[str, ...]:
        """The different values of a column in rising order, as `positive` names them."""
        return tuple(map(label, self.values(column).dropna().drop_duplicates().sort_values().iloc[:most]))

    def suggested_model(self, target: str = "") -> str:
        if not names_classes(values := self.values(target)):
            return "ridge"
        return FOR_MANY_CLASSES if values.nunique() > 2 else "logistic"

    def column(self, name: str) -> str:
        known = name in self._frame.columns or (self.sparse and name in self.sparse.places)
        return name if known else column_named(name, self.columns)

    def __repr__(self) -> str:
        return f"Table({self.name!r}, {self.rows} rows × {len(self.columns)} columns)"


def column_named(name: str, columns: Sequence[str]) -> str:
    """The column that `name` means, whatever its letter case."""
    alike = [name] if name in columns else [known for known in columns if known.casefold() == name.strip().casefold()]
    if len(alike) != 1:
        hint = suggest(name, columns[-2000:])
        raise InputError(f"There is no column {brief(name)}: use one of {listed(columns, 12)}.{hint}")
    return alike[0]


def names_classes(column: pd.Series) -> bool:
    return bool(column.dtype == "category" or column.nunique() <= 2)


def class_count(column: pd.Series) -> int:
    """How many classes a column of a few whole numbers may stand for; 0 for any other column."""
    values = column.dropna().unique() if column.dtype == float else ()
    return len(values) if 3 <= len(values) <= min(_FEW_CLASSES, len(column) / 3) and are_whole(values) else 0


def has_gaps(column: pd.Series) -> bool:
    """For numbers, several times as fast as `hasnans`."""
    return bool(np.isnan(column.to_numpy().min(initial=0))) if column.dtype == float else column.hasnans


def are_whole(values: Collection[float]) -> bool:
    return bool(np.all(values == np.round(np.asarray(values))))


def numbers_in(column: pd.Series) -> Floats:
    if column.dtype.kind == "M":
        return column.to_numpy("datetime64[s]").astype(float) / 86_400
    values = column.to_numpy(float)
    if max(values.max(), -values.min()) > LARGEST_ENTRY:
        i = np.argmax(np.abs(values) > LARGEST_ENTRY)
        place = (column.index.name or "row").capitalize()
        raise InputError(
            f"{place} {column.index[i]} holds {values[i]} in column {brief(column.name)}: "
            f"numbers must be finite and at most {LARGEST_ENTRY:g} in size. Correct the cell or empty it."
        )
    return values
