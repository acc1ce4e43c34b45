"""What the Landscape page shows: a surface, and a race on it."""

from collections import ChainMap
from dataclasses import dataclass
from typing import Any

from sgdlab.methods.registry import OFFERED
from sgdlab.problems.registry import CONSTRAINTS
from sgdlab.schema.group import Group, setting
from sgdlab.schema.kinds import Choice, Flag, Names, Number, Reason, Text, Values, log_ticks
from sgdlab.settings.method import Method
from sgdlab.settings.run import TOLERANCES

SURFACES = {
    "quadratic": "Quadratic bowl",
    "rosenbrock": "Rosenbrock's valley",
    "himmelblau": "Himmelblau's four minima",
    "beale": "Beale's function",
    "saddle": "Saddle",
    "ripples": "Many minima",
    "formula": "Your own formula",
    "problem": "The Playground's problem",
}
#: A method's place here gives its colour.
RACERS = {
    "gd": "GD",
    "heavy-ball": "Heavy ball",
    "line-search": "Line search",
    "nesterov": "Nesterov",
    "adam": "Adam",
    "backtracking": "Backtracking",
    "rmsprop": "RMSProp",
    "adagrad": "AdaGrad",
    "newton": "Newton",
    "coordinate": "Coordinate descent",
    "frank-wolfe": "Frank–Wolfe",
}
PLANES = {
    "auto": "As suits the problem",
    "eigenvectors": "Two eigenvectors",
    "weights": "Two weights",
    "paths": "Closest to the paths",
}
GOALS = {"minimise": "Minimise", "maximise": "Maximise"}
CURVES = {"value": "Value f", "gradient": "Gradient ‖∇f‖"}
LONGEST_FORMULA = 200
_DIRECTION = "Its number, from 1: an eigenvector from the stiffest, a weight, or a principal direction of the paths."


type Racer = str | Method  # a name, or a user's own optimiser


def label_of(racer: Racer) -> str:
    return racer.label if isinstance(racer, Method) else str(_ON_OFFER[racer])


_ON_OFFER: ChainMap[str, Any] = ChainMap(OFFERED, RACERS)


@dataclass(frozen=True, kw_only=True)
class _Racers(Names):
    def check(self, name: str, value: Any) -> Any:
        given = value if isinstance(value, list | tuple) else None
        own = [one for one in given or () if isinstance(one, Method) and one.parts.own]
        super().check(name, value if given is None else [one for one in given if one not in own])
        return tuple(dict.fromkeys(value))

    def write(self, value: Any) -> str:
        return super().write([one if isinstance(one, str) else one.algorithm.key for one in value])


def _on(surface: str) -> Reason:
    return lambda values: None if values["surface"] == surface else f"it belongs to the surface '{surface}'"


def _racing(values: Values) -> str | None:
    return "the Playground's settings fix those runs" if values["surface"] == "problem" else None


def _raced_by(*racers: str) -> Reason:
    absent = f"{' or '.join(RACERS[racer] for racer in racers)} must be in the race"
    return lambda values: _racing(values) or (None if set(racers) & set(values["racers"]) else absent)


def _bounded(values: Values) -> str | None:
    return _racing(values) or (None if CONSTRAINTS[values["race_constraint"]].bounded else "choose a ball or a box")


def _unconstrained(values: Values) -> str | None:
    return _racing(values) or (None if values["race_constraint"] == "none" else "its searches know no constraint")


def _scaled(values: Values) -> str | None:
    return _racing(values) or (None if values["race_step"] is None else "the step is set directly")


