"""Every part at every value of both controls: the verdicts must follow from the figures' own numbers."""

import re

import numpy as np
import pytest

from sgdlab.jobs.cache import Cache
from sgdlab.lessons import library, right_choices
from sgdlab.present.charts.style import as_text
from sgdlab.settings.run import METRICS
from sgdlab.ui.lessons.task import LessonTask
from sgdlab.wording import number

LESSONS = {name: lesson for name, lesson in library().lessons.items() if not lesson.questions}
PARTS = {(name, n): part for name, lesson in LESSONS.items() for n, part in enumerate(lesson.parts, 1)}


def chart(frame, metric):
    return next(
        (f for f in frame.figures if f["data"] and METRICS[metric] in f["layout"]["yaxis"]["title"]["text"]), None
    )


def line(figure, name):
    """A method's x and y. Its name in the legend may count diverged seeds."""
    named = re.compile(re.escape(as_text(name)) + r"( \(\d+ diverged\))?")
    (trace,) = (t for t in figure["data"] if named.fullmatch(t["name"]) and t.get("showlegend", True))
    return np.asarray(trace["x"], float), np.asarray(trace["y"], float)


def settles(x, y, target):
    return next((x[k] for k in range(len(y)) if y[k:].max() <= target), np.inf)


def read_off(claim, figure, experiment):
    """Whether the claim holds to someone who has only the chart, and the numbers that they would quote."""
    if claim.kind == "bound":
        bounds = [t["y"] for t in figure["data"] if t.get("line", {}).get("dash", "solid") != "solid"]
        if not bounds:
            return None, []
        y = line(figure, "SGD")[1]
        return (y <= 1.01 * bounds[0]).all() and (claim.factor == 1 or bounds[0][-1] <= claim.factor * y[-1]), []
    x, y = line(figure, claim.method)
    other_x, other = line(figure, claim.other) if claim.other else (x, y)
    ends, margin = [y[-1], other[-1]], max(claim.factor, 1.01)
    match claim.kind:
        case "lower" if max(ends) < 1e-25:
            return False, []
        case "lower":
            return y[-1] * margin <= other[-1], ends if max(ends) < 1e9 else []
        case "level":
            return max(ends) <= margin * min(ends), ends
        case "reaches":
            return y[-1] <= claim.target, [y[-1]]
        case "descends":
            return (np.diff(y) <= 1e-9 * y[:-1]).all(), []
        case "overtakes":
            behind = np.interp(other_x, x, np.log(y)) > np.log(1.01 * other)
            return behind.any() and y[-1] * margin < other[-1], []
        case "plateau":
            epoch = x[y <= claim.factor * y.min()][0]
            return epoch <= x[-1] / 2, [epoch]
        case "sooner":
            own, late = settles(x, y, claim.target), settles(other_x, other, claim.target)
            if late == np.inf and own * claim.factor > experiment.run.epochs:
                return None, []
            return own * margin <= late + 1e-9, [cost for cost in (own, late) if cost < np.inf]
        case "slope" if y[-1] < 1e-25:
            return False, []
        case "slope":
            tail = x >= x[-1] / 4
            for note in figure["layout"]["annotations"]:
                if written := re.search(r"tail slope (\S+)", note["text"]):
                    return abs(float(written[1].replace("−", "-")) - claim.slope) <= 0.25, []
            return abs(np.polyfit(np.log(x[tail]), np.log(y[tail]), 1)[0] - claim.slope) <= 0.25, []
    raise AssertionError(f"{claim.kind} is not read off here")


@pytest.mark.parametrize(("name", "n"), PARTS)
def test_the_verdicts_agree_with_the_curves_drawn(name, n):
    part, cache = PARTS[name, n], Cache(2**28)
    for position in part.positions():
        task = LessonTask(part, position, cache)
        task.advance(threads=1)
        frame = task.frame
        assert all(task.frames) and task.progress == pytest.approx(1)
        assert frame.finding in frame.caption(True) and frame.finding not in frame.caption(False)
        assert "slope" not in str([figure["layout"].get("annotations") for figure in frame.shown(False)])
        assert set(right_choices(part, frame.verdicts)) <= set(part.choices)
        for claim, verdict in zip(part.claims, frame.verdicts, strict=True):
            if claim.kind in ("gradient", "certificate"):  # these are about the problem, and have no curve
                continue
            figure = chart(frame, claim.metric)
            holds, quoted = read_off(claim, figure, part.experiment(position)) if figure else (None, [])
            assert verdict.holds == holds, (position, verdict)
            assert all(number(value) in verdict.evidence for value in quoted), (position, quoted, verdict)
