"""Stands a mesh up: decides which parts count, which way is up and forward, and how long a unit is."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from gabarites.formats.mesh import Mesh
from gabarites.formats.reading import SourceFile
from gabarites.geometry.arrays import affine
from gabarites.geometry.gabarites import Gabarites
from gabarites.geometry.mesh.topology import keep_used
from gabarites.geometry.pieces import Box, Piece, moved
from gabarites.kernels.types import Floats, Mask
from gabarites.loading.options import LoadOptions, axis_name
from gabarites.loading.selection import left_out_warning, select_faces
from gabarites.loading.stance.body import thin_faces
from gabarites.loading.stance.declared import overruled_up, repeated_flags
from gabarites.loading.stance.packs import Vehicle, pack_warning, vehicles_of
from gabarites.loading.stance.survey import Survey, survey_mesh
from gabarites.loading.stance.units import Guess, given_scale, guessed_scale
from gabarites.loading.stance.upright import choose_frame, refutes_forward
from gabarites.loading.warnings import Fix, LoadWarning, Topic, about

_SAME_WITHIN = 1e-6  # a pin this near to today's guess differs from it only by rounding
_UPRIGHT = 0.5  # a cosine

_DRAWN_WITHIN = 0.25  # of the body's length: an excluded part that reaches farther out is not drawn
_BELONGS_WITHIN = 0.6  # of a vehicle's size, from its middle
_MOST_OF_IT = 0.5  # of the length and of the width; one of two vehicles in a row has less


class Part(NamedTuple):
    """A named part of a file, its count of triangles, and whether all of it is left out of the fit."""

    name: str
    triangles: int
    excluded: bool


class PinnedStance(NamedTuple):
    """What a saved scene says of a stance. Each field that is not None stands in for the guess."""

    axes: Floats | None = None
    metres_per_unit: float | None = None
    origin: Floats | None = None
    is_mesh_changed: bool = False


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

    @property
    def matrix(self) -> Floats:
        """Return the 4x4 matrix that takes columns of the file's coordinates to the standing frame."""
        return affine(self.to_standing(np.zeros(3)), self.axes * self.metres_per_unit)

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
    warnings: tuple[LoadWarning, ...]
    center: Floats | None = None  # of the fitted parts' box; scenery has none
    surveys: tuple[Survey, ...] = ()  # of the whole file, and of it without its far excluded parts
    length_in_file: float | None = None  # in the file's units, and only if the size is in doubt
    vehicles: tuple[Vehicle, ...] = ()  # if it holds several

    def gabarites_of(self, pieces: Iterable[Piece]) -> Gabarites:
        """Make gabarites of pieces in the standing frame, with the box of the fitted parts."""
        assert self.center is not None
        return Gabarites.from_pieces(pieces, box=Box(self.center.copy(), np.eye(3), self.size.copy()))

    def holds(self, point: Floats) -> bool:
        """Return whether a point belongs to this vehicle, rather than to another of its file."""
        assert self.center is not None
        return bool((np.abs(point - self.center) <= _BELONGS_WITHIN * self.size).all())

    def around(self, bounds: Floats) -> "Standing":
        """Return the same standing, with the box that has these lowest and highest corners."""
        return replace(self, center=bounds.mean(axis=0), size=np.ptp(bounds, axis=0))


