"""Works out which of a vehicle's principal axes points up, and which forward.

All 24 ways to stand it on them are scored by cues that hold for most vehicles. No cue holds for all.
"""

import itertools
from typing import NamedTuple

import numpy as np

from gabarites.formats.mesh import Convention
from gabarites.geometry.mesh.principal_axes import PrincipalAxes
from gabarites.kernels.types import Floats, Indices
from gabarites.loading.options import axis_name, axis_vector, nearest_axis
from gabarites.loading.stance.cues import (
    ON_RUNNING_GEAR,
    PosedSamples,
    forward_cues,
    is_motorbike,
    is_vehicle,
    up_cues,
)
from gabarites.loading.stance.units import Guess, Proportions
from gabarites.loading.warnings import Fix, LoadWarning, Topic
from gabarites.loading.wheels.round_islands import (
    Islands,
    may_reach_the_ground,
    on_the_ground,
    round_islands,
)

# Files are mostly Y up or Z up, and those that are Y up mostly face +Z. This only settles near ties.
_USUAL_UP = np.array([0.0, 0.5, 0.4])
_USUAL_FORWARD = np.array([0.01, 0.0, 0.1])
# A format's promise weighs more, but many files break it.
_PROMISED_UP = np.array([0.0, 1.0, 0.0])
_PROMISE_TO_A_BODY = 2.5  # and this much more, where no wheels or tracks show which way is up
_PROMISED_FORWARD = np.array([0.0, 0.0, 0.7])
_SHARPNESS = 8  # the power of a cosine, by which a prior fades as an axis leaves the file's
_NAMES_WORTH = 8  # for parts named as at the front and at the back, a whole length apart
_SYMMETRY_WORTH = 10  # for a perfect mirror plane between left and right
_LENGTH_WORTH = 1.5  # for each unit of the log of length over width, and over height
_SLIMNESS_RANGE = (-2, 0.5)  # of that log: a lorry's length says no more than a car's
_HEADING_WORTH = 1e-4  # so small that the heading chooses between the two ends, and nothing else
_NEAR_TIE = 0.7  # of the forward cues
_PLAIN_LEAD = 5  # of those cues: a car with a bonnet, a windscreen and mirrors has this much
_ROAD_WHEEL = 0.07  # its diameter over the length; the rollers of a track are smaller
_PLAINLY_LONG = 0.62  # width over length
_ACROSS = 0.5  # a cosine
_SMALLEST_WHEEL = 0.02  # its radius over the length; smaller round things on a roof would mislead
_NOTICEABLE_TURN = 0.05  # degrees; less would be written as 0.0
_SQUARE_ENOUGH = 2  # degrees: a heading this near to an axis of the file is that axis, unless it may align
_THINNEST = 1e-3  # of the longest side, so that a flat mesh has proportions


class Frames(NamedTuple):
    """The 24 frames, each with rows across, up and forward in the file's coordinates, and their scores.

    `proportions` describes the model as it stands in the best of them. It is None if that is no vehicle.
    """

    axes: Floats
    scores: Floats
    proportions: Proportions | None


def score_frames(
    vertices: Floats,
    faces: Indices,
    islands: Indices,
    principal: PrincipalAxes,
    named_front: Floats,
    convention: Convention,
) -> Frames:
    """Score each of the 24 ways to stand a mesh on its principal axes.

    `named_front` points from the back to the front as the names of parts have them, or is zero.
    """
    corners = vertices @ principal.axes.T
    low, high = corners.min(axis=0), corners.max(axis=0)
    middle = (low + high) / 2
    size = np.maximum(high - low, _THINNEST * (high - low).max())
    points = principal.samples.points @ principal.axes.T - middle
    normals = principal.samples.normals @ principal.axes.T
    measured = Islands.of(corners - middle, faces, islands)
    circles_by_axle = [_circles(measured, axle) for axle in range(3)]
    usual_up = _USUAL_UP + _PROMISED_UP if convention.is_y_up else _USUAL_UP
    usual_forward = _USUAL_FORWARD + _PROMISED_FORWARD if convention.faces_z else _USUAL_FORWARD
    usual_forward = usual_forward + _NAMES_WORTH * named_front / size.max()
    frames = []
    scores = []
    poses = []
    has_running_gear = False
    for order in map(list, itertools.permutations(range(3))):
        width, height, length = size[order]
        slimness = np.clip(np.log(length / [width, height]), *_SLIMNESS_RANGE).sum()
        plausible = _LENGTH_WORTH * slimness + _SYMMETRY_WORTH * principal.symmetry[order[0]]
        centers, radii = circles_by_axle[order[0]]
        for up_sign in (1, -1):
            signs = np.array([1, up_sign, 1])
            pose = PosedSamples(
                points[:, order] * signs,
                normals[:, order] * signs,
                size[order],
                _wheels(centers[:, order] * signs, radii, floor=-height / 2),
            )
            up = principal.axes[order[1]] * up_sign
            cues = up_cues(pose)
            has_running_gear |= cues.wheels_or_tracks > ON_RUNNING_GEAR
            upright = plausible + sum(cues) + np.maximum(up, 0) ** _SHARPNESS @ usual_up
            heading = sum(forward_cues(pose))
            for sign in (1, -1):
                forward = principal.axes[order[2]] * sign
                poses.append((pose, principal.symmetry[order]))
                frames.append([np.cross(up, forward), up, forward])
                scores.append(upright + _HEADING_WORTH * (sign * heading + forward @ usual_forward))
    axes = np.array(frames) + 0.0
    totals = np.array(scores)
    if convention.is_y_up and not has_running_gear:
        totals += _PROMISE_TO_A_BODY * np.maximum(axes[:, 1, 1], 0) ** _SHARPNESS
    pose, symmetry = poses[int(totals.argmax())]
    wheel = 2 * pose.wheels[:, 1].max(initial=0)
    width, height, length = pose.size
    proportions = Proportions(width / length, height / length, wheel / length, is_motorbike(pose))
    return Frames(axes, totals, proportions if is_vehicle(pose, symmetry) else None)


