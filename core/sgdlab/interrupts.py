"""Lets a caller abandon set-up work, such as finding an optimum, that cannot be paused and resumed like a run."""

import contextlib
from collections.abc import Callable
from contextvars import ContextVar

_watcher: ContextVar[Callable[[], object] | None] = ContextVar("watcher", default=None)
_safe = ContextVar("safe", default=False)


def watched_by(watcher: Callable[[], object]) -> contextlib.AbstractContextManager[object]:
    """`watcher` is called often during interruptible work on this thread, and raises to abandon it."""
    return _watcher.set(watcher)


def interruptible() -> contextlib.AbstractContextManager[object]:
    """Marks work that leaves nothing half changed when it is abandoned. A generator must not yield inside it."""
    return _safe.set(True)


def check() -> None:
    if _safe.get() and (watcher := _watcher.get()):
        watcher()
