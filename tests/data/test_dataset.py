"""Arrays given directly."""

import numpy as np
import pandas as pd
import pytest

from sgdlab import Dataset, InputError, Problem

X = np.array([[1.0], [-2.0], [3.0]])
DAYS = np.array(["2020-01-01", "NaT", "2020-01-03"], "datetime64[D]")
MASK = [False, True, False]


@pytest.mark.parametrize("kind", [list, np.array, pd.Series])
@pytest.mark.parametrize(("high", "low"), [("+1", "-1"), ("10", "9"), ("1", "−1")])
def test_labels_that_are_numbers_keep_their_order(kind, high, low):
    assert Problem(Dataset(X, kind([high, low, high])), "logistic").w_star[0] > 0


@pytest.mark.parametrize(
    ("features", "targets"),
    [
        (np.ma.array(X, mask=MASK), [1, 2, 3]),
        (X, np.ma.array([1, 2, 3], mask=MASK)),
        (X, np.ma.array(["a", "b", "b"], mask=MASK)),
        (DAYS[:, None], [1, 2, 3]),
        (pd.DataFrame({"wait": DAYS - DAYS[0]}), [1, 2, 3]),
        (X, DAYS),
    ],
)
def test_missing_values_are_refused_however_they_are_marked(features, targets):
    with pytest.raises(InputError, match="at row 1"):
        Dataset(features, targets)


def test_a_mask_that_hides_nothing_does_no_harm():
    data = Dataset(np.ma.array(X), np.ma.array([1, 2, 3]))
    assert (type(data.X), type(data.y), data.y.tolist()) == (np.ndarray, np.ndarray, [1, 2, 3])
