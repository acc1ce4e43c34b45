"""The built-in lessons: their verdicts follow their controls, and their numbers match a separate implementation."""

import numpy as np
import pytest

from sgdlab.jobs.source import Source
from sgdlab.lessons import library, right_choices
from sgdlab.present.lessons import frame_of
from sgdlab.settings.migrations import VERSION
from sgdlab.studies.comparison import compare

LESSONS = {name: lesson for name, lesson in library().lessons.items() if not lesson.questions}
#: For each part: the right prediction at the start, other controls, and the right prediction there.
TURNS = {
    ("gradient", 1): ("Yes", (0, "logistic"), "No"),
    ("shrinking", 1): ("Shrinking", (0.9, 30), "Constant"),
    ("switching", 1): ("Yes", (0.002,), "No"),
    ("switching", 2): ("About −1", (0.001,), "Something else"),
    ("averaging", 1): ("Yes, by 2× or more", (0.99, "switch"), "Hardly, or not at all"),
    ("averaging", 2): ("The second half", (10,), "The whole run"),
    ("momentum", 1): ("Yes, by 2× or more", (1, None), "Hardly, or not at all"),
    ("momentum", 3): ("100× or more", (0.99, 0.9), "Less, or nothing"),
    ("shuffling", 1): ("Yes, by 2× or more", (2, "switch"), "Hardly, or not at all"),
    ("shuffling", 2): ("3× or more", (10, False), "Less, or nothing"),
    ("crossover", 1): ("GD", (0.9, 30), "SGD"),
    ("generalisation", 1): ("Hardly, or not at all", (0.0001, 0), "Yes"),
    ("step-size", 1): ("Yes", (2.05, "ridge"), "No"),
    ("step-size", 2): ("No", (0.1, "epochs"), "Yes"),
    ("conditioning", 1): ("3× or more", (0, 0.03), "Less than that"),
    ("conditioning", 2): ("No", (0.03, True), "Yes"),
    ("noise-floor", 1): ("Yes, by 2× or more", (0.2, 0), "Hardly, or not at all"),
    ("noise-floor", 2): ("No", (0, 1), "Yes"),
    ("batch", 1): ("Yes, by 2× or more", (4, "constant"), "Hardly, or not at all"),
    ("variance-reduction", 1): ("1,000× or more", (0.1, 3), "Less than that"),
    ("adaptive", 1): ("Yes, by 2× or more", (0, 1), "Hardly, or not at all"),
}


def part_of(name, number=1):
    return LESSONS[name].parts[number - 1]


def verdicts_at(part, position):
    assert all(value in control.values for control, value in zip(part.controls, position, strict=True))
    return frame_of(part, compare(part.experiment(position), threads=1)).verdicts


def test_all_load_and_each_can_be_overturned():
    assert library().faults == []
    assert {name for name, _ in TURNS} == set(LESSONS)


@pytest.mark.parametrize(("name", "number"), TURNS)
def test_the_controls_overturn_the_verdict(name, number):
    part, (at_start, elsewhere, there) = part_of(name, number), TURNS[name, number]
    assert right_choices(part, verdicts_at(part, part.start)) == [at_start]
    assert right_choices(part, verdicts_at(part, elsewhere)) == [there]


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
