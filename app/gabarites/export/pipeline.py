"""The one way from a model to files. `targets` holds its presets.

A model becomes an `Asset`, a writer turns that into bytes, and those are stored so that no work is lost.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from gabarites.errors import plain
from gabarites.export.asset import Asset, Files
from gabarites.export.drawings import RigidPart, drawings_of, transform
from gabarites.export.rigid_body import (
    Mass,
    feet_for,
    is_stable,
    least_clearance,
    lowest_of,
    mass_of,
    trimmed,
)
from gabarites.export.shapes import shapes_of
from gabarites.export.storing import Destination
from gabarites.export.text import identifier, printable
from gabarites.export.vehicle import Vehicle, check_drivable, vehicle_of
from gabarites.export.wheel_parts import vehicle_parts
from gabarites.files import Permit
from gabarites.geometry.pieces import Piece, moved
from gabarites.kernels.types import Floats
from gabarites.loading.model import Model, fit_in_words, require_whole
from gabarites.loading.model_loader import revised
from gabarites.loading.moving_parts import is_in_a_wheel
from gabarites.loading.options import RECOMMENDED
from gabarites.loading.sidecar import inputs_of

_VISIBLE_HOVER = 0.05  # metres; wheels that hang higher above the ground deserve a warning
_VISIBLE_TRIM = 0.03  # and so does a chassis that loses more than this from its underside


class Preset(NamedTuple):
    """One kind of export: a folder for an engine if it has `axes`, and otherwise the collider alone."""

    name: str
    suffix: str  # of the main file
    write: Callable[[Asset], Files]
    axes: Floats | None = None  # its rows are where a model's left, up and forward go
    how: str = ""  # to bring the folder into the engine, where {} is the main file
    how_to_drive: str = ""  # or, for an engine that we cannot set up to drive, what is left to do
    main_stem: str | None = None  # for an engine that dictates the name of the main file
    ignores_declared_up: bool = False  # ROS and Gazebo take a DAE or 3DS on the axes that it is written on

    def advice(self, main: str, body: "Body") -> str:
        """Say what to do next with an export whose main file has this name."""
        how = self.how.format(main)
        return f"{how} {self.how_to_drive}" if body.kind == "vehicle" else how


class Body(NamedTuple):
    """How an exported model is to move, about which origin, and how true its collider is to be."""

    kind: str = "dynamic"  # or "static", or "vehicle"
    kilograms: float | None = None  # None for a guess from the model's size
    keeps_origin: bool = False  # that of the model's file, in place of one on the ground
    tolerance: float | None = None  # centimetres of mean error, if the collider is to be fitted anew


class Exported(NamedTuple):
    """What an export wrote, for the report."""

    main: Path
    pieces: int
    collider: str  # in words
    mass: Mass | None
    remarks: list[str]
    outside_files: tuple[Path, ...]  # those that it was made from, and that lie outside the model's folder


class _Rig(NamedTuple):
    """The meshes, the collider and the physics of an export, in the standing frame."""

    parts: Sequence[RigidPart]  # the body's, and then each wheel's of a vehicle
    pieces: list[Piece]
    names: tuple[str, ...]  # those that the pieces were given
    in_words: str
    mass: Mass | None = None
    remarks: tuple[str, ...] = ()
    vehicle: Vehicle | None = None


def export(model: Model, preset: Preset, main: Path, body: Body, permit: Permit) -> Exported:
    """Write a model as the file `main`, with its companions beside it. No input is ever replaced."""
    require_whole([model])
    permit = permit.sparing(inputs_of([model]))
    rig = _vehicle_rig(model, body.kilograms) if body.kind == "vehicle" else _rigid_rig(model, body)
    if preset.axes is None:
        asset = _on_the_mesh(model, main.stem, rig, preset.ignores_declared_up)
    else:
        asset = _on_engine_axes(model, main.parent.name, rig, preset.axes, body.keeps_origin)
    files = preset.write(asset)
    destination = Destination(main.parent, model.path, "" if preset.axes is None else preset.name)
    destination.store({**files.companions, main.name: files.main}, permit)
    remarks = [plain(f"{model.path.name}: {text}") for text in rig.remarks]
    return Exported(main, len(rig.pieces), rig.in_words, rig.mass, remarks, model.source.outside_files)


def _rigid_rig(model: Model, body: Body) -> _Rig:
    """Keep a model in one piece. One that moves gets a mass, and feet if it would not stand without them."""
    pieces = list(model.gabarites.pieces)
    in_words = fit_in_words(model)
    if body.kind == "static":
        return _Rig([RigidPart(model.standing.drawn)], pieces, model.given_names, in_words)
    mass = mass_of(model, body.kilograms)
    size = model.gabarites.box.size
    remarks = []
    if not is_stable(pieces, mass, size.max()):
        pieces += feet_for(pieces, mass, size)
        in_words += ", with two feet"
        remarks.append("its collider would rock or roll over, so it has two more capsules as feet")
    hover = -lowest_of(pieces)
    if hover > _VISIBLE_HOVER:
        remarks.append(
            f"its collider holds its wheels {100 * hover:.0f} cm off the ground; try {RECOMMENDED}"
        )
    return _Rig([RigidPart(model.standing.drawn)], pieces, model.given_names, in_words, mass, tuple(remarks))


def _vehicle_rig(model: Model, kilograms: float | None) -> _Rig:
    """Split a model into a chassis and wheels, and give it suspension, steering and drive."""
    check_drivable(model.path.name, model.wheels)
    if not model.is_edited:
        model = revised(model, replace(model.options, chassis=True))
    named = list(zip(model.gabarites.pieces, model.given_names))
    kept = [(piece, name) for piece, name in named if not is_in_a_wheel(piece, model.wheels)]
    if not model.is_edited or not kept:  # only edits can have left a piece for a wheel
        kept = named
    untrimmed, names = zip(*kept)
    clearance = least_clearance(model.wheels)
    pieces = [trimmed(piece, clearance) for piece in untrimmed]
    parts, remarks = vehicle_parts(model.mesh)
    if len(kept) < len(named):
        model = model.with_pieces(untrimmed, names)
        remarks.append(f"{len(named) - len(kept)} of its pieces stood for wheels, and were left out")
    trim = clearance - lowest_of(untrimmed)
    if trim > _VISIBLE_TRIM:
        remarks.append(f"its collider was trimmed by {100 * trim:.0f} cm underneath, to clear the road")
    vehicle = vehicle_of(model.wheels, model.steering, mass_of(model, kilograms), pieces)
    if vehicle.is_lopsided:
        remarks.append("more wheels were found on one side than on the other, so it may lean and veer")
    if len(vehicle.steered) > sum(wheel.steers for wheel in model.wheels):
        remarks.append(
            "its axles lie as if it drew a trailer, but it is exported as one rigid chassis; "
            "so that it can turn, all the wheels of its front half steer"
        )
    in_words = f"{fit_in_words(model)}, on {len(model.wheels)} wheels"
    return _Rig(parts, pieces, names, in_words, vehicle.mass, tuple(remarks), vehicle)


def _on_the_mesh(model: Model, stem: str, rig: _Rig, ignores_declared_up: bool) -> Asset:
    """Lay the collider alone on the model's own file, as the preset's reader will see that file."""
    stance = model.stance
    if ignores_declared_up:
        back = model.source.convention.declared_turn.T
        stance = replace(stance, axes=stance.axes @ back, origin=stance.origin @ back)
    return Asset(
        model,
        name=printable(model.name),
        stem=printable(stem),
        mesh_file=printable(model.path.name),
        up=stance.up,
        forward=stance.forward,
        shapes=shapes_of(stance.pieces_to_file(rig.pieces, in_metres=True), rig.names),
        mesh_scale=float(stance.metres_per_unit),
    )


def _on_engine_axes(model: Model, name: str, rig: _Rig, axes: Floats, keeps_origin: bool) -> Asset:
    """Turn the mesh, the collider and the mass from the standing frame to an engine's axes."""
    shift = -model.stance.to_standing(np.zeros(3)) @ axes if keeps_origin else np.zeros(3)
    body, *wheels = rig.parts
    turn = transform(axes.T, np.zeros(3))
    parts = [body.moved(transform(axes.T, shift)), *(wheel.moved(turn) for wheel in wheels)]
    (drawing, *wheel_drawings), images = drawings_of(model, parts)
    wheel_names = [wheel.name for wheel in rig.vehicle.wheels] if rig.vehicle else []
    _, up, forward = axes
    return Asset(
        model,
        name=printable(name),
        stem=identifier(name),
        mesh_file=printable(model.path.name),
        up=up,
        forward=forward,
        shapes=shapes_of([moved(piece, axes, shift) for piece in rig.pieces], rig.names, wheel_names),
        ground=float(shift @ up) if keeps_origin else None,
        drawing=drawing,
        images=images,
        mass=rig.mass and rig.mass.on_axes(axes, shift),
        vehicle=rig.vehicle and rig.vehicle.on_axes(axes, shift),
        wheel_drawings=dict(zip(wheel_names, wheel_drawings)),
    )
