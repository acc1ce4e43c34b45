import random

import pytest

from sgdlab import Dataset, InputError, Problem
from sgdlab.jobs.cache import Cache
from sgdlab.jobs.source import Source
from sgdlab.problems import problem as problems
from sgdlab.settings import ProblemSettings


def test_results_and_reservations_together_stay_within_the_budget():
    rng, cache, reserved = random.Random(0), Cache(1_000_000), {"uploads": 0, "jobs": 0}
    for _ in range(2000):
        if rng.random() < 0.2:
            purpose = rng.choice(list(reserved))
            reserved[purpose] = rng.randrange(450_000)
            cache.reserve(purpose, reserved[purpose])
        else:
            key = (rng.randrange(40),)
            assert cache(key, lambda key=key: key, lambda _: rng.randrange(90_000)) == key
        assert 0 <= cache.nbytes <= min(500_000, 1_000_000 - sum(reserved.values()))


def test_a_result_too_large_to_keep_evicts_nothing():
    cache = Cache(100_000)
    cache(("small",), lambda: 1, lambda _: 0)
    assert cache(("large",), lambda: 2, lambda _: 60_000) == 2
    assert (cache.get(("small",)), cache.get(("large",))) == (1, None)


def test_results_go_when_dropped_or_long_unused():
    cache = Cache(100_000)
    for key in "ab":
        cache((key,), lambda: 1, lambda _: 0)
    cache.drop(lambda key: key == ("a",))
    cache.expire(600)
    assert (cache.get(("a",)), cache.get(("b",))) == (None, 1)
    cache.expire(0)
    assert cache.nbytes == 0


def test_data_evicted_under_a_task_are_counted_again_when_it_uses_them():
    cache = Cache(2**26)
    source = Source(ProblemSettings(), 0, None, cache)
    problem, counted = source.problem, cache.nbytes
    cache.expire(0)
    assert source.problem is problem
    assert cache.nbytes == counted > problem.X.nbytes


def test_that_there_is_no_optimum_is_found_once(monkeypatch):
    problem = Problem(Dataset([[1.0], [-1.0]], [1, -1]), lam=0)
    with pytest.raises(InputError, match="separable"):
        _ = problem.w_star
    monkeypatch.delattr(problems, "Objective")
    with pytest.raises(InputError, match="separable"):
        _ = problem.w_star
