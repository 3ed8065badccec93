"""The answer to `check_collisions`. Rows of pairs count subjects in the order of `scene.subjects`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gabarites.kernels.types import Floats, Indices, Ints
from gabarites.scene.filtering import PairFilter
from gabarites.scene.state import SceneState


@dataclass(eq=False, slots=True)
class Contacts:
    """One row for each colliding pair: its deepest contact."""

    pairs: Ints  # (K, 2), i < j, sorted
    depth: Floats  # (K,) metres; negative for a near miss
    normal: Floats  # (K, 3) unit, from i to j
    point: Floats  # (K, 3) halfway between the two surfaces
    pieces: Indices  # (K, 2) which of each subject's `pieces`; -1 for a mesh

    def __len__(self) -> int:
        return len(self.pairs)


def wanted_contacts(state: SceneState, columns: Sequence[NDArray[Any]], exact: bool) -> Contacts:
    """Less the pairs that their subjects ignore."""
    if state.may_filter and (ignored := PairFilter(state).ignored_rows(columns[0])):
        columns = [np.delete(column, ignored, axis=0) for column in columns]
    pairs, pieces, depth, normal, point = columns
    return Contacts(pairs, np.minimum(depth, 0.0) if exact else depth, normal, point, pieces)
