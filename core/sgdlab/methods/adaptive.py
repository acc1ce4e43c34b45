"""Methods that give each weight its own step: AdaGrad, RMSProp, Adam, AdamW and sign descent."""

from typing import Any

import numpy as np

from sgdlab.arrays import Floats
from sgdlab.compiling import each, state
from sgdlab.methods.algorithm import Compiled
from sgdlab.methods.parts import Rule
from sgdlab.methods.steps import StepRule, fixed
from sgdlab.problems import needs
from sgdlab.schema.group import setting
from sgdlab.schema.kinds import Flag, Number, log_ticks

_TINY = 1e-8
_LONG_MEMORIES = (0, 0.5, 0.9, 0.99, 0.999, 0.9999)


class AdaGrad(Rule):
    r"""w_{t+1} = w_t - \frac{\gamma_t g_t}{\sqrt{v_t} + 10^{-8}}, \quad v_t = v_{t-1} + g_t^2"""

    squares: Floats = state()

    def update(self, w: Floats, gradient: Floats, step: float) -> None:
        for j in each(w):
            self.squares[j] += gradient[j] ** 2
            w[j] -= step * gradient[j] / (np.sqrt(self.squares[j]) + _TINY)


class RMSProp(Rule):
    r"""w_{t+1} = w_t - \frac{\gamma_t g_t}{\sqrt{v_t} + 10^{-8}}, \quad v_t = \rho v_{t-1} + (1 - \rho) g_t^2"""

    squares: Floats = state()
    square_decay: float = setting(
        Number(0.99, "Memory ρ", "How slowly RMSProp forgets squared gradients.",
               low=0, high=1, below=True, ticks=_LONG_MEMORIES, latex=r"\rho")
    )  # fmt: skip

    def update(self, w: Floats, gradient: Floats, step: float) -> None:
        for j in each(w):
            self.squares[j] = self.square_decay * self.squares[j] + (1 - self.square_decay) * gradient[j] ** 2
            w[j] -= step * gradient[j] / (np.sqrt(self.squares[j]) + _TINY)


class Adam(Rule):
    r"""w_{t+1} = w_t - \frac{\gamma_t\, m_t / (1 - \beta_1^{t+1})}{\sqrt{v_t / (1 - \beta_2^{t+1})} + 10^{-8}} \\
    m_t = \beta_1 m_{t-1} + (1 - \beta_1) g_t, \quad v_t = \beta_2 v_{t-1} + (1 - \beta_2) g_t^2"""

    mean: Floats = state()
    squares: Floats = state()
    corrections: Floats = state(size=2)  # each 1 − βᵗ is the same moving average, taken of the number 1
    beta1: float = setting(
        Number(0.9, "Adam's β₁", "How slowly Adam forgets gradients.",
               low=0, high=1, below=True, ticks=(0, 0.5, 0.8, 0.9, 0.95, 0.99), latex=r"\beta_1")
    )  # fmt: skip
    beta2: float = setting(
        Number(0.999, "Adam's β₂", "How slowly Adam forgets squared gradients.",
               low=0, high=1, below=True, ticks=_LONG_MEMORIES, latex=r"\beta_2")
    )  # fmt: skip

    def update(self, w: Floats, gradient: Floats, step: float) -> None:
        self.corrections[0] = of_mean = self.beta1 * self.corrections[0] + (1 - self.beta1)
        self.corrections[1] = of_squares = self.beta2 * self.corrections[1] + (1 - self.beta2)
        corrected_step, correction = step / of_mean, 1 / of_squares
        for j in each(w):
            self.mean[j] = self.beta1 * self.mean[j] + (1 - self.beta1) * gradient[j]
            self.squares[j] = self.beta2 * self.squares[j] + (1 - self.beta2) * gradient[j] ** 2
            w[j] -= corrected_step * self.mean[j] / (np.sqrt(self.squares[j] * correction) + _TINY)


class AdamW(Adam):
    r"""w_{t+1} = (1 - \gamma_t \omega) w_t
    - \frac{\gamma_t\, m_t / (1 - \beta_1^{t+1})}{\sqrt{v_t / (1 - \beta_2^{t+1})} + 10^{-8}} \\
    m_t = \beta_1 m_{t-1} + (1 - \beta_1) g_t, \quad v_t = \beta_2 v_{t-1} + (1 - \beta_2) g_t^2"""

    weight_decay: float = setting(
        Number(0.01, "Weight decay ω", "Shrinks the weights apart from the gradient. Set λ to 0 to have only this.",
               low=0, high=1e6, ticks=(0, *log_ticks(1e-4, 10)), latex=r"\omega")
    )  # fmt: skip
    decoupled: bool = setting(
        Flag(True, "Decoupled decay", "Off: ωw joins the gradient instead, which is Adam with an L2 penalty.")
    )
    adam_update = Adam.update

    def update(self, w: Floats, gradient: Floats, step: float) -> None:
        for j in each(w):
            if self.decoupled:
                w[j] *= 1 - step * self.weight_decay
            else:
                gradient[j] += self.weight_decay * w[j]
        self.adam_update(w, gradient, step)


class Sign(Rule):
    r"""w_{t+1} = w_t - \gamma_t\, \mathrm{sign}(m_t), \quad m_t = \beta m_{t-1} + (1 - \beta) g_t"""

    momentum: float
    mean: Floats = state()

    def update(self, w: Floats, gradient: Floats, step: float) -> None:
        for j in each(w):
            self.mean[j] = self.momentum * self.mean[j] + gradient[j]  # the factor 1 − β changes no sign
            w[j] -= step * np.sign(self.mean[j])


# The sign of a noisy gradient is biased, and would in the end lead away from the minimiser. So the noisier the
# estimate, the less far the whole run may travel.
_SIGN_STEP = StepRule(
    "min{0.001, b/((1 − β)T)}", r"\min\left\{10^{-3}, \tfrac{b}{(1 - \beta) T}\right\}",
    lambda plan: plan.batch / max(1000 * plan.batch, (1 - plan.method.momentum) * plan.steps),
)  # fmt: skip
_ADAPTIVE: dict[str, Any] = {"family": "Adaptive", "needs": (needs.no_prox,)}
ADAGRAD = Compiled("AdaGrad", rule=AdaGrad, step=fixed(0.1), **_ADAPTIVE)
RMSPROP = Compiled("RMSProp", rule=RMSProp, step=fixed(0.001), **_ADAPTIVE)
ADAM = Compiled("Adam", rule=Adam, step=fixed(0.001), **_ADAPTIVE)
ADAMW = Compiled("AdamW", rule=AdamW, step=fixed(0.001), **_ADAPTIVE)
SIGN = Compiled("Sign descent", rule=Sign, step=_SIGN_STEP, shared=("momentum",), **_ADAPTIVE)
