"""Teachers' files."""

import contextlib
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as some
from serving import ROOT

from sgdlab.errors import InputError
from sgdlab.lessons import LessonTask, library, read_lesson
from sgdlab.lessons.lesson import KINDS


def test_the_example_in_the_manual_runs_and_can_be_overturned(example):
    part = read_lesson("cosine", example.encode()).parts[0]
    tasks = [LessonTask(part, position) for position in (part.start, (0.0,))]
    for task in tasks:
        task.advance()
    assert [task.verdicts[0].holds for task in tasks] == [True, False]


def test_the_manual_lists_every_lesson_and_kind():
    manual = (ROOT / "docs" / "lessons.md").read_text("utf-8")
    assert [name for name in (*library().lessons, *KINDS) if f"| `{name}` |" not in manual] == []


def test_new_edited_and_removed_files_show_at_once(folder, example):
    file = folder / "01-cosine.toml"
    file.write_text(example, "utf-8")
    assert list(library().lessons)[14:] == ["cosine"]
    file.write_text(example.replace("Cosine steps", "Fading steps"), "utf-8")
    assert library().lessons["cosine"].title == "Fading steps"
    file.unlink()
    assert len(library().lessons) == 14


def test_a_file_from_a_windows_editor_is_the_same_lesson(example):
    assert read_lesson("a", example.replace("\n", "\r\n").encode("utf-8-sig")) == read_lesson("a", example.encode())


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("[[part]]", "[[part]", "not valid TOML"),
        ("[[part]]", "[part]", "part must be a list"),
        ("question =", "questoin =", "Did you mean 'question'"),
        ('predict = "Which ends lower?"', "", "missing predict"),
        ("epochs = 10", "epochs = -1", "In part 1, settings: epochs = -1 is not allowed"),
        ("epochs = 10", "epochs = 0x" + "f" * 5000, "In part 1, settings"),
        ("epochs = 10", "epochs = " + "[" * 5000, "not valid TOML"),
        ("epochs = 10", "momentum = 0.5", "belongs to a method"),
        ('"cosine" }', '"cosin" }', "method 'Cosine': schedule = 'cosin' is unknown"),
        ("start = 1", "start = 2", "not among the values"),
        ("0.3, 1, 3]", "0.1, 1, 3]", "the same"),
        ('setting = "noise"', 'setting = "file"', "not a setting that a control can move"),
        ('setting = "noise"', 'setting = "noise"\nmethods = ["Cosine"]', "shared by all"),
        ("epochs = 10", 'dataset = "diabetes"', "control 1: noise = 0.0 does not apply"),
        ('other = "Constant"', 'other = "Konstant"', "Did you mean 'Constant'"),
        ('other = "Constant"', "", "claim 1: Add the missing other"),
        ('kind = "lower"', 'kind = "judge"', "kind = 'judge' is unknown"),
        ('kind = "lower"', 'kind = "lower"\nslope = 1', "'slope' does not belong"),
        ('kind = "lower"', 'kind = "lower"\nmetric = "holdout_loss"', "use gap, distance"),
        ('choice = "Cosine"', "", "each of the choices but one"),
        ("Fading lowers", "x" * 70_000, "limit of 64 KB"),
    ],
    ids=lambda text: text[:20],
)
def test_a_faulty_file_is_named_and_breaks_nothing_else(folder, example, old, new, message):
    assert old in example
    (folder / "bad.toml").write_text(example.replace(old, new), "utf-8")
    (folder / "good.toml").write_text(example, "utf-8")
    lessons, (fault,) = library()
    assert fault.startswith("bad.toml: ") and message in fault and str(folder) not in fault
    assert list(lessons)[14:] == ["good"]


def test_faults_of_the_folder_hold_no_path(folder, example, monkeypatch):
    (folder / "folder.toml").mkdir()
    (folder / "momentum.toml").write_text(example, "utf-8")
    (folder / "notepad.toml.txt").write_text(example, "utf-8")
    (folder / "wide.toml").write_text(example, "utf-16")
    (folder / "._hidden.toml").write_bytes(b"\0")
    faults = library().faults
    monkeypatch.setenv("SGDLAB_LESSONS", str(folder / "absent"))
    faults += library().faults
    expected = ["not an ordinary file", "Another lesson", "added .txt", "save it as UTF-8", "SGDLAB_LESSONS"]
    assert all(words in fault and "/" not in fault for words, fault in zip(expected, faults, strict=True))


def test_the_number_of_files_is_limited(folder, example):
    for number in range(101):
        (folder / f"lesson{number}.toml").write_text(example, "utf-8")
    lessons, (fault,) = library()
    assert len(lessons) == 114 and "first 100" in fault


VALUES = [
    "1",
    "-1",
    "nan",
    "true",
    '""',
    '"none"',
    '"file"',
    "[]",
    "[[]]",
    "[1, 2]",
    "[{}, {}]",
    "{}",
    "{ a = 1 }",
    "1979-05-27",
]


@settings(max_examples=300, deadline=None, derandomize=True, database=None)
@given(some.data())
def test_any_value_in_any_place_loads_or_is_an_input_error(example, data):
    line = data.draw(some.sampled_from(re.findall(r"(?m)^[\w\"]+ = [^'\n]+$", example)))
    edited = example.replace(line, f"{line.partition(' = ')[0]} = {data.draw(some.sampled_from(VALUES))}")
    with contextlib.suppress(InputError):
        lesson = read_lesson("edited", edited.encode())
        assert lesson in {lesson} and lesson.parts[0].frames(lesson.parts[0].start)
