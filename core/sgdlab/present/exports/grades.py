"""A class's marks: as a table, and as one HTML page with every answer. Students' text stays text in both."""

import collections
import html
from collections.abc import Iterable, Sequence
from typing import Any

import pandas as pd

from sgdlab.lessons.homework.grading import Sheet
from sgdlab.lessons.homework.question import Question
from sgdlab.lessons.lesson import Lesson
from sgdlab.wording import counted, encodable

_PAGE = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>{title}</title>
<style>
body {{ max-width: 64rem; margin: 2rem auto; padding: 0 1rem; font: 1rem/1.45 system-ui, sans-serif; color: #1f2733 }}
h1, h2 {{ font-family: Georgia, serif }} h2 {{ margin: 2.2rem 0 0.4rem }}
table {{ width: 100%; margin: 0.6rem 0; border-collapse: collapse; font-variant-numeric: tabular-nums }}
th, td {{ padding: 0.3rem 1rem 0.3rem 0; border-bottom: 1px solid #dde1e7; text-align: left; vertical-align: top }}
td {{ white-space: pre-wrap; overflow-wrap: anywhere; min-width: 6rem; unicode-bidi: plaintext }}
td:first-child {{ width: 13rem }}
meter {{ width: 10rem; margin-right: 0.6rem }} summary {{ cursor: pointer }}
.notes {{ padding: 0.5rem 0.9rem; border-left: 3px solid #1f7fd1; background: #f1f4f8 }}
</style>
<h1>{title}</h1>
{body}
</html>
"""


def points_of(homework: Lesson, written: bool = False) -> float:
    return sum(one.points for one in homework.questions.values() if (one.kind == "written") == written)


def summary(homework: Lesson, sheets: Sequence[Sheet]) -> str:
    scores = [score for sheet in sheets if (score := sheet.score(homework)) is not None]
    flagged = sum(bool(sheet.flags) for sheet in sheets)
    words = f"{counted(len(sheets), 'file')}: {len(scores):,} marked, {flagged:,} flagged."
    if scores and (most := points_of(homework)):
        words += f" The mean score is {sum(scores) / len(scores):.3g} of {most:g}."
    if by_hand := points_of(homework, written=True):
        words += f" Written answers, worth {by_hand:g} more, are left for you to mark."
    return words


def grades_table(homework: Lesson, sheets: Sequence[Sheet]) -> pd.DataFrame:
    """A row for each file. Points that could not be given are empty."""
    records = []
    for sheet in sheets:
        record: dict[str, Any] = {"student": sheet.student, "score": sheet.score(homework)}
        record |= {"out_of": points_of(homework), "flags": " ".join(sheet.flags)}
        graded = {n: sheet.graded.get(n) for n in homework.questions}
        record |= {f"q{n}": one and one.points for n, one in graded.items()}
        record |= {f"q{n}_answer": one and one.given for n, one in graded.items()}
        records.append({name: _encodable(cell) for name, cell in (record | {"file": sheet.file}).items()})
    return pd.DataFrame(records)


def _encodable(cell: Any) -> Any:
    return encodable(cell) if isinstance(cell, str) else cell


def class_page(homework: Lesson, sheets: Sequence[Sheet]) -> str:
    body = [f"<p>{html.escape(summary(homework, sheets))}</p>"]
    if flagged := [(one.student, one.file, "\n".join(one.flags)) for one in sheets if one.flags]:
        body += ["<h2>Flagged</h2>", _table(("Student", "File", "Reason"), flagged)]
    body += [_question(n, question, sheets) for n, question in homework.questions.items()]
    scores = [(one.student, _points(one.score(homework)), one.file) for one in sheets if one.graded]
    body += ["<h2>Scores</h2>", _table(("Student", f"Of {points_of(homework):g}", "File"), scores)]
    return _PAGE.format(title=html.escape(homework.title), body="\n".join(body))


def _question(n: int, question: Question, sheets: Sequence[Sheet]) -> str:
    answers = [(sheet.student, sheet.graded[n]) for sheet in sheets if n in sheet.graded]
    parts = [f"<h2>{n}. {html.escape(question.question)}</h2>"]
    if question.key.notes:
        parts.append(f'<p class="notes">{html.escape(question.key.notes)}</p>')
    if question.kind == "written":
        return "\n".join([*parts, _table(("Student", "Answer"), ((who, one.given) for who, one in answers))])
    right = sum(one.right for _, one in answers)
    parts.append(f'<p><meter max="{len(answers)}" value="{right}"></meter>{right} of {len(answers)} are right.</p>')
    picks = collections.Counter(one.given for _, one in answers)
    if question.choices:
        parts.append(_table(("Students", "Choice"), ((str(picks[choice]), choice) for choice in question.choices)))
    header = ("Student", "Points", "Answer", "Recomputed" if question.kind == "challenge" else "Right answer")
    rows = ((who, _points(one.points), one.given, one.expected) for who, one in answers)
    return "\n".join([*parts, f"<details><summary>Each student's answer</summary>{_table(header, rows)}</details>"])


def _points(points: float | None) -> str:
    return "–" if points is None else f"{points:g}"


def _table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    head = "".join(f'<th scope="col">{name}</th>' for name in header)
    body = "\n".join(f"<tr>{''.join(f'<td>{html.escape(cell)}</td>' for cell in row)}</tr>" for row in rows)
    return f"<table><thead><tr>{head}</tr></thead><tbody>\n{body}</tbody></table>"
