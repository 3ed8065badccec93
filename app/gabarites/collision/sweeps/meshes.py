"""Sweeps a mesh against pieces or another mesh, by traversing their BVHs and the legs' time together.

A row of the stack is a slot of each BVH and a span of fractions, with a lower bound on their gap in it. A
piece is taken as a BVH of one leaf. A span is halved along with a node while it is long for the node's size.

The first mesh's leaves are opened too, into single triangles. One leaf of scenery can hold both the floor and
the ceiling, and its box would rule out no part of a car between them.

A triangle of scenery may turn from floor to obstacle and back, as when a vehicle is moved level through a
hump. So a leg is taken in short steps, and a triangle is judged at both ends of each.
"""

import math
from typing import NamedTuple

from gabarites.collision.bvh.build import fitted_obb
from gabarites.collision.bvh.nodes import (
    OBB,
    child_at,
    four_obbs,
    items_of,
    obb_at,
    posed_obb,
    triangle_at,
    used_slots,
)
from gabarites.collision.narrow_phase.floor import OBSTACLES, Floor, floor_under, is_wanted
from gabarites.collision.sweeps.convex import (
    RESOLUTION,
    Convex,
    LeastGap,
    deadline,
    gap_to_beat,
    sweep_convex,
)
from gabarites.collision.sweeps.legs import Ends, Leg, LegPair, pose_along, swept_obb_gaps
from gabarites.collision.tables import (
    CORE_CENTRE,
    CORE_TURN,
    NO_TURN,
    RADIUS,
    ZERO,
    Pose,
    Shapes,
    bvh_of,
    corner_rows,
    is_mesh,
    is_scenery,
    piece_rows,
    posed_box,
    wheel_count,
)
from gabarites.geometry.triangles import Triangle
from gabarites.geometry.vectors import absolute, axes_of, dot, in_frame, length
from gabarites.kernels.compiling import inlined, subroutine, unsigned
from gabarites.kernels.memory import stack_floats
from gabarites.kernels.registry import KernelGroup, kernel
from gabarites.kernels.simd import LANES, bits_of, choose, lane
from gabarites.kernels.simd_slabs import lowest_bit
from gabarites.kernels.types import Floats

_LONGEST_STEP = 0.1  # metres, which is less than the width of any hump that a wheel could sink into
_MOST_STEPS = 100_000  # on one leg
_MOST_HALVINGS = 48

_STACK_ROWS = 512  # seven rows wait at each level of each of two BVHs, which are at most 35 levels deep
_BOUND, _SLOT, _OTHER_SLOT, _START, _END = range(5)
_STACK_COLUMNS = 5
# A span is halved if its travel is over this many times the larger box's half diagonal, or its sagitta is
# over this share of the opened box's. Past either, the bound on the gap is much looser than the boxes are.
_LONG_TRAVEL = 2.0
_LARGE_SAGITTA = 0.1


class Step(NamedTuple):
    """A span of fractions, and the floor at each of its ends."""

    start: float
    end: float
    floor_at_start: Floor
    floor_at_end: Floor


@inlined
def step_count(shapes: Shapes, pair: LegPair) -> int:
    """Return how many steps a pair of legs takes, which is one unless the first is floor to the second."""
    if not is_scenery(shapes, pair.first.shape) or wheel_count(shapes, pair.second.shape) == 0:
        return 1
    return int(min(pair.travel / _LONGEST_STEP, _MOST_STEPS)) + 1


@subroutine
def floor_at(shapes: Shapes, pair: LegPair, at: float) -> Floor:
    """Return the floor that the first shape, if it is scenery, is to the second at a fraction."""
    frame, pose = pose_along(pair.first, at), pose_along(pair.second, at)
    return floor_under(shapes, pair.first.shape, frame, pair.second.shape, pose, OBSTACLES)


@inlined
def _is_under(floor: Floor, four: OBB) -> bool:
    up, level = floor.ground
    return dot(four.centre, up) + dot(absolute(in_frame(four.axes, up)), four.half) < level


@inlined
def without_floor(gaps: float, four: OBB, step: Step) -> float:
    """Return the gaps of four boxes of scenery, but infinity for those that hold only floor in a step."""
    return choose(_is_under(step.floor_at_start, four) & _is_under(step.floor_at_end, four), math.inf, gaps)


