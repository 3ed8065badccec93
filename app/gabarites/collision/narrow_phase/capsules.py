"""The gaps between the bounding capsules of two shapes' pieces, four at a time, by the segment distance.

A capsule is its own bound, so its gaps are exact. Those of a box or a hull are lower bounds.
"""

import math
from typing import NamedTuple

from gabarites.collision.tables import BOUND_RADIUS, RUN, START, Pose, Shapes, piece_rows, posed_point
from gabarites.geometry.segments import squared_distance
from gabarites.geometry.vectors import lesser, rotate, subtract, vector_at
from gabarites.kernels.compiling import inlined, subroutine, unsigned
from gabarites.kernels.simd import LANES, as_lanes, choose, lane
from gabarites.kernels.simd_rows import capsules_at, rows_from
from gabarites.kernels.types import Vector


class FourCapsules(NamedTuple):
    """Four capsules, in SIMD lanes."""

    start: Vector
    run: Vector  # from the start of the axis to its end
    radius: float


@inlined
def posed_four(shapes: Shapes, first: int, end: int, pose: Pose) -> FourCapsules:
    """Return the bounding capsules of four pieces from `first` on. The last is repeated to fill the lanes."""
    start, run, radius = capsules_at(shapes.pieces, rows_from(first, end))
    return FourCapsules(posed_point(pose, start), rotate(pose.rotation, run), radius)


@inlined
def gaps_to(shapes: Shapes, piece: int, four: FourCapsules) -> float:
    """Return, in lanes, the gaps from a piece's bounding capsule to four that are in its shape's frame."""
    offset = subtract(four.start, vector_at(shapes.pieces, piece, START))
    distance = math.sqrt(squared_distance(offset, vector_at(shapes.pieces, piece, RUN), four.run))
    return distance - (shapes.pieces[unsigned(piece), BOUND_RADIUS] + four.radius)


@subroutine
def closest_capsules(shapes: Shapes, first: int, second: int, second_in_first: Pose) -> tuple[int, int]:
    """Return the piece of each shape whose bounding capsules are closest, or overlap most."""
    a_start, a_end = piece_rows(shapes, first)
    b_start, b_end = piece_rows(shapes, second)
    least = math.inf
    closest = a_start, b_start
    for base in range(b_start, b_end, LANES):
        four = posed_four(shapes, base, b_end, second_in_first)
        best = as_lanes(math.inf)
        partners = as_lanes(a_start)
        for a in range(a_start, a_end):
            gaps = gaps_to(shapes, a, four)
            partners = choose(gaps < best, a, partners)
            best = lesser(gaps, best)
        for k in range(min(LANES, b_end - base)):
            if lane(best, k) < least:
                least = lane(best, k)
                closest = int(lane(partners, k)), base + k
    return closest
