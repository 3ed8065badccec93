"""The separating-axis test (SAT) of two boxes (Gottschalk, Lin and Manocha, "OBBTree", 1996).

Two boxes are apart exactly if they are so along a face's normal, or the cross product of an edge of each.
Where they overlap, the least overlap along those 15 directions is the depth. A segment counts as a box with
no width or height.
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
_PARALLEL = 1e-18  # edges give no axis if the square of their cross product is below this


@inlined
def _separations(
    lines: Vector, centre: Vector, axes: Axes, other_half: Vector, half: Vector
) -> tuple[float, Vector]:
    """Return the gaps between two boxes along lines in SIMD lanes, and unit normals towards the other box."""
    square = dot(lines, lines)
    ahead = dot(lines, centre)
    over = 1.0 / math.sqrt(square)
    gaps = abs(ahead) - dot(absolute(lines), half) - dot(absolute(in_frame(axes, lines)), other_half)
    normals = scaled(lines, choose(ahead < 0.0, 0.0 - over, over))
    return choose(square > _PARALLEL, gaps * over, -math.inf), normals


@inlined
def _wider(best: tuple[float, Vector], other: tuple[float, Vector]) -> tuple[float, Vector]:
    """Return whichever of two gaps is the wider in each lane, with its normal."""
    best_gap, (x, y, z) = best
    other_gap, (u, v, w) = other
    wins = other_gap > best_gap
    return choose(wins, other_gap, best_gap), (choose(wins, u, x), choose(wins, v, y), choose(wins, w, z))


@subroutine
def sat_separation(centre: Vector, axes: Axes, other_half: Vector, half: Vector) -> tuple[float, Vector]:
    """Return the greatest separation of two boxes along any of their 15 axes, and its unit normal.

    The first box is centred on the origin and axis-aligned, with half extents `half`. The other has this
    centre, these axes and `other_half`. The separation is negative if they overlap.
    """
    # Each box's three axes go side by side in lanes. The fourth lane repeats the third.
    own = as_lanes((1.0, 0.0, 0.0, 0.0)), as_lanes((0.0, 1.0, 0.0, 0.0)), as_lanes((0.0, 0.0, 1.0, 1.0))
    a, b, c = axes
    other = (
        as_lanes((a[0], b[0], c[0], c[0])),
        as_lanes((a[1], b[1], c[1], c[1])),
        as_lanes((a[2], b[2], c[2], c[2])),
    )
    best = _wider(
        _separations(own, centre, axes, other_half, half), _separations(other, centre, axes, other_half, half)
    )
    for edge in axes:
        gaps, lines = _separations(cross(own, edge), centre, axes, other_half, half)
        best = _wider(best, (gaps - _TIE, lines))
    gaps, (x, y, z) = best
    k = choose(lane(gaps, 1) > lane(gaps, 0), 1, 0)
    k = choose(lane(gaps, 2) > lane(gaps, k), 2, k)
    return lane(gaps, k), (lane(x, k), lane(y, k), lane(z, k))
