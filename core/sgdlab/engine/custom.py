"""Update rules that users add from Python, without editing the package."""

import dis
import inspect
import itertools
import numbers
import re
import types
from collections.abc import Callable, Iterator
from typing import Any

import numba
import numpy as np

from sgdlab import jit
from sgdlab.arrays import Floats
from sgdlab.errors import InputError, Slip
from sgdlab.methods.algorithm import Compiled
from sgdlab.methods.parts import Rule
from sgdlab.methods.registry import ALGORITHMS
from sgdlab.methods.steps import fixed, over_smoothness
from sgdlab.methods.users_code import error_text, failing_line, place
from sgdlab.settings import Method
from sgdlab.wording import brief

Update = Callable[[Floats, Floats, float, Floats], None]
_BUILT_IN = frozenset(ALGORITHMS)
_serial = itertools.count()


class _Registered(Compiled):
    def explain(self, error: Exception) -> None:
        raise Slip(f"The rule {self.label!r} failed during the run: {_described(error)}") from error


def register_rule(name: str, update: Update, *, step: float | None = None, latex: str = "") -> None:
    """Make `Method(algorithm=name)` run `update(w, gradient, step, state)` in the compiled loop.

    `update` changes `w` in place, with the Python and NumPy that numba supports. `state` has four rows like `w`, zero
    at first, for the rule's own use. `step` is the default step size, else 1/(2𝓛). Registering again replaces the rule.
    """
    if name in _BUILT_IN or not re.fullmatch(r"[\w-]{1,40}", str(name)):
        raise InputError(f"name = {name!r} is not allowed: use a short word that is not a built-in algorithm.")
    function = getattr(update, "py_func", update)
    compiled, constants = _compile(name, function), _constants(function)

    class UsersRule(Rule):
        state: Floats

        @classmethod
        def filled(cls, values: Any, size: int = 0) -> Any:
            _refuse_changes(name, constants, _constants(function))
            return cls(np.zeros((4, size)))

        def update(self, w: Floats, gradient: Floats, step: float) -> None:
            compiled(w, gradient, step, self.state)

    # numba tells named tuples apart by name, so each version of a rule gets a new one.
    UsersRule.__name__, UsersRule.__module__ = f"Rule{next(_serial)}", "user"
    UsersRule.__doc__ = latex or r"w_{t+1} = \mathrm{update}(w_t, g_t, \gamma_t)"
    default = Method(step=step).step
    ALGORITHMS[name] = _Registered(name, rule=UsersRule, step=fixed(default) if default else over_smoothness(1, 2))


def _compile(name: str, update: Any) -> Any:
    try:
        compiled = jit.compile_users(update)
        returned = compiled(*_trial())
    except (numba.core.errors.NumbaError, TypeError) as error:
        raise InputError(
            f"The rule {name!r} must take (w, gradient, step, state) and compile in numba: {error}"
        ) from None
    except Exception as error:
        raise Slip(f"The rule {name!r} failed{_line_in_python(update)}: {_described(error)}") from None
    if returned is not None:
        raise InputError(f"The rule {name!r} returned a value: change w in place (w -= ...) and return nothing.")
    for array, line in _rebound(update.__code__):
        raise Slip(
            f"The rule {name!r} makes a new {array} at {place(update.__code__.co_filename, line)}, which the run "
            f"never sees: change it in place, with `{array} -= ...` or `{array}[:] = ...`."
        )
    return compiled


def _trial() -> tuple[Floats, Floats, float, Floats]:
    return np.ones(8), np.ones(8), 0.1, np.zeros((4, 8))


def _described(error: Exception) -> str:
    rows = " `state` has the rows 0 to 3, each as long as w." if isinstance(error, IndexError) else ""
    return f"{error_text(error)}.{rows}"


def _line_in_python(update: Any) -> str:
    """Compiled code has no traceback, so the same call is made again without it."""
    try:
        with np.errstate(all="ignore"):
            update(*_trial())
    except Exception as error:
        return f" at {failing_line(error, update.__code__.co_filename)}"
    return ""


def _rebound(code: types.CodeType) -> Iterator[tuple[str, int | None]]:
    """Where w or state is given a new array. `w -= ...` assigns too, but what it assigns is w itself."""
    arrays = code.co_varnames[:4:3]
    for before, step in itertools.pairwise(dis.get_instructions(code)):
        names = step.argval if isinstance(step.argval, tuple) else (step.argval,)
        stored = names[: step.opname.count("STORE")] if step.opname.startswith(("STORE_FAST", "STORE_DEREF")) else ()
        if not (before.opname == "BINARY_OP" and before.argrepr.endswith("=")):
            yield from ((name, step.line_number) for name in stored if name in arrays)


def _constants(function: Any, seen: tuple[Any, ...] = ()) -> dict[str, Any]:
    """Copies of the outer values that a function reads, and that numba therefore builds into it."""
    outer = inspect.getclosurevars(function)
    found: dict[str, Any] = {}
    for name, value in (dict(outer.globals) | dict(outer.nonlocals)).items():
        if isinstance(value, types.ModuleType):  # as in config.BETA
            named = {f"{name}.{key}": vars(value).get(key) for key in function.__code__.co_names}
            found |= {key: one for key, one in named.items() if isinstance(one, numbers.Number)}
        elif callable(value):
            found[name] = value
            if hasattr(value, "py_func") and value not in seen:
                found |= _constants(value.py_func, (*seen, value))
        else:
            found[name] = value.copy() if isinstance(value, np.ndarray) else value
    return found


def _same(old: Any, new: Any) -> bool:
    if isinstance(old, tuple) and isinstance(new, tuple):
        return len(old) == len(new) and all(map(_same, old, new, strict=True))
    return np.array_equal(old, new, equal_nan=np.asarray(old).dtype.kind == np.asarray(new).dtype.kind == "f")


def _refuse_changes(rule: str, then: dict[str, Any], now: dict[str, Any]) -> None:
    for name in then.keys() & now.keys():
        old, new = then[name], now[name]
        if old is not new and (callable(old) or not _same(old, new)):
            was = "" if callable(old) else f" from {brief(old)} to {brief(new)}"
            raise Slip(
                f"The rule {rule!r} reads {name}, which has changed{was} since it was registered. Compiled code "
                "keeps the old one: call register_rule again."
            )
