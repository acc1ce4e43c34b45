"""What theory predicts for a sweep. A guide is given only where its conditions hold in every cell."""

import contextlib
from collections.abc import Callable
from typing import NamedTuple

from sgdlab import theory
from sgdlab.engine.plan import Plan
from sgdlab.errors import InputError
from sgdlab.problems.problem import Problem
from sgdlab.settings import Method, RunSettings
from sgdlab.settings.method import SEARCHES
from sgdlab.studies.sweeps.grid import Grid
from sgdlab.wording import number


class Guide(NamedTuple):
    label: str
    setting: str
    at: list[float]  # the predicted value, for each value of the other swept setting if there is one
    note: str
    limit: bool = False  # a boundary, rather than advice


def guides(grid: Grid, problem: Problem | None) -> list[Guide]:
    """`problem` is that of every cell, or None where it is swept."""
    found = []
    for name in () if grid.choices else grid.over:
        other = next((other for other in grid.over if other != name), "")
        method = grid.experiment.method
        methods = [
            method.replace(**{other: value}) if other in method.declared() else method
            for value in grid.over.get(other, [None])
        ]
        for rule in _RULES.get(name, ()):
            try:
                found += rule(grid, problem, name, methods)
            except InputError:  # the theorem does not hold on this problem
                continue
    return found


def _default_step(grid: Grid, problem: Problem | None, name: str, methods: list[Method]) -> list[Guide]:
    """It is called theory's only where a theorem gives it."""
    if methods[0].schedule in SEARCHES or callable(methods[0].schedule) or methods[0].parts.own:
        return []
    if problem is None:
        note = "The default step is worked out anew for each problem."
        return [Guide("Default step", name, [1.0] * len(methods), note)] if name == "step_scale" else []
    cells = list(zip(methods, grid.over.get("epochs", [grid.experiment.run.epochs] * len(methods)), strict=True))
    steps = [1.0 if name == "step_scale" else first_step(_plan(problem, *cell)) for cell in cells]
    rules = []
    for cell in cells:
        with contextlib.suppress(InputError):  # a cell that cannot run
            rules.append(_plan(problem, *cell).step_rule)
    if not all(rule.proven for rule in rules):
        return [Guide("Default step", name, steps, "The default step is a rule of thumb: no theorem gives it here.")]
    without = " It takes no account of momentum." if any(method.momentum for method in methods) else ""
    return [Guide("Theory's step", name, steps, f"Theory's step is made for the worst case, not to be best.{without}")]


def _stability(grid: Grid, problem: Problem | None, name: str, methods: list[Method]) -> list[Guide]:
    heavy_ball = all(method.momentum_form == "heavy-ball" or not method.momentum for method in methods)
    if problem is None or not heavy_ball or (methods[0].algorithm, methods[0].schedule) != ("gd", "constant"):
        return []
    unit = 1.0 if name == "step" else first_step(_plan(problem, methods[0], grid.experiment.run.epochs))
    limits = [theory.stable_step_limit(problem, method.momentum) / unit for method in methods]
    note = "On ridge, GD converges exactly where γL < 2 + 2β and β < 1."
    return [Guide("Stability limit", name, limits, note, limit=True)]


def _best_batch(grid: Grid, problem: Problem | None, name: str, methods: list[Method]) -> list[Guide]:
    plain = all(
        (method.algorithm, method.schedule, method.momentum, method.average_from) == ("sgd", "constant", 0, None)
        for method in methods
    )
    if problem is None or not plain:
        return []
    accuracy = grid.experiment.view.accuracy
    batch = theory.best_batch(problem, 2 * accuracy / problem.L, methods[0].sampling)  # f − f* ≤ L‖w − w*‖²/2
    note = f"A batch of {batch:,} has the lowest cost that theory can promise for a gap of {number(accuracy)}"
    return [Guide("Theory's best batch", name, [batch] * len(methods), f"{note}, with the step chosen for that gap.")]


def _plan(problem: Problem, method: Method, epochs: float) -> Plan:
    """Some default steps depend on the run's length. A cell too short for one step still has a place on a guide."""
    try:
        return Plan(problem, method, RunSettings(epochs=epochs), 2)
    except InputError:
        return Plan(problem, method, RunSettings(epochs=1e7), 2)


def first_step(plan: Plan) -> float:
    """γ₀, before any warm-up. A schedule of your own may start at 0, and is then known by its scale."""
    return plan.values["step"] * (plan.first_shape or 1.0)


_RULES: dict[str, tuple[Callable[[Grid, Problem | None, str, list[Method]], list[Guide]], ...]] = {
    "step": (_default_step, _stability),
    "step_scale": (_default_step, _stability),
    "batch": (_best_batch,),
}
