import io

import numpy as np
import plotly.graph_objects as go
import pytest
from scipy import sparse
from sklearn.datasets import dump_svmlight_file, load_diabetes
from sklearn.preprocessing import scale

from sgdlab.data.files import read_table
from sgdlab.jobs.cache import Cache
from sgdlab.present import diagnosis_report as findings
from sgdlab.present.charts import data as charts
from sgdlab.problems.registry import MODELS
from sgdlab.settings import ProblemSettings
from sgdlab.studies.diagnosis import MOST_CORRELATED, DiagnosisTask

FIGURES = [draw for name, draw in vars(charts).items() if name.endswith("_figure")]


def diagnose(table=None, **settings):
    return DiagnosisTask(ProblemSettings(**settings), 0, table).result()


def kappa(X, lam):
    return ((X**2).sum(axis=1).max() + lam) / (np.linalg.eigvalsh(X.T @ X / len(X))[0] + lam)


@pytest.mark.parametrize("model", ["ridge", "logistic"])
def test_findings_agree_with_numpy(model):
    found = diagnose(model=model, n=5000, d=6, row_spread=1.0)
    X, y, lam = found.problem.X, found.problem.y, found.problem.lam
    chances = 1 / (1 + np.exp(-X @ found.problem.w_star))
    curvatures = chances * (1 - chances) if model == "logistic" else np.ones(5000)
    assert found.spectrum.values == pytest.approx(np.linalg.eigvalsh(X.T * curvatures @ X / 5000)[::-1] + lam)
    assert found.correlations == pytest.approx(np.corrcoef(X.T))
    assert found.smoothness.counts.sum() == found.targets[1].sum() == 5000
    assert found.smoothness.edges[-1] == pytest.approx(
        (X**2).sum(axis=1).max() / (4 if model == "logistic" else 1) + lam
    )
    assert model == "ridge" or found.targets.training.tolist() == [(y < 0).sum(), (y > 0).sum()]


@pytest.mark.parametrize("standardize", [True, False, None])
def test_standardising_is_compared_both_ways(standardize):
    X = load_diabetes(scaled=False).data
    found = diagnose(dataset="diabetes", model="ridge", lam=0.1, standardize=standardize)
    automatic = scale(X)
    automatic[:, 1] = X[:, 1] - X[:, 1].mean()  # sex is an indicator
    expected = {False: X - X.mean(axis=0), None: automatic, True: scale(X)}
    kappas = {choice: side.kappa for choice, side in found.standardising.items()}
    assert kappas == pytest.approx({choice: kappa(rows, 0.1) for choice, rows in expected.items()})
    assert "divides κ" in findings.on_standardising(found)


def test_a_libsvm_file_is_said_to_keep_its_scales():
    table = read_table(b"1 1:0.5 2:30\n-1 1:0.25\n1 2:70\n-1 1:0.75 2:10\n", "rows.svm")
    found = diagnose(table, dataset="file", lam=1, intercept=False)
    assert found.standardising[None].L_max == found.standardising[False].L_max == 70**2 / 4 + 1
    assert "Automatic keeps the features' own scales" in findings.on_standardising(found)


@pytest.mark.parametrize(
    ("sizes", "words"),
    [
        ([1] * 10, "Every row has the same"),
        ([1] * 9 + [1.05], "within 10% of the mean"),
        ([1] * 8 + [4, 4], "2 rows set the step for all: their Lᵢ, the largest, is 4× the mean"),
        ([1] * 9 + [9], "One row sets the step for all: the largest Lᵢ is 9× the mean"),
    ],
)
def test_a_worst_row_is_blamed_only_if_there_is_one(sizes, words):
    rows = "".join(f"{(-1) ** i} {i % 3 + 1}:{size}\n" for i, size in enumerate(sizes))
    found = diagnose(read_table(rows.encode(), "rows.svm"), dataset="file", lam=0, intercept=False)
    assert words in findings.on_worst_row(found)


def test_the_class_balance_counts_the_rows_that_the_report_counts():
    found = diagnose(dataset="breast-cancer", holdout=0.3)
    training, held_out = charts.targets_figure(found)["data"]
    assert (training["y"].sum(), held_out["y"].sum()) == (398, 171)
    assert (training["y"] + held_out["y"]).tolist() == [357, 212]
    for label in held_out["text"]:
        assert f"({label.split()[0]} rows)" in " ".join(found.problem.data.report)


