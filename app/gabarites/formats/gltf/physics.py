"""Reads the collision shapes of glTF's physics extensions: Khronos's, and OMI's, which Godot writes."""

from collections.abc import Callable

import numpy as np

from gabarites.formats.gltf.data import Json, at
from gabarites.formats.meshing import solids
from gabarites.formats.meshing.solids import Z_TO_Y, Solid

_BODIES = "KHR_physics_rigid_bodies"
_SHAPES = "KHR_implicit_shapes"
_OMI_BODY = "OMI_physics_body"
_OMI_SHAPE = "OMI_physics_shape"
_OMI_COLLIDER = "OMI_collider"  # the first name of OMI_physics_shape
EXTENSIONS = (_BODIES, _SHAPES, _OMI_BODY, _OMI_SHAPE, _OMI_COLLIDER)


def collider_of(
    tree: Json, node: Json, of_mesh: Callable[[int], Solid], of_node: Callable[[int], Solid]
) -> Solid | None:
    """Return a node's collider in its own frame, or None if it has none. A trigger is not a collider.

    `of_mesh` and `of_node` give the triangles of the mesh or the node that a collider names.
    """
    collider = node.get("extensions", {}).get(_BODIES, {}).get("collider", {})
    geometry = collider.get("geometry", collider)
    if "shape" in geometry:
        return _solid(at(tree["extensions"][_SHAPES]["shapes"], geometry["shape"]), of_mesh, is_omi=False)
    if "mesh" in geometry or "node" in geometry:
        solid = of_mesh(geometry["mesh"]) if "mesh" in geometry else of_node(geometry["node"])
        return solid._replace(is_convex=bool(geometry.get("convexHull")))
    shape = _omi_shape(tree, node.get("extensions", {}))
    return None if shape is None or shape.get("isTrigger") else _solid(shape, of_mesh, is_omi=True)


def _omi_shape(tree: Json, extensions: Json) -> Json | None:
    """Return the shape that a node has, in any of the three ways that OMI's drafts have given it."""
    index = extensions.get(_OMI_BODY, {}).get("collider", {}).get("shape", -1)
    index = extensions.get(_OMI_SHAPE, {}).get("shape", index)
    if index >= 0:
        return tree["extensions"][_OMI_SHAPE]["shapes"][index]
    collider = extensions.get(_OMI_COLLIDER)
    if collider and "collider" in collider:
        return at(tree["extensions"][_OMI_COLLIDER]["colliders"], collider["collider"])
    return collider


def _solid(shape: Json, of_mesh: Callable[[int], Solid], is_omi: bool) -> Solid | None:
    """Return a shape as a solid, or None for a plane, which is the floor."""
    kind = shape["type"]
    given = shape.get(kind, shape)
    radius = given.get("radius", 0.5 if is_omi or kind == "sphere" else 0.25)
    bottom = given.get("radiusBottom", radius)
    top = given.get("radiusTop", radius)
    height = given.get("height", 2 if is_omi else 0.5)
    match kind:
        case "box":
            return solids.box(np.reshape(given.get("size", (1, 1, 1)), 3))
        case "sphere":
            return solids.capsule(radius, 0)
        case "cylinder":
            return solids.transformed(solids.cylinder(bottom, top, height), Z_TO_Y)
        case "capsule":
            if is_omi and "radiusTop" not in given:  # Godot's height includes the caps
                height = max(height - 2 * radius, 0)
            capsule = (
                solids.capsule(top, height) if top == bottom else solids.tapered_capsule(bottom, top, height)
            )
            return solids.transformed(capsule, Z_TO_Y)
        case "convex" | "hull" | "trimesh":
            return of_mesh(given["mesh"])._replace(is_convex=kind != "trimesh")
        case "plane":
            return None
    raise ValueError(f"its type {kind!r} is not known")
