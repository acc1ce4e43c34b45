"""The deployed servers on loopback: the image's entry point and limits, and the lecture hall's nginx."""

import contextlib
import os
import re
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks.serving import ROOT, Server, free_port, serve


def _find_nginx() -> str | None:
    """Older versions cannot both follow a name and keep a browser on its replica."""
    program = shutil.which("nginx") or shutil.which("nginx", path="/usr/sbin")
    said = subprocess.run([program, "-v"], capture_output=True, text=True).stderr if program else ""
    return program if [int(number) for number in re.findall(r"\d+", said)] >= [1, 30] else None


NGINX = _find_nginx()
NO_NGINX = "nginx 1.30 or later is not installed"


def image_limits() -> dict[str, str]:
    """The variables under "Fair shares" in the Dockerfile."""
    (block,) = (part for part in (ROOT / "Dockerfile").read_text().split("\n\n") if part.startswith("# Fair shares"))
    return dict(re.findall(r"(\w+)=(\S+)", block))


@contextlib.contextmanager
def dashboard(cache: Path | None = None, base: str = "", port: int | None = None, **more: str) -> Iterator[Server]:
    """One process, started as the image starts it. Replicas share their `cache` folder."""
    with tempfile.TemporaryDirectory() as own:
        variables = image_limits() | {"TMPDIR": str(cache or own), "STREAMLIT_SERVER_BASE_URL_PATH": base} | more
        with serve(command=[sys.executable, "deploy/start.py"], env=variables, base=base, port=port) as server:
            yield server


@contextlib.contextmanager
def hall(cache: Path, base: str = "") -> Iterator[tuple[str, list[Server]]]:
    """Two replicas behind nginx: its address, and the replicas."""
    with dashboard(cache, base) as first, dashboard(cache, base) as second:
        addresses = [f"127.0.0.1:{replica.port}" for replica in (first, second)]
        with nginx(addresses) as url:
            yield url + base, [first, second]


@contextlib.contextmanager
def nginx(replicas: list[str], resolver_port: int | None = None) -> Iterator[str]:
    """deploy/nginx.conf, with nothing changed but its addresses. Replicas given by name need a resolver on loopback."""
    if NGINX is None:
        raise RuntimeError(NO_NGINX)
    port, text = free_port(), (ROOT / "deploy/nginx.conf").read_text()
    for address, moved in {
        "listen 8080;": f"listen 127.0.0.1:{port};",
        r"resolver 127\.0\.0\.11(.*)": rf"resolver 127.0.0.1:{resolver_port}\1" if resolver_port else "",
        "server replica:8501(.*)": "".join(rf"server {replica}\1" for replica in replicas),
    }.items():
        text, found = re.subn(address, moved, text)
        if not found:
            raise RuntimeError("deploy/nginx.conf has addresses that are not moved to loopback here.")
    with tempfile.TemporaryDirectory() as prefix:
        # Started by root, its workers are another user, and not every build's default group exists.
        Path(prefix, "nginx.conf").write_text(f"user daemon;\n{text}")
        Path(prefix).chmod(0o755)
        process = subprocess.Popen([NGINX, "-p", prefix + os.sep, "-e", "stderr", "-c", "nginx.conf"])
        try:
            while process.poll() is None and not _listening(port):
                time.sleep(0.02)
            if process.poll() is not None:
                raise RuntimeError("nginx did not start; it said why above.")
            yield f"http://127.0.0.1:{port}"
        finally:
            process.terminate()
            process.wait(10)


def _listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
