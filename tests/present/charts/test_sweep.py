import numpy as np
import plotly.graph_objects as go
import pytest

from sgdlab import Experiment
from sgdlab.present.charts.frames import hold_axes
from sgdlab.present.charts.sweep import clicked, sweep_figure, sweep_frames
from sgdlab.settings.sweep import spaced
from sgdlab.studies.sweeps import Grid, SweepTask
from sgdlab.studies.sweeps.guides import guides

RIDGE = Experiment.of({"n": 40, "d": 3, "epochs": 8, "model": "ridge", "sampling": "subset", "repeats": 3})
SHAPES = [
    ("step_scale",),
    ("batch",),
    ("step_scale", "average_from"),
    ("average_from", "step"),
    ("batch", "step_scale"),
]


def task_for(names, score="gap"):
    over = {name: spaced(name, count=5 if name == "average_from" else 7) for name in names}
    return SweepTask(Grid(RIDGE, over, score, curves=len(names) == 1))


@pytest.mark.parametrize("score", ["gap", "holdout_loss", "cost"])
@pytest.mark.parametrize("names", SHAPES)
def test_every_mark_leads_back_to_its_cell(names, score):
    task = task_for(names, score)
    go.Figure(sweep_figure(task.result()))  # nothing has run yet
    task.advance()
    sweep = task.result()
    figure = sweep_figure(sweep, guides(sweep.grid, task.base))
    go.Figure(figure)
    marked = {
        trace["name"]: {clicked(sweep, {"x": x, "y": y}) for x, y in zip(trace["x"], trace["y"], strict=True)}
        for trace in figure["data"]
        if trace.get("mode") == "markers"
    }

    def places(where):
        return set(map(tuple, np.argwhere(where).tolist()))

    assert marked.get("Best") == (sweep.best and {sweep.best.place})
    assert marked.get("Diverged", set()) | marked.get("Some seeds diverged", set()) == places(sweep.diverged)
    assert marked.get("Cannot run", set()) == places(sweep.refused)
    assert sweep.refused.any() or sweep.diverged.any()


@pytest.mark.parametrize("name", ["step_scale", "batch"])
def test_axes_stand_still_over_all_frames(name):
    task = task_for([name])
    task.advance()
    sweep = task.result()
    frames = sweep_frames(sweep, sweep.grid.places())
    curves = [curve for _, curve in hold_axes(frames) if curve["data"]]
    go.Figure(curves[-1])
    [(low, high)] = {tuple(curve["layout"]["yaxis"]["range"]) for curve in curves}
    assert 10**low < np.nanmin(sweep.scores) < 10**high < 1e8  # a run that blows up leaves through the top
    assert "range" not in frames[0][1]["layout"]["yaxis"]


@pytest.mark.parametrize("over", [{"lam": [0, "1/n", None, 0.1]}, {"lam": [0.01, 1], "step_scale": [0.1, 1]}])
def test_the_minimiser_is_drawn_beside_the_runs(over):
    task = SweepTask(Grid(RIDGE, over, "holdout_loss"))
    task.advance()
    sweep = task.result()
    figure = go.Figure(sweep_figure(sweep))
    drawn = next(trace.y for trace in figure.data if trace.name == "The minimiser")
    assert list(drawn) == list(sweep.minimiser_scores.reshape(len(drawn), -1)[:, 0])
    assert figure.layout.yaxis.range[0] < min(drawn)
