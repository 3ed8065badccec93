"""The layout of a BVH in memory, and the functions that read and write its nodes.

A node is one row of a table, with four slots. A slot holds an oriented bounding box (OBB) and a child. The
slots are interleaved, so that one load brings the same number of all four into SIMD lanes. They are numbered
on through the table: slot s is lane s % 4 of node s // 4. Node 0 uses only slot 0, which bounds everything.

A child above 0 is a later node, 0 marks an unused slot, and a child below 0 is a leaf of one to four items.
"""

from typing import NamedTuple

from gabarites.geometry.triangles import Triangle
from gabarites.geometry.vectors import Axes, add, from_frame, quaternion_at, vector_at
from gabarites.kernels.compiling import inlined, unsigned
from gabarites.kernels.simd import LANES, FourRows, as_lanes, vectors_at
from gabarites.kernels.types import Floats, Floats2, Indices1, Vector

# The fields of a slot. Field f of a node's lane k is in column f * LANES + k.
CENTRE, AXES, HALF, CHILD = 0, 3, 12, 15
NODE_COLUMNS = 16 * LANES


class BVH(NamedTuple):
    """A bounding volume hierarchy over the triangles of a mesh."""

    nodes: Floats2
    corners: Floats2  # three rows for each triangle, in the order of the leaves
    order: Indices1  # each triangle's index in the mesh that was given
    ray_nodes: Floats2  # the same hierarchy in the form that `bvh.rays` traverses


class OBB(NamedTuple):
    """An oriented bounding box, or four of them if its numbers are SIMD lanes."""

    centre: Vector
    axes: Axes
    half: Vector  # half its size along each of its axes


@inlined
def leaf_of(start: int, end: int) -> int:
    """Return the child that stands for the items from `start` up to `end`, of which there are one to four."""
    return ~(start << 2 | end - start - 1)


@inlined
def items_of(leaf: int) -> tuple[int, int]:
    """Return the index of a leaf's first item, and the index after its last."""
    start = ~leaf >> 2
    return start, start + (~leaf & 3) + 1


@inlined
def _column(slot: int, field: int) -> int:
    return unsigned(field * LANES + (slot & 3))


@inlined
def _number_at(nodes: Floats, slot: int, field: int) -> float:
    return nodes[unsigned(slot >> 2), _column(slot, field)]


@inlined
def _vector_at(nodes: Floats, slot: int, field: int) -> Vector:
    return (
        _number_at(nodes, slot, field),
        _number_at(nodes, slot, field + 1),
        _number_at(nodes, slot, field + 2),
    )


@inlined
def _put_vector(nodes: Floats, slot: int, field: int, v: Vector) -> None:
    for k in range(3):
        nodes[unsigned(slot >> 2), _column(slot, field + k)] = v[k]


@inlined
def child_at(nodes: Floats, slot: int) -> int:
    """Return the child of a slot."""
    return int(_number_at(nodes, slot, CHILD))


@inlined
def put_child(nodes: Floats, slot: int, child: int) -> None:
    """Write the child of a slot."""
    nodes[unsigned(slot >> 2), _column(slot, CHILD)] = child


@inlined
def obb_at(nodes: Floats, slot: int) -> OBB:
    """Return the box of a slot."""
    axes = _vector_at(nodes, slot, AXES), _vector_at(nodes, slot, AXES + 3), _vector_at(nodes, slot, AXES + 6)
    return OBB(_vector_at(nodes, slot, CENTRE), axes, _vector_at(nodes, slot, HALF))


@inlined
def put_obb(nodes: Floats, slot: int, box: OBB) -> None:
    """Write the box of a slot."""
    _put_vector(nodes, slot, CENTRE, box.centre)
    for k in range(3):
        _put_vector(nodes, slot, AXES + 3 * k, box.axes[k])
    _put_vector(nodes, slot, HALF, box.half)


@inlined
def _lanes_at(nodes: Floats, node: int, field: int) -> float:
    return as_lanes(quaternion_at(nodes, node, field * LANES))


@inlined
def _vectors_at(nodes: Floats, node: int, field: int) -> Vector:
    return _lanes_at(nodes, node, field), _lanes_at(nodes, node, field + 1), _lanes_at(nodes, node, field + 2)


@inlined
def four_obbs(nodes: Floats, node: int) -> OBB:
    """Return the boxes of a node's four slots, in lanes."""
    axes = (
        _vectors_at(nodes, node, AXES),
        _vectors_at(nodes, node, AXES + 3),
        _vectors_at(nodes, node, AXES + 6),
    )
    return OBB(_vectors_at(nodes, node, CENTRE), axes, _vectors_at(nodes, node, HALF))


@inlined
def used_slots(nodes: Floats, node: int) -> bool:
    """Return, in lanes, whether each of a node's slots is in use."""
    return abs(_lanes_at(nodes, node, CHILD)) > 0.0


@inlined
def posed_obb(box: OBB, shift: Vector, turn: Axes) -> OBB:
    """Return a box turned to these axes, and then shifted."""
    x, y, z = box.axes
    axes = from_frame(turn, x), from_frame(turn, y), from_frame(turn, z)
    return OBB(add(shift, from_frame(turn, box.centre)), axes, box.half)


@inlined
def triangle_at(corners: Floats, triangle: int) -> Triangle:
    """Return the corners of one triangle of a BVH."""
    row = 3 * triangle
    return vector_at(corners, row, 0), vector_at(corners, row + 1, 0), vector_at(corners, row + 2, 0)


@inlined
def four_triangles(corners: Floats, triangles: FourRows) -> Triangle:
    """Return the corners of four triangles of a BVH, in lanes."""
    a, b, c, d = 3 * triangles[0], 3 * triangles[1], 3 * triangles[2], 3 * triangles[3]
    return (
        vectors_at(corners, (a, b, c, d), 0),
        vectors_at(corners, (a + 1, b + 1, c + 1, d + 1), 0),
        vectors_at(corners, (a + 2, b + 2, c + 2, d + 2), 0),
    )
