"""Tells a vehicle's body from what was exported with it: ground, strays, and mirrors and aerials."""

import shlex
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from gabarites.fitting.approaches import surface_points
from gabarites.geometry.mesh.sampling import face_normals_and_areas, sample_surface, spread_axes
from gabarites.geometry.mesh.topology import component_bounds
from gabarites.kernels.types import Floats, Indices, Mask
from gabarites.late_imports import imported
from gabarites.loading.warnings import Fix, LoadWarning

_ROUNDS = 4  # each find may uncover another, as when a stray hides a ground plane
_GAP = 0.3  # of the body's length: anything farther from it is a stray
_MOST_NAMED = 5

_LEAST_GROUND_AREA = 0.1  # of the whole
_SHEET_THICKNESS = 0.04  # of its own width
_SHEET_HEIGHT = 0.3  # of the rest's height
_SHEET_DEPTH = 0.15  # of the rest's height: how far the rest may reach through the sheet
_WIDER_EACH_WAY = 1.05
_WIDER_IN_AREA = 1.4
_DWARFING = 4  # a backdrop is this many times as large as the rest, with as many times fewer triangles
_LEAST_COVER = 0.8  # the rest's own area, over that of its footprint
# Points that are sampled to find the principal axes of a sheet, and those of a body.
_SHEET_SAMPLES = 1000
_BODY_SAMPLES = 2000

_VOXEL = 1 / 160  # of the model's length
_MARGIN = 2  # voxels by which a thin thing must stand out from the body
_THIN = 0.1  # of the mean of width and height
_MOST_SURFACE = 0.012  # of the whole: anything larger, such as a fork or a wing, is part of the vehicle
_LARGEST_FACE = 1.5e-3  # of the length squared: a larger triangle belongs to a panel
_GROUND_LAYERS = 2  # of voxels: what the model stands on is never thin


class BodyMasks(NamedTuple):
    """Masks over the triangles. Those that are neither body nor ground are strays, and are warned of."""

    body: Mask
    ground: Mask
    warnings: list[LoadWarning]


def find_body(
    vertices: Floats, faces: Indices, islands: Indices, parts: Indices, names: Sequence[str]
) -> BodyMasks:
    """Sort triangles into body, ground and strays. `islands` and `parts` number each triangle's own."""
    areas = face_normals_and_areas(vertices, faces)[1]
    body = np.ones(len(faces), bool)
    ground = np.zeros(len(faces), bool)
    warnings: list[LoadWarning] = []
    for _ in range(_ROUNDS):
        found = _ground(vertices, faces, areas, body, (parts, islands))
        if found is not None:
            ground |= found
        else:
            found = _strays(vertices, faces, areas, body, islands)
            if found is None:
                break
            warnings += _stray_warnings(np.unique(parts[found]), parts[body & ~found], names)
        body &= ~found
    return BodyMasks(body, ground, list(dict.fromkeys(warnings)))


def _stray_warnings(strays: Indices, in_body: Indices, names: Sequence[str]) -> Iterator[LoadWarning]:
    problem = "lies far from the rest"
    for part in strays[:_MOST_NAMED]:
        name = names[part]
        if part in in_body:
            yield LoadWarning(
                f"some of the part {name!r} {problem}", "--exclude needs it as a part of its own"
            )
        else:
            advice = f"leave it out with --exclude {shlex.quote(name)}"
            yield LoadWarning(
                f"the part {name!r} {problem}", advice, fix=Fix("Leave it out", "exclude", name)
            )
    if len(strays) > _MOST_NAMED:
        fact = f"each of {len(strays) - _MOST_NAMED} more parts {problem}"
        yield LoadWarning(fact, "--exclude takes patterns with *")


def _ground(
    vertices: Floats, faces: Indices, areas: Floats, body: Mask, groupings: Sequence[Indices]
) -> Mask | None:
    """Mark the largest part or island if it is a sheet that reaches out all round the rest, or dwarfs it."""
    for groups in groupings:
        shares = np.bincount(groups, np.where(body, areas, 0))
        suspect = body & (groups == shares.argmax())
        rest = body & ~suspect
        if not rest.any() or shares.max() < _LEAST_GROUND_AREA * shares.sum():
            continue
        # The first of these axes is the one along which the suspect is thinnest.
        axes = spread_axes(sample_surface(vertices, faces[suspect], _SHEET_SAMPLES).points)
        lows, highs = component_bounds(vertices @ axes.T, faces[body], rest[body])
        low, rest_low = lows
        high, rest_high = highs
        size = high - low
        rest_size = rest_high - rest_low
        rest_footprint = rest_size[1:].prod()
        is_sheet = size[0] < _SHEET_THICKNESS * size[1] and size[0] < _SHEET_HEIGHT * rest_size[0]
        is_beneath = min(rest_high[0] - high[0], low[0] - rest_low[0]) < _SHEET_DEPTH * rest_size[0]
        is_wider = (size[1:] > _WIDER_EACH_WAY * rest_size[1:]).all()
        is_larger = size[1:].prod() > _WIDER_IN_AREA * rest_footprint
        is_plane = is_sheet and is_beneath and is_wider and is_larger
        is_backdrop = size.max() > _DWARFING * rest_size.max() and rest.sum() > _DWARFING * suspect.sum()
        # A roof or a deck can be such a sheet too, but then the rest has little area of its own.
        if (is_plane or is_backdrop) and areas[rest].sum() > _LEAST_COVER * rest_footprint:
            return suspect
    return None


