"""A file parsed once, before any choice of target or model."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import pandas as pd

from sgdlab.data.limits import ReadLimits
from sgdlab.errors import Doubt, InputError
from sgdlab.settings.problem import READING, ProblemSettings
from sgdlab.wording import brief, label, listed, suggest

#: Two of the reasons in `Table.unsuitable`.
LEFT_OUT = "as asked"
MOSTLY_EMPTY = "mostly empty"


@dataclass(frozen=True, eq=False, repr=False)
class Table:
    """Columns of floats, categories or dates, indexed by their line in the file."""

    name: str
    _frame: pd.DataFrame
    digest: str = ""
    notes: tuple[str, ...] = ()  # what reading did, a sentence each
    unsuitable: Mapping[str, str] = field(default_factory=dict)  # column -> why it is not used by default
    limits: ReadLimits = field(default_factory=ReadLimits)
    scaled: bool = False  # its author chose the features' scales, as in a LIBSVM file
    settings: ProblemSettings = field(default_factory=ProblemSettings)  # those that it was read under
    doubts: Mapping[str, Doubt] = field(default_factory=dict)  # column -> what the user must settle to use it
    _read: Callable[[ProblemSettings], Table] | None = None
    _kept_bytes: int = 0  # what `_read` holds on to

    def read_as(self, settings: ProblemSettings) -> Table:
        """The same file under the reading choices in `settings`. The last result is remembered."""
        for table in (self, vars(self).get("_last", self)):
            if self._read is None or all(getattr(table.settings, name) == getattr(settings, name) for name in READING):
                return table
        vars(self)["_last"] = table = self._read(settings)  # type: ignore[misc]
        return table

    @cached_property
    def roles(self) -> Mapping[str, str]:
        """Each column's role in force: "number", "category", "date" or "left out"."""
        kinds = {"O": "category", "M": "date"}
        unused = {name for name, why in self.unsuitable.items() if why == LEFT_OUT or name != self.default_target}
        return {
            name: "left out" if name in unused else kinds.get(dtype.kind, "number")
            for name, dtype in self._frame.dtypes.items()
        }

    @property
    def frame(self) -> pd.DataFrame:
        """A copy-on-write view: changing it leaves the table as it is."""
        return self._frame.copy(deep=False)

    @cached_property
    def columns(self) -> tuple[str, ...]:
        return tuple(self._frame.columns)

    @cached_property
    def nbytes(self) -> int:
        return int(self._frame.memory_usage(deep=True).sum()) + self._kept_bytes

    @cached_property
    def default_target(self) -> str:
        """The last column, passing over identifiers, dates, remarks and empty columns. It may have many gaps."""
        fit = (name for name in self.columns[:0:-1] if self.unsuitable.get(name) in (None, MOSTLY_EMPTY))
        return next(fit, self.columns[-1])

    def default_features(self, target: str = "") -> tuple[str, ...]:
        target = self.column(target or self.default_target)
        return tuple(name for name in self.columns if name != target and name not in self.unsuitable)

    def classes(self, column: str) -> tuple[str, ...]:
        """The different values of a column in rising order, as `positive` names them."""
        return tuple(map(label, self._frame[self.column(column)].dropna().drop_duplicates().sort_values()))

    def suggested_model(self, target: str = "") -> str:
        values = self._frame[self.column(target or self.default_target)]
        return "logistic" if values.dtype == "category" or values.nunique() <= 2 else "ridge"

    def column(self, name: str) -> str:
        return name if name in self._frame.columns else column_named(name, self.columns)

    def __repr__(self) -> str:
        return f"Table({self.name!r}, {len(self._frame)} rows × {len(self.columns)} columns)"


def column_named(name: str, columns: Sequence[str]) -> str:
    """The column that `name` means, whatever its letter case."""
    alike = [name] if name in columns else [known for known in columns if known.casefold() == name.strip().casefold()]
    if len(alike) != 1:
        raise InputError(f"There is no column {brief(name)}: use one of {listed(columns, 12)}.{suggest(name, columns)}")
    return alike[0]
