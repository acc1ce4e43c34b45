"""One method's walk over a surface, by the solvers' own update rules and searches."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

import numpy as np

from sgdlab.arrays import Floats
from sgdlab.engine.oracle import BudgetSpent
from sgdlab.engine.slips import Witness
from sgdlab.engine.status import BLOW_UP
from sgdlab.errors import Slip
from sgdlab.landscape.oracle import SurfaceOracle, Trial
from sgdlab.landscape.racers import method_for, points_of, refusal_of, region_of, sign_of
from sgdlab.landscape.surfaces.critical import CriticalPoint, critical_point_near, falls_for_ever
from sgdlab.landscape.surfaces.region import Region
from sgdlab.landscape.surfaces.surface import Point, Surface
from sgdlab.methods.line_search import Search
from sgdlab.settings import Method
from sgdlab.settings.landscape import LandscapeSettings, Racer, label_of
from sgdlab.wording import counted


class Ending(StrEnum):
    CONVERGED = "converged"  # ‖∇f‖ ≤ stop_gradient
    STALLED = "stalled"  # a step moved by at most stop_change
    FINISHED = "finished"  # the steps are spent
    DIVERGED = "diverged"  # f got far worse than anywhere on the map
    UNBOUNDED = "unbounded"  # f gets better without limit
    UNDEFINED = "undefined"  # f or its gradient has no value at the next point
    STOPPED = "stopped"  # the method ended by itself
    REFUSED = "refused"  # it cannot run here, or its code has a slip


_VERBS = {Ending.CONVERGED: "converged in", Ending.STALLED: "stopped changing after", Ending.STOPPED: "stopped after"}


@dataclass(frozen=True, repr=False)
class Trajectory:
    """`points`, `values` and `gradients` have a row for each point; the other arrays, for each step between two."""

    racer: Racer
    method: Method
    points: Floats
    values: Floats
    gradients: Floats  # exact, of f
    steps: Floats  # γ
    directions: Floats  # the g in the rule: of −f when maximising, with noise, and for Nesterov taken ahead
    noise: Floats  # the part of g that is noise
    trials: list[list[Trial]]  # what a line search tried
    status: Ending
    critical: CriticalPoint | None  # the critical point that it ended at or near
    outside: Point | None  # where it could not go
    evaluations: int  # of f, its gradient or its Hessian
    refusal: str = ""
    place: str | None = None  # where it ended, with respect to the constraint set

    @property
    def label(self) -> str:
        return label_of(self.racer)

    @property
    def gradient_norms(self) -> Floats:
        return np.hypot(*self.gradients.T)

    def table(self) -> dict[str, Any]:
        """Columns, with a row for each point. `step` is the γ that leaves it."""
        (x, y), (df_dx, df_dy) = self.points.T, self.gradients.T
        columns = {"t": np.arange(len(x)), "x": x, "y": y, "f": self.values, "df_dx": df_dx, "df_dy": df_dy}
        columns |= {"gradient_norm": self.gradient_norms, "step": np.append(self.steps, np.nan)}
        if self.noise.any() or self.racer == "nesterov":
            columns["g_x"], columns["g_y"] = np.vstack([self.directions, [np.nan, np.nan]]).T
        return columns

    @property
    def outcome(self) -> str:
        """What happened, as the end of a sentence that starts with the label."""
        count, end = counted(len(self.steps), "step"), written(self.points[-1], 5)
        if self.refusal:
            return f"cannot run. {self.refusal.removesuffix('.')}"
        if self.outside:
            return f"stopped after {count}: f or its gradient is undefined at {written(self.outside)}"
        if self.status is Ending.UNBOUNDED:
            return f"found f unbounded: it is {self.values[-1]:.3g} after {count}, and does not level off"
        if self.status is Ending.DIVERGED:
            return f"diverged after {count}: try a smaller step"
        verb = _VERBS.get(self.status, "used all")
        if self.place and self.critical is None:
            return f"{verb} {count}, ending {self.place}, {end}"
        if self.critical is None:
            return f"{verb} {count}, ending at {end}; no critical point is near"
        x, y, _, kind, (low, high) = self.critical
        name = "a critical point" if kind == "inconclusive" else f"a {kind}"
        doubt = ", so the test is inconclusive" if kind == "inconclusive" else ""
        test = "no Hessian" if math.isnan(low) else f"eigenvalues {low:.3g} and {high:.3g}"
        # The end is named too, unless it is the critical point to the digits shown.
        arrived = math.dist(self.points[-1], (x, y)) <= 5e-6 * min(1, np.abs(self.points).max())
        place = "at" if arrived else f"ending at {end}, near"
        return f"{verb} {count}, {place} {name}, {written((x, y))}: {test}{doubt}"

    def __repr__(self) -> str:
        return f"Trajectory({self.label} {self.outcome})"


def written(point: Any, digits: int = 6) -> str:
    return f"({point[0]:.{digits}g}, {point[1]:.{digits}g})"


def walk(
    racer: Racer, surface: Surface, start: Point, settings: LandscapeSettings, noise: Floats, seed: int = 0
) -> Trajectory:
    """Take a step for each row of `noise`, until there is a reason to stop. f must be defined at the start."""
    method, sign, slope_at = method_for(racer, surface, start, settings), sign_of(settings), surface.slope.at
    region = region_of(settings)
    f = SurfaceOracle(surface, region, sign, method.step or math.nan, seed)
    points = points_of(method, f, np.array(start, float))
    points = _watched(points, f, str(method.parts), start) if method.parts.own else points
    searches, evaluations, refusal = isinstance(method.shape, Search), 0, refusal_of(method, f)
    tol_grad, tol_change = (-1 if tol is None else tol for tol in (settings.stop_gradient, settings.stop_change))
    w, (value, fx, fy) = list(start), slope_at(*start)
    far = BLOW_UP * max(abs(value), float(np.abs(surface.samples[2]).max(initial=0)))
    visited, moves, trials = [(*w, value, fx, fy)], [], []
    slope = _projected_slope(region, sign) if region else lambda _, fx, fy: math.hypot(fx, fy)
    status = Ending.REFUSED if refusal else Ending.CONVERGED if slope(w, fx, fy) <= tol_grad else Ending.FINISHED
    outside = None
    with np.errstate(all="ignore"):
        for error in noise:
            if status is not Ending.FINISHED:
                break
            f.begin_step(error)
            try:
                before, w = w, next(points).tolist()
            except StopIteration:
                status = Ending.STOPPED
                break
            except Slip as slip:
                status, refusal = Ending.REFUSED, str(slip)
                break
            if f.undefined_at:
                status, outside = Ending.UNDEFINED, f.undefined_at
                break
            value, fx, fy = slope_at(*w)
            norm = math.hypot(fx, fy)
            if abs(value) > far or not math.isfinite(w[0] + w[1]):
                status = Ending.UNBOUNDED if sign * value < 0 else Ending.DIVERGED
            elif not math.isfinite(value + norm):
                status, outside = Ending.UNDEFINED, (w[0], w[1])
            elif slope(w, fx, fy) <= tol_grad:
                status = Ending.CONVERGED
            elif math.dist(w, before) <= tol_change:
                # Momentum can press a path into a corner for one step, and it leaves at the next.
                status = status if region and math.dist(w, visited[-2:][0][:2]) > tol_change else Ending.STALLED
            if math.isfinite(value + norm + w[0] + w[1]):
                visited.append((*w, value, fx, fy))
                moves.append((f.last_step, *(error * np.nan if f.direction is None else f.direction)))
                trials.append(f.trials if searches else [])
                evaluations = f.cost
    status, critical = _verdict(surface, region, visited[-1], sign, status)
    place = region.place_of(visited[-1][:2]) if region else None
    rows, taken = np.array(visited), np.array(moves).reshape(-1, 3)
    arrays = rows[:, :2], rows[:, 2], rows[:, 3:], taken[:, 0], taken[:, 1:], noise[: len(taken)]
    return Trajectory(racer, method, *arrays, trials, status, critical, outside, evaluations, refusal, place)


def _projected_slope(region: Region, sign: float) -> Callable[[Any, float, float], float]:
    """The length of the projected gradient step, which is 0 where the set blocks every way down."""
    return lambda w, fx, fy: math.dist(w, region.nearest([w[0] - sign * fx, w[1] - sign * fy]))


def _watched(points: Iterator[Floats], f: SurfaceOracle, name: str, start: Point) -> Iterator[Floats]:
    """A user's points, or the Slip that names what went wrong."""
    witness, before, begun = Witness(name, f, points), np.array(start, float), False
    while True:
        try:
            with witness.watching():
                w = witness.vector(next(points)).copy()
        except StopIteration:
            return
        except BudgetSpent as spent:
            raise witness.never_yielded(spent) from None
        except (Exception, SystemExit) as error:
            if not f.undefined_at:
                raise witness.raised(error) from error
            w = before
        if np.isnan(w).any() and not f.undefined_at:
            raise witness.not_a_number(w, f.t)
        if begun or f.cost or (w != before).any():  # the start is on the map already
            yield (before := w)
        begun = True


def _verdict(
    surface: Surface, region: Region, last: Any, sign: float, status: Ending
) -> tuple[Ending, CriticalPoint | None]:
    if status not in (Ending.CONVERGED, Ending.STALLED, Ending.FINISHED, Ending.STOPPED):
        return status, None
    point, arrived = (last[0], last[1]), status is Ending.CONVERGED
    critical = critical_point_near(surface, point, surface.window.size * (0.25 if arrived else 0.05))
    if region:  # at the boundary the gradient need not vanish, and a critical point further off says nothing
        blocked = critical and region.touches(point) and math.dist(point, critical[:2]) > 1e-5 * surface.window.size
        critical = critical if critical and region.holds(critical[:2]) and not blocked else None
    # A path that is past a critical point, and already better than it, is leaving it.
    if critical and (arrived or sign * (last[2] - critical.value) >= -1e-12 * abs(critical.value)):
        return status, critical
    return Ending.UNBOUNDED if not region and falls_for_ever(surface, point, sign) else status, None
