"""Closes the holes through a snug fit: needles that pass through join the approaches, until none does."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from gabarites.fitting.measure.approaches import Approaches, mixed
from gabarites.fitting.piece_table import PieceTable
from gabarites.fitting.search.cells import tidied
from gabarites.fitting.search.descent import Goal, Schedule, contact_loss
from gabarites.fitting.search.mirrored_sets import Layout
from gabarites.fitting.search.resting import level
from gabarites.fitting.search.training import Training, plugs

_PLUGS = 1500
_PLUGGING, _PLUG_WEIGHTS = Schedule(200, 32, 0.001, 0.00005), [0.3 * 2.1**attempt for attempt in range(6)]
# Needles that are left then move the pieces beside them, with no regard to the error.
_NUDGING, _MOST_NUDGES = Schedule(60, 24, 0.0002, 0.0002), 8
_WORTH_IT = 1.4  # times the error: a lone capsule would swell far past the mesh to reach its corners


class Plugger(NamedTuple):
    training: Training
    ends: Sequence[int]  # that must rest on the floor
    table_of: Callable[[Layout], PieceTable]
    descended: Callable[[Goal, Layout, Schedule], Layout]

    def plugged(self, layout: Layout, random: np.random.Generator) -> tuple[Layout, list[Approaches]]:
        """Also the needles that passed through before each attempt, and after the last."""
        goal, unseen = self.training.goal, self.training.unseen
        layout, needles = self._rested(layout, [])
        for weight in _PLUG_WEIGHTS:
            if not len(needles[-1].rows):
                return layout, needles
            approaches = mixed(random, [goal.approaches, *_plugs_for(needles, weight, random)])
            layout = self.descended(goal._replace(approaches=approaches), layout, _PLUGGING)
            layout, needles = self._rested(layout, needles)
        nudged, left = layout, needles
        for _ in range(_MOST_NUDGES):
            if len(left[-1].rows):
                alone = goal._replace(approaches=mixed(random, _plugs_for(left, 1, random)), points_a_step=0)
                nudged, left = self._rested(self.descended(alone, nudged, _NUDGING), left)
        before, after = (contact_loss(self.table_of(each), unseen) for each in (layout, nudged))
        return (layout, needles) if len(left[-1].rows) or after > _WORTH_IT * before else (nudged, left)

    def _rested(self, layout: Layout, needles: list[Approaches]) -> tuple[Layout, list[Approaches]]:
        layout = tuple(map(tidied, level(layout, self.training.floor, self.ends)))
        return layout, [*needles, self.training.holes(self.table_of(layout), needles[0] if needles else None)]


def _plugs_for(needles: list[Approaches], weight: float, random: np.random.Generator) -> list[Approaches]:
    count = _PLUGS // len(needles)
    return [plugs(each.picked(random.integers(len(each.rows), size=count)), weight) for each in needles]
