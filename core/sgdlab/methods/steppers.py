"""A stepper holds all that a compiled run carries, and takes one step at a time."""

from abc import abstractmethod

from sgdlab.arrays import Floats
from sgdlab.compiling import Part
from sgdlab.methods.parts import Estimator, Rule, StepLength
from sgdlab.methods.rows import Batch, Lookahead, Terms


class Stepper(Part):
    w: Floats
    total: Floats  # the sum of the iterates being averaged
    terms: Terms

    def first_score(self, i: int) -> float:
        return 0.0

    @abstractmethod
    def take_step(self, t: int, batch: Batch, step: float, score: float) -> tuple[float, float, int]:
        """Returns a number to hand to the next step as `score`, the step size that it took, and its cost."""


class BatchStepper(Stepper):
    estimator: Estimator
    length: StepLength
    rule: Rule
    gradient: Floats
    spare: Floats

    def take_step(self, t: int, batch: Batch, step: float, score: float) -> tuple[float, float, int]:
        terms, point, cost = self.terms, self.rule.gradient_point(self.w, self.spare), batch.size
        if self.estimator.is_due(t):
            self.estimator.refresh(terms, point)
            cost += len(terms.y)
        self.estimator.estimate_into(terms, batch, point, self.gradient)
        step = self.length.choose(terms, batch, point, self.gradient, step)
        self.rule.update(self.w, self.gradient, step)
        return 0.0, step, cost


class RowStepper(Stepper):
    """Descent on single rows, by the shortcut that `Lookahead` explains."""

    estimator: Estimator
    momentum: float
    move: Floats

    def first_score(self, i: int) -> float:
        return self.terms.row_score(i, self.w)

    def take_step(self, t: int, batch: Batch, step: float, score: float) -> tuple[float, float, int]:
        terms, i, cost = self.terms, batch.rows[batch.first], 1
        terms.prefetch_row(batch.rows, batch.first)
        if self.estimator.is_due(t):
            self.estimator.refresh(terms, self.w)
            cost += len(terms.y)
        weights = Lookahead(self.w, terms.X[i], terms.X[batch.rows[batch.first + 1]], self.momentum, self.move)
        return (
            self.estimator.descend_on_row(terms, i, terms.loss.derivative(score, terms.y[i]), step, weights),
            step,
            cost,
        )
