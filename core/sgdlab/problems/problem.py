"""A problem: data, a model and penalties, with the constants that it has."""

import functools
import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any, cast

import numpy as np

from sgdlab.arrays import EPS, Floats, dense, read_only, squared_sums, transposed
from sgdlab.data.dataset import Dataset, as_matrix, weights
from sgdlab.data.streams import Stream, generator
from sgdlab.display import Displayed
from sgdlab.errors import InputError
from sgdlab.lazy import lazy
from sgdlab.problems import needs
from sgdlab.problems.duality import dual_value
from sgdlab.problems.newton import Separable, kinked_optimum, minimise, smooth_optimum
from sgdlab.problems.objective import Objective
from sgdlab.problems.optimum import Factors, factorise, least_squares_optimum, self_concordant_optimum
from sgdlab.problems.penalty import Constraint, Penalty
from sgdlab.problems.registry import CONSTRAINTS, MODELS, ModelSettings
from sgdlab.problems.rows import rows_of
from sgdlab.problems.sharpness import sharpness_along, top_eigenpair


def constant[T](name: str, need: needs.Need) -> Callable[[Callable[[Any], T]], lazy[T]]:
    """Computed once. On a problem that lacks it, asking is an InputError that says why."""

    def declare(compute: Callable[[Any], T]) -> lazy[T]:
        @functools.wraps(compute)
        def checked(problem: Problem) -> T:
            needs.require(problem, name, [need])
            return compute(problem)

        return lazy(checked)

    return declare


