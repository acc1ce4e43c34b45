"""SAG, SAGA and SVRG. For a linear model ∇f_i(w) = ℓ′_i(w) x_i + λw, so they store one slope ℓ′_i for each row."""

from typing import Any, Self

import numpy as np

from sgdlab.arrays import Floats, aligned_zeros
from sgdlab.methods.algorithm import IN_PASSES, INDEPENDENT, Compiled
from sgdlab.methods.parts import Estimator
from sgdlab.methods.rows import Batch, Lookahead, Terms, add_scaled
from sgdlab.methods.steps import StepRule, over_smoothness
from sgdlab.schema.kinds import Flag, Number, log_ticks


class Svrg(Estimator):
    r"""g_t = MEAN (\ell_i'(w_t) - a_i) x_i + \tfrac1n \textstyle\sum_j a_j x_j + \lambda w_t \\
    \text{every } m \text{ steps, first set all } a_j \leftarrow \ell_j'(w_t)"""

    slopes: Floats  # a_i
    mean: Floats  # of the a_i x_i
    fresh: Floats  # the slopes of the batch in hand
    period: int  # m

    @classmethod
    def begin(cls, plan: Any) -> Self:
        return cls(np.zeros(plan.problem.n), aligned_zeros(plan.problem.d), np.zeros(plan.batch), inner_steps(plan))

    @classmethod
    def steps_within(cls, plan: Any) -> int:
        rounds, rest = divmod(plan.budget, plan.problem.n + inner_steps(plan) * plan.batch)
        return rounds * inner_steps(plan) + max(0, rest - plan.problem.n) // plan.batch

    def is_due(self, t: int) -> bool:
        return t % self.period == 0

    def refresh(self, terms: Terms, w: Floats) -> None:
        terms.full_pass(w, self.slopes, self.mean)

    def store(self, terms: Terms, i: int, slope: float) -> None:
        """SVRG keeps the slopes of its snapshot."""

    def estimate_into(self, terms: Terms, batch: Batch, w: Floats, gradient: Floats) -> None:
        for j in range(len(w)):
            gradient[j] = self.mean[j] + terms.lam * w[j]
        for place in range(batch.size):
            terms.prefetch_row(batch.rows, batch.first + place)
            i = batch.rows[batch.first + place]
            self.fresh[place] = slope = terms.row_slope(i, w)
            add_scaled(gradient, (slope - self.slopes[i]) * terms.row_share(i, batch.size), terms.X[i])
        for place in range(batch.size):
            self.store(terms, batch.rows[batch.first + place], self.fresh[place])

    def trust(self, terms: Terms, i: int) -> float:
        """The weight of what a single row says has changed."""
        return terms.row_share(i, 1)

    def descend_on_row(self, terms: Terms, i: int, slope: float, step: float, weights: Lookahead) -> float:
        push = -step * self.trust(terms, i) * (slope - self.slopes[i])
        score = weights.descend_along(1 - step * terms.lam, push, -step, self.mean)
        self.store(terms, i, slope)
        return score


class Saga(Svrg):
    r"""g_t = MEAN (\ell_i'(w_t) - a_i) x_i + \tfrac1n \textstyle\sum_j a_j x_j + \lambda w_t \\
    \text{then } a_i \leftarrow \ell_i'(w_t), \quad a_j = \ell_j'(w_0) \text{ at first}"""

    @classmethod
    def steps_within(cls, plan: Any) -> int:
        return (plan.budget - plan.problem.n) // plan.batch

    def is_due(self, t: int) -> bool:
        return t == 0

    def store(self, terms: Terms, i: int, slope: float) -> None:
        add_scaled(self.mean, (slope - self.slopes[i]) * (1 / len(self.slopes)), terms.X[i])
        self.slopes[i] = slope


class Sag(Saga):
    r"""a_i \leftarrow \ell_i'(w_t) \text{ for } i \in B_t, \quad a = 0 \text{ at first} \\
    g_t = \tfrac1n \textstyle\sum_j a_j x_j + \lambda w_t"""

    @classmethod
    def steps_within(cls, plan: Any) -> int:
        return plan.budget // plan.batch

    def is_due(self, t: int) -> bool:
        return False

    def trust(self, terms: Terms, i: int) -> float:
        return 1 / len(terms.y)

    def estimate_into(self, terms: Terms, batch: Batch, w: Floats, gradient: Floats) -> None:
        for k in range(batch.first, batch.first + batch.size):
            terms.prefetch_row(batch.rows, k)
            self.store(terms, batch.rows[k], terms.row_slope(batch.rows[k], w))
        for j in range(len(w)):
            gradient[j] = self.mean[j] + terms.lam * w[j]


def inner_steps(plan: Any) -> int:
    return max(1, round(plan.values["inner_epochs"] * plan.problem.n / plan.batch))


# In passes, g is a moving mean of the last epoch's gradients, and GD with that delay is stable for γL·n/b < π²/2.
_DELAYED = StepRule(
    "min{1/(16𝓛), 2b/(nL)}", r"\min\left\{\tfrac{1}{16 𝓛}, \tfrac{2b}{nL}\right\}",
    lambda plan: min(1 / (16 * plan.smoothness), 2 * plan.batch / (plan.problem.n * plan.problem.L)),
)  # fmt: skip
_DELAY_CAP = Flag(
    True, "Allow for stale gradients",
    "In passes over the rows, stored gradients are an epoch old, and the usual step can diverge. This shortens it.",
    lambda values: None if values["sampling"] in IN_PASSES else "it belongs to sampling in passes over the rows",
)  # fmt: skip
_INNER_EPOCHS = Number(
    1.0, "Inner loop (epochs)", "Epochs of steps between two of SVRG's snapshots.",
    low=0.01, high=100, ticks=log_ticks(0.1, 10),
)  # fmt: skip

SAG = Compiled(
    "SAG", estimator=Sag, decays=False, importance=False, settings={"delay_cap": _DELAY_CAP},
    step=lambda plan: _DELAYED if plan.method.sampling in IN_PASSES and plan.method.delay_cap else over_smoothness(1),
    safe_step=lambda plan: _DELAYED if plan.method.sampling in IN_PASSES else over_smoothness(1, 16, proven=True),
)  # fmt: skip
SAGA = Compiled(
    "SAGA", estimator=Saga, decays=False,
    step=lambda plan: over_smoothness(1, 3, proven=plan.method.sampling in INDEPENDENT),
    safe_step=lambda plan: _DELAYED if plan.method.sampling in IN_PASSES else over_smoothness(1, 3, proven=True),
)  # fmt: skip
SVRG = Compiled(
    "SVRG", estimator=Svrg, decays=False, settings={"inner_epochs": _INNER_EPOCHS},
    step=over_smoothness(1, 3), safe_step=over_smoothness(1, 10, proven=True),
)  # fmt: skip
