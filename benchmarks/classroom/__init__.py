"""How a class fares on a server with the image's limits. `python -m benchmarks.classroom --help` has the scenarios."""

import asyncio
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from benchmarks.classroom import memory, scenarios, servers
from benchmarks.classroom.scenarios import Rows
from benchmarks.classroom.soak import soak
from sgdlab.warm import MAIN, warm, warm_all

ALONE: dict[str, Callable[..., Any]] = {
    "class": scenarios.one_process,
    "dragging": scenarios.dragging,
    "link": scenarios.same_link,
    "sweeps": scenarios.beside_sweeps,
    "abandon": scenarios.abandoned,
    "capacity": lambda server, **options: scenarios.largest_class(server.url, [server], **options),
    "memory": memory.exhausting,
    "soak": soak,
}
IN_HALL: dict[str, Callable[..., Any]] = {"hall": scenarios.two_replicas, "replicas-capacity": scenarios.largest_class}
USUAL = (*ALONE, *IN_HALL)


def measure(names: Sequence[str] = USUAL, **options: float) -> Rows:
    """Rows of (what, measured, target). Each scenario gets fresh servers, with the kernels compiled beforehand."""
    warm_all() if "soak" in names else warm(MAIN)
    return [row for name in names for row in _run(name, options)]


def _run(name: str, options: dict[str, float]) -> Rows:
    if name in ALONE:
        with servers.dashboard(**memory.ENVIRONMENT if name == "memory" else {}) as server:
            return asyncio.run(ALONE[name](server, **options))
    if servers.NGINX is None:
        return [("Two replicas behind nginx", f"not measured: {servers.NO_NGINX}", "")]
    with tempfile.TemporaryDirectory() as cache, servers.hall(Path(cache)) as (url, replicas):
        return asyncio.run(IN_HALL[name](url, replicas, **options))
