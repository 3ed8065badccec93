"""The gaps between the pieces of two sets, four at a time.

They are those of the capsules that hold the pieces: exact for capsules, and never too wide for the rest.
"""

import math

from gabarites.collision.tables import BOUND_RADIUS, RUN, START, Pose, Shapes, piece_rows
from gabarites.geometry.segments import squared_distance
from gabarites.geometry.vectors import add, lesser, rotate, subtract, vector_at
from gabarites.kernels.compiling import inlined, subroutine, unsigned
from gabarites.kernels.simd import LANES, as_lanes, choose, lane
from gabarites.kernels.simd_rows import capsules_at, rows_from
from gabarites.kernels.types import Vector

Posed = tuple[Vector, Vector, float]


@inlined
def posed_four(shapes: Shapes, first: int, end: int, pose: Pose) -> Posed:
    start, run, radius = capsules_at(shapes.pieces, rows_from(first, end))
    return add(pose[0], rotate(pose[1], start)), rotate(pose[1], run), radius


@inlined
def gaps_to(shapes: Shapes, piece: int, four: Posed) -> float:
    """In lanes. The four are posed in the frame of the piece's shape."""
    start, run = vector_at(shapes.pieces, piece, START), vector_at(shapes.pieces, piece, RUN)
    distance = math.sqrt(squared_distance(subtract(four[0], start), run, four[1]))
    return distance - (shapes.pieces[unsigned(piece), BOUND_RADIUS] + four[2])


@subroutine
def closest_capsules(shapes: Shapes, first: int, second: int, second_in_first: Pose) -> tuple[int, int]:
    (a_start, a_end), (b_start, b_end) = piece_rows(shapes, first), piece_rows(shapes, second)
    least, closest = math.inf, (a_start, b_start)
    for base in range(b_start, b_end, LANES):
        four = posed_four(shapes, base, b_end, second_in_first)
        best, partners = as_lanes(math.inf), as_lanes(a_start)
        for a in range(a_start, a_end):
            gaps = gaps_to(shapes, a, four)
            best, partners = lesser(gaps, best), choose(gaps < best, a, partners)
        for k in range(min(LANES, b_end - base)):
            if lane(best, k) < least:
                least, closest = lane(best, k), (int(lane(partners, k)), base + k)
    return closest
