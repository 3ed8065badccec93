"""The signed distance between two convex cores, each known only by its corners.

Both methods explore the difference D = {b - a}, which holds the origin exactly when the cores meet.
Its furthest point along a direction is the second core's furthest, less the first's furthest the other way.
"""

import math
from typing import NamedTuple

from gabarites.geometry.boxes import Axes, in_frame
from gabarites.geometry.vectors import (
    add,
    along,
    cross,
    dot,
    greater,
    length,
    put_vector,
    scaled,
    subtract,
    vector_at,
)
from gabarites.kernels.compiling import inlined, subroutine
from gabarites.kernels.simd import choose
from gabarites.kernels.stack import stack_floats, stack_ints
from gabarites.kernels.types import Floats, Floats2, Ints, Vector

# Below this distance in metres, the direction between the closest points is rounding noise.
TOUCHING = 1e-9
_MOST_STEPS = 64
_MOST_POINTS = 160
_MOST_FACES = 2 * _MOST_POINTS
_NORMAL, _OFFSET = 0, 3  # columns of a face's plane


class Cores(NamedTuple):
    """Two ranges of rows in tables of corners, and the pose of the second in the frame of the first."""

    corners: Floats2
    first: tuple[int, int]
    second_corners: Floats2
    second: tuple[int, int]
    shift: Vector
    turn: Axes  # its rows are the second frame's axes


@inlined
def furthest_corner(corners: Floats, rows: tuple[int, int], direction: Vector) -> Vector:
    furthest, found = -math.inf, rows[0]
    for row in range(rows[0], rows[1]):
        reach = dot(vector_at(corners, row, 0), direction)
        found, furthest = choose(reach > furthest, row, found), greater(reach, furthest)
    return vector_at(corners, found, 0)


@inlined
def into_first(cores: Cores, point: Vector) -> Vector:
    x, y, z = cores.turn
    return along(along(along(cores.shift, x, point[0]), y, point[1]), z, point[2])


@subroutine
def _furthest(cores: Cores, direction: Vector) -> Vector:
    second = into_first(
        cores, furthest_corner(cores.second_corners, cores.second, in_frame(cores.turn, direction))
    )
    return subtract(second, furthest_corner(cores.corners, cores.first, scaled(direction, -1.0)))


@subroutine
def _closest_with(w: Vector, kept: Floats, count: int) -> tuple[Vector, int, int]:
    """The point nearest the origin on w, its edges to the kept points and its triangles with them.

    Also the one or two kept points that it lies towards, or -1.
    """
    best, one, other = w, -1, -1
    for i in range(count):
        u = subtract(vector_at(kept, i, 0), w)
        share = -dot(w, u) / dot(u, u)
        point = scaled(cross(cross(u, w), u), 1.0 / dot(u, u))  # square to the edge, however long that is
        if 0.0 < share < 1.0 and dot(point, point) < dot(best, best):
            best, one, other = point, i, -1
        for j in range(i):
            v = subtract(vector_at(kept, j, 0), w)
            normal = cross(u, v)
            area, s, t = dot(normal, normal), dot(cross(v, w), normal), dot(cross(w, u), normal)
            point = scaled(normal, dot(w, normal) / area)
            is_inside = (s > 0.0) & (t > 0.0) & (s + t < area) & (area > 1e-20 * dot(u, u) * dot(v, v))
            if is_inside & (dot(point, point) <= dot(best, best) * (1.0 + 1e-12)):
                best, one, other = point, i, j
    return best, one, other


@subroutine
def distance_apart(cores: Cores, guess: Vector) -> tuple[float, Vector]:
    """The width of the widest slab between the cores, and its unit normal. At most 0 if they meet.

    By Gilbert, Johnson and Keerthi (1988). v is the point nearest the origin on a simplex inside D, and w is
    D's furthest point against v. The distance lies between v.w / |v| and |v|, which close in on it.
    """
    kept, count = stack_floats(3, 3), 1
    v = _furthest(cores, scaled(guess, -1.0))
    put_vector(kept, 0, 0, v)
    widest, normal = -math.inf, guess
    for _ in range(_MOST_STEPS):
        size = length(v)
        if size <= TOUCHING:
            break
        direction = scaled(v, 1.0 / size)
        w = _furthest(cores, scaled(direction, -1.0))
        if dot(w, direction) >= widest:
            widest, normal = dot(w, direction), direction
        if size - widest <= 1e-12:
            break
        nearer, one, other = _closest_with(w, kept, count)
        if length(nearer) > size * (1.0 + 1e-12) or nearer == v:
            break
        a, b = vector_at(kept, max(one, 0), 0), vector_at(kept, max(other, 0), 0)
        put_vector(kept, 0, 0, w)
        put_vector(kept, 1, 0, a)
        put_vector(kept, 2, 0, b)
        v, count = nearer, 1 + (one >= 0) + (other >= 0)
    return widest, normal


