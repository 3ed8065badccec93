"""A jointed model's links: the triangles and wheels of each, and where each rests."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import zip_longest
from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from gabarites.geometry.mesh.sampling import sample_surface
from gabarites.geometry.pieces import Piece, core_of, moved
from gabarites.geometry.transforms import rotation_matrix
from gabarites.kernels.types import Floats, Indices
from gabarites.loading.draw_jobs import DrawJob, DrawnMesh
from gabarites.loading.wheels.finding import with_steering
from gabarites.loading.wheels.parts import BODY, WheelParts
from gabarites.vehicle.joints import Joint, link_poses

_SAMPLES = 500  # of each link's surface, to tell which link a piece lies on


class Tree(NamedTuple):
    """Joints with the links that they move, in the standing frame and in the pose that the file draws."""

    joints: tuple[Joint, ...]  # the `rest` of each is its value in the file
    names: tuple[str, ...]  # of the links, with the root's first
    face_links: Indices  # for each triangle of the file's mesh
    file_links: tuple[int, ...] = ()  # for each link of a description, the link that it is part of here
    warnings: tuple[str, ...] = ()


class _Motion(NamedTuple):
    """A rigid motion, which takes rows of points p to `p @ turn + shift`."""

    turn: Floats
    shift: Floats


@dataclass(frozen=True, eq=False)
class Linkage:
    """The links of a jointed mesh. Each is fitted where its file draws it, and then moved to its rest."""

    tree: Tree
    drawn: DrawnMesh  # the whole, as its file draws it
    asked: Mapping[str, float]  # values to rest at, by joint; any other rests as near to its file's as it can

    @cached_property
    def _rests(self) -> list[float]:
        return [joint.held(self.asked.get(joint.name, joint.rest)) for joint in self.tree.joints]

    @property
    def is_posed(self) -> bool:
        """Return whether any link rests elsewhere than its file draws it."""
        return self._rests != [joint.rest for joint in self.tree.joints]

    @cached_property
    def _motions(self) -> list[_Motion]:
        positions, rotations = link_poses(self.tree.joints, self._rests)
        return [_Motion(rotation_matrix(turn).T, shift) for shift, turn in zip(positions, rotations)]

    @cached_property
    def joints(self) -> tuple[Joint, ...]:
        """Return the joints at rest."""
        carriers = (self._motions[joint.parent] for joint in self.tree.joints)
        return tuple(
            joint._replace(origin=joint.origin @ turn + shift, axis=joint.axis @ turn, rest=rest)
            for joint, rest, (turn, shift) in zip(self.tree.joints, self._rests, carriers)
        )

    def joint_as_drawn(self, joint: Joint) -> tuple[Floats, Floats]:
        """Return the origin and the axis of a joint at rest, once its parent is where the file draws it."""
        turn, shift = self._motions[joint.parent]
        return (joint.origin - shift) @ turn.T, joint.axis @ turn.T

    @cached_property
    def wheel_links(self) -> tuple[int, ...]:
        """Return the link that each of the model's wheels is mounted on."""
        return links_of_wheels(self.drawn, self.tree.face_links)

    @cached_property
    def _parts(self) -> WheelParts:
        """Return the wheels as the file draws them. Of those that were found, only the root's steer."""
        parts = self.drawn.parts
        assert parts
        if parts.is_corrected:
            return parts
        own = [wheel for wheel, link in zip(parts.wheels, self.wheel_links) if link == 0]
        root = (
            job.vertices[job.faces[self.tree.face_links[rows] == 0], 2]
            for job, rows in zip(self.drawn.jobs, self.drawn.rows)
        )
        places = np.concatenate(list(root))
        length = float(np.ptp(places)) if len(places) else 0.0
        steering = {id(wheel.center) for wheel in with_steering(own, length) if wheel.steers}
        return replace(parts, wheels=tuple(w._replace(steers=id(w.center) in steering) for w in parts.wheels))

    @cached_property
    def unposed(self) -> tuple[DrawnMesh | None, ...]:
        """Return each link's mesh as the file draws it, or None if it has no triangles."""
        return tuple(map(self._mesh_of, range(len(self.tree.names))))

    def _mesh_of(self, link: int) -> DrawnMesh | None:
        mesh = self.drawn.only(self.tree.face_links == link)
        if not mesh.jobs:
            return None
        parts = self._parts
        wheels = [row for row, owner in enumerate(self.wheel_links) if owner == link]
        numbers = np.full(len(parts.wheels) + 1, BODY, np.int32)  # BODY, being -1, lands on the added row
        numbers[wheels] = range(len(wheels))
        has_chassis = any(parts.chassis[rows].any() for rows in mesh.rows)
        # The tables have a row for each triangle of the file, so a link shares them where it can.
        own = replace(
            parts,
            wheels=tuple(parts.wheels[row] for row in wheels),
            axes=parts.axes[wheels],
            owners=numbers[parts.owners] if wheels else np.broadcast_to(numbers[BODY], parts.owners.shape),
            chassis=parts.chassis if has_chassis else np.broadcast_to(True, parts.chassis.shape),
        )
        return replace(mesh, parts=own)

    @cached_property
    def meshes(self) -> tuple[DrawnMesh, ...]:
        """Return each link's mesh at rest. One with no triangles gets one of no size, at its joint."""
        return tuple(
            self._point_mesh(link) if mesh is None else self._moved_mesh(mesh, link)
            for link, mesh in enumerate(self.unposed)
        )

    def anchor(self, link: int) -> Floats:
        """Return the point that stands for a link with nothing in it: the origin of its joint."""
        return self.joints[max(link - 1, 0)].origin

    def _point_mesh(self, link: int) -> DrawnMesh:
        normals = np.tile(np.array([0, 1, 0], np.float32), (3, 1))
        corners = np.tile(self.anchor(link), (3, 1))
        faces = np.array([[0, 1, 2]], np.int32)
        return DrawnMesh((DrawJob(self.drawn.jobs[0].material, corners, normals, None, None, faces, True),))

    def _moved_mesh(self, mesh: DrawnMesh, link: int) -> DrawnMesh:
        if not self.is_posed:
            return mesh
        assert mesh.parts
        turn, shift = self._motions[link]
        jobs = tuple(
            replace(job, vertices=job.vertices @ turn + shift, normals=job.normals @ turn.astype(np.float32))
            for job in mesh.jobs
        )
        return DrawnMesh(jobs, mesh.rows, self._moved_wheels(mesh.parts, [link] * len(mesh.wheels)))

    def _moved_wheels(self, parts: WheelParts, links: Sequence[int]) -> WheelParts:
        motions = [self._motions[link] for link in links]
        wheels = tuple(
            wheel._replace(center=wheel.center @ turn + shift)
            for wheel, (turn, shift) in zip(parts.wheels, motions)
        )
        axes = np.reshape([axis @ turn for axis, (turn, _) in zip(parts.axes, motions)], (-1, 3))
        return replace(parts, wheels=wheels, axes=axes)

    @cached_property
    def whole(self) -> DrawnMesh:
        """Return all the links at rest, as one mesh."""
        if not self.is_posed:
            return replace(self.drawn, parts=self._parts)
        jobs = tuple(job for mesh in self.meshes if mesh.rows for job in mesh.jobs)
        rows = tuple(rows for mesh in self.meshes for rows in mesh.rows)
        return DrawnMesh(jobs, rows, self._moved_wheels(self._parts, self.wheel_links))

    def at_rest(self, pieces: Iterable[Piece], links: Iterable[int]) -> tuple[Piece, ...]:
        """Move pieces of these links from where the file draws the links to where they rest."""
        if not self.is_posed:
            return tuple(pieces)
        return tuple(moved(piece, *self._motions[link]) for piece, link in zip(pieces, links))

    def as_drawn(self, pieces: Iterable[Piece], links: Iterable[int]) -> tuple[Piece, ...]:
        """Move pieces of these links from where the links rest to where the file draws them."""
        if not self.is_posed:
            return tuple(pieces)
        motions = (self._motions[link] for link in links)
        return tuple(moved(piece, turn.T, -shift @ turn.T) for piece, (turn, shift) in zip(pieces, motions))

    def links_of(self, pieces: Sequence[Piece], known: Sequence[int | None]) -> tuple[int, ...]:
        """Return the link of each piece, which lies as the file draws it: the `known` one, or the nearest."""
        if known and None not in known:
            return tuple(link or 0 for link in known)
        nearest = self.nearest_links(pieces, is_at_rest=False)
        return tuple(near if link is None else link for near, link in zip_longest(nearest, known))

    def nearest_links(self, pieces: Sequence[Piece], is_at_rest: bool) -> list[int]:
        """Return for each piece the link whose surface is nearest to most of its corners."""
        meshes = self.meshes if is_at_rest else self.unposed
        links = [link for link, mesh in enumerate(self.unposed) if mesh]
        samples = [
            sample_surface(*mesh.triangles, _SAMPLES).points for link in links if (mesh := meshes[link])
        ]
        owners = np.repeat(links, [len(each) for each in samples])
        search = KDTree(np.vstack(samples))
        cores = (core_of(piece)[0] for piece in pieces)
        votes = (owners[search.query(np.vstack([core, core.mean(axis=0)]))[1]] for core in cores)
        return [int(np.bincount(each).argmax()) for each in votes]


def links_of_wheels(mesh: DrawnMesh, face_links: Indices) -> tuple[int, ...]:
    """Return each wheel's link: that of most of its triangles, or else of the triangle nearest to its hub."""
    assert mesh.parts
    links = []
    for row, wheel in enumerate(mesh.wheels):
        own = face_links[mesh.parts.owners == row]
        if not len(own):
            corners = np.vstack([job.vertices[job.faces[:, 0]] for job in mesh.jobs])
            nearest = np.linalg.norm(corners - wheel.center, axis=1).argmin()
            own = face_links[np.concatenate(mesh.rows)[[nearest]]]
        links.append(int(np.bincount(own).argmax()))
    return tuple(links)
