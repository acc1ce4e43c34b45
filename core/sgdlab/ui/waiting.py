"""Who goes next: a lock for pages, a thread for the frames of drags, and a queue for long requests."""

import contextlib
import itertools
import math
import queue
import threading
import time
from collections.abc import Callable, Hashable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

from sgdlab.jobs.cache import LARGE, Cache, free_garbage
from sgdlab.jobs.tasks import Task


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
        if left := getattr(self._own, "left", None):
            left.set()


@dataclass
class Share:
    """What one user has had of a `FairThread`."""

    seconds: float = 0.0


class FairThread:
    """Start-time fair queueing: users who keep asking get equal CPU time, and one who seldom asks goes before them."""

    def __init__(self, credit: float = 0.1, clock: Callable[[], float] = time.thread_time) -> None:
        """`credit` is the most seconds that a pause saves up."""
        self._credit, self._clock, self._served = credit, clock, 0.0
        self._thread, self._order = ThreadPoolExecutor(1, "sgdlab-live"), itertools.count()
        self._waiting = queue.PriorityQueue[tuple[float, int, Share, Callable[[], Any], Future[Any]]]()

    def submit[T](self, share: Share, function: Callable[[], T]) -> Future[T]:
        share.seconds, result = max(share.seconds, self._served - self._credit), Future[T]()
        self._waiting.put((share.seconds, next(self._order), share, function, result))
        self._thread.submit(self._serve_next)
        return result

    def _serve_next(self) -> None:
        start, _, share, function, result = self._waiting.get()
        if not result.set_running_or_notify_cancel():
            return
        self._served, began = max(self._served, start), self._clock()
        try:
            value = function()
        except Exception as error:
            result.set_exception(error)
        else:
            share.seconds += self._clock() - began
            result.set_result(value)


@dataclass
class _Ticket:
    job: Hashable
    asked: float
    task: Task | None = None  # from its first turn on
    nbytes: int = 0
    ended: bool = False


class JobQueue:
    """At most `slots` jobs run at once, within half of the memory budget, which is set aside for them meanwhile.

    A user keeps a place by coming back for turns. One who stays away loses it, and the queue lets go of their task.
    """

    def __init__(
        self, slots: int, memory: Cache, patience: float = 5.0, clock: Callable[[], float] = time.monotonic
    ) -> None:
        self.slots, self._memory, self._patience, self._clock = slots, memory, patience, clock
        self._tickets: dict[Hashable, _Ticket] = {}  # by user, in order
        self._changed = threading.Condition()

    def task(self, user: Hashable, job: Hashable) -> Any:
        """The task that has begun this job, if it still has its place."""
        ticket = self._tickets.get(user)
        return ticket.task if ticket and ticket.job == job else None

    @contextlib.contextmanager
    def turn(self, user: Hashable, job: Hashable, task: Task, wait: float = 0.0) -> Iterator[int]:
        """Yields 0 if the task may advance, or after `wait` seconds how many jobs must end first.

        A user's new job starts at the back.
        """
        with self._changed:
            self.expire()
            if (ticket := self._tickets.get(user)) is None or ticket.job != job or ticket.ended:
                self.leave(user)
                ticket = self._tickets[user] = _Ticket(job, math.inf)
            ticket.asked, ticket.nbytes = math.inf, task.peak_bytes  # no place is lost during a turn
            self._changed.wait_for(lambda: not self._ahead_of(ticket), wait)
            ahead, beginning = self._ahead_of(ticket), ticket.task is None
            if not ahead:
                ticket.task = task
                self._settle()
        if not ahead and beginning and ticket.nbytes > LARGE:
            free_garbage()
        try:
            yield ahead
        finally:
            ticket.asked = self._clock()
            if task.done:
                with self._changed:
                    ticket.ended = True
                    self._settle()

    def leave(self, user: Hashable) -> None:
        with self._changed:
            if self._tickets.pop(user, None):
                self._settle()

    def expire(self) -> None:
        with self._changed:
            for user, ticket in list(self._tickets.items()):
                if ticket.asked <= self._clock() - self._patience:
                    self.leave(user)

    def _ahead_of(self, ticket: _Ticket) -> int:
        earlier = itertools.takewhile(lambda one: one is not ticket, self._tickets.values())
        before = [one for one in earlier if not one.ended]
        fits = not before or ticket.nbytes + sum(one.nbytes for one in before) <= self._memory.budget / 2
        return max(len(before) - self.slots + 1, not fits)

    def _settle(self) -> None:
        self._memory.reserve("jobs", sum(one.nbytes for one in self._tickets.values() if one.task and not one.ended))
        self._changed.notify_all()
