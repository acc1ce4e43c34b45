"""Methods that use curvature: Newton, L-BFGS and conjugate gradients. Each stops once only rounding error is left."""

import collections
import math
from typing import Any

import numpy as np

from sgdlab.arrays import Floats
from sgdlab.methods.algorithm import Generated, Points
from sgdlab.methods.steps import fixed
from sgdlab.problems import needs
from sgdlab.schema.kinds import Flag, Number


def newton(f: Any, w: Floats, step: float, damped: bool) -> Points:
    while True:
        value, g = f.value_and_gradient(w)
        hessian = f.hessian(w)
        if not np.isfinite(hessian).all():
            return
        units = 1 / np.sqrt(np.where(hessian.diagonal() > 0, hessian.diagonal(), 1.0))  # so that no column is lost
        direction = -units * np.linalg.lstsq(hessian * units * units[:, None], units * g)[0]
        gamma, slope = step, g @ direction
        last = abs(slope) <= 1e-15 * abs(value)
        while damped and not last and gamma > 1e-18 and not f.value(w + gamma * direction) <= value + gamma * slope / 4:
            gamma /= 2
        w = w + f.step(gamma) * direction
        yield w
        if last:
            return


def lbfgs(f: Any, w: Floats, memory: int) -> Points:
    pairs: collections.deque[tuple[Floats, Floats, float]] = collections.deque(maxlen=memory)
    value, g = f.value_and_gradient(w)
    scale = 1 / (np.linalg.norm(g) or 1.0)
    while True:
        direction, shares = -g, []
        for s, y, curvature in reversed(pairs):
            shares.append(s @ direction / curvature)
            direction -= shares[-1] * y
        direction *= scale
        for s, y, curvature in pairs:
            direction += (shares.pop() - y @ direction / curvature) * s
        slope, gamma, low, high = g @ direction, 1.0, 0.0, math.inf
        if not -slope > 1e-17 * abs(value):
            return
        for _ in range(50):  # bisect until the step meets Wolfe's two conditions
            new_value, new_g = f.value_and_gradient(w + gamma * direction)
            if not new_value <= value + 1e-4 * gamma * slope + 1e-15 * abs(value):
                high = gamma
            elif new_g @ direction < 0.9 * slope:
                low = gamma
            else:
                break
            gamma = min((low + high) / 2, 4 * gamma)
        else:
            return
        s, y = f.step(gamma) * direction, new_g - g
        pairs.append((s, y, s @ y))
        w, value, g, scale = w + s, new_value, new_g, s @ y / (y @ y)
        yield w


def conjugate_gradients(f: Any, w: Floats) -> Points:
    residual = direction = -f.gradient(w)
    size = first_size = residual @ residual
    while size > 1e-31 * first_size:
        curved = f.hessian_product(w, direction)
        if not direction @ curved > 0:
            return
        gamma = f.step(size / (direction @ curved))
        w, residual, before = w + gamma * direction, residual - gamma * curved, size
        size = residual @ residual
        direction = residual + size / before * direction
        yield w


_FAMILY = "Second order"
_DAMPED = Flag(True, "Damped", "Halve the step until it gains a quarter of what it promises. Off: the pure method.")
_MEMORY = Number(
    10, "Memory", "How many past steps shape the curvature.",
    low=1, high=100, integer=True, ticks=(1, 2, 3, 5, 10, 20, 50, 100), latex="m",
)  # fmt: skip

NEWTON = Generated(
    "Newton", family=_FAMILY, generator=newton, step=fixed(1), decays=False, settings={"damped": _DAMPED},
    needs=(needs.smooth, needs.no_prox, needs.curved, needs.few_weights),
    formula=lambda plan: r"w_{t+1} = w_t - \gamma_t \nabla^2 f(w_t)^{-1} \nabla f(w_t)"
    + r" \\ \gamma_t = \gamma_0, \text{ halved until } f \text{ falls enough}" * plan.values["damped"],
)  # fmt: skip
LBFGS = Generated(
    "L-BFGS", family=_FAMILY, generator=lbfgs, decays=False, settings={"memory": _MEMORY},
    needs=(needs.differentiable, needs.no_prox),
    formula=r"w_{t+1} = w_t - \gamma_t H_t \nabla f(w_t), \quad \gamma_t \text{ by Wolfe's conditions} \\ "
    r"H_t \approx \nabla^2 f^{-1}, \text{ from the last } m \text{ changes in } w \text{ and } \nabla f",
)  # fmt: skip
CG = Generated(
    "Conjugate gradients", family=_FAMILY, generator=conjugate_gradients, decays=False,
    needs=(needs.quadratic, needs.no_prox),
    formula=r"w_{t+1} = w_t + \tfrac{\|g_t\|^2}{p_t^\top \nabla^2 f\, p_t} p_t, \quad g_t = \nabla f(w_t) \\ "
    r"p_{t+1} = -g_{t+1} + \tfrac{\|g_{t+1}\|^2}{\|g_t\|^2} p_t",
)  # fmt: skip
