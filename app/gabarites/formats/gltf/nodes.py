"""Works out where a glTF's nodes stand, what they are called, and which of them are shown."""

import re
from typing import Any, NamedTuple

import numpy as np

from gabarites.formats.gltf.data import Data, Json, at
from gabarites.geometry.transforms import rotated
from gabarites.kernels.types import Floats

_INSTANCING = "EXT_mesh_gpu_instancing"
_VISIBILITY = "KHR_node_visibility"
EXTENSIONS = (_INSTANCING, _VISIBILITY)
_HELPER = re.compile(r"collision|collider|physics", re.IGNORECASE)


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
    return node.get("extensions", {}).get(_INSTANCING, {}).get("attributes", {})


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
    matrices[:, :3, :3] = rotated(turns[:, None], np.eye(3)).transpose(0, 2, 1) * scales[:, None]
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
