"""Guesses how long a file's unit is, from the size that the vehicle would then be."""

import math
from pathlib import Path

from gabarites.errors import GabaritesError
from gabarites.kernels.types import Floats
from gabarites.loading.options import METRES_IN, LoadOptions

_UNIT_NAMES = {"cm": "centimetres", "mm": "millimetres", "in": "inches", "ft": "feet"}
_CAR_FOOTPRINT = 4.5 * 1.9  # square metres


def choose_scale(path: Path, size: Floats, options: LoadOptions) -> tuple[float, str]:
    """Metres per unit, and what was guessed. `size` is the width, height and length in the file's units."""
    width, height, length = size.tolist()
    longest = max(width, height, length)
    if options.length:
        if length < 1e-6 * longest:
            raise GabaritesError(f"{path}: --length cannot scale a model that is flat along its forward axis")
        return options.length / length, ""
    if options.units:
        return METRES_IN[options.units], ""
    # Sorted, so that turning a model with --up or --forward does not change its size.
    least, middle, longest = sorted((width, height, length))
    if 1.6 <= longest <= 40 and middle <= 5:
        return 1.0, "units of metres"
    for unit, name in _UNIT_NAMES.items():
        if _is_vehicle_sized(*(side * METRES_IN[unit] for side in (least, middle, longest))):
            return METRES_IN[unit], f"units of {name}"
    scale = math.sqrt(_CAR_FOOTPRINT / (longest * max(middle, longest / 6)))
    return scale, f"a car's size, {length * scale:.2f} m long, as no usual unit suits it"


def _is_vehicle_sized(least: float, middle: float, longest: float) -> bool:
    """Strict, since the ranges of the units would otherwise overlap."""
    if 1.6 <= longest <= 2.6:  # a bicycle or a motorcycle, which is far taller than wide
        return middle <= 1.6 and least <= 0.72 * middle
    return 2.6 < longest <= 40 and 1.4 <= middle <= 4.8 and least <= 3.4
