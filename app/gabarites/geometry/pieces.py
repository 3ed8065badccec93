"""The kinds of piece. Each is a convex core, given by its corners, grown by a radius.

Outside compiled code, this is the one place that tells the kinds apart.
"""

from typing import Any, NamedTuple

import numpy as np

from gabarites.errors import GabaritesError
from gabarites.geometry.checks import finite, not_negative
from gabarites.kernels.types import Floats

# Corner k lies on the high side of axis n if bit n of k is set.
CORNERS = np.array(list(np.ndindex(2, 2, 2)))[:, ::-1] - 0.5
# Looser than single precision, in which other programs store their axes.
_SQUARE_WITHIN = 1e-3


class Capsule(NamedTuple):
    """The centres of the two caps, and the radius."""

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
    """With its own read-only arrays. Scenes keep copies, so a later edit would be silently ignored."""
    match piece:
        case Capsule(a, b, radius):
            ends = (_frozen(finite(f"{name}: {end}", point, 3)) for end, point in (("a", a), ("b", b)))
            return Capsule(next(ends), next(ends), float(not_negative(f"{name}: radius", radius)))
        case Box(center, axes, size):
            center, size = finite(f"{name}: center", center, 3), not_negative(f"{name}: size", size, 3)
            return Box(_frozen(center), _frozen(_squared_up(f"{name}: axes", axes)), _frozen(size))
        case Hull(vertices):
            if not len(vertices := finite(f"{name}: vertices", vertices, None, 3)):
                raise GabaritesError(f"{name}: a hull needs at least one vertex")
            return Hull(_frozen(vertices))
    raise GabaritesError(f"{name} must be a Capsule, a Box or a Hull, not {type(piece).__name__}")


def kind_of(piece: Piece) -> str:
    return type(piece).__name__.lower()


def core_of(piece: Piece) -> tuple[Floats, float]:
    """The corners of the core, and the radius."""
    match piece:
        case Capsule(a, b, radius):
            return np.array([a, b]), radius
        case Box():
            return corners_of(piece), 0.0
        case Hull(vertices):
            return vertices, 0.0


def moved(piece: Piece, turn: Floats, shift: Floats, scale: float = 1.0) -> Piece:
    """Each point p goes to `scale * p @ turn + shift`."""
    match piece:
        case Capsule(a, b, radius):
            return Capsule(scale * a @ turn + shift, scale * b @ turn + shift, scale * radius)
        case Box(center, axes, size):
            return Box(scale * center @ turn + shift, axes @ turn, scale * size)
        case Hull(vertices):
            return Hull(scale * vertices @ turn + shift)


def mirrored(piece: Piece) -> Piece:
    """About the plane x = 0. The corners of its core keep their order."""
    return moved(piece, np.diag([-1.0, 1, 1]), np.zeros(3))


def core_box(piece: Piece) -> tuple[Box, bool]:
    """A box that holds the core, and whether it is the core."""
    match piece:
        case Capsule(a, b, _):
            return Box((a + b) / 2, axes_along(b - a), np.array([0, 0, np.linalg.norm(b - a)])), True
        case Box():
            return piece, True
        case Hull(vertices):
            return box_around(vertices, np.zeros(len(vertices))), False


def as_box(piece: Piece) -> Box:
    """One of about the same bulk."""
    (center, axes, size), radius = core_box(piece)[0], core_of(piece)[1]
    return Box(center, axes, size + 1.75 * radius)


def as_capsule(piece: Piece) -> Capsule:
    """One of about the same bulk."""
    if isinstance(piece, Capsule):
        return piece
    center, axes, size = as_box(piece)
    radius = float(np.sort(size)[:2].sum()) / 3.8
    half = axes[size.argmax()] * max(size.max() / 2 - radius, 0)
    return Capsule(center - half, center + half, radius)


def as_hull(piece: Piece) -> Hull:
    return piece if isinstance(piece, Hull) else Hull(corners_of(as_box(piece)))


def grown(piece: Piece, by: float) -> Piece:
    """A capsule or a box that holds every point within this distance of it."""
    assert not isinstance(piece, Hull)
    return (
        piece._replace(size=piece.size + 2 * by)
        if isinstance(piece, Box)
        else piece._replace(radius=piece.radius + by)
    )


def corners_of(box: Box) -> Floats:
    return box.center + (CORNERS * box.size) @ box.axes


def axes_along(direction: Floats) -> Floats:
    """Right-handed unit rows, the last along the direction, and the first level if it can be."""
    size = np.linalg.norm(direction)
    if size < 1e-150:
        return np.eye(3)
    z = direction / size
    x = np.cross((0, 1, 0) if abs(z[1]) < 0.99 else (1, 0, 0), z)
    x = x / np.linalg.norm(x)
    return np.array([x, np.cross(z, x), z])


def box_on(axes: Floats, centres: Floats, radii: Floats) -> Box:
    """The least box with these axes that holds these balls."""
    along = centres @ axes.T
    low, high = (along - radii[:, None]).min(axis=0), (along + radii[:, None]).max(axis=0)
    return Box((low + high) / 2 @ axes, axes, high - low)


def box_around(centres: Floats, radii: Floats) -> Box:
    """On the balls' own principal axes, or on the frame's where those are as tight."""
    spread = centres - centres.mean(axis=0)
    axes = np.linalg.eigh(spread.T @ spread)[1].T
    axes[0] *= np.sign(np.linalg.det(axes))
    square, own = box_on(np.eye(3), centres, radii), box_on(axes, centres, radii)
    return own if own.size.sum() < 0.99 * square.size.sum() else square


def capsule_around(centres: Floats, radii: Floats, box: Box) -> Capsule:
    """It holds these balls, and lies along the longest axis of the box."""
    direction = box.axes[box.size.argmax()]
    lengthwise = centres @ direction
    across = centres - np.outer(lengthwise, direction)
    middle = ((across - radii[:, None]).min(axis=0) + (across + radii[:, None]).max(axis=0)) / 2
    middle -= direction * (middle @ direction)
    off_axis = np.linalg.norm(across - middle, axis=1)
    radius = float((off_axis + radii).max()) * (1 + 1e-9) + 1e-9  # rounding must never reject a true hit
    overhang = np.sqrt(np.maximum((radius - radii) ** 2 - off_axis**2, 0)) * (1 - 1e-6)
    start, end = sorted([(lengthwise + overhang).min(), (lengthwise - overhang).max()])
    return Capsule(middle + start * direction, middle + end * direction, radius)


def _frozen(array: Floats) -> Floats:
    array = array.copy()
    array.flags.writeable = False
    return array


def _squared_up(name: str, rows: Any) -> Floats:
    """Exactly square and right-handed, which leaves the box as it is. Rows that are so keep their bits."""
    axes = finite(name, rows, 3, 3)
    error = np.abs(axes @ axes.T - np.eye(3)).max()
    if error > _SQUARE_WITHIN:
        raise GabaritesError(f"{name} must be three unit rows at right angles, not {axes.tolist()}")
    if error > 1e-14:
        left, _, right = np.linalg.svd(axes)
        axes = left @ right
    return axes * [[np.sign(np.linalg.det(axes))], [1], [1]] + 0.0


def fields_of(piece: Piece) -> dict[str, Any]:
    """As plain numbers and lists, by name."""
    return {name: (np.asarray(value) + 0.0).tolist() for name, value in piece._asdict().items()}
