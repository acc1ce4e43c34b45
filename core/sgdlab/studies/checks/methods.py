"""`check`: two methods side by side on the same draws, point by point."""

import contextlib
import inspect
import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from sgdlab.arrays import Floats
from sgdlab.data.simulated import simulate
from sgdlab.engine.generator import Reader
from sgdlab.engine.plan import Plan, floor_on_paper
from sgdlab.engine.solver import Solver
from sgdlab.engine.status import is_stationary
from sgdlab.errors import InputError
from sgdlab.methods.algorithm import Stepped
from sgdlab.problems.needs import unmet
from sgdlab.problems.problem import Problem
from sgdlab.schema.kinds import Number
from sgdlab.settings import Method, RunSettings
from sgdlab.settings.own import optimizer
from sgdlab.studies.checks.report import Report, factor_hint, multiples, near
from sgdlab.wording import counted, number

_STEPS = Number(300, "Steps", "Points to compare.", low=1, high=1e5, integer=True)
_ROUNDING = 1e-11  # of the largest weight so far
_JUMP = 1000  # rounding errors grow by less than this in a step
_DRIFTED = 1e-6  # once they have grown to this, the runs have nothing more to say of each other
#: The default problem is the first of these that both methods can solve.
_SMALL_PROBLEMS: tuple[dict[str, Any], ...] = (
    {"model": "logistic"},
    {"model": "ridge"},
    {"model": "logistic", "constraint": "l1-ball"},
)


class Trace(NamedTuple):
    plan: Plan
    points: Floats  # the start, then one for each step
    steps: Floats  # the γ of each step
    draws: list[int]  # the batches drawn by the end of each step
    slip: str = ""


def check(
    mine: Any, against: Any, problem: Problem | None = None, *, steps: int = 300, seed: int = 0, w0: Any = None
) -> Report:
    """Whether two methods make the same points from the same draws, to rounding error and whatever each is charged.

    The report gives the first step that differs, by how much, and the likely slip. The default problem is a small one.
    """
    mine, against, steps = _method(mine), _method(against), _STEPS.check("steps", steps)
    problem = _small_problem(mine, against) if problem is None else problem
    run = RunSettings(epochs=1e9, seed=seed)
    ours, theirs = (_trace(Plan(problem, method, run, 2), steps, w0) for method in (mine, against))
    if theirs.slip:
        raise InputError(theirs.slip)
    names = f"{mine.label} and “{against.label}”"
    step, agreed, largest = _first_difference(ours, theirs)
    if step is not None:
        a, b = ours.points[step], theirs.points[step]
        move = np.abs(b - theirs.points[step - 1]).max()
        share = f", against a move of {number(move)}" if move else ""
        finding = f"{names} first differ at step {step:,}, by {number(largest)}{share}."
        return Report(False, finding, step, largest, next(_likely_slips(ours, theirs, step), ""), a, b)
    if ours.slip:
        return Report(False, ours.slip, len(ours.points))
    if len(ours.points) - 1 == agreed < len(theirs.points) - 1 and not is_stationary(problem, ours.points[-1]):
        finding = f"{names} agree for {counted(agreed, 'step')}, and then only “{against.label}” goes on."
        return Report(False, finding, agreed + 1, slip="Loop with `while True`: the budget ends the run.")
    if not agreed:
        return Report(False, f"“{against.label}” makes no point to compare with: it diverges or stops at once.")
    end = "" if agreed == steps else f" {_why_no_further(theirs, agreed)}"
    return Report(True, f"{names} agree at all {agreed:,} steps, to {number(largest)}.{end}", difference=largest)


def _method(method: Any) -> Method:
    if inspect.isgeneratorfunction(method):
        return optimizer(method)
    if not isinstance(method, Method):
        other = " For a gradient, use sgdlab.check_gradient." if callable(method) else ""
        raise InputError(f"check compares two methods, as in check(my_sgd, against=sgdlab.Method('sgd')).{other}")
    return method


