"""The reader deletes and shifts nothing on a guess, and the user has the last word."""

import io
import runpy

import numpy as np
import openpyxl
import pandas as pd
import pytest

import sgdlab
from sgdlab import InputError, interrupts
from sgdlab.cli import main
from sgdlab.data.files import read_table
from sgdlab.data.source import make_dataset
from sgdlab.errors import Doubt
from sgdlab.present.exports.script import to_python
from sgdlab.settings import ProblemSettings, links

RAW = {"model": "ridge", "standardize": False, "intercept": False}
NOISE = pd.DataFrame(np.random.default_rng(0).normal(size=(40, 3)).round(2), columns=["a", "b", "y"])
CODED = NOISE.assign(y=NOISE["y"].mask(NOISE.index % 10 == 3, -999))
PEOPLE = "name,age,height,y\nAda,31,165,0\nBo,45,180,1\nCy,28,172,0\nDi,52,158,1\nEd,36,177,0\n"


def table_of(content, **choices):
    text = content if isinstance(content, str) else content.to_csv(index=False)
    return read_table(text.encode(), "sample", settings=ProblemSettings(dataset="file", **choices))


def rows(content, **settings):
    """Read on defaults first, as `read_file` does before an experiment is known."""
    return make_dataset(ProblemSettings(dataset="file", **RAW | settings), 0, table_of(content))


def answers(content, message):
    with pytest.raises(Doubt, match=message) as caught:
        rows(content)
    return [settings for _, settings in caught.value.answers]


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ("size,rooms,price\n50,1,100,000\n57,2,103,721\n64,3,107,442\n", 2),
        ("name,price,y\nAda,$1,200.50,0.5\nBo,$3,400.25,1.5\n", 2),
        ("size,weight\n50,1,5\n57,2,25\n", 2),
        ("size price\n50 100 000\n57 103 721\n", 2),
        ("size,price\n50,900\n57,1,021\n64,1,442\n71,1,863\n", 3),
    ],
)
def test_a_number_cut_by_the_separator_is_refused_with_its_line(text, line):
    with pytest.raises(InputError, match=rf"Line {line} has \d cells"):
        table_of(text)


@pytest.mark.parametrize("text", ['"a","y"\n"1",50,100\n"2",57,103\n', "a\ty\n1\t50\t100\n2\t57\t103\n"])
def test_row_names_as_r_writes_them(text):
    data = rows(text)
    assert (data.X.tolist(), data.y.tolist()) == ([[50], [57]], [100, 103])


@pytest.mark.parametrize(
    ("foot", "kept"),
    [
        ("Max,41,183,1", 1),
        ("Max,52,183,1", 1),
        ("Min,41,158,0", 1),
        ("Average,30,170,1", 1),
        ("Total Recall,30,,1", 1),
        ("Max,41,183,1\nTotal,233,1035,3", 1),
        ("Total,192,852,2", 0),
        ("Mean,38.4,170.4,0.4\nMin,28,158,0\nMax,52,180,1", 0),
    ],
)
def test_a_last_row_is_a_summary_only_if_its_numbers_are(foot, kept):
    assert len(table_of(PEOPLE + foot).frame) == 5 + kept


@pytest.mark.parametrize(
    ("leading", "features"),
    [
        ({"X": np.arange(40) * 3 + 2}, ("a", "b")),
        ({"": np.arange(40), "X.1": np.arange(40), "X": np.arange(40)[::-1]}, ("a", "b")),
        ({"X": np.arange(40) % 5}, ("X", "a", "b")),
        ({"X": np.arange(40) / 4}, ("X", "a", "b")),
        ({"x": np.arange(40)}, ("x", "a", "b")),
        ({"t": np.arange(40) + 1, "X": np.arange(40)}, ("t", "X", "a", "b")),
    ],
)
def test_a_saved_index_is_known_by_its_name_and_place(leading, features):
    frame = pd.concat([pd.DataFrame(leading), NOISE], axis=1)
    data = rows(frame)
    assert data.feature_names == features
    assert ("a saved index" in " ".join(data.report)) == (features == ("a", "b"))
    assert "X" not in leading or "X" in rows(frame, numeric=("X",)).feature_names


def test_a_code_for_no_value_is_never_fitted_silently():
    missing, real = answers(CODED, r"Line 5 holds −999 in column 'y' \(4 rows")
    assert rows(CODED, **missing).y.tolist() == CODED["y"][CODED["y"] != -999].tolist()
    assert rows(CODED, **real).y.tolist() == CODED["y"].tolist()
    assert rows(CODED, target="b", features=("a",)).n == 40


