import re
from xml.etree import ElementTree

import nbclient
import nbformat
import pytest
from students import my_newton, my_sgd

import sgdlab
from benchmarks.serving import ROOT


def test_the_first_lab_runs_in_a_real_kernel():
    notebook = nbformat.read(ROOT / "examples" / "first-lab.ipynb", 4)
    slip = "@sgdlab.optimizer\ndef bad(f, w):\n    yield w - f.gradient(w).T[:, None]\nprint(sgdlab.check(bad, my_sgd))"
    notebook.cells.append(nbformat.v4.new_code_cell(slip))
    nbclient.NotebookClient(notebook, timeout=300, startup_timeout=300).execute()
    *results, printed = [output for cell in notebook.cells for output in cell.get("outputs", ())]
    problem, gradient, sgd, run, attempt, mended, race = (result.data["text/html"] for result in results)
    assert "L_max" in problem and "<svg" in run and "Final gap" in run
    assert all("✓" in report for report in (gradient, sgd, mended))
    assert "✗" in attempt and "from t = 0, not from 1" in attempt
    assert race.count("<polyline") == 4 and "“SAGA” reached the optimum" in race
    assert "at line 3 (`yield w - f.gradient(w).T[:, None]`)" in printed.text


RIDGE = sgdlab.Problem(sgdlab.simulate("ridge", n=30, d=3))
SEPARABLE = sgdlab.Problem(sgdlab.Dataset([[1.0], [-1.0]], [1, 0]), lam=0)
NAMED = sgdlab.Experiment.of({"n": 30, "d": 3}, (sgdlab.Pin(my_newton, "<script>$x$"),))


@pytest.mark.parametrize(
    ("result", "words"),
    [
        (lambda: sgdlab.solve(RIDGE, my_sgd(step=50)), r"diverged in epoch 1: .* Set step=5\.0\."),
        (lambda: sgdlab.solve(RIDGE, my_sgd(step=1e-7)), "its steps are too short"),
        (lambda: sgdlab.solve(RIDGE, my_newton), "converged"),
        (lambda: sgdlab.solve(SEPARABLE), "Final objective"),
        (lambda: SEPARABLE, "no minimiser"),
        (lambda: sgdlab.repeat(RIDGE, repeats=3), "3 finished"),
        (lambda: sgdlab.compare(NAMED), r"<script>\$x\$"),
    ],
)
def test_a_display_is_well_formed_and_says_what_happened(result, words):
    shown = result()._repr_html_()
    page = ElementTree.fromstring(f"<div>{shown}</div>")
    assert re.search(words, "".join(page.itertext()))
    assert page.find(".//script") is None and not re.search(r"\b(nan|inf)\b", shown)
