import os
from pathlib import Path

import pytest

pytest_plugins = ["ui.driver"]

SHARED = Path(__file__).resolve().parents[2] / "shared"


@pytest.fixture(scope="session", autouse=True)
def _own_cache(tmp_path_factory):
    """Keeps fits out of the cache of whoever runs the tests."""
    os.environ["GABARITES_CACHE_DIR"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(scope="session")
def shared():
    if not (SHARED / "cars").is_dir():
        pytest.skip("needs the public test models in ../shared")
    return SHARED
