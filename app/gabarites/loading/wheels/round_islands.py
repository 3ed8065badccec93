"""Finds the islands of a mesh that are round from the side, and those of them that it stands on."""

from typing import NamedTuple

import numpy as np

from gabarites.geometry.mesh.sampling import face_normals_and_areas
from gabarites.geometry.mesh.topology import component_bounds
from gabarites.kernels.registry import KernelGroup, kernel
from gabarites.kernels.types import Floats, Floats2, Indices, Indices1, Indices2, Ints, Mask

SMALLEST_WHEEL = 0.01  # its radius over the vehicle's length
LARGEST_WHEEL = 0.4
_LEAST_ROUNDNESS = 0.85  # the least reach from the centre over the greatest; a hexagon has 0.87
_LEAST_EVENNESS = 0.7  # the shorter side of an island's box over the longer, which steering or camber reduces
_MOST_TURN = np.radians(45)  # of a wheel that was saved steered or cambered
_THINNER = 0.98  # a turned axle is believed if the island is this much thinner along it
_ANGLES = np.linspace(0, np.pi, 12, endpoint=False)
_DIRECTIONS = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)])

_STEEPEST = np.tan(np.radians(6))  # a vehicle may be saved nose down
_TOUCHING = 0.2  # of a radius: how far a wheel may hang above the ground
_SUNK = 0.2  # and how far it may be pressed into it
_DEEPEST_BODY = 0.6  # of a radius: how far a stand, a track or a plough may reach below the wheels
_SMALLEST_SHARE = 0.25  # of the largest wheel's radius
_TILT_COST = 3.0  # the share of its score that a ground line loses for each unit of slope
_MOST_DISCS = 64


class Disc(NamedTuple):
    """A cylinder that holds something round: a tyre, a rim, or a pair of wheels with their axle."""

    center: Floats
    axis: Floats
    radius: float
    width: float
    island: int | None  # the island that it holds, or None if it was fitted to the outline

    @property
    def bottom(self) -> float:
        """Return the height of its lowest point."""
        return float(self.center[1]) - self.radius


class Islands(NamedTuple):
    """A mesh with the number of each triangle's island, and the corners of each island's box."""

    points: Floats
    faces: Indices
    numbers: Indices
    lows: Floats
    highs: Floats

    @classmethod
    def of(cls, points: Floats, faces: Indices, numbers: Indices) -> "Islands":
        """Measure the islands, whose numbers must run from 0 with no gaps."""
        return cls(points, faces, numbers, *component_bounds(points, faces, numbers))

    @property
    def low(self) -> Floats:
        """Return the lowest corner of the whole mesh's box."""
        return np.asarray(self.lows.min(axis=0))

    @property
    def size(self) -> Floats:
        """Return the size of the whole mesh's box."""
        return np.asarray(self.highs.max(axis=0) - self.low)

    def faces_of(self, chosen: Ints | Indices) -> tuple[Ints, Indices]:
        """Return the rows of the chosen islands' triangles, and each one's island as a place in `chosen`."""
        places = np.full(len(self.lows), -1, np.int32)
        places[chosen] = np.arange(len(chosen))
        owners = places[self.numbers]
        rows = np.flatnonzero(owners >= 0)
        return rows, owners[rows]


class _Cylinders(NamedTuple):
    """The cylinder that holds each of some islands, and whether the island fills its circle."""

    centers: Floats
    axes: Floats
    radii: Floats
    widths: Floats
    is_round: Mask


def round_islands(islands: Islands, axle: int = 0, among: Mask | None = None) -> list[Disc]:
    """Return a disc for each island of a wheel's size that is round when seen along the axis `axle`.

    A wheel may be turned away from that axis, as it is when steered. `among` marks the islands to try.
    """
    sides = np.delete(islands.highs - islands.lows, axle, axis=1)
    radii = sides.max(axis=1) / 2
    length = islands.size.max()
    is_wheel_sized = (radii > SMALLEST_WHEEL * length) & (radii < LARGEST_WHEEL * length)
    is_even = sides.min(axis=1) > _LEAST_EVENNESS * sides.max(axis=1)
    chosen = np.flatnonzero(is_wheel_sized & is_even & (True if among is None else among))
    if not len(chosen):
        return []
    rows, owners = islands.faces_of(chosen)
    faces = islands.faces[rows]
    square = _cylinders(islands.points, faces, owners, np.eye(3)[np.full(len(chosen), axle)])
    turned = _cylinders(
        islands.points, faces, owners, _axes_of_revolution(islands.points, faces, owners, axle)
    )
    is_turned = turned.is_round & (turned.widths < _THINNER * square.widths)
    is_turned &= turned.axes[:, axle] > np.cos(_MOST_TURN)
    discs = []
    for row in np.flatnonzero(square.is_round | is_turned):
        best = turned if is_turned[row] else square
        radius = float(best.radii[row])
        discs.append(
            Disc(best.centers[row], best.axes[row], radius, float(best.widths[row]), int(chosen[row]))
        )
    return discs


