"""A graph's nodes as LaTeX. Only the whitelist's own strings and formatted numbers reach the output."""

from typing import NamedTuple

from sgdlab.landscape.surfaces.graph import Graph, Node
from sgdlab.landscape.surfaces.operations import FUNCTIONS
from sgdlab.wording import latex_number

SUM, PRODUCT, POWER, ATOM = range(4)


class Piece(NamedTuple):
    text: str
    binding: int

    def held(self, binding: int) -> str:
        return self.text if self.binding >= binding else rf"\left({self.text}\right)"

    def following(self, binding: int) -> str:
        """After a sign, a leading minus needs brackets too."""
        return self.held(ATOM if self.text.startswith("-") else binding)


def latex(graph: Graph, result: int, longest: int = 10_000) -> str | None:
    """None if it is longer than `longest`: written out, shared parts repeat."""
    pieces: dict[int, Piece] = {}
    for place in graph.needed_for([result]):
        node = graph.nodes[place]
        pieces[place] = _piece(node, [pieces[argument] for argument in node.arguments])
        if len(pieces[place].text) > longest:
            return None
    return pieces[result].text


def _piece(node: Node, parts: list[Piece]) -> Piece:
    if node.name == "number":
        text = latex_number(node.value or 0.0, 10)
        return Piece(text, ATOM if text.replace(".", "").isdigit() else PRODUCT)
    if not parts:
        return Piece(r"\pi" if node.name == "pi" else node.name, ATOM)
    a, b = parts[0], parts[-1]
    match node.name:
        case "+":
            return Piece(f"{a.text} {'' if b.text.startswith('-') else '+ '}{b.text}", SUM)
        case "-":
            return Piece(f"{a.text} - {b.following(PRODUCT)}", SUM)
        case "negate":
            return Piece(f"-{a.following(PRODUCT)}", PRODUCT)
        case "*":
            right = b.following(PRODUCT)
            sign = r" \cdot " if right[0].isdigit() or right.startswith(r"\frac") else " "
            return Piece(a.held(PRODUCT) + sign + right, PRODUCT)
        case "/":
            return Piece(rf"\frac{{{a.text}}}{{{b.text}}}", POWER)
        case "^":
            return Piece(f"{a.held(ATOM)}^{{{b.text}}}", POWER)
    return Piece(FUNCTIONS[node.name].latex.replace("#1", a.text).replace("#2", b.text), ATOM)
