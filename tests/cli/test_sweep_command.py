import json

import pandas as pd
import pytest

import sgdlab
from sgdlab.cli import main

SMALL = ["sweep", "--n", "50", "--d", "3", "--epochs", "3"]


def test_the_file_and_the_json_equal_the_python_result(tmp_path, capsys):
    out = tmp_path / "sweep.csv"
    over = ["--over", "step-scale=0.01:1:3", "--over", "average_from=off,0.5"]
    assert main([*SMALL, *over, "--repeats", "2", "--json", "--out", str(out)]) == 0
    values = {"step_scale": [0.01, 0.1, 1], "average_from": [None, 0.5]}
    expected = sgdlab.sweep(sgdlab.Experiment(), over=values, n=50, d=3, epochs=3, repeats=2)
    document = json.loads(capsys.readouterr().out)
    assert (document["over"], document["best"]["values"]) == (values, expected.best.values)
    assert list(pd.read_csv(out, dtype=str).gap.map(float)) == list(expected.by_seed.ravel())


def test_the_summary_lists_each_value_and_the_best(capsys):
    assert main([*SMALL, "--over", "batch", "--score", "holdout_loss"]) == 0
    printed = capsys.readouterr().out
    assert "Best: Batch size = " in printed and "Held-out loss" in printed and "cannot run" in printed


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("", "Name one setting"),
        ("--over batch --over batch", "two different"),
        ("--over batsh", "Did you mean 'batch'"),
        ("--over batch=1:", "not understood"),
        ("--over batch=8:2", "start lower"),
        ("--over lam=none:1", "not understood"),
        ("--over momentum=0:1:5:log", "cannot start at 0"),
        ("--over momentum --momentum 0.5", "both swept and given"),
        ("--over step --step-scale 2", "both swept and given"),
        ("--over momentum --algorithm adam", "cannot be swept"),
    ],
)
def test_mistakes_are_explained(flags, message, capsys):
    assert main([*SMALL, *flags.split()]) == 2
    assert message in capsys.readouterr().err
