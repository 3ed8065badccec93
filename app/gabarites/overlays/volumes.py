"""Pieces as solids: to lay over their model, or to draw alone, in a colour each."""

from dataclasses import dataclass
from functools import lru_cache
from weakref import WeakKeyDictionary

import numpy as np

from gabarites.formats.material import Material, colour_of, to_linear
from gabarites.geometry.gabarites import Gabarites
from gabarites.geometry.pieces import Box
from gabarites.geometry.surfaces import surface_of
from gabarites.kernels.types import Floats, Indices
from gabarites.loading.draw_jobs import DrawnMesh
from gabarites.loading.model import piece_colour, stretch_between
from gabarites.scene.forms import job_of
from gabarites.scene.view import UNSTRETCHED

_CUBE = Gabarites.from_box((1, 1, 1))

_stretches: WeakKeyDictionary[Gabarites, Floats | None] = WeakKeyDictionary()


@dataclass(frozen=True, eq=False)
class Volume:
    """The surface of a translucent solid."""

    vertices: Floats
    normals: Floats
    faces: Indices


def shared_form(gabarites: Gabarites) -> tuple[Gabarites, Floats]:
    """Return the gabarites to draw for these, and their scale and shift. All upright boxes share a cube."""
    if gabarites not in _stretches:
        box, *others = gabarites.pieces
        _stretches[gabarites] = None
        if isinstance(box, Box) and not others and np.array_equal(box.axes, np.eye(3)):
            _stretches[gabarites] = stretch_between(_CUBE.box, box)
    stretch = _stretches[gabarites]
    return (gabarites, UNSTRETCHED) if stretch is None else (_CUBE, stretch)


@lru_cache(maxsize=256)
def volume_of(gabarites: Gabarites, piece: int | tuple[int, ...] | None = None, rings: int = 16) -> Volume:
    """Return the volume of one piece, of several, or of all. Round pieces get so many `rings`."""
    pieces = gabarites.pieces if piece is None else [gabarites.pieces[row] for row in np.ravel(piece)]
    vertices, normals, faces = zip(*(surface_of(each, rings) for each in pieces))
    starts = np.cumsum([0, *map(len, vertices)])
    return Volume(
        np.vstack(vertices),
        np.vstack(normals),
        np.vstack([each + start for each, start in zip(faces, starts)]),
    )


def volume_around(triangles: Floats) -> Volume:
    """Return a flat-shaded volume of these (N, 3, 3) triangles."""
    normals = np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0]) + 1e-12
    normals /= np.linalg.norm(normals, axis=1, keepdims=True)
    faces = np.arange(3 * len(triangles), dtype=np.int32).reshape(-1, 3)
    return Volume(triangles.reshape(-1, 3), normals.repeat(3, axis=0), faces)


@lru_cache(maxsize=256)
def coloured_mesh(gabarites: Gabarites) -> DrawnMesh:
    """Return the pieces as a mesh that has a colour for each."""
    jobs = []
    for index, piece in enumerate(gabarites.pieces):
        material = Material(f"piece {index}", base_colour=colour_of(to_linear(piece_colour(index))))
        jobs.append(job_of(piece, material))
    return DrawnMesh(tuple(jobs))
