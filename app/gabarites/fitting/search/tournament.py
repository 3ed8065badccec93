"""Searches for the best layout of each count of pieces, by tournaments among random guesses.

In each round the guesses descend a little and are judged, and the best few go on. The winner is then
finished: an enclosing fit is made to hold every triangle, and a snug fit has its holes plugged.
"""

import itertools
from collections.abc import Callable, Iterator, Sequence
from enum import IntFlag, auto
from functools import partial
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np

from gabarites.collision.threads import side_by_side
from gabarites.fitting.approaches import outermost
from gabarites.fitting.piece_table import PieceTable, distances_outside, table_of
from gabarites.fitting.search.clearance import FEWEST_TO_KEEP_CLEAR
from gabarites.fitting.search.cover import growth_to_cover
from gabarites.fitting.search.descent import Objective, Schedule, contact_loss, descend, loss
from gabarites.fitting.search.ground_contact import ends_on_the_floor, floats, foot_member, set_down
from gabarites.fitting.search.hole_plugging import HolePlugger
from gabarites.fitting.search.hull_cells import clipped, enclosing_hull, hull_member
from gabarites.fitting.search.layouts import (
    EVERYWHERE,
    Layout,
    Member,
    Symmetry,
    layout_of,
    layout_order,
    pieces_in,
    pieces_of,
)
from gabarites.fitting.search.proposals import POINT_SPACING, Proposer
from gabarites.fitting.search.training import Training
from gabarites.fitting.single_capsule import classic_capsule, enclosing_capsule, longest_axis
from gabarites.fitting.unit_mesh import UnitMesh
from gabarites.geometry.pieces import Box, Capsule, Hull, Piece, grown, moved

# A further piece must take this share off the contact error; less may be luck.
_LEAST_GAIN = 0.005
# The depth maps cannot tell better from worse below this error, nor on a mesh thinner than this.
_LEAST_ERROR = 0.0022
_LEAST_THICKNESS = 0.015


class Fit(NamedTuple):
    """Finished pieces, and whether a needle can still pass right through them."""

    pieces: list[Piece]
    has_holes: bool


class Faults(IntFlag):
    """What may be wrong with a fit, from the least to the worst."""

    FLOATS = auto()
    SCRAPES = auto()
    HOLES = auto()


class _Judged(NamedTuple):
    loss: float
    layout: Layout


class _Round(NamedTuple):
    """One round of a tournament."""

    entrants: int
    schedule: Schedule | None  # with none, the entrants are only judged
    judged_on: int  # approaches
    stiffness: float = 0.0  # of an enclosing fit's points: soft at first, so that pieces can trade places


_ROUNDS = (
    _Round(36, Schedule(160, 8, 0.008, 0.001), judged_on=600, stiffness=1.0),
    _Round(4, Schedule(250, 16, 0.006, 0.0008), judged_on=1500, stiffness=5.0),
    _Round(1, Schedule(450, 32, 0.003, 0.0002), judged_on=1, stiffness=25.0),
)
# Snug mixed pieces start from better guesses, which long first steps would spoil.
_MIXED_ROUNDS = (_ROUNDS[0]._replace(schedule=Schedule(160, 8, 0.006, 0.001)), *_ROUNDS[1:])
_HULL_ROUNDS = (
    _Round(170, None, judged_on=600),
    _Round(12, Schedule(60, 24, 0.002, 0.0005), judged_on=2500),
    _Round(2, Schedule(300, 48, 0.0012, 0.0001), judged_on=4000),
)

# The recommended count, and twice that, are worth more tournaments, among changes of the winner.
RECOMMENDED_COUNT = 8
_REMATCHES = 5
_CHALLENGERS = 22
_REMATCHES_JUDGED_ON = 6000
_REMATCH_ROUNDS = (*_MIXED_ROUNDS[:2], _ROUNDS[2]._replace(entrants=2))
_FINAL_ROUNDS = (
    _Round(4, Schedule(400, 32, 0.002, 0.0002), judged_on=8000),
    _Round(2, Schedule(300, 64, 0.001, 0.00005), judged_on=1000),
)

# The descents that tighten an enclosing fit, each with its stiffness; and the points that each takes in.
_TIGHTENING = (Schedule(100, 32, 0.001, 0.0003), 25.0), (Schedule(100, 32, 0.0004, 0.0001), 100.0)
_TIGHTENING_POINTS = 600

_DECIMALS = 4  # of a length, that a search keeps of the pieces that it starts from


