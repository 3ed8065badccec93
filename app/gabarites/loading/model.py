"""What loading gives: a model, which is a vehicle or a prop; scenery, which is a place; and a stand-in."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import repeat
from pathlib import Path
from typing import NamedTuple

import numpy as np

from gabarites.collision.bvh.nodes import BVH
from gabarites.errors import GabaritesError, plain
from gabarites.formats.material import Colour, colour_of
from gabarites.formats.mesh import Mesh
from gabarites.formats.reading import SourceFile
from gabarites.geometry.gabarites import Gabarites, balls_of
from gabarites.geometry.pieces import Box, Capsule, Piece, box_on, kind_of
from gabarites.kernels.types import Floats, Indices
from gabarites.late_imports import imported
from gabarites.loading.chassis import jobs_to_fit
from gabarites.loading.draw_jobs import DrawJob, DrawnMesh, joined, kept_bvh
from gabarites.loading.links.linkage import Linkage
from gabarites.loading.options import OWN, LoadOptions
from gabarites.loading.own_collider import OwnCollider, has_own_collider
from gabarites.loading.pins import Pins
from gabarites.loading.resaving import landmarks_of
from gabarites.loading.settings import Settings
from gabarites.loading.stance.standing import Part, Stance, Standing
from gabarites.loading.warnings import LoadWarning, Topic
from gabarites.vehicle.joints import Joint
from gabarites.vehicle.wheels import Steering, Wheel, steering_of, supports_of, usual_wheels
from gabarites.wording import counted

_SEARCHED_FITS = ("enclose", "snug")  # any other gives the same pieces on every machine and in every release
_LEAST_STRETCH = 1e-6  # a flat box would leave a stand-in no normals

_MOST_NAMED = 3
_PIECE_COLOURS = "00b88c 56b4e9 f0e442 e073b8 c060ff 5c7cfa 9ccb3b f0644a a98be0 3fe0e0 c08a52 ffb3c1"


class Link(NamedTuple):
    """The parts of a model that move together.

    `model` is a rigid model of them alone, in the whole model's standing frame with every joint at rest.
    A link that has no pieces does not `collide`, and the gabarites of its model are only a point.
    """

    name: str
    parent: int | None  # its row among the model's links; the root has none
    joint: Joint | None  # by which it moves on its parent
    model: Model
    collides: bool = True


@dataclass(frozen=True, eq=False, kw_only=True)
class Loaded:
    """A mesh from a file, with what it collides as. Users rely only on the names that the manual shows."""

    path: Path
    name: str
    gabarites: Gabarites = field(repr=False)
    mesh: DrawnMesh = field(repr=False)  # a refit keeps this very object, with all that is derived from it
    source: SourceFile = field(repr=False)  # as its files gave it, in their own coordinates
    load_warnings: tuple[LoadWarning, ...] = field(default=(), repr=False)

    def _repr_png_(self) -> bytes | None:
        """Return the picture by which a notebook shows it."""
        return imported("gabarites.the_app").notebook_picture(self)  # drawing is in the layers above

    @property
    def draw_jobs(self) -> tuple[DrawJob, ...]:
        """Return its meshes, of one material each."""
        return self.mesh.jobs

    @property
    def wheels(self) -> tuple[Wheel, ...]:
        """Return the wheels, from the front to the rear and from left to right, or () if there are none."""
        return self.mesh.wheels

    @property
    def joints(self) -> tuple[Joint, ...]:
        """Return the hinges and slides, or () if it is rigid. Wheels and their steering are not listed."""
        return ()

    @property
    def warnings(self) -> tuple[str, ...]:
        """Return a sentence for each guess and fault that was met in loading."""
        return tuple(map(str, self.load_warnings))

    @property
    def files(self) -> tuple[Path, ...]:
        """Return the absolute path of every file that was read. A mesh from memory has none."""
        return self.source.files

    @property
    def supports(self) -> Floats:
        """Return what it stands on, as rows of a hub and a radius."""
        return supports_of(self.wheels, self.mesh.size)

    @property
    def steering(self) -> Steering:
        """Return how it turns when it is driven, here or in an engine."""
        return self.mesh.steering

    @property
    def chassis_bvh(self) -> BVH:
        """Return the BVH over its body, from which its ground clearance is measured."""
        return self.mesh.chassis_bvh

    def as_drawn(self, vertices: Floats) -> Floats:
        """Return where vertices of its mesh are drawn."""
        return vertices

    @property
    def given_names(self) -> tuple[str, ...]:
        """Return for each piece the name that it was given, or "" if it has none."""
        return ("",) * len(self.gabarites.pieces)

    @property
    def piece_names(self) -> tuple[str, ...]:
        """Return a name for each piece: the one that it was given, or else its kind and row, as "box 2"."""
        return tuple(
            name or f"{word_for(piece)} {number}"
            for number, (piece, name) in enumerate(zip(self.gabarites.pieces, self.given_names))
        )


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class StandIn(Loaded):
    """A collider that is drawn as a vehicle. Its mesh is only for the picture, even in an exact query.

    All the stand-ins of a vehicle share one mesh, which is stretched only as it is drawn.
    """

    stretch: Floats  # (2, 3): the scale along each axis, and then the shift
    is_towed: bool = False  # its front rests on a hitch, and not on wheels

    @cached_property
    def _usual_wheels(self) -> list[Wheel]:
        centre, _, size = upright_box(self.gabarites)
        return usual_wheels(centre, size)

    @property
    def supports(self) -> Floats:
        wheels = [wheel for wheel in self._usual_wheels if not (self.is_towed and wheel.steers)]
        return supports_of(wheels, self.gabarites.box.size)

    @property
    def steering(self) -> Steering:
        return steering_of(self._usual_wheels, upright_box(self.gabarites).size[2])

    @cached_property
    def chassis_bvh(self) -> BVH:
        vertices, faces = joined(self.mesh.chassis_jobs)
        return kept_bvh(self, "chassis_bvh", self.as_drawn(vertices), faces)

    def as_drawn(self, vertices: Floats) -> Floats:
        scale, shift = self.stretch
        return vertices * scale + shift


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class Model(Loaded):
    """What `ModelLoader.load_model_standard` gives: the draw jobs and the gabarites of one file.

    They are in the standing frame: metres, Y up and facing +Z, with the origin on the ground under the middle
    of the model's box.
    """

    chosen: SourceFile  # as much of `source` as the option `only` chose
    options: LoadOptions  # those in effect
    standing: Standing
    is_edited: bool = False  # whether the pieces were set by hand, rather than fitted as `options` ask
    names: tuple[str, ...] = ()  # of the pieces, or empty if none has one
    locks: frozenset[int] = frozenset()  # the rows of the pieces that a polish or a refit leaves alone
    own: OwnCollider | None = None  # the collider that it brings, if that is the one in use
    pins: Pins | None = None  # what the scene file that it came from had recorded of it
    linkage: Linkage | None = None  # None if it is rigid
    piece_links: tuple[int, ...] = ()  # for each piece, the row of its link; empty if it is rigid

    @property
    def joints(self) -> tuple[Joint, ...]:
        return self.linkage.joints if self.linkage else ()

    @property
    def links(self) -> tuple[Link, ...]:
        """Return the links, with the root first. Joint i moves link i + 1. A rigid model is one link."""
        return self._links if self.linkage else (Link(self.name, None, None, self),)

    @cached_property
    def _links(self) -> tuple[Link, ...]:
        assert self.linkage
        links = []
        joints = (None, *self.joints)
        for link, (name, joint, mesh) in enumerate(zip(self.linkage.tree.names, joints, self.linkage.meshes)):
            rows = [row for row, owner in enumerate(self.piece_links) if owner == link]
            point = self.linkage.anchor(link)
            pieces = [self.gabarites.pieces[row] for row in rows] or [Capsule(point, point, 0.0)]
            standing = self.standing.around(mesh.bounds)
            model = replace(
                self,
                name=name,
                gabarites=standing.gabarites_of(pieces),
                mesh=mesh,
                standing=standing,
                names=tuple(self.names[row] for row in rows) if self.names else (),
                linkage=None,
                piece_links=(),
                locks=frozenset(own for own, row in enumerate(rows) if row in self.locks),
            )
            links.append(Link(name, joint.parent if joint else None, joint, model, bool(rows)))
        return tuple(links)

    @property
    def steering(self) -> Steering:
        if not self.linkage:
            return self.mesh.steering
        root = self.linkage.meshes[0].steering
        steers = iter(root.steers)
        return root._replace(steers=tuple(link == 0 and next(steers) for link in self.linkage.wheel_links))

    @property
    def files(self) -> tuple[Path, ...]:
        return self.source.files + (self.own.files if self.own else ())

    @property
    def given_names(self) -> tuple[str, ...]:
        return self.names or super().given_names

    @cached_property
    def has_own_collider(self) -> bool:
        """Return whether the model brings a collider, or was given one, whether or not that is in use."""
        return has_own_collider(self.source, self.options)

    @property
    def is_vehicle(self) -> bool:
        """Return whether loading had no doubt that it is a vehicle."""
        return not any(warning.topic is Topic.NO_VEHICLE for warning in self.load_warnings)

    @property
    def file_mesh(self) -> Mesh:
        """Return the chosen mesh in the file's own coordinates, with the parts that are left out."""
        return self.chosen.mesh

    @property
    def stance(self) -> Stance:
        """Return the transform between the file's coordinates and the standing frame."""
        return self.standing.stance

    @property
    def from_file(self) -> Floats:
        """Return the 4x4 matrix that takes points from the file's coordinates to the standing frame."""
        return self.stance.matrix

    @property
    def parts(self) -> tuple[Part, ...]:
        """Return the file's named parts, each with whether it is left out of the fit."""
        return self.standing.parts

    @property
    def fitted_triangles(self) -> tuple[Floats, Indices]:
        """Return what its pieces are fitted to, such as its chassis, as one mesh."""
        return joined(jobs_to_fit(self.mesh, self.options.chassis))

    @property
    def settings(self) -> Settings:
        """Return the settings that would load it again, with its edited pieces if it has any."""
        if not self.is_edited:
            return Settings(self.options)
        pieces = self.stance.pieces_to_file(self.unposed_pieces)
        return Settings(self.options, pieces, names=self.names, links=self.link_names, locks=self.locks)

    @property
    def unposed_pieces(self) -> tuple[Piece, ...]:
        """Return the pieces in the standing frame, with each link where the file draws it."""
        pieces = self.gabarites.pieces
        return self.linkage.as_drawn(pieces, self.piece_links) if self.linkage else pieces

    @property
    def link_names(self) -> tuple[str, ...]:
        """Return for each piece the name of its link, or () if the model is rigid."""
        return tuple(self.linkage.tree.names[link] for link in self.piece_links) if self.linkage else ()

    def pinned(self) -> Pins:
        """Return what a scene file must record so that it opens with this very model."""
        was_searched = not self.is_edited and self.options.fit in _SEARCHED_FITS
        return Pins(
            options=self.options,
            digest=self.file_mesh.digest,
            axes=self.stance.axes,
            metres_per_unit=self.stance.metres_per_unit,
            origin=self.stance.origin,
            pieces=self.unposed_pieces if was_searched else (),
            links=self.link_names if was_searched else (),
            landmarks=landmarks_of(self.source.mesh),
        )

    def with_pieces(
        self,
        pieces: Sequence[Piece],
        names: Sequence[str] | None = None,
        locks: Iterable[int] | None = None,
        rows: Sequence[int | None] | None = None,
    ) -> Model:
        """Return the model with these pieces, which are in the standing frame, as its edited pieces.

        Each keeps its link, and unless `names` or `locks` are given its name and its lock. `rows` may say
        which row each had before, with None for a new one.
        """
        rows = self._rows_of(pieces) if rows is None else rows
        if names is None:
            names = ["" if row is None else self.given_names[row] for row in rows]
        if locks is None:
            locks = (new_row for new_row, row in enumerate(rows) if row in self.locks)
        return replace(
            self,
            gabarites=self.standing.gabarites_of(pieces),
            is_edited=True,
            names=tuple(names) if any(names) else (),
            locks=frozenset(locks),
            piece_links=self._inherited_links(pieces, rows),
        )

    def with_link(self, link: int, edited: Model) -> Model:
        """Return the model with the pieces of `edited`, an edit of one link's model, in that link."""
        if not self.linkage:
            return edited
        # The point that stands for a link with no pieces is no piece.
        new = (row for row in _piece_rows(edited, link) if not _is_a_point(row[0]))
        # They take the rows of the old ones, so that no other piece changes its number if it need not.
        kept = [next(new, None) if row[-1] == link else row for row in _piece_rows(self)]
        pieces, names, are_locked, links = zip(*filter(None, kept), *new)
        whole = self.with_pieces(pieces, names, np.flatnonzero(are_locked).tolist(), [0] * len(pieces))
        return replace(whole, piece_links=links)

    def _inherited_links(self, pieces: Sequence[Piece], rows: Sequence[int | None]) -> tuple[int, ...]:
        """Return the links of pieces that had these rows. A new one joins the nearest."""
        if not self.linkage:
            return ()
        nearest = self.linkage.nearest_links(pieces, is_at_rest=True) if None in rows else ()
        return tuple(nearest[new] if row is None else self.piece_links[row] for new, row in enumerate(rows))

    def _rows_of(self, pieces: Sequence[Piece]) -> Sequence[int | None]:
        """Return the row that each piece had: the same if their count is as it was, and else by identity."""
        if len(pieces) == len(self.gabarites.pieces):
            return range(len(pieces))
        by_identity = {id(piece): row for row, piece in enumerate(self.gabarites.pieces)}
        return [by_identity.get(id(piece)) for piece in pieces]

    def standing_in_for(self, collider: Gabarites) -> StandIn:
        """Return a stand-in that is drawn as this model, stretched to fill a collider that has no mesh."""
        return StandIn(
            path=self.path,
            name=self.name,
            gabarites=collider,
            mesh=self.mesh.without_wheels,
            source=self.source,
            stretch=stretch_between(self.gabarites.box, upright_box(collider)),
        )


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class Scenery(Loaded):
    """What `ModelLoader.load_scenery` gives: a static place, which collides by its triangles.

    It keeps its file's origin, and its `gabarites` are only the box that holds it.
    """

    options: LoadOptions
    from_file: Floats  # 4x4: from the file's coordinates to the scenery's own frame


