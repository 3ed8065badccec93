"""What the viewer asks of a demo."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from gabarites import Model, ModelLoader, Scene, SceneSubj


@dataclass
class Controls:
    """What the player is doing. `throttle` and `steer` (to the left) run from -1 to 1."""

    selected: SceneSubj | None = None
    dragging: bool = False
    throttle: float = 0.0
    steer: float = 0.0
    fire: bool = False


class Demo:
    """A scene, and the rules by which it moves.

    Whatever changes outside the scene belongs in `state`, as plain data, so that time can be wound back.
    """

    hint = ""
    drives = False  # whether it reads the arrow keys itself
    lets_viewer_drive = True  # if it does not, whether they may drive the selected car as in any scene
    steps_scene = True  # whether its `step` calls the scene's, which is what moves a driven car
    fires = False
    is_exact = False  # whether it goes by the meshes
    pitch: float | None = None  # how steeply to look down on it, in degrees
    state: Any = None
    cars: Sequence[Model] = ()  # the models it was given, which the viewer keeps up with refits
    focus: SceneSubj | None = None  # selected at the start

    def __init__(self, scene: Scene) -> None:
        self.scene = scene

    def step(self, dt: float, controls: Controls) -> None:
        """Let `dt` seconds pass."""
        self.scene.step(dt)

    def sparks(self) -> np.ndarray:
        """Return glowing spheres to draw, as rows of centre, radius and RGBA."""
        return np.empty((0, 8))


def prop(name: str, fit: Literal["enclose", "classic"] = "enclose") -> Model:
    """Load one of the demos' own models. It may be no vehicle, so nothing is left to be guessed."""
    loader = ModelLoader(fit=fit, up="y", forward="z", units="m")
    return loader.load_model_standard(f"builtin:demo/{name}.obj")


def heading(degrees: float) -> np.ndarray:
    """Return the level unit vector that a subject with this yaw faces."""
    return np.array([np.sin(np.radians(degrees)), 0, np.cos(np.radians(degrees))])


def turn_toward(direction: np.ndarray, forward: np.ndarray) -> np.ndarray:
    """Return the radians about +Y from `forward` to `direction`, the short way round."""
    return np.arctan2(np.cross(forward, direction)[..., 1], (forward * direction).sum(axis=-1))
