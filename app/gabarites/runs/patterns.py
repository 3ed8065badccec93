"""Picks agents by glob patterns of their ids or types: for models, and for pairs that never meet."""

from collections.abc import Sequence
from fnmatch import fnmatchcase

import numpy as np

from gabarites.errors import GabaritesError
from gabarites.kernels.types import Ints, Mask
from gabarites.runs.recording import Agent, some_of

_MOST_LAYERS = 63  # that a scene has


def matching(agents: Sequence[Agent], pattern: str, called: str) -> Mask:
    """Return which agents' ids or types match a pattern, in any letter case. It is an error if none does."""
    folded = pattern.casefold()
    names = {name for agent in agents for name in (agent.id, agent.type) if name}
    names = {name for name in names if name == pattern or fnmatchcase(name.casefold(), folded)}
    if not names:
        known = f"the ids are {some_of(agent.id for agent in agents)}"
        if any(agent.type for agent in agents):
            known += f", and the types {some_of(agent.type for agent in agents if agent.type)}"
        raise GabaritesError(f"no agent's id or type matches {called} {pattern!r}; {known}")
    return np.array([agent.id in names or agent.type in names for agent in agents])


class Ignored:
    """The pairs of agents that never meet. Agents that match the same patterns form a group."""

    def __init__(self, agents: Sequence[Agent], patterns: Sequence[tuple[str, str]]) -> None:
        matches = [matching(agents, each, "the pattern to ignore") for pair in patterns for each in pair]
        # A first row that matches nothing makes group 0 the agents that meet all others.
        table = np.pad(np.reshape(matches, (-1, len(agents))).T.astype(bool), ((1, 0), (0, 0)))
        groups, numbers = np.unique(table, axis=0, return_inverse=True)
        self._groups = numbers.ravel()[1:]
        one_way = groups[:, 0::2] @ groups[:, 1::2].T
        self._never_meet: Mask = one_way | one_way.T

    def among(self, pairs: Ints) -> Mask:
        """Return which of these (N, 2) pairs of agents never meet."""
        first, second = self._groups[pairs].T
        return self._never_meet[first, second]

    def layer_and_mask(self, agent: int) -> tuple[int, int]:
        """Return the bits with which an agent's subject passes through the same others in a scene.

        Groups for which no layer is left stay on the first, and collide there.
        """
        group = int(self._groups[agent])
        if group >= _MOST_LAYERS:
            return 1, -1
        others = np.flatnonzero(self._never_meet[group, :_MOST_LAYERS]).tolist()
        return 1 << group, ~sum(1 << other for other in others)
