"""Who goes next, first come, first served: a lock for pages, and a queue for long requests."""

import contextlib
import threading
import time
from collections.abc import Callable, Hashable, Iterator


class PageLock:
    """Pages run one at a time: side by side in one interpreter, each would end only when all the others do.

    A page that keeps the lock for more than `patience` seconds runs on, but the next no longer waits for it.
    """

    def __init__(self, patience: float = 0.05) -> None:
        self._patience, self._door, self._own = patience, threading.Lock(), threading.local()
        self._left, self._until = threading.Event(), 0.0

    @contextlib.contextmanager
    def taken(self) -> Iterator[None]:
        with self._door:
            self._left.wait(self._until - time.monotonic())
            self._left = self._own.left = threading.Event()
            self._until = time.monotonic() + self._patience
        try:
            yield
        finally:
            self.leave()

    def leave(self) -> None:
        """Let the next page start. Call it early, before work that is known to be long."""
        self._own.left.set()


class JobQueue:
    """A user holds a place by asking for it again and again. One who stops asking loses it, so none can be stuck."""

    def __init__(self, slots: int, patience: float = 3.0, clock: Callable[[], float] = time.monotonic) -> None:
        self.slots, self._patience, self._clock = slots, patience, clock
        self._places: dict[Hashable, tuple[Hashable, float]] = {}  # user -> (job, when last asked), in order
        self._lock = threading.Lock()

    def ahead_of(self, user: Hashable, job: Hashable) -> int:
        """How many jobs must end before this one may run. A user's new job starts at the back."""
        now = self._clock()
        with self._lock:
            self._places = {
                other: (held, asked)
                for other, (held, asked) in self._places.items()
                if (held == job if other == user else now - asked < self._patience)
            }
            self._places[user] = (job, now)
            return max(0, list(self._places).index(user) - self.slots + 1)

    def leave(self, user: Hashable) -> None:
        with self._lock:
            self._places.pop(user, None)
