"""What a lesson is made of. All of it is frozen, so that a part can key a cache."""

from dataclasses import dataclass

from sgdlab.lessons.claim import Claim
from sgdlab.lessons.family import ExperimentFamily
from sgdlab.lessons.homework.question import Question


@dataclass(frozen=True)
class LessonPart(ExperimentFamily):
    """A prediction, and the experiment that tests it."""

    title: str
    question: str
    setup: str
    predict: str
    choices: tuple[str, ...]
    explanation: str
    claims: tuple[Claim, ...]


@dataclass(frozen=True)
class Lesson:
    """With questions among its parts, it is a homework."""

    name: str  # in links
    title: str
    chapter: str
    parts: tuple[LessonPart | Question, ...]
    slips: tuple[str, ...] = ()  # of a version 1 file, which opens in spite of them

    @property
    def questions(self) -> dict[int, Question]:
        """By the number of the part."""
        return {number: part for number, part in enumerate(self.parts, 1) if isinstance(part, Question)}
