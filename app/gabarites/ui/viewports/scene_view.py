"""The mouse in the scene: selecting, dragging, the gizmo, and the camera."""

from enum import Enum, auto
from typing import NamedTuple

import numpy as np
from imgui_bundle import imgui
from imgui_bundle.imguizmo import im_guizmo

from gabarites.geometry.transforms import pose_matrix, rotated, rotation_of
from gabarites.kernels.types import Floats
from gabarites.loading.model import Scenery
from gabarites.render.camera import UP, Camera
from gabarites.render.framing import corners_round, frame_gap
from gabarites.scene.subject import SceneSubj
from gabarites.ui.viewports.gizmo import MOVE, TURN, manipulate
from gabarites.ui.viewports.pointer import (
    BUTTONS,
    CLICK_SLACK,
    LEFT,
    RIGHT,
    drag_camera,
    is_over,
    pointer,
    was_pressed_over,
    zoom_camera,
)
from gabarites.workbench.actions import arranging, undoing
from gabarites.workbench.bench import Workbench
from gabarites.workbench.pictures import outline_of
from gabarites.workbench.places.cutting import cut_to_show
from gabarites.workbench.selection import Picked, pick

_EDGE_ON = 2  # degrees of the camera's pitch, under which the floor is too flat in view to drag on
_TABLE_SHARE = 0.9  # of the table's width and depth, within which a new subject is put
# A double click brings the camera this much nearer, and to within a few lengths of what was clicked.
_FOCUS_ZOOM = 0.6
_FOCUS_LENGTHS = 2.5
_LONGEST_FOCUS = 8  # metres, which stands for the length of scenery or of the floor
_FREE_RANGE = 0.3  # of the view's size from its middle, within which a driven car leaves the camera still
_CATCHING_UP = 1.0  # seconds
_SNAP = 0.25  # metres
_GIZMO_ROUNDING = 1e-4  # metres: the gizmo works in single precision


class _Gesture(Enum):
    """What a held mouse button is moving."""

    CAMERA = auto()
    SUBJECT = auto()
    GIZMO = auto()


class _Press(NamedTuple):
    """What was under the pointer when a button went down."""

    subject: SceneSubj | None = None
    point: Floats | None = None  # on the subject, or else on the floor
    is_double: bool = False


