"""`sgdlab grade` and `sgdlab lessons check`."""

import csv
import io
import json
import shutil
import zipfile
from pathlib import Path

import pytest

from benchmarks.grading import model_submission
from sgdlab.cli import main
from sgdlab.lessons import library, read_lesson
from sgdlab.lessons.library import BUILT_IN

SAMPLES = Path(__file__).parents[1] / "samples"


@pytest.fixture
def hand_in(folder, homework_text, monkeypatch):
    """Writes a student's right answers into `class`, with changes to the entries of some parts."""
    monkeypatch.chdir(folder)
    Path("steps.toml").write_text(homework_text, "utf-8")
    Path("class").mkdir()

    def hand_in(file, author, text=homework_text, parts=frozendict(), **changes):
        document = model_submission(read_lesson("steps", text.encode()), author) | changes
        for part, entry in parts.items():
            document["answers"][part - 1] |= entry
        Path("class", file).write_text(json.dumps(document), "utf-8")
        return document

    return hand_in


def graded(submissions="class", homework="steps.toml"):
    assert main(["grade", homework, submissions, "--out", "marks.csv", "--out", "class.html"]) == 0
    with Path("marks.csv").open(encoding="utf-8-sig", newline="") as file:
        return {row["file"]: row for row in csv.DictReader(file)}


def test_every_file_gets_a_row_and_none_stops_the_rest(hand_in, homework_text):
    whole = json.dumps(hand_in("good", "Ada"))
    hand_in("twice-1", "Bo Li")
    hand_in("twice-2", "boli", parts={3: {"answer": "The flattest"}})
    hand_in("other-control", "Cy", parts={1: {"settings": {"step": "0.001", "epochs": "1e9"}}})
    hand_in("out-of-range", "Di", parts={1: {"settings": {"step": "11"}}})
    hand_in("boast", "Ed", parts={1: {"settings": {"step": "0.001"}, "result": [1e-9], "points": 2}}, score=4)
    hand_in("junk", "Fay", parts={1: {"settings": 3}, 2: {"answer": "nan"}, 3: {"answer": "Both"}, 4: {"answer": ""}})
    hand_in("earlier", "Gil", homework_text.replace("1e-6", "1e-2"))
    hand_in("elsewhere", "Hal", homework="Another", answers=[])
    hand_in("future", "Ivy", version=2)
    hand_in("nameless", "Jo", student=" ")
    for name, content in {"cut": whole[:200], "essay.pdf": "%PDF", "deep": "[" * 99_999, "huge": " " * 2**20}.items():
        Path("class", name).write_text(content)
    expected = {
        "good": ("4.0", ""), "twice-1": ("4.0", "2 submissions bear"), "twice-2": ("3.0", "2 submissions bear"),
        "other-control": ("2.0", "'epochs' is not among"), "out-of-range": ("2.0", "from 0.001 to 10, not 11"),
        "boast": ("2.0", "records 10⁻⁹, but"), "junk": ("0.0", "'nan' is not a number"),
        "earlier": ("", "another version of the homework, so question 1 cannot"), "elsewhere": ("", "another homework"),
        "future": ("", "version 2"), "nameless": ("", "name or number"), "cut": ("", "damaged"),
        "essay.pdf": ("", "not a submission"), "deep": ("", "not a submission"), "huge": ("", "larger than"),
    }  # fmt: skip
    rows = graded()
    assert rows.keys() == expected.keys()
    for file, (score, flag) in expected.items():
        assert rows[file]["score"] == score and flag in rows[file]["flags"], file
    assert [rows["good"][key] for key in ("flags", "out_of", "q4", "q4_answer")] == ["", "4.0", "", "In words."]
    assert [rows["earlier"][f"q{n}"] for n in (1, 2, 3)] == ["", "1.0", "1.0"] and rows["junk"]["q4"] == "0.0"


def test_a_copied_number_fails(hand_in):
    for n in range(12):
        hand_in(f"copy-{n}", "Ada", student=f"Copier {n}")
    assert sum(float(row["q2"]) for row in graded().values()) <= 2


def test_a_course_sites_zip_is_read_with_its_folders_and_inner_zips(hand_in):
    with zipfile.ZipFile(inner := io.BytesIO(), "w") as own:
        own.writestr("work.json", json.dumps(hand_in("b", "Bo")))
    with zipfile.ZipFile("export.zip", "w") as export:
        export.writestr("Ada_17_assignsubmission_file/a.json", json.dumps(hand_in("a", "Ada")).encode("utf-8-sig"))
        export.writestr("bo_18.zip", inner.getvalue())
        export.writestr("__MACOSX/._a.json", "")
        export.writestr("cy_19.zip", "half a zip")
        export.writestr("di_20.json", "spoiled in transit")
    Path("export.zip").write_bytes(Path("export.zip").read_bytes().replace(b"spoiled", b"SPOILED"))
    assert {file: (row["score"], row["flags"][:17]) for file, row in graded("export.zip").items()} == {
        "Ada_17_assignsubmission_file/a.json": ("4.0", ""), "bo_18.zip/work.json": ("4.0", ""),
        "cy_19.zip": ("", "It cannot be read"), "di_20.json": ("", "It cannot be read"),
    }  # fmt: skip


