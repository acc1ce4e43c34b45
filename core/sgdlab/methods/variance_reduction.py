"""SAG, SAGA and SVRG. For a linear model ∇f_i(w) = ℓ′_i(w) x_i + λw, so they store one slope ℓ′_i for each row."""

from typing import Any, Self

import numpy as np

from sgdlab.arrays import Floats, aligned_zeros
from sgdlab.methods.algorithm import IN_PASSES, INDEPENDENT, Compiled, PerPlan, picked
from sgdlab.methods.lookahead import Lookahead
from sgdlab.methods.parts import Estimator
from sgdlab.methods.steps import StepRule, over_smoothness
from sgdlab.problems import needs
from sgdlab.problems.terms import Batch, Terms
from sgdlab.schema.kinds import Flag, Number, Values, log_ticks


class Svrg(Estimator):
    r"""g_t = MEAN (\ell_i'(w_t) - a_i) x_i + \tfrac1n \textstyle\sum_j a_j x_j + \lambda w_t \\
    \text{every } m \text{ steps, first set all } a_j \leftarrow \ell_j'(w_t)"""

    slopes: Floats  # a_i, for each of a row's scores
    mean: Floats  # of the a_i x_i
    fresh: Floats  # the slopes of the batch in hand
    period: int  # m

    @classmethod
    def begin(cls, plan: Any) -> Self:
        n, size, width = plan.problem.n, plan.problem.size, plan.problem.loss.width()
        return cls(np.zeros(n * width), aligned_zeros(size), np.zeros(plan.batch * width), inner_steps(plan))

    @classmethod
    def steps_within(cls, plan: Any) -> int:
        rounds, rest = divmod(plan.budget, plan.problem.n + inner_steps(plan) * plan.batch)
        return rounds * inner_steps(plan) + max(0, rest - plan.problem.n) // plan.batch

    def is_due(self, t: int) -> bool:
        return t % self.period == 0

    def refresh_if_due(self, t: int, terms: Terms, w: Floats) -> int:
        if not self.is_due(t):
            return 0
        terms.full_pass(w, self.slopes, self.mean, self.mean[:0])
        return len(terms.y)

    def estimate_into(self, terms: Terms, batch: Batch, w: Floats, gradient: Floats) -> None:
        width = terms.loss.width()
        for j in range(len(w)):
            gradient[j] = self.mean[j] + terms.lam * w[j]
        for place in range(batch.size):
            terms.prefetch_row(batch.rows, batch.first + place)
            i, fresh = int(batch.rows[batch.first + place]), self.fresh[place * width :]
            terms.slope_row(i, w, fresh)
            for k in range(width):
                terms.add_row(gradient, i, k, self.innovation(terms, i, k, fresh[k]) / batch.size)
        for place in range(batch.size):
            for k in range(width):
                self.store(terms, int(batch.rows[batch.first + place]), k, self.fresh[place * width + k])

    def shrinkage(self, terms: Terms, i: int) -> float:
        return terms.lam

    def stored_mean(self, j: Any) -> float:
        return self.mean[j]

    def innovation(self, terms: Terms, i: int, k: int, slope: float) -> float:
        return (slope - self.slopes[i * terms.loss.width() + k]) * terms.row_share(i, 1)

    def descend_on_row(self, terms: Terms, i: int, slope: float, step: float, weights: Lookahead) -> float:
        push = -step * self.innovation(terms, i, 0, slope)
        score = weights.descend_along(1 - step * self.shrinkage(terms, i), push, -step, self.mean)
        self.store(terms, i, 0, slope)
        return score


class Saga(Svrg):
    r"""g_t = MEAN (\ell_i'(w_t) - a_i) x_i + \tfrac1n \textstyle\sum_j a_j x_j + \lambda w_t \\
    \text{then } a_i \leftarrow \ell_i'(w_t), \quad a_j = \ell_j'(w_0) \text{ at first}"""

    @classmethod
    def steps_within(cls, plan: Any) -> int:
        return (plan.budget - plan.problem.n) // plan.batch

    def is_due(self, t: int) -> bool:
        return t == 0

    def mean_change(self, terms: Terms, i: int, k: int, slope: float) -> float:
        return (slope - self.slopes[i * terms.loss.width() + k]) * (1 / len(terms.y))

    def store(self, terms: Terms, i: int, k: int, slope: float) -> None:
        terms.add_row(self.mean, i, k, self.mean_change(terms, i, k, slope))
        self.slopes[i * terms.loss.width() + k] = slope


