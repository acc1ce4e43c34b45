"""How long to run, and what to show of it."""

from dataclasses import dataclass

from sgdlab.problems import metrics
from sgdlab.schema.group import Group, setting
from sgdlab.schema.kinds import Choice, Flag, Names, Number, Values, log_ticks

METRICS: dict[str, str] = {name: metric.label for name, metric in metrics.METRICS.items()}
AXES = {"epochs": "Epochs of gradient cost", "iteration": "Iterations", "time": "Time (seconds)"}
SUMMARIES = {"median": "Median and 10–90% band", "mean": "Mean"}
PICTURE_LABELS = {
    "none": "None",
    "boundary": "Decision boundary",
    "weights": "Each weight",
    "path": "Regularisation path",
    "eigenvectors": "Error by eigenvector",
    "confusion": "Confusion matrix",
    "sharpness": "Sharpness",
}
MOST_PINS = 8
TOLERANCES = log_ticks(1e-12, 1, (1,))


@dataclass(frozen=True, repr=False)
class RunSettings(Group):
    epochs: float = setting(
        Number(30.0, "Epochs", "The budget. One epoch is n single-row gradients.",
               low=0, high=1e9, above=True, ticks=log_ticks(1, 10_000, (1, 2, 3, 5)))
    )  # fmt: skip
    seed: int = setting(
        Number(0, "Seed", "Fixes the data and the sampler's draws.", low=0, high=2**32 - 1, integer=True)
    )
    repeats: int = setting(
        Number(1, "Repeats", "Repeat each method this many times on the same problem, with other draws.",
               low=1, high=100, integer=True, ticks=(1, 3, 5, 10, 20, 30, 50, 100))
    )  # fmt: skip
    tol_grad: float | None = setting(
        Number(None, "Stop at ‖∇f‖ ≤", "Stop once the gradient is this small; tested once an epoch.",
               low=0, high=1e30, none="off", ticks=TOLERANCES)
    )  # fmt: skip
    tol_change: float | None = setting(
        Number(None, "Stop at change ≤", "Stop once the estimate moves no more than this in an epoch.",
               low=0, high=1e30, none="off", ticks=TOLERANCES)
    )  # fmt: skip


def _log_x_only(values: Values) -> str | None:
    return None if values["log_x"] else "a rate is a slope only on log-log axes"


@dataclass(frozen=True, repr=False)
class ViewSettings(Group):
    left: str = setting(Choice("gap", "Left chart", "What the first chart measures.", options=METRICS))
    right: str = setting(Choice("distance", "Right chart", "What the second chart measures.", options=METRICS))
    x_axis: str = setting(
        Choice("epochs", "Horizontal axis", "Epochs compare methods at equal cost; iterations do not.", options=AXES)
    )
    log_x: bool = setting(Flag(False, "Log x", "On log-log axes a rate 1/tᵖ is a line of slope −p."))
    theory: bool = setting(Flag(False, "Theory", "Draw what the theorems promise for one method."))
    theory_for: int = setting(
        Number(0, "Theory for", "The pin whose theorems are drawn, by its colour's number; 0 for the current method.",
               lambda values: None if values["theory"] else "theory is off", low=0, high=MOST_PINS, integer=True)
    )  # fmt: skip
    show_steps: bool = setting(Flag(False, "Step sizes", "Add a chart of the step size γ."))
    summary: str = setting(Choice("median", "Over seeds, draw", "How repeated runs are summed up.", options=SUMMARIES))
    slopes: bool = setting(Flag(False, "Tail slopes", "Fit a line to the end of each curve.", _log_x_only))
    raw: bool = setting(Flag(False, "Raw iterates", "Draw the iterates faintly behind each averaged curve."))
    accuracy: float = setting(
        Number(0.01, "Target gap", "The table gives the cost after which the gap stays at or below this.",
               low=0, high=1e30, above=True, ticks=log_ticks(1e-14, 100, (1,)))
    )  # fmt: skip
    picture: str = setting(Choice("none", "Picture", "A further picture, under the table.", options=PICTURE_LABELS))
    beside: int | None = setting(
        Number(None, "Pin beside it", "The pin shown beside the current method, by its colour's number.",
               low=1, high=MOST_PINS, integer=True, none="the first")
    )  # fmt: skip
    controls: tuple[str, ...] = setting(
        Names((), "Controls to show", "For a class: the Playground shows only these controls. Default: all.", most=100)
    )
