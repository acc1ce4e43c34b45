import gc
import time

import pytest

from sgdlab import Dataset, Problem, interrupts
from sgdlab.jobs.tasks import Call
from sgdlab.ui import limits, work
from sgdlab.ui.cache import CACHE

ROWS = 137  # no other test leaves data of this size behind


@pytest.mark.parametrize(
    ("page", "query"),
    [("playground", {}), ("landscape", {"surface": "problem"}), ("tune", {}), ("data", {})],
)
def test_an_open_tab_keeps_no_data_that_the_cache_has_dropped(page, query, open_app):
    app = open_app(page, n=str(ROWS), d="3", epochs="2", **query)
    assert not app.exception
    assert any(type(one) is Dataset and one.n == ROWS for one in gc.get_objects())
    CACHE.expire(0)
    gc.collect()
    assert not any(type(one) is Dataset and one.n == ROWS for one in gc.get_objects())


def endless():
    end = time.thread_time() + 20
    while time.thread_time() < end:
        interrupts.check()


def test_work_that_was_thought_light_is_broken_off():
    task = Call(endless, work=1, scratch=0)
    assert work.is_light(task)
    assert not work.advance_briefly(task)


def test_a_wrong_estimate_ends_in_the_queue_and_then_at_the_limit(open_app, monkeypatch):
    turns, turn = [], work.QUEUE.turn
    monkeypatch.setattr(work.QUEUE, "turn", lambda *args, **more: turns.append(args) or turn(*args, **more))
    monkeypatch.setattr(Problem, "w_star", property(lambda _: endless()))
    monkeypatch.setattr(limits.Limits, "most_seconds", 0.2)
    app = open_app(n="139", d="3")
    assert turns
    assert "the most that this server gives" in app.error[0].value
    assert work.QUEUE.task(*turns[0][:2]) is None


def test_a_download_finds_its_results_again_after_the_cache_has_dropped_them(open_app):
    state = open_app(n="141", d="3").session_state["state"]
    fetch = work.comparison_later(state)
    before = fetch().outcomes[0].repeats
    assert fetch().outcomes[0].repeats is before
    CACHE.expire(0)
    again = fetch().outcomes[0].repeats
    assert again is not before and (again.finals() == before.finals()).all()
