"""The ladder of fits: the best found with 1, 2, 3... pieces, each grown from those below it."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from gabarites.collision.threads import side_by_side
from gabarites.fitting.measure.surface import outermost
from gabarites.fitting.piece_table import PieceTable, distances_outside, table_of
from gabarites.fitting.search.cells import clipped, enclosing_hull, hull_part
from gabarites.fitting.search.cover import growth_to_cover
from gabarites.fitting.search.descent import Goal, Schedule, contact_loss, descend, loss
from gabarites.fitting.search.mirrored_sets import (
    EVERYWHERE,
    Kind,
    Layout,
    Part,
    layout_of,
    pieces_in,
    pieces_of,
)
from gabarites.fitting.search.plugging import Plugger
from gabarites.fitting.search.proposals import POINT_SPACING, Proposer
from gabarites.fitting.search.resting import ends_on_the_floor, level
from gabarites.fitting.search.training import Training
from gabarites.fitting.single import classic_capsule, enclosing_capsule, longest_axis
from gabarites.fitting.unit_mesh import UnitMesh
from gabarites.geometry.pieces import Box, Capsule, Hull, Piece, grown, moved


class _Round(NamedTuple):
    entrants: int
    schedule: Schedule | None
    judged_on: int  # approaches
    stiffness: float = 0.0  # of an enclosing fit's points: soft at first, so that pieces can trade places


_ROUNDS = (
    _Round(36, Schedule(160, 8, 0.008, 0.001), 600, 1.0),
    _Round(4, Schedule(250, 16, 0.006, 0.0008), 1500, 5.0),
    _Round(1, Schedule(450, 32, 0.003, 0.0002), 1, 25.0),
)
# Snug mixed pieces start from better guesses, which long first steps would spoil.
_MIXED_ROUNDS = (_ROUNDS[0]._replace(schedule=Schedule(160, 8, 0.006, 0.001)), *_ROUNDS[1:])
# The recommended count, and twice that, are worth more tournaments, among changes of the winner.
_WORTH_MORE, _REMATCHES, _CHALLENGERS, _REMATCHES_JUDGED_ON = 8, 5, 22, 6000
_REMATCH = (*_MIXED_ROUNDS[:2], _ROUNDS[2]._replace(entrants=2))
_FINAL = (
    _Round(4, Schedule(400, 32, 0.002, 0.0002), 8000),
    _Round(2, Schedule(300, 64, 0.001, 0.00005), 1000),
)
_HULL_ROUNDS = (
    _Round(170, None, 600),
    _Round(12, Schedule(60, 24, 0.002, 0.0005), 2500),
    _Round(2, Schedule(300, 48, 0.0012, 0.0001), 4000),
)
_TIGHTENING = (Schedule(100, 32, 0.001, 0.0003), 25.0), (Schedule(100, 32, 0.0004, 0.0001), 100.0)
_TIGHTENING_POINTS = 600
# A further piece must take this share off the contact error; less may be luck.
_LEAST_GAIN = 0.005
# The depth maps cannot tell better from worse below this error, nor on a mesh thinner than this.
_GRAIN, _NEEDLE = 0.0022, 0.015


def ladder(mesh: UnitMesh, enclose: bool, shapes: str, locked: Sequence[Piece] = ()) -> Iterator[list[Piece]]:
    """The pieces for each count in turn, besides the locked. A count no truer than the last repeats it."""
    best, has_holes = list[Piece](), False
    if enclose and shapes in ("capsule", "box") and not locked:
        best = [
            enclosing_capsule(mesh.vertices)
            if shapes == "capsule"
            else Box(np.zeros(3), np.eye(3), mesh.size)
        ]
        yield best  # before any search: the default fit stops here, and compiles nothing
    search = Search(mesh, enclose, shapes, locked)
    layouts = search.best_layouts()
    lone = next(layouts)
    if not best:
        ((best, has_holes),) = search.finished(lone)
        yield best
    least = search.error(best) + has_holes  # so that any fit with none is truer
    while least > _GRAIN and np.median(mesh.size) > _NEEDLE:
        for pieces, has_holes in search.finished(next(layouts)):
            if (error := search.error(pieces) + has_holes) < least * (1 - _LEAST_GAIN):
                best, least = pieces, error
        yield best
    yield from itertools.repeat(best)


class Search:
    """Pieces go in and come out in the mesh's frame. Layouts are about its mirror plane."""

    def __init__(self, mesh: UnitMesh, enclose: bool, shapes: str, locked: Sequence[Piece] = ()) -> None:
        self._mesh, self._enclose, self._shapes = mesh, enclose, shapes
        self._random = np.random.default_rng(2)
        has_hulls = shapes == "hull" or any(isinstance(piece, Hull) for piece in locked)
        self._training = Training(mesh, enclose, "hull" if has_hulls else shapes)
        self._locked = tuple(Part(Kind.LOCKED, piece) for piece in self._centred(locked))

    def best_layouts(self) -> Iterator[list[Layout]]:
        """For each count in turn: the one or two that are worth finishing."""
        training = self._training
        points = outermost(training.points, POINT_SPACING)
        proposer = Proposer(self._random, self._shapes, points, training.size, training.symmetric)
        is_snug_mixed = self._shapes == "mixed" and not self._enclose
        rounds = _HULL_ROUNDS if self._shapes == "hull" else _MIXED_ROUNDS if is_snug_mixed else _ROUNDS
        finalists = [self._tournament(self._lone_guesses(), rounds)]
        yield finalists[0][:1]
        for count in itertools.count(2):
            # The last two winners most often: one piece more, or one mirrored pair more.
            parents = [*itertools.chain(*finalists[-3:]), *[winner for winner, *_ in finalists[-2:]] * 2]
            guesses = [
                proposer.propose(parents, count) for _ in range(rounds[0].entrants * min(count, 8) // 12)
            ]
            best = self._tournament(guesses, rounds)
            is_worth_more = count % _WORTH_MORE == 0 and not self._enclose
            if is_worth_more and self._shapes != "hull":
                best = self._after_rematches(best, partial(proposer.propose, count=count))
            finalists.append(best)
            yield best[: 1 + is_worth_more]

    def _after_rematches(self, best: list[Layout], propose: Callable[[list[Layout]], Layout]) -> list[Layout]:
        """Changes of the best few challenge them, again and again."""
        goal = self._training.goal
        standings = self._judged(goal, best, _REMATCHES_JUDGED_ON)
        for _ in range(_REMATCHES):
            guesses = [propose([layout for _, layout in standings[:2]]) for _ in range(_CHALLENGERS)]
            standings += self._judged(goal, self._tournament(guesses, _REMATCH)[:2], _REMATCHES_JUDGED_ON)
            standings.sort(key=itemgetter(0))
        # Plugging and setting down cost some layouts more than others, so these are judged after it.
        plugged = self._all_plugged([layout for _, layout in standings[: _FINAL[0].entrants]])
        return self._tournament([layout for layout, _ in plugged], _FINAL)

    def polished(self, pieces: Sequence[Piece]) -> list[Piece]:
        layout = layout_of(self._centred(pieces))
        ((finished, _),) = self.finished(self._tournament([layout], _ROUNDS[1:]))
        return finished

    def finished(self, layouts: list[Layout]) -> list[tuple[list[Piece], bool]]:
        """Around every triangle, for an enclosing fit; else plugged. And whether a hole is left even so."""
        done = (
            [(self._covering(each), False) for each in layouts]
            if self._enclose
            else self._all_plugged(layouts)
        )
        return [
            ([moved(piece, np.eye(3), self._training.shift) for piece in pieces_of(layout)], has_holes)
            for layout, has_holes in done
        ]

    def error(self, pieces: Sequence[Piece]) -> float:
        """On approaches that the descent does not see."""
        table = table_of([*self._centred(pieces), *pieces_of(self._locked)])
        return contact_loss(table, self._training.unseen)

    def _centred(self, pieces: Sequence[Piece]) -> list[Piece]:
        return [moved(piece, np.eye(3), -self._training.shift) for piece in pieces]

    def _lone_guesses(self) -> list[Layout]:
        size, symmetric = self._training.size, self._training.symmetric
        middle, across = (Kind.MIDDLE, Kind.ACROSS) if symmetric else (Kind.FREE, Kind.FREE)
        if self._shapes == "hull":
            return [(hull_part(across, EVERYWHERE, self._training.points),)]
        capsule = Part(across if longest_axis(size) == 0 else middle, classic_capsule(size))
        box = Part(middle, Box(np.zeros(3), np.eye(3), size))
        return [
            (part,) for name, part in (("capsule", capsule), ("box", box)) if self._shapes in (name, "mixed")
        ]

    def _table(self, layout: Layout) -> PieceTable:
        return table_of(pieces_of(layout + self._locked))

    def _descended(self, goal: Goal, layout: Layout, schedule: Schedule, first: int = 0) -> Layout:
        (kind, piece, _), *others = whole = layout + self._locked
        if not others and isinstance(piece, Capsule) and kind is not Kind.ACROSS:
            goal = goal._replace(axis=longest_axis(self._training.size))
        return descend(goal, whole, schedule, first)[: len(layout)]

    def _tournament(self, layouts: list[Layout], rounds: Sequence[_Round]) -> list[Layout]:
        """Many guesses descend a little, and the best few go on."""
        for entrants, schedule, judged_on, stiffness in rounds:
            goal, layouts, others = self._training.goal, layouts[:entrants], layouts[entrants:]
            goal = goal._replace(stiffness=stiffness) if self._enclose else goal
            first = int(self._random.integers(len(goal.approaches.rows)))
            if schedule and not (self._enclose and self._shapes == "hull"):
                layouts = side_by_side(
                    partial(self._descended, goal, schedule=schedule, first=first), layouts
                )
            layouts = [layout for _, layout in self._judged(goal, layouts, judged_on)]
        return layouts + others[:1]

    def _judged(self, goal: Goal, layouts: list[Layout], approaches: int) -> list[tuple[float, Layout]]:
        """With their losses, the least first."""
        losses = side_by_side(lambda layout: loss(goal, self._table(layout), approaches), layouts)
        return sorted(zip(losses, layouts), key=itemgetter(0))

    def _all_plugged(self, layouts: list[Layout]) -> list[tuple[Layout, bool]]:
        """Set down on the floor, and whether each has a hole left."""
        training, floor = self._training, -float(self._mesh.size[1]) / 2  # the coarse copy's is a little off
        # Locked pieces may be what it stands on.
        ends = [] if self._locked else ends_on_the_floor(training.points, training.floor)
        plugger = Plugger(training, ends, self._table, self._descended)
        # Each has its own random numbers, so that the result does not depend on the threads.
        results = side_by_side(
            lambda each: plugger.plugged(*each), list(zip(layouts, self._random.spawn(len(layouts))))
        )
        for _, needles in results:
            training.learn(self._random, needles[0])
        return [(level(layout, floor, ends), len(needles[-1].rows) > 0) for layout, needles in results]

    def _covering(self, layout: Layout) -> Layout:
        vertices, faces = self._mesh.vertices - self._training.shift, self._mesh.faces
        if self._shapes == "hull":
            folded = [vertices[faces], (vertices * (-1, 1, 1))[faces]][: 1 + self._training.symmetric]
            held = (np.concatenate([clipped(part.cell, each) for each in folded]) for part in layout)
            return tuple(
                enclosing_hull(part.kind, part.cell, points)
                for part, points in zip(layout, held)
                if len(points)
            )
        layout = self._tightened(layout)
        growth = iter(growth_to_cover(self._table(layout), vertices, faces))
        return tuple(
            part._replace(piece=grown(part.piece, max(itertools.islice(growth, pieces_in(part.kind)))))
            for part in layout
        )

    def _tightened(self, layout: Layout) -> Layout:
        """Takes in the fine points that are nearly or wholly outside, so that covering adds little."""
        goal, fine = self._training.goal, self._training.points
        for schedule, stiffness in _TIGHTENING:
            order = np.argsort(-distances_outside(self._table(layout), fine), kind="stable")
            points = np.vstack([goal.points, fine[order[:_TIGHTENING_POINTS]]])
            goal = goal._replace(points=points, points_a_step=len(points), stiffness=stiffness)
            layout = self._descended(goal, layout, schedule)
        return layout
