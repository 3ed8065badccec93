"""Stands a mesh up: which parts count, which way is up and forward, and how long a unit is."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from gabarites.errors import GabaritesError, plain
from gabarites.formats.mesh import Mesh
from gabarites.formats.reading import SourceFile
from gabarites.geometry.gabarites import Gabarites
from gabarites.geometry.mesh.principal_axes import principal_axes
from gabarites.geometry.mesh.topology import component_bounds, connected_components, distinct_rows, keep_used
from gabarites.geometry.pieces import Box, Piece, moved
from gabarites.kernels.types import Floats, Mask
from gabarites.loading.options import LoadOptions
from gabarites.loading.parts.body import find_body, is_helper
from gabarites.loading.parts.names import faces_matching, left_out_warning, parts_matching
from gabarites.loading.parts.thin import thin_faces
from gabarites.loading.stance.units import Guess, given_scale, guessed_scale
from gabarites.loading.stance.upright import Frames, choose_frame, score_frames
from gabarites.loading.stance.vehicle_signs import named_front


class Part(NamedTuple):
    name: str
    triangles: int
    excluded: bool


@dataclass(frozen=True, eq=False)
class Stance:
    """How the standing frame lies in the file: the rows of `axes` are its X, Y and Z there."""

    axes: Floats
    origin: Floats
    metres_per_unit: float
    assumed: str

    @property
    def up(self) -> Floats:
        return self.axes[1]

    @property
    def forward(self) -> Floats:
        return self.axes[2]

    def to_standing(self, points: ArrayLike) -> Floats:
        return (np.asarray(points, np.float64) - self.origin) @ self.axes.T * self.metres_per_unit

    def to_file(self, points: ArrayLike) -> Floats:
        return np.asarray(points, np.float64) / self.metres_per_unit @ self.axes + self.origin

    def pieces_to_standing(self, pieces: Iterable[Piece]) -> tuple[Piece, ...]:
        centred = (moved(piece, np.eye(3), -self.origin) for piece in pieces)
        return tuple(moved(piece, self.axes.T, np.zeros(3), self.metres_per_unit) for piece in centred)

    def pieces_to_file(self, pieces: Iterable[Piece], in_metres: bool = False) -> tuple[Piece, ...]:
        """On the file's origin and axes, and in its units unless `in_metres`."""
        unit = self.metres_per_unit if in_metres else 1.0
        return tuple(
            moved(piece, self.axes, self.origin * unit, unit / self.metres_per_unit) for piece in pieces
        )


class _Survey(NamedTuple):
    """The slow findings, which only a change of parts can alter. `body` is the fitted faces less strays."""

    surveyed: Mask
    body: Mask
    ground: Mask
    frames: Frames
    warnings: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Standing:
    """`size` is that of the fitted parts' box, in metres. `fitted` and `drawn` mark triangles.

    `length_in_file` is its length in the file's units, if its size is in doubt.
    """

    stance: Stance
    size: Floats
    parts: tuple[Part, ...]
    fitted: Mask
    drawn: Mask
    warnings: tuple[str, ...]
    survey: _Survey | None  # scenery has none
    length_in_file: float | None

    def gabarites_of(self, pieces: Iterable[Piece]) -> Gabarites:
        """Pieces in the standing frame, with the box of the fitted parts."""
        return Gabarites.from_pieces(pieces, box=Box(self.size * (0, 0.5, 0), np.eye(3), self.size.copy()))