def _rounded(layout: Layout) -> Layout:
    """Return a layout without its last digits, which depend on how the mesh was saved."""
    members = []
    for member in layout:
        fields: list[Any] = [np.round(field, _DECIMALS) for field in member.piece]
        members.append(member._replace(piece=type(member.piece)(*fields)))
    return tuple(members)


class Search:
    """Searches for fits of one mesh.

    Pieces go in and come out in the unit mesh's frame. Layouts are centred on its mirror plane.
    """

    def __init__(self, mesh: UnitMesh, enclose: bool, shapes: str, locked: Sequence[Piece] = ()) -> None:
        self._mesh = mesh
        self._enclose = enclose
        self._shapes = shapes
        self._random = np.random.default_rng(2)
        has_hulls = shapes == "hull" or any(isinstance(piece, Hull) for piece in locked)
        self._training = Training(mesh, enclose, "hull" if has_hulls else shapes)
        self._locked = tuple(Member(Symmetry.LOCKED, piece) for piece in self._centred(locked))

    def best_layouts(self, clear_from: int) -> Iterator[list[Layout]]:
        """Yield, for each count of pieces in turn, the one or two layouts that are worth finishing.

        From the count `clear_from` up, they reach the ground only at the feet.
        """
        proposer = self._proposer()
        rounds = self._rounds()
        finalists = [self._tournament(self._lone_guesses(), rounds)]
        yield finalists[0][:1]
        for count in itertools.count(2):
            # The last two winners most often: one piece more, or one mirrored pair more.
            last_winners = [winner for winner, *_ in finalists[-2:]]
            parents = [*itertools.chain(*finalists[-3:]), *last_winners * 2]
            # Few pieces can be laid out in few ways, so they need fewer guesses.
            guess_count = rounds[0].entrants * min(count, RECOMMENDED_COUNT) // 12
            guesses = [proposer.propose(parents, count) for _ in range(guess_count)]
            if count == clear_from:
                self._training.keep_clear(self._random)
            if count >= clear_from:
                guesses = self._with_feet(*last_winners) + guesses
            best = self._tournament(guesses, rounds)
            is_worth_more = count % RECOMMENDED_COUNT == 0 and not self._enclose
            if is_worth_more and self._shapes != "hull":
                best = self._after_rematches(best, partial(proposer.propose, count=count))
            finalists.append(best)
            yield best[:2] if is_worth_more else best[:1]

    def lifted(self, rungs: Sequence[Sequence[Piece]], count: int) -> list[Piece]:
        """Return a fit that reaches the ground only at the feet, from the last three that need not."""
        self._training.keep_clear(self._random)
        two_fewer, one_fewer, layout = (_rounded(layout_of(self._centred(pieces))) for pieces in rungs)
        guesses = [layout, *self._with_feet(two_fewer, one_fewer)]
        if self._shapes != "hull":  # finished hulls have lost the cells that proposals divide
            proposer = self._proposer()
            guesses += [proposer.propose(guesses[:2], count) for _ in range(_CHALLENGERS)]
        fits = self.finished(self._tournament(guesses, _REMATCH_ROUNDS))
        return min(fits, key=lambda fit: (self.faults(fit), self.error(fit.pieces))).pieces

    def polished(self, pieces: Sequence[Piece]) -> list[Piece]:
        """Return the same pieces, in the same order, descended to the nearest fit and finished."""
        centred = self._centred(pieces)
        layout = layout_of(centred)
        if len(pieces) + len(self._locked) >= FEWEST_TO_KEEP_CLEAR:
            self._training.keep_clear(self._random)
        (fit,) = self.finished(self._tournament([layout], _ROUNDS[1:]))
        return [fit.pieces[place] for place in np.argsort(layout_order(centred))]

    def finished(self, layouts: list[Layout]) -> list[Fit]:
        """Grow each layout around every triangle, for an enclosing fit, or else plug its holes."""
        if self._enclose:
            done = [(self._covering(layout), False) for layout in layouts]
        else:
            done = self._all_plugged(layouts)
        return [
            Fit([moved(piece, np.eye(3), self._training.shift) for piece in pieces_of(layout)], has_holes)
            for layout, has_holes in done
        ]

    def error(self, pieces: Sequence[Piece]) -> float:
        """Return the pieces' contact error on approaches that the descent does not see."""
        table = table_of([*self._centred(pieces), *pieces_of(self._locked)])
        return contact_loss(table, self._training.unseen)

    def faults(self, fit: Fit) -> Faults:
        """Return what is wrong with a fit. How it stands counts only from the count that must keep clear."""
        training = self._training
        clearance = training.objective.clearance
        faults = Faults.HOLES if fit.has_holes else Faults(0)
        if self._locked or not len(clearance.places):
            return faults
        pieces = self._centred(fit.pieces)
        if clearance.is_scraped_by(table_of(pieces)):
            faults |= Faults.SCRAPES
        if floats(pieces, training.floor, ends_on_the_floor(training.points, training.floor)):
            faults |= Faults.FLOATS
        return faults

    def _proposer(self) -> Proposer:
        training = self._training
        points = outermost(training.points, POINT_SPACING)
        return Proposer(self._random, self._shapes, points, training.size, training.symmetric)

    def _with_feet(self, two_fewer: Layout, one_fewer: Layout) -> list[Layout]:
        """Return smaller layouts, made up to the count with a piece at the first foot, the last or both."""
        training = self._training
        if not training.feet:
            return []
        rear, front = (
            foot_member(training.feet[end], training.floor, self._shapes, training.symmetric)
            for end in (0, -1)
        )
        return [(*two_fewer, rear, front), (*one_fewer, rear), (*one_fewer, front)]

    def _rounds(self) -> Sequence[_Round]:
        if self._shapes == "hull":
            return _HULL_ROUNDS
        if self._shapes == "mixed" and not self._enclose:
            return _MIXED_ROUNDS
        return _ROUNDS

    def _after_rematches(self, best: list[Layout], propose: Callable[[list[Layout]], Layout]) -> list[Layout]:
        """Return the best layouts after changes of the best two have challenged them, again and again."""
        objective = self._training.objective
        ranking = self._judged(objective, best, _REMATCHES_JUDGED_ON)
        for _ in range(_REMATCHES):
            leaders = [judged.layout for judged in ranking[:2]]
            guesses = [propose(leaders) for _ in range(_CHALLENGERS)]
            winners = self._tournament(guesses, _REMATCH_ROUNDS)[:2]
            ranking += self._judged(objective, winners, _REMATCHES_JUDGED_ON)
            ranking.sort(key=attrgetter("loss"))
        # Plugging and setting down cost some layouts more than others, so these are judged after it.
        plugged = self._all_plugged([judged.layout for judged in ranking[: _FINAL_ROUNDS[0].entrants]])
        return self._tournament([layout for layout, _ in plugged], _FINAL_ROUNDS)

    def _centred(self, pieces: Sequence[Piece]) -> list[Piece]:
        return [moved(piece, np.eye(3), -self._training.shift) for piece in pieces]

    def _lone_guesses(self) -> list[Layout]:
        """Return a layout of one piece for each kind of piece that is allowed."""
        size = self._training.size
        middle = Symmetry.MIDDLE if self._training.symmetric else Symmetry.FREE
        across = Symmetry.ACROSS if self._training.symmetric else Symmetry.FREE
        if self._shapes == "hull":
            return [(hull_member(across, EVERYWHERE, self._training.points),)]
        members = {
            "capsule": Member(across if longest_axis(size) == 0 else middle, classic_capsule(size)),
            "box": Member(middle, Box(np.zeros(3), np.eye(3), size)),
        }
        return [(member,) for name, member in members.items() if self._shapes in (name, "mixed")]

    def _table(self, layout: Layout) -> PieceTable:
        """Return the table of a layout's pieces and the locked ones."""
        return table_of(pieces_of(layout + self._locked))

    def _descended(self, objective: Objective, layout: Layout, schedule: Schedule, first: int = 0) -> Layout:
        """Return a layout after a descent among the locked pieces, which starts at approach `first`."""
        whole = layout + self._locked
        is_lone_capsule = len(whole) == 1 and isinstance(whole[0].piece, Capsule)
        if is_lone_capsule and whole[0].symmetry is not Symmetry.ACROSS:
            objective = objective._replace(axis=longest_axis(self._training.size))
        return descend(objective, whole, schedule, first)[: len(layout)]

    def _tournament(self, layouts: list[Layout], rounds: Sequence[_Round]) -> list[Layout]:
        """Return the layouts of the last round, the best first, and then the best that did not reach it."""
        for entrants, schedule, judged_on, stiffness in rounds:
            eliminated = layouts[entrants:]
            layouts = layouts[:entrants]
            objective = self._training.objective
            if self._enclose:
                objective = objective._replace(stiffness=stiffness)
            first = int(self._random.integers(len(objective.approaches.rows)))
            # Enclosing hulls are set by their cells, so there is nothing to descend.
            if schedule and not (self._enclose and self._shapes == "hull"):
                descended = partial(self._descended, objective, schedule=schedule, first=first)
                layouts = side_by_side(descended, layouts)
            layouts = [judged.layout for judged in self._judged(objective, layouts, judged_on)]
        return layouts + eliminated[:1]

    def _judged(self, objective: Objective, layouts: list[Layout], approaches: int) -> list[_Judged]:
        """Return the layouts with their losses over this many approaches, the least first."""
        losses = side_by_side(lambda layout: loss(objective, self._table(layout), approaches), layouts)
        return sorted(map(_Judged, losses, layouts), key=attrgetter("loss"))

    def _all_plugged(self, layouts: list[Layout]) -> list[tuple[Layout, bool]]:
        """Return each layout plugged and set down on the floor, and whether it has a hole left."""
        training = self._training
        floor = -float(self._mesh.size[1]) / 2  # the coarse copy's is a little off
        # Locked pieces may be what it stands on.
        ends = [] if self._locked else ends_on_the_floor(training.points, training.floor)
        plugger = HolePlugger(training, ends, self._table, self._descended)
        # Each has its own random numbers, so that the result does not depend on the threads.
        generators = self._random.spawn(len(layouts))
        results = side_by_side(lambda each: plugger.plugged(*each), list(zip(layouts, generators)))
        clearance = training.objective.clearance
        finished = []
        for layout, holes in results:
            training.learn(self._random, holes[0])
            rested = set_down(layout, floor, ends, clearance)
            finished.append((rested, len(holes[-1].rows) > 0))
        return finished

    def _covering(self, layout: Layout) -> Layout:
        """Return a layout grown until it holds every triangle of the original mesh."""
        vertices = self._mesh.vertices - self._training.shift
        faces = self._mesh.faces
        covering = []
        if self._shapes == "hull":
            sides = [vertices[faces]]
            if self._training.symmetric:
                sides.append((vertices * (-1, 1, 1))[faces])
            for member in layout:
                points = np.concatenate([clipped(member.cell, triangles) for triangles in sides])
                if len(points):
                    covering.append(enclosing_hull(member.symmetry, member.cell, points))
            return tuple(covering)
        layout = self._tightened(layout)
        growths = iter(growth_to_cover(self._table(layout), vertices, faces))
        for member in layout:
            growth = max(itertools.islice(growths, pieces_in(member.symmetry)))  # a pair grows alike
            covering.append(member._replace(piece=grown(member.piece, growth)))
        return tuple(covering)

    def _tightened(self, layout: Layout) -> Layout:
        """Take in the fine points that are nearly or wholly outside, so that covering adds little."""
        objective = self._training.objective
        fine = self._training.points
        for schedule, stiffness in _TIGHTENING:
            order = np.argsort(-distances_outside(self._table(layout), fine), kind="stable")
            points = np.vstack([objective.points, fine[order[:_TIGHTENING_POINTS]]])
            objective = objective._replace(points=points, points_a_step=len(points), stiffness=stiffness)
            layout = self._descended(objective, layout, schedule)
        return layout


