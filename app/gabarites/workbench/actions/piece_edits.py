"""Edits of a model's pieces, which keep twins mirrored about x = 0 if asked to."""

import warnings
from collections.abc import Callable, Mapping, Sequence

import numpy as np
from scipy.spatial.transform import Rotation

from gabarites.fitting.search.layouts import twins_of
from gabarites.geometry.pieces import (
    Box,
    Capsule,
    Hull,
    Piece,
    as_box,
    as_capsule,
    as_hull,
    box_around,
    box_on,
    core_box,
    mirrored,
    moved,
)
from gabarites.kernels.types import Floats

KINDS: dict[str, Callable[[Piece], Piece]] = {
    "capsule": as_capsule,
    "box": lambda piece: relabelled(as_box(piece)),
    "hull": as_hull,
}
_THINNEST = 0.01  # metres
_ON_THE_PLANE = 1e-4  # metres from x = 0
_ALIKE = 0.01  # of their size, within which two sides of a part are taken for mirror images
_EULER_ORDER = "YXZ"  # yaw, then pitch, then roll, as in Godot
_SWAP = [1, 0, 2]  # between that order and X, Y, Z


def frame_of(piece: Piece) -> Box:
    """Return the box by which a piece is moved, turned and sized.

    A capsule lies along its Z, with no roll. A hull has no axes of its own, so it takes the model's.
    """
    match piece:
        case Box():
            return piece
        case Hull(vertices):
            return box_on(np.eye(3), vertices, np.zeros(len(vertices)))
        case Capsule(a, b, radius):
            # Either end may be the front. This takes the one that is further forward.
            run = (b - a).round(9)
            x, y, z = max(run, -run, key=lambda each: tuple(each[[2, 0, 1]])) + 0.0
            angles = np.degrees([np.arctan2(-y, np.hypot(x, z)), np.arctan2(x, z), 0])
            size = np.array([0, 0, np.linalg.norm(b - a)]) + 2 * radius
            return Box((a + b) / 2, _axes_at(angles), size)


def _axes_at(degrees: Floats) -> Floats:
    return Rotation.from_euler(_EULER_ORDER, degrees[_SWAP], degrees=True).as_matrix().T


def angles_of(piece: Piece) -> Floats:
    """Return the degrees by which a piece is turned about the model's X, Y and Z."""
    # At a pitch of a quarter turn, roll and yaw are one, and any split between them is right.
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        return Rotation.from_matrix(frame_of(piece).axes.T).as_euler(_EULER_ORDER, degrees=True)[_SWAP]


def relabelled(box: Box) -> Box:
    """Return the same box, with its axes named after the model's that they lie nearest to."""
    orders = Rotation.create_group("O").as_matrix().round()
    order = orders[np.trace(orders @ box.axes, axis1=1, axis2=2).argmax()]
    return Box(box.center, order @ box.axes, np.abs(order) @ box.size)


def centred_at(piece: Piece, centre: Floats) -> Piece:
    """Return the piece, moved so that this is its centre."""
    return moved(piece, np.eye(3), centre - frame_of(piece).center)


def turned(piece: Piece, turn: Floats, pivot: Floats) -> Piece:
    """Return the piece, turned about a pivot by a matrix for row vectors."""
    return moved(piece, turn, pivot - pivot @ turn)


def at_angles(piece: Piece, degrees: Floats) -> Piece:
    """Return the piece, turned about its centre so that these are its `angles_of`."""
    frame = frame_of(piece)
    return turned(piece, frame.axes.T @ _axes_at(degrees), frame.center)


def levelled(piece: Piece) -> Piece:
    """Return the piece, turned about its centre by as little as lines it up with the model's axes."""
    box = relabelled(core_box(piece)[0])
    return box._replace(axes=np.eye(3)) if isinstance(piece, Box) else turned(piece, box.axes.T, box.center)


def sized(piece: Piece, size: Floats) -> Piece:
    """Return the piece, stretched about its centre so that its frame has this size.

    A capsule stays round, by whichever of its width and its height has changed more.
    """
    centre, axes, before = frame_of(piece)
    size = np.maximum(size, _THINNEST)
    match piece:
        case Box():
            return piece._replace(size=size)
        case Hull(vertices):
            return Hull(centre + (vertices - centre) * size / np.maximum(before, 1e-9))
        case Capsule():
            radius = float(size[np.abs(size - before)[:2].argmax()]) / 2
            half = axes[2] * max(size[2] / 2 - radius, 0)
            return Capsule(centre - half, centre + half, radius)


def pulled(piece: Piece, centre: Floats, size: Floats, is_mirrored: bool) -> Piece:
    """Return the piece with its sides pulled to a new centre and size.

    If `is_mirrored` and it is its own mirror image, its left side follows its right.
    """
    before = frame_of(piece)
    if is_mirrored and twins_of([piece]) == [0] and abs(centre[0]) > _ON_THE_PLANE:
        is_across = np.arange(3) == np.abs(before.axes[:, 0]).argmax()
        size = np.where(is_across, 2 * size - before.size, size)
        centre = centre * (0, 1, 1)
    return centred_at(sized(piece, size), centre)


def with_twins(pieces: Sequence[Piece], rows: Sequence[int], is_mirrored: bool) -> list[int]:
    """Return these rows, and before them if `is_mirrored` those of the pieces' mirror images."""
    twins = twins_of(pieces) if is_mirrored else [None] * len(pieces)
    return [*(twin for row in rows if (twin := twins[row]) is not None and twin not in rows), *rows]


def with_changes(pieces: Sequence[Piece], changes: Mapping[int, Piece], is_mirrored: bool) -> list[Piece]:
    """Return the pieces with some replaced, and if `is_mirrored` their twins too. A later change wins."""
    twins = twins_of(pieces) if is_mirrored else [None] * len(pieces)
    edited = list(pieces)
    for row, piece in changes.items():
        if (twin := twins[row]) is not None:
            edited[twin] = mirrored(piece)
        edited[row] = piece
    return edited


def new_pieces(kind: str, within: Box, is_pair: bool) -> list[Piece]:
    """Return a piece for the middle of a model with this box, or one for each of its sides."""
    size = np.maximum(within.size * ((0.2, 0.2, 0.5) if is_pair else 0.5), _THINNEST)
    aside = (within.size[0] - size[0]) / 2 if is_pair else 0
    piece = KINDS[kind](Box(np.array([aside, *within.center[1:]]), np.eye(3), size))
    return [mirrored(piece), piece] if is_pair else [piece]


def boxes_round(triangles: Floats) -> list[Piece]:
    """Return a box round (N, 3, 3) triangles, or one for each side if they leave the middle free."""
    is_left = (triangles[..., 0] > 0).all(axis=1)
    is_right = (triangles[..., 0] < 0).all(axis=1)
    if not (is_left.any() and is_right.any() and (is_left | is_right).all()):
        return [_box_round(triangles)]
    left, right = _box_round(triangles[is_left]), _box_round(triangles[is_right])
    misses = np.abs([left.center - right.center * (-1, 1, 1), left.size - right.size])
    return [mirrored(left) if misses.max() < _ALIKE * left.size.max() else right, left]


def _box_round(triangles: Floats) -> Box:
    points = triangles.reshape(-1, 3)
    radii = np.zeros(len(points))
    boxes = box_on(np.eye(3), points, radii), relabelled(box_around(points, radii))
    solid = [box._replace(size=np.maximum(box.size, _THINNEST)) for box in boxes]
    # A tilted box is harder to edit, so it must be much the smaller.
    return solid[1] if 2 * solid[1].size.prod() < solid[0].size.prod() else solid[0]
