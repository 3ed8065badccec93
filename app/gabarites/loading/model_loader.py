"""ModelLoader, which reads a file and gives a model with its gabarites."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from gabarites.errors import GabaritesError
from gabarites.fitting.fit import fit_gabarites
from gabarites.formats.reading import Likeness, SourceFile, absolute, read_from_memory, read_model
from gabarites.geometry.gabarites import Gabarites
from gabarites.geometry.pieces import Piece
from gabarites.loading.before_fitting import stand_and_split, warnings_before_fitting
from gabarites.loading.chassis import is_in_a_wheel, jobs_to_fit, wheels_of
from gabarites.loading.draw_jobs import DrawJob, DrawnMesh, joined
from gabarites.loading.links.building import require_joints
from gabarites.loading.links.linkage import Linkage
from gabarites.loading.model import Model, Scenery
from gabarites.loading.options import OWN, Axis, Fit, LoadOptions, PieceKinds, Unit
from gabarites.loading.own_collider import brings_collider, own_collider
from gabarites.loading.pins import Pins, best_pins, followed
from gabarites.loading.resaving import landmarks_of, move_to
from gabarites.loading.scenery import scenery_from, scenery_options
from gabarites.loading.selection import listed
from gabarites.loading.settings import Settings, resolved
from gabarites.loading.sidecar import sidecar_path, sidecar_settings
from gabarites.loading.stance.standing import Standing, stand_up
from gabarites.loading.warnings import LoadWarning, about
from gabarites.vehicle.wheels import Wheel


class _Context(NamedTuple):
    """What a load goes by, beside the options that were given. `ModelLoader.of` says what each is."""

    usual: LoadOptions = LoadOptions()
    saved: Settings | None = None
    pins: Sequence[Pins] = ()
    earlier: Model | None = None


class ModelLoader:
    """Loads OBJ, GLB, glTF, FBX, DAE, 3DS, STL and PLY files, and trimesh meshes and scenes.

    `fit` is "enclose", "snug" or "classic", with `pieces` pieces (or `capsules`, which is the same) of
    `shapes`: "capsule", "box", "mixed" or "hull". `ignore_thin` leaves mirrors and aerials out. `up` and
    `forward` name the file's axes, such as "z" or "-y". `units` ("m", "cm", "mm", "in", "ft") or `length` in
    metres sets the scale. `exclude` lists the names or glob patterns of parts to leave out of the fit. `keep`
    lists those to keep although they look like a ground plane or a game's collision shapes. `only` lists
    the parts to load as if the file held nothing else. `align=False` keeps the given axes exactly.

    `mirror=False` fits with no mirror plane, and `hull_vertices` is the most that a fitted hull may have.

    `fit="own"` takes the collider that the file brings, and `collider` names another file to take it from.

    `chassis` fits the body without its wheels. `wheels` replaces the wheels that are found: each is a dict of
    `center`, `radius`, `width` and perhaps `steers`, in the file's own coordinates.

    `links` makes parts move: each is a dict of `name`, `parts`, `kind`, `origin`, `axis` and perhaps
    `limits`, `parent` and `joint`. `joint` loads it posed, as in `{"fork": 1.2}`, in degrees or metres.

    What is not given comes from the model's NAME.gabarites.toml; failing that, one enclosing capsule is
    fitted, and the axes and scale are worked out from the shape.
    """

    def __init__(
        self,
        *,
        fit: Fit | None = None,
        capsules: int | None = None,
        up: Axis | None = None,
        forward: Axis | None = None,
        units: Unit | None = None,
        length: float | None = None,
        exclude: Sequence[str] | None = None,
        keep: Sequence[str] | None = None,
        shapes: PieceKinds | None = None,
        pieces: int | None = None,
        ignore_thin: bool | None = None,
        only: Sequence[str] | None = None,
        align: bool | None = None,
        collider: str | os.PathLike[str] | None = None,
        chassis: bool | None = None,
        wheels: Sequence[Mapping[str, Any]] | None = None,
        links: Sequence[Mapping[str, Any]] | None = None,
        joint: Mapping[str, float] | Sequence[str] | None = None,
        mirror: bool | None = None,
        hull_vertices: int | None = None,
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
            links=links,
            joint=joint,
            mirror=mirror,
            hull_vertices=hull_vertices,
        )
        self._context = _Context()

    @classmethod
    def of(
        cls,
        options: LoadOptions,
        *,
        usual: LoadOptions | None = None,
        saved: Settings | None = None,
        pins: Sequence[Pins] = (),
        earlier: Model | None = None,
    ) -> ModelLoader:
        """Make a loader for the package's own use, as for an export, a scene file or a refit.

        `usual` takes the place of the default fit, and `saved` that of the settings beside the model.
        `pins` are what a scene file recorded of it. Whatever of an `earlier` model still holds is used again.
        """
        loader = cls()
        loader._options = options
        loader._context = _Context(usual or LoadOptions(), saved, pins, earlier)
        return loader

    def load_model_standard(self, path: str | os.PathLike[str] | Any) -> Model:
        """Read the model, stand it up, split it into draw jobs and build their gabarites."""
        source = read_vehicle(path)
        settings, pins = self.settings_for(source)
        options = settings.options
        earlier = self._context.earlier
        chosen, standing, mesh, linkage = stand_and_split(source, options, pins, earlier)
        require_joints(source.path, linkage, self._options)
        warnings = warnings_before_fitting(chosen, settings, standing, mesh.parts, linkage)

        # Its pieces are those that were edited, brought or recorded. Only failing those are any fitted.
        names = settings.names
        own = None
        links: Sequence[int | None] = ()
        pieces: Sequence[Piece] = ()
        if settings.pieces:
            pieces = standing.stance.pieces_to_standing(settings.pieces)
            links = _links_named(linkage, settings.links)
        elif options.fit == OWN:
            own = own_collider(source, options, standing)
            rows = _rows_of_chassis(own.pieces, mesh.wheels if options.chassis else ())
            pieces = [own.pieces[row] for row in rows]
            names = tuple(own.names[row] for row in rows)
            warnings += map(LoadWarning, own.warnings)
            if linkage and linkage.tree.file_links and own.links:
                links = [linkage.tree.file_links[own.links[row]] for row in rows]
        elif pins and (pieces := pins.pieces_under(options, chosen.mesh.digest)):
            links = _links_named(linkage, pins.links)
        elif earlier and linkage and _has_same_fit(earlier, source, options):
            pieces, links = earlier.unposed_pieces, earlier.piece_links
        elif linkage:
            pieces, links = self._fitted_links(linkage, options)

        piece_links: tuple[int, ...] = ()
        if linkage:
            piece_links = linkage.links_of(pieces, links)
            pieces = linkage.at_rest(pieces, piece_links)
            if not (own and linkage.tree.file_links):  # a description says for itself which links collide
                warnings += about(source.path.name, [_bare_links(linkage, piece_links, standing)])
            mesh = linkage.whole
            standing = standing.around(mesh.bounds) if linkage.is_posed else standing
        gabarites = standing.gabarites_of(pieces) if pieces else self._fitted(mesh, options)
        if options.chassis and not pieces:  # its box still holds the wheels
            gabarites = standing.gabarites_of(gabarites.pieces)
        if options.hull_vertices and any(
            len(hull.vertices) > options.hull_vertices for hull in gabarites.hulls
        ):
            text = f"its hulls were not fitted, so they keep over {options.hull_vertices} vertices"
            warnings += about(source.path.name, [text])
        return Model(
            path=absolute(source.path),
            name=source.path.stem,
            gabarites=gabarites,
            mesh=mesh,
            source=source,
            load_warnings=tuple(dict.fromkeys(warnings)),
            chosen=chosen,
            options=options,
            standing=standing,
            is_edited=bool(settings.pieces),
            names=names,
            locks=settings.locks,
            own=own,
            pins=pins,
            linkage=linkage,
            piece_links=piece_links,
        )

    def _fitted(self, mesh: DrawnMesh, options: LoadOptions) -> Gabarites:
        return self.build_gabarites_from_draw_jobs(
            jobs_to_fit(mesh, options.chassis),
            fit=options.fit,
            pieces=options.pieces,
            shapes=options.shapes or "capsule",
            mirror=options.recipe.mirror,
            hull_vertices=options.recipe.hull_vertices,
        )

    def _fitted_links(self, linkage: Linkage, options: LoadOptions) -> tuple[list[Piece], list[int]]:
        """Fit each link by itself, where its file draws it. Return the pieces, and the link of each."""
        fits = [
            (piece, link)
            for link, mesh in enumerate(linkage.unposed)
            if mesh and any(job.fitted for job in mesh.jobs)
            for piece in self._fitted(mesh, options).pieces
        ]
        return [piece for piece, _ in fits], [link for _, link in fits]

    def load_scenery(self, path: str | os.PathLike[str] | Any) -> Scenery:
        """Load a place, such as a garage, which keeps its origin and size and collides by its triangles.

        It is never fitted. Of the loader's options, it heeds `up`, `forward`, `units`, `exclude` and `keep`.
        """
        source = read_model(Path(path)) if isinstance(path, str | os.PathLike) else read_from_memory(path)
        saved = self._context.saved or sidecar_settings(source)
        return scenery_from(source, scenery_options(self._options).over(scenery_options(saved.options)))

    def build_gabarites_from_draw_jobs(
        self,
        draw_jobs: Iterable[DrawJob],
        *,
        fit: str | None = None,
        pieces: int | None = None,
        shapes: str | None = None,
        capsules: int | None = None,
        mirror: bool | None = None,
        hull_vertices: int | None = None,
    ) -> Gabarites:
        """Fit pieces to the draw jobs that are `fitted`. The keywords overrule the loader's own."""
        asked = LoadOptions.of(
            fit=fit,
            pieces=pieces,
            shapes=shapes,
            capsules=capsules,
            mirror=mirror,
            hull_vertices=hull_vertices,
        )
        options = asked.over(self._options).filled()
        assert options.pieces
        if options.fit == OWN:
            raise GabaritesError("draw jobs bring no collider of their own; give another fit")
        jobs = list(draw_jobs) if isinstance(draw_jobs, Iterable) else [draw_jobs]
        if not all(isinstance(job, DrawJob) for job in jobs):
            raise GabaritesError("draw_jobs must be a list of draw jobs, such as model.draw_jobs")
        vertices, faces = joined(job for job in jobs if job.fitted)
        fit, shapes, mirror, hull_vertices = options.recipe
        return fit_gabarites(vertices, faces, fit, options.pieces, shapes, mirror, hull_vertices)

    def settings_for(self, source: SourceFile) -> tuple[Settings, Pins | None]:
        """Return the settings that a file loads with, and any pins that stand in for guesses."""
        usual, saved, candidates, earlier = self._context
        saved_in = source.path if saved else sidecar_path(source.path)
        settings = resolved(
            self._options, saved or sidecar_settings(source), _usual_for(source, usual), saved_in.name
        )
        if earlier is None:
            settings, candidates = followed(source, settings, candidates, has_own_pieces=saved is not None)
            return settings, best_pins(candidates, settings.options)
        if source is earlier.source:
            return settings, earlier.pins
        move = move_to(source.mesh, landmarks_of(earlier.source.mesh))  # the file was read again
        return move.of_settings(settings, earlier.options), earlier.pins and earlier.pins.moved(move)


