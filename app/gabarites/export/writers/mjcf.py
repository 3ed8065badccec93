"""MJCF, for MuJoCo: one body, with a geom for each piece."""

from dataclasses import replace
from xml.etree.ElementTree import Element, SubElement

import numpy as np

from gabarites.export.collider import Collider, Shape, numbers
from gabarites.export.visuals import Visual, png_of
from gabarites.export.writers.obj import obj_text
from gabarites.export.writers.xml import document, root_of
from gabarites.formats.material import to_srgb
from gabarites.geometry.pieces import Box, Capsule, Hull
from gabarites.loading.draw_jobs import DrawJob

_SEEN, _COLLIDING = "2", "3"  # geom groups: MuJoCo's viewer hides the second at first


def mjcf_file(collider: Collider) -> bytes:
    root = root_of("mujoco", collider.note, model=collider.name)
    # MuJoCo's names are global, and it keeps "world" for itself.
    name = f"{collider.name}_body" if collider.name == "world" else collider.name
    if collider.body is None:
        custom = SubElement(root, "custom")
        SubElement(custom, "text", name=f"{name}_mesh_file", data=collider.mesh_file)
        SubElement(custom, "numeric", name=f"{name}_mesh_scale", data=numbers([collider.mesh_scale]))
    assets = SubElement(root, "asset")
    body = SubElement(SubElement(root, "worldbody"), "body", name=name)
    if mass := collider.mass:
        body.set("pos", numbers([0, 0, collider.lift]))
        SubElement(
            body,
            "inertial",
            pos=numbers(mass.centre),
            mass=numbers([mass.kilograms]),
            diaginertia=numbers(mass.inertia),
        )
    if mass or collider.body is None:
        SubElement(body, "freejoint")
    for shape in collider.shapes:
        geom = _geom(shape, f"{name}_{shape.name}", assets)
        SubElement(body, "geom", geom | ({"group": _COLLIDING} if collider.body else {}))
    for look in collider.body.looks if collider.body else ():
        own, colour = f"{name}_{look.name}", (*to_srgb(look.colour).round(4), look.job.material.opacity)
        material = SubElement(
            assets, "material", name=own, rgba=numbers(colour), shininess=f"{1 - look.finish.roughness:.3g}"
        )
        if image := look.images.get("colour"):
            SubElement(assets, "texture", name=own, type="2d", file=image)
            material.set("texture", own)
        SubElement(assets, "mesh", name=own, file=_mesh_name(collider, look), inertia="shell")
        SubElement(
            body, "geom", type="mesh", mesh=own, material=own, contype="0", conaffinity="0", group=_SEEN
        )
    return document(root)


def _geom(shape: Shape, name: str, assets: Element) -> dict[str, str]:
    match shape.piece:
        case Capsule(a, b, radius) if shape.length:
            return {"name": name, "type": "capsule", "fromto": numbers([*a, *b]), "size": numbers([radius])}
        case Capsule(radius=radius):
            return {"name": name, "type": "sphere", "pos": numbers(shape.centre), "size": numbers([radius])}
        case Box(center, axes, size):
            return {
                "name": name,
                "type": "box",
                "pos": numbers(center),
                "xyaxes": numbers(axes[:2].flat),
                "size": numbers(size / 2),
            }
        case Hull(vertices):
            SubElement(assets, "mesh", name=name, vertex=numbers(vertices.flat))
            return {"name": name, "type": "mesh", "mesh": name}


def _mesh_name(collider: Collider, look: Visual) -> str:
    return f"meshes/{collider.stem}_{look.name}.obj"


def mujoco_files(collider: Collider) -> dict[str, bytes]:
    """A mesh has one material there, so each draw job is a file."""
    assert collider.body
    looks, images, _ = collider.body
    colours = {look.images["colour"] for look in looks if "colour" in look.images}
    files = {
        _mesh_name(collider, look): obj_text({"": _with_substance(look.job)}, f"# {collider.note}\n")
        for look in looks
    }
    return files | {name: png_of(images[name]) for name in sorted(colours)}


def _with_substance(job: DrawJob) -> DrawJob:
    """MuJoCo refuses a mesh of under four vertices, or of no area.

    So each gains a speck, a tenth of a millimetre wide.
    """
    speck, count = job.vertices[0] + 1e-4 * np.vstack([np.zeros(3), np.eye(3)]), len(job.vertices)
    rows, faces = (
        np.r_[:count, 0, 0, 0, 0],
        np.array([(0, 2, 1), (0, 1, 3), (0, 3, 2), (1, 2, 3)], np.int32) + count,
    )
    uvs = None if job.uvs is None else job.uvs[rows]
    return replace(
        job,
        vertices=np.vstack([job.vertices, speck]),
        normals=job.normals[rows],
        uvs=uvs,
        faces=np.vstack([job.faces, faces]),
    )
