"""Builds and caches the tables through which the kernels see a scene's shapes."""

from collections.abc import Sequence
from weakref import WeakKeyDictionary

from gabarites.collision.table_building import RunningGear, joined_tables, mesh_tables, tables_of, with_gear
from gabarites.collision.tables import Shapes
from gabarites.geometry.gabarites import Gabarites
from gabarites.kernels.registry import prepare
from gabarites.loading.draw_jobs import DrawnMesh
from gabarites.loading.model import Loaded, Scenery
from gabarites.scene.forms import (
    Form,
    ShapeSource,
    body_shapes_of,
    form_taken,
    joints_of,
    link_shapes,
    mesh_of,
    roots_first,
)
from gabarites.scene.kernel_groups import contents_of, groups_for_shapes
from gabarites.scene.storage.rigging import chassis_of
from gabarites.vehicle.wheels import steering_of, supports_of

# Pieces are cached by their source. The other forms are cached by the mesh, which outlasts a refit.
_cache: dict[Form, WeakKeyDictionary[ShapeSource | DrawnMesh, Shapes]] = {
    form: WeakKeyDictionary() for form in (Form.PIECES, Form.MESH, Form.HULL)
}


def shapes_of(sources: Sequence[ShapeSource], form: Form) -> Shapes:
    """Return the joined tables of rigid shapes, and load the kernels that their kinds need."""
    return shapes_of_bodies([], form, sources)


def shapes_of_bodies(sources: Sequence[ShapeSource], form: Form, rigid: Sequence[ShapeSource] = ()) -> Shapes:
    """Return the joined tables of subjects' shapes link by link, and load the kernels that their kinds need.

    After them come those of the `rigid` shapes, whose joints stay at rest.
    """
    if form is not Form.DRAWN:
        prepare(*groups_for_shapes(contents_of([*body_shapes_of(sources), *rigid], form)))
    wholes = [_cached_tables(source, form_taken(source, form)) for source in rigid]
    return joined_tables(each_shape_of(sources, form) + wholes)


def each_shape_of(sources: Sequence[ShapeSource], form: Form) -> list[Shapes]:
    """Return the tables of each of `body_shapes_of` these shapes, yet to be joined."""
    return roots_first([_tables_of_links(source, form) for source in sources])


def _tables_of_links(source: ShapeSource, form: Form) -> list[Shapes]:
    """Return the tables of each link of a shape. A link stands on the wheels of its chassis."""
    tables = [_cached_tables(link, form_taken(link, form)) for link in link_shapes(source)]
    if isinstance(source, Gabarites) or not joints_of(source):
        return tables
    geared = []
    for each, link, wheels in zip(tables, link_shapes(source), chassis_of(source).wheels):
        steering = steering_of(wheels, mesh_of(link).size[2])
        gear = RunningGear(supports_of(wheels, source.mesh.size), steering.pivot, steering.wheelbase)
        geared.append(with_gear(each, gear))
    return geared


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
