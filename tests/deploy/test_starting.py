"""From the command to the browser."""

import shutil
import socket
import subprocess
import sys
import time
from pathlib import Path
from unittest import mock

import pytest
from streamlit import net_util
from streamlit.web.server.server_util import is_url_from_allowed_origins

from benchmarks.serving import ROOT, serve
from sgdlab.ui import startup


def script(path, body):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)
    return str(path)


@pytest.mark.parametrize("command", [None, [sys.executable, "-m", "sgdlab.cli"]], ids=["streamlit", "sgdlab"])
def test_the_browser_opens_and_nothing_is_advertised(command, tmp_path):
    opened = tmp_path / "opened"
    browser = script(tmp_path / "browser", f'echo "$1" > {opened}.part && mv {opened}.part {opened}')
    variables = {"BROWSER": browser, "HOME": str(tmp_path)}
    with serve("--server.headless", "false", command=command, env=variables, cwd=tmp_path) as server:
        deadline = time.monotonic() + 60
        while not opened.exists() and time.monotonic() < deadline:
            time.sleep(0.02)
        assert opened.read_text() == f"{server.url}/\n"
        said = [line for line in server.log.read_text().splitlines() if line and "INFO" not in line]
        assert said == [f"SGD Lab is at {server.url}/"]


@pytest.mark.parametrize(
    ("options", "url"),
    [
        ({"server.address": "0.0.0.0"}, "http://localhost:8501/"),
        ({"server.address": "::", "browser.serverAddress": "lab.invalid"}, "http://lab.invalid:8501/"),
        ({"server.address": "::1", "server.baseUrlPath": "/sgd/"}, "http://[::1]:8501/sgd"),
        ({"server.address": "127.0.0.1", "server.sslCertFile": "lab.pem"}, "https://127.0.0.1:8501/"),
    ],
)
def test_a_headless_server_only_prints_its_address(options, url, monkeypatch, capsys):
    usual = {"server.baseUrlPath": "", "browser.serverAddress": "localhost", "browser.serverPort": 8501}
    monkeypatch.setattr(startup.st, "get_option", (usual | options | {"server.headless": True}).get)
    monkeypatch.setattr(startup, "threading", threading := mock.Mock())
    startup.welcome()
    assert capsys.readouterr().out.split()[-1] == url
    assert not threading.mock_calls


#: `streamlit run` up to where it would import the app. The socket, the server and both look-ups are mocks.
BEFORE_THE_APP = """
import sys
from unittest import mock
from streamlit import net_util
from streamlit.web import cli
from streamlit.web.server.starlette import starlette_server
look_up = net_util.get_external_ip = net_util.get_internal_ip = mock.Mock(return_value=None)
with mock.patch.object(starlette_server, "_bind_socket"), mock.patch("uvicorn.Server") as server:
    cli.main(["run", *sys.argv[1:]], standalone_mode=False)
print(f"started: {server.return_value.run.call_count}, look-ups: {look_up.call_count}")
"""


@pytest.mark.parametrize(("flags", "look_ups"), [([], 0), (["--logger.hideWelcomeMessage=false"], 2)])
def test_no_address_is_looked_up_before_the_app_starts(flags, look_ups, tmp_path):
    """The second case shows that the mocks would notice."""
    everywhere = ["--server.address=0.0.0.0", "--server.headless=true"]
    command = [sys.executable, "-c", BEFORE_THE_APP, ROOT / "app.py", *everywhere, *flags]
    printed = subprocess.run(command, cwd=tmp_path, stdout=subprocess.PIPE, text=True, check=True).stdout
    assert printed.splitlines()[-1] == f"started: 1, look-ups: {look_ups}"


def test_a_page_of_another_site_causes_no_outbound_request(monkeypatch):
    network = mock.MagicMock()
    monkeypatch.setattr(socket, "socket", network)
    monkeypatch.setattr(net_util, "_make_blocking_http_get", network)
    with mock.patch.dict(vars(net_util)):
        startup.stay_offline()
        assert not is_url_from_allowed_origins("https://elsewhere.invalid")
    assert not network.called


@pytest.fixture
def checkout(tmp_path):
    if shutil.which("make") is None:
        pytest.skip("make is not installed")
    (folder := tmp_path / "my checkout").mkdir()
    for name in ("Makefile", "pyproject.toml"):
        shutil.copy(ROOT / name, folder)
    return folder


def make_run(folder, *variables):
    return subprocess.run(["make", "-s", "run", *variables], cwd=folder, capture_output=True, text=True)


def python(path, version):
    """Passes for this version of Python, and only prints the modules that it is told to run."""
    pretend = f"exec {sys.executable} -c \"import sys; sys.version_info = {version}; sys.modules['pip'] = sys; $2\""
    return script(path, f'[ "$1" = -c ] && {pretend}\necho "ran $2"')


def test_make_refuses_an_older_python(checkout):
    result = make_run(checkout, f"PYTHON={python(checkout / 'older', (3, 14))}")
    assert "needs Python 3.15" in result.stderr
    assert result.returncode and not result.stdout


def test_make_names_a_stale_environment_and_leaves_it_alone(checkout):
    stale = python(checkout / ".venv/bin/python", (3, 11))
    result = make_run(checkout)
    assert "Delete that folder" in result.stderr
    assert result.returncode and not result.stdout and Path(stale).exists()


@pytest.mark.parametrize(("system", "scripts"), [("", "bin"), ("Windows_NT", "Scripts")])
def test_make_installs_once_and_again_when_the_project_changes_or_moves(checkout, system, scripts):
    def ran(folder):
        return [line[4:] for line in make_run(folder, f"OS={system}").stdout.splitlines() if line.startswith("ran ")]

    python(checkout / ".venv" / scripts / "python", (3, 15))
    assert [ran(checkout), ran(checkout)] == [["pip", "streamlit"], ["streamlit"]]
    (checkout / "pyproject.toml").write_text("# changed")
    assert ran(checkout) == ["pip", "streamlit"]
    assert ran(checkout.rename(checkout.with_name("moved"))) == ["pip", "streamlit"]
