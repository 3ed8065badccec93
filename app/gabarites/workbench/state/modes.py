"""What the viewer shows: its mode, and the overlays and other switches of the picture."""

from collections.abc import Collection
from enum import StrEnum

from gabarites.kernels.types import Floats
from gabarites.overlays.subjects import is_lone_capsule
from gabarites.scene.verdicts import BOXES
from gabarites.scene.view import sources_of
from gabarites.workbench.stage import Stage


class Mode(StrEnum):
    """What the side panel is about, which decides what is drawn."""

    SCENE = "Scene"
    MODEL = "Model"
    GALLERY = "Gallery"


class Modes:
    """The current mode, and the switches that say how things are drawn.

    Scene and Model each have their overlays, which start as those that are given, or else as suits each.
    """

    def __init__(self, overlays: Collection[str] | None) -> None:
        self._current = Mode.SCENE
        self._given = overlays
        self._suited: set[str] = set()  # what the stage in view asked of Scene's overlays
        self._in_scene: set[str] = set()
        self._in_model = set(("pieces", "axes", "boxes") if overlays is None else overlays)
        self.x_ray = False
        self.wireframe = False
        self.figures = False  # whether Model draws the wheelbase, the angles and the like
        self.test: str | None = None  # the cheap test that the demo "compare" draws, while it is in view
        self.ruler: list[Floats] | None = None  # while it is out, the points that were clicked: at most two

    @property
    def current(self) -> Mode:
        """The mode in view."""
        return self._current

    @current.setter
    def current(self, mode: Mode) -> None:
        if mode != self._current:
            self.ruler = None
        self._current = mode

    @property
    def overlays(self) -> set[str]:
        """The overlays that are on in the mode in view."""
        return self._in_model if self.current == Mode.MODEL else self._in_scene

    @property
    def shows_scene(self) -> bool:
        """Whether the scene is in view, rather than one model or the gallery."""
        return self.current == Mode.SCENE

    def toggle_ruler(self) -> None:
        """Take the ruler out, or put it away."""
        self.ruler = [] if self.ruler is None else None

    def measure_to(self, point: Floats | None) -> None:
        """Give the ruler its next point. After the second, it starts again."""
        earlier = self.ruler if self.ruler and len(self.ruler) == 1 else []
        self.ruler = earlier if point is None else [*earlier, point]

    def suit(self, stage: Stage, has_window: bool) -> None:
        """Choose the mode and the overlays with which a new stage opens."""
        request = stage.request
        wants_scene = request.count or request.demo or request.scenery or stage.path
        if len(stage.listed) > 1:
            self.current = Mode.GALLERY
        elif has_window and request.files and len(stage.cars) == 1 and not wants_scene:
            self.current = Mode.MODEL
        else:
            self.current = Mode.SCENE
        self.test = BOXES if request.demo == "compare" else None
        self.ruler = None
        # Only what differs from the last stage is switched, so that the user's own choices last.
        suited = self._overlays_for(stage)
        self._in_scene = (self._in_scene - (self._suited - suited)) | (suited - self._suited)
        self._suited = suited

    def _overlays_for(self, stage: Stage) -> set[str]:
        """Return the overlays that suit a stage. A demo that collides the meshes has no use for colliders."""
        if self._given is not None:
            return set(self._given) - ({"pieces"} if stage.mover.is_exact else set())
        if stage.mover.is_exact:
            return set()
        return {"pieces", "axes"} if any(map(is_lone_capsule, sources_of(stage.scene))) else {"pieces"}