class SceneView:
    """The view of the whole scene. It turns the mouse into selections, edits and moves of the camera."""

    def __init__(self, bench: Workbench, camera: Camera) -> None:
        self._bench = bench
        self.camera = camera
        self.gizmo: im_guizmo.OPERATION | None = None
        self.cut_follows = True  # whether the cut goes with a moving car, which it does until set by hand
        self.wants_menu = False
        self.menu_spot: tuple[float, float] | None = None  # where the context menu was opened
        self._gesture: _Gesture | None = None
        self._has_moved = False
        self._press = _Press()
        self._grip = np.zeros(3)  # the point by which a dragged subject is held, from its origin
        self._rotation = np.zeros(4)  # which it had when the drag began

    @property
    def _is_measuring(self) -> bool:
        return self._bench.modes.ruler is not None

    def frame_all(self) -> None:
        """Bring the whole scene into view."""
        self.camera.frame(outline_of(self._bench))

    def frame_selected(self) -> None:
        """Turn the camera to the gap of the explained pair, or else to the selected subjects."""
        pair = self._bench.pair
        if pair:
            self.cut_follows = True
            stage = self._bench.stage
            stage.cut = cut_to_show((pair.first, pair.second), stage.cut)
            frame_gap(self.camera, pair, stage.cut)
        else:
            self.camera.frame(corners_round(self._bench.selection.subjects), 1.5)

    def follow_moved_car(self, seconds: float) -> None:
        """Keep a car that is driven or dragged in sight: move the cut, and if it is driven the camera."""
        bench = self._bench
        car = bench.selection.subject
        is_driven = bench.playback.driver.car is bench.playback.car and not bench.is_still
        if car is None or not (is_driven or bench.playback.controls.dragging):
            return
        if self.cut_follows and bench.is_ready:
            bench.stage.cut = cut_to_show([car], bench.stage.cut)
        rect = self.camera.rect
        off_middle = np.abs(self.camera.to_screen(car.position)[0] - rect.middle) / rect.size
        if is_driven and not (off_middle < _FREE_RANGE).all():  # it is NaN behind the camera
            share = min(seconds / _CATCHING_UP, 1)
            self.camera.target = self.camera.target + share * (car.position - self.camera.target)

    def deselect(self) -> None:
        """Select nothing, and put the ruler away."""
        self._bench.selection.select(None)
        self._bench.modes.ruler = None

    def toggle_gizmo(self, gizmo: im_guizmo.OPERATION) -> None:
        """Show this gizmo, or hide it if it is shown."""
        self.gizmo = None if self.gizmo == gizmo else gizmo

    def spot_for_new(self) -> Floats:
        """Return where to add a subject: at the context menu, under the pointer, or in mid-view."""
        rect = self.camera.rect
        middle = rect.x + rect.width / 2, rect.y + rect.height / 2
        x, y = self.menu_spot or (pointer() if is_over(self.camera) else middle)
        hit = self._pick(x, y)
        if hit and isinstance(hit.subject.model, Scenery):
            return hit.point
        spot = self.camera.on_plane(x, y, np.zeros(3), UP)
        spot = (self.camera.target if spot is None else spot) * (1, 0, 1) + 0.0  # never -0.0
        if self._bench.scene.table:
            width, depth = self._bench.scene.table
            limit = _TABLE_SHARE * np.array([width, 0, depth]) / 2
            return np.clip(spot, -limit, limit)
        return spot

    def read_mouse(self) -> None:
        """Act on what the mouse did in this frame."""
        zoom_camera(self.camera)
        if self._use_gizmo():
            return
        if self._gesture is None and was_pressed_over(self.camera):
            self._begin_gesture()
        elif not imgui.is_any_mouse_down():
            if self._gesture is _Gesture.CAMERA and not self._has_moved:
                self._click()
            self._gesture = None
            arranging.let_go(self._bench)
        elif self._gesture is _Gesture.CAMERA:
            self._has_moved |= any(imgui.is_mouse_dragging(button, CLICK_SLACK) for button in BUTTONS)
            drag_camera(self.camera)
        elif self._gesture is _Gesture.SUBJECT:
            self._drag_subject()

    def _pick(self, x: float, y: float) -> Picked | None:
        return pick(self._bench.scene, *self.camera.ray(x, y), self._bench.stage.cut)

    def _begin_gesture(self) -> None:
        """Take hold of the subject under the pointer, if it can be dragged, and otherwise of the camera."""
        io = imgui.get_io()
        hit = self._pick(*pointer())
        is_double = imgui.is_mouse_double_clicked(LEFT) and not (self._is_measuring or io.key_ctrl)
        self._gesture = _Gesture.CAMERA
        self._has_moved = False
        if hit is None:
            self._press = _Press(None, self.camera.on_plane(*pointer(), np.zeros(3), UP), is_double)
            return
        subject, point = hit
        self._press = _Press(subject, point, is_double)
        # Scenery fills the view, so a drag on it turns the camera.
        if isinstance(subject.model, Scenery) or self._is_measuring or not imgui.is_mouse_clicked(LEFT):
            return
        if io.key_ctrl or io.key_shift or is_double or not self._bench.can_arrange:
            return
        self._gesture = _Gesture.SUBJECT
        self._grip = point - subject.position
        self._rotation = subject.rotation
        selection = self._bench.selection
        if subject is not selection.subject:
            partner = selection.subject if subject is selection.partner else None
            companions = selection.subjects if subject in selection.subjects else ()
            selection.select(subject, partner, companions)

    def _click(self) -> None:
        """Act on a press and a release with no drag between."""
        io = imgui.get_io()
        selection = self._bench.selection
        subject, point, is_double = self._press
        if imgui.is_mouse_released(RIGHT):
            if subject not in selection.subjects:
                selection.select(subject)
            self.menu_spot = pointer()
            self.wants_menu = True
        elif not imgui.is_mouse_released(LEFT):
            return
        elif is_double and point is not None:
            self._focus(subject, point)
        elif self._is_measuring:
            self._bench.modes.measure_to(point)
        else:
            selection.click(subject, adds=io.key_ctrl, pairs=io.key_shift)

    def _focus(self, subject: SceneSubj | None, point: Floats) -> None:
        """Make the camera orbit round this point, from nearer."""
        length = min(subject.gabarites_on_load.box.size.max(), _LONGEST_FOCUS) if subject else _LONGEST_FOCUS
        self.camera.target = point
        self.camera.distance = min(_FOCUS_ZOOM * self.camera.distance, _FOCUS_LENGTHS * length)

    def _drag_subject(self) -> None:
        """Move the selected subject so that the point by which it is held lies under the pointer."""
        subject = self._bench.selection.subject
        is_dragging = self._has_moved or imgui.is_mouse_dragging(LEFT, CLICK_SLACK + 1)
        if subject is None or self._press.point is None or not is_dragging:
            return
        normal = UP if abs(self.camera.pitch) > _EDGE_ON else self.camera.backward
        spot = self.camera.on_plane(*pointer(), self._press.point, normal)
        if spot is not None:
            self._begin_moving()
            arranging.drag(self._bench, subject, spot - self._grip, self._rotation)

    def _begin_moving(self) -> None:
        """Note that the gesture moves a subject. Its first move begins the edit."""
        if not self._has_moved:
            undoing.begin_edit(self._bench)
        self._has_moved = True
        self._bench.playback.controls.dragging = True

    def _use_gizmo(self) -> bool:
        """Draw the gizmo in the middle of the selected subject, and return whether it is being dragged."""
        subject = self._bench.selection.subject
        if self.gizmo is None or subject is None or not self._bench.can_arrange:
            return False
        if self._gesture in (_Gesture.CAMERA, _Gesture.SUBJECT):
            return False
        centre = subject.gabarites_on_load.box.center
        pivot = subject.position + rotated(subject.rotation, centre)
        before = pose_matrix(pivot, subject.rotation)
        after = manipulate(self.camera, self.gizmo, before, _SNAP, is_local=self.gizmo == TURN)
        if after is None:
            return False
        if self._gesture is None:
            self._gesture = _Gesture.GIZMO
            self._has_moved = False
        if np.abs(after - before).max() > _GIZMO_ROUNDING:
            rotation = subject.rotation if self.gizmo == MOVE else rotation_of(after)
            shift = (after - before)[:3, 3] + rotated(subject.rotation, centre) - rotated(rotation, centre)
            shift[np.abs(shift) < _GIZMO_ROUNDING] = 0
            self._begin_moving()
            arranging.place(self._bench, subject, subject.position + shift, rotation)
        return True
