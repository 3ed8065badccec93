"""The slow part of standing a mesh up: finding its body, and scoring the ways in which it could stand."""

from typing import NamedTuple

import numpy as np

from gabarites.errors import GabaritesError
from gabarites.formats.reading import SourceFile
from gabarites.geometry.mesh.principal_axes import principal_axes
from gabarites.geometry.mesh.topology import component_bounds, connected_components, distinct_rows, keep_used
from gabarites.kernels.types import Floats, Mask
from gabarites.loading.parts.body import find_body
from gabarites.loading.stance.upright import Frames, score_frames
from gabarites.loading.stance.vehicle_signs import named_front

_LEAST_EXTENT = 1e-12


class Survey(NamedTuple):
    """What was found among the `surveyed` triangles. It holds for as long as those stay the same."""

    surveyed: Mask
    body: Mask  # the surveyed triangles, less ground and strays
    ground: Mask
    frames: Frames
    warnings: tuple[str, ...]

    @property
    def is_vehicle(self) -> bool:
        """Return whether the body looks like a vehicle."""
        return self.frames.build is not None

    @property
    def best_axes(self) -> Floats:
        """Return the frame that scored best, or the file's own if the body is no vehicle."""
        return self.frames.axes[self.frames.scores.argmax()] if self.is_vehicle else np.eye(3)


def survey_mesh(source: SourceFile, surveyed: Mask) -> Survey:
    """Find the body among the marked triangles, and score the frames that it could stand in."""
    mesh = source.mesh
    faces = mesh.welded_faces[surveyed]
    parts = mesh.face_parts[surveyed]
    pieces = connected_components(faces)
    found = find_body(mesh.vertices, faces, pieces, parts, mesh.part_names)

    used, faces = keep_used(faces[found.body], len(mesh.vertices))
    vertices = mesh.vertices[used] - mesh.vertices[used.argmax()]
    extent = np.abs(vertices).max()
    if extent < _LEAST_EXTENT:
        raise GabaritesError(f"{source.path}: the model has no size: its faces all lie at one point")
    vertices /= extent
    parts = parts[found.body]
    lows, highs = component_bounds(vertices, faces, parts)
    present = np.unique(parts)
    front = named_front([mesh.part_names[part] for part in present], (lows[present] + highs[present]) / 2)
    # A wheel that touches the body is still a piece of its own if it is a part of its own.
    pieces = distinct_rows(np.column_stack([pieces[found.body], parts]))[0]
    frames = score_frames(vertices, faces, pieces, principal_axes(vertices, faces), front, source.convention)

    body = surveyed.copy()
    body[surveyed] = found.body
    ground = np.zeros_like(surveyed)
    if frames.build is not None:  # under anything but a vehicle, a floor belongs to the model
        ground[surveyed] = found.ground
    return Survey(surveyed, body, ground, frames, tuple(found.warnings))
