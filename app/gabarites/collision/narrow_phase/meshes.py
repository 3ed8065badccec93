"""A mesh against another mesh, a set of pieces or a ray.

It is compiled only for exact queries and scenery.
"""

import math

from gabarites.collision.bvh.nodes import four_triangles, items_of, triangle_at
from gabarites.collision.bvh.traversal import (
    STACK_COLUMNS,
    STACK_ROWS,
    Ground,
    next_leaf,
    obb_gaps,
    ray_entries,
    start_traversal,
)
from gabarites.collision.narrow_phase.contact import Contact, relative_pose, reversed_contact
from gabarites.collision.narrow_phase.mesh_pairs import (
    Approach,
    closest_triangles,
    is_above,
    tree_of,
)
from gabarites.collision.narrow_phase.polytopes import patch_of, polytopes_gap
from gabarites.collision.tables import (
    CORE_CENTRE,
    CORE_TURN,
    HAS_WHEELS,
    RADIUS,
    Pose,
    Shapes,
    centre_of,
    corner_rows,
    is_mesh,
    is_scenery,
    piece_rows,
    posed_box,
)
from gabarites.geometry.convex.support import Cores
from gabarites.geometry.triangles import normal_of, ray_to_triangles
from gabarites.geometry.vectors import add, axes_of, dot, rotate, scaled, subtract
from gabarites.kernels.compiling import inlined, subroutine
from gabarites.kernels.registry import KernelGroup, kernel
from gabarites.kernels.simd import lane
from gabarites.kernels.simd_rows import rows_from
from gabarites.kernels.stack import stack_floats
from gabarites.kernels.types import Floats2, Vector

# Metres above the plane of a model's wheels. A triangle of scenery that lies wholly below that is ground.
GROUND = 0.03


@inlined
def has_ground(shapes: Shapes, mesh: int, other: int) -> bool:
    return is_scenery(shapes, mesh) & (shapes.rows[other, HAS_WHEELS] != 0.0)


@inlined
def ground_under(shapes: Shapes, mesh: int, other: int, pose: Pose) -> Ground:
    """`pose` is the other's, in the frame of the mesh."""
    up = rotate(pose[1], (0.0, 1.0, 0.0))
    return Ground(up, dot(up, pose[0]) + GROUND if has_ground(shapes, mesh, other) else -math.inf)


@inlined
def _triangle_and_piece(shapes: Shapes, mesh: int, triangle: int, piece: int, pose: Pose) -> Cores:
    rows = 3 * triangle, 3 * triangle + 3
    return Cores(
        tree_of(shapes, mesh)[1], rows, shapes.corners, corner_rows(shapes, piece), pose[0], axes_of(pose[1])
    )


@subroutine
def _closest_to_pieces(
    shapes: Shapes, mesh: int, other: int, pose: Pose, ground: Ground, best: Approach, wants_depth: bool
) -> Approach:
    (nodes, corners), walk = tree_of(shapes, mesh), stack_floats(STACK_ROWS, STACK_COLUMNS)
    first, end = piece_rows(shapes, other)
    for piece in range(first, end):
        probe, radius = (
            (posed_box(shapes.pieces, piece, CORE_CENTRE, CORE_TURN, pose), ground),
            shapes.pieces[piece, RADIUS],
        )
        size = start_traversal(walk)
        while size:
            leaf, size = next_leaf(nodes, walk, size, obb_gaps, probe, best.clearance + radius)
            start, stop = items_of(leaf)
            for triangle in range(start, stop if leaf else start):
                if is_above(ground, triangle_at(corners, triangle)):
                    cores = _triangle_and_piece(shapes, mesh, triangle, piece, pose)
                    gap, normal = polytopes_gap(cores, best.normal, wants_depth)
                    if gap - radius < best.clearance:
                        best = Approach(gap - radius, normal, best.point, triangle, piece)
                    if best.clearance <= 0.0 and not wants_depth:
                        return best
    return best


