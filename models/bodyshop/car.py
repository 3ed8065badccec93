"""A car's design, and how it is put together."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from bodyshop.cutting import Inlay, cut, filled, inlaid, pocket, recoloured
from bodyshop.materials import BLACK, PAINT, Colour, Material
from bodyshop.mesh import NOISE, Face, Mesh, Model, Pair, moved, paired, sided, smoothed
from bodyshop.regions import Region, side, top
from bodyshop.shell import Shell
from bodyshop.solids import X, Y
from bodyshop.wheels import Wheel


@dataclass(frozen=True)
class Arch:
    gap: float = 0.045  # round the tyre
    lip: float = 0.055  # how wide the rim of the arch is
    flare: float = 0.018  # how far that rim stands out
    material: Material = PAINT


@dataclass(frozen=True)
class Hollow:
    """A space that is open at the top, such as a load bed."""

    region: Region
    floor: float
    material: Material = BLACK


@dataclass(frozen=True)
class Car:
    """The left half of a car: a body up to the waist, and a cabin that stands on it."""

    paint: Colour
    body: Shell
    body_inlays: Sequence[Inlay]
    cabin: Shell
    cabin_inlays: Sequence[Inlay]
    cabin_floor: float
    wheel: Wheel
    axles: Pair  # z of the front and the rear one
    wheel_face: float  # x
    mirror: Mesh
    interior: Mesh
    arch: Arch = Arch()
    hollows: Sequence[Hollow] = ()
    extras: Mesh = field(default_factory=list)

    def model(self) -> Model:
        parts = {
            "body": paired(self._body() + self.extras),
            "cabin": paired(inlaid(self.cabin.skin(), self.cabin_inlays)),
            "interior": paired(self.interior),
        }
        left = {"mirror": self.mirror}
        for name, z in zip(("wheel_front", "wheel_rear"), self.axles):
            left[name] = moved(self.wheel.mesh(), (self.wheel_face, self.wheel.radius, z))
        return Model(parts | sided(left), self.paint)

    @property
    def _well_wall(self) -> float:
        return self.wheel_face - self.wheel.width - 0.04

    def _body(self) -> Mesh:
        hollows = [self._cockpit(), *self.hollows]
        lips = [self._arch(z, self.arch.gap + self.arch.lip) for z in self.axles]
        wells = [self._arch(z, self.arch.gap) for z in self.axles]
        regions = [inlay.region for inlay in self.body_inlays] + [hollow.region for hollow in hollows]
        rest, pieces = cut(self.body.skin(), regions + lips + wells)
        *pieces, front_lip, rear_lip, front_opening, rear_opening = pieces

        body = rest + filled(pieces, self.body_inlays)
        for hollow, opening in zip(hollows, pieces[len(self.body_inlays) :]):
            body += pocket(opening, body, Y, hollow.floor, hollow.material)
        for well, lip, opening in zip(wells, (front_lip, rear_lip), (front_opening, rear_opening)):
            lip, opening = self._flared(lip, well), self._flared(opening, well)
            body += smoothed(recoloured(lip, self.arch.material))
            body += pocket(opening, lip, X, self._well_wall, BLACK)
        return body + cut(self.body.underside(), wells)[0]

    def _cockpit(self) -> Hollow:
        """The hole under the cabin, a little smaller than its foot so that the cabin covers the edge."""
        foot = self.cabin.levels[0]
        inner = replace(foot, front=foot.front - 0.08, side=foot.side - 0.035, rear=foot.rear + 0.08)
        outline = self.cabin.outline(inner)[[0, 2, 4, 6, -7, -5, -3, -1]]
        waist = self.body.top(*outline.T).min()
        return Hollow(top(outline, waist - 0.05), self.cabin_floor)

    def _arch(self, z: float, gap: float) -> Region:
        radius = self.wheel.radius + gap
        angles = np.linspace(0, np.pi, 11)
        bow = np.column_stack([z + radius * np.cos(angles), self.wheel.radius + radius * np.sin(angles)])
        return side(np.vstack([bow, [(z - radius, 0), (z + radius, 0)]]), self._well_wall)

    def _flared(self, mesh: Mesh, well: Region) -> Mesh:
        """Pull the edge of the wheel's opening outwards."""

        def pull(face: Face) -> Face:
            on_edge = well.distances(face.points).max(1) < NOISE
            return replace(face, points=face.points + np.outer(on_edge, (self.arch.flare, 0, 0)))

        return [pull(face) for face in mesh]
