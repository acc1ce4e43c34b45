"""The problem's plane, for every kind of problem."""

import numpy as np
import plotly.graph_objects as go
import pytest
from scipy import sparse

import sgdlab
from sgdlab import InputError, Method, landscape
from sgdlab.present.charts.results import scene_of


def runs_on(model, d=4, **settings):
    problem = sgdlab.Problem(sgdlab.simulate(model=model, n=40, d=d), **settings)
    return [sgdlab.solve(problem, Method("gd", **more), epochs=20) for more in ({}, {"momentum": 0.7}, {"step": 1e30})]


@pytest.mark.parametrize(
    ("model", "settings", "title"),
    [
        ("ridge", {"l1": 0.1}, "Weight"),
        ("logistic", {"constraint": "box", "radius": 30}, "Weight"),
        ("huber", {}, "Flattest"),
        ("hinge", {}, "Principal"),
        ("softmax", {}, "Principal"),
        ("network", {"hidden": (3,)}, "Principal"),
    ],
)
def test_heights_and_slopes_are_the_problems_own(model, settings, title):
    runs = runs_on(model, **settings)
    problem, projection = runs[0].problem, landscape.project(*runs)
    plane = projection.plane
    w = plane.origin + plane.directions @ (0.3, -0.8)
    assert plane.titles[0].startswith(title) and plane.directions.T @ plane.directions == pytest.approx(np.eye(2))
    assert plane.value(0.3, -0.8) == pytest.approx(problem.value(w) - (problem.f_star if problem.convex else 0))
    rows = np.arange(7)
    assert plane.row_gradients(w[None], rows)[0] == pytest.approx(problem.row_gradient(w, rows) @ plane.directions)
    for view in ({}, {"three_d": True, "inspect": 3}):
        scene = scene_of(projection, **view)
        assert all(go.Figure(figure).data for figure in (scene.map, scene.curve, scene.film.frame(0)))


def test_a_networks_plane_ends_where_the_run_does_and_holds_the_most_of_it():
    run = runs_on("network", hidden=(3,))[1]
    projection = landscape.project(run)
    spread = np.linalg.svd(run.iterates - run.w, compute_uv=False) ** 2
    assert projection.paths[0].share == pytest.approx(spread[:2].sum() / spread.sum(), abs=1e-4)
    assert projection.paths[0].share > 10 * landscape.project(run, across=3, up=4).paths[0].share
    assert projection.plane.value(*projection.paths[0].points[-1]) == pytest.approx(run.objective[-1])
    assert "f*" not in str(scene_of(projection)) and "w*" not in str(scene_of(projection))
    with pytest.raises(InputError, match="needs a convex problem"):
        landscape.project(run, plane="eigenvectors")


@pytest.mark.parametrize("ball", ["l1-ball", "l2-ball"])
def test_a_balls_shadow_holds_the_paths_and_its_slice_touches_the_minimiser(ball):
    runs = runs_on("ridge", d=6, constraint=ball, radius=0.9 if ball == "l1-ball" else 0.3)
    plane, shadows = vars(landscape.project(*runs[:2])).values()
    shadow, cut = plane.regions()
    assert all(shadow.holds(point) for one in shadows for point in one.iterates)
    best = plane.coordinates(runs[0].problem.w_star)
    assert cut.radius < shadow.radius and cut.holds(best) and cut.touches(best)
    assert plane.value(*cut.outline().T).min() > -1e-9


def test_wide_sparse_rows_need_no_hessian():
    X = sparse.random_array((30, 3000), density=0.01, rng=0, format="csr")
    run = sgdlab.solve(sgdlab.Problem(sgdlab.Dataset(X, np.arange(30.0)), "ridge"), Method("gd"))
    projection = landscape.project(run)
    assert projection.paths[0].share > 0.9 and scene_of(projection).map["data"]
    with pytest.raises(InputError, match="at most 2,000 weights"):
        landscape.project(run, plane="eigenvectors")
