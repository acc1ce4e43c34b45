"""What a student hands in. Nothing in it is trusted. The format is stored data: see docs/formats.md."""

import json
import math
import re
import unicodedata
from typing import Any, NamedTuple

from sgdlab.errors import InputError
from sgdlab.lessons.family import ExperimentFamily, Position
from sgdlab.lessons.homework.question import LONGEST_NAME, identity
from sgdlab.settings import SETTINGS
from sgdlab.wording import brief

FORMAT, VERSION = "sgdlab-submission", 1
MOST_BYTES, LONGEST_ANSWER = 512 * 1024, 5000
_NONE = "This is not a submission."
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?")
_POWER = re.compile(r"(?:^|(?<=[\d.])[×x*·])10(?:\^|\*\*|(?=[⁻⁰¹²³⁴-⁹]))\(?([^()]+)\)?$")


class Answer(NamedTuple):
    text: str = ""  # a number as it was typed, a choice, or prose
    settings: frozendict[str, str] = frozendict()  # the controls that were moved
    result: tuple[float, ...] = ()  # where the student saw a challenge's curves end

    @classmethod
    def read(cls, entry: Any) -> Answer:
        match {"answer": "", "settings": {}, "result": []} | entry if isinstance(entry, dict) else None:
            case {"answer": str() | int() | float() as text, "settings": dict(settings), "result": list(result)}:
                if len(str(text)) > LONGEST_ANSWER:
                    raise InputError(f"The answer is longer than the limit of {LONGEST_ANSWER:,} characters.")
                written = frozendict({name: str(value) for name, value in settings.items()})
                return cls(str(text), written, tuple(map(_recorded, result)))
        raise InputError("The answer is damaged.")

    def position(self, family: ExperimentFamily) -> Position:
        """Only the question's own controls may be moved, and only to values that it offers."""
        controls = {control.setting: control for control in family.controls}
        moved = {}
        for name, text in self.settings.items():
            if (control := controls.get(name)) is None:
                raise InputError(f"{brief(name)} is not among this question's controls.")
            moved[name] = control.check(read_number(text) if control.typed else SETTINGS[name].parse(name, text))
        return tuple(moved.get(name, control.start) for name, control in controls.items())


class Submission(NamedTuple):
    student: str
    homework: str  # its title
    answers: dict[str, Any]  # by the digest of the question; each for `Answer.read`, so that one fault spoils no other


def read_submission(content: bytes) -> Submission:
    if len(content) > MOST_BYTES:
        raise InputError(f"This is not a submission: it is larger than {MOST_BYTES // 1024} KB.")
    try:
        document = json.loads(content)
    except ValueError, RecursionError:
        cause = "The file is damaged: it is not whole JSON." if FORMAT.encode() in content else _NONE
        raise InputError(cause) from None
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise InputError(_NONE)
    if type(version := document.get("version")) is not int or version != VERSION:
        raise InputError(f"It has version {brief(version)}, and this SGD Lab reads submissions of version {VERSION}.")
    match document:
        case {"student": str(student), "homework": str(homework), "answers": list(entries)} if all(
            isinstance(entry, dict) and isinstance(entry.get("question"), str) for entry in entries
        ):
            return Submission(checked_name(student), homework, {entry["question"]: entry for entry in entries})
    raise InputError("The file is damaged: its name, its homework or its answers are missing.")


def checked_name(student: str) -> str:
    if len(student) > LONGEST_NAME or not identity(student):
        raise InputError(f"The student's name or number must have from 1 to {LONGEST_NAME} characters.")
    return student.strip()


def read_number(typed: str) -> float:
    """As people type numbers, and as the page writes them: 0.25, 0,25, 1/4, 4,190, 2.5e-3 and 2.5×10⁻³."""
    top, slash, bottom = "".join(typed.split()).replace("−", "-").partition("/")
    try:
        value = _decimal(top) / _decimal(bottom) if slash else _decimal(top)
    except ValueError, ZeroDivisionError:
        value = math.nan
    if not math.isfinite(value):
        raise InputError(f"{brief(typed)} is not a number: write one such as 0.25 or 2.5e-3.")
    return value


def _decimal(text: str) -> float:
    exponent = ""
    if power := _POWER.search(text):
        text, exponent = text[: power.start()] or "1", f"e{unicodedata.normalize('NFKC', power[1]).replace('−', '-')}"
    return float(text.replace(",", "" if _THOUSANDS.fullmatch(text) else ".") + exponent)


def _recorded(value: Any) -> float:
    """JSON has no infinity, so a curve that diverged is null. Anything else that is no float agrees with nothing."""
    if value is None:
        return math.inf
    return float(value) if isinstance(value, int | float) and abs(value) < 1e308 else math.nan
