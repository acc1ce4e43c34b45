"""Critical points: finding the one beside a point, and testing what kind it is."""

import math
from itertools import permutations
from typing import NamedTuple

import numpy as np

from sgdlab.landscape.surfaces.surface import Point, Surface

_MOST_NEWTON_STEPS = 60
_ROUNDING = 1e-13  # an eigenvalue this small beside the other is zero
_BLUR = 1e-4  # of the window: how far off a degenerate point Newton's method may stop
_LEVEL = 1e-5  # of a typical change in f


class CriticalPoint(NamedTuple):
    x: float
    y: float
    value: float
    kind: str  # minimum, maximum, saddle or inconclusive
    eigenvalues: tuple[float, float]


def critical_point_near(surface: Surface, point: Point, radius: float) -> CriticalPoint | None:
    """A search stops near a critical point, not on it, so Newton's method polishes first."""
    found = _polished(surface, point, radius)
    return None if found and found.kind == "inconclusive" and _on_a_tail(surface, found) else found


def _polished(surface: Surface, point: Point, radius: float) -> CriticalPoint | None:
    (x, y), size = point, surface.window.size
    with np.errstate(all="ignore"):
        for _ in range(_MOST_NEWTON_STEPS):
            value, *gradient = surface.slope.at(x, y)
            hessian = surface.hessian(x, y)
            if math.isfinite(value) and not any(gradient):
                return _classified(surface, x, y)
            if not np.isfinite([value, *gradient, *hessian.flat]).all():
                return None
            curvatures, directions = np.linalg.eigh(hessian)
            slopes, zero = gradient @ directions, _ROUNDING * np.abs(curvatures).max()
            curved = np.abs(curvatures) > zero
            dx, dy = (directions @ np.where(curved, slopes / curvatures, 0)).tolist()
            x, y, move = x - dx, y - dy, math.hypot(dx, dy)
            if not math.dist((x, y), point) <= radius:
                return None
            if move <= _ROUNDING * size:
                break
        level = (np.abs(slopes[~curved]) <= 10 * zero * size).all()
        return _classified(surface, x, y) if level and move <= _BLUR * size else None


def _classified(surface: Surface, x: float, y: float) -> CriticalPoint:
    hessian, blur = surface.hessian(x, y), _BLUR * surface.window.size
    if not np.isfinite(hessian).all():
        return CriticalPoint(x, y, surface.height.at(x, y)[0], "inconclusive", (math.nan, math.nan))
    curvatures, directions = np.linalg.eigh(hessian)
    # A curvature that keeps shrinking towards the point, as on x³, is very different a hair's breadth away.
    around = [surface.hessian(x + dx, y + dy) for dx, dy in ((blur, 0), (-blur, 0), (0, blur), (0, -blur))]
    changes = np.einsum("ij,kil,lj->kj", directions, around - hessian, directions)
    doubt = 2 * np.abs(np.nan_to_num(changes)).max(axis=0) + _ROUNDING * np.abs(curvatures).max()
    low, high = sorted(np.where(np.abs(curvatures) <= doubt, 0.0, curvatures).tolist())
    kind = "minimum" if low > 0 else "maximum" if high < 0 else "saddle" if low < 0 < high else "inconclusive"
    x, y = (0.0 if abs(part) < 1e-10 * surface.window.size else part for part in (x, y))
    return CriticalPoint(x, y, surface.height.at(x, y)[0], kind, (low, high))


def _on_a_tail(surface: Surface, point: CriticalPoint) -> bool:
    """Whether f is only too flat for floats to see it slope, as exp(x) and tanh(x) are far out."""
    if surface.slope.underflows(point.x, point.y):
        return True
    hessian = surface.hessian(point.x, point.y)
    if surface.piecewise or not np.isfinite(hessian).all():  # max(0, x) is truly level on one side
        return False
    # A formula of one piece that is level along half a line is level along all of it.
    distances = max(surface.window.size, math.hypot(point.x, point.y)) * 2.0 ** np.arange(-6, 7)
    typical = surface.typical_change(point.value)
    with np.errstate(all="ignore"):
        for direction in np.linalg.eigh(hessian)[1].T:
            sides = (point[:2] + np.outer(distances, way * direction) for way in (1, -1))
            changes = [np.abs(surface.value(*side.T) - point.value) for side in sides]
            if any((one <= _LEVEL * typical).all() and (other > typical).any() for one, other in permutations(changes)):
                return True
    return False


def beaten_nearby(surface: Surface, point: CriticalPoint, sign: float) -> bool:
    """Whether sign × f is lower somewhere on a small circle around the point, as it is around the origin of x³."""
    angles, radius = np.linspace(0, 2 * np.pi, 360, endpoint=False), 20 * _BLUR * surface.window.size
    with np.errstate(all="ignore"):
        around = surface.value(point.x + radius * np.cos(angles), point.y + radius * np.sin(angles))
        rises = np.nan_to_num(sign * (around - point.value))
    return bool(rises.min() < -1e-8 * np.abs(rises).max() - _ROUNDING * abs(point.value))


def falls_for_ever(surface: Surface, point: Point, sign: float) -> bool:
    """Whether sign × f drops, and never levels off, along a ray a million million windows long.

    Two rays are tried: straight downhill, and along the floor of the valley.
    """
    downhill, hessian = -sign * np.array(surface.slope.at(*point)[1:]), sign * surface.hessian(*point)
    distances = surface.window.size * 2.0 ** np.arange(-8, 41)
    with np.errstate(all="ignore"):
        rays = [downhill / np.hypot(*downhill)]
        if np.isfinite(hessian).all():
            floor = np.linalg.eigh(hessian)[1][:, 0]
            rays.append(floor * np.sign(floor @ downhill))
        for ray in rays:
            heights = sign * surface.value(*(point + np.outer(distances, ray)).T)
            drops = -np.diff(heights[heights != -np.inf])
            if len(drops) and drops[0] > 0 and (drops[1:] >= 0.99 * drops[:-1]).all():
                return True
    return False
