"""One model alone, from several sides, and what the mouse does there."""

import math
from typing import Literal

import numpy as np
from imgui_bundle import imgui

from gabarites.geometry.pieces import CORNERS, Capsule, corners_of
from gabarites.kernels.types import Floats, Mask
from gabarites.loading.model import Model
from gabarites.overlays.model import (
    sketch_capsule_figures,
    sketch_edges,
    sketch_ground,
    sketch_numbers,
    sketch_pieces,
    sketch_pivot,
    sketch_principal_axes,
    sketch_ruler,
    sketch_segments,
    sketch_snag,
)
from gabarites.overlays.picture import Picture, lone_batch
from gabarites.overlays.sketch import ORANGE, WHITE, Sketch, sketch_dimensions
from gabarites.overlays.wheels import sketch_front_figures, sketch_side_figures
from gabarites.render.camera import Camera, Rect
from gabarites.render.framing import extreme_points
from gabarites.ui.controls.widgets import ink
from gabarites.ui.viewports.joint_editor import JointEditor
from gabarites.ui.viewports.part_picker import PartPicker
from gabarites.ui.viewports.piece_editor import PieceEditor
from gabarites.ui.viewports.pointer import (
    BUTTONS,
    CLICK_SLACK,
    LEFT,
    RIGHT,
    drag_camera,
    is_over,
    pointer,
    zoom_camera,
)
from gabarites.ui.viewports.wheel_editor import WheelEditor
from gabarites.workbench.actions import piece_edits
from gabarites.workbench.bench import Workbench
from gabarites.workbench.pictures import error_range
from gabarites.workbench.state.part_finder import Target

ALL = "All"
_FOUR_VIEWS = "Side", "Front", "Top", "3D"
_LEFT_SHARE = 0.5  # of the width, for the side and top views
_GUTTER = 2  # points between two views
_DIMENSION_ROOM = 0.22  # of the model's length, left round it for the dimension lines


