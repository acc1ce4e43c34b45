"""Marking one answer, from the student's name and settings alone. The page and the grader both do it here."""

from collections.abc import Callable
from typing import NamedTuple

from sgdlab.errors import InputError
from sgdlab.jobs.cache import NO_CACHE, Cache
from sgdlab.jobs.tasks import Steps, Task
from sgdlab.lessons.curve import Curve, curve_of
from sgdlab.lessons.family import ExperimentFamily, Position
from sgdlab.lessons.fields import PrivateError
from sgdlab.lessons.homework.formula import Formula
from sgdlab.lessons.homework.question import Question
from sgdlab.lessons.homework.submission import Answer, read_number
from sgdlab.lessons.verdicts import Verdict, judge, right_choices
from sgdlab.studies.comparison import Comparison, ComparisonTask
from sgdlab.wording import brief

#: Raises an InputError for work that is past the limits.
type Admit = Callable[[ComparisonTask], None]
_ALIKE = 1.02  # another machine's rounding stays well within this
_BLOWN_UP = 1e3  # times the start: where such a run ends depends on rounding


class Mark(NamedTuple):
    right: bool | None  # None: for the teacher to mark
    expected: str = ""  # for the teacher's eyes: the right answer, or what a challenge's runs showed


class Runs(Task):
    """One student's experiment at one position of its controls."""

    def __init__(self, family: ExperimentFamily, position: Position, admit: Admit, cache: Cache = NO_CACHE) -> None:
        self.family, self._runs = family, ComparisonTask(family.experiment(position), None, cache)
        admit(self._runs)
        super().__init__(self._runs.work, self._runs.nbytes, self._runs.scratch)

    @property
    def progress(self) -> float:
        return self._runs.progress

    def steps(self) -> Steps:
        yield from self._runs

    def result(self) -> Comparison:
        return self.family.named(self._runs.result())


def judged_runs(question: Question, student: str, answer: Answer, admit: Admit, cache: Cache) -> Runs | None:
    """What the mark rests on: a challenge's own settings, and otherwise the start of the controls."""
    if not (question.claims or (question.key.value and question.key.value.reads_experiment)):
        return None
    family = question.family_of(student)
    return Runs(family, answer.position(family) if question.kind == "challenge" else family.start, admit, cache)


def mark(question: Question, answer: Answer, judged: Comparison | None) -> Mark:
    """A fault in the answer is an InputError, and one in the teacher's key a PrivateError."""
    key = question.key
    match question.kind:
        case "challenge" if judged:
            found = verdicts(question, judged)
            return Mark(all(verdict.holds for verdict in found), " ".join(verdict.evidence for verdict in found))
        case "number":
            value = right_value(question, judged)
            slack = max(key.tolerance * abs(value), key.within) + 1e-12 * abs(value)
            return Mark(bool(answer.text.strip()) and abs(read_number(answer.text) - value) <= slack, f"{value:.6g}")
        case "choice":
            if answer.text and answer.text not in question.choices:
                raise InputError(f"{brief(answer.text)} is not among the choices.")
            right = right_answers(question, judged)
            return Mark(answer.text in right, ", or ".join(right))
    return Mark(None if answer.text.strip() else False)


def verdicts(question: Question, judged: Comparison) -> list[Verdict]:
    return [judge(claim, judged) for claim in question.claims]


def right_value(question: Question, judged: Comparison | None) -> float:
    assert question.key.value
    try:
        return question.key.value(judged)
    except InputError as error:
        raise PrivateError(str(error)) from None


def right_answers(question: Question, judged: Comparison | None) -> list[str]:
    if judged is None:
        return [question.key.right]
    if not (right := right_choices(question, found := verdicts(question, judged))):
        raise PrivateError(" ".join(verdict.evidence for verdict in found if verdict.holds is None))
    return right


def solved(question: Question, at_start: Comparison) -> Answer:
    """A challenge's own solution, as a student would type it: to three digits."""
    assert question.family
    controls = {control.setting: control for control in question.family.controls}
    return Answer(settings=frozendict({
        name: f"{value(at_start):.3g}" if isinstance(value, Formula) else controls[name].write(value)
        for name, value in question.key.solution.items()
    }))  # fmt: skip


def goal_curves(question: Question, judged: Comparison) -> dict[tuple[str, str], Curve]:
    """The curves that a challenge's goals are about, by method and metric. A submission records where they end."""
    able = [outcome.label for outcome in judged.outcomes if outcome.repeats]
    return {
        (claim.method, claim.metric): curve_of(judged, claim.method, claim.metric)
        for claim in question.claims
        if claim.method in able and claim.metric not in judged.unmeasurable
    }


def agrees(recorded: float, curve: Curve) -> bool:
    blown_up = _BLOWN_UP * max(curve.values[0], curve.rounding)
    alike = recorded >= 0 and 1 / _ALIKE <= curve.ratio_to(curve._replace(end=recorded)) <= _ALIKE
    return alike or (recorded > blown_up and curve.end > blown_up)
