"""Checks the arguments of distance, ray and sweep queries, and passes them to the kernels."""

import math
from itertools import product
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from gabarites.collision.narrow_phase.contact import Contact
from gabarites.collision.queries.batches import (
    Obstacles,
    Poses,
    clearances,
    collide_in_plan,
    collisions,
    nearest_points,
    ray_hits,
)
from gabarites.collision.queries.contacts import closest_approach
from gabarites.collision.sweeps.paths import sweep_path
from gabarites.collision.tables import Bodies, Shapes
from gabarites.errors import GabaritesError
from gabarites.geometry.checks import amount, finite, numbers, unit_quaternions
from gabarites.geometry.gabarites import Gabarites
from gabarites.geometry.transforms import yaw_rotations
from gabarites.kernels.registry import prepare, unnamed
from gabarites.kernels.types import Floats, Mask
from gabarites.scene.contacts import pieces_of_subjects
from gabarites.scene.forms import Form, ShapeSource, check_shape, form_for
from gabarites.scene.kernel_groups import groups_for_sweeping
from gabarites.scene.queries.results import Closest, Found, RayHit, Swept
from gabarites.scene.storage.state import SceneState
from gabarites.scene.storage.store import Store

_UNTURNED = np.array([[0.0, 0, 0, 1]])
_MOST_UNSHARED = 2000  # poses: a larger batch is worth sharing among threads


def checked_poses(positions: ArrayLike, rotations: ArrayLike | None) -> tuple[Floats, Floats]:
    """Return (N, 3) positions and (N, 4) unit quaternions, which are the identity if none are given."""
    positions = finite("positions", _rows("positions", positions, 3), None, 3)
    if rotations is None:
        return positions, _UNTURNED.repeat(len(positions), axis=0)
    return positions, unit_quaternions("rotations", _rows("rotations", rotations, 4), len(positions), 4)


def zero_heading(shape: ShapeSource) -> float:
    """Return a shape's yaw, in radians, at a heading of 0: that points along x, and a car faces +Z."""
    return 0.0 if isinstance(shape, Gabarites) and shape.is_in_plan else math.pi / 2


def poses_in_plan(plan: ArrayLike, zero: ArrayLike, count: int | None = None) -> Poses:
    """Return the poses of (N, 3) rows of x, y and heading in radians. `zero` is the yaw at a heading of 0."""
    x, y, headings = finite("plan", _rows("plan", plan, 3), count, 3).T
    positions = np.zeros((len(x), 3))
    positions[:, 0] = x
    positions[:, 2] -= y
    return Poses(positions, yaw_rotations(np.degrees(headings + zero)))


def points_in_plan(points: Floats) -> Floats:
    """Return points or directions as a plan's x and y, and their height."""
    return points[..., [0, 2, 1]] * (1, -1, 1)


def poses_given(
    shape: ShapeSource, positions: ArrayLike | None, rotations: ArrayLike | None, plan: ArrayLike | None
) -> Poses:
    """Return the poses of a query, which are given in space or in plan."""
    check_one_way(positions, rotations, plan)
    if plan is not None:
        return poses_in_plan(plan, zero_heading(shape))
    assert positions is not None
    return Poses(*checked_poses(positions, rotations))


def check_one_way(positions: object, rotations: object, plan: object) -> None:
    """Raise an error unless poses are given either in space or in plan."""
    if (positions is None) == (plan is None) or (plan is not None and rotations is not None):
        raise GabaritesError("give either positions, or plan= with rows of x, y and heading")


def collides(
    store: Store,
    shape: ShapeSource,
    positions: ArrayLike | None,
    rotations: ArrayLike | None,
    plan: ArrayLike | None,
    is_skipped: Mask,
    exact: bool,
) -> Mask:
    """Return whether a shape touches any subject at each pose."""
    shapes, index, trees = store.trial_of(shape, exact)
    bodies = store.bodies
    if store.has_joints:
        is_skipped = store.and_ghosts(is_skipped, exact)
    tree = trees.tree_over(bodies)
    is_only_plan = positions is None and rotations is None
    if is_only_plan and isinstance(plan, np.ndarray) and plan.ndim == 2 and len(plan) < _MOST_UNSHARED:
        hits = np.empty(len(plan), bool)
        arguments: tuple[Any, ...] = *shapes, *bodies, *tree, is_skipped, index, zero_heading(shape), plan
        try:
            if collide_in_plan(*arguments, hits):  # type: ignore[call-arg]
                return hits
        except TypeError:
            pass  # anything but a good float64 array is converted below, or its fault is named
    poses = poses_given(shape, positions, rotations, plan)
    return collisions(Obstacles(shapes, bodies, tree, is_skipped), index, poses)


def closest_of(store: Store, i: int, j: int, exact: bool) -> Closest:
    """Return the closest approach of the subjects in two rows."""
    shapes = store.shapes_in(form_for(exact))
    links = 0, 0
    if store.has_joints:
        contact, links = _closest_links(store, shapes, i, j, exact)
    else:
        contact = closest_approach(shapes, store.bodies, i, j)
    distance, normal, on_first, radius_i, radius_j, pieces = contact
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
        links=links,
    )