@inlined
def square_to(direction: Vector) -> Vector:
    """A unit vector, which is level if the direction leaves a choice."""
    across = (direction[2], 0.0, -direction[0])
    size = length(across)
    return scaled(across, 1.0 / size) if size > 1e-9 * abs(direction[1]) + 1e-150 else (1.0, 0.0, 0.0)


@subroutine
def _first_points(cores: Cores, points: Floats) -> tuple[bool, Vector]:
    """Four points of D that span a volume; or False, and a direction in which D has no thickness."""
    origin, direction = _furthest(cores, (0.8, 0.0, 0.6)), (1.0, 0.0, 0.0)
    put_vector(points, 0, 0, origin)
    for count in range(1, 4):
        ahead = subtract(_furthest(cores, direction), origin)
        behind = subtract(_furthest(cores, scaled(direction, -1.0)), origin)
        side = ahead if dot(ahead, direction) >= -dot(behind, direction) else behind
        if abs(dot(side, direction)) <= TOUCHING:
            return False, direction
        put_vector(points, count, 0, add(origin, side))
        first = subtract(vector_at(points, 1, 0), origin)
        direction = square_to(side) if count == 1 else cross(first, side) if count == 2 else direction
        direction = scaled(direction, 1.0 / length(direction))
    return True, direction


@subroutine
def _put_face(points: Floats, faces: Ints, planes: Floats, row: int, a: int, b: int, c: int) -> None:
    faces[row, 0], faces[row, 1], faces[row, 2] = a, b, c
    corner = vector_at(points, a, 0)
    normal = cross(subtract(vector_at(points, b, 0), corner), subtract(vector_at(points, c, 0), corner))
    normal = scaled(normal, 1.0 / length(normal))
    put_vector(planes, row, _NORMAL, normal)
    planes[row, _OFFSET] = dot(normal, corner)


@subroutine
def _remove_seen(w: Vector, faces: Ints, planes: Floats, count: int, rim: Ints) -> tuple[int, int]:
    """Drops the faces that w lies beyond. Gives how many are left, and how many edges the hole has."""
    left = edges = 0
    for row in range(count):
        if dot(vector_at(planes, row, _NORMAL), w) - planes[row, _OFFSET] <= 0.1 * TOUCHING:
            for column in range(3):
                faces[left, column], planes[left, column] = faces[row, column], planes[row, column]
            planes[left, _OFFSET] = planes[row, _OFFSET]
            left += 1
            continue
        for side in range(3):
            a, b, twin = faces[row, side], faces[row, (side + 1) % 3], 0
            while twin < edges and (rim[twin, 0] != b) | (rim[twin, 1] != a):
                twin += 1
            if twin < edges:
                edges -= 1
                rim[twin, 0], rim[twin, 1] = rim[edges, 0], rim[edges, 1]
            elif edges < len(rim):
                rim[edges, 0], rim[edges, 1] = a, b
                edges += 1
    return left, edges


@subroutine
def depth_inside(cores: Cores) -> tuple[float, Vector]:
    """Of cores that meet: minus the least move that parts them, and its unit direction for the second.

    By van den Bergen's expanding polytope ("Proximity Queries and Penetration Depth Computation on 3D Game
    Objects", 2001). It grows inside D, always beyond its face nearest the origin, until that is a face of D.
    """
    points, planes = stack_floats(_MOST_POINTS, 3), stack_floats(_MOST_FACES, 4)
    faces, rim = stack_ints(_MOST_FACES, 3), stack_ints(_MOST_FACES, 2)
    has_volume, outward = _first_points(cores, points)
    depth = dot(_furthest(cores, outward), outward)
    if not has_volume:
        return -depth, scaled(outward, -1.0)
    _put_face(points, faces, planes, 0, 0, 1, 2)
    flip = dot(vector_at(planes, 0, _NORMAL), vector_at(points, 3, 0)) > planes[0, _OFFSET]
    for row in range(4):
        a, b = (row + 1) % 4, (row + 2) % 4
        a, b = (b, a) if (row % 2 == 1) != flip else (a, b)
        _put_face(points, faces, planes, row, row, a, b)
    count = 4
    for new in range(4, _MOST_POINTS):
        nearest, least = 0, math.inf
        for row in range(count):
            if planes[row, _OFFSET] < least:
                nearest, least = row, planes[row, _OFFSET]
        normal = vector_at(planes, nearest, _NORMAL)
        w = _furthest(cores, normal)
        if dot(w, normal) < depth:
            depth, outward = dot(w, normal), normal
        if dot(w, normal) - least <= TOUCHING:
            break
        put_vector(points, new, 0, w)
        count, edges = _remove_seen(w, faces, planes, count, rim)
        if count + edges > _MOST_FACES:
            break
        for edge in range(edges):
            _put_face(points, faces, planes, count + edge, rim[edge, 0], rim[edge, 1], new)
        count += edges
    return -depth, scaled(outward, -1.0)
