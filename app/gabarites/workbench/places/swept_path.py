"""Keeps the ground that the selected rig has swept, and the least clearance that it had on the way."""

import math
from functools import partial
from typing import NamedTuple

import numpy as np

from gabarites.geometry.transforms import rotated
from gabarites.kernels.types import Floats
from gabarites.overlays.sketch import ORANGE, Label, Sketch
from gabarites.overlays.swept_area import STRIDE, SweptArea
from gabarites.scene.forms import mesh_of
from gabarites.scene.preparing import prepare_meshes
from gabarites.scene.snapshots import twin_of
from gabarites.scene.subject import SceneSubj
from gabarites.scene.verdicts import distance_text
from gabarites.scene.view import PosedLink, has_trailer, links_at, rig_of, sources_of
from gabarites.workbench.tasks import Tasks

RANGE = 10.0  # metres, beyond which nothing is looked for
_LONGEST = 400.0  # metres, after which a path begins anew
_JUMP = 1.0  # metres in one step: the rig was put there
_STILL = 1e-6  # metres
_AHEAD = np.array([0.0, 0, 1])


class Nearest(NamedTuple):
    """Where a rig's meshes came nearest to anything else."""

    gap: float
    point: Floats
    name: str  # of the other subject


class SweptPath:
    """The path of one rig that has a trailer. It stays until a rig moves off from another place."""

    def __init__(self, tasks: Tasks) -> None:
        self._tasks = tasks
        self._preparing: set[object] = set()
        self._prepared: set[object] = set()
        self.reset()

    def reset(self) -> None:
        """Forget the path."""
        self.area: SweptArea | None = None
        self.nearest: Nearest | None = None
        self.length = 0.0  # metres that the leader has gone
        self.rig: list[SceneSubj] = []
        self._followed: list[SceneSubj] = []
        self._last_step: list[PosedLink] = []
        self._last_footprint: list[PosedLink] = []

    @property
    def figures(self) -> list[tuple[str, str]]:
        """The measurements as rows of a label and a value, if there is a path."""
        if self.area is None:
            return []
        clearance = distance_text(self.nearest.gap) if self.nearest else f"over {RANGE:g} m"
        return [
            ("Driven", f"{self.length:.1f} m"),
            ("Greatest width", f"{self.area.widest.width:.2f} m"),
            ("Least clearance", clearance),
        ]

    def sketch(self, sketch: Sketch) -> None:
        """Draw the path with its width, and mark the place of the least clearance."""
        if self.area:
            self.area.sketch(sketch)
        if self.nearest:
            gap, point, _ = self.nearest
            sketch.add_dots(point, ORANGE, 8)
            text = f"clears by {distance_text(gap)}" if gap else "touches"
            sketch.labels.append(Label(point, text, ORANGE, 1.2))

    def is_ready_for(self, subject: SceneSubj | None) -> bool:
        """Return whether a subject's rig can be measured at once. A task builds the BVHs for that."""
        if subject is None or not has_trailer(subject):
            return False
        meshes = frozenset(map(mesh_of, sources_of(subject.scene)))
        if meshes not in self._preparing:
            self._preparing.add(meshes)
            prepare = partial(prepare_meshes, twin_of(subject.scene), exact=True)
            self._tasks.submit("", prepare, lambda _: self._prepared.add(meshes))
        return meshes in self._prepared

    def follow(self, subject: SceneSubj | None, is_travel: bool) -> None:
        """Take in where a step has left this subject's rig, if it is one that has a trailer.

        Any move that is not travel, such as a push out of an overlap, ends the path.
        """
        if subject is None or not self.is_ready_for(subject):
            return
        rig = rig_of(subject)
        links = [link for each in rig for link in links_at(each.scene, each.index)]
        before, self._last_step = self._last_step, links
        is_same = rig == self._followed and len(links) == len(before)
        move = _distance(before, links) if is_same else math.inf
        self._followed = rig
        if move > (_JUMP if is_travel else _STILL) or (self._last_footprint and self.length > _LONGEST):
            self._last_footprint = []
            return
        if move < _STILL and (not self._last_footprint or _distance(self._last_footprint, links) < _STILL):
            return
        if not self._last_footprint:
            self.area = SweptArea(before)
            self.nearest = None
            self.length = 0.0
            self.rig = rig
            self._last_footprint = before
        assert self.area
        self.length += math.dist(before[0].position, links[0].position)
        self._measure(rig)
        if move < _STILL or _distance(self._last_footprint, links) > STRIDE - move / 2:
            self.area.extend(links)
            self._last_footprint = links

    def _measure(self, rig: list[SceneSubj]) -> None:
        """Note the rig's clearance, if it is the least so far."""
        for subject in rig:
            margin = self.nearest.gap if self.nearest else RANGE
            contacts = subject.check_collisions(margin, exact=True)
            if len(contacts) and -contacts.depth.max() < margin:
                row = contacts.depth.argmax()
                other = subject.scene.subjects[contacts.pairs[row].sum() - subject.index]
                self.nearest = Nearest(abs(float(contacts.depth[row])), contacts.point[row], other.name)


def _distance(before: list[PosedLink], after: list[PosedLink]) -> float:
    """Return the furthest that any link has moved, at its origin or just ahead of that."""
    poses = np.array([[(*link.position, *link.rotation) for link in each] for each in (before, after)])
    origins = poses[..., :3]
    points = np.stack([origins, origins + rotated(poses[..., 3:], _AHEAD)], axis=1)
    return float(np.linalg.norm(points[1] - points[0], axis=-1).max())
