"""Decides what excluding parts does to a stance: nothing, unless they were never part of the vehicle."""

import numpy as np

from gabarites.formats.mesh import Mesh
from gabarites.geometry.mesh.topology import keep_used
from gabarites.kernels.types import Floats, Mask
from gabarites.loading.stance.survey import Survey

_DRAWN_WITHIN = 0.25  # of the body's length: an excluded part that reaches farther out is not drawn
_MOST_OF_IT = 0.5  # of the length and of the width; one of two vehicles in a row has less


def far_parts(mesh: Mesh, whole: Survey, wanted: Mask) -> Mask:
    """Mark the excluded triangles of each part that reaches far outside the box round the rest."""
    excluded = ~wanted
    if not excluded.any():
        return excluded
    points = mesh.vertices @ whole.best_axes.T
    rest = whole.body & wanted
    low, high = bounds_of(points, mesh, rest if rest.any() else whole.surveyed & wanted)
    margin = _DRAWN_WITHIN * (high - low).max()
    is_outside = ((points < low - margin) | (points > high + margin)).any(axis=1)
    parts = mesh.face_parts[excluded][is_outside[mesh.faces[excluded]].any(axis=1)]
    return excluded & np.isin(mesh.face_parts, parts)


def sizing_survey(mesh: Mesh, whole: Survey, near: Survey) -> Survey:
    """Return the survey to guess the scale from: of the whole file, or of it without its far parts.

    A crane without its jib keeps the scale that it had. A car that is freed of a showroom needs a new one.
    """
    if near is whole or not whole.is_vehicle or whole.sized is not None or not (near.body & whole.body).any():
        return near
    points = mesh.vertices @ whole.best_axes.T
    width, _, length = np.ptp(bounds_of(points, mesh, near.body), axis=0)
    whole_width, _, whole_length = np.ptp(bounds_of(points, mesh, whole.body), axis=0)
    is_most_of_it = width > _MOST_OF_IT * whole_width and length > _MOST_OF_IT * whole_length
    return whole if is_most_of_it else near


def bounds_of(points: Floats, mesh: Mesh, faces: Mask) -> tuple[Floats, Floats]:
    """Return the lowest and highest corners of the box round the marked triangles."""
    if not faces.all():
        points = points[keep_used(mesh.faces[faces], len(points))[0]]
    return points.min(axis=0), points.max(axis=0)