def test_students_text_stays_text(hand_in, capsys):
    hand_in("<i>", "=1+1", parts={4: {"answer": "<b>bold</b>\n@SUM(A1) \ud800"}, 3: {"answer": "\x1b[2J"}})
    (row,) = graded().values()
    page = Path("class.html").read_text("utf-8")
    assert row["student"] == "'=1+1" and "\n'@SUM" in row["q4_answer"] and "\x1b" not in capsys.readouterr().out
    assert "&lt;b&gt;bold" in page and "<b>" not in page and "<i>" not in page and "Look for the factor" in page


def test_earlier_marks_are_neither_overwritten_nor_graded(hand_in, monkeypatch, capsys):
    hand_in("ada.json", "Ada")
    monkeypatch.chdir("class")
    assert main(["grade", "../steps.toml", "."]) == 0
    Path("grades.csv").write_text("marked by hand")
    assert main(["grade", "steps", "."]) == 0 and capsys.readouterr().out.count("1 file: 1 marked, 0 flagged") == 2
    assert Path("grades.csv").read_text() == "marked by hand" and "Ada" in Path("grades-2.csv").read_text("utf-8")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [(("step", "class"), "Did you mean 'steps'"), (("no.toml", "class"), "no such file"),
     (("steps", "no"), "Cannot read"), (("steps", "class"), "must hold from 1")],
)  # fmt: skip
def test_what_cannot_be_graded_is_refused(hand_in, capsys, arguments, message):
    assert main(["grade", *arguments]) == 2 and message in capsys.readouterr().err


def test_the_servers_limits_hold_in_grading(hand_in, homework_text):
    text = homework_text.replace("epochs = 150 }", "epochs = 1e9 }")
    Path("steps.toml").write_text(text, "utf-8")
    digests = [question.digest for question in read_lesson("steps", text.encode()).questions.values()]
    hand_in("a", "Ada", parts={1: {"question": digests[0]}})
    assert "units of work" in graded()["a"]["flags"]


def test_a_stored_submission_keeps_its_marks(hand_in):
    """A browser wrote the sample, so its recorded result also pins the student's data."""
    shutil.copy(SAMPLES / "submission-1.json", "class")
    (row,) = graded(homework="homework-steps").values()
    assert [row[key] for key in ("flags", "q1", "q2", "q3", "q4", "q5")] == ["", "1.0", "0.0", "0.0", "3.0", "0.0"]


@pytest.mark.parametrize("name", [name for name, lesson in library().lessons.items() if lesson.questions])
def test_a_built_in_homework_has_no_slips_and_every_kind_of_question(name, capsys):
    (file,) = BUILT_IN.glob(f"*-{name}.toml")
    assert main(["lessons", "check", str(file), "--students", "12"]) == 0, capsys.readouterr().out
    assert len({question.kind for question in library().lessons[name].questions.values()}) == 4


@pytest.mark.parametrize(
    ("old", "new", "status", "message"),
    [
        ("", "", 0, "Found 0 slips in 1 file"),
        ("1.8 / L", "2.1 / L", 1, "steps, part 1, for “student1”: The challenge's own solution fails at step = "),
        ("1.8 / L", "99 * L", 1, "must be from 0.001 to 10"),
        ("target = 1e-6", "target = 1e6", 1, "met before any control is moved"),
        ("2 / L", "1 / (n - 200)", 1, "part 2, for “student1”: 1 / (n - 200) has no finite value"),
        ("2 / L", "d", 0, "part 2: A neighbour's answer is right for 4 of 4"),
        ("epochs = 150", "epochs = 1e9", 1, "part 1, at step = 0.001: This needs"),
        ("2 / L", "2 / l", 1, "steps.toml: In part 2, answer: 'l'"),
    ],
)  # fmt: skip
def test_checking_names_each_slip_with_its_place(folder, homework_text, capsys, old, new, status, message):
    (folder / "steps.toml").write_text(homework_text.replace(old, new), "utf-8")
    assert main(["lessons", "check", str(folder), "--students", "5"]) == status
    assert message in capsys.readouterr().out


def test_checking_tries_a_lesson_at_every_value(folder, example, capsys):
    example = example.replace('"cosine" }', '"switch" }').replace("lam = 0", "lam = 0\nn = 60")
    example = example.replace('"noise"', '"d"').replace("[0, 0.1, 0.3, 1, 3]", "[1, 10, 100]")
    (folder / "wide.toml").write_text(example, "utf-8")
    assert main(["lessons", "check", str(folder)]) == 1
    assert "wide, part 1, at d = 100: “Cosine” cannot run" in capsys.readouterr().out
