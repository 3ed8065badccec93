"""The one way from a model to files. `targets` holds its presets.

A model becomes an `Asset`, a writer turns that into bytes, and those are stored so that no work is lost.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from gabarites.errors import plain
from gabarites.export.asset import BASE_LINK, Asset, Files, Link
from gabarites.export.drawings import RigidPart, drawings_of
from gabarites.export.rigid_body import (
    Load,
    Mass,
    combined,
    feet_for,
    is_stable,
    least_clearance,
    load_on,
    lowest_of,
    masses_of,
    trimmed,
)
from gabarites.export.rigid_parts import link_parts, vehicle_parts
from gabarites.export.shapes import shapes_of
from gabarites.export.storing import Destination
from gabarites.export.text import distinct, identifier, printable
from gabarites.export.vehicle import Vehicle, check_drivable, vehicle_of
from gabarites.files import Permit
from gabarites.geometry.arrays import affine
from gabarites.geometry.pieces import Piece, moved
from gabarites.kernels.types import Floats
from gabarites.loading.chassis import is_in_a_wheel
from gabarites.loading.model import Model, fit_in_words, require_whole
from gabarites.loading.model_loader import revised
from gabarites.loading.options import RECOMMENDED
from gabarites.loading.sidecar import inputs_of
from gabarites.vehicle.joints import Joint, links_below, value_in_words

_VISIBLE_HOVER = 0.05  # metres; wheels that hang higher above the ground deserve a warning
_VISIBLE_TRIM = 0.03  # and so does a chassis that loses more than this from its underside
# No link or joint may have these names, which the writers use for other things.
_RESERVED = (BASE_LINK, "world", "mesh", "mesh_materials", "steer", "drive")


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
    has_joints: bool = False  # otherwise the links are nodes of one rigid body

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


class _Spec(NamedTuple):
    """The meshes, the collider and the physics of an export, in the standing frame."""

    model: Model
    parts: Sequence[RigidPart]  # each link's, and then each wheel's of a vehicle
    pieces: list[Piece]  # those of the model, as they are exported, and then any feet of its root
    in_words: str
    masses: Sequence[Mass]  # of the links
    remarks: Sequence[str] = ()
    vehicle: Vehicle | None = None


def export(model: Model, preset: Preset, main: Path, body: Body, permit: Permit) -> Exported:
    """Write a model as the file `main`, with its companions beside it. No input is ever replaced."""
    require_whole([model])
    permit = permit.sparing(inputs_of([model]))
    spec = _vehicle_spec(model, body.kilograms) if body.kind == "vehicle" else _rigid_spec(model, body)
    if preset.axes is None:
        asset = _on_the_mesh(main.stem, spec, preset.ignores_declared_up)
    else:
        asset = _on_engine_axes(main.parent.name, spec, preset.axes, body)
    files = preset.write(asset)
    destination = Destination(main.parent, model.path, "" if preset.axes is None else preset.name)
    destination.store({**files.companions, main.name: files.main}, permit)
    remarks = [plain(f"{model.path.name}: {text}") for text in (*spec.remarks, *_joint_remarks(spec, preset))]
    return Exported(main, len(spec.pieces), spec.in_words, asset.mass, remarks, model.source.outside_files)


def _joint_remarks(spec: _Spec, preset: Preset) -> list[str]:
    """Return a sentence on each way in which the joints of an export differ from those of its model."""
    joints = spec.model.joints
    if joints and not preset.has_joints:
        tows = spec.vehicle and any(wheel.link for wheel in spec.vehicle.wheels)
        result = ", so its trailer will not follow it round a corner" if tows else ""
        return [f"its joints are held still{result}; an export for Godot, MuJoCo, Gazebo or ROS has them"]
    return [
        f"the joint {joint.name!r} is exported at {value_in_words(joint.kind, joint.rest)}, which is 0 there"
        for joint in joints
        if joint.rest
    ]


def _rigid_spec(model: Model, body: Body) -> _Spec:
    """Keep a model's wheels fixed to it. One that moves gets feet if it would not stand without them."""
    pieces = list(model.gabarites.pieces)
    in_words = fit_in_words(model)
    masses = masses_of(model, body.kilograms)
    if body.kind == "static":
        return _Spec(model, link_parts(model), pieces, in_words, masses)
    mass = combined(masses)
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
    return _Spec(model, link_parts(model), pieces, in_words, masses, remarks)


def _vehicle_spec(model: Model, kilograms: float | None) -> _Spec:
    """Split a model into links and wheels, and give it suspension, steering and drive."""
    check_drivable(model)
    remarks = []
    if (straight := _straightened(model)) is not model:
        model = straight
        remarks.append("its links that have wheels are not posed, so that all the wheels roll one way")
    if not model.is_edited:
        model = revised(model, replace(model.options, chassis=True))
    kept = [piece for piece in model.gabarites.pieces if not is_in_a_wheel(piece, model.wheels)]
    left_out = len(model.gabarites.pieces) - len(kept)
    if model.is_edited and kept and left_out:  # only edits can have left a piece for a wheel
        model = model.with_pieces(kept)
        remarks.append(f"{left_out} of its pieces stood for wheels, and were left out")
    clearance = least_clearance(model.wheels)
    pieces = [trimmed(piece, clearance) for piece in model.gabarites.pieces]
    trim = clearance - lowest_of(model.gabarites.pieces)
    if trim > _VISIBLE_TRIM:
        remarks.append(f"its collider was trimmed by {100 * trim:.0f} cm underneath, to clear the road")
    vehicle, masses = vehicle_of(model, masses_of(model, kilograms), pieces)
    if vehicle.is_lopsided:
        remarks.append("more wheels were found on one side than on the other, so it may lean and veer")
    parts, wheel_remarks = vehicle_parts(model)
    in_words = f"{fit_in_words(model)}, on {len(model.wheels)} wheels"
    return _Spec(model, parts, pieces, in_words, masses, wheel_remarks + remarks, vehicle)


