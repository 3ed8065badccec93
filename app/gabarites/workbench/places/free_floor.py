"""Finds the floor of a place that a car could drive on, and drops cars there.

Points are scattered over the floor, and neighbours are joined where a car could pass between them, as in a
probabilistic roadmap. Its largest connected part is the way that cars go: a stairwell, the top of a wall and
the void under a ramp are all cut off from it.
"""

from collections.abc import Sequence

import numpy as np

from gabarites.collision.narrow_phase.floor import LEVEL
from gabarites.collision.queries.batches import Poses
from gabarites.geometry.gabarites import Gabarites
from gabarites.geometry.transforms import yaw_rotations
from gabarites.kernels.types import Floats, Mask
from gabarites.late_imports import imported
from gabarites.loading.model import Model, Scenery
from gabarites.scene.edits import has_own_ground, poses_on_floor
from gabarites.scene.io.library import is_built_in
from gabarites.scene.scene import Scene, on_show
from gabarites.workbench.dropping import number_namesakes, paints_for

_POINTS = 4000
_POINTS_A_CAR = 30
_NEIGHBOURS = 8  # of each point, to which it may be joined
_STOREY = 0.5  # metres, within which two heights are of one floor
_ROOMY = 0.25  # of the most room that any floor has
_STOREY_REACH = 1.5  # metres above and below the chosen floor, within which it is searched
_RAMP_ROOM = 7.0  # metres round a ramp, in which a car can line up for it
_ELBOW_ROOM = 0.1  # metres between a car and the scenery
_DOOR_ROOM = 0.5  # metres between two cars
_AXLE_HEIGHT = 0.3  # metres: whatever is higher bars the way
_POSES_AT_ONCE = 200  # to try for one car, which nearly always finds room among the first


def drop_in(place: Scenery, models: Sequence[Model], count: int, random: np.random.Generator) -> Scene:
    """Return a scene of the place with as many of `count` cars as there is room for, near each other."""
    scene = on_show(Scene(ground=True))
    paints = paints_for(count, random)
    scene.add(place, static=True, name=place.name)
    smallest = min(models, key=lambda model: model.gabarites.box.size.prod())
    point_count = _POINTS + _POINTS_A_CAR * count
    positions = np.empty((0, 3))
    if has_own_ground(scene):
        positions = _drivable_points(scene, place, smallest, point_count, random)
    yaws = random.uniform(0, 360, point_count)
    has_floor = len(positions) > 0 and len(_free_poses(scene, smallest, positions, yaws, True).positions) > 0
    if not has_floor:  # it is a wall, a building or a bridge
        positions = _points_round(scene, place, models, count, point_count, random)
    positions = _best_first(positions)

    free = {model: _free_poses(scene, model, positions, yaws, has_floor) for model in models[:count]}
    for number, paint in enumerate(paints):
        model = models[number % len(models)]
        poses = _from_first_clear_of_cars(scene, model, free[model])
        free[model] = poses
        if len(poses.positions):
            keeps_own_paint = number < len(models) and not is_built_in(model)
            scene.add(
                model,
                poses.positions[0],
                rotation=poses.rotations[0],
                name=model.name,
                paint=None if keeps_own_paint else paint,
            )
    number_namesakes(scene.subjects)
    return scene


def _best_first(positions: Floats) -> Floats:
    """Sort the points from the middle outwards, so that the cars are in view together.

    Those on or near a ramp come last, which leaves it free for as long as it can be.
    """
    offsets = positions - np.median(positions, axis=0)
    on_ramps = positions[np.abs(offsets[:, 1]) > _STOREY]
    to_ramp, _ = imported("scipy.spatial").KDTree(on_ramps).query(positions)
    return positions[np.lexsort((np.linalg.norm(offsets, axis=1), to_ramp < _RAMP_ROOM))]


def _drivable_points(
    scene: Scene, place: Scenery, car: Model, count: int, random: np.random.Generator
) -> Floats:
    """Return points that the car could drive between, on the lowest floor that has much room."""
    vertices, faces = place.mesh.triangles
    triangles = vertices[faces]
    width, height, _ = car.gabarites.box.size
    probe = _probe(min(width, height) / 2)

    def roomy_points(among: Floats) -> Floats:
        points = _points_on_floor(among, count, random)
        return points[_is_clear(scene, probe, points)]

    points = roomy_points(triangles)
    if len(points) <= _NEIGHBOURS:
        return points
    storeys, counts = np.unique(np.round(points[:, 1] / _STOREY), return_counts=True)
    floor = _STOREY * storeys[(counts >= _ROOMY * counts.max()).argmax()]
    heights = triangles[..., 1] - floor
    points = roomy_points(
        triangles[(heights.min(axis=1) < _STOREY_REACH) & (heights.max(axis=1) > -_STOREY_REACH)]
    )
    return points[_largest_connected(scene, probe, points)] if len(points) > _NEIGHBOURS else points


