"""Attributes that are computed once, when first asked for."""

import threading
from collections.abc import Callable, Hashable
from typing import Any

_busy: dict[Hashable, threading.Lock] = {}  # kept off the objects, which must pickle


def once[T](key: Hashable, compute: Callable[[], T]) -> T:
    """Threads with the same key take turns, so that `compute` can find what the first has stored."""
    try:
        with _busy.setdefault(key, threading.Lock()):
            return compute()
    finally:
        _busy.pop(key, None)


class lazy[T]:
    """Like `functools.cached_property`, but one object's threads compute a value once and never block another's."""

    def __init__(self, compute: Callable[[Any], T]) -> None:
        self.compute, self.name, self.__doc__ = compute, compute.__name__, compute.__doc__

    def __get__(self, owner: Any, _: Any = None) -> T:
        if owner is None:
            return self  # type: ignore[return-value]
        own, name = vars(owner), self.name
        return once((id(owner), name), lambda: own[name] if name in own else own.setdefault(name, self.compute(owner)))
