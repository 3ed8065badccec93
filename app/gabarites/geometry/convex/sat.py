"""The separating-axis test of two boxes (Gottschalk, Lin and Manocha, "OBBTree", 1996).

Two boxes are apart exactly if they are so along a face's normal, or the cross product of an edge of each.
Where they overlap, the least overlap along those 15 directions is the depth. A segment is a box with no
girth.
"""

import math

from gabarites.geometry.vectors import (
    Axes,
    absolute,
    cross,
    dot,
    in_frame,
    scaled,
)
from gabarites.kernels.compiling import inlined, subroutine
from gabarites.kernels.simd import as_lanes, choose, lane
from gabarites.kernels.types import Vector

_TIE = 1e-13  # metres: a face keeps a tie with a pair of edges, since its normal is the more exact


@inlined
def _gaps_along(
    lines: Vector, centre: Vector, axes: Axes, other_half: Vector, half: Vector
) -> tuple[float, Vector]:
    """In lanes; with the unit directions, turned towards the other box."""
    square, ahead = dot(lines, lines), dot(lines, centre)
    over = 1.0 / math.sqrt(square)
    gaps = abs(ahead) - dot(absolute(lines), half) - dot(absolute(in_frame(axes, lines)), other_half)
    return choose(square > 1e-18, gaps * over, -math.inf), scaled(
        lines, choose(ahead < 0.0, 0.0 - over, over)
    )


@inlined
def _wider(best: tuple[float, Vector], other: tuple[float, Vector]) -> tuple[float, Vector]:
    wins, (x, y, z), (u, v, w) = other[0] > best[0], best[1], other[1]
    return choose(wins, other[0], best[0]), (choose(wins, u, x), choose(wins, v, y), choose(wins, w, z))


@subroutine
def sat_separation(centre: Vector, axes: Axes, other_half: Vector, half: Vector) -> tuple[float, Vector]:
    """From a box on the origin and the frame's axes, to another: the gap, and the unit direction of it."""
    own = as_lanes((1.0, 0.0, 0.0, 0.0)), as_lanes((0.0, 1.0, 0.0, 0.0)), as_lanes((0.0, 0.0, 1.0, 1.0))
    a, b, c = axes
    other = (
        as_lanes((a[0], b[0], c[0], c[0])),
        as_lanes((a[1], b[1], c[1], c[1])),
        as_lanes((a[2], b[2], c[2], c[2])),
    )
    best = _wider(
        _gaps_along(own, centre, axes, other_half, half), _gaps_along(other, centre, axes, other_half, half)
    )
    for edge in axes:
        gaps, lines = _gaps_along(cross(own, edge), centre, axes, other_half, half)
        best = _wider(best, (gaps - _TIE, lines))
    gaps, (x, y, z) = best
    k = choose(lane(gaps, 1) > lane(gaps, 0), 1, 0)
    k = choose(lane(gaps, 2) > lane(gaps, k), 2, k)
    return lane(gaps, k), (lane(x, k), lane(y, k), lane(z, k))
