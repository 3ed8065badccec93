"""The types of compiled code.

A kernel's annotations are its signature, so its arrays name their dimensions: `Floats2` is a C-ordered
float64 array with two. Subroutines and plain Python use the names with no number.
"""

from typing import Annotated, Any, get_args, get_origin, get_type_hints

import numpy as np
from numba import from_dtype, types
from numpy.typing import NDArray

Vector = tuple[float, float, float]
Quaternion = tuple[float, float, float, float]  # x, y, z, w

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Indices = NDArray[np.int32]
Singles = NDArray[np.float32]
Mask = NDArray[np.bool_]

Mask1 = Annotated[Mask, 1]
Floats1 = Annotated[Floats, 1]
Floats2 = Annotated[Floats, 2]
Floats3 = Annotated[Floats, 3]
Ints1 = Annotated[Ints, 1]
Ints2 = Annotated[Ints, 2]
Indices1 = Annotated[Indices, 1]
Indices2 = Annotated[Indices, 2]

_SCALARS = {int: types.int64, float: types.float64, bool: types.boolean, type(None): types.none}


def numba_type(annotation: Any) -> Any:
    """Return the numba type of an annotation: a scalar, a C-ordered array, or a tuple of those."""
    if get_origin(annotation) is Annotated:
        scalar, dimensions = get_args(annotation)
        while get_args(scalar):  # numpy's versions nest it in `NDArray` to different depths
            scalar = get_args(scalar)[-1]
        return types.Array(from_dtype(np.dtype(scalar)), dimensions, "C")
    if get_origin(annotation) is tuple:
        return types.BaseTuple.from_types([numba_type(part) for part in get_args(annotation)])
    if isinstance(annotation, type) and issubclass(annotation, tuple):
        return types.BaseTuple.from_types(list(declared_types(annotation).values()), annotation)
    if annotation not in _SCALARS:
        raise TypeError(f"a kernel cannot take {annotation}; an array needs its dimensions, as in Floats2")
    return _SCALARS[annotation]


def declared_types(owner: Any) -> dict[str, Any]:
    """Return the numba type of each annotation of a function or a named tuple, by name."""
    return {name: numba_type(hint) for name, hint in get_type_hints(owner, include_extras=True).items()}
