import runpy

import pytest
from numpy.testing import assert_allclose

import sgdlab
from sgdlab import Method, Problem, simulate
from sgdlab.engine.plan import Plan
from sgdlab.methods.algorithm import Generated
from sgdlab.methods.registry import ALGORITHMS
from sgdlab.present import source
from sgdlab.problems.needs import unmet
from sgdlab.settings import RunSettings
from sgdlab.settings.method import SEARCHES

DATA = simulate("ridge", n=30, d=4)
PROBLEMS = [Problem(DATA, l1=0.1), Problem(DATA, constraint="l1-ball"), Problem(DATA)]
METHODS = [
    *(Method(name) for name, algorithm in ALGORITHMS.items() if isinstance(algorithm, Generated)),
    *(Method("gd", search) for search in SEARCHES),
    Method("gd", momentum=0.5, momentum_form="nesterov", step_scale=0.5),
    Method("fista", restart=True),
    Method("lbfgs", memory=2),
]


@pytest.mark.parametrize("method", METHODS, ids=lambda method: method.label)
def test_the_copied_code_is_an_optimiser_that_passes_its_check(method, tmp_path, capsys):
    problem = next(one for one in PROBLEMS if not unmet(one, (*method.parts.needs, *method.shape.needs)))
    code = source.to_copy(Plan(problem, method, RunSettings()))
    (tmp_path / "mine.py").write_text(code, encoding="utf-8")
    names = runpy.run_path(str(tmp_path / "mine.py"), run_name="__main__")
    (mine,) = (value for name, value in names.items() if name.startswith("my_"))
    assert "agree at all" in capsys.readouterr().out or "tuned to this problem" in code
    assert sgdlab.check(mine, against=method, problem=problem).ok
    ours, theirs = (sgdlab.solve(problem, one).estimates[:3] for one in (mine, method))
    assert_allclose(ours, theirs, atol=1e-14)
    assert "Floats" not in code and "Any" not in code


def test_the_page_offers_the_code_of_generators_only(open_app):
    app = open_app(algorithm="fista", n="30", d="3")
    app.session_state["fold-code"] = True
    assert "def my_fista(" in app.run().code[0].value
    assert not [fold for fold in open_app(algorithm="saga", n="30", d="3").expander if "code" in fold.label]
