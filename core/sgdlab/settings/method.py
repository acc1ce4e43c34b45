"""A method: an algorithm with its step sizes, momentum, averaging and sampling."""

from collections import ChainMap
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

from sgdlab.arrays import Floats
from sgdlab.errors import InputError
from sgdlab.methods.algorithm import Algorithm, Points, call
from sgdlab.methods.line_search import Search
from sgdlab.methods.registry import ALGORITHMS, OFFERED, SCHEDULES
from sgdlab.methods.schedules import Constant, Own, Schedule
from sgdlab.schema.group import Group, extended, setting
from sgdlab.schema.kinds import Choice, Flag, Number, Reason, Values, log_ticks

SAMPLINGS = {
    "iid": "With replacement (iid)",
    "subset": "Fresh subset each step",
    "reshuffle": "Reshuffle each epoch",
    "shuffle-once": "Shuffle once",
    "cyclic": "Cyclic (stored order)",
    "importance": "Importance (p ∝ Lᵢ)",
}
MOMENTUM_FORMS = {"heavy-ball": "Heavy ball", "nesterov": "Nesterov", "damped": "Damped"}
SEARCHES = [name for name, schedule in SCHEDULES.items() if issubclass(schedule, Search)]


@dataclass(frozen=True, kw_only=True)
class _Algorithms(Choice):
    """A built-in algorithm is held by its name. A user's own is held itself, for its name may be any."""

    def check(self, name: str, value: Any) -> Any:
        try:
            return _own(value) or super().check(name, value)
        except InputError as error:
            users = "_" in str(value) or str(value).startswith("my")
            raise InputError(f"{error}{' For one of your own, start sgdlab with --methods FILE.' * users}") from None

    def write(self, value: Any) -> str:
        return value if isinstance(value, str) else value.key


def _own(value: Any) -> Any:
    found = OFFERED.get(value) if isinstance(value, str) else value.parts if isinstance(value, Method) else value
    return found if isinstance(found, Algorithm) and found.own else None


def _parts(value: Any) -> Algorithm:
    return _own(value) or ALGORITHMS[value]


def _taken(name: str, not_in_a_search: str = "") -> Reason:
    def reason(values: Values) -> str | None:
        algorithm = _parts(values["algorithm"])
        if not_in_a_search and values["schedule"] in SEARCHES:
            return not_in_a_search
        if name in algorithm.takes:
            return None
        if name in ("sampling", "batch") and "sampling" not in algorithm.takes:
            return f"{algorithm} uses every row at every step"
        takers = [str(other) for other in ALGORITHMS.values() if name in other.takes]
        return (
            f"it belongs to {' and '.join(takers)}, not to {algorithm}" if len(takers) < 4 else f"{algorithm} has none"
        )

    return reason


def _schedule(values: Values, name: Any) -> str | None:
    algorithm, schedule = _parts(values["algorithm"]), SCHEDULES.get(name, Own)
    if schedule is not Constant and (reason := _has_step(values)):
        return reason
    if schedule in (Constant, Own, *algorithm.schedules):
        return None
    if schedule.only:
        return f"{schedule.only}, not {algorithm}"
    return None if algorithm.decays else f"{algorithm} is built to converge with a constant step"


def _sampling(values: Values, sampling: str) -> str | None:
    algorithm = _parts(values["algorithm"])
    if sampling == "importance" and not algorithm.importance:
        return f"{algorithm} has no way to correct for unequal probabilities, so choose a uniform sampling"
    return None


def _has_step(values: Values) -> str | None:
    algorithm = _parts(values["algorithm"])
    return None if algorithm.has_step else f"{algorithm} finds its own steps"


def _scalable(values: Values) -> str | None:
    return _has_step(values) or (None if values["step"] is None else "the first step is set directly")


def _averaging(values: Values) -> str | None:
    return _taken("weighted_average")(values) or ("averaging is off" if values["average_from"] is None else None)


_ALONG_THE_GRADIENT = "a line search moves along the gradient alone"


