"""Finds the part, or the islands of a mesh, that are under the pointer or in a dragged box."""

from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from gabarites.collision.bvh.build import build_bvh
from gabarites.collision.bvh.rays import first_triangle
from gabarites.formats.mesh import Mesh
from gabarites.geometry.mesh.sampling import face_normals_and_areas
from gabarites.geometry.mesh.topology import component_bounds
from gabarites.kernels.types import Floats, Mask
from gabarites.loading.model import Model
from gabarites.loading.stance.standing import Stance
from gabarites.wording import counted

_BODY = 0.6  # what is longer than this share of the model is the vehicle itself
_SMALL_PART = 0.2  # of the surface: a smaller part is taken whole
# Whatever lies in an island's box, grown by this share of the model's length, goes with the island,
# as a mirror's glass does.
_AROUND = 0.012
_PAST_A_HIT = 1e-5  # metres


class Target(NamedTuple):
    """What is selected of a mesh: the part with this name, or with None the islands with these numbers."""

    part: str | None
    islands: tuple[int, ...] = ()

    @property
    def label(self) -> str:
        """Its name for the user."""
        return self.part or counted(len(self.islands), "mesh island")

    def faces_in(self, mesh: Mesh) -> Mask:
        """Mark its triangles."""
        if self.part is None:
            return np.isin(mesh.islands, self.islands)
        return mesh.face_parts == mesh.part_names.index(self.part)


class Hit(NamedTuple):
    """Where a ray meets a mesh: the row of the triangle, and the point in the standing frame."""

    face: int
    point: Floats


class PartFinder:
    """Finds targets in one mesh, however it is stood up or fitted. It is slow to make, and quick to ask."""

    def __init__(self, model: Model) -> None:
        mesh = model.file_mesh
        self._mesh = mesh
        self._islands = mesh.islands
        self._drawn = np.flatnonzero(model.standing.drawn)
        self._tree = build_bvh(mesh.vertices[mesh.faces[self._drawn]])
        _, face_areas = face_normals_and_areas(mesh.vertices, mesh.faces)
        areas = np.bincount(mesh.face_parts, face_areas)
        self._is_small_part = areas < _SMALL_PART * areas.sum()
        self._is_drawn = np.bincount(self._islands, model.standing.drawn) > 0
        self._bounds = lru_cache(1)(self._bounds_in)
        # This loads the kernel now, off the window's thread.
        self.hit(model, np.zeros(3), np.eye(3)[0], model.standing.drawn)

    def hit(self, model: Model, origin: Floats, direction: Floats, visible: Mask) -> Hit | None:
        """Return where a ray first meets one of the `visible` triangles, or None."""
        stance = model.stance
        tree = self._tree
        heading = tuple(direction @ stance.axes)
        for _ in self._drawn:  # no ray meets more triangles than there are
            start = tuple(stance.to_file(origin))
            distance, _, row = first_triangle(tree.ray_nodes, tree.corners, start, heading, np.inf)
            if row < 0:
                break
            face = int(self._drawn[tree.order[row]])
            point = origin + direction * distance * stance.metres_per_unit
            if visible[face]:
                return Hit(face, point)
            origin = point + direction * _PAST_A_HIT
        return None

    def target_at(self, model: Model, face: int, mirrored: bool) -> Target:
        """Return what a click on a triangle means: its part, or in a large part its island."""
        mesh = self._mesh
        part = mesh.face_parts[face]
        island = int(self._islands[face])
        if self._is_small_part[part] or model.parts[part].excluded:
            return Target(mesh.part_names[part])
        lows, highs = self._bounds(model.stance)
        low, high = lows[self._is_drawn].min(axis=0), highs[self._is_drawn].max(axis=0)
        length = (high - low).max()
        if (highs[island] - lows[island]).max() > _BODY * length:
            return Target(mesh.part_names[part]) if len(mesh.part_names) > 1 else Target(None, (island,))
        boxes = [np.array([lows[island] - _AROUND * length, highs[island] + _AROUND * length])]
        if mirrored:
            boxes.append(np.sort(boxes[0] * (-1, 1, 1) + (low[0] + high[0], 0, 0), axis=0))
        is_inside = np.any([((lows >= least) & (highs <= most)).all(axis=1) for least, most in boxes], axis=0)
        return Target(None, tuple(np.flatnonzero(is_inside).tolist()))

    def within(self, model: Model, holds: Callable[[Floats], Mask], visible: Mask) -> Target | None:
        """Return the visible islands for all of whose vertices `holds` is true, or None if there are none."""
        mesh = self._mesh
        is_outside = ~holds(model.stance.to_standing(mesh.vertices))[mesh.faces].all(axis=1)
        is_inside = (np.bincount(self._islands, is_outside) == 0) & (np.bincount(self._islands, visible) > 0)
        return Target(None, tuple(np.flatnonzero(is_inside).tolist())) if is_inside.any() else None

    def _bounds_in(self, stance: Stance) -> tuple[Floats, Floats]:
        """Return the lowest and highest corner of each island, as it stands."""
        return component_bounds(stance.to_standing(self._mesh.vertices), self._mesh.faces, self._islands)
