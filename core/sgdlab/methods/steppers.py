"""A stepper holds all that a compiled run carries, and takes one step at a time."""

import math
from abc import abstractmethod

import numpy as np

from sgdlab.arrays import Floats
from sgdlab.compiling import Part
from sgdlab.methods.lookahead import Lookahead
from sgdlab.methods.parts import Estimator, Rule, StepLength
from sgdlab.problems.penalty import Penalty
from sgdlab.problems.rows import add_scaled, copy_into, dot
from sgdlab.problems.terms import Batch, Terms


class Stepper(Part):
    w: Floats
    total: Floats  # the weighted sum of the iterates being averaged
    terms: Terms

    def first_score(self, i: int) -> float:
        return 0.0

    @abstractmethod
    def take_step(self, t: int, batch: Batch, step: float, score: float) -> tuple[float, float, int]:
        """Returns a number to hand to the next step as `score`, the step size that it took, and its cost."""

    def accumulate(self, weight: float) -> None:
        add_scaled(self.total, weight, self.w)

    def report(self, iterate: Floats, estimate: Floats, mass: float) -> None:
        """`mass` is the sum of the weights accumulated so far."""
        for j in range(len(iterate)):
            iterate[j] = self.w[j]
            estimate[j] = self.total[j] / mass if mass else self.w[j]

    def lower_bound(self) -> float:
        """On F*, where the method keeps one."""
        return math.nan

    def weights_touched(self) -> float:
        """About how many for each row drawn."""
        return len(self.w)


class BatchStepper(Stepper):
    estimator: Estimator
    length: StepLength
    rule: Rule
    gradient: Floats
    spare: Floats

    def take_step(self, t: int, batch: Batch, step: float, score: float) -> tuple[float, float, int]:
        terms, point, gradient = self.terms, self.rule.gradient_point(self.w, self.spare), self.gradient
        cost = batch.size + self.estimator.refresh_if_due(t, terms, point)
        self.estimator.estimate_into(terms, batch, point, gradient)
        self.clip_gradient()
        step = self.length.choose(terms, batch, point, gradient, step)
        self.rule.update(self.w, gradient, step)
        self.follow_with_prox(step)
        return 0.0, step, cost

    def clip_gradient(self) -> None:
        pass

    def follow_with_prox(self, step: float) -> None:
        pass


class ClipAndProxStepper(BatchStepper):
    """With gradient clipping, a proximal map, or both."""

    penalty: Penalty
    clip: float

    def clip_gradient(self) -> None:
        norm = math.sqrt(dot(self.gradient, self.gradient)) if self.clip else 0.0
        if norm > self.clip:
            for j in range(len(self.gradient)):
                self.gradient[j] *= self.clip / norm

    def follow_with_prox(self, step: float) -> None:
        if self.penalty.active:
            copy_into(self.spare, self.w)
            self.penalty.apply_prox(self.w, step, self.gradient)
            self.rule.note_prox(self.spare, self.w)


class RowStepper(Stepper):
    """Descent on single dense rows with one score each, by the shortcut that `Lookahead` explains."""

    estimator: Estimator
    momentum: float
    move: Floats

    def first_score(self, i: int) -> float:
        return self.terms.rows.row(i).times(self.w)

    def take_step(self, t: int, batch: Batch, step: float, score: float) -> tuple[float, float, int]:
        terms, i = self.terms, batch.rows[batch.first]
        terms.prefetch_row(batch.rows, batch.first)
        cost = 1 + self.estimator.refresh_if_due(t, terms, self.w)
        x, following = terms.rows.row(i).entries, terms.rows.row(batch.rows[batch.first + 1]).entries
        weights = Lookahead(self.w, x, following, self.momentum, self.move)
        slope = terms.loss.derivative(score, terms.y[i])
        return self.estimator.descend_on_row(terms, i, slope, step, weights), step, cost


class ClassStepper(Stepper):
    """Plain descent on single dense rows with a score for each class. It never writes the gradient out."""

    estimator: Estimator

    def take_step(self, t: int, batch: Batch, step: float, score: float) -> tuple[float, float, int]:
        terms, estimator, i = self.terms, self.estimator, int(batch.rows[batch.first])
        terms.prefetch_row(batch.rows, batch.first)
        cost = 1 + estimator.refresh_if_due(t, terms, self.w)
        terms.slope_row(i, self.w, terms.scores)
        x, keep = terms.rows.row(i).entries, 1 - step * estimator.shrinkage(terms, i)
        for k in range(terms.loss.width()):
            first, push = np.uint64(k * len(x)), step * estimator.innovation(terms, i, k, terms.scores[k])
            w = self.w[first:]
            for j in range(len(x)):
                w[j] = keep * w[j] - step * estimator.stored_mean(first + np.uint64(j)) - push * x[j]
            estimator.store(terms, i, k, terms.scores[k])
        return 0.0, step, cost
