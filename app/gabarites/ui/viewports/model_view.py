"""One model alone, from four sides, with handles on its pieces."""

import math
from typing import NamedTuple

import numpy as np
from imgui_bundle import imgui

from gabarites.geometry.pieces import CORNERS, Piece, as_capsule, fields_of
from gabarites.kernels.types import Floats
from gabarites.loading.model import Model
from gabarites.overlays.model import sketch_handles, sketch_pieces
from gabarites.overlays.picture import Picture, lone_batch
from gabarites.overlays.sketch import Sketch, sketch_dimensions
from gabarites.overlays.wheels import sketch_front_figures, sketch_side_figures
from gabarites.render.camera import Camera, Rect
from gabarites.render.framing import extreme_points
from gabarites.ui.viewports.part_picker import PartPicker
from gabarites.ui.viewports.pointer import (
    CLICK_SLACK,
    LEFT,
    drag_camera,
    is_over,
    pointer,
    was_pressed_over,
    zoom_camera,
)
from gabarites.ui.viewports.wheel_editor import WheelEditor
from gabarites.workbench.actions import piece_edits, refitting, undoing
from gabarites.workbench.bench import Workbench
from gabarites.workbench.pictures import error_range

ALL = "All"
_GRAB_REACH = 10  # points from a handle, within which a press takes it
_LEFT_SHARE = 0.58  # of the width, for the side and top views, in which a car is long
_GUTTER = 2  # points between two views
_DIMENSION_ROOM = 0.22  # of the model's length, left round it for the dimension lines


class _Grab(NamedTuple):
    """A handle that is being dragged, and how things stood when it was taken."""

    handle: int
    pieces: tuple[Piece, ...]
    point: Floats


