"""Marking a class. Every file gets a row, and no file can stop the others."""

import collections
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from sgdlab.errors import InputError
from sgdlab.jobs.cache import Cache
from sgdlab.jobs.tasks import Steps, Task
from sgdlab.lessons.fields import PrivateError
from sgdlab.lessons.homework.collecting import HandedIn
from sgdlab.lessons.homework.marking import Admit, agrees, goal_curves, judged_runs, mark
from sgdlab.lessons.homework.question import Question, identity
from sgdlab.lessons.homework.submission import Answer, read_submission
from sgdlab.lessons.lesson import Lesson
from sgdlab.studies.comparison import Comparison
from sgdlab.wording import brief, listed, number

_CACHE_BYTES = 2**26  # so that one student's questions share their data


class Graded(NamedTuple):
    points: float | None  # None: for the teacher to mark
    given: str
    expected: str = ""
    right: bool = False


@dataclass
class Sheet:
    """One file's row. A question that is missing from `graded` was not in the student's version."""

    file: str
    student: str = ""
    graded: dict[int, Graded] = field(default_factory=dict)
    flags: list[str] = field(default_factory=list)

    def score(self, homework: Lesson) -> float | None:
        """Of the questions that mark themselves; None unless all of them could be marked."""
        own = [self.graded.get(n) for n, question in homework.questions.items() if question.kind != "written"]
        points = [one.points for one in own if one and one.points is not None]
        return sum(points) if self.graded and len(points) == len(own) else None


class Grading(Task):
    def __init__(self, homework: Lesson, files: Sequence[HandedIn], admit: Admit) -> None:
        super().__init__()
        self.homework, self._files, self._admit = homework, files, admit
        self._cache = Cache(_CACHE_BYTES)
        self._sheets: list[Sheet] = []

    @property
    def progress(self) -> float:
        return len(self._sheets) / len(self._files)

    def steps(self) -> Steps:
        for file in self._files[len(self._sheets) :]:
            sheet = Sheet(file.name)
            try:
                yield from self._grade_file(file, sheet)
            except InputError as error:
                sheet.flags.append(str(error))
            self._sheets.append(sheet)
            yield

    def result(self) -> list[Sheet]:
        """In order of name, with the files that have none last."""
        names = collections.Counter(identity(sheet.student) for sheet in self._sheets)
        sheets = []
        for sheet in sorted(self._sheets, key=lambda sheet: (not sheet.student, identity(sheet.student))):
            count = names[identity(sheet.student)] if sheet.student else 1
            twice = [f"{count} submissions bear this name."] if count > 1 else []
            sheets.append(Sheet(sheet.file, sheet.student, sheet.graded, [*sheet.flags, *twice]))
        return sheets

    def _grade_file(self, file: HandedIn, sheet: Sheet) -> Steps:
        if file.fault:
            raise InputError(file.fault)
        sheet.student, title, answers = read_submission(file.content)
        questions = self.homework.questions
        if changed := [n for n, question in questions.items() if question.digest not in answers]:
            if len(changed) == len(questions) and title != self.homework.title:
                raise InputError(f"It was made for another homework, {brief(title)}.")
            unmarked = f"question{'s' if len(changed) > 1 else ''} {listed(changed, len(changed))}"
            sheet.flags.append(f"It was made for another version of the homework, so {unmarked} cannot be marked.")
        elif len(answers) > len(questions):
            sheet.flags.append("It was made for another version of the homework, which had more questions.")
        for n, question in questions.items():
            if n not in changed:
                yield from self._grade_answer(n, question, answers[question.digest], sheet)

    def _grade_answer(self, n: int, question: Question, entry: Any, sheet: Sheet) -> Steps:
        given, challenge = "", question.kind == "challenge"
        try:
            answer = Answer.read(entry)
            given = ", ".join(map(" = ".join, answer.settings.items()))[:300] if challenge else answer.text
            runs = judged_runs(question, sheet.student, answer, self._admit, self._cache)
            yield from runs or ()
            judged = runs.result() if runs else None
            right, expected = mark(question, answer, judged)
            sheet.graded[n] = Graded(None if right is None else question.points * right, given, expected, bool(right))
            if challenge and judged and (odds := _at_odds(question, answer, judged)):
                sheet.flags.append(f"Question {n}: {odds}")
        except InputError as error:
            of_key = isinstance(error, PrivateError)
            sheet.graded[n] = Graded(None if of_key else 0.0, given)
            sheet.flags.append(f"Question {n}{' has no right answer for this student' if of_key else ''}: {error}")


def _at_odds(question: Question, answer: Answer, judged: Comparison) -> str:
    """A student who handed in before the curves arrived has no result to differ from."""
    curves = list(goal_curves(question, judged).values())
    alike = len(curves) == len(answer.result) and all(map(agrees, answer.result, curves, strict=True))
    if alike or not answer.result:
        return ""
    recorded, found = (", ".join(map(number, ends)) for ends in (answer.result[:8], [curve.end for curve in curves]))
    return f"The file records {recorded}, but its settings give {found} on this student's data."