class Sag(Saga):
    r"""a_i \leftarrow \ell_i'(w_t) \text{ for } i \in B_t, \quad a = 0 \text{ at first} \\
    g_t = \tfrac1n \textstyle\sum_j a_j x_j + \lambda w_t"""

    @classmethod
    def steps_within(cls, plan: Any) -> int:
        return plan.budget // plan.batch

    def is_due(self, t: int) -> bool:
        return False

    def innovation(self, terms: Terms, i: int, k: int, slope: float) -> float:
        return self.mean_change(terms, i, k, slope)

    def estimate_into(self, terms: Terms, batch: Batch, w: Floats, gradient: Floats) -> None:
        for place in range(batch.first, batch.first + batch.size):
            terms.prefetch_row(batch.rows, place)
            terms.slope_row(int(batch.rows[place]), w, self.fresh)
            for k in range(terms.loss.width()):
                self.store(terms, int(batch.rows[place]), k, self.fresh[k])
        for j in range(len(w)):
            gradient[j] = self.mean[j] + terms.lam * w[j]


def inner_steps(plan: Any) -> int:
    return max(1, round(plan.values["inner_epochs"] * plan.problem.n / plan.batch))


# In passes, g is a moving mean of the last epoch's gradients, and GD with that delay is stable for γL·n/b < π²/2.
_DELAYED = StepRule(
    "min{1/(16𝓛), 2b/(nL)}", r"\min\left\{\tfrac{1}{16 𝓛}, \tfrac{2b}{nL}\right\}",
    lambda plan: min(1 / (16 * plan.smoothness), 2 * plan.batch / (plan.problem.n * plan.problem.L)),
)  # fmt: skip
#: The samplings under which each method's usual step can diverge. SVRG's does on rows that are stored in groups.
_STALE = {"sag": IN_PASSES, "saga": ("shuffle-once", "cyclic"), "svrg": ("cyclic",)}


def _never_stale(values: Values) -> str | None:
    stale = _STALE[values["algorithm"]]
    return None if values["sampling"] in stale else f"it belongs to {' or '.join(stale)} sampling"


def _capped(usual: PerPlan[StepRule]) -> PerPlan[StepRule]:
    return lambda plan: _DELAYED if plan.method.delay_cap and not _never_stale(plan.values) else picked(usual, plan)


_DELAY_CAP = Flag(
    True, "Allow for stale gradients",
    "In passes over the rows, stored gradients are an epoch old, and the usual step can diverge. This shortens it.",
    _never_stale,
)  # fmt: skip
_INNER_EPOCHS = Number(
    1.0, "Inner loop (epochs)", "Epochs of steps between two of SVRG's snapshots.",
    low=0.01, high=100, ticks=log_ticks(0.1, 10),
)  # fmt: skip
_FAMILY = "Variance reduction"

SAG = Compiled(
    "SAG", family=_FAMILY, needs=(needs.smooth, needs.no_prox),
    estimator=Sag, decays=False, importance=False, settings={"delay_cap": _DELAY_CAP},
    step=_capped(over_smoothness(1)),
    safe_step=lambda plan: _DELAYED if plan.method.sampling in IN_PASSES else over_smoothness(1, 16, proven=True),
)  # fmt: skip
SAGA = Compiled(
    "SAGA", family=_FAMILY, needs=(needs.smooth,), estimator=Saga, decays=False, settings={"delay_cap": _DELAY_CAP},
    step=_capped(lambda plan: over_smoothness(1, 3, proven=plan.method.sampling in INDEPENDENT)),
    safe_step=lambda plan: _DELAYED if plan.method.sampling in IN_PASSES else over_smoothness(1, 3, proven=True),
)  # fmt: skip
SVRG = Compiled(
    "SVRG", family=_FAMILY, needs=(needs.smooth,), estimator=Svrg, decays=False,
    settings={"inner_epochs": _INNER_EPOCHS, "delay_cap": _DELAY_CAP}, step=_capped(over_smoothness(1, 3)),
    safe_step=lambda plan: over_smoothness(1, 10, proven=True) if _never_stale(plan.values) else _DELAYED,
)  # fmt: skip
