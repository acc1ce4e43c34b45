"""Results as a notebook shows them. The HTML needs no script, so it shows offline and wherever notebooks are read."""

import functools
import math
from collections.abc import Iterable, Sequence
from html import escape
from typing import Any

import numpy as np

from sgdlab.arrays import Floats
from sgdlab.engine.run import Run
from sgdlab.errors import InputError
from sgdlab.present import advice, report
from sgdlab.present.charts.style import NEUTRAL, colour
from sgdlab.problems.problem import Problem
from sgdlab.settings import ProblemSettings
from sgdlab.settings.run import AXES, METRICS
from sgdlab.studies.checks.report import Report
from sgdlab.studies.comparison import Comparison
from sgdlab.studies.repeats import Repeats, spread
from sgdlab.wording import counted, number

_WIDTH, _HEIGHT, _LEFT, _TOP = 460, 190, 56, 24
_MOST_WEIGHTS = 6


@functools.singledispatch
def html(result: Any) -> str:
    raise TypeError(f"{type(result).__name__} has no display")


@html.register
def _problem(problem: Problem) -> str:
    notes = [*problem.data.report, problem.data.credit]
    return _text(f"A {problem.model} problem", "b") + _table([], report.constants(problem)) + _text(" ".join(notes))


@html.register
def _run(run: Run) -> str:
    return _repeats(Repeats([run]))


@html.register
def _repeats(repeats: Repeats) -> str:
    metric, seeds = _main_metric(repeats.runs[0]), len(repeats.runs)
    ended = ", ".join(f"{count} {status}" if seeds > 1 else status for status, count in repeats.statuses.items())
    facts = [
        ("Status", ended),
        ("Cost", f"{number(repeats.epochs[-1])} epochs, in {counted(int(repeats.iteration[-1]), 'step')}"),
        (f"Final {metric}{': median (10–90%)' * (seeds > 1)}", report.spread_text(spread(repeats.finals(metric)))),
    ]
    trouble = advice.on_divergence(repeats) if repeats.diverged else None
    if metric == "gap":
        trouble = trouble or advice.on_progress(repeats, ProblemSettings(), "median")
    return "".join([
        _text(f"{repeats.method.label}, on {repeats.problem!r}", "b"),
        _chart([(repeats, colour(0))], metric),
        _table([], facts),
        _text(f"It {trouble.text(_as_arguments)}" if trouble else ""),
    ])  # fmt: skip


@html.register
def _comparison(comparison: Comparison) -> str:
    rows, colours = report.rows(comparison), list(map(colour, comparison.experiment.colours))
    ran = [(one.repeats, ink) for one, ink in zip(comparison.outcomes, colours, strict=True) if one.repeats]
    said = [*report.findings(comparison, rows, _as_arguments), *report.troubles(comparison, _as_arguments)]
    return "".join([
        _text(repr(comparison.problem), "b"),
        _chart(ran, _main_metric(ran[0][0].runs[0]), comparison.view.summary) if ran else "",
        _table(report.header(comparison), map(report.cells, rows), colours),
        _text(" ".join([*said, *report.theorems(comparison)])),
    ])  # fmt: skip


@html.register
def _report(found: Report) -> str:
    body = _text(("✓ " if found.ok else "✗ ") + found.finding) + _text(found.slip, "b")
    if found.mine is not None and found.theirs is not None:
        worst = np.sort(np.argsort(-np.abs(found.mine - found.theirs))[:_MOST_WEIGHTS])
        sides = {"Yours": found.mine, "Right": found.theirs, "Difference": found.mine - found.theirs}
        rows = [[name, *(f"{value:.6g}" for value in values[worst])] for name, values in sides.items()]
        body += _table(["Weight", *map(str, worst)], rows)
    return f'<div style="border-left:4px solid {colour(2 if found.ok else 3)};padding-left:.8em">{body}</div>'


def _as_arguments(changes: advice.Changes) -> str:
    return " and ".join(f"{name}={value!r}" for name, value in changes.items())


def _main_metric(run: Run) -> str:
    """The gap, where the problem has a known minimum."""
    try:
        run.metric("gap")
    except InputError:
        return "objective"
    return "gap"


def _text(text: str, tag: str = "span") -> str:
    return f"<p><{tag}>{_escaped(text)}</{tag}></p>" if text.strip() else ""


def _escaped(text: str) -> str:
    """Notebooks read $…$ as mathematics, unless the signs lie in different elements."""
    return escape(text).replace("$", "<span>$</span>")


def _table(header: Sequence[str], rows: Iterable[Sequence[str]], colours: Sequence[str] = ()) -> str:
    def cells(tag: str, texts: Sequence[str]) -> str:
        return "".join(f'<{tag} style="text-align:left">{_escaped(text)}</{tag}>' for text in texts)

    edges = [f' style="border-left:6px solid {ink}"' for ink in colours]
    body = "".join(
        f"<tr{edges[place] if edges else ''}>{cells('th', row[:1])}{cells('td', row[1:])}</tr>"
        for place, row in enumerate(rows)
    )
    head = f"<thead><tr>{cells('th', header)}</tr></thead>" if header else ""
    return f'<table style="border-collapse:collapse">{head}<tbody>{body}</tbody></table>'


def _chart(series: Sequence[tuple[Repeats, str]], metric: str, summary: str = "median") -> str:
    """On a logarithmic axis, which a curve that blows up leaves through the top."""
    heights = [np.log10(np.clip(one.band(metric, summary).centre, 1e-40, 1e40)) for one, _ in series]
    low = math.floor(min(curve.min() for curve in heights))
    high = max(low + 1, math.ceil(min(max(curve.max() for curve in heights), heights[0][0] + 4)))
    end = max(float(one.epochs[-1]) for one, _ in series) or 1.0

    def y(height: Floats | int) -> Any:
        return _TOP + _HEIGHT * (high - np.minimum(height, high)) / (high - low)

    def label(x: float, y: float, text: str, anchor: str) -> str:
        return f'<text x="{x}" y="{y:.0f}" text-anchor="{anchor}">{text}</text>'

    parts = [label(0, 12, escape(METRICS[metric]), "start")]
    for power in range(high, low - 1, -math.ceil((high - low) / 6)):
        parts.append(f'<path d="M{_LEFT} {y(power):.0f}h{_WIDTH}" stroke="{NEUTRAL}" opacity=".3"/>')
        parts.append(label(_LEFT - 6, y(power) + 4, number(10.0**power), "end"))
    parts += [label(_LEFT + _WIDTH * k // 2, y(low) + 16, number(end * k / 2), "middle") for k in range(3)]
    parts.append(label(_LEFT + _WIDTH // 2, y(low) + 32, AXES["epochs"], "middle"))
    for (one, ink), curve in zip(series, heights, strict=True):
        points = " ".join(f"{a:.1f},{b:.1f}" for a, b in zip(_LEFT + _WIDTH * one.epochs / end, y(curve), strict=True))
        parts.append(f'<polyline points="{points}" fill="none" stroke="{ink}" stroke-width="2"/>')
    size = f'viewBox="0 0 {_LEFT + _WIDTH + 20} {_TOP + _HEIGHT + 38}" width="{_LEFT + _WIDTH + 20}"'
    return (
        f'<svg {size} role="img" style="max-width:100%;font:12px sans-serif" fill="currentColor">{"".join(parts)}</svg>'
    )
