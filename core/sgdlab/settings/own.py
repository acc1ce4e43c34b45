"""`@sgdlab.optimizer`: a user's generator as a method, with its keyword arguments as settings."""

import annotationlib
import dataclasses
import inspect
import math
import numbers
import typing
import uuid
import weakref
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, Self

lazy import cloudpickle

from sgdlab.arrays import Floats
from sgdlab.errors import InputError, Slip
from sgdlab.methods.algorithm import Generated, Points
from sgdlab.methods.registry import ALGORITHMS
from sgdlab.methods.schedules import Schedule
from sgdlab.methods.steps import StepRule, fixed, over_smoothness
from sgdlab.methods.users_code import head, yield_lines
from sgdlab.schema.group import setting
from sgdlab.schema.kinds import Choice, Flag, Number, Setting, Text, Values, log_ticks
from sgdlab.settings.experiment import SETTINGS
from sgdlab.settings.landscape import RACERS, LandscapeSettings
from sgdlab.settings.lessons import LessonSettings
from sgdlab.settings.method import Method
from sgdlab.settings.sweep import SweepSettings
from sgdlab.wording import brief, listed, suggest

_EVERY_OPTIMIZER_HAS = ("step", "batch", "sampling")  # a generator that names one is told its value
_ALSO_TAKEN = ("algorithm", "schedule", "step_scale", "average_from", "v", "pin", "name", "colour", "methods")
_SHARES = (*(tenth / 10 for tenth in range(10)), 0.95, 0.98, 0.99, 0.999, 0.9999)
_ANY_SIZE: dict[str, Any] = {"low": -1e30, "high": 1e30}
_UNEVALUATED = annotationlib.Format.FORWARDREF
_NO_STEP = StepRule("its own", "", lambda _: math.nan)
_ALIVE: weakref.WeakValueDictionary[uuid.UUID, OwnAlgorithm] = weakref.WeakValueDictionary()


def optimizer(generator: Callable[..., Points]) -> OwnMethod:
    """Make a method of `generator(f, w, **settings)`, which asks the oracle `f` and yields its point after each step.

    The result stands wherever a `Method` does. Call it to change its settings: `my_sgd(step=0.1, batch=8)`.
    """
    return _algorithm(generator, uuid.uuid4()).group()


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class OwnAlgorithm(Generated):
    own: ClassVar[bool] = True
    parameters: tuple[str, ...]
    token: uuid.UUID  # by which a copy that comes back from another process is known
    family: str = "Your own"

    @property
    def key(self) -> str:
        """Its name in links and flags."""
        return f"my-{self.label}" if self.label in (*ALGORITHMS, *RACERS) else self.label

    @cached_property
    def group(self) -> type[OwnMethod]:
        kinds = {"algorithm": Method.declared()["algorithm"], **self._steps(), **self.declared}
        fields = [(name, Any, setting(kind)) for name, kind in kinds.items()]
        fields[0] = ("algorithm", Any, dataclasses.field(default=self, metadata={"setting": kinds["algorithm"]}))
        namespace = {"__doc__": self.generator.__doc__}
        return dataclasses.make_dataclass(
            self.label, fields, bases=(OwnMethod,), namespace=namespace, frozen=True, repr=False
        )

    def written_step(self, otherwise: Callable[[], float]) -> float | None:
        """The default in its signature, for use where there is no problem to work one out from."""
        default = inspect.signature(self.generator, annotation_format=_UNEVALUATED).parameters["step"].default
        return otherwise() if default is inspect.Parameter.empty else default

    def points(self, f: Any, w: Floats, values: Values) -> Points:
        given = {name: values[name] for name in self.parameters}
        return self.generator(f, w, **given | ({"step": None} if math.isnan(given.get("step", 0)) else {}))

    def _steps(self) -> dict[str, Setting]:
        step, scale = Method.declared()["step"], Method.declared()["step_scale"]
        if "step" not in self.parameters:
            reason = f"{self} has no argument called step"
            step, scale = (dataclasses.replace(kind, unless=lambda _: reason) for kind in (step, scale))
        elif self.step is _NO_STEP:
            scale = dataclasses.replace(scale, unless=lambda _: f"{self} has no default step to scale")
        default = "its own" if self.step is _NO_STEP else self.step.name  # type: ignore[union-attr]
        return {"step": dataclasses.replace(step, none=default), "step_scale": scale}  # type: ignore[call-arg]

    def __reduce__(self) -> tuple[Any, ...]:
        """The code travels too: another process cannot import a notebook's function."""
        return _restored, (self.token, cloudpickle.dumps(self.generator))

    def __repr__(self) -> str:
        return self.label


