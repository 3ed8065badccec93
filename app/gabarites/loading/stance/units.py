"""Works out how long a file's unit is, going by the size that the vehicle would then be."""

import math
from pathlib import Path
from typing import NamedTuple

from gabarites.errors import GabaritesError
from gabarites.formats.mesh import Convention
from gabarites.kernels.types import Floats
from gabarites.loading.options import METRES_IN, LoadOptions
from gabarites.loading.stance.vehicle_sizes import Proportions, SizeOdds
from gabarites.loading.warnings import LoadWarning, Topic

# Limits on `SizeOdds.surprise`.
_LIKELY = 2.2  # such a size is accepted in silence
_PLAUSIBLE = 4.5  # and such a one with a warning
_CAR_FOOTPRINT = 4.5 * 1.9  # square metres
_SLIMMEST_CAR = 6  # length over width
_SHORTEST_TOY = 1.6  # metres
_LONGEST_BODY = 7.5  # metres: up to this, a body without wheels may well be in metres
_NARROWEST_CAR = 1.45  # metres, with mirrors
_WIDEST_CAR = 2.4
_SLIMMEST_KART = 0.62  # width over length
_WIDEST_HEAVY = 3.0  # metres: a heavy vehicle may be this wide
_LOWEST_HEAVY = 2.4  # and is at least this high
_SMALLEST_TOY = 1 / 2.6  # as a share of the real thing
_SMALLEST_WHEEL = 0.45  # metres across
_LARGEST_WHEEL = 1.4
_FLAT = 1e-6  # of the largest extent


class _Unit(NamedTuple):
    """A scale that a file may be in, and the most surprise at the resulting size that it is believed with."""

    metres: float
    name: str
    most_surprise: float


_METRIC_UNITS = (
    _Unit(METRES_IN["cm"], "units of centimetres", _PLAUSIBLE),
    _Unit(METRES_IN["mm"], "units of millimetres", _PLAUSIBLE),
)
# The rarer ones need a closer match.
_UNITS = (
    *_METRIC_UNITS,
    _Unit(METRES_IN["in"], "units of inches", most_surprise=2.0),
    _Unit(METRES_IN["ft"], "units of feet", most_surprise=1.5),
)


class Guess(NamedTuple):
    """What was assumed, in words, and a warning if the user should look at it."""

    assumed: str = ""
    doubt: LoadWarning | None = None
    overruling: LoadWarning | None = None  # if it goes against what the user or the file said


def given_scale(path: Path, size: Floats, options: LoadOptions) -> float | None:
    """Return the metres in a unit if the options give them, or None.

    `size` is the width, height and length in the file's units.
    """
    if not options.length:
        return METRES_IN[options.units] if options.units else None
    length = float(size[2])
    if length < _FLAT * size.max():
        raise GabaritesError(f"{path}: --length cannot scale a model that is flat along its forward axis")
    return options.length / length


def guessed_scale(
    size: Floats, proportions: Proportions | None, convention: Convention
) -> tuple[float, Guess]:
    """Guess the metres in a unit. `proportions` is None for what is no vehicle.

    `size` is the width, height and length in the file's units, as the model stands in its best frame,
    so that turning it does not change its scale.
    """
    if proportions is None:
        doubt = "it does not look like a vehicle, so it keeps its file's size and, unless told, its axes"
        advice = "--length or --units scales it, and --up turns it"
        return 1.0, Guess("units of metres", LoadWarning(doubt, advice, Topic.NO_VEHICLE))
    is_in_metres = convention.is_in_metres
    odds = SizeOdds(proportions)
    length = float(size[2])
    surprise = odds.surprise(length)
    is_likely = surprise < _LIKELY or odds.suits_a_small_racer(length)
    if is_likely and (length >= _SHORTEST_TOY or is_in_metres or proportions.is_single_track):
        return 1.0, Guess("units of metres")
    # Game kits shrink their vehicles alike, so these keep their size to stay in step with each other.
    has_real_wheels = _SMALLEST_WHEEL < proportions.wheel * length < _LARGEST_WHEEL
    is_toy = _SMALLEST_TOY * odds.length <= length < odds.length and (has_real_wheels or not is_in_metres)
    # A shape without wheels says little of its size, and a format's metres are weak evidence too.
    may_be_metres = has_real_wheels and is_in_metres if proportions.wheel else length <= _LONGEST_BODY
    # A file that states its unit may well hold something narrower than any vehicle, such as a boom.
    is_possible = _has_a_real_section(size) or (bool(convention.declared_unit) and size[0] < _NARROWEST_CAR)
    is_unrefuted = may_be_metres and is_possible and not proportions.is_single_track
    if length >= _SHORTEST_TOY and (is_toy or is_unrefuted or surprise < _PLAUSIBLE):
        if length > odds.length and odds.is_usual_for_a_rare_kind(length):
            return 1.0, Guess("units of metres")
        odd = "short" if length < odds.length else "long"
        doubt = f"it is {length:.2f} m long, which is {odd} for a vehicle of its shape"
        advice = f"for a real one's size, give --length {odds.length:.1f}"
        return 1.0, Guess("units of metres", LoadWarning(doubt, advice, Topic.SIZE))
    unit = _likeliest_unit(size, odds)
    overruled = f", not the file's {length:.3g} m" if is_in_metres else ""
    doubt = f"its length of {unit.metres * length:.2f} m is a guess ({unit.name}){overruled}"
    return unit.metres, Guess(unit.name, LoadWarning(doubt, "--length corrects it", Topic.SIZE))


def _has_a_real_section(size: Floats) -> bool:
    """Return whether real vehicles are this many metres wide and high. Their lengths vary far more."""
    width, height, length = size.tolist()
    narrowest = min(_NARROWEST_CAR, _SLIMMEST_KART * length)
    widest = _WIDEST_HEAVY if height >= _LOWEST_HEAVY else _WIDEST_CAR
    return bool(narrowest <= width <= widest)


def _likeliest_unit(size: Floats, odds: SizeOdds) -> _Unit:
    """Return the first unit that gives a believable size, or else the scale that gives the likeliest."""
    length = float(size[2])
    _, middle, longest = sorted(size.tolist())
    footprint = longest * max(middle, longest / _SLIMMEST_CAR)
    as_a_car = _Unit(math.sqrt(_CAR_FOOTPRINT / footprint), "a car's size", most_surprise=3.0)
    for unit in _UNITS:
        if odds.surprise(unit.metres * length) < unit.most_surprise:
            return unit
    for unit in _METRIC_UNITS:
        if odds.suits_a_small_racer(unit.metres * length):
            return unit
    if odds.surprise(as_a_car.metres * length) < as_a_car.most_surprise:
        return as_a_car
    return _Unit(odds.length / length, "the usual size for its shape", math.inf)
