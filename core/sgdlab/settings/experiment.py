"""An experiment: everything that fixes what the Playground shows."""

from dataclasses import dataclass, field
from typing import Any, Self

from sgdlab.errors import InputError
from sgdlab.schema.group import Group
from sgdlab.schema.kinds import Text, Values
from sgdlab.settings.method import Method
from sgdlab.settings.problem import ProblemSettings
from sgdlab.settings.run import RunSettings, ViewSettings
from sgdlab.wording import brief, suggest

GROUPS: dict[str, type[Group]] = {
    "problem": ProblemSettings,
    "method": Method,
    "run": RunSettings,
    "view": ViewSettings,
}
#: Every setting of an experiment, by name.
SETTINGS = {name: kind for group in GROUPS.values() for name, kind in group.declared().items()}
MOST_PINS = 8
PIN_NAME = Text("", "Name", "The name of a pinned method on charts and in the table.", longest=80)


@dataclass(frozen=True)
class Pin:
    """A method kept for comparison."""

    method: Method
    name: str = ""

    def __post_init__(self) -> None:
        PIN_NAME.check("name", self.name)

    @property
    def label(self) -> str:
        return self.name or self.method.label


@dataclass(frozen=True)
class Experiment:
    problem: ProblemSettings = field(default_factory=ProblemSettings)
    method: Method = field(default_factory=Method)
    run: RunSettings = field(default_factory=RunSettings)
    view: ViewSettings = field(default_factory=ViewSettings)
    pins: tuple[Pin, ...] = ()

    def __post_init__(self) -> None:
        if len(self.pins) > MOST_PINS:
            raise InputError(f"{len(self.pins)} methods are pinned: keep at most {MOST_PINS}.")

    @classmethod
    def of(cls, values: Values, pins: tuple[Pin, ...] = ()) -> Self:
        """From settings by name; the rest take their defaults. Anything unknown or senseless is an InputError."""
        for name in values:
            if name not in SETTINGS:
                raise InputError(f"{brief(name)} is not a setting.{suggest(str(name), list(SETTINGS))}")
        parts: dict[str, Any] = {
            part: group(**{name: values[name] for name in group.declared() if name in values})
            for part, group in GROUPS.items()
        }
        return cls(**parts, pins=pins)

    @classmethod
    def settle(cls, values: Values, pins: tuple[Pin, ...] = ()) -> tuple[Self, dict[str, str]]:
        """Like `of`, but what does not apply goes back to its default, with the reasons by name."""
        parts: dict[str, Any] = {}
        dropped: dict[str, str] = {}
        for part, group in GROUPS.items():
            parts[part], reasons = group.settle(values)
            dropped |= reasons
        return cls(**parts, pins=pins), dropped

    def values(self) -> dict[str, Any]:
        return {name: value for part in GROUPS for name, value in getattr(self, part).values().items()}

    def changed(self) -> dict[str, Any]:
        return {name: value for part in GROUPS for name, value in getattr(self, part).changed().items()}

    def replace(self, **changes: Any) -> Self:
        return self.of(self.values() | changes, self.pins)

    @property
    def stamp(self) -> str:
        """The settings in one line, to go on a figure."""
        problem = {
            name: value
            for name, kind in self.problem.declared().items()
            if (value := getattr(self.problem, name)) != kind.default
            or (name in ("dataset", "model", "lam", "n", "d", "corr", "noise") and not kind.unless(vars(self.problem)))
        }
        values = problem | {"epochs": self.run.epochs, "seed": self.run.seed} | self.run.changed()
        written = {name: SETTINGS[name].write(value)[:80] for name, value in values.items()}
        written |= {"lam": "1/√n"} if self.problem.lam is None else {}
        methods = [f"{pin.name}: {pin.method.label}" if pin.name else pin.label for pin in self.compared]
        return " | ".join(["SGD Lab", ", ".join(f"{name} = {text}" for name, text in written.items()), *methods])

    @property
    def compared(self) -> tuple[Pin, ...]:
        """The current method, then the pinned ones. A method's place here gives its colour."""
        return (Pin(self.method), *self.pins)

    @property
    def labels(self) -> list[str]:
        """A distinct name for each compared method."""
        labels: list[str] = []
        for place, pin in enumerate(self.compared):
            labels.append(f"{pin.label} (pin {place})" if pin.label in labels else pin.label)
        return labels


#: What a link with no method setting opens: both markers and a comparison show at once.
OPENING = Experiment(
    method=Method(schedule="switch", average_from=0.75), pins=(Pin(Method()), Pin(Method(algorithm="gd")))
)
