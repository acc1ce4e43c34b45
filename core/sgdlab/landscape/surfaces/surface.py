"""A function of x and y with its exact derivatives, and the classic ones."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from sgdlab.arrays import Floats
from sgdlab.errors import InputError
from sgdlab.landscape.surfaces.calculus import derivative
from sgdlab.landscape.surfaces.graph import Graph, Program, X, Y
from sgdlab.landscape.surfaces.operations import PIECEWISE
from sgdlab.landscape.surfaces.parser import parse
from sgdlab.landscape.surfaces.typeset import latex
from sgdlab.lazy import lazy
from sgdlab.settings.landscape import LandscapeSettings

Point = tuple[float, float]
_LONGEST_IN_A_MATRIX, _LONGEST_DERIVATIVE = 70, 600  # characters of LaTeX


class Window(NamedTuple):
    left: float
    right: float
    bottom: float
    top: float

    @property
    def size(self) -> float:
        return max(self.right - self.left, self.top - self.bottom)

    def holds(self, x: Any, y: Any) -> Any:
        return (self.left <= x) & (x <= self.right) & (self.bottom <= y) & (y <= self.top)

    def axes(self, count: int) -> tuple[Floats, Floats]:
        return np.linspace(self.left, self.right, count), np.linspace(self.bottom, self.top, count)

    def grown(self, factor: float) -> Window:
        x, y = (factor - 1) * (self.right - self.left) / 2, (factor - 1) * (self.top - self.bottom) / 2
        return Window(self.left - x, self.right + x, self.bottom - y, self.top + y)


class Surface:
    """`window` is the part to draw and search; `start` and `step` are defaults; `minima` are global ones, if known."""

    def __init__(
        self, formula: str, window: Window, start: Point | None = None, step: float | None = None,
        minima: Sequence[Point] = (), convex: bool = False,
    ) -> None:  # fmt: skip
        self.formula, self.window, self.step, self.minima, self.convex = formula, window, step, minima, convex
        self._graph = graph = Graph()
        self._f = parse(formula, graph)
        self.piecewise = any(node.name in PIECEWISE and node.value is None for node in graph.nodes)
        self._gradient = fx, fy = [derivative(graph, self._f, variable) for variable in (X, Y)]
        self._hessian = [derivative(graph, *pair) for pair in ((fx, X), (fx, Y), (fy, Y))]
        #: Each has `at(x, y)` and `over(xs, ys)`. They give [f], [f, f_x, f_y] and [f_xx, f_xy, f_yy].
        self.height, self.slope = Program(graph, [self._f]), Program(graph, [self._f, fx, fy])
        self.curvature = Program(graph, self._hessian)
        self.start = start or self._defined_start()

    def __repr__(self) -> str:
        return f"Surface({self.formula!r})"

    def value(self, x: Any, y: Any) -> Any:
        """f at a point, or over arrays."""
        return self.height.over(x, y)[0]

    def gradient(self, x: float, y: float) -> Floats:
        return self.slope.over(x, y)[1:]

    def hessian(self, x: float, y: float) -> Floats:
        xx, xy, yy = self.curvature.at(float(x), float(y))
        return np.array([[xx, xy], [xy, yy]])

    @lazy
    def latex(self) -> str:
        return latex(self._graph, self._f) or ""

    @lazy
    def derivatives_latex(self) -> list[str]:
        """The gradient and the Hessian as matrices where they are short, else an entry to a line."""
        entries = [latex(self._graph, node, _LONGEST_DERIVATIVE) for node in (*self._gradient, *self._hessian)]
        if all(entry and len(entry) <= _LONGEST_IN_A_MATRIX for entry in entries):
            x, y, xx, xy, yy = entries
            return [
                rf"\nabla f = \begin{{pmatrix}} {x} \\[4pt] {y} \end{{pmatrix}}",
                rf"\nabla^2 f = \begin{{pmatrix}} {xx} & {xy} \\[4pt] {xy} & {yy} \end{{pmatrix}}",
            ]
        return [
            f"f_{{{name}}} " + (f"= {entry}" if entry else r"\text{ is exact, but too long to show.}")
            for name, entry in zip(("x", "y", "xx", "xy", "yy"), entries, strict=True)
        ]

    @lazy
    def samples(self) -> Floats:
        """Rows x, y, f and the largest curvature, at those points of a coarse grid where all is defined."""
        x, y = (axis.ravel() for axis in np.meshgrid(*self.window.axes(24)))
        xx, xy, yy = self.curvature.over(x, y)
        with np.errstate(all="ignore"):
            rows = np.array([x, y, self.value(x, y), np.abs(xx + yy) / 2 + np.hypot((xx - yy) / 2, xy)])
        return rows[:, np.isfinite(rows).all(axis=0)]

    def typical_change(self, value: float) -> float:
        """A yardstick for differences in f: nine tenths of the map are further than this from `value`."""
        changes = np.abs(self.samples[2] - value)
        return float(np.quantile(changes, 0.1)) if len(changes) else 0.0

    def _defined_start(self) -> Point:
        wanted = (self.window.right * 2 / 3, self.window.top / 2)
        x, y = self.samples[:2]
        if np.isfinite(self.slope.at(*wanted)).all() or not len(x):
            return wanted
        nearest = np.hypot(x - wanted[0], y - wanted[1]).argmin()
        return float(x[nearest]), float(y[nearest])


_CLASSICS: dict[str, tuple[Any, ...]] = {
    "rosenbrock": ("(1 - x)^2 + 100(y - x^2)^2", Window(-2, 2, -1.2, 2.3), (-1.2, -0.5), 0.001, [(1, 1)]),
    "himmelblau": (
        "(x^2 + y - 11)^2 + (x + y^2 - 7)^2", Window(-5, 5, -4.5, 4.5), (0.3, -4.0), 0.005,
        [(3, 2), (-2.805118, 3.131312), (-3.779310, -3.283186), (3.584428, -1.848126)],
    ),
    "beale": (
        "(1.5 - x + xy)^2 + (2.25 - x + xy^2)^2 + (2.625 - x + xy^3)^2",
        Window(-1.5, 4.5, -2.6, 2.6), (0.7, 1.4), 0.01, [(3, 0.5)],
    ),
    "saddle": ("x^2 - y^2", Window(-2, 2, -1.75, 1.75), (-1.7, 0.02), 0.05),
    "ripples": ("(x^2 + y^2)/2 + 2 - cos(4x) - cos(4y)", Window(-4, 4, -3.5, 3.5), (-3.7, 2.5), 0.04, [(0, 0)]),
}  # fmt: skip


def surface_of(settings: LandscapeSettings) -> Surface:
    if settings.surface == "problem":
        raise InputError("surface = 'problem' needs a problem and its runs: use sgdlab.landscape.project(*runs).")
    if settings.surface == "formula":
        return Surface(settings.formula, Window(*[-settings.reach, settings.reach] * 2))
    if settings.surface == "quadratic":
        bowl = _quadratic if settings.race_constraint == "none" else _quadratic_aside
        return bowl(settings.condition, settings.rotation)
    return Surface(*_CLASSICS[settings.surface])


def _quadratic(condition: float, rotation: float) -> Surface:
    cos, sin = math.cos(math.radians(rotation)), math.sin(math.radians(rotation))
    # The start turns with the bowl, so turning changes only the methods that depend on the axes.
    start = (round(-2.6 * cos - 0.9 * sin, 2), round(-2.6 * sin + 0.9 * cos, 2))
    formula = _bowl(condition, rotation, "x", "y")
    return Surface(formula, Window(-3.2, 3.2, -2.8, 2.8), start, 1.5 / (condition + 1), [(0, 0)], convex=True)


def _quadratic_aside(condition: float, rotation: float) -> Surface:
    """Every set holds the origin, so a bowl there would never feel its constraint."""
    formula = _bowl(condition, rotation, "(x - 2)", "(y - 1.8)")
    return Surface(formula, Window(-2.2, 3, -1.7, 2.8), (-0.3, -0.5), 1.5 / (condition + 1), [(2, 1.8)], convex=True)


def _bowl(condition: float, rotation: float, x: str, y: str) -> str:
    """Curvature 1 along the direction at `rotation` degrees, and `condition` across it, to four decimals."""
    cos, sin, extra = math.cos(math.radians(rotation)), math.sin(math.radians(rotation)), condition - 1
    factors = {f"{x}^2": (1 + extra * sin**2) / 2, x + y: -extra * sin * cos, f"{y}^2": (1 + extra * cos**2) / 2}
    return " + ".join(f"{factor:.4f} {term}" for term, factor in factors.items() if abs(factor) > 1e-4)
