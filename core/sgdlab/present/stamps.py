"""The settings of a result in one line, to go on its figure. An experiment has its own."""

import dataclasses
from collections.abc import Sequence

from sgdlab.landscape import Projection, Race, Surface
from sgdlab.present.sweep_report import value_text
from sgdlab.problems.problem import Problem
from sgdlab.settings import RunSettings
from sgdlab.settings.landscape import LandscapeSettings
from sgdlab.settings.sweep import CHOICES
from sgdlab.studies.repeats import Repeats
from sgdlab.studies.sweeps import Grid


def of_runs(results: Sequence[Repeats]) -> str:
    problems = dict.fromkeys(_given(one.problem, one.plan.run) for one in results)
    return " | ".join(["SGD Lab", *problems, *(one.method.label for one in results)])


def of_sweep(grid: Grid) -> str:
    experiment = dataclasses.replace(grid.experiment, pins=())
    shared = experiment.stamp
    if isinstance(grid.source, Problem):
        shared = f"SGD Lab | {_given(grid.source, experiment.run)} | {experiment.method.label}"
    ranges = (
        name if name in CHOICES else f"{name} from {value_text(name, values[0])} to {value_text(name, values[-1])}"
        for name, values in grid.over.items()
    )
    return f"{shared} | except as swept: {', '.join(ranges)}"


def of_landscape(result: Race | Projection) -> str:
    if isinstance(result, Projection):
        return of_runs([Repeats([shadow.run]) for shadow in result.paths])
    return of_race(result.settings, result.surface, result.seed)


def of_race(settings: LandscapeSettings, surface: Surface, seed: int) -> str:
    written = (f"{name} = {settings.declared()[name].write(value)}" for name, value in settings.changed().items())
    return " | ".join(["SGD Lab", f"f = {surface.formula}", *written, f"seed = {seed}"])


def _given(problem: Problem, run: RunSettings) -> str:
    """For a problem that was made in Python, and so has no settings for its rows."""
    values = {"model": problem.model, "n": problem.n, "d": problem.d} | problem.settings.changed()
    values |= {"lam": f"{problem.lam:.4g}", "epochs": f"{run.epochs:g}", "seed": run.seed}
    values |= {name: value for name, value in run.changed().items() if name not in values}
    return ", ".join(f"{name} = {value}" for name, value in values.items())
