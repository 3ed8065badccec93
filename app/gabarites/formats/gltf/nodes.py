"""Works out where a glTF's nodes stand, what they are called, and which collision shapes they have."""

import re
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from gabarites.formats import solids
from gabarites.formats.gltf.data import Data, Json, at
from gabarites.formats.solids import Z_TO_Y, Solid
from gabarites.geometry.transforms import rotation_matrices
from gabarites.kernels.types import Floats

INSTANCING = "EXT_mesh_gpu_instancing"
_VISIBILITY = "KHR_node_visibility"
_HELPER = re.compile(r"collision|collider|physics", re.IGNORECASE)

RIGID_BODIES = "KHR_physics_rigid_bodies"
IMPLICIT_SHAPES = "KHR_implicit_shapes"
_OMI_BODY = "OMI_physics_body"
_OMI_SHAPE = "OMI_physics_shape"
_OMI_COLLIDER = "OMI_collider"  # the first name of OMI_physics_shape
EXTENSIONS = (INSTANCING, _VISIBILITY, RIGID_BODIES, IMPLICIT_SHAPES, _OMI_BODY, _OMI_SHAPE, _OMI_COLLIDER)


class Placed(NamedTuple):
    """A node with its transform to the world, and what it inherits from its parents."""

    matrix: Floats
    name: str
    parent: int | None
    is_in_scene: bool
    is_shown: bool
    is_helper: bool  # a game's own collision shape, by its extras


def placed_nodes(tree: Json) -> dict[int, Placed]:
    """Place every node, even those outside the scene, since a skin's joints need not be in it."""
    nodes = tree.get("nodes", [])
    roots = sorted(set(range(len(nodes))) - {child for node in nodes for child in node.get("children", [])})
    scene = at(tree["scenes"], tree.get("scene", 0)).get("nodes", []) if tree.get("scenes") else roots
    in_scene = set(scene)
    placed: dict[int, Placed] = {}
    waiting: list[tuple[int, int | None, Placed]] = [
        (root, None, Placed(np.eye(4), "", None, False, root in in_scene, False)) for root in reversed(roots)
    ]
    while waiting:
        index, parent_index, parent = waiting.pop()
        if index in placed:
            raise ValueError(f"node {index} has two parents")
        node = at(nodes, index)
        is_visible = node.get("extensions", {}).get(_VISIBILITY, {}).get("visible", True)
        is_shown = (parent.is_shown or index in in_scene) and is_visible
        marks = node["extras"].values() if isinstance(node.get("extras"), dict) else ()
        is_helper = parent.is_helper or any(
            isinstance(mark, str) and _HELPER.fullmatch(mark) for mark in marks
        )
        placed[index] = Placed(
            matrix=parent.matrix @ _matrix(node),
            name=_name(tree, node, parent.name),
            parent=parent_index,
            is_in_scene=parent.is_in_scene or index in in_scene,
            is_shown=is_shown,
            is_helper=is_helper,
        )
        waiting += [(child, index, placed[index]) for child in reversed(node.get("children", []))]
    return placed


def instance_count(tree: Json, node: Json) -> int:
    """Return how many copies of its mesh a node draws."""
    return max((at(tree["accessors"], index)["count"] for index in _instancing(node).values()), default=1)


def instances_of(node: Json, data: Data) -> Floats:
    """Return the (N, 4, 4) transforms of a node's instances, in the node's frame."""
    given = _instancing(node)
    return _transforms(
        *(data.rows(given[name]) if name in given else None for name in ("TRANSLATION", "ROTATION", "SCALE"))
    )


def _instancing(node: Json) -> Json:
    return node.get("extensions", {}).get(INSTANCING, {}).get("attributes", {})


def _matrix(node: Json) -> Floats:
    if "matrix" in node:
        return np.array(node["matrix"], np.float64).reshape(4, 4).T
    return _transforms(*(node.get(name) for name in ("translation", "rotation", "scale")))[0]


def _transforms(shifts: Any, turns: Any, scales: Any) -> Floats:
    """Return (N, 4, 4) matrices from translations, quaternions and scales, any of which may be None."""
    shifts, turns, scales = (
        np.array(default if given is None else given, np.float64).reshape(-1, len(default))
        for given, default in ((shifts, (0, 0, 0)), (turns, (0, 0, 0, 1)), (scales, (1, 1, 1)))
    )
    matrices = np.tile(np.eye(4), (max(len(shifts), len(turns), len(scales)), 1, 1))
    turns = turns / np.maximum(np.linalg.norm(turns, axis=1, keepdims=True), 1e-300)
    matrices[:, :3, :3] = rotation_matrices(turns) * scales[:, None]
    matrices[:, :3, 3] = shifts
    return matrices


def _name(tree: Json, node: Json, inherited: str) -> str:
    """Return the node's name, else its mesh's, else its parent's.

    A name such as Object_7, which asset sites give to every leaf, is taken only if there is no other.
    """
    given = [node.get("name"), at(tree["meshes"], node["mesh"]).get("name") if "mesh" in node else None]
    names = [str(name) for name in given if name]
    return next(
        (name for name in names if not re.fullmatch(r"Object_\d+", name)), inherited or "".join(names[:1])
    )


def collider_of(
    tree: Json, node: Json, of_mesh: Callable[[int], Solid], of_node: Callable[[int], Solid]
) -> Solid | None:
    """Return a node's collider in its own frame, or None if it has none. A trigger is not a collider.

    `of_mesh` and `of_node` give the triangles of the mesh or the node that a collider names.
    """
    collider = node.get("extensions", {}).get(RIGID_BODIES, {}).get("collider", {})
    geometry = collider.get("geometry", collider)
    if "shape" in geometry:
        shapes = tree["extensions"][IMPLICIT_SHAPES]["shapes"]
        return _solid(at(shapes, geometry["shape"]), of_mesh, is_omi=False)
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
