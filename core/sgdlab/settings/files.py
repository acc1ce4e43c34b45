"""Experiments as JSON files. The format is stored data: see docs/formats.md."""

import json
from typing import Any

from sgdlab.errors import InputError
from sgdlab.schema.group import Group
from sgdlab.settings.experiment import GROUPS, Experiment, Pin
from sgdlab.settings.method import Method
from sgdlab.settings.migrations import READABLE, VERSION, upgraded
from sgdlab.wording import brief, suggest

FORMAT = "sgdlab-experiment"
MOST_BYTES = 2**20
_WAY_OUT = "Use a file saved by Share, or by sgdlab run --out experiment.json."


def to_json(experiment: Experiment) -> str:
    """Every setting is written out, so the file can be read without knowing the defaults."""
    parts = {part: getattr(experiment, part).values() for part in GROUPS} | {"method": experiment.method.stored()}
    pins = [
        {"name": pin.name, "colour": colour, "method": pin.method.stored()}
        for colour, pin in experiment.pins_by_colour.items()
    ]
    return (
        json.dumps({"format": FORMAT, "version": VERSION, **parts, "pins": pins}, indent=2, ensure_ascii=False) + "\n"
    )


def from_json(content: str | bytes) -> Experiment:
    """All or nothing, unlike a link: the first thing that is wrong raises an InputError."""
    document = _parsed(content)
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise InputError(f'This is not an experiment: it lacks "format": "{FORMAT}". {_WAY_OUT}')
    version: Any = document.get("version")
    if version not in READABLE or isinstance(version, bool):
        found = f"has version {brief(version)}" if "version" in document else 'lacks "version"'
        raise InputError(f"The experiment {found}, and this SGD Lab reads versions 1 to {VERSION}. {_WAY_OUT}")
    _check_entries(document, ["format", "version", *GROUPS, "pins"], "the experiment")
    parts = {part: _group(group, document.get(part, {}), f'"{part}"', int(version)) for part, group in GROUPS.items()}
    pins = document.get("pins", [])
    if not isinstance(pins, list):
        raise InputError(f'"pins" is {brief(pins)}: write a list, [...].')
    return Experiment(
        **parts, pins=tuple(_pin(pin, f"pin {number}", int(version)) for number, pin in enumerate(pins, 1))
    )


def _parsed(content: str | bytes) -> Any:
    if len(content) > MOST_BYTES:
        raise InputError(f"The file is larger than an experiment may be, {MOST_BYTES:,} bytes. {_WAY_OUT}")
    try:
        document = json.loads(content.encode() if isinstance(content, str) else content, object_pairs_hook=_unique)
        json.dumps(document, ensure_ascii=False).encode()  # JSON can spell half a character, which nothing can show
    except InputError:
        raise
    except json.JSONDecodeError as error:
        place = f"line {error.lineno}, column {error.colno}"
        raise InputError(f"The experiment is not valid JSON at {place} ({error.msg}). {_WAY_OUT}") from None
    except ValueError, RecursionError:
        raise InputError(f"The experiment cannot be read as JSON text. {_WAY_OUT}") from None
    return document


def _unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    entries = {}
    for name, value in pairs:
        if name in entries:
            raise InputError(f"The experiment gives {brief(name)} twice in one place: keep one.")
        entries[name] = value
    return entries


def _object(entries: Any, place: str) -> dict[str, Any]:
    if not isinstance(entries, dict):
        raise InputError(f"In the experiment, {place} is {brief(entries)}: write an object, {{...}}.")
    return entries


def _check_entries(entries: Any, known: list[str], place: str) -> None:
    for name in _object(entries, place):
        if name not in known:
            raise InputError(f"{brief(name)} does not belong in {place}: use {', '.join(known)}.{suggest(name, known)}")


def _group(group: type[Group], entries: Any, place: str, version: int) -> Any:
    values = upgraded(_object(entries, place), version)
    try:
        return group.of(values)
    except InputError as error:
        raise InputError(f"In {place}: {error}") from None


def _pin(entries: Any, place: str, version: int) -> Pin:
    _check_entries(entries, ["name", "colour", "method"], place)
    method = _group(Method, entries.get("method", {}), place, version)
    return Pin(method, entries.get("name", ""), entries.get("colour"))
