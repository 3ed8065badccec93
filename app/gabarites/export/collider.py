"""What every format writes: a model's pieces in metres, on its own mesh or on an engine's axes."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import chain, repeat
from typing import NamedTuple

import numpy as np

from gabarites.errors import plain
from gabarites.export.body import Body, Mass
from gabarites.export.seals import BLANK_SEAL, SIGNATURE
from gabarites.export.visuals import identifier, looks_of
from gabarites.geometry.gabarites import balls_of
from gabarites.geometry.pieces import Box, Capsule, Hull, Piece, axes_along, core_box, kind_of, moved
from gabarites.geometry.surfaces import surface_of
from gabarites.kernels.types import Floats, Ints
from gabarites.loading.model import Model, given_names
from gabarites.loading.options import axis_name

_LONGEST_NAME = 60  # characters, since a hull's name goes into that of a file
_RESERVED_NAMES = ("mesh", "visual", "looks")  # of what writers put beside the shapes
_SHORTEST = 1e-9  # metres; a shorter segment has no direction to speak of
_THINNEST, _FLATTEST = 1e-6, 1e-3  # metres; engines refuse a size of 0, and a hull with no volume


class Shape(NamedTuple):
    """A piece, and a frame for it: a capsule lies along its Z, and a hull keeps the mesh's own."""

    name: str
    piece: Piece
    centre: Floats
    turn: Floats  # its columns are the frame's axes
    length: float = 0.0  # between a capsule's caps; exactly 0 for a sphere

    @classmethod
    def of(cls, name: str, piece: Piece) -> "Shape":
        match piece:
            case Capsule(a, b, radius):
                length = math.dist(a, b) * (math.dist(a, b) > _SHORTEST)
                solid = Capsule(a, b, max(float(radius), _THINNEST))
                return cls(name, solid, (a + b) / 2, axes_along((b - a) * bool(length)).T, length)
            case Box(center, axes, size):
                return cls(name, Box(center, axes, np.maximum(size, _THINNEST)), center, axes.T)
            case Hull(vertices):
                box = core_box(piece)[0]
                for axis in box.axes[box.size < _FLATTEST]:
                    vertices = np.vstack([vertices + side * _FLATTEST * axis for side in (-0.5, 0.5)])
                return cls(name, Hull(vertices), np.zeros(3), np.eye(3))

    @property
    def roll_pitch_yaw(self) -> tuple[float, float, float]:
        """The turn as turns about X, then Y, then Z, in radians."""
        yaw = math.atan2(self.turn[1, 0], self.turn[0, 0])
        level = np.array([[math.cos(yaw), math.sin(yaw), 0], [-math.sin(yaw), math.cos(yaw), 0]]) @ self.turn
        return math.atan2(-level[1, 2], level[1, 1]), math.atan2(-self.turn[2, 0], level[0, 0]), yaw

    @property
    def turn_along_y(self) -> Floats:
        """For formats whose capsules lie along Y."""
        return self.turn[:, [1, 2, 0]] if isinstance(self.piece, Capsule) else self.turn

    @property
    def mesh(self) -> tuple[Floats, Ints]:
        """A box's or a hull's vertices, each once and in its frame, and its triangles."""
        surface = surface_of(self.piece)
        vertices, corners = np.unique(surface.vertices, axis=0, return_inverse=True)
        return (vertices - self.centre) @ self.turn, corners.ravel()[surface.faces]


@dataclass(frozen=True, eq=False)
class Collider:
    """`name` and `mesh_file` hold no control characters, but may hold anything else."""

    model: Model
    stem: str  # that the names of its other files start with
    name: str
    mesh_file: str
    mesh_scale: float
    up: Floats
    forward: Floats
    shapes: tuple[Shape, ...]
    body: Body | None = None  # for an engine; then all is on the engine's axes

    @classmethod
    def of(cls, model: Model, stem: str, ignores_declared_up: bool = False) -> "Collider":
        """Lay a model's pieces on its own mesh, as a reader that obeys or ignores its up axis sees it."""
        stance = model._info.stance
        if ignores_declared_up:
            back = model._info.source.convention.declared_turn.T
            stance = replace(stance, axes=stance.axes @ back, origin=stance.origin @ back)
        pieces = stance.pieces_to_file(model.gabarites.pieces, in_metres=True)
        shapes = _shapes(model, pieces)
        names = _printable(model.name), _printable(model.path.name)
        return cls(
            model, _printable(stem), *names, float(stance.metres_per_unit), stance.up, stance.forward, shapes
        )

    @classmethod
    def for_engine(
        cls, model: Model, name: str, axes: Floats, pieces: Sequence[Piece], mass: Mass | None
    ) -> "Collider":
        """The rows of `axes` are where the standing X, Y and Z go."""
        shapes = _shapes(model, [moved(piece, axes, np.zeros(3)) for piece in pieces])
        body = Body(
            *looks_of(model, axes),
            mass and Mass(mass.kilograms, mass.centre @ axes, mass.inertia @ np.abs(axes)),
        )
        return cls(
            model,
            identifier(name),
            _printable(name),
            _printable(model.path.name),
            1.0,
            axes[1],
            axes[2],
            shapes,
            body,
        )

    @property
    def mass(self) -> Mass | None:
        return self.body.mass if self.body else None

    @property
    def lift(self) -> float:
        """How far to raise it, for a collider that reaches below the wheels to start on the ground."""
        centres, radii = balls_of(shape.piece for shape in self.shapes)
        return max(round(-float((centres @ self.up - radii).min()), 6), 0.0)

    @property
    def note(self) -> str:
        """Holds nothing from the user's file, so it is safe in a comment."""
        if self.body:
            axes = f"Up is {axis_name(self.up)} and forward is {axis_name(self.forward)}"
            return f"{SIGNATURE}, in metres, with the origin on the ground. {axes}."
        return (
            f"{SIGNATURE}, in metres, on the origin and axes of the mesh. "
            f"Scale the mesh by {self.mesh_scale!r} to match. "
            f"Up is {axis_name(self.up)} and forward is {axis_name(self.forward)}. {BLANK_SEAL}"
        )


def _shapes(model: Model, pieces: Sequence[Piece]) -> tuple[Shape, ...]:
    """Return a shape for each piece, under its own name as far as every format and file system allows."""
    taken = set(_RESERVED_NAMES)
    shapes = []
    for row, (piece, given) in enumerate(zip(pieces, chain(given_names(model), repeat("")))):
        name = identifier(given[:_LONGEST_NAME]) if given else f"{kind_of(piece)}_{row}"
        while name.lower() in taken:
            name += f"_{row}"
        taken.add(name.lower())
        shapes.append(Shape.of(name, piece))
    return tuple(shapes)


def numbers(values: Iterable[float], between: str = " ") -> str:
    """To a part in 10^15, which keeps the digits of a far-off model and drops those of rounding."""
    return between.join(f"{value + 0.0:.15g}" for value in values)


def quoted(text: str) -> str:
    """A string as USD and Godot write it."""
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'


def _printable(text: str) -> str:
    # XML forbids these two as well as the control characters.
    return plain(text).replace("\ufffe", r"\ufffe").replace("\uffff", r"\uffff")
