"""Road wheels: a tyre, a rim and spokes."""

from dataclasses import dataclass

import numpy as np

from bodyshop.materials import BLACK, METAL, Material
from bodyshop.mesh import Mesh, Pair, polygon, smoothed
from bodyshop.solids import X, band, circle

_SIDES = 18


@dataclass(frozen=True)
class Wheel:
    radius: float
    width: float
    rim: float  # radius
    spokes: int
    spoke_fill: Pair  # the share of the circle that spokes take up at the hub and at the rim
    hub: float = 0.3  # as a share of the rim

    def mesh(self) -> Mesh:
        """A left wheel about the origin, with its outer face at x = 0."""
        lip, dish = self.rim - 0.022, -0.012
        tyre = band([(-self.width, self.radius), (-0.035, self.radius), (0, self.rim)], BLACK, _SIDES)
        return [
            *smoothed(tyre, 85),
            *polygon(circle(X, -self.width, self.radius, _SIDES)[::-1], BLACK),
            *smoothed(band([(0, self.rim), (dish, lip)], METAL, _SIDES)),
            *polygon(circle(X, dish, lip, _SIDES), BLACK),
            *spokes(self.spokes, (self.hub * self.rim, self.rim - 0.008), self.spoke_fill, METAL),
        ]


def spokes(count: int, radii: Pair, fill: Pair, material: Material) -> Mesh:
    """A star facing +X, whose tips lie at x = 0 and whose hub stands a little proud."""
    proud = 0.012
    mesh: Mesh = []
    hub = []
    for index in range(count):
        angles = (index + np.array([-fill[0], -fill[1], fill[1], fill[0]]) / 2) * 2 * np.pi / count
        radius = np.array(radii)[[0, 1, 1, 0]]
        corners = np.column_stack([[proud, 0, 0, proud], radius * np.cos(angles), radius * np.sin(angles)])
        mesh += polygon(corners, material)
        hub += [corners[0], corners[3]]
    return mesh + polygon(hub, material)
