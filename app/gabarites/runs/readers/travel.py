"""Finds the way that agents travel, by which a log's axes and headings are judged."""

from typing import NamedTuple

import numpy as np

from gabarites.kernels.types import Floats, Ints, Mask

_SHORTEST_LEG = 1.0  # metres: a parked car's jitter stays below this
_LONGEST_STRIDE = 4096  # samples
_FASTEST = 150  # metres a second
_SUDDEN = 4  # a step that is this many times as fast as those beside it is a jump
_MOST_LEGS = 20_000


class Legs(NamedTuple):
    """Short stretches of steady travel, each from a sample to a later one of the same agent."""

    agents: Ints
    starts: Ints
    ends: Ints
    moves: Floats  # (N, 3), on the log's axes
    speeds: Floats
    weights: Floats  # the metres of travel that each stands for
    is_first: Mask  # whether it begins its agent's track

    def mean(self, values: Floats | Mask) -> float:
        """Return the mean of a value for each leg over all the travel, or 0 if there is none."""
        return float(values @ self.weights / max(self.weights.sum(), 1e-9))

    def only(self, kept: Mask) -> "Legs":
        """Return some of the legs."""
        return Legs._make(np.compress(kept, each, axis=0) for each in self)


def legs_of(firsts: Ints, times: Floats, points: Floats, breaks: Ints, *, every: bool = False) -> Legs:
    """Return a leg from each sample at which an agent is on the move, or from a fair share of them.

    No leg holds a jump, or ends at one of the rows in `breaks`.
    """
    stride = 1 if every else 1 + len(times) // _MOST_LEGS
    starts = np.arange(0, len(times), stride)
    agents = firsts.searchsorted(starts, "right") - 1
    lasts = firsts[agents + 1] - 1

    def distance(rows: Ints, others: Ints) -> Floats:
        return np.linalg.norm(points[others] - points[rows], axis=1)

    def speed(rows: Ints, others: Ints) -> Floats:
        return distance(rows, others) / np.maximum(times[others] - times[rows], 1e-9)

    ends = np.minimum(starts + 1, lasts)
    weights = distance(starts, ends)
    short = np.flatnonzero((weights < _SHORTEST_LEG) & (weights > 0))
    while len(short) and (ends[short] - starts[short]).max() < _LONGEST_STRIDE:
        ends[short] = np.minimum(2 * ends[short] - starts[short], lasts[short])
        short = short[(distance(starts[short], ends[short]) < _SHORTEST_LEG) & (ends[short] < lasts[short])]

    lengths, speeds = distance(starts, ends), speed(starts, ends)
    middles = (starts + ends) // 2
    halves = np.minimum(distance(starts, middles), distance(middles, ends))
    beside = np.maximum(
        speed(np.maximum(starts - 1, firsts[agents]), starts), speed(ends, np.minimum(ends + 1, lasts))
    )
    is_alone = lasts - firsts[agents] == 1
    is_steady = np.where(
        ends - starts > 1, halves > lengths / (2 * _SUDDEN), is_alone | (speeds < _SUDDEN * beside)
    )
    is_whole = breaks.searchsorted(starts, "right") == breaks.searchsorted(ends, "right")
    kept = (lengths >= _SHORTEST_LEG) & (speeds < _FASTEST) & is_steady & is_whole
    moves = points[ends] - points[starts]
    return Legs(agents, starts, ends, moves, speeds, stride * weights, starts < firsts[agents] + stride).only(
        kept
    )


def wrapped(angles: Floats) -> Floats:
    """Return angles in radians, brought within half a turn of 0."""
    return (angles + np.pi) % (2 * np.pi) - np.pi


def courses_of(firsts: Ints, times: Floats, points: Floats) -> Floats:
    """Return headings in plan that follow the travel. An agent does not turn to stop or to back up."""
    legs = legs_of(firsts, times, points, np.arange(0), every=True)
    bounds = legs.starts.searchsorted(firsts)
    courses = np.empty(len(times))
    for first, last, low, high in zip(firsts, firsts[1:], bounds, bounds[1:]):
        moves = legs.moves[low:high] if high > low else points[[last - 1]] - points[first]
        angles = np.arctan2(moves[:, 1], moves[:, 0])
        reversals = np.cumsum(np.abs(wrapped(np.diff(angles, prepend=angles[0]))) > 0.75 * np.pi)
        latest = legs.starts[low:high].searchsorted(np.arange(first, last), "right") - 1
        courses[first:last] = (angles + np.pi * reversals)[np.maximum(latest, 0)]
    return courses
