"""Links and experiment files are stored data. The samples must never be regenerated to make a test pass."""

import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import sgdlab
from sgdlab import Experiment, InputError, Method, Pin
from sgdlab.data.files import read_file
from sgdlab.settings import OPENING, SETTINGS, files, links
from sgdlab.settings.sweep import SweepSettings

SAMPLES = Path(__file__).parent / "samples"
DOCS = (Path(__file__).parents[3] / "docs" / "formats.md").read_text()
HEAD = '{"format": "sgdlab-experiment", "version": 1'
FINAL_GAPS = {
    "simulated": [
        [1.468740983680582e-4, 2.4897262594268833e-4, 9.424363206529324e-4],
        [0.03670558377021488],
        [0.004687515525717793, 0.055253290259693166, 0.006408262929658758],
    ],
    "own-file": [[0.0010125212045443684]],
    "version-2": [[3833.4567852252594], [10049.79328775341], [190923224.4764058]],
}
#: Every 40th gap, counted from the end, as the last release that wrote version 1 gave them.
GAPS_OF_VERSION_1 = json.loads((SAMPLES / "gaps-of-version-1.json").read_text())


def sample(name):
    return files.from_json((SAMPLES / f"{name}.json").read_bytes())


@pytest.mark.parametrize("name", FINAL_GAPS)
def test_samples_still_open_and_give_their_results(name):
    link = links.from_query((SAMPLES / f"{name}.link").read_text().strip())
    assert (link.experiment, link.ignored) == (sample(name), [])
    outcomes = sgdlab.compare(sample(name), read_file(SAMPLES / "cars.csv")).outcomes
    for outcome, gaps in zip(outcomes, FINAL_GAPS[name], strict=True):
        assert outcome.repeats.finals() == pytest.approx(gaps, rel=1e-7)


@pytest.mark.parametrize("name", GAPS_OF_VERSION_1)
def test_version_1_keeps_its_curves_where_a_default_has_changed(name):
    experiment, link = sample(name), links.from_query((SAMPLES / f"{name}.link").read_text().strip())
    assert (link.experiment, link.ignored) == (experiment, [])
    assert links.from_query(links.to_query(experiment)).experiment == experiment
    assert files.from_json(files.to_json(experiment)) == experiment
    outcomes = sgdlab.compare(experiment, read_file(SAMPLES / "rare.svm")).outcomes
    for outcome, gaps in zip(outcomes, GAPS_OF_VERSION_1[name], strict=True):
        assert outcome.repeats.runs[0].gap[::-40][::-1] == pytest.approx(gaps, rel=1e-7)


def test_a_tune_link_of_version_1_keeps_its_sweep():
    query = (
        "dataset=penguins&algorithm=sps&epochs=2&sweep_x=lam&sweep_x_from=0&sweep_x_to=1&sweep_x_count=3"
        "&sweep_y=step_scale&sweep_y_count=2"
    )
    old, new = (links.from_query(version + query, [SweepSettings]) for version in ("v=1&", ""))
    over = SweepSettings.of(old.page_values).over
    assert (old.ignored, over["lam"], SweepSettings.of(new.page_values).over["lam"]) == ([], (0, 0.5, 1), (0, 1e-6, 1))
    scores = [0.39428371542, 0.53786158993, 0.019128033854, 0.69126995540, 0.0053832147745, 0.93033768755]
    assert sgdlab.sweep(old.experiment, over=over).scores.ravel() == pytest.approx(scores, rel=1e-7)


@pytest.mark.parametrize("version", ["", "v=2&"])
def test_a_link_without_a_version_takes_todays_defaults(version):
    link = links.from_query(version + "dataset=digits&algorithm=sps&pin=algorithm%3Dsag%26sampling%3Dcyclic")
    pins = (Pin(Method("sag", sampling="cyclic")),)
    assert link.experiment == Experiment.of({"dataset": "digits", "algorithm": "sps"}, pins)


