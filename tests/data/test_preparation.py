"""From a file or a built-in set to training rows."""

import gzip
import hashlib
import io
import subprocess
import sys
import tracemalloc
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from sklearn.datasets import load_breast_cancer, load_diabetes, load_digits
from sklearn.preprocessing import StandardScaler

import sgdlab
from sgdlab import InputError
from sgdlab.data.files import ReadLimits, read_file, read_table
from sgdlab.data.source import make_dataset
from sgdlab.settings import ProblemSettings

RAW = {"standardize": False, "intercept": False}
PETS = b"""\
,id,born,name,kind,weight,legs,tame
0,71,2020-01-02,Ash,cat,4.5,4,yes
1,13,2021-03-04,Bo,dog,20,4,Yes
2,55,2019-05-06,Cy,hen,2,4,no
3,28,2018-07-08,Di,cat,?,4,no
4,90,2022-09-10,Ed,dog,31,4,yes
5,42,1970-01-11,Flo,hen,1.5,4,no
"""


@pytest.fixture
def load(tmp_path):
    def load(content, *arguments, **options):
        (tmp_path / "data.txt").write_bytes(content)
        return sgdlab.load(tmp_path / "data.txt", *arguments, **options)

    return load


def test_default_columns_and_their_report(load):
    data = load(PETS, **RAW)
    assert data.feature_names == ("kind = cat", "kind = dog", "kind = hen", "weight", "legs")
    assert data.X[:, :4].tolist() == [[1, 0, 0, 4.5], [0, 1, 0, 20], [0, 0, 1, 2], [0, 1, 0, 31], [0, 0, 1, 1.5]]
    assert data.y.tolist() == [1, 1, -1, 1, -1]
    for words in ("'unnamed 1'", "'id'", "'born'", "'name'", "1 row of 6", "line 5", "+1 for 'yes'", "encoded 'kind'"):
        assert words in " ".join(data.report)


FRAME = pd.DataFrame(np.random.default_rng(0).normal(size=(30, 3)), columns=["a", "b", "y"])


def saved_again(frame):
    return pd.read_csv(io.StringIO(frame.to_csv()))


@pytest.mark.parametrize(
    "frame",
    [FRAME[FRAME["a"] > 0], FRAME.sort_values("y"), pd.concat([FRAME] * 3), saved_again(saved_again(FRAME))],
    ids=["filtered", "sorted", "stacked", "saved three times"],
)
def test_an_index_saved_by_pandas_is_no_feature(load, frame):
    data = load(frame.to_csv().encode(), "ridge", **RAW)
    np.testing.assert_allclose(data.X, frame[["a", "b"]])
    assert "Left out 'unnamed 1'" in " ".join(data.report)


@pytest.mark.parametrize(
    ("name", "used"),
    [
        *((name, False) for name in ("Serial No.", "S.No", "Sample code number", "EmployeeNumber", "customerid")),
        *((name, True) for name in ("paid", "Reynolds number", "casino", "samples")),
    ],
)
def test_identifiers_are_told_from_amounts_by_name(load, name, used):
    content = FRAME.assign(b=np.arange(30) * 7 % 30 + 100).rename(columns={"b": name}).to_csv(index=False)
    assert load(content.encode(), "ridge").feature_names == ("a", name)[: 1 + used]


def test_chosen_columns_and_one_class_against_the_rest(load):
    data = load(PETS, target="Kind", features=["born", "id", "tame"], positive="CAT", **RAW)
    assert data.y.tolist() == [1, -1, -1, 1, -1, -1]
    assert data.X[-1].tolist() == [10, 42, 0]


def test_table_offers_choices_and_cannot_be_changed():
    table = read_table(PETS, "pets.csv")
    assert table.digest == hashlib.sha256(PETS).hexdigest()[:16]
    assert (table.default_target, table.default_features("weight")) == ("tame", ("kind", "legs", "tame"))
    assert (table.classes("kind"), table.classes("legs")) == (("cat", "dog", "hen"), ("4",))
    assert (table.suggested_model("tame"), table.suggested_model("weight")) == ("logistic", "ridge")
    frame = table.frame
    frame.loc[2, "weight"] = 0
    assert table.frame.loc[2, "weight"] == 4.5


