"""Update rules that users add from Python, without editing the package."""

import itertools
import re
from collections.abc import Callable
from typing import Any

import numba
import numpy as np

from sgdlab import jit
from sgdlab.arrays import Floats
from sgdlab.errors import InputError
from sgdlab.methods.algorithm import Compiled
from sgdlab.methods.parts import Rule
from sgdlab.methods.registry import ALGORITHMS
from sgdlab.methods.steps import fixed, over_smoothness
from sgdlab.settings import Method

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

    class UsersRule(Rule):
        state: Floats

        @classmethod
        def filled(cls, values: Any, size: int = 0) -> Any:
            return cls(np.zeros((4, size)))

        def update(self, w: Floats, gradient: Floats, step: float) -> None:
            compiled(w, gradient, step, self.state)

    # numba tells named tuples apart by name, so each version of a rule gets a new one.
    UsersRule.__name__, UsersRule.__module__ = f"Rule{next(_serial)}", "user"
    UsersRule.__doc__ = latex or r"w_{t+1} = \mathrm{update}(w_t, g_t, \gamma_t)"
    default = Method(step=step).step
    ALGORITHMS[name] = Compiled(name, rule=UsersRule, step=fixed(default) if default else over_smoothness(1, 2))


def _compile(name: str, update: Update) -> Any:
    try:
        compiled = jit.compile_users(getattr(update, "py_func", update))
        returned = compiled(np.ones(8), np.ones(8), 0.1, np.zeros((4, 8)))
    except (numba.core.errors.NumbaError, TypeError) as error:
        raise InputError(
            f"The rule {name!r} must take (w, gradient, step, state) and compile in numba: {error}"
        ) from None
    if returned is not None:
        raise InputError(f"The rule {name!r} returned a value: change w in place (w -= ...) and return nothing.")
    return compiled
