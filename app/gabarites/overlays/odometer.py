"""Follows a scene from frame to frame, to tell how far each subject has rolled and how sharply it turns."""

import numpy as np

from gabarites.geometry.transforms import rotated
from gabarites.kernels.types import Floats
from gabarites.scene.edits import steering_angles
from gabarites.scene.scene import Scene
from gabarites.scene.subject import SceneSubj
from gabarites.scene.view import wheelbases

# A reading has two columns: the metres rolled forward, and the curvature of the path to the left.
CURVATURE = 1  # one over the turning radius in metres

_FORWARD = np.array([0.0, 0.0, 1.0])
_SETTLING = 0.4  # metres of travel over which the steering follows the path, so that a bump does not jerk it
_TIGHTEST = 0.5  # the most curvature that is believed
_STILL = 1e-6  # metres
_LONGEST_RUN = 8.0  # metres in a frame: a subject that goes farther was put there
_LEAST_ROLLING = 0.5  # of its motion: a subject that goes less far forward or back is being pushed aside


class Odometer:
    """Gives each subject's wheels their spin and steering, whatever moves it: a demo, a run or a program."""

    def __init__(self) -> None:
        self._subjects: tuple[SceneSubj, ...] = ()
        self._positions = np.empty((0, 3))
        self._headings = np.empty((0, 3))
        self._readings = np.empty((0, 2))

    def read(self, scene: Scene) -> Floats:
        """Take in the motion since the last call, and return a reading for each subject."""
        positions = scene.positions
        headings = rotated(scene.rotations, _FORWARD)
        if scene.subjects is not self._subjects:
            self._follow(scene.subjects, positions, headings)
        self._readings = _advanced(self._readings, positions - self._positions, self._headings, headings)
        self._positions = positions
        self._headings = headings
        _steer_the_driven(scene, self._readings)
        return self._readings

    def _follow(self, subjects: tuple[SceneSubj, ...], positions: Floats, headings: Floats) -> None:
        """Bring the rows into step with these subjects. A new one starts where it is."""
        before = {id(subject): row for row, subject in enumerate(self._subjects)}
        rows = np.array(
            [before.get(id(subject), len(before) + row) for row, subject in enumerate(subjects)], int
        )
        self._subjects = subjects
        self._positions = np.vstack([self._positions, positions])[rows]
        self._headings = np.vstack([self._headings, headings])[rows]
        self._readings = np.vstack([self._readings, np.zeros((len(subjects), 2))])[rows]


def _steer_the_driven(scene: Scene, readings: Floats) -> None:
    """Set the curvature of each driven subject from its steering, which shows even at a standstill."""
    angles = steering_angles(scene)
    if np.isnan(angles).all():
        return
    rows = ~np.isnan(angles)
    readings[rows, CURVATURE] = np.tan(angles[rows]) / wheelbases(scene)[rows]


def _advanced(readings: Floats, shifts: Floats, before: Floats, after: Floats) -> Floats:
    """Return the readings after subjects have moved by `shifts`, and turned from one heading to another."""
    runs = np.einsum("ij,ij->i", shifts, before + after) / 2
    turns = np.arcsin(np.cross(before, after)[:, 1].clip(-1, 1))
    distances = np.linalg.norm(shifts, axis=1)
    has_moved = (np.abs(runs) > _STILL + _LEAST_ROLLING * distances) & (distances < _LONGEST_RUN)
    curvatures = np.divide(turns, runs, out=np.zeros(len(runs)), where=has_moved).clip(-_TIGHTEST, _TIGHTEST)
    shares = np.minimum(np.abs(runs) / _SETTLING, 1)
    changes = np.column_stack([runs, shares * (curvatures - readings[:, CURVATURE])])
    return readings + np.where(has_moved[:, None], changes, 0)
