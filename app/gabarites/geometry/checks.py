"""Turns a caller's numbers into arrays, or raises GabaritesError to say what is wrong with them.

Each function takes the `name` by which its messages call the value.
"""

import os
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from gabarites.errors import GabaritesError
from gabarites.kernels.types import Floats

# No input may be larger than this. Squared twice, it is still a float64.
LARGEST = 1e15
# Limits on a quaternion's squared length: below the first it has no direction, and within the second of 1
# it is of unit length but for rounding.
_ZERO_SQUARE = 1e-24
_UNIT_SQUARE_ERROR = 1e-14


def numbers(name: str, value: ArrayLike | None) -> Floats:
    """Return a value as a contiguous float64 array of any shape."""
    if value is None:  # which numpy would read as NaN
        raise GabaritesError(f"{name} must be numbers, not None")
    try:
        return np.asarray(value, np.float64, order="C")
    except (TypeError, ValueError, OverflowError) as error:
        raise GabaritesError(f"{name} must be numbers: {error}") from error


def shaped(name: str, value: ArrayLike | None, *shape: int | None) -> Floats:
    """Return a value as a contiguous float64 array of this shape, in which None stands for any length."""
    array = numbers(name, value)
    if array.shape == shape:
        return array
    if shape and shape[0] is None and array.ndim and array.shape[1:] == shape[1:]:
        return array
    if array.ndim != len(shape) or any(want not in (None, got) for want, got in zip(shape, array.shape)):
        wanted = f"have shape {str(shape).replace('None', 'N')}" if shape else "be one number"
        raise GabaritesError(f"{name} must {wanted}, not shape {array.shape}")
    return array


def finite(name: str, value: ArrayLike | None, *shape: int | None) -> Floats:
    """Return a value as an array of this shape, whose numbers are all finite and within `LARGEST`."""
    array = shaped(name, value, *shape)
    if np.vdot(array, array) <= LARGEST**2:  # the quickest test of a small array
        return array
    usable = np.abs(array) <= LARGEST
    if not usable.all():
        first = tuple(np.argwhere(~usable)[0])
        where = f"[{first[0]}]" if array.ndim > 1 else ""
        raise GabaritesError(f"{name}{where} must be finite and within {LARGEST:g}, not {array[first]}")
    return array


def not_negative(name: str, value: ArrayLike, *shape: int | None) -> Floats:
    """Return a value as an array of this shape, whose numbers are all finite and at least 0."""
    array = finite(name, value, *shape)
    if (array < 0).any():
        raise GabaritesError(f"{name} must not be negative, but is {array.tolist()}")
    return array


def amount(name: str, value: float) -> float:
    """Return a value as one finite float that is at least 0."""
    if type(value) is float and 0 <= value <= LARGEST:
        return value  # with none of the cost of an array
    return float(not_negative(name, value))


def switch(name: str, value: object) -> bool:
    """Return a value as a bool. Text such as "no" would count as true, so only true and false will do."""
    if value is False or value is True:
        return value
    if not (isinstance(value, np.bool_ | int) and value in (0, 1)):
        raise GabaritesError(f"{name} must be True or False, not {value!r:.60}")
    return bool(value)


def path_of(name: str, value: object) -> Path:
    """Return a value as the path of a file."""
    if not isinstance(value, str | os.PathLike):
        raise GabaritesError(f"{name} must name a file, not {value!r:.60}")
    return Path(value)


def unit_quaternions(name: str, value: ArrayLike | None, *shape: int | None) -> Floats:
    """Return a value as an array of quaternions, scaled to unit length.

    Those that are already of unit length keep their bits, so that saved poses round-trip.
    """
    array = finite(name, value, *shape)
    if array.size == 4 and abs(np.vdot(array, array) - 1) < _UNIT_SQUARE_ERROR:
        return array.copy()
    squares = (array * array).sum(axis=-1, keepdims=True)
    if (squares < _ZERO_SQUARE).any():
        where = f"[{squares.argmin()}]" if array.ndim > 1 else ""
        raise GabaritesError(f"{name}{where} is a zero quaternion; no turn is (0, 0, 0, 1)")
    return np.where(np.abs(squares - 1) < _UNIT_SQUARE_ERROR, array, array / np.sqrt(squares))