def _piece_rows(model: Model, link: int = 0) -> list[tuple[Piece, str, bool, int]]:
    """Return each piece with its name, its lock and its link, which for a rigid model is this one."""
    rows = enumerate(zip(model.gabarites.pieces, model.given_names, model.piece_links or repeat(link)))
    return [(piece, name, row in model.locks, owner) for row, (piece, name, owner) in rows]


def _is_a_point(piece: Piece) -> bool:
    return isinstance(piece, Capsule) and not piece.radius and bool((piece.a == piece.b).all())


def upright_box(gabarites: Gabarites) -> Box:
    """Return the box on the standing frame's axes that holds the pieces."""
    return box_on(np.eye(3), *balls_of(gabarites.pieces))


def stretch_between(own: Box, wanted: Box) -> Floats:
    """Return the scale along each axis, and then the shift, that take one upright box to another: (2, 3)."""
    scale = np.maximum(wanted.size / np.maximum(own.size, _LEAST_STRETCH), _LEAST_STRETCH)
    return np.array([scale, wanted.center - own.center * scale])


def fit_in_words(model: Model) -> str:
    """Describe the model's pieces and how they came about, as in "2 boxes and 1 capsule, snug"."""
    counts = Counter(map(word_for, model.gabarites.pieces))
    *others, last = (counted(count, kind) for kind, count in sorted(counts.items()))
    pieces = f"{', '.join(others)} and {last}" if others else last
    fit = model.options.fit
    origin = "edited" if model.is_edited else "its own" if fit == OWN else fit
    return f"{pieces}, {origin}"


