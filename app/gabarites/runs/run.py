"""`Run`: a recording of how some vehicles moved."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Literal

from gabarites.errors import GabaritesError
from gabarites.geometry.checks import amount, finite, path_of, switch
from gabarites.geometry.gabarites import Gabarites
from gabarites.loading.model import Loaded, Model, Scenery, StandIn, require_whole
from gabarites.loading.model_loader import ModelLoader
from gabarites.runs.encounters import NEAR, Encounter, find_encounters
from gabarites.runs.opening import RunInfo, RunOptions, open_run
from gabarites.runs.recording import Table
from gabarites.runs.replay import Replay
from gabarites.scene.scene import Scene

_File = str | os.PathLike[str]


class Run:
    """A recorded run of a game or a simulator, as `Run.load` gives it. Times are in seconds."""

    def __init__(self, info: RunInfo) -> None:
        self._recorded = info

    @staticmethod
    def load(
        path: _File | Table,
        *,
        types: _File | Sequence[_File] | None = None,
        models: Mapping[str, Model | Gabarites | _File] | None = None,
        scenery: Scenery | Gabarites | _File | None = None,
        reference: Literal["centre", "front", "rear-axle"] | None = None,
        own_colliders: bool = False,
        frame: Literal["y-up", "z-up"] | None = None,
        ignore: Iterable[tuple[str, str]] = (),
    ) -> Run:
        """Read a table, a CommonRoad scenario, or SUMO's floating car data with its files of `types`.

        A table may be a file, a mapping of columns or a data frame. `frame` is "y-up" or "z-up", and has the
        log taken as stated, where it would be judged by the way that its agents travel.

        `models` gives a model to the agents whose id or type matches each pattern. A logged box stays their
        collider, unless `own_colliders`. `reference` is the point that was logged: "centre", "front" or
        "rear-axle". `ignore` lists pairs of patterns, whose agents never meet.
        """
        if not isinstance(models, Mapping | None):
            raise GabaritesError("models must map patterns to models, such as {'*': 'car.glb'}")
        loader = ModelLoader()
        loaded = {
            str(pattern): model
            if isinstance(model, Loaded | Gabarites)
            else loader.load_model_standard(model)
            for pattern, model in (models or {}).items()
        }
        place = scenery if isinstance(scenery, Loaded | Gabarites | None) else loader.load_scenery(scenery)
        if isinstance(place, Model | StandIn) or not all(
            isinstance(each, Model | Gabarites) for each in loaded.values()
        ):
            raise GabaritesError("models come from load_model_standard, and scenery from load_scenery")
        type_files = types if isinstance(types, list | tuple) else [types] if types else []
        options = RunOptions(
            [path_of("types", each) for each in type_files],
            loaded,
            place,
            reference,
            switch("own_colliders", own_colliders),
            frame,
            _pairs_in(ignore),
        )
        if isinstance(path, str | os.PathLike):
            return Run(open_run(Path(path), options))
        if not isinstance(path, Mapping) and not hasattr(path, "columns"):
            raise GabaritesError(f"a run is a file, a mapping of columns or a data frame, not {path!r:.40}")
        return Run(open_run(path, options))

    @property
    def ids(self) -> tuple[str, ...]:
        """The ids of the agents, as text."""
        return tuple(dict.fromkeys(agent.id for agent in self._recorded.agents))

    @property
    def start(self) -> float:
        """The time of the first sample."""
        return self._recorded.start

    @property
    def end(self) -> float:
        """The time of the last sample."""
        return self._recorded.end

    @property
    def warnings(self) -> tuple[str, ...]:
        """What was assumed or left out as the run was read."""
        return self._recorded.warnings

    def encounters(self, near: float = NEAR) -> list[Encounter]:
        """Return each span of time in which two agents are within `near` metres, between the samples too.

        The worst come first: collisions by their closing speed, and then near misses by their gap.
        """
        require_whole((shape.collider for shape in self._recorded.agent_shapes), needs_mesh=True)
        return find_encounters(self._recorded, amount("near", near))

    def scene_at(self, time: float) -> Scene:
        """Return a new scene of the agents that are present at a time, named by their ids."""
        require_whole(shape.collider for shape in self._recorded.agent_shapes)
        replay = Replay(self._recorded)
        replay.seek(self._recorded.checked_time(float(finite("time", time))))
        return replay.scene


def _pairs_in(ignore: Iterable[tuple[str, str]]) -> list[tuple[str, str]]:
    """Return the pairs of patterns as text, or raise an error if they are no pairs."""
    pairs = list(ignore) if isinstance(ignore, Iterable) else [ignore]
    if not all(isinstance(pair, tuple | list) and len(pair) == 2 for pair in pairs):
        raise GabaritesError("ignore must list pairs of patterns, such as [('tractor', 'trailer')]")
    return [(str(first), str(second)) for first, second in pairs]
