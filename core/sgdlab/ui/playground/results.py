"""The Playground's charts, and what it says under them."""

import streamlit as st

from sgdlab.engine.plan import mismatch
from sgdlab.present import report
from sgdlab.present.advice import as_controls
from sgdlab.present.charts.curves import comparison_figures
from sgdlab.present.charts.style import colour
from sgdlab.present.formula import formula, numbers, objective
from sgdlab.problems import needs
from sgdlab.studies.comparison import Comparison, ComparisonTask, Outcome
from sgdlab.studies.repeats import distinct_seeds
from sgdlab.ui import live, text
from sgdlab.ui.cache import CACHE
from sgdlab.ui.playground import pictures, tuning
from sgdlab.ui.playground.toolbar import why_not_pin
from sgdlab.ui.state import State
from sgdlab.ui.work import REDUCE_COMPARISON, unfinished


def results(state: State, comparison: Comparison | None) -> None:
    """With no comparison yet, the last charts stay, dimmed."""
    frame: live.Frame = _frame(state, comparison) if comparison else {"figures": None}
    if pictures.is_shown(state) or st.session_state.get("menu-share") or tuning.is_shown(state):
        frame["around"] = None  # these go by every setting
    live.mount(state, "charts", "curves", frame | {"height": 400}, _dragged)
    if comparison:
        text.warn(report.troubles(comparison))
        _offer_remedy(state, comparison)
        st.html(text.part("summary", frame["parts"]["summary"]))
        tuning.results(state)
        if theorems := _theorems(comparison):
            st.container(key="theorems").markdown(theorems, anchors=False)
        else:
            st.empty()
        place = st.container()  # filled last, for a picture may take a while
        _details(comparison, frame["parts"])
        pictures.method_code(comparison.plan)
        with place:
            pictures.more_pictures(state, comparison)


def _offer_remedy(state: State, comparison: Comparison) -> None:
    """One click to the nearest method that can solve the problem."""
    if comparison.plan or not (unfit := mismatch(comparison.problem, state.experiment.method)):
        st.empty()
    else:
        st.button(
            f"Set {text.plain(as_controls(unfit.remedy))}", key="remedy", on_click=state.update, kwargs=unfit.remedy
        )


def _dragged(state: State, worker: live.Worker) -> live.Frame:
    key = (state.experiment, worker.source_of(state).key)
    task = worker.work_on(state, key, lambda: ComparisonTask(state.experiment, state.table, CACHE), REDUCE_COMPARISON)
    return _frame(state, task.result())


def _frame(state: State, comparison: Comparison) -> live.Frame:
    problem, plan = comparison.problem, comparison.plan
    constants = text.facts(report.constants(problem, plan))
    symbols = text.equations(numbers(plan) if plan else "")
    beside = problem.n, why_not_pin(state), _theorems(comparison), *report.troubles(comparison)  # n places λ = 1/n
    if problem.convex and "l1" in state.browser.sliders:
        beside += (problem.l1_max,)
    return {
        "figures": comparison_figures(comparison),
        "stamp": f"Unfinished | {state.experiment.stamp}" if state.pending else state.experiment.stamp,
        "parts": {"summary": _summary(state, comparison), "constants": constants, "numbers": symbols},
        "around": live.around(state, *beside, *_rule(comparison)),
    }


def _rule(comparison: Comparison) -> list[str]:
    """Lines of LaTeX, without the method's numbers."""
    lines = formula(plan) if (plan := comparison.plan) else []
    return [objective(comparison.problem), *(lines[:-1] if plan and numbers(plan) else lines)]


def _summary(state: State, comparison: Comparison) -> str:
    rows = report.rows(comparison)
    says = [unfinished(state)] if state.pending else report.findings(comparison, rows)
    colours = list(map(colour, comparison.experiment.colours))
    cells = [
        _without_figures(report.cells(row), outcome, state.stopped) if outcome.unfinished else report.cells(row)
        for row, outcome in zip(rows, comparison.outcomes, strict=True)
    ]
    return text.sentences(says) + text.table(report.header(comparison), cells, colours)


def _without_figures(cells: list[str], outcome: Outcome, stopped: bool) -> list[str]:
    """Where a method has got to is not its final gap."""
    started = outcome.repeats is not None and outcome.repeats.iteration[-1] > 0
    status = ("stopped" if stopped else "running") if started else "not started"
    return [cells[0], *["–"] * (len(cells) - 2), status]


def _theorems(comparison: Comparison) -> str:
    """Each bound with today's numbers, or the condition that it fails."""
    if not comparison.view.theory:
        return ""
    if reason := needs.convex(comparison.problem):
        return f"Each theorem in SGD Lab {reason}."
    experiment, subject, parts = comparison.experiment, comparison.theory_subject, []
    for bound in comparison.bounds:
        title = f"**{text.plain(bound.name)}**"
        if bound.reason:
            parts.append(f"{title} is not drawn: it {text.plain(bound.reason)}.\n\n${bound.statement}$")
        else:
            parts.append(f"{title} ({text.plain(bound.source)})\n\n${bound.statement}$\n\n${bound.filled}$")
    if not comparison.bounds:
        parts.append(f"SGD Lab has no theorem to draw for “{text.plain(subject.label)}” on this problem.")
    if isinstance(comparison.expectation, str):
        parts.append(f"**No exact expectation.** {text.plain(comparison.expectation)}")
    twice = experiment.run.replace(repeats=2)
    if experiment.run.repeats == 1 < distinct_seeds(subject.method, twice, experiment.problem):
        parts.append("The theorems are about the mean over seeds, so a single run may cross them: raise **Repeats**.")
    whose = f"“{text.plain(subject.label)}”" if experiment.theory_place else "the current method"
    return f"### Theory for {whose}\n\n" + "\n\n".join(parts)


def _details(comparison: Comparison, parts: dict[str, str]) -> None:
    rule, constants = st.columns(2, gap="medium")
    lines = (rf"$\displaystyle {line}$" for line in _rule(comparison))
    rule.markdown("\n\n".join(["### Update rule", *lines]), anchors=False)
    rule.html(text.part("numbers", parts["numbers"]))
    credit = text.small_print(comparison.problem.data.credit)
    constants.markdown("### Constants of the problem", anchors=False)
    constants.html(text.part("constants", parts["constants"]) + credit)
