"""The figures: valid for Plotly, and true to the race."""

import json
from pathlib import Path

import numpy as np
import plotly.graph_objects as go
import pytest
from manual import examples

import sgdlab
from sgdlab import landscape
from sgdlab.present.charts.landscape import race_scene
from sgdlab.present.charts.landscape_plane import projection_scene
from sgdlab.present.charts.plot import plot
from sgdlab.settings.landscape import RACERS, LandscapeSettings
from sgdlab.ui.chart import pack


def check(scene):
    for figure in (scene.map, scene.curve, scene.film.frame(0), scene.film.frame(-1)):
        go.Figure(figure)
    json.dumps(pack(scene._asdict()), allow_nan=False)


def ends(film, name, step):
    trace = next(trace for trace in film.frame(step)["data"] if trace["name"] == name)
    return np.column_stack([trace["x"], trace["y"]])


@pytest.mark.parametrize(
    ("surface", "settings"),
    [
        *(("rosenbrock", {"racers": list(RACERS), "inspect": place, "gradient_noise": 1}) for place in (2, 3, 5, 6)),
        ("himmelblau", {"three_d": True, "goal": "maximise"}),
        ("saddle", {"curve": "gradient", "inspect": 3}),
        ("quadratic", {"race_step": 1e30, "start": (1e9, 0)}),
        ("3", {}),
        ("3", {"three_d": True}),
        ("x log(x) + sqrt(4 - y^2)", {"inspect": 3}),
        ("1/(xy)", {}),
        ("1e200 + x", {}),
        ("1e300 + x", {}),
        ("1e-300 x^2", {"stop_gradient": None}),
        ("exp(exp(x^2)) + y", {"start": (0, 0), "three_d": True}),
        ("sqrt(1e-6 - x^2)", {"start": (0, 0)}),
    ],
)
def test_awkward_races_draw(surface, settings):
    check(race_scene(landscape.race(surface, **settings)))


@pytest.mark.parametrize("settings", [{}, {"three_d": True}, {"close_up": True, "curve": "gradient", "inspect": 3}])
def test_runs_on_data_draw_even_when_one_diverges(settings):
    problem = sgdlab.Problem(sgdlab.simulate(model="ridge", n=100, d=3))
    methods = [sgdlab.Method(schedule="switch", average_from=0.5), sgdlab.Method("gd"), sgdlab.Method(step=50)]
    runs = [sgdlab.solve(problem, method, epochs=10) for method in methods]
    assert runs[2].status == "diverged"
    check(projection_scene(landscape.project(*runs), LandscapeSettings(surface="problem", **settings)))
    check(projection_scene(landscape.project(runs[2]), LandscapeSettings(surface="problem", **settings)))


@pytest.mark.parametrize(
    ("formula", "symbol", "edge"),
    [
        ("x + y/2", "left", (-3, -1.5)),
        ("-y", "up", (0, 3)),
        ("y - 2x", "right", (3, -1.5)),
        ("3y + x", "down", (-1, -3)),
    ],
)
def test_a_path_is_marked_where_it_leaves_the_map(formula, symbol, edge):
    scene = race_scene(landscape.race(formula, "gd", (0, 0)))
    (mark,) = (trace for trace in scene.map["data"] if trace.get("name") == "leaves the map")
    assert scene.off_map == ["GD"] and mark["marker"]["symbol"] == f"triangle-{symbol}"
    assert (*mark["x"], *mark["y"]) == pytest.approx(edge)
    assert not race_scene(landscape.race()).off_map


def test_the_relief_shows_all_that_the_map_does():
    problem = sgdlab.Problem(sgdlab.simulate(model="ridge", n=100, d=2))
    run = sgdlab.solve(problem, sgdlab.Method(average_from=0.5), epochs=10)
    projection = landscape.project(run, run, labels=["current", "pin"])
    _, *traces = projection_scene(projection, LandscapeSettings(surface="problem", three_d=True)).map["data"]
    assert {"w*", "start", "averaging starts"} <= {text for trace in traces for text in trace.get("text", ())}
    assert [trace["name"] for trace in traces if trace.get("meta") == {"still": True}] == ["current", "pin"]
    current, pin = traces[:2]
    assert (current["name"], pin["name"]) == ("current", "pin") and (current["z"] > pin["z"]).all()
    assert pin["opacity"] < 0.2 < current["opacity"]


def test_undefined_ground_is_blank():
    ground = race_scene(landscape.race("log(x) + y^2")).map["data"][0]
    assert (np.isnan(ground["z"]) == (ground["x"] <= 0)).all()


@pytest.mark.parametrize("racer", ["heavy-ball", "nesterov"])
def test_the_arrows_add_up_to_the_move(racer):
    race = landscape.race("beale", racer, gradient_noise=1)
    film, points = race_scene(race).film, race[racer].points
    np.testing.assert_allclose(ends(film, "momentum", 4)[1], 0.8 * (points[4] - points[3]))
    np.testing.assert_allclose(ends(film, "noise", 4)[1], points[5] - points[4])


def test_brackets_halve_around_the_chosen_step():
    race = landscape.race("rosenbrock", "line-search")
    film, path = race_scene(race).film, race["line-search"]
    low, high, _ = ends(film, "brackets", 3)[:18, 0].reshape(6, 3).T
    assert ((low <= path.steps[3]) & (path.steps[3] <= high)).all()
    np.testing.assert_allclose((high - low)[1:], (high - low)[:-1] / 2)
    np.testing.assert_allclose(ends(film, "chosen", 3)[0], [path.steps[3], path.values[4] - path.values[3]])


def test_python_users_get_plotly_figures():
    race = landscape.race("beale", "gd")
    np.testing.assert_allclose(plot(race).data[1].x, race["gd"].points[:, 0])
    np.testing.assert_allclose(plot(race, chart="curve", curve="gradient").data[0].y, race["gd"].gradient_norms)
    assert plot(race, chart="step", step=3).data[0].x[1] == race["gd"].points[4, 0] - race["gd"].points[3, 0]
    with pytest.raises(sgdlab.InputError, match="up to 149"):
        plot(race, chart="step", step=150)


def test_the_manuals_examples_run():
    manual = (Path(__file__).parents[3] / "docs" / "landscape.md").read_text()
    names = {}
    exec("\n".join(examples("docs/landscape.md", "python")), names)
    assert names["path"].status == "converged" and names["survey"].best.kind == "minimum"
    assert all(f"`{name}`" in manual for name in LandscapeSettings.declared())
