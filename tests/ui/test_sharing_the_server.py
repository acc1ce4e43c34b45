import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from sgdlab import InputError
from sgdlab.engine.solver import Solver
from sgdlab.jobs.cache import Cache
from sgdlab.settings import OPENING
from sgdlab.studies.comparison import ComparisonTask
from sgdlab.ui.limits import Limits
from sgdlab.ui.waiting import JobQueue, PageLock


def test_the_cache_stays_within_its_bytes_and_evicts_runs_before_their_data():
    cache, made = Cache(1_000_000), []

    def get(*key):
        return cache(key, lambda: made.append(key), lambda _: 200_000)

    get("data")
    for run in range(20):
        get("data", run)
        assert cache.nbytes <= 1_000_000
    made.clear()
    get("data"), get("data", 19), get("data", 0)
    assert made == [("data", 0)]


def test_many_users_opening_one_link_cause_one_computation(monkeypatch):
    started, start = [], Solver.__init__
    monkeypatch.setattr(Solver, "__init__", lambda self, *args: (started.append(1), start(self, *args))[1])
    cache, together = Cache(2**26), threading.Barrier(12)

    def user(_):
        together.wait()
        task = ComparisonTask(OPENING, None, cache)
        task.advance()
        return task.result().problem

    with ThreadPoolExecutor(12) as pool:
        assert len(set(pool.map(user, range(12)))) == 1
    assert len(started) == len(OPENING.compared)


def test_the_queue_is_first_come_first_served_and_forgets_those_who_left():
    now = [0.0]
    line = JobQueue(slots=1, patience=3, clock=lambda: now[0])
    assert [line.ahead_of(user, "job") for user in "abc"] == [0, 1, 2]
    assert line.ahead_of("a", "another job") == 2
    line.leave("b")
    assert line.ahead_of("c", "job") == 0
    now[0] = 4
    assert line.ahead_of("a", "another job") == 0


def draw(lock):
    with lock.taken():
        return "drawn"


def test_a_page_waits_for_the_lock_until_the_one_before_leaves_it():
    lock = PageLock(patience=60)
    with ThreadPoolExecutor(1) as pool, lock.taken():
        second = pool.submit(draw, lock)
        with pytest.raises(TimeoutError):
            second.result(0.1)
        lock.leave()
        assert second.result(30) == "drawn"


def test_a_page_that_keeps_the_lock_stalls_nobody():
    lock = PageLock(patience=0.01)
    with ThreadPoolExecutor(1) as pool, lock.taken():
        assert pool.submit(draw, lock).result(30) == "drawn"


def test_limits_come_from_the_environment(monkeypatch):
    monkeypatch.setenv("SGDLAB_MAX_WORK", "7")
    assert Limits.from_environment().max_work == 7
    monkeypatch.setenv("SGDLAB_MAX_WORK", "lots")
    with pytest.raises(InputError, match="SGDLAB_MAX_WORK = 'lots'"):
        Limits.from_environment()
