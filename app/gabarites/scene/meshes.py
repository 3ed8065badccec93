"""The triangles that a subject really has: its model's, or for bare gabarites, their own surface."""

from weakref import WeakKeyDictionary

import numpy as np

from gabarites.geometry.gabarites import Gabarites
from gabarites.loading.model import DrawJob, Material
from gabarites.scene.store import Source

_PLAIN = Material("paint", base_colour=(0.13, 0.2, 0.33), specular=0.2)
_surfaces: WeakKeyDictionary[Gabarites, tuple[DrawJob, ...]] = WeakKeyDictionary()


def draw_jobs_of(source: Source) -> tuple[DrawJob, ...]:
    """The same jobs each time, even after a refit, so the first one serves as a key to caches."""
    if not isinstance(source, Gabarites):
        return source.draw_jobs
    if source not in _surfaces:
        _surfaces[source] = _surface_of(source)
    return _surfaces[source]


def _surface_of(gabarites: Gabarites) -> tuple[DrawJob, ...]:
    import trimesh

    if not len(gabarites.array):
        cube, box = trimesh.creation.box(), gabarites.box
        corners = box.center + (cube.triangles.reshape(-1, 3) * box.size) @ box.axes
        return (_job(corners, cube.face_normals.repeat(3, axis=0) @ box.axes, np.arange(36).reshape(-1, 3)),)
    # A unit capsule, whose two halves are moved to the ends of each real one.
    unit = trimesh.creation.capsule(height=2.0, radius=1.0, count=(16, 16))
    is_top = unit.vertices[:, 2:] > 0
    outward = unit.vertices - np.where(is_top, 1, -1) * [0, 0, 1]
    jobs = []
    for a, b, radius in gabarites.capsules:
        turn = trimesh.geometry.align_vectors([0, 0, 1], b - a)[:3, :3] if (a != b).any() else np.eye(3)
        normals = outward @ turn.T
        jobs.append(_job(np.where(is_top, b, a) + radius * normals, normals, unit.faces))
    return tuple(jobs)


def _job(vertices: np.ndarray, normals: np.ndarray, faces: np.ndarray) -> DrawJob:
    return DrawJob(
        material=_PLAIN,
        vertices=vertices,
        normals=normals.astype(np.float32),
        uvs=None,
        colours=None,
        faces=faces.astype(np.int32),
        fitted=True,
    )