def revised(model: Model, options: LoadOptions, keep_edits: bool = True) -> Model:
    """Return the model as it loads with exactly these options, without reading its file again."""
    options = options.filled()
    if options == model.options and (keep_edits or not model.is_edited):
        return model
    is_same_fit = replace(options, wheels=model.options.wheels) == model.options and not options.chassis
    if is_same_fit and keep_edits and not model.linkage:  # only the wheels were corrected, so the pieces stay
        mesh = replace(model.mesh, parts=wheels_of(model.file_mesh, model.standing, options.wheels))
        return replace(model, options=options, mesh=mesh)
    is_kept = keep_edits and keeps_edits(model, options)
    saved = model.settings._replace(options=options) if is_kept else Settings(options)
    return ModelLoader.of(LoadOptions(), saved=saved, earlier=model).load_model_standard(model.source)


def keeps_edits(model: Model, options: LoadOptions) -> bool:
    """Return whether edited pieces outlast a change to these options: only a change of stance spares them."""
    return options.filled().fits_like(model.options)


def read_vehicle(path: str | os.PathLike[str] | Any) -> SourceFile:
    """Read a model file or a mesh in memory. Of several models in an archive, it takes the vehicle."""
    if isinstance(path, str | os.PathLike):
        return read_model(Path(path), _likeness_to_a_vehicle)
    return path if isinstance(path, SourceFile) else read_from_memory(path)


