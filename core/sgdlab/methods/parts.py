"""The three parts of a compiled step, each in its plainest form. Together they are SGD."""

import math
from abc import abstractmethod
from typing import Any, ClassVar, Self

from sgdlab.arrays import Floats
from sgdlab.compiling import Part, each
from sgdlab.methods.lookahead import Lookahead
from sgdlab.problems.terms import Batch, Terms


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
        """Whether a pass over the data must come before step t."""
        return False

    def refresh_if_due(self, t: int, terms: Terms, w: Floats) -> int:
        """Returns the cost."""
        return 0

    @abstractmethod
    def estimate_into(self, terms: Terms, batch: Batch, w: Floats, gradient: Floats) -> None: ...

    # From a single row, the estimate is shrinkage·w + stored mean + innovation·x_i.

    def shrinkage(self, terms: Terms, i: int) -> float:
        return terms.lam * terms.row_share(i, 1)  # the penalty is part of f_i, so importance weights apply to it too

    def stored_mean(self, j: Any) -> float:
        return 0.0

    def innovation(self, terms: Terms, i: int, k: int, slope: float) -> float:
        """`slope` is the derivative of row i's loss in its k-th score."""
        return slope * terms.row_share(i, 1)

    def mean_change(self, terms: Terms, i: int, k: int, slope: float) -> float:
        """`store` adds this multiple of x_i to the stored mean."""
        return 0.0

    def store(self, terms: Terms, i: int, k: int, slope: float) -> None:
        """Called once the step is taken."""

    def descend_on_row(self, terms: Terms, i: int, slope: float, step: float, weights: Lookahead) -> float:
        """The whole step of descent on one row, whose slope ℓ′ is known. Returns what `weights` returns."""
        return weights.descend(1 - step * self.shrinkage(terms, i), -step * self.innovation(terms, i, 0, slope))


class Minibatch(Estimator):
    r"""g_t = MEAN \nabla f_i(POINT)"""

    def estimate_into(self, terms: Terms, batch: Batch, w: Floats, gradient: Floats) -> None:
        shrinkage = 0.0
        for k in range(batch.first, batch.first + batch.size):
            shrinkage += self.shrinkage(terms, batch.rows[k]) / batch.size
        for j in range(len(w)):
            gradient[j] = shrinkage * w[j]
        terms.add_gradients(batch, w, gradient)


class StepLength(Part):
    """STEP"""

    def choose(self, terms: Terms, batch: Batch, w: Floats, gradient: Floats, scheduled: float) -> float:
        return scheduled


class Rule(Part):
    """Changes w in place, given a gradient. The same lines run in the compiled loop and in NumPy."""

    is_descent: ClassVar[bool] = False  # with at most heavy-ball momentum, so single rows have a shortcut

    @classmethod
    def work(cls, matrices: list[tuple[int, int]]) -> float:
        """About how many multiply-adds an update takes."""
        return (2 if cls.is_descent else 5) * sum(map(math.prod, matrices))

    def gradient_point(self, w: Floats, spare: Floats) -> Floats:
        return w

    def note_prox(self, before: Floats, w: Floats) -> None:
        """The proximal map has moved the new point from `before` to w."""

    @abstractmethod
    def update(self, w: Floats, gradient: Floats, step: float) -> None: ...


class Descent(Rule):
    r"""w_{t+1} = w_t - \gamma_t g_t"""

    is_descent = True

    def update(self, w: Floats, gradient: Floats, step: float) -> None:
        for j in each(w):
            w[j] -= step * gradient[j]
