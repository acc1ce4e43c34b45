"""Paths and verdicts, against known answers and naive readings of the rules."""

import numpy as np
import pytest

import sgdlab
from sgdlab import InputError, landscape
from sgdlab.interrupts import watched_by
from sgdlab.jobs.cache import Cache
from sgdlab.landscape.task import PlaneTask
from sgdlab.settings import SETTINGS, Experiment
from sgdlab.settings.landscape import RACERS, LandscapeSettings
from sgdlab.settings.links import from_query, to_query
from sgdlab.studies.comparison import ComparisonTask

HIMMELBLAU_MINIMA = [(-3.779310, -3.283186), (-2.805118, 3.131312), (3, 2), (3.584428, -1.848126)]


def path(surface, racer="gd", start=None, **settings):
    return landscape.race(surface, racer, start, **settings)[racer]


def test_multi_start_finds_himmelblaus_four_minima():
    survey = landscape.multi_start("himmelblau", 50)
    kinds = [point.kind for point in survey.points]
    assert kinds == ["minimum"] * 4 + ["saddle"] * 4 + ["maximum"]
    np.testing.assert_allclose([point[:2] for point in survey.points[:4]], HIMMELBLAU_MINIMA, atol=1e-6)
    assert sum(survey.searches) == 50
    assert "Best of 50 starts" in survey.summary and "global" not in survey.summary


@pytest.mark.parametrize(
    ("surface", "goal", "count"),
    [
        ("himmelblau", "minimise", 4),
        ("1e6 + (x^2 - 2)^2 + y^2", "minimise", 2),
        ("-(x^2 - 2)^2 - (y^2 - 3)^2", "maximise", 4),
        ("1e-15((x^2 - 2)^2 + y^2 + x/100)", "minimise", 1),
        ("(x^2 - 2)^2 + y^2 + 1e-8x", "minimise", 1),
        ("x^4 + y^4", "minimise", 1),
    ],
)
def test_equal_optima_share_the_first_place(surface, goal, count):
    survey = landscape.multi_start(surface, goal=goal)
    assert len(survey.optima) == count and survey.best == survey.optima[0]
    assert (f"{count} points that tie" in survey.summary) == (count > 1)


@pytest.mark.parametrize("formula", ["x^3 - 3xy^2", "x^3 + y^2", "x^4 - y^4", "-x^4 - y^4", "x^2 y"])
def test_a_flat_point_with_lower_ground_beside_it_is_never_best(formula):
    assert not [point for point in landscape.multi_start(formula).optima if np.hypot(point.x, point.y) < 1e-3]


@pytest.mark.parametrize(
    "formula",
    [
        "exp(x) + exp(y)", "exp(x) + y^2", "exp(x + y) + (x - y)^2", "tanh(x) + tanh(y)", "atan(x) + y^2",
        "softplus(x) + softplus(-y)", "sigmoid(3x - y)", "max(0, x)^2 + exp(y)", "exp(20x) + exp(20y)",
    ],
)  # fmt: skip
def test_a_slope_too_slight_for_floats_is_no_critical_point(formula):
    assert not landscape.multi_start(formula, 5).points
    assert not [walked for walked in landscape.race(formula, list(RACERS)) if walked.critical]


def test_the_far_tail_of_a_bump_is_no_critical_point():
    assert path("exp(-x^2 - y^2)", start=(40, 0)).critical is None
    assert [point.kind for point in landscape.multi_start("exp(-x^2 - y^2)", reach=30).points] in ([], ["maximum"])


@pytest.mark.parametrize("formula", ["max(0, x)^2 + y^2", "(exp(x) - 1)^4 + y^2", "x^2 y^2", "(x - 2y)^2"])
def test_truly_flat_minima_are_kept(formula):
    assert landscape.multi_start(formula, 5).best.value == pytest.approx(0, abs=1e-12)


def test_a_verdict_names_the_end_as_well_as_the_critical_point():
    loose = path("(x-2)^4+(x-2y)^2", "line-search", (0, 3), stop_gradient=0.1)
    assert "ending at (2.2685, 1.1435), near a critical point, (2, 1)" in loose.outcome
    assert "steps, at a minimum, (0, 0)" in path("x^2 + y^2").outcome


def test_himmelblaus_maximum():
    critical = path("himmelblau", start=(0, 0), goal="maximise").critical
    assert critical.kind == "maximum"
    assert critical[:3] == pytest.approx((-0.270845, -0.923039, 181.616522), abs=1e-6)
    assert landscape.multi_start("himmelblau", goal="maximise").best[:2] == pytest.approx(critical[:2])


@pytest.mark.parametrize(("name", "best"), [("rosenbrock", (1, 1)), ("beale", (3, 0.5)), ("ripples", (0, 0))])
def test_multi_start_finds_the_known_minimum(name, best):
    assert landscape.multi_start(name, 50).best[:3] == pytest.approx((*best, 0), abs=1e-9)


