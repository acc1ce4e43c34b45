"""Coordinate descent, on the weights or on the dual variables."""

import math
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any

import numpy as np

from sgdlab.arrays import Floats
from sgdlab.errors import InputError
from sgdlab.methods.algorithm import Stepped
from sgdlab.methods.steppers import Stepper
from sgdlab.methods.steps import fixed
from sgdlab.problems import needs
from sgdlab.problems.penalty import Penalty
from sgdlab.problems.rows import Dense, Sparse, copy_into, dot
from sgdlab.problems.terms import Batch
from sgdlab.schema.kinds import Choice


class CoordinateStepper(Stepper):
    """∂_j f changes by at most ‖x_j‖/n for each unit that the slopes move. So a weight that the L1 penalty holds at 0
    stays there until they have travelled far enough, and till then its column need not be read.
    """

    columns: Dense | Sparse
    penalty: Penalty
    smoothness: Floats  # L_j
    greedy: bool
    scores: Floats  # Xw
    slopes: Floats
    anchor: Floats  # the slopes when this epoch began
    travel: Floats  # the summed distances from anchor to anchor, and the slopes' squared distance from the last
    reach: Floats  # at least ‖x_j‖/n
    held_until: Floats  # for each weight, a distance travelled

    def proposal(self, j: int, step: float) -> float:
        n, away = len(self.slopes), math.sqrt(abs(self.travel[1]))
        if self.travel[0] + away < self.held_until[j]:
            return 0.0
        partial = self.columns.row(j).times(self.slopes) / n + self.terms.lam * self.w[j]
        if not self.w[j]:
            self.held_until[j] = self.travel[0] - away + (self.penalty.l1_of(j) - abs(partial)) / self.reach[j]
        return self.penalty.prox_of_one(self.w[j] - step / self.smoothness[j] * partial, j, step / self.smoothness[j])

    def take_step(self, t: int, batch: Batch, step: float, score: float) -> tuple[float, float, int]:
        j, n, d = int(batch.rows[batch.first]), len(self.slopes), len(self.w)
        if self.greedy or t % d == 0:
            self.travel[0], self.travel[1] = self.travel[0] + math.sqrt(abs(self.travel[1])), 0.0
            copy_into(self.anchor, self.slopes)
        if self.greedy:
            steepest = -1.0
            for other in range(d):
                slope = self.smoothness[other] * abs(self.proposal(other, step) - self.w[other])
                j, steepest = (other, slope) if slope > steepest else (j, steepest)
        new = self.proposal(j, step)
        if new != self.w[j]:
            self.set_weight(j, new)
        return 0.0, step / self.smoothness[j], n if self.greedy else (t + 1) * n // d - t * n // d

    def set_weight(self, j: int, new: float) -> None:
        column, change, further = self.columns.row(j), new - self.w[j], 0.0
        for place in range(len(column.entries)):
            i = column.column_of(place)
            self.scores[i] = z = self.scores[i] + change * column.entries[place]
            old, slope = self.slopes[i], self.terms.loss.derivative(z, self.terms.y[i])
            self.slopes[i] = slope
            further += (slope - old) * (slope + old - 2 * self.anchor[i])
        self.w[j] = new
        self.travel[1] += further

    def weights_touched(self) -> float:
        stored = (self.columns.matrix if isinstance(self.columns, Dense) else self.columns.entries).size
        return 1 + stored / (1 if self.greedy else len(self.w))


