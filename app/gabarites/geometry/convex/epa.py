"""The penetration depth of two convex cores, by the expanding polytope algorithm (EPA)."""

import math

from gabarites.geometry.convex.support import TOUCHING, Cores, difference_support
from gabarites.geometry.vectors import add, cross, dot, length, put_vector, scaled, subtract, vector_at
from gabarites.kernels.compiling import inlined, subroutine
from gabarites.kernels.memory import stack_floats, stack_ints
from gabarites.kernels.types import Floats, Ints, Vector

# Room for the polytope, which lives on the stack. If it fills up, the best depth so far is the answer.
_MOST_POINTS = 160
_MOST_FACES = 2 * _MOST_POINTS
_NORMAL, _OFFSET = 0, 3  # columns of a face's plane

_FIRST_DIRECTION = (0.8, 0.0, 0.6)  # along no axis, so that a box's support point is no tie
_VERTICAL = 1e-9  # a direction is vertical if its level part is under this share of it
_NO_LENGTH = 1e-150  # the square of a shorter vector underflows
_COPLANAR = 0.1 * TOUCHING  # a new point removes no face that it is nearer to than this


@inlined
def square_to(direction: Vector) -> Vector:
    """Return a unit vector perpendicular to a direction, and level if the direction leaves a choice."""
    across = (direction[2], 0.0, -direction[0])
    size = length(across)
    if size > _VERTICAL * abs(direction[1]) + _NO_LENGTH:
        return scaled(across, 1.0 / size)
    return 1.0, 0.0, 0.0


@subroutine
def _first_tetrahedron(cores: Cores, points: Floats) -> tuple[bool, Vector]:
    """Write four points of the Minkowski difference that span a volume, and return True and a direction.

    If the difference is flat, return False and a direction in which it has no thickness.
    """
    origin = difference_support(cores, _FIRST_DIRECTION)
    direction = (1.0, 0.0, 0.0)
    put_vector(points, 0, 0, origin)
    for count in range(1, 4):
        ahead = subtract(difference_support(cores, direction), origin)
        behind = subtract(difference_support(cores, scaled(direction, -1.0)), origin)
        side = ahead if dot(ahead, direction) >= -dot(behind, direction) else behind
        if abs(dot(side, direction)) <= TOUCHING:
            return False, direction
        put_vector(points, count, 0, add(origin, side))
        if count == 1:
            direction = square_to(side)
        elif count == 2:
            direction = cross(subtract(vector_at(points, 1, 0), origin), side)
        direction = scaled(direction, 1.0 / length(direction))
    return True, direction


@subroutine
def _put_face(points: Floats, faces: Ints, planes: Floats, row: int, a: int, b: int, c: int) -> None:
    """Write the triangle of three points as a row of the faces, and its plane as a row of the planes."""
    faces[row, 0], faces[row, 1], faces[row, 2] = a, b, c
    corner = vector_at(points, a, 0)
    normal = cross(subtract(vector_at(points, b, 0), corner), subtract(vector_at(points, c, 0), corner))
    normal = scaled(normal, 1.0 / length(normal))
    put_vector(planes, row, _NORMAL, normal)
    planes[row, _OFFSET] = dot(normal, corner)


@subroutine
def _remove_visible(w: Vector, faces: Ints, planes: Floats, count: int, horizon: Ints) -> tuple[int, int]:
    """Remove the faces that the point w lies beyond, and list the edges round the hole in `horizon`.

    Return how many faces are left, and how many edges the horizon has.
    """
    left = 0
    edges = 0
    for row in range(count):
        if dot(vector_at(planes, row, _NORMAL), w) - planes[row, _OFFSET] <= _COPLANAR:
            for column in range(3):
                faces[left, column] = faces[row, column]
                planes[left, column] = planes[row, column]
            planes[left, _OFFSET] = planes[row, _OFFSET]
            left += 1
            continue
        for side in range(3):
            # An edge between two removed faces comes once each way, and is no part of the horizon.
            a, b = faces[row, side], faces[row, (side + 1) % 3]
            twin = 0
            while twin < edges and (horizon[twin, 0] != b) | (horizon[twin, 1] != a):
                twin += 1
            if twin < edges:
                edges -= 1
                horizon[twin, 0], horizon[twin, 1] = horizon[edges, 0], horizon[edges, 1]
            elif edges < len(horizon):
                horizon[edges, 0], horizon[edges, 1] = a, b
                edges += 1
    return left, edges


@subroutine
def epa_penetration(cores: Cores) -> tuple[float, Vector]:
    """Return minus the penetration depth of two cores that meet, and the unit direction that frees the
    second.

    The method is van den Bergen's ("Proximity Queries and Penetration Depth Computation on 3D Game Objects",
    2001). A polytope grows inside the Minkowski difference, always beyond its face nearest the origin, until
    that is a face of the difference.
    """
    points = stack_floats(_MOST_POINTS, 3)
    planes = stack_floats(_MOST_FACES, 4)
    faces = stack_ints(_MOST_FACES, 3)
    horizon = stack_ints(_MOST_FACES, 2)
    has_volume, outward = _first_tetrahedron(cores, points)
    depth = dot(difference_support(cores, outward), outward)
    if not has_volume:
        return -depth, scaled(outward, -1.0)
    # Wind the tetrahedron's faces so that their normals point outwards.
    _put_face(points, faces, planes, 0, 0, 1, 2)
    flip = dot(vector_at(planes, 0, _NORMAL), vector_at(points, 3, 0)) > planes[0, _OFFSET]
    for row in range(4):
        a, b = (row + 1) % 4, (row + 2) % 4
        if (row % 2 == 1) != flip:
            a, b = b, a
        _put_face(points, faces, planes, row, row, a, b)
    count = 4
    for new in range(4, _MOST_POINTS):
        nearest = 0
        least = math.inf
        for row in range(count):
            if planes[row, _OFFSET] < least:
                nearest = row
                least = planes[row, _OFFSET]
        normal = vector_at(planes, nearest, _NORMAL)
        w = difference_support(cores, normal)
        if dot(w, normal) < depth:
            depth = dot(w, normal)
            outward = normal
        if dot(w, normal) - least <= TOUCHING:
            break
        put_vector(points, new, 0, w)
        count, edges = _remove_visible(w, faces, planes, count, horizon)
        if count + edges > _MOST_FACES:
            break
        for edge in range(edges):
            _put_face(points, faces, planes, count + edge, horizon[edge, 0], horizon[edge, 1], new)
        count += edges
    return -depth, scaled(outward, -1.0)
