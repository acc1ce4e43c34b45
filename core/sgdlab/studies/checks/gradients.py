"""`check_gradient`: a student's gradient function against the problem's, or against differences of their own f."""

import inspect
from collections.abc import Callable
from typing import Any

import numpy as np

from sgdlab.arrays import Floats
from sgdlab.data.dataset import weights
from sgdlab.data.streams import Stream, generator
from sgdlab.engine.oracle import described
from sgdlab.errors import InputError, Slip
from sgdlab.methods.users_code import error_text, failing_line, head
from sgdlab.problems.problem import Problem
from sgdlab.studies.checks.report import Report, factor_hint, multiples, near
from sgdlab.wording import listed, number

_POINTS = 5
_BATCH = 4


def check_gradient(gradient: Callable[..., Any], against: Any, w: Any = None, *, seed: int = 0) -> Report:
    """Whether `gradient(w)` is right at a few random points, around `w` if it is given; if not, the likely slip.

    `against` is a Problem, or your own f(w), which needs `w`. With a Problem, arguments called X, y and lam get its
    own, and one called i or rows gets a row number or several: the answer is then the mean of those rows' gradients.
    """
    if not inspect.isfunction(gradient) or not (isinstance(against, Problem) or (callable(against) and w is not None)):
        raise InputError("Pass your gradient function, then against=problem, or against=your_f with a point w=....")
    rng, known = generator(seed, Stream.PROBES), isinstance(against, Problem)
    centre = against.start(w) if known else weights("w", w, np.size(w))
    points = centre + rng.standard_normal((_POINTS, len(centre))) * _spread(against, centre)
    try:
        pairs = [(_with_problem if known else _with_function)(gradient, against, point, rng) for point in points]
    except Slip as slip:
        return Report(False, str(slip))
    mine, theirs = (np.array(side) for side in zip(*pairs, strict=True))
    errors, right = np.abs(mine - theirs), "the problem's gradient" if known else "central differences"
    if errors.max() <= (1e-9 if known else 1e-6) * np.abs(theirs).max():
        finding = f"{gradient.__name__} agrees with {right} at {_POINTS} points, to {number(errors.max())}."
        return Report(True, finding, difference=float(errors.max()))
    k, j = np.unravel_index(errors.argmax(), errors.shape)
    finding = (
        f"{gradient.__name__} differs from {right} by up to {number(errors[k, j])}: "
        f"it gives {mine[k, j]:.6g} for weight {j}, where {theirs[k, j]:.6g} is right."
    )
    slip_text = _likely_slip(mine, theirs, points, against if known else None)
    return Report(False, finding, None, float(errors[k, j]), slip_text, mine[k], theirs[k])


def _spread(against: Any, centre: Floats) -> float:
    """Small enough that no score overflows in a student's exp, and that a point stays where their f is defined."""
    if isinstance(against, Problem):
        return float(against.data.squared_norms.max() or 1.0) ** -0.5
    return 0.01 * float(np.abs(centre[centre != 0]).min(initial=1.0))


def _with_problem(gradient: Any, problem: Problem, w: Floats, rng: np.random.Generator) -> tuple[Floats, Floats]:
    rows = rng.integers(problem.n, size=_BATCH)
    given = {"X": problem.X, "y": problem.y, "lam": problem.lam, "i": int(rows[0]), "rows": rows}
    taken = inspect.signature(gradient).parameters
    some = rows[:1] if "i" in taken else rows if "rows" in taken else None
    right = problem.gradient(w) if some is None else problem.row_gradient(w, some).mean(axis=0)
    return _answer(gradient, w, given, w.shape), right


def _with_function(gradient: Any, f: Any, w: Floats, _: np.random.Generator) -> tuple[Floats, Floats]:
    widths = 1e-5 * np.maximum(np.abs(w), 1e-3 * np.abs(w).max())
    rises = [_answer(f, w + move, {}, ()) - _answer(f, w - move, {}, ()) for move in np.diag(widths)]
    return _answer(gradient, w, {}, w.shape), np.array(rises) / (2 * widths)


def _answer(function: Any, w: Floats, given: dict[str, Any], shape: tuple[int, ...]) -> Floats:
    """The one argument that has no default and is not among `given` gets the point."""
    parameters, code = inspect.signature(function).parameters, getattr(function, "__code__", None)
    who = f"{function.__name__}, at {head(code)}," if code else "The function"
    unknown = [name for name, one in parameters.items() if name not in given and one.default is one.empty]
    if len(unknown) != 1:
        others = f", and any of {listed(given)} by those names" if given else " alone"
        raise InputError(f"{who} must take the point{others}.")
    try:
        with np.errstate(all="ignore"):
            answer = function(**{name: given[name] for name in parameters if name in given} | {unknown[0]: w.copy()})
    except Exception as error:
        line = failing_line(error, code.co_filename if code else "")
        raise Slip(f"{function.__name__} failed{f' at {line}' if line else ''}: {error_text(error)}.") from error
    array = np.asarray(answer if not isinstance(answer, tuple) else None)
    if array.shape != shape or array.dtype.kind not in "fiu":
        wanted = f"an array of shape {shape}" if shape else "a single number"
        raise Slip(f"{who} returned {described(answer)}: it must return {wanted}.")
    if not np.isfinite(array).all():
        raise Slip(f"{who} returned NaN or an infinity: look for a division by zero, or a log or root below zero.")
    return array.astype(float)


def _likely_slip(mine: Floats, theirs: Floats, points: Floats, problem: Problem | None) -> str:
    counts = {"n": problem.n, "the number of rows": _BATCH} if problem else {}
    if factor := multiples(mine, theirs):
        if near(factor[0], -1):
            return "The sign is wrong: it returns −∇f."
        return f"A constant factor: it returns {number(factor[0])} times the gradient.{factor_hint(factor[0], counts)}"
    penalty = (problem.lam if problem else 1.0) * points
    if not (amounts := multiples(mine, theirs - penalty, penalty)):
        wrong = np.flatnonzero(np.abs(mine - theirs).max(axis=0) > 1e-6 * np.abs(theirs).max())
        if len(wrong) < mine.shape[1]:
            return f"Only these weights are wrong, counted from 0: {listed(wrong.tolist())}."
        return "The labels here are −1 and +1, not 0 and 1." if problem and set(np.unique(problem.y)) == {-1, 1} else ""
    of_loss, of_penalty = amounts
    if problem is None:
        return "The difference is a multiple of w: look at the penalty's term." if near(of_loss, 1) else ""
    slips = []
    if near(of_loss, -1):
        slips.append("The loss's part has the wrong sign.")
    elif not near(of_loss, 1):
        slips.append(f"The loss's part is {number(of_loss)} times what it should be.{factor_hint(of_loss, counts)}")
    if abs(of_penalty) < 1e-6:
        slips.append("The penalty's λw is missing.")
    elif not near(of_penalty, 1):
        slips.append(f"The penalty's part is {number(of_penalty)} times λw, the gradient of λ‖w‖²/2.")
    return " ".join(slips)
