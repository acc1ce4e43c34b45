"""Cuts a formula into numbers, names and signs, and reduces the many ways to write each to one."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from sgdlab.errors import InputError
from sgdlab.landscape.surfaces.operations import CONSTANTS, FUNCTIONS, SHORTHANDS, SYNONYMS
from sgdlab.wording import brief, suggest

CLOSING = {"(": ")", "[": "]", "{": "}"}
_NAMES = sorted(["x", "y", *CONSTANTS, *FUNCTIONS, *SHORTHANDS, *SYNONYMS], key=len, reverse=True)
_HEADING = re.compile(r"\s*([fg]\s*\([^()]*\)|f|z)\s*=")
_INDEX = r"(?:_?[0-9]+(?![0-9.])|_\{[0-9]+\}|[₀-₉]+)"
_TOKEN = re.compile(
    rf"(?P<indexed>[xwθ](?P<index>{_INDEX}))|log(?P<base>{_INDEX}|_e)|(?P<name>{'|'.join(_NAMES)})"
    r"|(?P<number>([0-9]+\.?[0-9]*|\.[0-9]+)(e[-+]?[0-9]+)?)|(?P<fraction>[¼-¾⅐-⅞])|(?P<raised>⁻?[⁰¹²³⁴-⁹]+)|\*\*|\S",
    re.IGNORECASE | re.ASCII,
)
_WORD = re.compile(r"[^\W\d_]+")
_SIGNS = {"**": "^", "−": "-", "–": "-", "×": "*", "·": "*", "⋅": "*", "∗": "*", "÷": "/", "∣": "|"} | {
    sign: sign for sign in "+-*/^()[]{}|,"
}
_ROOTS = {"√": "sqrt", "∛": "cbrt"}


class FormulaError(InputError):
    """`pointer` is two lines: the formula, and a mark under the place."""

    def __init__(self, cause: str, text: str = "", place: int = 0) -> None:
        super().__init__(f"The formula, at character {place + 1}: {cause}" if text else cause)
        first = max(0, place - 30)
        self.pointer = re.sub(r"\s", " ", text[first : place + 30]) + "\n" + " " * (place - first) + "^"


class Token(NamedTuple):
    kind: str  # "number", "symbol", "function", "root", "base", "end", or the sign itself
    text: str
    place: int


def tokens(text: str) -> list[Token]:
    heading = _HEADING.match(text)
    matches = [match for match in _TOKEN.finditer(text, heading.end() if heading else 0) if not match[0].isspace()]
    found = [token for match in matches for token in _read(match)]
    # Beside a plain x or y, x2 is more likely a square that lost its ^ than a second variable.
    if any(match[0].lower() in ("x", "y") for match in matches):
        for match in (match for match in matches if match["indexed"]):
            index = _plain(match["index"])
            cause = f"call the variables x and y, or x1 and x2. For a product or a power, write *{index} or ^{index}."
            raise FormulaError(cause, text, match.start("index"))
    return [*found, Token("end", "", len(text.rstrip()))]


def _read(match: re.Match[str]) -> Iterator[Token]:
    found, place, text = match[0].lower(), match.start(), match.string
    if match["indexed"]:
        if (index := _plain(match["index"])) not in ("1", "2"):
            raise FormulaError(f"{brief(match[0])} is unknown: the variables are x and y, or x1 and x2.", text, place)
        yield Token("symbol", "xy"[int(index) - 1], place)
    elif match["base"]:
        yield Token("function", "log", place)
        if (base := _plain(match["base"]).lower()) != "e":
            yield Token("base", base, place)
    elif match["name"]:  # xy and xsin(y) are products
        name = SYNONYMS.get(found, found)
        yield Token("symbol" if name in ("x", "y", *CONSTANTS) else "function", name, place)
    elif match["number"]:
        yield Token("number", found, place)
    elif match["fraction"]:
        yield Token("number", str(unicodedata.numeric(found)), place)
    elif match["raised"]:
        yield from (Token("^", found, place), Token("number", _plain(found), place))
    elif found in _ROOTS:
        yield Token("root", _ROOTS[found], place)
    elif found in _SIGNS:
        yield Token(_SIGNS[found], found, place)
    elif word := next((word for word in _WORD.finditer(text) if word.start() <= place < word.end()), None):
        hint = suggest(word[0].lower(), [name for name in _NAMES if len(name) > 2]) if len(word[0]) > 1 else ""
        known = " Use x, y, pi, e and functions such as sin, exp, log and sqrt."
        raise FormulaError(f"{brief(word[0])} is unknown.{hint or known}", text, word.start())
    else:
        raise FormulaError(f"{brief(found)} is not allowed: use + - * / ^ and brackets.", text, place)


def _plain(script: str) -> str:
    """A subscript or a superscript in ordinary characters."""
    return unicodedata.normalize("NFKC", script).strip("_{}").replace("−", "-")


def bars_pair_up(rest: Sequence[Token], depth: int, after_operand: bool) -> bool:
    """Whether the bars in `rest` can close the `depth` that are open, before the enclosing bracket ends.

    A bar between two operands may open or close, so every reading is followed.
    """
    readings, level = {(depth, after_operand)}, 0
    for token, following in pairwise(rest):
        level += (token.kind in CLOSING) - (token.kind in CLOSING.values())
        if level < 0 or (level == 0 and token.kind == ","):
            break
        if level > 0:
            continue
        if token.kind == "|":
            signed = following.kind in ("+", "-")  # nobody means x|-1| by the end of |2|x|-1|
            opened = {(count + 1, False) for count, after in readings if not (after and signed)}
            readings = opened | {(count - 1, True) for count, after in readings if after and count}
        else:
            ends_operand = token.kind in ("number", "symbol", *CLOSING.values())
            needs_operand = token.kind in ("*", "/", "^")
            readings = {(count, ends_operand) for count, after in readings if after or not needs_operand}
    return (0, True) in readings
