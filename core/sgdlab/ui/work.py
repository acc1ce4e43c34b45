"""Running tasks for a page: within the limits, fairly, visibly, and only while the user still waits for them.

The page draws what is ready, gives a long task half a second, and reruns, until the task is done.
"""

import time
from collections.abc import Callable, Hashable

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from sgdlab.errors import InputError
from sgdlab.interrupts import watched_by
from sgdlab.jobs.source import Source
from sgdlab.jobs.tasks import Task
from sgdlab.studies.comparison import Comparison, ComparisonTask
from sgdlab.ui import browser
from sgdlab.ui.cache import CACHE
from sgdlab.ui.limits import LIMITS
from sgdlab.ui.state import State
from sgdlab.ui.waiting import JobQueue, PageLock

_LIGHT_WORK = 3e8  # about a tenth of a second: not worth a place in line
_TURN, _SLICE = 0.5, 0.05
REDUCE_COMPARISON = "the epochs, seeds, pinned methods, n or d"
PAGE_LOCK, QUEUE = PageLock(), JobQueue(LIMITS.heavy_jobs)
FLOOR = PAGE_LOCK


def source_of(state: State) -> Source:
    """The current problem, within the limits and from the shared cache."""
    experiment = state.experiment
    LIMITS.check_problem(experiment.problem)
    return Source(experiment.problem, experiment.run.seed, state.table, CACHE)


def comparison_of(state: State) -> Comparison | None:
    """The current and pinned methods, as far as they have run; None while they wait in line."""
    experiment = state.experiment
    task = work_on(
        state,
        (experiment, source_of(state).key),
        lambda: ComparisonTask(experiment, state.table, CACHE),
        REDUCE_COMPARISON,
    )
    return task.result() if task.progress else None


def work_on[AnyTask: Task](state: State, key: Hashable, start: Callable[[], AnyTask], reduce: str) -> AnyTask:
    """Advance the task that `key` names, and return it, done or not. A page has one task, and fills one place for it.

    `reduce` says what to cut down if it is too large.
    """
    bar = st.container(key="lab-progress", horizontal=True, vertical_alignment="center", wrap=False)
    if state.pending is None or state.pending[0] != key:
        _let_go(state)
    continuing = state.pending is not None  # then `carry_on` has just given it a turn
    task = state.pending[1] if state.pending else start()
    LIMITS.check_task(task, reduce)
    status = bar.progress(task.progress, _said(state, task.progress)) if continuing else bar.empty()
    if not task.done and (continuing or not _is_light(task)):
        bar.button("Continue" if state.stopped else "Stop", key="stop", on_click=_stop, args=(state, not state.stopped))
    if not task.done and not continuing:
        state.pending = (key, task)  # held here too, so that a crowded cache cannot make it start over
        _take_turn(state, key, task, status, _TURN / 2)
    if task.done:
        _let_go(state)
        status.empty()
    elif not state.stopped:
        state.next_turn = lambda: _take_turn(state, key, task, status, _TURN)
    return task


def carry_on(state: State) -> None:
    """Call once the page is drawn. A rerun discards whatever has not been sent yet, so the turn comes first."""
    if state.next_turn:
        state.next_turn()
        browser.rerun()


def unfinished(state: State) -> str:
    """What a page says in place of a verdict while its task is not done; else nothing."""
    return "" if state.pending is None else "Stopped before the end." if state.stopped else "Running…"


def _stop(state: State, stopped: bool) -> None:
    """Streamlit's own Stop is hidden: it ends the script, which then cannot say that it has stopped."""
    state.stopped = stopped
    QUEUE.leave(state.user)


def _said(state: State, progress: float) -> str:
    return f"Stopped at {progress:.0%}." if state.stopped else f"Running, {progress:.0%} done."


def _is_light(task: Task) -> bool:
    return task.work * (1 - task.progress) <= _LIGHT_WORK


def _take_turn(state: State, key: Hashable, task: Task, status: DeltaGenerator, seconds: float) -> None:
    try:
        if _is_light(task):
            task.advance(_TURN, threads=1)
        else:
            PAGE_LOCK.leave()
            _advance_in_line(state, key, task, status, time.perf_counter() + seconds)
    except InputError:
        _let_go(state)
        status.empty()
        raise


def _advance_in_line(state: State, key: Hashable, task: Task, status: DeltaGenerator, end: float) -> None:
    user, shown, progress = state.user, 0.0, 0.0

    def show_progress() -> None:
        """Also keeps the place in line. Here Streamlit stops the script if a control moved or the tab closed."""
        nonlocal shown
        if time.perf_counter() - shown > _SLICE:
            shown = time.perf_counter()
            QUEUE.ahead_of(user, key)
            status.progress(progress, _said(state, progress))

    while not task.done and time.perf_counter() < end:
        progress = task.progress
        if ahead := QUEUE.ahead_of(user, key):
            status.progress(progress, f"The server is busy: you are number {ahead} in line.")
            time.sleep(0.2)
            end += 0.15  # there is nothing new to draw, so rerun seldom
        else:
            show_progress()
            with watched_by(show_progress):
                task.advance(_SLICE, LIMITS.threads)


def _let_go(state: State) -> None:
    state.pending, state.stopped = None, False
    QUEUE.leave(state.user)
