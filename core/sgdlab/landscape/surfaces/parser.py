"""Reads a formula in x and y, as students write it. The text is matched against a whitelist and never evaluated."""

import math
import re
from collections.abc import Iterator
from typing import NamedTuple, NoReturn

from sgdlab.errors import InputError
from sgdlab.landscape.surfaces.graph import Graph, X, Y
from sgdlab.landscape.surfaces.operations import CONSTANTS, FUNCTIONS, SYNONYMS
from sgdlab.settings.landscape import LONGEST_FORMULA
from sgdlab.wording import brief, suggest

DEEPEST = 20
_NAMES = sorted(["x", "y", *CONSTANTS, *FUNCTIONS, *SYNONYMS], key=len, reverse=True)
_NAME = re.compile("|".join(_NAMES))
_HEADING = re.compile(r"\s*(f\s*\(\s*x\s*,\s*y\s*\)|f|z)\s*=")
_TOKEN = re.compile(
    r"(?P<number>([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?)|(?P<word>[a-zA-Zπ]+)|(?P<raised>[⁰¹²³⁴⁵⁶⁷⁸⁹]+)|\*\*|\S"
)
_DIGITS = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹", "0123456789")
_SIGNS = {"**": "^", "−": "-", "–": "-", "×": "*", "·": "*", "⋅": "*", "÷": "/"} | {s: s for s in "+-*/^()[]{}"}
_CLOSING = {"(": ")", "[": "]", "{": "}"}
_HINTS = {"|": "write abs(x) for |x|", ",": "write decimals with a point, and give each function one argument"}


class FormulaError(InputError):
    """`pointer` is two lines: the formula, and a mark under the place."""

    def __init__(self, cause: str, text: str = "", place: int = 0) -> None:
        super().__init__(f"The formula, at character {place + 1}: {cause}" if text else cause)
        first = max(0, place - 30)
        self.pointer = re.sub(r"\s", " ", text[first : place + 30]) + "\n" + " " * (place - first) + "^"


class Token(NamedTuple):
    kind: str  # "number", "name", "end", or the sign itself
    text: str
    place: int


def parse(text: str, graph: Graph, x: int = X) -> int:
    """Add the formula to the graph, with the node `x` standing for x, and return its node."""
    if not isinstance(text, str) or not text.strip():
        raise InputError("The formula is missing: write one in x and y, such as x^2 + 10y^2.")
    if len(text) > LONGEST_FORMULA:
        raise InputError(f"The formula has {len(text):,} characters: use at most {LONGEST_FORMULA}.")
    return _Parser(text, graph, x).whole()


def _tokens(text: str) -> Iterator[Token]:
    heading = _HEADING.match(text)
    for match in _TOKEN.finditer(text, heading.end() if heading else 0):
        found, place = match[0], match.start()
        if match["number"]:
            yield Token("number", found, place)
        elif match["raised"]:
            yield from (Token("^", found, place), Token("number", found.translate(_DIGITS), place))
        elif match["word"]:  # xy and xsin(y) are products
            names = list(_NAME.finditer(found.lower()))
            if sum(len(name[0]) for name in names) < len(found):
                hint = suggest(found.lower(), [name for name in _NAMES if len(name) > 2]) if len(found) > 1 else ""
                known = " Use x, y, pi, e and functions such as sin, exp, log and sqrt."
                raise FormulaError(f"{brief(found)} is unknown.{hint or known}", text, place)
            yield from (Token("name", SYNONYMS.get(name[0], name[0]), place + name.start()) for name in names)
        elif found in _SIGNS:
            yield Token(_SIGNS[found], found, place)
        else:
            hint = _HINTS.get(found, "use + - * / ^ and brackets")
            raise FormulaError(f"{brief(found)} is not allowed: {hint}.", text, place)
    yield Token("end", "", len(text.rstrip()))


class _Parser:
    """One method for each level of precedence, loosest first."""

    def __init__(self, text: str, graph: Graph, x: int) -> None:
        self.text, self.graph, self.variables = text, graph, {"x": x, "y": Y}
        self.waiting = list(_tokens(text))[::-1]
        self.depth = 0

    @property
    def next(self) -> Token:
        return self.waiting[-1]

    def fail(self, token: Token, cause: str) -> NoReturn:
        raise FormulaError(cause, self.text, token.place)

    def checked(self, token: Token, node: int) -> int:
        value = self.graph.value(node)
        if value is not None and not math.isfinite(value):
            self.fail(token, "this part is undefined, or too large to hold (past 1e308): change its numbers.")
        return node

    def whole(self) -> int:
        node = self.sum()
        if self.next.kind != "end":
            self.fail(self.next, f"{brief(self.next.text)} closes nothing: remove it, or open a bracket before it.")
        return node

    def sum(self) -> int:
        node = self.product()
        while self.next.kind in ("+", "-"):
            sign = self.waiting.pop()
            node = self.checked(sign, self.graph.apply(sign.kind, node, self.product()))
        return node

    def product(self) -> int:
        node = self.signed()
        while (token := self.next).kind in ("*", "/", "name", "number", *_CLOSING):
            if token.kind == "number":
                self.fail(token, f"a sign is missing: write *{token.text} or ^{token.text}.")
            sign = self.waiting.pop().kind if token.kind in ("*", "/") else "*"
            node = self.checked(token, self.graph.apply(sign, node, self.signed()))
        return node

    def signed(self) -> int:
        """Every way of nesting passes through here."""
        if self.depth > DEEPEST:
            self.fail(self.next, f"this is nested too deeply: use at most {DEEPEST} levels.")
        self.depth += 1
        if self.next.kind in ("+", "-"):
            negative, node = self.waiting.pop().kind == "-", self.signed()
            if negative:
                name, _, value = self.graph.nodes[node]
                node = self.graph.number(-value) if name == "number" and value else self.graph.apply("negate", node)
        else:
            node = self.power()
        self.depth -= 1
        return node

    def power(self) -> int:
        node = self.atom()
        if self.next.kind == "^":
            return self.checked(self.waiting.pop(), self.graph.apply("^", node, self.signed()))
        return node

    def atom(self) -> int:
        token = self.waiting.pop()
        if token.kind == "number":
            return self.checked(token, self.graph.number(float(token.text)))
        if token.kind in _CLOSING:
            node = self.sum()
            if self.waiting.pop().kind != _CLOSING[token.kind]:
                self.fail(token, f"this bracket is never closed: add {brief(_CLOSING[token.kind])}.")
            return node
        if token.kind != "name":
            self.fail(token, "something is missing: put a number, x, y or a bracket here.")
        if token.text in self.variables:
            return self.variables[token.text]
        if token.text in CONSTANTS:
            return self.graph.constant(token.text)
        if self.next.kind not in _CLOSING:
            self.fail(self.next, f"{token.text} needs brackets: write {token.text}(x), or {token.text}(x)^2.")
        return self.checked(token, self.graph.apply(token.text, self.atom()))
