"""A lesson from the bytes of its TOML file. Every fault is an InputError that says where it is."""

import contextlib
import re
import tomllib
from collections.abc import Iterator, Sequence
from typing import Any

from sgdlab.errors import InputError
from sgdlab.lessons.lesson import KINDS, Claim, Control, Lesson, LessonPart, Written
from sgdlab.lessons.slips import slips_of_controls, slips_of_text
from sgdlab.schema.kinds import Choice, Flag, Names, Number, Text
from sgdlab.settings import SETTINGS, Experiment, Method, RunSettings
from sgdlab.settings.experiment import MOST_PINS, PIN_NAME
from sgdlab.settings.lessons import MOST_PARTS
from sgdlab.settings.migrations import READABLE, VERSION, upgraded
from sgdlab.studies.comparison import shown
from sgdlab.wording import brief, suggest

MOST_BYTES = 64 * 1024
MOST_VALUES, MOST_CLAIMS, MOST_CHOICES = 16, 6, 5
CONSTANTS = ("λ", "L", "L_max", "μ", "κ", "t*", "σ²", "f*", "‖∇f(w*)‖")
_HEADERS = {"part": "part", "control": "part.control", "claim": "part.claim"}  # of the lists of tables
_SINGLE_BRACKETS = re.compile(rf"(?m)^[ \t]*\[({'|'.join(_HEADERS.values())})\]")
TomlTable = dict[str, Any]


def read_lesson(name: str, content: bytes) -> Lesson:
    if len(content) > MOST_BYTES:
        raise InputError(f"It is larger than the limit of {MOST_BYTES // 1024} KB: split it into several lessons.")
    try:
        source = content.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise InputError("It is not UTF-8 text: save it as UTF-8.") from None
    table = _expect(_toml(source), ("title", "part"), ("version", "chapter"))
    version = table.get("version", 1)
    if type(version) is not int or version not in READABLE:
        raise InputError(f"It has version {brief(version)}, and this SGD Lab reads versions 1 to {VERSION}.")
    parts, slips = [], list(slips_of_text(source, table))
    for place, part in enumerate(_items(table, "part", 1, MOST_PARTS), 1):
        with _inside(f"part {place}"):
            parts.append(_part(part, f"Part {place}", version))
            slips += [f"In part {place}: {slip}" for slip in slips_of_controls(parts[-1])]
    if slips and version > 1:
        raise InputError(slips[0])
    chapter = _text({"chapter": "More lessons"} | table, "chapter", 40)
    return Lesson(name, _text(table, "title", 60), chapter, tuple(parts), tuple(slips))


def _toml(source: str) -> TomlTable:
    try:
        return tomllib.loads(source)
    except (ValueError, RecursionError) as error:
        hint = ""
        if single := _SINGLE_BRACKETS.search(source):
            hint = f" {_double_brackets(single[1])}"
        elif re.search(r"\\|hex", str(error)):
            hint = " Put text that holds maths in single quotes."
        raise InputError(f"It is not valid TOML: {error}.{hint}") from None


def _double_brackets(header: str) -> str:
    return f"Write [[{header}]], with double brackets, in place of [{header}]."


def _part(table: TomlTable, title: str, version: int) -> LessonPart:
    needed = ("question", "predict", "choices", "explanation", "methods", "control", "claim")
    table = {"title": title, "settings": {}, "seeds": 20} | _expect(
        table, needed, ("title", "setup", "settings", "constants", "seeds")
    )
    with _inside("settings"):
        shared = _shared(table["settings"])
        base = Experiment.of(upgraded(shared, version))
    methods = _methods(table["methods"], version)
    names = [name for name, _ in methods]
    choices = tuple(_text({"choices": item}, "choices", 60) for item in _items(table, "choices", 2, MOST_CHOICES))
    controls, claims = [], []
    for place, control in enumerate(_items(table, "control", 1, 2), 1):
        with _inside(f"control {place}"):
            controls.append(_control(control, names))
    for place, claim in enumerate(_items(table, "claim", 1, MOST_CLAIMS), 1):
        with _inside(f"claim {place}"):
            claims.append(_claim(claim, base, names, choices))
    if len(set(choices)) < len(choices) or len(set(choices) - {claim.choice for claim in claims}) != 1:
        raise InputError("Name each of the choices but one as the choice of a claim. The one left means none of those.")
    constants = Names((), "", "", options=dict.fromkeys(CONSTANTS)).check("constants", table.get("constants", ()))
    setup = _text(table, "setup", 600) if "setup" in table else ""
    seeds = RunSettings.declared()["repeats"].check("seeds", table["seeds"])
    part = LessonPart(
        _text(table, "title", 40), _text(table, "question", 160), setup, _text(table, "predict", 160), choices,
        _text(table, "explanation", 8000), shared, methods, tuple(controls), tuple(claims), constants, seeds, version,
    )  # fmt: skip
    _try_controls(part)
    return part


def _shared(table: Any) -> Written:
    values = _settings(table, list(SETTINGS))
    if misplaced := [name for name in values if name in Method.declared()]:
        raise InputError(f"{misplaced[0]} belongs to a method: move it under [part.methods].")
    return values


