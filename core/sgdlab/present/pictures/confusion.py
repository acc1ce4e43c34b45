"""Which classes each method's last weights mistake for which."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from sgdlab.arrays import Floats, Ints
from sgdlab.engine.status import Status
from sgdlab.present.charts import style
from sgdlab.present.charts.curves import Series
from sgdlab.present.charts.style import Figure
from sgdlab.present.pictures.picture import Drawing, Picture, class_names, classifies, titled
from sgdlab.problems.problem import Problem
from sgdlab.settings import ViewSettings
from sgdlab.wording import counted, shortened

_MOST_CLASSES, _MOST_WRITTEN = 100, 20


def confusion(problem: Problem, w: Floats) -> Ints:
    """Rows are true classes and columns predicted ones, over the held-out rows if there are any."""
    rows, count = problem.data.holdout or problem.data, len(problem.classes)
    true = np.unique(problem.data.all_targets, return_inverse=True)[1][-rows.n :]
    return np.bincount(count * true + problem.predict(w, rows.X), minlength=count**2).reshape(count, count)


def _draw(problem: Problem, series: Sequence[Series], _: ViewSettings) -> Drawing:
    names, rows, figures = class_names(problem), problem.data.holdout or problem.data, []
    sentences = [f"On the {counted(rows.n, 'held-out row' if problem.data.holdout else 'training row')}."]
    for one in series:
        if (run := one.repeats.runs[0]).status is Status.DIVERGED:
            figures.append(style.message(f"“{one.label}” diverged, so it predicts nothing."))
            continue
        counts = confusion(problem, run.w)
        figures.append(titled(_matrix(counts, names, one.colour), one))
        mistakes = counts - np.diag(counts.diagonal())
        true, taken = divmod(int(mistakes.argmax()), len(names))
        worst = f", and most often takes “{names[true]}” for “{names[taken]}” ({counted(int(mistakes.max()), 'row')})"
        sentences.append(f"“{one.label}” gets {counts.trace():,} right{worst * bool(mistakes.any())}.")
    return Drawing([figures], " ".join(sentences))


def _matrix(counts: Ints, names: list[str], colour: str) -> Figure:
    """Shading goes by the root of the share of a class, so that a few mistakes show beside the diagonal."""
    shades = np.sqrt(counts / np.maximum(counts.sum(axis=1, keepdims=True), 1))
    places = list(range(len(names)))
    written = {"texttemplate": "%{text}", "textfont": {"size": 13 if len(names) < 8 else 10}}
    cells = {
        "type": "heatmap", "x": places, "y": places, "z": shades,
        "zmin": 0, "zmax": 1, "showscale": False, "xgap": 1, "ygap": 1,
        "colorscale": [[0, "#f3f5f8"], [1, colour]],
        "text": [[f"{n:,}" * bool(n) for n in row] for row in counts.tolist()],
        "customdata": counts.tolist(), "hovertemplate": "%{customdata} rows<extra></extra>",
    }  # fmt: skip
    labels = [style.as_text(shortened(name, 12)) for name in names]
    ticks: dict[str, Any] = {"tickvals": places, "ticktext": labels, "showgrid": False, "automargin": True}
    axes = style.axis("Predicted class", **ticks), style.axis("True class", autorange="reversed", **ticks)
    return {
        "data": [cells | written if len(names) <= _MOST_WRITTEN else cells],
        "layout": style.layout(*axes, str(labels)),
    }


def _few_classes(problem: Problem) -> str | None:
    return f"needs at most {_MOST_CLASSES} classes" if len(problem.classes) > _MOST_CLASSES else None


CONFUSION = Picture(_draw, (classifies, _few_classes), lambda costs: costs.curve("training_accuracy", 4))
