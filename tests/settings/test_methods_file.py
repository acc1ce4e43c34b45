import json
import runpy
import shlex
import shutil
import sys
from pathlib import Path

import pytest
from manual import examples
from playwright.sync_api import expect

import sgdlab
from benchmarks import serving
from sgdlab.cli import main
from sgdlab.methods.registry import OFFERED
from sgdlab.present.exports import to_python
from sgdlab.settings import files, links, sweep
from sgdlab.settings.methods_file import MethodsFile

SMALL = ["--methods", "mine.py", "--n", "40", "--d", "3", "--epochs", "6"]
PROBLEM = sgdlab.Problem(sgdlab.simulate(n=40, d=3))


@pytest.fixture(autouse=True)
def file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(MethodsFile, "current", None)
    monkeypatch.setattr(sys, "path", [*sys.path])
    yield Path(shutil.copy(serving.ROOT / "examples" / "my_methods.py", "mine.py"))
    OFFERED.clear()
    sweep.offer({})


def edit(file, old, new):
    assert old in file.read_text()
    file.write_text(file.read_text().replace(old, new))


def test_run_takes_its_optimisers_with_their_flags(capsys):
    flags = ["--algorithm", "my_svrg", "--inner", "20", "--pin", "algorithm=my_momentum&beta=0.5"]
    assert main(["run", *SMALL, *flags, "--json", "--out", "saved.json"]) == 0
    current, pin = json.loads(capsys.readouterr().out)["methods"]
    mine = runpy.run_path("mine.py")
    assert current["final_gap"] == sgdlab.solve(PROBLEM, mine["my_svrg"](inner=20), 6).gap[-1]
    assert pin["final_gap"] == sgdlab.solve(PROBLEM, mine["my_momentum"](beta=0.5), 6).gap[-1]
    assert "yield" not in Path("saved.json").read_text()
    assert main(["run", "saved.json", "--methods=mine.py"]) == 0
    assert "my_svrg, inner 20" in capsys.readouterr().out
    exec(to_python(files.from_json(Path("saved.json").read_text())), {})
    assert f"{current['final_gap']:.5f}"[:-1] in capsys.readouterr().out
    OFFERED.clear()
    assert main(["run", "saved.json"]) == 2
    assert "--methods" in capsys.readouterr().err


@pytest.mark.parametrize("line", "".join(examples("docs/own-optimiser.md", "sh")).splitlines())
def test_the_documented_commands_run(line, monkeypatch):
    monkeypatch.chdir(serving.ROOT)
    assert main(shlex.split(line)[1:]) == 0


def test_sweep_varies_its_settings(capsys):
    assert main(["sweep", *SMALL, "--over", "beta=0,0.9", "--over", "step=0.001,0.01", "--json"]) == 0
    best = json.loads(capsys.readouterr().out)["best"]
    mine = runpy.run_path("mine.py")["my_momentum"]
    gaps = {(b, s): sgdlab.solve(PROBLEM, mine(beta=b, step=s), 6).gap[-1] for b in (0, 0.9) for s in (0.001, 0.01)}
    assert best["score"] == gaps[best["values"]["beta"], best["values"]["step"]] == min(gaps.values())


@pytest.mark.parametrize(
    ("old", "new", "flags", "words"),
    [
        (
            "while True:\n        anchor",
            "while True\n        anchor",
            [],
            "line 19 of mine.py (`while True`): expected ':'",
        ),
        ("import numpy as np", "import nunpy as np", [], "line 3 of mine.py (`import nunpy as np`): ModuleNotFound"),
        ("import numpy as np", "", [], "line 10 of mine.py (`velocity = np.zeros_like(w)`), in step 1: NameError"),
        ("@sgdlab.optimizer", "", [], "has no optimiser"),
        ("inner", "out", [], "its own flag --out"),
        ("inner", "inner", ["--inner", "5"], "--inner belongs to my_svrg"),
        ("inner", "inner", ["--methods", "none.py"], "Cannot read 'none.py'"),
    ],
)
def test_an_error_is_shown_with_its_line(file, capsys, old, new, flags, words):
    edit(file, old, new)
    assert main(["run", *SMALL, *flags]) == 2
    assert words in capsys.readouterr().err


def test_a_name_that_a_built_in_method_has_leaves_that_one_alone(file):
    edit(file, "my_momentum", "sgd")
    MethodsFile("mine.py")
    assert links.from_query("algorithm=sgd").experiment.method == sgdlab.Method()
    mine = links.from_query("algorithm=my-sgd&beta=0.5").experiment
    assert mine.method.parts.own and links.to_query(mine) == "v=2&algorithm=my-sgd&beta=0.5"


def test_a_link_cannot_name_a_file():
    assert "'methods' is not a setting" in links.from_query("methods=mine.py").ignored[0]
    assert not OFFERED


def test_a_setting_with_a_built_in_name_keeps_its_own_default(file, open_app):
    edit(file, "beta", "momentum")
    MethodsFile("mine.py")
    app = open_app(algorithm="sgd", momentum="0.3", n="40", d="3")
    app.selectbox(key="algorithm").select("my_momentum").run()
    assert app.session_state["state"].experiment.method.momentum == 0.9
    app.selectbox(key="algorithm").select("sgd").run()
    assert not app.exception and app.session_state["state"].experiment.method == sgdlab.Method()


@pytest.mark.parametrize(
    ("page", "query", "words"),
    [
        ("tune", {"algorithm": "my_svrg", "sweep_x": "inner"}, "Best: inner = "),
        ("tune", {"algorithm": "my_svrg", "sweep_x": "algorithm"}, "Best: Algorithm"),
        ("landscape", {"surface": "problem"}, "my_momentum"),
        ("landscape", {"racers": "gd,my_momentum", "inspect": "2"}, "my_momentum"),
    ],
)
def test_other_pages_take_them(open_app, page, query, words):
    MethodsFile("mine.py")
    app = open_app(page, n="40", d="3", epochs="5", **query)
    assert not app.exception and not app.error and not app.warning
    assert words in "".join(element.proto.body for element in app.get("html"))


def test_the_dashboard_follows_edits_without_a_touch(browser, file, tmp_path):
    command = [sys.executable, "-m", "sgdlab.cli", "--methods", "mine.py"]
    with serving.serve(command=command, cwd=tmp_path) as server, browser.new_page() as page:
        page.goto(server.url + "/?n=100&d=3&epochs=5&algorithm=my_momentum&beta=0.5&pin=algorithm%3Dmy_svrg")
        table, patience = page.locator(".lab-table"), {"timeout": 60_000}
        expect(table).to_contain_text("my_momentum, beta 0.5", **patience)
        expect(page.locator(".st-key-beta")).to_be_visible()
        before = table.inner_text()
        edit(file, "beta: float = 0.9)", "beta: float = 0.9, boost=3.0)")
        edit(file, "f.step(step)", "f.step(boost * step)")
        expect(page.locator(".st-key-boost")).to_be_visible(**patience)
        expect(table).not_to_have_text(before, use_inner_text=True, **patience)
        expect(table).to_contain_text("my_momentum, beta 0.5")
        edit(file, "w = w + velocity", "w = w +")
        expect(page.get_by_role("alert")).to_contain_text("line 13 of mine.py", **patience)
        edit(file, "w = w +", "w = w + velocity[:, None]")
        expect(page.get_by_role("alert")).to_contain_text("an array of shape (3, 3)", **patience)
        expect(table).to_contain_text("finished")
        assert "Traceback" not in server.log.read_text()
