"""A memory budget, and the cache that fills what is left of it."""

import collections
import gc
import threading
import time
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Any

lazy import pyarrow

from sgdlab.lazy import once

type Key = tuple[Hashable, ...]
LARGE = 2**25  # bytes that are worth a call of `free_garbage`
_OVERHEAD = 4096  # charged for every entry, which bounds their number too


@dataclass(slots=True)
class _Entry:
    value: Any
    nbytes: int
    used: float = 0.0


class Cache:
    """`cache(key, make, nbytes)`. Users who ask for the same key at once cause one computation.

    Results may fill half of `budget`. The least recently used give way to new ones, and to what is reserved.

    A key that extends another's tuple depends on it. Using it refreshes those shorter keys too, so data are never
    evicted while a cached run still holds them in memory.
    """

    def __init__(self, budget: int) -> None:
        self.budget, self.nbytes = budget, 0
        self._entries: collections.OrderedDict[Key, _Entry] = collections.OrderedDict()
        self._reserved: dict[str, int] = {}
        self._lock = threading.RLock()

    def __call__[T](self, key: Key, make: Callable[[], T], nbytes: Callable[[T], int]) -> T:
        def store() -> _Entry:
            entry = _Entry(value := make(), nbytes(value) + _OVERHEAD)
            if entry.nbytes <= self.budget / 2:
                with self._lock:
                    if self._entries.setdefault(key, entry) is entry:
                        self.nbytes += entry.nbytes
                    self._use(key)
                    self._make_room(but=key)
            return entry

        return (self._use(key) or once((self, key), lambda: self._use(key) or store())).value

    @property
    def in_use(self) -> int:
        """The bytes that are cached or reserved."""
        with self._lock:
            return self.nbytes + sum(self._reserved.values())

    def get(self, key: Key) -> Any:
        """The value, or None if it would have to be made."""
        return entry.value if (entry := self._use(key)) else None

    def reserve(self, purpose: str, nbytes: int) -> None:
        """Set how much of the budget is held outside the cache for this purpose."""
        with self._lock:
            self._reserved[purpose] = nbytes
            self._make_room()

    def drop(self, unwanted: Callable[[Key], bool]) -> None:
        with self._lock:
            for key in list(filter(unwanted, self._entries)):
                self.nbytes -= self._entries.pop(key).nbytes

    def expire(self, seconds: float) -> None:
        """Drop what nobody has used for this long."""
        self._evict_while(lambda _, entry: entry.used <= time.monotonic() - seconds)

    def _make_room(self, but: Key = ()) -> None:
        room = min(self.budget / 2, self.budget - sum(self._reserved.values()))
        self._evict_while(lambda key, _: self.nbytes > room and key != but)

    def _evict_while(self, wanted: Callable[[Key, _Entry], bool]) -> None:
        with self._lock:
            while self._entries and wanted(*next(iter(self._entries.items()))):
                self.nbytes -= self._entries.popitem(last=False)[1].nbytes

    def _use(self, key: Key) -> _Entry | None:
        with self._lock:
            for length in range(len(key), 0, -1):
                if entry := self._entries.get(key[:length]):
                    self._entries.move_to_end(key[:length])
                    entry.used = time.monotonic()
            return self._entries.get(key)


NO_CACHE = Cache(0)


def free_garbage() -> None:
    """Closed tabs and abandoned generators sit in reference cycles, and the C library keeps what is then freed."""
    gc.collect()
    pyarrow.system_memory_pool().release_unused()
