"""A lesson from the bytes of its TOML file. Every fault is an InputError that says where it is."""

import re
import tomllib

from sgdlab.errors import InputError
from sgdlab.lessons.family_reading import read_choices, read_claims, read_family
from sgdlab.lessons.fields import HEADERS, Fields, PrivateError, double_brackets, expect, inside, items, text
from sgdlab.lessons.homework.question import Question
from sgdlab.lessons.homework.reading import read_question
from sgdlab.lessons.lesson import Lesson, LessonPart
from sgdlab.lessons.slips import slips_of_controls, slips_of_text
from sgdlab.settings.lessons import MOST_PARTS
from sgdlab.settings.migrations import READABLE, VERSION
from sgdlab.wording import brief

MOST_BYTES = 64 * 1024
_SINGLE_BRACKETS = re.compile(rf"(?m)^[ \t]*\[({'|'.join(HEADERS.values())})\]")


def read_lesson(name: str, content: bytes) -> Lesson:
    if len(content) > MOST_BYTES:
        raise InputError(f"It is larger than the limit of {MOST_BYTES // 1024} KB: split it into several lessons.")
    try:
        source = content.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise InputError("It is not UTF-8 text: save it as UTF-8.") from None
    table = expect(_toml(source), ("title", "part"), ("version", "chapter"))
    version = table.get("version", 1)
    if type(version) is not int or version not in READABLE:
        raise InputError(f"It has version {brief(version)}, and this SGD Lab reads versions 1 to {VERSION}.")
    parts: list[LessonPart | Question] = []
    slips = list(slips_of_text(source, table))
    for place, fields in enumerate(items(table, "part", 1, MOST_PARTS), 1):
        with inside(f"part {place}"):
            if isinstance(fields, dict) and "answer" in fields:
                parts.append(read_question({"title": f"Question {place}"} | fields, version, parts))
            else:
                parts.append(part := _part(fields, f"Part {place}", version))
                slips += [f"In part {place}: {slip}" for slip in slips_of_controls(part)]
    homework = any(isinstance(part, Question) for part in parts)
    if slips and version > 1:
        raise (PrivateError if homework else InputError)(slips[0])
    chapter = text({"chapter": "Homework" if homework else "More lessons"} | table, "chapter", 40)
    return Lesson(name, text(table, "title", 60), chapter, tuple(parts), tuple(slips))


def _toml(source: str) -> Fields:
    try:
        return tomllib.loads(source)
    except (ValueError, RecursionError) as error:
        hint = ""
        if single := _SINGLE_BRACKETS.search(source):
            hint = f" {double_brackets(single[1])}"
        elif re.search(r"\\|hex", str(error)):
            hint = " Put text that holds maths in single quotes."
        raise InputError(f"It is not valid TOML: {error}.{hint}") from None


def _part(table: Fields, title: str, version: int) -> LessonPart:
    needed = ("question", "predict", "choices", "explanation", "methods", "control", "claim")
    table = {"title": title} | expect(table, needed, ("title", "setup", "settings", "constants", "seeds"))
    family, choices = read_family(table, version, most_controls=2, seeds=20), read_choices(table, 60)
    if any(control.typed for control in family.controls):
        raise InputError("A control with a range belongs to a homework's question: list its values here.")
    return LessonPart(
        **vars(family),
        title=text(table, "title", 40),
        question=text(table, "question", 160),
        setup=text(table, "setup", 600) if "setup" in table else "",
        predict=text(table, "predict", 160),
        choices=choices,
        explanation=text(table, "explanation", 8000),
        claims=read_claims(table, family, choices),
    )
