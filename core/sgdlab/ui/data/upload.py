"""A file that has arrived and is not in use yet, and which earlier choices it takes over."""

import contextlib
import threading
from collections.abc import Callable, Iterable
from typing import Any

from sgdlab.errors import Doubt, InputError
from sgdlab.jobs.source import Source
from sgdlab.problems.registry import MODELS
from sgdlab.schema.kinds import Values
from sgdlab.settings import SETTINGS, ProblemSettings
from sgdlab.settings.problem import OF_THE_FILE, READING
from sgdlab.ui.cache import CACHE
from sgdlab.ui.memory import UPLOADS
lazy from sgdlab.data.table import Table

#: The settings that go with a file: its own, and the model that suits its target.
Choices = dict[str, Any]
NO_CHOICES = frozendict({name: getattr(ProblemSettings, name) for name in OF_THE_FILE})
ROLES = ("numeric", "categorical", "left_out")
_LAYOUT = tuple(name for name in READING if name not in ROLES)


class Upload:
    """`choices` were made for `earlier`, the file in use, or else come from a link."""

    def __init__(self, name: str, content: bytes, choices: Choices, earlier: Table | None = None) -> None:
        self.name, self.choices = name, choices
        self.table: Table | None = None  # as it was last read
        self.refusal: InputError | None = None
        self.content, self._earlier = content, earlier
        self._examined: ProblemSettings | None = None
        self._lock = threading.Lock()  # a page that starts meanwhile waits for the result

    @property
    def nbytes(self) -> int:
        """A table counts its own file."""
        return 0 if self.table else len(self.content)

    def choose(self, **changes: Any) -> None:
        """Any choice means to go on with this file, whichever a link named."""
        with self._lock:
            self.choices = self.choices | changes | {"digest": ""}

    def settings(self, values: Values) -> ProblemSettings:
        """The problem that this file would make, among the user's other `values`. No λ can make it unusable."""
        return settings_of({**values, **self.choices, "lam": None})

    def is_examined(self, values: Values) -> bool:
        return self._examined == self.settings(values)

    def examine(self, values: Values, seed: int) -> None:
        """Read and prepare the rows, unless that has been tried. Without a `refusal` they are then in the cache."""
        with self._lock:
            if self.is_examined(values):
                return
            try:
                table = self._open()
                settings = settings_of({**values, **self.choices, "file": table.name, "digest": table.digest})
                _ = Source(settings, seed, table, CACHE).problem
                self.refusal = None
            except InputError as error:
                self.refusal = error.with_traceback(None)  # its frames hold the rows
            self._examined = self.settings(values)

    def _open(self) -> Table:
        if self._examined is None and not self._shares_layout():
            self.choices |= {name: NO_CHOICES[name] for name in _LAYOUT}
        table = read_under(self._read, self.choices)
        if not self.choices["digest"]:
            self.choices, self._earlier = fitted(self.choices, table, self._earlier), None
        elif self.choices["digest"] != table.digest:
            raise Doubt(
                "Its contents differ from those of the file that the settings were made on, so the curves will too.",
                [("Use it all the same", {})],
            )
        return table

    def _shares_layout(self) -> bool:
        """Whether this file looks like a copy of the earlier one, when it is read in the same way."""
        choices = self.choices
        if all(choices[name] == NO_CHOICES[name] for name in _LAYOUT):
            return True
        if choices["header"] == 0 and self._earlier and self._earlier.name != self.name:
            return False  # without a header, the columns of any file go by the same names
        with contextlib.suppress(InputError):
            table = read_under(self._read, choices)
            return bool(not choices["target"] or existing(table, [choices["target"]]))
        return False

    def _read(self, settings: ProblemSettings) -> Table:
        if not (self.table and self.table.is_read_as(settings)):
            self.table = UPLOADS.read(self.content, self.name, settings)
        return self.table


def settings_of(values: Values) -> ProblemSettings:
    return ProblemSettings.settle({**values, "dataset": "file"})[0]


def choices_of(problem: ProblemSettings) -> Choices:
    return {name: getattr(problem, name) for name in (*OF_THE_FILE, "model")}


def existing(table: Table, names: Iterable[str]) -> tuple[str, ...]:
    """The columns that these names mean, without those that the table lacks."""
    found = []
    for name in names:
        with contextlib.suppress(InputError):
            found.append(table.column(name))
    return tuple(dict.fromkeys(found))


def read_under(read: Callable[[ProblemSettings], Table], choices: Choices) -> Table:
    """A role given to a column that is gone does not stop the reading."""
    try:
        return read(settings_of(choices))
    except InputError as error:
        if isinstance(error, Doubt) or not any(choices[role] for role in ROLES):
            raise
    table = read(settings_of(choices | dict.fromkeys(ROLES, ())))
    return read(settings_of(choices | {role: existing(table, choices[role]) for role in ROLES}))


def fitted(choices: Choices, table: Table, earlier: Table | None = None) -> Choices:
    """Choices stay while their columns exist; the table suggests the rest. They were made for `earlier`."""
    kept = choices | {name: existing(table, choices[name]) for name in (*ROLES, "features")}
    if found := existing(table, [choices["target"]]):
        target, model = found[0], table.suggested_model(found[0])
        changed = earlier and any(earlier.suggested_model(old) != model for old in existing(earlier, found))
        if changed and not (choices["positive"] and choices["positive"] in table.classes(target)):
            return kept | for_target(table, target, kept["features"])  # the same name, for another kind of values
        return kept | {"target": target}
    whole = len(kept["features"]) == len(choices["features"])  # else it is another table, with a name in common
    return kept | for_target(table, table.default_target, kept["features"] if whole else ())


def for_target(table: Table, target: str, features: Iterable[str], model: str = "") -> Choices:
    """`model` stays if it takes the same kind of target as the one that the table suggests."""
    SETTINGS["target"].check("target", target)  # a link cannot carry a name of any length
    suggested = table.suggested_model(target)
    usual, own = MODELS[suggested], MODELS[model or suggested]
    suits = own.classifies is None or (own.classifies, own.many_classes) == (usual.classifies, usual.many_classes)
    others = tuple(name for name in features if name != target)
    return {"target": target, "model": model if model and suits else suggested, "features": others, "positive": ""}
