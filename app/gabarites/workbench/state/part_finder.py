"""Finds the part, or the loose piece of a mesh, that is under the pointer or in a dragged box."""

from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from gabarites.collision.bvh.build import build_bvh
from gabarites.collision.bvh.rays import first_triangle
from gabarites.geometry.mesh.sampling import face_normals_and_areas
from gabarites.geometry.mesh.topology import component_bounds
from gabarites.kernels.types import Floats, Mask, Vector
from gabarites.loading.model import Model
from gabarites.loading.stance.standing import Stance
from gabarites.overlays.volumes import Volume, volume_around

_BODY = 0.6  # what is longer than this share of the model is the vehicle itself
_SMALL_PART = 0.2  # of the surface: a smaller part is taken whole
# Whatever lies in a loose piece's box, grown by this share of the model's length, goes with the piece,
# as a mirror's glass does.
_AROUND = 0.012


class Target(NamedTuple):
    """What was pointed at: the part with this name, or with None the loose pieces with these numbers."""

    part: str | None
    loose: tuple[int, ...]
    is_left_out: bool

    @property
    def label(self) -> str:
        """Its name for the user."""
        return self.part or ("1 loose piece" if len(self.loose) == 1 else f"{len(self.loose)} loose pieces")


class PartFinder:
    """Finds targets in one mesh, however it is stood up or fitted. It is slow to make, and quick to ask."""

    def __init__(self, model: Model) -> None:
        mesh = model.file_mesh
        self._mesh = mesh
        self._drawn = np.flatnonzero(model.standing.drawn)
        self._tree = build_bvh(mesh.vertices[mesh.faces[self._drawn]])
        _, face_areas = face_normals_and_areas(mesh.vertices, mesh.faces)
        areas = np.bincount(mesh.face_parts, face_areas)
        self._is_small_part = areas < _SMALL_PART * areas.sum()
        self._is_drawn = np.bincount(mesh.loose_pieces, model.standing.drawn) > 0
        self._bounds = lru_cache(1)(self._bounds_in)
        self.volume = lru_cache(1)(self._volume)
        self._first_face((0.0, 0.0, 0.0), (1.0, 0.0, 0.0))  # loads the kernel now, off the window's thread

    def _first_face(self, origin: Vector, direction: Vector) -> int | None:
        """Return the first drawn face on a ray in the file's coordinates, or None."""
        _, _, row = first_triangle(self._tree.ray_nodes, self._tree.corners, origin, direction, np.inf)
        return None if row < 0 else int(self._drawn[self._tree.order[row]])

    def along(self, model: Model, origin: Floats, direction: Floats, mirrored: bool) -> Target | None:
        """Return the small part or the loose pieces that a ray meets, or None for the body or a miss."""
        mesh = self._mesh
        start = model.stance.to_file(origin)
        heading = direction @ model.stance.axes
        face = self._first_face(tuple(start), tuple(heading))
        if face is None:
            return None
        part = mesh.face_parts[face]
        piece = mesh.loose_pieces[face]
        if self._is_small_part[part] or model.parts[part].excluded:
            return Target(mesh.part_names[part], (), model.parts[part].excluded)
        lows, highs = self._bounds(model.stance)
        low, high = lows[self._is_drawn].min(axis=0), highs[self._is_drawn].max(axis=0)
        length = (high - low).max()
        if (highs[piece] - lows[piece]).max() > _BODY * length:
            return None
        boxes = [np.array([lows[piece] - _AROUND * length, highs[piece] + _AROUND * length])]
        if mirrored:
            boxes.append(np.sort(boxes[0] * (-1, 1, 1) + (low[0] + high[0], 0, 0), axis=0))
        is_inside = np.any([((lows >= least) & (highs <= most)).all(axis=1) for least, most in boxes], axis=0)
        return Target(None, tuple(np.flatnonzero(is_inside).tolist()), not model.standing.fitted[face])

    def within(self, model: Model, holds: Callable[[Floats], Mask]) -> Target | None:
        """Return the loose pieces for all of whose vertices `holds` is true, or None if there are none."""
        mesh = self._mesh
        is_outside = ~holds(model.stance.to_standing(mesh.vertices))[mesh.faces].all(axis=1)
        is_inside = (np.bincount(mesh.loose_pieces, is_outside) == 0) & self._is_drawn
        return Target(None, tuple(np.flatnonzero(is_inside).tolist()), False) if is_inside.any() else None

    def _bounds_in(self, stance: Stance) -> tuple[Floats, Floats]:
        """Return the lowest and highest corner of each loose piece, as it stands."""
        return component_bounds(
            stance.to_standing(self._mesh.vertices), self._mesh.faces, self._mesh.loose_pieces
        )

    def _volume(self, stance: Stance, target: Target) -> Volume:
        """Return the volume that lights a target up."""
        mesh = self._mesh
        if target.part is None:
            faces = np.isin(mesh.loose_pieces, target.loose)
        else:
            faces = mesh.face_parts == mesh.part_names.index(target.part)
        return volume_around(stance.to_standing(mesh.vertices[mesh.faces[faces]]))
