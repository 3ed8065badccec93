"""The export formats, and writing a model's capsules in one of them."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from gabarites.errors import GabaritesError
from gabarites.export.destinations import refuse_to_replace
from gabarites.export.glb_file import glb_file
from gabarites.export.godot_file import godot_file
from gabarites.export.json_file import json_file
from gabarites.export.usd_file import usd_file
from gabarites.export.xml_files import mjcf_file, urdf_file
from gabarites.files import write_atomically
from gabarites.loading.model import Model, making_of
from gabarites.loading.sidecar import sidecar_path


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


def export_model(model: Model, format_name: str, path: Path) -> None:
    """Writes the model's capsules to `path`, atomically. Refuses a path that the model was read from."""
    if format_name not in FORMATS:
        raise GabaritesError(f"format must be one of {', '.join(FORMATS)}, not {format_name!r}")
    refuse_to_replace(path, [*making_of(model).source.files, sidecar_path(model.path)])
    write_atomically(path, FORMATS[format_name].content_of(model))
