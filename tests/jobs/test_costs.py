"""The estimates that the server admits work by. `python -m benchmarks estimates` compares them with a clock too."""

import itertools
import random

import pytest

from benchmarks import estimates
from sgdlab import Experiment
from sgdlab.jobs.costs import Costs
from sgdlab.jobs.source import Source


@pytest.mark.parametrize("kind", estimates.KINDS)
def test_a_task_holds_no_more_memory_than_it_asked_for_and_not_far_less(kind):
    rng, used, asked = random.Random(kind), 0, 0
    for algorithm in ("gd", "newton", "fista"):  # these need no kernel of their own
        case = next(estimates.random_cases(rng, 3e7, 3e8, [kind], algorithm=algorithm))
        case.task().advance(threads=1)  # imports and compiling are not the task's
        task, peak = estimates.peak_memory(case)
        assert task.done and peak <= 1.1 * task.peak_bytes, str(case)
        used, asked = used + peak, asked + task.peak_bytes
    assert asked <= 8 * used + 2**24


@pytest.mark.parametrize(
    ("model", "shape"), list(itertools.product(["ridge", "softmax", "network"], [(90, 4), (8, 30)]))
)
def test_simulated_rows_cost_the_same_before_they_are_drawn_as_after(model, shape):
    experiment = Experiment.of({"model": model, "n": shape[0], "d": shape[1]})
    source = Source(experiment.problem, 0)
    before, after = source.costs, Costs.of(source.problem)
    assert before.constants() == after.constants()
    assert before.run(experiment.method, 5, 50) == after.run(experiment.method, 5, 50)
    assert 0.7 * before.data.nbytes <= after.data.nbytes <= 1.1 * before.data.nbytes
