"""Every algorithm, sampling mode and metric, at three sizes, from Python and the command line; and unusual shapes."""

import functools
import subprocess
import sys
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from threadpoolctl import threadpool_limits

import sgdlab
from benchmarks.solvers import scikit_sgd
from benchmarks.timing import Row, best, duration, faster
from sgdlab import Method, Problem
from sgdlab.methods.registry import ALGORITHMS
from sgdlab.problems import metrics
from sgdlab.problems.registry import MODELS, ModelSettings
from sgdlab.settings.method import SAMPLINGS, SEARCHES
from sgdlab.settings.run import METRICS

SIZES = (100, 1000, 10_000)
AT_SIZES = "n = 100 / 1,000 / 10,000"
#: Settings by name, as flags and links take them.
METHODS = {
    **{name: {"algorithm": name} for name in ALGORITHMS},
    **{f"gd, {name}": {"algorithm": "gd", "schedule": name} for name in SEARCHES},
    **{f"sgd, {name}": {"sampling": name} for name in SAMPLINGS if name != "iid"},
    "sgd, momentum": {"momentum": 0.5},
    "frank-wolfe": {"algorithm": "frank-wolfe", "constraint": "l1-ball"},
    "cg": {"algorithm": "cg", "model": "ridge"},
    **{f"sgd, {name}": {"model": name} for name in MODELS if name != "logistic"},
    "sgd, l1": {"l1": 0.01},
}
_COMMAND = str(Path(sys.executable).with_name("sgdlab"))


def measure() -> Iterator[Row]:
    with threadpool_limits(1):
        problems = [Problem(sgdlab.simulate(n=n)) for n in SIZES]
        yield f"Python, {AT_SIZES}: scikit-learn's bare SGD fit", _times(map(scikit_sgd, problems)), ""
        for name, values in METHODS.items():
            yield f"Python: {name}", _times(_run(values, n) for n in SIZES), ""
        for metric in METRICS:
            model = "ridge" if metric == "holdout_rmse" else "logistic"
            done = [sgdlab.solve(Problem(sgdlab.simulate(model, n))) for n in SIZES]
            jobs = (functools.partial(metrics.measure, run.problem, metric, run.estimates) for run in done)
            yield f"Python: the curve of {metric}", _times(jobs), ""


def _run(values: dict, n: int) -> Callable[[], object]:
    objective = ModelSettings.settle(values)[0]
    problem = Problem(sgdlab.simulate(objective.model, n), **objective.changed())
    return functools.partial(sgdlab.solve, problem, Method.settle(values)[0])


def commands() -> Iterator[Row]:
    yield "Command line: --help", _times([_command("--help")]), "0.3 s"
    yield f"Command line, {AT_SIZES}: run", _times(_command("run", f"--n={n}") for n in SIZES), ""
    yield "Command line: sweep of the step", _times(_command("sweep", "--over=step", f"--n={n}") for n in SIZES), ""
    each = best(
        *(_command("run", *(f"--{name}={value}" for name, value in flags.items())) for flags in METHODS.values()),
        seconds=0,
        rounds=1,
    )
    yield "Command line: run, each method above at n = 1,000", f"{duration(min(each))} to {duration(max(each))}", ""


def _times(jobs: Iterable[Callable[[], object]]) -> str:
    return " / ".join(map(duration, best(*jobs, seconds=0.3, rounds=2)))


def _command(*arguments: str) -> Callable[[], object]:
    return lambda: subprocess.run([_COMMAND, *arguments], check=True, capture_output=True)


def shapes() -> list[Row]:
    with threadpool_limits(1):
        return list(_shapes())


def _shapes() -> Iterator[Row]:
    for n, d, batch, epochs in ((1000, 2, 1, 30), (200, 2000, 1, 30), (10_000, 50, 256, 30), (1_000_000, 20, 1, 3)):
        problem = Problem(sgdlab.simulate(n=n, d=d))
        run = functools.partial(sgdlab.solve, problem, Method(sampling="reshuffle", batch=batch), epochs, points=2)
        times = best(run, scikit_sgd(problem, epochs))
        yield f"Python: {n:,} × {d:,}, batch {batch}, against scikit-learn's single rows", faster(*times), ""
        (cold,) = best(lambda data=problem.data: sgdlab.solve(Problem(data)).gap, seconds=0, rounds=1)
        yield f"Python: {n:,} × {d:,}, the optimum, 30 epochs and the gap curve", duration(cold), ""
