"""What the Tune page sweeps: which settings, over which values, and by what score."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from sgdlab.errors import InputError
from sgdlab.schema.group import Group, setting
from sgdlab.schema.kinds import Choice, Flag, Names, Number, Values
from sgdlab.settings.experiment import SETTINGS
from sgdlab.settings.method import Method
from sgdlab.settings.problem import READING, ProblemSettings

_FIRST = ("step_scale", "step", "momentum", "batch", "average_from")
_LAYERS = ((), (2,), (4,), (8,), (16,), (32,), (64,), (16, 16), (16, 16, 16))
#: The choices that can be swept, each with the labels of its usual options.
CHOICES: dict[str, Mapping[Any, Any]] = {
    name: kind.options if isinstance(kind, Choice) else {False: "Off", True: "On"}
    for name in (*Method.declared(), "activation")
    if isinstance(kind := SETTINGS[name], Choice | Flag)
} | {"hidden": {widths: SETTINGS["hidden"].write(widths) for widths in _LAYERS}}
#: Every numeric setting of the method and the problem, and the budget. Digits are labels, not amounts.
NUMBERS = {
    name: kind
    for name in (*_FIRST, *Method.declared(), "epochs", *ProblemSettings.declared())
    if isinstance(kind := SETTINGS[name], Number) and not name.endswith("_digit") and name not in READING
}


class _Sweepable(dict[str, Any]):
    def __missing__(self, name: str) -> Number:
        """A number of a user's own optimiser goes by its name."""
        return Number(None, name, "", low=-1e30, high=1e30)


SWEEPABLE = _Sweepable(NUMBERS | {name: SETTINGS[name] for name in CHOICES})
SCORES = {
    "gap": "Final gap",
    "holdout_loss": "Held-out loss",
    "cost": "Epochs to the target gap",
    "objective": "Final objective",
}
SPACINGS = {"auto": "Automatic", "linear": "Linear", "log": "Logarithmic"}
MOST_VALUES = 50
#: The values of one setting: numbers, options, and None or a symbol such as "1/n" where it takes them.
SweptValues = tuple[Any, ...]

#: From, to and how many, where the control's whole span would be wasteful or unknown.
_RANGES: dict[str, tuple[float, float, int]] = {
    "step_scale": (0.01, 100, 21),
    "step": (1e-4, 10, 21),
    "momentum": (0, 0.95, 20),
    "batch": (1, 512, 19),
    "average_from": (0, 0.8, 5),
    "epochs": (1, 100, 21),
    "n": (100, 10_000, 11),
    "d": (2, 200, 11),
    "corr": (0, 0.95, 20),
    "holdout": (0.1, 0.9, 9),
}


def is_amount(value: Any) -> bool:
    """Whether a swept value has a place on a number line, which "off", 1/n and a switch have not."""
    return isinstance(value, int | float) and not isinstance(value, bool)


def written_options(name: str) -> dict[str, Any]:
    """A choice's usual options, by their text in a link."""
    return {SWEEPABLE[name].write(option): option for option in CHOICES[name]}


def usual_range(name: str) -> tuple[float, float, int]:
    """From, to and how many."""
    kind = SWEEPABLE[name]
    if name in _RANGES:
        return _RANGES[name]
    if not kind.ticks:
        return kind.low, kind.high, min(21, round((kind.high - kind.low) / (kind.step or 0.05)) + 1)
    ticks = kind.ticks if kind.high <= 1 else [tick for tick in kind.ticks if tick]
    return ticks[0], ticks[-1], len(ticks)


def spaced(
    name: str, low: float | None = None, high: float | None = None, count: int | None = None, spacing: str = "auto"
) -> SweptValues:
    """Round values of a setting from `low` to `high`. Whatever is left out is as usual for that setting."""
    if name in CHOICES:
        return tuple(CHOICES[name])
    kind, usual = SWEEPABLE[name], usual_range(name)
    if (low, high, count, spacing) == (None, None, None, "auto") and name not in _RANGES and kind.ticks:
        return tuple(kind.check(name, tick) for tick in kind.ticks if tick >= usual[0])
    first, last = (kind.check(name, usual[end] if given is None else given) for end, given in enumerate((low, high)))
    if first >= last:
        raise InputError(f"The sweep of `{name}` runs from {first:g} to {last:g}: make the start lower than the end.")
    count = count or usual[2]
    if first == 0 < usual[0] and spacing != "linear":  # a setting that acts by ratios, and has 0 as a special case
        start = min(usual[0], float(f"{last / 100:.3g}"))
        return (first, *spaced(name, start, last, count - 1, "log")) if count > 2 else (first, last)
    if spacing == "log" and first <= 0:
        raise InputError(
            f"A logarithmic sweep of `{name}` cannot start at {first:g}: start above 0, or space it evenly."
        )
    log = spacing == "log" or (spacing == "auto" and not kind.step and 0 < 20 * first <= last)
    shares = [place / (count - 1) for place in range(1, count - 1)]
    exact = [first ** (1 - share) * last**share if log else first + (last - first) * share for share in shares]
    inner = [round(value) for value in exact] if kind.integer else _rounded(exact, first, last)
    off = [None] if name == "average_from" else []  # averaging is always tried against no averaging
    return tuple(dict.fromkeys([*off, first, *inner, last]))


