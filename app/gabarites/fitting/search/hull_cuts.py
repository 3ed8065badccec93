"""Cuts a mesh into cells, as a person would: a body, a cabin and the axles, and then what else helps most.

Each cell stands for the hull of what lies in it. The hulls are judged as they are, before any descent.
"""

import itertools
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from gabarites.collision.threads import side_by_side
from gabarites.fitting.approaches import outermost
from gabarites.fitting.search.clearance import FEWEST_TO_KEEP_CLEAR
from gabarites.fitting.search.hull_cells import hull_member, points_in
from gabarites.fitting.search.layouts import EVERYWHERE, Layout, Member, Symmetry, count_of, pieces_in
from gabarites.fitting.search.training import Training
from gabarites.geometry.pieces import core_of
from gabarites.kernels.types import Floats

_POINT_SPACING = 1 / 64
_PLACES = np.linspace(0.12, 0.88, 7)  # of the cuts that are tried, as shares of a hull
_NUDGES = np.array([-0.045, 0, 0.045])  # that are then tried about the best
_MIDDLE_WIDTHS = (0.55, 0.8)  # of a slab between a mirrored pair, as shares of the hull
_LONGEST_HALVED = 0.6  # a longer hull would gain only vertices by a cut down its middle
# Cuts of one hull are judged on this many approaches, and the best of each hull on this many.
_ROUGHLY = 900
_CLOSELY = 2000

_WHEEL_PER_FOOT = 1.1  # a wheel's radius, over the length of it that is near the floor
_LEAST_WHEEL = 0.03
_UNDERSIDE_SLICE = 1 / 40
_HIGHEST_UNDERSIDE = 0.1

Cut = tuple[Member, ...]  # what one member is cut into


class _Guess(NamedTuple):
    layout: Layout
    spare_axles: Cut | None  # the middle ones that it lacks, or None if its wheels are still part of its body


