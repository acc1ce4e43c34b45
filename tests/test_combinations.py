"""Every combination of features works, or is refused with a true reason.

SGDLAB_WALK_STEPS tries more of them, from SGDLAB_WALK_SEED on; SGDLAB_WALK_COMPILED=1 compiles their kernels.
"""

import json
import os
import re

import numpy as np
import pytest
from combinations import (
    FILES,
    assert_like_dense,
    assert_names_an_able_method,
    assert_sound,
    assert_true,
    assert_within_bounds,
    combination,
)

import sgdlab
from sgdlab.cli import main
from sgdlab.compiling import Kernel
from sgdlab.engine import lanes
from sgdlab.present import exports, pictures, report
from sgdlab.present.charts.results import charts_of
from sgdlab.present.formula import formula, objective
from sgdlab.settings import files, links

STEPS, FIRST = int(os.environ.get("SGDLAB_WALK_STEPS", "60")), int(os.environ.get("SGDLAB_WALK_SEED", "0"))
SEEDS = range(FIRST, FIRST + STEPS)


@pytest.fixture(autouse=True)
def uncompiled(monkeypatch):
    """Each new pair of model and method would take seconds to compile, so kernels run as the Python that they are."""

    def plain(kernel):
        function = np.errstate(all="ignore")(kernel._function)
        function.overloads = True  # as if it had been compiled
        return function

    if not os.environ.get("SGDLAB_WALK_COMPILED"):
        monkeypatch.setattr(Kernel, "compiled", property(plain))
        monkeypatch.setattr(lanes, "fits", lambda _: False)  # their vectors exist in compiled code only


def compared(experiment, table):
    """None where the target does not suit the model."""
    try:
        return sgdlab.compare(experiment, table, threads=1)
    except sgdlab.InputError as error:
        assert "class" in str(error) or "number" in str(error), error
        return None


@pytest.mark.parametrize("seed", SEEDS)
def test_in_python(seed):
    experiment, table = combination(seed)
    assert links.from_query(links.to_query(experiment)) == (experiment, {}, [])
    assert files.from_json(files.to_json(experiment).encode()) == experiment
    if not (comparison := compared(experiment, table)):
        return
    problem, settings = comparison.problem, experiment.problem
    for reason in comparison.unmeasurable.values():
        assert_true(reason, problem, settings)
    for _, method, repeats, refusal in comparison.outcomes:
        if refusal:
            assert_true(refusal, problem, settings, method)
            if refusal.startswith(f"{method.parts} needs"):
                assert_names_an_able_method(refusal, problem)
            continue
        assert all(formula(repeats.plan))
        if repeats.diverged:
            assert method.step or method.step_scale > 1 or method.momentum or not method.damped, "diverged on defaults"
            continue
        assert_sound(repeats.runs[0], comparison)
        if repeats.plan.full_batch and "gap" not in comparison.unmeasurable:
            assert_within_bounds(repeats.runs[0])
        if problem.data.sparse and not (method.step or method.step_scale > 1):
            assert_like_dense(repeats.runs[0], settings)

    def followed(changes):
        """Advice names only changes that can be made."""
        if not experiment.pins:
            assert not changes.keys() & experiment.settle(experiment.changed() | changes)[1].keys(), changes
        return str(changes)

    rows = report.rows(comparison)
    said = [
        *report.findings(comparison, rows, followed), *report.troubles(comparison, followed), objective(problem),
        *report.theorems(comparison), *(value for _, value, _ in report.constants(problem, comparison.plan)),
        *(cell for row in rows for cell in report.cells(row)),
    ]  # fmt: skip
    assert not [text for text in said if re.search(r"\b(nan|None)\b(?!})", text)]
    assert charts_of(comparison).figures
    if comparison.outcomes[0].repeats and (offered := pictures.offered(problem)):
        assert charts_of(comparison, picture=offered[seed % len(offered)]).figures
    assert len(exports.summary_table(comparison)) == len(rows)
    assert len(exports.curves_table(comparison)) or not any(outcome.repeats for outcome in comparison.outcomes)


@pytest.mark.parametrize("seed", SEEDS[2::3])
def test_a_sweep_agrees_with_a_single_run(seed):
    experiment, table = combination(seed)
    experiment = experiment.replace(repeats=1)
    if not (comparison := compared(experiment, table)) or not (runs := comparison.outcomes[0].repeats):
        return
    if comparison.problem.convex and "gap" in comparison.unmeasurable:
        return
    name = "step_scale" if experiment.method.parts.has_step and not experiment.method.step else "epochs"
    value = experiment.method.step_scale if name == "step_scale" else experiment.run.epochs
    swept = sgdlab.sweep(experiment, over={name: value * np.arange(1, 6)}, table=table, threads=1)
    final = np.inf if runs.diverged else runs.runs[0].metric(swept.grid.metric)[-1]
    assert swept.scores[0] == pytest.approx(final, rel=1e-6, abs=1e-12)


@pytest.mark.parametrize("seed", SEEDS[::3])
def test_the_command_line_agrees_with_python(seed, tmp_path, capsys):
    experiment, table = combination(seed)
    (saved := tmp_path / "experiment.json").write_text(files.to_json(experiment))
    command = ["run", str(saved)]
    if table:
        (tmp_path / table.name).write_bytes(FILES[table.name])
        command += ["--data", str(tmp_path / table.name)]
    comparison = compared(experiment, table)
    runs = comparison and comparison.outcomes[0].repeats
    assert main(command) == (0 if runs else 2)
    capsys.readouterr()
    if runs:
        assert main([*command, "--json"]) == 0
        printed = json.loads(capsys.readouterr().out)["methods"][0]["runs"][0]
        assert runs.diverged or printed["w"] == runs.runs[0].w.tolist()


@pytest.mark.parametrize("seed", SEEDS[1::6])
def test_on_the_pages(seed, open_app):
    experiment, table = combination(seed)
    pairs = links.to_pairs(experiment)
    query = {name: [value for other, value in pairs if other == name] for name, _ in pairs}
    for page in ("playground", "data", "landscape", "tune"):
        app = open_app(page, **query, **{"surface": "problem"} if page == "landscape" else {})
        if table and not app.exception:
            app.file_uploader[0].set_value((table.name, FILES[table.name], "text/plain")).run()
        assert not app.exception, (page, app.exception[0].value, app.exception[0].stack_trace)


def test_a_hinge_optimum_is_certified_in_a_small_ball_beside_an_uncentred_column(tmp_path):
    (path := tmp_path / "two.csv").write_bytes(FILES["two.csv"])
    data = sgdlab.load(path, standardize=False)
    assert sgdlab.Problem(data, "hinge", 0, l1=0.05, constraint="l1-ball", radius=0.05).gap_bound < 1e-10
