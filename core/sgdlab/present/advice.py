"""Why a run went badly, and which settings to change."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from sgdlab.engine.plan import Plan
from sgdlab.engine.status import Status
from sgdlab.methods.adaptive import SIGN
from sgdlab.problems.problem import Problem
from sgdlab.schema.kinds import Choice, Flag
from sgdlab.settings import SETTINGS, Method, ProblemSettings
from sgdlab.studies.repeats import Repeats
from sgdlab.wording import number

Changes = dict[str, Any]  # new values of settings, by name
Spelling = Callable[[Changes], str]
_ABOVE = 1.1  # of the starting gap; any less could be the luck of the last few rows
_RISE = 1.5  # over the lowest gap so far
_SLOW, _STILL = 1 / 3, 2 / 3  # shares of the starting gap that are left


class Advice(NamedTuple):
    what: str
    why: str
    remedies: list[Changes]  # any one of them

    def text(self, spell: Spelling) -> str:
        remedies = f" Set {', or '.join(map(spell, self.remedies))}." if self.remedies else ""
        return f"{self.what}: {self.why}.{remedies}"


Cause = tuple[str, list[Changes]]


def as_controls(changes: Changes) -> str:
    """In the words of the page."""

    def shown(name: str, value: Any) -> str:
        if isinstance(kind := SETTINGS[name], Choice):
            return str(kind.options[value])
        return ("on" if value else "off") if isinstance(kind, Flag) or value is None else f"{value:,g}"

    return " and ".join(f"{SETTINGS[name].label} to {shown(name, value)}" for name, value in changes.items())


def on_divergence(repeats: Repeats) -> Advice:
    first = min(run.final_cost for run in repeats.runs if run.status is Status.DIVERGED)
    seeds = f"in {repeats.diverged} of {len(repeats.runs)} seeds, first " if len(repeats.runs) > 1 else ""
    cause = (
        _of_own(repeats.plan, 0.1)
        or _unstable(repeats.plan)
        or _undamped(repeats.plan)
        or ("its steps are too long for this problem", [_rescaled(repeats.plan, 0.1)])
    )
    return Advice(f"diverged {seeds}in epoch {math.ceil(first / repeats.problem.n):,}", *cause)


def on_progress(repeats: Repeats, settings: ProblemSettings, summary: str) -> Advice | None:
    """For runs whose drawn gap ends above its start, or not far below it."""
    gaps, plan = repeats.band("gap", summary).centre, repeats.plan
    left = float(gaps[-1] / gaps[0])
    if repeats.diverged or left <= _SLOW or gaps[-1] <= 1e3 * plan.problem.gap_floor:
        return None
    share = f"with {min(left, 1):.0%} of its starting gap left" if left < 1.005 else "about where it started"
    what = f"ends {number(left)}× above its start" if left > _ABOVE else f"ends {share}"
    if own := _of_own(plan, 0.1 if left > _ABOVE or _overshoots(repeats) else 10):
        return Advice(what, *own)
    if plan.method.parts is SIGN and plan.batch < 16 and plan.method.momentum < 0.9:
        why = "the sign of a few rows' gradient is often not that of the whole gradient"
        return Advice(what, why, [{"batch": 32}, {"momentum": 0.99}])
    if plan.method.parts.formula:  # it is not a gradient method with a step to tune
        cause = _unstable(plan) or (left > 1 and _undamped(plan)) or _too_short(repeats, min(left, 0.9))
        return Advice(what, *cause)
    if left <= _ABOVE and not _overshoots(repeats):
        return Advice(f"{'has hardly moved' if left > _STILL else 'is slow'}, {share}", *_slow(repeats, settings, left))
    tuned = plan.full_batch and plan.problem.smooth
    cause = _unstable(plan) or (_transient(plan, settings) if tuned else _noise(plan, settings, left))
    return Advice(what, *cause)


def _of_own(plan: Plan, factor: float) -> Cause | None:
    """No theory covers a user's own optimiser."""
    if not plan.method.parts.own:
        return None
    if math.isnan(plan.values["step"]):
        return "if that is a surprise, sgdlab.check can compare it with a built-in method", []
    why = f"either its steps are too {'long' if factor < 1 else 'short'}, or it has a slip that sgdlab.check can find"
    return why, [_rescaled(plan, factor)]


