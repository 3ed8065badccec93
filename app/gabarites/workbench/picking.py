"""Finds the subject under the pointer, by its mesh: gabarites are fatter, and overlap."""

import numpy as np

from gabarites.geometry.transforms import rotation_matrix
from gabarites.kernels.types import Floats
from gabarites.loading.draw_jobs import joined
from gabarites.loading.model import is_scenery
from gabarites.scene.forms import mesh_of
from gabarites.scene.scene import Scene
from gabarites.scene.subject import SceneSubj
from gabarites.scene.view import balls_around, box_corners, can_collide, source_at


def pick(
    scene: Scene, origin: Floats, direction: Floats, cut: float = np.inf
) -> tuple[SceneSubj, Floats] | None:
    """The nearest subject along a unit direction, and where the ray meets it. Scenery ends at the `cut`."""
    centres, radii = balls_around(box_corners(scene))
    along = (centres - origin) @ direction
    is_near = np.linalg.norm(origin + np.outer(along, direction) - centres, axis=1) <= radii
    rows = np.flatnonzero(is_near & can_collide(scene))
    nearest, picked = np.inf, None
    for row in rows[np.argsort((along - radii)[rows])]:
        if along[row] - radii[row] > nearest:
            break
        subject = scene.subjects[row]
        turn, (vertices, faces) = (
            rotation_matrix(subject.rotation),
            joined(mesh_of(source_at(scene, row)).jobs),
        )
        hits = _hits(vertices[faces] - (origin - subject.position) @ turn, direction @ turn)
        is_drawn = origin[1] + hits * direction[1] <= (cut if is_scenery(subject.model) else np.inf)
        distance = hits[is_drawn].min(initial=np.inf)
        if distance < nearest:
            nearest, picked = distance, subject
    return None if picked is None else (picked, origin + nearest * direction)


def _hits(triangles: Floats, direction: Floats) -> Floats:
    """A ray from the origin passes through a triangle if it lies on the same side of all three edges."""
    sides = np.cross(triangles, triangles[:, [1, 2, 0]]) @ direction
    hit = ((sides >= 0).all(axis=1) | (sides <= 0).all(axis=1)) & (sides.sum(axis=1) != 0)
    weights = sides[hit][:, [1, 2, 0]]
    distances = (weights * (triangles[hit] @ direction)).sum(axis=1) / weights.sum(axis=1)
    return distances[distances > 0]