@pytest.mark.parametrize("labels", [("0", "1"), ("1", "2"), ("9", "10"), ("-1", "+1"), ("No", "yes"), ("-", "+")])
def test_the_larger_label_is_positive(load, labels):
    content = "x,y\n" + "".join(f"{x},{labels[x > 0]}\n" for x in (3, -2, 5, -4))
    assert load(content.encode()).y.tolist() == [1, -1, 1, -1]


@pytest.mark.parametrize("model", ["ridge", "logistic"])
def test_scaling_comes_from_the_training_rows(load, model):
    rng = np.random.default_rng(1)
    values = np.c_[rng.normal(5, [1, 1e6], (40, 2)), np.full(40, 0.1), rng.integers(0, 2, 40)]
    content = pd.DataFrame(values, columns=list("abcy")).to_csv(index=False).encode()
    raw, data = load(content, model, holdout=0.25, **RAW), load(content, model, holdout=0.25)
    assert (data.n, data.holdout.n, data.model) == (30, 10, model)
    assert sorted([*raw.X[:, 0], *raw.holdout.X[:, 0]]) == sorted(values[:, 0])
    scaler = StandardScaler().fit(raw.X)
    for part, raw_part in (data, raw), (data.holdout, raw.holdout):
        np.testing.assert_allclose(part.X[:, :3], scaler.transform(raw_part.X), atol=1e-12)
        np.testing.assert_allclose(part.y, raw_part.y - raw.y.mean() * (model == "ridge"))
        assert part.X[:, 3:].tolist() == [[1.0] if model == "logistic" else []] * part.n
    assert not np.array_equal(raw.X, load(content, model, holdout=0.25, seed=1, **RAW).X)


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (PETS, {"model": "logistic", "target": "kind"}, r"3 classes \('cat', 'dog', 'hen'\)"),
        (PETS, {"target": "legs"}, "only one class"),
        (PETS, {"target": "wieght"}, "Did you mean 'weight'"),
        (PETS, {"positive": "maybe"}, "no class 'maybe'"),
        (PETS, {"model": "ridge"}, "holds text"),
        (PETS, {"features": ["tame"]}, "both the target and a feature"),
        (PETS, {"holdout": 0.8}, "Only one class is left"),
        (b"a,y\n1,0\n-inf,1\n", {}, "Line 3 holds -inf in column 'a'"),
        (b"a,b,y\n1,,0\n,2,1\n", {}, "Every row has a missing value"),
        (b"id,y\n7,0\n9,1\n", {}, "No column is left"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refusals(load, content, options, message):
    with pytest.raises(InputError, match=message):
        load(content, **options)


def test_unreadable_paths(tmp_path):
    for path in tmp_path / "absent.csv", tmp_path:
        with pytest.raises(InputError, match="Cannot read"):
            sgdlab.load(path)


def sheet_with(place):
    book, file = openpyxl.Workbook(), io.BytesIO()
    book.active["A1"] = book.active[place] = 1
    book.save(file)
    return file.getvalue()


@pytest.mark.parametrize(
    ("content", "limits", "message"),
    [
        (PETS, {"bytes": 100}, "limit of 100 bytes"),
        (PETS, {"rows": 5}, "6 rows"),
        (PETS, {"columns": 7}, "8 columns"),
        (PETS, {"cells": 47}, "48 cells"),
        (gzip.compress(b"1,2\n" * 10_000_000), {"bytes": 100_000}, "Once decompressed"),
        (sheet_with("B2"), {"bytes": 8000}, "Once decompressed"),
        (sheet_with("CV100000"), {"cells": 100_000}, "cells, above"),
        (b"1 1:1\n-1 4000000000:1\n", {}, "columns, above"),
        (b"1 1:1 1000:1\n" * 5000, {"cells": 9000}, "10,000 nonzeros"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_limits_refuse_before_memory_is_taken(content, limits, message):
    tracemalloc.start()
    try:
        with pytest.raises(InputError, match=message):
            read_table(content, "big", ReadLimits(**limits))
        assert tracemalloc.get_traced_memory()[1] < 5_000_000
    finally:
        tracemalloc.stop()


def test_a_table_at_its_limits_loads_until_one_hot_columns_exceed_them():
    table = read_table(PETS, "pets.csv", ReadLimits(len(PETS), rows=6, columns=8, cells=48))
    assert make_dataset(ProblemSettings(dataset="file"), 0, table).n == 5
    with pytest.raises(InputError, match=r"After one-hot.*leave out 'name'"):
        make_dataset(ProblemSettings(dataset="file", features=("name", "kind")), 0, table)


def test_settings_ask_for_their_own_file_and_never_open_it(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("pets.csv").write_bytes(PETS)
    table = read_file("pets.csv")
    settings = ProblemSettings(dataset="file", file="pets.csv", digest=table.digest, sort_rows=True)
    assert make_dataset(settings, 0, table).y.tolist() == [-1, -1, 1, 1, 1]
    for other in None, read_table(PETS + b"\n", "other.csv"):
        with pytest.raises(InputError, match=r"'pets\.csv'"):
            make_dataset(settings, 0, other)


def test_simulated_rows_need_no_pandas():
    script = (
        "import sys; from sgdlab.data.source import make_dataset, ProblemSettings;"
        "make_dataset(ProblemSettings(), 0);"
        "sys.exit(bool({'pandas', 'sklearn', 'pyarrow'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


@pytest.mark.parametrize("model", ["ridge", "logistic"])
@pytest.mark.parametrize(("name", "n"), [("breast-cancer", 569), ("diabetes", 442), ("digits", 357), ("penguins", 333)])
def test_every_built_in_set_suits_both_models(name, n, model):
    data = sgdlab.builtin(name, model)
    assert (data.n, data.model, len(data.feature_names)) == (n, model, data.d)
    assert "through" in data.credit and "The target" in " ".join(data.report)
    assert set(data.y) == {-1, 1} if model == "logistic" else data.y.mean() == pytest.approx(0, abs=1e-9)
    np.testing.assert_array_equal(data.X, make_dataset(ProblemSettings(dataset=name, model=model), 0).X)


def test_built_in_sets_match_their_sources():
    X, y = load_breast_cancer(return_X_y=True)
    data = sgdlab.builtin("breast-cancer", **RAW)
    np.testing.assert_array_equal(np.c_[data.X, data.y], np.c_[X, 1 - 2 * y])
    X, y = load_diabetes(return_X_y=True, scaled=False)
    np.testing.assert_array_equal(sgdlab.builtin("diabetes", **RAW).y, y)
    np.testing.assert_array_equal(sgdlab.builtin("diabetes", "logistic").y > 0, y > np.median(y))
    X, y = load_digits(return_X_y=True)
    data = sgdlab.builtin("digits", negative_digit=7, positive_digit=1, **RAW)
    np.testing.assert_array_equal(data.X[data.y > 0], X[y == 1])
    with pytest.raises(InputError, match="two different digits"):
        sgdlab.builtin("digits", negative_digit=8)
    with pytest.raises(InputError, match="Did you mean 'penguins'"):
        sgdlab.builtin("pinguins")


@pytest.mark.parametrize(
    ("name", "model", "options", "shape", "f_star", "L_max", "t_star"),
    [
        ("heart_scale", "logistic", RAW, (270, 13), 0.443119176904, 2.762828121, 184),
        ("mushrooms", "logistic", RAW, (8124, 112), 0.155508057694, 5.261094687, 1900),
        ("concrete.csv", "ridge", RAW, (1030, 8), 53.641304729, 2151725.031, 644_700),
        ("concrete.csv", "ridge", {}, (1030, 8), 57.575030687, 41.617946, 2724),
    ],
)
def test_public_files_give_their_known_constants(shared, name, model, options, shape, f_star, L_max, t_star):
    data = sgdlab.load(shared(f"data/{name}"), model, **options)
    problem = sgdlab.Problem(data, model)
    assert (data.X.shape, problem.t_star) == (shape, t_star)
    assert problem.f_star == pytest.approx(f_star, rel=1e-10)
    assert problem.L_max == pytest.approx(L_max, rel=1e-7)


def test_a_lone_counting_feature_is_kept(load):
    content = "x,y\n" + "".join(f"{x},{x * x}\n" for x in range(1, 9))
    assert load(content.encode(), "ridge", **RAW).X[:, 0].tolist() == list(range(1, 9))
