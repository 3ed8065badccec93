"""Approaches: a mesh stands at the origin, and its copy or an obstacle comes in along X until they touch."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gabarites.fitting.measure.depth_maps import DepthMaps
from gabarites.geometry.transforms import rotated, yaw_rotations
from gabarites.kernels.types import Floats, Floats2, Floats3, Ints, Ints2

OBSTACLES = ("wall", "kerb", "post", "rod")
# Columns. The copy's centre, or the obstacle's face, spans a range in Y and one in Z.
Y_RANGE, Z_RANGE = 0, 2
TRUTH, LEAST = 4, 5  # its X when the meshes touch; and the X that counts for a touch later than that
BLUR = 6  # makes a near miss a late touch, so that a descent can tell which way to go
EARLY_WEIGHT, LATE_WEIGHT = 7, 8
NO_COPY = -1
WORST = 0.25  # an error counts for at most this much of a length
BEHIND = -4.0  # the X of a clean miss

_KERB, _POST, _ROD = 0.03, 0.02, 0.01  # shares of a length
_WELL_INSIDE, _NEEDLE = 0.039, 0.0035
_SHARP = 1e-6
SQUARE = 4  # the first attitudes are the square headings


class Approaches(NamedTuple):
    turns: Floats3  # (K, 3, 3): the attitudes in use
    attitudes: Ints2  # (N, 2): which of them the mesh and its copy take
    rows: Floats2

    def picked(self, which: Ints) -> "Approaches":
        return Approaches(self.turns, self.attitudes.take(which, axis=0), self.rows.take(which, axis=0))

    def between(self, start: int, end: int) -> "Approaches":
        return Approaches(self.turns, self.attitudes[start:end], self.rows[start:end])

    def weighted(self, early: float, late: float, blur: float) -> "Approaches":
        rows = self.rows.copy()
        rows[:, [EARLY_WEIGHT, LATE_WEIGHT, BLUR]] = early, late, blur
        return self._replace(rows=rows)


def mixed(random: np.random.Generator, sets: Sequence[Approaches]) -> Approaches:
    attitudes, rows = np.vstack([each.attitudes for each in sets]), np.vstack([each.rows for each in sets])
    return Approaches(sets[0].turns, attitudes, rows).picked(random.permutation(len(rows)))


class Views:
    """A mesh of length 1 seen at some headings, at some free attitudes, and lastly from below."""

    def __init__(self, vertices: Floats, faces: Ints, turns: Floats, headings: int, pixels: int) -> None:
        self.turns, self._headings, self._vertices = turns, headings, vertices
        self._maps = DepthMaps.draw(vertices, faces, turns, pixels)
        self._low, self._high = vertices.min(axis=0), vertices.max(axis=0)

    def copies(self, random: np.random.Generator, count: int, spread: Floats | float = 0.0) -> Approaches:
        """The even ones are on the ground, the odd ones turned freely. `spread` is of their Y and Z."""
        attitudes = random.integers(SQUARE, self._headings, size=(count, 2))
        attitudes[1::2] = random.integers(self._headings, len(self.turns) - 1, size=(count // 2, 2))
        aims = random.normal(size=(count // 2, 2, 2)) * spread
        shifts = np.rint(aims.reshape(-1, 2) / self._maps.pixel).astype(np.int64)
        ranges = shifts.repeat(2, axis=1).astype(np.float64) * self._maps.pixel
        return self._of(attitudes, ranges, self._maps.first_touches(attitudes, shifts), np.zeros(count))

    def obstacles(self, random: np.random.Generator, kind: str, count: int) -> Approaches:
        """Those of `count` that meet the mesh. One in six is square on, as in a street."""
        views = random.integers(SQUARE, self._headings, size=count)
        views[::6] %= SQUARE
        across = self._vertices @ self.turns[: self._headings, 2].T
        y = self._low[1] + (self._high - self._low)[1] * random.uniform(0.12, 0.88, count)
        z = across.min(axis=0)[views] + np.ptp(across, axis=0)[views] * random.uniform(0.06, 0.94, count)
        ranges = np.tile([-2.0, 2.0], (count, 2))
        if kind == "kerb":
            ranges[:, 1] = self._low[1] + _KERB * random.uniform(0.85, 1.15, count)
        if kind in ("post", "rod"):
            ranges[:, 2:] = z[:, None] + np.array([-0.5, 0.5]) * (_POST if kind == "post" else _ROD)
        if kind == "nose":  # of a vehicle of another height, which a copy can never stand for
            ranges[:, 1] = self._low[1] + random.uniform(0.08, 0.4, count)
            ranges[:, 2:] = np.outer(random.uniform(0.02, 0.25, count), [-1, 1]) + random.normal(
                0, 0.1, (count, 1)
            )
        if kind == "rod":
            ranges[:, :2] = y[:, None] + np.array([-0.5, 0.5]) * _ROD
        return self._faces(views, ranges)

    def ground(self) -> Approaches:
        """It comes up under the front, the back and each side: a collider that meets them all rests level."""
        ahead, aside, ranges = 0.06, 0.08 * (self._high - self._low)[0], np.tile([-2.0, 2.0], (4, 2))
        np.fill_diagonal(ranges, (aside, -aside, ahead, -ahead))
        return self._faces(np.full(4, len(self.turns) - 1), ranges)

    def piercings(self) -> Approaches:
        """Level needles all over the mesh, well inside its outline. One is late only if it finds a hole."""
        seen = self._maps.depths[: self._headings, 0] > 0
        for axis in (1, 2):  # a rod that only grazes the mesh has met it too
            seen |= np.roll(seen, 1, axis) | np.roll(seen, -1, axis)
        inside, reach = seen.copy(), math.ceil(_WELL_INSIDE / self._maps.pixel)
        for axis in (1, 2):
            for side in (-1, 1):
                inside &= np.roll(seen, side * reach, axis)
        for axis, rim in ((1, 0.12), (2, 0.08)):
            spanned = np.cumsum(seen.any(axis=3 - axis, keepdims=True), axis)
            inside &= np.abs(spanned / spanned.max(axis, keepdims=True) - 0.5) < 0.5 - rim
        # Seams between pieces run square, so those headings get the most. The opposite ones add nothing.
        sparse = np.arange(seen.shape[1]) % 3 > 0
        inside[2:SQUARE] = inside[SQUARE:, sparse] = inside[SQUARE:, :, sparse] = False
        views, *cells = np.nonzero(inside)
        places = (np.column_stack(cells) - (seen.shape[1] - 1) / 2) * self._maps.pixel
        attitudes, ones = np.column_stack([views, np.full(len(views), NO_COPY)]), np.ones(len(views))
        return self._of(
            attitudes, places.repeat(2, axis=1) + np.tile([-_NEEDLE, _NEEDLE], 2), -ones, -ones
        ).weighted(0, 1, _SHARP)

    def _faces(self, views: Ints, ranges: Floats) -> Approaches:
        ranges, truths = self._maps.furthest_within(views, ranges)
        attitudes = np.column_stack([views, np.full(len(views), NO_COPY)])
        return self._of(attitudes, ranges, truths, truths - WORST).picked(np.flatnonzero(np.isfinite(truths)))

    def _of(self, attitudes: Ints, ranges: Floats, truths: Floats, least: Floats) -> Approaches:
        rows = np.column_stack([ranges, truths, least, np.empty((len(truths), 3))])
        return Approaches(self.turns, attitudes.astype(np.int64), rows).weighted(1, 1, _SHARP)


def planned_turns(random: np.random.Generator, headings: int, tumbles: int) -> Floats:
    """In the order that `Views` takes them."""
    spread = (np.arange(headings - SQUARE) + random.random(headings - SQUARE)) / (headings - SQUARE)
    level = yaw_rotations(360 * np.r_[np.arange(SQUARE) / SQUARE, spread])
    rotations = np.vstack([level, _tumbles(random, tumbles), np.sqrt([0, 0, 0.5, 0.5])])
    return np.ascontiguousarray(rotated(rotations[:, None], np.eye(3)).transpose(0, 2, 1))


def _tumbles(random: np.random.Generator, count: int) -> Floats:
    """Quaternions that turn evenly spread directions of the mesh to X, with a random roll about it."""
    x = 1 - (2 * np.arange(count) + 1) / count
    around = np.arange(count) * np.pi * (3 - np.sqrt(5)) + random.uniform(0, 2 * np.pi)
    roll = random.uniform(0, 2 * np.pi, count)
    near, far = np.sqrt((1 + x) / 2), np.sqrt((1 - x) / 2)
    return np.column_stack(
        [near * np.sin(roll), far * np.cos(around + roll), far * np.sin(around + roll), near * np.cos(roll)]
    )
