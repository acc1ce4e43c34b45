"""`--out` as a figure for a slide or a paper."""

import argparse
import functools
from collections.abc import Callable

from sgdlab.cli import flags
from sgdlab.errors import InputError
from sgdlab.settings.figure import FIGURE_TYPES, FigureSettings
lazy from sgdlab.present.charts.results import Result, charts_of
lazy from sgdlab.present.exports.figures.animation import to_gif
lazy from sgdlab.present.exports.figures.sheet import to_image

SUFFIXES = tuple(f".{kind}" for kind in FIGURE_TYPES)


def add_flags(parser: argparse.ArgumentParser) -> None:
    flags.add_settings(parser, "figure", FigureSettings.declared())


def settings_of(args: argparse.Namespace) -> FigureSettings:
    given = flags.given(args, FigureSettings.declared())
    if given and not any(name.lower().endswith((*SUFFIXES, ".gif")) for name in args.out):
        raise InputError("--preset and --stamp are for a figure: add --out figure.pdf, .svg or .png.")
    return FigureSettings.of(given)


def writers(result: Result, settings: FigureSettings, stamp: str = "") -> dict[str, Callable[[], str | bytes]]:
    """`stamp` takes the place of the result's own."""

    def draw(kind: str) -> bytes:
        charts = charts_of(result)
        charts = charts._replace(stamp=stamp or charts.stamp)
        return to_gif(charts, "Epoch", settings) if kind == "gif" else to_image(charts, kind, settings)

    return {f".{kind}": functools.partial(draw, kind) for kind in (*FIGURE_TYPES, "gif")}
