"""A cache bounded in bytes."""

import threading
from collections.abc import Callable, Hashable
from typing import Any

from cachetools import LRUCache

from sgdlab.lazy import once

type Key = tuple[Hashable, ...]
_OVERHEAD = 4096  # charged for every entry, which bounds their number too


class Cache:
    """`cache(key, make, nbytes)`. Users who ask for the same key at once cause one computation.

    A key that extends another's tuple depends on it. Using it refreshes those shorter keys too, so data are never
    evicted while a cached run still holds them in memory.
    """

    def __init__(self, most_bytes: int) -> None:
        self._entries: LRUCache[Key, tuple[Any, int]] = LRUCache(most_bytes, getsizeof=lambda entry: entry[1])
        self._lock = threading.Lock()

    @property
    def nbytes(self) -> int:
        return int(self._entries.currsize)

    def __call__[T](self, key: Key, make: Callable[[], T], nbytes: Callable[[T], int]) -> T:
        def store() -> tuple[T, int]:
            value = make()
            entry = value, nbytes(value) + _OVERHEAD
            if entry[1] <= self._entries.maxsize:
                with self._lock:
                    self._entries[key] = entry
            return self._use(key) or entry

        return (self._use(key) or once((self, key), lambda: self._use(key) or store()))[0]

    def _use(self, key: Key) -> Any:
        with self._lock:
            found = self._entries.get(key)
            for length in range(len(key) - 1, 0, -1):
                self._entries.get(key[:length])
            return found


NO_CACHE = Cache(0)
