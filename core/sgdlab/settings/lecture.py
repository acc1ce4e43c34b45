"""How the pages look on a projector. It belongs to the teacher's screen, so no experiment holds it."""

from dataclasses import dataclass

from sgdlab.schema.group import Group, setting
from sgdlab.schema.kinds import Flag, Names


@dataclass(frozen=True, repr=False)
class LectureSettings(Group):
    lecture: bool = setting(
        Flag(False, "Lecture mode", "Large type, thick lines, a few controls, and a code that opens this view.")
    )
    lecture_controls: tuple[str, ...] = setting(
        Names((), "Controls in the lecture", "The only ones shown, here and to those who scan the code.",
              lambda values: None if values["lecture"] else "lecture mode is off", most=100)
    )  # fmt: skip
