import os
from pathlib import Path

import pytest

pytest_plugins = ["ui.driver"]

SHARED = Path(__file__).resolve().parents[2] / "shared"


@pytest.fixture(scope="session", autouse=True)
def _own_cache(tmp_path_factory):
    """Keeps fits out of the cache of whoever runs the tests. The workers of one run share theirs."""
    folder = tmp_path_factory.getbasetemp()
    if "PYTEST_XDIST_WORKER" in os.environ:
        folder = folder.parent
    os.environ["GABARITES_CACHE_DIR"] = str(folder / "cache")


@pytest.fixture(scope="session")
def shared():
    if not (SHARED / "cars").is_dir():
        pytest.skip("needs the public test models in ../shared")
    return SHARED
