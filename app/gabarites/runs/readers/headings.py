"""Judges the zero, the sense and the unit of a log's headings by the way that its agents travel."""

import math
from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

import numpy as np

from gabarites.errors import GabaritesError
from gabarites.kernels.types import Floats, Ints, Mask
from gabarites.runs.recording import Agent, some_of, usual_size

DEGREE = math.pi / 180
_FULL_TURN = 2 * math.pi + 0.1  # with room for rounding
_LEAST_TRAVEL = 5  # metres: less, such as a shove or a change of lane, proves nothing
_SIDEWAYS = 30 * DEGREE  # between the nose, or the tail, and the travel
_FASTEST_REVERSE = 12  # metres a second
# A misfit is 0 if all travel is along the noses, and 1 if all is sideways.
_FITS = 0.35
_NOISE = 0.02  # a reading must gain more than this
_CLEARLY = 3  # and divide the misfit by this
_SKID = (0.1 * DEGREE, 45 * DEGREE)  # a drifting car turns by more in a metre, and by less in a leg
_MOST_SIDEWAYS = (0.25, 0.55)  # of all travel: by agents that begin under way, or that begin at rest
_OBLONG = 1.3  # length over width: a squarer agent may well move sideways

_SHORTEST_LEG = 1.0  # metres: a parked car's jitter stays below this
_LONGEST_STRIDE = 4096  # samples
_FASTEST = 150  # metres a second
_SUDDEN = 4  # a step that is this many times as fast as those beside it is a jump
_MOST_LEGS = 20_000


class Convention(NamedTuple):
    """A way to log headings: its unit in radians, its sense, and its zero in quarter turns from +x."""

    unit: float = 1.0
    sense: int = 1
    zero: int = 0

    def radians(self, headings: Floats) -> Floats:
        """Return logged headings as radians anticlockwise from +x."""
        return headings * (self.sense * self.unit) + self.zero * math.pi / 2

    def words(self, axes: Sequence[str] = ("+x", "+y", "-x", "-y")) -> str:
        """Return its description, given the names of the axes at each quarter turn."""
        unit = "radians" if self.unit == 1 else "degrees"
        return f"{unit} {'anticlockwise' if self.sense > 0 else 'clockwise'} from {axes[self.zero]}"


COMPASS = Convention(DEGREE, -1, 1)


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


class Travel(NamedTuple):
    """Legs of travel in plan, with the headings that were logged at both ends of each."""

    legs: Legs
    before: Floats
    after: Floats

    def slips(self, convention: Convention) -> Floats:
        """Return the angle from the nose to the travel, halfway along each leg."""
        before, after = convention.radians(self.before), convention.radians(self.after)
        courses = np.arctan2(self.legs.moves[:, 1], self.legs.moves[:, 0])
        return _wrapped(courses - before - _wrapped(after - before) / 2)

    def misfit(self, convention: Convention) -> float:
        """Return how far the travel is from the noses, from 0 to 1. Slow reversing fits almost as well."""
        slips = self.slips(convention)
        misfits = np.minimum((np.sin(slips) / math.sin(_SIDEWAYS)) ** 2, 1)
        reversing = np.where(self.legs.speeds > _FASTEST_REVERSE, 1, _NOISE / 2)
        return self.legs.mean(np.maximum(misfits, (np.cos(slips) < 0) * reversing))

    def follows_small_turns(self, convention: Convention) -> bool:
        """Return whether headings that are tiny as degrees explain the travel, as no constant would.

        Otherwise the radians of a car that skids along a straight road would pass for degrees.
        """
        errors = [np.abs(np.sin(self.slips(each))) for each in (convention, convention._replace(unit=0))]
        weights = np.abs(self.before + self.after) * self.legs.weights
        return bool(weights[errors[0] < errors[1] / 2].sum() > weights.sum() / 2)


