"""Charts on one sheet, under one legend and over their stamp."""

import contextlib
import io
import math
import textwrap
import threading
from collections.abc import Iterator
from typing import Any

import matplotlib.style
import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from sgdlab.present.charts.results import Charts
from sgdlab.present.exports.figures import look
from sgdlab.present.exports.figures.chart import Chart
from sgdlab.present.exports.figures.look import PRESETS, Preset, Signs
from sgdlab.settings.figure import FigureSettings
from sgdlab.wording import printable

_DRAWING = threading.Lock()  # Matplotlib's settings and fonts are shared by all threads
_HANDLE = 8  # characters that a legend's line and spacing take
_MOST_STAMP_LINES = 12
_MAP_SHARE = 1.25  # of the room of a chart of curves
_UNDATED: dict[str, Any] = {"pdf": {"CreationDate": None}, "svg": {"Date": None}, "png": {}}  # equal runs, equal files


def to_image(charts: Charts, kind: str, settings: FigureSettings) -> bytes:
    """`kind` is pdf, svg or png."""
    with sheet_of(charts, settings) as (sheet, _), io.BytesIO() as file:
        sheet.savefig(file, format=kind, metadata=_UNDATED[kind])
        return file.getvalue()


@contextlib.contextmanager
def sheet_of(charts: Charts, settings: FigureSettings) -> Iterator[tuple[Figure, list[Chart]]]:
    """A user's own Matplotlib settings neither reach the sheet nor are changed by it."""
    preset = PRESETS[settings.preset]
    with _DRAWING, matplotlib.style.context(["default", preset.rc]):
        sheet = Figure((preset.width, preset.height), preset.dpi, layout="constrained")
        FigureCanvasAgg(sheet)
        sheet.get_layout_engine().set(w_pad=preset.font / 150, h_pad=preset.font / 200)  # type: ignore[union-attr, call-arg]
        signs = Signs(trace for figure in charts.figures for trace in figure["data"])
        shares = [_MAP_SHARE if any("z" in trace for trace in one["data"]) else 1 for one in charts.figures]
        if preset.stacked:
            places = sheet.add_gridspec(len(shares), 1, height_ratios=shares)
        else:
            columns = len(shares) // charts.rows
            places = sheet.add_gridspec(charts.rows, columns, width_ratios=np.square(shares[:columns]))
        drawn = []
        for place, figure in enumerate(charts.figures):
            axes = sheet.add_subplot(places[place], projection="3d" if "scene" in figure["layout"] else None)
            drawn.append(Chart(axes, figure, preset, signs))
        points = _legend(sheet, drawn, preset) + _stamp(sheet, charts.stamp if settings.stamp else "", preset)
        if preset.stacked:
            sheet.set_figheight(sum(shares) * preset.height + points / 72)
        yield sheet, drawn


def _legend(sheet: Figure, charts: list[Chart], preset: Preset) -> float:
    """Returns its height in points."""
    entries: dict[str, Any] = {}
    drawn = (pair for chart in charts for pair in chart.drawn)
    for trace, artist in sorted(drawn, key=lambda pair: look.rank(pair[0])):
        if look.is_listed(trace):
            entries.setdefault(look.text_of(trace["name"]), artist)
    if not entries:
        return 0.0
    font = preset.font * (0.9 if len(entries) <= 6 else 0.78)
    room = preset.characters(font) - _HANDLE
    labels = [textwrap.fill(label, room, max_lines=3, placeholder="…") for label in entries]
    for rows in range(1, len(labels) + 1):  # the fewest that fit
        columns = math.ceil(len(labels) / rows)
        legend = sheet.legend(entries.values(), labels, loc="outside upper center", ncols=columns, fontsize=font)
        if columns == 1 or legend.get_window_extent().width <= 0.98 * sheet.bbox.width:
            break
        legend.remove()
    return 1.4 * font * (rows + sum(label.count("\n") for label in labels))


def _stamp(sheet: Figure, stamp: str, preset: Preset) -> float:
    """Returns its height in points."""
    font, unbroken = preset.small_font, printable(stamp).replace(" = ", "\xa0=\xa0")
    lines = textwrap.wrap(unbroken, preset.characters(font), max_lines=_MOST_STAMP_LINES, placeholder=" …")
    if lines:
        sheet.supxlabel("\n".join(lines).replace("\xa0", " "), x=0.01, ha="left", size=font, color="#555d68")
    return 1.25 * font * len(lines)
