"""Mistakes that leave a lesson readable, but not as its author meant it. Version 1 did not look for them."""

import re
from collections.abc import Iterator
from typing import Any

from sgdlab.lessons.family import ExperimentFamily
from sgdlab.settings import Method

_ESCAPES = {"\b": "b", "\x1b": "e", "\f": "f", "\n": "n", "\r": "r", "\t": "t"}
#: A line break may well be meant, so it counts only where it would complete a LaTeX command.
_SWALLOWED = re.compile(r"[\b\x1b\f\r\t][a-z]+|\n(?:abla|u|e|eq|eg|ot|otin|leq|geq|mid)(?![a-z])")


def slips_of_text(source: str, table: dict[str, Any]) -> Iterator[str]:
    r"""In double quotes, TOML reads the start of \theta as a tab."""
    found = (word for text in _texts(table) for word in _SWALLOWED.findall(text))
    for word in dict.fromkeys(found):
        if (command := f"\\{_ESCAPES[word[0]]}{word[1:]}") in source:
            yield f"{command} is in double quotes, where it shows as “{word[1:]}”: put that text in single quotes."


def slips_of_controls(part: ExperimentFamily) -> Iterator[str]:
    if len(part.controls) == 1:
        return
    first, second = part.controls
    if first.setting == second.setting and (
        first.setting not in Method.declared() or set(first.methods) & set(second.methods)
    ):
        yield f"Both controls move {first.setting}, so the second overrules the first: give each its own setting."
    for position in part.positions():
        if dropped := part.settle(position)[1]:
            at = f"{first.setting} = {first.write(position[0])} and {second.setting} = {second.write(position[1])}"
            yield f"With {at}, {dropped[0]} Remove one of these values, or give it a part of its own."
            return


def _texts(table: dict[str, Any]) -> Iterator[str]:
    waiting: list[Any] = [table]
    while waiting:
        if isinstance(item := waiting.pop(), str):
            yield item
        elif isinstance(item, dict | list):
            waiting += reversed(item.values() if isinstance(item, dict) else item)
