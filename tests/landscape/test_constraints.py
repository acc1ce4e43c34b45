"""Races within a set, and the racers that use curvature or corners."""

import numpy as np
import pytest
from scipy import optimize

import sgdlab
from sgdlab import landscape
from sgdlab.landscape.surfaces.region import Region
from sgdlab.present.charts.landscape import race_scene
from sgdlab.problems.registry import CONSTRAINTS

SLACKS = {
    "l1-ball": lambda w: 1 - np.array([[1, 1], [1, -1], [-1, 1], [-1, -1]]) @ w,
    "l2-ball": lambda w: 1 - w @ w,
    "box": lambda w: np.append(1 - w, 1 + w),
    "nonnegative": lambda w: w,
}
BOWL = "(x - 2)^2 + 3(y + 0.3)^2 + xy"


def drawn(figure, name):
    return [np.column_stack([trace["x"], trace["y"]]) for trace in figure["data"] if trace.get("name") == name]


@pytest.mark.parametrize("constraint", SLACKS)
def test_a_race_stays_in_its_set_and_ends_at_scipys_answer(constraint):
    racers = ["gd", "heavy-ball", "coordinate", "frank-wolfe", "newton"]
    race = landscape.race(BOWL, racers, (-3, 2), race_constraint=constraint, race_steps=1000)
    within = {"type": "ineq", "fun": SLACKS[constraint]}
    best = optimize.minimize(lambda w: race.surface.value(*w), [0.1, 0.1], constraints=within, tol=1e-13)
    unable = {"newton", "coordinate" if "ball" in constraint else "frank-wolfe" if constraint != "box" else "newton"}
    assert {path.racer for path in race if path.refusal} == unable
    for path in race:
        assert min(np.min(SLACKS[constraint](point)) for point in path.points) > -1e-12
        assert path.refusal or path.points[-1] == pytest.approx(best.x, abs=5e-3)
    heights = race_scene(race).curve["data"][-1]["y"]
    assert heights[0] == pytest.approx(race["gd"].values[0] - best.fun)


def test_a_small_l1_ball_is_met_at_a_corner_and_an_l2_ball_is_not():
    l1, l2 = (landscape.race(racers="gd", race_constraint=ball, race_radius=0.5) for ball in ("l1-ball", "l2-ball"))
    assert l1["gd"].points[-1].tolist() == [0, pytest.approx(0.5)] and "at a corner" in l1["gd"].outcome
    assert "on the edge" in l2["gd"].outcome and not drawn(race_scene(l2).map, "corner")
    corners = np.vstack(drawn(race_scene(l1).map, "corner")).tolist()
    assert corners == [[-0.5, 0], [0, -0.5], [0, 0.5], [0.5, 0]]
    assert np.abs(drawn(race_scene(l1).map, "the set")[0]).sum(axis=1) == pytest.approx(0.5)


def test_an_intercept_is_free_of_the_set():
    strip = Region(CONSTRAINTS["l2-ball"](2.0), (True, False))
    assert strip.nearest([5, 70]).tolist() == [2, 70] and not len(strip.corners())


def test_the_steps_are_those_of_the_solvers_on_the_same_quadratic():
    X, y = np.array([[2.0, 1], [0, 3]]), np.array([4.0, -3])
    formula = "((2x + y - 4)^2 + (3y + 3)^2)/4"
    for racer, settings, constraint in [
        ("coordinate", {"selection": "cyclic"}, "none"),
        ("frank-wolfe", {}, "l1-ball"),
    ]:
        problem = sgdlab.Problem(sgdlab.Dataset(X, y), "ridge", 0, constraint=constraint)
        run = sgdlab.solve(problem, sgdlab.Method(racer, **settings), epochs=6)
        path = landscape.race(formula, racer, (0, 0), race_constraint=constraint)[racer]
        np.testing.assert_allclose(path.points[:6], run.iterates[:6], atol=1e-12)
    assert landscape.race(formula, "newton")["newton"].points[1:] == pytest.approx(np.linalg.solve(X, y)[None])
    assert landscape.race("saddle", "newton")["newton"].critical.kind == "saddle"


def test_coordinate_descent_goes_on_when_one_weight_is_already_right():
    assert landscape.race("x^2 + y^2", "coordinate", (0, 2))["coordinate"].status == "converged"


def test_the_step_views_show_what_each_method_reasons_from():
    race = landscape.race("beale", "newton", (2.5, 0.3))
    path, (contour,) = race["newton"], drawn(race_scene(race).film.frame(1), "contour of the quadratic model")
    hessian = race.surface.hessian(*path.points[1])
    assert contour @ path.gradients[1] + (contour @ hessian * contour).sum(axis=1) / 2 == pytest.approx(0, abs=1e-12)
    assert contour[:-1].mean(axis=0) == pytest.approx(path.points[2] - path.points[1])

    race = landscape.race(racers=["frank-wolfe", "gd"], race_constraint="l1-ball")
    (way,) = drawn(race_scene(race).film.frame(1), "to the furthest point downhill")
    assert way[0] + 2 / 3 * (way[1] - way[0]) == pytest.approx(race["frank-wolfe"].points[2])
    race = landscape.race(racers="gd", race_constraint="l1-ball")
    (back,) = drawn(race_scene(race).film.frame(5), "projection")
    assert back[1] == pytest.approx(race["gd"].points[6] - race["gd"].points[5])
