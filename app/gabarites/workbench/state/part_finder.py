"""Finds the part, or the loose piece of a mesh, that is under the pointer or in a dragged box."""

from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from gabarites.collision.bvh.build import build_bvh
from gabarites.collision.narrow_phase.meshes import ray_to_triangle
from gabarites.geometry.mesh.sampling import face_normals_and_areas
from gabarites.geometry.mesh.topology import component_bounds
from gabarites.kernels.simd import LANES
from gabarites.kernels.types import Floats, Mask
from gabarites.loading.model import Model
from gabarites.loading.stance.standing import Stance
from gabarites.overlays.volumes import Volume, volume_around

_BODY = 0.6  # what is longer than this share of the model is the vehicle itself
_SMALL_PART = 0.2  # of the surface: a smaller part is taken whole
_AROUND = (
    0.012  # of the length: what lies this near within a piece's box, as a mirror's glass does, goes with it
)


class Target(NamedTuple):
    """`part` is a part's name; or with None, these loose pieces are meant."""

    part: str | None
    loose: tuple[int, ...]
    is_left_out: bool

    @property
    def label(self) -> str:
        return self.part or f"{len(self.loose)} loose piece{'s' * (len(self.loose) != 1)}"


class PartFinder:
    """Of one mesh, however it is stood up or fitted. Making it is slow, and asking is quick."""

    def __init__(self, model: Model) -> None:
        self._mesh = mesh = model._info.source.mesh
        self._drawn = np.flatnonzero(model._info.standing.drawn)
        self._tree = build_bvh(mesh.vertices[mesh.faces[self._drawn]], LANES)
        areas = np.bincount(mesh.face_parts, face_normals_and_areas(mesh.vertices, mesh.faces)[1])
        self._is_small_part = areas < _SMALL_PART * areas.sum()
        self._is_drawn = np.bincount(mesh.loose_pieces, model._info.standing.drawn) > 0
        self._bounds = lru_cache(1)(self._bounds_in)
        self.volume = lru_cache(1)(self._volume)
        ray_to_triangle(self._tree.nodes, self._tree.corners, (0.0, 0.0, 0.0), (1.0, 0.0, 0.0))  # compiles it

    def along(self, model: Model, origin: Floats, direction: Floats, mirrored: bool) -> Target | None:
        info, mesh = model._info, self._mesh
        start, heading = info.stance.to_file(origin), direction @ info.stance.axes
        row = ray_to_triangle(self._tree.nodes, self._tree.corners, tuple(start), tuple(heading))[1]
        if row < 0:
            return None
        face = self._drawn[self._tree.order[row]]
        part, piece, is_left_out = (
            mesh.face_parts[face],
            mesh.loose_pieces[face],
            not info.standing.fitted[face],
        )
        if self._is_small_part[part] or info.parts[part].excluded:
            return Target(mesh.part_names[part], (), info.parts[part].excluded)
        lows, highs = self._bounds(info.stance)
        low, high = lows[self._is_drawn].min(axis=0), highs[self._is_drawn].max(axis=0)
        length = (high - low).max()
        if (highs[piece] - lows[piece]).max() > _BODY * length:
            return None
        boxes = [np.array([lows[piece] - _AROUND * length, highs[piece] + _AROUND * length])]
        boxes += [np.sort(boxes[0] * (-1, 1, 1) + (low[0] + high[0], 0, 0), axis=0)] * mirrored
        is_inside = np.any(
            [(lows >= box[0]).all(axis=1) & (highs <= box[1]).all(axis=1) for box in boxes], axis=0
        )
        return Target(None, tuple(np.flatnonzero(is_inside).tolist()), is_left_out)

    def within(self, model: Model, holds: Callable[[Floats], Mask]) -> Target | None:
        """The loose pieces all of whose vertices it holds, however deep they lie."""
        mesh = self._mesh
        is_outside = ~holds(model._info.stance.to_standing(mesh.vertices))[mesh.faces].all(axis=1)
        is_inside = (np.bincount(mesh.loose_pieces, is_outside) == 0) & self._is_drawn
        return Target(None, tuple(np.flatnonzero(is_inside).tolist()), False) if is_inside.any() else None

    def _bounds_in(self, stance: Stance) -> tuple[Floats, Floats]:
        return component_bounds(
            stance.to_standing(self._mesh.vertices), self._mesh.faces, self._mesh.loose_pieces
        )

    def _volume(self, stance: Stance, target: Target) -> Volume:
        mesh = self._mesh
        if target.part is None:
            faces = np.isin(mesh.loose_pieces, target.loose)
        else:
            faces = mesh.face_parts == mesh.part_names.index(target.part)
        return volume_around(stance.to_standing(mesh.vertices[mesh.faces[faces]]))
