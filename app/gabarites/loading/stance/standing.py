"""Stands a mesh up: decides which parts count, which way is up and forward, and how long a unit is."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from gabarites.errors import plain
from gabarites.formats.mesh import Mesh
from gabarites.formats.reading import SourceFile
from gabarites.geometry.gabarites import Gabarites
from gabarites.geometry.mesh.topology import keep_used
from gabarites.geometry.pieces import Box, Piece, moved
from gabarites.kernels.types import Floats, Mask
from gabarites.loading.options import LoadOptions
from gabarites.loading.parts.names import left_out_warning
from gabarites.loading.parts.thin import thin_faces
from gabarites.loading.selection import select_faces
from gabarites.loading.stance.survey import Survey, survey_mesh
from gabarites.loading.stance.units import Guess, given_scale, guessed_scale
from gabarites.loading.stance.upright import choose_frame

_DRAWN_WITHIN = 0.25  # of the body's length: an excluded part that reaches farther out is not drawn


class Part(NamedTuple):
    """A named part of a file, its count of triangles, and whether all of it is left out of the fit."""

    name: str
    triangles: int
    excluded: bool


@dataclass(frozen=True, eq=False)
class Stance:
    """The transform between a file's coordinates and the standing frame.

    The rows of `axes` are the standing frame's X, Y and Z in the file, and `origin` is its origin there.
    `assumed` is a sentence that says what of this was guessed.
    """

    axes: Floats
    origin: Floats
    metres_per_unit: float
    assumed: str

    @property
    def up(self) -> Floats:
        """Return the direction in the file that stands up."""
        return self.axes[1]

    @property
    def forward(self) -> Floats:
        """Return the direction in the file that faces forward."""
        return self.axes[2]

    def to_standing(self, points: ArrayLike) -> Floats:
        """Move points from the file's coordinates to the standing frame."""
        return (np.asarray(points, np.float64) - self.origin) @ self.axes.T * self.metres_per_unit

    def to_file(self, points: ArrayLike) -> Floats:
        """Move points from the standing frame to the file's coordinates."""
        return np.asarray(points, np.float64) / self.metres_per_unit @ self.axes + self.origin

    def pieces_to_standing(self, pieces: Iterable[Piece]) -> tuple[Piece, ...]:
        """Move pieces from the file's coordinates to the standing frame."""
        centred = (moved(piece, np.eye(3), -self.origin) for piece in pieces)
        return tuple(moved(piece, self.axes.T, np.zeros(3), self.metres_per_unit) for piece in centred)

    def pieces_to_file(self, pieces: Iterable[Piece], in_metres: bool = False) -> tuple[Piece, ...]:
        """Move pieces to the file's origin and axes, and to its units unless `in_metres`."""
        unit = self.metres_per_unit if in_metres else 1.0
        return tuple(
            moved(piece, self.axes, self.origin * unit, unit / self.metres_per_unit) for piece in pieces
        )


@dataclass(frozen=True, eq=False)
class Standing:
    """The result of standing a mesh up: its stance, and which of its triangles are fitted and drawn."""

    stance: Stance
    size: Floats  # of the fitted parts' box, in metres
    parts: tuple[Part, ...]
    fitted: Mask
    drawn: Mask
    warnings: tuple[str, ...]
    survey: Survey | None = None  # scenery has none
    length_in_file: float | None = None  # in the file's units, and only if the size is in doubt

    def gabarites_of(self, pieces: Iterable[Piece]) -> Gabarites:
        """Make gabarites of pieces in the standing frame, with the box of the fitted parts."""
        return Gabarites.from_pieces(pieces, box=Box(self.size * (0, 0.5, 0), np.eye(3), self.size.copy()))


