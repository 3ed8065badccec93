"""Poses one scene at any moment of a run."""

import colorsys
import itertools

import numpy as np
from scipy.spatial.transform import Rotation

from gabarites.kernels.types import Floats
from gabarites.runs.opening import RunInfo
from gabarites.runs.tracks import motion_at
from gabarites.scene.forms import joints_of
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
        self._subjects: dict[int, list[SceneSubj]] = {}  # by agent: its own, and those of its carriages
        self._tracks: list[int] = []  # for each row of the scene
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
            for subject in self._subjects.pop(agent):
                del self._tracks[subject.index]
                self.scene.remove(subject)
        for agent in present:
            if agent not in self._subjects:
                self._subjects[agent] = self._added(agent)
                self._tracks += self.run.tracks_of(agent)[: len(self._subjects[agent])]
        if present:
            motion = motion_at(self.run.tracks, self._tracks, self.time)
            self.scene.set_poses(motion.positions - self.origin, motion.rotations)
            self.scene.set_velocities(motion.velocities, motion.spins)
        for agent in present:
            if self.run.agent_shapes[agent].trails:
                self._bend(agent)

    def _bend(self, agent: int) -> None:
        """Give the joints of an agent's model the values at which its links are on their tracks."""
        (subject,) = self._subjects[agent]
        links = Rotation.from_quat(motion_at(self.run.tracks, self.run.tracks_of(agent), self.time).rotations)
        for link, joint in enumerate(joints_of(self.run.agent_shapes[agent].collider), 1):
            # Of the rotation from its parent, only the twist about the axis counts. The rest is tilt.
            turn = (links[joint.parent].inv() * links[link]).as_quat(canonical=True)
            twist = 2 * np.arctan2(turn[:3] @ joint.axis, turn[3])
            subject.joints[joint.name] = joint.rest + np.degrees(twist)

    def extent(self) -> Floats:
        """Return points that show where the run happens, without the few that lie farthest out."""
        positions = self.run.tracks.positions
        points = positions[:: 1 + len(positions) // _EXTENT_POINTS] - self.origin
        low, high = np.percentile(points, [_OUTLYING, 100 - _OUTLYING], axis=0)
        return points.clip(low, high)

    def subject(self, name: str) -> SceneSubj | None:
        """Return the subject of the agent with this id, or None if it is away."""
        subjects = itertools.chain.from_iterable(self._subjects.values())
        return next((each for each in subjects if each.name == name), None)

    def pair(self, a: str, b: str) -> tuple[SceneSubj, SceneSubj]:
        """Return the subjects of two agents that are present. Of carriages, they are the closest two."""
        groups = self._subjects.values()
        by_name = {each.name: [each] for group in groups for each in group}
        by_name |= {group[0].name: group for group in groups}
        pairs = list(itertools.product(by_name[a], by_name[b]))
        return min(pairs, key=lambda pair: self.scene.closest(*pair).clearance) if pairs[1:] else pairs[0]

    def poses_of(self, subject: SceneSubj, times: Floats) -> tuple[Floats, Floats]:
        """Return a subject's positions and rotations at these times, each brought within its stay."""
        track = self._tracks[subject.index]
        start, end = (each[self.run.owners[track]] for each in self.run.lifetimes)
        motion = motion_at(self.run.tracks, [track] * len(times), times.clip(start, end))
        return motion.positions - self.origin, motion.rotations

    def _added(self, number: int) -> list[SceneSubj]:
        """Add the subjects of the agent with this number to the scene, and return them."""
        agent = self.run.agents[number]
        agent_shape = self.run.agent_shapes[number]
        paint = np.round(colorsys.hsv_to_rgb(self._hues[agent.id], _SATURATION, _BRIGHTNESS), 2)
        is_painted = agent_shape.has_mesh or not agent.is_static
        subjects = agent_shape.add_to(
            self.scene, agent.id, static=agent.is_static, paint=paint if is_painted else None
        )
        for subject in subjects:
            subject.layer, subject.mask = self.run.ignored.layer_and_mask(number)
        return subjects
