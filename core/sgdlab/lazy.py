"""Attributes that are computed once, when first asked for."""

import copy
import threading
from collections.abc import Callable, Hashable
from typing import Any

from sgdlab import interrupts
from sgdlab.errors import InputError

_busy: dict[Hashable, threading.Lock] = {}  # kept off the objects, which must pickle


def once[T](key: Hashable, compute: Callable[[], T]) -> T:
    """Threads with the same key take turns, so that `compute` can find what the first has stored."""
    lock = _busy.setdefault(key, threading.Lock())
    while not lock.acquire(timeout=0.05):
        interrupts.check()
    try:
        return compute()
    finally:
        _busy.pop(key, None)
        lock.release()


class lazy[T]:
    """Like `functools.cached_property`, but one object's threads compute a value once and never block another's."""

    def __init__(self, compute: Callable[[Any], T]) -> None:
        self.compute, self.name, self.__doc__ = compute, compute.__name__, compute.__doc__

    def __get__(self, owner: Any, _: Any = None) -> T:
        if owner is None:
            return self  # type: ignore[return-value]
        return once((id(owner), self.name), lambda: self._stored(owner))

    def _stored(self, owner: Any) -> T:
        """A refusal is kept too: finding that there is no optimum can take longer than finding one."""
        own, refusal = vars(owner), f"_no_{self.name}"
        if self.name not in own and refusal not in own:
            try:
                own[self.name] = self.compute(owner)
            except InputError as error:
                own[refusal] = copy.copy(error)  # without its traceback, whose frames hold arrays
        if refusal in own:
            raise copy.copy(own[refusal])
        return own[self.name]
