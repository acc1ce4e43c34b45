"""The fast channel, which answers a slider while it is still held. Streamlit's own hears of it only on release.

The browser sends {"token": …, "sliders": {name: the text on the slider}}, and waits for the answer before it sends
again. The answer is {"frame": …}, or {"note": why there is none}, and nothing has changed.

If the last frame leaves nothing else on the page to redraw, a release needs no rerun. The browser sends the same with
"release": the number of the page's run, and the answer is {"link": …, "sliders": …}, or {} if another run has begun.
"""

import asyncio
import contextlib
import copy
import functools
import json
import weakref
from collections.abc import Callable, Hashable
from typing import Any, NamedTuple, Self
from urllib.parse import urlencode

from starlette.routing import WebSocketRoute
from starlette.status import WS_1008_POLICY_VIOLATION
from starlette.websockets import WebSocket, WebSocketDisconnect
from streamlit.web.server.starlette.starlette_websocket import _is_origin_allowed

from sgdlab.errors import InputError
from sgdlab.jobs.source import Source
from sgdlab.jobs.tasks import Task
from sgdlab.ui import chart, text, work
from sgdlab.ui.controls import applicability, catch_up, declared
from sgdlab.ui.limits import LIMITS
from sgdlab.ui.state import State
from sgdlab.ui.waiting import FairThread, Share

#: What a page's component draws. "parts" has HTML for the places that `text.part` marks, and "around" is from `around`.
type Frame = dict[str, Any]
TOO_HEAVY = "This is too much work to follow. Let go to see it."
_LONGEST_REQUEST = 4096
_tabs = weakref.WeakValueDictionary[str, State]()  # by token, which only the tab itself is told
_thread = FairThread()  # one, so that a page never waits for more than one frame


class Worker(NamedTuple):
    """How a problem is found and a task is run: for a page, in the queue; for a frame, at once or not at all."""

    source_of: Callable[[State], Source]
    work_on: Callable[[State, Hashable, Callable[[], Any], str], Any]


class _TooHeavy(Exception):
    pass


def mount(
    state: State, module: str, key: str, data: Frame, draw: Callable[[State, Worker], Frame], **events: chart.Handler
) -> None:
    """`chart.mount`, with `draw` to answer the page's sliders. Call it after those."""
    state.draw_frame, _tabs[state.user.hex], browser = draw, state, state.browser
    live = {"token": state.user.hex, "run": browser.run, "sliders": browser.sliders, "quiet": browser.follows}
    if state.pending or state.upload or state.ignored or state.lecturing:
        data = data | {"around": None}
    chart.mount(module, key, data | {"live": live}, {"release": lambda _: catch_up(state), **events})


def around(state: State, *more: Hashable) -> str:
    """A hash of what a slider may change on the page that a frame does not hold: the other controls, and `more`."""
    experiment = state.experiment
    groups = experiment.problem, experiment.method, experiment.run, experiment.view, *map(state.group, state.groups)
    return str(hash((*map(applicability, groups), *more)))


def _work_at_once(_: State, __: Hashable, start: Callable[[], Task], reduce: str) -> Task:
    LIMITS.check_task(task := start(), reduce)
    _finish(task)
    return task


def _finish(task: Task) -> None:
    if not (task.done or (work.is_light(task) and work.advance_briefly(task))):
        raise _TooHeavy


IN_THE_QUEUE = Worker(work.source_of, work.work_on)
AT_ONCE = Worker(functools.partial(work.source_of, finish=_finish), _work_at_once)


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


class _Request(NamedTuple):
    token: str
    sliders: dict[str, str]
    release: int | None = None

    @classmethod
    def read(cls, message: str) -> Self:
        with contextlib.suppress(RecursionError):
            match request := json.loads(message) if len(message) <= _LONGEST_REQUEST else {}:
                case {"token": str(token), "sliders": dict(sliders)} if all(type(v) is str for v in sliders.values()):
                    return cls(token, sliders, request.get("release"))
        raise ValueError("Not a request of the fast channel.")


def _answer(request: _Request, arrays: _Arrays) -> str:
    with work.PAGE_LOCK.taken():
        try:
            if (tab := _tabs.get(request.token)) is None or (draw := tab.draw_frame) is None:
                raise InputError("Let go to see it.")  # as after a restart of the server
            values = {name: _value(tab, name, shown) for name, shown in request.sliders.items()}
            if request.release is None:
                tab.browser.follows, trial = True, copy.copy(tab)
                trial.pending = None
                trial.update(**values)
                answer = {"frame": arrays.pack(chart.sized(tab, draw(trial, AT_ONCE)))}
            else:
                answer = _release(tab, request.sliders, values) if request.release == tab.browser.run else {}
        except _TooHeavy:
            answer = {"note": TOO_HEAVY}
        except InputError as error:
            answer = {"note": text.labelled(str(error))}
        return json.dumps(answer)


def _value(tab: State, name: str, shown: str) -> Any:
    if name not in tab.browser.sliders:
        raise InputError("This page has no such slider.")
    ticks = tab.browser.options[name] or {}
    return ticks[shown] if shown in ticks else declared(tab, name).parse(name, shown.replace(",", ""))


def _release(tab: State, texts: dict[str, str], values: dict[str, Any]) -> dict[str, Any]:
    browser = tab.browser
    for name, value in values.items():
        if (shown := texts[name] if browser.options[name] else value) != browser.sliders[name]:
            browser.sliders[name] = browser.unheard[name] = shown
            tab.update(**{name: value})
    browser.has_link(link := tab.make_link())
    return {"link": urlencode(link), "sliders": browser.sliders}


async def _serve(socket: WebSocket) -> None:
    if not _is_origin_allowed(socket.headers.get("origin"), socket.headers.get("host")):
        return await socket.close(WS_1008_POLICY_VIOLATION)
    await socket.accept()
    arrays, share = _Arrays(), Share()
    with contextlib.suppress(WebSocketDisconnect):
        while (message := await socket.receive())["type"] == "websocket.receive":
            try:
                request = _Request.read(message.get("text") or "")
            except ValueError:
                return await socket.close(WS_1008_POLICY_VIOLATION)
            answer = _thread.submit(share, functools.partial(_answer, request, arrays))
            await socket.send_text(await asyncio.wrap_future(answer))


ROUTES = [WebSocketRoute("/{base:path}live", _serve)]