class HullCutter:
    """Finds the best cells for each count of hulls. `judge` gives a layout's loss over so many approaches."""

    def __init__(self, training: Training, most_vertices: int, judge: Callable[[Layout, int], float]) -> None:
        self._training = training
        self._most_vertices = most_vertices
        self._judge = judge
        self._points = training.flanks.trimmed(outermost(training.points, _POINT_SPACING))
        self._whole = Symmetry.ACROSS if training.symmetric else Symmetry.FREE
        self._axles = self._axle_hulls()
        self._best_cuts: dict[bytes, list[Cut]] = {}  # by cell: which cut is best hardly depends on the rest

    def layouts(self) -> Iterator[Layout]:
        """Yield a layout for each count in turn, which adds one hull or two to a smaller one."""
        last_two = [_Guess(self._members([(self._whole, EVERYWHERE)]), None)]
        for count in itertools.count(2):
            yield last_two[-1].layout
            guesses = [guess for parent in last_two for guess in self._grown(parent, count)]
            losses = side_by_side(lambda guess: self._judge(guess.layout, _CLOSELY), guesses)
            last_two = [last_two[-1], guesses[np.argmin(losses)] if guesses else last_two[-1]]

    def _grown(self, parent: _Guess, count: int) -> Iterator[_Guess]:
        """Yield the ways to bring a layout up to this count: by its end axles, a further axle, or a cut."""
        layout, spare = parent
        room = count - count_of(layout)
        if spare is None and self._axles:
            rear, *middle, front = self._axles
            if room > 1:
                yield _Guess((*self._lifted(layout), rear, front), tuple(middle))
            if count >= FEWEST_TO_KEEP_CLEAR:
                return
        if spare:
            for row, axle in enumerate(spare):
                yield _Guess((*layout, axle), spare[:row] + spare[row + 1 :])
        for each in self._with_one_cut(layout, room):
            yield _Guess(each, spare)

    def _with_one_cut(self, layout: Layout, room: int) -> Iterator[Layout]:
        """Yield the layout with each member in turn cut in its best ways that add this many hulls."""
        for row, member in enumerate(layout):
            others = layout[:row] + layout[row + 1 :]
            key = member.cell.tobytes()
            if key not in self._best_cuts:
                self._best_cuts[key] = self._cuts_of(member, others)
            for cut in self._best_cuts[key]:
                if count_of(cut) - pieces_in(member.symmetry) in range(max(room - 1, 1), room + 1):
                    yield others + cut

    def _cuts_of(self, member: Member, others: Layout) -> list[Cut]:
        """Return a member's best cut across its height or length, and its best across its width."""

        def best(ways: list[tuple[int, float]]) -> tuple[tuple[int, float], Cut]:
            def tried(way: tuple[int, float]) -> tuple[float, Cut]:
                cut = self._members(_halves(member, *way))
                return (self._judge(others + cut, _ROUGHLY) if cut else np.inf), cut

            results = side_by_side(tried, ways)
            winner = int(np.argmin([loss for loss, _ in results]))
            return ways[winner], results[winner][1]

        is_across = member.symmetry is Symmetry.ACROSS
        (axis, share), _ = best(list(itertools.product((1, 2) if is_across else (0, 1, 2), _PLACES)))
        cuts = [best([(axis, share + nudge) for nudge in _NUDGES])[1]]
        if is_across:
            cuts.append(best([(0, width) for width in _MIDDLE_WIDTHS])[1])
            if np.ptp(core_of(member.piece)[0][:, 2]) < _LONGEST_HALVED:
                cuts.append(self._members(_halves(member, 0, 0.0)))
        return [cut for cut in cuts if cut]

    def _members(self, cells: list[tuple[Symmetry, Floats]]) -> Cut:
        """Return the hull of each cell, or none at all if one of the cells is empty."""
        members = []
        for symmetry, cell in cells:
            inside = points_in(cell, self._points, _POINT_SPACING)
            if not len(inside):
                return ()
            members.append(hull_member(symmetry, cell, inside, self._most_vertices))
        return tuple(members)

    def _underside(self) -> float:
        """Return the Y of the body's underside: the median, along the mesh, of its lowest point."""
        training = self._training
        _, slices = np.unique(self._points[:, 2] // _UNDERSIDE_SLICE, return_inverse=True)
        lowest = np.full(slices.max() + 1, np.inf)
        np.minimum.at(lowest, slices, self._points[:, 1])
        return min(float(np.median(lowest)), training.floor + _HIGHEST_UNDERSIDE)

    def _axle_hulls(self) -> Cut:
        """Return a hull for each foot, of the wheels from the floor up to their hubs, or into the body."""
        cells = []
        for foot in self._training.feet:
            radius = max(_WHEEL_PER_FOOT * np.ptp(foot[:, 2]), _LEAST_WHEEL)
            middle = (foot[0, 2] + foot[-1, 2]) / 2
            top = max(self._training.floor + radius, self._underside() + _POINT_SPACING)
            cells.append((self._whole, np.array([(-1, -1, middle - radius), (1, top, middle + radius)])))
        return self._members(cells)

    def _lifted(self, layout: Layout) -> Layout:
        """Return a layout with its cells cut off at the underside, which leaves the wheels out."""
        bottom = (-1, self._underside(), -1)
        cells = [(each.symmetry, np.maximum(each.cell, bottom)) for each in layout]
        return self._members([(symmetry, cell) for symmetry, cell in cells if cell[1, 1] > bottom[1]])


def _halves(member: Member, axis: int, share: float) -> list[tuple[Symmetry, Floats]]:
    """Cut a member's cell at a share of its hull along an axis, and return each half with its symmetry.

    Across the mirror plane, that leaves a mirrored pair, and a slab between them unless the share is 0.
    """
    symmetry, piece, cell = member
    places = core_of(piece)[0][:, axis]
    lower, upper = np.array([cell, cell])
    if axis == 0 and symmetry is Symmetry.ACROSS:
        half_width = share * places.max()
        upper[0, 0] = half_width
        lower[:, 0] = -half_width, half_width
        return [(Symmetry.PAIR, upper), (symmetry, lower)] if share else [(Symmetry.PAIR, upper)]
    lower[1, axis] = upper[0, axis] = places.min() + share * np.ptp(places)
    return [(symmetry, lower), (symmetry, upper)]
