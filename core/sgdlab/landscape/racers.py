"""The method that each racer stands for, with a step that suits the surface."""

import math

import numpy as np

from sgdlab.errors import InputError
from sgdlab.landscape.surfaces.surface import Point, Surface
from sgdlab.methods.registry import OFFERED
from sgdlab.settings import Method
from sgdlab.settings.landscape import LandscapeSettings, Racer

# These methods move about γ a step whatever the gradient, so their steps are shares of the window.
_SHARES = {"adagrad": 0.1, "rmsprop": 0.01, "adam": 0.03}
_FACTORS = {"backtracking": 16, "nesterov": 2 / 3}  # one only ever shortens its step; the other is stable for less


def sign_of(settings: LandscapeSettings) -> float:
    return 1.0 if settings.goal == "minimise" else -1.0


def method_for(racer: Racer, surface: Surface, start: Point, settings: LandscapeSettings) -> Method:
    if isinstance(racer, Method) or racer in OFFERED:
        return _own(racer if isinstance(racer, Method) else Method(racer), surface, start, settings)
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
