import re
import shlex
import shutil

import pytest
from manual import examples
from sklearn.datasets import load_iris

from benchmarks.serving import ROOT
from sgdlab.cli import main
from sgdlab.methods.registry import ALGORITHMS

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


@pytest.mark.usefixtures("in_a_folder_with_their_files")
@pytest.mark.parametrize(
    ("page", "printed"),
    [
        ("README.md", "finished"),
        ("docs/python.md", "finished"),
        ("docs/own-optimiser.md", "from t = 0, not from 1"),
        ("docs/data.md", "+1 for 'setosa' (50 rows)"),
        ("docs/mathematics.md", "needs averaging"),
        ("docs/tune.md", "(7, 3)"),
        ("docs/pictures.md", ", 20] weights are not 0"),
        ("docs/figures.md", "race.gif"),
    ],
)
def test_the_python_examples_run(page, printed, capsys):
    try:
        exec("\n".join(code for code in examples(page, "python") if "dask" not in code), {})  # Dask has its own test
    finally:
        ALGORITHMS.pop("clipped", None)
    assert printed in capsys.readouterr().out


@pytest.fixture
def in_a_folder_with_their_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(ROOT / "tests" / "present" / "exports" / "samples" / "cars.csv", tmp_path)
    iris = load_iris(as_frame=True)
    iris.data.assign(species=iris.target_names[iris.target]).to_csv("iris.csv", index=False)


@pytest.mark.usefixtures("in_a_folder_with_their_files")
@pytest.mark.parametrize("line", "".join(examples("docs/tune.md", "sh")).splitlines())
def test_the_sweep_commands_run(line):
    assert main(shlex.split(line)[1:]) == 0


def test_the_readme_command_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (command,) = re.findall(r"^sgdlab (.*)", PAGES[0].read_text(), re.MULTILINE)
    assert not main(shlex.split(command))
    assert "SAGA" in (tmp_path / "figure.html").read_text()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!http)([\w./-]+)[^)]*\)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []
