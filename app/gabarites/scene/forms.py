"""A shape's tables, in each of the forms in which it can collide. Each is made when it is first needed."""

from collections.abc import Iterable, Sequence
from enum import Enum, auto
from weakref import WeakKeyDictionary

import numpy as np

from gabarites.collision.bvh.build import BVH, build_bvh
from gabarites.collision.tables import Shapes, joined_tables, mesh_tables, tables_of
from gabarites.formats.material import Material
from gabarites.geometry.gabarites import Gabarites
from gabarites.geometry.pieces import Piece
from gabarites.geometry.surfaces import hull_around, surface_of
from gabarites.kernels.registry import KernelGroup, prepare
from gabarites.kernels.simd import LANES
from gabarites.loading.draw_jobs import DrawJob, DrawnMesh, joined
from gabarites.loading.model import Model, is_scenery

ShapeSource = Model | Gabarites


class Form(Enum):
    """Of a model.

    Bare gabarites are always their pieces, and scenery is its triangles in all but the first.
    """

    DRAWN = auto()  # its pieces, with no tree built and nothing compiled
    PIECES = auto()
    MESH = auto()
    HULL = auto()  # the convex hull of its mesh


# A mesh goes by its first draw job, which outlasts a refit. A tree is kept for as long as its address is.
_tables: dict[Form, WeakKeyDictionary[ShapeSource | DrawnMesh, Shapes]] = {
    form: WeakKeyDictionary() for form in Form
}
_trees: WeakKeyDictionary[DrawnMesh, BVH] = WeakKeyDictionary()


def gabarites_of(source: ShapeSource) -> Gabarites:
    return source if isinstance(source, Gabarites) else source.gabarites


def form_for(exact: bool) -> Form:
    return Form.MESH if exact else Form.PIECES


def mesh_bvh(model: Model) -> BVH:
    if model._info.mesh not in _trees:
        triangles = np.concatenate([job.vertices[job.faces] for job in model.draw_jobs])
        _trees.setdefault(model._info.mesh, build_bvh(triangles, LANES))  # another thread may have been first
    return _trees[model._info.mesh]


def _shelf(source: ShapeSource, form: Form) -> tuple[Form, ShapeSource | DrawnMesh]:
    if (
        form is Form.DRAWN
        or isinstance(source, Gabarites)
        or (form is Form.PIECES and not is_scenery(source))
    ):
        return Form.DRAWN, source
    return Form.MESH if is_scenery(source) else form, source._info.mesh


def _tables_for(source: ShapeSource, form: Form) -> Shapes:
    form, key = _shelf(source, form)
    if key not in _tables[form]:
        if form is Form.DRAWN or isinstance(source, Gabarites):
            tables = tables_of(gabarites_of(source), isinstance(source, Gabarites))
        elif form is Form.MESH:
            tables = mesh_tables(mesh_bvh(source), is_scenery(source))
        else:
            tables = tables_of(Gabarites.from_pieces([hull_around(joined(source.draw_jobs)[0])]), False)
        _tables[form][key] = tables
    return _tables[form][key]


def _jobs_for(sources: Iterable[ShapeSource], form: Form) -> set[KernelGroup]:
    """The optional kernels that these shapes need in this form."""
    jobs = set()
    for source in () if form is Form.DRAWN else sources:
        pieces, shelf = gabarites_of(source), _shelf(source, form)[0]
        jobs |= (
            {KernelGroup.SOLIDS}
            if shelf is not Form.DRAWN or len(pieces.array) < len(pieces.pieces)
            else set()
        )
        jobs |= {KernelGroup.MESHES} if shelf is Form.MESH else set()
    return jobs


def shapes_of(sources: Sequence[ShapeSource], form: Form) -> Shapes:
    """Their tables, once the kernels that their kinds need have been brought in."""
    prepare(*_jobs_for(sources, form))
    return joined_tables([_tables_for(source, form) for source in sources])


_PLAIN = Material("paint", base_colour=(0.13, 0.2, 0.33), specular=0.2)


_surfaces: WeakKeyDictionary[Gabarites, DrawnMesh] = WeakKeyDictionary()


def mesh_of(source: ShapeSource) -> DrawnMesh:
    """Return a model's mesh, or the surface of bare gabarites. It is the same object each time."""
    if not isinstance(source, Gabarites):
        return source._info.mesh
    if source not in _surfaces:
        _surfaces[source] = DrawnMesh(tuple(job_of(piece, _PLAIN) for piece in source.pieces))
    return _surfaces[source]


def job_of(piece: Piece, material: Material) -> DrawJob:
    vertices, normals, faces = surface_of(piece, 20)
    return DrawJob(
        material, vertices, normals.astype(np.float32), None, None, faces.astype(np.int32), fitted=True
    )
