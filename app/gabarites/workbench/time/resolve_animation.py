"""Shows cars pulling apart: they glide to where `resolve` would put them."""

import numpy as np

from gabarites.scene.scene import Scene

# A light touch is undone sooner than a deep one, so the cars come clear one after another.
_FEWEST_STEPS = 25
_STEPS_A_ROOT_METRE = 50
_MOST_STEPS = 110


class ResolveAnimation:
    """The glide of every subject. It resolves a twin of the scene, so it can be made on another thread."""

    def __init__(self, twin: Scene, exact: bool) -> None:
        self._start = np.hstack([twin.positions, twin.rotations])
        self.resolution = twin.resolve(exact)
        self._goal = np.hstack([twin.positions, twin.rotations])
        distances = np.linalg.norm(self._goal - self._start, axis=1)
        durations = _FEWEST_STEPS + _STEPS_A_ROOT_METRE * np.sqrt(distances)
        self._durations = np.minimum(durations, _MOST_STEPS)[:, None]
        self._last_step = self._durations.max(initial=0) if distances.any() else 0
        self._steps = 0

    @property
    def finished(self) -> bool:
        """Whether every subject has arrived."""
        return self._steps >= self._last_step

    def step(self, scene: Scene) -> None:
        """Move the scene's subjects one step further, easing in and out."""
        self._steps += 1
        share = np.minimum(self._steps / self._durations, 1)
        eased = share * share * (3 - 2 * share)
        poses = np.where(share < 1, self._start + (self._goal - self._start) * eased, self._goal)
        positions, rotations = np.split(poses, [3], axis=1)
        scene.set_poses(positions, rotations)
