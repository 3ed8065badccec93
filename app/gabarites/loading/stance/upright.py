"""Which of a vehicle's principal axes points up, and which forward.

All 24 ways to stand it on them are scored by cues that hold for most vehicles. No cue holds for all.
"""

import itertools
from typing import NamedTuple

import numpy as np

from gabarites.formats.mesh import Convention
from gabarites.geometry.mesh.principal_axes import PrincipalAxes
from gabarites.geometry.mesh.topology import component_bounds
from gabarites.kernels.types import Floats, Indices
from gabarites.loading.options import axis_name, axis_vector
from gabarites.loading.stance.units import Guess
from gabarites.loading.stance.vehicle_signs import (
    Pose,
    forward_cues,
    grounded_wheels,
    is_single_track,
    is_vehicle,
    up_cues,
    wheels_of,
)
from gabarites.loading.stance.vehicle_sizes import Build

# Files are mostly Y up or Z up, and those that are Y up mostly face +Z. This only settles near ties.
_USUAL_UP = np.array([0.0, 0.5, 0.4])
_USUAL_FORWARD = np.array([0.01, 0.0, 0.1])
# A format's promise weighs more, but many files break it.
_PROMISED_UP, _PROMISED_FORWARD = np.array([0.0, 1.0, 0.0]), np.array([0.0, 0.0, 0.7])
_HEADING_WORTH, _NEAR_TIE = 1e-4, 0.7


class Frames(NamedTuple):
    """The 24 frames, each with rows across, up and forward in the file's coordinates, and their scores.

    `build` is of the model as it stands in the best of them; None if it is no vehicle.
    """

    axes: Floats
    scores: Floats
    build: Build | None


def score_frames(
    vertices: Floats,
    faces: Indices,
    pieces: Indices,
    principal: PrincipalAxes,
    named_front: Floats,
    convention: Convention,
) -> Frames:
    """`named_front` points from the back to the front as the names of parts have them, or is zero."""
    corners = vertices @ principal.axes.T
    low, high = corners.min(axis=0), corners.max(axis=0)
    middle, size = (low + high) / 2, np.maximum(high - low, 1e-3 * (high - low).max())
    points = principal.samples.points @ principal.axes.T - middle
    normals = principal.samples.normals @ principal.axes.T
    bounds = component_bounds(corners - middle, faces, pieces)
    wheels_by_axle = [wheels_of(corners - middle, faces, pieces, bounds, axle) for axle in range(3)]
    usual_up = _USUAL_UP + convention.is_y_up * _PROMISED_UP
    leaning = _USUAL_FORWARD + convention.faces_z * _PROMISED_FORWARD + 8 * named_front / size.max()
    frames, scores, poses = [], [], []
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
            upright = plausible + sum(up_cues(pose)) + np.maximum(up, 0) ** 8 @ usual_up
            heading = sum(forward_cues(pose))
            for sign in (1, -1):
                forward = principal.axes[order[2]] * sign
                poses.append((pose, principal.symmetry[order]))
                frames.append([np.cross(up, forward), up, forward])
                # The heading is a weak cue: it chooses between the two ends, and nothing else.
                scores.append(upright + _HEADING_WORTH * (sign * heading + forward @ leaning))
    pose, symmetry = poses[int(np.argmax(scores))]
    wheel = 2 * grounded_wheels(pose)[:, 3].max(initial=0)
    build = Build(np.append(pose.size, wheel) / pose.size[2], is_single_track(pose))
    return Frames(np.array(frames) + 0.0, np.array(scores), build if is_vehicle(pose, symmetry) else None)


def choose_frame(frames: Frames, up: str | None, forward: str | None) -> tuple[Floats, Guess]:
    """The best frame among those nearest to the axes given. What is no vehicle keeps the file's own."""
    if frames.build is None and not (up or forward):
        return np.eye(3), Guess("the file's own axes")
    nearness = np.zeros(len(frames.scores))
    for row, given in ((1, up), (2, forward)):
        if given:
            nearness += frames.axes[:, row] @ axis_vector(given)
    best = int(np.where(nearness > nearness.max() - 1e-9, frames.scores, -np.inf).argmax())
    axes, lead = frames.axes[best], (frames.scores[best] - frames.scores[best ^ 1]) / (2 * _HEADING_WORTH)
    guesses = [
        f"{name} {axis_name(axis)}"
        for name, axis, given in (("up", axes[1], up), ("forward", axes[2], forward))
        if not given
    ]
    doubt = ""
    if frames.build and not forward and lead < _NEAR_TIE:
        other = axis_name(-np.sign(axes[2]) * (np.abs(axes[2]) == np.abs(axes[2]).max()))
        doubt = f"which end is its front is a near tie; if it faces backwards, give --forward {other}"
    return axes, Guess(f"{' and '.join(guesses)}, from the shape" if guesses else "", doubt)
