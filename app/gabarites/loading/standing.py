"""Stands a mesh up: which parts count, which way is up and forward, and how long a unit is."""

from collections.abc import Iterable
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from gabarites.errors import GabaritesError, plain
from gabarites.fitting.principal_axes import principal_axes
from gabarites.fitting.unit_mesh import keep_used
from gabarites.formats.mesh import Mesh
from gabarites.formats.reading import Source
from gabarites.formats.topology import connected_pieces, distinct_rows, piece_bounds
from gabarites.geometry.gabarites import Gabarites
from gabarites.geometry.pieces import Box, Piece, moved
from gabarites.kernels.types import Floats, Mask
from gabarites.loading.body_finder import find_body
from gabarites.loading.options import LoadOptions
from gabarites.loading.units import choose_scale
from gabarites.loading.upright import Frames, choose_frame, score_frames
from gabarites.loading.vehicle_signs import named_front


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

    body: Mask
    frames: Frames
    warnings: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Standing:
    """`size` is that of the fitted parts' box, in metres. `fitted` and `drawn` mark triangles."""

    stance: Stance
    size: Floats
    parts: tuple[Part, ...]
    fitted: Mask
    drawn: Mask
    warnings: tuple[str, ...]
    survey: _Survey

    def gabarites_of(self, pieces: Iterable[Piece]) -> Gabarites:
        """Pieces in the standing frame, with the box of the fitted parts."""
        return Gabarites.from_pieces(pieces, box=Box(self.size * (0, 0.5, 0), np.eye(3), self.size.copy()))


def stand_up(source: Source, options: LoadOptions, before: Standing | None = None) -> Standing:
    """`before`, an earlier standing of the same mesh, saves time."""
    mesh = source.mesh
    excluded, warnings = _excluded_parts(source, options.exclude or ())
    counts = np.bincount(mesh.face_parts, minlength=len(excluded)).tolist()
    parts = tuple(map(Part, mesh.part_names, counts, excluded.tolist()))
    fitted = ~excluded[mesh.face_parts]
    survey = before.survey if before and before.parts == parts else _survey(source, fitted)

    axes, axes_guess = choose_frame(survey.frames, options.up, options.forward)
    anchor = mesh.vertices[mesh.faces[survey.body.argmax(), 0]]  # keeps the digits of a far-off model
    anchor = anchor * (np.count_nonzero(axes) > 3)
    points = (mesh.vertices - anchor) @ axes.T
    body_low, body_high = _bounds(points, mesh, survey.body)
    scale, scale_guess = choose_scale(source.path, body_high - body_low, options)
    low, high = _bounds(points, mesh, fitted)
    origin = np.array([(low[0] + high[0]) / 2, low[1], (low[2] + high[2]) / 2]) @ axes + anchor
    guesses = "; ".join(guess for guess in (axes_guess, scale_guess) if guess)
    stance = Stance(axes, origin, scale, f"Assumed {guesses}." if guesses else "Nothing was assumed.")

    margin = (body_high - body_low).max() / 4
    outside = ((points < body_low - margin) | (points > body_high + margin)).any(axis=1)
    dropped = np.zeros(len(parts), bool)
    dropped[mesh.face_parts[~fitted][outside[mesh.faces[~fitted]].any(axis=1)]] = True
    all_warnings = tuple(plain(f"{source.path.name}: {text}") for text in (*warnings, *survey.warnings))
    return Standing(
        stance, (high - low) * scale, parts, fitted, ~dropped[mesh.face_parts], all_warnings, survey
    )


def _excluded_parts(source: Source, patterns: tuple[str, ...]) -> tuple[Mask, list[str]]:
    names, others = source.mesh.part_names, source.mesh.part_readings
    excluded, warnings = np.zeros(len(names), bool), []
    for pattern in patterns:
        # A part's very name picks that part alone, even if it holds [ or *.
        matches = [
            name == pattern
            if pattern in names
            else any(_matches(text, pattern) for text in (name, *others.get(name, ())))
            for name in names
        ]
        excluded |= matches
        if not any(matches):
            warnings.append(f"--exclude {pattern!r} matches no part; `gabarites inspect` lists them")
    if excluded.all():
        raise GabaritesError(f"{source.path}: --exclude {' '.join(patterns)} leaves no part to fit")
    return excluded, warnings


def _matches(name: str, pattern: str) -> bool:
    """A name matches itself, even one with brackets in it."""
    name, pattern = name.casefold(), pattern.casefold()
    return any(text == pattern or fnmatchcase(text, pattern) for text in (name, *name.split("/")))


def _survey(source: Source, fitted: Mask) -> _Survey:
    mesh = source.mesh
    faces, parts = mesh.welded_faces[fitted], mesh.face_parts[fitted]
    pieces = connected_pieces(faces)
    in_body, warnings = find_body(mesh.vertices, faces, pieces, parts, mesh.part_names)
    body = fitted.copy()
    body[fitted] = in_body
    used, faces = keep_used(faces[in_body], len(mesh.vertices))
    vertices = mesh.vertices[used] - mesh.vertices[used.argmax()]
    extent = np.abs(vertices).max()
    if extent < 1e-12:
        raise GabaritesError(f"{source.path}: the model has no size: its faces all lie at one point")
    vertices /= extent
    parts = parts[in_body]
    lows, highs = piece_bounds(vertices, faces, parts)
    present = np.unique(parts)
    front = named_front([mesh.part_names[part] for part in present], (lows[present] + highs[present]) / 2)
    # A wheel that touches the body is still a piece of its own if it is a part of its own.
    pieces = distinct_rows(np.column_stack([pieces[in_body], parts]))[0]
    frames = score_frames(vertices, faces, pieces, principal_axes(vertices, faces), front)
    return _Survey(body, frames, tuple(warnings))


def _bounds(points: Floats, mesh: Mesh, faces: Mask) -> tuple[Floats, Floats]:
    if not faces.all():
        points = points[keep_used(mesh.faces[faces], len(points))[0]]
    return points.min(axis=0), points.max(axis=0)
