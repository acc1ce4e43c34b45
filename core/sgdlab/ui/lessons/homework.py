"""A homework's question on the page. The browser keeps the work, and asks the server only to draw and to check."""

import json
from typing import Any, NamedTuple

import streamlit as st

from sgdlab.errors import InputError
from sgdlab.jobs.tasks import Steps, Task
from sgdlab.lessons.fields import PrivateError
from sgdlab.lessons.homework.marking import Runs, judged_runs, mark, verdicts
from sgdlab.lessons.homework.question import Question
from sgdlab.lessons.homework.submission import Answer, checked_name, read_number
from sgdlab.lessons.lesson import Lesson
from sgdlab.present.homework import drawing, outline
from sgdlab.ui.cache import CACHE
from sgdlab.ui.chart import mount
from sgdlab.ui.lessons.navigation import Bookmark
from sgdlab.ui.lessons.task import REDUCE, admit
from sgdlab.ui.state import State
from sgdlab.ui.work import work_on

_REQUEST = "homework-request"  # the browser's latest, which the reply quotes
_LONGEST_REQUEST = 4000


class _Request(NamedTuple):
    student: str
    answer: Answer
    check: bool


class _QuestionTask(Task):
    """The runs that the student sees, and those that a check rests on."""

    def __init__(self, question: Question, request: _Request) -> None:
        family = question.family and question.family_of(request.student)
        self.seen = family and Runs(family, request.answer.position(family), admit, CACHE)
        self.judged = judged_runs(question, request.student, request.answer, admit, CACHE) if request.check else None
        self._runs = [runs for runs in (self.seen, self.judged) if runs]
        super().__init__(
            sum(runs.work for runs in self._runs), max((runs.peak_bytes for runs in self._runs), default=0)
        )

    @property
    def progress(self) -> float:
        return min((runs.progress for runs in self._runs), default=1.0)

    def steps(self) -> Steps:
        for runs in self._runs:
            yield from runs


def bar(homework: Lesson) -> None:
    """The student's name, and the ways to hand in, go on and clear up."""
    mount("homework_bar", f"bar-{homework.name.encode().hex()}", outline(homework))


def sheet(state: State, here: Bookmark[Question]) -> None:
    question = here.part
    if question.kind == "challenge":
        st.markdown("  \n".join(f"**Goal.** {claim.text}" for claim in question.claims))
    asked = st.session_state.get(_REQUEST, "")
    with st.container(key="homework-progress"):
        try:
            reply = _reply(state, question, request) if (request := _read(asked, question)) else {}
        except PrivateError:
            reply = {"fault": "This question cannot be checked on your data. Please tell your teacher."}
        except InputError as error:
            reply = {"fault": str(error)}
    data = {"homework": outline(here.lesson), "part": here.number, "asked": asked, "reply": reply}
    mount("homework_sheet", f"sheet-{here.key}", data, {"request": _keep})


def _keep(asked: object) -> None:
    if isinstance(asked, str) and len(asked) <= _LONGEST_REQUEST:
        st.session_state[_REQUEST] = asked


def _read(asked: str, question: Question) -> _Request | None:
    try:
        request = json.loads(asked)
    except ValueError, RecursionError:
        return None
    match request:
        case {"question": question.digest, "student": str(student)} if student:
            check = question.feedback and (question.kind == "challenge" or request.get("check") is True)
            return _Request(checked_name(student), Answer.read(request), check)
    return None


def _reply(state: State, question: Question, request: _Request) -> dict[str, Any]:
    key = (("question", question, request.student, request.answer.settings, request.check),)
    task = work_on(state, key, lambda: _QuestionTask(question, request), REDUCE)
    if not task.done:
        return {"running": True}
    reply = drawing(question, task.seen.result()) if task.seen else {}
    if question.kind == "number" and request.answer.text.strip():
        try:
            reply["reading"] = f"Read as {read_number(request.answer.text):.10g}."
        except InputError as error:
            return reply | {"misread": str(error)}
    if request.check:
        judged = task.judged.result() if task.judged else None
        reply["right"] = mark(question, request.answer, judged).right
        if judged and question.kind == "challenge":
            reply["evidence"] = " ".join(verdict.evidence for verdict in verdicts(question, judged))
    return reply