def _overshoots(repeats: Repeats) -> bool:
    """Whether the gap is large because the run goes past the minimiser, rather than because it falls short."""
    run = repeats.runs[0]
    plan, best = run.plan, run.problem.w_star
    rises = (run.gap / np.minimum.accumulate(run.gap))[run.iteration >= run.iteration[-1] / 2]
    if rises.max() > _RISE:
        return True
    if plan.full_batch:  # a step that promises to gain more than all that is left jumps across the valley
        gradient = plan.problem.gradient(run.w)
        return bool(_unstable(plan) and run.step[-1] * (gradient @ gradient) > 2 * run.gap[-1])
    return bool(run.w @ best > 0.9 * (best @ best))  # it has gone the whole way, so what is left is noise


def _unstable(plan: Plan) -> Cause | None:
    """What the method's own theory does not vouch for. Without a theory, its default step is the yardstick."""
    method, step = plan.method, _first_step(plan)
    causes: list[str] = []
    changes: Changes = {}
    if not method.parts.has_step:
        return None
    if plan.safe_step:
        limit, name = plan.safe_step[0], f"{plan.safe_step[1]} that theory allows for {method.parts}"
    else:
        limit, name = _default_step(plan), "default"
    if not method.delay_cap and method.step is None and method.step_scale <= 1:
        causes.append("in passes over the rows its stored gradients are up to an epoch old")
        changes["delay_cap"] = True
    elif step > 1.01 * limit:
        causes.append(f"the step is {number(step / limit)}× the {name}")
        changes |= _rescaled(plan, limit / step)
    if method.momentum and (method.momentum_form != "damped" or not causes):
        causes.append(_momentum(method))
        changes["momentum"] = 0.0
    return (", and ".join(causes), [changes]) if causes else None


def _undamped(plan: Plan) -> Cause | None:
    pure = plan.values.get("damped") is False
    return ("far from the minimiser a whole Newton step overshoots", [{"damped": True}]) if pure else None


def _momentum(method: Method) -> str:
    if method.momentum_form == "damped":
        return f"with momentum {method.momentum:g} its direction lags behind the gradient"
    if method.momentum == 1:
        return "momentum 1 never forgets a move"
    return f"momentum {method.momentum:g} makes steps up to {number(1 / (1 - method.momentum))}× longer"


def _transient(plan: Plan, settings: ProblemSettings) -> Cause:
    """With tuned momentum, the error on a quadratic is at most (1 + 2t)ρᵗ of the first, where ρ = (√κ − 1)/(√κ + 1)."""
    kappa = plan.problem.L / plan.problem.mu if plan.problem.mu else math.inf
    rate = 1 - 2 / (math.sqrt(kappa) + 1)
    enough = [
        epochs for epochs in _ticks("epochs") if epochs > plan.run.epochs and (1 + 2 * epochs) * rate**epochs < 0.1
    ]
    why = f"its momentum is tuned for the long run, and with L/μ = {number(kappa)} it overshoots before it gains"
    steadier = {"algorithm": "nesterov"} | _evened(plan, settings)
    return why, [steadier, *({"epochs": epochs} for epochs in enough[:1])]


def _noise(plan: Plan, settings: ProblemSettings, left: float) -> Cause:
    """The height at which noise holds the gap is in proportion to the step. Averaging lowers it at no cost in pace."""
    averaging = left <= _ABOVE and plan.average_start is None and "average_from" in plan.method.parts.takes
    calmer = {"average_from": 0.5} if averaging else _rescaled(plan, 0.05 / left)
    return "at this step the noise in its gradients keeps it that far away", [calmer | _evened(plan, settings)]


