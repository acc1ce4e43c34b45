"""Each kind of claim, against answers worked out by hand or from single runs."""

import dataclasses

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as some

import sgdlab
from sgdlab.lessons import Claim, Verdict, judge, read_lesson, right_choices
from sgdlab.lessons.claim import KINDS
from sgdlab.settings import Experiment, Method, Pin
from sgdlab.studies.comparison import compare
from sgdlab.wording import number

SMALL = {"model": "ridge", "n": 100, "d": 5, "epochs": 20, "repeats": 20}
GD, WILD = {"algorithm": "gd"}, {"step_scale": 1000}


def race(a, b, **values):
    comparison = compare(Experiment.of(SMALL | values | a, (Pin(Method(**b), "B"),)), threads=1)
    first, second = comparison.outcomes
    return dataclasses.replace(comparison, outcomes=[first._replace(label="A"), second])


def verdict(comparison, kind, method="A", other="B", **more):
    return judge(Claim(kind=kind, method=method, other=other, **more), comparison)


def test_the_medians_are_compared_and_the_seeds_counted():
    comparison = race({"step_scale": 0.5}, {})
    a, b = (
        np.array([sgdlab.solve(comparison.problem, method, 20, seed, points=2).gap[-1] for seed in range(20)])
        for method in (Method(step_scale=0.5), Method())
    )
    own, other = np.median(a), np.median(b)
    assert verdict(comparison, "lower") == (
        True,
        f"“A” ended lower than “B”, by {other / own:.2g}×: {number(own)} against {number(other)}. "
        f"It was lower in {(a < b).sum()} of 20 seeds.",
    )
    assert verdict(comparison, "lower", "B", "A").holds is False
    assert verdict(comparison, "lower", factor=10).holds is False


def test_a_tie_is_not_a_win():
    same = race({}, {})
    holds, evidence = verdict(same, "lower")
    assert holds is False and evidence.startswith("“A” ended level with “B”")
    assert verdict(same, "level", factor=1.1).holds and not verdict(same, "overtakes").holds
    both_exact = race(GD, {"algorithm": "nesterov"}, lam=10, epochs=200)
    assert verdict(both_exact, "lower") == (False, "“A” ended level with “B”: both are at rounding error.")
    assert "rounding error" in verdict(both_exact, "slope", slope=0).evidence


def test_an_accuracy_is_reached_from_below_and_never_by_diverging():
    comparison = race({}, {"step": 1e6}, model="logistic", repeats=1, right="training_accuracy")
    problem, w = comparison.problem, comparison.outcomes[0].repeats.runs[0].w
    share = np.mean(np.sign(problem.X @ w) == problem.y)
    tried = [("A", share - 0.005), ("A", share + 0.005), ("B", 0.1)]
    found = [verdict(comparison, "reaches", name, metric="training_accuracy", target=at) for name, at in tried]
    assert [one.holds for one in found] == [True, False, False] and f"{share:.1%} right" in found[0].evidence


def test_a_diverged_seed_loses_and_is_named():
    holds, evidence = verdict(race({}, WILD), "lower")
    assert holds and evidence.endswith("“B” diverged in 20 of 20 seeds.")
    both = race(WILD, {"step_scale": 2000})
    assert [verdict(both, kind, factor=2).holds for kind in ("lower", "level", "plateau", "descends")] == [False] * 4


def test_a_refusal_is_neither_true_nor_false():
    holds, evidence = verdict(race({"schedule": "switch"}, {}, model="logistic", lam=0), "lower")
    assert holds is None and "“A” cannot run" in evidence and "μ > 0" in evidence
    holds, evidence = verdict(race({"step_scale": 2}, {}, theory=True), "bound", metric="squared_distance")
    assert holds is None and "needs γ ≤" in evidence


def test_costs_and_rises_match_the_closed_form_in_one_dimension():
    # Each step multiplies the gap by (1 − γL)².
    comparison = race(GD | {"step_scale": 0.9}, GD | {"step_scale": 0.5}, d=1)
    target = 1e-5 * comparison.outcomes[0].repeats.curves()[0, 0]
    assert verdict(comparison, "sooner", target=target).evidence.endswith("by 3×: 3 epochs against 9.")
    assert verdict(comparison, "sooner", target=target, factor=4).holds is False
    assert verdict(comparison, "reaches", "B", target=target).holds
    assert not verdict(comparison, "reaches", "B", target=target * 1e-8).holds
    edge = race(GD | {"step_scale": 1.99}, GD | {"step_scale": 2.01}, d=1)
    assert verdict(edge, "descends").holds and verdict(edge, "descends", "B") == (False, "“B” first rose at epoch 1.")


def test_a_margin_that_the_budget_cuts_short_is_not_claimed():
    comparison = race(GD | {"step_scale": 0.9}, GD | {"step_scale": 0.5}, d=1, epochs=8)
    target = 1e-5 * comparison.outcomes[0].repeats.curves()[0, 0]
    assert [verdict(comparison, "sooner", target=target, factor=factor).holds for factor in (2, 4)] == [True, None]


def test_the_crossover_is_the_epoch_after_the_last_one_behind():
    comparison = race(GD, {"sampling": "cyclic"}, epochs=60)
    gd = sgdlab.solve(comparison.problem, Method("gd"), 60).gap
    sgd = sgdlab.solve(comparison.problem, Method(sampling="cyclic"), 60, points=10_000).gap[::100]
    expected = np.flatnonzero(gd > 1.01 * sgd)[-1] + 1
    holds, evidence = verdict(comparison, "overtakes")
    assert holds and abs(float(evidence.split()[-1].rstrip(".")) - expected) <= 1
    assert verdict(comparison, "overtakes", "B", "A").holds is False


def test_the_gradient_check_catches_a_wrong_gradient(monkeypatch):
    comparison = race({}, {})
    assert verdict(comparison, "gradient", target=1e-6).holds
    problem, right = comparison.problem, comparison.problem.gradient
    monkeypatch.setattr(problem, "gradient", lambda w: right(w) - problem.lam * w)
    assert verdict(comparison, "gradient", target=1e-6).holds is False


def test_the_prediction_follows_the_verdicts(example):
    part = read_lesson("cosine", example.encode()).parts[0]
    picks = [right_choices(part, [Verdict(holds, "")]) for holds in (True, False, None)]
    assert picks == [["Cosine"], ["Constant, or neither"], []]


METHODS = some.sampled_from(
    [{}, WILD, GD, GD | {"step_scale": 1e25}, {"step": 1e30}, {"schedule": "switch"}, {"batch": 64}]
)


@settings(max_examples=60, deadline=None, derandomize=True, database=None)
@given(METHODS, METHODS, some.sampled_from([0.01, 1, 5]), some.sampled_from([0, 0.1]), some.booleans())
def test_any_claim_on_any_runs_gets_a_sentence(a, b, epochs, lam, separable):
    problem = {"model": "logistic", "noise": 0} if separable else {}
    comparison = race(a, b, epochs=epochs, lam=lam, repeats=4, theory=True, **problem)
    for kind in KINDS:
        for metric in ("gap", "squared_distance", "holdout_loss"):
            holds, evidence = verdict(comparison, kind, metric=metric, factor=2)
            assert holds in (True, False, None) and evidence.endswith(".")
            assert "nan" not in evidence and "undefined" not in evidence
    assert not (verdict(comparison, "lower").holds and verdict(comparison, "lower", "B", "A").holds)
