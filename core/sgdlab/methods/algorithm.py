"""The two kinds of algorithm. A step that costs a row is compiled; one that costs a pass is a NumPy generator."""

import inspect
from collections.abc import Callable, Iterator, Mapping
from dataclasses import KW_ONLY, dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from sgdlab.arrays import Floats, aligned_zeros
from sgdlab.methods.deferred import DeferredStepper
from sgdlab.methods.parts import Descent, Estimator, Minibatch, Rule, StepLength
from sgdlab.methods.schedules import Schedule
from sgdlab.methods.steppers import BatchStepper, ClassStepper, ClipAndProxStepper, RowStepper, Stepper
from sgdlab.methods.steps import StepRule
from sgdlab.problems.needs import Need
from sgdlab.problems.penalty import Constraint
from sgdlab.schema.kinds import Setting, Values

IN_PASSES = ("reshuffle", "shuffle-once", "cyclic")
#: The samplings that draw each batch afresh, so that every gradient estimate is unbiased.
INDEPENDENT = ("iid", "subset", "importance")
type Points = Iterator[Floats]
type PerPlan[T] = T | Callable[[Any], T]  # the thing itself, or a function that picks it for a plan


@dataclass(frozen=True, eq=False, repr=False)
class Algorithm:
    label: str
    _: KW_ONLY
    family: str = "Stochastic"  # its heading in a long list
    formula: PerPlan[str] = ""  # in LaTeX, unless its parts give it
    step: PerPlan[StepRule] | None = None  # the default; None for one that finds its own steps
    safe_step: PerPlan[StepRule | None] = None  # the largest that its own theory vouches for
    decays: bool = True  # whether its step may change over the run
    schedules: tuple[type[Schedule], ...] = ()  # those that are only for some algorithms
    needs: tuple[Need, ...] = ()
    shared: tuple[str, ...] = ()  # the settings of `Method` that it takes, beyond those that all take
    settings: Mapping[str, Setting] = frozendict()  # its own, beyond those of its parts
    importance: bool = True  # whether its estimate stays sound with weighted rows
    tuned: Callable[[Any], Values] = lambda _: {}  # settings that it works out from the problem
    own: ClassVar[bool] = False  # whether a user wrote it

    @cached_property
    def declared(self) -> dict[str, Setting]:
        return dict(self.settings)

    @cached_property
    def takes(self) -> frozenset[str]:
        return frozenset([*self.shared, *self.declared])

    @property
    def full_batch(self) -> bool:
        return "batch" not in self.takes

    @property
    def has_step(self) -> bool:
        return self.step is not None

    def draws_at_random(self, method: Any) -> bool:
        return not self.full_batch and (self.own or method.sampling != "cyclic")

    def steps_within(self, plan: Any) -> int:
        """T. A generator stops sooner if its steps cost more than a batch each, as a line search's do."""
        return plan.budget // plan.batch

    def points(self, f: Any, w: Floats, values: Values) -> Points:
        """Its iterates on an oracle. `values` are the method's settings, with `step` as a number."""
        raise NotImplementedError

    def explain(self, error: Exception) -> None:
        """Raises a better error, where the one that stopped a run came from a user's code."""

    def __str__(self) -> str:
        return self.label


