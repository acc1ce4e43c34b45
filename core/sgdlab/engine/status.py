"""Why a run ended, and the tests that decide it."""

from enum import StrEnum

import numpy as np

from sgdlab.arrays import Floats
from sgdlab.problems.problem import Problem
from sgdlab.settings import RunSettings

BLOW_UP = 1e10


class Status(StrEnum):
    CONVERGED = "converged"  # ‖∇f‖ ≤ tol_grad, or the method stopped by itself where ‖∇f‖ is about 0
    STALLED = "stalled"  # the estimate moved by at most tol_change in an epoch of steps
    FINISHED = "finished"  # the budget is spent
    DIVERGED = "diverged"  # w is not finite, or f(w) > 1e10 f(w₀)
    RUNNING = "running"  # only for a look at a run in progress


def is_stationary(problem: Problem, w: Floats) -> bool:
    """Whether a method that stopped by itself at `w` has converged, on the scale of the problem's own start."""
    here, usual = problem.stationarity(np.array([w, problem.start()]))
    return bool(here <= 1e-5 * usual)


class Judge:
    """Tests a block of recorded points at once, and finds the first that ends the run."""

    def __init__(self, problem: Problem, run: RunSettings, w0: Floats) -> None:
        self.problem, self.run, self.previous = problem, run, w0
        at_zero = problem.value_at_zero
        at_start = problem.objective.value_at(w0) if w0.any() else at_zero
        # From an exact solution f(w₀) = 0, and rounding error must not count as divergence.
        self.ceiling = BLOW_UP * max(at_start, 1e-20 * at_zero, 1e-300)
        # f(w) ≤ 2f(0) + L_max‖w‖², so inside this ball f needs no evaluating. With no L_max, stay near the start.
        self.safe = (self.ceiling - 2 * at_zero) / max(problem.L_max, 1e-300) if problem.smooth else 100 * (w0 @ w0)

    def first_ending(self, iterates: Floats, estimates: Floats, on_interval: int) -> tuple[int, Status] | None:
        """Only the first `on_interval` points lie a whole interval after their predecessors."""
        if not len(iterates):
            return None
        endings = []
        with np.errstate(all="ignore"):
            suspects = np.flatnonzero(~(np.einsum("kj,kj->k", iterates, iterates) < self.safe))
            if len(suspects):
                endings.append(
                    (suspects[~(self.problem.objective.values(iterates[suspects]) <= self.ceiling)], Status.DIVERGED)
                )
            if self.run.tol_grad is not None:
                norms = self.problem.stationarity(estimates)
                endings.append((np.flatnonzero(norms <= self.run.tol_grad), Status.CONVERGED))
            if self.run.tol_change is not None:
                moves = np.linalg.norm(np.diff(estimates[:on_interval], axis=0, prepend=self.previous[None]), axis=1)
                endings.append((np.flatnonzero(moves <= self.run.tol_change), Status.STALLED))
                self.previous = estimates[-1]
        found = [(int(places[0]), status) for places, status in endings if len(places)]
        return min(found, key=lambda ending: ending[0], default=None)
