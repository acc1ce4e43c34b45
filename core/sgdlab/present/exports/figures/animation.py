"""A race, or a picture that changes, as a GIF, which plays by itself in any slide."""

import io
from collections.abc import Iterator
from typing import Any

import numpy as np
from PIL import Image

from sgdlab import interrupts
from sgdlab.arrays import Floats
from sgdlab.present.charts.results import Charts
from sgdlab.present.exports.figures.chart import Chart
from sgdlab.present.exports.figures.sheet import sheet_of
from sgdlab.settings.figure import FigureSettings

_FRAMES = 80
_PIXELS = 1280 * 720
_PLAY, _REST = 6400, 2000  # milliseconds, and then on the last frame
_LONGEST_FRAME = 500


def to_gif(charts: Charts, unit: str, settings: FigureSettings) -> bytes:
    """`unit` names the time: "Step" or "Epoch"."""
    frames = (_film if charts.film else _frames)(charts, unit, settings)
    palette = next(frames).quantize(256, Image.Quantize.MAXCOVERAGE)
    first, *rest = (frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in frames)
    colours = np.reshape(first.getpalette() or [], (-1, 3))
    colours[np.asarray(first)[0, 0]] = 255  # a background that is only nearly white shows as a box on a slide
    for frame in (first, *rest):
        frame.putpalette(colours.ravel().tolist())
    durations = [min(_PLAY // (len(rest) + 1), _LONGEST_FRAME)] * len(rest) + [_REST]
    with io.BytesIO() as file:
        first.save(file, "gif", save_all=True, append_images=rest, duration=durations, loop=0, optimize=False)
        return file.getvalue()


def _frames(charts: Charts, unit: str, settings: FigureSettings) -> Iterator[Image.Image]:
    """The last picture, for its colours, and then each in turn. What stands still is drawn only once."""
    with sheet_of(charts, settings) as (sheet, drawn):
        canvas, clock = _screen(sheet, drawn[-1])
        lines = [_Growing(chart, *pair) for chart in drawn for pair in chart.drawn if _grows(pair[0])]
        clock.set(animated=True)
        canvas.draw()
        still = canvas.copy_from_bbox(sheet.bbox)
        end = max((line.times[-1] for line in lines), default=0)
        # Most happens at first, so the clock starts slowly.
        times = np.unique((end * np.linspace(0, 1, _FRAMES) ** 2).round(0 if unit == "Step" else 2))
        for time in (end, *times[:-1], end):
            interrupts.check()
            canvas.restore_region(still)
            clock.set_text(f"{unit} {time:,.{0 if unit == 'Step' else 2}f}")
            grown = [line.until(time) for line in lines]
            for artist in (*(line for line, _ in grown), *(head for _, head in grown), clock):
                artist.axes.draw_artist(artist)
            yield _image(canvas)


def _film(charts: Charts, unit: str, settings: FigureSettings) -> Iterator[Image.Image]:
    """Likewise, where each time has charts of its own. All keep the first one's layout, so nothing shakes."""
    film = list((charts.film or {}).items())
    boxes: list[Any] = []
    for time, figures in (film[-1], *film):
        interrupts.check()
        with sheet_of(charts._replace(figures=figures), settings) as (sheet, drawn):
            canvas, clock = _screen(sheet, drawn[-1])
            clock.set_text(f"{unit} {time}")
            if boxes:
                sheet.set_layout_engine("none")
                for chart, box in zip(drawn, boxes, strict=True):
                    chart.axes.set_position(box)
            canvas.draw()
            boxes = [chart.axes.get_position(original=True) for chart in drawn]
        yield _image(canvas)


def _screen(sheet: Any, chart: Chart) -> tuple[Any, Any]:
    """The sheet's canvas at a video's size, and a blank clock in this chart's corner."""
    sheet.set_dpi(round(np.sqrt(_PIXELS / sheet.get_size_inches().prod())))
    box = {"facecolor": "white", "edgecolor": "none", "alpha": 0.85}
    corner = {"xycoords": "axes fraction", "ha": "right", "va": "top", "bbox": box, "in_layout": False}
    return sheet.canvas, chart.axes.annotate("", (0.97, 0.97), **corner)


def _image(canvas: Any) -> Image.Image:
    return Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")


def _grows(trace: dict[str, Any]) -> bool:
    meta = trace.get("meta")
    return "lines" in trace["mode"] and "legendgroup" in trace and not (isinstance(meta, dict) and meta.get("still"))


class _Growing:
    """A line up to some time, with its method's marker at its head. Its times are `customdata`, or else x."""

    def __init__(self, chart: Chart, trace: dict[str, Any], line: Any) -> None:
        self.line, self.points = line, np.array(chart.points(trace))
        self.times: Floats = np.asarray(trace.get("customdata", trace["x"]), float)
        sign = chart.signs.of(trace["line"]["color"])
        (self.head,) = chart.axes.plot(
            *self.points[:, :0], marker=sign[1] if sign else "o", markersize=12 * chart.pixel, color=line.get_color(),
            markeredgecolor="white", animated=True, scalex=False, scaley=False,
        )  # fmt: skip
        line.set(animated=True, **({} if "markers" in trace["mode"] else {"marker": "", "markevery": None}))

    def until(self, time: float) -> tuple[Any, Any]:
        seen = self.points[:, : self.times.searchsorted(time + 1e-6)]
        for artist, points in ((self.line, seen), (self.head, seen[:, -1:])):
            (artist.set_data_3d if len(points) == 3 else artist.set_data)(*points)
        return self.line, self.head
