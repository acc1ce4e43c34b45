"""Schedule-free SGD: an average in place of a decaying step."""

from sgdlab.arrays import Floats
from sgdlab.compiling import each, state
from sgdlab.methods.algorithm import Compiled
from sgdlab.methods.parts import Rule
from sgdlab.methods.steps import over_smoothness
from sgdlab.problems import needs
from sgdlab.schema.group import setting
from sgdlab.schema.kinds import Number


class ScheduleFree(Rule):
    r"""u_{t+1} = u_t - \gamma_t g_t, \quad w_{t+1} = w_t + \tfrac{u_{t+1} - w_t}{t + 1} \\
    z_t = (1 - \beta) u_t + \beta w_t, \quad u_0 = w_0"""

    lead: Floats = state()  # u − w
    steps_taken: Floats = state(size=1)
    interpolation: float = setting(
        Number(0.9, "Interpolation β", "Gradients are taken this far from the plain iterate towards the average.",
               low=0, high=1, ticks=(0, 0.5, 0.8, 0.9, 0.95, 0.98, 1), latex=r"\beta")
    )  # fmt: skip

    def gradient_point(self, w: Floats, spare: Floats) -> Floats:
        for j in each(w):
            spare[j] = w[j] + (1 - self.interpolation) * self.lead[j]
        return spare

    def update(self, w: Floats, gradient: Floats, step: float) -> None:
        self.steps_taken[0] += 1
        share = 1 / self.steps_taken[0]
        for j in each(w):
            lead = self.lead[j] - step * gradient[j]
            w[j] += share * lead
            self.lead[j] = (1 - share) * lead


SCHEDULE_FREE = Compiled(
    "Schedule-free SGD", rule=ScheduleFree, step=over_smoothness(1, 2), decays=False, needs=(needs.no_prox,)
)
