"""Values with a name of their own, at their places on a slider's scale."""

import decimal
import math
from typing import Any, NamedTuple

from sgdlab.errors import InputError
from sgdlab.jobs.tasks import Call
from sgdlab.ui.state import State
from sgdlab.ui.work import finish_in_queue, source_of


class Landmark(NamedTuple):
    place: float
    value: Any


type Landmarks = dict[str, Landmark]  # by label


def landmarks(state: State, name: str) -> Landmarks:
    try:
        return _OF[name](state) if name in _OF else {}
    except InputError:  # the page says why
        return {}


def _of_lam(state: State) -> Landmarks:
    """The two classic choices, of which the first gives way to a model's own default."""
    problem = state.experiment.problem
    n = problem.n if problem.dataset == "simulated" else source_of(state).problem.n
    usual = problem.model_type.usual_lam
    default = {f"{usual:g} (default)": Landmark(usual, None)} if usual else {"1/√n": Landmark(1 / math.sqrt(n), None)}
    return default | {"1/n": Landmark(1 / n, "1/n")}


def _of_l1(state: State) -> Landmarks:
    """Rounded up, so that every weight is 0 there."""
    source = source_of(state)
    cost = source.costs.data  # drawing the rows takes longer than the gradient that follows
    exact = finish_in_queue(state, "Finding α_max", Call(lambda: source.problem.l1_max, cost.work, cost.peak))
    most = float(decimal.Context(3, decimal.ROUND_UP).create_decimal_from_float(exact))
    return {f"{most:g} (α_max)": Landmark(most, most)} if most else {}


_OF = {"lam": _of_lam, "l1": _of_l1}
