"""The kinds of piece. Each is a convex core, given by its corners, grown by a radius.

Outside compiled code, this is the one place that tells the kinds apart.
"""

from typing import Any, NamedTuple

import numpy as np

from gabarites.errors import GabaritesError
from gabarites.geometry.checks import finite, not_negative
from gabarites.kernels.types import Floats

# The corners of a unit cube about the origin. Corner k lies on the high side of axis n if bit n of k is set.
CORNERS = np.array(list(np.ndindex(2, 2, 2)))[:, ::-1] - 0.5
# How far a box's axes may be from orthonormal. Other programs store them in single precision, or round them.
_ORTHONORMAL_TOLERANCE = 1e-3
_ORTHONORMAL_ROUNDING = 1e-14  # axes as good as this are left as they are
# A square whose side is this many radii has about the area of the circle: it is near the square root of pi.
_SIDE_PER_RADIUS = 1.75
# A capsule's radius is a box's width plus its height over this. It is a little under 4, to reach the corners.
_GIRTH_PER_RADIUS = 3.8
_NO_LENGTH = 1e-150  # the square of a shorter vector underflows
_MIRROR = np.diag([-1.0, 1, 1])
_NEARLY_VERTICAL = 0.99  # as the Y of a unit vector
# A turned box must be this much smaller than an axis-aligned one, so that rounding tilts no square shape.
_WORTH_TURNING = 0.99
# A bounding capsule is made this much wider, and its caps this much shallower, so that rounding never lets it
# reject a true hit.
_RADIUS_SLACK = 1e-9
_CAP_SLACK = 1e-6


class Capsule(NamedTuple):
    """A capsule, given by the centres of its two caps and its radius."""

    a: Floats
    b: Floats
    radius: float


class Box(NamedTuple):
    """An oriented box. The rows of `axes` are its unit axes, and `size` is its full extent along each."""

    center: Floats
    axes: Floats
    size: Floats


class Hull(NamedTuple):
    """The convex hull of (N, 3) points. It may be flat."""

    vertices: Floats


Piece = Capsule | Box | Hull


def checked_piece(name: str, piece: Any) -> Piece:
    """Return a valid copy of a piece with read-only arrays, or raise GabaritesError that calls it `name`.

    Scenes keep copies of pieces, so a later edit would be silently ignored.
    """
    match piece:
        case Capsule(a, b, radius):
            a = finite(f"{name}: a", a, 3)
            b = finite(f"{name}: b", b, 3)
            return Capsule(_frozen(a), _frozen(b), float(not_negative(f"{name}: radius", radius)))
        case Box(center, axes, size):
            center = finite(f"{name}: center", center, 3)
            size = not_negative(f"{name}: size", size, 3)
            return Box(_frozen(center), _frozen(_orthonormal(f"{name}: axes", axes)), _frozen(size))
        case Hull(vertices):
            vertices = finite(f"{name}: vertices", vertices, None, 3)
            if not len(vertices):
                raise GabaritesError(f"{name}: a hull needs at least one vertex")
            return Hull(_frozen(vertices))
    raise GabaritesError(f"{name} must be a Capsule, a Box or a Hull, not {type(piece).__name__}")


def kind_of(piece: Piece) -> str:
    """Return "capsule", "box" or "hull"."""
    return type(piece).__name__.lower()


def core_of(piece: Piece) -> tuple[Floats, float]:
    """Return the corners of a piece's core, and the radius by which the core is grown."""
    match piece:
        case Capsule(a, b, radius):
            return np.array([a, b]), radius
        case Box():
            return corners_of(piece), 0.0
        case Hull(vertices):
            return vertices, 0.0


def moved(piece: Piece, turn: Floats, shift: Floats, scale: float = 1.0) -> Piece:
    """Return a piece with each of its points p moved to `scale * p @ turn + shift`."""
    match piece:
        case Capsule(a, b, radius):
            return Capsule(scale * a @ turn + shift, scale * b @ turn + shift, scale * radius)
        case Box(center, axes, size):
            return Box(scale * center @ turn + shift, axes @ turn, scale * size)
        case Hull(vertices):
            return Hull(scale * vertices @ turn + shift)


def mirrored(piece: Piece) -> Piece:
    """Return a piece's mirror image across the plane x = 0. The corners of its core keep their order."""
    return moved(piece, _MIRROR, np.zeros(3))


def core_box(piece: Piece) -> tuple[Box, bool]:
    """Return a box that holds a piece's core, and whether the core fills that box."""
    match piece:
        case Capsule(a, b, _):
            return Box((a + b) / 2, axes_along(b - a), np.array([0, 0, np.linalg.norm(b - a)])), True
        case Box():
            return piece, True
        case Hull(vertices):
            return box_around(vertices, np.zeros(len(vertices))), False