@subroutine
def span_as_obstacle(shapes: Shapes, pair: LegPair, triangle: Triangle, step: Step) -> tuple[float, float]:
    """Return the part of a step in which a triangle is an obstacle. With none, its start is infinite."""
    start, end = step.start, step.end
    at_start = is_wanted(shapes, step.floor_at_start, triangle)
    at_end = is_wanted(shapes, step.floor_at_end, triangle)
    if at_start == at_end:
        return (start if at_start else math.inf), end
    as_obstacle, as_floor = (start, end) if at_start else (end, start)
    for _ in range(_MOST_HALVINGS):
        if pair.travel * abs(as_floor - as_obstacle) <= RESOLUTION:
            break
        middle = (as_obstacle + as_floor) / 2
        if is_wanted(shapes, floor_at(shapes, pair, middle), triangle):
            as_obstacle = middle
        else:
            as_floor = middle
    return (start, as_obstacle) if at_start else (as_obstacle, end)


class _Task(NamedTuple):
    """A slot of the mesh and one of the other shape, in a span of fractions."""

    slot: int  # or, if it is negative, the triangle `~slot`
    other_slot: int
    start: float
    end: float


@inlined
def _push(stack: Floats, bottom: int, size: int, bound: float, task: _Task) -> int:
    """Put a task among the rows from `bottom` on, which are kept nearest last, and return the new size."""
    row = size
    while row > bottom and stack[unsigned(row - 1), _BOUND] <= bound:
        for column in range(_STACK_COLUMNS):
            stack[unsigned(row), column] = stack[unsigned(row - 1), column]
        row -= 1
    at = unsigned(row)
    stack[at, _BOUND] = bound
    stack[at, _SLOT], stack[at, _OTHER_SLOT] = task.slot, task.other_slot
    stack[at, _START], stack[at, _END] = task.start, task.end
    return size + 1


@subroutine
def _at_ends(box: OBB, leg: Leg, start: float, end: float) -> Ends:
    """Return a box of a shape, or four, in the world at the two ends of a span."""
    first_position, first_rotation = pose_along(leg, start)
    last_position, last_rotation = pose_along(leg, end)
    return (
        posed_obb(box, first_position, axes_of(first_rotation)),
        posed_obb(box, last_position, axes_of(last_rotation)),
    )


@subroutine
def _sweep_triangle(shapes: Shapes, pair: LegPair, piece: int, task: _Task, best: LeastGap) -> LeastGap:
    """Return `best`, improved by a task's triangle against those of the other leaf, or against the piece."""
    _, corners = bvh_of(shapes, pair.first.shape)
    triangle = ~task.slot
    a = Convex(corners, (3 * triangle, 3 * triangle + 3), 0.0)
    if not is_mesh(shapes, pair.second.shape):
        b = Convex(shapes.corners, corner_rows(shapes, piece), shapes.pieces[piece, RADIUS])
        return sweep_convex(pair, a, b, task.start, task.end, best)
    other_nodes, other_corners = bvh_of(shapes, pair.second.shape)
    first, end = items_of(child_at(other_nodes, task.other_slot))
    for other in range(first, end):
        b = Convex(other_corners, (3 * other, 3 * other + 3), 0.0)
        best = sweep_convex(pair, a, b, task.start, task.end, best)
    return best


@subroutine
def _push_triangles(
    shapes: Shapes, pair: LegPair, step: Step, task: _Task, bound: float, stack: Floats, size: int
) -> int:
    """Push each triangle of a task's leaf, for as long as it is no floor, and return the stack's size."""
    nodes, corners = bvh_of(shapes, pair.first.shape)
    first, last = items_of(child_at(nodes, task.slot))
    for triangle in range(first, last):
        start, end = span_as_obstacle(shapes, pair, triangle_at(corners, triangle), step)
        start, end = max(start, task.start), min(end, task.end)
        if start <= end:
            size = _push(stack, size, size, bound, _Task(~triangle, task.other_slot, start, end))
    return size


