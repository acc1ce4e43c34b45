"""An experiment: everything that fixes what the Playground shows."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any, Self

from sgdlab.errors import InputError
from sgdlab.schema.group import Group
from sgdlab.schema.kinds import Number, Setting, Text, Values
from sgdlab.settings.method import Method
from sgdlab.settings.problem import ProblemSettings
from sgdlab.settings.run import MOST_PINS, RunSettings, ViewSettings
from sgdlab.wording import brief, suggest

GROUPS: dict[str, type[Group]] = {
    "problem": ProblemSettings,
    "method": Method,
    "run": RunSettings,
    "view": ViewSettings,
}
#: Every setting of an experiment, by name.
SETTINGS = {name: kind for group in GROUPS.values() for name, kind in group.declared().items()}
PIN_NAME = Text("", "Name", "The name of a pinned method on charts and in the table.", longest=80)
PIN_COLOUR = Number(
    None, "Colour", "A pinned method's number in the palette.", low=1, high=MOST_PINS, integer=True, none="by place"
)


def settings_for(values: Values) -> dict[str, Setting]:
    """SETTINGS, with those of the user's own optimiser if these values choose one."""
    return SETTINGS | dict(Method.group_for(values).declared())


def not_a_setting(name: str, known: Iterable[str]) -> str:
    return f"{brief(name)} is not a setting.{suggest(str(name), list(known))}"


@dataclass(frozen=True)
class Pin:
    """A method kept for comparison."""

    method: Method
    name: str = ""
    colour: int | None = None  # None: that of its place among the pins, or else the first that is free

    def __post_init__(self) -> None:
        PIN_NAME.check("name", self.name)
        vars(self)["colour"] = PIN_COLOUR.check("colour", self.colour)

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
        vars(self)["pins"] = _coloured(self.pins)

    @classmethod
    def of(cls, values: Values, pins: tuple[Pin, ...] = ()) -> Self:
        """From settings by name; the rest take their defaults. Anything unknown or senseless is an InputError."""
        known = settings_for(values)
        for name in values:
            if name not in known:
                raise InputError(not_a_setting(name, known))
        parts: dict[str, Any] = {
            part: group(**{name: values[name] for name in group.group_for(values).declared() if name in values})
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

    @property
    def declared(self) -> dict[str, Setting]:
        return settings_for(vars(self.method))

    def values(self) -> dict[str, Any]:
        return {name: value for part in GROUPS for name, value in getattr(self, part).values().items()}

    def changed(self) -> dict[str, Any]:
        return {name: value for part in GROUPS for name, value in getattr(self, part).changed().items()}

    def replace(self, **changes: Any) -> Self:
        known = settings_for(self.changed() | changes)  # an optimiser's own settings go when it does
        return self.of({name: value for name, value in self.changed().items() if name in known} | changes, self.pins)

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
        written |= {"lam": self.problem.usual_lam} if self.problem.lam is None else {}
        methods = [f"{pin.name}: {pin.method.label}" if pin.name else pin.label for pin in self.compared]
        return " | ".join(["SGD Lab", ", ".join(f"{name} = {text}" for name, text in written.items()), *methods])

    @property
    def compared(self) -> tuple[Pin, ...]:
        """The current method, then the pinned ones."""
        return (Pin(self.method), *self.pins)

    @property
    def colours(self) -> list[int]:
        """Each compared method's number in the palette. A pin keeps its own for as long as it exists."""
        return [pin.colour or place for place, pin in enumerate(self.compared)]

    @property
    def theory_place(self) -> int:
        """The place among `compared` of the method that theory is about. A pin that has gone gives way to the first."""
        return self.colours.index(self.view.theory_for) if self.view.theory_for in self.colours else 0

    @property
    def pins_by_colour(self) -> dict[int, Pin]:
        """The pins with their colours written out, so that any of them can go and leave the rest as they look."""
        return {colour: replace(pin, colour=colour) for colour, pin in zip(self.colours[1:], self.pins, strict=True)}

    @property
    def labels(self) -> list[str]:
        """A distinct name for each compared method."""
        labels: list[str] = []
        for place, pin in enumerate(self.compared):
            labels.append(f"{pin.label} (pin {place})" if pin.label in labels else pin.label)
        return labels


def _coloured(pins: tuple[Pin, ...]) -> tuple[Pin, ...]:
    """No two pins share a colour, and one that has its place's colour does not say so: equal looks compare equal."""
    owners: dict[int, int] = {}  # colour -> place
    places = range(1, len(pins) + 1)
    for place, colour in (*zip(places, (pin.colour for pin in pins), strict=True), *zip(places, places, strict=True)):
        if colour and place not in owners.values():
            owners.setdefault(colour, place)
    free = (colour for colour in range(1, MOST_PINS + 1) if colour not in owners)
    colours = {place: colour for colour, place in owners.items()}
    given = [colours.get(place) or next(free) for place in places]
    return tuple(
        replace(pin, colour=None if colour == place else colour)
        for place, pin, colour in zip(places, pins, given, strict=True)
    )


#: What a link with no method setting opens: both markers and a comparison show at once.
OPENING = Experiment(
    method=Method(schedule="switch", average_from=0.75), pins=(Pin(Method()), Pin(Method(algorithm="gd")))
)
