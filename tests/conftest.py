import os

import pytest
from playwright.sync_api import expect
from streamlit.testing.v1 import AppTest

from benchmarks import serving

pytest.register_assert_rewrite("looking")


@pytest.hookimpl(tryfirst=True)  # before -m chooses
def pytest_collection_modifyitems(items):
    for item in items:
        if "browser" in item.fixturenames:
            item.add_marker("browser")


@pytest.fixture(scope="session")
def browser():
    if serving.CHROMIUM is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium is not installed, so no browser test can run")
    expect.set_options(timeout=30_000)  # a busy machine takes longer than the default 5 s
    with serving.chromium() as browser:
        yield browser


@pytest.fixture(scope="session")
def server(browser):
    with serving.serve() as server:
        yield server


@pytest.fixture
def network(server):
    with serving.SlowNetwork(server) as network:
        yield network


@pytest.fixture
def visit(browser, server):
    """Opens a path in a fresh browser profile. A script error, an outside request or a traceback fails the test."""
    contexts, faults = [], []
    logged = len(server.log.read_text())

    def visit(path="/", charts=1, through=server, **options):
        contexts.append(browser.new_context(**{"viewport": {"width": 1366, "height": 768}} | options))
        page = contexts[-1].new_page()
        page.set_default_timeout(30_000)
        page.on("pageerror", lambda error: faults.append(str(error)))
        local = (through.url, "blob:", "data:")
        page.on("request", lambda request: request.url.startswith(local) or faults.append(request.url))
        page.goto(through.url + path)
        serving.settle(page, charts)
        return page

    yield visit
    for context in contexts:
        context.close()
    assert not faults
    assert "Traceback" not in server.log.read_text()[logged:]


@pytest.fixture
def open_app():
    """Runs a page without a browser: `open_app("tune", n="200")`."""

    def open_app(page="playground", **query):
        app = AppTest.from_file(str(serving.ROOT / "tests" / "wrapped_app.py"), default_timeout=120)
        app.query_params.update(query)
        app.session_state["page_under_test"] = page
        return app.run()

    return open_app


@pytest.fixture
def shared():
    """The path of a file that is kept beside the project. Where it is absent, the test is skipped."""

    def find(name):
        path = serving.ROOT.parent / "shared" / name
        return path if path.exists() else pytest.skip(f"{name} is not here")

    return find
