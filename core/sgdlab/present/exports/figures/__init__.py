"""Figures for slides and papers. Matplotlib draws the same descriptions as the pages do, and loads only when used."""

import os
from pathlib import Path
from typing import Any

from sgdlab.errors import InputError
from sgdlab.landscape import Projection, Race
from sgdlab.present import stamps
from sgdlab.present.charts.results import Charts, Result, charts_of, scene_of
from sgdlab.settings.figure import FIGURE_TYPES, FigureSettings
from sgdlab.wording import brief
from sgdlab.writing import try_writing, write_whole
lazy from sgdlab.present.exports.figures.animation import to_gif
lazy from sgdlab.present.exports.figures.sheet import to_image

__all__ = ["save_figure", "to_gif", "to_image"]


def save_figure(
    results: Result | list[Result],
    path: str | os.PathLike[str],
    *,
    preset: str = FigureSettings.preset,
    stamp: bool = FigureSettings.stamp,
    **options: Any,
) -> None:
    """Write what `plot` draws as a .pdf, .svg or .png, or a landscape or a decision boundary as a moving .gif.

    `preset` is "slide" or "paper". Several runs go in a list, and `options` are those of `plot`.
    """
    settings = FigureSettings(preset=preset, stamp=stamp)
    if not isinstance(path, str | os.PathLike):
        raise InputError("Pass the results and then a file's name, as in save_figure([a, b], 'figure.pdf').")
    path = Path(path).expanduser()
    kind = path.suffix.lower().removeprefix(".")
    if kind not in (*FIGURE_TYPES, "gif"):
        raise InputError(f"{brief(path.name)} has no known format: end its name with .pdf, .svg, .png or .gif.")
    try_writing(path)
    if kind == "gif" and isinstance(results, Race | Projection):
        scene = scene_of(results, **options)
        content = to_gif(Charts([scene.map, scene.curve], stamps.of_landscape(results)), scene.unit, settings)
    else:
        charts = charts_of(*(results if isinstance(results, list | tuple) else [results]), **options)
        if kind == "gif" and not charts.film:
            raise InputError("Only a landscape or a decision boundary is animated: save this as .pdf, .svg or .png.")
        content = to_gif(charts, "Epoch", settings) if kind == "gif" else to_image(charts, kind, settings)
    write_whole(path, content)