@pytest.mark.parametrize(
    ("values", "doubted"),
    [
        ([18, 90, 999], True),
        ([0, 5000, -99], True),
        ([1, 5, -9999.9], True),
        ([1, 98, 99], False),
        ([5, 700, 999], False),
    ],
)
def test_codes_are_told_from_extreme_values(values, doubted):
    assert ("a" in table_of(pd.DataFrame({"a": values, "y": [1, 2, 4]})).doubts) == doubted


def test_one_code_after_another():
    frame = CODED.assign(a=NOISE["a"].mask(NOISE.index == 0, 9999))
    first = answers(frame, "−999")[0]
    with pytest.raises(Doubt, match="9999 in column 'a'") as caught:
        rows(frame, **first)
    assert rows(frame, **caught.value.answers[0][1]).n == 35


@pytest.mark.parametrize(
    ("text", "comma", "point"),
    [
        ("a\ty\n1\t996\n2\t1.033\n3\t1.070", [996, 1033, 1070], [996, 1.033, 1.07]),
        ("a;y\n1;5,126\n2;4,868", [5.126, 4.868], [5126, 4868]),
        ("a;y\n1;1.234\n2;2.345", [1234, 2345], [1.234, 2.345]),
    ],
)
def test_the_user_settles_a_doubtful_decimal_mark(text, comma, point):
    assert [rows(text, **answer).y.tolist() for answer in answers(text, "column 'y', which could be")] == [comma, point]


def test_a_word_among_a_few_numbers_makes_categories():
    data = rows(NOISE.assign(b=["0", "1", "2"] * 13 + ["3+"]))
    assert (data.n, data.feature_names) == (40, ("a", "b = 0", "b = 1", "b = 2", "b = 3+"))


def test_a_bound_among_measurements_is_a_doubt():
    frame = NOISE.assign(b=[*NOISE["b"][:39], "<0.1"])
    missing, categories, without = (rows(frame, **answer) for answer in answers(frame, "Line 41 holds '<0.1'"))
    assert (missing.X.shape, categories.n, without.X.shape) == ((39, 2), 40, (40, 1))


def test_mixed_currencies_can_be_left_out():
    text = "a,b,y\n$1,5,1\n€2,7,0"
    assert rows(text, **answers(text, "mixes currencies")[0]).feature_names == ("b",)


@pytest.mark.parametrize(
    ("labels", "count"),
    [("AA Aa aa aa", 3), ("AA Aa aa BB", 4), ("AaBb AABB aabb aabb", 3), ("Yes yes NO no", 2), ("m M f F", 2)],
)
def test_letter_case_separates_codes_but_not_words(labels, count):
    frame = NOISE.assign(b=labels.split() * 10)
    assert len(table_of(frame).classes("b")) == count
    assert set(table_of(frame, categorical=("b",)).classes("b")) == set(labels.split())


def test_the_positive_class_is_matched_exactly_first():
    data = rows(NOISE.assign(y=["AA", "Aa", "aa", "aa"] * 10), model="logistic", positive="Aa")
    assert data.y[:4].tolist() == [-1, 1, -1, -1]


def test_a_half_filled_last_column_is_the_target():
    table = table_of(NOISE.assign(y=NOISE["y"][:15]))
    assert (table.default_target, table.role("y")) == ("y", "number")
    assert table_of(NOISE.assign(check=pd.Series(["odd?"]))).default_target == "y"


@pytest.mark.parametrize("names", [["b", "a", "y"], ["c", "d", "z"]])
def test_a_second_table_with_other_columns_is_refused(names):
    with pytest.raises(InputError, match="Line 43 is a second header"):
        table_of(NOISE.to_csv(index=False) + "\n" + NOISE.to_csv(index=False, header=names))


@pytest.mark.parametrize(
    ("header", "names"),
    [
        (None, ("hours", "age", "mark")),
        (1, ("Study", "Class 4b", "Autumn")),
        (3, ("5.5", "21", "42")),
        (0, ("column 1", "column 2", "column 3")),
    ],
)
def test_the_header_line_in_text_and_in_a_workbook(header, names):
    cells = [["Study", "Class 4b", "Autumn"], ["hours", "age", "mark"], [5.5, 21, 42], [4.5, 20, 25], [6.5, 23, 17]]
    book, file = openpyxl.Workbook(), io.BytesIO()
    for row in cells:
        book.active.append(row)
    book.save(file)
    for content in file.getvalue(), pd.DataFrame(cells).to_csv(index=False, header=False).encode():
        table = read_table(content, "marks").read_as(ProblemSettings(dataset="file", header=header))
        assert (table.columns, table.frame.to_numpy().tolist()) == (names, cells[3 if header == 3 else 2 :])


