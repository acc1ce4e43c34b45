"""The whitelist: every operation that a formula can hold."""

import math
import operator
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np


class Operation(NamedTuple):
    scalar: Callable[..., Any]  # quick, but may raise where `array` gives NaN or infinity
    array: Callable[..., Any]
    latex: str = ""  # @ stands for the argument
    slope: str = ""  # a function's derivative, as a formula in x


def _named(name: str, slope: str, full_name: str = "") -> Operation:
    full_name = full_name or name
    return Operation(getattr(math, name), getattr(np, full_name), rf"\{full_name}\left(@\right)", slope)


def _spike(x: Any) -> Any:
    """Dirac's δ: at the kink of |x| there is no Hessian."""
    return np.where(np.abs(x) > 0, 0.0, np.nan)


FUNCTIONS = {
    "sin": _named("sin", "cos(x)"),
    "cos": _named("cos", "-sin(x)"),
    "tan": _named("tan", "1 + tan(x)^2"),
    "asin": _named("asin", "1/sqrt(1 - x^2)", "arcsin"),
    "acos": _named("acos", "-1/sqrt(1 - x^2)", "arccos"),
    "atan": _named("atan", "1/(1 + x^2)", "arctan"),
    "sinh": _named("sinh", "cosh(x)"),
    "cosh": _named("cosh", "sinh(x)"),
    "tanh": _named("tanh", "1 - tanh(x)^2"),
    "exp": _named("exp", "exp(x)"),
    "log": Operation(math.log, np.log, r"\ln\left(@\right)", "1/x"),
    "sqrt": Operation(math.sqrt, np.sqrt, r"\sqrt{@}", "1/(2sqrt(x))"),
    "abs": Operation(abs, np.abs, r"\left|@\right|", "sign(x)"),
    "sign": Operation(lambda x: x and x / abs(x), np.sign, r"\operatorname{sgn}\left(@\right)", "2delta(x)"),
    "delta": Operation(lambda x: 0.0 if abs(x) > 0 else math.nan, _spike, r"\delta\left(@\right)", "delta(x)"),
}
OPERATIONS = FUNCTIONS | {
    "+": Operation(operator.add, np.add),
    "-": Operation(operator.sub, np.subtract),
    "*": Operation(operator.mul, np.multiply),
    "/": Operation(operator.truediv, np.divide),
    "^": Operation(math.pow, np.power),
    "negate": Operation(operator.neg, np.negative),
}
CONSTANTS = {"pi": math.pi, "e": math.e}
SYNONYMS = {"ln": "log", "arcsin": "asin", "arccos": "acos", "arctan": "atan", "π": "pi"}
