"""Compiles ahead of need. `python -m sgdlab.warm` fills the disk cache with what a class is likely to run.

Each pairing of a model, a penalty and a method is a kernel of its own, too many to compile them all.
"""

import contextlib
import os
import subprocess
import sys
from collections.abc import Iterable, Iterator
from typing import Any

from numba.core.event import Event, Listener, install_listener

from sgdlab.engine.solver import solve
from sgdlab.errors import InputError
from sgdlab.jobs.source import OBJECTIVE, Source
from sgdlab.methods.registry import ALGORITHMS
from sgdlab.problems.registry import MODELS
from sgdlab.settings import Experiment, ProblemSettings
from sgdlab.settings.method import MOMENTUM_FORMS, SAMPLINGS, SEARCHES
lazy from sgdlab.lessons.lesson import LessonPart
lazy from sgdlab.lessons.library import library
lazy from sgdlab.studies.sweeps import sweep

_USUAL_MODELS = list(MODELS)[:2]
_MAIN_METHODS = [{"algorithm": "gd"}, *({"sampling": sampling} for sampling in SAMPLINGS)]
_OTHER_METHODS: list[dict[str, Any]] = [
    *({"algorithm": algorithm} for algorithm in ALGORITHMS),
    *({"algorithm": "gd", "schedule": search} for search in SEARCHES),
    *({"momentum": 0.5, "momentum_form": form} for form in MOMENTUM_FORMS),
]
#: What the Playground's main controls reach on the usual models.
MAIN = [Experiment.of({"model": model} | method) for model in _USUAL_MODELS for method in _MAIN_METHODS]


def warm(experiments: Iterable[Experiment]) -> None:
    """Runs each on a few simulated rows, which take the same kernels as any dense ones."""
    for experiment in experiments:
        given = experiment.problem.changed()
        objective = {name: given[name] for name in ("model", *OBJECTIVE) if name in given}
        problem = Source(ProblemSettings(n=16, d=2, **objective), 0).problem
        for pin in experiment.compared:
            with contextlib.suppress(InputError):  # not every method and metric suits every problem
                run = solve(problem, pin.method.replace(batch=min(pin.method.batch, 2)), epochs=6)
                for metric in ("objective", experiment.view.left, experiment.view.right):
                    run.metric(metric)
                problem.predict(run.w)  # as the decision boundary does


def warm_all() -> None:
    """The likeliest first, since it may be stopped at any time."""
    warm(reversed(MAIN))  # a dashboard starts from the other end
    warm(Experiment.of({"model": model} | method) for model in MODELS for method in _MAIN_METHODS[:2])
    for model in _USUAL_MODELS:
        for method in ({}, {"momentum": 0.5}, {"batch": 2}):  # the Tune page's examples, side by side
            sweep(Experiment.of({"model": model, "n": 16, "d": 2, "epochs": 1} | method), over={"step": [0.1] * 5})
    warm(Experiment.of({"model": model} | method) for model in _USUAL_MODELS for method in _OTHER_METHODS)
    warm(_of_lessons())


def _of_lessons() -> Iterator[Experiment]:
    """Each control at both its ends, since one may switch the model, the loss or the penalty."""
    for part in (part for lesson in library().lessons.values() for part in lesson.parts):
        if family := part if isinstance(part, LessonPart) else part.family and part.family_of("student"):
            yield family.experiment(family.start)
            for place, control in enumerate(family.controls):
                yield from (family.experiment(family.moved(place, control.values[end])) for end in (0, -1))


@contextlib.contextmanager
def main_kernels_ready() -> Iterator[None]:
    """If any must be compiled, a second process shares the work, then does the rest until this ends."""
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
    warm_all()
