"""SGD, with three forms of momentum."""

from typing import Any

from sgdlab.arrays import Floats
from sgdlab.compiling import each, state
from sgdlab.methods.algorithm import Compiled
from sgdlab.methods.parts import Descent, Rule
from sgdlab.methods.schedules import Shrinking, Switch
from sgdlab.methods.steps import StepRule, over_smoothness
from sgdlab.schema.kinds import Values


class HeavyBall(Rule):
    r"""w_{t+1} = w_t - \gamma_t g_t + \beta (w_t - w_{t-1})"""

    is_descent = True
    momentum: float
    move: Floats = state()

    def update(self, w: Floats, gradient: Floats, step: float) -> None:
        for j in each(w):
            self.move[j] = self.momentum * self.move[j] - step * gradient[j]
            w[j] += self.move[j]

    def note_prox(self, before: Floats, w: Floats) -> None:
        for j in each(w):
            self.move[j] += w[j] - before[j]


class Nesterov(HeavyBall):
    r"""w_{t+1} = z_t - \gamma_t g_t, \quad z_t = w_t + \beta (w_t - w_{t-1})"""

    is_descent = False

    def gradient_point(self, w: Floats, spare: Floats) -> Floats:
        for j in each(w):
            spare[j] = w[j] + self.momentum * self.move[j]
        return spare


class Damped(HeavyBall):
    r"""w_{t+1} = w_t - \gamma_t g_t - \gamma_t \beta (w_t - w_{t-1})"""

    is_descent = False

    def update(self, w: Floats, gradient: Floats, step: float) -> None:
        for j in each(w):
            self.move[j] = -step * (gradient[j] + self.momentum * self.move[j])
            w[j] += self.move[j]


def with_momentum(values: Values) -> type[Rule]:
    forms: dict[str, type[Rule]] = {"heavy-ball": HeavyBall, "nesterov": Nesterov, "damped": Damped}
    return forms[values["momentum_form"]] if values["momentum"] else Descent


def descent_step(plan: Any) -> StepRule:
    """Shrinking steps start at the edge of stability, or they would soon be too short."""
    return over_smoothness(2) if isinstance(plan.schedule, Shrinking) else plan.method.parts.safe_step


SGD = Compiled(
    "SGD", step=descent_step, safe_step=over_smoothness(1, 2, proven=True), schedules=(Switch,),
    shared=("momentum", "momentum_form", "weighted_average"), forms=with_momentum,
)  # fmt: skip