class ModelView:
    """The views of the inspected model, and the state of its piece editor."""

    def __init__(self, bench: Workbench) -> None:
        self._bench = bench
        self.cameras = {
            "Side": Camera(90, 0, is_orthographic=True),
            "Front": Camera(180, 0, is_orthographic=True),
            "Top": Camera(90, 90, is_orthographic=True),
            "3D": Camera(215, 17),
        }
        self.shown = ALL  # or the name of one camera
        self.parts = PartPicker(bench)
        self.wheels = WheelEditor(bench)
        self.shows_editor = False
        self.opens_editor = False  # a request that the panel unfold it, and scroll to the chosen piece
        self.mirrored = True  # whether an edit of a piece, a part or a wheel also changes its mirror image
        self.piece = 0  # the index of the piece that is being edited
        self._locked: list[Piece] = []
        self._framed: object = None  # stands for what the cameras were last fitted to
        self._held_camera: Camera | None = None  # of the view in which a button went down
        self._grab: _Grab | None = None
        self._pressed_at = 0.0, 0.0
        self._has_moved = False
        self._is_boxing = False

    @property
    def has_handles(self) -> bool:
        """Whether pieces or wheels are being edited."""
        return self.shows_editor or self.wheels.is_shown

    def visible(self) -> dict[str, Camera]:
        """Return the cameras of the views that are shown, by name."""
        return self.cameras if self.shown == ALL else {self.shown: self.cameras[self.shown]}

    def chosen(self, model: Model) -> int:
        """Return the index of the model's piece that is being edited."""
        return min(self.piece, len(model.gabarites.pieces) - 1)

    def locks(self, model: Model) -> set[int]:
        """Return the indices of the locked pieces. A lock is on the piece, so it outlasts edits of others."""
        locked = list(map(fields_of, self._locked))
        return {row for row, piece in enumerate(model.gabarites.pieces) if fields_of(piece) in locked}

    def toggle_lock(self, model: Model, index: int) -> None:
        """Lock a piece and its twin, or unlock them."""
        pieces = model.gabarites.pieces
        locks = self.locks(model)
        rows = piece_edits.with_twin(pieces, index, self.mirrored)
        self._locked = [pieces[row] for row in (locks - rows if index in locks else locks | rows)]

    def add(self, model: Model) -> None:
        """Add a capsule to the model, and choose it."""
        pieces = piece_edits.with_new(model.gabarites.pieces, model.gabarites.box.size, self.mirrored)
        refitting.change_pieces(self._bench, model, pieces)
        self.piece = len(pieces) - 1

    def duplicate(self, model: Model) -> None:
        """Copy the chosen piece, and choose the copy."""
        pieces = piece_edits.with_copy(model.gabarites.pieces, self.chosen(model), self.mirrored)
        refitting.change_pieces(self._bench, model, pieces)
        self.piece = len(pieces) - 1

    def delete(self, model: Model) -> None:
        """Delete the chosen piece."""
        pieces = piece_edits.without(model.gabarites.pieces, self.chosen(model), self.mirrored)
        refitting.change_pieces(self._bench, model, pieces)

    def lay_out(self, area: Rect, model: Model) -> None:
        """Share the area among the views, and frame the model again if it or they have changed."""
        rects = _quarters(area) if self.shown == ALL else [area]
        for camera, rect in zip(self.visible().values(), rects):
            camera.rect = rect
        stance = model.stance
        framing = area, self.shown, model.file_mesh, stance.axes.tolist(), stance.metres_per_unit
        if framing != self._framed:
            self._framed = framing
            self.frame(model)

    def frame(self, model: Model) -> None:
        """Bring the model and its pieces into every view. The flat views share one scale, as on a drawing."""
        box = model.gabarites.box
        with_dimensions = box.center + CORNERS * (box.size + _DIMENSION_ROOM * box.size.max())
        points = np.vstack([with_dimensions, extreme_points(model.gabarites.pieces, np.eye(3))])
        for camera in self.visible().values():
            camera.frame(points, 1.12 if camera.is_orthographic else 0.95)
        flat = [camera for camera in self.visible().values() if camera.is_orthographic]
        metres_a_pixel = max((camera.distance * camera.pixel_slope for camera in flat), default=0)
        for camera in flat:
            camera.distance = metres_a_pixel / camera.pixel_slope

    def pictures(self, model: Model) -> list[tuple[Picture, Camera]]:
        """Return what each visible view shows, with its camera."""
        return [(self._picture(model, name, camera), camera) for name, camera in self.visible().items()]

    def _picture(self, model: Model, name: str, camera: Camera) -> Picture:
        """Return what the view of this name shows: the model, with its measures, pieces and handles."""
        modes = self._bench.modes
        picture = Picture(
            [lone_batch(model, "alone" in modes.overlays)],
            captions=[name],
            floor=None if camera.is_orthographic else 0.0,
            fades_left_out=True,
            x_ray=modes.x_ray,
            wireframe=modes.wireframe,
        )
        if "error" in modes.overlays:
            picture.error_range = error_range([model])
            picture.has_legend = self.shown != ALL or name == "3D"
        if camera.is_orthographic:
            self._sketch_measures(picture.sketch, model, name, camera)
        if "capsules" in modes.overlays:
            is_filled = not modes.overlays & {"error", "alone"}
            chosen = self.chosen(model) if self.shows_editor else None
            faults = self._bench.measurements.faults(model)
            sketch_pieces(
                picture.sketch, model.gabarites, chosen, is_filled, faults.proud if faults else None
            )
            if chosen is not None:
                handles = [handles_in(camera, piece) for piece in model.gabarites.pieces]
                sketch_handles(picture.sketch, handles, chosen)
        if self.wheels.is_shown:
            self.wheels.sketch(picture.sketch, model)
        self.parts.sketch(picture.sketch, model)
        return picture

    def _sketch_measures(self, sketch: Sketch, model: Model, name: str, camera: Camera) -> None:
        """Draw the size in a flat view. The figures take its place below the model, and it moves above."""
        box = model.gabarites.box
        right, up, _ = camera.axes
        profile = model.mesh.profile if self._bench.modes.figures and name != "Top" else None
        sketch_dimensions(sketch, box, right, -up if profile else up)
        if profile and name == "Side":
            sketch_side_figures(sketch, profile, box)
        elif profile:
            sketch_front_figures(sketch, profile, model.wheels, box)

    def read_mouse(self, model: Model) -> None:
        """Act on what the mouse did in this frame."""
        for camera in self.visible().values():
            zoom_camera(camera)
            if self._held_camera is None and was_pressed_over(camera):
                self._press(model, camera)
                return
        held = self._held_camera
        if held is None or not imgui.is_any_mouse_down():
            if self.wheels.is_dragging:
                self.wheels.finish()
            elif held and self._grab is None and not self._has_moved and imgui.is_mouse_released(LEFT):
                self.parts.apply(model)
            self._held_camera = None
            hovered = next(filter(is_over, self.visible().values()), None)
            # Among the handles of wheels, a click that misses must not leave a wheel out of the fit.
            may_pick = "alone" not in self._bench.modes.overlays and not self.wheels.is_shown
            self.parts.hover(model, hovered if may_pick else None, self.mirrored)
        elif self.wheels.is_dragging:
            self.parts.target = None
            if imgui.is_mouse_dragging(LEFT, CLICK_SLACK - 1):
                self.wheels.drag(model, held, self.mirrored)
        elif self._is_boxing:
            self.parts.drag_box(model, held, self._pressed_at)
        elif self._grab is None:
            if math.dist(pointer(), self._pressed_at) > CLICK_SLACK:
                self._has_moved = True
                self.parts.target = None
            drag_camera(held, may_orbit=not held.is_orthographic)
        elif self._has_moved or imgui.is_mouse_dragging(LEFT, CLICK_SLACK - 1):
            self.parts.target = None
            self._drag_handle(model, held, self._grab)

    def _press(self, model: Model, camera: Camera) -> None:
        """Begin a gesture in this camera's view: a box, a drag of a handle, or a move of the camera."""
        is_left = imgui.is_mouse_clicked(LEFT)
        self._held_camera = camera
        self._pressed_at = pointer()
        self._has_moved = False
        self._is_boxing = is_left and imgui.get_io().key_ctrl
        self._grab = None
        if is_left and self.wheels.is_shown and not self._is_boxing and self.wheels.grab(model, camera):
            return
        shows_handles = self.shows_editor and "capsules" in self._bench.modes.overlays
        if is_left and shows_handles and not self._is_boxing:
            self._grab_nearest_handle(model, camera)

    def _grab_nearest_handle(self, model: Model, camera: Camera) -> None:
        """Take the handle under the pointer, if any: one of the chosen piece's, or any piece's centre."""
        pieces = model.gabarites.pieces
        chosen = self.chosen(model)
        own = handles_in(camera, pieces[chosen])
        handles = [(chosen, handle) for handle in range(len(own))]
        handles += [(row, piece_edits.CENTRE) for row in range(len(pieces))]
        points = np.vstack([own, *map(piece_edits.centre_of, pieces)])
        misses = np.nan_to_num(np.linalg.norm(camera.to_screen(points) - pointer(), axis=1), nan=np.inf)
        # Where handles coincide, as twins do from the side, the chosen piece's wins, and then a centre.
        head_starts = np.zeros(len(handles))
        head_starts[[row == chosen for row, _ in handles]] += 2
        head_starts[[handle == piece_edits.CENTRE for _, handle in handles]] += 1
        nearest = int((misses - head_starts).argmin())
        grabbed = camera.on_plane(*pointer(), points[nearest], camera.backward)
        if misses[nearest] <= _GRAB_REACH and grabbed is not None:
            self.piece, handle = handles[nearest]
            self._grab = _Grab(handle, pieces, grabbed)

    def _drag_handle(self, model: Model, camera: Camera, grab: _Grab) -> None:
        spot = camera.on_plane(*pointer(), grab.point, camera.backward)
        if spot is None:
            return
        before = grab.pieces[self.piece]
        shift = (spot - grab.point).round(3)
        after = piece_edits.dragged(before, grab.handle, shift, _outward(before, camera))
        pieces = piece_edits.with_piece(grab.pieces, self.piece, after, self.mirrored)
        if list(map(fields_of, pieces)) != list(map(fields_of, model.gabarites.pieces)):
            if not self._has_moved:
                undoing.begin_edit(self._bench, changes_layout=False)
            self._has_moved = True
            refitting.set_pieces(self._bench, model, pieces)


def handles_in(camera: Camera, piece: Piece) -> Floats:
    """Return the points at which a piece's handles are drawn in this camera's view."""
    return piece_edits.handles_of(piece, _outward(piece, camera))


def _outward(piece: Piece, camera: Camera) -> Floats:
    """Return the direction that is square to a piece's length as the camera sees it, upward if it can be."""
    capsule = as_capsule(piece)
    _, up, backward = camera.axes
    across = np.cross(capsule.b - capsule.a, backward)
    size = np.linalg.norm(across)
    if size < 1e-3:  # it is seen end on
        return up
    return across / size if across @ up >= 0 else -across / size


def _quarters(area: Rect) -> list[Rect]:
    """Return the rectangles of four views, row by row."""
    left_width = round(_LEFT_SHARE * area.width)
    top_height = round(area.height / 2)
    columns = (area.x, left_width - _GUTTER), (area.x + left_width, area.width - left_width)
    rows = (area.y, top_height - _GUTTER), (area.y + top_height, area.height - top_height)
    return [Rect(x, y, width, height) for y, height in rows for x, width in columns]
