import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from sgdlab.jobs.tasks import Task, run_for, side_by_side


class Counting(Task):
    def __init__(self, fail_at=None):
        super().__init__()
        self.counted, self.fail_at = [], fail_at

    def steps(self):
        for k in range(len(self.counted), 500):
            if k == self.fail_at:
                self.fail_at = None
                raise KeyboardInterrupt
            self.counted.append(k)
            yield


def test_no_time_buys_one_step_and_the_next_advance_carries_on():
    task = Counting()
    task.advance(0)
    task.advance(0)
    assert (task.counted, task.done) == ([0, 1], False)
    task.advance()
    assert (task.counted, task.done) == (list(range(500)), True)


def test_a_task_that_one_user_abandons_mid_step_is_finished_by_the_next():
    task = Counting(fail_at=7)
    with pytest.raises(KeyboardInterrupt):
        task.advance()
    assert not task.done
    task.advance()
    assert (task.counted, task.done) == (list(range(500)), True)


def test_users_who_share_a_task_take_each_step_once():
    task = Counting()
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda _: task.advance(), range(8)))
    assert task.counted == list(range(500))


def test_jobs_side_by_side_run_at_once_and_all_end():
    together, tasks = threading.Barrier(2, timeout=30), [Counting() for _ in range(5)]

    def meet():
        together.wait()
        yield

    assert run_for(side_by_side([meet(), meet(), *tasks]), threads=2)
    assert all(task.done for task in tasks)


def test_an_error_in_any_job_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        run_for(side_by_side([Counting(), (1 / 0 for _ in "x")]), threads=2)
