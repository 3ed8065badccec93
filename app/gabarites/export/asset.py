"""What a writer is given, and what it gives back."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from gabarites.export.drawings import Drawing
from gabarites.export.rigid_body import Mass
from gabarites.export.shapes import Shape
from gabarites.export.storing import BLANK_SEAL, SIGNATURE
from gabarites.export.vehicle import SprungWheel, Vehicle
from gabarites.export.visuals import Image, Visual
from gabarites.geometry.gabarites import balls_of
from gabarites.kernels.types import Floats
from gabarites.loading.model import Model
from gabarites.loading.options import axis_name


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
    shapes: tuple[Shape, ...]
    mesh_scale: float = 1.0  # what the user must scale that file's mesh by, to fit a collider alone
    ground: float | None = None  # its height, if the origin is the file's own and so may not lie on it
    drawing: Drawing = field(default_factory=Drawing)  # of a vehicle, without its wheels
    images: Mapping[str, Image] = field(default_factory=dict)  # by the names of their files
    mass: Mass | None = None  # None for a static body, and for a collider alone
    vehicle: Vehicle | None = None
    # By the names of the vehicle's wheels. Each is centred on its hub.
    wheel_drawings: Mapping[str, Drawing] = field(default_factory=dict)

    @property
    def is_collider_alone(self) -> bool:
        return not self.drawing.nodes and not self.wheel_drawings

    @property
    def all_visuals(self) -> list[Visual]:
        return [each for drawing in (self.drawing, *self.wheel_drawings.values()) for each in drawing.visuals]

    @property
    def materials(self) -> list[Visual]:
        """Return one visual of each material."""
        return list({visual.name: visual for visual in self.all_visuals}.values())

    @property
    def wheels(self) -> tuple[SprungWheel, ...]:
        return self.vehicle.wheels if self.vehicle else ()

    @property
    def chassis_mass(self) -> Mass | None:
        """Return the mass without any wheels that are bodies of their own."""
        return self.vehicle.sprung_mass if self.vehicle else self.mass

    @property
    def lift(self) -> float:
        """Return how far to raise the body, so that neither its wheels nor its collider start underground."""
        centres, radii = balls_of(shape.piece for shape in self.shapes)
        lowest = float((centres @ self.up - radii).min())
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
