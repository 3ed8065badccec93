"""Points the camera: at subjects, at the gap of a pair, or as a scene file says."""

import itertools
import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from gabarites.geometry.gabarites import balls_of
from gabarites.geometry.pieces import CORNERS, Piece
from gabarites.kernels.types import Floats
from gabarites.loading.model import Scenery
from gabarites.render.camera import FRAMING_MARGIN, Camera
from gabarites.scene.io.scene_file import Viewpoint
from gabarites.scene.subject import SceneSubj
from gabarites.scene.verdicts import Explanation
from gabarites.scene.view import box_corners
from gabarites.workbench.selection import pick

FRONT_QUARTER = 235, 20  # the yaw and pitch from which a vehicle's front and one side are seen

_PITCHES = 38, 55, 22, 72  # degrees, from the most pleasing to the least
_WORTH_A_CHANGE = 0.6  # a less pleasing angle must hide at most this share of what the best so far hides
_ROOM_ROUND_THE_GAP = 0.8  # of a car's length
_SUBJECTS_MARGIN = 1.4  # leaves some of their surroundings in view
_NEVER_SEEN = 0.03  # of a car's length: a point within a mesh is always hidden by a little


def extreme_points(pieces: Iterable[Piece], axes: Floats) -> Floats:
    """Return points of the pieces, among which are the furthest each way along each of these axes."""
    centres, radii = balls_of(pieces)
    return (centres[:, None] + radii[:, None, None] * np.vstack([axes, -axes])).reshape(-1, 3)


def corners_round(subjects: Iterable[SceneSubj]) -> Floats:
    """Return the corners of these subjects' boxes. Scenery counts only where there is nothing else."""
    alive = [subject for subject in subjects if subject.alive]
    chosen = [subject for subject in alive if not isinstance(subject.model, Scenery)] or alive
    if not chosen:
        return np.empty((0, 3))
    return box_corners(chosen[0].scene)[[subject.index for subject in chosen]].reshape(-1, 3)


def frame_gap(camera: Camera, pair: Explanation, cut: float, nearness: float = 1) -> None:
    """Look along the gap of a pair, from the side and the height at which least is in the way."""
    subjects = pair.first, pair.second
    if pair.closest.clearance == math.inf:
        camera.frame(corners_round(subjects), 1.5)
        return
    points = np.array([pair.closest.points.mean(axis=0), pair.meshes.points.mean(axis=0)])
    normal = pair.meshes.normal if pair.meshes.clearance else pair.closest.normal
    along = math.degrees(math.atan2(normal[0], normal[2])) + 90
    yaws = sorted((along, along + 180), key=lambda yaw: -math.cos(math.radians(yaw - camera.yaw)))
    length = min(subject.gabarites_on_load.box.size.max() for subject in subjects)
    length = max(length, 0.5 * np.ptp(corners_round(subjects), axis=0).max())

    def occlusion(yaw: float, pitch: float) -> float:
        """Return how many metres short of the points the lines of sight are stopped."""
        backward = Camera(yaw, pitch).backward
        allowance = _NEVER_SEEN * length
        total = 0.0
        for point in points:
            hit = pick(pair.first.scene, point + 3 * length * backward, -backward, cut)
            if hit:
                _, stopped_at = hit
                total += max(float((stopped_at - point) @ backward) - allowance, 0)
        return total

    least = math.inf
    for pitch, yaw in itertools.product(_PITCHES, yaws):
        hidden = occlusion(yaw, pitch)
        if hidden < _WORTH_A_CHANGE * least:
            least = hidden
            camera.yaw, camera.pitch = yaw, pitch
        if least == 0:
            break
    camera.is_orthographic = False
    room = CORNERS * _ROOM_ROUND_THE_GAP * length / nearness @ camera.axes
    camera.frame((np.vstack([points, pair.closest.points])[:, None] + room).reshape(-1, 3))


def viewpoint_of(camera: Camera, cut: float) -> Viewpoint:
    """Return the camera and the height at which scenery is cut, rounded for a scene file."""
    x, y, z = (round(float(part), 3) for part in camera.target)
    return Viewpoint(
        (x, y, z),
        round(float(camera.yaw), 3),
        round(float(camera.pitch), 3),
        round(float(camera.distance), 3),
        camera.is_orthographic or None,
        round(cut, 3) if cut < math.inf else None,
    )


def take_viewpoint(camera: Camera, viewpoint: Viewpoint) -> None:
    """Move the camera to where a scene file says."""
    camera.target = np.array(viewpoint.target)
    camera.yaw, camera.pitch = viewpoint.yaw, viewpoint.pitch
    camera.distance = viewpoint.distance
    camera.is_orthographic = bool(viewpoint.orthographic)


@dataclass
class Aim:
    """A program's request that the camera look at some subjects, or with None at everything."""

    subjects: Sequence[SceneSubj] | None
    view: str | None
    follows: bool
    is_taken: bool = False

    def point(self, camera: Camera, everything: Callable[[], Floats]) -> None:
        """Frame the subjects: once, or at every call if it follows them."""
        if self.is_taken and not self.follows:
            return
        # A following camera only ever backs away, so that it does not breathe in and out.
        least_distance = camera.distance if self.is_taken else 0
        if self.view and not self.is_taken:
            camera.turn_to(self.view)
        if self.subjects is None:
            camera.frame(everything(), FRAMING_MARGIN)
        else:
            camera.frame(corners_round(self.subjects), _SUBJECTS_MARGIN)
        camera.distance = max(camera.distance, least_distance)
        self.is_taken = True
