"""The models, and the settings that choose one."""

from dataclasses import dataclass

from sgdlab.problems.logistic import Logistic
from sgdlab.problems.loss import Loss
from sgdlab.problems.ridge import Squared
from sgdlab.schema.group import Group, extended, setting
from sgdlab.schema.kinds import Choice, Number, log_ticks

MODELS: dict[str, type[Loss]] = {
    "logistic": Logistic,
    "ridge": Squared,
}


@dataclass(frozen=True, repr=False)
@extended(model={name: loss.declared() for name, loss in MODELS.items()})
class ModelSettings(Group):
    model: str = setting(
        Choice("logistic", "Model", "Logistic regression fits two classes; ridge fits a number.",
               options={name: loss.label for name, loss in MODELS.items()})
    )  # fmt: skip
    lam: float | str | None = setting(
        Number(None, "Regularisation λ", "Weight of the penalty λ‖w‖²/2. More makes the problem better conditioned.",
               low=0, high=1e12, none="1/√n", symbols=("1/n",), ticks=(0, *log_ticks(1e-6, 10)))
    )  # fmt: skip

    @property
    def classifies(self) -> bool:
        return MODELS[self.model].classifies