class ModelView:
    """The views of the inspected model. A click selects its parts or, while they are edited, its pieces."""

    def __init__(self, bench: Workbench) -> None:
        self._bench = bench
        self.cameras = {
            "3D": Camera(230, 17),
            "Side": Camera(90, 0, is_orthographic=True),
            "Front": Camera(180, 0, is_orthographic=True),
            "Rear": Camera(0, 0, is_orthographic=True),
            "Top": Camera(90, 90, is_orthographic=True),
            "Bottom": Camera(90, -90, is_orthographic=True),
        }
        self.shown = ALL  # or the name of one camera
        self.parts = PartPicker(bench)
        self.editor = PieceEditor(bench)
        self.wheels = WheelEditor(bench)
        self.joints = JointEditor(bench)
        self.mirrored = True  # whether an edit of a piece, a part or a wheel also changes its mirror image
        self.wanted_menu: Literal["context", "add"] | None = None
        self.pointed_part: Target | None = None  # that the menu of new pieces offers a box for
        self._mesh: object = None  # of the model whose parts are selected and hidden
        self._framed: object = None  # stands for what the cameras were last fitted to
        self._held_camera: Camera | None = None  # of the view in which a button went down
        self._pressed_at = 0.0, 0.0
        self._has_moved = False
        self._is_boxing = False

    def visible(self) -> dict[str, Camera]:
        """Return the cameras of the views that are shown, by name."""
        return {name: self.cameras[name] for name in (_FOUR_VIEWS if self.shown == ALL else [self.shown])}

    def toggle_editor(self) -> None:
        """Begin to edit the pieces, or stop."""
        self.editor.is_shown = not self.editor.is_shown
        self.wheels.is_shown = False

    def give_parts_a_piece(self, model: Model) -> None:
        """Add a box round each selected part, and begin to edit it."""
        boxes = [box for part in self.parts.triangles(model) for box in piece_edits.boxes_round(part)]
        self.editor.add(model, boxes)
        self.parts.select(None)
        self.wheels.is_shown = False

    def open_add_menu(self, model: Model) -> None:
        """Ask for the menu of new pieces, and note which part the pointer is on."""
        self.wanted_menu = "add"
        camera = next(filter(is_over, self.visible().values()), None)
        self.pointed_part = self.parts.under_pointer(model, camera, self.mirrored) if camera else None

    def give_pointed_part_a_piece(self, model: Model) -> None:
        """Add a box round the `pointed_part`."""
        self.parts.select(self.pointed_part)
        self.give_parts_a_piece(model)

    def make_parts_move(self, model: Model) -> None:
        """Give the selected parts a link of their own."""
        self.joints.make_move(model, self.parts.selected)
        self.parts.select(None)
        self.wheels.is_shown = False

    def keep_to_link(self, name: str | None) -> None:
        """Have the piece editor show the link of this name alone, or with None them all."""
        self.joints.link_alone = name
        self.editor.open([0])

    def part_in_view(self, model: Model) -> Model:
        """Return the model, or the link of it to which the piece editor keeps."""
        name = self.joints.link_alone if self.editor.is_shown else None
        return next((link.model for link in model.links if link.name == name), model)

    def _shows_joints(self, model: Model) -> bool:
        """Return whether the links are posed. Parts, pieces and wheels are picked with them at rest."""
        is_picking = self.editor.is_shown or self.wheels.is_shown or self.parts.selected
        return bool(model.joints and self.joints.is_shown and not is_picking)

    def deselect(self) -> None:
        """Put the ruler away, or else select nothing."""
        if self._bench.modes.ruler is not None:
            self._bench.modes.ruler = None
        elif self.editor.is_shown:
            self.editor.select(None)
        else:
            self.parts.select(None)

    def inspect(self, model: Model) -> None:
        """Take up a model. What was selected or hidden of another mesh is forgotten."""
        if model.file_mesh is not self._mesh:
            self._mesh = model.file_mesh
            self.parts = PartPicker(self._bench)
            self.editor.rows = [0]
            self.joints = JointEditor(self._bench)
        self.joints.update(model)

    def lay_out(self, area: Rect, model: Model) -> None:
        """Share the area among the views, and frame the model again if it or they have changed."""
        self.inspect(model)
        rects = _quarters(area) if self.shown == ALL else [area]
        for camera, rect in zip(self.visible().values(), rects):
            camera.rect = rect
        stance = model.stance
        framing = area, self.shown, model.file_mesh, model.name, stance.axes.tolist(), stance.metres_per_unit
        if framing != self._framed:
            self._framed = framing
            self.frame(model)

    def frame(self, model: Model) -> None:
        """Bring the model and its pieces into every view."""
        box = model.gabarites.box
        outline = np.vstack([corners_of(box), extreme_points(model.gabarites.pieces, np.eye(3))])
        self._frame(outline, box.center + CORNERS * (box.size + _DIMENSION_ROOM * box.size.max()))

    def frame_selected(self, model: Model) -> None:
        """Bring the selected pieces or parts into every view, or with none the model."""
        rows = self.editor.selected(model)
        if rows:
            points = extreme_points([model.gabarites.pieces[row] for row in rows], np.eye(3))
        elif self.parts.selected and not self.editor.is_shown:
            points = np.vstack(self.parts.triangles(model)).reshape(-1, 3)
        else:
            self.frame(model)
            return
        roomy = (points.min(axis=0) + points.max(axis=0)) / 2 + 1.4 * CORNERS * np.ptp(points, axis=0)
        self._frame(roomy, roomy)

    def _frame(self, points: Floats, in_flat_views: Floats) -> None:
        """Fit the views to points. The flat ones take in more, and share one scale, as on a drawing."""
        for camera in self.visible().values():
            camera.frame(np.vstack([points, in_flat_views]) if camera.is_orthographic else points, 1.16)
        flat = [camera for camera in self.visible().values() if camera.is_orthographic]
        metres_a_pixel = max((camera.distance * camera.pixel_slope for camera in flat), default=0)
        for camera in flat:
            camera.distance = metres_a_pixel / camera.pixel_slope

    def pictures(self, model: Model) -> list[tuple[Picture, Camera]]:
        """Return what each visible view shows, with its camera."""
        self.inspect(model)
        return [(self._picture(model, name, camera), camera) for name, camera in self.visible().items()]

    def _picture(self, model: Model, name: str, camera: Camera) -> Picture:
        """Return what the view of this name shows: the model, with its measures, axes and pieces."""
        modes = self._bench.modes
        overlays = modes.overlays
        at_rest = model
        is_posed = self._shows_joints(model) and self.joints.is_posed(model)
        model = self.joints.posed(model) if is_posed else model
        batches = [lone_batch(model, "alone" in overlays)]
        if "alone" not in overlays:
            whole = batches[0]._replace(mesh=self.parts.shown_mesh(model))
            batches = self.joints.batches(at_rest) if is_posed else [whole]
        picture = Picture(
            [batch for batch in batches if batch.mesh.jobs],
            captions=[name],
            floor=None if camera.is_orthographic else 0.0,
            has_grid=not camera.is_orthographic,
            fades_left_out=True,
            x_ray=modes.x_ray,
            wireframe=modes.wireframe,
        )
        sketch = picture.sketch
        if "error" in overlays:
            picture.error_range = error_range([at_rest])
            picture.has_legend = self.shown != ALL or name == "3D"
        if camera.is_orthographic:
            self._sketch_measures(sketch, model, name, camera)
        selected = self.editor.selected(model)
        if "pieces" in overlays:
            sketch_pieces(sketch, model.gabarites, selected, filled=not overlays & {"error", "alone"})
            if snag := self._bench.measurements.snag(model):
                sketch_snag(sketch, snag.edge)
            if self.editor.is_shown or modes.x_ray:
                sketch_edges(sketch, model.gabarites)
        boxes = self.joints.boxes(at_rest) if self._shows_joints(at_rest) else [model.gabarites.box]
        if "boxes" in overlays:
            sketch.add_boxes(np.array(list(map(corners_of, boxes))), WHITE, 1, opacity=0.5)
        if "axes" in overlays and len(boxes) > 1:
            for box in boxes:
                sketch_principal_axes(sketch, box, 0.8, is_labelled=False)
        elif "axes" in overlays:
            self._sketch_axes(sketch, model, camera)
        if overlays & {"pieces", "alone"} and not self.wheels.is_shown:
            sketch_numbers(sketch, model.gabarites, but=selected[-1:])  # the gizmo stands there
        if self.wheels.is_shown:
            self.wheels.sketch(sketch, model)
        if self._shows_joints(at_rest):
            self.joints.sketch(sketch, at_rest, camera)
        if not self.editor.is_shown:
            self.parts.sketch(sketch, model)
        if modes.ruler:
            sketch_ruler(sketch, np.array(modes.ruler))
        return picture

    def _sketch_axes(self, sketch: Sketch, model: Model, camera: Camera) -> None:
        """Draw how the gabarites came about. While something is edited, that keeps to the background."""
        gabarites = model.gabarites
        if self.editor.is_shown or self.wheels.is_shown:
            sketch_principal_axes(sketch, gabarites.box, 0.8, is_labelled=False)
            return
        is_labelled = not camera.is_orthographic  # a flat view has its dimensions
        sketch_principal_axes(sketch, gabarites.box, 2, is_labelled)
        sketch_segments(sketch, gabarites.capsules)
        first, *others = gabarites.pieces
        has_room = camera.is_orthographic or self.shown != ALL
        if isinstance(first, Capsule) and not others and has_room:
            sketch_capsule_figures(sketch, first, camera.axes)
        sketch_pivot(sketch, model.stance.to_standing(np.zeros(3)), is_labelled)

    def _sketch_measures(self, sketch: Sketch, model: Model, name: str, camera: Camera) -> None:
        """Draw the size in a flat view. The figures take its place below the model, and it moves above."""
        box = model.gabarites.box
        right, up, _ = camera.axes
        is_level = camera.pitch == 0
        if is_level:
            sketch_ground(sketch, box, right)
        profile = model.mesh.profile if self._bench.modes.figures and is_level else None
        sketch_dimensions(sketch, box, right, -up if profile else up)
        if profile and name == "Side":
            sketch_side_figures(sketch, profile, box)
        elif profile:
            sketch_front_figures(sketch, profile, model.wheels, box)

    def read_mouse(self, model: Model) -> None:
        """Act on what the mouse did in this frame."""
        cameras = list(self.visible().values())
        hovered = next(filter(is_over, cameras), None)
        is_pressed = any(map(imgui.is_mouse_clicked, BUTTONS))
        was_dragging = self.editor.is_dragging or self.joints.is_dragging
        if hovered and not was_dragging:
            zoom_camera(hovered)
            self._bench.measurements.part_finder(model)  # so that it is ready for a click
        if self._bench.modes.ruler is None:
            # Only the view that was pressed may take the gizmo, which can reach out of its own view.
            offered = [camera for camera in cameras if camera is hovered or not is_pressed]
            self.editor.draw_gizmo(model, offered, self.mirrored)
            if self._shows_joints(model) or self.joints.is_dragging:
                self.joints.draw_gizmo(model, offered)
            if was_dragging or self.editor.is_dragging or self.joints.is_dragging:
                return
        held = self._held_camera
        if held is None:
            if hovered and is_pressed:
                self._press(model, hovered)
        elif imgui.is_any_mouse_down():
            self._drag(model, held)
        else:
            self._held_camera = None
            self._release(model, held)

    def _press(self, model: Model, camera: Camera) -> None:
        """Begin a gesture in this camera's view: a click, a box, a drag of a wheel, or one of the camera."""
        is_left = imgui.is_mouse_clicked(LEFT)
        io = imgui.get_io()
        self._held_camera = camera
        self._pressed_at = pointer()
        self._has_moved = False
        # A flat view cannot be orbited, so there a plain drag draws the box.
        self._is_boxing = is_left and (io.key_ctrl or (camera.is_orthographic and not io.key_shift))
        if is_left and self.wheels.is_shown:
            self.wheels.grab(model, camera)

    def _drag(self, model: Model, camera: Camera) -> None:
        self._has_moved |= math.dist(pointer(), self._pressed_at) > CLICK_SLACK
        if self.wheels.is_dragging:
            if self._has_moved:
                self.wheels.drag(model, camera, self.mirrored)
        elif not self._is_boxing:
            drag_camera(camera, may_orbit=not camera.is_orthographic)
        elif self._has_moved:
            low, high = (imgui.ImVec2(*corner) for corner in np.sort([self._pressed_at, pointer()], axis=0))
            canvas = imgui.get_foreground_draw_list()
            canvas.add_rect_filled(low, high, ink((*ORANGE, 0.15)))
            canvas.add_rect(low, high, ink((*WHITE, 1)))

    def _release(self, model: Model, camera: Camera) -> None:
        io = imgui.get_io()
        if self.wheels.is_dragging:
            self.wheels.finish()
        elif self._has_moved:
            if self._is_boxing:
                self._select_in_box(model, camera, adds=io.key_shift)
        elif imgui.is_mouse_released(RIGHT):
            self._open_menu(model, camera)
        elif imgui.is_mouse_released(LEFT):
            self._click(model, camera, adds=io.key_shift or io.key_ctrl)

    def _select_in_box(self, model: Model, camera: Camera, adds: bool) -> None:
        low, high = np.sort([self._pressed_at, pointer()], axis=0)

        def holds(points: Floats) -> Mask:
            seen = camera.to_screen(points)
            return ((seen >= low) & (seen <= high)).all(axis=1)

        picker = self.editor if self.editor.is_shown else self.parts
        picker.select_within(model, holds, adds)

    def _click(self, model: Model, camera: Camera, adds: bool) -> None:
        if self._bench.modes.ruler is not None:
            self._bench.modes.measure_to(self._point_under_pointer(model, camera))
        elif self.editor.is_shown:
            self.editor.click(model, camera, adds)
        else:
            self.parts.select(self.parts.under_pointer(model, camera, self.mirrored), adds)

    def _point_under_pointer(self, model: Model, camera: Camera) -> Floats | None:
        """Return a point on the mesh or else the ground. A flat view is measured in one plane."""
        if camera.is_orthographic:
            return camera.on_plane(*pointer(), model.gabarites.box.center, camera.backward)
        hit = self.parts.hit(model, camera)
        return hit.point if hit else camera.on_plane(*pointer(), np.zeros(3), np.eye(3)[1])

    def _open_menu(self, model: Model, camera: Camera) -> None:
        """Ask for the menu, after selecting what is under the pointer unless that is selected already."""
        self.wanted_menu = "context"
        if self.editor.is_shown:
            rows = self.editor.under_pointer(model, camera)
            if rows and not set(rows) & set(self.editor.rows):
                self.editor.select(rows[0])
        elif (target := self.parts.under_pointer(model, camera, self.mirrored)) not in (
            None,
            *self.parts.selected,
        ):
            self.parts.select(target)


def _quarters(area: Rect) -> list[Rect]:
    """Return the rectangles of four views, row by row."""
    left_width = round(_LEFT_SHARE * area.width)
    top_height = round(area.height / 2)
    columns = (area.x, left_width - _GUTTER), (area.x + left_width, area.width - left_width)
    rows = (area.y, top_height - _GUTTER), (area.y + top_height, area.height - top_height)
    return [Rect(x, y, width, height) for y, height in rows for x, width in columns]
