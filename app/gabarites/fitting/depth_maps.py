"""Rasterises depth maps of a mesh along X. The greatest sum of two opposed maps is where they touch."""

import math
from dataclasses import dataclass
from typing import Annotated

import numpy as np
from numpy.typing import NDArray

from gabarites.collision.threads import side_by_side
from gabarites.geometry.vectors import add, cross, dot, put_vector, scaled, subtract, vector_at
from gabarites.kernels.compiling import inlined
from gabarites.kernels.registry import KernelGroup, kernel
from gabarites.kernels.types import Floats, Floats1, Floats2, Floats3, Ints, Ints2, Vector

# Depths are 16-bit, so that the sums vectorise widely. Two depths fit, and a depth plus _EMPTY is negative.
_MIDDLE = 8100
_EMPTY = -16384
_STEPS_IN_REACH = 8000
# A pixel keeps the furthest of all that falls in it, so on average maps touch this many pixels early.
_EARLY = 0.15
_PIXEL_REACH = 0.3  # how far from its centre a pixel sees, on average
_BATCH = 16  # maps that are worth a thread

Depths = Annotated[NDArray[np.int16], 4]


@dataclass(frozen=True, eq=False)
class DepthMaps:
    """`depths[attitude, side, y, z]` is how far the mesh reaches towards +X (side 0) or -X (side 1)."""

    depths: Depths
    pixel: float  # the width of a pixel
    step: float  # the length of one unit of depth

    @classmethod
    def draw(cls, vertices: Floats, faces: Ints, rotations: Floats, pixels: int) -> "DepthMaps":
        """Draw a mesh at each of these (K, 3, 3) rotations, in square maps that are `pixels` wide."""
        reach = math.sqrt((vertices**2).sum(axis=1).max())
        pixel = 2 * reach / (pixels - 3)
        step = reach / _STEPS_IN_REACH
        depths = np.empty((len(rotations), 2, pixels, pixels), np.int16)
        views = rotations / np.array([[step], [pixel], [pixel]])

        def draw_some(some: slice) -> None:
            depths[some] = _EMPTY
            _draw(vertices, faces, views[some], np.empty_like(vertices), depths[some])

        side_by_side(draw_some, [slice(first, first + _BATCH) for first in range(0, len(rotations), _BATCH)])
        return cls(depths, pixel, step)

    def first_touches(self, attitudes: Ints, shifts: Ints) -> Floats:
        """Return the X of the second mesh when it first touches the first, or 0 if it gets that far.

        A row of `attitudes` names the two maps; a row of `shifts` moves the second in Y and Z, in pixels.
        """
        filled = self.depths[:, 0].max(axis=2) > 0
        rows = np.column_stack([filled.argmax(axis=1), filled.shape[1] - filled[:, ::-1].argmax(axis=1)])
        sums = np.empty(len(attitudes))
        _greatest_sums(self.depths, rows.astype(np.int64), attitudes, shifts, sums)
        return np.maximum((sums - 2 * _MIDDLE) * self.step - _EARLY * self.pixel, 0)

    def furthest_within(self, attitudes: Ints, ranges: Floats) -> tuple[Floats, Floats]:
        """Return these Y and Z ranges moved to whole pixels, and the mesh's greatest X in each, or -inf."""
        middle = (self.depths.shape[2] - 1) / 2
        cells = ranges / self.pixel + middle + (_PIXEL_REACH, -_PIXEL_REACH) * 2
        cells = np.rint(cells).astype(np.int64)
        cells[:, 1::2] = np.maximum(cells[:, 1::2], cells[:, ::2])
        depths = np.array(
            [
                self.depths[attitude, 0, bottom : top + 1, left : right + 1].max(initial=0)
                for attitude, (bottom, top, left, right) in zip(attitudes, cells.clip(0).tolist())
            ]
        )
        ranges = (cells - middle + (-_PIXEL_REACH, _PIXEL_REACH) * 2) * self.pixel
        return ranges, np.where(depths > 0, (depths - _MIDDLE) * self.step, -np.inf)

    def midpoints(self, attitude: int) -> Floats:
        """Return the X halfway between the two sides, for each pixel that shows the mesh."""
        ahead, behind = self.depths[attitude]
        return (ahead - behind)[ahead > 0] * self.step / 2


