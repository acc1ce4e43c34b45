"""All the lessons: the built-in ones, then a teacher's. Folders are read each time, so a new file shows at once."""

import functools
import os
import re
from pathlib import Path
from typing import NamedTuple

from sgdlab.errors import InputError
from sgdlab.lessons.lesson import Lesson
from sgdlab.lessons.reading import MOST_BYTES, read_lesson

BUILT_IN = Path(__file__).parent / "files"
MOST_FILES = 100


class Library(NamedTuple):
    lessons: dict[str, Lesson]  # by name, in order
    faults: list[str]  # a sentence for each file that was left out; none holds a path

    @property
    def chapters(self) -> dict[str, list[Lesson]]:
        chapters: dict[str, list[Lesson]] = {}
        for lesson in self.lessons.values():
            chapters.setdefault(lesson.chapter, []).append(lesson)
        return chapters

    @property
    def slips(self) -> list[str]:
        """What is amiss in the files that open all the same."""
        return [f"{name}: {slip}" for name, lesson in self.lessons.items() for slip in lesson.slips]


def library() -> Library:
    """A teacher's lesson replaces the built-in one of its name, so no later release can push it out."""
    found = _read_folder(BUILT_IN)
    if folder := os.environ.get("SGDLAB_LESSONS"):
        own = _read_folder(Path(folder))
        kept = {name: lesson for name, lesson in found.lessons.items() if name not in own.lessons}
        found = Library(kept | own.lessons, found.faults + own.faults)
    return Library({lesson.name: lesson for chapter in found.chapters.values() for lesson in chapter}, found.faults)


def _read_folder(folder: Path) -> Library:
    found = Library({}, [])
    try:
        files = sorted(file for file in folder.iterdir() if re.fullmatch(r"(?i)[^.].*\.toml(\.txt)?", file.name))
    except OSError as error:
        found.faults.append(f"The folder that SGDLAB_LESSONS names cannot be read: {error.strerror}.")
        return found
    if len(files) > MOST_FILES:
        found.faults.append(f"The files after the first {MOST_FILES}, which is the most: remove some.")
    for file in files[:MOST_FILES]:
        name = re.sub(r"^\d+[-_ ](?=.)", "", _printable(file.stem))
        lesson = f"Another lesson is named {name!r}: rename the file." if name in found.lessons else _read(name, file)
        if isinstance(lesson, str):
            found.faults.append(f"{_printable(file.name)}: {lesson}")
        else:
            found.lessons[name] = lesson
    return found


def _read(name: str, file: Path) -> Lesson | str:
    if file.suffix.lower() != ".toml":
        return "The editor added .txt to its name: remove that."
    try:
        if not file.is_file():
            return "It is not an ordinary file."
        with file.open("rb") as opened:
            return _parsed(name, opened.read(MOST_BYTES + 1))
    except OSError as error:
        return f"It cannot be read: {error.strerror}."


@functools.lru_cache(maxsize=2 * MOST_FILES)
def _parsed(name: str, content: bytes) -> Lesson | str:
    try:
        return read_lesson(name, content)
    except InputError as error:
        return str(error)


def _printable(name: str) -> str:
    """A file's name may hold bytes that are not text."""
    return name.encode(errors="replace").decode()
