"""The method that each racer stands for, with a step that suits the surface."""

import itertools
import math
from typing import Any

import numpy as np

from sgdlab.arrays import Floats
from sgdlab.errors import InputError
from sgdlab.landscape.surfaces.region import Region
from sgdlab.landscape.surfaces.surface import Point, Surface
from sgdlab.methods.algorithm import Points
from sgdlab.methods.coordinate import CoordinateDescent
from sgdlab.methods.registry import OFFERED
from sgdlab.problems import needs
from sgdlab.problems.registry import CONSTRAINTS
from sgdlab.settings import Method
from sgdlab.settings.landscape import LandscapeSettings, Racer

# These methods move about γ a step whatever the gradient, so their steps are shares of the window.
_SHARES = {"adagrad": 0.1, "rmsprop": 0.01, "adam": 0.03}
_FACTORS = {"backtracking": 16, "nesterov": 2 / 3}  # one only ever shortens its step; the other is stable for less
# These find their steps from the curvature or the set, so the race's own step means nothing to them.
_SCALE_FREE: dict[str, dict[str, Any]] = {"newton": {"damped": False}, "coordinate": {"selection": "cyclic"}}
_OF_THE_SET = (needs.no_prox, needs.bounded, needs.separable)  # the other needs are about data, which a surface lacks


def region_of(settings: LandscapeSettings) -> Region:
    return Region(CONSTRAINTS[settings.race_constraint].filled({"radius": settings.race_radius}))


def sign_of(settings: LandscapeSettings) -> float:
    return 1.0 if settings.goal == "minimise" else -1.0


def method_for(racer: Racer, surface: Surface, start: Point, settings: LandscapeSettings) -> Method:
    if isinstance(racer, Method) or racer in OFFERED:
        return _own(racer if isinstance(racer, Method) else Method(racer), surface, start, settings)
    if racer in _SCALE_FREE:
        return Method(racer, step=settings.race_scale, **_SCALE_FREE[racer])
    if racer == "frank-wolfe":
        return Method(racer)
    step = settings.race_step
    if step is None:
        usual = _SHARES[racer] * surface.window.size if racer in _SHARES else _plain_step(surface, start, settings)
        step = _rounded(usual * _FACTORS.get(racer, 1) * settings.race_scale)
    if racer in _SHARES:
        return Method(racer, step=step)
    if racer in ("heavy-ball", "nesterov"):
        return Method("gd", step=step, momentum=settings.race_momentum, momentum_form=racer)
    if racer == "line-search":
        return Method("gd", racer, step, bisections=settings.race_bisections)
    return Method("gd", "constant" if racer == "gd" else racer, step)


def refusal_of(method: Method, f: Any) -> str:
    reason = needs.unmet(f, [need for need in (*method.parts.needs, *method.shape.needs) if need in _OF_THE_SET])
    return f"It {reason}." if reason else ""


def points_of(method: Method, f: Any, w: Floats) -> Points:
    if isinstance(method.parts, CoordinateDescent):
        return _coordinate_descent(f, w, f.last_step)
    return method.points(f, w, vars(method) | {"step": f.last_step})


def _coordinate_descent(f: Any, w: Floats, step: float) -> Points:
    """The solver's step of 1/L_j. A surface has no L_j, so the curvature at w stands in, halved until f falls."""
    axes = itertools.cycle(np.eye(2))
    while True:
        (value, g), curvatures, before = f.value_and_gradient(w), np.abs(f.hessian(w).diagonal()), w
        for axis in itertools.islice(axes, 2):  # a weight that will not move gives its turn to the other
            gamma = 1 / (np.nan_to_num(curvatures @ axis) or f.L)
            for _ in range(60):
                trial = f.prox(w - gamma * g * axis, 0)
                if f.value(trial) <= value - 1e-4 * g @ (w - trial) + 1e-14 * abs(value):
                    break
                gamma /= 2
            w = f.prox(w - f.step(step * gamma) * g * axis, 0)
            if math.dist(w, before) > 1e-11 * math.hypot(*w):
                break
        yield w


def _own(method: Method, surface: Surface, start: Point, settings: LandscapeSettings) -> Method:
    """It keeps the step that its author gave it, times the race's scale."""
    if method.schedule != "constant" or method.average_from is not None:
        raise InputError(f"A race has no schedules or averages, so leave them out of {method.label}.")
    if method.declared()["step"].unless(vars(method)):
        return method
    step = method.step or method.parts.written_step(lambda: _plain_step(surface, start, settings))  # type: ignore[attr-defined]
    scaled = step and min(max(step * method.step_scale * settings.race_scale, 1e-300), 1e30)
    return method.replace(step=settings.race_step or scaled, step_scale=1.0)


def _rounded(step: float) -> float:
    """To two digits, so that the table can be checked by hand."""
    return min(max(float(f"{step:.2g}"), 1e-300), 1e30)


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
