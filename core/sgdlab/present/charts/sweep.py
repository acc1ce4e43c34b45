"""The scores of a sweep: lines for one setting, or for a few values of a second, and a heat map for more."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from sgdlab.arrays import Floats
from sgdlab.present import sweep_report as words
from sgdlab.present.charts import style
from sgdlab.present.charts.curves import Series, curves_figure
from sgdlab.present.charts.style import INK, NEUTRAL, Figure, Trace
from sgdlab.present.charts.sweep_axis import Scale
from sgdlab.present.charts.ticks import powers_of_ten
from sgdlab.settings import ViewSettings
from sgdlab.settings.sweep import CHOICES
from sgdlab.studies.sweeps.grid import Index
from sgdlab.studies.sweeps.guides import Guide
from sgdlab.studies.sweeps.result import Sweep
from sgdlab.wording import number

MOST_LINES = 6
_GOLD, _RED, _PINK = style.colour(1), style.colour(3), style.colour(4)
#: For each score, the least and the usual most for the top of its axis over the bottom.
_SPANS = {"gap": (3.0, 1e4), "holdout_loss": (1.02, 2.0), "cost": (1.5, math.inf), "objective": (1.02, 30.0)}
_NO_HOVER = {"hoverinfo": "skip", "hovertemplate": ""}
_LINE_COLOURS = [style.colour(place) for place in (0, 2, 6, 7, 5, 8)]  # none like the marks or the guides


def is_heat_map(sweep: Sweep) -> bool:
    return len(sweep.over) == 2 and sweep.scores.shape[1] > MOST_LINES


def sweep_figure(sweep: Sweep, guides: Sequence[Guide] = ()) -> Figure:
    return _heat_map(sweep, guides) if is_heat_map(sweep) else _lines(sweep, guides)


def clicked(sweep: Sweep, click: dict[str, Any]) -> Index:
    """The cell under a click on `sweep_figure`."""
    first, *rest = (Scale(*item) for item in sweep.over.items())
    across = first.nearest(click["x"])
    if not rest:
        return (across,)
    if is_heat_map(sweep):
        return across, rest[0].nearest(click["y"])
    return across, int(np.nan_to_num(np.abs(_heights(sweep)[0][across] - click["y"]), nan=np.inf).argmin())


def sweep_frames(sweep: Sweep, places: Sequence[Index], guides: Sequence[Guide] = ()) -> list[list[Figure]]:
    """For each of these cells of a one-setting sweep: the scores with a cursor on it, and its curve by the best."""
    scores, scale, best = sweep_figure(sweep, guides), Scale(*next(iter(sweep.over.items()))), sweep.best
    view = ViewSettings(summary=sweep.grid.summary, log_x=sweep.grid.experiment.view.log_x)
    beside = [Series("Best", _GOLD, sweep.curves[best.place])] if best else []
    frames = []
    for place in places:
        at = float(scale.positions[place[0]])
        cursor = {"type": "line", "x0": at, "x1": at, "yref": "paper", "y0": 0, "y1": 1, "layer": "below"}
        cursor["line"] = {"color": style.faint(style.colour(0), 0.3), "width": 8}
        if place in sweep.curves:
            series = [Series("Chosen value", style.colour(0), sweep.curves[place]), *beside]
            curve = curves_figure(series, sweep.grid.metric, view)
            clip = curve["layout"]["yaxis"].get("autorangeoptions")
            if clip and sweep.grid.metric == "gap":  # all frames share the axis, so leave less room for blowing up
                clip["clipmax"] /= 1e4
        else:
            curve = style.message(words.caption(sweep, place))
        frames.append([scores | {"layout": scores["layout"] | {"shapes": [cursor]}}, curve])
    return frames


def _is_log(sweep: Sweep) -> bool:
    return sweep.grid.score == "gap" or (sweep.grid.score == "objective" and not (sweep.scores <= 0).any())


def _score_range(sweep: Sweep) -> tuple[float, float]:
    """Scores close to divergence are left out, or they would flatten all the rest; noise is not blown up."""
    scores = np.append(sweep.scores, [] if is_heat_map(sweep) else sweep.minimiser_scores)
    finite = scores[np.isfinite(scores)]
    if not len(finite):
        return 1.0, 10.0
    low = float(finite.min())
    least, reach = _SPANS[sweep.grid.score]
    high = float(finite[finite <= max(low * reach if low else math.inf, np.quantile(finite, 0.85))].max())
    return (low, high) if high > low * least else (low / least**0.25, low * least or 1.0)


def _heights(sweep: Sweep) -> tuple[Floats, list[float]]:
    """Where each cell is drawn on a line chart, with a column for each line, and the range of the axis.

    A cell with no finite score sits in its line's lane above the rest.
    """
    log, scores = _is_log(sweep), sweep.scores.reshape(len(sweep.scores), -1)
    low, high = np.log10(_score_range(sweep)) if log else _score_range(sweep)
    lanes = high + (high - low) * (0.07 + 0.04 * np.arange(scores.shape[1]))
    heights = np.where(np.isfinite(scores), scores, 10**lanes if log else lanes)
    heights[sweep.pending.reshape(scores.shape)] = np.nan
    return heights, [low - 0.08 * (high - low), lanes[-1] + 0.05 * (high - low)]


def _lines(sweep: Sweep, guides: Sequence[Guide]) -> Figure:
    (name, values), *second = sweep.over.items()
    scale, log, (heights, span) = Scale(name, values), _is_log(sweep), _heights(sweep)
    order = np.argsort(scale.positions)
    x, ends = scale.positions[order], 10 ** np.array(span) if log else np.array(span)
    centre, low, high = (edge.reshape(heights.shape)[order] for edge in sweep.band)
    labels = [words.values_text({other: value}) for other, tried in second for value in tried]
    texts = [style.as_text(scale.texts[k]) for k in order]
    bands, lines = [], []
    for column, label in enumerate(labels or [words.score_name(sweep.grid)]):
        y, colour = centre[:, column], _LINE_COLOURS[column] if second else NEUTRAL
        line = style.line(x, np.where(np.isfinite(y), y, np.nan), label, colour, 2)
        line |= {"mode": "markers" if name in CHOICES else "lines+markers", "showlegend": bool(second)}
        line |= {
            "marker": {"size": 11 if name in CHOICES else 6, "color": colour},
            "connectgaps": bool(sweep.pending.any()),
        }
        lines.append(line | {"text": texts, "hovertemplate": _hover("%{y:.4~g}", "%{text}")})
        if sweep.grid.scores_minimiser:
            exact = sweep.minimiser_scores.reshape(heights.shape)[order, column]
            dotted = style.line(x, exact, "The minimiser", colour if second else _PINK, 2, "dot")
            lines.append(lines[-1] | dotted | {"mode": "lines", "showlegend": column == 0})
        if name in CHOICES and sweep.grid.seeds > 1:
            with np.errstate(invalid="ignore"):
                reach = {"array": np.minimum(high[:, column], ends[1]) - y, "arrayminus": y - low[:, column]}
            lines[-1]["error_y"] = reach | {"color": colour, "width": 0}
        elif sweep.grid.seeds > 1 and not second and (known := np.isfinite(y)).any():
            edges = np.minimum(np.concatenate([low[known, 0], high[known, 0][::-1]]), ends[1])
            band = style.line(np.concatenate([x[known], x[known][::-1]]), edges, "", colour, 0)
            bands.append(band | {"fill": "toself", "fillcolor": style.faint(colour, 0.2)} | _NO_HOVER)
    upright = [guide for guide in guides if guide.setting == name and len(set(guide.at)) == 1]
    drawn = [_guide(guide, scale.place(guide.at[:1] * 2), ends) for guide in upright]
    across = np.broadcast_to(scale.positions[:, None], heights.shape)
    marks = _marks(sweep, across.reshape(sweep.scores.shape), heights.reshape(sweep.scores.shape), 9)
    y_axis = style.axis(words.score_name(sweep.grid), log, range=span)
    if log:
        y_axis |= powers_of_ten(span)
    return {"data": [*bands, *drawn, *lines, *marks], "layout": style.layout(scale.axis(), y_axis, _view(sweep))}


def _heat_map(sweep: Sweep, guides: Sequence[Guide]) -> Figure:
    across, up = (Scale(*item) for item in sweep.over.items())
    columns, rows = np.argsort(across.positions), np.argsort(up.positions)
    scores = np.where(np.isfinite(sweep.scores), sweep.scores, np.nan)[columns][:, rows].T
    low, high = _score_range(sweep)
    shade: Any = np.log10 if _is_log(sweep) else np.asarray
    bar = {"title": {"text": words.score_name(sweep.grid), "side": "right"}, "thickness": 12, "outlinewidth": 0}
    bar |= {"xpad": 4, "len": 0.84, "y": 0, "yanchor": "bottom"}  # clear of the zoom buttons
    if _is_log(sweep):
        ticks = _colour_ticks(low, high)
        bar |= {"tickvals": np.log10(ticks).tolist(), "ticktext": [number(tick) for tick in ticks]}
    heat = {
        "type": "heatmap", "x": across.positions[columns], "y": up.positions[rows], "z": shade(scores),
        "zmin": float(shade(low)), "zmax": float(shade(high)), "colorscale": "Viridis", "reversescale": True,
        "colorbar": bar, "customdata": scores, "hoverongaps": False,
        "hovertemplate": _hover("%{customdata:.4~g}", "%{x} and %{y}"),
    }  # fmt: skip
    drawn = [
        _guide(guide, across.place(guide.at)[rows], up.positions[rows])
        if guide.setting == across.name
        else _guide(guide, across.positions[columns], up.place(guide.at)[columns])
        for guide in guides
    ]
    x, y = np.meshgrid(across.positions, up.positions, indexing="ij")
    marks = _marks(sweep, x, y, min(8, 200 / max(sweep.scores.shape)))
    layout = style.layout(across.axis(showgrid=False), up.axis(showgrid=False), _view(sweep))
    pending = sweep.pending[columns][:, rows].T
    if pending.any() and not pending.all():  # a cell that is still to run borrows the nearest colour
        waiting, done = np.argwhere(pending), np.argwhere(~pending)
        z = np.full(scores.shape, np.nan)
        z[pending] = shade(scores)[~pending][((waiting[:, None] - done) ** 2).sum(axis=2).argmin(axis=1)]
        borrowed = {"z": z, "opacity": 0.93, "showscale": False}
        drawn.insert(0, heat | borrowed | {"customdata": None} | _NO_HOVER)
    return {"data": [heat, *drawn, *marks], "layout": layout | {"margin": layout["margin"] | {"l": 60, "t": 12}}}


def _colour_ticks(low: float, high: float) -> list[float]:
    powers = range(math.ceil(math.log10(low)), math.floor(math.log10(high)) + 1)
    if len(powers) > 1:
        return [10.0**power for power in powers[:: 1 + len(powers) // 8]]
    return np.geomspace(low, high, 5).tolist()


def _marks(sweep: Sweep, x: Floats, y: Floats, size: float) -> list[Trace]:
    """A sign on every cell that failed in some way, and a star on the best."""
    endless, diverged = np.isinf(sweep.scores), sweep.diverged > 0
    best = np.zeros_like(endless)
    if cell := sweep.best:
        best[cell.place] = True
    kinds = [
        ("Diverged", endless & diverged, "x", _RED, size),
        ("Some seeds diverged", ~endless & diverged, "diamond-open", _RED, size + 3),
        ("Target not reached", endless & ~diverged, "triangle-up-open", NEUTRAL, size),
        ("Cannot run", sweep.refused, "square-open", NEUTRAL, size),
        ("Best", best, "star", _GOLD, 19),
    ]
    traces = []
    for name, where, symbol, colour, wide in kinds:
        if where.any():
            outline = {"color": INK, "width": 1.2 if where is best or "open" in symbol else 0}
            says = words.values_text(cell.values) if cell and where is best else name
            traces.append(
                {
                    "type": "scatter", "mode": "markers", "x": x[where], "y": y[where], "name": name,
                    "marker": {"symbol": symbol, "color": colour, "size": wide, "line": outline},
                    "hovertemplate": f"{style.as_text(says)}<extra></extra>", "legendrank": 50,
                }
            )  # fmt: skip
    return traces


def _guide(guide: Guide, x: Floats, y: Floats) -> Trace:
    colour, dash = (_RED, "solid") if guide.limit else (_PINK, "dash")  # both show on the heat map and beside it
    return style.line(x, y, guide.label, colour, dash=dash) | _NO_HOVER


def _hover(score: str, where: str) -> str:
    return f"{score} at {where}<br>Click to open<extra></extra>"


def _view(sweep: Sweep) -> str:
    return " ".join([*sweep.over, sweep.grid.score])
