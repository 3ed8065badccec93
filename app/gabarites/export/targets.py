"""The engines, and a model as a folder that is ready for one of them."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np

from gabarites.errors import plain
from gabarites.export.body import Mass, mass_of
from gabarites.export.collider import Collider
from gabarites.export.folders import write_folder
from gabarites.export.footing import feet_for, lowest_of, stands
from gabarites.export.writers.glb import glb_file, mesh_glb, unreal_glb
from gabarites.export.writers.godot import godot_file
from gabarites.export.writers.mjcf import mjcf_file, mujoco_files
from gabarites.export.writers.obj import mesh_files
from gabarites.export.writers.sdf import gazebo_files, sdf_file
from gabarites.export.writers.unity import prefab_file, unity_files
from gabarites.export.writers.urdf import urdf_file
from gabarites.export.writers.usd import usd_file
from gabarites.export.writers.usd_visuals import usd_images
from gabarites.files import Permit
from gabarites.formats.reading import read_model
from gabarites.kernels.types import Floats
from gabarites.loading.model import Model, fit_in_words
from gabarites.loading.model_loader import model_from
from gabarites.loading.options import RECOMMENDED, LoadOptions, recommended
from gabarites.loading.sidecar import apply_sidecar, inputs_of

_FLOATS_AT = 0.05  # metres
# Rows: where a model's left, up and forward go.
_Y_UP, _Z_UP = np.eye(3), np.eye(3)[[1, 2, 0]]
_Y_UP_FACING_X = np.array([[0.0, 0, -1], [0, 1, 0], [1, 0, 0]])


class Engine(NamedTuple):
    axes: Floats
    main: str  # the name of the file to open, where {} is the model's
    content_of: Callable[[Collider], bytes]
    companions_of: Callable[[Collider], dict[str, bytes]]
    how: str  # to bring it in, where {} is the main file


TARGETS = {
    "godot": Engine(
        _Y_UP, "{}.tscn", godot_file, mesh_glb, "Copy the folder into the project, and drag {} into a scene."
    ),
    "unity": Engine(
        _Y_UP,
        "{}.prefab",
        prefab_file,
        unity_files,
        "Copy the whole folder, with its .meta files, into Assets, and drag {} into a scene.",
    ),
    "unreal": Engine(
        _Y_UP_FACING_X,
        "{}.glb",
        unreal_glb,
        lambda _: {},
        "Drag {} into the Content Browser, and let it import collisions by name. Set the mass there.",
    ),
    "blender": Engine(
        _Y_UP,
        "{}.glb",
        glb_file,
        lambda _: {},
        "Open {} with File > Import > glTF 2.0. The pieces are the model's children.",
    ),
    "mujoco": Engine(
        _Z_UP,
        "{}.xml",
        mjcf_file,
        mujoco_files,
        "Add {} to a world that has a floor, with <model> and <attach>, or MjSpec.attach.",
    ),
    "gazebo": Engine(
        _Z_UP,
        "model.sdf",
        sdf_file,
        gazebo_files,
        "Put the folder's parent on GZ_SIM_RESOURCE_PATH, and <include> model:// with the folder's name.",
    ),
    "ros": Engine(
        _Z_UP,
        "{}.urdf",
        urdf_file,
        mesh_files,
        "Load {} from its folder. For RViz, put package://PACKAGE/FOLDER/ before each mesh's name.",
    ),
    "usd": Engine(_Z_UP, "{}.usda", usd_file, usd_images, "Add {} to a stage as a reference."),
}


class Exported(NamedTuple):
    main: Path
    pieces: int
    collider: str  # in words
    mass: Mass | None
    remarks: list[str]


def load_for_export(path: Path, flags: LoadOptions) -> Model:
    """With the recommended fit, unless flags or the model's settings say otherwise."""
    source = read_model(path)
    return model_from(source, apply_sidecar(source, flags, recommended(LoadOptions())))


def export_folder(
    model: Model,
    target: str,
    parent: Path,
    name: str,
    permit: Permit,
    is_static: bool = False,
    kilograms: float | None = None,
) -> Exported:
    engine, name, remarks = TARGETS[target], name.strip(". ") or "model", []
    mass, pieces, size = (
        None if is_static else mass_of(model, kilograms),
        list(model.gabarites.pieces),
        model.gabarites.box.size,
    )
    words = fit_in_words(model)
    if mass and not stands(pieces, mass, size.max()):
        pieces, words = pieces + feet_for(pieces, mass, size), f"{words}, with two feet"
        remarks.append("its collider would rock or roll over, so it has two more capsules as feet")
    if mass and (sunk := -lowest_of(pieces)) > _FLOATS_AT:
        remarks.append(f"its collider holds its wheels {100 * sunk:.0f} cm off the ground; try {RECOMMENDED}")
    collider, main = Collider.for_engine(model, name, engine.axes, pieces, mass), engine.main.format(name)
    files = engine.companions_of(collider) | {main: engine.content_of(collider)}
    write_folder(parent / name, files, model.path, target, permit.sparing(inputs_of([model])))
    return Exported(
        parent / name / main,
        len(pieces),
        words,
        mass,
        [plain(f"{model.path.name}: {text}") for text in remarks],
    )
