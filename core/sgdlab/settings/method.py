"""A method: an algorithm with its step sizes, momentum, averaging and sampling."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from sgdlab.schema.group import Group, setting
from sgdlab.schema.kinds import Choice, Flag, Number, Reason, Values, log_ticks
from sgdlab.settings.algorithms import ALGORITHMS, Algorithm

SCHEDULES = {
    "constant": "Constant",
    "shrinking": "Shrinking",
    "switch": "Switch at t*",
    "step-decay": "Step decay",
    "cosine": "Cosine",
    "line-search": "Line search",
    "backtracking": "Backtracking",
}
#: The schedules that look at f to find each step, and their classes in `solvers.searches`.
SEARCHES = {"line-search": "Bisection", "backtracking": "Backtracking"}
SAMPLINGS = {
    "iid": "With replacement (iid)",
    "subset": "Fresh subset each step",
    "reshuffle": "Reshuffle each epoch",
    "shuffle-once": "Shuffle once",
    "cyclic": "Cyclic (stored order)",
    "importance": "Importance (p ∝ Lᵢ)",
}
IN_PASSES = ("reshuffle", "shuffle-once", "cyclic")
MOMENTUM_FORMS = {"heavy-ball": "Heavy ball", "nesterov": "Nesterov", "damped": "Damped"}


def _taken_by_algorithm(name: str) -> Reason:
    def reason(values: Values) -> str | None:
        algorithm = ALGORITHMS[values["algorithm"]]
        if name in algorithm.settings:
            return None
        if name in ("sampling", "batch"):
            return f"{algorithm} uses every row at every step"
        takers = " and ".join(str(other) for other in ALGORITHMS.values() if name in other.settings)
        return f"it belongs to {takers}, not to {algorithm}"

    return reason


def _with_schedule(schedule: str) -> Reason:
    return lambda values: None if values["schedule"] == schedule else f"it belongs to the {schedule} schedule"


def _searching(values: Values) -> bool:
    return values["schedule"] in SEARCHES


def _momentum(values: Values) -> str | None:
    if _searching(values):
        return "a line search moves along the gradient alone"
    return _taken_by_algorithm("momentum")(values)


def _in_passes(values: Values) -> str | None:
    fresh = None if values["sampling"] in IN_PASSES else "it belongs to sampling in passes over the rows"
    return _taken_by_algorithm("delay_cap")(values) or fresh


def _schedule(values: Values, schedule: Any) -> str | None:
    algorithm = ALGORITHMS[values["algorithm"]]
    if callable(schedule) or schedule in algorithm.schedules:
        return None
    if schedule in SEARCHES:
        return f"a line search needs the exact, plain gradient, so choose GD instead of {algorithm}"
    if algorithm.schedules == ("constant",):
        return f"{algorithm} is built to converge with a constant step"
    return f"t* is derived for SGD, so choose {', '.join(algorithm.schedules)} for {algorithm}"


def _sampling(values: Values, sampling: str) -> str | None:
    algorithm = ALGORITHMS[values["algorithm"]]
    if sampling == "importance" and not algorithm.importance:
        return f"{algorithm} has no way to correct for unequal probabilities, so choose a uniform sampling"
    return None


@dataclass(frozen=True, repr=False)
class Method(Group):
    """How to minimise. Frozen; a combination that makes no sense is an InputError that says why."""

    algorithm: str = setting(Choice("sgd", "Algorithm", "The optimisation method.", options=ALGORITHMS))
    schedule: str | Callable[[int], float] = setting(
        Choice("constant", "Step schedule", "How the step size γ changes with the step number t.",
               options=SCHEDULES, refuses=_schedule, functions=True)
    )  # fmt: skip
    step: float | None = setting(
        Number(None, "First step γ₀", "Rescales the schedule to start at this step, instead of theory's.",
               low=0, high=1e30, above=True, none="from theory")
    )  # fmt: skip
    step_scale: float = setting(
        Number(1.0, "Step scale", "Multiplies the whole schedule.",
               lambda values: None if values["step"] is None else "the first step is set directly",
               low=0, high=1e30, above=True, ticks=log_ticks(0.001, 1000, (1, 1.5, 2, 3, 5, 7)))
    )  # fmt: skip
    momentum: float = setting(
        Number(0.0, "Momentum β", "Share of the last move that carries into the next.", _momentum,
               low=0, high=1, step=0.01)
    )  # fmt: skip
    momentum_form: str = setting(
        Choice("heavy-ball", "Momentum form", "Nesterov looks ahead; the damped form hardly changes the path.",
               _momentum, options=MOMENTUM_FORMS)
    )  # fmt: skip
    average_from: float | None = setting(
        Number(None, "Averaging start", "Report the mean of the iterates from this fraction of the run onwards.",
               lambda values: "a line search does not know its number of steps ahead" if _searching(values) else None,
               low=0, high=1, below=True, none="off", ticks=tuple(tick / 20 for tick in range(20)))
    )  # fmt: skip
    sampling: str = setting(
        Choice("iid", "Sampling", "How the rows for each step are drawn.", _taken_by_algorithm("sampling"),
               options=SAMPLINGS, refuses=_sampling)
    )  # fmt: skip
    batch: int = setting(
        Number(1, "Batch size", "Rows in each gradient estimate.", _taken_by_algorithm("batch"),
               low=1, high=1e7, integer=True, ticks=tuple(2**power for power in range(13)))
    )  # fmt: skip
    decay: float = setting(
        Number(0.5, "Decay exponent p", "Shrinking steps fall as 1/(t+1)^p.", _with_schedule("shrinking"),
               low=0, high=2, step=0.05)
    )  # fmt: skip
    stages: int = setting(
        Number(4, "Stages", "The run is cut into this many equal stages.", _with_schedule("step-decay"),
               low=1, high=30, integer=True, step=1)
    )  # fmt: skip
    stage_factor: float = setting(
        Number(0.25, "Stage factor", "Each stage multiplies the step by this.", _with_schedule("step-decay"),
               low=0.01, high=1, step=0.01)
    )  # fmt: skip
    bisections: int = setting(
        Number(3, "Bisections", "Halvings of the bracket in each line search. Each costs one epoch.",
               _with_schedule("line-search"), low=0, high=50, integer=True, step=1)
    )  # fmt: skip
    armijo_c: float = setting(
        Number(0.5, "Armijo's c", "A step must win this share of the decrease that the gradient promises.",
               _with_schedule("backtracking"), low=1e-6, high=0.9, ticks=(1e-4, 0.01, 0.1, 0.2, 0.3, 0.5, 0.7, 0.9))
    )  # fmt: skip
    inner_epochs: float = setting(
        Number(1.0, "Inner loop (epochs)", "Epochs of steps between two of SVRG's snapshots.",
               _taken_by_algorithm("inner_epochs"), low=0.01, high=100, ticks=log_ticks(0.1, 10))
    )  # fmt: skip
    square_decay: float = setting(
        Number(0.99, "Memory ρ", "How slowly RMSProp forgets squared gradients.", _taken_by_algorithm("square_decay"),
               low=0, high=1, below=True, ticks=(0, 0.5, 0.9, 0.99, 0.999, 0.9999))
    )  # fmt: skip
    beta1: float = setting(
        Number(0.9, "Adam's β₁", "How slowly Adam forgets gradients.", _taken_by_algorithm("beta1"),
               low=0, high=1, below=True, ticks=(0, 0.5, 0.8, 0.9, 0.95, 0.99))
    )  # fmt: skip
    beta2: float = setting(
        Number(0.999, "Adam's β₂", "How slowly Adam forgets squared gradients.", _taken_by_algorithm("beta2"),
               low=0, high=1, below=True, ticks=(0, 0.5, 0.9, 0.99, 0.999, 0.9999))
    )  # fmt: skip
    polyak_c: float = setting(
        Number(5.0, "Polyak's c", "Divides the Polyak step. The schedule gives its cap, which always binds at c ≤ ½.",
               _taken_by_algorithm("polyak_c"), low=0.01, high=1000, ticks=log_ticks(0.1, 100))
    )  # fmt: skip

    delay_cap: bool = setting(
        Flag(True, "Allow for stale gradients",
             "In passes over the rows, stored gradients are up to an epoch old, and the usual step can diverge. "
             "This shortens it.", _in_passes)
    )  # fmt: skip

    @property
    def parts(self) -> Algorithm:
        return ALGORITHMS[self.algorithm]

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
                written = f"{prefix}{value:g}" if isinstance(value, float | int) else value
                words.append(f"no {prefix.strip()}" if value is False else written)
        return ", ".join(words)
