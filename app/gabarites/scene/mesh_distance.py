"""The truth that gabarites are judged against: whether two meshes touch, and how far apart they are."""

from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import fcl
import numpy as np

from gabarites.geometry.gabarites import Gabarites
from gabarites.geometry.transforms import rotation_matrix
from gabarites.geometry.vectors import Floats
from gabarites.loading.model import DrawJob, joined
from gabarites.scene.meshes import draw_jobs_of
from gabarites.scene.store import Store
from gabarites.scene.subject import SceneSubj

_trees: WeakKeyDictionary[DrawJob, Any] = WeakKeyDictionary()


class MeshGap(NamedTuple):
    distance: float  # 0 where the meshes intersect
    points: Floats | None  # (2, 3), where they do not


def placed_mesh(store: Store, row: int) -> Any:
    source, position, rotation = store.source_of(row), store["positions"][row], store["rotations"][row]
    if isinstance(source, Gabarites) and not len(source.array):
        # A solid, so that a car wholly inside it counts as touching.
        box = source._placed(position, rotation).box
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
    meshes = [placed_mesh(subject.scene._store, subject.index) for subject in (first, second)]
    result = fcl.DistanceResult()
    if meshes_touch(*meshes):
        return MeshGap(0.0, None)
    distance = fcl.distance(*meshes, fcl.DistanceRequest(enable_nearest_points=True), result)
    points = np.array(result.nearest_points)
    # With a box, FCL gives each point in its own object's frame, or not at all.
    has_box = not (len(first.gabarites_on_load.array) and len(second.gabarites_on_load.array))
    return MeshGap(max(float(distance), 0.0), None if has_box or distance <= 0 else points)
