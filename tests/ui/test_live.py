"""The fast channel, without a browser: whom it answers, and with what."""

import json

import pytest
from websockets.exceptions import ConnectionClosedError, InvalidStatus
from websockets.sync.client import connect

from benchmarks.classroom.student import Student
from benchmarks.serving import run_async
from sgdlab.settings import Experiment
from sgdlab.studies.comparison import ComparisonTask
from sgdlab.ui.work import is_light

SMALL = "n=100&d=5&epochs=5&algorithm=sgd"


def channel(server, **options):
    return connect(f"ws://127.0.0.1:{server.port}/live", proxy=None, max_size=None, **options)


def ask(server, token, **sliders):
    with channel(server) as socket:
        socket.send(json.dumps({"token": token, "sliders": sliders}))
        return json.loads(socket.recv(60))


def token_of(student):
    return student.frame["live"]["token"]


def test_only_the_pages_own_origin_may_connect(server):
    with channel(server, origin=server.url) as socket:
        assert socket.ping().wait(30)
    with pytest.raises(InvalidStatus, match="403"), channel(server, origin="https://elsewhere.invalid"):
        pass


@pytest.mark.parametrize(
    "message",
    [
        "",
        "[]",
        b"{}",
        '{"token": "a", "sliders": {"n": 5}}',
        "[" * 4000,
        json.dumps({"token": "a" * 5000, "sliders": {}}),
    ],
    ids=["empty", "a list", "bytes", "a number", "nested", "long"],
)
def test_what_is_not_a_request_closes_the_channel(server, message):
    with channel(server) as socket:
        socket.send(message)
        with pytest.raises(ConnectionClosedError, match="1008"):
            socket.recv(30)


def test_a_frame_keeps_to_the_pages_sliders_and_limits(server):
    async def attend():
        async with Student(server.url) as student:
            await student.open("", SMALL)
            token = token_of(student)
            assert "frame" in ask(server, token, n="200")
            assert "reduce n or d" in ask(server, token, n="100,000,000")["note"]
            assert "too much work" in ask(server, token, n="100,000", d="500")["note"]
            assert "is not allowed" in ask(server, token, momentum="7")["note"]
            assert "no such slider" in ask(server, token, dataset="file")["note"]
            await student.rerun()
            assert "100 × 5" in student.frame["parts"]["constants"]  # a frame changes nothing

    run_async(attend())


def test_an_upload_is_reached_only_from_its_own_tab(server):
    rows = "a,b,y\n" + "".join(f"{i % 7},{i % 5},{i % 11}.5\n" for i in range(37))

    async def attend():
        async with Student(server.url) as owner, Student(server.url) as other:
            await owner.open("data", SMALL)
            await owner.upload("private.csv", rows.encode())
            await owner.open("")
            assert "37 × 2" in ask(server, token_of(owner), lam="0.1")["frame"]["parts"]["constants"]
            await other.open("", SMALL)
            token = token_of(other)
            await other.open("", owner._query)  # the link names the file, and its digest
            assert "need the file 'private.csv'" in ask(server, token, lam="0.1")["note"]
        assert ask(server, "0" * 32, lam="0.1").keys() == {"note"}

    run_async(attend())


def test_the_default_network_on_moons_is_light_enough_to_follow():
    assert is_light(ComparisonTask(Experiment.of({"dataset": "moons", "model": "network"})))
