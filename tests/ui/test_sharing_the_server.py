import threading
import weakref
from concurrent.futures import ThreadPoolExecutor

import pytest

from sgdlab import InputError
from sgdlab.engine.solver import Solver
from sgdlab.jobs.cache import Cache
from sgdlab.jobs.tasks import Call, Task
from sgdlab.settings import OPENING
from sgdlab.studies.comparison import ComparisonTask
from sgdlab.ui.limits import Limits
from sgdlab.ui.waiting import FairThread, JobQueue, PageLock, Share


def test_the_cache_stays_within_its_bytes_and_evicts_runs_before_their_data():
    cache, made = Cache(2_000_000), []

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


def test_a_click_goes_before_drags_and_drags_get_equal_time_not_equal_frames():
    now, served, ended = [0.0], [], threading.Event()
    thread = FairThread(credit=5, clock=lambda: now[0])

    def frame(name, seconds):
        served.append(name)
        now[0] += seconds
        if len(served) == 40:
            thread.submit(Share(), lambda: served.append("click"))

    def drag(name, seconds, share):
        if len(served) >= 100:
            return ended.set()
        answer = thread.submit(share, lambda: frame(name, seconds))
        answer.add_done_callback(lambda _: drag(name, seconds, share))

    thread.submit(Share(), lambda: (drag("light", 1, Share()), drag("heavy", 4, Share())))
    assert ended.wait(60) and served[40] == "click"
    assert served[:90].count("light") == pytest.approx(4 * served[:90].count("heavy"), abs=4)
    with pytest.raises(ZeroDivisionError):
        thread.submit(Share(), lambda: 1 / 0).result()


def ahead_of(queue, user, job="job", task=None):
    with queue.turn(user, job, task or Task()) as ahead:
        return ahead


def test_the_queue_is_first_come_first_served_and_forgets_those_who_left():
    now = [0.0]
    queue = JobQueue(1, Cache(1000), patience=3, clock=lambda: now[0])
    assert [ahead_of(queue, user) for user in "abc"] == [0, 1, 2]
    assert ahead_of(queue, "a", "another job") == 2
    queue.leave("b")
    assert ahead_of(queue, "c") == 0
    now[0] = 4
    assert ahead_of(queue, "a", "another job") == 0


def test_a_place_outlasts_a_long_step_and_passes_on_as_the_job_ends():
    now = [0.0]
    queue, task = JobQueue(1, Cache(1000), patience=3, clock=lambda: now[0]), Call(lambda: 7, 0, 0)
    with queue.turn("a", "job", task):
        now[0] = 60
        assert ahead_of(queue, "b") == 1
        task.advance()
    assert ahead_of(queue, "b") == 0
    assert queue.task("a", "job").result == 7


def test_a_free_slot_is_not_enough_without_the_memory():
    queue = JobQueue(3, Cache(1000))
    assert [ahead_of(queue, user, task=Task(scratch=size)) for user, size in enumerate([300, 200, 1])] == [0, 0, 1]


def test_the_queue_alone_holds_a_running_task_and_the_cache_makes_room_for_it():
    cache, task = Cache(1_000_000), Task(nbytes=100_000, scratch=400_000)
    cache.reserve("uploads", 300_000)
    for key in range(4):
        cache((key,), lambda: "result", lambda _: 100_000)
    queue, alive = JobQueue(1, cache), weakref.ref(task)
    ahead_of(queue, "a", task=task)
    assert [cache.get((key,)) for key in range(4)] == [None, None, None, "result"]
    del task
    assert alive()
    queue.leave("a")
    assert not alive()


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
