"""The problem as a generator sees it: every question has a price, in single-row gradients."""

import math
from functools import cached_property
from typing import Any

import numpy as np

from sgdlab.arrays import Floats, Ints
from sgdlab.compiling import kernel_for
from sgdlab.data.streams import Stream, generator
from sgdlab.engine.plan import Plan
from sgdlab.engine.sampling import Sampler
from sgdlab.errors import InputError
from sgdlab.methods.parts import Minibatch
from sgdlab.problems.rows import add_scaled, dot
from sgdlab.problems.terms import BLOCK, Batch, Terms
from sgdlab.wording import brief

#: What a method may know of its problem for nothing. The answer, w*, is not among them.
FREE = ("lam", "l1", "L", "L_max", "mu", "linear_minimiser", "constrained")
#: No method comes back from weights this large, so a NaN after them is divergence.
HUGE = 1e50
_DRAWN_AHEAD = 4096
_STEPS_AHEAD = 1024
_INT = np.dtype(np.int64)
_NO_SUCH_ROW = -1.0
_MINIBATCH = Minibatch()


class BudgetSpent(BaseException):
    """Ends a run from inside its generator. It is no Exception, so `except Exception` there lets it pass."""


class Oracle:
    """`rows` may be a draw, a row number or a list of them, and None stands for all. An answer is their mean.

    Under importance sampling each row that is named weighs 1/(n p_i), so that the mean over a draw is unbiased.
    """

    def __init__(self, plan: Plan, seed: int, size: int, limit: float = math.inf) -> None:
        self.n, self.d, self.batch = plan.problem.n, size, plan.batch
        self.t, self.cost, self.last_step = 0, 0, plan.values["step"]
        self.paid = 0  # the cost when the step in hand began
        self.follows_schedule = self.blown_up = False
        self._plan, self._seed, self._terms, self.limit, self._shape = plan, seed, plan.terms, limit, (size,)
        self._drawn: Ints = np.empty(0, _INT)
        self._dealt, self._shapes_from = 0, 0
        self._shapes: list[float] = []
        self._no_losses = np.empty(0)
        # Compiling never counts as running time, so it happens here.
        w = np.zeros(size)
        self._full_gradient = kernel_for(_full_gradient, self._terms)
        if not self._full_gradient.overloads:
            self._full_gradient(self._terms, w, self._no_losses, w.copy())
        if not plan.full_batch:
            _ = self._sampler, self._on_rows

    def value(self, w: Floats, rows: Any = None) -> float:
        w = self._point(w)
        if rows is None:
            self._charge(self.n)
            return float(self._plan.problem.objective.values(w[None])[0])
        rows = self._rows(rows)
        self._charge(len(rows))
        return self._on_rows[1](self._terms, rows, w)

    def gradient(self, w: Floats, rows: Any = None) -> Floats:
        w, gradient = point_of(w, self._shape), np.empty(self.d)
        if rows is None:
            self._charge(self.n)
            size = self._full_gradient(self._terms, w, self._no_losses, gradient)
        else:
            # A draw skips the checks in Python, which would cost as much as the gradient.
            if type(rows) is not np.ndarray or rows.base is not self._drawn or rows.strides != (8,):
                rows = self._rows(rows)
            self._charge(len(rows))
            size = self._on_rows[0](self._terms, rows, w, gradient)
            if size == _NO_SUCH_ROW:
                self.cost -= len(rows)
                return self.gradient(w, self._rows(rows).copy())
        if size > HUGE * HUGE and np.isfinite(w).all():
            self.blown_up = True
        return gradient

    def value_and_gradient(self, w: Floats, rows: Any = None) -> tuple[float, Floats]:
        """Both, for the price of one: they share the scores."""
        if rows is not None:
            before, value = self.cost, self.value(w, rows)
            self.cost = before
            return value, self.gradient(w, rows)
        w, gradient, losses = self._point(w), np.empty(self.d), np.zeros(self.n // BLOCK + 1)
        self._charge(self.n)
        size = self._full_gradient(self._terms, w, losses, gradient)
        self.blown_up |= size > HUGE * HUGE and bool(np.isfinite(w).all())
        return float(losses.sum() / self.n + 0.5 * self._terms.lam * size), gradient

    def hessian(self, w: Floats, rows: Any = None) -> Floats:
        """It costs d gradients for each row."""
        w, objective, weights = self._point(w), self._plan.problem.objective, self._terms.weights
        if rows is None:
            self._charge(self.n * self.d)
            return objective.hessian_at(w)
        rows = self._rows(rows)
        self._charge(len(rows) * self.d)

        def of(some: Any) -> Floats:
            return objective.on_rows(some).hessian_at(w)

        return np.asarray(sum(weights[i] * of([i]) for i in rows)) / len(rows) if len(weights) else of(rows)

    def hessian_product(self, w: Floats, v: Floats) -> Floats:
        """∇²f(w)v, for the price of a gradient."""
        self._charge(self.n)
        return self._plan.problem.objective.hessian_times(self._point(w))(self._point(v))

    def prox(self, v: Floats, step: float) -> Floats:
        """The proximal map of step × the L1 penalty, or the projection. It reads no rows, so it is free."""
        return self._plan.problem.prox(self._point(v), step)

    def draw(self) -> Ints:
        """The next batch of row numbers: those that a built-in method gets with this seed."""
        first = self._dealt
        if first == len(self._drawn):
            first, self._drawn = 0, self._sampler.draw(self.batch * -(-_DRAWN_AHEAD // self.batch)).astype(_INT)
        self._dealt = last = first + self.batch
        return self._drawn[first:last]

    def step(self, size: float) -> float:
        """`size` under the run's schedule. The last one asked for is what the chart of steps shows."""
        if self.t - self._shapes_from >= len(self._shapes):
            self._schedule_ahead()
        self.last_step = size * self._shapes[self.t - self._shapes_from]
        return self.last_step

    @property
    def draws(self) -> int:
        """How many batches have been drawn."""
        return (self._sampler.drawn - 1 - len(self._drawn) + self._dealt) // self.batch

    @cached_property
    def random(self) -> np.random.Generator:
        """For any other chance that a method takes. The seed fixes it."""
        return generator(self._seed, Stream.OPTIMIZER)

    @cached_property
    def _sampler(self) -> Sampler:
        return Sampler(self._plan.problem, self._plan.method.sampling, self.batch, self._seed)

    @cached_property
    def _on_rows(self) -> tuple[Any, Any]:
        """The compiled code itself: finding it from the types of its arguments takes longer than running it."""
        rows, w = np.zeros(1, _INT), np.zeros(self.d)
        return _exact(_rows_gradient, self._terms, rows, w, w), _exact(_rows_value, self._terms, rows, w)

    def _charge(self, price: int) -> None:
        if self.cost + price > self.limit:
            raise BudgetSpent(price)
        self.cost += price

    def _point(self, w: Any) -> Floats:
        return point_of(w, self._shape)

    def _rows(self, rows: Any) -> Ints:
        if isinstance(rows, int | np.integer) and 0 <= rows < self.n:
            return np.array([rows], _INT)
        try:
            chosen = self._all_rows[rows].ravel() if not isinstance(rows, tuple) else self._all_rows[list(rows)]
        except IndexError, TypeError, ValueError:
            chosen = None
        if chosen is None or not len(chosen):
            raise InputError(f"rows must be one or more whole numbers from 0 to {self.n - 1}, and is {brief(rows)}")
        return np.ascontiguousarray(chosen)

    @cached_property
    def _all_rows(self) -> Ints:
        return np.arange(self.n, dtype=_INT)

    def _schedule_ahead(self) -> None:
        """What a step costs is known only from those so far, so the run's length T is judged anew now and then."""
        plan, t = self._plan, self.t
        steps = max(t + 1, plan.budget * t // self.paid if self.paid and plan.budget < math.inf else plan.steps)
        times = np.arange(t, min(2 * t + 1, t + _STEPS_AHEAD, steps), dtype=np.float64)
        self._shapes_from, self._shapes = t, plan.lasting(steps).shapes(times).tolist()
        self.follows_schedule = True


for _name in FREE:
    setattr(Oracle, _name, property(lambda f, name=_name: getattr(f._plan.problem, name)))  # type: ignore[misc]


def point_of(w: Any, shape: tuple[int]) -> Floats:
    """Compiled code checks nothing, so nothing else may reach it."""
    point = np.ascontiguousarray(w, float)
    if point.shape != shape:
        raise InputError(f"f takes a vector of shape {shape} first, and was given {described(w)}")
    return point


def described(value: Any) -> str:
    """What was found where a vector should be."""
    if isinstance(value, np.ndarray) and value.ndim:
        return f"an array of shape {value.shape}"
    if isinstance(value, tuple | list):
        return f"a {type(value).__name__} of {len(value)}"
    return "a single number" if isinstance(value, int | float | np.number) else brief(value)


def _exact(function: Any, terms: Terms, *arrays: Any) -> Any:
    kernel = kernel_for(function, terms)
    return kernel.compile(tuple(map(kernel.typeof_pyval, (terms, *arrays))))


def _full_gradient(terms: Terms, w: Floats, losses: Floats, gradient: Floats) -> float:
    terms.full_pass(w, losses[:0], gradient, losses)
    add_scaled(gradient, terms.lam, w)
    return dot(w, w)


def _rows_gradient(terms: Terms, rows: Any, w: Floats, gradient: Floats) -> float:
    for i in rows:  # a method may have written to its draw
        if not 0 <= i < len(terms.y):
            return _NO_SUCH_ROW
    _MINIBATCH.estimate_into(terms, Batch(rows, 0, len(rows)), w, gradient)
    return dot(w, w) if len(rows) else _NO_SUCH_ROW


def _rows_value(terms: Terms, rows: Any, w: Floats) -> float:
    excess = -1.0  # the penalty is part of f_i, so importance weights apply to it too
    for i in rows:
        excess += terms.row_share(i, len(rows))
    return terms.batch_value(Batch(rows, 0, len(rows)), w) + excess * 0.5 * terms.lam * dot(w, w)