def piece_colour(row: int) -> Colour:
    """Return the sRGB colour that the piece in this row has in every view, page and export."""
    colours = _PIECE_COLOURS.split()
    return colour_of(np.array(list(bytes.fromhex(colours[row % len(colours)]))) / 255)


def word_for(piece: Piece) -> str:
    """Return what people call a piece: its kind, or "sphere" for a capsule whose ends coincide."""
    return "sphere" if isinstance(piece, Capsule) and (piece.a == piece.b).all() else kind_of(piece)


def unread_causes(model: Loaded, needs_mesh: bool = False) -> list[str]:
    """Return why the model's collider may be incomplete and, if its mesh is needed too, why that may be."""
    if not isinstance(model, Model):  # scenery collides by its mesh, and a stand-in never does
        return [part.cause for part in model.source.unread if part.is_drawn and isinstance(model, Scenery)]
    if not (model.source.unread or (model.own and model.own.unread)):
        return []
    is_own = model.own is not None
    is_fitted = not (is_own or model.is_edited)
    # A description none of whose collision shapes could be read falls back on the default fit.
    is_default = is_fitted and model.options.fits_like(LoadOptions().filled())
    fell_back = is_default and model.source.is_description and not model.source.collision_shapes
    wants_shapes = fell_back or (is_own and not model.options.collider)
    causes = [
        part.cause
        for part in model.source.unread
        if (part.collides and wants_shapes) or (part.is_drawn and (is_fitted or needs_mesh))
    ]
    if model.own:
        causes += model.own.unread
    return list(dict.fromkeys(causes))


def require_whole(shapes: Iterable[object], needs_mesh: bool = False) -> None:
    """Raise if any of these is a model whose collider, or whose mesh if that is needed, is incomplete."""
    for shape in shapes:
        if isinstance(shape, Loaded) and (causes := unread_causes(shape, needs_mesh)):
            more = f"; and {len(causes) - _MOST_NAMED} more" if len(causes) > _MOST_NAMED else ""
            listed = "; ".join(causes[:_MOST_NAMED])
            raise GabaritesError(plain(f"{shape.path}: no result, as part of it is missing: {listed}{more}"))