def _straightened(model: Model) -> Model:
    """Return the model without the poses of those joints that move wheels."""
    towing = {joint.name for row, joint in enumerate(model.joints) if _moves_wheels(model, row)}
    asked = model.options.joint or ()
    kept = tuple((name, value) for name, value in asked if not (name in towing and value))
    return model if kept == asked else revised(model, replace(model.options, joint=kept))


def _moves_wheels(model: Model, row: int) -> bool:
    """Return whether the joint in this row moves any of the model's wheels."""
    return any(model.links[link].model.wheels for link in links_below(model.joints, row))


def _on_the_mesh(stem: str, spec: _Spec, ignores_declared_up: bool) -> Asset:
    """Lay the collider alone on the model's own file, as the preset's reader will see that file."""
    model = spec.model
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
        links=(Link("", shapes_of(stance.pieces_to_file(spec.pieces, in_metres=True), model.given_names)),),
        mesh_scale=float(stance.metres_per_unit),
    )


def _on_engine_axes(name: str, spec: _Spec, axes: Floats, body: Body) -> Asset:
    """Turn the links and the wheels from the standing frame to an engine's axes."""
    model = spec.model
    shift = -model.stance.to_standing(np.zeros(3)) @ axes if body.keeps_origin else np.zeros(3)
    vehicle = spec.vehicle and spec.vehicle.on_axes(axes, shift)
    wheels = vehicle.wheels if vehicle else ()
    wheel_names = [wheel.name for wheel in wheels]
    joints, names = _joints_and_links(model, axes, shift, wheel_names)
    origins = [np.zeros(3), *(joint.origin for joint in joints)]
    shifts = [shift - origin for origin in origins]  # into each link's own frame
    parts = [part.moved(affine(own, axes.T)) for part, own in zip(spec.parts, shifts)]
    parts += [part.moved(affine(linear=axes.T)) for part in spec.parts[len(shifts) :]]
    drawings, images = drawings_of(model, parts)
    owners = [*model.piece_links, *[0] * (len(spec.pieces) - len(model.piece_links))]
    pieces = [moved(piece, axes, shifts[owner]) for piece, owner in zip(spec.pieces, owners)]
    reserved = [*wheel_names, *names, *(joint.name for joint in joints)] if joints else wheel_names
    shapes = shapes_of(pieces, model.given_names, reserved)
    links = []
    for row, joint in enumerate((None, *joints)):
        link = Link(
            names[row],
            tuple(shape for shape, owner in zip(shapes, owners) if owner == row),
            drawings[row],
            spec.masses[row].on_axes(axes, shifts[row]) if joint or body.kind != "static" else None,
            tuple(wheel._replace(hub=wheel.hub - origins[row]) for wheel in wheels if wheel.link == row),
        )
        if joint:
            link = link._replace(
                joint=joint, offset=joint.origin - origins[joint.parent], load=_load(spec, row)
            )
        links.append(link)
    _, up, forward = axes
    return Asset(
        model,
        name=printable(name),
        stem=identifier(name),
        mesh_file=printable(model.path.name),
        up=up,
        forward=forward,
        links=tuple(links),
        ground=float(shift @ up) if body.keeps_origin else None,
        images=images,
        vehicle=vehicle,
        wheel_drawings=dict(zip(wheel_names, drawings[len(links) :])),
    )


def _joints_and_links(
    model: Model, axes: Floats, shift: Floats, taken: Sequence[str]
) -> tuple[list[Joint], list[str]]:
    """Return the joints on an engine's axes, each at 0 where it rests, and the names of the links.

    SDF and Godot allow no link the name of a joint, so the joint keeps it.
    """
    joint_names = distinct((joint.name for joint in model.joints), (*_RESERVED, *taken))
    joints = [
        joint._replace(
            name=name,
            origin=joint.origin @ axes + shift,
            axis=joint.axis @ axes,
            limits=(joint.limits[0] - joint.rest, joint.limits[1] - joint.rest),
            rest=0.0,
        )
        for joint, name in zip(model.joints, joint_names)
    ]
    given = {joint.name for joint in model.joints}
    wanted = (f"{link.name}_link" if link.name in given else link.name for link in model.links)
    reserved = {*_RESERVED, *taken, *joint_names} - ({BASE_LINK} & {model.links[0].name})
    return joints, distinct(wanted, reserved)


def _load(spec: _Spec, link: int) -> Load | None:
    """Return what the joint of a link must hold still, or None if the link trails."""
    joints = spec.model.joints
    if joints[link - 1].is_upright_hinge and _moves_wheels(spec.model, link - 1):
        return None
    return load_on(joints[link - 1], [spec.masses[each] for each in links_below(joints, link - 1)])
