"""Estimates how large a vehicle of a given shape is likely to be."""

import math
from typing import NamedTuple

import numpy as np

from gabarites.kernels.types import Floats


class Proportions(NamedTuple):
    """A vehicle's shape, whatever its scale. Each measure is a share of its length."""

    width: float
    height: float
    wheel: float  # the largest wheel's diameter, or 0 if no wheel was found
    is_single_track: bool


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
