"""The whitelist: every operation that a formula can hold."""

import math
import operator
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np


class Operation(NamedTuple):
    scalar: Callable[..., Any]  # quick, but may raise where `array` gives NaN or infinity
    array: Callable[..., Any]
    latex: str = ""  # #1 and #2 stand for the arguments
    slopes: tuple[str, ...] = ()  # a function's derivative by each argument, as a formula in x and y


def _latex(name: str, arguments: str = "#1") -> str:
    return rf"\operatorname{{{name}}}\left({arguments}\right)"


def _named(name: str, *slopes: str) -> Operation:
    """A function that `math` and NumPy know by the same name."""
    written = "arc" + name[1:] if name.startswith("a") and name != "atan2" else name
    return Operation(getattr(math, name), getattr(np, name), _latex(written, "#1, #2" if slopes[1:] else "#1"), slopes)


def _spike(x: Any) -> Any:
    """Dirac's δ: at the kink of |x| there is no Hessian."""
    return np.where(np.abs(x) > 0, 0.0, np.nan)


FUNCTIONS = {
    "sin": _named("sin", "cos(x)"),
    "cos": _named("cos", "-sin(x)"),
    "tan": _named("tan", "1 + tan(x)^2"),
    "asin": _named("asin", "1/sqrt(1 - x^2)"),
    "acos": _named("acos", "-1/sqrt(1 - x^2)"),
    "atan": _named("atan", "1/(1 + x^2)"),
    "atan2": _named("atan2", "y/(x^2 + y^2)", "-x/(x^2 + y^2)"),
    "sinh": _named("sinh", "cosh(x)"),
    "cosh": _named("cosh", "sinh(x)"),
    "tanh": _named("tanh", "1 - tanh(x)^2"),
    "asinh": _named("asinh", "1/sqrt(x^2 + 1)"),
    "acosh": _named("acosh", "1/sqrt(x^2 - 1)"),
    "atanh": _named("atanh", "1/(1 - x^2)"),
    "exp": _named("exp", "exp(x)"),
    "log": Operation(math.log, np.log, r"\ln\left(#1\right)", ("1/x",)),
    "logbase": Operation(
        math.log, lambda x, base: np.log(x) / np.log(base), r"\log_{#2}\left(#1\right)",
        ("1/(x log(y))", "-log(x)/(y log(y)^2)"),
    ),
    "sqrt": Operation(math.sqrt, np.sqrt, r"\sqrt{#1}", ("1/(2sqrt(x))",)),
    "cbrt": Operation(math.cbrt, np.cbrt, r"\sqrt[3]{#1}", ("1/(3cbrt(x)^2)",)),
    "abs": Operation(abs, np.abs, r"\left|#1\right|", ("sign(x)",)),
    # Where the two arguments tie, each gives half of its slope.
    "max": Operation(
        lambda x, y: x if x > y else y if x <= y else math.nan, np.maximum, _latex("max", "#1, #2"),
        ("heaviside(x - y)", "heaviside(y - x)"),
    ),
    "min": Operation(
        lambda x, y: x if x < y else y if x >= y else math.nan, np.minimum, _latex("min", "#1, #2"),
        ("heaviside(y - x)", "heaviside(x - y)"),
    ),
    "sign": Operation(lambda x: x and x / abs(x), np.sign, _latex("sgn"), ("2delta(x)",)),
    "heaviside": Operation(
        lambda x: (1 + (x and x / abs(x))) / 2, lambda x: np.heaviside(x, 0.5), _latex("H"), ("delta(x)",)
    ),
    "delta": Operation(lambda x: 0.0 if abs(x) > 0 else math.nan, _spike, r"\delta\left(#1\right)", ("delta(x)",)),
}  # fmt: skip
#: Functions that are read as another formula, in x and perhaps y.
SHORTHANDS = {
    "sec": "1/cos(x)",
    "csc": "1/sin(x)",
    "cot": "cos(x)/sin(x)",
    "sech": "1/cosh(x)",
    "csch": "1/sinh(x)",
    "coth": "1/tanh(x)",
    "sigmoid": "1/(1 + exp(-x))",
    "softplus": "log(1 + exp(x))",
    "relu": "max(0, x)",
    "pow": "x^y",
    "hypot": "sqrt(x^2 + y^2)",
}
OPERATIONS = FUNCTIONS | {
    "+": Operation(operator.add, np.add),
    "-": Operation(operator.sub, np.subtract),
    "*": Operation(operator.mul, np.multiply),
    "/": Operation(operator.truediv, np.divide),
    "^": Operation(math.pow, np.power),
    "negate": Operation(operator.neg, np.negative),
}
#: These join smooth pieces.
PIECEWISE = {"abs", "max", "min", "sign", "heaviside", "delta"}
CONSTANTS = {"pi": math.pi, "e": math.e}
SYNONYMS = {"ln": "log", "π": "pi", "sgn": "sign", "cosec": "csc", "maximum": "max", "minimum": "min"} | {
    f"arc{name[1:]}": name for name in FUNCTIONS if name[0] == "a" and name[1:4] in ("sin", "cos", "tan")
}
