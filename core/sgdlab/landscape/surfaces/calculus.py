"""Exact derivatives, by the rules of calculus."""

from sgdlab.landscape.surfaces.graph import Graph
from sgdlab.landscape.surfaces.operations import FUNCTIONS
from sgdlab.landscape.surfaces.parser import parse


def derivative(graph: Graph, result: int, variable: int) -> int:
    zero = graph.number(0)
    slopes = {variable: graph.number(1)}
    for place in graph.needed_for([result]):
        inner = [slopes.get(argument, zero) for argument in graph.nodes[place].arguments]
        if any(graph.value(slope) != 0 for slope in inner):
            slopes[place] = _chain(graph, place, inner[0], inner[-1])
    return slopes.get(result, zero)


def _chain(graph: Graph, place: int, da: int, db: int) -> int:
    """The derivative of a node with arguments a and b, from theirs."""
    name, arguments, _ = graph.nodes[place]
    a, b = arguments[0], arguments[-1]
    plus, times, over, number = graph.plus, graph.times, graph.over, graph.number
    match name:
        case "+" | "-":
            return plus(da, db, 1 if name == "+" else -1)
        case "negate":
            return times(number(-1), da)
        case "*":
            return plus(times(da, b), times(a, db))
        case "/":
            return plus(over(da, b), over(times(a, db), graph.power(b, number(2))), -1)
        case "^":
            # Each term vanishes exactly when its part is constant, so x^2 never asks for log(x).
            by_base = times(times(b, graph.power(a, plus(b, number(1), -1))), da)
            return plus(by_base, times(db, times(graph.apply("log", a), place)))
    total = number(0)
    for inner, slope in zip((da, db), FUNCTIONS[name].slopes, strict=False):
        if graph.value(inner) != 0:
            total = plus(total, times(inner, parse(slope, graph, a, b)))
    return total
