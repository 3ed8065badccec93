"""Checks a table's headings against the way that its agents travel, to catch a wrong unit."""

import math
from pathlib import Path

import numpy as np

from gabarites.errors import GabaritesError
from gabarites.kernels.types import Floats, Indices, Ints
from gabarites.runs.readers.table_header import Column

_FULL_TURN = 2 * math.pi + 0.1  # with room for rounding
# Headings follow the travel if their mean cosine with it is above this. Random ones would have 0.64.
_FOLLOWS = 0.9
_MOST_COMPARED = 100_000  # legs


def checked_headings(
    path: Path,
    column: Column,
    headings: Floats,
    points: tuple[Floats, Floats],
    firsts: Ints,
    lines: Indices,
    warnings: list[str],
) -> Floats:
    """Return the headings, in radians, of samples that are sorted into tracks at `firsts`.

    An agent with no heading at all faces the way that it goes. `points` are the samples' x and y.
    """
    x, y = points
    is_empty = np.isnan(headings)
    is_unlogged = np.logical_and.reduceat(is_empty, firsts[:-1])
    is_gap = is_empty & ~is_unlogged.repeat(np.diff(firsts))
    if is_gap.any():
        raise GabaritesError(f"{path}, line {lines[is_gap].min()}: {column.title} has no value")

    legs = np.flatnonzero(~is_empty)
    legs = np.setdiff1d(legs[:: 1 + len(legs) // _MOST_COMPARED], firsts[1:] - 1)
    moves = x[legs + 1] - x[legs], y[legs + 1] - y[legs]
    is_large = np.abs(headings) > _FULL_TURN
    as_logged = _agreement(headings[legs], moves)
    if column.unit == 1 and is_large.any():
        # Radians that were never wrapped grow large too, but they start small and change little at a time.
        jumps = np.abs(headings[legs + 1] - headings[legs]) > _FULL_TURN
        could_be_unwrapped = as_logged > _FOLLOWS or not (is_large[firsts[:-1]].any() or jumps.any())
        if not could_be_unwrapped or _agreement(np.radians(headings[legs]), moves) > max(as_logged, _FOLLOWS):
            row = np.flatnonzero(is_large)[lines[is_large].argmin()]
            raise GabaritesError(
                f"{path}, line {lines[row]}: {column.title} is {headings[row]:g}, which looks like degrees"
                " in a column of radians; call the column heading_deg, or keep radians within one turn"
            )
    elif column.unit != 1 and as_logged < _FOLLOWS < _agreement(np.degrees(headings[legs]), moves):
        warnings.append(f"{column.title} looks like radians; if so, call the column heading")

    for agent in np.flatnonzero(is_unlogged):
        rows = slice(firsts[agent], firsts[agent + 1])
        headings[rows] = _courses(x[rows], y[rows])
    if is_unlogged.any():
        warnings.append(
            f"agents with no {column.title}, as on line {lines[is_empty].min()}, face the way that they go"
        )
    return headings


def _agreement(headings: Floats, moves: tuple[Floats, Floats]) -> float:
    """Return the share of the distance travelled that is along the headings, forwards or backwards."""
    dx, dy = moves
    distance = np.hypot(dx, dy).sum()
    return float(np.abs(dx * np.cos(headings) + dy * np.sin(headings)).sum() / distance) if distance else 0.0


def _courses(x: Floats, y: Floats) -> Floats:
    """Return the direction of travel at each point of a track. At a halt it is that of the next move."""
    dx, dy = np.diff(x), np.diff(y)
    moving = np.flatnonzero(np.hypot(dx, dy))
    if not len(moving):
        return np.zeros(len(x))
    legs = moving[np.minimum(moving.searchsorted(np.arange(len(x))), len(moving) - 1)]
    return np.arctan2(dy[legs], dx[legs])
