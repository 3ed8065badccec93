"""A camera that orbits a target, and the rectangle of the screen that it fills."""

import math
from dataclasses import dataclass, field, replace
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from gabarites.geometry.transforms import look_at, orthographic, perspective
from gabarites.kernels.types import Floats, Mask


class ViewAngles(NamedTuple):
    """The direction of a standard view, in degrees, and its kind of projection."""

    yaw: float
    pitch: float
    is_orthographic: bool


UP = np.array([0, 1.0, 0])
PITCH = 33
View = Literal["3d", "top", "side", "front"]  # those that a program may ask for
VIEWS = {
    "3d": ViewAngles(165, PITCH, False),
    "top": ViewAngles(180, 90, True),
    "side": ViewAngles(90, 0, True),
    "front": ViewAngles(180, 0, True),
}
FRAMING_MARGIN = 1.04  # how many times wider the view is than what it frames

_FIELD_OF_VIEW = 30  # degrees from top to bottom: a long lens, which keeps a car's proportions
_SLOPE = math.tan(math.radians(_FIELD_OF_VIEW / 2))
_DEGREES_PER_POINT = 0.3  # of a drag that orbits
_ZOOM_PER_CLICK = 0.88
_NEAREST, _FURTHEST = 0.05, 1e8  # metres from the target
_GRAZING = 0.02  # the cosine under which a ray meets a plane too far away to be of use


class Rect(NamedTuple):
    """A rectangle measured from the top left of the window, in the window's units."""

    x: float
    y: float
    width: float
    height: float

    @property
    def size(self) -> tuple[float, float]:
        return self.width, self.height

    @property
    def middle(self) -> tuple[float, float]:
        return self.x + self.width / 2, self.y + self.height / 2

    def holds(self, x: float, y: float) -> bool:
        """Return whether a point lies within the rectangle."""
        return self.x <= x < self.x + self.width and self.y <= y < self.y + self.height

    def overlaps(self, other: "Rect") -> bool:
        """Return whether the two rectangles share some area."""
        share_columns = self.x < other.x + other.width and other.x < self.x + self.width
        share_rows = self.y < other.y + other.height and other.y < self.y + self.height
        return share_columns and share_rows


