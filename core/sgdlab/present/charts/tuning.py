"""Score against step, with a line for each method. A wide valley forgives a bad step."""

from collections.abc import Sequence

import numpy as np

from sgdlab.present.charts import style
from sgdlab.present.charts.style import Figure
from sgdlab.present.charts.ticks import powers_of_ten
from sgdlab.settings.sweep import SCORES
from sgdlab.studies.tuning import Tuning


def tuning_figure(tuning: Tuning, colours: Sequence[int] = ()) -> Figure:
    """`colours` are the methods' numbers in the palette. ★ is a best step, and ✕ a step that diverged."""
    numbered = zip(colours or range(len(tuning.results)), tuning.results, strict=True)
    tried = [(style.colour(colour), tuned) for colour, tuned in numbered if len(tuned.steps)]
    if not tried:
        return style.message("None of these methods has a step to tune.")
    # The smallest step hardly moves, so scores far above its own only say that a step is too large.
    finite = [tuned.scores[np.isfinite(tuned.scores)] for _, tuned in tried]
    bounds = [bound for scores in finite if len(scores) for bound in (scores.min(), scores[0])]
    ends = np.log10(np.maximum(bounds or [1.0], 1e-300))
    low, high = ends.min(), max(ends.max(), ends.min() + 0.02)
    high += 0.15 * (high - low)
    lanes = high + (high - low) * (0.05 + 0.045 * np.arange(len(tried)))
    traces = []
    for (colour, tuned), lane in zip(tried, lanes, strict=True):
        diverged, best = np.isinf(tuned.scores), tuned.steps == tuned.step
        line = style.line(tuned.steps, np.where(diverged, np.nan, tuned.scores), tuned.label, colour)
        mark = line | {"mode": "markers", "showlegend": False}
        star = {"symbol": "star", "size": 16, "color": colour, "line": {"color": style.INK, "width": 1}}
        cross = {"symbol": "x", "size": 7, "color": colour}
        traces += [
            line,
            mark | {"x": tuned.steps[best], "y": tuned.scores[best], "marker": star},
            mark | {"x": tuned.steps[diverged], "y": np.full(diverged.sum(), 10**lane), "marker": cross}
            | {"hovertemplate": "Diverged at %{x:.3~g}<extra>%{fullData.name}</extra>"},
        ]  # fmt: skip
    steps = np.log10(np.concatenate([tuned.steps for _, tuned in tried]))
    across = [float(steps.min() - 0.1), float(steps.max() + 0.1)]
    up = [float(low - 0.07 * (high - low)), float(lanes[-1] + 0.04 * (high - low))]
    x = style.axis("First step γ₀", True, range=across) | powers_of_ten(across)
    y = style.axis(f"{SCORES[tuning.score]}, tuning seeds", True, range=up) | powers_of_ten(up)
    return {"data": traces, "layout": style.layout(x, y, f"tuning {across} {up}")}