@inlined
def _plot(depths: Depths, view: int, depth: float, y: int, z: int) -> None:
    """Keep a depth in a pixel of each side's map, if it reaches further than what is there."""
    # Unsigned, so that no code is spent on negative indices.
    row, column = np.uint32(y), np.uint32(z)
    whole = int(depth)
    depths[view, 0, row, column] = max(depths[view, 0, row, column], whole)
    depths[view, 1, row, column] = max(depths[view, 1, row, column], 2 * _MIDDLE - whole)


@inlined
def _draw_edge(depths: Depths, view: int, start: Vector, end: Vector) -> None:
    """Plot an edge. Outlines and thin parts touch first, and would slip between the centres of pixels."""
    edge = subtract(end, start)
    steps = int(max(abs(edge[1]), abs(edge[2]))) + 1
    stride = scaled(edge, 1 / steps)
    point = add(start, (0.0, 0.5, 0.5))
    for _ in range(1, steps):
        point = add(point, stride)
        _plot(depths, view, point[0], int(point[1]), int(point[2]))


@inlined
def _fill(depths: Depths, view: int, a: Vector, b: Vector, c: Vector) -> None:
    """Plot the pixels whose centres lie in a triangle whose corners rise in Y."""
    normal = cross(subtract(b, a), subtract(c, a))
    if abs(normal[0]) < 0.25:  # so narrow that its edges show it
        return
    per_y, per_z = -normal[1] / normal[0], -normal[2] / normal[0]
    for y in range(int(a[1]) + 1, int(c[1]) + 1):
        low, high = (a, b) if y <= b[1] else (b, c)
        one = a[2] + (c[2] - a[2]) * (y - a[1]) / (c[1] - a[1])
        other = low[2] + (high[2] - low[2]) * (y - low[1]) / (high[1] - low[1])
        depth = a[0] + per_y * (y - a[1]) - per_z * a[2]
        for z in range(int(min(one, other)) + 1, int(max(one, other)) + 1):
            _plot(depths, view, depth + per_z * z, y, z)


@kernel(KernelGroup.FIT)
def _draw(vertices: Floats2, faces: Ints2, views: Floats3, seen: Floats2, depths: Depths) -> None:
    """Rasterise the mesh in each view. `seen` is scratch space for the projected vertices."""
    middle = (depths.shape[2] - 1) / 2
    for view in range(len(views)):
        rows = views[view]
        for index in range(len(vertices)):
            vertex = vector_at(vertices, index, 0)
            depth = dot(vector_at(rows, 0, 0), vertex) + (_MIDDLE + 0.5)
            y = dot(vector_at(rows, 1, 0), vertex) + middle
            z = dot(vector_at(rows, 2, 0), vertex) + middle
            put_vector(seen, index, 0, (depth, y, z))
            _plot(depths, view, depth, int(y + 0.5), int(z + 0.5))
        for face in range(len(faces)):
            a = vector_at(seen, faces[face, 0], 0)
            b = vector_at(seen, faces[face, 1], 0)
            c = vector_at(seen, faces[face, 2], 0)
            for _ in range(3):
                _draw_edge(depths, view, a, b)
                a, b, c = b, c, a
            # Sort the corners by Y.
            a, b = (a, b) if a[1] < b[1] else (b, a)
            b, c = (b, c) if b[1] < c[1] else (c, b)
            a, b = (a, b) if a[1] < b[1] else (b, a)
            _fill(depths, view, a, b, c)


@kernel(KernelGroup.FIT)
def _greatest_sums(depths: Depths, rows: Ints2, attitudes: Ints2, shifts: Ints2, sums: Floats1) -> None:
    """Find the greatest sum of each pair of opposed maps. `rows` has the range of each map's filled rows."""
    for index in range(len(sums)):
        first, second = attitudes[index, 0], attitudes[index, 1]
        up, aside = shifts[index, 0], shifts[index, 1]
        left, right = np.uint64(max(aside, 0)), np.uint64(max(-aside, 0))
        greatest = np.int16(0)
        for y in range(max(rows[first, 0], rows[second, 0] + up), min(rows[first, 1], rows[second, 1] + up)):
            for z in range(np.uint64(depths.shape[3] - abs(aside))):
                total = np.int16(depths[first, 0, y, left + z] + depths[second, 1, y - up, right + z])
                greatest = total if total > greatest else greatest
        sums[index] = greatest
