"""Searches for the best layout of each count of pieces, by tournaments among random guesses.

In each round the guesses descend a little and are judged, and the best few go on. The winner is then
finished: an enclosing fit is made to hold every triangle, and a snug fit has its holes plugged.
"""

import itertools
from collections.abc import Callable, Iterator, Sequence
from enum import IntFlag, auto
from functools import partial
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from gabarites.collision.threads import side_by_side
from gabarites.fitting.approaches import Approaches, outermost
from gabarites.fitting.piece_table import PieceTable, distances_outside, table_of
from gabarites.fitting.recipe import Recipe
from gabarites.fitting.search.clearance import FEWEST_TO_KEEP_CLEAR
from gabarites.fitting.search.cover import growth_to_cover
from gabarites.fitting.search.descent import Objective, Schedule, contact_loss, descend, loss
from gabarites.fitting.search.ground_contact import ends_on_the_floor, floats, foot_member, set_down
from gabarites.fitting.search.hole_plugging import HolePlugger
from gabarites.fitting.search.hull_cells import clipped, enclosing_hull
from gabarites.fitting.search.hull_cuts import HullCutter
from gabarites.fitting.search.layouts import (
    Layout,
    Member,
    Symmetry,
    layout_of,
    layout_order,
    levelled,
    pieces_in,
    pieces_of,
    tilts_in,
)
from gabarites.fitting.search.proposals import POINT_SPACING, Proposer
from gabarites.fitting.search.training import Training
from gabarites.fitting.single_capsule import classic_capsule, longest_axis
from gabarites.fitting.snags import snag_of_table
from gabarites.fitting.unit_mesh import UnitMesh
from gabarites.geometry.pieces import Box, Capsule, Hull, Piece, grown, moved

_PRICE_OF_A_TILT = 0.02  # a box must take this share off the loss, to be tilted
_PRICE_OF_FLOATING = 0.5  # and likewise a layout, to leave an end off the floor
_PRICE_OF_SCRAPING = 0.6  # and to come near the ground away from its feet
_PRICE_OF_CATCHING = 0.06, 0.3  # and to catch at all, and by the share of passes: about what the cure costs
_CLOSELY = 1000  # approaches. Layouts that are judged on fewer are too rough to be tried for snags


class Result(NamedTuple):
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
    schedule: Schedule
    judged_on: int  # approaches
    stiffness: float = 0.0  # of an enclosing fit's points: soft at first, so that pieces can trade places


_ROUNDS = (
    _Round(54, Schedule(180, 16, 0.008, 0.001), judged_on=1000, stiffness=1.0),
    _Round(4, Schedule(250, 32, 0.006, 0.0008), judged_on=3000, stiffness=5.0),
    _Round(2, Schedule(450, 64, 0.003, 0.0002), judged_on=3000, stiffness=25.0),
)
# Snug mixed pieces start from better guesses, and gain little from long descents.
_MIXED_ROUNDS = (
    _Round(36, Schedule(100, 16, 0.007, 0.001), judged_on=500),
    _Round(4, Schedule(130, 32, 0.006, 0.0008), judged_on=1500),
    _Round(2, Schedule(300, 32, 0.003, 0.0002), judged_on=3000),
)
_TOO_SHORT = 0.2  # the weight against a cut that leaves no hull long enough to own a flank
_HULL_DESCENT = Schedule(500, 64, 0.003, 0.0001)

# The usual count, and twice that, are worth more tournaments, among changes of the winner.
_USUAL_COUNT = 8
_REMATCHES = 3
_CHALLENGERS = 18
_REMATCHES_JUDGED_ON = 6000
_FINAL_ROUNDS = (
    _Round(4, Schedule(400, 32, 0.002, 0.0002), judged_on=8000),
    _Round(3, Schedule(300, 64, 0.001, 0.00005), judged_on=1000),
)

