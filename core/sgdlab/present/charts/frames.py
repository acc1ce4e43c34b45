"""Axes that stay put while a slider runs through its frames."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from sgdlab.present.charts.style import Figure
from sgdlab.present.charts.ticks import powers_of_ten

Frames = Sequence[Sequence[Figure]]  # the row of figures for each tick


def hold_axes(frames: Frames, letters: str = "xy") -> list[list[Figure]]:
    """The frames, with these axes wide enough for all of them, so that the curve moves and the ticks stay."""
    held = [[figure | {"layout": dict(figure["layout"])} for figure in frame] for frame in frames]
    alike = defaultdict(list)
    for frame in held:
        for place, figure in enumerate(frame):
            for letter in letters:
                axis = figure["layout"].get(f"{letter}axis", {})
                if figure["data"] and "range" not in axis:
                    alike[place, letter, axis.get("type")].append(figure)
    for (_, letter, kind), figures in alike.items():
        if span := _span(figures, letter, kind == "log"):
            for figure in figures:
                axis = dict(figure["layout"].get(f"{letter}axis", {}), range=span)
                axis.pop("autorangeoptions", None)
                if kind == "log":
                    axis |= powers_of_ten(span)
                figure["layout"][f"{letter}axis"] = axis
    return held


def _span(figures: Sequence[Figure], letter: str, log: bool) -> list[float] | None:
    values = np.concatenate([trace.get(letter, ()) for figure in figures for trace in figure["data"]])
    if values.dtype.kind not in "fiu" or not len(values := values[np.isfinite(values) & (values > 0 if log else True)]):
        return None
    clips = [figure["layout"].get(f"{letter}axis", {}).get("autorangeoptions", {}) for figure in figures]
    ends = np.clip(
        [values.min(), values.max()],
        min(clip.get("clipmin", -np.inf) for clip in clips),
        max(clip.get("clipmax", np.inf) for clip in clips),
    )
    low, high = map(float, np.log10(ends) if log else ends)
    margin = (0.07 * (high - low) if letter == "y" else 0.0) if high > low else 0.5  # a label fits under a curve
    return [low - margin, high + margin]