def stand_up(
    source: SourceFile,
    options: LoadOptions,
    before: Standing | None = None,
    pinned: PinnedStance | None = None,
) -> Standing:
    """Stand a mesh up as the options say, and guess from its shape whatever they leave unsaid.

    Excluded parts count for the stance for as long as they are drawn.
    `before` is an earlier standing of the same mesh, whose surveys are used again if they still hold.
    """
    mesh = source.mesh
    pinned = pinned or PinnedStance()
    selection = select_faces(source, options)
    earlier = before.surveys if before else ()
    whole = _survey(source, selection.present, earlier)
    near = whole.surveyed & ~_far_parts(mesh, whole, selection.wanted)
    survey = _survey(source, near, (whole, *earlier))
    ground = survey.ground & ~selection.kept
    if not (near & ~ground & selection.wanted).any():  # all else is excluded, so the ground is what is meant
        ground &= ~selection.wanted
    warnings: list[LoadWarning | str | None] = [
        *repeated_flags(source.convention, options),
        *selection.warnings,
        left_out_warning(mesh, ground & selection.wanted, "what looks like a ground plane or a backdrop"),
    ]
    vehicles = vehicles_of(mesh, survey.pack)
    if vehicles:
        warnings.insert(0, pack_warning(vehicles))
    drawn = near & ~ground
    # What floats far from a vehicle is no part of it. A description says for itself what its parts are.
    if survey.is_vehicle and not (vehicles or source.is_description):
        strays = drawn & ~survey.body & ~survey.ground & ~selection.kept
        if (drawn & ~strays & selection.wanted).any():
            drawn &= ~strays
            warnings.append(
                left_out_warning(mesh, strays & selection.wanted, "what lies far from the vehicle")
            )
    else:
        warnings += survey.warnings
    fitted = drawn & selection.wanted
    body = survey.body if survey.is_vehicle else drawn

    axes, axes_guess = _axes(source, survey, options)
    if pinned.axes is not None and not _is_toppled(pinned, survey, axes):
        if not np.allclose(axes, pinned.axes, rtol=0, atol=_SAME_WITHIN):
            axes_guess = _axes_as_saved(pinned.axes)
        axes = pinned.axes
    if not (options.up or options.forward):
        warnings.append(overruled_up(source.convention, axes[1]))
    # Turning about a point of the model keeps the digits of one that lies far from its file's origin.
    is_oblique = np.count_nonzero(axes) > 3
    anchor = mesh.vertices[mesh.faces[body.argmax(), 0]] if is_oblique else np.zeros(3)
    points = (mesh.vertices - anchor) @ axes.T
    body_size = np.ptp(_bounds_of(points, mesh, body), axis=0)

    scale = given_scale(source.path, body_size, options)
    scale_guess = Guess()
    if scale is None and source.is_description:
        scale = 1.0
    if scale is None:
        scale, scale_guess = _guessed_scale(source, _sizing_survey(mesh, whole, survey))
        if pinned.metres_per_unit is not None:
            if abs(scale / pinned.metres_per_unit - 1) > _SAME_WITHIN:
                scale_guess = _scale_as_saved(pinned.metres_per_unit * body_size[2])
            scale = pinned.metres_per_unit
    elif not (survey.is_vehicle or options.up or options.forward or source.is_description):
        fact = "it does not look like a vehicle, so it keeps its file's axes"
        warnings.append(LoadWarning(fact, "--up turns it", Topic.NO_VEHICLE))

    if options.ignore_thin:
        fitted[fitted] = ~thin_faces(points, mesh.faces[fitted])
    low, high = _bounds_of(points, mesh, fitted)
    middle = (low + high) / 2
    lowest_drawn = _bounds_of(points, mesh, drawn)[0][1]
    foot = np.array([middle[0], lowest_drawn, middle[2]])
    origin = foot @ axes + anchor
    if pinned.origin is not None and not np.array_equal(origin, pinned.origin):
        origin = pinned.origin
        foot = (origin - anchor) @ axes.T
    guesses = "; ".join(guess.assumed for guess in (axes_guess, scale_guess) if guess.assumed)
    assumed = f"Assumed {guesses}." if guesses else "Nothing was assumed."

    doubts = scale_guess.doubt, axes_guess.overruling, axes_guess.doubt
    return Standing(
        stance=Stance(axes, origin, scale, assumed),
        size=(high - low) * scale,
        parts=_parts(mesh, fitted),
        fitted=fitted,
        drawn=drawn,
        warnings=about(source.path.name, [*doubts, *warnings]),
        center=(middle - foot) * scale,
        surveys=(whole, survey),
        length_in_file=float(body_size[2]) if scale_guess.doubt else None,
        vehicles=vehicles,
    )


def _axes(source: SourceFile, survey: Survey, options: LoadOptions) -> tuple[Floats, Guess]:
    """Choose the standing frame's axes. A description's up is certain, and its forward nearly so."""
    if not source.is_description or options.up or options.forward in _along_up(source):
        return choose_frame(survey.frames, options.up, options.forward, align=options.align is not False)
    up, usual = ("z", "x") if source.convention.is_z_up else ("y", "z")
    if options.forward:
        return choose_frame(survey.frames, up, options.forward, align=False)
    if not source.convention.is_z_up:  # Godot's vehicles face +Z and its other nodes -Z, and cars do either
        return choose_frame(survey.frames, up, None if survey.is_vehicle else usual, align=False)
    if not refutes_forward(survey.frames, up, usual):
        return choose_frame(survey.frames, up, usual, align=False)
    axes, guess = choose_frame(survey.frames, up, None, align=False)
    turned = f"its shape shows that it faces {axis_name(axes[2])}, not +x as its format has it"
    fix = Fix("Turn it round", "forward", "+x")
    warning = LoadWarning(turned, "if it does not, give --forward +x", Topic.AXES, fix)
    return axes, guess._replace(overruling=warning)


