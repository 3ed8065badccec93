"""Tells a vehicle's floor from its obstacles, at each place where it comes near to scenery.

Floor lies beneath the vehicle, is within 25 degrees of level, and can be driven onto. It is judged at the
point of a triangle that is nearest to the vehicle, so the size of the triangles does not matter. As in a
character controller, a low step is floor too.
"""

import math
from typing import NamedTuple

from gabarites.collision.bvh.nodes import OBB
from gabarites.collision.bvh.rays import first_triangle
from gabarites.collision.bvh.traversal import (
    STACK_COLUMNS,
    STACK_ROWS,
    Ground,
    next_leaf,
    no_ground,
    obb_gaps,
    start_traversal,
)
from gabarites.collision.tables import (
    BOUND_CENTRE,
    BOX_HALF,
    BOX_TURN,
    RAY_NODES,
    ROUNDING,
    TRIANGLES,
    UP,
    Pose,
    Shapes,
    bvh_of,
    centre_of,
    is_scenery,
    posed_box,
    relative_pose,
    tread_of,
    wheel_count,
)
from gabarites.geometry.triangles import Triangle, nearest_on_triangle, normal_of
from gabarites.geometry.vectors import (
    absolute,
    add,
    along,
    dot,
    greater,
    in_frame,
    inverse,
    length,
    lesser,
    rotate,
    scaled,
    subtract,
    vector_at,
)
from gabarites.kernels.compiling import inlined, subroutine
from gabarites.kernels.memory import stack_floats, table_at
from gabarites.kernels.registry import KernelGroup, kernel
from gabarites.kernels.simd_slabs import SLAB_COLUMNS
from gabarites.kernels.types import Vector

LEVEL = math.cos(math.radians(25))  # the least upward part of a floor's normal
DEEPEST_WHEEL = 0.05  # metres by which the wheel of a standing vehicle may be in the floor
# Wheels roll up a step of 3 cm, with some allowance for rounding. A steep face that is higher is an obstacle,
STEP_HEIGHT = 0.0301
_FLUSH = 0.022  # unless the floor on both sides is within this of its top, as at the joint of two slabs
_UPRIGHT = math.cos(math.radians(40))  # a vehicle that leans more is not on its wheels, on any floor
_NOT_ON_A_SLOPE = math.cos(math.radians(0.5))
_PROBE_OFFSET = 0.02  # metres towards the vehicle, which is enough to leave a kerb's top
_THICKEST_SLAB = 0.5  # metres: what lies up to this far under the floor is buried in it

# The triangles of scenery that a query is about. A query of any other mesh is about them all.
OBSTACLES = 0
FLOOR = 1
ROOF = 2  # the obstacles that are level
SIDES = 3  # and those that are not
SIDES_AND_CEILINGS = 4  # the sides, and the level obstacles that are above the shape's centre


class Floor(NamedTuple):
    """What is needed to judge a mesh's triangles for one posed shape. All of it is in the mesh's frame."""

    mesh: int
    wanted: int
    stands: bool  # else nothing is floor
    ground: Ground  # the world's up, and a level along it that only floor lies wholly under
    pose: Pose
    centre: Vector
    highest_tread: float  # along the world's up
    is_sunk: bool  # a wheel is in the floor, and so would meet what is buried there


@inlined
def ray_to_mesh(
    shapes: Shapes, mesh: int, origin: Vector, direction: Vector, reach: float
) -> tuple[float, Vector]:
    """Return the distance to the first triangle on a ray in a mesh's frame, or infinity; and its normal."""
    nodes = table_at(shapes.rows[mesh, RAY_NODES], SLAB_COLUMNS)
    corners = table_at(shapes.rows[mesh, TRIANGLES], 3)
    distance, normal, _ = first_triangle(nodes, corners, origin, direction, reach)
    return distance, normal


