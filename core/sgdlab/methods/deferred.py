"""Descent on single sparse rows. A weight that the row lacks is brought up to date only when it is next needed.

Left alone, a weight follows w ← soft(keep·w − γm, γα), where m is its entry in the estimator's stored mean. Write
w = scale·v, with scale the product of the keeps so far. Then v moves at the constant rate m ± α on a clock that adds
γ/scale each step, and changes its rate only at 0. Running sums over the same clock give its part in an average.

With neither α nor an average, no weight needs a time of its own: store v + m·clock, which is constant between visits.
"""

from typing import Any, Self

import numpy as np

from sgdlab.arrays import Floats, Ints, RowNumbers
from sgdlab.methods.parts import Estimator
from sgdlab.methods.steppers import Stepper
from sgdlab.problems.penalty import Penalty, soft
from sgdlab.problems.terms import Batch

_SHARP_SHRINK = 1e-3  # a step that keeps less of w than this is taken on every weight at once


class DeferredStepper(Stepper):
    """`w` holds v. Times count the steps since every weight was last brought up to date."""

    estimator: Estimator
    penalty: Penalty
    averaging: bool
    timed: bool  # with α or an average
    scale: Floats  # one number
    now: Ints  # one number
    since: RowNumbers  # the time of each v
    clock: Floats  # at each time
    mass: Floats  # the sum of weight·scale before each time
    moment: Floats  # the sum of weight·scale·clock before each time

    @classmethod
    def begin(cls, plan: Any, w: Floats, estimator: Estimator) -> Self:
        penalty, averaging = plan.problem.penalty, plan.average_start is not None
        timed = bool(averaging or penalty.l1)
        return cls(
            w, np.zeros(len(w)), plan.terms, estimator, penalty, averaging, timed, np.ones(1),
            np.zeros(1, np.int64), np.zeros(len(w), np.uint32), *np.zeros((3, max(4096, len(w) // 8))),
        )  # fmt: skip

    def weights_touched(self) -> float:
        return 4 * self.terms.loss.width() * (1 + len(self.terms.rows.entries) / len(self.terms.y))  # type: ignore[union-attr]

    def take_step(self, t: int, batch: Batch, step: float, score: float) -> tuple[float, float, int]:
        terms, estimator, i = self.terms, self.estimator, int(batch.rows[batch.first])
        terms.prefetch_row(batch.rows, batch.first)
        keep, slopes = 1 - step * estimator.shrinkage(terms, i), terms.scores
        # The sums of an average lose as many digits as the scale has lost.
        worn = self.now[0] + 2 == len(self.clock) or self.scale[0] < (1e-5 if self.averaging else 1e-100)
        if worn or keep < _SHARP_SHRINK or estimator.is_due(t):
            self.update_all()
        cost = 1 + estimator.refresh_if_due(t, terms, self.w)
        for k in range(terms.loss.width()):
            slopes[k] = self.scale[0] * self.updated_score(i, k)
        terms.loss.to_slopes(slopes, terms.y[i : i + 1])
        self.tick(keep, step)
        for k in range(terms.loss.width()):
            self.move_row(i, k, step / self.scale[0], slopes[k])
            estimator.store(terms, i, k, slopes[k])
        return 0.0, step, cost

    def updated_score(self, i: int, k: int) -> float:
        row, first, score = self.terms.rows.row(i), np.uint64(k * self.penalty.d), 0.0
        if not self.timed:
            clock = self.clock[self.now[0]]
            for place in range(len(row.entries)):
                j = first + row.column_of(place)
                score += row.entries[place] * (self.w[j] - clock * self.estimator.stored_mean(j))
            return score
        for place in range(len(row.entries)):
            j = first + row.column_of(place)
            self.w[j], summed = self.caught_up(j, self.penalty.l1_of(row.column_of(place)))
            score += row.entries[place] * self.w[j]
            if self.averaging:
                self.total[j] += summed
        return score

    def tick(self, keep: float, step: float) -> None:
        if keep < _SHARP_SHRINK:
            for j in range(len(self.w)):
                self.w[j] *= keep
        else:
            self.scale[0] *= keep
        self.now[0] = now = self.now[0] + 1
        self.clock[now] = self.clock[now - 1] + step / self.scale[0]
        self.mass[now + 1], self.moment[now + 1] = self.mass[now], self.moment[now]

    def move_row(self, i: int, k: int, length: float, slope: float) -> None:
        terms, first, now = self.terms, np.uint64(k * self.penalty.d), self.now[0]
        row, innovation = terms.rows.row(i), self.estimator.innovation(terms, i, k, slope)
        if not self.timed:
            change = self.estimator.mean_change(terms, i, k, slope)
            terms.add_row(self.w, i, k, self.clock[now] * change - length * innovation)
            return
        for place in range(len(row.entries)):
            j, l1 = first + row.column_of(place), self.penalty.l1_of(row.column_of(place))
            v = self.w[j] - length * (self.estimator.stored_mean(j) + innovation * row.entries[place])
            self.w[j], self.since[j] = soft(v, length * l1) if l1 else v, now

    def caught_up(self, j: int, l1: float) -> tuple[float, float]:
        """v as it is now, and what its weight has added to the average's sum from its own time until now."""
        v, mean, clock = self.w[j], self.estimator.stored_mean(j), self.clock
        then, now = int(self.since[j]), self.now[0]
        if not l1:
            return v - mean * (clock[now] - clock[then]), self.summed_along(v, mean, then, now)
        summed = 0.0
        while v or abs(mean) > l1:
            side = 1.0 if v > 0 or (v == 0 and mean < 0) else -1.0
            rate = mean + side * l1
            end = v - rate * (clock[now] - clock[then])
            if then == now or not end * side <= 0:
                return end, summed + self.summed_along(v, rate, then, now)
            if abs(mean) <= l1 and not self.averaging:
                break
            last, crossed = then, now  # bisect for the step that reaches 0, and take that one as it is written
            while crossed - last > 1:
                middle = (last + crossed) // 2
                before = (v - rate * (clock[middle] - clock[then])) * side > 0
                last, crossed = (middle, crossed) if before else (last, middle)
            summed += self.summed_along(v, rate, then, last)
            length = clock[crossed] - clock[last]
            v, then = soft(v - rate * (clock[last] - clock[then]) - length * mean, length * l1), crossed
        return 0.0, summed

    def summed_along(self, v: float, rate: float, first: int, last: int) -> float:
        if not self.averaging:
            return 0.0
        mass = self.mass[last + 1] - self.mass[first]
        return v * mass - rate * (self.moment[last + 1] - self.moment[first] - self.clock[first] * mass)

    def update_all(self) -> None:
        self.bring_up_to_date(self.w, self.total)
        for j in range(len(self.since) * self.timed):
            self.since[j] = 0
        self.scale[0], self.now[0], self.mass[1], self.moment[1] = 1.0, 0, 0.0, 0.0

    def accumulate(self, weight: float) -> None:
        now = self.now[0]
        self.mass[now + 1] += weight * self.scale[0]
        self.moment[now + 1] += weight * self.scale[0] * self.clock[now]

    def report(self, iterate: Floats, estimate: Floats, mass: float) -> None:
        """It changes nothing, so a run does not depend on where it is looked at."""
        self.bring_up_to_date(iterate, estimate)
        for j in range(len(iterate) * self.averaging):
            estimate[j] = estimate[j] / mass if mass else iterate[j]

    def bring_up_to_date(self, w: Floats, total: Floats) -> None:
        """Writes the weights as they are now, and the sums of their average if there is one."""
        scale, clock = self.scale[0], self.clock[self.now[0]]
        if not self.timed:
            for j in range(len(w)):
                w[j] = scale * (self.w[j] - clock * self.estimator.stored_mean(j))
            return
        for k in range(self.terms.loss.width()):
            for column in range(self.penalty.d):
                j = k * self.penalty.d + column
                v, summed = self.caught_up(j, self.penalty.l1_of(column))
                total[j] = self.total[j] + summed
                w[j] = scale * v  # last, for with no average the two may be one array