def ladder(
    mesh: UnitMesh,
    enclose: bool,
    shapes: str,
    locked: Sequence[Piece] = (),
    clear_from: int = RECOMMENDED_COUNT,
) -> Iterator[list[Piece]]:
    """Yield the pieces for each count in turn, besides the locked ones.

    A fit with lesser faults wins whatever its error. A count that is no better than the last repeats it.
    From the count `clear_from` up, snug pieces reach the ground only at the feet. The later that rule comes
    in, the better the layouts that it starts from.
    """
    first: Fit | None = None
    if enclose and shapes in ("capsule", "box") and not locked:
        is_capsule = shapes == "capsule"
        piece = enclosing_capsule(mesh.vertices) if is_capsule else Box(np.zeros(3), np.eye(3), mesh.size)
        first = Fit([piece], has_holes=False)
        yield first.pieces  # before any search: the default fit stops here, and compiles nothing
    search = Search(mesh, enclose, shapes, locked)
    layouts = search.best_layouts(clear_from)
    lone = next(layouts)
    if first is None:
        (first,) = search.finished(lone)
        yield first.pieces
    best = first
    can_be_judged = np.median(mesh.size) > _LEAST_THICKNESS
    while can_be_judged and (search.faults(best) or search.error(best.pieces) > _LEAST_ERROR):
        for fit in search.finished(next(layouts)):
            to_beat = search.faults(best), search.error(best.pieces) * (1 - _LEAST_GAIN)
            if (search.faults(fit), search.error(fit.pieces)) < to_beat:
                best = fit
        yield best.pieces
    yield from itertools.repeat(best.pieces)