@dataclass(frozen=True, repr=False)
@extended(
    schedule={name: schedule.declared() for name, schedule in SCHEDULES.items()},
    algorithm={name: algorithm.declared for name, algorithm in ALGORITHMS.items()},
)
class Method(Group):
    """How to minimise. Frozen; a combination that makes no sense is an InputError that says why.

    Beside these settings it has those that each schedule and algorithm declares.
    """

    algorithm: Any = setting(
        _Algorithms("sgd", "Algorithm", "The optimisation method.", options=ChainMap(OFFERED, ALGORITHMS))
    )
    schedule: str | Callable[[int], float] = setting(
        Choice("constant", "Step schedule", "How the step size γ changes with the step number t.",
               options={name: kind.label for name, kind in SCHEDULES.items()}, refuses=_schedule, functions=True)
    )  # fmt: skip
    step: float | None = setting(
        Number(None, "First step γ₀", "Rescales the schedule to start at this step, instead of the method's default.",
               _has_step,
               low=0, high=1e30, above=True, none="from theory")
    )  # fmt: skip
    step_scale: float = setting(
        Number(1.0, "Step scale", "Multiplies the whole schedule.",
               _scalable,
               low=0, high=1e30, above=True, ticks=log_ticks(0.001, 1000, (1, 1.5, 2, 3, 5, 7)))
    )  # fmt: skip
    momentum: float = setting(
        Number(0.0, "Momentum β", "Share of the last move that carries into the next.",
               _taken("momentum", _ALONG_THE_GRADIENT), low=0, high=1, step=0.01)
    )  # fmt: skip
    momentum_form: str = setting(
        Choice("heavy-ball", "Momentum form", "Nesterov looks ahead; the damped form hardly changes the path.",
               _taken("momentum_form", _ALONG_THE_GRADIENT), options=MOMENTUM_FORMS)
    )  # fmt: skip
    average_from: float | None = setting(
        Number(None, "Averaging start", "Report the mean of the iterates from this fraction of the run onwards.",
               _taken("average_from", "a line search does not know its number of steps ahead"),
               low=0, high=1, below=True, none="off", ticks=tuple(tick / 20 for tick in range(20)))
    )  # fmt: skip
    sampling: str = setting(
        Choice("iid", "Sampling", "How the rows for each step are drawn.", _taken("sampling"),
               options=SAMPLINGS, refuses=_sampling)
    )  # fmt: skip
    batch: int = setting(
        Number(1, "Batch size", "Rows in each gradient estimate.", _taken("batch"),
               low=1, high=1e7, integer=True, ticks=tuple(2**power for power in range(13)))
    )  # fmt: skip
    weighted_average: bool = setting(
        Flag(False, "Weigh the average", "Each iterate counts as much as the step that leaves it.", _averaging)
    )
    clip: float | None = setting(
        Number(None, "Clip gradients at", "A longer gradient is scaled down to this norm.", _taken("clip"),
               low=0, high=1e30, above=True, none="off", ticks=log_ticks(0.01, 100))
    )  # fmt: skip
    warmup: float = setting(
        Number(0.0, "Warm-up", "The step rises from nearly 0 over this share of the run.", _taken("warmup"),
               low=0, high=1, ticks=(0, 0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.5, 1))
    )  # fmt: skip

    if TYPE_CHECKING:

        def __init__(self, algorithm: Any = ..., schedule: Any = ..., step: Any = ..., **more: Any) -> None: ...
        def __getattr__(self, name: str) -> Any: ...

    def __new__(cls, algorithm: Any = None, *_: Any, **__: Any) -> Self:
        return object.__new__(cls if algorithm is None else cls.group_for({"algorithm": algorithm}))

    @classmethod
    def group_for(cls, values: Values) -> Any:
        """A user's optimiser has settings of its own, so it has a class of its own."""
        return own.group if (own := _own(values.get("algorithm"))) else Method

    @property
    def parts(self) -> Algorithm:
        return _parts(self.algorithm)

    @property
    def schedule_kind(self) -> type[Schedule]:
        return Own if callable(self.schedule) else SCHEDULES[self.schedule]

    @property
    def shape(self) -> Schedule:
        return self.schedule_kind.filled(vars(self))

    def stored(self, purpose: str = "be saved") -> dict[str, Any]:
        """Its values as a file or link holds them. Code is never among them: an optimiser is stored by name."""
        if callable(self.schedule):
            raise InputError(f"A schedule written in Python cannot {purpose}: choose a named schedule.")
        plain = {name: value for name, value in self.values().items() if isinstance(value, str | int | float | None)}
        for name in self.changed().keys() - plain.keys() - {"algorithm"}:
            raise InputError(f"{name} can be set only in Python, so it cannot {purpose}: leave it at its default.")
        return {"algorithm": self.declared()["algorithm"].write(self.algorithm)} | plain

    def points(self, f: Any, w: Floats, values: Values) -> Points:
        """Its iterates on an oracle. `values` are its settings, with `step` as a number."""
        shape = self.shape
        return (
            call(type(shape).generator, f, w, values) if isinstance(shape, Search) else self.parts.points(f, w, values)
        )

    @property
    def label(self) -> str:
        """A short name that tells this method from any other."""
        words = [self.parts.label]
        if callable(self.schedule):
            words.append("own schedule")
        elif self.schedule != "constant" or self.algorithm == "sgd":
            words.append(self.schedule)
        short = {"step": "γ₀ ", "step_scale": "step ×", "momentum": "β ", "average_from": "averaged from "}
        for name, value in self.changed().items():
            if name not in ("algorithm", "schedule"):
                prefix = short.get(name, name.replace("_", " ") + " ")
                if isinstance(value, bool):
                    words.append(("" if value else "not " if name.endswith("ed") else "no ") + prefix.strip())
                elif isinstance(value, int | float):
                    words.append(f"{prefix}{value:g}")
                else:
                    words.append(value if isinstance(value, str) else f"{prefix}{getattr(value, '__name__', value)}")
        return ", ".join(words)


for _algorithm in ALGORITHMS.values():
    assert _algorithm.takes <= Method.declared().keys(), f"{_algorithm} takes a setting that nothing declares"
