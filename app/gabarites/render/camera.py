"""A camera that orbits a target, and the rectangle of the screen that it fills."""

import math
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from gabarites.geometry.transforms import look_at, orthographic, perspective
from gabarites.kernels.types import Floats

UP = np.array([0, 1.0, 0])
PITCH = 33
# The yaw, the pitch, and whether it is flat.
VIEWS = {"3d": (165, PITCH, False), "top": (180, 90, True), "side": (90, 0, True), "front": (180, 0, True)}
_FIELD_OF_VIEW = 30
_SLOPE = math.tan(math.radians(_FIELD_OF_VIEW / 2))


class Rect(NamedTuple):
    """From the top left of the window, in its own units."""

    x: float
    y: float
    width: float
    height: float

    def holds(self, x: float, y: float) -> bool:
        return self.x <= x < self.x + self.width and self.y <= y < self.y + self.height


@dataclass
class Camera:
    """Angles are in degrees. `yaw` is the heading that it looks along, and `pitch` how far it looks down."""

    yaw: float = 165
    pitch: float = PITCH
    is_orthographic: bool = False
    distance: float = 50
    target: Floats = field(default_factory=lambda: np.zeros(3))
    rect: Rect = field(default_factory=lambda: Rect(0, 0, 1280, 720))

    @property
    def pose(self) -> tuple[Any, ...]:
        return self.yaw, self.pitch, self.is_orthographic, self.distance, *self.target.tolist()

    def centred(self) -> "Camera":
        """The same view of a world that is moved to bring the target to the origin."""
        return replace(self, target=np.zeros(3))

    def turn_to(self, view: str) -> None:
        self.yaw, self.pitch, self.is_orthographic = VIEWS[view]

    @property
    def axes(self) -> Floats:
        """Rows of right, up, and toward the viewer."""
        yaw, pitch = math.radians(self.yaw), math.radians(self.pitch)
        ahead, right = np.array([math.sin(yaw), 0, math.cos(yaw)]), [-math.cos(yaw), 0, math.sin(yaw)]
        cos, sin = math.cos(pitch), math.sin(pitch)
        return np.array([right, UP * cos + ahead * sin, UP * sin - ahead * cos])

    @property
    def eye(self) -> Floats:
        return self.target + self.axes[2] * self.distance

    @property
    def view(self) -> Floats:
        return look_at(self.eye, self.target, self.axes[1])

    @property
    def projection(self) -> Floats:
        aspect, half = self.rect.width / self.rect.height, self.distance * _SLOPE
        if self.is_orthographic:
            return orthographic(half * aspect, half, -self.distance * 50, self.distance * 50)
        return perspective(_FIELD_OF_VIEW, aspect, self.distance / 40, self.distance * 100 + 500)

    @property
    def slopes(self) -> Floats:
        """Half the width and height of the view, for each metre of depth."""
        return np.array([self.rect.width / self.rect.height, 1]) * _SLOPE

    @property
    def pixel_slope(self) -> float:
        return 2 * _SLOPE / self.rect.height

    def _across_and_depth(self, points: ArrayLike) -> tuple[Floats, Floats]:
        local = (np.reshape(points, (-1, 3)) - self.target) @ self.axes.T
        return local[:, :2], self.distance - local[:, 2] * (not self.is_orthographic)

    def to_screen(self, points: ArrayLike) -> Floats:
        """(N, 2); NaN behind the eye."""
        across, depth = self._across_and_depth(points)
        pixels = across * (1, -1) / (np.where(depth > 1e-9, depth, np.nan)[:, None] * self.pixel_slope)
        return pixels + np.add(self.rect[:2], np.divide(self.rect[2:], 2))

    def sees(self, centres: Floats, radii: Floats | float) -> tuple[np.ndarray, Floats]:
        """Which of these balls reach into the view, and their depths."""
        across, depth = self._across_and_depth(centres)
        (wide, high), across = self.slopes, np.abs(across)
        beyond = np.maximum(
            (across[:, 0] - depth * wide) / math.hypot(1, wide),
            (across[:, 1] - depth * high) / math.hypot(1, high),
        )
        return beyond <= radii, depth

    def ray(self, x: float, y: float) -> tuple[Floats, Floats]:
        """The origin and unit direction through a point of the screen."""
        rect, (right, up, back) = self.rect, self.axes
        across = (
            right * (x - rect.x - rect.width / 2) - up * (y - rect.y - rect.height / 2)
        ) * self.pixel_slope
        if self.is_orthographic:
            return self.eye + across * self.distance, -back
        return self.eye, (across - back) / np.linalg.norm(across - back)

    def on_plane(self, x: float, y: float, point: Floats, normal: Floats) -> Floats | None:
        """Where a point of the screen meets a plane; None at and beyond its horizon."""
        origin, direction = self.ray(x, y)
        slant = float(direction @ normal)
        distance = (point - origin) @ normal / slant if abs(slant) > 0.02 else None
        if distance is None or (distance < 0 and not self.is_orthographic):
            return None
        return origin + direction * distance

    def orbit(self, dx: float, dy: float) -> None:
        self.yaw, self.pitch = self.yaw - 0.3 * dx, min(max(self.pitch + 0.3 * dy, -89), 90)

    def pan(self, dx: float, dy: float) -> None:
        right, up, _ = self.axes
        self.target = self.target + (up * dy - right * dx) * self.distance * self.pixel_slope

    def zoom(self, clicks: float, x: float, y: float) -> None:
        """Toward a point of the screen, which stays where it is."""
        distance = min(max(self.distance * 0.88**clicks, 0.05), 1e8)
        anchor = None if self.is_orthographic else self.on_plane(x, y, self.target, UP)
        anchor = self.on_plane(x, y, self.target, self.axes[2]) if anchor is None else anchor
        if anchor is not None:
            self.target = anchor + (self.target - anchor) * distance / self.distance
        self.distance = distance

    def frame(self, points: Floats, margin: float = 1.04) -> None:
        """Moves, without turning, to where these points just fill the view."""
        if not len(points):
            return
        middle = (points.min(axis=0) + points.max(axis=0)) / 2
        local, slopes = (points - middle) @ self.axes.T, self.slopes / margin
        # Each side of the view is a plane that touches the points; the eye is where they meet.
        nearness = local[:, 2:] * slopes * (not self.is_orthographic)
        high, low = (local[:, :2] + nearness).max(axis=0), (local[:, :2] - nearness).min(axis=0)
        self.distance = max(float(((high - low) / (2 * slopes)).max()), 0.05)
        self.target = middle + (high + low) / 2 @ self.axes[:2]
        # Perspective leaves the picture off centre along the side that has room to spare.
        for _ in range(2):
            seen, (x, y, width, height) = self.to_screen(points), self.rect
            self.pan(
                *np.nan_to_num((x + width / 2, y + height / 2) - (seen.min(axis=0) + seen.max(axis=0)) / 2)
            )
