"""Schedules shape the step over time. In their LaTeX, STEP stands for γ₀."""

from abc import abstractmethod
from collections.abc import Callable
from typing import Any, ClassVar

import numpy as np

from sgdlab.arrays import Floats
from sgdlab.compiling import Part
from sgdlab.errors import InputError
from sgdlab.methods.steps import StepRule
from sgdlab.problems import needs
from sgdlab.schema.group import setting
from sgdlab.schema.kinds import Number


class Schedule(Part):
    label: ClassVar[str]
    needs: ClassVar[tuple[needs.Need, ...]] = ()
    first: ClassVar[StepRule | None] = None  # in place of the algorithm's default step
    #: Why it is only for the algorithms that list it. Any whose step may decay takes a schedule that has no reason.
    only: ClassVar[str] = ""

    @abstractmethod
    def shape(self, t: Floats, plan: Any) -> Floats:
        """γ_t/γ₀ for an array of step numbers."""


class Constant(Schedule):
    """STEP"""

    label = "Constant"

    def shape(self, t: Floats, plan: Any) -> Floats:
        return np.ones_like(t)


class Shrinking(Schedule):
    r"""STEP \cdot \frac{1}{(t+1)^p}"""

    label = "Shrinking"
    decay: float = setting(
        Number(0.5, "Decay exponent p", "Shrinking steps fall as 1/(t+1)^p.", low=0, high=2, step=0.05, latex="p")
    )

    def shape(self, t: Floats, plan: Any) -> Floats:
        return 1 / np.power(t + 1, self.decay)


class Switch(Schedule):
    r"""\begin{cases} STEP & t \le t^* \\ SCALE \frac{2t+1}{(t+1)^2 \mu} & t > t^* \end{cases}"""

    label, needs, only = "Switch at t*", (needs.strongly_convex,), "t* is derived for SGD"

    def shape(self, t: Floats, plan: Any) -> Floats:
        shape = (2 * t + 1) / (t + 1) ** 2 * (2 * plan.smoothness / plan.problem.mu)
        shape[t <= float(plan.t_star)] = 1.0
        return shape


class StepDecay(Schedule):
    r"""STEP \cdot q^{\lfloor K t / T \rfloor}"""

    label = "Step decay"
    stages: int = setting(
        Number(4, "Stages", "The run is cut into this many equal stages.",
               low=1, high=30, integer=True, step=1, latex="K")
    )  # fmt: skip
    stage_factor: float = setting(
        Number(0.25, "Stage factor", "Each stage multiplies the step by this.", low=0.01, high=1, step=0.01, latex="q")
    )

    def shape(self, t: Floats, plan: Any) -> Floats:
        factors = np.power(self.stage_factor, np.arange(self.stages + 1), dtype=np.float64)
        return factors[t.astype(np.int64) * self.stages // plan.steps]


class Cosine(Schedule):
    r"""STEP \cdot \frac{1 + \cos(\pi t / T)}{2}"""

    label = "Cosine"

    def shape(self, t: Floats, plan: Any) -> Floats:
        return (1 + np.cos(np.pi / plan.steps * t)) / 2


class Linear(Schedule):
    r"""STEP \cdot \left(1 - \frac{t}{T}\right)"""

    label = "Linear decay"

    def shape(self, t: Floats, plan: Any) -> Floats:
        return 1 - t / plan.steps


class Own(Schedule):
    r"""SCALE\, \mathrm{schedule}(t)"""

    label, first = "Your own", StepRule("1", "", lambda _: 1.0)
    schedule: Callable[[int], float]

    def shape(self, t: Floats, plan: Any) -> Floats:
        values = [self.schedule(step) for step in t.astype(np.int64).tolist()]
        try:
            steps = np.fromiter(values, np.float64)
        except (TypeError, ValueError) as error:
            raise InputError(f"schedule(t) must return one number for each t: {error}.") from None
        for bad in np.flatnonzero(~(np.isfinite(steps) & (steps >= 0))):
            raise InputError(f"schedule({t[bad]:.0f}) = {values[bad]}: every step must be finite and at least 0.")
        return steps
