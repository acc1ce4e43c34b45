"""A method: an algorithm with its step sizes, momentum, averaging and sampling."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from sgdlab.arrays import Floats
from sgdlab.methods.algorithm import Algorithm, Points, call
from sgdlab.methods.line_search import Search
from sgdlab.methods.registry import ALGORITHMS, SCHEDULES
from sgdlab.methods.schedules import Constant, Own, Schedule
from sgdlab.schema.group import Group, extended, setting
from sgdlab.schema.kinds import Choice, Number, Reason, Values, log_ticks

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


def _taken(name: str, not_in_a_search: str = "") -> Reason:
    def reason(values: Values) -> str | None:
        algorithm = ALGORITHMS[values["algorithm"]]
        if not_in_a_search and values["schedule"] in SEARCHES:
            return not_in_a_search
        if name in algorithm.takes:
            return None
        if name in ("sampling", "batch"):
            return f"{algorithm} uses every row at every step"
        takers = [str(other) for other in ALGORITHMS.values() if name in other.takes]
        return (
            f"it belongs to {' and '.join(takers)}, not to {algorithm}" if len(takers) < 4 else f"{algorithm} has none"
        )

    return reason


def _schedule(values: Values, name: Any) -> str | None:
    algorithm, schedule = ALGORITHMS[values["algorithm"]], SCHEDULES.get(name, Own)
    if schedule in (Constant, Own, *algorithm.schedules):
        return None
    if schedule.only:
        return f"{schedule.only}, not {algorithm}"
    return None if algorithm.decays else f"{algorithm} is built to converge with a constant step"


def _sampling(values: Values, sampling: str) -> str | None:
    algorithm = ALGORITHMS[values["algorithm"]]
    if sampling == "importance" and not algorithm.importance:
        return f"{algorithm} has no way to correct for unequal probabilities, so choose a uniform sampling"
    return None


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

    algorithm: str = setting(Choice("sgd", "Algorithm", "The optimisation method.", options=ALGORITHMS))
    schedule: str | Callable[[int], float] = setting(
        Choice("constant", "Step schedule", "How the step size γ changes with the step number t.",
               options={name: kind.label for name, kind in SCHEDULES.items()}, refuses=_schedule, functions=True)
    )  # fmt: skip
    step: float | None = setting(
        Number(None, "First step γ₀", "Rescales the schedule to start at this step, instead of the method's default.",
               low=0, high=1e30, above=True, none="from theory")
    )  # fmt: skip
    step_scale: float = setting(
        Number(1.0, "Step scale", "Multiplies the whole schedule.",
               lambda values: None if values["step"] is None else "the first step is set directly",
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

    if TYPE_CHECKING:

        def __init__(self, algorithm: Any = ..., schedule: Any = ..., step: Any = ..., **more: Any) -> None: ...
        def __getattr__(self, name: str) -> Any: ...

    @property
    def parts(self) -> Algorithm:
        return ALGORITHMS[self.algorithm]

    @property
    def shape(self) -> Schedule:
        return (Own if callable(self.schedule) else SCHEDULES[self.schedule]).filled(vars(self))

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
                    words.append(("" if value else "no ") + prefix.strip())
                else:
                    words.append(value if isinstance(value, str) else f"{prefix}{value:g}")
        return ", ".join(words)


for _algorithm in ALGORITHMS.values():
    assert _algorithm.takes <= Method.declared().keys(), f"{_algorithm} takes a setting that nothing declares"
