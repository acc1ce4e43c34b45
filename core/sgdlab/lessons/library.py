"""All the lessons: the built-in ones, then a teacher's. Folders are read each time, so a new file shows at once."""

import functools
import os
import re
from pathlib import Path
from typing import NamedTuple

from sgdlab.errors import InputError
from sgdlab.lessons.fields import PrivateError
from sgdlab.lessons.lesson import Lesson
from sgdlab.lessons.reading import MOST_BYTES, read_lesson
from sgdlab.wording import encodable

BUILT_IN = Path(__file__).parent / "files"
MOST_FILES = 100
_SEE_CHECK = "It has a fault that could give an answer away. To see it, run sgdlab lessons check on the folder."


class Library(NamedTuple):
    lessons: dict[str, Lesson]  # by name, in order
    faults: list[str]  # a sentence for each file that was left out; none holds a path

    @property
    def chapters(self) -> dict[str, list[Lesson]]:
        """In order of first appearance, with homework after the lessons."""
        chapters: dict[str, list[Lesson]] = {}
        for lesson in sorted(self.lessons.values(), key=lambda lesson: bool(lesson.questions)):
            chapters.setdefault(lesson.chapter, []).append(lesson)
        return chapters

    @property
    def slips(self) -> list[str]:
        """What is amiss in the files that open all the same."""
        return [f"{name}: {slip}" for name, lesson in self.lessons.items() for slip in lesson.slips]


def library() -> Library:
    """A teacher's lesson replaces the built-in one of its name, so no later release can push it out."""
    found = read_folder(BUILT_IN)
    if folder := os.environ.get("SGDLAB_LESSONS"):
        own = read_folder(Path(folder))
        kept = {name: lesson for name, lesson in found.lessons.items() if name not in own.lessons}
        found = Library(kept | own.lessons, found.faults + own.faults)
    return Library({lesson.name: lesson for chapter in found.chapters.values() for lesson in chapter}, found.faults)


def read_folder(folder: Path, private: bool = False) -> Library:
    """Only a `private` reading, which no student sees, quotes what is wrong with a right answer."""
    found = Library({}, [])
    try:
        files = sorted(file for file in folder.iterdir() if re.fullmatch(r"(?i)[^.].*\.toml(\.txt)?", file.name))
    except OSError as error:
        which = "The folder" if private else "The folder that SGDLAB_LESSONS names"
        found.faults.append(f"{which} cannot be read: {error.strerror}.")
        return found
    if len(files) > MOST_FILES:
        found.faults.append(f"The files after the first {MOST_FILES}, which is the most: remove some.")
    for file in files[:MOST_FILES]:
        taken = (name := _name(file)) in found.lessons
        lesson = f"Another lesson is named {name!r}: rename the file." if taken else read_file(file, private)
        if isinstance(lesson, str):
            found.faults.append(f"{encodable(file.name)}: {lesson}")
        else:
            found.lessons[name] = lesson
    return found


def read_file(file: Path, private: bool) -> Lesson | str:
    """The lesson, or what is wrong with it."""
    if file.suffix.lower() != ".toml":
        return "The editor added .txt to its name: remove that."
    try:
        if not file.is_file():
            return "It is not an ordinary file."
        with file.open("rb") as opened:
            return _parsed(_name(file), opened.read(MOST_BYTES + 1), private)
    except OSError as error:
        return f"It cannot be read: {error.strerror}."


@functools.lru_cache(maxsize=2 * MOST_FILES)
def _parsed(name: str, content: bytes, private: bool) -> Lesson | str:
    try:
        return read_lesson(name, content)
    except InputError as error:
        return _SEE_CHECK if isinstance(error, PrivateError) and not private else str(error)


def _name(file: Path) -> str:
    return re.sub(r"^\d+[-_ ](?=.)", "", encodable(file.stem))
