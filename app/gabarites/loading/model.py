"""A loaded model, and the record of its loading that the rest of the package works from."""

from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from gabarites.formats.mesh import Mesh
from gabarites.formats.reading import SourceFile
from gabarites.geometry.gabarites import Gabarites
from gabarites.geometry.pieces import Capsule, Piece, kind_of
from gabarites.kernels.types import Floats, Indices
from gabarites.loading.colliders.own import OwnCollider, has_own_collider
from gabarites.loading.meshes.draw_jobs import DrawJob, DrawnMesh, joined
from gabarites.loading.meshes.moving_parts import jobs_to_fit
from gabarites.loading.options import OWN, LoadOptions
from gabarites.loading.pins import Pins
from gabarites.loading.resaving import landmarks_of
from gabarites.loading.settings import Settings
from gabarites.loading.stance.standing import Part, Stance, Standing
from gabarites.vehicle.wheels import Wheel
from gabarites.wording import counted

_SEARCHED_FITS = ("enclose", "snug")  # any other gives the same pieces on every machine and in every release


@dataclass(frozen=True, eq=False)
class LoadInfo:
    """The package's own interface to a model: where it came from, and what loading made of it.

    It is reached as `model._info`. The underscore hides it from users, not from the package.

    Attributes:
        source: The model as its files gave it, in their own coordinates.
        chosen: As much of `source` as the option `only` chose. Without that option it is the same.
        options: The options in effect: those given, over those saved beside the model, over the defaults.
        standing: The result of standing the mesh up. The properties below give its most used fields.
        mesh: The mesh as it is drawn. Models that differ only in their pieces share this very object,
            so it is the key for any cache of what depends on the triangles and the wheels alone.
        is_edited: Whether the pieces were set by hand, rather than fitted as `options` ask.
        is_scenery: Whether the model is a place, which collides by its triangles and is never fitted.
        stretch: For a stand-in, the scale and the shift with which its mesh is drawn. That mesh is only for
            the picture, so even exact queries use the pieces.
        pins: What the scene file that the model came from had recorded of it, if anything.
        names: The name of each piece, as a collider from elsewhere has them; empty for a fit of ours.
        own: The collider that the model brings, if that is the one in use.
    """

    source: SourceFile
    chosen: SourceFile
    options: LoadOptions
    standing: Standing
    mesh: DrawnMesh
    is_edited: bool
    is_scenery: bool = False
    stretch: Floats | None = None
    pins: Pins | None = None
    names: tuple[str, ...] = ()
    own: OwnCollider | None = None

    @property
    def files(self) -> tuple[Path, ...]:
        """Return the absolute path of every file that was read. A mesh from memory has none."""
        return self.source.files + (self.own.files if self.own else ())

    @cached_property
    def has_own_collider(self) -> bool:
        """Return whether the model brings a collider, or was given one, whether or not that is in use."""
        return has_own_collider(self.source, self.options)

    @property
    def file_mesh(self) -> Mesh:
        """Return the chosen mesh in the file's own coordinates, with the parts that are left out."""
        return self.chosen.mesh

    @property
    def stance(self) -> Stance:
        """Return the transform between the file's coordinates and the standing frame."""
        return self.standing.stance

    @property
    def parts(self) -> tuple[Part, ...]:
        """Return the file's named parts, each with whether it is left out of the fit."""
        return self.standing.parts

    @property
    def size(self) -> Floats:
        """Return the width, height and length of the fitted parts, in metres."""
        return self.standing.size


@dataclass(frozen=True, eq=False)
class Model:
    """What `ModelLoader` gives: the draw jobs and the gabarites of one file, in the standing frame.

    The standing frame is in metres, Y up and facing +Z, with the origin on the ground under the middle
    of the model's box. Scenery keeps its file's origin, and its `gabarites` are only the box that holds it.
    """

    path: Path
    name: str
    draw_jobs: tuple[DrawJob, ...] = field(repr=False)
    gabarites: Gabarites = field(repr=False)
    warnings: tuple[str, ...]
    _info: LoadInfo = field(repr=False)

    @property
    def wheels(self) -> tuple[Wheel, ...]:
        """Return the wheels, from the front to the rear and from left to right, or () if there are none."""
        return self._info.mesh.wheels

    @property
    def piece_names(self) -> tuple[str, ...]:
        """Return a name for each piece: the one that its file gave it, or else one such as "box 2"."""
        return tuple(
            name or f"{word_for(piece)} {number}"
            for number, (piece, name) in enumerate(zip(self.gabarites.pieces, given_names(self)), 1)
        )


def given_names(model: Model) -> tuple[str, ...]:
    """Return for each of the model's pieces the name that it was given, or "" if it has none."""
    return model._info.names or ("",) * len(model.gabarites.pieces)


def is_scenery(shape: object) -> bool:
    """Return whether the object is a model that was loaded as scenery."""
    return isinstance(shape, Model) and shape._info.is_scenery


def is_stand_in(shape: object) -> bool:
    """Return whether the object is a model whose mesh is only for the picture."""
    return isinstance(shape, Model) and shape._info.stretch is not None


def triangles_of(model: Model, fitted_only: bool) -> tuple[Floats, Indices]:
    """Return the model's draw jobs as one mesh, or only what its pieces are fitted to, such as a chassis."""
    info = model._info
    return joined(jobs_to_fit(info.mesh, info.options.chassis) if fitted_only else model.draw_jobs)


def settings_of(model: Model) -> Settings:
    """Return the settings that would load this model again, with its edited pieces if it has any."""
    info = model._info
    if not info.is_edited:
        return Settings(info.options)
    return Settings(info.options, info.stance.pieces_to_file(model.gabarites.pieces), names=info.names)


def pins_of(model: Model) -> Pins:
    """Return what a scene file must record so that it opens with this very model."""
    info = model._info
    stance = info.stance
    was_searched = not info.is_edited and info.options.fit in _SEARCHED_FITS
    pieces = model.gabarites.pieces if was_searched else ()
    return Pins(
        options=info.options,
        digest=info.file_mesh.digest,
        axes=stance.axes,
        metres_per_unit=stance.metres_per_unit,
        origin=stance.origin,
        pieces=pieces,
        landmarks=landmarks_of(info.source.mesh),
    )


def fit_in_words(model: Model) -> str:
    """Describe the model's pieces and how they came about, as in "2 boxes and 1 capsule, snug"."""
    counts = Counter(map(word_for, model.gabarites.pieces))
    *others, last = (counted(count, kind) for kind, count in sorted(counts.items()))
    pieces = f"{', '.join(others)} and {last}" if others else last
    fit = model._info.options.fit
    origin = "edited" if model._info.is_edited else "its own" if fit == OWN else fit
    return f"{pieces}, {origin}"


def word_for(piece: Piece) -> str:
    """Return what people call a piece: its kind, or "sphere" for a capsule whose ends coincide."""
    return "sphere" if isinstance(piece, Capsule) and (piece.a == piece.b).all() else kind_of(piece)
