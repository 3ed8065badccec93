"""Finds a mesh's principal axes, from its mirror symmetry, its flat faces and its oriented box.

Plain PCA tilts a car, whose mass is not level, and can be anything for a stubby one. Here it only proposes
directions. Each is taken as one axis, the pivot. The other two are turned about it to suit the outline seen
along it, and the frame with the best symmetry and the squarest fit wins.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial import ConvexHull, QhullError

from gabarites.geometry.mesh.sampling import Samples, sample_surface, spread_axes, thinned
from gabarites.geometry.mesh.symmetry import Mirrors
from gabarites.kernels.types import Floats, Indices

# Points on the surface; normals that score a frame; and normals that vote for the commonest directions.
_SAMPLES = 12_000
_SCORING_NORMALS = 3000
_VOTING_NORMALS = 400
_COMMON_DIRECTIONS = 4
_LONGEST_EDGES = 16  # of an outline, each of which proposes a turn

# The most symmetric proposals are refined, and one more than that is also tried as it is.
_REFINED_PROPOSALS = 3
_TRIED_PROPOSALS = 4

# Angles in degrees, within which two proposals, or two common directions, count as one.
_SAME_PROPOSAL = 0.2
_SAME_DIRECTION = 5

_PERFECT_SYMMETRY = 0.95  # sampling keeps even an exact mirror from scoring 1
_ALIGNED = np.radians(0.4)  # how nearly a face or an edge must follow an axis to count
_LEVEL_ENOUGH = np.radians(4)  # a frame that is turned less than this from the file's may be the file's
_ON_FILE_AXIS = 1e-4  # as a sine: a direction this near to an axis of the file is that axis
_MOST_SNAP = 0.035  # as a sine, about 2 degrees: no direction is snapped further, however uncertain
_ACROSS = 0.999  # a normal is across the pivot if this much of its square is
_LEAST_SIDE = 1e-3  # of the size; it is added to each side, so that a flat mesh's box has a volume

# What these add to a frame's score.
_SYMMETRY_WORTH = 4.0
_LEVEL_WORTH = 0.6
_FILE_AXES_WORTH = 0.02  # enough to settle a tie


class PrincipalAxes(NamedTuple):
    """A mesh's three axes, and what was measured to find them."""

    axes: Floats  # unit rows, in no particular order or sign
    symmetry: Floats  # the mirror symmetry across each, from 0 to 1
    samples: Samples


def principal_axes(vertices: Floats, faces: Indices) -> PrincipalAxes:
    """Return a mesh's principal axes. A mesh that lies square in its file gets exactly the file's axes."""
    samples = sample_surface(vertices, faces, _SAMPLES)
    mirrors = Mirrors(vertices, samples)
    in_file = np.array([mirrors.symmetry(axis) for axis in np.eye(3)])
    file_mirrors = np.eye(3)[in_file > _PERFECT_SYMMETRY]
    if len(file_mirrors) > 1 and all(_is_exact(mirrors, axis) for axis in file_mirrors):
        return PrincipalAxes(np.eye(3), in_file, samples)  # two mirror planes leave nothing to choose

    normals = thinned(samples.normals, _SCORING_NORMALS)
    proposals = _distinct([*np.eye(3), *_commonest(normals), *spread_axes(samples.points)], _SAME_PROPOSAL)
    ranked = sorted(proposals, key=mirrors.symmetry, reverse=True)
    refined = [_snapped(*mirrors.refined(pivot)) for pivot in ranked[:_REFINED_PROPOSALS]]
    frames = []
    scores = []
    for pivot in _distinct(refined + ranked[:_TRIED_PROPOSALS], _SAME_PROPOSAL):
        frame, score = _best_frame(pivot, vertices, normals)
        frames.append(frame)
        scores.append(score + _SYMMETRY_WORTH * mirrors.symmetry(pivot))
    axes = frames[scores.index(max(scores))]
    return PrincipalAxes(axes, np.array([mirrors.symmetry(axis) for axis in axes]), samples)


def _commonest(normals: Floats) -> list[Floats]:
    """Return the few directions that the most area faces."""
    normals = thinned(normals, _VOTING_NORMALS)
    normals = normals[normals.any(axis=1)]
    votes = (np.abs(normals @ normals.T) > np.cos(_ALIGNED)).sum(axis=1)
    ranked = normals[np.argsort(-votes, kind="stable")]
    return _distinct(ranked, _SAME_DIRECTION, _COMMON_DIRECTIONS)


def _distinct(directions: ArrayLike, degrees: float, most: int | None = None) -> list[Floats]:
    """Return the first `most` directions that are not within this angle of an earlier one, either way."""
    cosine = np.cos(np.radians(degrees))
    kept: list[Floats] = []
    left = np.reshape(directions, (-1, 3))
    while len(left) and len(kept) != most:
        kept.append(left[0])
        left = left[1:][np.abs(left[1:] @ left[0]) < cosine]
    return kept


