"""Running tasks for a page: within the limits, fairly, visibly, and only while the user still waits for them.

The page draws what is ready, gives a long task half a second, and reruns, until the task is done. Between runs only
the queue and the cache hold a task, so a tab that is idle, stopped or closed holds none.
"""

import contextlib
import functools
import math
import time
from collections.abc import Callable, Hashable
from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from sgdlab.errors import InputError
from sgdlab.interrupts import watched_by
from sgdlab.jobs.costs import FILE_WORK, UNITS_A_SECOND
from sgdlab.jobs.source import Source
from sgdlab.jobs.tasks import Call, Task
from sgdlab.studies.comparison import Comparison, ComparisonTask
from sgdlab.ui import browser, text
from sgdlab.ui.cache import CACHE
from sgdlab.ui.limits import LIMITS
from sgdlab.ui.state import State
from sgdlab.ui.waiting import JobQueue, PageLock

_LIGHT_WORK = 3e8  # about a tenth of a second: not worth a place in the queue
_LIGHT_SECONDS = 0.3  # of CPU time, after which light work turns out not to be
_LIGHT_BYTES = 2**24  # or by which its estimate of memory may grow
_TURN, _SLICE = 0.5, 0.05
REDUCE_COMPARISON = "the epochs, seeds, pinned methods, n or d"
PAGE_LOCK, QUEUE = PageLock(), JobQueue(LIMITS.heavy_jobs, CACHE)


class _Overrun(BaseException):
    """Passes through the work's own handlers, as Streamlit's stop does."""


def source_of(state: State, finish: Callable[[Call[Any]], object] | None = None) -> Source:
    """The current problem, within the limits and from the shared cache.

    A file's rows are prepared in the queue, or else by `finish`.
    """
    experiment, table = state.experiment, state.table
    LIMITS.check_problem(experiment.problem)
    source = Source(experiment.problem, experiment.run.seed, table, CACHE)
    if not source.is_sized:
        size = table.nbytes if table and experiment.problem.dataset == "file" else 0
        finish = finish or functools.partial(finish_in_queue, state, "Preparing the rows")
        finish(_file_task(lambda: source.problem, size))
    return source


def comparison_of(state: State) -> Comparison | None:
    """The current and pinned methods, as far as they have run; None while they wait in line."""
    experiment, table, key = state.experiment, state.table, source_of(state).key
    task = work_on(state, (experiment, key), lambda: ComparisonTask(experiment, table, CACHE), REDUCE_COMPARISON)
    return task.result() if task.progress else None


def comparison_later(state: State) -> Callable[[], Comparison]:
    """For a download. A tab may not hold data, so they come from the cache, or else are made again in the queue."""
    experiment, table = state.experiment, state.table

    def fetch() -> Comparison:
        task, visitor = ComparisonTask(experiment, table, CACHE), object()
        try:
            while not task.done:
                with QUEUE.turn(visitor, experiment, task, wait=_TURN) as ahead:
                    if not ahead:
                        task.advance(_TURN, LIMITS.threads)
        finally:
            QUEUE.leave(visitor)
        return task.result()

    return fetch


def work_on[AnyTask: Task](state: State, key: Hashable, start: Callable[[], AnyTask], reduce: str) -> AnyTask:
    """Advance the task that `key` names, and return it, done or not. A page has one task, and fills one place for it.

    `reduce` says what to cut down if it is too large.
    """
    bar = st.container(key="lab-progress", horizontal=True, vertical_alignment="center", wrap=False)
    if state.pending is None or state.pending[0] != key:
        _let_go(state)
    continuing = state.pending is not None  # then `carry_on` has just given it a turn
    if (task := QUEUE.task(state.user, key)) is None:
        LIMITS.check_task(task := start(), reduce)
    status = bar.progress(task.progress, _said(state, task.progress)) if continuing else bar.empty()
    new = not task.done and not continuing
    if new and is_light(task):
        advance_briefly(task)
    if not task.done:
        state.pending = (key, None)
        bar.button("Continue" if state.stopped else "Stop", key="stop", on_click=_stop, args=(state, not state.stopped))
    if new and task.progress < task.first_look:
        _take_turn(state, key, task, status, _TURN / 2)
    if task.done:
        _let_go(state)
        status.empty()
    elif not state.stopped:
        state.next_turn = lambda: _take_turn(state, key, task, status, _TURN)
    return task


def carry_on(state: State) -> None:
    """Call once the page is drawn. A rerun discards whatever has not been sent yet, so the turn comes first."""
    turn, state.next_turn = state.next_turn, None
    if turn:
        turn()
        browser.rerun()


