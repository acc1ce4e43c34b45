"""Expressions as a list of nodes, each after its arguments. Equal parts are stored once, so derivatives stay small."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from sgdlab.landscape.surfaces.operations import CONSTANTS, OPERATIONS

X, Y = 0, 1


class Node(NamedTuple):
    name: str  # an operation, a constant, x, y or "number"
    arguments: tuple[int, ...] = ()
    value: float | None = None  # where it depends on neither x nor y


class Graph:
    """`apply` adds exactly what it is given. The arithmetic methods tidy up, and are for derivatives."""

    def __init__(self) -> None:
        self.nodes = [Node("x"), Node("y")]
        self._places: dict[Node, int] = {}

    def _add(self, node: Node) -> int:
        if node not in self._places:
            self._places[node] = len(self.nodes)
            self.nodes.append(node)
        return self._places[node]

    def number(self, value: float) -> int:
        return self._add(Node("number", (), float(value)))

    def constant(self, name: str) -> int:
        return self._add(Node(name, (), CONSTANTS[name]))

    def apply(self, name: str, *arguments: int) -> int:
        values = [self.value(argument) for argument in arguments]
        with np.errstate(all="ignore"):
            return self._add(Node(name, arguments, None if None in values else float(OPERATIONS[name].array(*values))))

    def value(self, node: int) -> float | None:
        return self.nodes[node].value

    def needed_for(self, results: Sequence[int]) -> list[int]:
        """The nodes that these results rest on, in order."""
        needed = set(results)
        for place in range(max(results), -1, -1):
            if place in needed:
                needed.update(self.nodes[place].arguments)
        return sorted(needed)

    def _split(self, node: int) -> tuple[float, int | None]:
        """A node as a number times the rest, if there is a rest."""
        name, arguments, value = self.nodes[node]
        if value is not None and (name == "number" or value in (0, 1)):
            return value, None
        if name == "negate":
            return -1.0, arguments[0]
        if name == "*" and self.nodes[arguments[0]].name == "number":
            return self.nodes[arguments[0]].value, arguments[1]  # type: ignore[return-value]
        return 1.0, node

    def _scaled(self, factor: float, rest: int | None) -> int:
        if rest is None or factor == 0:
            return self.number(factor)
        if abs(factor) == 1:
            return rest if factor > 0 else self.apply("negate", rest)
        return self.apply("*", self.number(factor), rest)

    def plus(self, a: int, b: int, sign: float = 1.0) -> int:
        (p, first), (q, second) = self._split(a), self._split(b)
        q *= sign
        if first == second:
            return self._scaled(p + q, first)
        if p == 0 or q == 0:
            return a if q == 0 else self._scaled(q, second)
        if p < 0 < q:
            return self.apply("-", self._scaled(q, second), self._scaled(-p, first))
        return self.apply("+" if q > 0 else "-", a, self._scaled(abs(q), second))

    def times(self, a: int, b: int) -> int:
        (p, first), (q, second) = self._split(a), self._split(b)
        if p == 0 or q == 0:
            return self.number(0)
        if first is None or second is None:
            return self._scaled(p * q, second if first is None else first)
        return self._scaled(
            p * q, self.power(first, self.number(2)) if first == second else self.apply("*", first, second)
        )

    def over(self, a: int, b: int) -> int:
        (p, first), (q, second) = self._split(a), self._split(b)
        if p == 0 or (second is None and q and (p / q * 1000).is_integer()):
            return self._scaled(p and p / q, first)
        return self._scaled(math.copysign(1, p), self.apply("/", self._scaled(abs(p), first), b))

    def power(self, a: int, b: int) -> int:
        return a if self.value(b) == 1 else self.number(1) if self.value(b) == 0 else self.apply("^", a, b)


class Program:
    """Evaluates some nodes of a graph, at one point or over arrays. What is undefined comes out as NaN or infinity."""

    def __init__(self, graph: Graph, results: Sequence[int]) -> None:
        order = sorted({X, Y, *graph.needed_for(results)})
        slot = {place: index for index, place in enumerate(order)}
        nodes = [graph.nodes[place] for place in order]
        self._constants = [node.value for node in nodes[2:]]
        self._results = [slot[result] for result in results]
        self._scalar, self._array = [], []
        for index, (name, arguments, value) in enumerate(nodes):
            if arguments and value is None:
                first, second = slot[arguments[0]], slot[arguments[1]] if len(arguments) == 2 else None
                self._scalar.append((index, OPERATIONS[name].scalar, first, second))
                self._array.append((index, OPERATIONS[name].array, first, second))

    @property
    def length(self) -> int:
        return len(self._scalar)

    def at(self, x: float, y: float) -> list[float]:
        try:
            return self._run(self._scalar, x, y)
        except ArithmeticError, ValueError:
            return self.over(x, y).tolist()

    def over(self, x: Any, y: Any) -> Any:
        """One array for each result."""
        with np.errstate(all="ignore"):
            return np.array(np.broadcast_arrays(x, y, *self._run(self._array, x, y))[2:], dtype=float)

    def underflows(self, x: float, y: float) -> bool:
        """Whether some part is too small or too large for a float, so that a zero may not be a true one."""
        faults: list[str] = []
        with np.errstate(all="ignore", under="call", over="call", call=lambda fault, _: faults.append(fault)):
            self._run(self._array, np.float64(x), np.float64(y))
        return bool(faults)

    def _run(self, steps: list[Any], x: Any, y: Any) -> list[Any]:
        slots = [x, y, *self._constants]
        for index, operation, first, second in steps:
            slots[index] = operation(slots[first]) if second is None else operation(slots[first], slots[second])
        return [slots[result] for result in self._results]
