"""Lessons that test their own claims. The built-in ones are in files/; docs/lessons.md gives the format."""

from sgdlab.lessons.claim import Claim
from sgdlab.lessons.family import Control
from sgdlab.lessons.lesson import Lesson, LessonPart
from sgdlab.lessons.library import Library, library
from sgdlab.lessons.reading import read_lesson
from sgdlab.lessons.verdicts import Verdict, judge, right_choices

__all__ = [
    "Claim",
    "Control",
    "Lesson",
    "LessonPart",
    "Library",
    "Verdict",
    "judge",
    "library",
    "read_lesson",
    "right_choices",
]