@dataclass
class Camera:
    """A camera that looks at `target` from `distance` metres away.

    `yaw` is the heading that it looks along, and `pitch` is how far it looks down, both in degrees.
    """

    yaw: float = VIEWS["3d"].yaw
    pitch: float = PITCH
    is_orthographic: bool = False
    distance: float = 50
    target: Floats = field(default_factory=lambda: np.zeros(3))
    rect: Rect = field(default_factory=lambda: Rect(0, 0, 1280, 720))

    @property
    def pose(self) -> tuple[Any, ...]:
        """Return a value that is equal for two cameras that see the same thing."""
        return self.yaw, self.pitch, self.is_orthographic, self.distance, *self.target.tolist()

    def centred(self) -> "Camera":
        """Return the same view of a world that has been moved to bring the target to the origin."""
        return replace(self, target=np.zeros(3))

    def turn_to(self, view: str) -> None:
        """Turn to one of the standard `VIEWS`."""
        self.yaw, self.pitch, self.is_orthographic = VIEWS[view]

    @property
    def axes(self) -> Floats:
        """Return the unit vectors to the right, upward and toward the viewer, as rows."""
        yaw, pitch = math.radians(self.yaw), math.radians(self.pitch)
        ahead = np.array([math.sin(yaw), 0, math.cos(yaw)])
        right = [-math.cos(yaw), 0, math.sin(yaw)]
        cos, sin = math.cos(pitch), math.sin(pitch)
        return np.array([right, UP * cos + ahead * sin, UP * sin - ahead * cos])

    @property
    def backward(self) -> Floats:
        """Return the unit vector from the target toward the viewer."""
        return self.axes[2]

    @property
    def eye(self) -> Floats:
        return self.target + self.backward * self.distance

    @property
    def view(self) -> Floats:
        """Return the view matrix, for column vectors."""
        _, up, _ = self.axes
        return look_at(self.eye, self.target, up)

    @property
    def projection(self) -> Floats:
        """Return the projection matrix. Its clipping planes follow the zoom, to keep depths precise."""
        aspect = self.rect.width / self.rect.height
        if self.is_orthographic:
            half_height = self.distance * _SLOPE
            half_depth = self.distance * 50
            return orthographic(half_height * aspect, half_height, -half_depth, half_depth)
        near, far = self.distance / 40, self.distance * 100 + 500
        return perspective(_FIELD_OF_VIEW, aspect, near, far)

    @property
    def slopes(self) -> Floats:
        """Return half the width and half the height of the view, for each metre of depth."""
        return np.array([self.rect.width / self.rect.height, 1]) * _SLOPE

    @property
    def pixel_slope(self) -> float:
        """Return the metres that one unit of the window spans, for each metre of depth."""
        return 2 * _SLOPE / self.rect.height

    def _across_and_depth(self, points: ArrayLike) -> tuple[Floats, Floats]:
        """Return each point's offset right and up, and the depth by which perspective divides it."""
        local = (np.reshape(points, (-1, 3)) - self.target) @ self.axes.T
        if self.is_orthographic:
            return local[:, :2], np.full(len(local), float(self.distance))
        return local[:, :2], self.distance - local[:, 2]

    def to_screen(self, points: ArrayLike) -> Floats:
        """Return where these points lie in the window, as (N, 2). Those behind the eye give NaN."""
        across, depth = self._across_and_depth(points)
        depth = np.where(depth > 1e-9, depth, np.nan)
        return across * (1, -1) / (depth[:, None] * self.pixel_slope) + self.rect.middle

    def sees(self, centres: Floats, radii: Floats | float) -> tuple[Mask, Floats]:
        """Return which of these spheres reach into the view frustum, and the depth of each."""
        across, depth = self._across_and_depth(centres)
        across = np.abs(across)
        wide, high = self.slopes
        outside = np.maximum(
            (across[:, 0] - depth * wide) / math.hypot(1, wide),
            (across[:, 1] - depth * high) / math.hypot(1, high),
        )
        return outside <= radii, depth

    def ray(self, x: float, y: float) -> tuple[Floats, Floats]:
        """Return the origin and the unit direction of the ray through a point of the window."""
        right, up, back = self.axes
        middle_x, middle_y = self.rect.middle
        across = (right * (x - middle_x) - up * (y - middle_y)) * self.pixel_slope
        if self.is_orthographic:
            return self.eye + across * self.distance, -back
        return self.eye, (across - back) / np.linalg.norm(across - back)

    def on_plane(self, x: float, y: float, point: Floats, normal: Floats) -> Floats | None:
        """Return where a point of the window falls on a plane, or None at and beyond its horizon."""
        origin, direction = self.ray(x, y)
        slant = float(direction @ normal)
        if abs(slant) <= _GRAZING:
            return None
        distance = (point - origin) @ normal / slant
        if distance < 0 and not self.is_orthographic:
            return None
        return origin + direction * distance

    def orbit(self, dx: float, dy: float) -> None:
        """Turn about the target, for a drag of the mouse."""
        self.yaw -= _DEGREES_PER_POINT * dx
        self.pitch = min(max(self.pitch + _DEGREES_PER_POINT * dy, -89), 90)

    def pan(self, dx: float, dy: float) -> None:
        """Move sideways, so that what lies at the target follows a drag of the mouse."""
        right, up, _ = self.axes
        self.target = self.target + (up * dy - right * dx) * self.distance * self.pixel_slope

    def zoom(self, clicks: float, x: float, y: float) -> None:
        """Move toward a point of the window, which stays where it is."""
        distance = min(max(self.distance * _ZOOM_PER_CLICK**clicks, _NEAREST), _FURTHEST)
        anchor = None if self.is_orthographic else self.on_plane(x, y, self.target, UP)
        if anchor is None:
            anchor = self.on_plane(x, y, self.target, self.backward)
        if anchor is not None:
            self.target = anchor + (self.target - anchor) * distance / self.distance
        self.distance = distance

    def frame(self, points: Floats, margin: float = FRAMING_MARGIN) -> None:
        """Move, without turning, to where these points just fill the view."""
        if not len(points):
            return
        middle = (points.min(axis=0) + points.max(axis=0)) / 2
        local = (points - middle) @ self.axes.T
        slopes = self.slopes / margin
        # Each side of the view is a plane that touches the points; the eye is where they meet.
        widening = 0 if self.is_orthographic else local[:, 2:] * slopes
        high = (local[:, :2] + widening).max(axis=0)
        low = (local[:, :2] - widening).min(axis=0)
        self.distance = max(float(((high - low) / (2 * slopes)).max()), _NEAREST)
        self.target = middle + (high + low) / 2 @ self.axes[:2]
        # Perspective leaves the picture off centre along the side that has room to spare.
        for _ in range(2):
            seen = self.to_screen(points)
            seen_middle = (seen.min(axis=0) + seen.max(axis=0)) / 2
            self.pan(*np.nan_to_num(self.rect.middle - seen_middle))
