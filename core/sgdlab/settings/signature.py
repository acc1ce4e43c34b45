"""Reads the settings of a user's generator from its signature."""

import annotationlib
import dataclasses
import inspect
import math
import numbers
import typing
from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

from sgdlab.errors import InputError, Slip
from sgdlab.methods.steps import StepRule, fixed, over_smoothness
from sgdlab.methods.users_code import head, yield_lines
from sgdlab.schema.kinds import Choice, Flag, Number, Setting, Text, log_ticks
from sgdlab.settings.experiment import SETTINGS
from sgdlab.settings.landscape import LandscapeSettings
from sgdlab.settings.lessons import LessonSettings
from sgdlab.settings.method import Method
from sgdlab.settings.sweep import SweepSettings
from sgdlab.wording import brief

_EVERY_OPTIMIZER_HAS = ("step", "batch", "sampling")  # a generator that names one is told its value
_ALSO_TAKEN = ("algorithm", "schedule", "step_scale", "average_from", "v", "pin", "name", "colour", "methods")
_SHARES = (*(tenth / 10 for tenth in range(10)), 0.95, 0.98, 0.99, 0.999, 0.9999)
_ANY_SIZE: dict[str, Any] = {"low": -1e30, "high": 1e30}
UNEVALUATED = annotationlib.Format.FORWARDREF
NO_STEP = StepRule("its own", "", lambda _: math.nan)


@dataclass(frozen=True, kw_only=True)
class _Untyped(Number):
    """`inner=100` and `c=1` look alike, so whole values stay whole and others are allowed."""

    def check(self, name: str, value: Any) -> Any:
        number = Number(self.default, "", "", none=self.none, **_ANY_SIZE).check(name, value)
        return int(number) if number is not None and number.is_integer() else number


@dataclass(frozen=True)
class _PythonOnly(Setting):
    """A value that no control or link can hold, such as a pair or a function."""

    def check(self, name: str, value: Any) -> Any:
        if not isinstance(value, Hashable):
            raise InputError(f"{name} = {brief(value)} could change during a run: use a tuple or a function.")
        return value

    def parse(self, name: str, text: str) -> Any:
        raise InputError(f"{name} can be set only in Python.")


def setting_parameters(generator: Any) -> list[inspect.Parameter]:
    """Those after f and w."""
    if not inspect.isfunction(generator):
        raise InputError(f"Put @sgdlab.optimizer, with no brackets, above a function; it was given {brief(generator)}.")
    who = f"{generator.__name__}, at {head(generator.__code__)},"
    if not inspect.isgeneratorfunction(generator):
        raise Slip(f"{who} has no `yield`: write `yield w` after each step, inside the loop.")
    if not yield_lines(generator.__code__):
        raise Slip(f"{who} never reaches its `yield`: move it inside the loop, after the step.")
    found = list(inspect.signature(generator, annotation_format=UNEVALUATED).parameters.values())
    if len(found) < 2 or any(one.kind > one.POSITIONAL_OR_KEYWORD or one.name == "step" for one in found[:2]):
        raise Slip(f"{who} must take the oracle and the start first, as in (f, w, step=0.01).")
    if any(one.kind not in (one.POSITIONAL_OR_KEYWORD, one.KEYWORD_ONLY) for one in found[2:]):
        raise Slip(f"{who} must name each of its settings, as in (f, w, step=0.01, beta=0.9).")
    return found[2:]


def step_rule_of(default: Any) -> StepRule:
    if default is inspect.Parameter.empty:
        return over_smoothness(1, 2)
    return NO_STEP if default is None else fixed(Method.declared()["step"].check("step", default))


def kind_of(parameter: inspect.Parameter, owner: str) -> Setting:
    name, default, annotation = parameter.name, parameter.default, parameter.annotation
    if name in _EVERY_OPTIMIZER_HAS:
        kind = Method.declared()[name]
        return kind if default is parameter.empty else dataclasses.replace(kind, default=kind.check(name, default))
    pages = (*LandscapeSettings.declared(), *SweepSettings.declared(), *LessonSettings.declared())
    if name in (*_ALSO_TAKEN, *pages) or (name not in Method.declared() and (name in SETTINGS or name in dir(Method))):
        known = " The problem's own is `f." + name + "`." if name in ("n", "d", "lam") else ""
        raise InputError(f"SGD Lab already uses the name `{name}`, so give that argument another.{known}")
    if default is parameter.empty:
        raise InputError(f"the setting `{name}` needs a default, as in `{name}=0.9`.")
    words = (name, f"A setting of {owner}.")
    if typing.get_origin(annotation) is typing.Literal and isinstance(default, str):
        kind = Choice(default, *words, options={str(option): option for option in typing.get_args(annotation)})
    elif isinstance(default, bool | str):
        kind = Flag(default, *words) if isinstance(default, bool) else Text(default, *words)
    elif default is None and annotation in (parameter.empty, float | None, int | None):
        kind = _Untyped(None, *words, integer=annotation == int | None, none="none", **_ANY_SIZE)
    elif not isinstance(default, numbers.Real) or not math.isfinite(default):
        kind = _PythonOnly(default, *words)
    else:
        loose = isinstance(default, numbers.Integral) and annotation not in (int, "int", float, "float")
        whole = annotation in (int, "int") or (loose and float(default) > 1)
        ticks = _ticks(float(default), whole)
        kind = (_Untyped if loose else Number)(default, *words, integer=whole, ticks=ticks, **_ANY_SIZE)
    return dataclasses.replace(kind, default=kind.check(name, default))


def _ticks(default: float, whole: bool) -> tuple[float, ...]:
    """A slider around the default. Where there is no telling what is sensible, none: the page offers a box."""
    if default < 0 or not default < 1e15:
        return ()
    if whole:
        return tuple(sorted({int(default), *map(int, log_ticks(max(1, default / 100), max(default, 1) * 100))}))
    usual = _SHARES if default == 0 or 0.5 <= default < 1 else log_ticks(default / 100, default * 100)
    return tuple(sorted({default, *usual}))
