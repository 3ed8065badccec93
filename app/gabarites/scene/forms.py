"""A shape's tables, in each of the forms in which it can collide. Each is made when it is first needed."""

from collections.abc import Iterable, Sequence
from enum import Enum, auto
from weakref import WeakKeyDictionary

import numpy as np

from gabarites.collision.tables import Shapes, joined_tables, mesh_tables, tables_of
from gabarites.collision.trees import Tree, tree_over
from gabarites.geometry.gabarites import Gabarites
from gabarites.geometry.surfaces import hull_around
from gabarites.kernels.registry import Job, prepare
from gabarites.kernels.simd import LANES
from gabarites.loading.draw_jobs import DrawJob
from gabarites.loading.model import Model, is_place, joined

Source = Model | Gabarites


class Form(Enum):
    """Of a model.

    Bare gabarites are always their pieces, and scenery is its triangles in all but the first.
    """

    DRAWN = auto()  # its pieces, with no tree built and nothing compiled
    PIECES = auto()
    MESH = auto()
    HULL = auto()  # the convex hull of its mesh


# A mesh goes by its first draw job, which outlasts a refit. A tree is kept for as long as its address is.
_tables: dict[Form, WeakKeyDictionary[Source | DrawJob, Shapes]] = {
    form: WeakKeyDictionary() for form in Form
}
_trees: WeakKeyDictionary[DrawJob, Tree] = WeakKeyDictionary()


def gabarites_of(source: Source) -> Gabarites:
    return source if isinstance(source, Gabarites) else source.gabarites


def form_for(exact: bool) -> Form:
    return Form.MESH if exact else Form.PIECES


def mesh_tree(model: Model) -> Tree:
    if model.draw_jobs[0] not in _trees:
        triangles = np.concatenate([job.vertices[job.faces] for job in model.draw_jobs])
        _trees.setdefault(
            model.draw_jobs[0], tree_over(triangles, LANES)
        )  # another thread may have been first
    return _trees[model.draw_jobs[0]]


def _shelf(source: Source, form: Form) -> tuple[Form, Source | DrawJob]:
    if form is Form.DRAWN or isinstance(source, Gabarites) or (form is Form.PIECES and not is_place(source)):
        return Form.DRAWN, source
    return Form.MESH if is_place(source) else form, source.draw_jobs[0]


def _tables_for(source: Source, form: Form) -> Shapes:
    form, key = _shelf(source, form)
    if key not in _tables[form]:
        if form is Form.DRAWN or isinstance(source, Gabarites):
            tables = tables_of(gabarites_of(source), isinstance(source, Gabarites))
        elif form is Form.MESH:
            tables = mesh_tables(mesh_tree(source), is_place(source))
        else:
            tables = tables_of(Gabarites.from_pieces([hull_around(joined(source.draw_jobs)[0])]), False)
        _tables[form][key] = tables
    return _tables[form][key]


def _jobs_for(sources: Iterable[Source], form: Form) -> set[Job]:
    """The optional kernels that these shapes need in this form."""
    jobs = set()
    for source in () if form is Form.DRAWN else sources:
        pieces, shelf = gabarites_of(source), _shelf(source, form)[0]
        jobs |= {Job.SOLIDS} if shelf is not Form.DRAWN or len(pieces.array) < len(pieces.pieces) else set()
        jobs |= {Job.MESHES} if shelf is Form.MESH else set()
    return jobs


def shapes_of(sources: Sequence[Source], form: Form) -> Shapes:
    """Their tables, once the kernels that their kinds need have been brought in."""
    prepare(*_jobs_for(sources, form))
    return joined_tables([_tables_for(source, form) for source in sources])
