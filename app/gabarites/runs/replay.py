"""Poses one scene at any moment of a run."""

import colorsys

import numpy as np

from gabarites.kernels.types import Floats
from gabarites.runs.opening import RunInfo
from gabarites.runs.tracks import motion_at
from gabarites.scene.scene import Scene, on_show
from gabarites.scene.subject import SceneSubj

_FAR = 2000  # metres: farther out than this, the GPU's single precision would make the picture shake
_EXTENT_POINTS = 2000
_OUTLYING = 1  # percent of the samples, at each end of each axis
_HUE_STEP = 0.618  # the golden ratio keeps the colours of any few neighbours far apart
_SATURATION = 0.6
_BRIGHTNESS = 0.8


class Replay:
    """A scene that can be moved to any time of a run. Its subjects are named by their agents' ids.

    An agent keeps its subject for as long as it stays, so a seek costs little more than setting the poses.
    With `recentred`, a run on a map is moved to the scene's origin, which is at `origin` in the run.
    `among` limits it to these agents.
    """

    def __init__(self, run: RunInfo, recentred: bool = False, among: list[int] | None = None) -> None:
        self.run = run
        self.scene = on_show(Scene(ground=True))
        self.time = run.start
        first = run.tracks.positions[0]
        self.origin = np.where((np.abs(first) > _FAR) & recentred, first.round(), 0.0)
        self._agents = np.arange(len(run.agents)) if among is None else np.array(among)
        self._subjects: dict[int, SceneSubj] = {}  # by agent
        self._hues: dict[str, float] = {}  # by id, so that an agent keeps its colour after a jump
        for agent in run.agents:
            self._hues.setdefault(agent.id, len(self._hues) * _HUE_STEP % 1)

    def seek(self, time: float) -> None:
        """Pose the scene at a time, or at the nearer end of the run. Agents come and go as they did."""
        self.time = min(max(time, self.run.start), self.run.end)
        starts, ends = self.run.lifetimes
        present = self._agents[
            (starts[self._agents] <= self.time) & (self.time <= ends[self._agents])
        ].tolist()
        for agent in self._subjects.keys() - present:
            self.scene.remove(self._subjects.pop(agent))
        for agent in present:
            if agent not in self._subjects:
                self._subjects[agent] = self._added(agent)
        if present:  # the scene's rows are in the order of the dictionary
            motion = motion_at(self.run.tracks, list(self._subjects), self.time)
            self.scene.set_poses(motion.positions - self.origin, motion.rotations)
            self.scene.set_velocities(motion.velocities, motion.spins)

    def extent(self) -> Floats:
        """Return points that show where the run happens, without the few that lie farthest out."""
        positions = self.run.tracks.positions
        points = positions[:: 1 + len(positions) // _EXTENT_POINTS] - self.origin
        low, high = np.percentile(points, [_OUTLYING, 100 - _OUTLYING], axis=0)
        return points.clip(low, high)

    def subject(self, name: str) -> SceneSubj | None:
        """Return the subject of the agent with this id, or None if it is away."""
        return next((each for each in self._subjects.values() if each.name == name), None)

    def poses_of(self, subject: SceneSubj, times: Floats) -> tuple[Floats, Floats]:
        """Return a subject's positions and rotations at these times, each brought within its stay."""
        agent = list(self._subjects)[subject.index]
        starts, ends = self.run.lifetimes
        motion = motion_at(self.run.tracks, [agent] * len(times), times.clip(starts[agent], ends[agent]))
        return motion.positions - self.origin, motion.rotations

    def _added(self, number: int) -> SceneSubj:
        """Add the subject of the agent with this number to the scene, and return it."""
        agent = self.run.agents[number]
        agent_shape = self.run.agent_shapes[number]
        paint = np.round(colorsys.hsv_to_rgb(self._hues[agent.id], _SATURATION, _BRIGHTNESS), 2)
        is_painted = agent_shape.has_mesh or not agent.is_static
        subject = self.scene.add(
            agent_shape.drawn, static=agent.is_static, name=agent.id, paint=paint if is_painted else None
        )
        subject.layer, subject.mask = self.run.ignored.layer_and_mask(number)
        return subject
