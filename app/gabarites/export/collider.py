"""What every format writes: a model's capsules on its own mesh, in metres."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from gabarites.errors import plain
from gabarites.export.seals import BLANK_SEAL, SIGNATURE
from gabarites.kernels.types import Floats
from gabarites.loading.model import Model, making_of
from gabarites.loading.options import axis_name

_SHORTEST = 1e-9  # metres; a shorter segment has no direction to speak of
_THINNEST = 1e-6  # metres; engines refuse a radius of 0


class Shape(NamedTuple):
    """One capsule. `a` and `b` are the centres of its caps."""

    name: str
    a: Floats
    b: Floats
    radius: float

    @property
    def centre(self) -> Floats:
        return (self.a + self.b) / 2

    @property
    def length(self) -> float:
        """Of the segment; exactly 0 for a sphere."""
        length = math.dist(self.a, self.b)
        return length if length > _SHORTEST else 0.0

    @property
    def pitch_and_yaw(self) -> tuple[float, float]:
        """The turns about Y and then about Z, in radians, that take +Z along the segment."""
        x, y, z = self.b - self.a if self.length else (0, 0, 1)
        return math.atan2(math.hypot(x, y), z), math.atan2(y, x)

    @property
    def turn(self) -> Floats:
        """The same as a matrix, whose last column lies along the segment."""
        (cos_p, cos_y), (sin_p, sin_y) = np.cos(self.pitch_and_yaw), np.sin(self.pitch_and_yaw)
        about_z = np.array([[cos_y, -sin_y, 0], [sin_y, cos_y, 0], [0, 0, 1]])
        return about_z @ [[cos_p, 0, sin_p], [0, 1, 0], [-sin_p, 0, cos_p]]


@dataclass(frozen=True, eq=False)
class Collider:
    """`name` and `mesh_file` hold no control characters, but may hold anything else."""

    name: str
    mesh_file: str
    mesh_scale: float
    up: Floats
    forward: Floats
    shapes: tuple[Shape, ...]

    @classmethod
    def of(cls, model: Model) -> "Collider":
        stance = making_of(model).stance
        capsules: Any = stance.pieces_to_file(model.gabarites.pieces, in_metres=True)
        shapes = tuple(
            Shape(f"capsule_{index}", a, b, max(float(radius), _THINNEST))
            for index, (a, b, radius) in enumerate(capsules)
        )
        names = _printable(model.name), _printable(model.path.name)
        return cls(*names, float(stance.metres_per_unit), stance.up, stance.forward, shapes)

    @property
    def note(self) -> str:
        """Holds nothing from the user's file, so it is safe in a comment."""
        return (
            f"{SIGNATURE}, in metres, on the origin and axes of the mesh. "
            f"Scale the mesh by {self.mesh_scale!r} to match. "
            f"Up is {axis_name(self.up)} and forward is {axis_name(self.forward)}. {BLANK_SEAL}"
        )


def numbers(values: Iterable[float], between: str = " ") -> str:
    """To a part in 10^15, which keeps the digits of a far-off model and drops those of rounding."""
    return between.join(f"{value + 0.0:.15g}" for value in values)


def quoted(text: str) -> str:
    """A string as USD and Godot write it."""
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'


def _printable(text: str) -> str:
    # XML forbids these two as well as the control characters.
    return plain(text).replace("\ufffe", r"\ufffe").replace("\uffff", r"\uffff")
