"""Closes the holes through a snug fit: needles that pass through join the approaches, until none does."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from gabarites.fitting.approaches import Approaches, shuffled_together
from gabarites.fitting.piece_table import PieceTable
from gabarites.fitting.search.descent import Objective, Schedule, contact_loss
from gabarites.fitting.search.ground_contact import set_down
from gabarites.fitting.search.hull_cells import tidied
from gabarites.fitting.search.layouts import Layout
from gabarites.fitting.search.training import Training, plugs

# Each attempt descends on this many of the objective's approaches, and this many that pull pieces over holes.
_USUAL = 5000
_PLUGS = 350
_PLUGGING = Schedule(160, 32, 0.001, 0.00005)
_PLUG_WEIGHTS = [0.4 * 2.8**attempt for attempt in range(4)]  # gentle at first, to spare the error
# Needles that are left then move the pieces beside them, with no regard to the error.
_NUDGING = Schedule(60, 16, 0.0002, 0.0002)
_MOST_NUDGES = 8
# Nudges may multiply the error by this. A lone capsule would swell far past the mesh to reach its corners.
_WORTH_IT = 1.4


class HolePlugger(NamedTuple):
    """Plugs the holes in layouts, using a search's own ways to tabulate and descend them."""

    training: Training
    objective: Objective
    ends: Sequence[int]  # that must rest on the floor
    table_of: Callable[[Layout], PieceTable]
    descended: Callable[[Objective, Layout, Schedule], Layout]

    def plugged(self, layout: Layout, random: np.random.Generator) -> tuple[Layout, list[Approaches]]:
        """Return the plugged layout, and the needles that passed through before each attempt and at last."""
        objective = self.objective
        unseen = self.training.unseen
        layout, needles = self._rested(layout, [])
        for weight in _PLUG_WEIGHTS:
            if not len(needles[-1].rows):
                return layout, needles
            usual = objective.approaches.sample(random, _USUAL)
            approaches = shuffled_together(random, [usual, *_plugs_for(needles, weight, random)])
            layout = self.descended(objective._replace(approaches=approaches), layout, _PLUGGING)
            layout, needles = self._rested(layout, needles)
        nudged = layout
        left = needles
        for _ in range(_MOST_NUDGES):
            if len(left[-1].rows):
                approaches = shuffled_together(random, _plugs_for(left, 1, random))
                alone = objective._replace(approaches=approaches, points_a_step=0)
                nudged, left = self._rested(self.descended(alone, nudged, _NUDGING), left)
        before, after = (contact_loss(self.table_of(each), unseen) for each in (layout, nudged))
        if len(left[-1].rows) or after > _WORTH_IT * before:
            return layout, needles
        return nudged, left

    def _rested(self, layout: Layout, needles: list[Approaches]) -> tuple[Layout, list[Approaches]]:
        """Set a layout down, and return it and the list of needles, with those that now pass through."""
        training = self.training
        layout = set_down(layout, training.floor, self.ends, self.objective.clearance)
        layout = tuple(map(tidied, layout))
        return layout, [*needles, training.holes(self.table_of(layout), needles[0] if needles else None)]


def _plugs_for(needles: list[Approaches], weight: float, random: np.random.Generator) -> list[Approaches]:
    """Return an equal sample of each attempt's needles, as approaches that close their holes."""
    count = _PLUGS // len(needles)
    return [plugs(each.sample(random, count), weight) for each in needles]
