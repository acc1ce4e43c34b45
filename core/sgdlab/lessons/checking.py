"""Trying a teacher's files before a class does: at every value of the controls, and on many students' data."""

import contextlib
import itertools
import math
from collections.abc import Generator, Iterator, Sequence

from sgdlab.errors import InputError
from sgdlab.jobs.cache import Cache
from sgdlab.jobs.tasks import Steps, Task
from sgdlab.lessons.family import ExperimentFamily, Position
from sgdlab.lessons.family_reading import try_position
from sgdlab.lessons.homework.marking import Admit, Runs, mark, right_answers, right_value, solved
from sgdlab.lessons.homework.question import Question
from sgdlab.lessons.homework.submission import Answer
from sgdlab.lessons.lesson import Lesson, LessonPart
from sgdlab.lessons.verdicts import judge, right_choices
from sgdlab.studies.comparison import Comparison

MOST_POSITIONS = 256  # as many as a lesson's two controls can have
_CACHE_BYTES = 2**27


class Checking(Task):
    """Its `slips` make a file wrong for someone. Its `notes` are what a teacher may or may not have meant."""

    def __init__(self, lessons: Sequence[Lesson], students: int, admit: Admit) -> None:
        super().__init__()
        self._parts = [(f"{one.name}, part {n}", part) for one in lessons for n, part in enumerate(one.parts, 1)]
        self._students = [f"student{n}" for n in range(1, students + 1)]
        self._admit, self._cache, self._checked = admit, Cache(_CACHE_BYTES), 0
        self._found: dict[tuple[str, str], list[str]] = {}  # by part and kind: each place where it happens
        self.notes: list[str] = []

    @property
    def progress(self) -> float:
        return self._checked / len(self._parts) if self._parts else 1.0

    @property
    def slips(self) -> list[str]:
        return [
            f"{part}, {places[0]}{f' (And in {len(places) - 1} more.)' if len(places) > 1 else ''}"
            for (part, _), places in self._found.items()
        ]

    def steps(self) -> Steps:
        for self._place, part in self._parts[self._checked :]:  # noqa: B020
            yield from self._lesson(part) if isinstance(part, LessonPart) else self._question(part)
            self._checked += 1
            yield

    def _lesson(self, part: LessonPart) -> Steps:
        for position in part.positions():
            with self._trying("position", _at(part, position)):
                comparison = yield from self._run(part, position)
                verdicts = [judge(claim, comparison) for claim in part.claims]
                if position == part.start and not right_choices(part, verdicts):
                    reason = next(verdict.evidence for verdict in verdicts if verdict.holds is None)
                    raise InputError(f"No prediction is right where the lesson opens. {reason}")

    def _question(self, question: Question) -> Steps:
        if question.family is None:
            with self._trying("key", "answer"):
                mark(question, Answer(), None)
            return
        family = question.family_of(self._students[0])
        for position in _positions(family):
            with self._trying("position", _at(family, position)):
                yield from self._run(family, position)
        answers = {}
        for student in self._students:
            with self._trying("student", f"for “{student}”"):
                answers[student] = yield from self._answer(question, student)
        if question.kind in ("challenge", "number") and len(answers) > 1:
            yield from self._copy(question, answers)

    def _answer(self, question: Question, student: str) -> Generator[None, None, Answer]:
        """This student's right answer."""
        family = question.family_of(student)
        start = yield from self._run(family, family.start)
        if question.kind == "number":
            return Answer(repr(right_value(question, start)))
        if question.kind == "choice" and question.claims:
            right_answers(question, start)
        if question.kind != "challenge":
            return Answer()
        if mark(question, Answer(), start).right:
            raise InputError("The challenge is met before any control is moved.")
        answer = solved(question, start)
        position = answer.position(family)
        met, evidence = mark(question, answer, (yield from self._run(family, position)))
        if not met:
            raise InputError(f"The challenge's own solution fails {_at(family, position)}. {evidence}")
        return answer

    def _copy(self, question: Question, answers: dict[str, Answer]) -> Steps:
        """Each student hands in a neighbour's right answer."""
        passed = 0
        for neighbour, student in itertools.pairwise(answers):
            family, answer = question.family_of(student), answers[neighbour]
            with contextlib.suppress(InputError):
                passed += bool(mark(question, answer, (yield from self._run(family, answer.position(family)))).right)
        if passed > (pairs := len(answers) - 1) / 2:
            self.notes.append(
                f"{self._place}: A neighbour's answer is right for {passed} of {pairs} students. "
                "To make copying fail, deal out settings under [part.vary]."
            )

    def _run(self, family: ExperimentFamily, position: Position) -> Generator[None, None, Comparison]:
        if family.version > 1:  # version 1 has been told of such slips already
            try_position(family, position)
        yield from (runs := Runs(family, position, self._admit, self._cache))
        comparison = runs.result()
        if refused := [one for one in comparison.outcomes if one.repeats is None]:
            raise InputError(f"“{refused[0].label}” cannot run. {refused[0].refusal}")
        return comparison

    @contextlib.contextmanager
    def _trying(self, kind: str, where: str) -> Iterator[None]:
        try:
            yield
        except InputError as error:  # messages that start alike are one slip
            self._found.setdefault((self._place, kind + str(error)[:30]), []).append(f"{where}: {error}")


def _positions(family: ExperimentFamily) -> list[Position]:
    """Every combination, or if those are too many, each control moved alone."""
    if math.prod(len(control.values) for control in family.controls) <= MOST_POSITIONS:
        return list(family.positions())
    return [family.moved(place, value) for place, control in enumerate(family.controls) for value in control.values]


def _at(family: ExperimentFamily, position: Position) -> str:
    pairs = zip(family.controls, position, strict=True)
    return f"at {' and '.join(f'{one.setting} = {one.write(value)}' for one, value in pairs) or 'its settings'}"
