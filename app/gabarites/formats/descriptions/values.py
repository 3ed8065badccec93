"""Reads the numbers, poses and colours that descriptions write as text."""

import contextlib
import math
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.transform import Rotation

from gabarites.errors import GabaritesError
from gabarites.formats.material import Material, Pixels, colour_of, needs_blending, to_linear
from gabarites.geometry.arrays import affine
from gabarites.geometry.checks import LARGEST
from gabarites.kernels.types import Floats

NO_IMAGE: tuple[Path | None, Pixels | None] = (None, None)  # a file, and its pixels
_NO_LIMIT = 1e6  # files write a huge number where a joint has no limit
_MOST_QUOTED = 60  # characters


class DescriptionError(GabaritesError):
    """A fault in a description, whose message does not yet say which file has it."""


class Unreadable(GabaritesError):
    """A file is missing, or a shape is of a kind that is not read. The rest still loads."""


@contextlib.contextmanager
def blaming(path: Path) -> Iterator[None]:
    """Put a file's name before the message of a fault that is found while the block runs."""
    try:
        yield
    except DescriptionError as error:
        raise GabaritesError(f"{path}: {error}") from error
    except RecursionError as error:
        raise GabaritesError(
            f"{path}: over the limits: too many of its poses depend on each other in turn"
        ) from error


def numbers(what: str, text: str, *counts: int) -> Floats:
    """Return the finite numbers in a text, of which there must be one of `counts`, if any are given."""
    try:
        values = np.array(text.replace(", ", " ").split(), np.float64)
    except ValueError:
        values = np.array([np.nan])
    if not (np.abs(values) <= LARGEST).all() or (counts and len(values) not in counts):
        wanted = "a number" if counts == (1,) else f"{' or '.join(map(str, counts))} numbers".strip()
        raise DescriptionError(f"{what} should be {wanted}, not {' '.join(text.split())[:_MOST_QUOTED]!r}")
    return values


def sizes(what: str, text: str, *counts: int) -> Floats:
    """Return the numbers in a text, none of which may be negative."""
    values = numbers(what, text, *counts)
    if (values < 0).any():
        raise DescriptionError(f"{what} cannot be negative, as it is in {text.strip()!r}")
    return values


def limit(what: str, text: str) -> float:
    """Return a joint's limit, which is infinite if it is huge."""
    with contextlib.suppress(ValueError):
        if abs(float(text)) >= _NO_LIMIT:
            return math.copysign(math.inf, float(text))
    return float(numbers(what, text, 1)[0])


def scaling(scale: ArrayLike) -> Floats:
    """Return the 4x4 transform that scales by one factor, or by one for each axis."""
    return affine(linear=np.eye(3) * np.asarray(scale))


def unit(what: str, vector: ArrayLike) -> Floats:
    """Return a vector scaled to a length of 1."""
    length = np.linalg.norm(np.asarray(vector))
    if not length:
        raise DescriptionError(f"{what} cannot be zero")
    return np.asarray(vector) / length


def quaternion_rotation(xyzw: ArrayLike) -> Floats:
    """Return the rotation matrix of a quaternion of any length."""
    return Rotation.from_quat(unit("a quaternion", xyzw)).as_matrix()


def axis_rotation(axis: ArrayLike, radians: float) -> Floats:
    """Return the matrix of a rotation about an axis."""
    return Rotation.from_rotvec(unit("an axis", axis) * radians).as_matrix()


def euler_rotation(order: str, radians: ArrayLike) -> Floats:
    """Return the matrix of three rotations in turn, each about a fixed axis XYZ or a moving axis xyz."""
    rotation = Rotation.identity()
    for letter, angle in zip(order, np.asarray(radians)):
        step = Rotation.from_euler(letter, angle)
        rotation = rotation * step if letter.islower() else step * rotation
    return rotation.as_matrix()


def paint(name: str, rgba: ArrayLike, texture: tuple[Path | None, Pixels | None] = NO_IMAGE) -> Material:
    """Return a material of an sRGB colour, which may have an alpha, and of an image with its file."""
    red, green, blue, opacity = np.append(rgba, 1)[:4].clip(0, 1).tolist()
    file, image = texture
    return Material(
        name=name,
        diffuse=(red, green, blue),
        opacity=opacity,
        texture=file,
        base_colour=colour_of(to_linear((red, green, blue))),
        image=image,
        transparent=needs_blending(opacity, image),
    )
