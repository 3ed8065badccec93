"""Opens a run: reads it, cuts its tracks at jumps, gives its agents shapes, and puts them on the floor."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np

from gabarites.assets import MODELS, built_in_or
from gabarites.errors import GabaritesError, plain
from gabarites.geometry.transforms import rotated
from gabarites.kernels.types import Floats, Ints, Mask
from gabarites.loading.model import Loaded, Model, Scenery
from gabarites.loading.model_loader import ModelLoader
from gabarites.loading.sidecar import inputs_of
from gabarites.runs.agent_shapes import AgentShape, agent_shapes_of
from gabarites.runs.bending import with_followers
from gabarites.runs.jumps import cut_at_jumps
from gabarites.runs.patterns import Ignored
from gabarites.runs.readers.reading import read_recording
from gabarites.runs.recording import Agent, Progress, Size, Source, name_of, some_of, unwatched
from gabarites.runs.riding import over_the_floor
from gabarites.runs.search.spans import RunTables
from gabarites.runs.tracks import Tracks, lifetimes, rows_of
from gabarites.scene.forms import Form, ShapeSource, roots_first
from gabarites.wording import errors_about

REFERENCES = ("centre", "front", "rear-axle")
_REAR_AXLE = 0.3  # of a car's length, behind its middle

_VEHICLES = ("sedan", "hatchback", "sports", "pickup", "van", "bus")  # the types that its table names


@dataclass(frozen=True)
class RunOptions:
    """How to open a run. The fields are the arguments of `Run.load`."""

    types: Sequence[Path] = ()
    models: Mapping[str, ShapeSource] = field(default_factory=dict)
    scenery: ShapeSource | None = None
    reference: str | None = None
    own_colliders: bool = False
    frame: str | None = None
    ignore: Sequence[tuple[str, str]] = ()


@dataclass(frozen=True, eq=False)
class RunInfo:
    """A run as the package works with it. `Run` is its public face.

    `agents`, `agent_shapes` and `tracks` have an entry for each stay of each agent. Scenery comes last.
    A track holds the poses of the point on the ground under the middle of the agent.
    After those, `tracks` has one for each *follower*: a link or a carriage behind the first.
    """

    path: Path
    agents: list[Agent]
    agent_shapes: list[AgentShape]
    tracks: Tracks
    owners: Ints  # for each track, its agent
    is_logged: Mask  # for each sample: whether it is the log's own, and not one that was put between two
    to_log: Floats  # 4x4, from our axes to the log's own
    ignored: Ignored
    warnings: tuple[str, ...]
    road_edges: tuple[Floats, ...]  # lines of (N, 3) points on the ground, for the picture
    inputs: list[Path]  # every file that was read

    @cached_property
    def tables(self) -> dict[Form, RunTables]:
        """The agents as the kernels see them, in each form that has been searched."""
        return {}

    @cached_property
    def lifetimes(self) -> tuple[Floats, Floats]:
        """The time at which each agent comes, and that at which it goes."""
        starts, ends = lifetimes(self.tracks)
        return starts[: len(self.agents)], ends[: len(self.agents)]

    @cached_property
    def bodies(self) -> list[ShapeSource]:
        """The rigid shape that moves along each track."""
        return roots_first([shape.bodies for shape in self.agent_shapes])

    def tracks_of(self, agent: int) -> list[int]:
        """Return an agent's own track, and then those of its followers."""
        count = len(self.agents)
        return [agent, *range(*(count + self.owners[count:].searchsorted([agent, agent + 1])))]

    @property
    def start(self) -> float:
        """The time of the first sample."""
        return float(self.lifetimes[0].min())

    @property
    def end(self) -> float:
        """The time of the last sample."""
        return float(self.lifetimes[1].max())

    def checked_time(self, time: float) -> float:
        """Return a time, unless it lies outside the run."""
        if not self.start <= time <= self.end:
            raise GabaritesError(
                f"{self.path} lasts from {self.start:.12g} to {self.end:.12g} s, so it has no {time:.12g} s"
            )
        return time

    def agents_called(self, name: str) -> list[int]:
        """Return the stays of the agent with this id, or raise an error that lists some ids."""
        found = [number for number, agent in enumerate(self.agents) if agent.id == name]
        if not found:
            ids = some_of(agent.id for agent in self.agents)
            raise GabaritesError(f"{self.path} has no agent with the id {name!r}; it has {ids}")
        return found


