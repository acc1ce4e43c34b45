"""The image's scripts and settings. deploy/check_image.py builds the image itself."""

import importlib
import os
import subprocess
import sys
import tomllib
from unittest import mock

import pytest
from packaging.requirements import Requirement

from benchmarks.classroom import servers
from benchmarks.serving import ROOT
from sgdlab.ui.limits import Limits


@pytest.fixture
def start(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "deploy")
    with mock.patch.dict(os.environ):
        yield importlib.import_module("start")


def test_the_pins_satisfy_the_project():
    lines = (ROOT / "deploy/constraints.txt").read_text().splitlines()
    pins = dict(line.split("==") for line in lines if not line.startswith("#"))
    for need in map(Requirement, tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]):
        assert pins[need.name.lower()] in need.specifier


def test_the_image_tightens_every_limit():
    image = {name: int(value) for name, value in servers.image_limits().items() if name.startswith("SGDLAB_")}
    laptop = {f"SGDLAB_{name.upper()}": value for name, value in Limits().values().items()}
    assert image.keys() == laptop.keys()
    assert all(image[name] <= laptop[name] for name in image)


def test_replicas_share_a_private_secret_and_other_sites_draw_their_own(start, tmp_path):
    def secret(folder):
        folder.mkdir(exist_ok=True)
        start.prepare(folder)
        return os.environ.pop("STREAMLIT_SERVER_COOKIE_SECRET")

    assert secret(tmp_path / "one") == secret(tmp_path / "one") != secret(tmp_path / "two")
    assert (tmp_path / "one/cookie-secret").stat().st_mode & 0o077 == 0


def test_baked_kernels_fill_an_empty_cache_and_replace_stale_ones(start, tmp_path, monkeypatch):
    (tmp_path / "baked/solvers").mkdir(parents=True)
    monkeypatch.setattr(start.kernels, "BAKED", tmp_path / "baked")
    os.environ["NUMBA_CACHE_DIR"] = str(tmp_path / "cache")
    for version in ("old", "new"):
        (tmp_path / "baked/solvers/loop.nbi").write_text(version)
        start.prepare(tmp_path)
        assert [file.read_text() for file in tmp_path.glob("cache/solvers/*")] == [version]


@pytest.mark.parametrize("missing", ["avx2", "fma", "bmi2"])
def test_a_processor_is_never_given_instructions_that_it_lacks(start, missing):
    complete = dict.fromkeys(start.kernels._V3, True)
    assert start.kernels.family("x86_64", complete)["NUMBA_CPU_NAME"] == "x86-64-v3"
    assert start.kernels.family("x86_64", complete | {missing: False}) == {}


def test_the_health_check_follows_the_sub_path():
    with servers.dashboard(base="/sgd") as server:

        def healthy(base):
            variables = {"STREAMLIT_SERVER_PORT": str(server.port), "STREAMLIT_SERVER_BASE_URL_PATH": base}
            return subprocess.run([sys.executable, ROOT / "deploy/health.py"], env=variables).returncode == 0

        assert [healthy(base) for base in ("sgd", "/sgd/", "")] == [True, True, False]


def test_the_teachers_page_states_the_real_limits():
    page = (ROOT / "docs/classroom.md").read_text()
    for name, default in Limits().values().items():
        variable = f"SGDLAB_{name.upper()}"
        without = "every core" if name == "threads" else f"{default:,}"
        assert f"| `{variable}` | {int(servers.image_limits()[variable]):,} | {without} |" in page