@inlined
def _meets_level_face(shapes: Shapes, mesh: int, origin: Vector, upright: Vector, reach: float) -> bool:
    """Return whether the first thing on a ray straight up or down is level enough to be floor."""
    distance, normal = ray_to_mesh(shapes, mesh, origin, upright, reach)
    return distance < math.inf and abs(dot(normal, upright)) >= LEVEL


@subroutine
def _is_in_the_floor(shapes: Shapes, mesh: int, tread: Vector, up: Vector, depth: float, most: float) -> bool:
    """Return whether a wheel's tread is under a level face by between `depth` and `most`."""
    return most > depth and _meets_level_face(shapes, mesh, along(tread, up, depth), up, most - depth)


@kernel(KernelGroup.MESHES)
def floor_under(shapes: Shapes, mesh: int, frame: Pose, shape: int, in_world: Pose, wanted: int) -> Floor:
    """Return the floor that a mesh at the pose `frame` is to a shape. Only scenery is, and only to a model.

    A model stands if it is upright, and no wheel is deep in the floor.
    """
    pose = relative_pose(frame, in_world)
    centre = centre_of(shapes, shape, pose)
    up = rotate(inverse(frame.rotation), UP)
    own_up = rotate(pose.rotation, UP)
    none = Floor(mesh, wanted, False, Ground(up, no_ground().level), pose, centre, 0.0, False)
    if not is_scenery(shapes, mesh) or wheel_count(shapes, shape) == 0 or dot(own_up, up) < _UPRIGHT:
        return none
    lowest = math.inf
    highest = -math.inf
    is_sunk = False
    height = dot(subtract(centre, pose.position), own_up)
    for wheel in range(wheel_count(shapes, shape)):
        tread = tread_of(shapes, shape, wheel, pose)
        if _is_in_the_floor(shapes, mesh, tread, up, _FLUSH, height):
            if _is_in_the_floor(shapes, mesh, tread, up, DEEPEST_WHEEL, height):
                return none
            is_sunk = True
        lowest = min(lowest, dot(tread, up))
        highest = max(highest, dot(tread, up))
    return Floor(mesh, wanted, True, Ground(up, lowest + STEP_HEIGHT), pose, centre, highest, is_sunk)


@subroutine
def has_only_floor_near(shapes: Shapes, mesh: int, frame: Pose, shape: int, pose: Pose, reach: float) -> bool:
    """Return whether a vehicle is level, and all the scenery within reach of it lies under its wheels.

    It is one traversal that mostly ends at the root, and far cheaper than judging a floor.
    """
    pose = relative_pose(frame, pose)
    up = rotate(inverse(frame.rotation), UP)
    if wheel_count(shapes, shape) == 0 or dot(rotate(pose.rotation, UP), up) < _NOT_ON_A_SLOPE:
        return False
    level = math.inf
    for wheel in range(wheel_count(shapes, shape)):
        level = lesser(level, dot(tread_of(shapes, shape, wheel, pose), up) + _FLUSH)
    centre, axes, half = posed_box(shapes.rows, shape, BOUND_CENTRE, BOX_TURN, pose)
    # The box is widened to hold the mesh too, since the wheels may stick out of a snug collider.
    offset = absolute(in_frame(axes, subtract(centre_of(shapes, shape, pose), centre)))
    x, y, z = add(offset, vector_at(shapes.rows, shape, BOX_HALF))
    box = OBB(centre, axes, (greater(half[0], x), greater(half[1], y), greater(half[2], z)))
    nodes, _ = bvh_of(shapes, mesh)
    stack = stack_floats(STACK_ROWS, STACK_COLUMNS)
    leaf, _ = next_leaf(nodes, stack, start_traversal(stack), obb_gaps, (box, Ground(up, level)), reach)
    return not leaf


@inlined
def ignored_by(floor: Floor) -> Ground:
    """Return the plane under which a traversal need not look for the triangles that are wanted."""
    return no_ground() if floor.wanted == FLOOR else floor.ground