def test_a_header_below_a_long_preamble():
    assert table_of("Some words; and more\n" * 100 + NOISE.to_csv(index=False), header=101).frame.shape == (40, 3)


def test_roles_and_reading_again():
    table = table_of(PEOPLE)
    assert [*map(table.role, table.columns)] == ["left out", "number", "number", "number"]
    assert table.read_as(ProblemSettings(dataset="file", target="age")) is table
    settings = ProblemSettings(dataset="file", categorical=("name", "Y"), left_out=("age",))
    assert [*map(table.read_as(settings).role, table.columns)] == ["category", "left out", "number", "category"]
    assert rows(PEOPLE, features=("age", "height"), left_out=("age",)).feature_names == ("height",)
    assert rows("1 1:5 2:3\n2 1:-1 2:4\n", missing=("-1",), left_out=("x2",)).X.sum() == 5


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"header": 30}, "header = 30 names a line that is empty"),
        ({"header": 6}, "no rows"),
        ({"numeric": ("agee",)}, "Did you mean 'age'"),
        ({"numeric": ("age",), "categorical": ("age",)}, "Both `numeric` and `categorical`"),
        ({"target": "y", "left_out": ("y",)}, "target 'y' is in `left_out`"),
    ],
)
def test_choices_that_cannot_hold(settings, message):
    with pytest.raises(InputError, match=message):
        rows(PEOPLE, **settings)


def test_a_data_frame_gives_the_same_rows_as_its_file(tmp_path):
    frame = CODED.assign(
        b=pd.array([1, None, 3, 4] * 10, "Int64"), kind=["u", "v", "w", None] * 10, ok=NOISE["a"] > 0,
        day=pd.date_range("2020-01-01", periods=40),
    ).sample(frac=1, random_state=0)  # fmt: skip
    frame.to_csv(tmp_path / "frame.csv", index=False)
    options = {"target": "y", "missing": -999, "categorical": "b", "features": ["a", "b", "kind", "ok", "day"]}
    given, read = (sgdlab.load(source, "ridge", **options) for source in (frame, tmp_path / "frame.csv"))
    assert given.feature_names == read.feature_names
    np.testing.assert_array_equal(np.c_[given.X, given.y], np.c_[read.X, read.y])
    with pytest.raises(InputError, match=r"use Dataset\(X, y\)"):
        sgdlab.load(np.eye(3))


def test_the_choices_reach_the_command_line_links_and_scripts(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    CODED.to_csv("coded.csv", index=False)
    command = ["run", "--data", "coded.csv", "--epochs", "1", "--algorithm", "gd"]
    assert main(command) == 2
    assert "missing = -999" in capsys.readouterr().err
    assert main([*command, "--missing", "-999,-99", "--left-out", "b"]) == 0
    assert "4 rows of 40" in "".join(capsys.readouterr())

    values = {"dataset": "file", "file": "coded.csv", "model": "ridge", "epochs": 1, "algorithm": "gd"}
    experiment = sgdlab.Experiment.of(values | {"missing": ["-999"], "header": 1, "left_out": ["b"]})
    assert links.from_pairs(links.to_pairs(experiment)).experiment == experiment
    (tmp_path / "script.py").write_text(to_python(experiment), "utf-8")
    for comparison in (
        runpy.run_path("script.py")["comparison"],
        sgdlab.compare(experiment, sgdlab.read_file("coded.csv")),
    ):
        assert comparison.problem.data.X.shape == (36, 1)


def test_a_long_read_can_be_abandoned():
    def give_up():
        raise TimeoutError

    with interrupts.watched_by(give_up), interrupts.interruptible(), pytest.raises(TimeoutError):
        table_of(NOISE)


def test_amounts_in_one_unit_are_numbers():
    data = rows(NOISE.assign(b=NOISE["b"].map("{} kg".format)))
    assert data.X[:, 1].tolist() == NOISE["b"].tolist() and "the unit 'kg'" in " ".join(data.report)
    mixed = [f"{i} {'kg' if i % 2 else 'lb'}" for i in range(40)]
    assert "Left out 'b'" in " ".join(rows(NOISE.assign(b=mixed)).report)
    assert rows(NOISE.assign(b=["3G", "4G", "5G", "4G"] * 10)).feature_names[1:] == ("b = 3G", "b = 4G", "b = 5G")