class Problem(Displayed):
    """Minimise F(w) = f(w) + h(w), where f is the mean of f_i(w) = loss_i(w) + λ‖w‖²/2, and h is any `l1` penalty and
    `constraint`. Constants are computed on first use.

    `model` defaults to the one that the data were prepared for, else to logistic; `lam` defaults to 1/√n.
    """

    def __init__(
        self, data: Dataset, model: str | None = None, lam: float | str | None = None, **settings: Any
    ) -> None:
        if not isinstance(data, Dataset):
            raise InputError(f"data is a {type(data).__name__}: wrap arrays as sgdlab.Dataset(X, y).")
        model = (data.model or ModelSettings.model) if model is None else model
        given = {name: value for name, value in settings.items() if value is not None}
        self.settings = chosen = ModelSettings.of(given | {"model": model, "lam": lam})
        self.data, self.model, self.n, self.d = data, chosen.model, data.n, data.d
        self.parts = MODELS[self.model].for_data(vars(chosen), data)
        symbols: dict[Any, Any] = {None: self.parts.usual_lam or 1 / math.sqrt(data.n), "1/n": 1 / data.n}
        self.lam: float = symbols[chosen.lam] if chosen.lam in symbols else cast(float, chosen.lam)
        self._targets = self.parts.encode(data.all_targets)
        self.X, self.y = data.X, self._targets[: self.n]
        self.objective: Any = self.parts.objective(self.X, self.y, self.lam)  # f
        self.loss, self.size, self.convex = self.objective.loss, self.objective.size, self.parts.convex
        constraint = CONSTRAINTS[chosen.constraint].filled(vars(chosen))
        active = bool(chosen.l1) or type(constraint) is not Constraint
        self.penalty = Penalty(chosen.l1, constraint, self.d, data.intercept, active)  # h

    def __repr__(self) -> str:
        more = "".join(f", {name}={v!r}" for name, v in self.settings.changed().items() if name not in ("model", "lam"))
        return f"Problem({self.model}, n={self.n}, d={self.d}, lam={self.lam:.4g}{more})"

    def replace(self, **changes: Any) -> Problem:
        """The same rows, with these settings of the objective changed."""
        return Problem(self.data, **self.settings.values() | changes)

    @property
    def l1(self) -> float:
        return self.penalty.l1

    @property
    def smooth(self) -> bool:
        """Whether it is convex and has an L."""
        return not needs.smooth(self)

    @property
    def quadratic(self) -> bool:
        """Whether f is."""
        return self.convex and self.loss.least_curvature == self.loss.most_curvature

    @property
    def classifies(self) -> bool:
        return bool(self.loss.classifies)

    @lazy
    def classes(self) -> list[Any]:
        """The labels, in the order that `predict` numbers them."""
        return np.unique(self.data.all_targets).tolist() if self.classifies else []

    def start(self, w0: Any = None, seed: int = 0) -> Floats:
        """`w0` within the constraint; or else 0, or a network's weights as the seed draws them."""
        return self.objective.start(seed) if w0 is None else self.prox(self._point(w0, "w0"), 0).copy()

    @lazy
    def value_at_zero(self) -> float:
        return self.loss.at_zero(self.y) if self.convex else self.objective.value_at(np.zeros(self.size))

    @lazy
    def holdout(self) -> Objective:
        """The unpenalised loss on held-out rows, where there are any."""
        assert self.data.holdout is not None
        return replace(self.objective, X=self.data.holdout.X, y=self._targets[self.n :], lam=0.0)

    def value(self, w: Any) -> float:
        """F(w)."""
        w = self._point(w)
        return self.objective.value_at(w) + float(self.penalty.values(w[None])[0])

    def values(self, W: Floats) -> Floats:
        """F at each row of W."""
        return self.objective.values(W) + self.penalty.values(W)

    def gradient(self, w: Any) -> Floats:
        """∇f(w)."""
        return self.objective.gradient_at(self._point(w))

    def hessian(self, w: Any) -> Floats:
        return self.objective.hessian_at(self._point(w))

    def hessian_product(self, w: Any, v: Any) -> Floats:
        return self.objective.hessian_times(self._point(w))(self._point(v, "v"))

    def prox(self, v: Floats, step: float) -> Floats:
        """The w that minimises step·h(w) + ‖w − v‖²/2."""
        return self.penalty.prox(v, step)

    @lazy
    def constrained(self) -> Any:
        """Which weights h applies to: all but an intercept."""
        return read_only(self.penalty.covers(self.size))

    def linear_minimiser(self, gradient: Floats) -> Floats:
        """The s in a bounded set that makes gradient·s least. An intercept gets 0."""
        needs.require(self, "The linear minimiser", [needs.bounded])
        return self.penalty.constraint.vertex(gradient * self.constrained)

    def row_value(self, w: Any, i: Any) -> Any:
        """f_i(w), for one row number or an array of them."""
        return self._by_row(Objective.row_values, w, i)

    def row_gradient(self, w: Any, i: Any) -> Floats:
        """∇f_i(w), for one row number or an array of them."""
        return self._by_row(type(self.objective).row_gradients, w, i)

    def _by_row(self, measure: Callable[[Any, Floats], Floats], w: Any, i: Any) -> Any:
        results = measure(self.objective.on_rows(i if isinstance(i, slice) else np.atleast_1d(i)), self._point(w))
        return results if isinstance(i, slice) or np.ndim(i) else results[0]

    def _point(self, w: Any, name: str = "w") -> Floats:
        return weights(name, w, self.size)

    def scores(self, w: Any, X: Any = None) -> Floats:
        """A row for each score, and a column for each row of X, which defaults to the training rows."""
        if X is None:
            return self.objective.scores(self._point(w))
        X = as_matrix(X)
        if X.shape[1:] != (self.d,):  # compiled code would read and write past the end of a row
            raise InputError(f"X has shape {X.shape}: give a row for each example, with the {self.d} features.")
        return replace(self.objective, X=X, y=np.zeros(X.shape[0])).scores(self._point(w))

    def predict(self, w: Any, X: Any = None) -> Any:
        """For each row, a place in `classes`, or a number in the target's units."""
        scores = self.scores(w, X)
        if self.classifies:
            return scores.argmax(axis=0) if len(scores) > 1 else (scores[0] > 0).astype(int)
        return self.parts.decode(scores[0])

    def stationarity(self, W: Floats) -> Floats:
        """At each row of W, a size that is 0 only at a minimiser: ‖∇f‖, or with h, L‖w − prox(w − ∇f/L)‖."""
        gradients = self.objective.gradients(W)
        if self.penalty.active:
            scale = self.L if self.smooth and self.L else 1.0
            gradients = scale * (W - self.prox(W - gradients / scale, 1 / scale))
        return np.hypot.reduce(gradients, axis=1)

    def sharpness(self, W: Floats) -> Floats:
        """The Hessian's largest eigenvalue at each row of W."""
        return sharpness_along(self.objective, W, 1e-3)

    @constant("L_i", needs.smooth)
    def row_smoothness(self) -> Floats:
        """L_i, the smoothness of each f_i."""
        return self.loss.most_curvature * self.data.squared_norms + self.lam

    @constant("L_max", needs.smooth)
    def L_max(self) -> float:
        return float(self.row_smoothness.max())

    @constant("L", needs.smooth)
    def L(self) -> float:
        return self.loss.most_curvature * self.largest_variance + self.lam

    @lazy
    def largest_variance(self) -> float:
        """The largest eigenvalue of XᵀX/n."""
        X = self.X if self.d <= self.n else self.X.T
        if self.factorisable:
            return float(np.linalg.eigvalsh(dense(X.T @ X))[-1] / self.n)
        guess = generator(0, Stream.PROBES).standard_normal(X.shape[1])
        return top_eigenpair(lambda v: X.T @ (X @ v), guess, 1e-10)[0] / self.n

    @lazy
    def starting_sharpness(self) -> float:
        return float(sharpness_along(self.objective, self.start()[None], 0.03)[0])

    @lazy
    def columns(self) -> Any:
        """X as coordinate descent reads it."""
        return rows_of(transposed(self.X))

    @constant("L_j", needs.smooth)
    def column_smoothness(self) -> Floats:
        return self.loss.most_curvature * squared_sums(self.X, axis=0) / self.n + self.lam

    @constant("μ", needs.convex)
    def mu(self) -> float:
        if not (self.loss.least_curvature and self.factorisable) or self.d > self.n:
            return self.lam
        singular = self.factors.singular
        return (
            float(self.loss.least_curvature * singular[-1] ** 2 / self.n + self.lam)
            if len(singular) == self.d
            else self.lam
        )

    @property
    def kappa(self) -> float:
        return self.L_max / self.mu if self.mu else math.inf

    @property
    def t_star(self) -> float:
        """The step at which the switch schedule starts to shrink, for single rows; infinite where μ = 0."""
        return switch_time(self.L_max, self.mu)

    @constant("The largest useful L1 penalty", needs.convex)
    def l1_max(self) -> float:
        """From this α on, every weight but an intercept is 0 at the optimum."""
        w, limit = np.zeros(self.size), np.where(self.constrained, 0, np.inf)
        if self.data.intercept and self.smooth:
            w = minimise(self.objective, Separable(0 * w, 0 * w, -limit, limit), w)
        return float(np.abs(self.objective.gradient_at(w) * self.constrained).max())

    @property
    def factorisable(self) -> bool:
        return not self.data.sparse or (self.d <= 1000 and self.n * self.d <= 2**25)

    @property
    def direct(self) -> bool:
        return self.factorisable and not self.penalty.active and self.loss.width() == 1

    @lazy
    def factors(self) -> Factors:
        return factorise(self.X, self.y)

    @constant("A known minimiser", needs.convex)
    def _optimum(self) -> tuple[Floats, Floats | None]:
        """With the slopes that prove it, where the loss has a kink."""
        if not self.smooth:
            return kinked_optimum(self.objective, self.penalty)
        if self.direct and self.quadratic:
            return least_squares_optimum(self.objective, self.factors), None
        if self.direct and self.loss.self_concordant:
            return self_concordant_optimum(self.objective), None
        return smooth_optimum(self.objective, self.penalty, np.zeros(self.size)), None

    @lazy
    def w_star(self) -> Floats:
        return read_only(self._optimum[0])

    @lazy
    def f_star(self) -> float:
        return float(self.values(self.w_star[None])[0])

    @lazy
    def certificate(self) -> float:
        """The stationarity at w*: how exact the reference optimum is."""
        w, slopes = self._optimum
        if slopes is None:
            return float(self.stationarity(w[None])[0])
        gradient = self.objective.pulled_back(slopes)[0] / self.n + self.lam * w
        return float(np.linalg.norm(w - self.prox(w - gradient, 1.0)))

    @lazy
    def gap_bound(self) -> float | None:
        """An upper bound on F(w*) − F* for the reference optimum, up to rounding; None where no bound holds."""
        (w, slopes), bounds = self._optimum, []
        if not needs.dual(self):
            slopes = self.objective.slopes(w) if slopes is None else slopes
            bounds.append(max(self.f_star - dual_value(self.objective, self.penalty, slopes), 0.0))
        if self.smooth and self.mu and self.penalty.constraint.separable:
            g = Separable.part_of(self.penalty, self.size).shortest_subgradient(self.objective.gradient_at(w), w)
            bounds.append(float(g @ g) / (2 * self.mu))
        return min(bounds, default=None)

    @constant("σ²", needs.smooth)
    def row_noise(self) -> Floats:
        """‖∇f_i(w*)‖² for each row."""
        w = self.w_star
        scores, slopes = self.objective.scores(w), self.objective.slopes(w)
        of_loss = (slopes**2 * self.data.squared_norms + 2 * self.lam * slopes * scores).sum(axis=0)
        return np.maximum(of_loss + self.lam**2 * (w @ w), 0)

    @lazy
    def sigma2(self) -> float:
        """σ², the gradient noise at the optimum."""
        return float(self.row_noise.mean())

    def gaps(self, W: Floats) -> Floats:
        """F − F* at each row of W, never below `gap_floor`."""
        if self.quadratic and self.direct:  # ½ eᵀHe has no cancellation and never touches the rows
            errors = W - self.w_star
            fitted = errors @ self.factors.directions.T * self.factors.singular
            gaps = 0.5 * ((fitted**2).sum(axis=1) / self.n + self.lam * (errors**2).sum(axis=1))
        else:
            gaps = -self.f_star + self.values(W)
        return np.maximum(gaps, self.gap_floor)

    @lazy
    def gap_floor(self) -> float:
        """Gaps below this are rounding error, or the reference optimum's own."""
        if self.quadratic and self.direct:
            return (64 * EPS) ** 2 * (self.value_at_zero or 1.0)
        doubt = self.gap_bound if self.convex and not self.smooth else None
        return max(8 * EPS * 2.0 ** math.frexp(self.value_at_zero)[1], doubt or 0.0)

    def check_gradient(self, w: Any = None, seed: int = 0) -> float:
        """The relative error between ∇f and central differences, at `w` or a random point. Expect about 1e-10."""
        rng, f, units = generator(seed, Stream.PROBES), self.objective.value_at, np.ones(self.size)
        if self.convex:
            sizes = np.sqrt(squared_sums(self.X, axis=0) / self.n + self.lam)
            units = np.tile(1 / np.where(sizes > 0, sizes, 1.0), self.loss.width())
        w = units * rng.standard_normal(self.size) / math.sqrt(self.d) if w is None else self._point(w)
        # A quadratic has no truncation error, so its differences can be as wide as the targets are large.
        width = (math.sqrt(f(w)) or 1.0) if self.quadratic else 1e-5
        moves = width * units * rng.standard_normal((16, self.size)) / math.sqrt(self.size)
        differences = np.array([f(w + move) - f(w - move) for move in moves]) / 2
        exact = moves @ self.gradient(w)
        return float(np.linalg.norm(differences - exact) / (np.linalg.norm(exact) or 1.0))


def switch_time(smoothness: float, mu: float) -> float:
    """t* = 4⌈𝓛/μ⌉."""
    ratio = smoothness / mu if mu else math.inf
    return 4 * math.ceil(ratio * (1 - 4 * EPS)) if math.isfinite(ratio) else math.inf
