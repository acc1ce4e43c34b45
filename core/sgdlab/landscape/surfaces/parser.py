"""Reads a formula in x and y, as students write it. The text is matched against a whitelist and never evaluated."""

import math
from typing import NoReturn

from sgdlab.errors import InputError
from sgdlab.landscape.surfaces.graph import Graph, X, Y
from sgdlab.landscape.surfaces.operations import CONSTANTS, FUNCTIONS, SHORTHANDS
from sgdlab.landscape.surfaces.tokens import CLOSING, FormulaError, Token, bars_pair_up, tokens
from sgdlab.settings.landscape import LONGEST_FORMULA
from sgdlab.wording import brief, counted

DEEPEST = 20
_COMMA = "write decimals with a point; a comma only parts the arguments of a function, as in max(x, y)."


def parse(text: str, graph: Graph, x: int = X, y: int = Y) -> int:
    """Add the formula to the graph, with the nodes `x` and `y` standing for x and y, and return its node."""
    if not isinstance(text, str) or not text.strip():
        raise InputError("The formula is missing: write one in x and y, such as x^2 + 10y^2.")
    if len(text) > LONGEST_FORMULA:
        raise InputError(f"The formula has {len(text):,} characters: use at most {LONGEST_FORMULA}.")
    return _Parser(text, graph, {"x": x, "y": y}).whole()


def _arity(name: str) -> int:
    if name in FUNCTIONS:
        return len(FUNCTIONS[name].slopes)
    return 1 + any(token.text == "y" for token in tokens(SHORTHANDS[name]))


class _Parser:
    """One method for each level of precedence, loosest first."""

    def __init__(self, text: str, graph: Graph, variables: dict[str, int]) -> None:
        self.text, self.graph, self.variables = text, graph, variables
        self.waiting = tokens(text)[::-1]
        self.depth = 0
        self.bars = 0  # open, within the innermost bracket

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
        if self.next.kind == ",":
            self.fail(self.next, _COMMA)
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
        while (token := self.next).kind in ("*", "/", "symbol", "function", "root", "number", *CLOSING) or self.opens():
            if token.kind == "number":
                self.fail(token, f"a sign is missing: write *{token.text} or ^{token.text}.")
            sign = self.waiting.pop().kind if token.kind in ("*", "/") else "*"
            node = self.checked(token, self.graph.apply(sign, node, self.signed()))
        return node

    def opens(self) -> bool:
        """Whether a bar comes next and starts a factor. Inside bars it closes, unless only opening pairs them up."""
        if self.next.kind != "|" or not self.bars:
            return self.next.kind == "|"
        rest = self.waiting[-2::-1]
        return not bars_pair_up(rest, self.bars - 1, True) and bars_pair_up(rest, self.bars + 1, False)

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
        if token.kind == "symbol":
            return self.graph.constant(token.text) if token.text in CONSTANTS else self.variables[token.text]
        if token.kind in CLOSING:
            return self.bracketed(token)[0]
        if token.kind == "|":
            return self.absolute(token)
        if token.kind == "root":  # it covers one factor: √2x is √2 times x
            inner = self.atom() if self.next.kind in CLOSING else self.signed()
            return self.applied(token, token.text, [inner])
        if token.kind != "function":
            self.fail(token, "something is missing: put a number, x, y or a bracket here.")
        return self.call(token)

    def bracketed(self, opening: Token, several: bool = False) -> list[int]:
        outer_bars, self.bars = self.bars, 0
        nodes = [self.sum()]
        while self.next.kind == ",":
            if not several:
                self.fail(self.next, _COMMA)
            self.waiting.pop()
            nodes.append(self.sum())
        if self.waiting.pop().kind != CLOSING[opening.kind]:
            self.fail(opening, f"this bracket is never closed: add {brief(CLOSING[opening.kind])}.")
        self.bars = outer_bars
        return nodes

    def absolute(self, opening: Token) -> int:
        self.bars += 1
        node = self.sum()
        if self.waiting.pop().kind != "|":
            self.fail(opening, "this bar is never closed: add '|'.")
        self.bars -= 1
        return self.graph.apply("abs", node)

    def call(self, token: Token) -> int:
        """sin(x), sin x, sin^2(x), sin^-1(x), log10(x) or max(x, y)."""
        name, exponent = token.text, None
        base = [self.graph.number(float(self.waiting.pop().text))] if self.next.kind == "base" else []
        if self.next.kind == "^":
            caret, exponent = self.waiting.pop(), self.signed()
            if self.graph.value(exponent) == -1:
                if f"a{name}" not in FUNCTIONS:
                    self.fail(caret, f"this could be an inverse or a reciprocal: write it out, as in 1/{name}(x).")
                name, exponent = f"a{name}", None
        arguments = self.bracketed(self.waiting.pop(), True) if self.next.kind in CLOSING else [self.bare(name)]
        node = self.applied(token, name, arguments + base)
        return node if exponent is None else self.checked(token, self.graph.apply("^", node, exponent))

    def bare(self, name: str) -> int:
        """An argument without brackets runs over numbers and letters, as in sin 2x cos y."""
        first, node = self.next, self.signed()
        while (token := self.next).kind == "symbol":
            node = self.checked(token, self.graph.apply("*", node, self.signed()))
        if self.next.kind in CLOSING:
            self.fail(first, f"{name} needs brackets here: write {name}(x), or {name}(x)^2.")
        return node

    def applied(self, token: Token, name: str, arguments: list[int]) -> int:
        if name == "log" and len(arguments) == 2:
            name = "logbase"
        while name in ("max", "min") and len(arguments) > 2:
            arguments = [self.graph.apply(name, *arguments[:2]), *arguments[2:]]
        if len(arguments) != (arity := _arity(name)):
            hint = "write decimals with a point" if arity == 1 else f"write {name}(x, y)"
            self.fail(token, f"{name} takes {counted(arity, 'argument')}, not {len(arguments)}: {hint}.")
        if name in SHORTHANDS:
            try:
                return parse(SHORTHANDS[name], self.graph, *arguments)
            except FormulaError:  # it points into the definition, not at what was typed
                return self.checked(token, self.graph.number(math.nan))
        return self.checked(token, self.graph.apply(name, *arguments))
