"""`sgdlab grade`: a class's submissions, marked."""

import argparse
from pathlib import Path
from typing import Any

from sgdlab.cli import output
from sgdlab.errors import InputError
from sgdlab.wording import brief, suggest
lazy from sgdlab.lessons.homework.collecting import collect
lazy from sgdlab.lessons.homework.grading import Grading
lazy from sgdlab.lessons.lesson import Lesson
lazy from sgdlab.lessons.library import library, read_file
lazy from sgdlab.present.exports import to_spreadsheet
lazy from sgdlab.present.exports.grades import class_page, grades_table, summary
lazy from sgdlab.ui.lessons.task import admit

_OUT = ["grades.csv", "grades.html"]


def add_parser(subparsers: Any) -> argparse.ArgumentParser:
    about = "Mark a class's homework, recomputing every result from the submitted settings."
    parser = subparsers.add_parser("grade", help=about, description=about, allow_abbrev=False)
    parser.add_argument("homework", metavar="HOMEWORK", help="Its .toml file, or its name in the dashboard's links.")
    parser.add_argument("submissions", metavar="SUBMISSIONS", help="A folder or a zip, as a course site exports it.")
    parser.add_argument(
        "--out", metavar="FILE", action="append", default=[],
        help="Write the marks (.csv) or the class's answers (.html). May be repeated. "
        f"Default: {' and '.join(_OUT)}, numbered if those exist.",
    )  # fmt: skip
    parser.set_defaults(data=None, experiment=None)
    return parser


def execute(args: argparse.Namespace) -> None:
    homework = _homework(args.homework)
    earlier = [*Path().glob("grades*.csv"), *Path().glob("grades*.html")]
    args.out = args.out or _unused_names()
    output.check_outputs(args, (".csv", ".html"))
    own = frozenset(Path(name).expanduser().resolve() for name in (args.homework, *args.out, *earlier))
    task = Grading(homework, collect(Path(args.submissions).expanduser(), without=own), admit)
    output.finish(task, threads=1)
    sheets = task.result()
    table = to_spreadsheet(grades_table(homework, sheets))
    output.write_outputs(args, {".csv": lambda: table, ".html": lambda: class_page(homework, sheets)})
    flags = [f"{sheet.file}: {' '.join(sheet.flags)}" for sheet in sheets if sheet.flags]
    output.say([*flags, summary(homework, sheets), *output.written(args)])


def _unused_names() -> list[str]:
    """An earlier table may hold marks that the teacher has added by hand."""
    names, count = _OUT, 1
    while any(Path(name).exists() for name in names):
        count += 1
        names = [name.replace(".", f"-{count}.") for name in _OUT]
    return names


def _homework(name: str) -> Lesson:
    if (path := Path(name).expanduser()).suffix.lower() != ".toml":
        known = {one.name: one for one in library().lessons.values() if one.questions}
        if name not in known:
            hint = suggest(name, list(known))
            raise InputError(f"No homework is named {brief(name)}: give a .toml file, or {', '.join(known)}.{hint}")
        return known[name]
    lesson = read_file(path, private=True) if path.exists() else "There is no such file."
    if isinstance(lesson, str):
        raise InputError(f"{name}: {lesson}")
    if not lesson.questions:
        raise InputError(f"{name} has nothing to mark: none of its parts has a [part.answer].")
    return lesson
