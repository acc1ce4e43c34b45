import pytest
from manual import examples
from threadpoolctl import threadpool_limits

from sgdlab.jobs.cache import Cache


@pytest.fixture(scope="module", autouse=True)
def one_blas_thread():
    """As in the server: BLAS threads only fight the threads that run the seeds."""
    with threadpool_limits(1):
        yield


@pytest.fixture(scope="module")
def cache():
    """Parts of one lesson often share runs."""
    return Cache(2**28)


@pytest.fixture(scope="session")
def example():
    """The lesson file that the manual shows."""
    return examples("docs/lessons.md", "toml")[0]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    """A teacher's folder, empty at first."""
    monkeypatch.setenv("SGDLAB_LESSONS", str(tmp_path))
    return tmp_path


@pytest.fixture(scope="session")
def homework_text():
    """The homework that the manual shows: a challenge, a number, a choice and a written answer."""
    return examples("docs/homework.md", "toml")[0]