def test_the_file_sample_is_plain_gradient_descent_on_its_columns():
    experiment = sample("own-file").replace(holdout=0)
    cars = pd.read_csv(SAMPLES / "cars.csv")
    X = pd.get_dummies(cars[["weight", "origin"]]).to_numpy(float)
    X, y, w = (X - X.mean(0)) / X.std(0), cars["mpg"] - cars["mpg"].mean(), np.zeros(4)
    H = X.T @ X / 30 + np.eye(4) / np.sqrt(30)
    for _ in range(5):
        w -= (H @ w - X.T @ y / 30) / np.linalg.eigvalsh(H)[-1]
    assert sgdlab.compare(experiment, read_file(SAMPLES / "cars.csv")).outcomes[0].repeats.runs[0].w == pytest.approx(w)


def test_the_defaults_of_each_version_open_as_todays():
    assert sample("defaults") == sample("defaults-2") == Experiment()
    assert links.from_query("").experiment == Experiment.of(
        {"schedule": "switch", "average_from": 0.75}, (Pin(Method()), Pin(Method(algorithm="gd")))
    )


def test_the_docs_list_every_default_and_their_examples_work():
    assert [name for name, kind in SETTINGS.items() if f"`{name}={kind.write(kind.default)}`" not in DOCS] == []
    examples = dict(reversed(re.findall(r"```(\w+)\n(.*?)\n```", DOCS, re.DOTALL)))  # the first in each language
    link = links.from_query(examples["text"].removeprefix("/"))
    assert link.ignored == []
    assert link.experiment.pins == files.from_json(examples["json"]).pins == (Pin(Method("gd"), "Baseline"),)
    exec(examples["python"], {})


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.text(max_size=80), st.lists(st.text(min_size=1), max_size=3), st.floats(0, 1), st.floats(0, 1e12))
def test_what_is_saved_opens_unchanged(name, features, momentum, lam):
    values = {"dataset": "file", "target": name, "features": features, "lam": lam}
    experiment = Experiment.of(values, (Pin(Method(momentum=momentum), name),))
    assert files.from_json(files.to_json(experiment).encode()) == experiment
    assert links.from_query(links.to_query(experiment)).experiment == experiment


def test_every_setting_is_written_out():
    saved = json.loads(files.to_json(OPENING))
    assert [name for part in ("problem", "method", "run", "view") for name in saved[part]] == list(SETTINGS)
    assert list(saved["pins"][1]["method"]) == list(Method.declared())


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_by_a_windows_editor_opens(encoding):
    assert files.from_json(files.to_json(OPENING).replace("\n", "\r\n").encode(encoding)) == OPENING


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("", "line 1, column 1"),
        ("[1]", "not an experiment"),
        (b"\xff\x00\xfa", "cannot be read"),
        pytest.param("[" * 100_000, "cannot be read", id="deep"),
        pytest.param(" " * 2**21, "larger than", id="large"),
        ('{"format": "sgdlab-experiment", "version": 3}', "has version 3"),
        ('{"format": "sgdlab-experiment"}', 'lacks "version"'),
        (HEAD + ', "metod": {}}', "Did you mean 'method'"),
        (HEAD + ', "method": {"momentun": 1}}', "Did you mean 'momentum'"),
        (HEAD + ', "method": {"momentum": NaN}}', "momentum = nan"),
        (HEAD + ', "method": {"batch": 1, "batch": 2}}', "'batch' twice"),
        (HEAD + ', "run": []}', "write an object"),
        (HEAD + ', "pins": {}}', "write a list"),
        (HEAD + ', "pins": [{"name": "\\ud800"}]}', "cannot be read"),
        (HEAD + ', "pins": [{}, {"method": {"algorithm": "gd", "batch": 2}}]}', "In pin 2: batch = 2 does not apply"),
        (HEAD + ', "pins": [{}, {}, {}, {}, {}, {}, {}, {}, {}]}', "at most 8"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(content, words):
    with pytest.raises(InputError, match=words):
        files.from_json(content)


def test_a_value_of_any_type_opens_or_is_refused():
    for part, entries in json.loads(files.to_json(Experiment())).items():
        for name in entries if isinstance(entries, dict) else ():
            for value in (None, True, -1, 10**400, float("inf"), "x", [], [[]], {"a": 1}):
                document = json.dumps({"format": files.FORMAT, "version": 2, part: {name: value}})
                try:
                    assert files.from_json(document).values()[name] in (value, ())
                except InputError as error:
                    assert name in str(error)
