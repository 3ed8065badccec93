"""Points the camera: at subjects, at the gap of a pair, or as a scene file says."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from gabarites.geometry.pieces import CORNERS
from gabarites.kernels.types import Floats
from gabarites.loading.model import is_scenery
from gabarites.render.camera import Camera
from gabarites.scene.io.scene_file import Viewpoint
from gabarites.scene.subject import SceneSubj
from gabarites.scene.verdicts import Explanation
from gabarites.scene.view import box_corners
from gabarites.workbench.picking import pick

_PITCHES = 38, 55, 22, 72  # in order of liking
_ROUND_THE_GAP = 0.8  # of a car's length


def corners_round(subjects: Iterable[SceneSubj]) -> Floats:
    """Scenery counts only where there is nothing else."""
    alive = [subject for subject in subjects if subject.alive]
    chosen = [subject for subject in alive if not is_scenery(subject.model)] or alive
    return (
        box_corners(chosen[0].scene)[[each.index for each in chosen]].reshape(-1, 3)
        if chosen
        else np.empty((0, 3))
    )


def frame_gap(camera: Camera, pair: Explanation, cut: float, nearness: float = 1) -> None:
    """Looks along the gap, from the side and the height at which least is in the way."""
    if pair.closest.clearance == math.inf:
        camera.frame(corners_round((pair.first, pair.second)), 1.5)
        return
    points = np.array([pair.closest.points.mean(axis=0), pair.meshes.points.mean(axis=0)])
    normal = pair.meshes.normal if pair.meshes.clearance else pair.closest.normal
    along = math.degrees(math.atan2(normal[0], normal[2])) + 90
    sides = sorted((along, along + 180), key=lambda yaw: -math.cos(math.radians(yaw - camera.yaw)))
    length = min(np.sort(each.gabarites_on_load.box.size)[-1] for each in (pair.first, pair.second))
    length = max(length, 0.5 * np.ptp(corners_round((pair.first, pair.second)), axis=0).max())

    def hidden_by(angles: tuple[float, float]) -> float:
        """How far before the points a line of sight is stopped.

        One that is within a mesh is never quite seen.
        """
        back, stopped = Camera(*angles).axes[2], 0.0
        for point in points:
            hit = pick(pair.first.scene, point + 3 * length * back, -back, cut)
            stopped += max(float((hit[1] - point) @ back) - 0.03 * length, 0) if hit else 0
        return stopped

    best = math.inf
    for angles in ((yaw, pitch) for pitch in _PITCHES for yaw in sides):
        if (stopped := hidden_by(angles)) < 0.6 * best:
            best, (camera.yaw, camera.pitch) = stopped, angles
        if not best:
            break
    camera.is_orthographic = False
    room = CORNERS * _ROUND_THE_GAP * length / nearness @ camera.axes
    camera.frame((np.vstack([points, pair.closest.points])[:, None] + room).reshape(-1, 3))


def viewpoint_of(camera: Camera, cut: float) -> Viewpoint:
    x, y, z, yaw, pitch, distance = (
        round(float(each), 3) for each in (*camera.target, camera.yaw, camera.pitch, camera.distance)
    )
    return Viewpoint(
        (x, y, z),
        yaw,
        pitch,
        distance,
        camera.is_orthographic or None,
        round(cut, 3) if cut < math.inf else None,
    )


def take_viewpoint(camera: Camera, viewpoint: Viewpoint) -> None:
    camera.target, camera.is_orthographic = np.array(viewpoint.target), bool(viewpoint.orthographic)
    camera.yaw, camera.pitch, camera.distance = viewpoint.yaw, viewpoint.pitch, viewpoint.distance


@dataclass
class Aim:
    """What a program has asked the camera to look at: some subjects, or with None everything."""

    subjects: Sequence[SceneSubj] | None
    view: str | None
    follows: bool
    is_taken: bool = False

    def point(self, camera: Camera, everything: Callable[[], Floats]) -> None:
        if self.is_taken and not self.follows:
            return
        least = camera.distance * self.is_taken  # so that it does not breathe in and out
        if self.view and not self.is_taken:
            camera.turn_to(self.view)
        camera.frame(*(everything(), 1.04) if self.subjects is None else (corners_round(self.subjects), 1.4))
        camera.distance, self.is_taken = max(camera.distance, least), True
