"""Builds and caches the tables through which the kernels see a scene's shapes."""

from collections.abc import Sequence
from weakref import WeakKeyDictionary

from gabarites.collision.table_building import RunningGear, joined_tables, mesh_tables, tables_of
from gabarites.collision.tables import Shapes
from gabarites.geometry.gabarites import Gabarites
from gabarites.kernels.registry import prepare
from gabarites.loading.draw_jobs import DrawnMesh
from gabarites.loading.model import Loaded, Scenery
from gabarites.scene.forms import Form, ShapeSource, form_taken, mesh_of
from gabarites.scene.kernel_groups import contents_of, groups_for_shapes

# Pieces are cached by their source. The other forms are cached by the mesh, which outlasts a refit.
_cache: dict[Form, WeakKeyDictionary[ShapeSource | DrawnMesh, Shapes]] = {
    form: WeakKeyDictionary() for form in (Form.PIECES, Form.MESH, Form.HULL)
}


def shapes_of(sources: Sequence[ShapeSource], form: Form) -> Shapes:
    """Return the joined tables of these shapes, and load the kernels that their kinds need."""
    if form is not Form.DRAWN:
        prepare(*groups_for_shapes(contents_of(sources, form)))
    return joined_tables(each_shape_of(sources, form))


def each_shape_of(sources: Sequence[ShapeSource], form: Form) -> list[Shapes]:
    """Return the tables of each of these shapes, yet to be joined."""
    return [_cached_tables(source, form_taken(source, form)) for source in sources]


def _cached_tables(source: ShapeSource, form: Form) -> Shapes:
    """Return the tables of one shape, which are built on first use."""
    key = source if form is Form.PIECES else mesh_of(source)
    if key not in _cache[form]:
        _cache[form][key] = _build_tables(source, form)
    return _cache[form][key]


def _build_tables(source: ShapeSource, form: Form) -> Shapes:
    if isinstance(source, Gabarites):
        return tables_of(source, None)
    gear = None if isinstance(source, Scenery) else running_gear_of(source)
    if form is Form.MESH:
        return mesh_tables(source.mesh.bvh, gear)
    return tables_of(source.mesh.hull if form is Form.HULL else source.gabarites, gear)


def running_gear_of(model: Loaded) -> RunningGear:
    """Return what the tables need to stand a vehicle on a floor, and to drive it."""
    return RunningGear(model.supports, model.steering.pivot, model.steering.wheelbase)
