"""Compiles ahead of need. `python -m sgdlab.engine.warm` fills the disk cache for every algorithm."""

import contextlib
import itertools
import os
import subprocess
import sys
from collections.abc import Iterable, Iterator

from numba.core.event import Event, Listener, install_listener

from sgdlab.data.simulated import simulate
from sgdlab.engine.solver import solve
from sgdlab.methods.registry import ALGORITHMS
from sgdlab.problems.problem import Problem
from sgdlab.problems.registry import MODELS
from sgdlab.settings import Method
from sgdlab.settings.method import MOMENTUM_FORMS, SAMPLINGS, SEARCHES

#: All that the Playground's main controls can reach.
MAIN = [Method("gd"), *(Method(sampling=sampling) for sampling in SAMPLINGS)]
EVERY = [
    *MAIN,
    *(Method(algorithm) for algorithm in ALGORITHMS),
    *(Method("gd", search) for search in SEARCHES),
    *(Method(momentum=0.5, momentum_form=form) for form in MOMENTUM_FORMS),
]


def warm(methods: Iterable[Method], models: Iterable[str] = MODELS) -> None:
    problems = [Problem(simulate(model, n=8, d=2)) for model in models]
    for problem, method in itertools.product(problems, methods):
        solve(problem, method, epochs=3).metric("gap")


@contextlib.contextmanager
def main_kernels_ready() -> Iterator[None]:
    """If any must be compiled, a second process shares the work, then does the other algorithms until this ends."""
    helper = _Helper()
    try:
        with install_listener("numba:compile", helper):
            warm(MAIN)
        yield
    finally:
        if helper.process:
            helper.process.terminate()


class _Helper(Listener):
    process: subprocess.Popen[bytes] | None = None

    def on_start(self, event: Event) -> None:
        self.process = self.process or subprocess.Popen([sys.executable, "-m", __name__])

    def on_end(self, event: Event) -> None:
        pass


if __name__ == "__main__":
    if hasattr(os, "nice"):
        os.nice(19)  # it may run beside a dashboard
    warm(MAIN, reversed(MODELS))  # the dashboard starts from the other end
    warm(EVERY)
