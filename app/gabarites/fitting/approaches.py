"""Plans approaches and surface samples, and finds where the meshes touch in each approach.

In an approach a mesh stands at the origin, and its copy or an obstacle comes in along X until they touch.
A collider is *early* if it touches before the mesh would, and *late* if after. Lengths are in units of
the mesh's own length.
"""

import math
from collections.abc import Sequence
from typing import Annotated, NamedTuple

import numpy as np

from gabarites.fitting.depth_maps import DepthMaps
from gabarites.geometry.transforms import rotation_matrices, yaw_rotations
from gabarites.geometry.vectors import along, dot, length, put_vector, subtract, vector_at
from gabarites.kernels.registry import KernelGroup, kernel
from gabarites.kernels.types import Floats, Floats2, Floats3, Indices, Ints, Ints2

OBSTACLES = ("wall", "kerb", "post", "rod")

# The columns of `Approaches.rows`. The copy's centre, or the obstacle's face, spans a range in Y and in Z.
Y_RANGE = 0
Z_RANGE = 2
TRUTH = 4  # its X when the meshes touch
LEAST = 5  # a touch at a lesser X, or a miss, counts as at this one
BLUR = 6  # makes a near miss a late touch, so that a descent can tell which way to go
EARLY_WEIGHT = 7
LATE_WEIGHT = 8

NO_COPY = -1  # as the second attitude: what comes in is an obstacle
WORST = 0.25  # an error counts for at most this much of a length
BEHIND = -4.0  # the X of a clean miss

SHARP = 1e-4  # the blur of an approach that is only measured

_KERB_HEIGHT = 0.03
_POST_WIDTH = 0.02
_ROD_WIDTH = 0.01
_NEEDLE_RADIUS = 0.0035
_THIN_NEEDLE_RADIUS = 0.0013  # from nose to tail, where long pieces leave narrow channels between them
_WELL_INSIDE = 0.039  # a needle keeps this far inside the mesh's outline
_SQUARE = 4  # the first attitudes are the square headings
_ENDLESS = (-2.0, 2.0)  # a range that is wider than any mesh


class Approaches(NamedTuple):
    """A table of approaches, with a row for each."""

    rotations: Floats3  # (K, 3, 3): the attitudes in use
    attitudes: Ints2  # (N, 2): which of them the mesh and its copy take
    rows: Floats2

    def picked(self, which: Ints) -> "Approaches":
        """Return the approaches with these indices."""
        return Approaches(self.rotations, self.attitudes.take(which, axis=0), self.rows.take(which, axis=0))

    def sample(self, random: np.random.Generator, count: int) -> "Approaches":
        """Return this many of the approaches, drawn with replacement."""
        return self.picked(random.integers(len(self.rows), size=count))

    def between(self, start: int, end: int) -> "Approaches":
        """Return a slice of the approaches."""
        return Approaches(self.rotations, self.attitudes[start:end], self.rows[start:end])

    def weighted(self, early: float, late: float, blur: float) -> "Approaches":
        """Return a copy with this blur, and these weights in the loss for early and late touches."""
        rows = self.rows.copy()
        rows[:, [EARLY_WEIGHT, LATE_WEIGHT, BLUR]] = early, late, blur
        return self._replace(rows=rows)


def shuffled_together(random: np.random.Generator, sets: Sequence[Approaches]) -> Approaches:
    """Return all these approaches as one table, in a random order."""
    attitudes = np.vstack([each.attitudes for each in sets])
    rows = np.vstack([each.rows for each in sets])
    return Approaches(sets[0].rotations, attitudes, rows).picked(random.permutation(len(rows)))