def as_box(piece: Piece) -> Box:
    """Return a box of about the same size as a piece."""
    box, _ = core_box(piece)
    _, radius = core_of(piece)
    return box._replace(size=box.size + _SIDE_PER_RADIUS * radius)


def as_capsule(piece: Piece) -> Capsule:
    """Return a capsule of about the same size as a piece."""
    if isinstance(piece, Capsule):
        return piece
    center, axes, size = as_box(piece)
    radius = float(np.sort(size)[:2].sum()) / _GIRTH_PER_RADIUS
    half = axes[size.argmax()] * max(size.max() / 2 - radius, 0)
    return Capsule(center - half, center + half, radius)


def as_hull(piece: Piece) -> Hull:
    """Return a hull of about the same size as a piece."""
    return piece if isinstance(piece, Hull) else Hull(corners_of(as_box(piece)))


def grown(piece: Piece, by: float) -> Piece:
    """Return a capsule or a box, grown to hold every point that is within this distance of it."""
    assert not isinstance(piece, Hull)
    if isinstance(piece, Box):
        return piece._replace(size=piece.size + 2 * by)
    return piece._replace(radius=piece.radius + by)


def corners_of(box: Box) -> Floats:
    """Return the eight corners of a box, in the order of `CORNERS`."""
    return box.center + (CORNERS * box.size) @ box.axes


def axes_along(direction: Floats) -> Floats:
    """Return right-handed unit axes as rows: the last along a direction, and the first level if it can be."""
    size = np.linalg.norm(direction)
    if size < _NO_LENGTH:
        return np.eye(3)
    z = direction / size
    x = np.cross((0, 1, 0) if abs(z[1]) < _NEARLY_VERTICAL else (1, 0, 0), z)
    x = x / np.linalg.norm(x)
    return np.array([x, np.cross(z, x), z])


def box_on(axes: Floats, centres: Floats, radii: Floats) -> Box:
    """Return the smallest box with these axes that holds these balls."""
    along = centres @ axes.T
    low = (along - radii[:, None]).min(axis=0)
    high = (along + radii[:, None]).max(axis=0)
    return Box((low + high) / 2 @ axes, axes, high - low)


def box_around(centres: Floats, radii: Floats) -> Box:
    """Return a box that holds these balls: on their principal axes, or axis-aligned if that is as tight."""
    spread = centres - centres.mean(axis=0)
    axes = np.linalg.eigh(spread.T @ spread)[1].T
    axes[0] *= np.sign(np.linalg.det(axes))
    aligned = box_on(np.eye(3), centres, radii)
    turned = box_on(axes, centres, radii)
    return turned if turned.size.sum() < _WORTH_TURNING * aligned.size.sum() else aligned


def capsule_around(centres: Floats, radii: Floats, box: Box) -> Capsule:
    """Return a capsule that holds these balls, and lies along the longest axis of the box."""
    direction = box.axes[box.size.argmax()]
    lengthwise = centres @ direction
    across = centres - np.outer(lengthwise, direction)
    middle = ((across - radii[:, None]).min(axis=0) + (across + radii[:, None]).max(axis=0)) / 2
    middle -= direction * (middle @ direction)
    off_axis = np.linalg.norm(across - middle, axis=1)
    radius = float((off_axis + radii).max()) * (1 + _RADIUS_SLACK) + _RADIUS_SLACK
    # How far past an end of the segment each ball may lie, and still be inside that cap.
    overhang = np.sqrt(np.maximum((radius - radii) ** 2 - off_axis**2, 0)) * (1 - _CAP_SLACK)
    start, end = sorted([(lengthwise + overhang).min(), (lengthwise - overhang).max()])
    return Capsule(middle + start * direction, middle + end * direction, radius)


def _frozen(array: Floats) -> Floats:
    """Return a read-only copy of an array."""
    array = array.copy()
    array.flags.writeable = False
    return array


def _orthonormal(name: str, rows: Any) -> Floats:
    """Return a box's axes made exactly orthonormal and right-handed, which leaves the box as it is.

    Rows that are so already keep their bits.
    """
    axes = finite(name, rows, 3, 3)
    error = np.abs(axes @ axes.T - np.eye(3)).max()
    if error > _ORTHONORMAL_TOLERANCE:
        raise GabaritesError(f"{name} must be three unit rows at right angles, not {axes.tolist()}")
    if error > _ORTHONORMAL_ROUNDING:
        left, _, right = np.linalg.svd(axes)
        axes = left @ right
    return axes * [[np.sign(np.linalg.det(axes))], [1], [1]] + 0.0  # adding zero turns -0.0 into 0.0


def fields_of(piece: Piece) -> dict[str, Any]:
    """Return a piece's fields by name, as plain numbers and lists."""
    return {name: (np.asarray(value) + 0.0).tolist() for name, value in piece._asdict().items()}