def _probe(radius: float) -> Gabarites:
    """Return a ball that stands for a car's width, and hovers over its origin clear of a sloping floor."""
    centre = 0, 1.2 * radius, 0
    return Gabarites.from_capsules([(centre, centre, radius)])


def _is_clear(scene: Scene, probe: Gabarites, points: Floats) -> Mask:
    return scene.clearance(probe, points, max_distance=1e-3).subject < 0


def _points_on_floor(triangles: Floats, count: int, random: np.random.Generator) -> Floats:
    """Return points that are spread evenly over the nearly level triangles, whichever way those face."""
    normals = np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0])
    areas = np.linalg.norm(normals, axis=1)
    weights = np.where(np.abs(normals[:, 1]) > LEVEL * areas, areas, 0)
    if not weights.any():
        return np.empty((0, 3))
    chosen = triangles[random.choice(len(triangles), count, p=weights / weights.sum())]
    shares = random.dirichlet((1, 1, 1), count)[:, 1:, None]
    return chosen[:, 0] + ((chosen[:, 1:] - chosen[:, :1]) * shares).sum(axis=1)


def _largest_connected(scene: Scene, probe: Gabarites, points: Floats) -> Mask:
    """Mark the largest set of points between which the probe can roll."""
    sparse = imported("scipy.sparse")
    graphs = imported("scipy.sparse.csgraph")
    _, nearest = imported("scipy.spatial").KDTree(points).query(points, _NEIGHBOURS + 1)
    starts = np.repeat(np.arange(len(points)), _NEIGHBOURS)
    ends = nearest[:, 1:].ravel()
    runs = points[ends] - points[starts]
    middles = points[starts] + runs / 2
    lift = np.array([0, _AXLE_HEIGHT, 0])
    is_unbarred = scene.cast_rays(points[starts] + lift, runs).distance > np.linalg.norm(runs, axis=1)
    has_floor = scene.cast_rays(middles + lift, (0, -1, 0), 2 * _AXLE_HEIGHT).subject >= 0
    is_open = is_unbarred & has_floor & _is_clear(scene, probe, middles)
    graph = sparse.coo_array(
        (is_open[is_open], (starts[is_open], ends[is_open])), shape=(len(points), len(points))
    )
    _, labels = graphs.connected_components(graph, directed=False)
    return labels == np.bincount(labels).argmax()


def _points_round(
    scene: Scene, place: Scenery, models: Sequence[Model], cars: int, count: int, random: np.random.Generator
) -> Floats:
    """Return points in the open round scenery that has no floor, over enough ground for this many cars."""
    box = place.gabarites.box
    reach = 2 * np.sqrt(cars) * max(model.gabarites.box.size[2] for model in models)
    points = box.center + random.uniform(-0.5, 0.5, (count, 3)) * (box.size + reach)
    foot = box.center[1] - box.size[1] / 2
    points[:, 1] = foot if has_own_ground(scene) else max(foot, 0)
    return points[scene.cast_rays(np.add(points, (0, _AXLE_HEIGHT, 0)), (0, 1, 0)).subject < 0]


def _free_poses(scene: Scene, model: Model, positions: Floats, yaws: Floats, has_floor: bool) -> Poses:
    """Return the model's poses at these points that are clear of the scenery, and on any floor it has."""
    yaws = yaws[: len(positions)]
    poses = Poses(positions, yaw_rotations(yaws))
    if has_floor:
        poses = poses_on_floor(scene, model, positions, yaws)
        poses = _among(poses, np.abs(poses.positions[:, 1] - positions[:, 1]) < _AXLE_HEIGHT)  # not NaN
    return _among(poses, scene.clearance(model, *poses, _ELBOW_ROOM).subject < 0)


def _from_first_clear_of_cars(scene: Scene, model: Model, poses: Poses) -> Poses:
    """Return the poses from the first one that leaves room to the cars so far. There may be none."""
    while len(poses.positions):
        first_few = _among(poses, slice(_POSES_AT_ONCE))
        is_clear = scene.clearance(model, *first_few, _DOOR_ROOM, skip=0).subject < 0
        if is_clear.any():
            return _among(poses, slice(is_clear.argmax(), None))
        poses = _among(poses, slice(_POSES_AT_ONCE, None))
    return poses


def _among(poses: Poses, rows: Mask | slice) -> Poses:
    return Poses(poses.positions[rows], poses.rotations[rows])
