"""What a request will take, in work and in memory, known before its rows are drawn.

A unit of work is about one multiply-add in a plain loop. `python -m benchmarks estimates` compares these with a clock.
"""

import functools
import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np

from sgdlab.data.dataset import Dataset
from sgdlab.data.simulated import HOLDOUT_ROWS
from sgdlab.engine.plan import POINTS, most_points
from sgdlab.methods.algorithm import Compiled, Stepped
from sgdlab.problems import needs
from sgdlab.problems.metrics import METRICS
from sgdlab.problems.newton import MOST_FACTORISED
from sgdlab.problems.problem import Problem
from sgdlab.problems.registry import ModelSettings
from sgdlab.settings import Method, ProblemSettings

UNITS_A_SECOND = 3e9  # on one core
FILE_WORK = 60  # for each byte that is read or prepared
_BLOCKED = 1 / 6  # the work of a multiply-add in a product of matrices
_CALL = 1e5  # a dozen calls of NumPy


class Cost(NamedTuple):
    work: float
    nbytes: int = 0  # what is kept
    scratch: int = 0  # what is needed only meanwhile

    @property
    def peak(self) -> int:
        return self.nbytes + self.scratch

    def times(self, count: float) -> Cost:
        return Cost(count * self.work, int(count * self.nbytes), self.scratch)


def in_turn(costs: Iterable[Cost]) -> Cost:
    work, nbytes, scratch = zip(*costs, strict=True)
    return Cost(sum(work), sum(nbytes), max(scratch))


