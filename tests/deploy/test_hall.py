"""deploy/nginx.conf itself, in front of two real replicas."""

import asyncio
import contextlib
import csv
import os
import re
import signal
import socket
import socketserver
import struct
import threading
import time

import pytest
import requests
from looking import hold

from benchmarks import serving
from benchmarks.classroom import scenarios, servers
from benchmarks.serving import run_async, settle

LINK = "/?model=ridge&n=300&d=7&schedule=switch&momentum=0.5&seed=3"


def get(url, **options):
    with requests.Session() as http:
        http.trust_env = False
        return http.get(url, timeout=30, **options)


def visitors(replicas):
    """The open pages that each replica counts."""
    metrics = [get(f"{replica.url}/_stcore/metrics").text for replica in replicas]
    return [int(re.search(r"^active_sessions (\d+)", text, re.MULTILINE)[1]) for text in metrics]


@pytest.fixture(scope="module", autouse=True)
def needs_nginx():
    if servers.NGINX is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(servers.NO_NGINX)


@contextlib.contextmanager
def open_hall(cache, base=""):
    with servers.hall(cache, base) as (url, replicas):
        yield url, replicas
        assert not any("Traceback" in replica.log.read_text() for replica in replicas)


@pytest.fixture(scope="module")
def hall(tmp_path_factory):
    with open_hall(tmp_path_factory.mktemp("cache")) as hall:
        yield hall


@pytest.fixture
def page(browser):
    with browser.new_context(viewport={"width": 1366, "height": 768}) as context:
        yield context.new_page()


def curves(page):
    serving.settle(page, charts=2)
    return page.evaluate("document.querySelector('.js-plotly-plot').data.map(trace => [trace.name, trace.y])")


def until(page, condition):
    for _ in range(600):
        if condition():
            return
        page.wait_for_timeout(100)
    pytest.fail("A minute passed in vain.")


def download_table(page):
    page.get_by_role("button", name="Share").click()
    page.get_by_role("button", name="Table (CSV)").wait_for()
    settle(page)
    with page.expect_download() as download:
        page.get_by_role("button", name="Table (CSV)").click()
    page.keyboard.press("Escape")
    page.wait_for_timeout(500)
    settle(page)
    return list(csv.reader(download.value.path().read_text("utf-8-sig").splitlines()))


def upload(page):
    page.get_by_role("link", name="Data", exact=True).click()
    rows = "".join(f"{i % 97},{i % 13},{i % 97 + i % 7}.5,{'a note ' * 15}\n" for i in range(12_000))
    assert len(rows) > 2**20  # nginx's default limit
    file = {"name": "heights.csv", "mimeType": "text/csv", "buffer": f"a,b,height,note\n{rows}".encode()}
    page.locator("input[type=file]").set_input_files(file)
    page.wait_for_url(re.compile("file=heights.csv"))


def test_students_from_one_address_are_spread_and_each_keeps_a_replica(hall):
    url, replicas = hall

    async def attend():
        async with scenarios.seated(url, 24) as students:
            await asyncio.gather(*(student.open("data") for student in students))
            seats = visitors(replicas)
            for student in students:  # a replica refuses an upload for a page that it does not hold
                await student.upload("small.csv", b"x,y\n1,2.5\n2,3.5\n4,1.5\n")
            await asyncio.gather(*(student.reconnect() for student in students))
            assert visitors(replicas) == seats
            return seats

    assert run_async(attend()) == [12, 12]


class NameServer(socketserver.BaseRequestHandler):
    """Answers any question with the server's `addresses`."""

    def handle(self):
        (question, channel), addresses = self.request, self.server.addresses
        header = question[:2] + struct.pack("!5H", 0x8180, 1, len(addresses), 0, 0)
        records = (struct.pack("!3HIH", 0xC00C, 1, 1, 600, 4) + socket.inet_aton(address) for address in addresses)
        channel.sendto(header + question[12:] + b"".join(records), self.client_address)


def test_replicas_are_followed_as_their_name_changes(hall):
    replica = f"replica:{hall[1][0].port}"
    with socketserver.UDPServer(("127.0.0.1", 0), NameServer) as names, contextlib.ExitStack() as stack:
        names.addresses = []
        threading.Thread(target=names.serve_forever).start()
        stack.callback(names.shutdown)
        url = stack.enter_context(servers.nginx([replica], names.server_address[1]))
        for names.addresses, status in (([], 502), (["127.0.0.1"], 200), ([], 502)):
            deadline = time.monotonic() + 60
            while get(url).status_code != status and time.monotonic() < deadline:
                time.sleep(0.1)
            assert get(url).status_code == status


def test_static_files_are_compressed_and_kept(hall, page):
    url, _ = hall
    loaded = []
    page.on("response", lambda response: loaded.append(response.url))
    page.goto(url)
    serving.settle(page)
    for pattern in (r"/static/js/index\.", r"/assets/.*plotly"):
        response = get(next(address for address in loaded if re.search(pattern, address)))
        assert response.headers["Content-Encoding"] == "gzip"
        assert "max-age=31536000" in response.headers["Cache-Control"]
        assert not response.cookies
    assert get(url).headers["Cache-Control"] == "no-cache"


def test_a_browser_downloads_and_uploads(hall, page):
    page.goto(hall[0] + LINK)
    assert "switch" in download_table(page)[1][0]
    upload(page)


def test_under_a_sub_path_the_view_outlives_its_replica(tmp_path, page):
    with open_hall(tmp_path, "/courses/sgd") as (url, replicas):
        strays = []
        page.on("request", lambda sent: sent.url.startswith((url, "blob:", "data:")) or strays.append(sent.url))
        page.goto(url + LINK)
        first = curves(page)
        hold(page, "momentum", 20)
        page.locator(".lab-sketch").first.wait_for()  # the fast channel reaches the page's own replica
        page.mouse.up()
        until(page, lambda: curves(page) != first)
        table, link, view = download_table(page), page.url, curves(page)

        lost, other = replicas if visitors(replicas) == [1, 0] else reversed(replicas)
        os.kill(lost.pid, signal.SIGKILL)
        until(page, lambda: visitors([other]) == [1])

        # Once the lost replica is back, files must still go to the one that holds the page now.
        with servers.dashboard(tmp_path, "/courses/sgd", lost.port) as recovered:
            assert (download_table(page), page.url, curves(page)) == (table, link, view)
            upload(page)
            assert visitors([other, recovered]) == [1, 0]
        assert not strays
