"""A teacher's formula for a right value, such as 2 / L or gap("GD"). It is walked, and never run as code."""

import ast
import math
import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from sgdlab.errors import InputError
from sgdlab.lessons.curve import curve_of
from sgdlab.problems.metrics import METRICS, measure
from sgdlab.studies.comparison import Comparison
from sgdlab.wording import brief, suggest

#: Properties of the problem, by their names in Python.
CONSTANTS = ("n", "d", "lam", "l1", "l1_max", "L", "L_max", "mu", "kappa", "t_star", "sigma2", "f_star")
FUNCTIONS: dict[str, Callable[[float], float]] = {
    "sqrt": math.sqrt, "log": math.log, "log10": math.log10, "exp": math.exp, "abs": abs, "ceil": math.ceil,
    "floor": math.floor,
}  # fmt: skip
_OPERATORS: dict[type, Callable[[float, float], float]] = {
    ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul, ast.Div: operator.truediv, ast.Pow: math.pow,
}  # fmt: skip
LONGEST = 300
type _Term = Callable[[Comparison], float]


@dataclass(frozen=True)
class Formula:
    text: str
    _term: _Term = field(compare=False)
    reads_experiment: bool

    @classmethod
    def read(cls, written: object, methods: Sequence[str]) -> Formula:
        """Without methods there is no experiment, so only numbers and functions may appear."""
        text = str(written).strip()
        try:
            tree = ast.parse(text[:LONGEST].replace("^", "**"), mode="eval").body
        except SyntaxError, ValueError:
            tree = None
        if tree is None or len(text) > LONGEST:
            raise InputError(f"{brief(text)} is not a formula of at most {LONGEST} characters, such as 2 / (L + mu).")
        term = _term(tree, methods)
        reads = any(isinstance(node, ast.Name) and node.id not in FUNCTIONS for node in ast.walk(tree))
        if reads and not methods:
            raise InputError(f"{brief(text)} reads an experiment, and this part has none: add [part.methods].")
        return cls(text, term, reads)

    def __call__(self, comparison: Any) -> float:
        """The comparison's methods must bear their names. It may be None if the formula does not read it."""
        try:
            value = float(self._term(comparison))
        except InputError:
            raise
        except ArithmeticError, ValueError:
            value = math.nan
        if not math.isfinite(value):
            raise InputError(f"{self.text} has no finite value on these data.")
        return value


def _term(node: ast.expr, methods: Sequence[str]) -> _Term:
    match node:
        case ast.Constant(int() | float() as value) if not isinstance(value, bool):
            return lambda _: float(value)
        case ast.Name(name) if name in CONSTANTS:
            return lambda comparison: float(getattr(comparison.problem, name))
        case ast.UnaryOp(ast.USub(), operand):
            inner = _term(operand, methods)
            return lambda comparison: -inner(comparison)
        case ast.BinOp(left, sign, right) if type(sign) in _OPERATORS:
            first, second = _term(left, methods), _term(right, methods)
            return lambda comparison: _OPERATORS[type(sign)](first(comparison), second(comparison))
        case ast.Call(ast.Name(name), [argument], []) if name in FUNCTIONS:
            inner = _term(argument, methods)
            return lambda comparison: FUNCTIONS[name](inner(comparison))
        case ast.Call(ast.Name(name), [], []) if name in METRICS:
            return lambda comparison: measure(comparison.problem, name, comparison.problem.w_star[None])[0]
        case ast.Call(ast.Name(name), [ast.Constant(str(method))], []) if name in METRICS:
            _check_method(method, methods)
            return lambda comparison: curve_of(comparison, method, name).end
        case ast.Call(ast.Name("epochs_to"), [ast.Constant(str(method)), argument], []):
            _check_method(method, methods)
            target = _term(argument, methods)
            return lambda comparison: curve_of(comparison, method, "gap").cost_to(target(comparison))
    written = ast.unparse(node)
    hint = suggest(written.partition("(")[0], [*CONSTANTS, *FUNCTIONS, *METRICS, "epochs_to"])
    raise InputError(f'{brief(written)} is not understood: write terms such as L, sqrt(mu) and gap("GD").{hint}')


def _check_method(method: str, methods: Sequence[str]) -> None:
    if method not in methods:
        raise InputError(f"No method of this part is named {brief(method)}.{suggest(method, methods)}")
