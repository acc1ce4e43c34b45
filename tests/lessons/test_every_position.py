"""Every part at every value of both controls: the verdicts must follow from the figures' own numbers."""

import re

import numpy as np
import pytest

from sgdlab.lessons import library, right_choices
from sgdlab.present.charts.style import as_text
from sgdlab.settings.run import METRICS
from sgdlab.ui.lessons.task import LessonTask
from sgdlab.wording import number

LESSONS = {name: lesson for name, lesson in library().lessons.items() if not lesson.questions}
PARTS = {(name, n): part for name, lesson in LESSONS.items() for n, part in enumerate(lesson.parts, 1)}
#: For a part of each lesson: the right prediction at the start, other controls, and the right one there.
TURNS = {
    ("gradient", 1): ("Yes", (0, "logistic"), "No"),
    ("shrinking", 1): ("Shrinking", (0.9, 30), "Constant"),
    ("switching", 1): ("Yes", (0.002,), "No"),
    ("switching", 2): ("About −1", (0.001,), "Something else"),
    ("averaging", 1): ("Yes, by 2× or more", (0.99, "switch"), "Hardly, or not at all"),
    ("averaging", 2): ("The second half", (10,), "The whole run"),
    ("momentum", 1): ("Yes, by 2× or more", (1, None), "Hardly, or not at all"),
    ("momentum", 3): ("100× or more", (0.99, 0.9), "Less, or nothing"),
    ("shuffling", 1): ("Yes, by 2× or more", (2, "switch"), "Hardly, or not at all"),
    ("shuffling", 2): ("3× or more", (10, False), "Less, or nothing"),
    ("crossover", 1): ("GD", (0.9, 30), "SGD"),
    ("generalisation", 1): ("Hardly, or not at all", (0.0001, 0), "Yes"),
    ("step-size", 1): ("Yes", (2.05, "ridge"), "No"),
    ("step-size", 2): ("No", (0.1, "epochs"), "Yes"),
    ("conditioning", 1): ("3× or more", (0, 0.03), "Less than that"),
    ("conditioning", 2): ("No", (0.03, True), "Yes"),
    ("noise-floor", 1): ("Yes, by 2× or more", (0.2, 0), "Hardly, or not at all"),
    ("noise-floor", 2): ("No", (0, 1), "Yes"),
    ("batch", 1): ("Yes, by 2× or more", (4, "constant"), "Hardly, or not at all"),
    ("variance-reduction", 1): ("1,000× or more", (0.1, 3), "Less than that"),
    ("adaptive", 1): ("Yes, by 2× or more", (0, 1), "Hardly, or not at all"),
    ("zeros", 1): ("No", (0, 0.3), "Yes"),
    ("zeros", 2): ("Not the subgradient steps", (0,), "Both"),
    ("fista", 1): ("2× or more", (0,), "Less, or not at all"),
    ("frank-wolfe", 1): ("Projected GD", (0.001, "l2-ball"), "Frank–Wolfe, or neither"),
    ("hinge", 2): ("Yes", (3,), "Not yet"),
    ("coordinates", 2): ("No", (0.03, "iteration"), "Yes"),
    ("newton", 1): ("Newton", (20, "epochs"), "L-BFGS"),
    ("hidden-layer", 1): ("No", ((8,), "circles"), "Yes"),
    ("hidden-layer", 2): ("No", ((16, 16), 0.01), "Yes"),
    ("start", 1): ("No", (1, "tanh"), "Yes"),
    ("start", 2): ("No", ((16,),), "Yes"),
    ("edge", 1): ("Within 15% of 2/γ", (0.1, "squared"), "Somewhere else"),
    ("weight-decay", 1): ("No", (0,), "Yes"),
    ("weight-decay", 2): ("Neither", (0.01,), "Adam with L2"),
    ("warm-up", 1): ("Yes", (0.1,), "No"),
    ("warm-up", 2): ("No", (100,), "Yes"),
    ("fair-race", 1): ("Yes", (0.03,), "No"),
}


def chart(frame, metric):
    drawn = (figure for figure in frame.figures if figure["data"])
    return next((f for f in drawn if f["layout"]["yaxis"]["title"]["text"].startswith(METRICS[metric])), None)


def line(figure, name):
    """A method's x and y. Its name in the legend may count diverged seeds."""
    named = re.compile(re.escape(as_text(name)) + r"( \(\d+ diverged\))?")
    (trace,) = (t for t in figure["data"] if named.fullmatch(t["name"]) and t.get("showlegend", True))
    return np.asarray(trace["x"], float), np.asarray(trace["y"], float)


def settles(x, y, target):
    return next((x[k] for k in range(len(y)) if y[k:].max() <= target), np.inf)


def read_off(claim, figure, experiment, frame):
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
    rounding = max([1e-25, *(100 * rule["y0"] for rule in figure["layout"]["shapes"] if rule["yref"] == "y")])
    match claim.kind:
        case "lower" if max(ends) < rounding:
            return False, []
        case "lower":
            return y[-1] * margin <= other[-1], ends if max(ends) < 1e9 else []
        case "level":
            return max(ends) <= margin * min(ends), ends
        case "reaches" if "accuracy" in claim.metric:
            return y[-1] >= claim.target, []
        case "matches":
            stated = (int(fact.split(" = ")[1].split()[0]) for fact in frame.facts if "nonzero" in fact)
            best = next(stated, experiment.problem.d)
            return max(y[-1], best) <= margin * min(y[-1], best), [y[-1], best]
        case "agree":
            (band,) = (trace["y"] for trace in figure["data"] if trace.get("fill"))
            return band[len(y)] <= margin * band[len(y) - 1], []
        case "edge":
            (limit,) = (trace["y"][-1] for trace in figure["data"] if trace["name"].startswith("2/γ"))
            late = np.median(y[x >= 0.75 * x[-1]])
            return max(late, limit) <= margin * min(late, limit), [late, limit]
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
            budget = experiment.run.epochs if experiment.view.x_axis == "epochs" else other_x[-1]
            if late == np.inf and own * claim.factor > budget:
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


def test_all_load_and_each_can_be_overturned():
    assert library().faults == []
    assert {name for name, _ in TURNS} == set(LESSONS)


@pytest.mark.parametrize(("name", "n"), PARTS)
def test_the_verdicts_agree_with_the_curves_drawn(name, n, cache):
    part, right = PARTS[name, n], {}
    for position in part.positions():
        task = LessonTask(part, position, cache)
        task.advance(threads=1)
        frame = task.frame
        assert all(task.frames) and task.progress == pytest.approx(1)
        assert frame.finding in frame.caption(True) and frame.finding not in frame.caption(False)
        assert "slope" not in str([figure["layout"].get("annotations") for figure in frame.shown(False)])
        assert part.experiment(position).view.picture == "none" or frame.figures[1]["data"]
        right[position] = right_choices(part, frame.verdicts)
        for claim, verdict in zip(part.claims, frame.verdicts, strict=True):
            if claim.kind in ("gradient", "certificate"):  # these are about the problem, and have no curve
                continue
            figure = chart(frame, "sharpness" if claim.kind == "edge" else claim.metric)
            holds, quoted = read_off(claim, figure, part.experiment(position), frame) if figure else (None, [])
            assert verdict.holds == holds, (position, verdict)
            assert all(number(value) in verdict.evidence for value in quoted), (position, quoted, verdict)
    assert right[part.start]
    if (name, n) in TURNS:
        at_start, elsewhere, there = TURNS[name, n]
        assert (right[part.start], right[elsewhere]) == ([at_start], [there])
