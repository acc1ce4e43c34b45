"""A question from a part of a lesson file that has a [part.answer] table."""

import dataclasses
import hashlib
import json
from collections.abc import Sequence
from typing import Any

from sgdlab.errors import InputError
from sgdlab.lessons.family import ExperimentFamily, Written
from sgdlab.lessons.family_reading import read_choices, read_claims, read_family, shared_settings, try_position
from sgdlab.lessons.fields import Fields, expect, inside, items, setting_value, text
from sgdlab.lessons.homework.formula import Formula
from sgdlab.lessons.homework.question import AnswerKey, Question
from sgdlab.schema.kinds import Flag, Number, one_of
from sgdlab.settings import SETTINGS

MOST_CONTROLS, MOST_DEALT = 4, 50
#: For each kind: the keys that its part needs and may have, then those that its answer needs and may have.
KINDS: dict[str, tuple[tuple[str, ...], ...]] = {
    "challenge": (("methods", "control", "claim"), (), ("solution",), ("feedback",)),
    "number": ((), (), ("value",), ("feedback", "tolerance", "within")),
    "choice": (("choices",), ("claim",), (), ("feedback", "right")),
    "written": ((), (), (), ()),
}
_OF_EXPERIMENT = ("methods", "settings", "vary", "control", "seeds", "constants")
_OF_ANSWER = ("points", "notes", *(key for *_, needed, optional in KINDS.values() for key in needed + optional))
_AMOUNT = Number(0.0, "", "", low=0, high=1e30)


def read_question(table: Fields, version: int, earlier: Sequence[object]) -> Question:
    if version < 2:
        raise InputError("Homework needs version = 2 at the top of the file.")
    with inside("answer", private=True):
        answer = expect(table["answer"], ("kind",), _OF_ANSWER)
        kind = one_of("kind", answer["kind"], KINDS)
        needed, optional, *of_answer = KINDS[kind]
        expect(answer, ("kind", *of_answer[0]), ("points", "notes", *of_answer[1]))
        points = Number(1, "", "", low=0, high=1000).check("points", answer.get("points", 1))
        feedback = Flag(False, "", "").check("feedback", answer.get("feedback", False))
    has_experiment = any(key in table for key in (*_OF_EXPERIMENT, "claim"))
    needed += ("methods",) if has_experiment and "methods" not in needed else ()
    expect(table, ("question", "answer", *needed), ("title", "setup", *_OF_EXPERIMENT, *optional))
    family = read_family(table, version, MOST_CONTROLS, seeds=1) if has_experiment else None
    choices = read_choices(table, 200) if kind == "choice" else ()
    with inside("its claims", private=kind == "choice"):
        claims = read_claims(table, family, choices) if family and "claim" in table else ()
    with inside("answer", private=True):
        key = _key(answer, family, choices, bool(claims))
    setup = text(table, "setup", 2000) if "setup" in table else ""
    question = Question(
        kind, text(table, "title", 40), text(table, "question", 160), setup,
        family, _vary(table.get("vary", {}), family) if family else frozendict(), choices, claims, points, feedback,
        _digest(table, kind), key,
    )  # fmt: skip
    if any(isinstance(other, Question) and other.digest == question.digest for other in earlier):
        raise InputError("An earlier part asks the very same question: change or remove one.")
    return question


def _vary(table: Any, family: ExperimentFamily) -> Written:
    moved = [control.setting for control in family.controls]
    if len(set(moved)) < len(moved):
        raise InputError("Two controls move the same setting: give each its own.")
    with inside("vary"):
        vary = {name: items(table, name, 2, MOST_DEALT) for name in expect(table, (), list(SETTINGS))}
        for name, values in vary.items():
            if name in moved or name in family.settings:
                raise InputError(f"{name} is also set by a control or under [part.settings]: keep one.")
            for value in values:
                dealt = dataclasses.replace(family, settings=family.settings | shared_settings({name: value}))
                try_position(dealt, dealt.start)
    if "seed" in (*moved, *vary):
        raise InputError("Each student's seed comes from their name, so no control and no [part.vary] may set it.")
    return frozendict({name: tuple(setting_value(name, value) for value in values) for name, values in vary.items()})


def _key(answer: Fields, family: ExperimentFamily | None, choices: Sequence[str], has_claims: bool) -> AnswerKey:
    key = AnswerKey(notes=text(answer, "notes", 4000) if "notes" in answer else "")
    methods = [name for name, _ in family.methods] if family else []
    match answer["kind"]:
        case "challenge" if family:
            return dataclasses.replace(key, solution=_solution(answer["solution"], family, methods))
        case "number":
            within = _AMOUNT.check("within", answer.get("within", 0))
            tolerance = _AMOUNT.check("tolerance", answer.get("tolerance", 0 if "within" in answer else 0.02))
            value = Formula.read(answer["value"], methods)
            return dataclasses.replace(key, value=value, tolerance=tolerance, within=within)
        case "choice" if has_claims == ("right" in answer):
            raise InputError("Give either the right choice, or claims that decide it.")
        case "choice" if not has_claims:
            right = one_of("right", answer["right"], choices)
            return dataclasses.replace(key, right=right)
    return key


def _solution(table: Any, family: ExperimentFamily, methods: Sequence[str]) -> Written:
    controls = {control.setting: control for control in family.controls}
    return frozendict({
        name: Formula.read(value, methods) if controls[name].typed else controls[name].check(setting_value(name, value))
        for name, value in expect(table, (), list(controls)).items()
    })  # fmt: skip


def _digest(table: Fields, kind: str) -> str:
    """Of the file's own values, so that it is the same in every release. Rewrapping a paragraph leaves it alone."""
    keys = ("choices", *_OF_EXPERIMENT, *(["claim"] if kind == "challenge" else []))
    words = [str(table.get(key, "")).split() for key in ("question", "setup")]
    asked = [kind, words, {key: table[key] for key in keys if key in table}]
    return hashlib.sha256(json.dumps(asked, sort_keys=True).encode()).hexdigest()[:12]
