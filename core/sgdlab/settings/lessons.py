"""Where the reader is on the Lessons page."""

from dataclasses import dataclass

from sgdlab.schema.group import Group, setting
from sgdlab.schema.kinds import Number, Text

MOST_PARTS = 12


@dataclass(frozen=True, repr=False)
class LessonSettings(Group):
    lesson: str = setting(Text("", "Lesson", "The lesson's name, from its file. Default: the first lesson."))
    lesson_part: int = setting(
        Number(1, "Part", "Which of the lesson's experiments to show.", low=1, high=MOST_PARTS, integer=True)
    )
    lesson_first: str = setting(Text("", "First control", "Its value. Default: where the lesson starts it."))
    lesson_second: str = setting(Text("", "Second control", "Its value. Default: where the lesson starts it."))