def open_run(source: Source, options: RunOptions, progress: Progress = unwatched) -> RunInfo:
    """Read a run, and get it ready to be replayed and searched."""
    if options.reference not in (None, *REFERENCES):
        raise GabaritesError(f"reference must be one of {', '.join(REFERENCES)}, not {options.reference!r}")
    if isinstance(source, Path):
        source = built_in_or(str(source), Path())
    path = name_of(source)
    recording = read_recording(source, options.types, options.frame, progress)
    owners, tracks, is_logged, changed_lane, jump_warnings = cut_at_jumps(recording)
    agents = [recording.agents[owner] for owner in owners]
    scenery = options.scenery
    place = [_agent_of(scenery, agents)] if scenery else []
    with errors_about(path):
        agent_shapes, warnings = agent_shapes_of(recording, options.models, options.own_colliders)
        ignored = Ignored(agents + place, options.ignore)
    if isinstance(scenery, Scenery):
        standing = {agent_shape: agent_shape.among_scenery() for agent_shape in set(agent_shapes)}
        agent_shapes = [standing[agent_shape] for agent_shape in agent_shapes]
    agent_shapes = [agent_shapes[owner] for owner in owners]
    warnings += jump_warnings
    warnings += _move_to_centres(tracks, agents, agent_shapes, options.reference or recording.reference)

    if isinstance(scenery, Scenery):
        colliders = [agent_shape.bodies[0] for agent_shape in agent_shapes]
        tracks, is_logged, floor_warnings = over_the_floor(recording, tracks, is_logged, colliders, scenery)
        warnings += floor_warnings
    if scenery:
        agent_shapes.append(AgentShape(scenery, Size()))
        tracks = _with_a_fixed_track(tracks)
        is_logged = np.pad(is_logged, (0, len(tracks.times) - len(is_logged)))
    floor = scenery if isinstance(scenery, Scenery) else None
    tracks, is_logged, owners = with_followers(tracks, is_logged, agent_shapes, changed_lane, floor)
    models = [each for each in (*options.models.values(), scenery) if isinstance(each, Loaded)]
    texts = [plain(f"{path.name}: {text}") for text in recording.warnings + warnings]
    texts += dict.fromkeys(text for model in models for text in model.warnings)
    inputs = [path, *options.types, *inputs_of(models)]
    return RunInfo(
        path,
        agents + place,
        agent_shapes,
        tracks,
        owners,
        is_logged,
        recording.to_log,
        ignored,
        tuple(texts),
        recording.road_edges,
        inputs,
    )


def _agent_of(scenery: ShapeSource, agents: list[Agent]) -> Agent:
    """Return the static agent that scenery is, with an id that no other has."""
    name = scenery.name if isinstance(scenery, Scenery) else "scenery"
    is_taken = any(agent.id == name for agent in agents)
    return Agent(f"{name} (scenery)" if is_taken else name, is_static=True)


def _move_to_centres(
    tracks: Tracks, agents: list[Agent], agent_shapes: list[AgentShape], reference: str
) -> list[str]:
    """Move the samples from the point that was logged to each agent's middle, and return any warning."""
    if reference == "centre":
        return []
    guessed = []
    for number, (agent, agent_shape) in enumerate(zip(agents, agent_shapes)):
        front = agent_shape.bodies[0]
        wheels = front.wheels if isinstance(front, Model) else ()
        if reference == "front":
            ahead = -agent_shape.size.length / 2
        elif wheels:
            ahead = -wheels[-1].center[2]
        else:
            ahead = _REAR_AXLE * agent_shape.size.length
            guessed.append(agent.id)
        rows = rows_of(tracks, number)
        tracks.positions[rows] += rotated(tracks.rotations[rows], (0, 0, ahead))
    if not guessed:
        return []
    return [
        f"the rear axle of {some_of(guessed)} is assumed to lie {_REAR_AXLE:.0%} of the length behind the"
        " middle; --model takes it from a model's wheels"
    ]


def _with_a_fixed_track(tracks: Tracks) -> Tracks:
    """Return the tracks and one more, which stays at the origin for the whole run."""
    ends = np.unique([tracks.times.min(), tracks.times.max()])
    return Tracks(
        np.append(tracks.firsts, len(tracks.times) + len(ends)),
        np.append(tracks.times, ends),
        np.vstack([tracks.positions, np.zeros((len(ends), 3))]),
        np.vstack([tracks.rotations, np.tile((0.0, 0, 0, 1), (len(ends), 1))]),
    )


def demo_run() -> RunInfo:
    """Open our own short run, with a model for each agent so that each encounter gets a verdict."""
    loader = ModelLoader(fit="classic")  # the logged boxes are the colliders, so the cheapest fit will do
    models = {name: loader.load_model_standard(f"builtin:{name}.obj") for name in _VEHICLES}
    return open_run(MODELS / "demo/replay.csv", RunOptions(models=models))
