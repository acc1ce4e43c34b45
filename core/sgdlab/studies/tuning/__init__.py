"""Fair races: each method at its own best step, for the same budget."""

from collections.abc import Iterable
from typing import Any

from sgdlab.errors import InputError
from sgdlab.jobs.tasks import CORES
from sgdlab.problems.problem import Problem
from sgdlab.settings import Experiment, Method, Pin
from sgdlab.settings.tuning import TuningSettings
from sgdlab.studies.repeats import THREADS
from sgdlab.studies.sweeps import with_settings
from sgdlab.studies.tuning.result import Tuned, Tuning
from sgdlab.studies.tuning.task import TuningTask
lazy from sgdlab.data.table import Table

__all__ = ["Tuned", "Tuning", "TuningTask", "tune"]


def tune(
    subject: Experiment | Problem,
    methods: Method | Iterable[Method] | None = None,
    *,
    table: Table | None = None,
    threads: int = CORES,
    **settings: Any,
) -> Tuning:
    """Find each method's best step on some seeds, then run it on others.

    `methods` default to an experiment's current method and pins. `settings` are `score` ("gap", "objective" or
    "holdout_loss"), `tuning_seeds`, and any others by name, such as epochs, seed and `repeats`: the seeds to report on.
    """
    given = list(methods) if isinstance(methods, Iterable) else [] if methods is None else [methods]
    if not isinstance(subject, Experiment | Problem) or not all(isinstance(method, Method) for method in given):
        raise InputError("Pass an sgdlab.Experiment, or an sgdlab.Problem and a list of sgdlab.Method.")
    if methods is not None and not given:
        raise InputError("methods is empty: give at least one sgdlab.Method.")
    own = TuningSettings.of({name: settings.pop(name) for name in TuningSettings.declared() if name in settings})
    for name in sorted(settings.keys() & Method.declared().keys()):
        raise InputError(f"{name} belongs to a method: set it there, as in sgdlab.Method({name}=...).")
    experiment = with_settings(subject, settings)
    if "repeats" not in settings and experiment.run.repeats == 1:
        experiment = experiment.replace(repeats=TuningSettings.REPEATS)
    pins = list(map(Pin, given)) if given else experiment.compared
    task = TuningTask(experiment, pins, own, subject if isinstance(subject, Problem) else table)
    task.advance(threads=THREADS.check("threads", threads))
    return task.result().or_refusal()
