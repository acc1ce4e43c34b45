"""The charts of whatever a Python user has computed. They are described once, for Plotly and for files alike."""

import dataclasses
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from sgdlab import theory
from sgdlab.engine.run import Run
from sgdlab.errors import InputError
from sgdlab.landscape import Projection, Race
from sgdlab.present import stamps
from sgdlab.present.charts import style
from sgdlab.present.charts.curves import Series, comparison_figures, curves_figure, series_of, theory_traces
from sgdlab.present.charts.landscape import Scene, race_scene
from sgdlab.present.charts.landscape_plane import projection_scene
from sgdlab.present.charts.style import Figure
from sgdlab.present.charts.sweep import sweep_figure
from sgdlab.present.charts.tuning import tuning_figure
from sgdlab.problems.problem import Problem
from sgdlab.schema.kinds import Choice, Number
from sgdlab.settings import ViewSettings
from sgdlab.settings.landscape import LandscapeSettings
from sgdlab.studies.comparison import Comparison, shown
from sgdlab.studies.repeats import Repeats
from sgdlab.studies.sweeps import Sweep
from sgdlab.studies.sweeps.guides import guides
from sgdlab.studies.tuning import Tuning
lazy from sgdlab.present import pictures

type Result = Run | Repeats | Comparison | Sweep | Tuning | Race | Projection | Problem | Charts
_CHART = Choice("map", "Chart", "Which of the page's charts.", options=dict.fromkeys(("map", "curve", "step")))


class Charts(NamedTuple):
    figures: Sequence[Figure]
    stamp: str
    caption: str = ""  # what a picture shows; the stamp starts with it
    rows: int = 1  # that the figures fill, one after another
    film: Mapping[str, Sequence[Figure]] | None = None  # the figures at each epoch, where they change


def charts_of(*results: Result, metric: str | None = None, labels: Sequence[str] | None = None, **view: Any) -> Charts:
    match results:
        case [Charts() as charts]:
            return charts
        case [Race() | Projection() as result]:
            return Charts([_landscape_chart(result, **view)], stamps.of_landscape(result))
        case [Comparison() as comparison] if view.get("picture", "none") != "none":
            settings = comparison.view.replace(**view)
            series = pictures.chosen(settings.picture, series_of(comparison), settings.beside)
            return _pictured(comparison.problem, series, settings, comparison.experiment.stamp)
        case [Problem() as problem] if view.get("picture", "none") != "none":
            return _pictured(problem, [], ViewSettings.of(view), f"SGD Lab | {problem}")
        case [Comparison() as comparison]:
            return Charts(comparison_figures(comparison), comparison.experiment.stamp)
        case [Sweep() | Tuning()] if view or labels:
            raise InputError("A sweep or a tuning has one chart, with no options: pass it alone.")
        case [Sweep(grid=grid) as sweep]:
            predicted = guides(grid, None if grid.of_problem else grid.base_problem())
            return Charts([sweep_figure(sweep, predicted)], stamps.of_sweep(grid))
        case [Tuning() as tuning]:
            return Charts([tuning_figure(tuning)], stamps.of_runs([one.report for one in tuning.results if one.report]))
    repeats = [Repeats([result]) if isinstance(result, Run) else result for result in results]
    lined_up = [one for one in repeats if isinstance(one, Repeats)]
    if not results or len(lined_up) != len(results):
        raise InputError("Pass one or more runs or repeats, as in plot(a, b), or one comparison, sweep or tuning.")
    names = [one.method.label for one in lined_up] if labels is None else labels
    if len(names) != len(results):
        raise InputError(f"There are {len(names)} labels for {len(results)} results: give one for each.")
    series = [Series(names[place], style.colour(place), one) for place, one in enumerate(lined_up)]
    settings, stamp = ViewSettings.of(view), stamps.of_runs(lined_up)
    if settings.picture != "none":
        return _pictured(lined_up[0].problem, series, settings, stamp)
    metric = metric or shown(ViewSettings(), lined_up[0].problem.model).left
    if settings.theory:
        return _with_theory(series, "squared_distance" if metric == "distance" else metric, shown(settings), stamp)
    return Charts([curves_figure(series, metric, settings)], stamp)


def _pictured(problem: Problem, series: Sequence[Series], view: ViewSettings, stamp: str) -> Charts:
    return charts_of_drawing(pictures.draw(view.picture, problem, series, view), stamp)


def charts_of_drawing(drawing: pictures.Drawing, stamp: str) -> Charts:
    rows, caption, ticks = drawing
    if ticks:
        return Charts(rows[-1], f"{caption} | {stamp}", caption, film=dict(zip(ticks, rows, strict=True)))
    return Charts([figure for row in rows for figure in row], f"{caption} | {stamp}", caption, len(rows))


def _with_theory(series: Sequence[Series], metric: str, view: ViewSettings, stamp: str) -> Charts:
    """Whatever cannot be drawn is explained under the chart."""
    first = series[0].repeats
    case, w0 = (first.problem, first.method, first.plan.run.epochs), first.runs[0].iterates[0]
    bounds = theory.bounds(*case, w0=w0)
    exact = None if theory.expected_refusal(*case) else theory.expected(*case, w0=w0)
    overlay = theory_traces(series[0], metric, view, bounds, exact)
    notes = [f"{bound.name} is not drawn: it {bound.reason}." for bound in bounds if bound.reason]
    notes += [
        f'{bound.name} is drawn with metric="{bound.metric}".'
        for bound in bounds
        if not bound.reason and bound.metric != metric
    ]
    if not bounds:
        notes.append(f"SGD Lab has no theorem for “{first.method.label}” on this problem.")
    return Charts([curves_figure(series, metric, view, overlay)], " | ".join([*notes, stamp]))


def scene_of(result: Race | Projection, **view: Any) -> Scene:
    for name in view.keys() - {"three_d", "curve", "inspect", "close_up"}:
        raise InputError(f"{name} is not a setting of this chart: use three_d, curve, inspect or close_up.")
    if isinstance(result, Race):
        return race_scene(dataclasses.replace(result, settings=result.settings.replace(**view)))
    return projection_scene(result, LandscapeSettings.of(view | {"surface": "problem"}))


def _landscape_chart(result: Race | Projection, chart: str = "map", step: int = 0, **view: Any) -> Figure:
    """The map, the curve, or one step of a method."""
    scene = scene_of(result, **view)
    step = Number(0, "", "", low=0, high=len(scene.film.times) - 1, integer=True).check("step", step)
    return {"map": scene.map, "curve": scene.curve, "step": scene.film.frame(step)}[_CHART.check("chart", chart)]