def _circles(islands: Islands, axle: int) -> tuple[Floats, Floats]:
    """Return the centres and radii of the islands that could be wheels if the axles lay along this axis."""
    sides = np.delete(islands.highs - islands.lows, axle, axis=1)
    radii = sides.max(axis=1) / 2
    to_box = np.delete(
        np.minimum(islands.lows - islands.low, islands.low + islands.size - islands.highs), axle, axis=1
    )
    length = islands.size.max()
    among = may_reach_the_ground(to_box.min(axis=1), radii, length) & (radii > _SMALLEST_WHEEL * length)
    discs = round_islands(islands, axle, among)
    rows = [disc.island for disc in discs if disc.island is not None]
    return np.reshape([disc.center for disc in discs], (-1, 3)), radii[rows]


def _wheels(centers: Floats, radii: Floats, floor: float) -> Floats:
    """Return the z and the radius of each circle that a pose would stand on."""
    return np.column_stack([centers[:, 2], radii])[on_the_ground(centers[:, 1:], radii, floor)]


def choose_frame(
    frames: Frames, up: str | None, forward: str | None, align: bool = True
) -> tuple[Floats, Guess]:
    """Return the best frame among those nearest to the axes given. What is no vehicle keeps the file's.

    The frame follows the shape, and so may be turned off those axes, unless `align` is False.
    """
    if frames.proportions is None and not (up or forward):
        return np.eye(3), Guess("the file's own axes")
    best = _best_frame(frames, up, forward)
    axes = frames.axes[best] if align else _snapped_to_axes(frames.axes[best], up, forward)
    guesses = [
        f"{name} {axis_name(axis)}"
        for name, axis, given in (("up", axes[1], up), ("forward", axes[2], forward))
        if not given
    ]
    doubt = None
    if frames.proportions and not forward and _lead(frames, best) < _NEAR_TIE:
        other = nearest_axis(-axes[2])
        advice = f"if it faces backwards, give --forward {other}"
        fix = Fix("Turn it round", "forward", other)
        doubt = LoadWarning("which end is its front is a near tie", advice, Topic.AXES, fix)
    assumed = [f"{' and '.join(guesses)}, from the shape"] if guesses else []
    turn = max(_degrees_off(axes[1], up), _degrees_off(axes[2], forward))
    if turn >= _NOTICEABLE_TURN:
        assumed.append(f"a turn of {turn:.1f} degrees off the given axes, to align with the shape")
        turned = f"it was turned {turn:.1f} degrees off the given axes, to align with its shape"
        fix = Fix("Keep the axes as given", "align", False)
        overruling = LoadWarning(turned, "--no-align keeps them exactly", Topic.AXES, fix)
        return axes, Guess("; ".join(assumed), doubt, overruling)
    return axes, Guess("".join(assumed), doubt)


def refutes_forward(frames: Frames, up: str, forward: str) -> bool:
    """Return whether a shape that stands on `up` is strong evidence against facing `forward`."""
    if frames.proportions is None:
        return False
    best = _best_frame(frames, up, None)
    along = frames.axes[best, 2] @ axis_vector(forward)
    if abs(along) < _ACROSS:  # its axles or its length show which way it runs
        return bool(frames.proportions.wheel) or frames.proportions.width < _PLAINLY_LONG
    # The cues to a front are those of road vehicles, and mislead on machines.
    return bool(along < 0 and frames.proportions.wheel > _ROAD_WHEEL and _lead(frames, best) > _PLAIN_LEAD)


def _best_frame(frames: Frames, up: str | None, forward: str | None) -> int:
    """Return the row of the best frame among those nearest to the axes given."""
    nearness = np.zeros(len(frames.scores))
    for row, given in ((1, up), (2, forward)):
        if given:
            nearness += frames.axes[:, row] @ axis_vector(given)
    return int(np.where(nearness > nearness.max() - 1e-9, frames.scores, -np.inf).argmax())


def _lead(frames: Frames, row: int) -> float:
    """Return by how much the forward cues favour a frame over the same one turned round."""
    turned_round = row ^ 1  # the two headings of a pose are neighbours
    return float(frames.scores[row] - frames.scores[turned_round]) / (2 * _HEADING_WORTH)


def _degrees_off(direction: Floats, axis: str | None) -> float:
    """Return the angle between a direction and a named axis, or 0 if none is named."""
    return float(np.degrees(np.arccos(np.clip(direction @ axis_vector(axis), -1, 1)))) if axis else 0.0


def _snapped_to_axes(axes: Floats, up: str | None, forward: str | None) -> Floats:
    """Return the frame nearest to `axes` that has the given axes exactly. Up is exact if none is given."""
    if not (up or forward):
        up = nearest_axis(axes[1])
    if up:
        upward = axis_vector(up)
        ahead = axis_vector(forward) if forward else _across(axes[2], upward)
    else:
        assert forward
        ahead = axis_vector(forward)
        upward = _across(axes[1], ahead)
    return np.array([np.cross(upward, ahead), upward, ahead]) + 0.0


def _across(direction: Floats, axis: Floats) -> Floats:
    """Return the unit direction at right angles to an axis that is nearest to `direction`."""
    across = direction - (direction @ axis) * axis
    across /= np.linalg.norm(across)
    nearest = nearest_axis(across)
    return axis_vector(nearest) if _degrees_off(across, nearest) < _SQUARE_ENOUGH else across
