"""The slow part of standing a mesh up: finding its body, and scoring the ways in which it could stand."""

from typing import NamedTuple

import numpy as np

from gabarites.errors import GabaritesError
from gabarites.formats.reading import SourceFile
from gabarites.geometry.mesh.principal_axes import principal_axes
from gabarites.geometry.mesh.topology import component_bounds, connected_components, distinct_rows, keep_used
from gabarites.kernels.types import Floats, Indices, Mask
from gabarites.loading.stance.body import find_body
from gabarites.loading.stance.cues import named_front
from gabarites.loading.stance.packs import NO_OBJECT, separate_objects
from gabarites.loading.stance.units import Proportions
from gabarites.loading.stance.upright import Frames, score_frames
from gabarites.loading.warnings import LoadWarning

_LEAST_EXTENT = 1e-12
_MOST_TRIED = 12  # of a file's largest objects are tested for being vehicles; any more are taken on trust
_IN_LINE = 0.99  # the cosine within which two frames share an axis
_MOST_WIDENING = 1.3  # of a train's section, over that of its largest vehicle
_NARROWEST = 0.12  # a vehicle's width over its length; a tank's track that has come loose has less


class Survey(NamedTuple):
    """What was found among the `surveyed` triangles. It holds for as long as those stay the same."""

    surveyed: Mask
    body: Mask  # the surveyed triangles, less ground and strays
    ground: Mask
    frames: Frames
    warnings: tuple[LoadWarning, ...]
    pack: Indices | None = None  # if it holds several vehicles: each triangle's own, or `NO_OBJECT`
    sized: Mask | None = None  # the one vehicle of a pack that `frames` were scored on

    @property
    def is_vehicle(self) -> bool:
        """Return whether the body looks like a vehicle."""
        return self.frames.proportions is not None

    @property
    def best_axes(self) -> Floats:
        """Return the frame that scored best, or the file's own if the body is no vehicle."""
        return self.frames.axes[self.frames.scores.argmax()] if self.is_vehicle else np.eye(3)


class _Pack(NamedTuple):
    """Each triangle's vehicle, and the triangles and the frames of the largest."""

    numbers: Indices
    largest: Mask
    frames: Frames


def survey_mesh(source: SourceFile, surveyed: Mask) -> Survey:
    """Find the body among the marked triangles, and score the frames that it could stand in."""
    mesh = source.mesh
    faces = mesh.welded_faces[surveyed]
    islands = np.zeros(len(surveyed), np.int32)
    islands[surveyed] = connected_components(faces)
    found = find_body(mesh.vertices, faces, islands[surveyed], mesh.face_parts[surveyed], mesh.part_names)
    body = surveyed.copy()
    body[surveyed] = found.body
    ground = np.zeros_like(surveyed)
    ground[surveyed] = found.ground
    frames = _frames_of(source, body, islands)

    above = surveyed & ~ground
    objects = np.full(len(surveyed), NO_OBJECT, np.int32)
    objects[above] = separate_objects(mesh.vertices, mesh.welded_faces[above], islands[above])
    pack = _pack_among(source, objects, islands)
    if pack is None:
        # Under anything but a vehicle, a floor belongs to the model.
        ground &= frames.proportions is not None
        return Survey(surveyed, body, ground, frames, tuple(found.warnings))
    if _is_a_train(frames, pack.frames):
        return Survey(surveyed, body, ground, frames, (), pack.numbers)
    return Survey(surveyed, body, ground, pack.frames, (), pack.numbers, pack.largest)


def _frames_of(source: SourceFile, chosen: Mask, islands: Indices) -> Frames:
    """Score the frames that the marked triangles could stand in. `islands` numbers their islands."""
    mesh = source.mesh
    used, faces = keep_used(mesh.welded_faces[chosen], len(mesh.vertices))
    vertices = mesh.vertices[used] - mesh.vertices[used.argmax()]
    extent = np.abs(vertices).max()
    if extent < _LEAST_EXTENT:
        raise GabaritesError(f"{source.path}: the model has no size: its faces all lie at one point")
    vertices /= extent
    parts = mesh.face_parts[chosen]
    lows, highs = component_bounds(vertices, faces, parts)
    present = np.unique(parts)
    front = named_front([mesh.part_names[part] for part in present], (lows[present] + highs[present]) / 2)
    # A wheel that touches the body is still an island of its own if it is a part of its own.
    islands = distinct_rows(np.column_stack([islands[chosen], parts]))[0]
    return score_frames(vertices, faces, islands, principal_axes(vertices, faces), front, source.convention)


def _pack_among(source: SourceFile, objects: Indices, islands: Indices) -> _Pack | None:
    """Return the separate objects that are vehicles, or None unless there are two."""
    if objects.max() < 1:
        return None
    mesh = source.mesh
    is_placed = objects != NO_OBJECT
    lows, highs = component_bounds(mesh.vertices, mesh.faces[is_placed], objects[is_placed])
    by_size = np.argsort(-np.linalg.norm(highs - lows, axis=1), kind="stable").tolist()
    tried = {row: _frames_of(source, objects == row, islands) for row in by_size[:_MOST_TRIED]}
    vehicles = [
        row for row, frames in tried.items() if frames.proportions and frames.proportions.width > _NARROWEST
    ]
    if len(vehicles) < 2:
        return None
    kept = np.sort(vehicles + by_size[_MOST_TRIED:])
    numbers = np.where(np.isin(objects, kept), np.searchsorted(kept, objects), NO_OBJECT).astype(np.int32)
    return _Pack(numbers, objects == vehicles[0], tried[vehicles[0]])


def _aspect(proportions: Proportions) -> float:
    return proportions.width / proportions.height


def _is_a_train(whole: Frames, largest: Frames) -> bool:
    """Return whether a pack's vehicles stand one behind another, so that together they look like one."""
    if whole.proportions is None or largest.proportions is None:
        return False
    _, up, forward = (whole.axes[whole.scores.argmax()] * largest.axes[largest.scores.argmax()]).sum(axis=1)
    # Behind each other, vehicles make the whole longer and no wider, so its section keeps its shape.
    widening = _aspect(whole.proportions) / _aspect(largest.proportions)
    return bool(up > _IN_LINE and abs(forward) > _IN_LINE and widening < _MOST_WIDENING)
