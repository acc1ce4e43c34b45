"""The benchmark's students see what a browser would. Nothing here is timed."""

import asyncio

import pytest

from benchmarks.classroom import heavy, scenarios, servers
from benchmarks.classroom.student import PageError
from benchmarks.serving import run_async


@pytest.fixture(scope="module")
def dashboard():
    with servers.dashboard() as server:
        yield server


async def opened(server, query, size=1, page=""):
    async with scenarios.seated(server.url, size) as students:
        await asyncio.gather(*(student.open(page, query) for student in students))
        return students


def test_one_link_is_computed_once(dashboard):
    link = scenarios.SHARED_LINKS["a light"]
    students = run_async(opened(dashboard, link, size=6))
    assert scenarios.computations(students) == 1
    with servers.dashboard() as another:
        assert scenarios.computations(students + run_async(opened(another, link))) == 2


def test_every_move_is_counted(dashboard):
    async def slide():
        async with scenarios.in_playground(dashboard.url, 3) as students:
            charts = [student.frame["figures"] for student in students]
            waits = await scenarios.keep_sliding(students, [dashboard], seconds=scenarios.PERIOD)
            assert all(student.frame["figures"] != old for student, old in zip(students, charts, strict=True))
            return waits

    assert run_async(slide()).moves == 3


def test_a_refusal_is_an_error_and_the_limits_are_the_image_s(dashboard):
    with pytest.raises(PageError, match="12,000,000"):
        run_async(opened(dashboard, "n=12001&d=1000"))


@pytest.mark.parametrize("kind", heavy.SWEEPS)
def test_the_largest_sweep_starts_and_a_larger_one_is_refused(dashboard, kind):
    async def starts():
        async with scenarios.seated(dashboard.url, 1) as (student,):
            answer = asyncio.create_task(student.open("tune", heavy.largest_sweep(kind)))
            while not (answer.done() or student.drawn("progress")):
                await asyncio.sleep(0.01)
            return answer.cancel()

    assert run_async(starts())
    with pytest.raises(PageError, match="limit"):
        run_async(opened(dashboard, heavy.largest_sweep(kind, excess=1), page="tune"))
