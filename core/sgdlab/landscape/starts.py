"""Multi-start: the same search from points spread over the map."""

import collections
import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from sgdlab.data.streams import Stream, generator
from sgdlab.errors import InputError
from sgdlab.landscape.paths import Ending, walk, written
from sgdlab.landscape.races import chosen, defined_at
from sgdlab.landscape.surfaces.critical import CriticalPoint, beaten_nearby, critical_point_near
from sgdlab.landscape.surfaces.surface import Surface
from sgdlab.settings import RunSettings
from sgdlab.settings.landscape import LandscapeSettings

#: Where a search ended, or what stopped it; and the critical point nearest its start.
Finding = tuple[CriticalPoint | str, CriticalPoint | None]
SEARCH_STEPS = 100
_SAME = 1e-3  # of the window: points this close are one
_TIE = 1e-12  # of the size of f: values this close are equal
_MOST_NAMED = 4
_PLASTIC = 1.324717957244746  # multiples of its inverse powers cover a square evenly
_OTHER_ENDINGS = {
    Ending.UNBOUNDED: "found f unbounded",
    Ending.DIVERGED: "diverged",
    Ending.UNDEFINED: "met a place where f is undefined",
}


@dataclass(frozen=True)
class Survey:
    goal: str
    starts: int
    points: list[CriticalPoint]  # distinct, the best first
    searches: list[int]  # how many searches ended at each; 0 for one that only Newton's method found
    endings: dict[str, int]  # what became of the other searches
    optima: list[CriticalPoint]  # the best of the points that could be optima: several, if they tie
    convex: bool
    piecewise: bool

    @property
    def best(self) -> CriticalPoint | None:
        """The first of `optima`."""
        return self.optima[0] if self.optima else None

    @property
    def summary(self) -> str:
        others = "".join(f" {count} of {self.starts} searches {ending}." for ending, count in self.endings.items())
        optimum = f"{self.goal[:5]}um"
        if self.piecewise:
            others += f" f has kinks, and a {optimum} on a kink need not be a critical point."
        if (best := self.best) is None:
            return f"No {optimum} was found.{others}"
        places = ", ".join(map(written, self.optima[:_MOST_NAMED])) + ", …" * (len(self.optima) > _MOST_NAMED)
        if len(self.optima) > 1:
            places = f"{len(self.optima)} points that tie, {places}"
        claim = "f is convex, so this is the global minimum" if self.convex else "a better point may lie elsewhere"
        if _OTHER_ENDINGS[Ending.UNBOUNDED] in self.endings:
            claim = f"this is only a local {optimum}"
        return f"Best of {self.starts} starts: f = {round(best.value, 20):z.6g} at {places}; {claim}.{others}"

    def table(self) -> dict[str, Any]:
        rows = [
            (*point[:4], *point.eigenvalues, count) for point, count in zip(self.points, self.searches, strict=True)
        ]
        names = ("x", "y", "f", "kind", "low_eigenvalue", "high_eigenvalue", "searches")
        return {name: [row[place] for row in rows] for place, name in enumerate(names)}

    def __repr__(self) -> str:
        return f"Survey({len(self.points)} critical points. {self.summary})"


def multi_start(surface: str, starts: int = 20, seed: int = 0, **settings: Any) -> Survey:
    """The distinct critical points of a named surface or a formula. `settings` takes `goal` and the surface's own."""
    for name in settings.keys() - {"goal", "reach", "condition", "rotation"}:
        raise InputError(f"{name} is not a setting of multi_start: use goal, reach, condition or rotation.")
    if starts is None:
        raise InputError("starts = None leaves nothing to search from: use a whole number from 1 up to 100.")
    (settled, made), seed = chosen(surface, settings | {"starts": starts}), RunSettings(seed=seed).seed
    return survey_of(made, settled.goal, [search(made, settled.goal, seed, k) for k in range(settled.starts or 0)])


def search(surface: Surface, goal: str, seed: int, number: int) -> Finding:
    """From one start, backtracking looks for an optimum, and Newton's method for a critical point of any kind."""
    left, right, bottom, top = window = surface.window
    shift = generator(seed, Stream.LANDSCAPE, 1).random(2)
    across, up = ((shift + number * _PLASTIC ** -np.arange(1, 3)) % 1).tolist()
    start = (left + across * (right - left), bottom + up * (top - bottom))
    if not defined_at(surface, start):
        return _OTHER_ENDINGS[Ending.UNDEFINED], None
    path = walk("backtracking", surface, start, LandscapeSettings(goal=goal), np.zeros((SEARCH_STEPS, 2)))
    end = path.critical
    if end is None and path.status not in _OTHER_ENDINGS:  # a long valley, which Newton's method follows quickly
        end = critical_point_near(surface, tuple(path.points[-1].tolist()), 2 * window.size)
    ending = end or _OTHER_ENDINGS.get(path.status, "came to no critical point")
    return ending, critical_point_near(surface, start, window.size / 2)


def survey_of(surface: Surface, goal: str, searches: list[Finding]) -> Survey:
    found: dict[CriticalPoint, int] = {}
    for point, count in [*((end, 1) for end, _ in searches), *((nearby, 0) for _, nearby in searches)]:
        if isinstance(point, CriticalPoint):
            same = next((old for old in found if math.dist(old[:2], point[:2]) <= _SAME * surface.window.size), point)
            found[same] = found.get(same, 0) + count
    sign = 1 if goal == "minimise" else -1
    levels = _levels(surface, sorted(found, key=lambda point: sign * point.value))
    points = [point for level in levels for point in level]

    def could_be_optimum(point: CriticalPoint) -> bool:
        if point.kind == "inconclusive":  # the Hessian cannot vouch for it, so a search and its surroundings must
            return found[point] > 0 and not beaten_nearby(surface, point, sign)
        return point.kind == f"{goal[:5]}um"

    optima = next(filter(None, (list(filter(could_be_optimum, level)) for level in levels)), [])
    endings = dict(collections.Counter(end for end, _ in searches if isinstance(end, str)))
    counts = [found[point] for point in points]
    return Survey(goal, len(searches), points, counts, endings, optima, surface.convex, surface.piecewise)


def _levels(surface: Surface, ranked: list[CriticalPoint]) -> list[list[CriticalPoint]]:
    """The points in groups whose values differ only by rounding, each from left to right."""
    levels: list[list[CriticalPoint]] = []
    for point in ranked:
        rounding = _TIE * max(abs(point.value), surface.typical_change(point.value))
        if not levels or abs(point.value - levels[-1][0].value) > rounding:
            levels.append([])
        levels[-1].append(point)
    return [sorted(level) for level in levels]