def test_only_convexity_earns_the_word_global():
    assert "global minimum" in landscape.multi_start("quadratic").summary
    assert landscape.multi_start("saddle").best is None
    assert "20 of 20 searches found f unbounded" in landscape.multi_start("x").summary


@pytest.mark.parametrize(
    ("formula", "start", "kind"),
    [
        ("x^2 - y^2", (1, 0), "saddle"),
        ("x^4 + y^4", (0, 0), "inconclusive"),
        ("x^4 + y^4", (0.3, 0.2), "inconclusive"),
        ("x^3 + y^2", (1, 1), "inconclusive"),
        ("x^3 - 3x^2 + 3x + y^2", (2, 1), "inconclusive"),
        ("(x + y)^2", (1, 1), "inconclusive"),
        ("(x^2 + y^2 - 1)^2", (1, 1), "inconclusive"),
        ("x^2 + y^2 - abs(x)", (0, 0), "inconclusive"),
        ("3", (1, 1), "inconclusive"),
        ("1e-9(x^2 + y^2)", (0.1, 0), "minimum"),
        ("x^2 + 1e-9y^2", (1, 0), "minimum"),
        ("-x^2 - y^2", (0, 0), "maximum"),
    ],
)
def test_the_hessian_test(formula, start, kind):
    walked = path(formula, start=start)
    assert walked.critical.kind == kind and kind in walked.outcome


DESCENDING = [racer for racer in RACERS if racer not in ("newton", "frank-wolfe")]  # with no constraint


@pytest.mark.parametrize("racer", DESCENDING)
@pytest.mark.parametrize("formula", ["x", "1e-9x", "x + y^2", "-exp(x)", "-x^2 - y^2"])
def test_an_endless_slope_is_unbounded_not_converged(formula, racer):
    walked = path(formula, racer, (1, 1))
    assert walked.status == "unbounded" and walked.critical is None


@pytest.mark.parametrize("racer", DESCENDING)
@pytest.mark.parametrize("formula", ["exp(-x)", "atan(x)", "(x - 1000)^2 + y^2"])
def test_a_long_slope_with_a_floor_is_not_unbounded(formula, racer):
    assert path(formula, racer, (1, 1)).status != "unbounded"


def test_line_search_on_a_quadratic_turns_at_right_angles():
    moves = np.diff(path("quadratic", "line-search", race_steps=10).points, axis=0)
    moves /= np.linalg.norm(moves, axis=1, keepdims=True)
    assert len(moves) == 10 and np.abs((moves[1:] * moves[:-1]).sum(axis=1)).max() < 1e-12


@pytest.mark.parametrize("rotation", [-90, 0, 25, 60])
def test_the_quadratic_has_its_condition_number(rotation):
    hessian = landscape.race(condition=50, rotation=rotation).surface.hessian(0, 0)
    along = np.array([np.cos(np.radians(rotation)), np.sin(np.radians(rotation))])
    np.testing.assert_allclose(np.linalg.eigvalsh(hessian), [1, 50], atol=2e-4)
    np.testing.assert_allclose(hessian @ along, along, atol=2e-4)


def test_the_table_agrees_with_a_calculation_by_hand():
    table = path("x^2 + 10y^2", start=(2, 1), race_step=0.04, race_steps=2).table()
    rows = np.column_stack([table[name] for name in ("t", "x", "y", "f", "df_dx", "df_dy", "step")])
    by_hand = [[0, 2, 1, 14, 4, 20, 0.04], [1, 1.84, 0.2, 3.7856, 3.68, 4, 0.04]]
    np.testing.assert_allclose(rows[:2], by_hand)
    assert table["gradient_norm"][0] == pytest.approx(416**0.5)


@pytest.mark.parametrize("racer", ["heavy-ball", "nesterov", "adagrad", "rmsprop", "adam"])
def test_paths_follow_the_textbook_rules(racer):
    w, before, m, v = np.array([2.0, 1.0]), np.array([2.0, 1.0]), 0, 0
    for t in range(1, 9):
        carried = 0.8 * (w - before)
        g, before = np.array([2, 20]) * (w + carried * (racer == "nesterov")), w
        m = 0.9 * m + 0.1 * g
        v = {"adagrad": v + g**2, "rmsprop": 0.99 * v + 0.01 * g**2}.get(racer, 0.999 * v + 0.001 * g**2)
        if racer == "adam":
            w = w - 0.01 * m / (1 - 0.9**t) / (np.sqrt(v / (1 - 0.999**t)) + 1e-8)
        else:
            w = w - 0.01 * g / (np.sqrt(v) + 1e-8) if racer in ("adagrad", "rmsprop") else w - 0.01 * g + carried
    np.testing.assert_allclose(path("x^2 + 10y^2", racer, (2, 1), race_step=0.01, race_steps=8).points[-1], w)


