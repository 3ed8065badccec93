"""Turns a collision mesh into a piece: a box, a sphere or a capsule if it is one, and else its hull."""

import math

import numpy as np
from scipy.spatial import ConvexHull, QhullError

from gabarites.geometry.mesh.sampling import face_normals_and_areas, sample_surface, spread_axes, thinned
from gabarites.geometry.pieces import Box, Capsule, Hull, Piece, box_on
from gabarites.kernels.types import Floats, Indices

_BOX_FILLED = 0.998  # of its volume; files round their coordinates
_SQUARE_WITHIN = 0.01  # as a cosine
# How far a vertex may lie off a capsule, as a share of the radius: for any mesh, and for one named as round.
_ROUND_WITHIN = 0.02
_NAMED_ROUND_WITHIN = 0.2
_ROUND_FILLED = 0.7  # of its volume. A cube's or a cylinder's corners lie on a sphere too, but fill under 0.6
_ON_THE_CAP = 0.9  # of the radius: nearer the rim, a vertex says little about where the cap's centre lies
_MOST_VERTICES = 600  # of a hull; queries slow down with each
_MOST_FACETS = 2000  # that a concavity is measured against
_SAMPLES = 400


def piece_of(points: Floats, is_named_round: bool = False, is_named_hull: bool = False) -> Piece:
    """Return the piece that the vertices of a collision mesh stand for."""
    middle = points.mean(axis=0)
    try:
        hull = ConvexHull(points - middle)
    except QhullError:  # it is flat
        return hull_of(points)
    corners = points[hull.vertices]
    found: Piece | None = _box(hull, middle)
    if found is None and not is_named_hull:
        found = _capsule(corners, hull.volume, is_named_round)
    return found or hull_of(corners)


def hull_of(points: Floats) -> Hull:
    """Return the hull of points, without the inner ones. Of very many, it keeps the outermost few hundred."""
    points = np.unique(points, axis=0)
    centred = points - points.mean(axis=0)
    if len(points) > 4:  # jogging the points lets flat shapes through
        outer = np.sort(ConvexHull(centred, qhull_options="QJ").vertices)
        points = points[outer]
        centred = centred[outer]
    if len(points) <= _MOST_VERTICES:
        return Hull(points)
    # Scaled to a cube, a long shape has its vertices spread evenly over the directions.
    in_a_cube = centred / np.maximum(np.ptp(centred, axis=0), 1e-12)
    return Hull(points[np.unique([(in_a_cube @ direction).argmax() for direction in _directions()])])


def concavity(points: Floats, faces: Indices) -> float:
    """Return how deep the triangles lie inside their hull at most, as a share of its size. Convex is 0."""
    centred = points - points[faces[0, 0]]
    corners = centred[np.unique(faces)]
    try:
        planes = thinned(ConvexHull(corners).equations, _MOST_FACETS)
    except QhullError:  # it is flat
        return 0.0
    samples = sample_surface(centred, faces, _SAMPLES).points
    depths = -(samples @ planes[:, :3].T + planes[:, 3]).max(axis=1)
    return float(depths.max() / np.linalg.norm(np.ptp(corners, axis=0)))


def _directions() -> Floats:
    """Return `_MOST_VERTICES` directions: the six along the axes, and a Fibonacci spiral over the sphere."""
    count = _MOST_VERTICES - 6
    heights = 1 - (2 * np.arange(count) + 1) / count
    angles = np.arange(count) * math.pi * (3 - math.sqrt(5))
    radii = np.sqrt(1 - heights**2)
    spiral = np.column_stack([radii * np.cos(angles), heights, radii * np.sin(angles)])
    return np.vstack([np.eye(3), -np.eye(3), spiral])


def _box(hull: ConvexHull, middle: Floats) -> Box | None:
    """Return the box that a hull about `middle` fills, or None if it is no box."""
    _, areas = face_normals_and_areas(hull.points, hull.simplices.astype(np.int32))
    normals = hull.equations[np.argsort(-areas), :3]
    first = normals[0]
    across = normals[np.abs(normals @ first) < _SQUARE_WITHIN]
    if not len(across):
        return None
    second = across[0] - (across[0] @ first) * first
    second /= np.linalg.norm(second)
    box = box_on(_nearest_to_file_axes(first, second), hull.points, np.zeros(len(hull.points)))
    is_filled = hull.volume > _BOX_FILLED * box.size.prod()
    return box._replace(center=box.center + middle) if is_filled else None


def _nearest_to_file_axes(first: Floats, second: Floats) -> Floats:
    """Return a box's axes in the order of the file's, so that its size reads as its author typed it."""
    axes = [first, second, np.cross(first, second)]
    x = axes.pop(int(np.argmax([abs(axis[0]) for axis in axes])))
    y = max(axes, key=lambda axis: abs(axis[1]))
    x = x * math.copysign(1, x[0])
    y = y * math.copysign(1, y[1])
    return np.array([x, y, np.cross(x, y)]) + 0.0


def _capsule(corners: Floats, volume: float, is_named_round: bool) -> Capsule | None:
    """Return the sphere or capsule on whose surface a hull's corners lie, or None if there is none."""
    candidates = [_sphere(corners), *(_capsule_along(axis, corners) for axis in spread_axes(corners))]
    misfits = [_misfit(candidate, corners) for candidate in candidates]
    is_sphere = misfits[0] < _ROUND_WITHIN
    best = 0 if is_sphere else int(np.argmin(misfits))
    a, b, radius = candidates[best]
    if is_named_round:
        return candidates[best] if misfits[best] < _NAMED_ROUND_WITHIN else None
    own_volume = math.pi * radius**2 * (4 / 3 * radius + math.dist(a, b))
    return candidates[best] if misfits[best] < _ROUND_WITHIN and volume > _ROUND_FILLED * own_volume else None


def _sphere(corners: Floats) -> Capsule:
    """Return the least-squares sphere through points."""
    middle = corners.mean(axis=0)
    centred = corners - middle
    terms = np.column_stack([2 * centred, np.ones(len(corners))])
    center = middle + np.linalg.lstsq(terms, (centred**2).sum(axis=1), rcond=None)[0][:3]
    return Capsule(center, center, float(np.linalg.norm(corners - center, axis=1).mean()))


def _capsule_along(axis: Floats, corners: Floats) -> Capsule:
    """Return the capsule along this axis that comes nearest to passing through the points."""
    middle = corners.mean(axis=0)
    along = (corners - middle) @ axis
    off_axis = np.linalg.norm(corners - middle - np.outer(along, axis), axis=1)
    radius = float(off_axis.max())
    ends = []
    for side in (-1, 1):
        on_cap = (side * along > 0) & (off_axis < _ON_THE_CAP * radius)
        centres = side * along[on_cap] - np.sqrt(radius**2 - off_axis[on_cap] ** 2)
        reach = np.median(centres) if on_cap.any() else (side * along).max() - radius
        ends.append(middle + side * max(reach, 0) * axis)
    return Capsule(ends[0], ends[1], radius)


def _misfit(capsule: Capsule, points: Floats) -> float:
    """Return how far the points lie off a capsule's surface at most, as a share of its radius."""
    a, b, radius = capsule
    run = b - a
    shares = ((points - a) @ run / (run @ run or 1)).clip(0, 1)
    distances = np.linalg.norm(points - a - np.outer(shares, run), axis=1)
    return float(np.abs(distances / radius - 1).max())
