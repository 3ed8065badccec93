"""MJCF, for MuJoCo: a body with a geom for each piece, and for a vehicle a child body for each wheel."""

from collections.abc import Iterable
from dataclasses import replace
from xml.etree.ElementTree import Element, SubElement

import numpy as np

from gabarites.export.asset import Asset, Files
from gabarites.export.physics.mass import Mass
from gabarites.export.shapes import Shape
from gabarites.export.text import number, numbers
from gabarites.export.visuals.meshes import Visual, png_of
from gabarites.export.writers.obj import obj_text
from gabarites.export.writers.xml.elements import document, root_of
from gabarites.export.writers.xml.mjcf_vehicle import COLLISION_GROUP, add_controls, add_wheel
from gabarites.formats.material import to_srgb
from gabarites.geometry.pieces import Box, Capsule, Hull
from gabarites.loading.meshes.draw_jobs import DrawJob

_VISUAL_GROUP = "2"
_SPECK = 1e-4 * np.vstack([np.zeros(3), np.eye(3)])  # a tetrahedron, a tenth of a millimetre wide
_SPECK_FACES = np.array([(0, 2, 1), (0, 1, 3), (0, 3, 2), (1, 2, 3)], np.int32)


def mjcf_files(asset: Asset) -> Files:
    """Write the MJCF file and, if the model is drawn, its meshes and textures."""
    root = root_of("mujoco", asset.note, model=asset.name)
    # MuJoCo's names are global, and it keeps "world" for itself.
    name = "world_body" if asset.name == "world" else asset.name
    if asset.is_collider_alone:
        custom = SubElement(root, "custom")
        SubElement(custom, "text", name=f"{name}_mesh_file", data=asset.mesh_file)
        SubElement(custom, "numeric", name=f"{name}_mesh_scale", data=number(asset.mesh_scale))
    library = SubElement(root, "asset")
    body = SubElement(SubElement(root, "worldbody"), "body", name=name)
    if asset.chassis_mass:
        body.set("pos", numbers([0, 0, asset.lift]))
        _add_inertial(body, asset.chassis_mass)
    if asset.mass or asset.is_collider_alone:
        SubElement(body, "freejoint")
    for shape in asset.shapes:
        geom = _add_shape(body, library, f"{name}_{shape.name}", shape)
        if not asset.is_collider_alone:
            geom.set("group", COLLISION_GROUP)
    files = _add_visuals(body, library, asset, name, asset.visuals)
    if asset.vehicle:
        for wheel in asset.vehicle.wheels:
            wheel_body = add_wheel(body, name, asset.vehicle, wheel)
            files |= _add_visuals(wheel_body, library, asset, name, asset.wheel_visuals[wheel.name])
        add_controls(root, name, asset.vehicle)
    textures = {visual.images["colour"] for visual in asset.all_visuals if "colour" in visual.images}
    files |= {file: png_of(asset.images[file]) for file in sorted(textures)}
    return Files(document(root), files)


def _add_inertial(body: Element, mass: Mass) -> None:
    SubElement(
        body,
        "inertial",
        pos=numbers(mass.centre),
        mass=number(mass.kilograms),
        diaginertia=numbers(mass.inertia),
    )


def _add_shape(body: Element, library: Element, name: str, shape: Shape) -> Element:
    """Add a piece as a geom, and return that. A hull's vertices go into the library of assets."""
    match shape.piece:
        case Capsule(a, b, radius) if shape.length:
            fields = {"type": "capsule", "fromto": numbers([*a, *b]), "size": number(radius)}
        case Capsule(radius=radius):
            fields = {"type": "sphere", "pos": numbers(shape.centre), "size": number(radius)}
        case Box(center, axes, size):
            pose = {"pos": numbers(center), "xyaxes": numbers(axes[:2].flat)}
            fields = {"type": "box", **pose, "size": numbers(size / 2)}
        case Hull(vertices):
            SubElement(library, "mesh", name=name, vertex=numbers(vertices.flat))
            fields = {"type": "mesh", "mesh": name}
    return SubElement(body, "geom", {"name": name, **fields})


def _add_visuals(
    body: Element, library: Element, asset: Asset, prefix: str, visuals: Iterable[Visual]
) -> dict[str, bytes]:
    """Add geoms that are only drawn, and return their meshes. A mesh has one material, so each is a file."""
    files = {}
    for visual in visuals:
        name = f"{prefix}_{visual.name}"
        rgba = numbers([*to_srgb(visual.colour).round(4), visual.job.material.opacity])
        shininess = f"{1 - visual.pbr.roughness:.3g}"
        material = SubElement(library, "material", name=name, rgba=rgba, shininess=shininess)
        if "colour" in visual.images:
            SubElement(library, "texture", name=name, type="2d", file=visual.images["colour"])
            material.set("texture", name)
        file = f"meshes/{asset.stem}_{visual.name}.obj"
        files[file] = obj_text({"": _with_speck(visual.job)}, f"# {asset.note}\n")
        SubElement(library, "mesh", name=name, file=file, inertia="shell")
        SubElement(
            body,
            "geom",
            type="mesh",
            mesh=name,
            material=name,
            contype="0",
            conaffinity="0",
            group=_VISUAL_GROUP,
        )
    return files


def _with_speck(job: DrawJob) -> DrawJob:
    """Add a tiny tetrahedron to a mesh, since MuJoCo refuses one of under four vertices, or of no area."""
    count = len(job.vertices)
    rows = np.concatenate([np.arange(count), np.zeros(len(_SPECK), int)])
    return replace(
        job,
        vertices=np.vstack([job.vertices, job.vertices[0] + _SPECK]),
        normals=job.normals[rows],
        uvs=None if job.uvs is None else job.uvs[rows],
        faces=np.vstack([job.faces, _SPECK_FACES + count]),
    )
