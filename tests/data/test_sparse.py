"""LIBSVM files and SciPy matrices stay sparse, and give the rows that their dense forms give."""

import io
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.datasets import dump_svmlight_file, load_svmlight_file
from sklearn.linear_model import Ridge

import sgdlab
from sgdlab import InputError
from sgdlab.arrays import dense
from sgdlab.data.files import ReadLimits, read_table
from sgdlab.data.source import make_dataset
from sgdlab.settings import ProblemSettings

RNG = np.random.default_rng(0)
X = RNG.integers(-3, 4, (60, 8)) * (RNG.random((60, 8)) < 0.25) * 0.5
X[5], X[0, -1] = 0, 1
Y = RNG.integers(1, 4, 60).astype(float)
FRAME = pd.DataFrame(X, columns=[f"x{j + 1}" for j in range(8)]).assign(label=Y)
WIDE = sparse.random_array((3000, 40_000), density=2e-4, rng=0, format="csr")


def libsvm(X, y):
    dump_svmlight_file(X, y, file := io.BytesIO(), zero_based=False)
    return file.getvalue()


def rows(content, limits=None, **settings):
    table = read_table(content, "rows", limits or ReadLimits())
    return make_dataset(ProblemSettings(dataset="file", **settings), 0, table)


@pytest.mark.parametrize(
    "options",
    [
        {"positive": "2"},
        {"positive": "2", "holdout": 0.3},
        {"positive": "1", "intercept": False, "features": ("x7", "x2")},
        {"positive": "3", "missing": ("-1.5",), "holdout": 0.2, "left_out": ("x4",)},
        {"positive": "3", "categorical": ("x8", "label")},
        {"model": "ridge", "intercept": False, "target": "x3"},
    ],
    ids=str,
)
def test_sparse_rows_equal_dense_ones(options):
    expected = sgdlab.load(FRAME, standardize=False, **options)
    for data in rows(libsvm(X, Y), **options), sgdlab.load((sparse.coo_matrix(X), Y), **options):
        assert data.sparse and data.intercept == expected.intercept == ("intercept" not in options)
        assert sorted(data.feature_names) == sorted(expected.feature_names)
        places = [data.feature_names.index(name) for name in expected.feature_names]
        for part, same in zip(*(filter(None, (rows, rows.holdout)) for rows in (data, expected)), strict=True):
            np.testing.assert_array_equal(np.c_[dense(part.X)[:, places], part.y], np.c_[same.X, same.y])


def test_sorting_keeps_rows_sparse_and_with_their_targets():
    data, order = rows(libsvm(X, Y), model="ridge", intercept=False, sort_rows=True), np.argsort(Y, kind="stable")
    np.testing.assert_array_equal(np.c_[data.X.toarray(), data.y], np.c_[X, Y][order])


@pytest.mark.parametrize("model", ["logistic", "ridge"])
def test_a_wide_file_takes_memory_by_its_nonzeros(model):
    content = libsvm(WIDE, np.arange(3000) % 2)
    rows(b"1 1:1\n0 2:1\n")  # imports take memory too
    tracemalloc.start()
    try:
        data = rows(content, ReadLimits(columns=2000, cells=30_000), model=model, holdout=0.2, sort_rows=True)
        assert tracemalloc.get_traced_memory()[1] < 20e6  # dense, it takes 960 MB
    finally:
        tracemalloc.stop()
    assert data.intercept and data.entries + data.holdout.entries == WIDE.nnz + 3000
    assert ("takes the penalty" in " ".join(data.report)) == (model == "ridge")


def test_ridge_on_a_small_file_keeps_its_unpenalised_intercept_and_says_what_that_took():
    data = rows(libsvm(X, Y), model="ridge")
    np.testing.assert_allclose(sgdlab.Problem(data, lam=0.5).w_star, Ridge(alpha=30).fit(X, Y).coef_, atol=1e-12)
    assert "Wrote out the zeros" in " ".join(data.report)


def test_standardising_is_refused_where_the_zeros_would_not_fit():
    with pytest.raises(InputError, match=r"zeros filled in by standardising.*on automatic"):
        rows(libsvm(WIDE, np.arange(3000) % 2), standardize=True)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"1 1:1\n0 1:2 3:1e999\n", "Line 2 holds inf in column 'x3'"),
        (b"1 1:1\n\n0\n1 4:1 2:1 4:1\n0 1:1 1:1\n", "Line 4 gives the same index twice"),
    ],
)
def test_faults_are_named_by_their_line(content, message):
    with pytest.raises(InputError, match=message):
        rows(content)


def test_news20_is_read_as_scikit_learn_reads_it(shared):
    path = shared("data/news20.bz2")
    data, (expected, labels) = sgdlab.load(path, positive=3, intercept=False), load_svmlight_file(str(path))
    assert data.X.shape == (15_935, 62_061) and (expected != data.X).nnz == 0
    np.testing.assert_array_equal(data.y > 0, labels == 3)
