"""Names the mistake in a user's generator, and the line that made it."""

import inspect
import traceback
from typing import Any

import numpy as np

from sgdlab.arrays import Floats
from sgdlab.engine.oracle import BudgetSpent, described
from sgdlab.errors import Slip
from sgdlab.methods.users_code import error_text, failing_line, head, place, users_line, yield_lines
from sgdlab.wording import counted

_OPERATIONS = {
    "invalid value": "has no value, as 0/0 or the root of a negative number has none",
    "divide by zero": "divides by zero",
    "overflow": "overflows",
}


class Witness:
    """Watches one run of a user's generator."""

    def __init__(self, name: str, f: Any, points: Any) -> None:
        self._name, self._f, self._points, self._code = name, f, points, points.gi_code
        self._odd: dict[int, tuple[str, str | None]] = {}  # each step's first odd operation, with its line

    def watching(self) -> np.errstate:
        self._odd = {t: self._odd[t] for t in list(self._odd)[-1:]}
        return np.errstate(all="call", under="ignore", call=self._note)

    def vector(self, w: Any) -> Floats:
        """What was yielded, if it is a point after all."""
        try:
            if (point := np.asarray(w, float)).shape == (self._f.d,):
                return point
        except TypeError, ValueError:
            pass
        hint = " Write `yield w`." if w is None or isinstance(w, tuple) else ""
        if isinstance(w, np.ndarray) and w.shape == (self._f.d, self._f.d):
            hint = " A column minus a row makes such a square, and so does * in place of @."
        raise Slip(
            f"{self._name} yielded {described(w)} at {self._paused_at()}, in step {self._f.t + 1:,}: "
            f"a point has the wrong shape unless it is {(self._f.d,)}.{hint}"
        )

    def raised(self, error: BaseException) -> Slip:
        if isinstance(error, Slip):
            return error
        if isinstance(error.__cause__, StopIteration):  # Python wraps one that leaves a generator
            error = error.__cause__
        line = failing_line(error, self._code.co_filename) or head(self._code)
        slip = Slip(f"{self._name} failed at {line}, in step {self._f.t + 1:,}: {error_text(error)}.")
        slip.__cause__ = error
        return slip

    def not_a_number(self, point: Floats, t: int, converged: bool = False) -> Slip:
        found = "NaN" if np.isnan(point).any() else "an infinite weight"
        causes = [cause for step, cause in self._odd.items() if step <= t]
        if causes and causes[-1][1]:
            why = f": an operation at {causes[-1][1]} {_OPERATIONS[causes[-1][0]]}"
        else:
            why = f", at {self._paused_at()}, from a point that was in order"
        hint = " It had converged by then, so `return` before that." * converged
        return Slip(f"{self._name} yielded {found} in step {t + 1:,}{why}.{hint}")

    def outside_the_set(self, t: int) -> Slip:
        return Slip(
            f"{self._name} yielded a point outside the constraint set at {self._paused_at()}, in step {t + 1:,}, "
            "where the objective is infinite: project it with `w = f.prox(w, step)`."
        )

    def returned_at_once(self, value: Any) -> Slip:
        what = "returned" if value is None else "returned a value"
        return Slip(f"{self._name}, at {head(self._code)}, {what} before its first point: `yield w` after each step.")

    def never_yielded(self, spent: BudgetSpent) -> Slip:
        line = failing_line(spent, self._code.co_filename)
        if spent.args and spent.args[0] > self._f.n:  # no misplaced `yield` makes one call cost that much
            price, needed = (f"{cost / self._f.n:,g}" for cost in (spent.args[0], spent.args[0] + self._f.cost))
            return Slip(
                f"{self._name} cannot pay for its first step: a call at {line} costs {price} epochs, since a Hessian "
                f"costs one for each weight. Raise epochs to at least {needed}."
            )
        return Slip(
            f"{self._name} had no step to show after {counted(self._f.cost, 'gradient')}, when it was stopped "
            f"at {line}: put `yield w` inside the loop, or raise the budget if one step needs more."
        )

    def yields_for_free(self, count: int) -> Slip:
        return Slip(
            f"{self._name} yielded {count:,} points in a row at {self._paused_at()} at no cost, so its run would "
            "never end: call f.gradient inside the loop, or `return` once it is done."
        )

    def ignores_schedule(self) -> Slip:
        return Slip(
            f"{self._name}, at {head(self._code)}, never asks for the scheduled step, so the schedule has no effect: "
            "write `f.step(step)` where it has `step`, or keep the schedule constant."
        )

    def _note(self, operation: str, _: int) -> None:
        if self._f.t not in self._odd:
            frames = []
            for frame, line in traceback.walk_stack(inspect.currentframe()):
                frames.append((frame, line))
                if frame.f_code is self._code:
                    self._odd[self._f.t] = operation, users_line(reversed(frames), self._code.co_filename)
                    return

    def _paused_at(self) -> str:
        points = self._points
        while inspect.isgenerator(points.gi_yieldfrom):
            points = points.gi_yieldfrom
        line = points.gi_frame.f_lineno if points.gi_frame else max(yield_lines(points.gi_code))
        return place(points.gi_code.co_filename, line)