def stand_up(source: SourceFile, options: LoadOptions, before: Standing | None = None) -> Standing:
    """`before`, an earlier standing of the same mesh, saves time."""
    mesh = source.mesh
    wanted, helpers, kept, warnings = chosen_faces(source, options)
    surveyed = wanted & ~helpers
    survey = (
        before.survey
        if before and before.survey and (before.survey.surveyed == surveyed).all()
        else _survey(source, surveyed)
    )
    ground = survey.ground & ~kept
    warnings += left_out_warning(mesh, helpers, "a game's own collision or hidden shapes")
    warnings += left_out_warning(mesh, ground, "what looks like a ground plane or a backdrop")
    fitted, is_vehicle = surveyed & ~ground, survey.frames.build is not None
    body = survey.body if is_vehicle else fitted

    axes, axes_guess = choose_frame(survey.frames, options.up, options.forward)
    anchor = mesh.vertices[mesh.faces[body.argmax(), 0]]  # keeps the digits of a far-off model
    anchor = anchor * (np.count_nonzero(axes) > 3)
    points = (mesh.vertices - anchor) @ axes.T
    body_low, body_high = _bounds(points, mesh, body)
    scale, scale_guess = given_scale(source.path, body_high - body_low, options), Guess()
    if scale is None:
        size = np.abs(survey.frames.axes[survey.frames.scores.argmax()] @ axes.T) @ (body_high - body_low)
        scale, scale_guess = guessed_scale(size, survey.frames.build, source.convention.is_in_metres)
    elif not (is_vehicle or options.up or options.forward):
        warnings.append("it does not look like a vehicle, so it keeps its file's axes; --up turns it")
    if options.ignore_thin:
        fitted = fitted.copy()
        fitted[fitted] = ~thin_faces(points, mesh.faces[fitted])
    low, high = _bounds(points, mesh, fitted)
    origin = np.array([(low[0] + high[0]) / 2, low[1], (low[2] + high[2]) / 2]) @ axes + anchor
    guesses = "; ".join(guess.assumed for guess in (axes_guess, scale_guess) if guess.assumed)
    stance = Stance(axes, origin, scale, f"Assumed {guesses}." if guesses else "Nothing was assumed.")

    margin = (body_high - body_low).max() / 4
    outside = ((points < body_low - margin) | (points > body_high + margin)).any(axis=1)
    dropped = np.zeros(len(mesh.part_names), bool)
    dropped[mesh.face_parts[~wanted][outside[mesh.faces[~wanted]].any(axis=1)]] = True
    counts, left_out = (
        np.bincount(each, minlength=len(dropped)) for each in (mesh.face_parts, mesh.face_parts[~fitted])
    )
    parts = tuple(map(Part, mesh.part_names, counts.tolist(), (left_out == counts).tolist()))
    texts = filter(None, (scale_guess.doubt, axes_guess.doubt, *warnings, *survey.warnings))
    return Standing(
        stance,
        (high - low) * scale,
        parts,
        fitted,
        drawn=~(dropped[mesh.face_parts] & ~wanted | helpers | ground),
        warnings=tuple(plain(f"{source.path.name}: {text}") for text in texts),
        survey=survey,
        length_in_file=float((body_high - body_low)[2]) if scale_guess.doubt else None,
    )


def chosen_faces(source: SourceFile, options: LoadOptions) -> tuple[Mask, Mask, Mask, list[str]]:
    """Those that are not excluded; those of them that are a game's helpers; and those to keep whatever they
    seem.
    """
    mesh = source.mesh
    excluded, warnings = faces_matching(mesh, "--exclude", options.exclude or ())
    kept, more = parts_matching(mesh, "--keep", options.keep or ())
    if excluded.all():
        raise GabaritesError(
            f"{source.path}: --exclude {' '.join(options.exclude or ())} leaves no part to fit"
        )
    helpers = np.array([name in source.helpers or is_helper(name) for name in mesh.part_names]) & ~kept
    helpers = helpers[mesh.face_parts] & ~excluded
    helpers &= not (helpers | excluded).all()  # then the file is the collider itself
    return ~excluded, helpers, kept[mesh.face_parts], warnings + more


def _survey(source: SourceFile, fitted: Mask) -> _Survey:
    mesh = source.mesh
    faces, parts = mesh.welded_faces[fitted], mesh.face_parts[fitted]
    pieces = connected_components(faces)
    in_body, on_ground, warnings = find_body(mesh.vertices, faces, pieces, parts, mesh.part_names)
    body, ground = fitted.copy(), fitted.copy()
    body[fitted], ground[fitted] = in_body, on_ground
    used, faces = keep_used(faces[in_body], len(mesh.vertices))
    vertices = mesh.vertices[used] - mesh.vertices[used.argmax()]
    extent = np.abs(vertices).max()
    if extent < 1e-12:
        raise GabaritesError(f"{source.path}: the model has no size: its faces all lie at one point")
    vertices /= extent
    parts = parts[in_body]
    lows, highs = component_bounds(vertices, faces, parts)
    present = np.unique(parts)
    front = named_front([mesh.part_names[part] for part in present], (lows[present] + highs[present]) / 2)
    # A wheel that touches the body is still a piece of its own if it is a part of its own.
    pieces = distinct_rows(np.column_stack([pieces[in_body], parts]))[0]
    frames = score_frames(vertices, faces, pieces, principal_axes(vertices, faces), front, source.convention)
    return _Survey(fitted, body, ground & (frames.build is not None), frames, tuple(warnings))


def _bounds(points: Floats, mesh: Mesh, faces: Mask) -> tuple[Floats, Floats]:
    if not faces.all():
        points = points[keep_used(mesh.faces[faces], len(points))[0]]
    return points.min(axis=0), points.max(axis=0)
