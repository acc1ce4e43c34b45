"""Each piece of advice is followed, and must end the trouble that it names."""

import pytest

import sgdlab
from sgdlab import Experiment
from sgdlab.present import advice, report

SMALL = {"n": 200, "d": 10, "model": "ridge"}
CANCER, PENGUINS = ({"dataset": name, "model": "ridge"} for name in ("breast-cancer", "penguins"))


def said(comparison):
    return " ".join(report.troubles(comparison) + report.findings(comparison, report.rows(comparison)))


@pytest.mark.parametrize(
    ("values", "words"),
    [
        (CANCER | {"algorithm": "heavy-ball", "standardize": False}, "above its start: its momentum is tuned"),
        (CANCER | {"algorithm": "heavy-ball"}, "or Epochs to 100"),
        (PENGUINS | {"algorithm": "adam"}, "has hardly moved, with 94% of its starting gap left"),
        (PENGUINS | {"algorithm": "adam", "standardize": False}, "no account of the problem's scale"),
        (PENGUINS | {"algorithm": "adagrad", "step": 0.2}, "Set First step γ₀ to"),
        ({"dataset": "breast-cancer", "algorithm": "gd", "standardize": False}, "Set Standardise features to on"),
        (CANCER | {"algorithm": "gd", "step_scale": 2}, "2× the 1/L that theory allows for GD"),
        (SMALL | {"lam": 10}, "above its start: at this step the noise"),
        (SMALL | {"lam": 10, "repeats": 5}, "Set Averaging start to 0.5"),
        (SMALL | {"column_spread": 3}, "Uneven features to 0"),
        (SMALL | {"step_scale": 0.001}, "1,000× shorter than the default"),
        (SMALL | {"schedule": "shrinking", "decay": 2, "step_scale": 0.1}, "shrink too fast"),
        (SMALL | {"algorithm": "gd", "epochs": 1}, "1 step is too few"),
        (SMALL | {"algorithm": "gd", "tol_change": 1}, "Set Stop at change ≤ to off"),
        (SMALL | {"algorithm": "sps", "polyak_c": 1000}, "Set Polyak's c to"),
        (SMALL | {"step_scale": 100}, "that theory allows for SGD"),
        (SMALL | {"algorithm": "saga", "step_scale": 100}, "that theory allows for SAGA"),
        (SMALL | {"algorithm": "svrg", "step": 10}, "that theory allows for SVRG"),
        (SMALL | {"algorithm": "adam", "step": 1e7}, "× the default"),
        (SMALL | {"momentum": 1, "step_scale": 3}, "Set Step scale to 1 and Momentum β to 0."),
        (CANCER | {"algorithm": "sag", "sampling": "cyclic", "delay_cap": False}, "Allow for stale gradients to on"),
        (CANCER | {"algorithm": "sag", "sampling": "reshuffle", "step_scale": 1000}, "diverged"),
    ],
)
def test_the_advice_works_when_followed(values, words):
    experiment = Experiment.of(values)
    comparison = sgdlab.compare(experiment)
    assert words in said(comparison)
    runs = comparison.outcomes[0].repeats
    given = advice.on_divergence(runs) if runs.diverged else advice.on_progress(runs, experiment.problem, "median")
    for changes in given.remedies:
        after = sgdlab.compare(Experiment.settle(experiment.values() | changes)[0]).outcomes[0].repeats
        assert not after.diverged and after.band().centre[-1] < after.band().centre[0] / 3, changes


@pytest.mark.parametrize("values", [{}, {"algorithm": "gd"}, {"algorithm": "saga", "epochs": 300}])
def test_a_good_run_gets_no_advice(values):
    assert " Set " not in said(sgdlab.compare(Experiment.of(SMALL | values)))
