"""All that a student's browser is told about a homework. Nothing here may hold a right answer or a note."""

import math
from typing import Any

import numpy as np

from sgdlab.lessons.homework.marking import goal_curves
from sgdlab.lessons.homework.question import LONGEST_NAME, Question
from sgdlab.lessons.homework.submission import FORMAT, LONGEST_ANSWER, MOST_BYTES, VERSION
from sgdlab.lessons.lesson import Lesson
from sgdlab.present.charts import style
from sgdlab.present.charts.style import Figure
from sgdlab.present.lessons import constants, figures_of
from sgdlab.settings import SETTINGS
from sgdlab.settings.run import METRICS
from sgdlab.studies.comparison import Comparison
from sgdlab.wording import number


def outline(homework: Lesson) -> dict[str, Any]:
    """What the browser needs to keep the work, and to write and open submissions."""
    return {
        "name": homework.name, "title": homework.title, "format": FORMAT, "version": VERSION,
        "longestName": LONGEST_NAME, "longestAnswer": LONGEST_ANSWER, "mostBytes": MOST_BYTES,
        "questions": [_form(n, question) for n, question in homework.questions.items()],
    }  # fmt: skip


def _form(part: int, question: Question) -> dict[str, Any]:
    controls = [
        {"name": control.setting, "label": control.label, "start": control.write(control.start)}
        | (
            {"allowed": control.allowed}
            if control.typed
            else {"options": [[control.write(value), control.tick(value)] for value in control.values]}
        )
        for control in (question.family.controls if question.family else ())
    ]
    return {
        "part": part, "digest": question.digest, "kind": question.kind, "choices": question.choices,
        "controls": controls, "feedback": question.feedback, "drawn": question.family is not None,
    }  # fmt: skip


def drawing(question: Question, seen: Comparison) -> dict[str, Any]:
    """The charts, the facts beside them, and for a challenge where its curves end."""
    assert question.family
    values = seen.experiment.values()
    dealt = [f"{SETTINGS[name].label} = {SETTINGS[name].write(values[name])}" for name in question.vary]
    troubles = [f"“{one.label}” cannot run. {one.refusal}" for one in seen.outcomes if one.repeats is None]
    troubles += [f"“{one.label}” diverged" for one in seen.outcomes if one.repeats and one.repeats.diverged]
    goals = question.claims if question.kind == "challenge" else ()
    ends = {pair: curve.end for pair, curve in goal_curves(question, seen).items()} if goals else {}
    figures = figures_of(seen, goals)
    for goal in goals:
        if goal.kind in ("reaches", "sooner") and (goal.method, goal.metric) in ends:
            place = {seen.view.right: 1, seen.view.left: 0}.get(goal.metric, -1)
            figures[place] = _with_target(figures[place], goal.target)
    reached = [
        f"“{method}” ends at {number(end)} ({METRICS[metric]})"
        for (method, metric), end in ends.items()
        if end < math.inf
    ]
    return {
        "figures": figures, "stamp": seen.experiment.stamp, "result": list(ends.values()),
        "facts": " · ".join([*constants(question.family, seen), *dealt]), "outcome": " · ".join([*reached, *troubles]),
    }  # fmt: skip


def _with_target(figure: Figure, target: float) -> Figure:
    x = np.concatenate([trace["x"] for trace in figure["data"]])
    line = style.line(np.array([np.nanmin(x), np.nanmax(x)]), np.full(2, target), "Target", style.NEUTRAL, 1.5, "dash")
    return figure | {"data": [*figure["data"], line | {"meta": "ink", "legendrank": 99}]}
