"""The fast channel, which answers a slider while it is still held. Streamlit's own hears of it only on release.

The browser sends {"token": …, "sliders": {name: the text on the slider}}, and waits for the answer before it sends
again. The answer is {"frame": …}, or {"note": why there is none}. It changes nothing: releasing the slider does that.
"""

import asyncio
import contextlib
import copy
import json
import time
import weakref
from collections.abc import Callable, Hashable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

from starlette.routing import WebSocketRoute
from starlette.status import WS_1008_POLICY_VIOLATION
from starlette.websockets import WebSocket, WebSocketDisconnect
from streamlit.web.server.starlette.starlette_websocket import _is_origin_allowed

from sgdlab.errors import InputError
from sgdlab.jobs.costs import FILE_WORK
from sgdlab.jobs.source import Source
from sgdlab.jobs.tasks import Call, Task
from sgdlab.ui import chart, text, work
from sgdlab.ui.cache import CACHE
from sgdlab.ui.limits import LIMITS
from sgdlab.ui.state import State

#: What a page's component draws. Under "parts" it has HTML for the places on the page that `text.part` marks.
type Frame = dict[str, Any]
TOO_HEAVY = "This is too much work to follow. Let go to see it."
_LONGEST_REQUEST = 4096
_tabs = weakref.WeakValueDictionary[str, State]()  # by token, which only the tab itself is told
_thread = ThreadPoolExecutor(1, "sgdlab-live")  # one, so that a page never waits for more than one frame
_waiting: set[WebSocket] = set()


class Worker(NamedTuple):
    """How a problem is found and a task is run: for a page, in the queue; for a frame, at once or not at all."""

    source_of: Callable[[State], Source]
    work_on: Callable[[State, Hashable, Callable[[], Any], str], Any]


class _TooHeavy(Exception):
    pass


def offer(state: State, draw: Callable[[State, Worker], Frame]) -> dict[str, Any]:
    """Have `draw` answer this page's sliders. Its component needs the result, as "live". Call it after the controls."""
    state.draw_frame, _tabs[state.user.hex] = draw, state
    return {"token": state.user.hex, "sliders": state.browser.sliders}


def _source_at_once(state: State) -> Source:
    experiment, table = state.experiment, state.table
    LIMITS.check_problem(experiment.problem)
    source = Source(experiment.problem, experiment.run.seed, table, CACHE)
    if not source.is_sized:
        size = table.nbytes if table and experiment.problem.dataset == "file" else 0
        _finish(Call(lambda: source.problem, FILE_WORK * size, 0))
    return source


def _work_at_once(_: State, __: Hashable, start: Callable[[], Task], reduce: str) -> Task:
    LIMITS.check_task(task := start(), reduce)
    _finish(task)
    return task


def _finish(task: Task) -> None:
    if not (task.done or (work.is_light(task) and work.advance_briefly(task))):
        raise _TooHeavy


IN_THE_QUEUE, AT_ONCE = Worker(work.source_of, work.work_on), Worker(_source_at_once, _work_at_once)


class _Arrays:
    """An array that the last frame had too, as a pinned curve or the ground, goes as {"same": its place there}."""

    def __init__(self) -> None:
        self._places: dict[int, int] = {}

    def pack(self, frame: Frame) -> Any:
        sent: list[int] = []

        def shortened(packed: dict[str, str]) -> dict[str, Any]:
            sent.append(hash(tuple(packed.values())))
            return {"same": self._places[sent[-1]]} if sent[-1] in self._places else packed

        packed = chart.pack(frame, shortened)
        self._places = {identity: place for place, identity in enumerate(sent)}
        return packed


def _answer(token: str, sliders: dict[str, str], arrays: _Arrays) -> tuple[str, float]:
    """The answer, and the CPU time that it took."""
    began = time.thread_time()
    with work.PAGE_LOCK.taken():
        try:
            answer = {"frame": arrays.pack(_frame(token, sliders))}
        except _TooHeavy:
            answer = {"note": TOO_HEAVY}
        except InputError as error:
            answer = {"note": text.labelled(str(error))}
        return json.dumps(answer), time.thread_time() - began


def _frame(token: str, sliders: dict[str, str]) -> Frame:
    if (tab := _tabs.get(token)) is None or (draw := tab.draw_frame) is None:
        raise InputError("Let go to see it.")  # as after a restart of the server
    trial = copy.copy(tab)
    trial.values, trial.pending = dict(tab.values), None
    trial.update(**{name: _value(tab, name, shown) for name, shown in sliders.items()})
    return draw(trial, AT_ONCE)


def _value(tab: State, name: str, shown: str) -> Any:
    kind = tab.experiment.method.declared().get(name) or text.DECLARED.get(name)
    if kind is None or not getattr(kind, "slides", False):
        raise InputError("There is no such slider.")
    return kind.parse(name, shown.replace(",", ""))


def _request(message: str) -> tuple[str, dict[str, str]]:
    with contextlib.suppress(RecursionError):
        match json.loads(message) if len(message) <= _LONGEST_REQUEST else None:
            case {"token": str(token), "sliders": dict(sliders)} if all(type(v) is str for v in sliders.values()):
                return token, sliders
    raise ValueError("Not a request for a frame.")


async def _serve(socket: WebSocket) -> None:
    if not _is_origin_allowed(socket.headers.get("origin"), socket.headers.get("host")):
        return await socket.close(WS_1008_POLICY_VIOLATION)
    await socket.accept()
    arrays, loop = _Arrays(), asyncio.get_running_loop()
    with contextlib.suppress(WebSocketDisconnect):
        while (message := await socket.receive())["type"] == "websocket.receive":
            try:
                token, sliders = _request(message.get("text") or "")
            except ValueError:
                return await socket.close(WS_1008_POLICY_VIOLATION)
            _waiting.add(socket)
            try:
                answer, seconds = await loop.run_in_executor(_thread, _answer, token, sliders, arrays)
            finally:
                _waiting.discard(socket)
            await socket.send_text(answer)
            await asyncio.sleep(seconds * len(_waiting))  # so each hand gets an equal share of time, not of frames


ROUTES = [WebSocketRoute("/{base:path}live", _serve)]
