"""Muon: momentum, with each matrix of it made nearly orthogonal. A vector, such as the biases, is a one-row matrix."""

import math
from typing import Any, Self

import numpy as np

from sgdlab.arrays import Floats, Ints
from sgdlab.compiling import inlined, multiply, state
from sgdlab.methods.algorithm import Compiled
from sgdlab.methods.parts import Rule
from sgdlab.methods.steps import StepRule
from sgdlab.problems import needs
from sgdlab.problems.rows import add_scaled, dot
from sgdlab.schema.group import setting
from sgdlab.schema.kinds import Number, Values

_A, _B, _C = 3.4445, -4.7750, 2.0315


class Muon(Rule):
    r"""W_{t+1} = W_t - \gamma_t \sqrt{\max\{1, \tfrac{\text{rows}}{\text{columns}}\}}\,
    \mathrm{orth}((1 - \beta) g_t + \beta m_t) \\
    m_t = \beta m_{t-1} + (1 - \beta) g_t, \quad \mathrm{orth} \text{ by five Newton–Schulz steps}"""

    shapes: Ints
    grams: Floats  # room for two square matrices
    mean: Floats = state()
    spare: Floats = state()
    muon_momentum: float = setting(
        Number(0.95, "Muon's β", "How slowly Muon forgets gradients.",
               low=0, high=1, below=True, ticks=(0, 0.5, 0.8, 0.9, 0.95, 0.99), latex=r"\beta")
    )  # fmt: skip

    @classmethod
    def filled(cls, values: Values, size: int = 0) -> Self:
        shapes = np.array(values.get("matrices", [(1, size)]))
        more = {"shapes": shapes, "grams": np.zeros(2 * shapes.min(axis=1).max() ** 2)}
        return super().filled({**values, **more}, size)

    @classmethod
    def work(cls, matrices: list[tuple[int, int]]) -> float:
        return sum(math.prod(shape) * (2 * min(shape) + 20) + 10_000 for shape in matrices)

    def update(self, w: Floats, gradient: Floats, step: float) -> None:
        beta, first = self.muon_momentum, 0
        for j in range(len(w)):
            self.mean[j] = beta * self.mean[j] + (1 - beta) * gradient[j]
            gradient[j] = (1 - beta) * gradient[j] + beta * self.mean[j]
        for place in range(len(self.shapes)):
            rows, columns = self.shapes[place, 0], self.shapes[place, 1]
            end = first + rows * columns
            _orthogonalise(gradient[first:end], rows, columns, self.grams, self.spare[first:end])
            add_scaled(w[first:end], -step * math.sqrt(max(1.0, rows / columns)), gradient[first:end])
            first = end


@inlined
def _orthogonalise(flat: Floats, rows: int, columns: int, grams: Floats, spare: Floats) -> None:
    """U ← aU + (bA + cA²)U, where A = UUᵀ is taken on the shorter side."""
    side, scale = min(rows, columns), 1 / max(math.sqrt(dot(flat, flat)), 1e-300)
    for j in range(len(flat)):
        flat[j] *= scale
    U, product = flat.reshape(rows, columns), spare.reshape(rows, columns)
    gram, square = grams[: side**2].reshape(side, side), grams[side**2 : 2 * side**2].reshape(side, side)
    for _ in range(5):
        if rows <= columns:
            multiply(U, U.T, gram)
        else:
            multiply(U.T, U, gram)
        multiply(gram, gram, square)
        for j in range(side**2):
            grams[j] = _B * grams[j] + _C * grams[side**2 + j]
        if rows <= columns:
            multiply(gram, U, product)
        else:
            multiply(U, gram, product)
        for j in range(len(flat)):
            flat[j] = _A * flat[j] + spare[j]


def _matrices(problem: Any) -> Values:
    return {"matrices": problem.objective.matrices()}


# Every move has the same length, so a noisy estimate needs a shorter one.
_STEP = StepRule("min{0.02, b/1000}", r"\min\{0.02, \tfrac{b}{1000}\}", lambda plan: min(0.02, plan.batch / 1000))
MUON = Compiled("Muon", family="Adaptive", rule=Muon, step=_STEP, needs=(needs.no_prox,), tuned=_matrices)