@dataclass(frozen=True, eq=False, repr=False)
class CoordinateDescent(Stepped):
    def draws_at_random(self, method: Any) -> bool:
        return method.selection in ("uniform", "importance")

    def steps_an_epoch(self, plan: Any) -> int:
        return 1 if plan.values["selection"] == "greedy" else plan.problem.d

    def steps_within(self, plan: Any) -> int:
        return plan.budget * self.steps_an_epoch(plan) // plan.problem.n

    def population(self, plan: Any) -> tuple[Any, str]:
        sampling = {"uniform": "iid", "greedy": "cyclic"}.get(plan.values["selection"], plan.values["selection"])
        return SimpleNamespace(n=plan.problem.d, row_smoothness=_positive(plan.problem.column_smoothness)), sampling

    def stepper(self, plan: Any, start: Floats) -> Stepper:
        problem = plan.problem
        scores = problem.X @ start if start.any() else np.zeros(problem.n)
        smoothness, slopes = _positive(problem.column_smoothness), problem.loss.derivative(scores, problem.y)
        return CoordinateStepper(
            start.copy(), 0 * start, plan.terms, problem.columns, problem.penalty, smoothness,
            plan.values["selection"] == "greedy", scores, slopes, slopes.copy(), np.zeros(2),
            np.sqrt(smoothness / (problem.n * problem.loss.most_curvature)), 0 * start,
        )  # fmt: skip


def _positive(smoothness: Floats) -> Floats:
    """f does not depend on the weight of an empty column, so any step will do there."""
    return np.where(smoothness > 0, smoothness, smoothness.max() or 1.0)


class DualStepper(Stepper):
    """w = −Σ a_i x_i/(λn)."""

    duals: Floats  # a_i
    conjugates: Floats  # ℓ*(a_i)
    squared_norms: Floats

    def take_step(self, t: int, batch: Batch, step: float, score: float) -> tuple[float, float, int]:
        terms, i = self.terms, int(batch.rows[batch.first])
        terms.prefetch_row(batch.rows, batch.first)
        row, pull = terms.rows.row(i), 1 / (terms.lam * len(terms.y))
        z, reach, old = row.times(self.w), pull * self.squared_norms[i], self.duals[i]
        self.duals[i] = new = terms.loss.dual_step(old, z, terms.y[i], reach)
        z -= reach * (new - old)
        self.conjugates[i] = new * z - terms.loss.loss_at(z, terms.y[i])  # a_i is now the loss's slope at z
        row.add_to(self.w, -pull * (new - old))
        return 0.0, pull, 1

    def lower_bound(self) -> float:
        return -self.conjugates.mean() - self.terms.lam * dot(self.w, self.w) / 2

    def weights_touched(self) -> float:
        rows = self.terms.rows
        return rows.d if isinstance(rows, Dense) else 1 + len(rows.entries) / len(self.duals)


@dataclass(frozen=True, eq=False, repr=False)
class DualAscent(Stepped):
    def stepper(self, plan: Any, start: Floats) -> Stepper:
        if start.any():
            raise InputError(f"{self} starts from dual variables of 0, which make w = 0: leave w0 out.")
        duals, conjugates = np.zeros((2, plan.problem.n))
        return DualStepper(0 * start, 0 * start, plan.terms, duals, conjugates, plan.problem.data.squared_norms)


_SELECTION = Choice(
    "uniform", "Coordinate choice", "Which weight moves next. The greedy choice looks at all, and so costs an epoch.",
    options={"uniform": "Uniform", "cyclic": "Cyclic", "importance": "Importance (p ∝ Lⱼ)", "greedy": "Greedy"},
)  # fmt: skip
COORDINATE = CoordinateDescent(
    "Coordinate descent", family="Coordinates", step=fixed(1), decays=False, settings={"selection": _SELECTION},
    needs=(needs.smooth, needs.one_score, needs.separable),
    formula=r"w_j \leftarrow \mathrm{prox}_{\gamma h / L_j}\left(w_j - \tfrac{\gamma}{L_j} \partial_j f(w)\right)",
)  # fmt: skip
SDCA = DualAscent(
    "SDCA", family="Coordinates", decays=False, shared=("sampling",),
    needs=(needs.one_score, needs.penalised, needs.no_prox),
    formula=r"w = -\tfrac{1}{\lambda n} \textstyle\sum_i a_i x_i, \quad "
    r"D(a) = -\tfrac1n \textstyle\sum_i \ell_i^*(a_i) - \tfrac\lambda2 \|w\|^2 \\ a_i \leftarrow \arg\max_{a_i} D(a)",
)  # fmt: skip