@kernel(KernelGroup.MESHES)
def approach_to(
    shapes: Shapes, mesh: int, other: int, pose: Pose, within: float, wants_depth: bool
) -> Approach:
    """With a triangle of -1 if nothing is nearer than `within`.

    Two meshes are surfaces, and have no depth.
    """
    ground, nothing = (
        ground_under(shapes, mesh, other, pose),
        Approach(within, (0.0, 1.0, 0.0), pose[0], -1, -1),
    )
    if is_mesh(shapes, other):
        return closest_triangles(shapes, mesh, other, pose, ground, nothing)
    return _closest_to_pieces(shapes, mesh, other, pose, ground, nothing, wants_depth)


@inlined
def mesh_is_second(shapes: Shapes, first: int, second: int) -> bool:
    """Of two meshes, scenery is taken as the mesh: it is the one with ground."""
    return is_scenery(shapes, second) or not is_mesh(shapes, first)


@inlined
def _in_world(
    pose: Pose, distance: float, normal: Vector, point: Vector, radius: float, pieces: tuple[int, int]
) -> Contact:
    return Contact(
        distance, rotate(pose[1], normal), add(pose[0], rotate(pose[1], point)), 0.0, radius, pieces
    )


@kernel(KernelGroup.MESHES)
def mesh_touch(shapes: Shapes, first: int, a: Pose, second: int, b: Pose, within: float) -> Contact:
    """`touch_within` where either is a mesh.

    Its piece is the row before its first, so that it counts as -1.
    """
    is_reversed = mesh_is_second(shapes, first, second)
    mesh, frame, other, pose = (second, b, first, a) if is_reversed else (first, a, second, b)
    pose = relative_pose(frame, pose)
    gap, normal, point, triangle, piece = approach_to(
        shapes, mesh, other, pose, within, is_scenery(shapes, mesh)
    )
    radius = shapes.pieces[piece, RADIUS] if piece >= 0 else 0.0
    if piece >= 0:
        point = patch_of(_triangle_and_piece(shapes, mesh, triangle, piece, pose), normal)
    elif triangle >= 0 and gap > 0.0:
        normal = scaled(normal, 1.0 / gap)
    elif triangle >= 0:
        normal = _facing(shapes, mesh, triangle, subtract(centre_of(shapes, other, pose), point))
    pieces = piece_rows(shapes, mesh)[0] - 1, piece if piece >= 0 else piece_rows(shapes, other)[0] - 1
    touch = _in_world(frame, gap + radius, normal, point, radius, pieces)
    return reversed_contact(touch) if is_reversed else touch


@kernel(KernelGroup.SCENERY)
def triangle_touch(shapes: Shapes, mesh: int, triangle: int, frame: Pose, piece: int, pose: Pose) -> Contact:
    cores = _triangle_and_piece(shapes, mesh, triangle, piece, relative_pose(frame, pose))
    gap, normal = polytopes_gap(cores, (0.8, 0.0, 0.6), True)
    return _in_world(
        frame, gap, normal, patch_of(cores, normal), shapes.pieces[piece, RADIUS], (triangle, piece)
    )


@subroutine
def _facing(shapes: Shapes, mesh: int, triangle: int, towards: Vector) -> Vector:
    """A triangle's unit normal, on the side of a direction. A sliver has none of its own."""
    normal = normal_of(triangle_at(tree_of(shapes, mesh)[1], triangle))
    return (
        scaled(normal, -1.0 if dot(normal, towards) < 0.0 else 1.0)
        if dot(normal, normal)
        else (0.0, 1.0, 0.0)
    )


@kernel(KernelGroup.MESHES)
def ray_to_triangle(nodes: Floats2, corners: Floats2, origin: Vector, direction: Vector) -> tuple[float, int]:
    """The distance to the first triangle of a tree, and its row; or infinity and -1."""
    walk, nearest, hit = stack_floats(STACK_ROWS, STACK_COLUMNS), math.inf, -1
    size = start_traversal(walk)
    while size:
        leaf, size = next_leaf(nodes, walk, size, ray_entries, (origin, direction), nearest)
        if leaf:
            start, end = items_of(leaf)
            distances = ray_to_triangles(origin, direction, four_triangles(corners, rows_from(start, end)))
            for k in range(end - start):
                if lane(distances, k) < nearest:
                    nearest, hit = lane(distances, k), start + k
    return nearest, hit
