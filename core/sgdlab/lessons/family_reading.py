"""The tables that lessons and homework share: settings, methods, controls, choices and claims."""

from collections.abc import Sequence
from typing import Any

from sgdlab.errors import InputError
from sgdlab.lessons.claim import KINDS, Claim
from sgdlab.lessons.family import Control, ExperimentFamily, Position, Written
from sgdlab.lessons.fields import Fields, expect, inside, items, setting_value, text
from sgdlab.schema.kinds import Choice, Flag, Names, Number, Widths, one_of
from sgdlab.settings import SETTINGS, Experiment, Method, RunSettings
from sgdlab.settings.experiment import MOST_PINS, PIN_NAME
from sgdlab.settings.migrations import upgraded
from sgdlab.studies.comparison import shown
from sgdlab.wording import brief, suggest

MOST_VALUES, MOST_CLAIMS, MOST_CHOICES = 16, 6, 5
CONSTANTS = ("λ", "L", "L_max", "μ", "κ", "t*", "σ²", "f*", "‖∇f(w*)‖", "α_max", "nonzero", "weights")


def read_family(table: Fields, version: int, most_controls: int, seeds: int) -> ExperimentFamily:
    with inside("settings"):
        shared = shared_settings(table.get("settings", {}))
        Experiment.of(upgraded(shared, version))
    methods = _methods(table["methods"], version)
    controls = []
    for place, control in enumerate(items(table, "control", 1, most_controls) if "control" in table else (), 1):
        with inside(f"control {place}"):
            controls.append(_control(control, [name for name, _ in methods]))
    constants = Names((), "", "", options=dict.fromkeys(CONSTANTS)).check("constants", table.get("constants", ()))
    seeds = RunSettings.declared()["repeats"].check("seeds", table.get("seeds", seeds))
    family = ExperimentFamily(shared, methods, tuple(controls), constants, seeds, version)
    _try_controls(family)
    return family


def read_choices(table: Fields, longest: int) -> tuple[str, ...]:
    choices = tuple(text({"choices": item}, "choices", longest) for item in items(table, "choices", 2, MOST_CHOICES))
    if len(set(choices)) < len(choices):
        raise InputError("Two of the choices are the same: remove one.")
    return choices


def read_claims(table: Fields, family: ExperimentFamily, choices: Sequence[str]) -> tuple[Claim, ...]:
    base, claims = Experiment.of(upgraded(family.settings, family.version)), []
    for place, claim in enumerate(items(table, "claim", 1, MOST_CLAIMS), 1):
        with inside(f"claim {place}"):
            claims.append(_claim(claim, base, [name for name, _ in family.methods], choices))
    if choices and len(set(choices) - {claim.choice for claim in claims}) != 1:
        raise InputError("Name each of the choices but one as the choice of a claim. The one left means none of those.")
    return tuple(claims)


def shared_settings(table: Any) -> Written:
    values = _settings(table, list(SETTINGS))
    if misplaced := [name for name in values if name in Method.declared()]:
        raise InputError(f"{misplaced[0]} belongs to a method: move it under [part.methods].")
    return values


def _methods(table: Any, version: int) -> tuple[tuple[str, Written], ...]:
    if not isinstance(table, dict) or not 1 <= len(table) <= MOST_PINS or not all(name.strip() for name in table):
        raise InputError(f'Give from 1 to {MOST_PINS} named methods, such as "Plain GD" = {{ algorithm = "gd" }}.')
    methods = []
    for name, settings in table.items():
        with inside(f"method {brief(name)}"):
            written = _settings(settings, list(Method.declared()))
            Method.of(upgraded(written, version))
            methods.append((PIN_NAME.check("name", name), written))
    return tuple(methods)


def _control(table: Any, methods: list[str]) -> Control:
    typed = isinstance(table, dict) and "range" in table
    expect(table, ("setting", "range" if typed else "values"), ("start", "label", "methods"))
    movable = {name: kind for name, kind in SETTINGS.items() if isinstance(kind, Number | Choice | Flag | Widths)}
    name = text(table, "setting", 60)
    if name not in movable:
        raise InputError(f"{brief(name)} is not a setting that a control can move.{suggest(name, list(movable))}")
    written = items(table, "range", 2, 2) if typed else items(table, "values", 2, MOST_VALUES)
    values = tuple(setting_value(name, value) for value in written)
    start = setting_value(name, table["start"]) if "start" in table else values[0]
    if typed and not (all(type(one) in (int, float) for one in (*values, start)) and values[0] <= start <= values[1]):
        raise InputError("Give the range as two numbers, the lower first, and start between them.")
    if not typed and start not in values:
        raise InputError(f"start = {brief(start)} is not among the values: add it, or start at one of them.")
    of_method = name in Method.declared()
    if "methods" in table and not of_method:
        raise InputError(f"{name} is shared by all the methods: remove methods.")
    moved = Names((), "", "", options=dict.fromkeys(methods)).check("methods", table.get("methods", methods))
    label = text(table, "label", 60) if "label" in table else movable[name].label
    control = Control(name, label, values, start, moved if of_method else (), typed)
    if len(set(map(control.tick, values))) < len(values):
        raise InputError("Two of the values are the same: remove one.")
    return control


def _claim(table: Any, base: Experiment, methods: list[str], choices: Sequence[str]) -> Claim:
    expect(table, ("text", "kind"), list(Claim.declared()))
    needed, optional = KINDS[Claim.declared()["kind"].check("kind", table["kind"])]
    claim = Claim.of(expect(table, ("text", "kind", *needed), ("choice", *optional)))
    view = shown(base.view, base.problem.model)
    drawn = (view.left, view.right) if view.picture == "none" else (view.left,)  # a picture replaces the right chart
    known = {"method": methods, "other": methods, "choice": choices, "metric": tuple(dict.fromkeys(["gap", *drawn]))}
    for key in known.keys() & table.keys():
        one_of(key, table[key], known[key])
    if claim.rises and claim.kind != "reaches":
        raise InputError('Accuracy rises, so only kind = "reaches" can test it. To compare methods, use a loss.')
    if claim.reads_gap and not base.problem.model_type.convex:
        raise InputError('This model has no known minimum, and so no gap: add a metric, such as "training_loss".')
    if claim.kind == "edge" and "sharpness" not in drawn:
        raise InputError('The edge is tested only where it is drawn: set right = "sharpness" under [part.settings].')
    if claim.kind == "bound" and not view.theory:
        raise InputError("A bound is tested only where it is drawn: set theory = true under [part.settings].")
    return claim


def _try_controls(family: ExperimentFamily) -> None:
    """Move each control through its values, so that one that does not apply is found now and not in class."""
    for place, control in enumerate(family.controls):
        with inside(f"control {place + 1}"):
            for value in control.values:
                try_position(family, family.moved(place, value))
    try_position(family, family.start)


def try_position(family: ExperimentFamily, position: Position) -> None:
    experiment, dropped = family.settle(position)
    if dropped:
        raise InputError(dropped[0])
    if experiment.problem.dataset == "file":
        raise InputError("A lesson cannot use a file of data: choose simulated or built-in data.")


def _settings(table: Any, known: Sequence[str]) -> Written:
    return frozendict({name: setting_value(name, value) for name, value in expect(table, (), known).items()})
