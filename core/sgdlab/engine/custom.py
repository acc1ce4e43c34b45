"""Update rules that users add from Python, without editing the package."""

import itertools
import re
from collections.abc import Callable
from typing import Any

import numba
import numpy as np

from sgdlab.arrays import Floats
from sgdlab.compiling import allocating
from sgdlab.errors import InputError
from sgdlab.methods import rules
from sgdlab.settings import Method
from sgdlab.settings.algorithms import ALGORITHMS, Algorithm

Update = Callable[[Floats, Floats, float, Floats], None]
_BUILT_IN = frozenset(ALGORITHMS)
_serial = itertools.count()


def register_rule(name: str, update: Update, *, step: float | None = None, latex: str = "") -> None:
    """Make `Method(algorithm=name)` run `update(w, gradient, step, state)` in the compiled loop.

    `update` changes `w` in place, with the Python and NumPy that numba supports. `state` has four rows like `w`, zero
    at first, for the rule's own use. `step` is the default step size, else 1/(2𝓛). Registering again replaces the rule.
    """
    if name in _BUILT_IN or not re.fullmatch(r"[\w-]{1,40}", str(name)):
        raise InputError(f"name = {name!r} is not allowed: use a short word that is not a built-in algorithm.")
    compiled = _compile(name, update)

    def run(self: Any, w: Floats, gradient: Floats, step: float, state: Floats) -> None:
        compiled(w, gradient, step, state)

    # numba tells NamedTuples apart by name, so each version of a rule gets a new one.
    text = latex or r"w_{t+1} = \mathrm{update}(w_t, g_t, \gamma_t)"
    rule = rules.rule(type(f"Rule{next(_serial)}", (), {"update": run, "__doc__": text, "users_own": True}))
    default = Algorithm.step if step is None else Method(step=step).step
    ALGORITHMS[name] = Algorithm(name, rule, step=default or Algorithm.step)


def _compile(name: str, update: Update) -> Any:
    try:
        compiled = allocating(getattr(update, "py_func", update))
        returned = compiled(np.ones(8), np.ones(8), 0.1, rules.new_state(8))
    except (numba.core.errors.NumbaError, TypeError) as error:
        raise InputError(
            f"The rule {name!r} must take (w, gradient, step, state) and compile in numba: {error}"
        ) from None
    if returned is not None:
        raise InputError(f"The rule {name!r} returned a value: change w in place (w -= ...) and return nothing.")
    return compiled
