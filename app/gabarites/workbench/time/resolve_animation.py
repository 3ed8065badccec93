"""Shows cars pulling apart: they glide to where `resolve` would put them."""

import numpy as np

from gabarites.scene.scene import Scene

_QUICKEST, _SLOWEST = 25, 110  # steps


class ResolveAnimation:
    """Made from a twin of the scene, which it resolves, so that it can be made on another thread."""

    def __init__(self, twin: Scene, exact: bool) -> None:
        self._start = np.hstack([twin.positions, twin.rotations])
        self.resolution = twin.resolve(exact)
        self._goal = np.hstack([twin.positions, twin.rotations])
        distances = np.linalg.norm(self._goal - self._start, axis=1)
        # A light touch is undone sooner than a deep one, so the cars come clear one after another.
        self._durations = np.minimum(_QUICKEST + 50 * np.sqrt(distances), _SLOWEST)[:, None]
        self._last_step = self._durations.max(initial=0) if distances.any() else 0
        self._steps = 0

    @property
    def finished(self) -> bool:
        return self._steps >= self._last_step

    def step(self, scene: Scene) -> None:
        self._steps += 1
        share = np.minimum(self._steps / self._durations, 1)
        eased = share * share * (3 - 2 * share)
        poses = np.where(share < 1, self._start + (self._goal - self._start) * eased, self._goal)
        scene.set_poses(poses[:, :3], poses[:, 3:])
