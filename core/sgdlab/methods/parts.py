"""The three parts of a compiled step, each in its plainest form. Together they are SGD."""

from abc import abstractmethod
from typing import Any, ClassVar, Self

from sgdlab.arrays import Floats
from sgdlab.compiling import Part, each
from sgdlab.methods.rows import Batch, Lookahead, Terms, add_scaled


class Estimator(Part):
    """Estimates the gradient. In its LaTeX, MEAN stands for the mean over a batch, and POINT for where it is taken."""

    @classmethod
    def begin(cls, plan: Any) -> Self:
        return cls.filled(plan.values)

    @classmethod
    def steps_within(cls, plan: Any) -> int:
        """How many steps the budget pays for."""
        return plan.budget // plan.batch

    def is_due(self, t: int) -> bool:
        """Whether `refresh`, which costs a pass, must come before step t."""
        return False

    def refresh(self, terms: Terms, w: Floats) -> None:
        pass

    @abstractmethod
    def estimate_into(self, terms: Terms, batch: Batch, w: Floats, gradient: Floats) -> None: ...

    @abstractmethod
    def descend_on_row(self, terms: Terms, i: int, slope: float, step: float, weights: Lookahead) -> float:
        """The whole step of descent on one row, whose slope ℓ′ is known. Returns what `weights` returns."""


class Minibatch(Estimator):
    r"""g_t = MEAN \nabla f_i(POINT)"""

    def estimate_into(self, terms: Terms, batch: Batch, w: Floats, gradient: Floats) -> None:
        shrink = 0.0  # the penalty is part of f_i, so importance weights apply to it too
        for k in range(batch.first, batch.first + batch.size):
            shrink += terms.lam * terms.row_share(batch.rows[k], batch.size)
        for j in range(len(w)):
            gradient[j] = shrink * w[j]
        for k in range(batch.first, batch.first + batch.size):
            terms.prefetch_row(batch.rows, k)
            i = batch.rows[k]
            add_scaled(gradient, terms.row_slope(i, w) * terms.row_share(i, batch.size), terms.X[i])

    def descend_on_row(self, terms: Terms, i: int, slope: float, step: float, weights: Lookahead) -> float:
        step *= terms.row_share(i, 1)
        return weights.descend(1 - step * terms.lam, -step * slope)


class StepLength(Part):
    """STEP"""

    def choose(self, terms: Terms, batch: Batch, w: Floats, gradient: Floats, scheduled: float) -> float:
        return scheduled


class Rule(Part):
    """Changes w in place, given a gradient. The same lines run in the compiled loop and in NumPy."""

    is_descent: ClassVar[bool] = False  # with at most heavy-ball momentum, so single rows have a shortcut

    def gradient_point(self, w: Floats, spare: Floats) -> Floats:
        return w

    @abstractmethod
    def update(self, w: Floats, gradient: Floats, step: float) -> None: ...


class Descent(Rule):
    r"""w_{t+1} = w_t - \gamma_t g_t"""

    is_descent = True

    def update(self, w: Floats, gradient: Floats, step: float) -> None:
        for j in each(w):
            w[j] -= step * gradient[j]