@subroutine
def _push_children(
    shapes: Shapes,
    pair: LegPair,
    step: Step,
    task: _Task,
    opens_mesh: bool,
    closed_box: OBB,
    radius: float,
    within: float,
    stack: Floats,
    bottom: int,
    size: int,
) -> int:
    """Open one slot of a task, push those of its children that may come `within`, and return the size.

    `closed_box` is the box of the slot that is not opened.
    """
    opened_leg, closed_leg = (pair.first, pair.second) if opens_mesh else (pair.second, pair.first)
    nodes, _ = bvh_of(shapes, opened_leg.shape)
    node = child_at(nodes, task.slot if opens_mesh else task.other_slot)
    four = four_obbs(nodes, node)
    gaps = swept_obb_gaps(
        _at_ends(four, opened_leg, task.start, task.end),
        _at_ends(closed_box, closed_leg, task.start, task.end),
    )
    gaps = gaps - (radius + pair.sagitta * (task.end - task.start) ** 2)
    if opens_mesh:
        gaps = without_floor(gaps, four, step)
    near = bits_of((gaps < within) & used_slots(nodes, node))
    while near:
        k = lowest_bit(near)
        near &= near - 1
        child = node * LANES + k
        slot, other_slot = (child, task.other_slot) if opens_mesh else (task.slot, child)
        size = _push(stack, bottom, size, lane(gaps, k), _Task(slot, other_slot, task.start, task.end))
    return size


@subroutine
def _traverse(shapes: Shapes, pair: LegPair, step: Step, piece: int, best: LeastGap) -> LeastGap:
    """Return `best`, improved by the first shape's mesh against this piece of the second, or its mesh."""
    nodes, corners = bvh_of(shapes, pair.first.shape)
    radius = shapes.pieces[piece, RADIUS]
    piece_box = posed_box(shapes.pieces, piece, CORE_CENTRE, CORE_TURN, Pose(ZERO, NO_TURN))
    stack = stack_floats(_STACK_ROWS, _STACK_COLUMNS)
    size = _push(stack, 0, 0, -math.inf, _Task(0, 0, step.start, step.end))
    while size:
        size -= 1
        within = gap_to_beat(best, pair.touch)
        start = stack[size, _START]
        if stack[size, _BOUND] >= within or start >= deadline(best, pair.touch):
            continue
        end = min(stack[size, _END], deadline(best, pair.touch))
        task = _Task(int(stack[size, _SLOT]), int(stack[size, _OTHER_SLOT]), start, end)

        other_box = piece_box
        other_is_leaf = True
        if is_mesh(shapes, pair.second.shape):
            other_nodes, _ = bvh_of(shapes, pair.second.shape)
            other_box = obb_at(other_nodes, task.other_slot)
            other_is_leaf = child_at(other_nodes, task.other_slot) < 0
        is_triangle = task.slot < 0
        if is_triangle and other_is_leaf:
            best = _sweep_triangle(shapes, pair, piece, task, best)
            continue

        box = fitted_obb(corners, ~task.slot, ~task.slot + 1) if is_triangle else obb_at(nodes, task.slot)
        opens_mesh = other_is_leaf or (not is_triangle and length(box.half) > length(other_box.half))
        if opens_mesh and child_at(nodes, task.slot) < 0:
            size = _push_triangles(shapes, pair, step, task, stack[size, _BOUND], stack, size)
            continue

        opened_box, closed_box = (box, other_box) if opens_mesh else (other_box, box)
        larger = max(length(box.half), length(other_box.half) + radius)
        is_long = pair.travel * (end - start) > _LONG_TRAVEL * larger
        is_bent = pair.sagitta * (end - start) ** 2 > _LARGE_SAGITTA * length(opened_box.half)
        middle = (start + end) / 2 if is_long or is_bent else end
        bottom = size
        for span_start, span_end in (start, middle), (middle, end):
            part = _Task(task.slot, task.other_slot, span_start, span_end)
            size = _push_children(
                shapes, pair, step, part, opens_mesh, closed_box, radius, within, stack, bottom, size
            )
            if span_end == end:
                break
    return best


@kernel(KernelGroup.MESH_SWEEPS)
def sweep_mesh(shapes: Shapes, pair: LegPair, within: float) -> LeastGap:
    """Return the least gap under `within`, or the first touch, of the first shape's mesh and the second."""
    best = LeastGap(within, math.inf)
    first_piece, end_piece = piece_rows(shapes, pair.second.shape)
    steps = step_count(shapes, pair)
    floor = floor_at(shapes, pair, 0.0)
    for index in range(steps):
        start, end = index / steps, (index + 1) / steps
        if start >= deadline(best, pair.touch):
            break
        step = Step(start, end, floor, floor_at(shapes, pair, end))
        for piece in range(first_piece, end_piece):
            best = _traverse(shapes, pair, step, piece, best)
        floor = step.floor_at_end
    return best
