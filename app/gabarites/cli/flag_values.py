"""Parses the values of flags. Each function is a `type` for argparse, or returns one."""

import argparse
import math
import os
import re
from collections.abc import Callable

_SHORTEST_SIDE = 16  # pixels
_LONGEST_SIDE = 8192


def whole_number(low: int, high: int) -> Callable[[str], int]:
    """Return an argparse type that takes a whole number from `low` to `high`."""

    def convert(text: str) -> int:
        if not re.fullmatch(r"[0-9]{1,20}", text) or not low <= int(text) <= high:
            raise argparse.ArgumentTypeError(f"must be a whole number from {low} to {high}, not {text!r}")
        return int(text)

    return convert


def positive_number(text: str) -> float:
    """Parse a finite number above 0."""
    try:
        if 0 < float(text) < math.inf:
            return float(text)
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"must be a number above 0, not {text!r}")


def finite_number(text: str) -> float:
    """Parse a finite number."""
    try:
        if math.isfinite(float(text)):
            return float(text)
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"must be a number, not {text!r}")


def number_from_zero(text: str) -> float:
    """Parse a finite number from 0."""
    if finite_number(text) < 0:
        raise argparse.ArgumentTypeError(f"must be a number from 0, not {text!r}")
    return float(text)


def pattern_and_file(text: str) -> tuple[str, str]:
    """Parse GLOB=FILE."""
    pattern, _, file = text.partition("=")
    if not (pattern and file):
        raise argparse.ArgumentTypeError(
            f"must be GLOB=FILE, such as 'ego=car.glb' or '*=car.glb', not {text!r}"
        )
    return pattern, os.path.expanduser(file)  # noqa: PTH111 (a shell leaves the ~ after = as it is)


def picture_size(text: str) -> tuple[int, int]:
    """Parse a picture's size, such as 1280x720."""
    match = re.fullmatch(r"([0-9]{1,5})[xX]([0-9]{1,5})", text)
    if not match or not all(_SHORTEST_SIDE <= int(side) <= _LONGEST_SIDE for side in match.groups()):
        raise argparse.ArgumentTypeError(
            f"must be WIDTHxHEIGHT, each from {_SHORTEST_SIDE} to {_LONGEST_SIDE}, not {text!r}"
        )
    return int(match[1]), int(match[2])
