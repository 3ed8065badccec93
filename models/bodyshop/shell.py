"""Curved bodywork: the left half of a stack of rounded outlines under a crowned deck."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.interpolate import PchipInterpolator

from bodyshop.materials import BLACK, PAINT, Material
from bodyshop.mesh import NOISE, Array, Face, Mesh, Pair, polygon, sheet, smoothed, unit

Curve = Callable[[Array], Array]
Surface = Callable[[Array, Array], Array]

# An outline's points from the centre line to the middle of a corner, where the deck's side begins.
_END_POINTS = 5


def curve(*points: Pair) -> Curve:
    """A smooth function of z through (z, value) points, which never overshoots them."""
    z, values = np.array(sorted(points)).T
    spline = PchipInterpolator(z, values)
    return lambda at: spline(np.clip(at, z[0], z[-1]))


def crowned(edge: Curve, centre: Curve, half_width: float) -> Surface:
    """Heights over (x, z) that arch from one profile at the side to another on the centre line."""
    return lambda x, z: centre(z) + (edge(z) - centre(z)) * (x / half_width) ** 2


def flat(profile: Curve) -> Surface:
    return lambda _, z: profile(z)


@dataclass(frozen=True)
class Level:
    """One outline of a shell, and the band of skin above it."""

    rise: float  # 0 at the shell's bottom, 1 at its top
    front: float
    side: float
    rear: float
    crease: bool = False
    material: Material = PAINT


@dataclass(frozen=True)
class End:
    """The front or the rear, seen from above."""

    corner: float  # radius
    bow: float  # how far the corners lie behind the middle


@dataclass(frozen=True)
class Shell:
    levels: Sequence[Level]
    bottom: Surface
    top: Surface
    taper: Curve  # scales the width along the car
    front: End
    rear: End
    side_panels: int
    ridge: Curve = np.zeros_like  # lifts the middle of the deck between two creases; 0 at both its ends

    def outline(self, level: Level) -> Array:
        """(x, z) points from the middle of the front, along the left side, to the middle of the rear."""
        front = _quarter(self.front, level.side) + (0, level.front)
        rear = _quarter(self.rear, level.side)[::-1] * (1, -1) + (0, level.rear)
        side = np.linspace(front[-1], rear[0], self.side_panels + 1)[1:-1]
        x, z = np.vstack([front, side, rear]).T
        return np.column_stack([x * self.taper(z), z])

    def footing(self, x: Array, z: Array) -> Array:
        """Where another shell stands on this one: just under the deck, so that no light gets between."""
        return self.top(x, z) - 0.02

    def skin(self) -> Mesh:
        rings = self._rings()
        groups: list[Mesh] = [[]]
        for index, level in enumerate(self.levels[:-1]):
            if level.crease:
                groups.append([])
            groups[-1] += sheet(rings[index : index + 2], level.material)
        deck, material = self._deck(rings[-1]), self.levels[-1].material
        groups[-1] += sheet(deck, material)
        skin = [_level_at_centre(face) for group in groups for face in smoothed(group, 80)]
        panels = deck.shape[1] - 1
        flank, crest = skin[-3 * panels : -2 * panels], skin[-2 * panels :]
        return skin[: -3 * panels] + self._raised(flank, [0, 0, 1, 1]) + self._raised(crest, [1, 1, 1, 1])

    def underside(self) -> Mesh:
        ring = self._rings()[0]
        side = ring[_END_POINTS - 1 : 1 - _END_POINTS]
        keel = side * (0, 1, 1)
        front = polygon([keel[0], *ring[:_END_POINTS][::-1]], BLACK)
        rear = polygon([keel[-1], *ring[-_END_POINTS:][::-1]], BLACK)
        return front + sheet([keel, side], BLACK) + rear

    def _raised(self, quads: Mesh, corners: list[int]) -> Mesh:
        """Lift some corners by the ridge. Normals lean with the new slope, so creases fade as it does."""
        raised = []
        for face in quads:
            lift = self.ridge(face.points[:, 2]) * corners
            step = np.subtract(corners, corners[::-1]) * (lift + lift[::-1])
            slope = step / (face.points - face.points[::-1])[:, 0]
            normals = unit(face.normals - np.outer(slope, (1, 0, 0)))
            raised.append(Face(face.points + np.outer(lift, (0, 1, 0)), normals, face.material))
        return raised

    def _rings(self) -> Array:
        plans = [self.outline(level).T for level in self.levels]
        low, high = self.bottom(*plans[0]), self.top(*plans[-1])
        heights = [low + level.rise * (high - low) for level in self.levels]
        return np.array([np.column_stack([x, y, z]) for (x, z), y in zip(plans, heights)])

    def _deck(self, ring: Array) -> Array:
        """Rows from the top ring's side to the centre line, blending the front's curve into the rear's."""
        front, rear = ring[:_END_POINTS][::-1, None], ring[-_END_POINTS:][:, None]
        side = ring[_END_POINTS - 1 : 1 - _END_POINTS]
        back = ((side[:, 2] - side[0, 2]) / (side[-1, 2] - side[0, 2]))[:, None]
        x = (side * ((1 - back) * front / side[0] + back * rear / side[-1]))[..., 0]
        z = (side + (1 - back) * (front - side[0]) + back * (rear - side[-1]))[..., 2]
        return np.stack([x, self.top(x, z), z], axis=-1)


def _quarter(end: End, half_width: float) -> Array:
    """From the middle of an end at z = 0, round its corner, to the side."""
    angles = np.linspace(0, np.pi / 2, _END_POINTS)
    straight = half_width - end.corner
    x = np.r_[0, straight / 2, straight + end.corner * np.sin(angles)]
    z = np.r_[0, 0, end.corner * (np.cos(angles) - 1)]
    return np.column_stack([x, z - end.bow * (x / half_width) ** 2])


def _level_at_centre(face: Face) -> Face:
    """Normals on the centre line must not lean sideways, or the two halves would meet in a ridge."""
    normals = face.normals.copy()
    normals[face.points[:, 0] < NOISE, 0] = 0
    return replace(face, normals=unit(normals))
