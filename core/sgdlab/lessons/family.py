"""An experiment with controls: what a lesson's part and a homework's question both draw."""

import dataclasses
import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from sgdlab.errors import InputError
from sgdlab.schema.kinds import Choice, Flag, Number, Widths
from sgdlab.settings import SETTINGS, Experiment, Method, Pin
from sgdlab.settings.migrations import upgraded
from sgdlab.studies.comparison import Comparison
from sgdlab.studies.repeats import distinct_seeds
from sgdlab.wording import number

type Position = tuple[Any, ...]  # a value for each control
type Written = frozendict[str, Any]  # settings by name, as the file gives them


@dataclass(frozen=True)
class Control:
    setting: str
    label: str
    values: tuple[Any, ...]
    start: Any
    methods: tuple[str, ...]  # those that it moves, if it is a method's setting
    typed: bool = False  # then `values` are its two ends, and any number between them may be typed

    @property
    def allowed(self) -> str:
        ticks = [self.tick(value) for value in self.values]
        return f"from {ticks[0]} to {ticks[1]}" if self.typed else f"one of {', '.join(ticks)}"

    def check(self, value: Any) -> Any:
        if not (self.values[0] <= value <= self.values[1] if self.typed else value in self.values):
            raise InputError(f"“{self.label}” must be {self.allowed}, not {self.write(value)}.")
        return SETTINGS[self.setting].check(self.setting, value)

    def write(self, value: Any) -> str:
        """A value as a link holds it."""
        return SETTINGS[self.setting].write(value)

    def tick(self, value: Any) -> str:
        """A value as the page shows it."""
        kind = SETTINGS[self.setting]
        if isinstance(kind, Choice):
            return str(kind.options[value])
        if isinstance(kind, Widths):
            return " + ".join(map(str, value)) or "None"
        assert isinstance(kind, Flag | Number)
        if value is None or isinstance(value, str):
            return value or kind.none
        if isinstance(kind, Flag):
            return "On" if value else "Off"
        return number(value) if value < 0.001 else f"{value:,.12g}"


@dataclass(frozen=True)
class ExperimentFamily:
    """One experiment for each position of the controls."""

    settings: Written  # the problem, the run and the view
    methods: tuple[tuple[str, Written], ...]  # each with its name
    controls: tuple[Control, ...]
    constants: tuple[str, ...]  # symbols of the problem's constants to show beside the controls
    seeds: int
    version: int  # of the file, which decides the defaults

    @property
    def start(self) -> Position:
        return tuple(control.start for control in self.controls)

    def positions(self) -> Iterator[Position]:
        return itertools.product(*(control.values for control in self.controls))

    def moved(self, place: int, value: Any) -> Position:
        """The start, with one control at this value."""
        return (*self.start[:place], value, *self.start[place + 1 :])

    def along_slider(self, position: Position) -> list[Position]:
        """This position with each value of the first control."""
        return [(value, *position[1:]) for value in self.controls[0].values]

    def experiment(self, position: Position) -> Experiment:
        """What is both drawn and judged with the controls at this position. The first method is the current one."""
        return self.settle(position)[0]

    def settle(self, position: Position) -> tuple[Experiment, list[str]]:
        """The experiment, and a sentence for each setting that is left out because it does not apply here."""
        moved = list(zip(self.controls, position, strict=True))
        shared = {**self.settings, **{c.setting: value for c, value in moved if c.setting not in Method.declared()}}
        pins: list[Pin] = []
        dropped: list[str] = []
        for name, written in self.methods:
            own = {**written, **{c.setting: value for c, value in moved if name in c.methods}}
            method, reasons = Method.settle(upgraded(own, self.version))
            pins.append(Pin(method, name))
            dropped += reasons.values()
        values = {"repeats": self.seeds} | upgraded(shared, self.version) | pins[0].method.values()
        experiment, reasons = Experiment.settle(values, tuple(pins[1:]))
        if all(distinct_seeds(pin.method, experiment.run, experiment.problem) == 1 for pin in pins):
            experiment = experiment.replace(repeats=1)
        return experiment, [*dropped, *reasons.values()]

    def named(self, comparison: Comparison) -> Comparison:
        """A run of one of these experiments, with each method under the name that the claims use."""
        pairs = zip(comparison.outcomes, self.methods, strict=True)
        return dataclasses.replace(comparison, outcomes=[one._replace(label=name) for one, (name, _) in pairs])
