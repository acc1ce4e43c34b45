import json
import math
import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from manual import examples

import sgdlab
from benchmarks.serving import ROOT
from sgdlab.cli import main
from sgdlab.settings import SETTINGS
from sgdlab.studies.comparison import ComparisonTask

CARS = ROOT / "tests" / "present" / "exports" / "samples" / "cars.csv"


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    shutil.copy(CARS, tmp_path)
    monkeypatch.chdir(tmp_path)
    return lambda line: (main(shlex.split(line)), *capsys.readouterr())


def strict(text):
    return json.loads(text, parse_constant=lambda word: pytest.fail(f"{word} is not JSON"))


def python(code, *arguments, **options):
    return subprocess.run([sys.executable, "-c", code, *arguments], capture_output=True, text=True, **options)


def test_no_flags_run_the_declared_defaults(command):
    status, out, err = command("run --json")
    (method,) = strict(out)["methods"]
    run = sgdlab.solve(sgdlab.Problem(sgdlab.simulate()))
    assert (status, err, method["final_gap"], method["runs"][0]["w"]) == (0, "", run.gap[-1], run.w.tolist())


def test_theory_gives_each_bound_or_the_condition_that_fails(command):
    line = "run --model ridge --n 50 --d 3 --algorithm gd --epochs 10 --theory"
    problem = sgdlab.Problem(sgdlab.simulate("ridge", n=50, d=3))
    promised = problem.L * (problem.w_star**2).sum() / 20  # r₀/(2γt)
    assert f"Convex rate 1/t on the mean gap: {promised:.3g} " in command(line)[1]
    needs = f"needs γ ≤ {1 / problem.L:.3g}; yours is {1.5 / problem.L:.3g}"
    assert needs in command(f"{line} --step-scale 1.5 --out figure.html")[1]
    assert needs in Path("figure.html").read_text(encoding="utf-8")


def test_flags_reach_the_data_and_the_method(command):
    out = command("run --data cars.csv --target weight --no-intercept --average-from 0.5 --seed 4 --json")[1]
    problem = sgdlab.Problem(sgdlab.load("cars.csv", "ridge", "weight", intercept=False))
    run = sgdlab.solve(problem, sgdlab.Method(average_from=0.5), seed=4)
    assert strict(out)["methods"][0]["runs"][0]["w"] == run.w.tolist()
    assert "One-hot encoded 'origin'" in command("run --data cars.csv")[1]


def test_divergence_and_a_missing_minimiser_are_results(command):
    status, out, _ = command("run --model ridge --step-scale 100 --json")
    assert (status, strict(out)["methods"][0]["final_gap"]) == (0, None)
    status, out, _ = command("run --n 20 --lam 0 --json")
    assert (status, strict(out)["problem"]["f_star"], strict(out)["problem"]["kappa"]) == (0, None, None)
    assert "separable" in command("run --n 20 --lam 0")[1]


def test_a_saved_experiment_needs_its_own_file_and_repeats_exactly(command):
    first = command("run --data cars.csv --pin algorithm=gd --out e.json --out c.csv --json")[1]
    Path("cars.csv").rename("renamed.csv")
    assert command("run e.json --data renamed.csv --json")[1] == first
    assert pd.read_csv("c.csv")["gap"].iloc[-1] == pytest.approx(strict(first)["methods"][1]["final_gap"])
    assert "'cars.csv': give its path with --data" in command("run e.json")[2]
    Path("other.csv").write_text(CARS.read_text() + "900,60,USA,30\n")
    assert "has other contents" in command("run e.json --data other.csv")[2]


def test_a_flag_overrides_a_saved_setting_and_says_what_it_displaces(command):
    command("run --n 50 --batch 4 --out e.json")
    status, out, err = command("run e.json --algorithm gd --json")
    assert (status, strict(out)["problem"]["n"], strict(out)["methods"][0]["label"]) == (0, 50, "GD")
    assert "batch = 4 does not apply" in err


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("--momentum 2", "momentum = 2 is not allowed"),
        ("--algorithm gd --batch 4", "does not apply"),
        ("--n 20 --lam 0 --schedule switch", "λ"),
        ("--pin algorithm=gdd", "Did you mean 'gd'"),
        ("--pin 'adm&batch=2'", "Did you mean 'adam'"),
        ("--algoritm adam", "Did you mean '--algorithm'"),
        ("--lr=0.1", "Did you mean '--step'"),
        ("--out moving.gif", "--picture boundary"),
        ("--data absent.csv", "Cannot read 'absent.csv'"),
        ("--data cars.csv --target origin --model logistic", "3 classes"),
        ("--data cars.csv --dataset digits", "keep one"),
        ("--target mpg", "your own file"),
        ("cars.csv", "goes after --data"),
        ("--n 0 --out new.csv", "n = 0"),
    ],
)
def test_bad_input_is_one_sentence_on_stderr(command, flags, words):
    status, out, err = command(f"run {flags}")
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert words in err
    assert [path.name for path in Path().iterdir()] == ["cars.csv"]


@pytest.mark.parametrize(
    ("out", "words"),
    [
        ("no/c.csv", "Cannot write"),
        ("c.jpg", "no known format"),
        ("./cars.csv", "overwrite"),
        ("link.csv", "overwrite"),
    ],
)
def test_a_bad_out_is_found_before_the_work(command, monkeypatch, out, words):
    monkeypatch.setattr(ComparisonTask, "__init__", lambda *_: pytest.fail("the work began"))
    Path("link.csv").symlink_to("cars.csv")
    assert words in command(f"run --data cars.csv --out {out}")[2]
    assert Path("cars.csv").read_bytes() == CARS.read_bytes()


