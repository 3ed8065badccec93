"""Turns a caller's numbers into arrays, or says what is wrong with them."""

import numpy as np
from numpy.typing import ArrayLike

from gabarites.errors import GabaritesError
from gabarites.kernels.types import Floats

# Squared twice, this is still a float64.
LARGEST = 1e15


def numbers(name: str, value: ArrayLike) -> Floats:
    if value is None:  # which numpy would read as NaN
        raise GabaritesError(f"{name} must be numbers, not None")
    try:
        return np.asarray(value, np.float64, order="C")
    except (TypeError, ValueError, OverflowError) as error:
        raise GabaritesError(f"{name} must be numbers: {error}") from error


def shaped(name: str, value: ArrayLike, *shape: int | None) -> Floats:
    """`value` as contiguous float64 of this shape; None stands for any length."""
    array = numbers(name, value)
    if array.shape == shape:
        return array
    if array.ndim != len(shape) or any(want not in (None, got) for want, got in zip(shape, array.shape)):
        wanted = f"have shape {str(shape).replace('None', 'N')}" if shape else "be one number"
        raise GabaritesError(f"{name} must {wanted}, not shape {array.shape}")
    return array


def finite(name: str, value: ArrayLike, *shape: int | None) -> Floats:
    array = shaped(name, value, *shape)
    usable = np.abs(array) <= LARGEST
    if not usable.all():
        first = tuple(np.argwhere(~usable)[0])
        where = f"[{first[0]}]" if array.ndim > 1 else ""
        raise GabaritesError(f"{name}{where} must be finite and within {LARGEST:g}, not {array[first]}")
    return array


def not_negative(name: str, value: ArrayLike, *shape: int | None) -> Floats:
    array = finite(name, value, *shape)
    if (array < 0).any():
        raise GabaritesError(f"{name} must not be negative, but is {array.tolist()}")
    return array


def amount(name: str, value: float) -> float:
    """One number that is not negative. A good float passes without the cost of an array."""
    return value if type(value) is float and 0 <= value <= LARGEST else float(not_negative(name, value))


def unit_quaternions(name: str, value: ArrayLike, *shape: int | None) -> Floats:
    """Those that are already of unit length keep their bits, so that saved poses round-trip."""
    array = finite(name, value, *shape)
    squares = (array * array).sum(axis=-1, keepdims=True)
    if (squares < 1e-24).any():
        where = f"[{squares.argmin()}]" if array.ndim > 1 else ""
        raise GabaritesError(f"{name}{where} is a zero quaternion; no turn is (0, 0, 0, 1)")
    return np.where(np.abs(squares - 1) < 1e-14, array, array / np.sqrt(squares))
