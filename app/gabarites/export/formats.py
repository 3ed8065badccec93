"""The export formats, and writing a model's capsules in one of them."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

from gabarites.errors import GabaritesError
from gabarites.export.glb_file import glb_file
from gabarites.export.godot_file import godot_file
from gabarites.export.json_file import json_file
from gabarites.export.seals import objection_to, sealed
from gabarites.export.usd_file import usd_file
from gabarites.export.xml_files import mjcf_file, urdf_file
from gabarites.files import Permit, save
from gabarites.loading.model import Model
from gabarites.loading.sidecar import inputs_of


class Format(NamedTuple):
    suffix: str
    content_of: Callable[[Model], bytes]


FORMATS = {
    "json": Format(".json", json_file),
    "mjcf": Format(".xml", mjcf_file),
    "urdf": Format(".urdf", urdf_file),
    "usd": Format(".usda", usd_file),
    "godot": Format(".tscn", godot_file),
    "glb": Format(".glb", glb_file),
}


def export_model(model: Model, format_name: str, path: Path, permit: Permit) -> None:
    if format_name not in FORMATS:
        raise GabaritesError(f"format must be one of {', '.join(FORMATS)}, not {format_name!r}")
    content = sealed(FORMATS[format_name].content_of(model), model.path, path)
    save(path, content, permit.sparing(inputs_of([model])), partial(objection_to, model.path))