def _is_toppled(pinned: PinnedStance, survey: Survey, guessed: Floats) -> bool:
    """Return whether a mesh has changed so that its pinned axes would no longer stand it on its wheels."""
    assert pinned.axes is not None
    proportions = survey.frames.proportions
    has_wheels = proportions is not None and proportions.wheel > 0
    return pinned.is_mesh_changed and has_wheels and bool(pinned.axes[1] @ guessed[1] < _UPRIGHT)


def _along_up(source: SourceFile) -> tuple[str, ...]:
    """Return the names of the directions along a description's own up axis."""
    return ("z", "+z", "-z") if source.convention.is_z_up else ("y", "+y", "-y")


def _survey(source: SourceFile, surveyed: Mask, known: Iterable[Survey]) -> Survey:
    """Return a survey of the marked triangles: a known one if there is one, since surveying is slow."""
    found = next((each for each in known if np.array_equal(each.surveyed, surveyed)), None)
    return found or survey_mesh(source, surveyed)


def _guessed_scale(source: SourceFile, survey: Survey) -> tuple[float, Guess]:
    """Guess the metres in a unit from the size of a survey's body, as it stands in its best frame."""
    mesh = source.mesh
    anchor = mesh.vertices[mesh.faces[survey.body.argmax(), 0]]
    points = (mesh.vertices - anchor) @ survey.best_axes.T
    size = np.ptp(_bounds_of(points, mesh, survey.body if survey.sized is None else survey.sized), axis=0)
    return guessed_scale(size, survey.frames.proportions, source.convention)


def _axes_as_saved(axes: Floats) -> Guess:
    """Describe pinned axes that are not those which would be guessed today."""
    words = f"up {axis_name(axes[1])} and forward {axis_name(axes[2])}, as when the scene was saved"
    fact = f"it stands with {words}, though its shape suggests otherwise"
    return Guess(words, LoadWarning(fact, "--up and --forward turn it"))


def _scale_as_saved(length: float) -> Guess:
    """Describe a pinned scale that is not the one which would be guessed today."""
    words = "the scale that the scene was saved with"
    fact = f"its length of {length:.2f} m is a guess ({words})"
    return Guess(words, LoadWarning(fact, "--length corrects it", Topic.SIZE))


def _parts(mesh: Mesh, fitted: Mask) -> tuple[Part, ...]:
    counts = np.bincount(mesh.face_parts, minlength=len(mesh.part_names))
    fitted_counts = np.bincount(mesh.face_parts[fitted], minlength=len(mesh.part_names))
    return tuple(map(Part, mesh.part_names, counts.tolist(), (fitted_counts == 0).tolist()))


def _far_parts(mesh: Mesh, whole: Survey, wanted: Mask) -> Mask:
    """Mark the excluded triangles of each part that reaches far outside the box round the rest."""
    excluded = ~wanted
    if not excluded.any():
        return excluded
    points = mesh.vertices @ whole.best_axes.T
    rest = whole.body & wanted
    low, high = _bounds_of(points, mesh, rest if rest.any() else whole.surveyed & wanted)
    margin = _DRAWN_WITHIN * (high - low).max()
    is_outside = ((points < low - margin) | (points > high + margin)).any(axis=1)
    parts = mesh.face_parts[excluded][is_outside[mesh.faces[excluded]].any(axis=1)]
    return excluded & np.isin(mesh.face_parts, parts)


def _sizing_survey(mesh: Mesh, whole: Survey, near: Survey) -> Survey:
    """Return the survey to guess the scale from: of the whole file, or of it without its far parts.

    A crane without its jib keeps the scale that it had. A car that is freed of a showroom needs a new one.
    """
    if near is whole or not whole.is_vehicle or whole.sized is not None or not (near.body & whole.body).any():
        return near
    points = mesh.vertices @ whole.best_axes.T
    width, _, length = np.ptp(_bounds_of(points, mesh, near.body), axis=0)
    whole_width, _, whole_length = np.ptp(_bounds_of(points, mesh, whole.body), axis=0)
    is_most_of_it = width > _MOST_OF_IT * whole_width and length > _MOST_OF_IT * whole_length
    return whole if is_most_of_it else near


def _bounds_of(points: Floats, mesh: Mesh, faces: Mask) -> tuple[Floats, Floats]:
    """Return the lowest and highest corners of the box round the marked triangles."""
    if not faces.all():
        points = points[keep_used(mesh.faces[faces], len(points))[0]]
    return points.min(axis=0), points.max(axis=0)
