"""What a lesson is made of. All of it is frozen, so that a part can key a cache."""

from dataclasses import dataclass
from typing import Any

from sgdlab.schema.group import Group, setting
from sgdlab.schema.kinds import Choice, Flag, Number, Text
from sgdlab.settings import SETTINGS, Experiment, Method, Pin
from sgdlab.settings.run import METRICS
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
        if isinstance(kind, Flag):
            return "On" if value else "Off"
        assert isinstance(kind, Number)
        return kind.none if value is None else number(value) if value < 0.001 else f"{value:,.12g}"


@dataclass(frozen=True)
class Part:
    """One question, and the experiment that answers it."""

    title: str
    question: str
    setup: str
    predict: str
    choices: tuple[str, ...]
    explanation: str
    base: Experiment  # the problem, the run and the view
    methods: tuple[Pin, ...]
    controls: tuple[Control, ...]
    claims: tuple[Claim, ...]
    constants: tuple[str, ...]  # symbols of the problem's constants to show under the slider
    seeds: int

    @property
    def start(self) -> Position:
        return tuple(control.start for control in self.controls)

    def experiment(self, position: Position) -> Experiment:
        """What the charts show with the controls at this position. The first method is the current one."""
        moved = list(zip(self.controls, position, strict=True))
        shared = {control.setting: value for control, value in moved if control.setting not in Method.declared()}
        first, *pins = (
            Pin(pin.method.replace(**{c.setting: value for c, value in moved if pin.name in c.methods}), pin.name)
            for pin in self.methods
        )
        return Experiment.of(self.base.changed() | shared | first.method.changed(), tuple(pins))

    def frames(self, position: Position) -> list[Experiment]:
        """An experiment for each value of the first control."""
        return [self.experiment((value, *position[1:])) for value in self.controls[0].values]


@dataclass(frozen=True)
class Lesson:
    name: str  # in links
    title: str
    parts: tuple[Part, ...]
