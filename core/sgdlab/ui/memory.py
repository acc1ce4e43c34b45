"""What tabs hold outside the cache: counted against the budget while they are open, and freed once they close."""

import asyncio
import gc
import hashlib
import threading
import time
import weakref
from dataclasses import dataclass
from typing import Any, Protocol

import streamlit as st
from streamlit.runtime import Runtime
from streamlit.runtime.scriptrunner import get_script_run_ctx

from sgdlab.errors import InputError
from sgdlab.jobs.cache import LARGE, free_garbage
from sgdlab.settings.problem import READING, ProblemSettings
from sgdlab.ui.cache import CACHE
from sgdlab.ui.limits import LIMITS, MEGABYTE
from sgdlab.ui.state import State
from sgdlab.ui.work import QUEUE
lazy from sgdlab.data.files import Table, read_table

_TICK = 0.5
_UNUSED_SECONDS = 600  # after which a cached result goes


class Sized(Protocol):
    @property
    def nbytes(self) -> int: ...


class Uploads:
    """Users' files cannot be made again, so they are never evicted. Together they may fill half of the budget."""

    def __init__(self) -> None:
        self._held = weakref.WeakSet[Any]()
        self._tables = weakref.WeakValueDictionary[tuple[Any, ...], Any]()
        self._lock = threading.RLock()

    @property
    def nbytes(self) -> int:
        with self._lock:
            return sum(held.nbytes for held in self._held)

    def nbytes_of(self, digests: set[str]) -> int:
        with self._lock:
            return sum(table.nbytes for table in self._tables.values() if table.digest in digests)

    def hold[T: Sized](self, value: T) -> T:
        """Counts `value` for as long as it exists, or refuses it. Large files leave room for smaller ones."""

        def room() -> float:
            return 0.8 * (CACHE.budget / 2 - self.nbytes)

        with self._lock:
            if value not in self._held:
                if value.nbytes > room():
                    gc.collect()
                if value.nbytes > room():
                    wait = ", or try again once other files are closed" if value.nbytes <= 0.4 * CACHE.budget else ""
                    raise InputError(
                        f"It takes {value.nbytes / MEGABYTE:,.1f} MB of memory, and this server has room for "
                        f"{max(room(), 0) / MEGABYTE:,.1f} MB: keep fewer rows or columns{wait}."
                    )
                self._held.add(value)
                CACHE.reserve("uploads", self.nbytes)
        return value

    def read(self, content: bytes, name: str, settings: ProblemSettings) -> Table:
        """A class that uploads one file shares one table. Only someone who has the same bytes can find it."""
        key = (hashlib.sha256(content).digest(), name, *(getattr(settings, choice) for choice in READING))
        table = self._tables.get(key) or read_table(content, name, LIMITS.reading, settings)
        with self._lock:
            return self.hold(self._tables.setdefault(key, table))


@dataclass
class _Tab:
    state: State
    seen: float  # when it was last connected


UPLOADS = Uploads()
_tabs: dict[str, _Tab] = {}  # by Streamlit's session id


def watch(state: State) -> None:
    """Call from a page, to have this tab's memory freed when it closes."""
    context: Any = get_script_run_ctx()
    if Runtime.exists():
        _tabs[context.session_id] = _Tab(state, time.monotonic())


async def keep_tidy() -> None:
    """Streamlit forgets a closed tab only when another closes later, and leaves the rest to the garbage collector."""
    files: set[str] = set()
    most = 0
    while True:
        await asyncio.sleep(_TICK)
        _close_tabs()
        before, files = files, _files_in_use()
        if gone := before - files:
            CACHE.drop(lambda key: isinstance(key[0], tuple) and not gone.isdisjoint(key[0]))
        QUEUE.expire()
        CACHE.expire(_UNUSED_SECONDS)
        CACHE.reserve("uploads", UPLOADS.nbytes)
        most = max(most, CACHE.in_use)
        if most - CACHE.in_use > LARGE or UPLOADS.nbytes_of(gone) > LARGE / 8:
            free_garbage()
            most = CACHE.in_use


def _close_tabs() -> None:
    runtime, now = Runtime.instance(), time.monotonic()
    grace = st.get_option("server.disconnectedSessionTTL") - 6 * _TICK  # Streamlit can close only what it still keeps
    for session, tab in _tabs.copy().items():
        if runtime.is_active_session(session):
            tab.seen = now
            continue
        QUEUE.leave(tab.state.user)
        if now - tab.seen > grace:
            del _tabs[session]
            runtime.close_session(session)


def _files_in_use() -> set[str]:
    states = [tab.state for tab in _tabs.copy().values()]
    tables = [state.table for state in states] + [upload.table for state in states if (upload := state.upload)]
    return {table.digest for table in tables if table}
