"""The largest eigenvalue of a symmetric matrix that is known only by its products."""

import numpy as np
lazy from scipy import linalg

from sgdlab import interrupts
from sgdlab.arrays import Floats
from sgdlab.data.streams import Stream, generator
from sgdlab.problems.objective import Objective, Product


def top_eigenpair(times: Product, guess: Floats, tolerance: float) -> tuple[float, Floats]:
    """Lanczos's method. Unlike ARPACK, it stops after a few products where the guess is good."""
    basis = np.empty((min(len(guess), 200, max(20, 2**23 // len(guess))), len(guess)))
    basis[0] = guess / np.linalg.norm(guess)
    diagonal: list[float] = []
    beside: list[float] = []
    for count in range(1, len(basis) + 1):
        interrupts.check()
        known, product = basis[:count], times(basis[count - 1])
        if not np.isfinite(product).all():
            return np.inf, guess
        diagonal.append(product @ known[-1])
        for _ in range(2):  # once leaves rounding error that grows
            product = product - (known @ product) @ known
        values, vectors = linalg.eigh_tridiagonal(diagonal, beside)
        beside.append(float(np.linalg.norm(product)))
        if count == len(basis) or beside[-1] * abs(vectors[-1, -1]) <= tolerance * np.abs(values).max():
            break
        basis[count] = product / beside[-1]
    return float(values[-1]), vectors[:, -1] @ known


def sharpness_along(objective: Objective, W: Floats, tolerance: float) -> Floats:
    """Each search starts near the last one's answer."""
    noise, top = generator(0, Stream.PROBES), np.zeros(objective.size)
    values = np.empty(len(W))
    for place, w in enumerate(W):
        guess = top + 0.3 * noise.standard_normal(len(w)) / np.sqrt(len(w))
        values[place], top = top_eigenpair(objective.hessian_times(w), guess, tolerance)
    return values
