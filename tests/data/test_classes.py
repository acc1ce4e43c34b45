"""Targets of three classes or more, from files, built-in sets and the simulator."""

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_digits, load_iris
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier

import sgdlab
from sgdlab import InputError
from sgdlab.data.files import read_table
from sgdlab.errors import Doubt
from sgdlab.problems.registry import MODELS
from sgdlab.settings.problem import DATASETS, SHAPES

IRIS = load_iris(as_frame=True)
NAMED = IRIS.data.assign(species=IRIS.target_names[IRIS.target])
RAW = {"standardize": False, "intercept": False}


def test_named_classes_open_as_softmax():
    for data in sgdlab.load(NAMED, **RAW), sgdlab.builtin("iris", **RAW):
        assert (data.model, data.y.tolist()) == ("softmax", NAMED["species"].tolist())
        np.testing.assert_array_equal(data.X, IRIS.data)
    assert read_table(NAMED.to_csv(index=False).encode(), "iris").suggested_model() == "softmax"


def test_one_class_against_the_rest_stays_available():
    built_in = sgdlab.builtin("iris", "logistic", positive_species="setosa")
    for data in sgdlab.load(NAMED, positive="setosa"), built_in:
        assert (data.model, (data.y > 0).tolist()) == ("logistic", (IRIS.target == 0).tolist())


def test_numbered_classes_stay_ridge_and_softmax_is_offered():
    assert read_table(IRIS.frame.to_csv(index=False).encode(), "iris").suggested_model() == "ridge"
    assert "3 whole values: if they name classes, set model = 'softmax'" in " ".join(
        sgdlab.load(IRIS.frame, "ridge").report
    )
    with pytest.raises(Doubt, match="3 classes") as caught:
        sgdlab.load(IRIS.frame)
    assert sgdlab.Problem(sgdlab.load(IRIS.frame, caught.value.answers[0][1]["model"])).classes == [0, 1, 2]


def test_measurements_are_not_fitted_as_classes():
    with pytest.raises(InputError, match=r"150 classes.*too many"):
        sgdlab.load(IRIS.data.assign(y=np.arange(150) / 7), "softmax")


def test_long_labels_that_start_alike_stay_apart():
    data = sgdlab.load(NAMED.assign(species="Iris " * 100 + NAMED["species"]))
    assert pd.factorize(data.y)[0].tolist() == IRIS.target.tolist() and data.y.itemsize < 200


@pytest.mark.parametrize("seed", range(5))
def test_every_class_keeps_a_training_row(seed):
    data = sgdlab.load(NAMED[49:101], holdout=0.8, seed=seed, **RAW)
    assert len(set(data.y)) == 3
    assert sorted(zip(np.r_[data.X, data.holdout.X][:, 2], [*data.y, *data.holdout.y], strict=True)) == sorted(
        NAMED[49:101].iloc[:, [2, 4]].itertuples(index=False, name=None)
    )


def test_a_network_follows_the_target_and_needs_no_constant_column():
    kinds = [sgdlab.load(frame, "network") for frame in (NAMED, IRIS.frame)]
    kinds.append(sgdlab.load(IRIS.frame, "network", categorical="target"))
    assert [(sgdlab.Problem(data).classifies, data.d) for data in kinds] == [(True, 4), (False, 4), (True, 4)]


def test_outliers_do_not_shift_the_intercept_of_a_robust_fit():
    x = np.random.default_rng(0).normal(size=400)
    frame = pd.DataFrame({"x": x, "y": 50 + 2 * x + 1e4 * (np.arange(400) < 20)})
    data = sgdlab.load(frame, "huber", standardize=False)
    assert sgdlab.Problem(data, lam=0).w_star[0] == pytest.approx(2, abs=0.05)


def test_all_ten_digits():
    data, (X, y) = sgdlab.builtin("digits", "softmax", **RAW), load_digits(return_X_y=True)
    np.testing.assert_array_equal(np.c_[data.X, data.y], np.c_[X, y])


@pytest.mark.parametrize("name", [name for name in DATASETS if name not in ("simulated", "file")])
def test_every_built_in_set_suits_every_model(name):
    for model, kind in MODELS.items():
        problem = sgdlab.Problem(sgdlab.builtin(name, model, holdout=0.2))
        assert problem.classifies == (name != "diabetes" if kind.classifies is None else kind.classifies)


@pytest.mark.parametrize("name", SHAPES)
def test_the_shapes_can_be_learnt_but_not_by_a_line(name):
    data = sgdlab.builtin(name, holdout=0.25)
    line, neighbours = (
        learner.fit(data.X, data.y).score(data.holdout.X, data.holdout.y)
        for learner in (LogisticRegression(), KNeighborsClassifier(3))
    )
    assert line < 0.93 and neighbours > 0.97


@pytest.mark.parametrize("classes", [3, 4, 10])
def test_simulated_classes_follow_their_true_weights(classes):
    data = sgdlab.simulate("softmax", n=3000, noise=0, classes=classes)
    np.testing.assert_array_equal(data.X, sgdlab.simulate(n=3000).X)
    np.testing.assert_array_equal(data.y, (data.X @ data.w_true.T).argmax(axis=1))
    np.testing.assert_allclose(data.w_true.sum(axis=0), 0, atol=1e-12)
    assert np.bincount(data.y.astype(int), minlength=classes).min() > 3000 / classes / 3


@pytest.mark.parametrize(("lone", "doubted"), [("setosa.", True), ("setsoa", True), ("sibirica", False)])
def test_a_label_that_may_be_misspelt_is_kept_apart_and_named(tmp_path, lone, doubted):
    species = ["setosa", "versicolor", "virginica"] * 5 + [lone]
    (path := tmp_path / "iris.csv").write_text("x,y\n" + "".join(f"{i / 2},{name}\n" for i, name in enumerate(species)))
    data = sgdlab.load(path)
    assert data.y.tolist() == species
    assert any(f"{lone!r}: it is kept apart from 'setosa'" in sentence for sentence in data.report) == doubted


def test_two_simulated_classes_have_true_weights_under_softmax():
    problem = sgdlab.Problem(sgdlab.simulate("softmax", n=50, d=4, noise=0, classes=2))
    np.testing.assert_array_equal(problem.predict(problem.data.w_true.ravel()), problem.data.y > 0)