def judged_convention(
    title: str, stated: Convention, headings: Floats, firsts: Ints, travel: Travel
) -> Convention:
    """Return the stated convention, unless the agents clearly travel along their noses in another."""
    is_large = np.abs(headings) > _FULL_TURN
    # Radians that were never wrapped grow large too, but they start small and change little at a time.
    are_degrees = bool(
        is_large[firsts[:-1]].any() or (np.abs(travel.after - travel.before) > _FULL_TURN).any()
    )
    if are_degrees and stated.unit == 1:
        in_degrees = stated._replace(unit=DEGREE)
        if travel.misfit(in_degrees) <= travel.misfit(stated) + _NOISE:
            stated = in_degrees
    others = [Convention(*each) for each in product((1.0, DEGREE), (1, -1), range(4))]
    if stated.unit == 1 and not is_large.any():
        others = [each for each in others if each.unit == 1 or travel.follows_small_turns(each)]
    fitting = better_conventions(stated, others, travel)
    if not fitting:
        return stated
    best, *rivals = [each for each in fitting if each.unit == stated.unit] or fitting
    some = np.nan_to_num(np.append(headings[firsts[:-1]], headings[firsts[1:] - 1]))
    for rival in rivals:
        if np.abs(np.sin(rival.radians(some) - best.radians(some))).max() > math.sin(_SIDEWAYS / 2):
            raise GabaritesError(
                f"its agents do not travel along their headings if {title} is {stated.words()};"
                f" it could be {best.words()} or {rival.words()}, so log it as stated"
            )
    return best


def better_conventions(stated: Convention, others: Sequence[Convention], travel: Travel) -> list[Convention]:
    """Return the best convention and its equals, if they fit clearly better than the stated one."""
    misfit = travel.misfit(stated)
    if travel.legs.weights.sum() < _LEAST_TRAVEL or misfit < _NOISE:
        return []
    misfits = {each: travel.misfit(each) for each in others}
    least = min(misfits.values())
    if least > min(_FITS, misfit / _CLEARLY, misfit - _NOISE):
        return []
    # Rounding keeps equals in their order, from the plainest.
    ranked = sorted(others, key=lambda each: round(misfits[each], 6))
    return [each for each in ranked if misfits[each] <= 1.2 * least + _NOISE / 10]


def check_travel(convention: Convention, travel: Travel, agents: list[Agent], is_forced: bool) -> list[str]:
    """Return a warning about vehicles that travel sideways from the start. Refuse if much travel is theirs.

    A car that drifts is turning, and one that is knocked aside was not going sideways before.
    """
    legs = travel.legs
    slips = travel.slips(convention)
    turns = _wrapped(convention.radians(travel.after) - convention.radians(travel.before))
    lengths = np.linalg.norm(legs.moves, axis=1)
    is_skid = (np.abs(turns) > _SKID[0] * lengths) & (np.abs(turns) < _SKID[1])
    is_off = np.abs(np.sin(slips)) > math.sin(_SIDEWAYS)
    is_off &= np.abs(np.sin(slips + turns / 2)) > math.sin(_SIDEWAYS / 3)  # a waypoint faces the next one
    # Travel that darts about says nothing of the way that an agent faces.
    ways = legs.moves / lengths[:, None]
    is_bend = (np.diff(legs.agents) == 0) & (np.vecdot(ways[:-1], ways[1:]) < math.cos(_SIDEWAYS))
    is_off[:-1] &= ~is_bend
    is_off[1:] &= ~is_bend
    travelled = np.bincount(legs.agents, legs.weights, len(agents))
    sideways = np.bincount(legs.agents, legs.weights * (is_off & ~is_skid), len(agents))
    is_crooked = (sideways > 0.4 * travelled) & (sideways > _LEAST_TRAVEL)
    is_early = np.arange(len(slips)) < legs.agents.searchsorted(legs.agents) + 2
    is_crooked &= np.bincount(legs.agents, is_early & is_off, len(agents)) > 0
    crooked = [number for number in np.flatnonzero(is_crooked) if _is_oblong(agents[number])]
    if not crooked:
        return []
    names = some_of(agents[number].id for number in crooked)
    problem = f"the headings of {names} lie across the way that they travel"
    # One that was at rest may have been hit, but then the other has gone at least as far.
    was_under_way = np.isin(crooked, legs.agents[legs.is_first])
    if (
        travelled[crooked] @ (1 / np.where(was_under_way, *_MOST_SIDEWAYS)) > travelled.sum()
        and not is_forced
    ):
        raise GabaritesError(
            f"{problem}, in any usual convention; log the way that each faces,"
            " or give --frame if they do move sideways"
        )
    return [problem]


def _is_oblong(agent: Agent) -> bool:
    is_logged = agent.size.length > 0 and agent.size.width > 0
    length, width, _ = agent.size if is_logged else usual_size(agent.vehicle_class or agent.type)
    return length > _OBLONG * width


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


def _wrapped(angles: Floats) -> Floats:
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
        reversals = np.cumsum(np.abs(_wrapped(np.diff(angles, prepend=angles[0]))) > 0.75 * np.pi)
        latest = legs.starts[low:high].searchsorted(np.arange(first, last), "right") - 1
        courses[first:last] = (angles + np.pi * reversals)[np.maximum(latest, 0)]
    return courses
