"""Taking values out of a lesson file's tables. Every fault is an InputError that says where it is."""

import contextlib
from collections.abc import Iterator, Sequence
from typing import Any

from sgdlab.errors import InputError
from sgdlab.schema.kinds import Text
from sgdlab.settings import SETTINGS
from sgdlab.wording import brief, suggest

HEADERS = {"part": "part", "control": "part.control", "claim": "part.claim"}  # of the lists of tables
type Fields = dict[str, Any]


class PrivateError(InputError):
    """It may quote a right answer or a teacher's note, so no page shows it."""


def setting_value(name: str, value: Any) -> Any:
    """TOML has no null, so text is read as in a link: "none" turns a setting off."""
    return SETTINGS[name].parse(name, value) if isinstance(value, str) else SETTINGS[name].check(name, value)


def expect(table: Any, needed: Sequence[str], optional: Sequence[str] = ()) -> Fields:
    if not isinstance(table, dict):
        raise InputError(f"{brief(table)} is not a table: write keys and values, as key = value.")
    for key in table:
        if key not in needed and key not in optional:
            raise InputError(f"{brief(key)} does not belong here.{suggest(key, [*needed, *optional])}")
    if missing := [key for key in needed if key not in table]:
        raise InputError(f"Add the missing {', '.join(missing)}.")
    return table


def items(table: Fields, key: str, fewest: int, most: int) -> list[Any]:
    if isinstance(table[key], dict) and key in HEADERS:
        raise InputError(double_brackets(HEADERS[key]))
    if not isinstance(table[key], list) or not fewest <= len(table[key]) <= most:
        raise InputError(f"{key} must be a list of {fewest} to {most} items.")
    return table[key]


def text(table: Fields, key: str, longest: int) -> str:
    if not (written := Text("", "", "", longest=longest).check(key, table[key]).strip()):
        raise InputError(f"{key} is empty: write something there.")
    return written


def double_brackets(header: str) -> str:
    return f"Write [[{header}]], with double brackets, in place of [{header}]."


@contextlib.contextmanager
def inside(place: str, private: bool = False) -> Iterator[None]:
    try:
        yield
    except ValueError as error:  # an InputError, or a number too long even to quote
        message = str(error)
        rest = f", {message.removeprefix('In ')}" if message.startswith("In ") else f": {message}"
        kind = PrivateError if private or isinstance(error, PrivateError) else InputError
        raise kind(f"In {place}{rest}") from None
