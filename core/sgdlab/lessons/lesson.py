"""What a lesson is made of. All of it is frozen, so that a part can key a cache."""

import dataclasses
import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from sgdlab.schema.group import Group, setting
from sgdlab.schema.kinds import Choice, Flag, Number, Text
from sgdlab.settings import SETTINGS, Experiment, Method, Pin
from sgdlab.settings.migrations import upgraded
from sgdlab.settings.run import METRICS
from sgdlab.studies.comparison import Comparison
from sgdlab.studies.repeats import distinct_seeds
from sgdlab.wording import number

#: Each kind of claim, with the keys that it needs and those that it may have. Each is a function in `verdicts`.
KINDS: dict[str, tuple[tuple[str, ...], tuple[str, ...]]] = {
    "lower": (("method", "other"), ("metric", "factor")),
    "level": (("method", "other", "factor"), ("metric",)),
    "sooner": (("method", "other", "target"), ("factor",)),
    "overtakes": (("method", "other"), ("metric",)),
    "reaches": (("method", "target"), ("metric",)),
    "descends": (("method",), ("metric",)),
    "plateau": (("method", "factor"), ("metric",)),
    "slope": (("method", "slope"), ("metric",)),
    "bound": ((), ("metric", "factor")),
    "gradient": (("target",), ()),
    "certificate": (("target",), ()),
}
_FALLING = {name: label for name, label in METRICS.items() if name != "holdout_accuracy"}
Position = tuple[Any, ...]  # a value for each control
type Written = frozendict[str, Any]  # settings by name, as the file gives them


@dataclass(frozen=True, repr=False)
class Claim(Group):
    text: str = setting(Text("", "Text", "The claim in words."))
    kind: str = setting(Choice("lower", "Kind", "How it is tested.", options=KINDS))
    choice: str = setting(Text("", "Choice", "The prediction that is right if the claim holds."))
    method: str = setting(Text("", "Method", "The method that it is about."))
    other: str = setting(Text("", "Other method", "The method to compare with."))
    metric: str = setting(Choice("gap", "Metric", "What is measured.", options=_FALLING))
    factor: float = setting(Number(1.0, "Factor", "The margin, or the tolerance.", low=1, high=1e30))
    target: float = setting(Number(1.0, "Target", "The value to reach.", low=0, high=1e30, above=True))
    slope: float = setting(Number(-1.0, "Slope", "The slope on log-log axes.", low=-100, high=100))

    @property
    def reads_gap(self) -> bool:
        return self.kind == "plateau" or (self.metric == "gap" and self.kind not in ("gradient", "certificate"))


@dataclass(frozen=True)
class Control:
    setting: str
    label: str
    values: tuple[Any, ...]
    start: Any
    methods: tuple[str, ...]  # those that it moves, if it is a method's setting

    def write(self, value: Any) -> str:
        """A value as a link holds it."""
        return SETTINGS[self.setting].write(value)

    def tick(self, value: Any) -> str:
        """A value as the page shows it."""
        kind = SETTINGS[self.setting]
        if isinstance(kind, Choice):
            return str(kind.options[value])
        assert isinstance(kind, Flag | Number)
        if value is None or isinstance(value, str):
            return value or kind.none
        if isinstance(kind, Flag):
            return "On" if value else "Off"
        return number(value) if value < 0.001 else f"{value:,.12g}"


@dataclass(frozen=True)
class LessonPart:
    """One question, and the experiment that answers it."""

    title: str
    question: str
    setup: str
    predict: str
    choices: tuple[str, ...]
    explanation: str
    settings: Written  # the problem, the run and the view
    methods: tuple[tuple[str, Written], ...]  # each with its name
    controls: tuple[Control, ...]
    claims: tuple[Claim, ...]
    constants: tuple[str, ...]  # symbols of the problem's constants to show under the slider
    seeds: int
    version: int  # of the file, which decides the defaults

    @property
    def start(self) -> Position:
        return tuple(control.start for control in self.controls)

    def positions(self) -> Iterator[Position]:
        return itertools.product(*(control.values for control in self.controls))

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
        pins, dropped = [], []
        for name, written in self.methods:
            own = {**written, **{c.setting: value for c, value in moved if name in c.methods}}
            method, reasons = Method.settle(upgraded(own, self.version))
            pins.append(Pin(method, name))
            dropped += reasons.values()
        values = {"repeats": self.seeds} | upgraded(shared, self.version) | pins[0].method.values()
        experiment, reasons = Experiment.settle(values, tuple(pins[1:]))
        if all(distinct_seeds(pin.method, experiment.run) == 1 for pin in pins):
            experiment = experiment.replace(repeats=1)
        return experiment, [*dropped, *reasons.values()]

    def named(self, comparison: Comparison) -> Comparison:
        """A run of this part's experiment, with each method under the name that the claims use."""
        pairs = zip(comparison.outcomes, self.methods, strict=True)
        return dataclasses.replace(comparison, outcomes=[one._replace(label=name) for one, (name, _) in pairs])


@dataclass(frozen=True)
class Lesson:
    name: str  # in links
    title: str
    chapter: str
    parts: tuple[LessonPart, ...]
    slips: tuple[str, ...] = ()  # of a version 1 file, which opens in spite of them