def _likeness_to_a_vehicle(source: SourceFile) -> Likeness:
    standing = stand_up(source, LoadOptions().filled())
    if not standing.surveys[-1].is_vehicle:
        return Likeness.NONE
    return Likeness.CERTAIN if wheels_of(source.mesh, standing, None).wheels else Likeness.POSSIBLE


def _usual_for(source: SourceFile, usual: LoadOptions) -> LoadOptions:
    """Return the fit that a file gets if nobody names one. That of a description is its own collider."""
    if source.is_description and source.collision_shapes:
        return LoadOptions(fit=OWN, chassis=usual.chassis)
    if usual.fit == OWN and not (brings_collider(source) or any(part.collides for part in source.unread)):
        return LoadOptions()
    return usual


def _has_same_fit(earlier: Model, source: SourceFile, options: LoadOptions) -> bool:
    """Return whether only a joint's place, limits or value has changed, which no link's fit depends on."""
    is_same = replace(options, links=earlier.options.links, joint=earlier.options.joint) == earlier.options
    return (
        is_same and source is earlier.source and options.fits_like(earlier.options) and not earlier.is_edited
    )


def _bare_links(linkage: Linkage, piece_links: Sequence[int], standing: Standing) -> str | None:
    """Return a sentence on the links that have fitted triangles and no pieces, or None if there are none."""
    fitted = set(np.unique(linkage.tree.face_links[standing.fitted]).tolist())
    bare = [linkage.tree.names[link] for link in sorted(fitted - set(piece_links))]
    return (
        f"none of its pieces moves with {listed(bare)}; fit it anew to give each link its own"
        if bare
        else None
    )


def _links_named(linkage: Linkage | None, names: Sequence[str]) -> list[int | None]:
    """Return the row of the link of each name, or None where there is no such link."""
    rows = {name: row for row, name in enumerate(linkage.tree.names)} if linkage else {}
    return [rows.get(name) for name in names]


def _rows_of_chassis(pieces: Sequence[Piece], wheels: Sequence[Wheel]) -> Sequence[int]:
    """Return the rows of the pieces that stand for none of these wheels, or of all if that leaves none."""
    return [row for row, piece in enumerate(pieces) if not is_in_a_wheel(piece, wheels)] or range(len(pieces))