def _closest_links(
    store: Store, shapes: Shapes, i: int, j: int, exact: bool
) -> tuple[Contact, tuple[int, int]]:
    """Return the closest approach of any links of two subjects, and which links those are."""
    firsts, seconds = store.bodies_of(i), store.bodies_of(j)
    is_unseen = store.and_ghosts(store.nobody, exact)
    found = [
        (closest_approach(shapes, store.bodies, first, second), (a, b))
        for (a, first), (b, second) in product(enumerate(firsts), enumerate(seconds))
        if not (is_unseen[first] or is_unseen[second])
    ]
    contact, (a, b) = min(
        found, key=lambda each: each[0].distance - each[0].first_radius - each[0].second_radius
    )
    pieces = pieces_of_subjects(store, np.array([firsts[a], seconds[b]]), np.array(contact.pieces))
    return contact._replace(pieces=tuple(pieces.tolist())), (a, b)


def first_hit(
    state: SceneState, origin: ArrayLike, direction: ArrayLike, reach: float, is_skipped: Mask, exact: bool
) -> RayHit | None:
    """Return the first subject within reach on a ray, or None."""
    origins = finite("origin", origin, 3)[None]
    directions = _directions("direction", direction, 3)[None]
    obstacles = _obstacles_in(state.store, form_for(exact), is_skipped)
    (distance,), (row,), (point,), (normal,) = ray_hits(obstacles, origins, directions, _reach(reach))
    if row < 0:
        return None
    rigging = state.store.rigging
    row, link = (rigging.owners[row], int(rigging.links[row])) if rigging else (row, 0)
    return RayHit(state.handles[row], float(distance), point, normal, link)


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
    return Found(distances, store.subjects_of(rows), lambda: (points, normals))


def nearest_to_poses(
    store: Store,
    shape: ShapeSource,
    poses: Poses,
    reach: float,
    is_skipped: Mask,
    exact: bool,
    is_in_plan: bool,
) -> Found:
    """Return the nearest subject to a shape at each of many poses."""
    shapes, index, trees = store.trial_of(shape, exact)
    obstacles = Obstacles(
        shapes, store.bodies, trees.tree_over(store.bodies), store.and_ghosts(is_skipped, exact)
    )
    distances, rows = clearances(obstacles, index, poses, _reach(reach))

    # The points are found later, if at all, and by then the scene and the caller's arrays may have changed.
    is_found = rows >= 0
    kept = Poses(poses.positions.compress(is_found, axis=0), poses.rotations.compress(is_found, axis=0))
    kept_gaps = distances[is_found]
    found = rows[is_found]
    subjects = Bodies._make([column.take(found, axis=0) for column in store.bodies])

    def find_surfaces(_: object = (store.sources, shape)) -> tuple[Floats, Floats]:
        """Return the points and normals. The default argument keeps the BVHs of `shapes` alive."""
        points, normals = np.full((2, len(is_found), 3), np.nan)
        points[is_found], normals[is_found] = nearest_points(shapes, subjects, index, kept, kept_gaps)
        return (points_in_plan(points), points_in_plan(normals)) if is_in_plan else (points, normals)

    return Found(distances, store.subjects_of(rows), find_surfaces)


def _obstacles_in(store: Store, form: Form, is_skipped: Mask) -> Obstacles:
    """Return a store's subjects as the batch kernels take them."""
    return Obstacles(
        store.shapes_in(form), store.bodies, store.trees_in(form).tree_over(store.bodies), is_skipped
    )


def _rows(name: str, value: ArrayLike, width: int) -> Floats:
    """Return the value as rows of this width, where an empty list is no rows and a bare vector is one."""
    array = numbers(name, value)
    return array.reshape(-1, width) if array.shape in ((0,), (width,)) else array


def _directions(name: str, value: ArrayLike, *shape: int | None) -> Floats:
    """Return the value as vectors in an array of this shape, none of which is zero."""
    vectors = finite(name, value, *shape)
    squares = np.vecdot(vectors, vectors)
    if np.count_nonzero(squares) < squares.size:
        which = f"{name}[{squares.argmin()}]" if vectors.ndim > 1 else name
        raise GabaritesError(f"{which} must not be zero")
    return vectors


def _reach(metres: float) -> float:
    """Return a checked `max_distance`, which may be infinite."""
    return math.inf if isinstance(metres, Real) and metres == math.inf else amount("max_distance", metres)


def nearest_on_path(store: Store, shape: ShapeSource, poses: Poses, is_skipped: Mask, exact: bool) -> Swept:
    """Return the least gap or the first touch between the subjects and a shape that moves along a path."""
    check_shape(shape, "a sweep")
    if not len(poses.positions):
        raise GabaritesError("a sweep needs a path of at least one pose")
    shapes, index, trees = store.trial_of(shape, exact)
    prepare(*groups_for_sweeping(shapes))
    obstacles = shapes, store.bodies, trees.tree_over(store.bodies), store.and_ghosts(is_skipped, exact)
    distance, at, row = sweep_path(unnamed(obstacles), index, unnamed(poses))
    return Swept(distance, at, int(store.rigging.owners[row]) if store.rigging and row >= 0 else row)
