"""Starts the real dashboard and a real browser on loopback, for tests and benchmarks."""

import asyncio
import contextlib
import functools
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import threading
import time
import urllib.request
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).parents[1]
#: The headless shell builds no window around each page, and so opens one for less.
_BROWSERS = ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome")
CHROMIUM = next(filter(None, map(shutil.which, _BROWSERS)), None)
_DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


class Server(NamedTuple):
    url: str
    port: int
    pid: int
    log: Path


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextlib.contextmanager
def serve(*flags, script=ROOT / "app.py", command=None, env=None, cwd=ROOT, base="", port=None):
    """The dashboard on a free port, from when it answers its health check."""
    port = port or free_port()
    command = command or [sys.executable, "-m", "streamlit", "run", str(script)]
    options = ["--server.port", str(port), "--server.address", "127.0.0.1", "--server.headless", "true", *flags]
    url = f"http://127.0.0.1:{port}{base}"
    with tempfile.NamedTemporaryFile("w", suffix=".log") as log:
        process = subprocess.Popen([*command, *options], cwd=cwd, env=os.environ | (env or {}), stdout=log, stderr=log)
        try:
            _wait_until_healthy(url, process, Path(log.name))
            yield Server(url, port, process.pid, Path(log.name))
        finally:
            process.terminate()
            try:
                process.wait(10)
            except subprocess.TimeoutExpired:
                process.kill()


def _wait_until_healthy(url, process, log):
    deadline = time.monotonic() + 180
    while process.poll() is None and time.monotonic() < deadline:
        with contextlib.suppress(OSError), _DIRECT.open(f"{url}/_stcore/health", timeout=2):
            return
        time.sleep(0.03)
    raise RuntimeError(f"The server did not start:\n{log.read_text()}")


@contextlib.contextmanager
def chromium():
    from playwright.sync_api import sync_playwright

    flags = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=flags)


def settle(page, charts=1):
    """Wait until the script has finished and this many charts are drawn."""
    page.wait_for_function(
        """charts => document.querySelector('[data-test-script-state="notRunning"]')
            && document.querySelector('[data-testid="stMain"] [data-testid="stElementContainer"]')
            && [...document.querySelectorAll('.js-plotly-plot')].filter(plot => plot.calcdata).length >= charts""",
        arg=charts,
        timeout=90_000,
    )


class SlowNetwork:
    """A loopback proxy to `server` that holds all bytes for `delay` seconds each way. `delay` may be changed."""

    def __init__(self, server, delay=0.0):
        self.delay, self._target, self._busy_until = delay, server.port, 0.0
        self._started = Future()
        self._thread = threading.Thread(target=asyncio.run, args=(self._serve(),), daemon=True)

    def __enter__(self):
        self._thread.start()
        self.url, self._close = self._started.result(30)
        return self

    def __exit__(self, *_):
        self._close()
        self._thread.join()

    @property
    def quiet(self):
        """Whether nothing is on its way, nor was just now."""
        return time.monotonic() > self._busy_until + 0.2

    async def _serve(self):
        listener, closed = await asyncio.start_server(self._connect, "127.0.0.1", 0), asyncio.Event()
        close = functools.partial(asyncio.get_running_loop().call_soon_threadsafe, closed.set)
        self._started.set_result((f"http://127.0.0.1:{listener.sockets[0].getsockname()[1]}", close))
        await closed.wait()
        listener.close()

    async def _connect(self, from_browser, to_browser):
        from_server, to_server = await asyncio.open_connection("127.0.0.1", self._target)
        await asyncio.gather(self._carry(from_browser, to_server), self._carry(from_server, to_browser))

    async def _carry(self, reader, writer):
        held = asyncio.Queue()

        async def deliver():
            while item := await held.get():
                await asyncio.sleep(item[0] - time.monotonic())
                if not writer.is_closing():
                    writer.write(item[1])

        with contextlib.closing(writer):
            delivery = asyncio.create_task(deliver())
            with contextlib.suppress(OSError):
                while data := await reader.read(2**16):
                    self._busy_until = time.monotonic() + self.delay
                    held.put_nowait((self._busy_until, data))
            held.put_nowait(None)
            await delivery


def run_async(coroutine):
    """On a thread of its own, because Playwright keeps an event loop running on this one."""
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(asyncio.run, coroutine).result()
