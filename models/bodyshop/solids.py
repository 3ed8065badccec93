"""Simple closed shapes: lofts, boxes, prisms and turned parts."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from bodyshop.materials import Material
from bodyshop.mesh import Array, Mesh, Pair, Triple, area_vector, polygon, sheet, smoothed

X, Y, Z = range(3)


def loft(sections: ArrayLike, material: Material, crease_degrees: float = 40) -> Mesh:
    """A capped skin over convex sections, which may wind either way."""
    rings = np.asarray(sections, float)
    if sum(map(area_vector, rings)) @ (rings[-1] - rings[0]).mean(0) < 0:
        rings = rings[:, ::-1]
    skin = smoothed(sheet(_closed(rings), material), crease_degrees)
    return skin + polygon(rings[0, ::-1], material) + polygon(rings[-1], material)


def prism(outline: Sequence[Pair], span: Pair, material: Material) -> Mesh:
    """A convex side view of (z, y) points, drawn out over a span of x."""
    return loft([[(x, y, z) for z, y in outline] for x in span], material)


def box(x: Pair, y: Pair, z: Pair, material: Material) -> Mesh:
    return prism([(z[0], y[0]), (z[1], y[0]), (z[1], y[1]), (z[0], y[1])], x, material)


def lathe(axis: int, centre: Triple, profile: Sequence[Pair], material: Material, sides: int = 12) -> Mesh:
    """A closed turned part, from (distance along the axis, radius) points."""
    return loft([circle(axis, along, radius, sides) + centre for along, radius in profile], material)


def band(profile: Sequence[Pair], material: Material, sides: int) -> Mesh:
    """An open surface turned about X. It faces outwards where x grows, and +X where the radius shrinks."""
    return sheet(_closed(np.array([circle(X, x, radius, sides) for x, radius in profile])), material)


def circle(axis: int, along: float, radius: float, sides: int) -> Array:
    """Counter-clockwise about the axis, and symmetric about x = 0. Upright circles start at the bottom."""
    angles = np.arange(sides) * 2 * np.pi / sides + (np.pi, 0, -np.pi / 2)[axis]
    points = np.column_stack([np.full(sides, along), radius * np.cos(angles), radius * np.sin(angles)])
    return np.roll(points, axis, axis=1)


def _closed(rings: Array) -> Array:
    return np.concatenate([rings, rings[:, :1]], axis=1)
