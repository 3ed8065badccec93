"""The penetration depth of two convex cores, by the expanding polytope algorithm (EPA)."""

import math

from gabarites.geometry.convex.support import TOUCHING, Cores, difference_support
from gabarites.geometry.vectors import add, cross, dot, length, put_vector, scaled, subtract, vector_at
from gabarites.kernels.compiling import inlined, subroutine
from gabarites.kernels.stack import stack_floats, stack_ints
from gabarites.kernels.types import Floats, Ints, Vector

_MOST_POINTS = 160


_MOST_FACES = 2 * _MOST_POINTS


_NORMAL, _OFFSET = 0, 3  # columns of a face's plane


@inlined
def square_to(direction: Vector) -> Vector:
    """A unit vector, which is level if the direction leaves a choice."""
    across = (direction[2], 0.0, -direction[0])
    size = length(across)
    return scaled(across, 1.0 / size) if size > 1e-9 * abs(direction[1]) + 1e-150 else (1.0, 0.0, 0.0)


@subroutine
def _first_points(cores: Cores, points: Floats) -> tuple[bool, Vector]:
    """Four points of D that span a volume; or False, and a direction in which D has no thickness."""
    origin, direction = difference_support(cores, (0.8, 0.0, 0.6)), (1.0, 0.0, 0.0)
    put_vector(points, 0, 0, origin)
    for count in range(1, 4):
        ahead = subtract(difference_support(cores, direction), origin)
        behind = subtract(difference_support(cores, scaled(direction, -1.0)), origin)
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
def epa_penetration(cores: Cores) -> tuple[float, Vector]:
    """Of cores that meet: minus the least move that parts them, and its unit direction for the second.

    By van den Bergen's expanding polytope ("Proximity Queries and Penetration Depth Computation on 3D Game
    Objects", 2001). It grows inside D, always beyond its face nearest the origin, until that is a face of D.
    """
    points, planes = stack_floats(_MOST_POINTS, 3), stack_floats(_MOST_FACES, 4)
    faces, rim = stack_ints(_MOST_FACES, 3), stack_ints(_MOST_FACES, 2)
    has_volume, outward = _first_points(cores, points)
    depth = dot(difference_support(cores, outward), outward)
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
        w = difference_support(cores, normal)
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