class Views:
    """Makes approaches from depth maps of a mesh: at some headings, turned freely, and lastly from below."""

    def __init__(self, vertices: Floats, faces: Ints, rotations: Floats, headings: int, pixels: int) -> None:
        self.rotations = rotations
        self._headings = headings
        self._vertices = vertices
        self._maps = DepthMaps.draw(vertices, faces, rotations, pixels)
        self._low, self._high = vertices.min(axis=0), vertices.max(axis=0)

    def copies(self, random: np.random.Generator, count: int, spread: Floats | float = 0.0) -> Approaches:
        """Return approaches of a copy: the even ones on the ground, and the odd ones turned freely.

        `spread` is the standard deviation of the copy's offset in Y and Z.
        """
        attitudes = random.integers(_SQUARE, self._headings, size=(count, 2))
        attitudes[1::2] = random.integers(self._headings, len(self.rotations) - 1, size=(count // 2, 2))
        aims = random.normal(size=(count // 2, 2, 2)) * spread
        shifts = np.rint(aims.reshape(-1, 2) / self._maps.pixel).astype(np.int64)
        ranges = shifts.repeat(2, axis=1).astype(np.float64) * self._maps.pixel
        return self._approaches(
            attitudes, ranges, self._maps.first_touches(attitudes, shifts), np.zeros(count)
        )

    def obstacles(self, random: np.random.Generator, kind: str, count: int) -> Approaches:
        """Aim `count` obstacles, one in six square on as in a street, and return those that hit."""
        views = random.integers(_SQUARE, self._headings, size=count)
        views[::6] %= _SQUARE
        across = self._vertices @ self.rotations[: self._headings, 2].T
        # Posts and rods keep away from the very edges of the outline, where they would only graze it.
        y = self._low[1] + (self._high - self._low)[1] * random.uniform(0.12, 0.88, count)
        z = across.min(axis=0)[views] + np.ptp(across, axis=0)[views] * random.uniform(0.06, 0.94, count)
        ranges = np.tile(_ENDLESS, (count, 2))
        if kind == "kerb":
            ranges[:, 1] = self._low[1] + _KERB_HEIGHT * random.uniform(0.85, 1.15, count)
        if kind in ("post", "rod"):
            ranges[:, 2:] = z[:, None] + np.array([-0.5, 0.5]) * (
                _POST_WIDTH if kind == "post" else _ROD_WIDTH
            )
        if kind == "nose":  # of a vehicle of another height, which a copy can never stand for
            ranges[:, 1] = self._low[1] + random.uniform(0.08, 0.4, count)
            half_widths = random.uniform(0.02, 0.25, count)
            middles = random.normal(0, 0.1, (count, 1))
            ranges[:, 2:] = np.outer(half_widths, [-1, 1]) + middles
        if kind == "rod":
            ranges[:, :2] = y[:, None] + np.array([-0.5, 0.5]) * _ROD_WIDTH
        return self._flat_obstacles(views, ranges)

    def ground(self) -> Approaches:
        """Return approaches of the ground from below, under the front, the back and each side.

        A collider that meets all four where the mesh does rests level.
        """
        ahead = 0.06
        aside = 0.08 * (self._high - self._low)[0]
        ranges = np.tile(_ENDLESS, (4, 2))
        np.fill_diagonal(ranges, (aside, -aside, ahead, -ahead))
        return self._flat_obstacles(np.full(4, len(self.rotations) - 1), ranges)

    def needles(self) -> Approaches:
        """Return thin level rods aimed well inside the outline. One is late only if it finds a hole."""
        seen = self._maps.depths[: self._headings, 0] > 0
        for axis in (1, 2):  # a rod that only grazes the mesh has met it too
            seen |= np.roll(seen, 1, axis) | np.roll(seen, -1, axis)
        inside = seen.copy()
        reach = math.ceil(_WELL_INSIDE / self._maps.pixel)
        for axis in (1, 2):
            for side in (-1, 1):
                inside &= np.roll(seen, side * reach, axis)
        for axis, rim in ((1, 0.12), (2, 0.08)):
            spanned = np.cumsum(seen.any(axis=3 - axis, keepdims=True), axis)
            inside &= np.abs(spanned / spanned.max(axis, keepdims=True) - 0.5) < 0.5 - rim
        # Seams between pieces run square, so those headings get the most. The opposite ones add nothing.
        sparse = np.arange(seen.shape[1]) % 3 > 0
        inside[2:_SQUARE] = False
        inside[_SQUARE:, sparse] = False
        inside[_SQUARE:, :, sparse] = False
        views, *cells = np.nonzero(inside)
        places = (np.column_stack(cells) - (seen.shape[1] - 1) / 2) * self._maps.pixel
        attitudes = np.column_stack([views, np.full(len(views), NO_COPY)])
        radii = np.where(views == 1, _THIN_NEEDLE_RADIUS, _NEEDLE_RADIUS)
        ranges = places.repeat(2, axis=1) + np.outer(radii, [-1, 1, -1, 1])
        past_the_mesh = np.full(len(views), -1.0)
        return self._approaches(attitudes, ranges, past_the_mesh, past_the_mesh).weighted(0, 1, SHARP)

    def _flat_obstacles(self, views: Ints, ranges: Floats) -> Approaches:
        """Return approaches of flat faces that span these ranges, less those that miss the mesh."""
        ranges, truths = self._maps.furthest_within(views, ranges)
        attitudes = np.column_stack([views, np.full(len(views), NO_COPY)])
        return self._approaches(attitudes, ranges, truths, truths - WORST).picked(
            np.flatnonzero(np.isfinite(truths))
        )

    def _approaches(self, attitudes: Ints, ranges: Floats, truths: Floats, least: Floats) -> Approaches:
        rows = np.column_stack([ranges, truths, least, np.empty((len(truths), 3))])
        return Approaches(self.rotations, attitudes.astype(np.int64), rows).weighted(1, 1, SHARP)


def planned_rotations(random: np.random.Generator, headings: int, tumbles: int) -> Floats:
    """Return rotation matrices in the order that `Views` takes them: headings, tumbles, and from below."""
    spread = (np.arange(headings - _SQUARE) + random.random(headings - _SQUARE)) / (headings - _SQUARE)
    level = yaw_rotations(360 * np.r_[np.arange(_SQUARE) / _SQUARE, spread])
    rotations = np.vstack([level, _tumbles(random, tumbles), np.sqrt([0, 0, 0.5, 0.5])])
    return rotation_matrices(rotations)


def _tumbles(random: np.random.Generator, count: int) -> Floats:
    """Return quaternions that turn a Fibonacci spiral of directions to X, with a random roll about it."""
    x = 1 - (2 * np.arange(count) + 1) / count
    around = np.arange(count) * np.pi * (3 - np.sqrt(5)) + random.uniform(0, 2 * np.pi)
    roll = random.uniform(0, 2 * np.pi, count)
    near, far = np.sqrt((1 + x) / 2), np.sqrt((1 - x) / 2)
    return np.column_stack(
        [near * np.sin(roll), far * np.cos(around + roll), far * np.sin(around + roll), near * np.cos(roll)]
    )


def surface_points(vertices: Floats, faces: Ints, spacing: float) -> Floats:
    """Return one point for each cube of this size that the surface enters: the outermost, to keep corners."""
    half = (np.abs(vertices).max(axis=0) / spacing + 1.5).astype(np.int64)
    slots = np.full(2 * half + 1, -1, np.int32)
    points = np.empty((slots.size, 3))
    # Each vertex counts as a triangle too, since no face need use it.
    corners = np.vstack([faces, np.arange(len(vertices)).repeat(3).reshape(-1, 3)])
    return points[: _scatter(vertices / spacing, corners, slots, points)] * spacing


def outermost(points: Floats, spacing: float) -> Floats:
    """Thin out points, keeping in each cube of this size the one that is furthest from the origin."""
    return surface_points(points, np.empty((0, 3), np.int64), spacing)


@kernel(KernelGroup.FIT)
def _scatter(vertices: Floats2, faces: Ints2, slots: Annotated[Indices, 3], points: Floats2) -> int:
    """Sample every triangle into `points`, and return their count. `slots` has each cube's point, or -1."""
    count = 0
    middle = slots.shape[0] / 2, slots.shape[1] / 2, slots.shape[2] / 2
    for face in range(len(faces)):
        a = vector_at(vertices, faces[face, 0], 0)
        b = vector_at(vertices, faces[face, 1], 0)
        c = vector_at(vertices, faces[face, 2], 0)
        # Rows run parallel to the shortest side, so that a sliver costs only its length.
        for _ in range(2):
            if length(subtract(c, b)) > min(length(subtract(b, a)), length(subtract(c, a))):
                a, b, c = b, c, a
        side = subtract(b, a)
        base = subtract(c, b)
        rows = int(2 * max(length(side), length(subtract(c, a)))) + 1
        for row in range(rows + 1):
            share = row / rows
            start = along(a, side, share)
            columns = int(2 * share * length(base)) + 1
            for column in range(columns + 1):
                point = along(start, base, share * column / columns)
                cell = int(point[0] + middle[0]), int(point[1] + middle[1]), int(point[2] + middle[2])
                if slots[cell] < 0:
                    slots[cell] = count
                    count += 1
                else:
                    kept = vector_at(points, slots[cell], 0)
                    point = point if dot(point, point) > dot(kept, kept) else kept
                put_vector(points, slots[cell], 0, point)
    return count