def call_in_queue[T](state: State, doing: str, function: Callable[[], T], nbytes: int) -> T:
    """Work through `nbytes` of a file, and hold up the page meanwhile. Moving a control abandons it."""
    return finish_in_queue(state, doing, _file_task(function, nbytes))


def _file_task[T](function: Callable[[], T], nbytes: int) -> Call[T]:
    """A file's size says little about what it unpacks to, so in the queue this has all the memory of one request."""
    return Call(function, FILE_WORK * nbytes, CACHE.budget // 2)


def finish_in_queue[T](state: State, doing: str, task: Call[T]) -> T:
    if not (is_light(task) and advance_briefly(task)):
        with st._main:  # a control in the sidebar may be what waits, and Streamlit refuses `bottom` there
            status, began = st.bottom.empty(), time.monotonic()

        def show() -> None:
            share = 1 - math.exp(-2 * task.spent * UNITS_A_SECOND / max(task.work, UNITS_A_SECOND))
            status.progress(share, text.plain(f"{doing}… {time.monotonic() - began:.0f} s"))

        try:
            _advance_in_queue(state.user, doing, task, status, math.inf, show)
        except InputError:
            status.empty()
            raise
        finally:
            QUEUE.leave(state.user)
        status.empty()
    return task.result


def is_light(task: Task) -> bool:
    """Whether its first picture is estimated to be ready too soon to queue for."""
    return task.work * (task.first_look - task.progress) <= _LIGHT_WORK


def advance_briefly(task: Task) -> bool:
    """Advance a light task to its first picture, unless the estimate proves wrong. Returns whether it is done."""
    cpu, end = time.thread_time() + _LIGHT_SECONDS, time.perf_counter() + 2 * _TURN
    most_bytes = task.peak_bytes + _LIGHT_BYTES

    def watch() -> None:
        if time.thread_time() > cpu or time.perf_counter() > end or task.peak_bytes > most_bytes:
            raise _Overrun

    with contextlib.suppress(_Overrun), watched_by(watch):
        while task.progress < task.first_look and is_light(task):
            watch()
            task.advance(_SLICE / 10, threads=1)
    return task.done


def unfinished(state: State) -> str:
    """What a page says in place of a verdict while its task is not done; else nothing."""
    return "" if state.pending is None else "Stopped before the end." if state.stopped else "Running…"


def _stop(state: State, stopped: bool) -> None:
    """Streamlit's own Stop is hidden: it ends the script, which then cannot say that it has stopped."""
    state.stopped = stopped
    QUEUE.leave(state.user)


def _said(state: State, progress: float) -> str:
    return f"Stopped at {progress:.0%}." if state.stopped else f"Running, {progress:.0%} done."


def _take_turn(state: State, key: Hashable, task: Task, status: DeltaGenerator, seconds: float) -> None:
    def show() -> None:
        status.progress(task.progress, _said(state, task.progress))

    try:
        _advance_in_queue(state.user, key, task, status, seconds, show)
    except InputError:
        _let_go(state)
        status.empty()
        raise


def _advance_in_queue(
    user: Hashable, key: Hashable, task: Task, status: DeltaGenerator, seconds: float, show: Callable[[], None]
) -> None:
    """In `show`, Streamlit stops the script if a control moved or the tab closed."""
    PAGE_LOCK.leave()
    end, counted, shown = time.perf_counter() + seconds, time.thread_time(), 0.0

    def show_now_and_then() -> None:
        nonlocal shown, counted
        if time.perf_counter() - shown > 2 * _SLICE:
            shown = time.perf_counter()
            task.spent, counted = task.spent + time.thread_time() - counted, time.thread_time()
            if task.spent > LIMITS.most_seconds:
                raise _Overrun
            show()

    while not task.done and time.perf_counter() < end:
        with QUEUE.turn(user, key, task, wait=0.2) as ahead:
            if ahead:
                status.progress(task.progress, f"The server is busy: you are number {ahead} in line.")
                end += 0.2 if task.progress else 0.15  # there is nothing new to draw, so rerun seldom
            else:
                try:
                    show_now_and_then()
                    with watched_by(show_now_and_then):
                        task.advance(_SLICE, LIMITS.threads)
                except _Overrun:
                    most = f"{LIMITS.most_seconds:,.0f} s, the most that this server gives"
                    raise InputError(f"This was stopped after {most}: make it smaller.") from None


def _let_go(state: State) -> None:
    state.pending, state.stopped = None, False
    QUEUE.leave(state.user)
