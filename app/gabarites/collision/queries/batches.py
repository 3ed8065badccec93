"""Finds the nearest subject along each of many rays, or to one shape at each of many poses.

A query that finds nothing gets an infinite distance, the row -1, and NaN for its point and normal. Of two
subjects that are equally near, the earlier row is named, so that no answer depends on the tree's topology.
`room_to_walls` measures a vehicle at many poses against only its floor, its roof or what is beside it.
"""

import math
from typing import Annotated, NamedTuple

import numpy as np

from gabarites.collision.bvh.traversal import (
    STACK_COLUMNS,
    STACK_ROWS,
    next_leaf,
    no_ground,
    obb_gaps,
    ray_entries,
    start_traversal,
)
from gabarites.collision.narrow_phase.contact import clearance
from gabarites.collision.narrow_phase.floor import LEVEL, ROOF
from gabarites.collision.narrow_phase.meshes import mesh_contact
from gabarites.collision.narrow_phase.shapes import contact_within, gap_within
from gabarites.collision.queries.rays import ray_to_shape
from gabarites.collision.queries.subject_tree import SubjectTree, subject_at
from gabarites.collision.tables import (
    BOUND_CENTRE,
    BOX_TURN,
    ROUNDING,
    UP,
    Bodies,
    Pose,
    Shapes,
    is_scenery,
    is_sensor,
    pose_of,
    posed_box,
)
from gabarites.collision.threads import share_out
from gabarites.geometry.checks import LARGEST
from gabarites.geometry.vectors import along, dot, length, put_vector, quaternion_at, vector_at
from gabarites.kernels.compiling import inlined, subroutine, unsigned
from gabarites.kernels.memory import stack_floats
from gabarites.kernels.registry import KernelGroup, kernel, unnamed
from gabarites.kernels.types import Floats, Floats1, Floats2, Ints, Ints1, Ints2, Mask

# The cost of one query, in segment distances, which decides how many threads a batch gets.
_WORK_OF_A_POSE = 200
_WORK_OF_A_RAY = 30
_NOWHERE = math.nan, math.nan, math.nan


class Obstacles(NamedTuple):
    """The subjects that a query is asked about."""

    shapes: Shapes
    bodies: Bodies
    tree: SubjectTree
    is_skipped: Annotated[Mask, 1]  # by row


class Poses(NamedTuple):
    """The positions and rotations of many poses."""

    positions: Floats2
    rotations: Floats2


def ray_hits(
    obstacles: Obstacles, origins: Floats, directions: Floats, reach: float
) -> tuple[Floats, Ints, Floats, Floats]:
    """Return the distance, row, point and normal of each ray's first hit. No direction may be zero."""
    count = len(origins)
    hits = np.empty(count), np.empty(count, np.int64), np.empty((count, 3)), np.empty((count, 3))
    share_out(_cast_rays, (unnamed(obstacles), reach), (origins, directions, *hits), _WORK_OF_A_RAY * count)
    return hits


def clearances(obstacles: Obstacles, shape: int, poses: Poses, reach: float) -> tuple[Floats, Ints]:
    """Return the distance from a shape at each pose to the nearest subject, and that subject's row."""
    count = len(poses.positions)
    found = np.empty(count), np.empty(count, np.int64)
    share_out(_try_poses, (unnamed(obstacles), shape, reach), (*poses, *found), _WORK_OF_A_POSE * count)
    return found


def collisions(obstacles: Obstacles, shape: int, poses: Poses) -> Mask:
    """Return whether a shape touches any subject at each pose."""
    distances, _ = clearances(obstacles, shape, poses, 0.0)
    return distances == 0


@inlined
def pose_in(poses: Poses, row: int) -> Pose:
    """Return one of many poses."""
    return Pose(vector_at(poses.positions, row, 0), quaternion_at(poses.rotations, row, 0))


