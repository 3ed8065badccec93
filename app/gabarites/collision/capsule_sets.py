"""The closest pair of capsules of two sets, worked out several at a time in vector registers."""

import math
from typing import Any

import numba
from numba.core import cgutils
from numba.extending import intrinsic

from gabarites.collision.layout import Pose, Shapes, pieces, posed_segment
from gabarites.compiling import inlined, subroutine
from gabarites.geometry.segments import squared_distance
from gabarites.geometry.vectors import Vector, subtract

_LANES = 8
# A block holds the seven columns of its capsules, then each one's least gap and the capsule that gave it.
_RUN, _RADIUS, _GAP, _PARTNER, _BLOCK_SIZE = (column * _LANES for column in (3, 6, 7, 8, 9))


@intrinsic
def _block_on_stack(_: Any) -> Any:
    """Subroutines cannot allocate, and threads cannot share a buffer."""

    def generate(context: Any, builder: Any, *_: Any) -> Any:
        return cgutils.alloca_once(builder, context.get_data_type(numba.float64), _BLOCK_SIZE)

    return numba.types.CPointer(numba.float64)(), generate


@inlined
def _vector_in(block: Any, at: int) -> Vector:
    return block[at], block[at + _LANES], block[at + 2 * _LANES]


@subroutine
def closest_capsules(shapes: Shapes, first: int, second: int, second_in_first: Pose) -> tuple[int, int]:
    capsules, block = shapes.capsules, _block_on_stack()
    (a_start, a_end), (b_start, b_end) = pieces(shapes, first), pieces(shapes, second)
    least, closest = math.inf, (a_start, b_start)
    for base in range(a_start, a_end, _LANES):
        for lane in range(_LANES):
            for column in range(7):
                block[column * _LANES + lane] = capsules[min(base + lane, a_end - 1), column]
            block[_GAP + lane], block[_PARTNER + lane] = math.inf, b_start
        for b in range(b_start, b_end):
            (q, v), radius = posed_segment(shapes, b, second_in_first), capsules[b, 6]
            for lane in range(_LANES):
                p, u = _vector_in(block, lane), _vector_in(block, _RUN + lane)
                gap = math.sqrt(squared_distance(subtract(q, p), u, v)) - (block[_RADIUS + lane] + radius)
                best, partner = block[_GAP + lane], block[_PARTNER + lane]
                block[_PARTNER + lane] = float(b) if gap < best else partner
                block[_GAP + lane] = gap if gap < best else best
        for lane in range(min(_LANES, a_end - base)):
            if block[_GAP + lane] < least:
                least, closest = block[_GAP + lane], (base + lane, int(block[_PARTNER + lane]))
    return closest
