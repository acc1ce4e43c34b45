"""One click puts the current method and every pin at its own best step."""

import dataclasses
import functools
from collections.abc import Hashable
from typing import NamedTuple

import streamlit as st

from sgdlab.errors import InputError
from sgdlab.present import tuning_report as words
from sgdlab.present.charts.results import Charts
from sgdlab.present.charts.style import Figure, colour
from sgdlab.present.charts.tuning import tuning_figure
from sgdlab.settings import Experiment
from sgdlab.settings.tuning import TuningSettings
from sgdlab.studies.tuning import TuningTask
from sgdlab.ui import browser, chart, figures, text
from sgdlab.ui.cache import CACHE
from sgdlab.ui.controls import menu
from sgdlab.ui.limits import LIMITS
from sgdlab.ui.state import State
from sgdlab.ui.work import REDUCE_COMPARISON, source_of, work_on

_ASKED, _FOUND, _REFUSED = "tuning-asked", "tuning-found", "tuning-refused"


class _Found(NamedTuple):
    """All that the page shows. It holds no rows and no runs."""

    before: Experiment
    after: Experiment
    figure: Figure
    table: str
    sentences: list[str]


def button(state: State) -> None:
    st.button(
        "Tune steps", key="tune-steps", disabled=_ASKED in st.session_state, on_click=_ask, args=(state,),
        help="Make the race fair: put this method and every pin at its own best step, for the same epochs.",
    )  # fmt: skip


def is_running(state: State) -> bool:
    """Gives a tuning that was asked for the page's turn. A change to what is raced, or Stop, calls it off."""
    experiment = state.experiment
    if st.session_state.get(_ASKED) != _race(experiment, steps=True) or state.stopped:
        st.session_state.pop(_ASKED, None)
        return False
    try:
        key = (*source_of(state).key, ("tuning", _race(experiment, steps=True), *experiment.labels))
        shared = functools.partial(CACHE, key, lambda: _start(state), lambda task: task.nbytes)
        task = work_on(state, key, shared, REDUCE_COMPARISON)
        if not task.done:
            return True
        _adopt(state, task)
    except InputError as error:
        st.session_state[_REFUSED] = f"The steps were not tuned. {error}"
    del st.session_state[_ASKED]
    browser.rerun()
    return False


def results(state: State) -> None:
    """The chart stays while the steps are moved by hand, and goes when anything else that it rests on changes."""
    text.warn([refusal] if (refusal := st.session_state.pop(_REFUSED, "")) else [])
    with st.container():
        if not is_shown(state):
            return
        found, experiment = st.session_state[_FOUND], state.experiment
        with st.container(horizontal=True, vertical_alignment="center"):
            st.html("<h3>Score against step</h3>", width="content")
            tuned = _race(found.after, steps=True) == _race(experiment, steps=True)
            st.button(
                "Restore the former steps" if tuned else "Use the best steps", key="tuning-undo",
                on_click=_use_steps, args=(state, found.before if tuned else found.after),
            )  # fmt: skip
            if (section := menu("Figure", "tuning-figure", help=figures.TITLE)).open:
                with section:
                    figures.downloads(state, Charts([found.figure], found.after.stamp), "steps")
        chart.show([found.figure], "tuning", found.after.stamp, height=320)
        st.html(text.sentences(found.sentences) + found.table)


def is_shown(state: State) -> bool:
    return (found := st.session_state.get(_FOUND)) is not None and _race(found.after) == _race(state.experiment)


def _race(experiment: Experiment, steps: bool = False) -> Hashable:
    methods = [pin.method if steps else pin.method.replace(step=None, step_scale=1.0) for pin in experiment.compared]
    return experiment.problem, experiment.run, *methods, *experiment.colours


def _ask(state: State) -> None:
    st.session_state[_ASKED], state.stopped = _race(state.experiment, steps=True), False


def _start(state: State) -> TuningTask:
    experiment = state.experiment
    task = TuningTask(experiment, experiment.compared, TuningSettings(), state.table, CACHE)
    LIMITS.check_task(task, REDUCE_COMPARISON)  # now, so that one too large to run pushes nothing out of the cache
    return task


def _adopt(state: State, task: TuningTask) -> None:
    tuning, before = task.result().or_refusal(), state.experiment
    _use_steps(state, tuning.tuned_experiment)
    table = text.table(*words.rows(tuning), list(map(colour, before.colours)))
    figure = tuning_figure(tuning, before.colours)
    st.session_state[_FOUND] = _Found(before, state.experiment, figure, table, words.findings(tuning))


def _use_steps(state: State, source: Experiment) -> None:
    """Names, and settings that wait until they apply again, stay as they are."""
    state.update(step=source.method.step, step_scale=source.method.step_scale)
    pins = zip(state.pins, source.pins, strict=True)
    state.pin(tuple(dataclasses.replace(pin, method=other.method) for pin, other in pins))
