"""The one way from a model to files. `targets` and `formats` hold its presets.

A model becomes an `Asset`, a writer turns that into bytes, and those are stored so that no work is lost.
"""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from gabarites.errors import plain
from gabarites.export.asset import Asset, Files
from gabarites.export.folders import write_folder
from gabarites.export.physics.feet import feet_for, is_stable, lowest_of
from gabarites.export.physics.mass import Mass, mass_of
from gabarites.export.seals import write_sealed
from gabarites.export.shapes import shapes_of
from gabarites.export.text import identifier, printable
from gabarites.export.visuals import visuals_of
from gabarites.files import Permit
from gabarites.geometry.pieces import Piece, moved
from gabarites.kernels.types import Floats
from gabarites.loading.model import Model, fit_in_words, given_names
from gabarites.loading.options import RECOMMENDED
from gabarites.loading.sidecar import inputs_of

_VISIBLE_HOVER = 0.05  # metres; wheels that hang higher above the ground deserve a warning


class Preset(NamedTuple):
    """One kind of export: a folder for an engine if it has `axes`, and otherwise the collider alone."""

    name: str
    suffix: str  # of the main file
    write: Callable[[Asset], Files]
    axes: Floats | None = None  # its rows are where a model's left, up and forward go
    how: str = ""  # to bring the folder into the engine, where {} is the main file
    main_stem: str | None = None  # for an engine that dictates the name of the main file
    ignores_declared_up: bool = False  # ROS and Gazebo take a DAE or 3DS on the axes that it is written on


class Body(NamedTuple):
    """How an exported model is to move."""

    kind: str = "dynamic"  # or "static"
    kilograms: float | None = None  # None for a guess from the model's size


class Exported(NamedTuple):
    """What an export wrote, for the report."""

    main: Path
    pieces: int
    collider: str  # in words
    mass: Mass | None
    remarks: list[str]


class _Physics(NamedTuple):
    """The collider and the mass of an export, in the standing frame."""

    pieces: list[Piece]
    names: tuple[str, ...]  # those that the pieces were given
    in_words: str
    mass: Mass | None = None
    remarks: tuple[str, ...] = ()


def export(model: Model, preset: Preset, main: Path, body: Body, permit: Permit) -> Exported:
    """Write a model as the file `main`, with its companions beside it. No input is ever replaced."""
    permit = permit.sparing(inputs_of([model]))
    physics = _physics_of(model, body)
    if preset.axes is None:
        files = preset.write(_on_the_mesh(model, main.stem, physics, preset.ignores_declared_up))
        write_sealed(main.parent, {**files.companions, main.name: files.main}, model.path, permit)
    else:
        files = preset.write(_on_engine_axes(model, main.parent.name, physics, preset.axes))
        contents = {**files.companions, main.name: files.main}
        write_folder(main.parent, contents, model.path, preset.name, permit)
    remarks = [plain(f"{model.path.name}: {text}") for text in physics.remarks]
    return Exported(main, len(physics.pieces), physics.in_words, physics.mass, remarks)


def _physics_of(model: Model, body: Body) -> _Physics:
    """Give a body that moves its mass, and feet if it would not stand without them."""
    pieces = list(model.gabarites.pieces)
    in_words = fit_in_words(model)
    if body.kind == "static":
        return _Physics(pieces, given_names(model), in_words)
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
    return _Physics(pieces, given_names(model), in_words, mass, tuple(remarks))


def _on_the_mesh(model: Model, stem: str, physics: _Physics, ignores_declared_up: bool) -> Asset:
    """Lay the collider alone on the model's own file, as the preset's reader will see that file."""
    stance = model._info.stance
    if ignores_declared_up:
        back = model._info.source.convention.declared_turn.T
        stance = replace(stance, axes=stance.axes @ back, origin=stance.origin @ back)
    return Asset(
        model,
        name=printable(model.name),
        stem=printable(stem),
        mesh_file=printable(model.path.name),
        up=stance.up,
        forward=stance.forward,
        shapes=shapes_of(stance.pieces_to_file(physics.pieces, in_metres=True), physics.names),
        mesh_scale=float(stance.metres_per_unit),
    )


def _on_engine_axes(model: Model, name: str, physics: _Physics, axes: Floats) -> Asset:
    """Turn the mesh, the collider and the mass from the standing frame to an engine's axes."""
    visuals, images = visuals_of(model, axes)
    _, up, forward = axes
    return Asset(
        model,
        name=printable(name),
        stem=identifier(name),
        mesh_file=printable(model.path.name),
        up=up,
        forward=forward,
        shapes=shapes_of([moved(piece, axes, np.zeros(3)) for piece in physics.pieces], physics.names),
        visuals=visuals,
        images=images,
        mass=physics.mass and physics.mass.on_axes(axes),
    )
