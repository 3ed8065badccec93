"""Works out how long a file's unit is, going by the size that the vehicle would then be."""

import math
from pathlib import Path
from typing import NamedTuple

import numpy as np

from gabarites.errors import GabaritesError
from gabarites.formats.mesh import Convention
from gabarites.kernels.types import Floats
from gabarites.loading.options import METRES_IN, LoadOptions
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


class Proportions(NamedTuple):
    """A vehicle's shape, whatever its scale. Each measure is a share of its length."""

    width: float
    height: float
    wheel: float  # the largest wheel's diameter, or 0 if no wheel was found
    is_single_track: bool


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


class SizeOdds:
    """The odds on a vehicle's length, given its shape.

    Each kind of vehicle is a distribution of log measures, whose likelihood splits into shape and size.
    `length` is the likeliest length in metres. The kind is too unsure to be told to users.
    """

    def __init__(self, proportions: Proportions) -> None:
        ratios = np.array([proportions.width, proportions.height, 1, proportions.wheel])
        self._ratios = ratios
        known = ratios > 0
        weights = _SHAPE_SPREADS[known] ** -2.0
        # For each kind, the log of the length that each measure implies.
        implied = np.log([kind.metres for kind in _KINDS])[:, known] - np.log(ratios[known])
        self._log_lengths = implied @ weights / weights.sum()
        # A fat tail, so that one measure that is far off, such as a tall aerial, does not decide alone.
        squares = (implied - self._log_lengths[:, None]) ** 2 * weights
        misfits = (_TAIL + 1) / 2 * np.log1p(squares / _TAIL).sum(axis=1)
        on_wrong_tracks = (np.arange(len(_KINDS)) == _MOTORBIKE) != proportions.is_single_track
        misfits[on_wrong_tracks] += _WRONG_TRACKS
        self._misfits = misfits
        self._log_odds = np.log([kind.share for kind in _KINDS]) - misfits
        best = self._log_odds.argmax()
        self.length = float(np.exp(self._log_lengths[best]))

    def surprise(self, length: float) -> float:
        """Return the log of how much less likely this length in metres is than the likeliest."""
        return float(self._log_odds.max() - (self._log_odds - self._size_misfits(length)).max())

    def is_usual_for_a_rare_kind(self, length: float) -> bool:
        """Return whether this length suits the shape well, once it is forgotten how common each kind is."""
        return bool((self._misfits + self._size_misfits(length)).min() - self._misfits.min() < _USUAL)

    def suits_a_small_racer(self, length: float) -> bool:
        """Return whether, at this length in metres, it could be the bare body of a small racing car."""
        *sides, wheel = self._ratios * length
        return not wheel and bool((np.abs(np.log(np.divide(sides, _SMALL_RACER))) < _RACER_WITHIN).all())

    def _size_misfits(self, length: float) -> Floats:
        """Return for each kind the log of the odds against this length in metres."""
        misses = (math.log(length) - self._log_lengths) / [kind.spread for kind in _KINDS]
        return np.asarray(misses**2 / 2)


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


class _Kind(NamedTuple):
    """A kind of vehicle, with its typical measures."""

    name: str
    metres: tuple[float, float, float, float]  # typical width with mirrors, height, length and wheel
    spread: float  # of the logarithm of its size
    share: float  # among the models that people bring


_KINDS = (
    _Kind("a motorbike", (0.82, 1.25, 2.15, 0.63), 0.13, 10),
    _Kind("a quad or a kart", (1.2, 1.05, 1.95, 0.55), 0.15, 0.5),
    _Kind("a racing car", (1.9, 1.05, 5.0, 0.68), 0.12, 3),
    _Kind("a sports car", (2.0, 1.22, 4.45, 0.68), 0.08, 15),
    _Kind("a car", (2.0, 1.48, 4.55, 0.67), 0.1, 25),
    _Kind("a small car", (1.8, 1.55, 3.5, 0.6), 0.13, 8),
    _Kind("a chunky car", (2.2, 1.85, 3.9, 0.9), 0.14, 6),
    _Kind("a pickup or an SUV", (2.2, 1.87, 5.1, 0.8), 0.12, 12),
    _Kind("a limousine", (2.1, 1.5, 7.5, 0.7), 0.15, 0.3),
    _Kind("a van", (2.25, 2.3, 5.3, 0.7), 0.13, 6),
    _Kind("a light lorry", (2.45, 2.9, 6.5, 0.82), 0.15, 4),
    _Kind("a tractor unit", (2.85, 3.7, 6.5, 1.05), 0.12, 2),
    _Kind("a lorry", (2.8, 3.3, 9.3, 1.03), 0.17, 5),
    _Kind("a bus", (2.85, 3.3, 12.0, 1.0), 0.13, 4),
    _Kind("a lorry and trailer", (2.8, 3.8, 17.5, 1.03), 0.14, 3),
    _Kind("a forklift", (1.4, 2.3, 3.5, 0.66), 0.17, 1.5),
    _Kind("a tractor", (2.5, 2.7, 4.1, 1.6), 0.22, 2),
    _Kind("a tank", (3.5, 2.6, 8.0, 0.75), 0.18, 1.5),
    _Kind("a railway vehicle", (3.0, 3.9, 15.0, 1.0), 0.35, 1),
)
# It has the proportions of a bus or a railcar, so it is weighed apart, lest those shrink to its size.
_SMALL_RACER = (0.75, 0.8, 2.8)  # the width, height and length of its bare body
# Within a kind, the spread of the logarithm of each measure at one size.
_SHAPE_SPREADS = np.array([0.08, 0.09, 0.1, 0.14])
_MOTORBIKE = 0  # its row in the table
_RACER_WITHIN = (0.25, 0.4, 0.22)  # of the logarithm of its width, its height and its length
_TAIL = 5  # degrees of freedom of the Student's t distribution of each measure
_USUAL = 1.0  # the most log of the odds against a size that is usual
_WRONG_TRACKS = 8.0  # the log of the odds against a car on one track, or a motorbike on two