@dataclass(frozen=True)
class Costs:
    """`like` has the problem's properties, but may have other rows."""

    like: Problem
    n: int
    entries: int
    held_out: int
    data: Cost

    @classmethod
    def of(cls, problem: Problem) -> Self:
        data = problem.data
        return cls(problem, data.n, data.entries, data.holdout.n if data.holdout else 0, Cost(0, data.nbytes))

    @classmethod
    def of_simulated(cls, settings: ProblemSettings) -> Self:
        n, d = settings.n, settings.d
        model = settings.model_type
        classes = 0 if model.classifies is False else settings.classes if model.many_classes else 2
        like = _miniature(d, classes, tuple((name, getattr(settings, name)) for name in ModelSettings.declared()))
        rows, copies = n + HOLDOUT_ROWS, settings.sort_rows + (settings.spectrum != "correlated")
        passing = 8 * n * (copies * d + min(d, 16) + 3 * classes + 4)
        return cls(
            like,
            n,
            n * d,
            HOLDOUT_ROWS,
            Cost(rows * (d + 2) * (40 + 20 * copies) + 4e4 * d, 8 * rows * (d + 2), passing),
        )

    def under(self, **objective: Any) -> Self:
        """With other penalties."""
        return replace(self, like=self.like.replace(**objective)) if objective else self

    def points(self, repeats: int, epochs: float = math.inf) -> int:
        """Fewer checkpoints where measuring one is slow, and where a summary over seeds is smooth anyway."""
        most = min(POINTS.default if repeats == 1 else 250, 2e9 / (self.n * (self._products + 50)))
        if not self.like.convex:  # measuring a network at one checkpoint takes about as long as an epoch of training
            most = min(most, max(100, 3 * epochs))
        return int(max(40, most))

    def constants(self) -> Cost:
        """Finding L and the reference optimum. How many Newton steps that takes is a guess."""
        like, n, d, size = self.like, self.n, self.like.d, self.like.size
        kept, scores = 8 * (4 * n + 2 * size), self._scores
        if not like.convex:
            return Cost(50 * self._gradient, kept, scores + self._lanczos)
        side = min(n, d)
        if not like.factorisable:
            spectrum = Cost(40 * self._gradient, kept, scores + 1600 * side)
        else:
            spectrum = Cost(self._gram(side) + 0.4 * side**3, kept, scores + 24 * side**2)
        block = min(n, max(4000, 8 * d) + d)
        factors = Cost(
            2 * n * d * (side + 100) * _BLOCKED + 3 * side**2 * d, 8 * side * d, 8 * d * (4 * block + 6 * side)
        )
        parts = [spectrum, *[factors] * (like.factorisable and like.quadratic)]
        if like.direct and like.quadratic:
            return in_turn(parts)
        if like.direct and like.loss.self_concordant:
            step = self._hessian(side)
            if like.lam > 1e-6:
                rotating = Cost(4 * n * d * side * _BLOCKED, 0, 24 * n * d) if d > n else Cost(0)
                return in_turn([*parts, rotating, step.times(6 if d <= 100 else 2), Cost(30 * self._gradient)])
            rotated = step._replace(work=step.work + 0.4 * side**3, scratch=step.scratch + 8 * side * (n + 2 * d))
            return in_turn([*parts, factors._replace(nbytes=0), rotated.times(15)])
        step = self._hessian(size) if size <= MOST_FACTORISED else Cost(30 * self._gradient, 0, scores + 240 * size)
        steps = (8 if like.lam else 20) * (1 if like.smooth else 10) * (5 if like.penalty.constraint.norm else 1)
        return in_turn([*parts, step.times(steps)])

    def run(self, method: Method, epochs: float, points: int, metrics: Iterable[str] = ("gap",)) -> Cost:
        """One seed, with these curves."""
        like, n, size, algorithm = self.like, self.n, self.like.size, method.parts
        steps = epochs if algorithm.full_batch else epochs * n / method.batch
        points, copies = int(min(most_points(points, size), steps + 1)), 1 if method.average_from is None else 2
        kept = 8 * (points * (copies * size + 12) + size + 500)
        passing = 8 * (3 * points * size + 16 * size + n * (4 + 3 * self._width)) + 64 * int(
            min(epochs * n + 2**11, 2**16)
        )
        if not isinstance(algorithm, Stepped):
            stepping = Cost(epochs * self._gradient + steps * _CALL, 0, 16 * size * getattr(method, "memory", 0))
            if needs.few_weights in algorithm.needs:  # a Hessian is charged as an epoch for each weight
                hessian = self._hessian(size)
                stepping = Cost(stepping.work + (1 + epochs / size) * (hessian.work + 2 * size**3), 0, hessian.scratch)
        else:
            row = self._products * (4 if like.data.sparse else 1) + 60 * self._width + 40 * self._units
            stepping = Cost(epochs * n * row + steps * algorithm.step_work(like, method))
            if not isinstance(algorithm, Compiled):  # it may read X by columns
                kept += 12 * self.entries
        measuring = [self.curve(metric, points) for metric in metrics]
        work, _, scratch = in_turn([stepping, *measuring])
        return Cost(work + 10 * _CALL + 20 * points * size, kept, scratch + passing)

    def curve(self, metric: str, points: int) -> Cost:
        like, passes = self.like, METRICS[metric].passes
        if metric == "gap" and like.quadratic and like.direct:
            return Cost(points * like.d * (min(self.n, like.d) * _BLOCKED + 10))
        if metric == "sharpness":  # Lanczos's method, from a good guess
            return Cost(points * 20 * self._gradient, 0, self._scores + self._lanczos)
        rows = self.held_out if needs.held_out_rows in METRICS[metric].needs else self.n
        row = self._products * (2 if like.data.sparse else _BLOCKED / 2) + 10 * self._units
        row += 5 if self._width == 1 and like.convex else 40 * self._width
        scores = min(2**25, 32 * self._width * rows * points, 2**23 + 40 * self._width * rows)
        return Cost(passes * points * rows * row, 0, max(bool(passes) * scores, (passes > 10) * self._scores))

    def spectrum(self, size: int) -> Cost:
        """Every eigenvalue of a Hessian of this size."""
        hessian = self._hessian(size)
        return hessian._replace(work=hessian.work + size**3 / 2)

    @property
    def _width(self) -> int:
        return self.like.loss.width()

    @property
    def _units(self) -> int:
        """Hidden ones."""
        return sum(units for units, _ in self.like.objective.matrices()[:-2:2])

    @property
    def _products(self) -> float:
        """The multiply-adds that score one row."""
        return self._width * self.entries / self.n if self.like.convex else self.like.size

    @property
    def _scores(self) -> int:
        """The bytes that a gradient of all rows passes through."""
        return 8 * self.n * (6 * self._width + 7 * self._units)

    @property
    def _lanczos(self) -> int:
        """The bytes of its basis."""
        size = self.like.size
        return 8 * (min(200 * size, max(20 * size, 2**23)) + 10 * size)

    @property
    def _gradient(self) -> float:
        row = self._products * (6 if self.like.data.sparse else 1.5 if self._width + self._units == 1 else 0.6)
        return self.n * (row + 30 * (self._width + self._units)) + 10 * self.like.size + _CALL

    def _gram(self, side: int) -> float:
        if self.like.data.sparse:
            return 20 * self.entries**2 / self.n + 10 * side**2
        return self.entries * (side * _BLOCKED / 2 + 4)

    def _hessian(self, size: int) -> Cost:
        """One Newton step."""
        side, pairs = size // self._width, self._width * (self._width + 1) / 2
        work = pairs * (self._gram(side) + _CALL) + size**2 * (size * _BLOCKED / 4 + 30) + 4 * self._gradient
        return Cost(work, 0, 40 * size**2 + 8 * min(self.n, 4000) * side + 64 * self.n * self._width)


@functools.lru_cache(maxsize=32)
def _miniature(d: int, classes: int, objective: tuple[tuple[str, object], ...]) -> Problem:
    """A row for each class is enough to ask a problem what it is like."""
    targets = np.arange(classes or 3.0)
    return Problem(Dataset(np.zeros((len(targets), d)), targets, labelled=bool(classes)), **dict(objective))  # type: ignore[arg-type]