def _methods(table: Any, version: int) -> tuple[tuple[str, Written], ...]:
    if not isinstance(table, dict) or not 1 <= len(table) <= MOST_PINS or not all(name.strip() for name in table):
        raise InputError(f'Give from 1 to {MOST_PINS} named methods, such as "Plain GD" = {{ algorithm = "gd" }}.')
    methods = []
    for name, settings in table.items():
        with _inside(f"method {brief(name)}"):
            written = _settings(settings, list(Method.declared()))
            Method.of(upgraded(written, version))
            methods.append((PIN_NAME.check("name", name), written))
    return tuple(methods)


def _control(table: Any, methods: list[str]) -> Control:
    _expect(table, ("setting", "values"), ("start", "label", "methods"))
    movable = {name: kind for name, kind in SETTINGS.items() if isinstance(kind, Number | Choice | Flag)}
    name = _text(table, "setting", 60)
    if name not in movable:
        raise InputError(f"{brief(name)} is not a setting that a control can move.{suggest(name, list(movable))}")
    values = tuple(_value(name, value) for value in _items(table, "values", 2, MOST_VALUES))
    start = _value(name, table["start"]) if "start" in table else values[0]
    if start not in values:
        raise InputError(f"start = {brief(start)} is not among the values: add it, or start at one of them.")
    of_method = name in Method.declared()
    if "methods" in table and not of_method:
        raise InputError(f"{name} is shared by all the methods: remove methods.")
    moved = Names((), "", "", options=dict.fromkeys(methods)).check("methods", table.get("methods", methods))
    label = _text(table, "label", 60) if "label" in table else movable[name].label
    control = Control(name, label, values, start, moved if of_method else ())
    if len(set(map(control.tick, values))) < len(values):
        raise InputError("Two of the values are the same: remove one.")
    return control


def _claim(table: Any, base: Experiment, methods: list[str], choices: Sequence[str]) -> Claim:
    _expect(table, ("text", "kind"), list(Claim.declared()))
    needed, optional = KINDS[Claim.declared()["kind"].check("kind", table["kind"])]
    claim = Claim.of(_expect(table, ("text", "kind", *needed), ("choice", *optional)))
    view = shown(base.view)
    known = {"method": methods, "other": methods, "choice": choices, "metric": ("gap", view.left, view.right)}
    for key in known.keys() & table.keys():
        Choice(None, "", "", options=dict.fromkeys(known[key])).check(key, table[key])
    if claim.kind == "bound" and not view.theory:
        raise InputError("A bound is tested only where it is drawn: set theory = true under [part.settings].")
    return claim


def _try_controls(part: LessonPart) -> None:
    """Move each control through its values, so that one that does not apply is found now and not in class."""
    for place, control in enumerate(part.controls):
        with _inside(f"control {place + 1}"):
            for value in control.values:
                experiment, dropped = part.settle((*part.start[:place], value, *part.start[place + 1 :]))
                if dropped:
                    raise InputError(dropped[0])
                if experiment.problem.dataset == "file":
                    raise InputError("A lesson cannot use a file of data: choose simulated or built-in data.")


def _settings(table: Any, known: Sequence[str]) -> Written:
    return frozendict({name: _value(name, value) for name, value in _expect(table, (), known).items()})


def _value(name: str, value: Any) -> Any:
    """TOML has no null, so text is read as in a link: "none" turns a setting off."""
    return SETTINGS[name].parse(name, value) if isinstance(value, str) else SETTINGS[name].check(name, value)


def _expect(table: Any, needed: Sequence[str], optional: Sequence[str] = ()) -> TomlTable:
    if not isinstance(table, dict):
        raise InputError(f"{brief(table)} is not a table: write keys and values, as key = value.")
    for key in table:
        if key not in needed and key not in optional:
            raise InputError(f"{brief(key)} does not belong here.{suggest(key, [*needed, *optional])}")
    if missing := [key for key in needed if key not in table]:
        raise InputError(f"Add the missing {', '.join(missing)}.")
    return table


def _items(table: TomlTable, key: str, fewest: int, most: int) -> list[Any]:
    if isinstance(table[key], dict) and key in _HEADERS:
        raise InputError(_double_brackets(_HEADERS[key]))
    if not isinstance(table[key], list) or not fewest <= len(table[key]) <= most:
        raise InputError(f"{key} must be a list of {fewest} to {most} items.")
    return table[key]


def _text(table: TomlTable, key: str, longest: int) -> str:
    if not (text := Text("", "", "", longest=longest).check(key, table[key]).strip()):
        raise InputError(f"{key} is empty: write something there.")
    return text


@contextlib.contextmanager
def _inside(place: str) -> Iterator[None]:
    try:
        yield
    except ValueError as error:  # an InputError, or a number too long even to quote
        message = str(error)
        rest = f", {message.removeprefix('In ')}" if message.startswith("In ") else f": {message}"
        raise InputError(f"In {place}{rest}") from None
