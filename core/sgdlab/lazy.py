"""Attributes that are computed once, when first asked for."""

import threading
from collections.abc import Callable
from typing import Any


class lazy[T]:
    """Like `functools.cached_property`, but one object's threads compute a value once and never block another's."""

    _busy: dict[tuple[int, str], threading.Lock] = {}  # noqa: RUF012  (kept off the objects, which must pickle)

    def __init__(self, compute: Callable[[Any], T]) -> None:
        self.compute, self.name, self.__doc__ = compute, compute.__name__, compute.__doc__

    def __get__(self, owner: Any, _: Any = None) -> T:
        if owner is None:
            return self  # type: ignore[return-value]
        key = (id(owner), self.name)
        try:
            with self._busy.setdefault(key, threading.Lock()):
                if self.name not in vars(owner):
                    vars(owner)[self.name] = self.compute(owner)
                return vars(owner)[self.name]
        finally:
            self._busy.pop(key, None)