def _strays(vertices: Floats, faces: Indices, areas: Floats, body: Mask, islands: Indices) -> Mask | None:
    """Mark the islands that a wide gap cuts off from the main cluster, along a principal direction."""
    numbers = (np.cumsum(np.bincount(islands[body]) > 0) - 1)[islands[body]]
    if not numbers.any():
        return None
    # An island weighs its share of the area plus its share of the triangles, so all together weigh 2.
    # Area alone would favour a large plain box over a small detailed car.
    weights = np.bincount(numbers, areas[body] / (areas[body].sum() or 1) + 1 / len(numbers))
    lows, highs = component_bounds(vertices, faces[body], numbers)
    by_area = spread_axes(sample_surface(vertices, faces[body], _BODY_SAMPLES).points)
    for axes in (by_area, spread_axes((lows + highs) / 2)):
        lows, highs = component_bounds(vertices @ axes.T, faces[body], numbers)
        near = _cluster_around(int(weights.argmax()), lows, highs)
        if weights[near].sum() < 1:  # the heaviest island was itself a stray
            near = _cluster_around(int(np.where(near, 0, weights).argmax()), lows, highs)
        if not near.all() and weights[near].sum() >= 1:
            found = body.copy()
            found[body] = ~near[numbers]
            return found
    return None


def _cluster_around(seed: int, lows: Floats, highs: Floats) -> Mask:
    """Grow a cluster from one island by every island within the gap of its box, until there is none."""
    near = np.arange(len(lows)) == seed
    while True:
        low, high = lows[near].min(axis=0), highs[near].max(axis=0)
        gaps = np.maximum(np.maximum(lows - high, low - highs), 0)
        grown = np.linalg.norm(gaps, axis=1) <= _GAP * (high - low).max()
        if grown.sum() == near.sum():
            return near
        near = grown


def thin_faces(vertices: Floats, faces: Indices) -> Mask:
    """Mark the triangles of small things that stand out from the body. Y is up.

    The body is the morphological opening of the voxelised mesh: all that a cube can reach from inside.
    """
    ndimage = imported("scipy.ndimage")
    corners = vertices[faces]
    low, high = corners.min(axis=(0, 1)), corners.max(axis=(0, 1))
    size = (high - low) / (high - low).max()
    points = ((vertices - (low + high) / 2) / (high - low).max()).clip(-size / 2, size / 2)

    def voxels_at(places: Floats) -> tuple[np.ndarray, ...]:
        return tuple(np.moveaxis(((places + size / 2) / _VOXEL + 0.5).astype(np.int64), -1, 0))

    surface = np.zeros(np.array(voxels_at(size / 2)) + 1, bool)
    surface[voxels_at(surface_points(points, faces.astype(np.int64), _VOXEL / 2))] = True
    cube = 2 * round(_THIN * size[:2].mean() / _VOXEL / 2) + 1
    eroded = ndimage.minimum_filter(_solid_within(surface), cube, mode="constant")
    body = ndimage.maximum_filter(eroded, cube, mode="constant")

    proud = surface & ~ndimage.maximum_filter(body, 2 * _MARGIN + 1)
    labels = ndimage.label(proud, np.ones((3, 3, 3)))[0]
    is_small = np.bincount(labels.ravel()) < _MOST_SURFACE * surface.sum()
    is_small[0] = False  # the background
    is_small[labels[:, :_GROUND_LAYERS]] = False
    thin = ndimage.maximum_filter(is_small[labels], 2 * _MARGIN + 1) & ~body

    areas = face_normals_and_areas(points, faces)[1]
    found = thin[voxels_at(points[faces])].any(axis=1) & (areas < _LARGEST_FACE)
    return np.zeros_like(found) if found.all() else found


def _solid_within(surface: Mask) -> Mask:
    """Mark the voxels that surface brackets along two axes. One will not do: air lies between two mirrors."""
    brackets = np.zeros(surface.shape, np.int8)
    for axis in range(3):
        passed = np.cumsum(surface, axis, np.int16)
        brackets += (passed > 0) & (passed - surface < passed.max(axis, keepdims=True))
    return brackets >= 2