def test_standardising_simulated_columns():
    found = diagnose(model="ridge", n=100, d=5, column_spread=3, lam=0.1)
    X = found.problem.X
    assert [side.kappa for side in found.standardising.values()] == pytest.approx([kappa(X, 0.1), kappa(scale(X), 0.1)])


def test_a_rare_column_is_named_as_the_cause_of_l_max():
    rows = "".join(f"{i % 7},{int(i == 5)},3,{i % 11}\n" for i in range(1000))
    table = read_table(f"plain,rare,same,y\n{rows}".encode(), "rare.csv")
    found = diagnose(table, dataset="file", model="ridge", features=("plain", "rare", "same"), standardize=True)
    assert "comes from 'rare'" in findings.on_worst_row(found)
    assert found.standardising[True].L_max == pytest.approx(1000, rel=0.01)
    assert "multiplies κ" in findings.on_standardising(found)
    assert np.isnan(found.correlations).all(axis=0).tolist() == [False, False, True]


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize(
    "settings",
    [
        {"n": 10, "d": 1},
        {"n": 4, "d": 120, "lam": 0},
        {"n": 50, "d": 5, "row_spread": 2, "column_spread": 6, "lam": 0},
        {"n": 50, "d": 5, "lam": 1e12, "spectrum": "1/k^2"},
        {"dataset": "iris", "lam": 0},
        {"dataset": "moons"},
        {"dataset": "penguins", "holdout": 0.9, "standardize": False},
    ],
    ids=str,
)
def test_hard_problems_give_valid_bounded_figures(model, settings):
    found = diagnose(model=model, **settings)
    for draw in FIGURES:
        go.Figure(draw(found))
    assert len(found.correlations) == min(found.problem.d, MOST_CORRELATED)
    if not found.problem.lam and model in ("ridge", "logistic"):
        assert np.count_nonzero(found.spectrum.values) == np.linalg.matrix_rank(found.problem.X)
    assert "nan" not in findings.on_standardising(found) + findings.on_worst_row(found)


def test_the_work_pauses_and_is_done_once():
    cache, settings = Cache(10**7), ProblemSettings(n=50, d=3)
    task = DiagnosisTask(settings, 0, None, cache)
    task.advance(0)
    assert 0 < task.progress < 1
    task.advance()
    assert DiagnosisTask(settings, 0, None, cache).done
    assert not DiagnosisTask(settings.replace(lam=1), 0, None, cache).done


def sparse_table(X):
    dump_svmlight_file(X, np.arange(X.shape[0]) % 2, file := io.BytesIO(), zero_based=False)
    return read_table(file.getvalue(), "rows.svm")


def test_sparse_rows_give_the_findings_of_dense_ones():
    X = sparse.random_array((200, 12), density=0.2, rng=0, format="csr")
    dense = read_table(sparse_table(X).frame.to_csv(index=False).encode(), "rows.csv")
    found, same = (diagnose(table, dataset="file", standardize=False) for table in (sparse_table(X), dense))
    assert found.problem.data.sparse and not same.problem.data.sparse
    assert found.spectrum.values == pytest.approx(same.spectrum.values)
    assert found.correlations == pytest.approx(same.correlations, nan_ok=True)
    assert found.standardising[True] == pytest.approx(same.standardising[True])
    assert findings.on_worst_row(found) == findings.on_worst_row(same)


def test_a_wide_problem_shows_its_largest_eigenvalues_and_weights(monkeypatch):
    monkeypatch.setattr("sgdlab.studies.diagnosis.MOST_IN_A_HESSIAN", 100)
    found = diagnose(sparse_table(sparse.random_array((150, 9000), density=0.005, rng=0, format="csr")), dataset="file")
    X, w = found.problem.X.toarray(), found.problem.w_star
    assert found.spectrum.values == pytest.approx(np.linalg.svdvals(X)[:20] ** 2 / 150, rel=1e-5)
    assert np.sort(np.abs(charts.weights_figure(found)["data"][1]["y"])) == pytest.approx(np.sort(np.abs(w))[-1000:])
    assert "not compared" in findings.on_standardising(found)
    for draw in FIGURES:
        go.Figure(draw(found))


def test_each_class_has_its_bar_and_its_row_of_weights():
    found = diagnose(dataset="penguins", model="softmax")
    (bars,), (weights,) = (draw(found)["data"] for draw in (charts.targets_figure, charts.weights_figure))
    assert dict(zip(bars["x"], bars["y"], strict=True)) == {"Adelie": 146, "Chinstrap": 68, "Gentoo": 119}
    assert weights["y"] == bars["x"] and weights["z"].ravel().tolist() == found.problem.w_star.tolist()
