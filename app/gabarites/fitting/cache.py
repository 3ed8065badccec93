"""Fits on disk, named by the mesh, the options and the code. Whatever goes wrong here is only a miss."""

import contextlib
import hashlib
import os
from functools import cache
from pathlib import Path

import numpy as np
import platformdirs

from gabarites.errors import GabaritesError
from gabarites.files import write_atomically
from gabarites.fitting.unit_mesh import UnitMesh
from gabarites.kernels.types import Floats

_CHECKSUM_BYTES = 32


@cache
def _algorithm_digest() -> bytes:
    """numpy's version counts, since its random streams may change."""
    package = Path(__file__).parents[1]
    sources = sorted([*package.glob("fitting/*.py"), *package.glob("geometry/*.py")])
    return hashlib.sha256(b"".join([np.__version__.encode(), *map(Path.read_bytes, sources)])).digest()


class FitCache:
    """The capsules of one mesh and fit: a file for each count, which starts with a checksum."""

    def __init__(self, mesh: UnitMesh, fit: str) -> None:
        digest = hashlib.sha256(_algorithm_digest() + str(mesh.faces.shape).encode())
        digest.update(mesh.vertices.tobytes())
        digest.update(mesh.faces.tobytes())
        self._name = f"{digest.hexdigest()[:40]}-{fit}"
        folder = os.environ.get("GABARITES_CACHE_DIR") or platformdirs.user_cache_dir("gabarites", False)
        self._folder = Path(folder) / "fits"

    def load(self, count: int) -> Floats | None:
        try:
            content = self._path(count).read_bytes()
        except OSError:
            return None
        checksum, numbers = content[:_CHECKSUM_BYTES], content[_CHECKSUM_BYTES:]
        if checksum != self._checksum(count, numbers):
            return None
        return np.frombuffer(numbers, "<f8").reshape(-1, 7)

    def save(self, count: int, capsules: Floats) -> None:
        numbers = capsules.astype("<f8").tobytes()
        with contextlib.suppress(GabaritesError):
            write_atomically(self._path(count), self._checksum(count, numbers) + numbers)

    def _path(self, count: int) -> Path:
        return self._folder / f"{self._name}-{count}"

    def _checksum(self, count: int, numbers: bytes) -> bytes:
        return hashlib.sha256(self._path(count).name.encode() + numbers).digest()