def _axes_of_revolution(points: Floats, faces: Indices, owners: Indices, axle: int) -> Floats:
    """Return, for each island, that principal axis of its normals which is nearest to the axis `axle`.

    The normals of a body of revolution are spread evenly about its axis, however it is cut into triangles.
    """
    normals, areas = face_normals_and_areas(points, faces)
    spreads = np.empty((owners.max() + 1, 3, 3))
    for row, column in zip(*np.tril_indices(3)):
        spreads[:, row, column] = np.bincount(owners, areas * normals[:, row] * normals[:, column])
    principal = np.linalg.eigh(spreads, UPLO="L").eigenvectors
    nearest = np.abs(principal[:, axle]).argmax(axis=1)
    axes = principal[np.arange(len(principal)), :, nearest]
    return np.asarray(axes * np.sign(axes[:, axle, None]))


def _cylinders(points: Floats, faces: Indices, owners: Indices, axes: Floats) -> _Cylinders:
    """Fit a cylinder along each island's axis, from the island's support function in the plane across it."""
    first = np.cross(axes, np.eye(3)[np.abs(axes).argmin(axis=1)])
    first /= np.linalg.norm(first, axis=1, keepdims=True)
    across = _DIRECTIONS @ np.stack([first, np.cross(axes, first)], axis=1)
    directions = np.concatenate([axes[:, None], across], axis=1)
    lows = np.full(directions.shape[:2], np.inf)
    highs = -lows
    _project(points, faces, owners, directions.reshape(-1, 3), lows, highs)

    # The centre is the Steiner point, which is the first harmonic of the support function.
    middles = (lows + highs) / 2
    centers = middles[:, :1] * axes + 2 * np.mean(middles[:, 1:, None] * across, axis=1)
    offsets = np.einsum("pdk,pk->pd", across, centers)
    reaches = np.hstack([highs[:, 1:] - offsets, offsets - lows[:, 1:]])
    radii = reaches.max(axis=1)
    is_round = reaches.min(axis=1) > _LEAST_ROUNDNESS * radii
    return _Cylinders(centers, axes, radii, highs[:, 0] - lows[:, 0], is_round)


@kernel(KernelGroup.LOAD)
def _project(
    points: Floats2, faces: Indices2, owners: Indices1, directions: Floats2, lows: Floats2, highs: Floats2
) -> None:
    """Find the range of each island along each of its directions, which are consecutive rows."""
    count = lows.shape[1]
    for face in range(len(faces)):
        island = owners[face]
        for corner in range(3):
            vertex = faces[face, corner]
            for column in range(count):
                row = island * count + column
                value = 0.0
                for axis in range(3):
                    value += directions[row, axis] * points[vertex, axis]
                lows[island, column] = min(lows[island, column], value)
                highs[island, column] = max(highs[island, column], value)


def may_reach_the_ground(heights: Floats, radii: Floats, length: float) -> Mask:
    """Mark the things that are low enough to be wheels. `heights` are above the mesh's lowest point."""
    return heights < _DEEPEST_BODY * radii + _STEEPEST * length


def on_the_ground(hubs: Floats, radii: Floats, floor: float) -> list[int]:
    """Return the rows of the circles that stand on one nearly level line, under which there is little else.

    `hubs` has the y and z of each circle's centre, and `floor` is the height of the mesh's lowest point.
    """
    if not len(radii):
        return []
    bottoms = hubs[:, 0] - radii
    rows = np.argsort((bottoms - floor) / radii, kind="stable")[:_MOST_DISCS]
    bottoms = bottoms[rows]
    places = hubs[rows, 1]
    radii = radii[rows]

    # Each line is tangent to one circle, and is level or tangent to a second.
    first, second = np.triu_indices(len(rows))
    runs = places[second] - places[first]
    is_apart = np.abs(runs) > radii[first] + radii[second]
    slopes = np.divide(bottoms[second] - bottoms[first], runs, out=np.zeros(len(runs)), where=is_apart)
    is_line = ((first == second) | is_apart) & (np.abs(slopes) < _STEEPEST)
    first = first[is_line]
    slopes = slopes[is_line]
    gaps = bottoms - bottoms[first, None] - slopes[:, None] * (places - places[first, None])

    stands = gaps < _TOUCHING * radii
    largest = np.where(stands, radii, 0).max(axis=1, initial=0, keepdims=True)
    is_sizeable = radii > _SMALLEST_SHARE * largest
    stands &= is_sizeable
    lowest = np.where(stands, bottoms, np.inf).min(axis=1, initial=np.inf)
    is_ground = lowest - floor < _DEEPEST_BODY * largest[:, 0]
    is_ground &= ~(is_sizeable & (gaps < -_SUNK * radii)).any(axis=1)
    if not is_ground.any():
        return []
    scores = is_ground * (stands @ radii) * (1 - _TILT_COST * np.abs(slopes))
    return list(rows[stands[scores.argmax()]])