def _slow(repeats: Repeats, settings: ProblemSettings, left: float) -> Cause:
    plan, method, run = repeats.plan, repeats.method, repeats.runs[0]
    problem, step = plan.problem, _first_step(plan)
    if run.status in (Status.CONVERGED, Status.STALLED):
        return "its tolerance stopped it early", [
            {"tol_grad" if run.status is Status.CONVERGED else "tol_change": None}
        ]
    if plan.warmup > 0.5:
        return "its warm-up takes most of the run", [{"warmup": 0.1}]
    if method.clip:
        return f"clipping at {method.clip:g} shortens its steps", [{"clip": None}]
    if plan.step_sizes(plan.steps // 2, plan.steps // 2 + 1)[0] < step / 200:
        return "its steps shrink too fast", [{"schedule": "constant"}]
    if step < (default := _default_step(plan)) / 1.01:
        return f"the step is {number(default / step)}× shorter than the default", [_rescaled(plan, default / step)]
    if method.momentum == 1 or (method.momentum and method.momentum_form == "damped"):
        return _momentum(method), [{"momentum": 0.0}]
    way, gone = np.abs(problem.w_star).max(), np.abs(run.w).max()
    if not plan.safe_step and not plan.full_batch and "polyak_c" not in method.parts.takes and 0 < 2 * gone < way:
        why = f"its step of {number(step)} takes no account of the problem's scale, and a weight has to reach"
        return f"{why} {number(way)}", [_rescaled(plan, 2 * way / gone)]
    if evened := _evened(plan, settings):
        return f"the features' scales make the problem ill-conditioned{_kappa(problem, ', with')}", [evened]
    if method.polyak_c > (usual := SETTINGS["polyak_c"].default):
        return f"c = {method.polyak_c:,g} shortens its steps", [{"polyak_c": usual}]
    return _too_short(repeats, left)


def _kappa(problem: Problem, joint: str) -> str:
    return f"{joint} κ = {number(problem.kappa)}" if problem.smooth else ""


def _too_short(repeats: Repeats, left: float) -> Cause:
    plan, steps = repeats.plan, int(repeats.runs[0].iteration[-1])
    needed = plan.run.epochs * math.log(0.01) / math.log(min(left, 0.9999))  # if it keeps its pace
    epochs = next((tick for tick in _ticks("epochs") if tick >= needed), float(f"{needed:.1g}"))
    why = f"{steps:,} step{' is' if steps == 1 else 's are'} too few{_kappa(plan.problem, ' where')}"
    return why, [{"epochs": min(epochs, 1e9)}]


def _evened(plan: Plan, settings: ProblemSettings) -> Changes:
    """What would put the features on one scale, if they are not."""
    if settings.column_spread:
        return {"column_spread": 0.0}
    large = plan.problem.data.squared_norms.mean() > 4 * plan.problem.d  # standardised rows have a mean of d
    unscaled = settings.standardize is False or (settings.standardize is None and large)
    return {"standardize": True} if unscaled and not SETTINGS["standardize"].unless(vars(settings)) else {}


def _rescaled(plan: Plan, factor: float) -> Changes:
    """The step times at most `factor`, on the control that sets it now if that reaches so far."""
    method, ticks, factor = plan.method, _ticks("step_scale"), factor * (1 + 1e-9)
    if method.step is None and ticks[0] <= (scale := method.step_scale * factor) <= 2 * ticks[-1]:
        return {"step_scale": max(tick for tick in ticks if tick <= scale)}
    step = max(_first_step(plan) * factor, 1e-300)
    unit = 10.0 ** (math.floor(math.log10(step)) - 1)
    return {"step": float(f"{step // unit * unit:.2g}")}


def _first_step(plan: Plan) -> float:
    """Or the longest early one, for a schedule that warms up."""
    return max(plan.first_step, float(plan.step_sizes(0, min(plan.steps, 1000)).max()))


def _default_step(plan: Plan) -> float:
    return _first_step(Plan(plan.problem, plan.method.replace(step=None, step_scale=1.0), plan.run, 2))


def _ticks(name: str) -> tuple[float, ...]:
    return SETTINGS[name].ticks  # type: ignore[attr-defined]