def _small_problem(*methods: Method) -> Problem:
    needs = [need for method in methods for need in method.parts.needs]
    rows = max(40, *(method.batch for method in methods))
    problems = [Problem(simulate(own["model"], n=rows, d=6), lam=0.1, **own) for own in _SMALL_PROBLEMS]
    return next((problem for problem in problems if not unmet(problem, needs)), problems[0])


def _trace(plan: Plan, steps: int, w0: Any) -> Trace:
    """That many steps, whatever they cost."""
    plan = plan.lasting(steps, budget=math.inf, average_start=None, checkpoints=np.arange(steps + 1))
    if isinstance(plan.method.parts, Stepped):
        run = Solver(plan, plan.run.seed, w0).finish()
        return _averaged(Trace(plan, run.estimates, run.step[1:], list(range(1, steps + 1))))
    points, draws = [plan.problem.start(w0, plan.run.seed)], []
    sizes: list[float] = []
    reader = Reader(plan, plan.run.seed, points[0])
    while len(sizes) < steps and not reader.ended:
        if plan.method.parts.own:
            reader.f.limit = reader.f.cost + (200 + 2 * reader.f.d) * reader.f.n  # for this step
        block = reader.read(most=1)
        points += [point for point in block.points if np.isfinite(point).all()]
        sizes += block.step.tolist()
        draws.append(0 if plan.full_batch else reader.f.draws)
    return _averaged(Trace(plan, np.array(points), np.array(sizes), draws, str(reader.slip or "")))


def _averaged(trace: Trace) -> Trace:
    if (share := trace.plan.method.average_from) is None:
        return trace
    points, first = trace.points.copy(), floor_on_paper(share * trace.plan.steps) + 1
    points[first:] = np.cumsum(points[first:], axis=0) / np.arange(1, len(points[first:]) + 1)[:, None]
    return trace._replace(points=points)


def _first_difference(ours: Trace, theirs: Trace) -> tuple[int | None, int, float]:
    """That step or None, the number of steps that agree, and the largest difference met."""
    largest, size, agreed = 0.0, float(np.abs(theirs.points[0]).max()), 0
    for a, b in zip(ours.points[1:], theirs.points[1:], strict=False):
        difference, size = float(np.abs(a - b).max()), max(size, float(np.abs(b).max()))
        if difference > max(_ROUNDING * size, _JUMP * largest):
            # At the optimum, rounding error decides what a line search does.
            if agreed and all(is_stationary(theirs.plan.problem, point) for point in (a, b)):
                break
            return agreed + 1, agreed, difference
        if difference > _DRIFTED * size:
            break
        largest, agreed = max(largest, difference), agreed + 1
    return None, agreed, largest


def _why_no_further(theirs: Trace, agreed: int) -> str:
    if is_stationary(theirs.plan.problem, theirs.points[agreed]):
        return "Both have converged by then."
    if agreed == len(theirs.points) - 1:
        return "The run ends there."
    return "After that the method magnifies its rounding errors too much to compare."


