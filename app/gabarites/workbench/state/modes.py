"""What the viewer shows: its mode, and the overlays and other switches of the picture."""

from collections.abc import Collection
from enum import StrEnum

from gabarites.kernels.types import Floats
from gabarites.scene.verdicts import BOXES
from gabarites.workbench.stage import Stage


class Mode(StrEnum):
    """What the side panel is about, which decides what is drawn."""

    SCENE = "Scene"
    MODEL = "Model"
    GALLERY = "Gallery"
    COMPARE = "Compare"


class Modes:
    """The current mode, and the switches that say how things are drawn."""

    def __init__(self, overlays: Collection[str]) -> None:
        self._current = Mode.SCENE
        self.overlays = set(overlays)
        self.x_ray = False
        self.wireframe = False
        self.figures = False  # whether Model draws the wheelbase, the angles and the like
        self.test = BOXES  # the cheap test that Compare draws
        self.ruler: list[Floats] = []  # the points that have been clicked: at most two
        self._in_exact_demo = False
        self._hides_colliders = False

    @property
    def current(self) -> Mode:
        """The mode in view."""
        return self._current

    @current.setter
    def current(self, mode: Mode) -> None:
        self._current = mode
        # A demo that collides the meshes themselves makes no use of the colliders, but Model is about them.
        hides_colliders = self._in_exact_demo and self.shows_scene
        if hides_colliders and not self._hides_colliders:
            self.overlays.discard("capsules")
        elif self._hides_colliders and not hides_colliders:
            self.overlays.add("capsules")
        self._hides_colliders = hides_colliders

    @property
    def shows_scene(self) -> bool:
        """Whether the scene is in view, rather than one model or the gallery."""
        return self.current in (Mode.SCENE, Mode.COMPARE)

    def suit(self, stage: Stage) -> None:
        """Choose the mode and the overlays with which a new stage opens."""
        self._in_exact_demo = stage.mover.is_exact
        if stage.request.demo == "compare":
            self.current = Mode.COMPARE
        elif len(stage.listed) > 1:
            self.current = Mode.GALLERY
        else:
            self.current = Mode.SCENE
        self.ruler = []
