"""The built-in lessons: what their explanations say, against separate implementations."""

import numpy as np
import pytest
from scipy.optimize import lsq_linear
from sklearn.linear_model import Ridge

from sgdlab.jobs.source import Source
from sgdlab.lessons import library
from sgdlab.present.lessons import frame_of
from sgdlab.settings.migrations import VERSION
from sgdlab.studies.comparison import compare

LESSONS = {name: lesson for name, lesson in library().lessons.items() if not lesson.questions}


def part_of(name, number=1):
    return LESSONS[name].parts[number - 1]


def verdicts_at(part, position):
    assert all(value in control.values for control, value in zip(part.controls, position, strict=True))
    return frame_of(part, compare(part.experiment(position), threads=1)).verdicts


def test_the_tempting_momentum_plot_is_won_by_its_averaging():
    part = part_of("momentum", 2)
    assert [verdict.holds for verdict in verdicts_at(part, part.start)] == [False, True, True]
    momentum, _, once_averaged = verdicts_at(part, (0.9, "heavy-ball"))
    assert momentum.evidence.endswith("It was higher in 20 of 20 seeds.") and once_averaged.holds is False


def test_descent_stops_at_two_over_l():
    part = part_of("step-size")
    assert [verdicts_at(part, (scale, "ridge"))[1].holds for scale in (1.98, 2.02, 3)] == [True, False, False]


def test_every_position_of_every_lesson_is_its_own_experiment():
    for part in (part for lesson in LESSONS.values() for part in lesson.parts):
        assert part.version == VERSION
        assert len({part.experiment(position) for position in part.positions()}) == len(list(part.positions()))


def test_the_unsorted_penguins_mostly_alternate_by_sex():
    y = compare(part_of("shuffling", 2).experiment((2, False)), threads=1).problem.y
    assert np.mean(y[1:] != y[:-1]) > 0.75


def test_the_estimation_error_follows_the_formula_in_the_lesson():
    part = part_of("generalisation")
    settings = part.experiment(part.start).replace(lam=0).problem
    problems = [Source(settings, seed).problem for seed in range(40)]
    added = [p.holdout.value_at(p.w_star) - p.holdout.value_at(p.data.w_true) for p in problems]
    assert "0.86" in part.explanation and np.mean(added) == pytest.approx(0.86, rel=0.15)


def test_adam_with_l2_ends_at_ridge_and_adamw_in_a_box():
    part = part_of("weight-decay")
    comparison = compare(part.experiment((2,)), threads=1)
    X, y = comparison.problem.X, comparison.problem.y
    with_l2, adamw = (outcome.repeats.runs[0].w for outcome in comparison.outcomes)
    assert with_l2 == pytest.approx(Ridge(2 * len(y), fit_intercept=False).fit(X, y).coef_, abs=1e-3)
    assert adamw == pytest.approx(lsq_linear(X, y, bounds=(-1 / 2, 1 / 2)).x, abs=0.01)


def test_the_steps_that_the_race_calls_best_are_the_best_on_its_slider():
    shared, tuned = part_of("fair-race"), part_of("fair-race", 2)
    steps = shared.controls[0].values
    runs = [compare(shared.experiment((step,)).replace(right="training_loss"), threads=1).outcomes for step in steps]
    losses = np.median([[one.repeats.finals("training_loss") for one in outcomes] for outcomes in runs], axis=2)
    called_best = [pin.method.step for pin in tuned.experiment(tuned.start).compared]
    assert [steps[place] for place in losses.argmin(axis=0)] == called_best


def test_the_rough_start_is_sharper_than_where_warm_up_leads():
    part = part_of("warm-up")
    comparison = compare(part.experiment(part.start), threads=1)
    ends = [comparison.problem.sharpness(run.iterates[[0, -1]]) for run in comparison.outcomes[1].repeats.runs]
    first, last = np.median(ends, axis=0)
    assert first > 2 / part.start[0] > last


@pytest.mark.parametrize(
    ("name", "number", "position", "gaps"),
    [
        ("momentum", 1, (1, 0), {"SGD with momentum": 6.5e-4, "Switch": 4e-3, "Shrinking": 5.8e-3, "Constant": 3.8e-2}),
        ("momentum", 2, (1, "damped"), {"Momentum alone": 4e-3, "Averaging alone": 6.5e-4}),
        ("momentum", 2, (0.9, "heavy-ball"), {"Momentum alone": 5.4e-2}),
        ("momentum", 2, (1, "heavy-ball"), {"Momentum alone": 2.6e3}),
        ("averaging", 1, (0.75, "switch"), {"Averaged": 1.4e-3}),
        ("shuffling", 1, (30, "switch"), {"Shuffle once": 8.7e-4, "Reshuffle": 7.1e-4}),
        ("crossover", 1, (0.7, 30), {"GD": 5.1e-3}),
        ("crossover", 1, (0.5, 30), {"GD": 2.9e-4, "SGD": 3.7e-3}),
    ],
)
def test_median_gaps_over_fresh_data_match_a_separate_implementation(name, number, position, gaps):
    part = part_of(name, number)
    runs = [compare(part.experiment(position).replace(seed=seed, repeats=1), threads=1).outcomes for seed in range(20)]
    medians = np.median([[outcome.repeats.finals()[0] for outcome in outcomes] for outcomes in runs], axis=0)
    measured = dict(zip(dict(part.methods), medians, strict=True))
    for method, gap in gaps.items():
        assert gap / 2 < measured[method] < gap * 2, method
