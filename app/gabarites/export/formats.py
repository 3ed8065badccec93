"""The export formats, and writing a model's pieces in one of them."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

from gabarites.errors import GabaritesError
from gabarites.export.collider import Collider
from gabarites.export.seals import objection_to, sealed
from gabarites.export.writers.glb import glb_file
from gabarites.export.writers.godot import godot_file
from gabarites.export.writers.json import json_file
from gabarites.export.writers.mjcf import mjcf_file
from gabarites.export.writers.obj import hull_files
from gabarites.export.writers.urdf import urdf_file
from gabarites.export.writers.usd import usd_file
from gabarites.files import Permit, check_writable, save
from gabarites.loading.model import Model
from gabarites.loading.sidecar import inputs_of


class Format(NamedTuple):
    suffix: str
    content_of: Callable[[Collider], bytes]
    companions_of: Callable[[Collider], dict[str, bytes]] = lambda _: {}  # the files that it names
    ignores_declared_up: bool = False  # ROS and Gazebo take a DAE or 3DS on the axes that it is written on


FORMATS = {
    "json": Format(".json", json_file),
    "mjcf": Format(".xml", mjcf_file),
    "urdf": Format(".urdf", urdf_file, hull_files, ignores_declared_up=True),
    "usd": Format(".usda", usd_file),
    "godot": Format(".tscn", godot_file),
    "glb": Format(".glb", glb_file),
}


def export_model(model: Model, format_name: str, path: Path, permit: Permit) -> None:
    if format_name not in FORMATS:
        raise GabaritesError(f"format must be one of {', '.join(FORMATS)}, not {format_name!r}")
    chosen = FORMATS[format_name]
    collider = Collider.of(model, path.stem, chosen.ignores_declared_up)
    files = {**chosen.companions_of(collider), path.name: chosen.content_of(collider)}
    permit, objection = permit.sparing(inputs_of([model])), partial(objection_to, model.path)
    for name in files:
        check_writable(path.with_name(name), permit, objection)
    for name, content in files.items():
        save(path.with_name(name), sealed(content, model.path, path.with_name(name)), permit, objection)
