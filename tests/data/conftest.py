from pathlib import Path

import pytest


@pytest.fixture
def shared():
    """The path of a file that is kept beside the project. Where it is absent, the test is skipped."""

    def find(name):
        path = Path(__file__).parents[3] / "shared" / name
        return path if path.exists() else pytest.skip(f"{name} is not here")

    return find