def stand_up(source: SourceFile, options: LoadOptions, before: Standing | None = None) -> Standing:
    """Stand a mesh up as the options say, and guess from its shape whatever they leave unsaid.

    `before` is an earlier standing of the same mesh, whose survey is used again if it still holds.
    """
    mesh = source.mesh
    selection = select_faces(source, options)
    surveyed = selection.wanted & ~selection.helpers
    survey = before.survey if before else None
    if survey is None or (survey.surveyed != surveyed).any():
        survey = survey_mesh(source, surveyed)
    ground = survey.ground & ~selection.kept
    warnings = [*selection.warnings]
    warnings += left_out_warning(mesh, ground, "what looks like a ground plane or a backdrop")
    fitted = surveyed & ~ground
    body = survey.body if survey.is_vehicle else fitted

    frames = survey.frames
    axes, axes_guess = choose_frame(frames, options.up, options.forward)
    # Turning about a point of the model keeps the digits of one that lies far from its file's origin.
    is_oblique = np.count_nonzero(axes) > 3
    anchor = mesh.vertices[mesh.faces[body.argmax(), 0]] if is_oblique else np.zeros(3)
    points = (mesh.vertices - anchor) @ axes.T
    body_low, body_high = _bounds(points, mesh, body)
    body_size = body_high - body_low

    scale = given_scale(source.path, body_size, options)
    scale_guess = Guess()
    if scale is None:
        size_in_best_frame = np.abs(frames.axes[frames.scores.argmax()] @ axes.T) @ body_size
        scale, scale_guess = guessed_scale(size_in_best_frame, frames.build, source.convention.is_in_metres)
    elif not (survey.is_vehicle or options.up or options.forward):
        warnings.append("it does not look like a vehicle, so it keeps its file's axes; --up turns it")

    if options.ignore_thin:
        fitted = fitted.copy()
        fitted[fitted] = ~thin_faces(points, mesh.faces[fitted])
    low, high = _bounds(points, mesh, fitted)
    origin = np.array([(low[0] + high[0]) / 2, low[1], (low[2] + high[2]) / 2]) @ axes + anchor
    guesses = "; ".join(guess.assumed for guess in (axes_guess, scale_guess) if guess.assumed)
    assumed = f"Assumed {guesses}." if guesses else "Nothing was assumed."

    far_off = _far_parts(mesh, points, ~selection.wanted, body_low, body_high)
    texts = filter(None, (scale_guess.doubt, axes_guess.doubt, *warnings, *survey.warnings))
    return Standing(
        stance=Stance(axes, origin, scale, assumed),
        size=(high - low) * scale,
        parts=_parts(mesh, fitted),
        fitted=fitted,
        drawn=~(far_off | selection.helpers | ground),
        warnings=tuple(plain(f"{source.path.name}: {text}") for text in texts),
        survey=survey,
        length_in_file=float(body_size[2]) if scale_guess.doubt else None,
    )


def _far_parts(mesh: Mesh, points: Floats, excluded: Mask, low: Floats, high: Floats) -> Mask:
    """Mark the excluded triangles of each part that reaches far outside the body's box."""
    margin = _DRAWN_WITHIN * (high - low).max()
    is_outside = ((points < low - margin) | (points > high + margin)).any(axis=1)
    far_parts = mesh.face_parts[excluded][is_outside[mesh.faces[excluded]].any(axis=1)]
    return excluded & np.isin(mesh.face_parts, far_parts)


def _parts(mesh: Mesh, fitted: Mask) -> tuple[Part, ...]:
    counts = np.bincount(mesh.face_parts, minlength=len(mesh.part_names))
    fitted_counts = np.bincount(mesh.face_parts[fitted], minlength=len(mesh.part_names))
    return tuple(map(Part, mesh.part_names, counts.tolist(), (fitted_counts == 0).tolist()))


def _bounds(points: Floats, mesh: Mesh, faces: Mask) -> tuple[Floats, Floats]:
    """Return the lowest and highest corners of the box round the marked triangles."""
    if not faces.all():
        points = points[keep_used(mesh.faces[faces], len(points))[0]]
    return points.min(axis=0), points.max(axis=0)
