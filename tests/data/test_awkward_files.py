"""Files that were once misread, on their defaults and with the user's answers."""

import pytest

import sgdlab
from sgdlab.cli import main


@pytest.mark.parametrize(
    ("name", "model", "options", "n", "features"),
    [
        ("row_named_max.csv", "logistic", {}, 6, "age,height"),
        ("r_index_filtered.csv", "logistic", {}, 199, "a"),
        ("r_index_saved_twice.csv", "logistic", {}, 200, "a"),
        ("poly.csv", "ridge", {}, 21, "x,x2"),
        ("geno.csv", "ridge", {}, 200, "a,genotype = AA,genotype = Aa,genotype = aa"),
        ("kaggle_half.csv", "logistic", {}, 90, "a,b"),
        ("full_title_row.xlsx", "ridge", {}, 60, "hours,age"),
        ("weka.arff", "logistic", {}, 24, "length,petal width"),
        ("counts_first.svm", "logistic", {}, 30, "x1,x2,x3"),
        ("three_plus.csv", "logistic", {"features": ["Dependents"]}, 600, "0,1,2,3+"),
        ("concrete_999.csv", "ridge", {"missing": -999, "features": ["column 1"]}, 1019, "column 1"),
    ],
)
def test_the_right_rows_and_columns(shared, name, model, options, n, features):
    data = sgdlab.load(shared(f"inputs/{name}"), model, intercept=False, **options)
    assert (data.n, ",".join(data.feature_names).replace("Dependents = ", "")) == (n, features)


@pytest.mark.parametrize(
    ("name", "words", "answer"),
    [
        ("price_commas.csv", "Line 2 has 4 cells", None),
        ("two_tables.csv", "Line 53 is a second header", None),
        ("stray_cell.xlsx", "stray cells", None),
        ("concrete_999.csv", "−999 in column", "--missing=-999"),
        ("de_thousands_tab.tsv", "1.033 or 1033", "--decimal=comma"),
        ("three_decimals.csv", "5.126 or 5126", "--decimal=comma"),
    ],
)
def test_the_command_line_names_the_doubt_and_takes_the_answer(shared, capsys, name, words, answer):
    command = ["run", "--data", str(shared(f"inputs/{name}")), "--epochs", "1"]
    assert main(command) == 2
    assert words in capsys.readouterr().err
    assert answer is None or main([*command, answer]) == 0


@pytest.mark.parametrize(("lam", "slope"), [(0, 0.8919), (None, 0.8916)])
def test_the_slope_of_weight_on_height(shared, lam, slope):
    data = sgdlab.load(shared("inputs/height_weight.csv"), "ridge", standardize=False)
    assert sgdlab.Problem(data, lam=lam).w_star[0] == pytest.approx(slope, abs=5e-5)
