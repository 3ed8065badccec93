"""Moves cars by hand without leaving the floor or passing through a wall."""

from collections.abc import Iterator
from contextlib import contextmanager
from weakref import WeakKeyDictionary

import numpy as np

from gabarites.geometry.pieces import CORNERS
from gabarites.geometry.surfaces import hull_around
from gabarites.kernels.types import Floats
from gabarites.loading.model import Model, is_scenery, triangles_of
from gabarites.loading.refitting import with_pieces
from gabarites.scene.driving import poses_on_floor
from gabarites.scene.edits import swap_source
from gabarites.scene.scene import Scene
from gabarites.scene.subject import SceneSubj
from gabarites.scene.view import models_of, scenery_of

_ON_THE_FLOOR = 0.1  # metres, and about as many radians: a car that is farther off was put there on purpose
_MARGIN = 0.012  # metres round a hull in plan, which also covers the corners that a large one drops

_hulled: WeakKeyDictionary[Model, Model] = WeakKeyDictionary()


def pose_on_floor(subject: SceneSubj, position: Floats, yaw: float) -> tuple[Floats, Floats] | None:
    """Return the position and rotation of a car that stands here in its scenery, or None if it cannot."""
    if subject.model is None or is_scenery(subject.model) or not scenery_of(subject.scene):
        return None
    (stood,), (rotation,) = poses_on_floor(subject.scene, subject.model, position, yaw)
    return None if np.isnan(stood).any() else (stood, rotation)


def is_on_floor(subject: SceneSubj) -> bool:
    """Return whether this is a car that stands on scenery, and has not been lifted or rolled."""
    pose = pose_on_floor(subject, subject.position, subject.yaw)
    if pose is None:
        return False
    position, rotation = pose
    is_level = abs(rotation @ subject.rotation) > np.cos(_ON_THE_FLOOR)
    return bool(is_level and abs(position[1] - subject.position[1]) < _ON_THE_FLOOR)


@contextmanager
def colliding_by_hulls(scene: Scene, is_wanted: bool) -> Iterator[None]:
    """Give every model its convex hull for a collider, for the length of the block.

    This is how cars move while Exact is on: only convex pieces can be swept along a path, and a hull is the
    tightest one that keeps the mesh from touching.
    """
    swaps = {model: _with_hull(model) for model in models_of(scene)} if is_wanted else {}
    for model, hulled in swaps.items():
        swap_source(scene, model, hulled)
    try:
        yield
    finally:
        for model, hulled in swaps.items():
            swap_source(scene, hulled, model)


def _with_hull(model: Model) -> Model:
    if model not in _hulled:
        vertices, _ = triangles_of(model, fitted_only=False)
        hull = hull_around(vertices).vertices
        grown = hull[:, None] + 2 * CORNERS * (_MARGIN, 0, _MARGIN)
        _hulled[model] = with_pieces(model, [hull_around(grown.reshape(-1, 3))])
    return _hulled[model]
