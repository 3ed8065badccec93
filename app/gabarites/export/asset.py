"""What a writer is given, and what it gives back."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from gabarites.export.drawings import Drawing
from gabarites.export.rigid_body import Load, Mass, combined
from gabarites.export.shapes import Shape
from gabarites.export.storing import BLANK_SEAL, SIGNATURE
from gabarites.export.vehicle import SPRUNG_SHARE, SprungWheel, Vehicle
from gabarites.export.visuals import Image, Visual
from gabarites.geometry.gabarites import balls_of
from gabarites.kernels.types import Floats
from gabarites.loading.model import Model
from gabarites.loading.options import axis_name
from gabarites.vehicle.joints import Joint

BASE_LINK = "base_link"  # what ROS and Gazebo call the root
FAR = 1e6  # stands for the open end of a joint's range


class Link(NamedTuple):
    """One rigid body of an asset. Its frame has the asset's axes, and its joint as its origin."""

    name: str
    shapes: tuple[Shape, ...]
    drawing: Drawing = Drawing()  # of a vehicle, without its wheels
    mass: Mass | None = None  # with its wheels; None for the root of a static body or of a collider alone
    wheels: tuple[SprungWheel, ...] = ()
    joint: Joint | None = None  # in the asset's frame, and 0 where the link is; the root has none
    offset: Floats = np.zeros(3)  # from the origin of its parent
    load: Load | None = None  # what its joint must hold still; None for a trailer's, which swings freely

    @property
    def origin(self) -> Floats:
        return self.joint.origin if self.joint else np.zeros(3)


@dataclass(frozen=True, eq=False)
class Asset:
    """A model that is ready to be written: in metres, and on the axes that the files will have.

    One with a drawing stands on an engine's axes. One without is the collider alone, on the mesh's own axes.
    `name` and `mesh_file` hold no control characters, but may hold anything else.
    """

    model: Model
    name: str
    stem: str  # what the names of the companion files start with
    mesh_file: str  # the name of the file that the model was read from
    up: Floats
    forward: Floats
    links: tuple[Link, ...]  # parents first; a rigid model, and a collider alone, have one
    mesh_scale: float = 1.0  # what the user must scale that file's mesh by, to fit a collider alone
    ground: float | None = None  # its height, if the origin is the file's own and so may not lie on it
    images: Mapping[str, Image] = field(default_factory=dict)  # by the names of their files
    vehicle: Vehicle | None = None
    # By the names of the vehicle's wheels. Each is centred on its hub.
    wheel_drawings: Mapping[str, Drawing] = field(default_factory=dict)

    @property
    def is_collider_alone(self) -> bool:
        return not any(link.drawing.nodes for link in self.links) and not self.wheel_drawings

    @property
    def all_visuals(self) -> list[Visual]:
        drawings = *(link.drawing for link in self.links), *self.wheel_drawings.values()
        return [each for drawing in drawings for each in drawing.visuals]

    @property
    def materials(self) -> list[Visual]:
        """Return one visual of each material."""
        return list({visual.name: visual for visual in self.all_visuals}.values())

    @property
    def wheels(self) -> tuple[SprungWheel, ...]:
        return self.vehicle.wheels if self.vehicle else ()

    @property
    def shapes(self) -> list[Shape]:
        """Return the shapes of all the links, each in the frame of its own."""
        return [shape for link in self.links for shape in link.shapes]

    @property
    def mass(self) -> Mass | None:
        """Return the mass of the whole as one rigid body, or None if it is static or a collider alone."""
        masses = [link.mass.on_axes(np.eye(3), link.origin) for link in self.links if link.mass]
        return combined(masses) if self.links[0].mass else None

    def sprung_mass(self, link: Link) -> Mass | None:
        """Return a link's mass, for an engine in which a vehicle's wheels are bodies of their own."""
        return link.mass and link.mass.times(SPRUNG_SHARE if self.vehicle else 1)

    @property
    def lift(self) -> float:
        """Return how far to raise the body, so that neither its wheels nor its collider start underground."""
        lowest = math.inf
        for link in self.links:
            if link.shapes:
                centres, radii = balls_of(shape.piece for shape in link.shapes)
                lowest = min(lowest, float(((centres + link.origin) @ self.up - radii).min()))
        return round(-min(lowest, self.ground or 0.0), 6) + 0.0

    @property
    def note(self) -> str:
        """Return the header of its files. It holds no text of the user's, so it is safe in a comment."""
        axes = f"Up is {axis_name(self.up)} and forward is {axis_name(self.forward)}."
        if not self.is_collider_alone:
            origin = "on the ground" if self.ground is None else "where the model's file has it"
            return f"{SIGNATURE}, in metres, with the origin {origin}. {axes}"
        return (
            f"{SIGNATURE}, in metres, on the origin and axes of the mesh. "
            f"Scale the mesh by {self.mesh_scale!r} to match. {axes} {BLANK_SEAL}"
        )


class Files(NamedTuple):
    """The contents of an export."""

    main: bytes  # the file that the user opens
    companions: Mapping[str, bytes] = {}  # the files that it refers to, by their paths from its folder
