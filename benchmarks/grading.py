"""How long `sgdlab grade` takes on a large class, from the command's start to its end."""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from benchmarks.timing import Row, duration
from sgdlab.lessons import Lesson, library
from sgdlab.lessons.homework.marking import right_answers, right_value, solved
from sgdlab.lessons.homework.question import Question
from sgdlab.lessons.homework.submission import FORMAT, VERSION
from sgdlab.studies.comparison import compare

STUDENTS = 200


def measure() -> list[Row]:
    rows = []
    for homework in (one for one in library().lessons.values() if one.questions):
        answers = model_submission(homework, "student")  # this also fills the compile cache
        with tempfile.TemporaryDirectory() as folder:
            for number in range(STUDENTS):
                Path(folder, f"{number}.json").write_text(json.dumps(answers | {"student": f"student {number}"}))
            start = time.perf_counter()
            command = [sys.executable, "-m", "sgdlab.cli", "grade", homework.name, "."]
            subprocess.run(command, cwd=folder, check=True, capture_output=True)
        taken = duration(time.perf_counter() - start)
        rows.append((f"Grading {STUDENTS} submissions of {homework.name}", taken, "under 60 s"))
    return rows


def model_submission(homework: Lesson, student: str) -> dict[str, Any]:
    """One with every answer right for this student."""
    answers = [{"question": one.digest, **_model_answer(one, student)} for one in homework.questions.values()]
    return {"format": FORMAT, "version": VERSION, "homework": homework.title, "student": student, "answers": answers}


def _model_answer(question: Question, student: str) -> dict[str, Any]:
    if question.kind == "written":
        return {"answer": "In words."}
    if question.family is None:
        return {"answer": question.key.right or str(right_value(question, None))}
    family = question.family_of(student)
    start = family.named(compare(family.experiment(family.start), threads=1))
    if question.kind == "challenge":
        return {"settings": dict(solved(question, start).settings)}
    if question.kind == "number":
        return {"answer": str(right_value(question, start))}
    return {"answer": question.key.right or right_answers(question, start)[0]}
