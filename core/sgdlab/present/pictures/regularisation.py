"""The regularisation path, with the place where each run ended."""

import math
from collections.abc import Sequence

import numpy as np

from sgdlab.landscape.surfaces.plane import weight_name
from sgdlab.present.charts import style
from sgdlab.present.charts.curves import Series
from sgdlab.present.charts.style import NEUTRAL
from sgdlab.present.charts.ticks import exponents, powers_of_ten
from sgdlab.present.pictures.picture import Drawing, Picture, span
from sgdlab.present.pictures.weights import chosen_weights, sample_note
from sgdlab.problems import needs
from sgdlab.problems.problem import Problem
from sgdlab.settings import SETTINGS, ViewSettings
from sgdlab.studies.regularisation import STOPS, regularisation_path
from sgdlab.wording import number


def _draw(problem: Problem, series: Sequence[Series], _: ViewSettings) -> Drawing:
    setting, current, values, minimisers = regularisation_path(problem)
    label, chosen = SETTINGS[setting].label, chosen_weights(np.abs(minimisers).max(axis=0))
    x_axis = style.axis(label, log=True) | powers_of_ten(exponents([values]), most=5)
    marks = {"shapes": [], "annotations": []} if not current else _marked(current)
    traces = [
        style.line(values, minimisers[:, j], weight_name(problem, j), style.colour(place), 1.6) | {"showlegend": False}
        for place, j in enumerate(chosen)
    ]
    y_axis = style.axis("The minimiser's weights", range=span(np.append(minimisers, 0)), zeroline=True)
    figures = [{"data": traces, "layout": style.layout(x_axis, y_axis, f"path {setting} {y_axis}", **marks)}]
    caption = f"Each line is one weight of the minimiser, found anew at each of {len(values)} values."
    counts = np.count_nonzero(minimisers, axis=1)
    if problem.penalty.active and np.ptp(counts):
        traces = [style.line(values, counts, "The minimiser", NEUTRAL) | {"mode": "lines+markers", "meta": "ink"}]
        for one in series if current else ():
            end = style.line(np.array([current]), np.array([np.count_nonzero(one.repeats.runs[0].w)]), *one[:2])
            traces.append(end | {"mode": "markers", "marker": {"size": 11, "color": one.colour}})
        y_axis = style.axis("Weights that are not 0", rangemode="tozero")
        figures.append({"data": traces, "layout": style.layout(x_axis, y_axis, f"count {setting}", **marks)})
        if current in values:
            caption += f" At {number(current)}, it keeps {counts[values == current][0]:,} of {problem.size:,}."
    elif not problem.penalty.active:
        caption += " λ shrinks them all together, and sets none to 0: an L1 penalty does that."
    if setting == "l1":
        caption += f" From {number(problem.l1_max)} on, every penalised weight is 0."
    return Drawing([figures], caption + sample_note(problem.size))


def _marked(value: float) -> dict[str, list[dict[str, object]]]:
    line = {"type": "line", "x0": value, "x1": value, "yref": "paper", "y0": 0, "y1": 1}
    note = {"text": "now", "x": math.log10(value), "yref": "paper", "y": 1, "yanchor": "bottom", "showarrow": False}
    return {"shapes": [line | {"line": {"color": NEUTRAL, "width": 1.2, "dash": "dot"}}], "annotations": [note]}


PATH = Picture(_draw, (needs.convex,), lambda costs: costs.constants().times(STOPS), paired=False, of_runs=False)
