"""The forms in which a shape can collide or be drawn: its pieces, its triangles or its convex hull."""

from enum import Enum, auto
from weakref import WeakKeyDictionary

import numpy as np

from gabarites.errors import GabaritesError
from gabarites.formats.material import Material
from gabarites.geometry.checks import switch
from gabarites.geometry.gabarites import Gabarites
from gabarites.geometry.pieces import Piece
from gabarites.geometry.surfaces import surface_of
from gabarites.loading.draw_jobs import DrawJob, DrawnMesh
from gabarites.loading.model import Loaded, Scenery, StandIn

ShapeSource = Loaded | Gabarites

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