def _snapped(direction: Floats, uncertainty: float) -> Floats:
    """Return the file's nearest axis if it is within the direction's uncertainty, and else the direction."""
    nearest = np.eye(3)[np.abs(direction).argmax()]
    sine = np.linalg.norm(np.cross(direction, nearest))
    return nearest if sine < min(uncertainty + _ON_FILE_AXIS, _MOST_SNAP) else direction


def _is_exact(mirrors: Mirrors, axis: Floats) -> bool:
    """Return whether refining the mirror plane across an axis of the file leaves it on that axis."""
    return bool((_snapped(*mirrors.refined(axis)) == axis).all())


def _best_frame(pivot: Floats, vertices: Floats, normals: Floats) -> tuple[Floats, float]:
    """Return the frame that has `pivot` as an axis and suits the mesh best, and its score.

    A frame scores for faces that follow its axes, for edges of the outline that do, and for a small box.
    """
    # Angles start from the file's axis that is most nearly across the pivot, so that 0 keeps to the file.
    first = np.eye(3)[np.abs(pivot).argmin()]
    lean = abs(first @ pivot)
    first = first - (first @ pivot) * pivot
    first /= np.linalg.norm(first)
    plane = np.array([first, np.cross(pivot, first)])

    outline = _outline(vertices @ plane.T)
    edges = np.roll(outline, -1, axis=0) - outline
    edge_angles = _angles_of(edges)
    edge_lengths = np.hypot(*edges.T)
    across = normals @ plane.T
    sideways = (across**2).sum(axis=1)

    # The angles to try are the file's own, those of the longest edges, and those of the commonest faces.
    if sideways.max() > _ACROSS:
        common = np.array([*_commonest(normals[sideways > _ACROSS]), first]) @ plane.T
    else:
        common = edges[:1]
    longest = np.argsort(-edge_lengths, kind="stable")[:_LONGEST_EDGES]
    angles = np.concatenate([[0], edge_angles[longest], _angles_of(common)])
    turns = np.stack([np.cos(angles), np.sin(angles), -np.sin(angles), np.cos(angles)], 1).reshape(-1, 2, 2)

    size = np.linalg.norm(vertices - vertices.mean(axis=0), axis=1).max() * 2
    sides = np.ptp(turns @ outline.T, axis=2) + _LEAST_SIDE * size
    depth = np.ptp(vertices @ pivot) + _LEAST_SIDE * size
    box_volumes = sides.prod(axis=1) * depth / size**3
    # A vehicle rests on one long edge of its outline: the line under its wheels.
    resting = _alignment(_off_square(edge_angles - angles[:, None])) @ edge_lengths / size
    scores = _face_scores(angles, _angles_of(across), sideways) + resting - np.log(box_volumes)

    if lean < _ON_FILE_AXIS:
        # Bodies sit a little nose down, and those without wheels rest on nothing: the file knows best.
        is_nearly_level = _off_square(angles[scores.argmax()]) < _LEVEL_ENOUGH
        scores[0] += _LEVEL_WORTH if is_nearly_level else _FILE_AXES_WORTH
    best = int(scores.argmax())
    return np.vstack([pivot, turns[best] @ plane]) + 0.0, float(scores[best])


def _face_scores(angles: Floats, normal_angles: Floats, sideways: Floats) -> Floats:
    """Return how well the surface's normals follow the axes of a frame at each of these angles.

    `sideways` is the square of each normal's part across the pivot. Normals score once for following an axis
    exactly, and once for following it roughly, which is all that a rounded body does.
    """
    off = _off_square(normal_angles - angles[:, None])
    # The high power leaves only the normals that are nearly across the pivot.
    exactly = _alignment(off) @ sideways**8 + np.count_nonzero(sideways < _ALIGNED**2)
    roughly = np.cos(4 * off) @ sideways**2 + ((1 - sideways) ** 2).sum()
    return (exactly + roughly) / len(sideways)


def _angles_of(vectors: Floats) -> Floats:
    return np.arctan2(vectors[:, 1], vectors[:, 0])


def _alignment(off: Floats) -> Floats:
    """Return a weight for each angle from an axis: 1 on the axis, and next to 0 well beyond `_ALIGNED`."""
    return np.exp(-((off / _ALIGNED) ** 2))


def _off_square(angles: Floats) -> Floats:
    """Return how far each angle is from a multiple of a right angle."""
    return np.abs((angles + np.pi / 4) % (np.pi / 2) - np.pi / 4)


def _outline(points: Floats) -> Floats:
    """Return the corners of the convex hull of 2D points, in order."""
    try:
        return points[ConvexHull(points).vertices]
    except QhullError:  # all on one line
        along = points @ spread_axes(points)[-1]
        return points[[along.argmin(), along.argmax()]]
