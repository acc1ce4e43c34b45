"""A cache bounded in bytes."""

import threading
from collections.abc import Callable, Hashable
from typing import Any

from cachetools import LRUCache

type Key = tuple[Hashable, ...]
_OVERHEAD = 4096  # charged for every entry, which bounds their number too


class Cache:
    """`cache(key, make, nbytes)`. Users who ask for the same key at once cause one computation.

    A key that extends another's tuple depends on it. Using it refreshes those shorter keys too, so data are never
    evicted while a cached run still holds them in memory.
    """

    def __init__(self, most_bytes: int) -> None:
        self._entries: LRUCache[Key, tuple[Any, int]] = LRUCache(most_bytes, getsizeof=lambda entry: entry[1])
        self._making: dict[Key, threading.Lock] = {}
        self._lock = threading.Lock()

    @property
    def nbytes(self) -> int:
        return int(self._entries.currsize)

    def __call__[T](self, key: Key, make: Callable[[], T], nbytes: Callable[[T], int]) -> T:
        with self._lock:
            if found := self._use(key):
                return found[0]
            making = self._making.setdefault(key, threading.Lock())
        with making:
            try:
                with self._lock:
                    if found := self._use(key):
                        return found[0]
                value = make()
                size = nbytes(value) + _OVERHEAD
                with self._lock:
                    if size <= self._entries.maxsize:
                        self._entries[key] = (value, size)
                        self._use(key)
                return value
            finally:
                self._making.pop(key, None)

    def _use(self, key: Key) -> Any:
        found = self._entries.get(key)
        for length in range(len(key) - 1, 0, -1):
            self._entries.get(key[:length])
        return found


NO_CACHE = Cache(0)
