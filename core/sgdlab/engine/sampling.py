"""Which rows each step sees, and what that does to smoothness and noise.

The k-th draw is a hash of the seed and k, so a run depends on neither its chunks nor NumPy's generators.
"""

from typing import Any

import numpy as np

from sgdlab.arrays import Floats, RowNumbers, read_only
from sgdlab.compiling import Kernel, inlined
from sgdlab.problems.problem import Problem

WITH_REPLACEMENT = ("iid", "importance")
_NEVER = 2**62


def expected_smoothness(problem: Problem, sampling: str, batch: int) -> float:
    """𝓛: L_max for single uniform draws, falling towards L as the batch grows."""
    single = float(problem.row_smoothness.mean()) if sampling == "importance" else problem.L_max
    share = _variance_share(problem.n, sampling, batch)
    return single if share == 1 else (1 - share) * problem.L + share * single


def gradient_noise(problem: Problem, sampling: str, batch: int) -> float:
    """The variance of the gradient estimate at w*."""
    noise = problem.row_noise * row_weights(problem, sampling) if sampling == "importance" else problem.row_noise
    return float(noise.mean()) * _variance_share(problem.n, sampling, batch)


def _variance_share(n: int, sampling: str, batch: int) -> float:
    if sampling in WITH_REPLACEMENT:
        return 1 / batch
    return (n - batch) / (batch * (n - 1)) if n > 1 else 0.0


def row_weights(problem: Problem, sampling: str) -> Floats:
    """1/(n p_i) under importance sampling; empty where all rows weigh the same."""
    if sampling != "importance":
        return read_only(np.empty(0))
    smoothness = problem.row_smoothness
    return read_only(np.divide(smoothness.mean(), smoothness, out=np.zeros(problem.n), where=smoothness > 0))


class Sampler:
    """Hands out the row numbers of one run, in order."""

    def __init__(self, problem: Problem, sampling: str, batch: int, seed: int) -> None:
        self.sampling, self.seed, self.n, self.drawn = sampling, seed, problem.n, 0
        if sampling == "importance":
            self.cumulative = np.cumsum(problem.row_smoothness)
            self.cumulative /= self.cumulative[-1]
            self.guide = np.searchsorted(self.cumulative, np.arange(self.n) / self.n).astype(np.uint32)
        elif sampling != "iid":
            self.order = np.arange(self.n, dtype=np.uint32)
            self.period = batch if sampling == "subset" else self.n
            self.shuffle_until = {"cyclic": 0, "shuffle-once": self.n}.get(sampling, _NEVER)
        self.upcoming = np.empty(1, np.uint32)
        self._fill(self.upcoming)

    def draw(self, count: int) -> RowNumbers:
        return self.draw_and_peek(count)[:-1]

    def draw_and_peek(self, count: int) -> RowNumbers:
        """The next `count` rows, followed by the one that the next draw starts with."""
        rows = np.empty(count + 1, np.uint32)
        rows[0] = self.upcoming[0]
        self._fill(rows[1:])
        self.upcoming[0] = rows[-1]
        return rows

    def _fill(self, rows: RowNumbers) -> None:
        if self.sampling == "iid":
            _draw_uniform(self.seed, self.drawn, self.n, rows)
        elif self.sampling == "importance":
            _draw_weighted(self.seed, self.drawn, self.cumulative, self.guide, rows)
        else:
            _deal(self.seed, self.drawn, self.order, self.period, self.shuffle_until, rows)
        self.drawn += len(rows)


@inlined
def _mix(x: Any) -> Any:
    """The output function of SplitMix64."""
    x = (x ^ (x >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    x = (x ^ (x >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return x ^ (x >> np.uint64(31))


@inlined
def _uniform(seed: int, k: int) -> float:
    """The k-th number in [0, 1) of this seed's stream."""
    bits = _mix(_mix(np.uint64(seed + 1)) + np.uint64(k) * np.uint64(0x9E3779B97F4A7C15))
    return np.int64(bits >> np.uint64(12)) * 2.0**-52


@Kernel
def _draw_uniform(seed: int, drawn: int, n: int, rows: RowNumbers) -> None:
    for k in range(len(rows)):
        rows[k] = int(_uniform(seed, drawn + k) * n)


@Kernel
def _draw_weighted(seed: int, drawn: int, cumulative: Floats, guide: RowNumbers, rows: RowNumbers) -> None:
    """Inverts the distribution function; `guide` starts each search next to its answer."""
    for k in range(len(rows)):
        u = _uniform(seed, drawn + k)
        i = int(guide[int(u * len(guide))])
        while cumulative[i] <= u:
            i += 1
        rows[k] = i


@Kernel
def _deal(seed: int, drawn: int, order: RowNumbers, period: int, shuffle_until: int, rows: RowNumbers) -> None:
    """Fisher–Yates, one card at a time; the cards go back into the deck every `period` draws."""
    done = 0
    while done < len(rows):
        place = (drawn + done) % period
        dealt, deck = rows[done : done + period - place], order[place:]
        if drawn + done < shuffle_until:  # it is never reached within a period
            for k in range(len(dealt)):  # apart from the swaps, so that it vectorises
                dealt[k] = k + int(_uniform(seed, drawn + done + k) * (len(deck) - k))
            for k in range(len(dealt)):
                other = dealt[k]
                deck[k], deck[other] = deck[other], deck[k]
        for k in range(len(dealt)):
            dealt[k] = deck[k]
        done += len(dealt)
