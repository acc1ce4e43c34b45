"""`@sgdlab.optimizer`: a user's generator as a method, with its keyword arguments as settings."""

import dataclasses
import inspect
import math
import uuid
import weakref
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, Self

lazy import cloudpickle

from sgdlab.arrays import Floats
from sgdlab.errors import InputError, Slip
from sgdlab.methods.algorithm import Generated, Points
from sgdlab.methods.registry import ALGORITHMS
from sgdlab.methods.schedules import Schedule
from sgdlab.methods.users_code import head
from sgdlab.schema.group import setting
from sgdlab.schema.kinds import Setting, Values
from sgdlab.settings.landscape import RACERS
from sgdlab.settings.method import Method
from sgdlab.settings.signature import NO_STEP, UNEVALUATED, kind_of, setting_parameters, step_rule_of
from sgdlab.wording import listed, suggest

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
        default = inspect.signature(self.generator, annotation_format=UNEVALUATED).parameters["step"].default
        return otherwise() if default is inspect.Parameter.empty else default

    def points(self, f: Any, w: Floats, values: Values) -> Points:
        given = {name: values[name] for name in self.parameters}
        return self.generator(f, w, **given | ({"step": None} if math.isnan(given.get("step", 0)) else {}))

    def _steps(self) -> dict[str, Setting]:
        step, scale = Method.declared()["step"], Method.declared()["step_scale"]
        if "step" not in self.parameters:
            reason = f"{self} has no argument called step"
            step, scale = (dataclasses.replace(kind, unless=lambda _: reason) for kind in (step, scale))
        elif self.step is NO_STEP:
            scale = dataclasses.replace(scale, unless=lambda _: f"{self} has no default step to scale")
        default = "its own" if self.step is NO_STEP else self.step.name  # type: ignore[union-attr]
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


def _restored(token: uuid.UUID, code: bytes) -> OwnAlgorithm:
    return _ALIVE.get(token) or _algorithm(cloudpickle.loads(code), token)


def _algorithm(generator: Any, token: uuid.UUID) -> OwnAlgorithm:
    parameters = setting_parameters(generator)
    name, where = generator.__name__, head(generator.__code__)
    try:
        kinds = {parameter.name: kind_of(parameter, name) for parameter in parameters if parameter.name != "step"}
        step = step_rule_of(next((parameter.default for parameter in parameters if parameter.name == "step"), None))
    except InputError as error:
        raise Slip(f"In {name}, at {where}: {error}") from None
    _ALIVE[token] = algorithm = OwnAlgorithm(
        name, step=step, generator=generator, shared=("sampling", "batch", "average_from"), settings=kinds,
        parameters=tuple(parameter.name for parameter in parameters), token=token,
    )  # fmt: skip
    return algorithm
