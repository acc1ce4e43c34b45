"""Builds the Dockerfile on a stand-in base and tries the image, where there is no Docker engine and no registry.

    python -m deploy.check_image FOLDER

Needs root, buildah, debootstrap, Chromium, and a Python that has a folder of its own, as from pyenv, uv or conda.
FOLDER keeps the base and the wheels for next time, and a screenshot.
"""

import argparse
import contextlib
import json
import os
import platform
import shutil
import subprocess
import sys
import tempfile
import time
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import psutil

from benchmarks import serving

PAGES = ("landscape", "lessons", "tune", "data", "?model=ridge&schedule=switch&theory=true", "?algorithm=saga", "")
#: What an engine would do: a read-only root, an empty cache, and the image's user as process 1 of its own namespace.
_CONTAIN = """
root=$1; shift
mount --bind -o ro "$root" "$root" && mount --rbind /dev "$root/dev" && mount -t tmpfs tmpfs "$root/cache" &&
exec unshare --pid --kill-child --mount-proc --root "$root" "$@"
"""


def run(*command: Any) -> str:
    return subprocess.run(list(map(str, command)), check=True, stdout=subprocess.PIPE, text=True).stdout.strip()


def gather(folder: Path) -> None:
    """A minimal Debian with this Python in /usr/local, where the official image has its own, and the pinned wheels."""
    base, python = folder / "base", Path(sys.base_prefix).resolve()
    expect(python != Path("/usr"), f"this Python, in {python}, has a folder of its own")
    if not (base / "usr/local/bin/python").exists():
        run("debootstrap", "--variant=minbase", platform.freedesktop_os_release()["VERSION_CODENAME"], base)
        run("cp", "--archive", f"{python}/.", base / "usr/local")
    project = tomllib.loads((serving.ROOT / "pyproject.toml").read_text())
    needs = [*project["project"]["dependencies"], *project["build-system"]["requires"]]
    pins = serving.ROOT / "deploy/constraints.txt"
    download = (sys.executable, "-m", "pip", "download", "-qq", "--only-binary=:all:")
    run(*download, "--constraint", pins, "--dest", folder / "wheels", *needs)


@contextlib.contextmanager
def built(folder: Path) -> Iterator[tuple[Path, dict[str, Any]]]:
    """The image's root folder and its configuration."""
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        context = Path(scratch, "context")
        left_out = shutil.ignore_patterns(".venv", ".git", ".*_cache", "node_modules", "wheels")
        shutil.copytree(serving.ROOT, context, ignore=left_out)
        shutil.copytree(folder / "wheels", context / "wheels")
        buildah = ("buildah", "--storage-driver=vfs", f"--root={scratch}/store", f"--runroot={scratch}/run")
        base = run(*buildah, "from", "scratch")
        run(*buildah, "add", "--quiet", base, folder / "base", "/")
        run(*buildah, "config", "--env", "PATH=/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin", base)
        run(*buildah, "commit", "--quiet", "--rm", base, "stand-in")
        options = ("--isolation=chroot", "--format=docker", "--pull-never", "--tag=sgdlab")
        run(*buildah, "build", *options, "--build-arg=BASE=stand-in", "--build-arg=PIP_NO_INDEX=1", context)
        settings = json.loads(run(*buildah, "inspect", "--type=image", "sgdlab"))["Docker"]["config"]
        yield Path(run(*buildah, "mount", run(*buildah, "from", "--pull-never", "sgdlab"))), settings


def contained(root: Path, settings: dict[str, Any], port: int, command: list[str]) -> list[str]:
    user, group = settings["User"].split(":")
    identity = ["--wd", settings["WorkingDir"], "--setuid", user, "--setgid", group]
    variables = [*settings["Env"], "STREAMLIT_SERVER_ADDRESS=127.0.0.1", f"STREAMLIT_SERVER_PORT={port}"]
    return ["unshare", "--mount", "sh", "-c", _CONTAIN, "-", str(root), *identity, "env", "-i", *variables, *command]


def expect(holds: object, what: str) -> None:
    if not holds:
        sys.exit(f"FAILED: {what}")
    print(f"ok: {what}", flush=True)


def browse(url: str, screenshot: Path) -> list[str]:
    """Visit every page, and return what went wrong."""
    faults: list[str] = []
    requested: list[str] = []
    with serving.chromium() as browser:
        page = browser.new_page(viewport={"width": 1366, "height": 768})
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("request", lambda sent: requested.append(sent.url))
        for path in PAGES:
            page.goto(f"{url}/{path}")
            serving.settle(page)
            faults += page.get_by_test_id("stAlertContentError").all_inner_texts()
        page.screenshot(path=screenshot)
    return faults + [address for address in requested if not address.startswith((url, "blob:", "data:"))]


def check(root: Path, settings: dict[str, Any], screenshot: Path) -> None:
    installed = {path.stem.lower().replace("_", "-") for path in root.glob("opt/venv/lib/*/*/*.dist-info")}
    pinned = {line.replace("==", "-") for line in (serving.ROOT / "deploy/constraints.txt").read_text().splitlines()}
    loose = [name for name in installed - pinned if not name.startswith("sgdlab-")]
    expect(installed and not loose, f"every dependency is pinned {loose or ''}")

    port = serving.free_port()
    health = contained(root, settings, port, settings["Healthcheck"]["Test"][1:])
    expect(subprocess.run(health, capture_output=True).returncode == 1, "the health check fails with no server")
    with serving.serve(command=contained(root, settings, port, settings["Entrypoint"]), port=port) as server:
        keeper = psutil.Process(server.pid)
        (process,) = keeper.children()
        try:
            inside = Path(f"/proc/{process.pid}/root")
            expect(process.uids().effective != 0, "the server is not root")
            expect(os.statvfs(inside).f_flag & os.ST_RDONLY, "its root folder is read-only")
            expect(subprocess.run(health).returncode == 0, "the health check passes")
            faults = browse(server.url, screenshot)
            expect(not faults, f"every page draws, with no error and no outside request {faults or ''}")
            baked, used = ({f.name for f in (inside / place).rglob("*.nbc")} for place in ("app", "cache"))
            expect(baked and used == baked, f"{len(baked)} kernels are baked, and none was added {used - baked or ''}")
            asked = time.perf_counter()
            process.terminate()
            expect(keeper.wait(5) == 0, f"it stops cleanly, in {time.perf_counter() - asked:.1f} s")
            expect("Traceback" not in server.log.read_text(), "its log has no traceback")
        finally:
            with contextlib.suppress(psutil.NoSuchProcess):
                process.kill()
            print(server.log.read_text())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path, help="outside the project")
    folder = parser.parse_args().folder.resolve()
    folder.mkdir(parents=True, exist_ok=True)
    gather(folder)
    with built(folder) as (root, settings):
        check(root, settings, folder / "playground.png")