def _likely_slips(ours: Trace, theirs: Trace, t: int) -> Iterator[str]:
    """From the surest on."""
    before, mine, other = theirs.points[t - 1], ours.plan.method, theirs.plan.method
    a, b = ours.points[t] - before, theirs.points[t] - before
    if not np.abs(a).max() > _ROUNDING * np.abs(before).max():
        moves_later = not np.array_equal(ours.points[-1], before)
        yield "It is a step behind: `yield w` after the update." if moves_later else "It does not move: assign to w."
    for ahead in np.flatnonzero(np.abs(theirs.points[t + 1 :] - ours.points[t]).max(axis=1) < 1e-9 * np.abs(a).max()):
        if not is_stationary(theirs.plan.problem, ours.points[t]):
            yield f"That is the other's point at step {t + 1 + ahead:,}: `yield w` after every step."
    if factor := multiples(a, b):
        yield from _scaled(ours, theirs, t, factor[0])
    drawn, due = ours.draws[t - 1], theirs.draws[t - 1]
    if bool(drawn) != bool(due):
        yield "It takes all rows where the other takes a batch: use f.draw()." if due else "The other uses every row."
    for name in ("batch", "sampling"):
        if due and getattr(mine, name) != getattr(other, name):
            yield f"They see other rows: `{name}` is {getattr(mine, name)} here, and {getattr(other, name)} there."
    if drawn != due:
        yield f"It has called f.draw() {counted(drawn, 'time')} by then, not {due:,}: draw once a step."
    for times, slip in ((0, "The penalty's λw is missing."), (2, "λw is counted twice: f.gradient has it already.")):
        if _is_run_with(ours, theirs, lam=times * theirs.plan.problem.lam):
            yield slip
    if theirs.plan.problem.l1 and _is_run_with(ours, theirs, l1=0.0):
        yield "The L1 penalty is left out: f.gradient does not have it, so end each step with `w = f.prox(w, step)`."
    for name in [name for name in mine.parts.declared if name in other.parts.takes]:
        if ours.plan.values[name] != theirs.plan.values[name]:
            yield f"`{name}` is {ours.plan.values[name]} here, and {theirs.plan.values[name]} there."
    terms = {"w": (before, "λw"), "the last move": (before - theirs.points[max(t - 2, 0)], "the momentum term")}
    if fits := {name: term for name, (vector, term) in terms.items() if multiples(a - b, vector)}:
        where = f"look at the sign and the factor of {' and of '.join(fits.values())}"
        yield f"The difference is a multiple of {', which is also '.join(fits)}: {where}."
    if t > 1:
        yield f"{'Step 1 is' if t == 2 else 'The steps before it are'} right, so look at what it carries between steps."


def _scaled(ours: Trace, theirs: Trace, t: int, factor: float) -> Iterator[str]:
    """For a move in the right line, of the wrong length."""
    plan, steps = theirs.plan, theirs.steps
    if near(factor, -1):
        yield "The sign is wrong: it moves the same distance the opposite way."
    if t < len(steps) and steps[t - 1] and near(factor, steps[t] / steps[t - 1]):
        yield "It takes the step size that is due one step later: the schedule counts steps from t = 0, not from 1."
    if t > 1 and steps[t - 1] and near(factor, steps[t - 2] / steps[t - 1]):
        yield "It keeps the step size of the step before: the step should change here, so look at its counter."
    own_step, step = ours.plan.values["step"], plan.values["step"]
    if near(factor, own_step / step):
        yield f"A constant factor: its step is {number(own_step)}, and the other's {number(step)}."
    moves = f"{number(abs(factor))} times as far{', the wrong way' * (factor < 0)}"
    hint = factor_hint(factor, {"the batch size": plan.batch * (not plan.full_batch), "n": plan.problem.n})
    if _is_run_of(ours, plan.lasting(plan.steps, values=plan.values | {"step": step * factor})):
        yield f"A constant factor: every step goes {moves}.{hint}"
    counter = " The factor changes later, so look at its step counter, which may start from 1, and what depends on it."
    yield f"It moves along the right line, {moves}.{hint or counter}"


def _is_run_with(ours: Trace, theirs: Trace, **penalty: float) -> bool:
    plan = theirs.plan
    with contextlib.suppress(InputError):  # the method may need λ > 0
        other = Plan(plan.problem.replace(**penalty), plan.method, plan.run, 2)  # it may refuse
        return _is_run_of(ours, plan.lasting(plan.steps, problem=other.problem))
    return False


def _is_run_of(ours: Trace, plan: Plan) -> bool:
    step, agreed, _ = _first_difference(ours, _trace(plan, plan.steps, ours.points[0]))
    return step is None and agreed > 1