def _rounded(values: list[float], first: float, last: float) -> list[float]:
    """To three digits, or as many more as keep them evenly apart."""
    gaps = [(after - value) / after for value, after in zip([first, *values], [*values, last], strict=True) if after]
    digits = next((digits for digits in range(3, 17) if min(gaps) > 10.0 ** (2 - digits)), 17)
    return [min(max(float(f"{value:.{digits}g}"), first), last) for value in values]


def _second_only(values: Values) -> str | None:
    return "no second setting is swept" if values["sweep_y"] == "none" else None


def _not_the_first(values: Values, name: str) -> str | None:
    if name == values["sweep_x"]:
        return "it is the first setting already"
    return "it sets the same step as the first setting" if {name, values["sweep_x"]} == {"step", "step_scale"} else None


def _axis_part(part: str, *unless: Any) -> Any:
    anywhere: dict[str, Any] = {"low": 0, "high": 1e30, "none": "usual"}
    kinds = {
        "from": Number(None, "From", "The lowest value to try.", *unless, **anywhere),
        "to": Number(None, "To", "The highest value to try.", *unless, **anywhere),
        "count": Number(None, "Values", "How many values to try.", *unless,
                        low=2, high=MOST_VALUES, integer=True, none="usual"),
        "spacing": Choice("auto", "Spacing", "Equal differences, or equal ratios.", *unless, options=SPACINGS),
        "options": Names((), "Options", "The options of a choice to try. Default: all.", *unless, most=MOST_VALUES),
        "at": Number(None, "Chosen value", "Which of the values is picked out, counted from 0.", *unless,
                     low=0, high=MOST_VALUES, integer=True, none="best"),
    }  # fmt: skip
    return setting(kinds[part])


_LABELS = {name: kind.label for name, kind in SWEEPABLE.items()}
_SECOND_LABELS = {"none": "Nothing else"} | _LABELS


def offer(kinds: Values) -> None:
    """Lets the page and the command line sweep these settings of users' own optimisers, where they have a range."""
    for gone in SWEEPABLE.keys() - SETTINGS.keys() - kinds.keys():
        del SWEEPABLE[gone], _LABELS[gone], _SECOND_LABELS[gone]
    for name, kind in kinds.items():
        if name not in SETTINGS and isinstance(kind, Number) and kind.ticks:
            SWEEPABLE[name], _LABELS[name], _SECOND_LABELS[name] = kind, name, name


@dataclass(frozen=True, repr=False)
class SweepSettings(Group):
    sweep_x: str = setting(Choice("step_scale", "Sweep", "The setting to vary.", options=_LABELS))
    sweep_x_from: float | None = _axis_part("from")
    sweep_x_to: float | None = _axis_part("to")
    sweep_x_count: int | None = _axis_part("count")
    sweep_x_spacing: str = _axis_part("spacing")
    sweep_x_options: tuple[str, ...] = _axis_part("options")
    sweep_x_at: int | None = _axis_part("at")
    sweep_y: str = setting(
        Choice("none", "Together with", "A second setting to vary: every pair of values is tried.",
               options=_SECOND_LABELS, refuses=_not_the_first)
    )  # fmt: skip
    sweep_y_from: float | None = _axis_part("from", _second_only)
    sweep_y_to: float | None = _axis_part("to", _second_only)
    sweep_y_count: int | None = _axis_part("count", _second_only)
    sweep_y_spacing: str = _axis_part("spacing", _second_only)
    sweep_y_options: tuple[str, ...] = _axis_part("options", _second_only)
    sweep_y_at: int | None = _axis_part("at", _second_only)
    sweep_score: str = setting(Choice("gap", "Score", "What to make as low as possible.", options=SCORES))
    sweep_theory: bool = setting(Flag(True, "Theory", "Draw what theory predicts, where it applies."))

    @property
    def names(self) -> dict[str, str]:
        """The swept settings, by the name of their axis: sweep_x, and perhaps sweep_y."""
        return {axis: name for axis in ("sweep_x", "sweep_y") if (name := getattr(self, axis)) != "none"}

    @property
    def over(self) -> dict[str, SweptValues]:
        return {name: self._values(axis, name) for axis, name in self.names.items()}

    def _values(self, axis: str, name: str) -> SweptValues:
        if name in CHOICES:  # options that belong to another choice are passed over
            own = written_options(name)
            return tuple(own[text] for text in getattr(self, f"{axis}_options") if text in own) or spaced(name)
        return spaced(name, *(getattr(self, f"{axis}_{part}") for part in ("from", "to", "count", "spacing")))
