"""Calls ufbx, for FBX. It runs through `isolation`."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gabarites.errors import GabaritesError
from gabarites.formats import limits
from gabarites.formats.decoding.decoded import Attribute, FbxNode, FbxScene, Image, Phong, Polygons

_AXES = ("x", "-x", "y", "-y", "z", "-z", None)  # in the order of ufbx.CoordinateAxis

# The lists of ufbx 0.0.5 hand out references that they do not own, so to let go of an item frees it while
# it is in use. Whatever is taken from one is therefore kept here until the process ends.
_kept: list[list[Any]] = []


def _items(items: Iterable[Any]) -> list[Any]:
    """Return the items of one of ufbx's lists of objects, and keep them alive."""
    _kept.append(list(items))
    return _kept[-1]


def decode_fbx(path: Path) -> FbxScene:
    """Read a file as it stands before any animation, with its skins and blend shapes applied."""
    import ufbx

    try:
        scene = ufbx.load_memory(
            path.read_bytes(),
            file_format=ufbx.FileFormat.FBX,
            ignore_animation=True,
            evaluate_skinning=True,
            use_blender_pbr_material=True,
            index_error_handling=ufbx.IndexErrorHandling.CLAMP,
            target_axes=ufbx.axes_right_handed_y_up,
            target_unit_meters=1.0,
        )
    except ufbx.UnsupportedVersionError as error:
        raise GabaritesError("this version of FBX is not read; export it as FBX 2020 or GLB") from error
    except ufbx.OutOfMemoryError as error:
        raise MemoryError from error
    except ufbx.UfbxError as error:
        raise GabaritesError(f"damaged, or not an FBX file ({error})") from error
    _items([scene])
    nodes = _nodes_of(scene)
    rows = {node.typed_id: row for row, (node, _, _) in enumerate(nodes)}
    placed = [
        (node, is_hidden) for node, _, is_hidden in nodes if node.mesh is not None and node.mesh.num_triangles
    ]
    meshes = {node.mesh.typed_id: node.mesh for node, _ in placed}
    triangles = sum(node.mesh.num_triangles for node, _ in placed)
    limits.check_count("its meshes", triangles, limits.TRIANGLES, "triangles")
    return FbxScene(
        nodes=[_node(node, is_hidden, rows[node.typed_id]) for node, is_hidden in placed],
        meshes={number: _polygons(mesh) for number, mesh in meshes.items()},
        materials=list(map(_phong, _items(scene.materials))),
        up=_AXES[scene.settings.axes.up],
        unit=scene.settings.unit_meters,
        has_nurbs=len(scene.nurbs_surfaces) > 0,
        hierarchy=[(node.name.encode(), parent, _matrix(node.node_to_world)) for node, parent, _ in nodes],
    )


def _nodes_of(scene: Any) -> list[tuple[Any, int | None, bool]]:
    """Return each node, its parent's row, and whether it is hidden. An LOD group gives its finest level."""
    import ufbx

    hidden_layers = [layer for layer in _items(scene.display_layers) if not layer.visible]
    in_hidden_layers = {node.typed_id for layer in hidden_layers for node in _items(layer.nodes)}
    found: list[tuple[Any, int | None, bool]] = []
    waiting: list[tuple[Any, int | None, bool]] = [(scene.root_node, None, False)]
    while waiting:
        node, parent, is_parent_hidden = waiting.pop()
        inherits = ufbx.find_bool(node.props, "Visibility Inheritance", True)
        is_hidden = not node.visible or node.typed_id in in_hidden_layers or (is_parent_hidden and inherits)
        children = _items(node.children)
        if node.attrib_type == ufbx.ElementType.LOD_GROUP:
            children = children[:1]
        waiting += [(child, len(found), is_hidden) for child in reversed(children)]
        found.append((node, parent, is_hidden))
    return found


def _node(node: Any, is_hidden: bool, row: int) -> FbxNode:
    # A mesh that is not local has been placed in the world by its bones.
    matrix = _matrix(node.geometry_to_world) if node.mesh.skinned_is_local else np.eye(4)
    materials = [material.typed_id for material in _items(node.materials)]
    name = (node.name or node.mesh.name).encode()
    return FbxNode(name, matrix, node.mesh.typed_id, materials, is_hidden, row)