@dataclass(frozen=True, eq=False, repr=False)
class Stepped(Algorithm):
    """It runs in the compiled loop."""

    @property
    def full_batch(self) -> bool:
        return False

    def steps_an_epoch(self, plan: Any) -> int:
        return -(-plan.problem.n // plan.batch)

    def step_work(self, problem: Any, method: Any) -> float:
        """About how many multiply-adds a step takes, beyond those on its rows."""
        return 0.0

    def population(self, plan: Any) -> tuple[Any, str]:
        """What its draws choose among, and by which sampling."""
        return plan.problem, plan.method.sampling

    def stepper(self, plan: Any, start: Floats) -> Stepper:
        raise NotImplementedError


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Compiled(Stepped):
    """Each step estimates the gradient from a batch, chooses a length, and moves by a rule."""

    estimator: type[Estimator] = Minibatch
    length: type[StepLength] = StepLength
    rule: type[Rule] = Descent
    forms: Callable[[Values], type[Rule]] | None = None  # where the settings choose the rule

    @cached_property
    def declared(self) -> dict[str, Setting]:
        return self.estimator.declared() | self.length.declared() | self.rule.declared() | dict(self.settings)

    @cached_property
    def takes(self) -> frozenset[str]:
        return frozenset(["sampling", "batch", "average_from", "clip", "warmup", *self.shared, *self.declared])

    def rule_for(self, values: Values) -> type[Rule]:
        return self.forms(values) if self.forms else self.rule

    def steps_within(self, plan: Any) -> int:
        return self.estimator.steps_within(plan)

    def step_work(self, problem: Any, method: Any) -> float:
        if self._shortcut(problem, method):
            return 0.0
        projecting = 50 if problem.penalty.constraint.norm == 1 else 4 * problem.penalty.active
        overhead = 50 if problem.convex else 1500 * len(problem.objective.matrices()) / 2
        return self.rule_for(vars(method)).work(problem.objective.matrices()) + projecting * problem.size + overhead

    def _shortcut(self, problem: Any, method: Any) -> type[Stepper] | None:
        """Descent on single rows of a linear model has shortcuts for dense rows, and one for sparse rows."""
        descent = self.rule_for(vars(method)).is_descent and self.length is StepLength
        if method.batch > 1 or method.clip or not (descent and problem.convex):
            return None
        if problem.data.sparse:
            return DeferredStepper if not method.momentum and type(problem.penalty.constraint) is Constraint else None
        if problem.penalty.active:
            return None
        return RowStepper if problem.loss.width() == 1 else None if method.momentum else ClassStepper

    def stepper(self, plan: Any, start: Floats) -> Stepper:
        w, total, spare = aligned_zeros(len(start)), np.zeros(len(start)), aligned_zeros(len(start))
        w[:] = start
        method, penalty = plan.method, plan.problem.penalty
        estimator, rule = self.estimator.begin(plan), self.rule_for(plan.values)
        if (shortcut := self._shortcut(plan.problem, method)) is RowStepper:
            return RowStepper(w, total, plan.terms, estimator, method.momentum, spare)
        if shortcut is ClassStepper:
            return ClassStepper(w, total, plan.terms, estimator)
        if shortcut is DeferredStepper:
            return DeferredStepper.begin(plan, w, estimator)
        parts = estimator, self.length.filled(plan.values), rule.filled(plan.values, len(w))
        fields = w, total, plan.terms, *parts, aligned_zeros(len(w)), spare
        return (
            ClipAndProxStepper(*fields, penalty, method.clip or 0.0)
            if penalty.active or method.clip
            else BatchStepper(*fields)
        )

    def points(self, f: Any, w: Floats, values: Values) -> Points:
        rule = self.rule_for(values).filled(values, len(w))
        while True:
            rule.update(w, f.gradient(rule.gradient_point(w, 0 * w), f.draw()), f.step(values["step"]))
            yield w


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Generated(Algorithm):
    """`generator(f, w, **settings)` yields the point after each step."""

    generator: Callable[..., Points]
    update_formula: PerPlan[str] = ""  # in place of `formula`, where g_t and γ_t are written out as for SGD

    def points(self, f: Any, w: Floats, values: Values) -> Points:
        return call(self.generator, f, w, values)


def call(generator: Callable[..., Points], f: Any, w: Floats, values: Values) -> Points:
    names = generator.__code__.co_varnames[2 : generator.__code__.co_argcount + generator.__code__.co_kwonlyargcount]
    return generator(f, w, **{name: values[name] for name in names})


def picked[T](choice: PerPlan[T], plan: Any) -> T:
    return choice(plan) if inspect.isfunction(choice) else choice  # type: ignore[return-value]
