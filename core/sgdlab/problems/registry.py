"""The models and constraints, and the settings that choose an objective."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from sgdlab.problems.constraints import Box, L1Ball, L2Ball, Nonnegative
from sgdlab.problems.hinge import Hinge
from sgdlab.problems.huber import Huber
from sgdlab.problems.logistic import Logistic
from sgdlab.problems.model import Model
from sgdlab.problems.network import Network
from sgdlab.problems.penalty import Constraint
from sgdlab.problems.ridge import Squared
from sgdlab.problems.softmax import Softmax
from sgdlab.schema.group import Group, extended, setting
from sgdlab.schema.kinds import Choice, Number, Values, log_ticks

MODELS: dict[str, type[Model]] = {
    "logistic": Logistic,
    "ridge": Squared,
    "huber": Huber,
    "hinge": Hinge,
    "softmax": Softmax,
    "network": Network,
}
CONSTRAINTS: dict[str, type[Constraint]] = {
    "none": Constraint,
    "l2-ball": L2Ball,
    "l1-ball": L1Ball,
    "box": Box,
    "nonnegative": Nonnegative,
}


def _convex_only(values: Values) -> str | None:
    return None if MODELS[values["model"]].convex else "it belongs to the linear models"


@dataclass(frozen=True, repr=False)
@extended(
    model={name: model.declared() for name, model in MODELS.items()},
    constraint={name: constraint.declared() for name, constraint in CONSTRAINTS.items()},
)
class ModelSettings(Group):
    model: str = setting(
        Choice("logistic", "Model", "Logistic and hinge fit two classes, softmax several, ridge and Huber a number.",
               options={name: model.label for name, model in MODELS.items()})
    )  # fmt: skip
    lam: float | str | None = setting(
        Number(None, "Regularisation λ", "Weight of the penalty λ‖w‖²/2. More makes the problem better conditioned.",
               low=0, high=1e12, none="1/√n", symbols=("1/n",), ticks=(0, *log_ticks(1e-6, 10)))
    )  # fmt: skip
    l1: float = setting(
        Number(0.0, "L1 penalty α", "Weight of the penalty α‖w‖₁, which sets weights to exactly 0.", _convex_only,
               low=0, high=1e12, ticks=(0, *log_ticks(1e-4, 100, (1, 1.5, 2, 3, 5, 7))))
    )  # fmt: skip
    constraint: str = setting(
        Choice("none", "Constraint", "A set that the weights must stay in.", _convex_only,
               options={name: constraint.label for name, constraint in CONSTRAINTS.items()})
    )  # fmt: skip

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any: ...

    @property
    def random_start(self) -> bool:
        """A convex problem starts from 0. Any other could be stuck there."""
        return not MODELS[self.model].convex

    @property
    def classifies(self) -> bool | None:
        """None where the model follows the target."""
        return self.loss == "cross-entropy" or MODELS[self.model].classifies
