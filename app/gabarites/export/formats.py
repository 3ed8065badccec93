"""The presets of `fit --format`, which write the collider alone, on the mesh's own axes."""

from pathlib import Path

from gabarites.errors import GabaritesError
from gabarites.export.pipeline import Body, Preset, export
from gabarites.export.writers.glb.scene import glb_files
from gabarites.export.writers.godot import godot_files
from gabarites.export.writers.json import json_files
from gabarites.export.writers.usd.stage import usd_files
from gabarites.export.writers.xml.mjcf import mjcf_files
from gabarites.export.writers.xml.urdf import urdf_files
from gabarites.files import Permit
from gabarites.loading.model import Model

FORMATS = {
    preset.name: preset
    for preset in (
        Preset("json", ".json", json_files),
        Preset("mjcf", ".xml", mjcf_files),
        Preset("urdf", ".urdf", urdf_files, ignores_declared_up=True),
        Preset("usd", ".usda", usd_files),
        Preset("godot", ".tscn", godot_files),
        Preset("glb", ".glb", glb_files),
    )
}


def export_model(model: Model, format_name: str, path: Path, permit: Permit) -> None:
    """Write a model's collider to `path`, in one of the `FORMATS`."""
    if format_name not in FORMATS:
        raise GabaritesError(f"format must be one of {', '.join(FORMATS)}, not {format_name!r}")
    export(model, FORMATS[format_name], path, Body("static"), permit)
