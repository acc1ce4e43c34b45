"""One method's walk over a surface, by the solvers' own update rules and searches."""

import math
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

import numpy as np

from sgdlab.arrays import Floats
from sgdlab.engine.status import BLOW_UP
from sgdlab.landscape.oracle import SurfaceOracle, Trial
from sgdlab.landscape.surfaces.critical import CriticalPoint, critical_point_near, falls_for_ever
from sgdlab.landscape.surfaces.surface import Point, Surface
from sgdlab.settings import Method
from sgdlab.settings.landscape import RACERS, LandscapeSettings
from sgdlab.wording import counted

# These methods move about γ a step whatever the gradient, so their steps are shares of the window.
_SHARES = {"adagrad": 0.1, "rmsprop": 0.01, "adam": 0.03}
_FACTORS = {"backtracking": 16, "nesterov": 2 / 3}  # one only ever shortens its step; the other is stable for less


class Ending(StrEnum):
    CONVERGED = "converged"  # ‖∇f‖ ≤ stop_gradient
    STALLED = "stalled"  # a step moved by at most stop_change
    FINISHED = "finished"  # the steps are spent
    DIVERGED = "diverged"  # f got far worse than anywhere on the map
    UNBOUNDED = "unbounded"  # f gets better without limit
    UNDEFINED = "undefined"  # f or its gradient has no value at the next point


@dataclass(frozen=True, repr=False)
class Path:
    """`points`, `values` and `gradients` have a row for each point; the other arrays, for each step between two."""

    racer: str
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

    @property
    def label(self) -> str:
        return RACERS[self.racer]

    @property
    def gradient_norms(self) -> Floats:
        return np.hypot(*self.gradients.T)

    @property
    def evaluations(self) -> int:
        """Of f or its gradient: one a step, and one for each trial of a line search."""
        return len(self.steps) + sum(map(len, self.trials))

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
        if self.outside:
            return f"stopped after {count}: f or its gradient is undefined at {written(self.outside)}"
        if self.status is Ending.UNBOUNDED:
            return f"found f unbounded: it is {self.values[-1]:.3g} after {count}, and does not level off"
        if self.status is Ending.DIVERGED:
            return f"diverged after {count}: try a smaller step"
        verb = {Ending.CONVERGED: "converged in", Ending.STALLED: "stopped changing after"}.get(self.status, "used all")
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
        return f"Path({self.label} {self.outcome})"


def written(point: Any, digits: int = 6) -> str:
    return f"({point[0]:.{digits}g}, {point[1]:.{digits}g})"


def sign_of(settings: LandscapeSettings) -> float:
    return 1.0 if settings.goal == "minimise" else -1.0


def method_for(racer: str, surface: Surface, start: Point, settings: LandscapeSettings) -> Method:
    step = settings.race_step
    if step is None:
        usual = _SHARES[racer] * surface.window.size if racer in _SHARES else _plain_step(surface, start, settings)
        # Two digits, so that the table can be checked by hand.
        step = min(max(float(f"{usual * _FACTORS.get(racer, 1) * settings.race_scale:.2g}"), 1e-300), 1e30)
    if racer in _SHARES:
        return Method(racer, step=step)
    if racer in ("heavy-ball", "nesterov"):
        return Method("gd", step=step, momentum=settings.race_momentum, momentum_form=racer)
    if racer == "line-search":
        return Method("gd", racer, step, bisections=settings.race_bisections)
    return Method("gd", "constant" if racer == "gd" else racer, step)


def _plain_step(surface: Surface, start: Point, settings: LandscapeSettings) -> float:
    """The surface's own, or 1/(2L) for the curvature L downhill of the start, with a first move of modest length."""
    if surface.step:
        return surface.step
    (value, *gradient), (_, _, values, curvatures) = surface.slope.at(*start), surface.samples
    downhill = curvatures[sign_of(settings) * values <= sign_of(settings) * value]
    limits = [
        2 * float(np.median(downhill)) if len(downhill) else 0.0,
        10 * math.hypot(*gradient) / surface.window.size,
    ]
    limits.append(2 * float(np.abs(surface.hessian(*start)).max()))
    return 1 / (max((limit for limit in limits if math.isfinite(limit)), default=0.0) or 1.0)


def walk(racer: str, surface: Surface, start: Point, settings: LandscapeSettings, noise: Floats) -> Path:
    """Take a step for each row of `noise`, until there is a reason to stop. f must be defined at the start."""
    method, sign, slope_at = method_for(racer, surface, start, settings), sign_of(settings), surface.slope.at
    f = SurfaceOracle(surface, sign, method.step or 1.0)
    points = method.points(f, np.array(start, float), vars(method))
    tol_grad, tol_change = (-1 if tol is None else tol for tol in (settings.stop_gradient, settings.stop_change))
    w, (value, fx, fy) = list(start), slope_at(*start)
    far = BLOW_UP * max(abs(value), float(np.abs(surface.samples[2]).max(initial=0)))
    visited, moves, trials = [(*w, value, fx, fy)], [], []
    status = Ending.CONVERGED if math.hypot(fx, fy) <= tol_grad else Ending.FINISHED
    outside = None
    with np.errstate(all="ignore"):
        for error in noise:
            if status is not Ending.FINISHED:
                break
            f.begin_step(error)
            before, w = w, next(points).tolist()
            if f.undefined_at:
                status, outside = Ending.UNDEFINED, f.undefined_at
                break
            value, fx, fy = slope_at(*w)
            norm = math.hypot(fx, fy)
            if abs(value) > far or not math.isfinite(w[0] + w[1]):
                status = Ending.UNBOUNDED if sign * value < 0 else Ending.DIVERGED
            elif not math.isfinite(value + norm):
                status, outside = Ending.UNDEFINED, (w[0], w[1])
            elif norm <= tol_grad:
                status = Ending.CONVERGED
            elif math.dist(w, before) <= tol_change:
                status = Ending.STALLED
            if math.isfinite(value + norm + w[0] + w[1]):
                visited.append((*w, value, fx, fy))
                moves.append((f.last_step, *(error * np.nan if f.direction is None else f.direction)))
                trials.append(f.trials)
    status, critical = _verdict(surface, visited[-1], sign, status)
    rows, taken = np.array(visited), np.array(moves).reshape(-1, 3)
    arrays = rows[:, :2], rows[:, 2], rows[:, 3:], taken[:, 0], taken[:, 1:], noise[: len(taken)]
    return Path(racer, method, *arrays, trials, status, critical, outside)


def _verdict(surface: Surface, last: Any, sign: float, status: Ending) -> tuple[Ending, CriticalPoint | None]:
    if status not in (Ending.CONVERGED, Ending.STALLED, Ending.FINISHED):
        return status, None
    point, arrived = (last[0], last[1]), status is Ending.CONVERGED
    critical = critical_point_near(surface, point, surface.window.size * (0.25 if arrived else 0.05))
    # A path that is past a critical point, and already better than it, is leaving it.
    if critical and (arrived or sign * (last[2] - critical.value) >= -1e-12 * abs(critical.value)):
        return status, critical
    return Ending.UNBOUNDED if falls_for_ever(surface, point, sign) else status, None
