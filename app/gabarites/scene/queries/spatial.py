"""Checks the questions that a scene is asked, and puts them to the kernels."""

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
from gabarites.scene.forms import ShapeSource, form_for, shapes_of
from gabarites.scene.queries.results import Closest, Found, RayHit
from gabarites.scene.state import SceneState
from gabarites.scene.store import Store


def checked_shape(shape: object, needed_by: str) -> None:
    if not isinstance(shape, Model | Gabarites):
        raise GabaritesError(f"{needed_by} needs a Model or Gabarites, not {type(shape).__name__}")


def closest_of(store: Store, i: int, j: int, exact: bool) -> Closest:
    distance, normal, on_first, a, b, pieces = closest_approach(
        store.shapes_in(form_for(exact)), store.bodies, i, j
    )
    if distance == math.inf:  # scenery that is all ground
        points = store["positions"][[i, j, i, j]]
    else:
        distance = max(distance, a + b) if exact else distance
        points = on_first + np.outer([0, distance, a, distance - b], normal)
    return Closest(
        distance - (a + b), distance, (a, b), points[:2], points[2:], np.array(normal), np.array(pieces)
    )


def first_hit(
    state: SceneState, origin: ArrayLike, direction: ArrayLike, reach: float, skipped: int, exact: bool
) -> RayHit | None:
    origin, direction, reach = finite("origin", origin, 3), _unit("direction", direction, 3), _reach(reach)
    shapes, bodies = state.store.shapes_in(form_for(exact)), state.store.bodies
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
    checked_shape(shape, "a trial pose")
    positions = finite("positions", _rows("positions", positions, 3), None, 3)
    rotations = (
        np.tile((0.0, 0, 0, 1), (len(positions), 1))
        if rotations is None
        else _rows("rotations", rotations, 4)
    )
    rotations, reach = unit_quaternions("rotations", rotations, len(positions), 4), _reach(reach)
    shapes = shapes_of([*store.sources, shape], form_for(exact))
    return Found(*clearances(shapes, store.bodies, rows, reach, len(shapes.rows) - 1, positions, rotations))


def nearest_along_rays(
    store: Store, origins: ArrayLike, directions: ArrayLike, reach: float, rows: Ints, exact: bool
) -> Found:
    """One origin or one direction serves for all."""
    starts = finite("origins", _rows("origins", origins, 3), None, 3)
    ways = _unit("directions", _rows("directions", directions, 3), None, 3)
    if len(starts) != len(ways) and 1 not in (len(starts), len(ways)):
        raise GabaritesError(f"there are {len(starts)} origins for {len(ways)} directions")
    starts, ways = (np.array(each, order="C") for each in np.broadcast_arrays(starts, ways))
    return Found(*ray_hits(store.shapes_in(form_for(exact)), store.bodies, rows, _reach(reach), starts, ways))


def _rows(name: str, value: ArrayLike, width: int) -> Floats:
    """An empty list is no rows, and a bare vector is one."""
    array = numbers(name, value)
    return array.reshape(-1, width) if array.shape in ((0,), (width,)) else array


def _unit(name: str, value: ArrayLike, *shape: int | None) -> Floats:
    vectors = finite(name, value, *shape)
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    if not lengths.all():
        raise GabaritesError(f"{name}{f'[{lengths.argmin()}]' * (vectors.ndim > 1)} must not be zero")
    return vectors / lengths


def _reach(metres: float) -> float:
    return math.inf if shaped("max_distance", metres) == math.inf else amount("max_distance", metres)
