"""The mouse in the scene: select, drag, the gizmo, and the camera."""

import numpy as np
from imgui_bundle import imgui
from imgui_bundle.imguizmo import im_guizmo

from gabarites.geometry.transforms import pose_matrix, rotated, rotation_of
from gabarites.kernels.types import Floats
from gabarites.loading.model import is_scenery
from gabarites.render.camera import UP, Camera
from gabarites.render.framing import corners_round, frame_gap
from gabarites.scene.subject import SceneSubj
from gabarites.ui.viewports.pointer import (
    LEFT,
    MIDDLE,
    RIGHT,
    drag_camera,
    is_over,
    pointer,
    was_pressed_over,
    zoom_camera,
)
from gabarites.workbench.actions import arranging, undoing
from gabarites.workbench.bench import Workbench
from gabarites.workbench.floors import cut_over_cars
from gabarites.workbench.picking import pick
from gabarites.workbench.pictures import outline_of

LIFT, TURN = im_guizmo.OPERATION.translate, im_guizmo.OPERATION.rotate


class SceneView:
    def __init__(self, bench: Workbench, camera: Camera) -> None:
        self._bench, self.camera = bench, camera
        self.gizmo: im_guizmo.OPERATION | None = None
        self._gesture: str | None = None  # camera, car or gizmo
        self._has_moved = self._focuses = self.is_measuring = self.wants_menu = False
        self._clicked: SceneSubj | None = None
        self._point: Floats | None = None  # that was pressed on
        self.menu_spot: tuple[float, float] | None = None
        self._grip, self._offset = np.zeros(3), np.zeros(3)
        self._rotation = np.zeros(4)

    def frame_all(self) -> None:
        self.camera.frame(outline_of(self._bench))

    def frame_selected(self) -> None:
        if pair := self._bench.pair:
            stage = self._bench.stage
            stage.cut = min(stage.cut, cut_over_cars(stage.scene, (pair.first, pair.second)))
            frame_gap(self.camera, pair, stage.cut)
        else:
            self.camera.frame(corners_round(self._bench.selection.subjects), 1.5)

    def toggle_ruler(self) -> None:
        self.is_measuring, self._bench.modes.ruler = not self.is_measuring, []

    def deselect(self) -> None:
        self._bench.selection.select(None)
        self.is_measuring, self._bench.modes.ruler = False, []

    def toggle_gizmo(self, gizmo: im_guizmo.OPERATION) -> None:
        self.gizmo = None if self.gizmo == gizmo else gizmo

    def spot_for_new(self) -> Floats:
        """Under the pointer, or where its menu was opened, or else in the middle of the view."""
        rect, table = self.camera.rect, self._bench.scene.table
        x, y = self.menu_spot or (
            pointer() if is_over(self.camera) else (rect.x + rect.width / 2, rect.y + rect.height / 2)
        )
        if (hit := self._pick(x, y)) and is_scenery(hit[0].model):
            return hit[1]
        spot = self.camera.on_plane(x, y, np.zeros(3), UP)
        spot = (self.camera.target if spot is None else spot) * (1, 0, 1) + 0.0
        return np.clip(spot, *np.outer((-0.45, 0.45), (table[0], 1, table[1]))) if table else spot

    def read_mouse(self) -> None:
        zoom_camera(self.camera)
        if self._use_gizmo():
            return
        if self._gesture is None and was_pressed_over(self.camera):
            self._press()
        elif not imgui.is_any_mouse_down():
            if self._gesture == "camera" and not self._has_moved:
                self._click()
            self._gesture, self._bench.playback.controls.dragging = None, False
        elif self._gesture == "camera":
            self._has_moved |= any(imgui.is_mouse_dragging(button, 3) for button in (LEFT, RIGHT, MIDDLE))
            drag_camera(self.camera)
        elif self._gesture == "car" and (self._has_moved or imgui.is_mouse_dragging(LEFT, 4)):
            # From the side, the floor is edge on.
            plane = UP if abs(self.camera.pitch) > 2 else self.camera.axes[2]
            spot, subject = self.camera.on_plane(*pointer(), self._grip, plane), self._bench.selection.subject
            if spot is not None and subject:
                x, _, z = spot + self._offset
                self._move(np.array([x, subject.position[1], z]), self._rotation)

    def _pick(self, x: float, y: float) -> tuple[SceneSubj, Floats] | None:
        return pick(self._bench.scene, *self.camera.ray(x, y), self._bench.stage.cut)

    def _press(self) -> None:
        bench, io, hit = self._bench, imgui.get_io(), self._pick(*pointer())
        self._gesture, self._has_moved, self._clicked = "camera", False, hit[0] if hit else None
        self._point = hit[1] if hit else self.camera.on_plane(*pointer(), np.zeros(3), UP)
        self._focuses = imgui.is_mouse_double_clicked(LEFT) and not (self.is_measuring or io.key_ctrl)
        # Scenery fills the view, so a drag on it turns the camera.
        if hit is None or is_scenery(hit[0].model) or self.is_measuring or not imgui.is_mouse_clicked(LEFT):
            return
        if io.key_ctrl or io.key_shift or self._focuses:
            return
        subject, self._grip = hit
        self._gesture, self._offset, self._rotation = "car", subject.position - self._grip, subject.rotation
        if subject is not bench.selection.subject:
            companions = bench.selection.subjects if subject in bench.selection.subjects else ()
            bench.selection.select(
                subject, bench.selection.subject if subject is bench.selection.partner else None, companions
            )

    def _click(self) -> None:
        """A press and a release, with no drag between."""
        bench, io, subject = self._bench, imgui.get_io(), self._clicked
        if imgui.is_mouse_released(RIGHT):
            if subject not in bench.selection.subjects:
                bench.selection.select(subject)
            self.menu_spot, self.wants_menu = pointer(), True
        elif not imgui.is_mouse_released(LEFT):
            return
        elif self._focuses and self._point is not None:
            length = min(subject.gabarites_on_load.box.size.max(), 8) if subject else 8
            self.camera.target, self.camera.distance = (
                self._point,
                min(0.6 * self.camera.distance, 2.5 * length),
            )
        elif self.is_measuring:
            bench.modes.ruler = bench.modes.ruler[: len(bench.modes.ruler) % 2] + (
                [] if self._point is None else [self._point]
            )
        elif io.key_ctrl and subject:
            bench.selection.toggle(subject)
        else:
            bench.selection.select(
                *(bench.selection.subject, subject)
                if io.key_shift and bench.selection.subject
                else (subject, None)
            )

    def _move(self, position: Floats, rotation: Floats) -> None:
        bench = self._bench
        if not self._has_moved:
            undoing.begin_edit(bench)
        self._has_moved = bench.playback.controls.dragging = True
        if bench.selection.subject:
            arranging.place(bench, bench.selection.subject, position, rotation)

    def _use_gizmo(self) -> bool:
        """It sits at the middle of the subject's box, and turns the subject about that."""
        subject = self._bench.selection.subject
        if self.gizmo is None or subject is None or self._gesture in ("camera", "car"):
            return False
        centre = subject.gabarites_on_load.box.center
        place = subject.position + rotated(subject.rotation, centre) - self.camera.target
        before, camera = pose_matrix(place, subject.rotation), self.camera.centred()
        im_guizmo.set_orthographic(camera.is_orthographic)
        im_guizmo.begin_frame()
        im_guizmo.set_rect(*self.camera.rect)
        im_guizmo.set_gizmo_size_clip_space(0.2)
        view, projection, pose = (
            im_guizmo.Matrix16(matrix.T.ravel().tolist())
            for matrix in (camera.view, camera.projection, before)
        )
        is_lift = self.gizmo == LIFT
        mode = im_guizmo.MODE.world if is_lift else im_guizmo.MODE.local
        changed = im_guizmo.manipulate(view, projection, self.gizmo, mode, pose)
        if not im_guizmo.is_using():
            return False
        if self._gesture is None:
            self._gesture, self._has_moved = "gizmo", False
        if changed:
            after = np.array(pose.values, np.float64).reshape(4, 4).T
            rotation = subject.rotation if is_lift else rotation_of(after)
            # The gizmo works in single precision, so what it did not move is kept as it was.
            shift = (after - before)[:3, 3] + rotated(subject.rotation, centre) - rotated(rotation, centre)
            self._move(subject.position + np.where(np.abs(shift) < 1e-4, 0, shift), rotation)
        return True
