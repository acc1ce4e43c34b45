"""Which theorems speak of a run."""

from typing import Any

from sgdlab.engine.plan import Plan
from sgdlab.errors import InputError
from sgdlab.methods.coordinate import COORDINATE
from sgdlab.methods.gradient_descent import GD, HEAVY_BALL, NESTEROV
from sgdlab.methods.proximal import FISTA, FRANK_WOLFE
from sgdlab.methods.schedules import Constant, Switch
from sgdlab.methods.second_order import CG
from sgdlab.methods.sgd import SGD
from sgdlab.methods.variance_reduction import SAGA
from sgdlab.problems import needs
from sgdlab.problems.problem import Problem
from sgdlab.settings import Method, RunSettings
from sgdlab.theory import full_gradient, stochastic
from sgdlab.theory.bound import Bound
from sgdlab.theory.case import Case

#: An algorithm, a schedule or None for any, and the theorems. Each gives a bound only where it is the one to look at.
_THEOREMS = [
    (SGD, Constant, stochastic.constant_sgd),
    (SGD, Switch, stochastic.switch_sgd),
    (SGD, Constant, stochastic.reshuffled_sgd),
    (SGD, None, stochastic.weighted_sgd),
    (SAGA, Constant, stochastic.saga),
    (COORDINATE, Constant, stochastic.coordinate_descent),
    (GD, Constant, full_gradient.gradient_descent),
    (GD, Constant, full_gradient.proximal_descent),
    (GD, None, full_gradient.subgradient_descent),
    (NESTEROV, Constant, full_gradient.nesterov),
    (HEAVY_BALL, Constant, full_gradient.heavy_ball),
    (FISTA, Constant, full_gradient.fista),
    (FRANK_WOLFE, Constant, full_gradient.frank_wolfe),
    (CG, Constant, full_gradient.conjugate_gradients),
]


def bounds(problem: Problem, method: Method, epochs: float = RunSettings.epochs, w0: Any = None) -> list[Bound]:
    """The theorems about this algorithm and schedule, including those whose conditions fail: see `Bound.reason`."""
    plan = Plan(problem, method, RunSettings(epochs=epochs), 2)
    needs.require(problem, "Every theorem here", [needs.convex])
    case, shapes = Case(plan, w0), (None, type(plan.schedule))
    return [
        bound for parts, shape, about in _THEOREMS if parts is method.parts and shape in shapes for bound in about(case)
    ]


def noise_floor(problem: Problem, method: Method) -> float:
    """2γσ²/μ: in the long run, constant-step SGD has a mean squared distance of at most this."""
    plan = Plan(problem, method, RunSettings(epochs=1e8), 2)  # enough for any batch; the floor ignores the budget
    if (method.parts, type(plan.schedule)) != (SGD, Constant):
        raise InputError(f"The noise floor belongs to SGD with the constant schedule, not to {method.label}.")
    _, floor, _ = stochastic.constant_sgd(Case(plan, None))
    return float(floor.at(0))
