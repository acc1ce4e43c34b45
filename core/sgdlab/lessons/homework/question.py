"""A homework's question, and the data that it gives each student."""

import dataclasses
import hashlib
import unicodedata
from dataclasses import dataclass

from sgdlab.lessons.claim import Claim
from sgdlab.lessons.family import ExperimentFamily, Written
from sgdlab.lessons.homework.formula import Formula

LONGEST_NAME = 80


@dataclass(frozen=True, repr=False)
class AnswerKey:
    """What only the teacher may see."""

    notes: str = ""
    solution: Written = frozendict()  # of a challenge: a value or a Formula for each control that it moves
    value: Formula | None = None  # of a number
    tolerance: float = 0.0  # as a share of the value
    within: float = 0.0
    right: str = ""  # of a choice that no claims decide


@dataclass(frozen=True)
class Question:
    kind: str  # challenge, number, choice or written
    title: str
    question: str
    setup: str
    family: ExperimentFamily | None
    vary: Written  # settings, each with the values that are dealt out to students
    choices: tuple[str, ...]
    claims: tuple[Claim, ...]  # a challenge's goals, or what decides a choice
    points: float
    feedback: bool
    digest: str  # of what the student is asked, and of nothing in the key
    key: AnswerKey

    def family_of(self, student: str) -> ExperimentFamily:
        """Stored submissions depend on this dealing, so it must never change."""
        assert self.family
        name, settings = identity(student), self.family.settings
        base = settings.get("seed", 0)
        place = _draw(base, "vary", name)  # one for all, so that lists of equal length are dealt together
        dealt = {one: values[place % len(values)] for one, values in self.vary.items()}
        return dataclasses.replace(self.family, settings=settings | dealt | {"seed": _draw(base, "seed", name)})


def identity(student: str) -> str:
    """The name without its letter case, its spacing and its invisible characters."""
    folded = unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", student).casefold())
    return "".join(letter for letter in folded if letter.isprintable() and not letter.isspace())


def _draw(base: int, purpose: str, name: str) -> int:
    return int.from_bytes(hashlib.sha256(f"{base} {purpose} {name}".encode()).digest()[:4])
