"""The least gap and the first touch of two shapes of any kind, each on its own leg.

Prepare `KernelGroup.MESH_SWEEPS` before either shape is a mesh.
"""

import math

from gabarites.collision.sweeps.convex import Convex, LeastGap, gap_to_beat, sweep_convex
from gabarites.collision.sweeps.legs import Leg, LegPair, pair_of, pose_along
from gabarites.collision.sweeps.meshes import sweep_mesh
from gabarites.collision.tables import (
    BOUND_RADIUS,
    RADIUS,
    RUN,
    START,
    Shapes,
    corner_rows,
    is_mesh,
    is_scenery,
    piece_rows,
    posed_segment,
    relative_pose,
)
from gabarites.geometry.segments import squared_distance
from gabarites.geometry.vectors import subtract, vector_at
from gabarites.kernels.compiling import inlined, subroutine
from gabarites.kernels.registry import KernelGroup, kernel


@inlined
def _convex_of(shapes: Shapes, piece: int) -> Convex:
    return Convex(shapes.corners, corner_rows(shapes, piece), shapes.pieces[piece, RADIUS])


@subroutine
def _sweep_pieces(shapes: Shapes, pair: LegPair, within: float) -> LeastGap:
    """Sweep each two pieces whose bounding capsules are near enough at half way, and return the best."""
    best = LeastGap(within, math.inf)
    pieces = shapes.pieces
    half_way = relative_pose(pose_along(pair.first, 0.5), pose_along(pair.second, 0.5))
    a_first, a_end = piece_rows(shapes, pair.first.shape)
    b_first, b_end = piece_rows(shapes, pair.second.shape)
    for b in range(b_first, b_end):
        b_start, b_run = posed_segment(shapes, b, half_way)
        for a in range(a_first, a_end):
            offset = subtract(b_start, vector_at(pieces, a, START))
            distance = math.sqrt(squared_distance(offset, vector_at(pieces, a, RUN), b_run))
            bound = distance - (pieces[a, BOUND_RADIUS] + pieces[b, BOUND_RADIUS]) - pair.travel / 2
            if bound < gap_to_beat(best, pair.touch):
                best = sweep_convex(pair, _convex_of(shapes, a), _convex_of(shapes, b), 0.0, 1.0, best)
    return best


@kernel(KernelGroup.SWEEPS)
def sweep_pair(shapes: Shapes, first: Leg, second: Leg, touch: float, within: float) -> LeastGap:
    """Return the least gap under `within` and its fraction; or `touch` and when the gap first is that."""
    if is_scenery(shapes, second.shape) or not is_mesh(shapes, first.shape):
        first, second = second, first  # a mesh goes first, and of two meshes the scenery
    pair = pair_of(shapes, first, second, touch)
    if is_mesh(shapes, first.shape):
        return sweep_mesh(shapes, pair, within)
    return _sweep_pieces(shapes, pair, within)


@inlined
def least_gap(shapes: Shapes, first: Leg, second: Leg, within: float) -> LeastGap:
    """Return the least gap and its fraction, or 0 and the first touch, or `within` and infinity."""
    return sweep_pair(shapes, first, second, 0.0, within)


@inlined
def first_within(shapes: Shapes, first: Leg, second: Leg, distance: float) -> float:
    """Return the first fraction at which the gap is at most this distance, or infinity if it never is."""
    return sweep_pair(shapes, first, second, distance, distance).at