def _matrix(columns: Any) -> NDArray[Any]:
    return np.vstack([np.transpose(columns), (0, 0, 0, 1)])


def _polygons(mesh: Any) -> Polygons:
    starts, sizes = np.array(memoryview(mesh.faces), np.int32).T
    slots = np.fromiter(mesh.face_material, np.int64) if len(mesh.face_material) else np.zeros_like(sizes)
    positions = _attribute(mesh.skinned_position)
    if positions is None:
        raise GabaritesError("damaged: a mesh has faces, but no vertices")
    normals = _attribute(mesh.skinned_normal)
    return Polygons(
        starts, sizes, slots, positions, normals, _attribute(_uv_set(mesh)), _attribute(mesh.vertex_color)
    )


def _uv_set(mesh: Any) -> Any:
    """Return the texture coordinates that the mesh's colour textures name, or else its first."""
    textures = (_file_texture(material.pbr.base_color) for material in _items(mesh.materials))
    names = {texture.uv_set for texture in textures if texture is not None}
    return next((each.vertex_uv for each in _items(mesh.uv_sets) if each.name in names), mesh.vertex_uv)


def _attribute(given: Any) -> Attribute | None:
    if not (given.exists and len(given.values)):
        return None
    values = np.array(memoryview(given.values))
    indices = np.fromiter(given.indices, np.int64)
    return Attribute(values, indices.clip(0, len(values) - 1).astype(np.int32))


def _phong(material: Any) -> Phong:
    """Convert one of ufbx's materials, which has both PBR values and FBX's classic ones."""
    usual = Phong()
    pbr = material.pbr
    classic = material.fbx
    colour_map = pbr.base_color if pbr.base_color.texture is not None else classic.diffuse_color
    textures = [file for use in _items(material.textures) for file in _items(use.texture.file_textures)]
    return Phong(
        name=material.name.encode(),
        diffuse=np.multiply(_colour(pbr.base_color, usual.diffuse), _number(pbr.base_factor, 1)).tolist(),
        opacity=_opacity(material),
        specular=_colour(classic.specular_color, usual.specular),
        specular_strength=_number(classic.specular_factor, usual.specular_strength),
        shininess=_number(classic.specular_exponent, usual.shininess),
        colour_image=_image(colour_map),
        mask_image=_image(pbr.opacity)
        or _image(classic.transparency_color)
        or _image(classic.transparency_factor),
        image_names=[_path_of(each) for each in textures if _path_of(each) and not each.content],
    )


def _opacity(material: Any) -> float:
    """Return a material's opacity, which each exporter writes in its own way."""
    import ufbx

    classic = material.fbx
    clear_colour = _colour(classic.transparency_color, (1, 1, 1))
    clearness = _number(classic.transparency_factor, 0) * np.mean(clear_colour)
    return _number(material.pbr.opacity, ufbx.find_real(material.props, "Opacity", 1 - float(clearness)))


def _colour(given: Any, default: Any) -> list[float]:
    return list(given.value_vec4)[:3] if given.has_value else default


def _number(given: Any, default: float) -> float:
    return given.value_vec4.x if given.has_value else default


def _file_texture(given: Any) -> Any:
    """Return the image texture that a material's map uses, the first if it is layered, or None."""
    return None if given.texture is None else next(iter(_items(given.texture.file_textures)), None)


def _path_of(texture: Any) -> bytes:
    return texture.raw_relative_filename or texture.raw_absolute_filename


def _image(given: Any) -> Image | None:
    import ufbx

    texture = _file_texture(given)
    if texture is None or not (texture.content or _path_of(texture)):
        return None
    tiling = np.transpose(texture.texture_to_uv)[:2, [0, 1, 3]]
    repeats = (texture.wrap_u == ufbx.WrapMode.REPEAT, texture.wrap_v == ufbx.WrapMode.REPEAT)
    return Image(_path_of(texture), texture.content, tiling.tolist(), repeats)
