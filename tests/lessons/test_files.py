"""Teachers' files."""

import contextlib
import json
import re
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as some

from benchmarks.serving import ROOT
from sgdlab.errors import InputError
from sgdlab.lessons import library, read_lesson
from sgdlab.lessons.claim import KINDS
from sgdlab.studies.comparison import compare
from sgdlab.ui.lessons.task import LessonTask

BUILT_IN = set(library().lessons)


def test_the_example_in_the_manual_runs_and_can_be_overturned(example):
    part = read_lesson("cosine", example.encode()).parts[0]
    tasks = [LessonTask(part, position) for position in (part.start, (0.0,))]
    for task in tasks:
        task.advance()
    assert [task.frame.verdicts[0].holds for task in tasks] == [True, False]


def test_the_manual_lists_every_lesson_and_kind():
    manual = "".join((ROOT / "docs" / page).read_text("utf-8") for page in ("lessons.md", "homework.md"))
    assert [name for name in (*library().lessons, *KINDS) if f"| `{name}` |" not in manual] == []


def test_new_edited_and_removed_files_show_at_once(folder, example):
    file = folder / "01-cosine.toml"
    file.write_text(example, "utf-8")
    assert set(library().lessons) - BUILT_IN == {"cosine"}
    file.write_text(example.replace("Cosine steps", "Fading steps"), "utf-8")
    assert library().lessons["cosine"].title == "Fading steps"
    file.unlink()
    assert set(library().lessons) == BUILT_IN


def test_a_lesson_joins_its_chapter_and_replaces_its_namesake(folder, example):
    (folder / "cosine.toml").write_text(f'chapter = "Gradient descent"\n{example}', "utf-8")
    (folder / "gradient.toml").write_text(example, "utf-8")
    found = library()
    assert list(found.lessons)[:4] == ["step-size", "conditioning", "cosine", "crossover"] and not found.faults
    assert [(one.name, one.title) for one in found.chapters["More lessons"]] == [("gradient", "Cosine steps")]


def test_a_file_from_a_windows_editor_is_the_same_lesson(example):
    assert read_lesson("a", example.replace("\n", "\r\n").encode("utf-8-sig")) == read_lesson("a", example.encode())


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("[[part]]", "[[part]", "not valid TOML"),
        ("[[part]]", "[part]", "Write [[part]], with double brackets"),
        ("[[part.claim]]", "[part.claim]", "Write [[part.claim]]"),
        ("[[part.claim]]", "[part.control]\n[[part.claim]]", "Write [[part.control]]"),
        ("Both runs", r"$\gamma$", "single quotes"),
        ("version = 2", "version = 3", "reads versions 1 to 2"),
        ("version = 2", "version = true", "reads versions 1 to 2"),
        ("question =", "questoin =", "Did you mean 'question'"),
        ('predict = "Which ends lower?"', "", "missing predict"),
        ("epochs = 10", "epochs = -1", "In part 1, settings: epochs = -1 is not allowed"),
        ("epochs = 10", "epochs = 0x" + "f" * 5000, "In part 1, settings"),
        ("epochs = 10", "epochs = " + "[" * 5000, "not valid TOML"),
        ("epochs = 10", "momentum = 0.5", "belongs to a method"),
        ('"cosine" }', '"cosin" }', "method 'Cosine': schedule = 'cosin' is unknown"),
        ('model = "ridge"', 'model = "network"', "no known minimum, and so no gap"),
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
    assert set(lessons) - BUILT_IN == {"good"}


def second_control(text):
    return "[[part.claim]]", f"[[part.control]]\n{text}\n[[part.claim]]"


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("Both runs", r"$\theta$", r"\theta is in double quotes"),
        ("The fading step", r"$\nabla f$", r"\nabla is in double quotes"),
        ("Which ends", r"$\frac12$", r"\frac is in double quotes"),
        (*second_control('setting = "noise"\nvalues = [1, 2]'), "Both controls move noise"),
        (*second_control('setting = "dataset"\nvalues = ["simulated", "diabetes"]'), "dataset = diabetes, noise = 0"),
    ],
)
def test_a_slip_is_refused_in_version_2_and_only_named_in_version_1(folder, example, old, new, message):
    (folder / "new.toml").write_text(example.replace(old, new), "utf-8")
    (folder / "old.toml").write_text(example.replace(old, new).replace("version = 2", ""), "utf-8")
    found = library()
    (fault,), (slip,) = found.faults, found.slips
    assert fault.startswith("new.toml: ") and message in fault
    assert slip.startswith("old: ") and message in slip and "old" in found.lessons


def test_what_only_looks_like_a_slip_is_none(example):
    example = example.replace("Both runs", r"$\\theta$\nnew line").replace("Fading lowers", "\tindented $\\theta$")
    example = example.replace('setting = "noise"', 'setting = "step_scale"\nmethods = ["Cosine"]').replace("[0, ", "[")
    example = example.replace(*second_control('setting = "step_scale"\nmethods = ["Constant"]\nvalues = [1, 2]'))
    part = read_lesson("fine", example.encode()).parts[0]
    assert [pin.method.step_scale for pin in part.experiment((3, 2)).compared] == [3, 2]


def test_a_version_1_file_gives_the_curves_of_the_first_release():
    sample = Path(__file__).parent / "samples" / "version-1.toml"
    lesson = read_lesson("old", sample.read_bytes())
    assert len(lesson.slips) == 3
    for row in json.loads(sample.with_suffix(".json").read_text("utf-8")):
        outcomes = compare(lesson.parts[row["part"] - 1].experiment(tuple(row["position"])), threads=1).outcomes
        for outcome, gaps in zip(outcomes, row["final_gaps"], strict=True):
            assert outcome.repeats.finals() == pytest.approx(gaps, rel=1e-6), row
    noise = lesson.parts[1]
    assert noise.experiment((2, "penguins")) == noise.experiment((1, "penguins"))


def test_a_method_may_have_any_name(example):
    """Even the one that the Playground would give to another of the methods."""
    part = read_lesson("names", example.replace('"Constant"', '"SGD, cosine"').encode()).parts[0]
    task = LessonTask(part, part.start, most_work=0)
    task.advance()
    assert task.frame.verdicts[0].evidence.startswith("“Cosine” ended lower than “SGD, cosine”")
    assert task.done and [frame is not None for frame in task.frames] == [False, False, False, True, False]


def test_faults_of_the_folder_hold_no_path(folder, example, monkeypatch):
    (folder / "folder.toml").mkdir()
    (folder / "1-momentum.toml").write_text(example, "utf-8")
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
    assert len(lessons) == len(BUILT_IN) + 100 and "first 100" in fault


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
        assert lesson in {lesson} and lesson.parts[0].experiment(lesson.parts[0].start)
