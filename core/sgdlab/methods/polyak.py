"""SGD with the stochastic Polyak step."""

from sgdlab.arrays import Floats
from sgdlab.methods.algorithm import Compiled
from sgdlab.methods.parts import StepLength
from sgdlab.methods.steps import over_smoothness
from sgdlab.problems import needs
from sgdlab.problems.rows import dot
from sgdlab.problems.terms import Batch, Terms
from sgdlab.schema.group import setting
from sgdlab.schema.kinds import Number, log_ticks


class Polyak(StepLength):
    r"""\gamma_t = \min\left\{\frac{f_{B_t}(w_t) - f^*_{B_t}}{c \|g_t\|^2},\ STEP\right\},
    \text{ with the lower bound } 0 \text{ for } f^*_{B_t}"""

    polyak_c: float = setting(
        Number(5.0, "Polyak's c", "Divides the Polyak step. The schedule gives its cap, which always binds at c ≤ ½.",
               low=0.01, high=1000, ticks=log_ticks(0.1, 100), latex="c")
    )  # fmt: skip

    def choose(self, terms: Terms, batch: Batch, w: Floats, gradient: Floats, scheduled: float) -> float:
        height, scale = terms.batch_value(batch, w), self.polyak_c * dot(gradient, gradient)
        return height / scale if height < scheduled * scale else scheduled


SPS = Compiled("Polyak step", length=Polyak, step=over_smoothness(1), importance=False, needs=(needs.no_prox,))
