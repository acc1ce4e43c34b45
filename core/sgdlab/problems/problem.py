"""A regularised regression problem and its constants."""

import math
from typing import Any, cast

import numpy as np

from sgdlab.arrays import Floats, read_only
from sgdlab.data.dataset import Dataset, weights
from sgdlab.data.streams import Stream, generator
from sgdlab.display import Displayed
from sgdlab.errors import InputError
from sgdlab.lazy import lazy
from sgdlab.problems.objective import Objective
from sgdlab.problems.optimum import EPS, Factors, factorise, least_squares_optimum, self_concordant_optimum
from sgdlab.problems.registry import MODELS, ModelSettings


class Problem(Displayed):
    """Minimise f(w) = (1/n) Σ f_i(w), where f_i(w) = ℓ(x_iᵀw, y_i) + λ‖w‖²/2. Constants are computed on first use.

    `model` defaults to the one that the data were prepared for, else to logistic; `lam` defaults to 1/√n.
    """

    def __init__(
        self, data: Dataset, model: str | None = None, lam: float | str | None = None, **settings: Any
    ) -> None:
        if not isinstance(data, Dataset):
            raise InputError(f"data is a {type(data).__name__}: wrap arrays as sgdlab.Dataset(X, y).")
        model = (data.model or ModelSettings.model) if model is None else model
        self.settings = chosen = ModelSettings.of(settings | {"model": model, "lam": lam})
        self.data, self.model, self.n, self.d = data, chosen.model, data.n, data.d
        symbols: dict[Any, Any] = {None: 1 / math.sqrt(data.n), "1/n": 1 / data.n}
        self.lam: float = symbols[chosen.lam] if chosen.lam in symbols else cast(float, chosen.lam)
        self.loss = MODELS[self.model].filled(vars(chosen))
        self.X, self.y = data.X, self.loss.encode(data.y)

    def __repr__(self) -> str:
        return f"Problem({self.model}, n={self.n}, d={self.d}, lam={self.lam:.4g})"

    @property
    def quadratic(self) -> bool:
        return self.loss.least_curvature == self.loss.most_curvature

    def start(self, w0: Any = None) -> Floats:
        return np.zeros(self.d) if w0 is None else weights("w0", w0, self.d).copy()

    @lazy
    def value_at_zero(self) -> float:
        return self.loss.at_zero(self.y)

    def stationarity(self, W: Floats) -> Floats:
        """At each row of W, a size that is 0 only at a minimiser: ‖∇f‖."""
        return np.hypot.reduce(self.objective.gradients(W), axis=1)

    @property
    def objective(self) -> Objective:
        return Objective(self.loss, read_only(self.X), read_only(self.y), self.lam)

    @lazy
    def holdout(self) -> Objective:
        """The unpenalised loss on held-out rows, where there are any."""
        rows = self.data.holdout
        assert rows is not None
        y = self.loss.encode(np.concatenate([self.data.y, rows.y]))[self.n :]  # together, so the labels agree
        return Objective(self.loss, rows.X, y, 0.0)

    def value(self, w: Any) -> float:
        return self.objective.value_at(weights("w", w, self.d))

    def gradient(self, w: Any) -> Floats:
        return self.objective.gradient_at(weights("w", w, self.d))

    def hessian(self, w: Any) -> Floats:
        return self.objective.hessian_at(weights("w", w, self.d))

    def row_value(self, w: Any, i: Any) -> Any:
        """f_i(w), for one row number or an array of them."""
        w = weights("w", w, self.d)
        return self.loss.loss_at(self.X[i] @ w, self.y[i]) + 0.5 * self.lam * (w @ w)

    def row_gradient(self, w: Any, i: Any) -> Floats:
        """∇f_i(w), for one row number or an array of them."""
        w = weights("w", w, self.d)
        return self.loss.derivative(self.X[i] @ w, self.y[i])[..., None] * self.X[i] + self.lam * w

    @lazy
    def row_smoothness(self) -> Floats:
        """L_i, the smoothness of each f_i."""
        return self.loss.most_curvature * self.data.squared_norms + self.lam

    @lazy
    def L_max(self) -> float:
        return float(self.row_smoothness.max())

    @lazy
    def L(self) -> float:
        gram = self.X.T @ self.X if self.d <= self.n else self.X @ self.X.T
        return float(self.loss.most_curvature * np.linalg.eigvalsh(gram)[-1] / self.n + self.lam)

    @lazy
    def mu(self) -> float:
        if not self.loss.least_curvature or self.d > self.n or len(self.factors.singular) < self.d:
            return self.lam
        return float(self.loss.least_curvature * self.factors.singular[-1] ** 2 / self.n + self.lam)

    @property
    def kappa(self) -> float:
        return self.L_max / self.mu if self.mu else math.inf

    @property
    def t_star(self) -> float:
        """The step at which the switch schedule starts to shrink, for single rows; infinite where μ = 0."""
        return switch_time(self.L_max, self.mu)

    @lazy
    def factors(self) -> Factors:
        return factorise(self.X, self.y)

    @lazy
    def w_star(self) -> Floats:
        if self.quadratic:
            return read_only(least_squares_optimum(self.objective, self.factors))
        return read_only(self_concordant_optimum(self.objective))

    @lazy
    def f_star(self) -> float:
        return float(self.objective.values(self.w_star[None])[0])

    @lazy
    def certificate(self) -> float:
        """‖∇f(w*)‖: how exact the reference optimum is."""
        return float(self.stationarity(self.w_star[None])[0])

    @lazy
    def row_noise(self) -> Floats:
        """‖∇f_i(w*)‖² for each row."""
        w, z = self.w_star, self.X @ self.w_star
        slopes = self.loss.derivative(z, self.y)
        return np.maximum(slopes**2 * self.data.squared_norms + 2 * self.lam * slopes * z + self.lam**2 * (w @ w), 0)

    @lazy
    def sigma2(self) -> float:
        """σ², the gradient noise at the optimum."""
        return float(self.row_noise.mean())

    def gaps(self, W: Floats) -> Floats:
        """f − f* at each row of W, never below `gap_floor`."""
        if self.quadratic:  # ½ eᵀHe has no cancellation and never touches the rows
            errors = W - self.w_star
            fitted = errors @ self.factors.directions.T * self.factors.singular
            gaps = 0.5 * ((fitted**2).sum(axis=1) / self.n + self.lam * (errors**2).sum(axis=1))
        else:
            gaps = self.objective.values(W) - self.f_star
        return np.maximum(gaps, self.gap_floor)

    @lazy
    def gap_floor(self) -> float:
        """Gaps below this are rounding error."""
        if self.quadratic:
            return (64 * EPS) ** 2 * (self.value_at_zero or 1.0)
        return 8 * EPS * 2.0 ** math.frexp(self.value_at_zero)[1]

    def check_gradient(self, w: Any = None, seed: int = 0) -> float:
        """The relative error between ∇f and central differences, at `w` or a random point. Expect about 1e-10."""
        rng = generator(seed, Stream.GRADIENT_CHECK)
        sizes = np.sqrt(np.einsum("ij,ij->j", self.X, self.X) / self.n + self.lam)
        units = 1 / np.where(sizes > 0, sizes, 1.0)
        w = units * rng.standard_normal(self.d) / math.sqrt(self.d) if w is None else weights("w", w, self.d)
        # A quadratic has no truncation error, so its differences can be as wide as the targets are large.
        width = (math.sqrt(self.value(w)) or 1.0) if self.quadratic else 1e-5
        moves = width * units * rng.standard_normal((16, self.d)) / math.sqrt(self.d)
        differences = np.array([self.value(w + move) - self.value(w - move) for move in moves]) / 2
        exact = moves @ self.gradient(w)
        return float(np.linalg.norm(differences - exact) / (np.linalg.norm(exact) or 1.0))


def switch_time(smoothness: float, mu: float) -> float:
    """t* = 4⌈𝓛/μ⌉."""
    ratio = smoothness / mu if mu else math.inf
    return 4 * math.ceil(ratio * (1 - 4 * EPS)) if math.isfinite(ratio) else math.inf
