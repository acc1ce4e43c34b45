import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from playwright.sync_api import expect
from scipy import sparse
from sklearn.linear_model import Lasso
from sklearn.metrics import confusion_matrix

import sgdlab
from sgdlab import Experiment, InputError, Method, Pin, Problem, plot, simulate, solve
from sgdlab.present import exports, pictures, report
from sgdlab.present.pictures.boundary import leads
from sgdlab.present.pictures.picture import class_names
from sgdlab.settings import links
from sgdlab.settings.run import PICTURE_LABELS
from sgdlab.studies.regularisation import regularisation_path

DATA = simulate("ridge", n=40, d=6)
RIDGE, LASSO = Problem(DATA), Problem(DATA, lam=0, l1=0.5)
MOONS = Problem(sgdlab.builtin("moons", model="network"), "network", hidden=(8,))


def test_every_picture_has_a_label_and_is_offered_only_where_it_applies():
    assert [*PICTURE_LABELS] == ["none", *pictures.PICTURES]
    assert pictures.offered(RIDGE) == ["weights", "path", "eigenvectors"]
    assert pictures.offered(LASSO) == ["weights", "path"]
    assert pictures.offered(MOONS) == ["boundary", "weights", "confusion", "sharpness"]
    with pytest.raises(InputError, match=r"Decision boundary.*needs classes"):
        plot(solve(RIDGE), picture="boundary")
    with pytest.raises(InputError, match="shows runs"):
        plot(RIDGE, picture="weights")


def test_weights_show_exact_zeros_and_not_tiny_ones():
    run = solve(LASSO, Method("fista"), epochs=100)
    zeros = int((run.w == 0).sum())

    @sgdlab.optimizer
    def subgradient(f, w):
        for t in range(1, 101):
            w = w - 0.1 / t**0.5 * (f.gradient(w) + 0.5 * np.sign(w))
            yield w

    figure = plot(run, solve(LASSO, subgradient, epochs=100), picture="weights")
    blanks = [int(np.isnan(np.array(trace.z)[:, -1]).sum()) for trace in figure.data if trace.type == "heatmap"]
    assert blanks == [zeros, 0] and 0 < zeros < 6
    caption = figure.layout.annotations[-1].text.replace("<br>", " ")
    assert f"“FISTA” ends with {zeros}, “subgradient” ends with 0, the minimiser has {zeros}" in caption


def test_the_path_is_scikit_learns():
    path = regularisation_path(LASSO)
    theirs = [
        Lasso(value, fit_intercept=False, tol=1e-13, max_iter=10**5).fit(DATA.X, DATA.y).coef_ for value in path.values
    ]
    assert_allclose(path.minimisers, theirs, atol=1e-7)
    assert_array_equal(path.minimisers == 0, np.array(theirs) == 0)
    assert not path.minimisers[-1].any() and path.minimisers[0].all() and 0.5 in path.values
    assert len(plot(LASSO, picture="path").data) == 6 + 1
    ball = regularisation_path(Problem(DATA, constraint="l2-ball", radius=0.1))
    assert_allclose(np.linalg.norm(ball.minimisers, axis=1)[:10], ball.values[:10])
    assert regularisation_path(RIDGE).setting == "lam"


def test_each_eigenvectors_error_shrinks_by_its_own_factor():
    figure = plot(solve(RIDGE, Method("gd", step=0.1), epochs=10), picture="eigenvectors")
    curvatures, vectors = np.linalg.eigh(DATA.X.T @ DATA.X / 40 + RIDGE.lam * np.eye(6))
    for trace, curvature, vector in zip(figure.data, curvatures[::-1], vectors.T[::-1], strict=True):
        assert_allclose(trace.y, abs(vector @ RIDGE.w_star) * abs(1 - 0.1 * curvature) ** np.arange(11))


def test_the_confusion_matrix_is_scikit_learns_on_the_held_out_rows():
    problem = Problem(sgdlab.builtin("iris", model="softmax", holdout=0.4))
    run, rows = solve(problem, Method("gd"), epochs=3), problem.data.holdout
    predicted = np.array(problem.classes)[(rows.X @ run.w.reshape(3, -1).T).argmax(axis=1)]
    counts = np.array(plot(run, picture="confusion").data[0].customdata)
    assert_array_equal(counts, confusion_matrix(rows.y, predicted))
    assert (counts != counts.T).any()


def test_two_classes_keep_their_names():
    rows = pd.DataFrame({"x": [1.5, 2, 3, 4], "pet": ["cat", "dog", "cat", "owl"]})
    assert class_names(Problem(sgdlab.load(rows, positive="cat"))) == ["the rest", "cat"]
    assert class_names(Problem(sgdlab.load(rows.replace("owl", "dog")))) == ["cat", "dog"]