def test_searches_record_their_trials():
    doubled = path("x^2", "line-search", (1, 0), race_step=0.2, race_bisections=2).trials[0]
    assert [trial.step for trial in doubled] == pytest.approx([0.2, 0.4, 0.8, 0.6, 0.5])
    assert [trial.step for trial in path("x^2", "backtracking", (1, 0), race_step=3).trials[0]] == [3, 1.5, 0.75, 0.375]


def test_a_path_stops_at_the_edge_of_the_domain():
    walked = path("log(x) + y^2", start=(1, 1), race_step=0.3)
    assert walked.status == "undefined" and walked.outside[0] < 0 < walked.points[:, 0].min()
    assert "undefined at (-" in walked.outcome


def test_other_endings():
    assert path("quadratic", race_scale=2).status == "diverged"
    assert path("x^2", stop_gradient=None, stop_change=1e-3).status == "stalled"
    assert path("rosenbrock", race_steps=5).status == "finished"
    norms = path("x^2", stop_gradient=0.01).gradient_norms
    assert norms[-1] <= 0.01 < norms[-2]


def test_noise_is_seeded_and_leaves_the_predicted_ball():
    settings = {"gradient_noise": 2, "race_step": 0.5, "race_steps": 2000}
    points = path("(x^2 + y^2)/2", **settings).points
    assert points[50:].var(axis=0) == pytest.approx([0.5 * 4 / (2 - 0.5)] * 2, rel=0.15)
    assert (points == path("(x^2 + y^2)/2", **settings).points).all()
    assert (points != path("(x^2 + y^2)/2", seed=1, **settings).points).any()


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: landscape.race("rosenbrok"), "Did you mean 'rosenbrock'"),
        (lambda: landscape.race("log(x)", start=(-1, 0)), "another start"),
        (lambda: landscape.race("sqrt(-1 - x^2)"), "anywhere"),
        (lambda: landscape.race(start=3), "two numbers"),
        (lambda: landscape.race(start=(np.nan, 0)), "start_x"),
        (lambda: landscape.race(racers=[]), "at least one"),
        (lambda: landscape.race("beale", condition=3), "does not apply"),
        (lambda: landscape.race("problem"), "project"),
        (lambda: landscape.race()["rmsprop"], "not in this race"),
        (lambda: landscape.multi_start("beale", race_step=1), "not a setting"),
        (lambda: landscape.project(), "runs"),
    ],
)
def test_bad_input_says_the_way_out(call, words):
    with pytest.raises(InputError, match=words):
        call()


def test_the_link_holds_the_state():
    settings = LandscapeSettings(surface="formula", formula="x^2 + y&%", start_x=-0.1, racers=("adam",), three_d=True)
    link = from_query(to_query(Experiment(), settings), [LandscapeSettings])
    assert LandscapeSettings(**link.page_values) == settings
    assert not [name for name in LandscapeSettings.declared() if name in SETTINGS or name.startswith("sweep_")]


@pytest.mark.parametrize("model", ["ridge", "logistic"])
@pytest.mark.parametrize(("n", "d"), [(60, 2), (60, 7), (5, 9)])
def test_the_plane_is_the_problem_along_its_extreme_directions(model, n, d):
    problem = sgdlab.Problem(sgdlab.simulate(model=model, n=n, d=d))
    run = sgdlab.solve(problem, sgdlab.Method(average_from=0.5), epochs=5)
    projection = landscape.project(run)
    plane, hessian = projection.plane, problem.hessian(problem.w_star)
    np.testing.assert_allclose(plane.curvatures, np.linalg.eigvalsh(hessian)[[0, -1]])
    np.testing.assert_allclose(hessian @ plane.directions, plane.directions * plane.curvatures, atol=1e-12)
    w = problem.w_star + plane.directions @ (0.3, -0.8)
    assert plane.value(0.3, -0.8) == pytest.approx(problem.value(w) - problem.f_star)
    cloud = plane.row_gradients(w[None], np.arange(n))[0]
    np.testing.assert_allclose(cloud.mean(axis=0), problem.gradient(w) @ plane.directions, atol=1e-12)
    if d == 2:
        np.testing.assert_allclose(plane.value(*projection.paths[0].points.T), run.gap, atol=1e-12)
    with pytest.raises(InputError, match="two different directions"):
        landscape.project(run, across=1)


def test_the_plane_of_finished_runs_still_waits_its_turn_and_can_be_abandoned():
    experiment, cache = Experiment.of({"n": 60, "d": 4}), Cache(2**26)
    ComparisonTask(experiment, None, cache).advance()

    def draw(comparison):
        return landscape.project(*comparison.outcomes[0].repeats.runs)

    def start():
        return PlaneTask(experiment, LandscapeSettings(surface="problem"), draw, None, cache)

    def leave():
        raise KeyboardInterrupt

    task = start()
    assert 0 < task.progress < 1
    with watched_by(leave), pytest.raises(KeyboardInterrupt):
        task.advance()
    assert not task.done
    task.advance()
    assert task.done and start().done and task.drawing.plane.ranks == (4, 1)