@dataclass(frozen=True, repr=False)
class LandscapeSettings(Group):
    """Links have one namespace, so a name that the Playground also has starts with `race_`."""

    surface: str = setting(Choice("quadratic", "Surface", "The function to explore.", options=SURFACES))
    formula: str = setting(
        Text("sin(x)*cos(y) + (x^2 + y^2)/4", "f(x, y) =",
             "Write it as on paper: x^2 + 10y^2 or |x1| + sin^2(x2). You can use pi, e, exp, log, sqrt, max and more.",
             _on("formula"), longest=LONGEST_FORMULA)
    )  # fmt: skip
    reach: float = setting(
        Number(3.0, "Half-width of the map", "The map runs this far each way from the origin.", _on("formula"),
               low=0.001, high=1e6, ticks=log_ticks(0.1, 1000, (1, 2, 3, 5)))
    )  # fmt: skip
    condition: float = setting(
        Number(20.0, "Condition number κ", "How many times stiffer the bowl is across than along.", _on("quadratic"),
               low=1, high=1e6, ticks=log_ticks(1, 1000))
    )  # fmt: skip
    rotation: float = setting(
        Number(25.0, "Rotation (degrees)", "Turns the bowl. Adaptive methods and coordinate descent notice.",
               _on("quadratic"), low=-90, high=90, step=5)
    )  # fmt: skip
    plane: str = setting(
        Choice("auto", "Plane", "Eigenvectors show conditioning, and weights show zeros and the constraint set.",
               _on("problem"), options=PLANES)
    )  # fmt: skip
    across: int | None = setting(
        Number(None, "Direction across", _DIRECTION, _on("problem"), low=1, high=1e9, integer=True, none="automatic")
    )
    up: int | None = setting(
        Number(None, "Direction up", _DIRECTION, _on("problem"), low=1, high=1e9, integer=True, none="automatic")
    )
    close_up: bool = setting(
        Flag(False, "Close-up of the end", "Frame the second half of the runs, where noise rules.", _on("problem"))
    )
    goal: str = setting(Choice("minimise", "Goal", "To maximise f, the methods minimise −f.", _racing, options=GOALS))
    race_constraint: str = setting(
        Choice("none", "Constraint", "A set to stay in. The methods project each step back on to it.", _racing,
               options={name: constraint.label.removesuffix(" weights") for name, constraint in CONSTRAINTS.items()})
    )  # fmt: skip
    race_radius: float = setting(
        Number(1.0, "Radius", "The size of the set.", _bounded,
               low=1e-6, high=1e6, ticks=(*(tenths / 10 for tenths in range(1, 31)), 4, 5, 7, 10, 20, 50, 100))
    )  # fmt: skip
    start_x: float | None = setting(
        Number(None, "Start x", "Or click the map.", _racing, low=-1e9, high=1e9, none="default")
    )
    start_y: float | None = setting(
        Number(None, "Start y", "Or click the map.", _racing, low=-1e9, high=1e9, none="default")
    )
    racers: tuple[Racer, ...] = setting(
        _Racers(("heavy-ball", "gd", "line-search", "adam"), "Methods", "All leave from the same start.", _racing,
                options=_ON_OFFER)
    )  # fmt: skip
    race_step: float | None = setting(
        Number(None, "Step γ", "One step size for every method. For a search it is only the first trial.", _racing,
               low=0, high=1e30, above=True, none="automatic")
    )  # fmt: skip
    race_scale: float = setting(
        Number(1.0, "Step scale", "Multiplies each method's automatic step.", _scaled,
               low=0, high=1e6, above=True, ticks=log_ticks(0.01, 100, (1, 1.2, 1.5, 2, 3, 5, 7)))
    )  # fmt: skip
    race_momentum: float = setting(
        Number(0.8, "Momentum β", "Share of the last move that carries into the next.",
               _raced_by("heavy-ball", "nesterov"), low=0, high=1, step=0.01)
    )  # fmt: skip
    race_bisections: int = setting(
        Number(5, "Bisections", "Halvings of the bracket in each line search.", _raced_by("line-search"),
               low=0, high=20, integer=True, step=1)
    )  # fmt: skip
    gradient_noise: float = setting(
        Number(0.0, "Gradient noise", "Standard deviation of the normal noise added to the gradient, as in SGD.",
               _racing, low=0, high=1e9, ticks=(0, *log_ticks(0.01, 100)))
    )  # fmt: skip
    race_steps: int = setting(
        Number(150, "Most steps", "A method that has not stopped by then is stopped.", _racing,
               low=1, high=2000, integer=True, ticks=(5, 10, 20, 50, 100, 150, 200, 300, 500, 1000, 2000))
    )  # fmt: skip
    stop_gradient: float | None = setting(
        Number(1e-6, "Stop at ‖∇f‖ ≤", "Stop once the exact gradient is this small.", _racing,
               low=0, high=1e30, none="off", ticks=TOLERANCES)
    )  # fmt: skip
    stop_change: float | None = setting(
        Number(1e-12, "Stop at change ≤", "Stop once a step moves the point no more than this.", _racing,
               low=0, high=1e30, none="off", ticks=TOLERANCES)
    )  # fmt: skip
    starts: int | None = setting(
        Number(None, "Multi-start", "Search from this many points spread over the map, and list what is found.",
               _unconstrained, low=1, high=100, integer=True, none="off", ticks=(5, 10, 20, 50, 100))
    )  # fmt: skip
    curve: str = setting(Choice("value", "Curve", "What the curve beside the map measures.", options=CURVES))
    three_d: bool = setting(Flag(False, "3-D view", "Draw the surface in relief. Drag to turn it."))
    inspect: int = setting(
        Number(1, "Inspect", "The place in the race of the method whose steps are shown.", low=1, high=99, integer=True)
    )
