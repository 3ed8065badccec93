"""GLB: each piece as a named, translucent mesh."""

from typing import Any

import numpy as np

from gabarites.export.collider import Collider
from gabarites.geometry.pieces import Box, Capsule
from gabarites.late_imports import imported

_RINGS, _SEGMENTS = 24, 24
_COLOUR = (0, 184, 140, 128)


def glb_file(collider: Collider) -> bytes:
    trimesh = imported("trimesh")
    material = trimesh.visual.material.PBRMaterial(
        "gabarites", baseColorFactor=_COLOUR, metallicFactor=0.0, alphaMode="BLEND"
    )
    scene = trimesh.Scene(metadata={"mesh_file": collider.mesh_file, "mesh_scale": collider.mesh_scale})
    for shape in collider.shapes:
        if isinstance(shape.piece, Capsule):
            # Made at radius 1, since trimesh drops the faces that it finds too small.
            mesh = trimesh.creation.capsule(shape.length / shape.piece.radius, 1.0, (_RINGS, _SEGMENTS))
            mesh.apply_scale(shape.piece.radius)
            mesh.metadata = {"radius": shape.piece.radius, "length": shape.length}
        else:
            mesh = trimesh.Trimesh(*shape.mesh, process=False)
            mesh.unmerge_vertices()
            mesh.metadata = {"size": shape.piece.size.tolist()} if isinstance(shape.piece, Box) else {}
        mesh.visual = trimesh.visual.TextureVisuals(material=material)
        pose = np.eye(4)
        pose[:3, :3], pose[:3, 3] = shape.turn, shape.centre
        name = f"{collider.name}_{shape.name}"
        scene.add_geometry(mesh, node_name=name, geom_name=name, transform=pose)

    def sign(tree: dict[str, Any]) -> None:
        tree["asset"]["generator"] = collider.note

    return trimesh.exchange.gltf.export_glb(scene, include_normals=True, tree_postprocessor=sign)
