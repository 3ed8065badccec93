"""The triangles that a subject really has: its model's, or for bare gabarites, their own surface."""

from weakref import WeakKeyDictionary

import numpy as np

from gabarites.formats.material import Material
from gabarites.geometry.gabarites import Gabarites
from gabarites.geometry.pieces import Piece
from gabarites.geometry.surfaces import surface_of
from gabarites.loading.draw_jobs import DrawJob
from gabarites.scene.forms import Source

_PLAIN = Material("paint", base_colour=(0.13, 0.2, 0.33), specular=0.2)
_surfaces: WeakKeyDictionary[Gabarites, tuple[DrawJob, ...]] = WeakKeyDictionary()


def draw_jobs_of(source: Source) -> tuple[DrawJob, ...]:
    """The same jobs each time, even after a refit, so the first one serves as a key to caches."""
    if not isinstance(source, Gabarites):
        return source.draw_jobs
    if source not in _surfaces:
        _surfaces[source] = tuple(job_of(piece, _PLAIN) for piece in source.pieces)
    return _surfaces[source]


def job_of(piece: Piece, material: Material) -> DrawJob:
    vertices, normals, faces = surface_of(piece, 20)
    return DrawJob(
        material, vertices, normals.astype(np.float32), None, None, faces.astype(np.int32), fitted=True
    )
