"""Landscape figures for Python users: real Plotly figures, with their own legend."""

import plotly.graph_objects as go

from sgdlab.errors import InputError
from sgdlab.landscape import Projection, Race
from sgdlab.present.charts.landscape import projection_scene, race_scene
from sgdlab.schema.kinds import Choice, Number
from sgdlab.settings.landscape import LandscapeSettings

_CHART = Choice("map", "Chart", "Which of the page's charts.", options=dict.fromkeys(("map", "curve", "step")))


def plot(result: Race | Projection, chart: str = "map", step: int = 0, **view: object) -> go.Figure:
    """The map, the curve, or one step of a method. `view` takes three_d, curve, inspect and close_up."""
    for name in view.keys() - {"three_d", "curve", "inspect", "close_up"}:
        raise InputError(f"{name} is not a setting of this chart: use three_d, curve, inspect or close_up.")
    if isinstance(result, Race):
        scene = race_scene(Race(result.settings.replace(**view), result.surface, result.paths))
    elif isinstance(result, Projection):
        scene = projection_scene(result, LandscapeSettings.of(view | {"surface": "problem"}))
    else:
        raise InputError("Pass the result of sgdlab.landscape.race or sgdlab.landscape.project.")
    step = Number(0, "", "", low=0, high=len(scene.film.times) - 1, integer=True).check("step", step)
    figure = {"map": scene.map, "curve": scene.curve, "step": scene.film.frame(step)}[_CHART.check("chart", chart)]
    legend = {"orientation": "h", "yanchor": "bottom", "y": 1.06}
    return go.Figure(figure).update_layout(template="plotly_white", height=560, showlegend=True, legend=legend)