@inlined
def _just_over(distance: float) -> float:
    """Return a limit under which a search still finds a subject at exactly this distance."""
    return distance + ROUNDING * (1.0 + ROUNDING * distance)


@inlined
def _is_better(distance: float, row: int, least: float, nearest: int) -> bool:
    """Return whether a subject beats the nearest so far, which is -1 while `least` is still the reach."""
    if distance == least < math.inf:
        return nearest < 0 or row < nearest
    return distance < least


@kernel(KernelGroup.QUERY)
def _cast_rays(
    obstacles: Obstacles,
    reach: float,
    origins: Floats2,
    directions: Floats2,
    distances: Floats1,
    rows: Ints1,
    points: Floats2,
    normals: Floats2,
) -> int:
    """Write each ray's first hit. It returns 0, since `share_out` need gather no rows."""
    shapes, bodies, tree, is_skipped = obstacles
    stack = stack_floats(STACK_ROWS, STACK_COLUMNS)
    for ray in range(len(origins)):
        origin = vector_at(origins, ray, 0)
        x, y, z = vector_at(directions, ray, 0)
        norm = length((x, y, z))
        direction = x / norm, y / norm, z / norm
        least = reach
        nearest = -1
        normal = _NOWHERE
        size = start_traversal(stack)
        while size:
            within = _just_over(least)
            leaf, size = next_leaf(tree.nodes, stack, size, ray_entries, (origin, direction), within)
            if not leaf:
                break
            i = subject_at(tree, leaf)
            if is_skipped[unsigned(i)]:
                continue
            shape = bodies.shape[unsigned(i)]
            distance, outward = ray_to_shape(shapes, shape, pose_of(bodies, i), origin, direction, within)
            if _is_better(distance, i, least, nearest):
                least = distance
                nearest = i
                normal = outward
        distances[ray] = least if nearest >= 0 else math.inf
        rows[ray] = nearest
        put_vector(points, ray, 0, along(origin, direction, least) if nearest >= 0 else _NOWHERE)
        put_vector(normals, ray, 0, normal)
    return 0


@kernel(KernelGroup.BATCHES)
def _try_poses(
    obstacles: Obstacles,
    shape: int,
    reach: float,
    positions: Floats2,
    rotations: Floats2,
    distances: Floats1,
    rows: Ints1,
) -> int:
    """Write the nearest subject to each pose. It returns 0, since `share_out` need gather no rows."""
    for trial in range(len(positions)):
        pose = pose_in(Poses(positions, rotations), trial)
        distances[trial], rows[trial] = _nearest(obstacles, shape, pose, reach, False)
    return 0


@kernel(KernelGroup.BATCHES)
def collide_in_plan(
    rows: Floats2,
    pieces: Floats2,
    corners: Floats2,
    shape_of: Ints1,
    positions: Floats2,
    rotations: Floats2,
    traits: Ints2,
    masses: Floats1,
    nodes: Floats2,
    tree_rows: Ints1,
    is_skipped: Annotated[Mask, 1],
    shape: int,
    zero_heading: float,
    plan: Floats2,
    hits: Annotated[Mask, 1],
) -> bool:
    """Write whether a shape touches any subject at each row of x, y and heading. Return False if one is bad.

    A planner calls this for a single pose, so it takes bare arrays: those cost far less to pass than tuples.
    """
    bodies = Bodies(shape_of, positions, rotations, traits, masses)
    obstacles = Obstacles(Shapes(rows, pieces, corners), bodies, SubjectTree(nodes, tree_rows), is_skipped)
    if plan.shape[1] != 3:
        return False
    for trial in range(len(plan)):
        x, y, heading = vector_at(plan, trial, 0)
        if not abs(x) + abs(y) + abs(heading) <= LARGEST:
            return False
        half = (heading + zero_heading) / 2
        pose = Pose((x, 0.0, -y), (0.0, math.sin(half), 0.0, math.cos(half)))
        hits[trial] = _nearest(obstacles, shape, pose, 0.0, True)[1] >= 0
    return True