def test_the_boundary_divides_the_plane_as_the_model_does():
    run = solve(MOONS, Method("gd"), epochs=60)
    figure = plot(run, picture="boundary")
    for frame, w in ((figure.frames[0], run.estimates[0]), (figure.frames[-1], run.w)):
        regions = frame.data[0]
        z = np.array(regions.z)
        x, y = np.meshgrid(regions.x, regions.y)
        grid = np.column_stack([x.ravel(), y.ravel(), np.tile(MOONS.X[0, 2:], (z.size, 1))])
        assert_array_equal(z.ravel() > regions.contours.start, MOONS.predict(w, grid))
    assert_array_equal(leads(np.array([[1.0, 5], [3, 5], [2, 0]])), [[-2, 0], [1, 0], [-1, -5]])


@pytest.mark.parametrize(
    ("settings", "limit"), [({}, 2), ({"momentum": 0.5}, 3), ({"momentum": 0.5, "momentum_form": "nesterov"}, 1.5)]
)
def test_sharpness_has_the_line_beyond_which_a_quadratic_diverges(settings, limit):
    run = solve(MOONS, Method("gd", step=0.5, **settings), epochs=20)
    curve, line = plot(run, picture="sharpness").data
    assert curve.y[-1] == pytest.approx(np.linalg.eigvalsh(MOONS.hessian(run.w))[-1], rel=0.01)
    assert_allclose(line.y, limit / 0.5)
    assert line.name in {trace.name for trace in plot(run, metric="sharpness").data}
    ends = [solve(RIDGE, Method("gd", step=share * limit / RIDGE.L, **settings), 3000).status for share in (0.97, 1.03)]
    assert ends == ["finished", "diverged"]


@pytest.mark.parametrize(
    "problem",
    [
        RIDGE,
        MOONS,
        Problem(sgdlab.Dataset(sparse.random_array((30, 90), density=0.1, rng=0), np.arange(30.0)), "ridge", l1=0.1),
    ],
    ids=repr,
)
def test_every_picture_survives_runs_that_diverge_or_hardly_start(problem):
    runs = solve(problem, Method("gd"), epochs=1), solve(problem, Method("gd", step=1e30))
    for name in pictures.offered(problem):
        for view in ({}, {"log_x": True, "x_axis": "iteration"}):
            assert plot(*runs, picture=name, **view).data and plot(runs[1], picture=name, **view).layout.annotations


def test_theory_follows_a_pin_for_as_long_as_it_exists():
    settings = {"model": "ridge", "n": 40, "d": 3, "theory": True}
    pins = (Pin(Method("adam")), Pin(Method("gd"), colour=5))
    experiment = links.from_query(links.to_query(Experiment.of(settings | {"theory_for": 5}, pins))).experiment
    for_pin, alone = sgdlab.compare(experiment), sgdlab.compare(Experiment.of(settings | {"algorithm": "gd"}))
    assert report.theorems(for_pin) == report.theorems(alone)
    name = next(bound.name for bound in alone.bounds if not bound.reason and bound.metric == "gap")
    drawn, expected = ({trace.name: trace for trace in reversed(plot(one).data)} for one in (for_pin, alone))
    assert_array_equal(drawn[name].y, expected[name].y)
    assert drawn[name].line.color == drawn["GD"].line.color
    assert set(exports.curves_table(for_pin).dropna(subset=f"{name} (gap)").method) == {"GD"}
    assert Experiment.of(settings | {"theory_for": 5}, pins[:1]).theory_place == 0


def test_the_fold_is_closed_at_first_and_a_link_opens_it(open_app):
    def said(app):
        assert not app.exception and not app.error
        return "".join(element.proto.body for element in app.get("html"))

    query = {"model": "ridge", "n": "40", "d": "3"}
    assert "Each line is one weight" not in said(open_app(**query))
    app = open_app(**query, picture="eigenvectors", beside="2", theory="true")
    assert "“GD” ends with" in said(app) and "“SGD, constant” ends with" not in said(app)
    app.selectbox(key="theory_for").set_value("2. For GD").run()
    assert any("Theory for “GD”" in text.value for text in app.markdown)


def test_the_boundary_plays_and_scrubs_in_the_browser(visit):
    page = visit(
        "/?dataset=moons&model=network&hidden=8&algorithm=gd&pin=algorithm%3Dgd%26momentum%3D0.9&picture=boundary", 4
    )
    film = page.locator(".lab-scrubber")
    last = film.locator(".annotation").first.text_content()
    film.locator("input").fill("0")
    expect(film.locator(".annotation").first).not_to_have_text(last)
    film.get_by_role("button", name="Play").click()
    expect(film.locator("input")).not_to_have_value("0")
    film.locator("input").fill("1")
    expect(film.get_by_role("button", name="Play")).to_be_visible()
    page.get_by_role("radio", name="Confusion matrix").click()
    expect(page.get_by_text("training rows. “GD” gets")).to_be_visible(timeout=30_000)
    page.wait_for_url(lambda url: "picture=confusion" in url)
