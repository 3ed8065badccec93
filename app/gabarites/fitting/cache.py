"""Keeps fits on disk, named by the mesh, the options and the code. Any failure here is only a miss."""

import contextlib
import hashlib
import json
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from gabarites.errors import GabaritesError
from gabarites.files import cache_folder, write_atomically
from gabarites.fitting.unit_mesh import UnitMesh
from gabarites.geometry.pieces import Box, Capsule, Hull, Piece, fields_of

_CHECKSUM_BYTES = 32
_KINDS: dict[str, Any] = {kind.__name__: kind for kind in (Capsule, Box, Hull)}
# A change of scale alters only digits beyond this grid, which an enclosing fit's margin exceeds.
_GRID = 2**28
_ROUNDING = 0.4871  # not a half: modellers' round numbers would land on the very boundaries


@cache
def _algorithm_digest() -> bytes:
    """Return a hash of the fitting code and of numpy's version, whose random streams may change."""
    package = Path(__file__).parents[1]
    sources = sorted([*package.glob("fitting/**/*.py"), *package.glob("geometry/**/*.py")])
    return hashlib.sha256(b"".join([np.__version__.encode(), *map(Path.read_bytes, sources)])).digest()


class FitCache:
    """Holds the pieces of one mesh and fit, in a file for each count that starts with a checksum."""

    def __init__(self, mesh: UnitMesh, fit: str) -> None:
        digest = hashlib.sha256(_algorithm_digest() + str(mesh.faces.shape).encode())
        digest.update(np.floor(mesh.vertices * _GRID + _ROUNDING).astype("<i8").tobytes())
        digest.update(mesh.faces.tobytes())
        self._name = f"{digest.hexdigest()[:40]}-{fit}"
        self._folder = cache_folder() / "fits"

    def load(self, count: int) -> list[Piece] | None:
        """Return the stored fit of this many pieces, or None if it is missing or damaged."""
        try:
            content = self._path(count).read_bytes()
        except OSError:
            return None
        checksum = content[:_CHECKSUM_BYTES]
        numbers = content[_CHECKSUM_BYTES:]
        if checksum != self._checksum(count, numbers):
            return None
        return [_KINDS[kind](*map(np.array, fields)) for kind, *fields in json.loads(numbers)]

    def save(self, count: int, pieces: list[Piece]) -> None:
        """Store the fit of this many pieces, if the folder can be written."""
        rows = [(type(piece).__name__, *fields_of(piece).values()) for piece in pieces]
        numbers = json.dumps(rows).encode()
        with contextlib.suppress(GabaritesError):
            write_atomically(self._path(count), self._checksum(count, numbers) + numbers)

    def _path(self, count: int) -> Path:
        return self._folder / f"{self._name}-{count}"

    def _checksum(self, count: int, numbers: bytes) -> bytes:
        return hashlib.sha256(self._path(count).name.encode() + numbers).digest()