@dataclass(frozen=True, repr=False)
class OwnMethod(Method):
    """Each optimiser has a subclass of this, whose settings replace any built-in ones of the same names."""

    def __call__(self, *values: Any, **settings: Any) -> Self:
        """With these settings changed."""
        algorithm: Any = self.parts
        if len(values) > len(algorithm.parameters):
            raise InputError(f"Give {algorithm} only its settings, and run it with sgdlab.solve(problem, {algorithm}).")
        known = list(dict.fromkeys([*algorithm.parameters, "batch", "sampling", "schedule", "average_from"]))
        for name in settings:
            if name not in self.declared():
                raise InputError(f"{algorithm} has no setting {name!r}: use {listed(known)}.{suggest(name, known)}")
        return self.replace(**dict(zip(algorithm.parameters, values, strict=False)) | settings)

    @property
    def shape(self) -> Schedule:
        """A schedule keeps its usual numbers where the optimiser has taken their names."""
        usual = {name: kind.default for name, kind in Method.declared().items() if name in self.parts.declared}
        return self.schedule_kind.filled(vars(self) | usual)

    def __reduce__(self) -> tuple[Any, ...]:
        return Method.of, (self.changed(),)

    def __repr__(self) -> str:
        changed = [f"{name}={value!r}" for name, value in self.changed().items() if name != "algorithm"]
        return f"{self.parts}({', '.join(changed)})"


@dataclass(frozen=True, kw_only=True)
class _Untyped(Number):
    """`inner=100` and `c=1` look alike, so whole values stay whole and others are allowed."""

    def check(self, name: str, value: Any) -> Any:
        number = Number(self.default, "", "", none=self.none, **_ANY_SIZE).check(name, value)
        return int(number) if number is not None and number.is_integer() else number


@dataclass(frozen=True)
class PythonOnly(Setting):
    """A value that no control or link can hold, such as a pair or a function."""

    def check(self, name: str, value: Any) -> Any:
        if not isinstance(value, Hashable):
            raise InputError(f"{name} = {brief(value)} could change during a run: use a tuple or a function.")
        return value

    def parse(self, name: str, text: str) -> Any:
        raise InputError(f"{name} can be set only in Python.")


def _restored(token: uuid.UUID, code: bytes) -> OwnAlgorithm:
    return _ALIVE.get(token) or _algorithm(cloudpickle.loads(code), token)


def _algorithm(generator: Any, token: uuid.UUID) -> OwnAlgorithm:
    parameters = _parameters(generator)
    name, where = generator.__name__, head(generator.__code__)
    try:
        kinds = {parameter.name: _kind(parameter, name) for parameter in parameters if parameter.name != "step"}
        step = _step_rule(next((parameter.default for parameter in parameters if parameter.name == "step"), None))
    except InputError as error:
        raise Slip(f"In {name}, at {where}: {error}") from None
    _ALIVE[token] = algorithm = OwnAlgorithm(
        name, step=step, generator=generator, shared=("sampling", "batch", "average_from"), settings=kinds,
        parameters=tuple(parameter.name for parameter in parameters), token=token,
    )  # fmt: skip
    return algorithm


def _parameters(generator: Any) -> list[inspect.Parameter]:
    """Those after f and w."""
    if not inspect.isfunction(generator):
        raise InputError(f"Put @sgdlab.optimizer, with no brackets, above a function; it was given {brief(generator)}.")
    who = f"{generator.__name__}, at {head(generator.__code__)},"
    if not inspect.isgeneratorfunction(generator):
        raise Slip(f"{who} has no `yield`: write `yield w` after each step, inside the loop.")
    if not yield_lines(generator.__code__):
        raise Slip(f"{who} never reaches its `yield`: move it inside the loop, after the step.")
    found = list(inspect.signature(generator, annotation_format=_UNEVALUATED).parameters.values())
    if len(found) < 2 or any(one.kind > one.POSITIONAL_OR_KEYWORD or one.name == "step" for one in found[:2]):
        raise Slip(f"{who} must take the oracle and the start first, as in (f, w, step=0.01).")
    if any(one.kind not in (one.POSITIONAL_OR_KEYWORD, one.KEYWORD_ONLY) for one in found[2:]):
        raise Slip(f"{who} must name each of its settings, as in (f, w, step=0.01, beta=0.9).")
    return found[2:]


def _step_rule(default: Any) -> StepRule:
    if default is inspect.Parameter.empty:
        return over_smoothness(1, 2)
    return _NO_STEP if default is None else fixed(Method.declared()["step"].check("step", default))


def _kind(parameter: inspect.Parameter, owner: str) -> Setting:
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
        kind = PythonOnly(default, *words)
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