# The descents that tighten an enclosing fit, each with its stiffness; and the points that each takes in.
_TIGHTENING = (Schedule(100, 32, 0.001, 0.0003), 25.0), (Schedule(100, 32, 0.0004, 0.0001), 100.0)
_TIGHTENING_POINTS = 600

# Pieces that still catch, as when an owner is widest at two heights, go further in by these in turn.
_FURTHER_IN = (0.0, 0.003, 0.01, 0.024)
_SETTING_IN = Schedule(400, 32, 0.0015, 0.0001)


class Search:
    """Searches for fits of one mesh.

    Pieces go in and come out in the unit mesh's frame. Layouts are centred on its mirror plane.
    """

    def __init__(self, mesh: UnitMesh, recipe: Recipe, locked: Sequence[Piece] = ()) -> None:
        self._mesh = mesh
        self._recipe = recipe
        self._enclose = recipe.encloses
        self._shapes = recipe.shapes
        self._rounds = _MIXED_ROUNDS if recipe.shapes == "mixed" and not recipe.encloses else _ROUNDS
        self._random = np.random.default_rng(2)
        has_hulls = any(isinstance(piece, Hull) for piece in locked)
        self._training = Training(mesh, recipe._replace(shapes="hull") if has_hulls else recipe)
        self._locked = tuple(Member(Symmetry.LOCKED, piece) for piece in self._centred(locked))
        # The ends that must rest on the floor. Locked pieces may be what it stands on.
        self._ends = [] if locked else ends_on_the_floor(self._training.points, self._training.floor)
        self._locked_snag = self._snag(self._table(())) if locked else 0.0

    def best_layouts(self) -> Iterator[list[Layout]]:
        """Yield, for each count of pieces in turn, the few layouts that are worth finishing."""
        layouts = self._cut_layouts() if self._shapes == "hull" else self._guessed_layouts()
        for count in itertools.count(1):
            if count == FEWEST_TO_KEEP_CLEAR:
                self._training.keep_clear(self._random)
            yield next(layouts)

    def _cut_layouts(self) -> Iterator[list[Layout]]:
        """Yield the hulls for each count. Enclosing ones are set by their cells, so they do not descend."""
        training = self._training

        def judge(layout: Layout, approaches: int) -> float:
            table = training.flanks.tucked(self._table(layout))
            return loss(training.objective, table, approaches) + _TOO_SHORT * training.flanks.overreach(table)

        for layout in HullCutter(training, self._recipe.hull_vertices, judge).layouts():
            yield [layout if self._enclose else self._descended(training.objective, layout, _HULL_DESCENT)]

    def _guessed_layouts(self) -> Iterator[list[Layout]]:
        """Yield the capsules and boxes for each count: the winners among changes of the smaller ones."""
        proposer = self._proposer()
        rounds = self._rounds
        finalists = [self._tournament(self._lone_guesses(), rounds)]
        yield finalists[0][:1]
        for count in itertools.count(2):
            # The last two winners most often: one piece more, or one mirrored pair more.
            last_winners = [winner for winner, *_ in finalists[-2:]]
            parents = [*itertools.chain(*finalists[-3:]), *last_winners * 2]
            # Few pieces can be laid out in few ways, so they need fewer guesses.
            guess_count = rounds[0].entrants * min(count, _USUAL_COUNT) // 12
            guesses = [proposer.propose(parents, count) for _ in range(guess_count)]
            if FEWEST_TO_KEEP_CLEAR <= count < _USUAL_COUNT and self._training.feet:
                # Layouts that may scrape make the better parents, so only what is yielded is lifted.
                finalists.append(self._tournament(guesses, rounds, may_scrape=True))
                guesses = [*finalists[-1], *self._with_feet(*last_winners)]
                lifting = rounds[1]._replace(entrants=len(guesses)), rounds[2]
                yield self._tournament(guesses, lifting)[:2]
                continue
            if count >= FEWEST_TO_KEEP_CLEAR:
                guesses = self._with_feet(*last_winners) + guesses
            best = self._tournament(guesses, rounds)
            is_worth_more = count % _USUAL_COUNT == 0 and not self._enclose
            if is_worth_more:
                best = self._after_rematches(best, partial(proposer.propose, count=count))
            finalists.append(best)
            yield best if is_worth_more else best[:1]

    def polished(self, pieces: Sequence[Piece]) -> list[Piece]:
        """Return the same pieces, in the same order, descended to the nearest fit and finished."""
        centred = self._centred(pieces)
        layout = layout_of(centred)
        if len(pieces) + len(self._locked) >= FEWEST_TO_KEEP_CLEAR:
            self._training.keep_clear(self._random)
        (fit,) = self.finished(self._tournament([layout], _ROUNDS[1:]))
        return [fit.pieces[place] for place in np.argsort(layout_order(centred))]

    def finished(self, layouts: list[Layout]) -> list[Result]:
        """Grow each layout around every triangle, for an enclosing fit, or else plug its holes."""
        if self._enclose:
            done = [(self._covering(layout), False) for layout in layouts]
        else:
            done = self._all_plugged(layouts)
        return [
            Result([moved(piece, np.eye(3), self._training.shift) for piece in pieces_of(layout)], has_holes)
            for layout, has_holes in done
        ]

    def error(self, pieces: Sequence[Piece]) -> float:
        """Return the pieces' contact error on approaches that the descent does not see."""
        table = table_of([*self._centred(pieces), *pieces_of(self._locked)])
        return contact_loss(table, self._training.unseen)

    def snag(self, pieces: Sequence[Piece]) -> float:
        """Return the share of passes in which the pieces catch, or 0 unless both flanks are to be smooth."""
        return self._snag(table_of([*self._centred(pieces), *pieces_of(self._locked)]))

    def faults(self, fit: Result) -> Faults:
        """Return what is wrong with a fit. How it stands counts only from the count that must keep clear."""
        training = self._training
        clearance = training.objective.clearance
        faults = Faults.HOLES if fit.has_holes else Faults(0)
        if self._locked or not len(clearance.places):
            return faults
        pieces = self._centred(fit.pieces)
        if clearance.is_scraped_by(table_of(pieces)):
            faults |= Faults.SCRAPES
        if floats(pieces, training.floor, self._ends):
            faults |= Faults.FLOATS
        return faults

    def _proposer(self) -> Proposer:
        training = self._training
        points = training.flanks.trimmed(outermost(training.points, POINT_SPACING))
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

    def _after_rematches(self, best: list[Layout], propose: Callable[[list[Layout]], Layout]) -> list[Layout]:
        """Return the best layouts after changes of the best two have challenged them, again and again."""
        judged = partial(self._judged, self._training.objective, _REMATCHES_JUDGED_ON)
        ranking = sorted(side_by_side(judged, best), key=attrgetter("loss"))
        for _ in range(_REMATCHES):
            leaders = [each.layout for each in ranking[:2]]
            guesses = [propose(leaders) for _ in range(_CHALLENGERS)]
            winners = self._tournament(guesses, self._rounds)[:2]
            ranking += side_by_side(judged, winners)
            ranking.sort(key=attrgetter("loss"))
        # Plugging and setting down cost some layouts more than others, so these are judged after it.
        plugged = self._all_plugged([each.layout for each in ranking[: _FINAL_ROUNDS[0].entrants]])
        return self._tournament([layout for layout, _ in plugged], _FINAL_ROUNDS)

    def _centred(self, pieces: Sequence[Piece]) -> list[Piece]:
        return [moved(piece, np.eye(3), -self._training.shift) for piece in pieces]

    def _lone_guesses(self) -> list[Layout]:
        """Return a layout of one piece for each kind of piece that is allowed."""
        size = self._training.size
        middle = Symmetry.MIDDLE if self._training.symmetric else Symmetry.FREE
        across = Symmetry.ACROSS if self._training.symmetric else Symmetry.FREE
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
        whole = levelled(layout) + self._locked
        is_lone_capsule = len(whole) == 1 and isinstance(whole[0].piece, Capsule)
        if is_lone_capsule and whole[0].symmetry is not Symmetry.ACROSS:
            objective = objective._replace(axis=longest_axis(self._training.size))
        return levelled(descend(objective, whole, schedule, first)[: len(layout)])

    def _tournament(
        self, layouts: list[Layout], rounds: Sequence[_Round], may_scrape: bool = False
    ) -> list[Layout]:
        """Return the layouts of the last round, the best first, and then the best that did not reach it."""
        for stage in rounds:
            eliminated = layouts[stage.entrants :]
            objective = self._training.scraping_objective if may_scrape else self._training.objective
            if self._enclose:
                objective = objective._replace(stiffness=stage.stiffness)
            first = int(self._random.integers(len(objective.approaches.rows)))
            results = side_by_side(partial(self._played, objective, stage, first), layouts[: stage.entrants])
            layouts = [judged.layout for judged in sorted(results, key=attrgetter("loss"))]
        return layouts + eliminated[:1]

    def _played(self, objective: Objective, stage: _Round, first: int, layout: Layout) -> _Judged:
        """Return a layout after one round's descent, with its loss."""
        layout = self._descended(objective, layout, stage.schedule, first)
        return self._judged(objective, stage.judged_on, layout)

    def _judged(self, objective: Objective, approaches: int, layout: Layout) -> _Judged:
        """Return a layout with its loss over this many approaches, once it is set down on the floor.

        A share is added to the loss for tilted boxes, for floating, for scraping and for catching.
        """
        price = _PRICE_OF_A_TILT * tilts_in(layout)
        floor = self._training.floor
        keeps_clear = len(objective.clearance.places) > 0
        rested = set_down(layout, floor, self._ends, objective.clearance) if keeps_clear else layout
        table = self._table(rested)
        if keeps_clear:
            price += _PRICE_OF_FLOATING * floats(pieces_of(rested), floor, self._ends)
            price += _PRICE_OF_SCRAPING * objective.clearance.is_scraped_by(table)
            if approaches >= _CLOSELY and (share := self._snag(table)):
                price += _PRICE_OF_CATCHING[0] + _PRICE_OF_CATCHING[1] * share
        return _Judged(loss(objective, table, approaches) * (1 + price), layout)

    def _snag(self, table: PieceTable) -> float:
        return snag_of_table(table).share if len(self._training.flanks.places) == 2 else 0.0

    def _all_plugged(self, layouts: list[Layout]) -> list[tuple[Layout, bool]]:
        """Return each layout smoothed, plugged and set down on the floor, and whether it has a hole left."""
        # Each has its own random numbers, so that the result does not depend on the threads.
        generators = self._random.spawn(len(layouts))
        results = side_by_side(lambda each: self._plugged(*each), list(zip(layouts, generators)))
        for _, holes in results:
            self._training.learn(self._random, holes[0])
        return [(layout, len(holes[-1].rows) > 0) for layout, holes in results]

    def _plugged(self, layout: Layout, random: np.random.Generator) -> tuple[Layout, list[Approaches]]:
        """Plug a layout and set it down. For as long as it then catches, set its pieces further in."""
        training = self._training
        floor = -float(self._mesh.size[1]) / 2  # the coarse copy's is a little off
        objective = training.objective
        for extra in (None, *_FURTHER_IN):
            if extra is not None:
                flanks = training.flanks._replace(inset=training.flanks.inset + extra)
                objective = objective._replace(flanks=flanks)
                layout = self._descended(objective, layout, _SETTING_IN)
            plugger = HolePlugger(training, objective, self._ends, self._table, self._descended)
            layout, holes = plugger.plugged(layout, random)
            rested = set_down(layout, floor, self._ends, objective.clearance)
            if self._snag(self._table(rested)) <= self._locked_snag:
                break
        return rested, holes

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
                    covering.append(
                        enclosing_hull(member.symmetry, member.cell, points, self._recipe.hull_vertices)
                    )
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