def test_a_write_that_fails_leaves_the_old_file_whole(command):
    resource = pytest.importorskip("resource")
    Path("c.csv").write_text("old")
    assert command("run --n 50 --out warm.csv")[0] == 0
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, limits[1]))
    try:
        status, _, err = command("run --n 50 --out c.csv")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert (status, Path("c.csv").read_text()) == (2, "old") and "Cannot write 'c.csv'" in err
    assert sorted(map(str, Path().iterdir())) == ["c.csv", "cars.csv", "warm.csv"]


def test_a_replaced_file_keeps_its_link_and_its_permissions(command):
    (old := Path("old.json")).touch(0o600)
    Path("link.json").symlink_to(old)
    Path("usual").touch()
    assert command("run --n 50 --out link.json --out new.json")[0] == 0
    assert Path("link.json").is_symlink() and old.read_text() == Path("new.json").read_text()
    assert (old.stat().st_mode & 0o777, Path("new.json").stat().st_mode) == (0o600, Path("usual").stat().st_mode)


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_a_full_stdout_is_one_sentence():
    line = [sys.executable, "-m", "sgdlab.cli", "run", "--n", "50"]
    with Path("/dev/full").open("w") as full:
        done = subprocess.run(line, stdout=full, stderr=subprocess.PIPE, text=True)
    assert (done.returncode, done.stderr.count("\n")) == (1, 1) and "No space left" in done.stderr


def test_lam_follows_n_and_t_star_follows_the_method(command):
    document = strict(command("run --n 50 --lam 1/n --batch 16 --pin algorithm=sgd --json")[1])
    problem, (current, pin) = document["problem"], document["methods"]
    assert problem["lam"] == 1 / 50
    assert problem["smoothness"] == pytest.approx((15 * problem["L"] + problem["L_max"]) / 16)
    assert problem["t_star"] == current["t_star"] == 4 * math.ceil(50 * problem["smoothness"])
    assert pin["t_star"] == 4 * math.ceil(problem["kappa"])


def test_advice_comes_as_flags_that_work(command):
    line = "run --dataset breast-cancer --model ridge --algorithm heavy-ball --no-standardize"
    [flags] = re.findall(r"above its start: .* Set (.*)\.", command(line)[1])
    status, out, _ = command(f"{line} {flags} --json")
    assert status == 0 and strict(out)["methods"][0]["final_gap"] < 0.01


def test_help_files_each_setting_under_what_it_belongs_to(capsys):
    with pytest.raises(SystemExit):
        main(["run", "--help"])
    sections = capsys.readouterr().out.split("\n\n")
    titles = {flag: part.split(":")[0] for part in sections for flag in re.findall(r"^  (--[\w-]+)", part, re.M)}
    assert [titles[flag] for flag in ("--batch", "--memory")] == ["method", "for the lbfgs algorithm"]
    assert SETTINGS.keys() - {flag[2:].replace("-", "_") for flag in titles} == {"file", "digest", "controls"}


def test_the_documented_examples_run(command):
    lines = "".join(examples("docs/command-line.md", "sh")).splitlines()
    assert len(lines) >= 7
    for line in lines:
        assert command(line.removeprefix("sgdlab "))[::2] == (0, ""), line
    assert "dataset = file, file = cars.csv" in Path("figure.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("arguments", [["--help"], ["run", "--help"]])
def test_help_imports_nothing_heavy(arguments):
    code = "import sys, atexit, sgdlab.cli as c; atexit.register(lambda: print(list(sys.modules))); c.main()"
    done = python(code, *arguments, check=True)
    assert "usage: sgdlab" in done.stdout
    assert not re.search("'(numba|scipy|pandas|matplotlib|streamlit|tqdm)'", done.stdout)


def test_long_work_shows_a_bar_and_stops_at_ctrl_c():
    pty, termios = pytest.importorskip("pty"), pytest.importorskip("termios")
    screen, terminal = pty.openpty()
    termios.tcsetwinsize(terminal, (24, 80))
    code = "import signal, sgdlab.cli as c; signal.signal(signal.SIGINT, signal.default_int_handler); exit(c.main())"
    line = [sys.executable, "-c", code, "run", "--epochs", "1e6", "--repeats", "2"]
    with os.fdopen(screen, "rb", buffering=0) as shown, subprocess.Popen(line, stderr=terminal) as process:
        os.close(terminal)  # so that reading ends when the command does
        seen = b""
        while b"%|" not in seen:
            seen += shown.read(1000)
        process.send_signal(signal.SIGINT)
        assert process.wait(30) == 130
        while b"Interrupted." not in seen:
            seen += shown.read(1000)
    assert b"Traceback" not in seen


@pytest.mark.parametrize("from_wheel", [False, True])
def test_the_dashboard_has_its_own_config_in_any_folder(tmp_path, from_wheel):
    (tmp_path / ".streamlit").mkdir()
    (tmp_path / ".streamlit" / "config.toml").write_text("[browser]\ngatherUsageStats = true\n")
    home = tmp_path / "sgdlab" / "dashboard" if from_wheel else ROOT
    if from_wheel:
        shutil.copytree(ROOT / "core" / "sgdlab", home.parent, ignore=shutil.ignore_patterns("__pycache__"))
        shutil.copytree(ROOT / ".streamlit", home / ".streamlit")
        shutil.copy(ROOT / "app.py", home)
    code = """
import sgdlab.cli, streamlit.web.bootstrap as bootstrap, streamlit as st
options = "server.address", "server.port", "browser.gatherUsageStats"
bootstrap.run_asgi_app = lambda script, *_: print(script, *map(st.get_option, options))
sgdlab.cli.main()
"""
    done = python(code, "--server.port", "8600", cwd=tmp_path, timeout=60, check=True)
    assert done.stdout.strip() == f"{home.resolve() / 'app.py'} 127.0.0.1 8600 False"
