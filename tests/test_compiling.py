"""Guards on what the package assumes of numba."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import numba
import numpy as np
import pytest

import sgdlab
from sgdlab.jit import compile_kernel, compile_users

SOLVE = """
import sgdlab
from numba.core import event
with event.install_recorder("numba:compile") as compiles:
    run = sgdlab.solve(sgdlab.Problem(sgdlab.Dataset([[1.0]], [1.0]), "ridge", 0), sgdlab.Method(batch=2, step=0.25), 2)
print(bool(compiles.buffer), run.w[0])
"""
DRAW = """
import types
from sgdlab.engine.sampling import Sampler
print(Sampler(types.SimpleNamespace(n=100), "iid", 1, 0).draw(5))
"""


def python(code, **environment):
    command, environment = [sys.executable, "-c", code], os.environ | environment
    return subprocess.run(command, env=environment, stdout=subprocess.PIPE, text=True, check=True).stdout.strip()


def summed_copy(x):
    return (x + 1).sum()


def first_of_view(x):
    return x[1:][0]


def test_kernels_neither_allocate_nor_count_references():
    """Both follow from the private option `_nrt`."""
    assert compile_users(summed_copy)(np.ones(3)) == 6
    with pytest.raises((numba.core.errors.NumbaError, RuntimeError), match="NRT"):
        compile_kernel(summed_copy, cache=False)(np.ones(3))
    lean = compile_kernel(first_of_view, cache=False)
    assert lean(np.arange(3.0)) == 1
    assert "NRT_incref" not in lean.inspect_llvm(lean.signatures[0])


def test_a_second_process_hits_the_disk_cache_until_a_part_is_edited(tmp_path):
    package = shutil.copytree(Path(sgdlab.__file__).parent, tmp_path / "sgdlab", ignore=lambda *_: ["__pycache__"])
    environment = {"PYTHONPATH": str(tmp_path), "NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    assert python(SOLVE, **environment) == "True 0.25"
    assert python(SOLVE, **environment) == "False 0.25"
    rules = package / "methods" / "parts.py"
    rules.write_bytes(rules.read_bytes().replace(b"w[j] -= step *", b"w[j] -= 2 * step *"))
    assert python(SOLVE, **environment) == "True 0.5"


def test_a_damaged_or_unwritable_cache_costs_only_a_compilation(tmp_path):
    """A file stands in the way of each folder that numba would try, since permissions do not stop root."""
    package = shutil.copytree(Path(sgdlab.__file__).parent, tmp_path / "sgdlab", ignore=lambda *_: ["__pycache__"])
    (package / "engine" / "__pycache__").touch()
    blocked = package / "engine" / "__pycache__" / "cache"
    environment = {"PYTHONPATH": str(tmp_path), "XDG_CACHE_HOME": str(blocked)}
    draws = python(DRAW, NUMBA_CACHE_DIR=str(tmp_path / "cache"), **environment)
    assert python(DRAW, NUMBA_CACHE_DIR=str(blocked), **environment) == draws
    for suffix in ("nbc", "nbi"):
        [file] = (tmp_path / "cache").rglob(f"*.{suffix}")
        file.write_bytes(file.read_bytes()[:100])
        assert python(DRAW, NUMBA_CACHE_DIR=str(tmp_path / "cache"), **environment) == draws


START = """
from unittest import mock
from sgdlab import warm
warm.MAIN = warm.MAIN[:1]
with mock.patch.object(warm, "subprocess") as processes, warm.main_kernels_ready():
    pass
print(processes.Popen.call_count, processes.Popen.return_value.terminate.call_count)
"""


def test_only_a_start_that_compiles_gets_a_second_process(tmp_path):
    assert [python(START, NUMBA_CACHE_DIR=str(tmp_path)) for _ in range(2)] == ["1 1", "0 0"]


def test_importing_the_package_loads_nothing_heavy():
    code = "import sgdlab, sys; sgdlab.Method(); print({'numba', 'streamlit', 'plotly'} & set(sys.modules))"
    assert python(code) == "set()"
