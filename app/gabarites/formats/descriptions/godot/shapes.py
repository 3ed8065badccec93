"""Makes solids of Godot's shapes and meshes. The defaults are those of its class reference."""

from typing import Any

import numpy as np

from gabarites.formats import solids
from gabarites.formats.descriptions import values
from gabarites.formats.descriptions.godot.syntax import Call, Packed
from gabarites.formats.descriptions.values import DescriptionError
from gabarites.formats.solids import UNPAINTED, Z_TO_Y, Solid
from gabarites.formats.surfaces import Surface
from gabarites.geometry.arrays import affine
from gabarites.kernels.types import Floats

Properties = dict[str, Any]

_TRIANGLES = 3  # of Mesh.PrimitiveType
# The bits of an ArrayMesh surface's format.
_HAS_COLOURS = 1 << 3
_HAS_UVS = 1 << 4
_IS_COMPRESSED = 1 << 29
_HAS_POSITIONS_APART = 1 << 35  # since Godot 4.2; before it they were interleaved with the normals
_MOST_SHORT_INDICES = 1 << 16
_LARGEST_SHORT = 65535
# The bytes of one vertex's position, and of its colour.
_COMPRESSED_POSITION_BYTES = 8
_POSITION_BYTES = 12
_COLOUR_BYTES = 4
_UNIT_SQUARE = Packed("0, 0, 0, 1, 1, 1, 1, 0")
_TORUS_ANGLES = np.linspace(0, 2 * np.pi, 13)


def vector(properties: Properties, name: str, *default: float) -> Floats:
    """Return a property that is one number, or a Vector3, Color or the like as long as its default."""
    value = properties.get(name, Call("", list(default)))
    given = value.arguments if isinstance(value, Call) else [value]
    return values.numbers(name, " ".join(map(str, given)), len(default))


def size(properties: Properties, name: str, default: float) -> float:
    """Return a property that is one number, and not negative."""
    return float(values.sizes(name, str(properties.get(name, default)), 1)[0])


def primitive(kind: str, properties: Properties) -> Solid | None:
    """Return the solid of a shape, a primitive mesh or a CSG node, or None if that kind is not read."""
    match kind:
        case "BoxShape3D" | "BoxMesh" | "CSGBox3D":
            return solids.box(np.abs(vector(properties, "size", 1, 1, 1)))
        case "SphereShape3D" | "CSGSphere3D":
            return solids.capsule(size(properties, "radius", 0.5), 0)
        case "SphereMesh":
            radius = size(properties, "radius", 0.5)
            return solids.ellipsoid((radius, size(properties, "height", 1) / 2, radius))
        case "ConvexPolygonShape3D" if "points" in properties:
            return solids.hull(properties["points"].floats().reshape(-1, 3))
        case "ConcavePolygonShape3D" if "data" in properties:
            corners = properties["data"].floats().reshape(-1, 3)
            return solids.of_triangles(corners, np.arange(len(corners)).reshape(-1, 3)[:, ::-1])
        case "CollisionPolygon3D" if "polygon" in properties:
            outline = properties["polygon"].floats().reshape(-1, 2)
            return solids.prism(outline, size(properties, "depth", 1)) if len(outline) >= 3 else None
        case "CSGPolygon3D" if not properties.get("mode"):
            outline = properties.get("polygon", _UNIT_SQUARE).floats().reshape(-1, 2)
            depth = size(properties, "depth", 1)
            return solids.transformed(solids.prism(outline, depth), affine((0, 0, -depth / 2)))
        case "PrismMesh":
            width, height, depth = vector(properties, "size", 1, 1, 1)
            (apex,) = vector(properties, "left_to_right", 0.5) - 0.5
            return solids.prism(np.array([(-0.5, -0.5), (0.5, -0.5), (apex, 0.5)]) * (width, height), depth)
        case "PlaneMesh" | "QuadMesh":
            return _plane(kind, properties)
    round_solid = _round(kind, properties)
    return round_solid and solids.transformed(round_solid, Z_TO_Y)