@subroutine
def _nearest(
    obstacles: Obstacles, shape: int, pose: Pose, reach: float, takes_any: bool
) -> tuple[float, int]:
    """Return the distance from a posed shape to the nearest subject within reach, or to any, and its row."""
    shapes, bodies, tree, is_skipped = obstacles
    stack = stack_floats(STACK_ROWS, STACK_COLUMNS)
    probe = posed_box(shapes.rows, shape, BOUND_CENTRE, BOX_TURN, pose), no_ground()
    least = reach
    nearest = -1
    size = start_traversal(stack)
    while size:
        within = _just_over(least)
        leaf, size = next_leaf(tree.nodes, stack, size, obb_gaps, probe, within)
        if not leaf:
            break
        i = subject_at(tree, leaf)
        if is_skipped[unsigned(i)] or not _is_better(0.0, i, least, nearest):
            continue
        gap = gap_within(shapes, bodies.shape[unsigned(i)], pose_of(bodies, i), shape, pose, within)
        if _is_better(gap, i, least, nearest):
            least = gap
            nearest = i
            if takes_any:
                break
    return least if nearest >= 0 else math.inf, nearest


@kernel(KernelGroup.BATCHES, allocates=True)
def nearest_points(
    shapes: Shapes, subjects: Bodies, shape: int, poses: Poses, gaps: Floats1
) -> tuple[Floats2, Floats2]:
    """Return the point of each subject that is nearest to a shape at the same row's pose, and its normal.

    `gaps` are the distances that `clearances` found. In a collision, the point is the deepest contact.
    """
    points = np.empty((len(gaps), 3))
    normals = np.empty((len(gaps), 3))
    for i in range(len(gaps)):
        within = _just_over(gaps[i])
        contact = contact_within(
            shapes, subjects.shape[i], pose_of(subjects, i), shape, pose_in(poses, i), within
        )
        put_vector(points, i, 0, along(contact.on_first, contact.normal, contact.first_radius))
        put_vector(normals, i, 0, contact.normal)
    return points, normals


@kernel(KernelGroup.DRIVING, allocates=True)
def room_to_walls(
    walls: Obstacles, shape: int, poses: Poses, wanted: int, within: float
) -> tuple[Floats1, Floats2]:
    """Return the least gap under `within` from each pose of a shape to these subjects, and their point.

    `wanted` is FLOOR, ROOF or SIDES. Only scenery has floor; anything else is roof where it is overhead.
    """
    shapes, bodies, tree, is_skipped = walls
    gaps = np.empty(len(poses.positions))
    points = np.empty((len(gaps), 3))
    stack = stack_floats(STACK_ROWS, STACK_COLUMNS)
    for row in range(len(gaps)):
        pose = pose_in(poses, row)
        probe = posed_box(shapes.rows, shape, BOUND_CENTRE, BOX_TURN, pose), no_ground()
        least = within
        point = _NOWHERE
        size = start_traversal(stack)
        while size:
            leaf, size = next_leaf(tree.nodes, stack, size, obb_gaps, probe, _just_over(max(least, 0.0)))
            if not leaf:
                break
            j = subject_at(tree, leaf)
            if is_skipped[unsigned(j)]:
                continue
            wall = bodies.shape[j]
            if is_scenery(shapes, wall):
                contact = mesh_contact(shapes, wall, pose_of(bodies, j), shape, pose, least, True, wanted)
            else:
                contact = contact_within(shapes, wall, pose_of(bodies, j), shape, pose, least)
                is_overhead = dot(contact.normal, UP) <= -LEVEL
                if is_overhead != (wanted == ROOF) or is_sensor(bodies, j):
                    continue
            if clearance(contact) < least:
                least = clearance(contact)
                point = along(contact.on_first, contact.normal, contact.first_radius)
        gaps[row] = least if least < within else math.inf
        put_vector(points, row, 0, point)
    return gaps, points
