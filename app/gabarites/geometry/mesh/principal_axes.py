"""A mesh's own three axes, from its mirror symmetry, its flat faces and its oriented box.

Plain PCA tilts a car, whose mass is not level, and can be anything for a stubby one. Here it only proposes
directions. Each is taken as one axis, the other two are turned about it to suit the outline seen along it,
and the frame with the best symmetry and the squarest fit wins.
"""

from typing import NamedTuple

import numpy as np
from scipy.spatial import ConvexHull, QhullError

from gabarites.geometry.mesh.sampling import Samples, sample_surface, spread_axes, thinned
from gabarites.geometry.mesh.symmetry import Mirrors
from gabarites.kernels.types import Floats, Indices

_SAMPLES = 12_000
_SYMMETRY_WORTH = 4.0
_PERFECT = 0.95
_SQUARE = np.radians(0.4)  # how nearly a face or an edge must follow an axis to count
_FILE_AXES_WORTH = 0.02  # enough to settle a tie
_LEVEL_ENOUGH = np.radians(4)
_LEVEL_WORTH = 0.6


class PrincipalAxes(NamedTuple):
    """Unit rows in no particular order or sign, the mirror symmetry across each (0 to 1), and the samples."""

    axes: Floats
    symmetry: Floats
    samples: Samples


def principal_axes(vertices: Floats, faces: Indices) -> PrincipalAxes:
    """A mesh that lies square in its file gets exactly the file's axes."""
    samples = sample_surface(vertices, faces, _SAMPLES)
    mirrors = Mirrors(vertices, samples)
    in_file = np.array([mirrors.symmetry(axis) for axis in np.eye(3)])
    if np.count_nonzero(in_file > _PERFECT) > 1 and all(
        _is_exact(mirrors, axis) for axis in np.eye(3)[in_file > _PERFECT]
    ):
        return PrincipalAxes(np.eye(3), in_file, samples)  # two mirror planes leave nothing to choose
    normals = thinned(samples.normals, 3000)
    proposals = _distinct([*np.eye(3), *_commonest(normals), *spread_axes(samples.points)], 0.2)
    ranked = sorted(proposals, key=mirrors.symmetry, reverse=True)
    pivots = _distinct([_snapped(*mirrors.refined(pivot)) for pivot in ranked[:3]] + ranked[:4], 0.2)
    frames = [(*_best_turn(pivot, vertices, normals), mirrors.symmetry(pivot)) for pivot in pivots]
    axes = max(frames, key=lambda frame: frame[1] + _SYMMETRY_WORTH * frame[2])[0]
    return PrincipalAxes(axes, np.array([mirrors.symmetry(axis) for axis in axes]), samples)


def _commonest(normals: Floats, count: int = 4) -> list[Floats]:
    """The directions that the most area faces."""
    normals = thinned(normals, 400)
    normals = normals[normals.any(axis=1)]
    votes = (np.abs(normals @ normals.T) > np.cos(_SQUARE)).sum(axis=1)
    return _distinct(list(normals[np.argsort(-votes, kind="stable")]), 5, count)


def _distinct(directions: list[Floats], degrees: float, most: int = 99) -> list[Floats]:
    kept: list[Floats] = []
    for direction in directions:
        if len(kept) < most and all(abs(direction @ other) < np.cos(np.radians(degrees)) for other in kept):
            kept.append(direction)
    return kept


def _snapped(direction: Floats, doubt: float) -> Floats:
    nearest = np.eye(3)[np.abs(direction).argmax()]
    return nearest if np.linalg.norm(np.cross(direction, nearest)) < min(doubt + 1e-4, 0.035) else direction


def _is_exact(mirrors: Mirrors, axis: Floats) -> bool:
    return bool((_snapped(*mirrors.refined(axis)) == axis).all())


def _best_turn(pivot: Floats, vertices: Floats, normals: Floats) -> tuple[Floats, float]:
    """The frame that has `pivot` as an axis and suits the mesh best, and its score."""
    # The file's axis that is most nearly across the pivot, so that an angle of 0 keeps to the file.
    first = np.eye(3)[np.abs(pivot).argmin()]
    lean = abs(first @ pivot)
    first = first - (first @ pivot) * pivot
    first /= np.linalg.norm(first)
    plane = np.array([first, np.cross(pivot, first)])
    outline = _outline(vertices @ plane.T)
    edges = np.roll(outline, -1, axis=0) - outline
    edge_angles, edge_lengths = np.arctan2(edges[:, 1], edges[:, 0]), np.hypot(*edges.T)
    across = normals @ plane.T
    normal_angles, sideways = np.arctan2(across[:, 1], across[:, 0]), (across**2).sum(axis=1)
    common = (
        np.array([*_commonest(normals[sideways > 0.999]), first]) @ plane.T
        if sideways.max() > 0.999
        else edges[:1]
    )

    longest_edges = edge_angles[np.argsort(-edge_lengths, kind="stable")[:16]]
    angles = np.concatenate([[0], longest_edges, np.arctan2(common[:, 1], common[:, 0])])
    turns = np.stack([np.cos(angles), np.sin(angles), -np.sin(angles), np.cos(angles)], 1).reshape(-1, 2, 2)
    size = np.linalg.norm(vertices - vertices.mean(axis=0), axis=1).max() * 2
    sides = np.ptp(turns @ outline.T, axis=2) + 1e-3 * size
    depth = np.ptp(vertices @ pivot) + 1e-3 * size
    off = _off_square(normal_angles - angles[:, None])
    flat = np.exp(-((off / _SQUARE) ** 2)) @ sideways**8 + np.count_nonzero(sideways < _SQUARE**2)
    roughly_flat = np.cos(4 * off) @ sideways**2 + ((1 - sideways) ** 2).sum()
    # A vehicle rests on one long edge of its outline: the line under its wheels.
    resting = np.exp(-((_off_square(edge_angles - angles[:, None]) / _SQUARE) ** 2)) @ edge_lengths / size
    scores = (flat + roughly_flat) / len(normals) + resting - np.log(sides.prod(axis=1) * depth / size**3)

    best = int(scores.argmax())
    if lean < 1e-4:
        # Bodies sit a little nose down, and those without wheels rest on nothing: the file knows best.
        nearly = _off_square(angles[best]) < _LEVEL_ENOUGH
        scores[0] += _LEVEL_WORTH if nearly else _FILE_AXES_WORTH
        best = int(scores.argmax())
    return np.vstack([pivot, turns[best] @ plane]) + 0.0, float(scores[best])


def _off_square(angles: Floats) -> Floats:
    """How far each angle is from a multiple of a right angle."""
    return np.abs((angles + np.pi / 4) % (np.pi / 2) - np.pi / 4)


def _outline(points: Floats) -> Floats:
    try:
        return points[ConvexHull(points).vertices]
    except QhullError:  # all on one line
        along = points @ spread_axes(points)[-1]
        return points[[along.argmin(), along.argmax()]]
