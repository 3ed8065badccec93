"""ModelLoader, which reads a file and gives a model with its gabarites."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from gabarites.errors import GabaritesError, plain
from gabarites.fitting.fit import fit_gabarites
from gabarites.formats.reading import Likeness, SourceFile, absolute, read_from_memory, read_model
from gabarites.geometry.gabarites import Gabarites
from gabarites.geometry.pieces import Piece
from gabarites.loading.colliders.own import own_collider
from gabarites.loading.meshes.draw_jobs import DrawJob, build_draw_jobs, joined
from gabarites.loading.meshes.moving_parts import is_in_a_wheel, jobs_to_fit, wheels_of
from gabarites.loading.model import LoadInfo, Model
from gabarites.loading.only import chosen_by
from gabarites.loading.options import OWN, LoadOptions
from gabarites.loading.pins import Pins
from gabarites.loading.scenery import scenery_from, scenery_options
from gabarites.loading.selection import HELPERS
from gabarites.loading.settings import Settings
from gabarites.loading.sidecar import apply_sidecar
from gabarites.loading.stance.standing import stand_up
from gabarites.vehicle.wheels import Wheel


class ModelLoader:
    """Loads OBJ, GLB, glTF, FBX, DAE, 3DS, STL and PLY files, and trimesh meshes and scenes.

    `fit` is "enclose", "snug" or "classic", with `pieces` pieces (or `capsules`, which is the same) of
    `shapes`: "capsule", "box", "mixed" or "hull". `ignore_thin` leaves mirrors and aerials out. `up` and
    `forward` name the file's axes, such as "z" or "-y". `units` ("m", "cm", "mm", "in", "ft") or `length` in
    metres sets the scale. `exclude` lists the names or glob patterns of parts to leave out of the fit. `keep`
    lists those to keep although they look like a ground plane or a game's collision shapes. `only` lists
    the parts to load as if the file held nothing else. `align=False` keeps the given axes exactly.

    `fit="own"` takes the collider that the file brings, and `collider` names another file to take it from.

    `chassis` fits the body without its wheels. `wheels` replaces the wheels that are found: each is a dict of
    `center`, `radius`, `width` and perhaps `steers`, in the file's own coordinates.

    What is not given comes from the model's NAME.gabarites.toml; failing that, one enclosing capsule is
    fitted, and the axes and scale are worked out from the shape.
    """

    def __init__(
        self,
        *,
        fit: str | None = None,
        capsules: int | None = None,
        up: str | None = None,
        forward: str | None = None,
        units: str | None = None,
        length: float | None = None,
        exclude: Sequence[str] | None = None,
        keep: Sequence[str] | None = None,
        shapes: str | None = None,
        pieces: int | None = None,
        ignore_thin: bool | None = None,
        only: Sequence[str] | None = None,
        align: bool | None = None,
        collider: str | os.PathLike[str] | None = None,
        chassis: bool | None = None,
        wheels: Sequence[Mapping[str, Any]] | None = None,
    ) -> None:
        self._options = LoadOptions.of(
            fit=fit,
            capsules=capsules,
            up=up,
            forward=forward,
            units=units,
            length=length,
            exclude=exclude,
            keep=keep,
            shapes=shapes,
            pieces=pieces,
            ignore_thin=ignore_thin,
            only=only,
            align=align,
            collider=collider,
            chassis=chassis,
            wheels=wheels,
        )

    def load_model_standard(self, path: str | os.PathLike[str] | Any) -> Model:
        """Read the model, stand it up, split it into draw jobs and build their gabarites."""
        source = read_vehicle(Path(path)) if isinstance(path, str | os.PathLike) else read_from_memory(path)
        return model_from(source, apply_sidecar(source, self._options))

    def load_scenery(self, path: str | os.PathLike[str] | Any) -> Model:
        """Load a place, such as a garage, which keeps its origin and size and collides by its triangles.

        It is never fitted. Of the loader's options, it heeds `up`, `forward`, `units`, `exclude` and `keep`.
        """
        source = read_model(Path(path)) if isinstance(path, str | os.PathLike) else read_from_memory(path)
        return scenery_from(source, apply_sidecar(source, scenery_options(self._options)).options)

    def build_gabarites_from_draw_jobs(
        self, draw_jobs: Iterable[DrawJob], *, fit: str | None = None, capsules: int | None = None
    ) -> Gabarites:
        """Fit pieces to the draw jobs that are `fitted`. `fit` and `capsules` overrule the loader's own."""
        options = LoadOptions(fit, capsules).over(self._options).filled()
        assert options.fit and options.capsules
        if options.fit == OWN:
            raise GabaritesError("draw jobs bring no collider of their own; give another fit")
        vertices, faces = joined(job for job in draw_jobs if job.fitted)
        return fit_gabarites(vertices, faces, options.fit, options.capsules, options.shapes or "capsule")


