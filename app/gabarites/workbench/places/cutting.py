"""Chooses the height above which scenery is hidden, so that the cars under a roof can be seen."""

import math
from collections.abc import Sequence

import numpy as np

from gabarites.kernels.types import Floats
from gabarites.scene.scene import Scene
from gabarites.scene.subject import SceneSubj
from gabarites.scene.view import box_corners, scenery_mask

_OVER_THE_CARS = 0.3  # metres
_OVER_THE_RAMP = 1.0  # which shows the next few metres of it
_UNDER_THE_CEILING = 0.02


def height_range(scene: Scene) -> tuple[float, float] | None:
    """Return the heights of the lowest and highest points of the scenery, or None if there is none."""
    heights = box_corners(scene)[scenery_mask(scene), :, 1]
    return (float(heights.min()), float(heights.max())) if len(heights) else None


def cut_over_cars(scene: Scene, only: Sequence[SceneSubj] = ()) -> float:
    """Return a cut that is just over these cars, or all, and under their roof. With no roof it is inf."""
    is_scenery = scenery_mask(scene)
    if not is_scenery.any():
        return math.inf
    rows = [each.index for each in only or scene.subjects if not is_scenery[each.index]]
    if not rows:
        return math.inf
    corners = box_corners(scene)[rows]
    middles = corners.mean(axis=1)
    headroom = scene.cast_rays(middles, (0, 1, 0), skip=np.flatnonzero(~is_scenery)).distance
    ceiling = (middles[:, 1] + headroom).min()
    if ceiling == math.inf:
        return math.inf
    return float(min(_just_over(corners), ceiling - _UNDER_THE_CEILING))


def cut_to_show(cars: Sequence[SceneSubj], cut: float) -> float:
    """Return the cut that shows these cars, given the present one.

    Under a roof it comes down to them. In the open it only ever rises, so that the floor they are on is drawn
    and a building does not come and go as they pass its door.
    """
    scene = cars[0].scene
    over_them = cut_over_cars(scene, cars)
    if over_them < math.inf:
        return over_them
    rows = [each.index for each in cars if not scenery_mask(scene)[each.index]]
    return max(cut, _just_over(box_corners(scene)[rows]))


def _just_over(corners: Floats) -> float:
    """Return a height that is just over the boxes with these corners.

    For a car on a ramp it is over the low end of its roof, or the deck above would hide the car too early.
    """
    heights = np.sort(corners[..., 1], axis=1)
    underside = heights[:, :4].max(axis=1)
    roof = heights[:, 4:]
    wanted = np.maximum(roof.min(axis=1) + _OVER_THE_CARS, underside + _OVER_THE_RAMP)
    return float(np.minimum(wanted, roof.max(axis=1) + _OVER_THE_CARS).max(initial=-math.inf))
