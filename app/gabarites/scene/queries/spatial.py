"""Checks the arguments of distance and ray queries, and passes them to the kernels."""

import math

import numpy as np
from numpy.typing import ArrayLike

from gabarites.collision.queries.batches import clearances, ray_hits
from gabarites.collision.queries.contacts import closest_approach, world_axes
from gabarites.collision.queries.rays import cast_ray
from gabarites.errors import GabaritesError
from gabarites.geometry.checks import amount, finite, numbers, shaped, unit_quaternions
from gabarites.geometry.gabarites import Gabarites
from gabarites.kernels.types import Floats, Ints
from gabarites.loading.model import Model
from gabarites.scene.forms import ShapeSource, form_for
from gabarites.scene.queries.results import Closest, Found, RayHit
from gabarites.scene.storage.shape_tables import shapes_of
from gabarites.scene.storage.state import SceneState
from gabarites.scene.storage.store import Store


def checked_shape(shape: object, needed_by: str) -> None:
    """Raise an error unless the shape is a model or gabarites."""
    if not isinstance(shape, Model | Gabarites):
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
    if distance == math.inf:  # scenery that is all ground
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
    state: SceneState, origin: ArrayLike, direction: ArrayLike, reach: float, skipped: int, exact: bool
) -> RayHit | None:
    """Return the first subject within reach on a ray, or None. `skipped` is a row to leave out, or -1."""
    origin = finite("origin", origin, 3)
    direction = _unit("direction", direction, 3)
    reach = _reach(reach)
    shapes = state.store.shapes_in(form_for(exact))
    bodies = state.store.bodies
    row, distance, normal = cast_ray(
        shapes, bodies, world_axes(shapes, bodies), tuple(origin), tuple(direction), skipped
    )
    if row < 0 or distance > reach:
        return None
    return RayHit(state.handles[row], distance, origin + distance * direction, np.array(normal))


def nearest_to_poses(
    store: Store,
    shape: ShapeSource,
    positions: ArrayLike,
    rotations: ArrayLike | None,
    reach: float,
    rows: Ints,
    exact: bool,
) -> Found:
    """Return the nearest of the subjects in `rows` to a shape at each of many poses."""
    checked_shape(shape, "a trial pose")
    positions, rotations = checked_poses(positions, rotations)
    reach = _reach(reach)
    shapes = shapes_of([*store.sources, shape], form_for(exact))
    return Found(*clearances(shapes, store.bodies, rows, reach, len(shapes.rows) - 1, positions, rotations))


def nearest_along_rays(
    store: Store, origins: ArrayLike, directions: ArrayLike, reach: float, rows: Ints, exact: bool
) -> Found:
    """Return the first of the subjects in `rows` on each ray. One origin or direction can serve for all."""
    starts = finite("origins", _rows("origins", origins, 3), None, 3)
    ways = _unit("directions", _rows("directions", directions, 3), None, 3)
    if len(starts) != len(ways) and 1 not in (len(starts), len(ways)):
        raise GabaritesError(f"there are {len(starts)} origins for {len(ways)} directions")
    starts, ways = (np.array(each, order="C") for each in np.broadcast_arrays(starts, ways))
    return Found(*ray_hits(store.shapes_in(form_for(exact)), store.bodies, rows, _reach(reach), starts, ways))


def _rows(name: str, value: ArrayLike, width: int) -> Floats:
    """Return the value as rows of this width, where an empty list is no rows and a bare vector is one."""
    array = numbers(name, value)
    return array.reshape(-1, width) if array.shape in ((0,), (width,)) else array


def _unit(name: str, value: ArrayLike, *shape: int | None) -> Floats:
    """Return the value as unit vectors in an array of this shape."""
    vectors = finite(name, value, *shape)
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    if not lengths.all():
        which = f"{name}[{lengths.argmin()}]" if vectors.ndim > 1 else name
        raise GabaritesError(f"{which} must not be zero")
    return vectors / lengths


def _reach(metres: float) -> float:
    """Return a checked `max_distance`, which may be infinite."""
    return math.inf if shaped("max_distance", metres) == math.inf else amount("max_distance", metres)
