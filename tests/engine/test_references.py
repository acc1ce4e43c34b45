"""Agreement with other implementations."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.linear_model import SGDClassifier, SGDRegressor

from sgdlab import Dataset, Method, Problem, simulate, solve


@pytest.mark.parametrize("average_from", [None, 0, 0.75])
@pytest.mark.parametrize("schedule", ["constant", "shrinking"])
@pytest.mark.parametrize("model", ["ridge", "logistic"])
def test_cyclic_sgd_equals_scikit_learn(model, schedule, average_from):
    problem = Problem(simulate(model, n=200, d=10))
    run = solve(problem, Method(schedule=schedule, sampling="cyclic", average_from=average_from), epochs=5)
    estimator, loss = (SGDRegressor, "squared_error") if model == "ridge" else (SGDClassifier, "log_loss")
    theirs = estimator(
        loss=loss, alpha=problem.lam, max_iter=5, shuffle=False, fit_intercept=False, tol=None, power_t=0.5,
        learning_rate="constant" if schedule == "constant" else "invscaling",
        eta0=(0.5 if schedule == "constant" else 2) / problem.L_max,
        average=False if average_from is None else int(average_from * 1000) + 1,
    ).fit(problem.X, problem.y)  # fmt: skip
    assert_allclose(run.w, theirs.coef_.ravel(), atol=1e-12 if average_from is None else 1e-6)


@pytest.mark.parametrize(
    ("method", "weights"),
    [
        ({"algorithm": "adamw", "step": 0.1, "weight_decay": 0.3}, [-0.10322222357, 0.00366075181, 0.21010067035]),
        ({"algorithm": "sign", "step": 0.1}, [0.2, -0.05364362086, 0.05449996619]),
        ({"algorithm": "schedule-free", "step": 0.3}, [0.56612166535, -0.18258552339, 0.06309794591]),
        ({"algorithm": "muon", "step": 0.05}, [0.66662966065, -0.51328541764, 0.02979688287]),
        ({"step": 0.3, "warmup": 0.5}, [0.40478104581, -0.06684744771, 0.02186210205]),
        ({"step": 0.3, "clip": 0.5, "schedule": "linear"}, [0.76193006206, -0.47843865186, -0.01669139047]),
    ],
)
def test_twelve_steps_end_where_pytorchs_did(method, weights):
    """From PyTorch 2.16 and the schedulefree package, in double precision throughout.

    Sign descent there is RMSprop with no memory. Its clipping adds 1e-6 to the norm.
    """
    problem = Problem(Dataset(np.sin(np.arange(24.0).reshape(8, 3) ** 2), np.arange(8) % 3), "softmax", 0.1)
    run = solve(problem, Method(batch=2, sampling="cyclic", **method), epochs=3, w0=np.cos(np.arange(9.0)))
    assert_allclose(run.w[::4], weights, atol=1e-6 if "clip" in method else 1e-10)


def switch(**settings):
    return Method(schedule="switch", **settings)


@pytest.fixture(scope="module")
def problems():
    return {corr: [Problem(simulate(corr=corr, seed=seed)) for seed in range(20)] for corr in (0.5, 0.7)}


@pytest.mark.parametrize(
    ("method", "corr", "gap"),
    [
        (Method(), 0.7, 3.8e-2),
        (Method(schedule="shrinking"), 0.7, 5.8e-3),
        (switch(), 0.7, 4.0e-3),
        (switch(average_from=0.75), 0.7, 1.4e-3),
        (switch(average_from=0), 0.7, 6.5e-4),
        (switch(momentum=1, momentum_form="damped"), 0.7, 4.0e-3),
        (switch(momentum=1, momentum_form="damped", average_from=0), 0.7, 6.5e-4),
        (switch(momentum=0.9), 0.7, 5.4e-2),
        (switch(momentum=1), 0.7, 2.6e3),
        (switch(sampling="shuffle-once"), 0.7, 8.7e-4),
        (switch(sampling="reshuffle"), 0.7, 7.1e-4),
        (Method("gd"), 0.7, 5.1e-3),
        (Method("gd"), 0.5, 2.9e-4),
        (switch(), 0.5, 3.7e-3),
    ],
    ids=str,
)
def test_classic_experiments_match_a_separate_implementation(problems, method, corr, gap):
    gaps = [solve(problem, method, seed=seed, points=2).gap[-1] for seed, problem in enumerate(problems[corr])]
    assert gap / 2 < np.median(gaps) < gap * 2
