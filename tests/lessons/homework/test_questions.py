"""Questions: how they are read, what each student gets, and what is right."""

import contextlib
import hashlib
import math
import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as some

from sgdlab.errors import InputError
from sgdlab.lessons import library, read_lesson
from sgdlab.lessons.homework.formula import Formula
from sgdlab.lessons.homework.marking import mark
from sgdlab.lessons.homework.submission import Answer, read_number
from sgdlab.lessons.library import read_folder
from sgdlab.studies.comparison import compare
from sgdlab.wording import number


def questions(text):
    return read_lesson("steps", text.encode()).questions


def runs(question, student):
    family = question.family_of(student)
    return family.named(compare(family.experiment(family.start), threads=1))


def test_case_and_spacing_leave_a_students_data_alone(homework_text):
    question = questions(homework_text)[1]
    spellings = ["Zoë Strauß", " zoë  STRAUSS\u200b", "Zoe\u0308\u00a0Strauß", "ＺＯËstrauss"]
    assert len({question.family_of(name) for name in spellings}) == 1
    families = [question.family_of(f"s{n}") for n in range(100)]
    assert len(set(families)) == 100 and {family.settings["corr"] for family in families} == {0.3, 0.5, 0.7, 0.8}


def test_the_seed_is_as_the_formats_page_gives_it(homework_text):
    seed, place = (int(hashlib.sha256(f"0 {use} ada".encode()).hexdigest()[:8], 16) for use in ("seed", "vary"))
    given = questions(homework_text)[1].family_of("Ada").settings
    assert (given["seed"], given["corr"]) == (seed, [0.3, 0.5, 0.7, 0.8][place % 4])
    assert questions(homework_text.replace("n = 200", "seed = 1, n = 200"))[1].family_of("Ada").settings["seed"] != seed


def test_a_number_is_marked_against_the_students_own_hessian(homework_text):
    question = questions(homework_text)[2]
    own = runs(question, "Ada")
    limit = 2 / np.linalg.eigvalsh(own.problem.X.T @ own.problem.X / 200 + np.eye(10) / math.sqrt(200))[-1]
    marks = [mark(question, Answer(str(limit * factor)), own).right for factor in (0.97, 0.99, 1.01, 1.03)]
    assert marks == [False, True, True, False] and not mark(question, Answer(), own).right


def test_formulas_read_the_curves_and_the_minimiser(homework_text):
    own = runs(questions(homework_text)[1], "Ada")
    run = own.outcomes[0].repeats.runs[0]
    for text, value in {
        'gap("GD")': run.gap[-1],
        'epochs_to("GD", 0.999 * objective("GD"))': run.epochs_to(0.999 * run.objective[-1]),
        "objective() - f_star + n": 200,
        "-2^2 + sqrt(d - 1) / 2": -2.5,
    }.items():
        assert Formula.read(text, ["GD"])(own) == pytest.approx(value)
    for text in ("1 / 0", "(-1)^0.5", "9^9^9", 'epochs_to("GD", 1e-99)'):
        with pytest.raises(InputError, match="no finite value"):
            Formula.read(text, ["GD"])(own)


@pytest.mark.parametrize("text", ["open('x')", "L.real", "[1]", "lambda: 1", "'1'", "1 +", "", "1" * 301, "-" * 299])
def test_a_formula_is_arithmetic_only(text):
    with pytest.raises(InputError):
        Formula.read(text, ["GD"])


@pytest.mark.parametrize(
    ("typed", "value"),
    [("0,25", 0.25), ("0,125", 0.125), (" 1 / 4", 0.25), ("4,190", 4190), ("−2.5E-3", -0.0025), ("3x10^-2", 0.03),
     ("10^(-3)", 0.001), ("110", 110)],
)  # fmt: skip
def test_numbers_are_read_as_people_type_them(typed, value):
    assert read_number(typed) == pytest.approx(value)


@settings(max_examples=200, deadline=None, derandomize=True, database=None)
@given(some.floats(-1e200, 1e200, allow_subnormal=False), some.text("0123456789.,/^e×⁻³- na", max_size=8))
def test_any_number_that_the_page_shows_can_be_typed_back(value, junk):
    assert read_number(number(value)) == pytest.approx(value, rel=0.006, abs=0)
    with contextlib.suppress(InputError):
        assert math.isfinite(read_number(junk))


def test_the_digest_follows_the_question_and_not_its_answer(homework_text):
    def digests(*change):
        return [question.digest for question in questions(homework_text.replace(*change)).values()]

    same = digests("", "")
    for change in [("2 / L", "3 / L"), ("1.8 / L", "1 / L"), ('right = "The steepest"', 'right = "The flattest"')]:
        assert digests(*change) == same
    for change in [("target = 1e-6", "target = 1e-7"), ("0.001, 10", "0.001, 9"), ("Reach a", "Get a")]:
        assert [a == b for a, b in zip(digests(*change), same, strict=True)] == [False, True, True, True]


@pytest.mark.parametrize(
    ("old", "new", "message", "private"),
    [
        ("version = 2", "", "needs version = 2", False),
        ('"2 / L"', '"2 / Lmax"', "part 2, answer: 'Lmax' is not understood", True),
        ('"2 / L"', "'gap(\"G\")'", "Did you mean 'GD'", True),
        ('right = "The steepest"', 'right = "The steep"', "Did you mean 'The steepest'", True),
        (', right = "The steepest"', "", "either the right choice, or claims", True),
        ("{ step = ", "{ momentum = ", "'momentum' does not belong", True),
        ("Look for", r"\beta", "double quotes", True),
        ('"written",', '"written", feedback = true,', "'feedback' does not belong", True),
        ("[0.001, 10]", "[10, 0.001]", "the lower first", False),
        ("{ corr = [0.3,", "{ n = [3, 4], corr = [0.3,", "n is also set", False),
        ("{ corr = [0.3,", "{ seed = [3, 4], corr = [0.3,", "comes from their name", False),
        ("{ corr = [0.3,", "{ momentum = [0, 1], corr = [0.3,", "belongs to a method", False),
        ("{ corr = [0.3,", "{ corr = [3,", "corr = 3 is not allowed", False),
    ],
)
def test_a_fault_is_named_to_the_teacher_and_gives_no_answer_away(folder, homework_text, old, new, message, private):
    assert old in homework_text
    (folder / "steps.toml").write_text(homework_text.replace(old, new), "utf-8")
    (for_teacher,), (on_page,) = read_folder(folder, private=True).faults, library().faults
    assert message in for_teacher and (message not in on_page) == private == ("lessons check" in on_page)


VALUES = ["1", "-1", "nan", "true", '""', '"none"', "[]", "[[]]", "[1, 2]", "[{}, {}]", "{}", "{ a = 1 }", "1979-05-27"]


@settings(max_examples=200, deadline=None, derandomize=True, database=None)
@given(some.data())
def test_any_value_in_any_place_loads_or_is_an_input_error(homework_text, data):
    found = data.draw(some.sampled_from(list(re.finditer(r'(?<== )("[^"]*"|\[.*?\]|[\w.-]+)', homework_text))))
    edited = homework_text[: found.start()] + data.draw(some.sampled_from(VALUES)) + homework_text[found.end() :]
    with contextlib.suppress(InputError):
        assert len(set(questions(edited).values())) == 4
