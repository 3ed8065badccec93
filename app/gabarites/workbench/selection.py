"""Which subjects are selected, and which one lies under the pointer."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from gabarites.geometry.transforms import rotation_matrix
from gabarites.kernels.types import Floats
from gabarites.loading.model import Loaded, Scenery
from gabarites.scene.forms import mesh_of
from gabarites.scene.scene import Scene
from gabarites.scene.subject import SceneSubj
from gabarites.scene.view import PosedLink, balls_around, box_corners, can_collide, links_at


class Selection:
    """The selected subjects. One that has been removed drops out, and comes back if that is undone."""

    def __init__(self) -> None:
        self._subject: SceneSubj | None = None
        self._partner: SceneSubj | None = None
        self._companions: list[SceneSubj] = []

    @property
    def subject(self) -> SceneSubj | None:
        """The subject that was selected last, which the panel describes."""
        return self._subject if self._subject and self._subject.alive else None

    @property
    def partner(self) -> SceneSubj | None:
        """The subject against which it is explained, or None for whichever is nearest."""
        return self._partner if self._partner and self._partner.alive else None

    @property
    def subjects(self) -> list[SceneSubj]:
        """All the selected subjects, with `subject` last."""
        if self.subject is None:
            return []
        return [*(each for each in self._companions if each.alive), self.subject]

    def select(
        self,
        subject: SceneSubj | None,
        partner: SceneSubj | None = None,
        companions: Iterable[SceneSubj] = (),
    ) -> None:
        """Select this subject and its companions, in place of all others."""
        self._subject = subject
        self._partner = None if partner is subject else partner
        self._companions = [each for each in companions if each is not subject]

    def click(self, subject: SceneSubj | None, adds: bool = False, pairs: bool = False) -> None:
        """Select as a click does. If it `adds` the subject is toggled, and if it `pairs` made the partner."""
        if adds and subject:
            self.toggle(subject)
        elif pairs and self.subject:
            self.select(self.subject, subject)
        else:
            self.select(subject)

    def toggle(self, subject: SceneSubj) -> None:
        """Add a subject to the selection, or take it out if it is in."""
        chosen = self.subjects
        if subject in chosen:
            chosen.remove(subject)
        else:
            chosen.append(subject)
        self.select(chosen[-1] if chosen else None, None, chosen)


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
        distances = np.concatenate([_link_hits(link, origin, direction) for link in links_at(scene, row)])
        if isinstance(subject.model, Scenery):
            distances = distances[origin[1] + distances * direction[1] <= cut]
        if distances.min(initial=np.inf) < nearest:
            nearest = distances.min()
            picked = Picked(subject, origin + nearest * direction)
    return picked


def _link_hits(link: PosedLink, origin: Floats, direction: Floats) -> Floats:
    """Return the distances at which a ray meets a link as it is drawn."""
    turn = rotation_matrix(link.rotation)
    vertices, faces = mesh_of(link.source).triangles
    if isinstance(link.source, Loaded):
        vertices = link.source.as_drawn(vertices)
    return _hit_distances(vertices[faces] - (origin - link.position) @ turn, direction @ turn)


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
