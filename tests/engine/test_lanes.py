import numpy as np
import pytest

import sgdlab
from sgdlab import Method, Problem
from sgdlab.engine import lanes
from sgdlab.engine.plan import Plan
from sgdlab.engine.solver import Solver
from sgdlab.settings import RunSettings

SCALES = [0.01, 0.1, 0.5, 1]
LOGISTIC, RIDGE = (Problem(sgdlab.simulate(model, n=40, d=5)) for model in ("logistic", "ridge"))


def together(plans, seed=3):
    assert lanes.fits(plans[0]) and len(list(lanes.packed(enumerate(plans)))) == 1
    solvers = lanes.solvers(plans, seed)
    while running := [solver for solver in solvers if not solver.done]:
        for solver in running:
            solver.advance()
    return [solver.result() for solver in solvers]


def assert_like_single_runs(plans):
    runs = together(plans)
    for plan, run in zip(plans, runs, strict=True):
        alone = Solver(plan, 3).finish()
        assert (run.status, list(run.cost)) == (alone.status, list(alone.cost))
        for name in ("estimates", "iterates", "step"):
            np.testing.assert_allclose(getattr(run, name), getattr(alone, name), rtol=1e-8, atol=1e-12)
    return runs


@pytest.mark.parametrize(
    ("shared", "varied"),
    [
        ({"schedule": "switch", "average_from": 0.5}, None),
        ({"schedule": "cosine", "sampling": "importance"}, "momentum"),
        ({"momentum_form": "nesterov", "batch": 3, "sampling": "reshuffle"}, "momentum"),
        ({"algorithm": "adam"}, "beta1"),
        ({"algorithm": "svrg"}, None),
    ],
)
def test_each_lane_is_the_single_run(shared, varied):
    own = [{"step_scale": scale} | ({varied: 0.1 + scale / 2} if varied else {}) for scale in SCALES]
    assert_like_single_runs([Plan(LOGISTIC, Method(**shared, **more), RunSettings(epochs=6), 30) for more in own])


def test_lanes_end_one_by_one_over_several_chunks():
    run = RunSettings(epochs=4000, tol_grad=1e-9)
    plans = [Plan(RIDGE, Method("saga", step_scale=scale), run, 20) for scale in (1e-5, 0.03, 1, 100)]
    runs = assert_like_single_runs(plans)
    assert [str(run.status) for run in runs] == ["finished", "converged", "converged", "diverged"]


def test_a_lane_does_not_depend_on_its_neighbours():
    plans = [Plan(LOGISTIC, Method(step_scale=scale, momentum=0.5), RunSettings()) for scale in (1e6, 40, 1)]
    assert np.array_equal(together(plans)[1].w, together(plans[1:2])[0].w)


def test_only_runs_with_the_same_draws_and_code_are_packed():
    methods = [
        *(Method(step_scale=1 + k) for k in range(lanes.WIDTH + 1)),
        *(Method(step_scale=scale, batch=2) for scale in SCALES),
        *(Method(algorithm, step_scale=scale) for algorithm in ("sps", "gd") for scale in (1, 2)),
    ]
    packs = lanes.packed((method, Plan(LOGISTIC, method, RunSettings())) for method in methods)
    assert [len(pack) for pack in packs] == [lanes.WIDTH, 1, 1, 1, 1, 1, len(SCALES)]
