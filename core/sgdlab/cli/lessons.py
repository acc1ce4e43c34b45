"""`sgdlab lessons check`: a teacher's files, tried before the class does."""

import argparse
from pathlib import Path
from typing import Any

from sgdlab.cli import output
from sgdlab.errors import InputError
from sgdlab.schema.kinds import Number
from sgdlab.wording import counted
lazy from sgdlab.lessons.checking import Checking
lazy from sgdlab.lessons.library import Library, read_file, read_folder
lazy from sgdlab.ui.lessons.task import admit

_STUDENTS = Number(30, "", "", low=2, high=10_000, integer=True)


def add_parser(subparsers: Any) -> argparse.ArgumentParser:
    about = "Try lessons and homework at every value of their controls, and on many students' data."
    parser = subparsers.add_parser("lessons", help="Check your lesson and homework files.", allow_abbrev=False)
    actions = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    check = actions.add_parser("check", help=about, description=about, allow_abbrev=False)
    check.add_argument("folder", metavar="FOLDER", help="The folder that SGDLAB_LESSONS will name, or one .toml file.")
    check.add_argument(
        "--students", metavar="N", default=str(_STUDENTS.default), help="How many to try. Default: %(default)s."
    )
    return parser


def execute(args: argparse.Namespace) -> int:
    students = _STUDENTS.parse("--students", args.students)
    found = _read(Path(args.folder).expanduser())
    task = Checking(list(found.lessons.values()), students, admit)
    output.finish(task)
    slips = [*found.faults, *found.slips, *task.slips]
    output.say([*slips, *(f"Note: {note}" for note in task.notes)])
    output.say([f"Found {counted(len(slips), 'slip')} in {counted(len(found.lessons) + len(found.faults), 'file')}."])
    return 1 if slips else 0


def _read(path: Path) -> Library:
    if path.is_file() and path.suffix.lower() == ".toml":
        if isinstance(lesson := read_file(path, private=True), str):
            return Library({}, [f"{path.name}: {lesson}"])
        return Library({lesson.name: lesson}, [])
    found = read_folder(path, private=True)
    if not found.lessons and not found.faults:
        raise InputError(f"{str(path)!r} holds no .toml file.")
    return found
