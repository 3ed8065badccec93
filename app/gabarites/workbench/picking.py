"""Finds the subject under the pointer, by its mesh: gabarites are fatter, and overlap."""

from typing import NamedTuple

import numpy as np

from gabarites.geometry.transforms import rotation_matrix
from gabarites.kernels.types import Floats
from gabarites.loading.model import Loaded, Scenery
from gabarites.scene.forms import mesh_of
from gabarites.scene.scene import Scene
from gabarites.scene.subject import SceneSubj
from gabarites.scene.view import balls_around, box_corners, can_collide, source_at


class Picked(NamedTuple):
    """A subject, and the point at which a ray meets it."""

    subject: SceneSubj
    point: Floats


def pick(scene: Scene, origin: Floats, direction: Floats, cut: float = np.inf) -> Picked | None:
    """Return the nearest subject along a unit direction, or None. Scenery ends at the height of the `cut`."""
    centres, radii = balls_around(box_corners(scene))
    along = (centres - origin) @ direction
    is_near = np.linalg.norm(origin + np.outer(along, direction) - centres, axis=1) <= radii
    rows = np.flatnonzero(is_near & can_collide(scene))
    earliest = along - radii
    nearest = np.inf
    picked = None
    for row in rows[np.argsort(earliest[rows])]:
        if earliest[row] > nearest:
            break
        subject = scene.subjects[row]
        turn = rotation_matrix(subject.rotation)
        source = source_at(scene, row)
        vertices, faces = mesh_of(source).triangles
        if isinstance(source, Loaded):
            vertices = source.as_drawn(vertices)
        distances = _hit_distances(vertices[faces] - (origin - subject.position) @ turn, direction @ turn)
        if isinstance(subject.model, Scenery):
            distances = distances[origin[1] + distances * direction[1] <= cut]
        if distances.min(initial=np.inf) < nearest:
            nearest = distances.min()
            picked = Picked(subject, origin + nearest * direction)
    return picked


def _hit_distances(triangles: Floats, direction: Floats) -> Floats:
    """Return the distances at which a ray from the origin meets these triangles.

    It needs no kernel, so a click works while those compile. The ray passes through a triangle if it lies on
    the same side of all three edges.
    """
    sides = np.cross(triangles, triangles[:, [1, 2, 0]]) @ direction
    hit = ((sides >= 0).all(axis=1) | (sides <= 0).all(axis=1)) & (sides.sum(axis=1) != 0)
    weights = sides[hit][:, [1, 2, 0]]
    distances = (weights * (triangles[hit] @ direction)).sum(axis=1) / weights.sum(axis=1)
    return distances[distances > 0]
