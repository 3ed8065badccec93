"""Checks the arguments of distance, ray and sweep queries, and passes them to the kernels."""

import math

import numpy as np
from numpy.typing import ArrayLike

from gabarites.collision.queries.batches import Obstacles, Poses, clearances, nearest_points, ray_hits
from gabarites.collision.queries.contacts import closest_approach
from gabarites.collision.sweeps.paths import sweep_path
from gabarites.collision.tables import Bodies
from gabarites.errors import GabaritesError
from gabarites.geometry.checks import amount, finite, numbers, shaped, unit_quaternions
from gabarites.geometry.gabarites import Gabarites
from gabarites.kernels.registry import prepare
from gabarites.kernels.types import Floats, Mask
from gabarites.loading.model import Loaded
from gabarites.scene.forms import Form, ShapeSource, form_for
from gabarites.scene.kernel_groups import groups_for_sweeping
from gabarites.scene.queries.results import Closest, Found, RayHit, Swept
from gabarites.scene.storage.state import SceneState
from gabarites.scene.storage.store import Store


def checked_shape(shape: object, needed_by: str) -> None:
    """Raise an error unless the shape is a model or gabarites."""
    if not isinstance(shape, Loaded | Gabarites):
        raise GabaritesError(f"{needed_by} needs a Model or Gabarites, not {type(shape).__name__}")


def checked_poses(positions: ArrayLike, rotations: ArrayLike | None) -> tuple[Floats, Floats]:
    """Return (N, 3) positions and (N, 4) unit quaternions, which are the identity if none are given."""
    positions = finite("positions", _rows("positions", positions, 3), None, 3)
    if rotations is None:
        rotations = np.tile((0.0, 0, 0, 1), (len(positions), 1))
    return positions, unit_quaternions("rotations", _rows("rotations", rotations, 4), len(positions), 4)


def closest_of(store: Store, i: int, j: int, exact: bool) -> Closest:
    """Return the closest approach of the subjects in two rows."""
    shapes = store.shapes_in(form_for(exact))
    distance, normal, on_first, radius_i, radius_j, pieces = closest_approach(shapes, store.bodies, i, j)
    if distance == math.inf:  # scenery that is all floor
        points = store["positions"][[i, j, i, j]]
    else:
        if exact:  # meshes have no inside, and so no depth
            distance = max(distance, radius_i + radius_j)
        points = on_first + np.outer([0, distance, radius_i, distance - radius_j], normal)
    return Closest(
        clearance=distance - (radius_i + radius_j),
        axis_distance=distance,
        radii=(radius_i, radius_j),
        axis_points=points[:2],
        points=points[2:],
        normal=np.array(normal),
        pieces=np.array(pieces),
    )


def first_hit(
    state: SceneState, origin: ArrayLike, direction: ArrayLike, reach: float, is_skipped: Mask, exact: bool
) -> RayHit | None:
    """Return the first subject within reach on a ray, or None."""
    origins = finite("origin", origin, 3)[None]
    directions = _directions("direction", direction, 3)[None]
    obstacles = _obstacles_in(state.store, form_for(exact), is_skipped)
    (distance,), (row,), (point,), (normal,) = ray_hits(obstacles, origins, directions, _reach(reach))
    return None if row < 0 else RayHit(state.handles[row], float(distance), point, normal)


def nearest_along_rays(
    store: Store, origins: ArrayLike, directions: ArrayLike, reach: float, is_skipped: Mask, exact: bool
) -> Found:
    """Return the first subject on each ray. One origin or one direction can serve for all."""
    origins = finite("origins", _rows("origins", origins, 3), None, 3)
    directions = _directions("directions", _rows("directions", directions, 3), None, 3)
    if len(origins) != len(directions):
        if len(origins) == 1:
            origins = origins.repeat(len(directions), axis=0)
        elif len(directions) == 1:
            directions = directions.repeat(len(origins), axis=0)
        else:
            raise GabaritesError(f"there are {len(origins)} origins for {len(directions)} directions")
    obstacles = _obstacles_in(store, form_for(exact), is_skipped)
    distances, rows, points, normals = ray_hits(obstacles, origins, directions, _reach(reach))
    return Found(distances, rows, lambda: (points, normals))


def nearest_to_poses(
    store: Store,
    shape: ShapeSource,
    positions: ArrayLike,
    rotations: ArrayLike | None,
    reach: float,
    is_skipped: Mask,
    exact: bool,
) -> Found:
    """Return the nearest subject to a shape at each of many poses."""
    checked_shape(shape, "a trial pose")
    poses = Poses(*checked_poses(positions, rotations))
    reach = _reach(reach)
    shapes, index = store.shapes_with(shape, form_for(exact))
    obstacles = _obstacles_in(store, form_for(exact), is_skipped)._replace(shapes=shapes)
    distances, rows = clearances(obstacles, index, poses, reach)

    # The points are found later, if at all, and by then the scene and the caller's arrays may have changed.
    is_found = rows >= 0
    kept = Poses(*(column.compress(is_found, axis=0) for column in poses))
    kept_gaps = distances[is_found]
    subjects = Bodies._make(column.take(rows[is_found], axis=0) for column in store.bodies)

    def find_surfaces(_: object = (store.sources, shape)) -> tuple[Floats, Floats]:
        """Return the points and normals. The default argument keeps the BVHs of `shapes` alive."""
        points, normals = np.full((2, len(is_found), 3), np.nan)
        points[is_found], normals[is_found] = nearest_points(shapes, subjects, index, kept, kept_gaps)
        return points, normals

    return Found(distances, rows, find_surfaces)


def _obstacles_in(store: Store, form: Form, is_skipped: Mask) -> Obstacles:
    """Return a store's subjects as the batch kernels take them."""
    return Obstacles(store.shapes_in(form), store.bodies, store.tree_in(form), is_skipped)


def _rows(name: str, value: ArrayLike, width: int) -> Floats:
    """Return the value as rows of this width, where an empty list is no rows and a bare vector is one."""
    array = numbers(name, value)
    return array.reshape(-1, width) if array.shape in ((0,), (width,)) else array


def _directions(name: str, value: ArrayLike, *shape: int | None) -> Floats:
    """Return the value as vectors in an array of this shape, none of which is zero."""
    vectors = finite(name, value, *shape)
    squares = np.einsum("...k,...k", vectors, vectors)
    if not squares.all():
        which = f"{name}[{squares.argmin()}]" if vectors.ndim > 1 else name
        raise GabaritesError(f"{which} must not be zero")
    return vectors


def _reach(metres: float) -> float:
    """Return a checked `max_distance`, which may be infinite."""
    return math.inf if shaped("max_distance", metres) == math.inf else amount("max_distance", metres)


def nearest_on_path(
    store: Store,
    shape: ShapeSource,
    positions: ArrayLike,
    rotations: ArrayLike | None,
    is_skipped: Mask,
    exact: bool,
) -> Swept:
    """Return the least gap or the first touch between the subjects and a shape that moves along a path."""
    checked_shape(shape, "a sweep")
    poses = Poses(*checked_poses(positions, rotations))
    if not len(poses.positions):
        raise GabaritesError("a sweep needs a path of at least one pose")
    form = form_for(exact)
    shapes, index = store.shapes_with(shape, form)
    prepare(*groups_for_sweeping(shapes))
    obstacles = _obstacles_in(store, form, is_skipped)._replace(shapes=shapes)
    return Swept(*sweep_path(obstacles, index, poses))
