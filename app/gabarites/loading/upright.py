"""Which of a vehicle's principal axes points up, and which forward.

All 24 ways to stand it on them are scored by cues that hold for most vehicles. No cue holds for all.
"""

import itertools
from typing import NamedTuple

import numpy as np

from gabarites.fitting.principal_axes import PrincipalAxes
from gabarites.formats.topology import piece_bounds
from gabarites.kernels.types import Floats, Indices
from gabarites.loading.options import axis_name, axis_vector
from gabarites.loading.vehicle_signs import Pose, forward_cues, up_cues, wheels_of

# Files are mostly Y up or Z up, and those that are Y up mostly face +Z. This only settles near ties.
_USUAL_UP = np.array([0.0, 0.5, 0.4])
_USUAL_FORWARD = np.array([0.01, 0.0, 0.1])


class Frames(NamedTuple):
    """The 24 frames, each with rows across, up and forward in the file's coordinates, and their scores."""

    axes: Floats
    scores: Floats


def score_frames(
    vertices: Floats, faces: Indices, pieces: Indices, principal: PrincipalAxes, named_front: Floats
) -> Frames:
    """`named_front` points from the back to the front as the names of parts have them, or is zero."""
    corners = vertices @ principal.axes.T
    low, high = corners.min(axis=0), corners.max(axis=0)
    middle, size = (low + high) / 2, np.maximum(high - low, 1e-3 * (high - low).max())
    points = principal.samples.points @ principal.axes.T - middle
    normals = principal.samples.normals @ principal.axes.T
    bounds = piece_bounds(corners - middle, faces, pieces)
    wheels_by_axle = [wheels_of(corners - middle, faces, pieces, bounds, axle) for axle in range(3)]
    leaning = _USUAL_FORWARD + 8 * named_front / size.max()
    frames, scores = [], []
    for order in map(list, itertools.permutations(range(3))):
        width, height, length = size[order]
        proportions = 1.5 * np.clip(np.log(length / [width, height]), -2, 0.5).sum()
        plausible = proportions + 10 * principal.symmetry[order[0]]
        wheels = wheels_by_axle[order[0]]
        for up_sign in (1, -1):
            signs = np.array([1, up_sign, 1])
            pose = Pose(
                points[:, order] * signs,
                normals[:, order] * signs,
                size[order],
                wheels[:, [*order, 3]] * [*signs, 1],
            )
            up = principal.axes[order[1]] * up_sign
            upright = plausible + sum(up_cues(pose)) + np.maximum(up, 0) ** 8 @ _USUAL_UP
            heading = sum(forward_cues(pose))
            for sign in (1, -1):
                forward = principal.axes[order[2]] * sign
                frames.append([np.cross(up, forward), up, forward])
                # The heading is a weak cue: it chooses between the two ends, and nothing else.
                scores.append(upright + 1e-4 * (sign * heading + forward @ leaning))
    return Frames(np.array(frames) + 0.0, np.array(scores))


def choose_frame(frames: Frames, up: str | None, forward: str | None) -> tuple[Floats, str]:
    """The best frame among those nearest to the axes given, and what was guessed."""
    nearness = np.zeros(len(frames.scores))
    guesses = []
    for row, given in ((1, up), (2, forward)):
        if given:
            nearness += frames.axes[:, row] @ axis_vector(given)
    axes = frames.axes[np.where(nearness > nearness.max() - 1e-9, frames.scores, -np.inf).argmax()]
    for name, direction, given in (("up", axes[1], up), ("forward", axes[2], forward)):
        if not given:
            guesses.append(f"{name} {axis_name(direction)}")
    return axes, f"{' and '.join(guesses)}, from the shape" if guesses else ""