def read_vehicle(path: Path) -> SourceFile:
    """Read a model file. Of several models in an archive, it takes the vehicle."""
    return read_model(path, _likeness_to_a_vehicle)


def _likeness_to_a_vehicle(source: SourceFile) -> Likeness:
    standing = stand_up(source, LoadOptions().filled())
    if not standing.surveys[-1].is_vehicle:
        return Likeness.NONE
    return Likeness.CERTAIN if wheels_of(source.mesh, standing, None).wheels else Likeness.POSSIBLE


def model_from(
    source: SourceFile, settings: Settings, like: Model | None = None, pins: Pins | None = None
) -> Model:
    """Make a model of a file that has been read.

    `like` is an earlier model of the same file. Whatever of it still holds is used again, which saves time.
    `pins`, or else those of `like`, stand in for guessing and searching wherever they still hold.
    """
    options = settings.options
    earlier = like._info if like else None
    if earlier and pins is None:
        pins = earlier.pins
    is_same_choice = earlier is not None and earlier.options.only == options.only
    chosen = earlier.chosen if earlier and is_same_choice else chosen_by(source, options)
    if earlier and options.stands_like(earlier.options):
        standing = earlier.standing
        mesh = earlier.mesh
        if (options.wheels, options.chassis) != (earlier.options.wheels, earlier.options.chassis):
            mesh = replace(mesh, parts=wheels_of(chosen.mesh, standing, options.wheels))
    else:
        pinned = pins.stance_under(options, chosen.mesh.digest) if pins else None
        standing = stand_up(chosen, options, earlier.standing if earlier and is_same_choice else None, pinned)
        mesh = build_draw_jobs(chosen.mesh, standing, wheels_of(chosen.mesh, standing, options.wheels))
    warnings = chosen.warnings + standing.warnings + settings.warnings
    if options.chassis and not mesh.wheels:
        warnings += (plain(f"{source.path.name}: it has no wheels, so its chassis is the whole of it"),)
    if options.fit == OWN:  # the collision shapes are in use, not left out
        warnings = tuple(warning for warning in warnings if HELPERS not in warning)

    pinned_pieces = pins.pieces_under(options, chosen.mesh.digest) if pins else ()
    names = settings.names
    own = None
    if settings.pieces:
        gabarites = standing.gabarites_of(standing.stance.pieces_to_standing(settings.pieces))
    elif options.fit == OWN:
        own = own_collider(source, options, standing)
        rows = _rows_of_chassis(own.pieces, mesh.wheels if options.chassis else ())
        gabarites = standing.gabarites_of(own.pieces[row] for row in rows)
        names = tuple(own.names[row] for row in rows)
        warnings = tuple(dict.fromkeys(warnings + own.warnings))
    elif pinned_pieces:
        gabarites = standing.gabarites_of(pinned_pieces)
    else:
        loader = ModelLoader(**options.given())
        gabarites = loader.build_gabarites_from_draw_jobs(jobs_to_fit(mesh, options.chassis))
        if options.chassis:  # its box still holds the wheels
            gabarites = standing.gabarites_of(gabarites.pieces)
    info = LoadInfo(
        source, chosen, options, standing, mesh, bool(settings.pieces), pins=pins, names=names, own=own
    )
    return Model(absolute(source.path), source.path.stem, mesh.jobs, gabarites, warnings, info)


def _rows_of_chassis(pieces: Sequence[Piece], wheels: Sequence[Wheel]) -> Sequence[int]:
    """Return the rows of the pieces that stand for none of these wheels, or of all if that leaves none."""
    return [row for row, piece in enumerate(pieces) if not is_in_a_wheel(piece, wheels)] or range(len(pieces))
