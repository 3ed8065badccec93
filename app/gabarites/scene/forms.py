"""The forms in which a shape can collide or be drawn: its pieces, its triangles or its convex hull."""

from collections.abc import Sequence
from enum import Enum, auto
from typing import TypeVar
from weakref import WeakKeyDictionary

import numpy as np

from gabarites.errors import GabaritesError
from gabarites.formats.material import Material
from gabarites.geometry.checks import switch
from gabarites.geometry.gabarites import Gabarites
from gabarites.geometry.pieces import Piece
from gabarites.geometry.surfaces import surface_of
from gabarites.loading.draw_jobs import DrawJob, DrawnMesh
from gabarites.loading.model import Loaded, Model, Scenery, StandIn
from gabarites.vehicle.joints import Joint

ShapeSource = Loaded | Gabarites
Item = TypeVar("Item")

_BARE_MATERIAL = Material("paint", base_colour=(0.13, 0.2, 0.33), specular=0.2)
_SEGMENTS_ROUND_A_CAPSULE = 20

_bare_meshes: WeakKeyDictionary[Gabarites, DrawnMesh] = WeakKeyDictionary()


class Form(Enum):
    """What stands for a model in a query. `form_taken` has the exceptions."""

    DRAWN = auto()  # its pieces, for drawing: no BVH is built and no kernel is loaded
    PIECES = auto()
    MESH = auto()
    HULL = auto()  # the convex hull of its mesh


def check_shape(shape: object, needed_by: str) -> None:
    """Raise an error unless the shape is a model or gabarites."""
    if not isinstance(shape, Loaded | Gabarites):
        raise GabaritesError(f"{needed_by} needs a Model or Gabarites, not {type(shape).__name__}")


def form_for(exact: bool) -> Form:
    """Return the form that a query's `exact` argument asks for."""
    return Form.MESH if switch("exact", exact) else Form.PIECES


def form_taken(source: ShapeSource, form: Form) -> Form:
    """Return the form that a shape takes when its scene is asked for `form`.

    Bare gabarites and stand-ins have only their pieces, and scenery always collides by its triangles.
    """
    if form is Form.DRAWN or isinstance(source, Gabarites | StandIn):
        return Form.PIECES
    return Form.MESH if isinstance(source, Scenery) else form


def gabarites_of(source: ShapeSource) -> Gabarites:
    """Return a model's gabarites, or bare gabarites themselves."""
    return source if isinstance(source, Gabarites) else source.gabarites


def joints_of(source: ShapeSource) -> tuple[Joint, ...]:
    """Return a model's joints. Any other shape has none."""
    return source.joints if isinstance(source, Model) else ()


def link_shapes(source: ShapeSource) -> tuple[ShapeSource, ...]:
    """Return the rigid shapes that a shape moves as: its links, or else itself alone."""
    return tuple(link.model for link in source.links) if isinstance(source, Model) else (source,)


def body_shapes_of(sources: Sequence[ShapeSource]) -> list[ShapeSource]:
    """Return the rigid shapes that these shapes move as: the root of each, and then all the other links."""
    return roots_first([link_shapes(source) for source in sources])


def roots_first(links: Sequence[Sequence[Item]]) -> list[Item]:
    """Return what is given for each link of each shape, in the order of `body_shapes_of`."""
    return [each[0] for each in links] + [link for each in links for link in each[1:]]


def piece_rows_of(source: ShapeSource) -> list[list[int]]:
    """Return, for each link of a shape, which of the shape's pieces it has."""
    if not (isinstance(source, Model) and source.joints):
        return [list(range(len(gabarites_of(source).pieces)))]
    return [np.flatnonzero(np.equal(source.piece_links, link)).tolist() for link in range(len(source.links))]


def mesh_of(source: ShapeSource) -> DrawnMesh:
    """Return a model's mesh, or the surface of bare gabarites. It is the same object each time."""
    if not isinstance(source, Gabarites):
        return source.mesh
    if source not in _bare_meshes:
        _bare_meshes[source] = DrawnMesh(tuple(job_of(piece, _BARE_MATERIAL) for piece in source.pieces))
    return _bare_meshes[source]


def job_of(piece: Piece, material: Material) -> DrawJob:
    """Return a draw job of a piece's surface."""
    vertices, normals, faces = surface_of(piece, _SEGMENTS_ROUND_A_CAPSULE)
    return DrawJob(
        material, vertices, normals.astype(np.float32), None, None, faces.astype(np.int32), fitted=True
    )
