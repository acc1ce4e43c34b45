"""The problem as a generator sees it: every question has a price, in single-row gradients."""

import itertools
from collections.abc import Iterator

import numpy as np

from sgdlab.arrays import Floats
from sgdlab.compiling import kernel_for
from sgdlab.engine.plan import Plan
from sgdlab.methods.rows import Terms


class Oracle:
    def __init__(self, plan: Plan) -> None:
        self.n, self.d, self.cost, self.last_step = plan.problem.n, plan.problem.d, 0, plan.values["step"]
        self._plan, self._terms, self._slopes = plan, plan.terms, np.empty(self.n)
        self._full_gradient = kernel_for(_full_gradient, plan.terms)
        if not self._full_gradient.overloads:  # compiling never counts as running time
            self._full_gradient(self._terms, np.zeros(self.d), self._slopes, np.empty(self.d))
        self._shapes = self._schedule()
        self._shape = next(self._shapes)

    def value(self, w: Floats) -> float:
        self.cost += self.n
        return float(self._plan.problem.objective.values(w[None])[0])

    def gradient(self, w: Floats) -> Floats:
        self.cost += self.n
        gradient = np.empty(self.d)
        self._full_gradient(self._terms, w, self._slopes, gradient)
        return gradient

    def value_and_gradient(self, w: Floats) -> tuple[float, Floats]:
        """Both, for the price of one: they share the scores."""
        self.cost -= self.n
        return self.value(w), self.gradient(w)

    def step(self, size: float) -> float:
        """`size` under the run's schedule. The last one asked for is what the chart of steps shows."""
        self.last_step = size * self._shape
        return self.last_step

    def end_step(self) -> None:
        self._shape = next(self._shapes, 0.0)

    def _schedule(self) -> Iterator[float]:
        plan = self._plan
        for start, end in itertools.pairwise(itertools.chain(range(0, plan.steps, 1024), [plan.steps])):
            yield from plan.schedule.shape(np.arange(start, end, dtype=np.float64), plan).tolist()


def _full_gradient(terms: Terms, w: Floats, slopes: Floats, gradient: Floats) -> None:
    terms.full_pass(w, slopes, gradient)
    for j in range(len(w)):
        gradient[j] += terms.lam * w[j]
