"""How long a file's unit is, going by the size that the vehicle would then be."""

import math
from pathlib import Path
from typing import NamedTuple

from gabarites.errors import GabaritesError
from gabarites.kernels.types import Floats
from gabarites.loading.options import METRES_IN, LoadOptions
from gabarites.loading.stance.vehicle_sizes import Build, SizeOdds

# With each, the most surprise that it is believed with. The rarer ones need a closer match.
_UNITS = {"cm": ("centimetres", 4.5), "mm": ("millimetres", 4.5), "in": ("inches", 2.0), "ft": ("feet", 1.5)}
_LIKELY, _PLAUSIBLE = 2.2, 4.5
_CAR_FOOTPRINT = 4.5 * 1.9  # square metres
_SHORTEST_TOY, _SMALLEST_TOY = 1.6, 1 / 2.6  # in metres, and as a share of the real thing
_WHEELS = 0.45, 1.4  # metres


class Guess(NamedTuple):
    """What was assumed; and a warning, if the user should look at it."""

    assumed: str = ""
    doubt: str = ""


def given_scale(path: Path, size: Floats, options: LoadOptions) -> float | None:
    """Metres per unit, if the options say. `size` is the width, height and length in the file's units."""
    if not options.length:
        return METRES_IN[options.units] if options.units else None
    if size[2] < 1e-6 * size.max():
        raise GabaritesError(f"{path}: --length cannot scale a model that is flat along its forward axis")
    return options.length / float(size[2])


def guessed_scale(size: Floats, build: Build | None, is_in_metres: bool) -> tuple[float, Guess]:
    """`size` is as the model stands in its best frame, so that turning it does not change its scale."""
    if build is None:
        doubt = "it does not look like a vehicle, so it keeps its file's size and, unless told, its axes"
        return 1.0, Guess("units of metres", f"{doubt}; --length or --units scales it, and --up turns it")
    odds, length = SizeOdds(build), float(size[2])
    surprise = odds.surprise(length)
    if surprise < _LIKELY and (length >= _SHORTEST_TOY or is_in_metres or build.is_single_track):
        return 1.0, Guess("units of metres")
    # Game kits shrink their vehicles alike, so these keep their size to stay in step with each other.
    has_real_wheels = _WHEELS[0] < build.ratios[3] * length < _WHEELS[1]
    is_toy = _SMALLEST_TOY * odds.length <= length < odds.length and (has_real_wheels or not is_in_metres)
    if length >= _SHORTEST_TOY and (is_toy or surprise < _PLAUSIBLE):
        odd = "short" if length < odds.length else "long"
        doubt = f"it is {length:.2f} m long, which is {odd} for {odds.kind}"
        return 1.0, Guess(
            "units of metres", f"{doubt}; for a real one's size, give --length {odds.length:.1f}"
        )
    _, middle, longest = sorted(size.tolist())
    choices = [(METRES_IN[unit], f"units of {name}", most) for unit, (name, most) in _UNITS.items()]
    choices.append((math.sqrt(_CAR_FOOTPRINT / (longest * max(middle, longest / 6))), "a car's size", 3.0))
    scale, assumed = next(
        ((scale, text) for scale, text, most in choices if odds.surprise(scale * length) < most),
        (odds.length / length, f"the size of {odds.kind}"),
    )
    overruled = f", not the file's {length:.3g} m" if is_in_metres else ""
    doubt = f"its length of {scale * length:.2f} m is a guess ({assumed}){overruled}; --length corrects it"
    return scale, Guess(assumed, doubt)
