"""The truth that gabarites are judged against: whether two meshes touch, and how far apart they are."""

from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import fcl
import numpy as np

from gabarites.geometry.gabarites import Gabarites, placed
from gabarites.geometry.transforms import rotation_matrix
from gabarites.kernels.types import Floats
from gabarites.loading.draw_jobs import DrawJob
from gabarites.loading.model import joined
from gabarites.scene.meshes import draw_jobs_of
from gabarites.scene.scene import Scene, state_of
from gabarites.scene.store import Source, gabarites_of
from gabarites.scene.subject import SceneSubj

_trees: WeakKeyDictionary[DrawJob, Any] = WeakKeyDictionary()


class MeshGap(NamedTuple):
    distance: float  # 0 where the meshes intersect
    points: Floats | None  # (2, 3), where they do not


def _is_lone_box(source: Source) -> bool:
    return isinstance(source, Gabarites) and len(source.boxes) == len(source.pieces) == 1


def placed_mesh(scene: Scene, row: int) -> Any:
    store = state_of(scene).store
    source, position, rotation = store.source_of(row), store["positions"][row], store["rotations"][row]
    if _is_lone_box(source):
        # A solid, so that a car wholly inside it counts as touching.
        box = placed(gabarites_of(source), position, rotation).boxes[0]
        return fcl.CollisionObject(fcl.Box(*box.size), fcl.Transform(box.axes.T.copy(), box.center.copy()))
    jobs = draw_jobs_of(source)
    if jobs[0] not in _trees:
        vertices, faces = joined(jobs)
        tree = fcl.BVHModel()
        tree.beginModel(len(vertices), len(faces))
        tree.addSubModel(vertices, faces)
        tree.endModel()
        _trees[jobs[0]] = tree
    return fcl.CollisionObject(_trees[jobs[0]], fcl.Transform(rotation_matrix(rotation), position))


def meshes_touch(first: Any, second: Any) -> bool:
    return bool(fcl.collide(first, second, fcl.CollisionRequest(), fcl.CollisionResult()))


def mesh_gap(first: SceneSubj, second: SceneSubj) -> MeshGap:
    meshes = [placed_mesh(subject.scene, subject.index) for subject in (first, second)]
    result = fcl.DistanceResult()
    if meshes_touch(*meshes):
        return MeshGap(0.0, None)
    distance = fcl.distance(*meshes, fcl.DistanceRequest(enable_nearest_points=True), result)
    points = np.array(result.nearest_points)
    # With a box, FCL gives each point in its own object's frame, or not at all.
    has_box = any(_is_lone_box(subject.model or subject.gabarites_on_load) for subject in (first, second))
    return MeshGap(max(float(distance), 0.0), None if has_box or distance <= 0 else points)
