"""What can be exported: a folder that is ready for an engine, or the collider alone in one of its formats."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from gabarites.errors import GabaritesError
from gabarites.export.pipeline import Body, Exported, Preset, export
from gabarites.export.writers.glb import glb_files, unreal_files
from gabarites.export.writers.godot import godot_files
from gabarites.export.writers.json import json_files
from gabarites.export.writers.mjcf import mjcf_files
from gabarites.export.writers.sdf import sdf_files
from gabarites.export.writers.unity import unity_files
from gabarites.export.writers.urdf import urdf_files
from gabarites.export.writers.usd import usd_files
from gabarites.export.writers.web import web_files
from gabarites.files import Permit
from gabarites.loading.model import Model
from gabarites.loading.model_loader import ModelLoader, revised
from gabarites.loading.options import LoadOptions, recommended
from gabarites.loading.tolerance import within_tolerance
from gabarites.loading.warnings import about

# The rows are where a model's left, up and forward go.
_Y_UP = np.eye(3)
_Z_UP = np.eye(3)[[1, 2, 0]]
_Y_UP_FACING_X = np.array([[0.0, 0, -1], [0, 1, 0], [1, 0, 0]])

_ENGINES = (
    Preset(
        "godot",
        ".tscn",
        godot_files,
        _Y_UP,
        how="Copy the folder into the project, and drag {} into a scene.",
        how_to_drive="Drive it with the arrow keys, and brake with the space bar.",
        has_joints=True,
    ),
    Preset(
        "unity",
        ".prefab",
        unity_files,
        _Y_UP,
        how="Copy the whole folder, with its .meta files, into Assets, and drag {} into a scene.",
        how_to_drive="Drive it with the arrow keys, and brake with the space bar.",
    ),
    Preset(
        "unreal",
        ".glb",
        unreal_files,
        _Y_UP_FACING_X,
        how="Drag {} into the Content Browser, and let it import collisions by name. Set the mass there.",
        how_to_drive="Each wheel is a mesh of its own. It does not drive yet: a Chaos vehicle needs them "
        "and the body as one skeletal mesh, with a bone at each hub, and a physics asset.",
    ),
    Preset(
        "blender",
        ".glb",
        glb_files,
        _Y_UP,
        how="Open {} with File > Import > glTF 2.0. The pieces are the model's children.",
        how_to_drive="So are the wheels, each with its origin at its hub. It does not drive yet: "
        "rig them to spin about X and to steer about Z.",
    ),
    Preset(
        "web",
        ".glb",
        web_files,
        _Y_UP,
        how="Load {} with three.js. For Rapier, give the JSON beside it to createBody of the .mjs module.",
        how_to_drive="Its createVehicle adds the wheels.",
    ),
    Preset(
        "mujoco",
        ".xml",
        mjcf_files,
        _Z_UP,
        how="Add {} to a world that has a floor, with <model> and <attach>, or MjSpec.attach.",
        how_to_drive="The actuator steer takes radians to the left, and drive takes -1 to 1.",
        has_joints=True,
    ),
    Preset(
        "gazebo",
        ".sdf",
        sdf_files,
        _Z_UP,
        how="Put the folder's parent on GZ_SIM_RESOURCE_PATH, and <include> model:// with the folder's name.",
        how_to_drive="Drive it with gz.msgs.Twist on /model/NAME/cmd_vel.",
        main_stem="model",
        has_joints=True,
    ),
    Preset(
        "ros",
        ".urdf",
        urdf_files,
        _Z_UP,
        how="Load {} from its folder. For RViz, put package://PACKAGE/FOLDER/ before each mesh's name.",
        how_to_drive="Its springs and its steering plugin are for Gazebo; elsewhere, add your own.",
        has_joints=True,
    ),
    Preset(
        "usd",
        ".usda",
        usd_files,
        _Z_UP,
        how="Add {} to a stage as a reference.",
        how_to_drive="Each wheel is an Xform at its hub. It does not drive yet: add joints, or your "
        "simulator's vehicle schema.",
    ),
)
_COLLIDERS_ALONE = (
    Preset("json", ".json", json_files),
    Preset("mjcf", ".xml", mjcf_files),
    Preset("urdf", ".urdf", urdf_files, ignores_declared_up=True),
    Preset("usd", ".usda", usd_files),
    Preset("godot", ".tscn", godot_files),
    Preset("glb", ".glb", glb_files),
)
TARGETS = {preset.name: preset for preset in _ENGINES}  # of `export --to`
FORMATS = {preset.name: preset for preset in _COLLIDERS_ALONE}  # of `fit --format`


def load_for_export(path: Path, flags: LoadOptions, body: Body) -> Model:
    """Load a model with the recommended fit, unless the flags or the model's settings choose another."""
    usual = recommended(LoadOptions(chassis=body.kind == "vehicle"))  # so that a vehicle is not fitted twice
    if body.tolerance is not None:
        usual = replace(usual, pieces=1)  # where the search starts
    return refitted_for(ModelLoader.of(flags, usual=usual).load_model_standard(path), body)


def refitted_for(model: Model, body: Body) -> Model:
    """Return the model with any hitch that a vehicle lacks, and the fewest pieces that meet any tolerance."""
    if body.kind == "vehicle" and not model.is_edited:
        model = _hitched(model)
    if body.tolerance is None:
        return model
    if body.kind == "vehicle" and not model.options.chassis:
        model = revised(model, replace(model.options, chassis=True))
    return within_tolerance(model, body.tolerance)[0]


def _hitched(model: Model) -> Model:
    """Add the hitch that loading proposed, if it did, since a rigid lorry can hardly turn."""
    fixes = (warning.fix for warning in model.load_warnings if warning.fix)
    links = next((fix.value for fix in fixes if fix.option == "links"), None)
    if links is None:
        return model
    model = revised(model, replace(model.options, links=links, chassis=True))
    guess = "it seems to draw a trailer, so it is given a hitch; `links = []` in its settings keeps it rigid"
    return replace(model, load_warnings=model.load_warnings + about(model.path.name, [guess]))


def export_folder(
    model: Model, target: str, parent: Path, name: str, permit: Permit, body: Body | None = None
) -> Exported:
    """Write a model for one of the `TARGETS`, as the folder `name` in `parent`. By default it is dynamic."""
    preset = TARGETS[target]
    name = name.strip(". ") or "model"  # Windows drops these from the end of a folder's name
    main = parent / name / f"{preset.main_stem or name}{preset.suffix}"
    return export(model, preset, main, body or Body(), permit)


def export_collider(model: Model, format_name: str, path: Path, permit: Permit) -> Exported:
    """Write a model's collider alone, in one of the `FORMATS` and on the axes of its mesh."""
    if format_name not in FORMATS:
        raise GabaritesError(f"format must be one of {', '.join(FORMATS)}, not {format_name!r}")
    return export(model, FORMATS[format_name], path, Body("static"), permit)