def _round(kind: str, properties: Properties) -> Solid | None:
    """Return a solid that Godot lays along Y, still along Z."""
    radius = size(properties, "radius", 0.5)
    height = size(properties, "height", 2)
    match kind:
        case "CapsuleShape3D" | "CapsuleMesh":
            return solids.capsule(radius, max(height - 2 * radius, 0))
        case "CylinderShape3D" | "CSGCylinder3D":
            return solids.cylinder(radius, 0 if properties.get("cone") else radius, height)
        case "CylinderMesh":
            return solids.cylinder(
                size(properties, "bottom_radius", 0.5), size(properties, "top_radius", 0.5), height
            )
        case "TorusMesh" | "CSGTorus3D":
            inner = size(properties, "inner_radius", 0.5)
            outer = size(properties, "outer_radius", 1)
            circle = np.column_stack([np.cos(_TORUS_ANGLES), np.sin(_TORUS_ANGLES)]) * (outer - inner) / 2
            return solids.revolved(circle + ((inner + outer) / 2, 0))
    return None


def _plane(kind: str, properties: Properties) -> Solid:
    """Return a PlaneMesh or a QuadMesh as two triangles, facing along the axis of its `orientation`."""
    is_quad = kind == "QuadMesh"
    extent = vector(properties, "size", *((1, 1) if is_quad else (2, 2)))
    facing = int(size(properties, "orientation", 2 if is_quad else 1))
    axes = np.eye(3)[[(2, 1), (0, 2), (0, 1)][facing], :]
    corners = (np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)]) * extent / 2) @ axes
    return solids.of_triangles(corners + vector(properties, "center_offset", 0, 0, 0), [0, 1, 2, 0, 2, 3])


def array_surface(entry: Properties) -> Surface:
    """Return one surface of an ArrayMesh, from the buffers that Godot hands to the GPU."""
    count = entry["vertex_count"]
    flags = entry["format"]
    if entry.get("primitive") != _TRIANGLES or not count:
        return Surface("", UNPAINTED, np.zeros((0, 3)), np.zeros((0, 3), np.int32))
    data = entry["vertex_data"].content()
    if flags & _IS_COMPRESSED:
        low, extent = vector(entry, "aabb", *[0] * 6).reshape(2, 3)
        vertices = (
            low + extent * _columns(data, count, "<u2", 3, 0, _COMPRESSED_POSITION_BYTES) / _LARGEST_SHORT
        )
    else:
        stride = _POSITION_BYTES if flags & _HAS_POSITIONS_APART else len(data) // count
        vertices = _columns(data, count, "<f4", 3, 0, stride)
    indices = np.arange(count)
    if "index_data" in entry:
        indices = np.frombuffer(
            entry["index_data"].content(), "<u2" if count <= _MOST_SHORT_INDICES else "<u4"
        )
    if indices.max(initial=0) >= count:
        raise DescriptionError(f"damaged: an ArrayMesh uses vertex {indices.max()} of {count}")
    faces = indices.reshape(-1, 3)[:, ::-1].astype(np.int32)  # Godot's front faces are clockwise
    return Surface("", UNPAINTED, vertices, faces, uvs=_uvs(entry) if flags & _HAS_UVS else None)


def _uvs(entry: Properties) -> Floats:
    """Return a surface's texture coordinates, with v up."""
    count = entry["vertex_count"]
    data = entry["attribute_data"].content()
    offset = _COLOUR_BYTES if entry["format"] & _HAS_COLOURS else 0
    if entry["format"] & _IS_COMPRESSED:
        uvs = _columns(data, count, "<u2", 2, offset, len(data) // count) / _LARGEST_SHORT
        scale = vector(entry, "uv_scale", 0, 0, 0, 0)
        uvs = (uvs - 0.5) * scale[:2] if scale.any() else uvs
    else:
        uvs = _columns(data, count, "<f4", 2, offset, len(data) // count)
    return uvs * (1, -1) + (0, 1)


def _columns(data: bytes, count: int, kind: str, width: int, offset: int, stride: int) -> Floats:
    """Return `width` numbers from each of `count` records in a buffer."""
    if not stride or count * stride > len(data):
        raise DescriptionError(f"damaged: an ArrayMesh has too few bytes for its {count:,} vertices")
    strides = stride, np.dtype(kind).itemsize
    return np.ndarray((count, width), kind, data, offset, strides).astype(np.float64)
