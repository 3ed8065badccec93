"""Keeps the selected car's clearances to the roof, the sides and the floor, and the marks of its scrapes."""

import math
from collections import deque
from functools import lru_cache, partial

import numpy as np

from gabarites.geometry.transforms import rotated, rotation_matrix
from gabarites.kernels.types import Floats
from gabarites.loading.model import Loaded, Scenery
from gabarites.scene.edits import collider_clearance, room_around
from gabarites.scene.queries.floors import Room, RoomAround
from gabarites.scene.snapshots import twin_of
from gabarites.scene.subject import SceneSubj
from gabarites.scene.view import models_of, pose_bytes, scenery_mask, scenery_of
from gabarites.workbench.tasks import Tasks

RANGE = 10.0  # metres, beyond which a roof or a wall is not looked for
_MARKS_APART = 0.1  # metres
_MOST_MARKS = 1000
_BODY = 0.8  # of its box in plan, which leaves out mirrors and rounded corners
_UNMEASURED = [math.inf] * (len(RoomAround._fields) + 1)
_RAYS = 64  # from the highest points of a mesh


class Clearances:
    """The gaps between one car and the scenery: as they are, and the least since it was selected."""

    def __init__(self, tasks: Tasks) -> None:
        self._tasks = tasks
        self.now: RoomAround | None = None
        self.collider = math.inf  # the gap from its collider to the floor
        self.least = _UNMEASURED
        self.scrapes: deque[Floats] = deque(maxlen=_MOST_MARKS)  # points of the scenery, whichever car it was
        self._car: SceneSubj | None = None
        self._measured: object = None  # stands for the shape and pose that `now` is of
        self._preparing: set[object] = set()
        self._prepared: set[object] = set()

    @property
    def gaps(self) -> list[float]:
        """The gaps as they are, in the order of `least`: the mesh's three, and then the collider's."""
        return [*(room.gap for room in self.now), self.collider] if self.now else _UNMEASURED

    def reset(self) -> None:
        """Forget the least gaps and the scrapes."""
        self.least = _UNMEASURED
        self.scrapes.clear()
        self._measured = None

    def measure(self, car: SceneSubj | None) -> None:
        """Take in the gaps of this car where it is now. Only a model in scenery has any."""
        if car is not self._car:
            self._car = car
            self.now = None
            self.least = _UNMEASURED
            self._measured = None
        if car is None or car.model is None or isinstance(car.model, Scenery) or not scenery_of(car.scene):
            self.now = None
            return
        state = car.model, pose_bytes(car.scene, car.index), car.scene.subjects
        if state == self._measured or not self._is_prepared(car, car.model):
            return
        self._measured = state
        self.now = room_around(car.scene, car.index, RANGE)
        if self.now.roof.gap < math.inf and not _is_over(car, self.now.roof.point):
            self.now = self.now._replace(roof=_headroom(car))
        self.collider = collider_clearance(car)
        self.least = list(map(min, self.least, self.gaps))
        for room in self.now:
            if room.gap <= 0 and not self._is_marked(room.point):
                self.scrapes.append(room.point)

    def _is_marked(self, point: Floats) -> bool:
        distances = np.linalg.norm(np.reshape(self.scrapes, (-1, 3)) - point, axis=1)
        return bool((distances < _MARKS_APART).any())

    def _is_prepared(self, car: SceneSubj, model: Loaded) -> bool:
        """Return whether the car can be measured at once. A first measure builds BVHs, so a task takes it."""
        meshes = model.mesh, frozenset(each.mesh for each in models_of(car.scene))
        if meshes not in self._preparing:
            self._preparing.add(meshes)
            rehearse = partial(room_around, twin_of(car.scene), car.index, RANGE)
            self._tasks.submit("", rehearse, lambda _: self._prepared.add(meshes))
        return meshes in self._prepared


def _is_over(car: SceneSubj, point: Floats) -> bool:
    """Return whether a point is over the car or higher than it, unlike the top of a parapet beside it."""
    x, y, z = (point - car.position) @ rotation_matrix(car.rotation)
    width, height, length = car.gabarites_on_load.box.size
    return bool(y >= height or (abs(x) < _BODY * width / 2 and abs(z) < _BODY * length / 2))


def _headroom(car: SceneSubj) -> Room:
    """Return the gap straight up from the highest points of the car to the scenery."""
    assert car.model
    origins = car.position + rotated(car.rotation, _highest_points(car.model))
    found = car.scene.cast_rays(origins, (0, 1, 0), RANGE, skip=np.flatnonzero(~scenery_mask(car.scene)))
    nearest = found.distance.argmin()
    return Room(float(found.distance[nearest]), found.point[nearest])


@lru_cache(1)
def _highest_points(model: Loaded) -> Floats:
    vertices = np.unique(model.mesh.triangles[0], axis=0)
    return vertices[vertices[:, 1].argsort()[-_RAYS:]]
