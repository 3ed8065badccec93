"""Stands models on a scene's floor, and measures the room that a vehicle has above, around and under it."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from gabarites.collision.narrow_phase.floor import FLOOR, ROOF, SIDES
from gabarites.collision.queries.batches import Obstacles, Poses, room_to_walls
from gabarites.collision.queries.subject_tree import SubjectTree
from gabarites.collision.table_building import joined_tables, mesh_tables, tables_of
from gabarites.collision.tables import HAS_FLOOR, IS_SCENERY, STATIC, Shapes
from gabarites.geometry.checks import finite, numbers
from gabarites.geometry.gabarites import Gabarites, balls_of
from gabarites.geometry.transforms import rotated
from gabarites.kernels.registry import prepare
from gabarites.kernels.types import Floats
from gabarites.loading.chassis import is_at_an_axle
from gabarites.loading.model import Loaded
from gabarites.motion.standing import Place, stand_all
from gabarites.scene.forms import Form
from gabarites.scene.kernel_groups import Contents, groups_for_shapes
from gabarites.scene.queries.results import Stood
from gabarites.scene.queries.spatial import checked_poses
from gabarites.scene.storage.shape_tables import each_shape_of, running_gear_of
from gabarites.scene.storage.store import Store
from gabarites.scene.subject import check_vehicle


class Room(NamedTuple):
    """The gap from a vehicle's mesh to something static, and the nearest point of that thing."""

    gap: float  # metres; 0 in a scrape, and infinite with nothing in range
    point: Floats


class RoomAround(NamedTuple):
    """A vehicle's least clearances."""

    roof: Room
    sides: Room
    floor: Room  # from its body, without the wheels


def stand(store: Store, model: Loaded, positions: Any, yaws: ArrayLike | None) -> Stood:
    """Return a model's poses on the floor at these places, and its ground clearance at each."""
    poses = poses_on_floor(store, model, positions, yaws)
    is_stood = ~np.isnan(poses.positions[:, 0])
    clearances = np.full(len(is_stood), np.nan)
    stood = Poses(poses.positions[is_stood], poses.rotations[is_stood])
    clearances[is_stood], _ = _ground_clearances(store, model, stood)
    return Stood(poses.positions, poses.rotations, clearances)


def poses_on_floor(store: Store, model: Loaded, positions: ArrayLike, yaws: ArrayLike | None) -> Poses:
    """Return the poses of `stand` alone, which cost far less than the ground clearances."""
    check_vehicle(model, "stand on the floor")
    positions, rotations = checked_poses(positions, None)
    positions = positions.copy()
    yaws = numbers("yaws", 0 if yaws is None else yaws)
    yaws = finite("yaws", np.full(len(positions), yaws) if yaws.ndim == 0 else yaws, len(positions))
    shapes, shape = store.shapes_with(model, Form.PIECES)
    place = Place(shapes, store.bodies, np.empty((len(store.bodies.shape), 2), np.int64), store.has_floor)
    stand_all(place, _tree_of(store, Form.PIECES), shape, positions, np.radians(yaws), rotations)
    return Poses(positions, rotations)


def room_around(store: Store, row: int, within: float) -> RoomAround:
    """Return the clearances of a model and its rig from all static subjects, as far as they are in range."""
    model = store.source_of(row)
    check_vehicle(model, "have its clearances measured")
    assert isinstance(model, Loaded)
    bodies = store.bodies
    own = store.bodies_in_rig_of(row)
    is_skipped = bodies.traits[:, STATIC] == 0
    is_skipped[own] = True
    walls = Obstacles(store.shapes_in(Form.MESH), bodies, _tree_of(store, Form.MESH), is_skipped)
    rooms = []
    for body in own:
        pose = Poses(bodies.positions[[body]], bodies.rotations[[body]])
        shape = int(bodies.shape[body])
        link = store.body_shapes[shape]
        if not isinstance(link, Loaded):
            continue
        found = [room_to_walls(walls, shape, pose, wanted, within) for wanted in (ROOF, SIDES)]
        found.append(_ground_clearances(store, link, pose))
        rooms.append([Room(max(float(gaps[0]), 0.0), points[0]) for gaps, points in found])
    return RoomAround(*(min(each, key=lambda room: room.gap) for each in zip(*rooms)))


def collider_clearance(store: Store, row: int) -> float:
    """Return the gap from the floor to a model's pieces, less those that stand for its wheels or axles."""
    bodies = store.bodies
    least = math.inf
    for body in store.bodies_of(row):
        link = store.body_shapes[int(bodies.shape[body])]
        assert isinstance(link, Loaded)
        pieces = [piece for piece in link.gabarites.pieces if not is_at_an_axle(piece, link.wheels)]
        if pieces:
            pose = Poses(bodies.positions[[body]], bodies.rotations[[body]])
            tables = partial(tables_of, Gabarites.from_pieces(pieces), running_gear_of(link))
            gaps, _ = _gaps_to_the_floor(store, tables, *balls_of(pieces), pose)
            least = min(least, max(float(gaps[0]), 0.0))
    return least


def _tree_of(store: Store, form: Form) -> SubjectTree:
    return store.trees_in(form).tree_over(store.bodies)


def _ground_clearances(store: Store, model: Loaded, poses: Poses) -> tuple[Floats, Floats]:
    """Return the gap from a model's body to the floor at each pose, and the floor's nearest point."""
    bvh = model.chassis_bvh
    tables = partial(mesh_tables, bvh, running_gear_of(model))
    return _gaps_to_the_floor(store, tables, bvh.corners, np.zeros(len(bvh.corners)), poses)


def _gaps_to_the_floor(
    store: Store, tables: Callable[[], Shapes], corners: Floats, radii: Floats, poses: Poses
) -> tuple[Floats, Floats]:
    """Return the gap from a shape to the floor at each pose, and the floor's nearest point.

    Scenery is measured against its tables, and the plane y = 0 against its corners, grown by their radii.
    """
    if not store.shapes.rows[:, HAS_FLOOR].any():
        return _heights_over_zero(corners, radii, poses)
    prepare(*groups_for_shapes(Contents(meshes=True)))
    shapes = joined_tables([*each_shape_of(store.sources, Form.PIECES), tables()])
    shape = len(shapes.rows) - 1
    is_skipped = shapes.rows[store.bodies.shape, IS_SCENERY] == 0
    scenery = Obstacles(shapes, store.bodies, _tree_of(store, Form.PIECES), is_skipped)
    gaps, points = room_to_walls(scenery, shape, poses, FLOOR, math.inf)
    if store.has_floor:
        return gaps, points
    heights, on_plane = _heights_over_zero(corners, radii, poses)
    is_nearer = np.abs(heights) < gaps  # a body that is far under the plane is in a cellar
    return np.where(is_nearer, heights, gaps), np.where(is_nearer[:, None], on_plane, points)


def _heights_over_zero(corners: Floats, radii: Floats, poses: Poses) -> tuple[Floats, Floats]:
    """Return the height of the lowest corner at each pose, and the point of the plane y = 0 under it."""
    # On a level floor all poses have the same tilt, or one of very few.
    inverses = poses.rotations * (-1, -1, -1, 1)
    ups, which = np.unique(rotated(inverses, np.array([0.0, 1, 0])).round(9), axis=0, return_inverse=True)
    rows = [(corners @ up - radii).argmin() for up in ups]
    lowest = (corners[rows] - radii[rows, None] * ups).reshape(-1, 3)
    points = poses.positions + rotated(poses.rotations, lowest[which.ravel()])
    return points[:, 1].copy(), points * (1, 0, 1)
