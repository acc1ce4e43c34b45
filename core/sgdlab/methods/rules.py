"""Update rules: which way to move, given a gradient.

A rule is a NamedTuple whose fields are method settings. `update` changes `w` in place, and may keep what it likes in
`state`, whose rows start at zero. The same lines run in the compiled loop and in plain Python.
"""

import math
from typing import Any, NamedTuple

from sgdlab.arrays import Floats, aligned_zeros
from sgdlab.compiling import Part, part

STATE_ROWS = 4
_TINY = 1e-8  # the ε of the adaptive methods


def new_state(d: int) -> Floats:
    return aligned_zeros(STATE_ROWS * d).reshape(STATE_ROWS, d)


def rule(cls: Part) -> Part:
    """Unless a rule says otherwise, its gradient is taken at w itself, not at a point built in `ahead`."""

    def gradient_point(self: Any, w: Floats, state: Floats, ahead: Floats) -> Floats:
        return w

    if not hasattr(cls, "gradient_point"):
        cls.gradient_point = gradient_point  # type: ignore[attr-defined]
    return part(cls)


@rule
class Descent(NamedTuple):
    r"""w_{t+1} = w_t - \gamma_t g_t"""

    def update(self, w: Floats, gradient: Floats, step: float, state: Floats) -> None:
        for j in range(len(w)):
            w[j] -= step * gradient[j]


@rule
class HeavyBall(NamedTuple):
    r"""w_{t+1} = w_t - \gamma_t g_t + \beta (w_t - w_{t-1})"""

    momentum: float

    def update(self, w: Floats, gradient: Floats, step: float, state: Floats) -> None:
        move = state[0]
        for j in range(len(w)):
            move[j] = self.momentum * move[j] - step * gradient[j]
            w[j] += move[j]


@rule
class Nesterov(NamedTuple):
    r"""w_{t+1} = z_t - \gamma_t g_t, \quad z_t = w_t + \beta (w_t - w_{t-1})"""

    momentum: float

    update = HeavyBall.update  # type: ignore[misc]

    def gradient_point(self, w: Floats, state: Floats, ahead: Floats) -> Floats:
        move = state[0]
        for j in range(len(w)):
            ahead[j] = w[j] + self.momentum * move[j]
        return ahead


@rule
class Damped(NamedTuple):
    r"""w_{t+1} = w_t - \gamma_t g_t - \gamma_t \beta (w_t - w_{t-1})"""

    momentum: float

    def update(self, w: Floats, gradient: Floats, step: float, state: Floats) -> None:
        move = state[0]
        for j in range(len(w)):
            move[j] = -step * (gradient[j] + self.momentum * move[j])
            w[j] += move[j]


@rule
class AdaGrad(NamedTuple):
    r"""w_{t+1} = w_t - \frac{\gamma_t g_t}{\sqrt{v_t} + 10^{-8}}, \quad v_t = v_{t-1} + g_t^2"""

    def update(self, w: Floats, gradient: Floats, step: float, state: Floats) -> None:
        squares = state[0]
        for j in range(len(w)):
            squares[j] += gradient[j] ** 2
            w[j] -= step * gradient[j] / (math.sqrt(squares[j]) + _TINY)


@rule
class RMSProp(NamedTuple):
    r"""w_{t+1} = w_t - \frac{\gamma_t g_t}{\sqrt{v_t} + 10^{-8}}, \quad v_t = \rho v_{t-1} + (1 - \rho) g_t^2"""

    square_decay: float

    def update(self, w: Floats, gradient: Floats, step: float, state: Floats) -> None:
        squares = state[0]
        for j in range(len(w)):
            squares[j] = self.square_decay * squares[j] + (1 - self.square_decay) * gradient[j] ** 2
            w[j] -= step * gradient[j] / (math.sqrt(squares[j]) + _TINY)


@rule
class Adam(NamedTuple):
    r"""w_{t+1} = w_t - \frac{\gamma_t\, m_t / (1 - \beta_1^{t+1})}{\sqrt{v_t / (1 - \beta_2^{t+1})} + 10^{-8}} \\
    m_t = \beta_1 m_{t-1} + (1 - \beta_1) g_t, \quad v_t = \beta_2 v_{t-1} + (1 - \beta_2) g_t^2"""

    beta1: float
    beta2: float

    def update(self, w: Floats, gradient: Floats, step: float, state: Floats) -> None:
        mean, squares = state[0], state[1]
        # The corrections 1 − βᵗ are the same moving averages, taken of the number 1.
        state[2, 0] = self.beta1 * state[2, 0] + (1 - self.beta1)
        state[3, 0] = self.beta2 * state[3, 0] + (1 - self.beta2)
        corrected_step, correction = step / state[2, 0], 1 / state[3, 0]
        for j in range(len(w)):
            mean[j] = self.beta1 * mean[j] + (1 - self.beta1) * gradient[j]
            squares[j] = self.beta2 * squares[j] + (1 - self.beta2) * gradient[j] ** 2
            w[j] -= corrected_step * mean[j] / (math.sqrt(squares[j] * correction) + _TINY)


MOMENTUM_RULES = {"heavy-ball": HeavyBall, "nesterov": Nesterov, "damped": Damped}
