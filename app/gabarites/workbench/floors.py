"""Finds free floor in scenery, and stands cars on it."""

import math
from collections.abc import Sequence

import numpy as np

from gabarites.geometry.pieces import CORNERS
from gabarites.geometry.transforms import rotated, yaw_rotations
from gabarites.kernels.types import Floats, Mask
from gabarites.loading.model import Model
from gabarites.scene.forms import mesh_bvh
from gabarites.scene.io.library import is_built_in
from gabarites.scene.scene import Scene
from gabarites.scene.subject import SceneSubj
from gabarites.scene.view import box_corners, scenery_mask
from gabarites.workbench.dropping import number_namesakes, paints_for

_TRIALS, _TRIALS_A_CAR = 3000, 30
_LEVEL, _STOREY = 0.98, 0.5  # the Y of a floor's normal; and metres, within which two floors are one
_ELBOW_ROOM, _HEADROOM = 0.1, 0.3


def drop_in(place: Model, models: Sequence[Model], count: int, random: np.random.Generator) -> Scene:
    """As many of `count` as there is room for, near each other, on the lowest floor that has much room."""
    scene, paints = Scene(ground=True), paints_for(count, random)
    scene.add(place, static=True, name=place.name)
    trials = _TRIALS + _TRIALS_A_CAR * count
    smallest = min(models, key=lambda model: model.gabarites.box.size.prod())
    positions, rotations = _floor_points(place, trials, random), yaw_rotations(random.uniform(0, 360, trials))
    is_free = _are_free(scene, smallest, positions, rotations, needs_floor=True)
    if has_floor := bool(is_free.any()):
        storeys = np.round(positions[:, 1] / _STOREY)
        names, counts = np.unique(storeys[is_free], return_counts=True)
        is_free &= storeys == names[(counts >= counts.max() / 4).argmax()]
    else:  # a wall or a barrier: the cars stand round it
        box, reach = (
            place.gabarites.box,
            2 * np.sqrt(count) * max(model.gabarites.box.size[2] for model in models),
        )
        positions = box.center + random.uniform(-0.5, 0.5, (trials, 3)) * (box.size + reach)
        positions[:, 1], is_free = box.center[1] - box.size[1] / 2, ~is_free
    positions, rotations = positions[is_free], rotations[is_free]
    order = np.linalg.norm(positions - np.median(positions, axis=0), axis=1).argsort()
    positions, rotations = positions[order], rotations[order]
    suits = {model: _are_free(scene, model, positions, rotations, has_floor) for model in models[:count]}
    for number, paint in enumerate(paints):
        model = models[number % len(models)]
        for rows in np.array_split(np.flatnonzero(suits[model]), len(positions) // 200 + 1):
            suits[model][rows] = (
                scene.clearance(model, positions[rows], rotations[rows], 5 * _ELBOW_ROOM, skip=0).subject < 0
            )
            if len(rows := rows[suits[model][rows]]):
                is_own = number < len(models) and not is_built_in(model)
                how = {"rotation": rotations[rows[0]], "name": model.name, "paint": None if is_own else paint}
                scene.add(model, positions[rows[0]], **how)
                break
    number_namesakes(scene.subjects)
    return scene


def _floor_points(place: Model, count: int, random: np.random.Generator) -> Floats:
    """Spread evenly over its level triangles, whichever way they face."""
    triangles = mesh_bvh(place).corners.reshape(-1, 3, 3)
    normals = np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0])
    areas = np.linalg.norm(normals, axis=1)
    weights = areas * (np.abs(normals[:, 1]) > _LEVEL * areas) + 1e-300
    chosen = triangles[random.choice(len(triangles), count, p=weights / weights.sum())]
    shares = random.dirichlet((1, 1, 1), count)[:, 1:, None]
    return chosen[:, 0] + ((chosen[:, 1:] - chosen[:, :1]) * shares).sum(axis=1)


def _are_free(scene: Scene, model: Model, positions: Floats, rotations: Floats, needs_floor: bool) -> Mask:
    """Clear of the scenery, with floor under each corner."""
    is_free = scene.clearance(model, positions, rotations, _ELBOW_ROOM).subject < 0
    for corner in CORNERS[[0, 1, 4, 5]] * model.gabarites.box.size * (1, 0, 1) if needs_floor else ():
        above = positions + rotated(rotations, corner) + (0, _ELBOW_ROOM, 0)
        is_free &= scene.cast_rays(above, (0, -1, 0), 2 * _ELBOW_ROOM).subject == 0
    return is_free


def height_range(scene: Scene) -> tuple[float, float] | None:
    """Of its scenery, if it has any."""
    heights = box_corners(scene)[scenery_mask(scene), :, 1]
    return (float(heights.min()), float(heights.max())) if len(heights) else None


def cut_over_cars(scene: Scene, only: Sequence[SceneSubj] = ()) -> float:
    """A height above which to cut scenery away: just over the cars, and below any roof that is over one."""
    is_place = scenery_mask(scene)
    rows = (
        [each.index for each in only or scene.subjects if not is_place[each.index]] if is_place.any() else []
    )
    if not rows:
        return math.inf
    corners = box_corners(scene)[rows]
    roofs = scene.cast_rays(corners.mean(axis=1), (0, 1, 0), skip=np.flatnonzero(~is_place)).distance
    ceiling = (roofs + corners.mean(axis=1)[:, 1]).min()
    return float(min(corners[..., 1].max() + _HEADROOM, ceiling - 0.02)) if ceiling < math.inf else math.inf