@inlined
def _beside(floor: Floor, point: Vector) -> Vector:
    """Return a point at the same height that is a little nearer to the vehicle."""
    to_centre = subtract(floor.centre, point)
    sideways = along(to_centre, floor.ground.up, -dot(to_centre, floor.ground.up))
    return along(point, sideways, min(_PROBE_OFFSET / length(sideways), 1.0))


@subroutine
def _has_ground(shapes: Shapes, floor: Floor, point: Vector, step: float) -> bool:
    """Return whether the ground at a point is level, and at most `step` under it."""
    up = floor.ground.up
    height = max(min(_THICKEST_SLAB, dot(subtract(floor.centre, point), up)), DEEPEST_WHEEL)
    return _meets_level_face(shapes, floor.mesh, along(point, up, height), scaled(up, -1.0), height + step)


@subroutine
def _is_in_a_joint(shapes: Shapes, floor: Floor, point: Vector, face: Vector) -> bool:
    """Return whether the ground covers a point of a steep face, which has this normal, on both sides."""
    before = _beside(floor, point)
    beyond = along(before, face, -2 * dot(subtract(before, point), face))
    return _has_ground(shapes, floor, before, _FLUSH) and _has_ground(shapes, floor, beyond, _FLUSH)


@inlined
def _top_corner(triangle: Triangle, up: Vector) -> Vector:
    a, b, c = triangle
    higher = a if dot(a, up) > dot(b, up) else b
    return higher if dot(higher, up) > dot(c, up) else c


@inlined
def is_level(floor: Floor, triangle: Triangle) -> bool:
    """Return whether a triangle is within 25 degrees of level."""
    return abs(dot(normal_of(triangle), floor.ground.up)) >= LEVEL


@subroutine
def is_overhead(floor: Floor, triangle: Triangle) -> bool:
    """Return whether a triangle is above the vehicle's centre, where it is nearest to that."""
    nearest = nearest_on_triangle(triangle, floor.centre)
    return dot(subtract(nearest, floor.centre), floor.ground.up) > ROUNDING


@kernel(KernelGroup.MESHES)
def is_floor(shapes: Shapes, floor: Floor, triangle: Triangle) -> bool:
    """Return whether a triangle is floor to the vehicle, and so no obstacle."""
    if not floor.stands:
        return False
    up = floor.ground.up
    top = _top_corner(triangle, up)
    if dot(top, up) < floor.ground.level:
        return True
    nearest = nearest_on_triangle(triangle, floor.centre)
    own_up = rotate(floor.pose.rotation, UP)
    if dot(subtract(nearest, floor.centre), own_up) >= 0.0:
        return False
    if is_level(floor, triangle):
        is_under_the_wheels = dot(subtract(nearest, floor.pose.position), own_up) <= DEEPEST_WHEEL
        return is_under_the_wheels or _has_ground(shapes, floor, _beside(floor, nearest), DEEPEST_WHEEL)
    # A steep face is floor only as a low step or the side of the vehicle's ramp, or where it is buried.
    over_the_wheels = min(dot(subtract(top, floor.pose.position), own_up), dot(top, up) - floor.highest_tread)
    for point in nearest, top:
        if over_the_wheels < STEP_HEIGHT:
            if not _has_ground(shapes, floor, _beside(floor, point), STEP_HEIGHT):
                return False
        elif floor.is_sunk or not _is_in_a_joint(shapes, floor, point, normal_of(triangle)):
            return False
    return True


@inlined
def is_wanted(shapes: Shapes, floor: Floor, triangle: Triangle) -> bool:
    """Return whether a query is about this triangle."""
    if floor.wanted == SIDES_AND_CEILINGS:
        if is_level(floor, triangle) and not is_overhead(floor, triangle):
            return False
    elif floor.wanted >= ROOF and is_level(floor, triangle) != (floor.wanted == ROOF):
        return False
    return (floor.stands and is_floor(shapes, floor, triangle)) == (floor.wanted == FLOOR)
