"""From the user's settings to the sweep that the page runs."""

from collections.abc import Collection
from typing import Any

import streamlit as st

from sgdlab.jobs.source import Source
from sgdlab.problems.registry import MODELS
from sgdlab.settings import Experiment
from sgdlab.settings.sweep import SCORES, SWEEPABLE, SweepSettings, spaced
from sgdlab.studies.sweeps import Grid, SweepTask
from sgdlab.studies.sweeps.grid import why_not
from sgdlab.ui.cache import CACHE
from sgdlab.ui.limits import LIMITS
from sgdlab.ui.state import State
from sgdlab.ui.work import source_of, work_on

_REDUCE = "the number of values, the epochs, seeds, n or d"
_LAST_SWEEP = "tune-last-sweep"


def afresh(axis: str, name: str) -> dict[str, Any]:
    """The values that make this axis sweep that setting over its usual range."""
    return {own: kind.default for own, kind in SweepSettings.declared().items() if own.startswith(axis)} | {axis: name}


def obstacle(name: str, experiment: Experiment, beside: Collection[str] = ()) -> str | None:
    """On the page, a sweep of the step's scale simply takes over from a first step that was set directly."""
    values = experiment.values() | ({"step": None} if name == "step_scale" else {})
    if name == "schedule" and "algorithm" not in beside:  # it always applies, but may have only one option
        reasons = [SWEEPABLE[name].conflict(values, option) for option in spaced(name)]
        return reasons[1] if all(reasons[1:]) else None
    return why_not(name, values, {other: spaced(other) for other in beside})


def scores(experiment: Experiment) -> dict[str, str]:
    """Without a known minimum there is no gap."""
    known = MODELS[experiment.problem.model].convex
    return {name: label for name, label in SCORES.items() if known or name not in ("gap", "cost")}


def usable(state: State) -> tuple[SweepSettings, list[str]]:
    """The sweep without any setting that this method or problem lacks, and a sentence for each of those."""
    wanted, experiment = state.group(SweepSettings), state.experiment
    values, sentences = wanted.values(), []
    for axis, name in wanted.names.items():
        if reason := obstacle(name, experiment, wanted.names.values()):
            instead = next(other for other in ("step_scale", "step", "epochs") if not obstacle(other, experiment))
            values |= afresh(axis, instead if axis == "sweep_x" else "none")
            sentences.append(f"{SWEEPABLE[name].label} is not swept: {reason}.")
    if wanted.sweep_score not in scores(experiment):
        values["sweep_score"] = "objective"
    return SweepSettings.settle(values)[0], sentences


def grid_of(state: State, settings: SweepSettings) -> Grid:
    over, experiment = settings.over, state.experiment
    if "step_scale" in over:
        experiment = experiment.replace(step=None)
    return Grid(experiment, over, settings.sweep_score, state.table, curves=len(over) == 1)


def forget_stale_pick(state: State, settings: SweepSettings, grid: Grid) -> None:
    """A picked value belongs to one sweep. Any other sweep starts from its own best."""
    experiment = grid.experiment
    sweep = (experiment.problem, experiment.method, experiment.run, experiment.view.accuracy, grid.over, grid.score)
    before, st.session_state[_LAST_SWEEP] = st.session_state.get(_LAST_SWEEP, sweep), sweep
    if sweep != before and (settings.sweep_x_at, settings.sweep_y_at) != (None, None):
        state.update(sweep_x_at=None, sweep_y_at=None)
        st.rerun()


def task_of(state: State, grid: Grid) -> SweepTask:
    """The sweep, as far as it has run. Users who ask for the same one share it."""
    experiment = grid.experiment
    LIMITS.check_problem(grid.largest_problem())
    what = ("sweep", experiment.method, experiment.run, experiment.view, tuple(grid.over.items()), grid.score)
    source = Source(experiment.problem, experiment.run.seed, state.table, CACHE)
    if not source.is_sized:
        source_of(state)  # a file's rows are prepared in the queue
    key = (*source.key, what)

    def start() -> SweepTask:
        task = SweepTask(grid, CACHE)
        LIMITS.check_task(task, _REDUCE)  # now, so that a sweep too large to run pushes nothing out of the cache
        return task

    return work_on(state, key, lambda: CACHE(key, start, lambda task: task.nbytes), _REDUCE)
