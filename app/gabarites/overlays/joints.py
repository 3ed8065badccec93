"""The overlays of a model's joints: each axis, and the space that a link sweeps between its limits."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.spatial import ConvexHull

from gabarites.geometry.transforms import rotated
from gabarites.kernels.types import Floats, Ints
from gabarites.loading.model import Model
from gabarites.overlays.picture import AT_ORIGIN
from gabarites.overlays.sketch import PINK, WHITE, Label, Sketch
from gabarites.overlays.volumes import Volume, volume_around
from gabarites.vehicle.joints import HINGE, Joint, link_poses, links_below

_STEP = 5.0  # degrees between two poses of a sweep
_MOST_CORNERS = 200  # of a link's hull; a round one has far more than a picture needs
_AXIS_LENGTH = 0.3  # of the model's longest side
_NOTICEABLE = 0.005  # metres
_END_ON = 0.99
_SIDES = (("to the right", "below", "behind"), ("to the left", "above", "ahead"))


class Sweep(NamedTuple):
    """The space that a joint's links sweep, and the point at which it reaches furthest beyond the model."""

    volume: Volume
    furthest: Floats
    axis: int  # along which it does
    reach: str  # in words, or "" if it stays within the model's box


def range_of(joint: Joint, model: Model) -> tuple[float, float]:
    """Return a joint's limits. For one that it lacks, half a turn or half the model's length stands in."""
    travel = 180 if joint.kind == HINGE else float(model.gabarites.box.size.max()) / 2
    low, high = joint.limits
    low = low if np.isfinite(low) else joint.rest - travel
    return low, high if np.isfinite(high) else joint.rest + travel


def sweep_of(model: Model, joints: Sequence[Joint], values: Sequence[float], row: int) -> Sweep:
    """Sweep the hull of each link that a joint moves through its range, with the others at these values."""
    low, high = range_of(joints[row], model)
    steps = int(min(high - low, 360) / _STEP) + 2 if joints[row].kind == HINGE else 2
    swept = np.tile(np.array(values, float), (steps, 1))
    swept[:, row] = np.linspace(low, min(high, low + 360) if joints[row].kind == HINGE else high, steps)
    positions, rotations = link_poses(joints, swept)
    triangles = []
    for link in links_below(joints, row):
        vertices, _ = model.links[link].model.mesh.triangles
        corners = vertices[np.unique(_hull(vertices))] if len(vertices) > 3 else vertices
        corners = corners[:: 1 + len(corners) // _MOST_CORNERS]
        posed = positions[:, link, None] + rotated(rotations[:, link, None], corners)
        triangles += [_facing_out(np.vstack(pair)) for pair in pairwise(posed)]
    surface = np.vstack(triangles)
    points = surface.reshape(-1, 3)
    beyond = np.stack([model.mesh.bounds[0] - points, points - model.mesh.bounds[1]])
    end, point, axis = np.unravel_index(beyond.argmax(), beyond.shape)
    reach = f"needs {beyond.max():.2f} m {_SIDES[end][axis]}" if beyond.max() > _NOTICEABLE else ""
    return Sweep(volume_around(surface), points[point], int(axis), reach)


def _hull(points: Floats) -> Ints:
    """Return the faces of the convex hull of points, which may all lie in a plane."""
    return ConvexHull(points, qhull_options="QJ").simplices


def _facing_out(points: Floats) -> Floats:
    """Return the (N, 3, 3) triangles of the convex hull of points, wound to face outwards."""
    triangles = points[_hull(points)]
    a, b, c = (triangles - points.mean(axis=0)).transpose(1, 0, 2)
    return np.where((np.vecdot(np.cross(a, b), c) < 0)[:, None, None], triangles[:, ::-1], triangles)


def sketch_sweep(sketch: Sketch, sweep: Sweep, backward: Floats) -> None:
    """Draw a swept space. Say how much room it needs, unless a view from `backward` cannot show that."""
    sketch.add_volume(sweep.volume, AT_ORIGIN, PINK, fill=0.3, outline=2)
    if sweep.reach and abs(backward[sweep.axis]) < _END_ON:
        sketch.add_dots(sweep.furthest, PINK, 6)
        sketch.labels.append(Label(sweep.furthest, sweep.reach, PINK, lift=0.9))


def sketch_joint(sketch: Sketch, joint: Joint, model: Model, is_chosen: bool) -> None:
    """Draw a joint's place and, if it is the chosen one, a hinge's axis or a slide's travel."""
    if is_chosen:
        half = _AXIS_LENGTH * model.gabarites.box.size.max() / 2
        ends = (-half, half) if joint.kind == HINGE else np.subtract(range_of(joint, model), joint.rest)
        sketch.add_span(joint.origin + np.outer(ends, joint.axis), PINK, 3)
    sketch.add_dots(joint.origin, PINK if is_chosen else WHITE, 8)
