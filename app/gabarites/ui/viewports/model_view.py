"""One model alone, from four sides, with handles on its pieces."""

import math

import numpy as np
from imgui_bundle import imgui

from gabarites.geometry.gabarites import balls_of
from gabarites.geometry.pieces import CORNERS, Piece, as_capsule, fields_of
from gabarites.kernels.types import Floats
from gabarites.loading.model import Model
from gabarites.overlays.model import sketch_dimensions, sketch_handles, sketch_pieces
from gabarites.overlays.picture import Picture, lone_batch
from gabarites.render.camera import Camera, Rect
from gabarites.ui.viewports.part_picker import PartPicker
from gabarites.ui.viewports.pointer import LEFT, drag_camera, is_over, pointer, was_pressed_over, zoom_camera
from gabarites.workbench.actions import refitting, undoing
from gabarites.workbench.actions.piece_edits import (
    centre_of,
    dragged,
    handles_of,
    with_copy,
    with_piece,
    with_twin,
    without,
)
from gabarites.workbench.bench import Workbench
from gabarites.workbench.pictures import error_range

ALL = "All"
_GRAB_PIXELS = 10


class ModelView:
    def __init__(self, bench: Workbench) -> None:
        self._bench = bench
        self.cameras = {
            "Side": Camera(90, 0, is_orthographic=True),
            "Front": Camera(180, 0, is_orthographic=True),
            "Top": Camera(90, 90, is_orthographic=True),
            "3D": Camera(215, 17),
        }
        self.shown, self.mirrored, self.piece = ALL, True, 0
        self._locked: list[Piece] = []
        self._framed: object = None
        self._camera_in_hand: Camera | None = None
        self._handle: int | None = None
        self._pieces_at_press: tuple[Piece, ...] = ()
        self._press_point = np.zeros(3)
        self._has_moved = self._is_boxing = False
        self._pressed_at = 0.0, 0.0
        self.parts, self.shows_editor = PartPicker(bench), False

    def visible(self) -> dict[str, Camera]:
        return self.cameras if self.shown == ALL else {self.shown: self.cameras[self.shown]}

    def chosen(self, model: Model) -> int:
        return min(self.piece, len(model.gabarites.pieces) - 1)

    def locks(self, model: Model) -> set[int]:
        """A lock is on the piece itself, so it outlasts any change to the others."""
        locked = list(map(fields_of, self._locked))
        return {row for row, piece in enumerate(model.gabarites.pieces) if fields_of(piece) in locked}

    def toggle_lock(self, model: Model, index: int) -> None:
        pieces, locks = model.gabarites.pieces, self.locks(model)
        rows = with_twin(pieces, index, self.mirrored)
        self._locked = [pieces[row] for row in (locks - rows if index in locks else locks | rows)]

    def duplicate(self, model: Model) -> None:
        pieces = with_copy(model.gabarites.pieces, self.chosen(model), self.mirrored)
        refitting.change_pieces(self._bench, model, pieces)
        self.piece = len(pieces) - 1

    def delete(self, model: Model) -> None:
        refitting.change_pieces(
            self._bench, model, without(model.gabarites.pieces, self.chosen(model), self.mirrored)
        )

    def lay_out(self, area: Rect, model: Model) -> None:
        wide, high = round(0.58 * area.width), round(area.height / 2)
        for place, camera in enumerate(self.visible().values()):
            column, row = place % 2, place // 2
            size = (area.width - wide if column else wide - 2), (area.height - high if row else high - 2)
            camera.rect = (
                Rect(area.x + column * wide, area.y + row * high, *size) if self.shown == ALL else area
            )
        stance = model._info.stance
        framing = area, self.shown, model._info.source.mesh, stance.axes.tolist(), stance.metres_per_unit
        if framing != self._framed:
            self._framed = framing
            self.frame(model)

    def frame(self, model: Model) -> None:
        """The flat views share one scale, as on a drawing."""
        box, (ends, radii) = model.gabarites.box, balls_of(model.gabarites.pieces)
        reach = [ends + sign * np.outer(radii, axis) for axis in np.eye(3) for sign in (-1, 1)]
        points = np.vstack([box.center + CORNERS * (box.size + 0.22 * box.size.max()), *reach])
        for camera in self.visible().values():
            camera.frame(points, 1.12 if camera.is_orthographic else 0.95)
        flat = [camera for camera in self.visible().values() if camera.is_orthographic]
        metres_a_pixel = max((camera.distance * camera.pixel_slope for camera in flat), default=0)
        for camera in flat:
            camera.distance = metres_a_pixel / camera.pixel_slope

    def pictures(self, model: Model) -> list[tuple[Picture, Camera]]:
        bench, pieces, chosen, views = self._bench, model.gabarites.pieces, self.chosen(model), []
        for name, camera in self.visible().items():
            picture = Picture(
                [lone_batch(model, "alone" in bench.modes.overlays)], captions=[name], fades_left_out=True
            )
            picture.x_ray, picture.wireframe = bench.modes.x_ray, bench.modes.wireframe
            picture.floor = None if camera.is_orthographic else 0.0
            if "error" in bench.modes.overlays:
                picture.error_range, picture.has_legend = (
                    error_range([model]),
                    self.shown != ALL or name == "3D",
                )
            if camera.is_orthographic:
                sketch_dimensions(picture.sketch, model.gabarites.box, *camera.axes[:2])
            if "capsules" in bench.modes.overlays:
                is_filled = picture.error_range is None and "alone" not in bench.modes.overlays
                sketch_pieces(
                    picture.sketch, model.gabarites, chosen if self.shows_editor else None, is_filled
                )
                if self.shows_editor:
                    sketch_handles(picture.sketch, [handles_in(camera, piece) for piece in pieces], chosen)
            self.parts.sketch(picture.sketch, model)
            views.append((picture, camera))
        return views

    def read_mouse(self, model: Model) -> None:
        for camera in self.visible().values():
            zoom_camera(camera)
            if self._camera_in_hand is None and was_pressed_over(camera):
                self._press(model, camera)
                return
        held = self._camera_in_hand
        if held is None or not imgui.is_any_mouse_down():
            is_click = held and self._handle is None and not self._has_moved and imgui.is_mouse_released(LEFT)
            if is_click:
                self.parts.apply(model)
            over = next(filter(is_over, self.visible().values()), None)
            self._camera_in_hand = None
            self.parts.hover(model, None if "alone" in self._bench.modes.overlays else over, self.mirrored)
        elif self._is_boxing:
            self.parts.drag_box(model, held, self._pressed_at)
        elif self._handle is None:
            self._has_moved |= math.dist(pointer(), self._pressed_at) > 3
            self.parts.target = None if self._has_moved else self.parts.target
            drag_camera(held, may_orbit=not held.is_orthographic)
        elif self._has_moved or imgui.is_mouse_dragging(LEFT, 2):
            self.parts.target = None
            self._drag(model, held)

    def _press(self, model: Model, camera: Camera) -> None:
        self._camera_in_hand, self._handle, self._has_moved = camera, None, False
        self._pressed_at, self._is_boxing = (
            pointer(),
            imgui.get_io().key_ctrl and imgui.is_mouse_clicked(LEFT),
        )
        if (
            not imgui.is_mouse_clicked(LEFT)
            or self._is_boxing
            or not (self.shows_editor and "capsules" in self._bench.modes.overlays)
        ):
            return
        pieces, chosen = model.gabarites.pieces, self.chosen(model)
        # Where handles coincide, as twins do from the side, the chosen piece's wins.
        own = handles_in(camera, pieces[chosen])
        handles = [(chosen, handle) for handle in range(len(own))] + [(row, 0) for row in range(len(pieces))]
        points = np.vstack([own, *map(centre_of, pieces)])
        misses = np.nan_to_num(np.linalg.norm(camera.to_screen(points) - pointer(), axis=1), nan=np.inf)
        nearest = int((misses - [2 * (row == chosen) + (handle == 0) for row, handle in handles]).argmin())
        grabbed = camera.on_plane(*pointer(), points[nearest], camera.axes[2])
        if misses[nearest] <= _GRAB_PIXELS and grabbed is not None:
            self.piece, self._handle = handles[nearest]
            self._pieces_at_press, self._press_point = pieces, grabbed

    def _drag(self, model: Model, camera: Camera) -> None:
        spot = camera.on_plane(*pointer(), self._press_point, camera.axes[2])
        if spot is None or self._handle is None:
            return
        piece = self._pieces_at_press[self.piece]
        piece = dragged(piece, self._handle, (spot - self._press_point).round(3), _outward(piece, camera))
        pieces = with_piece(self._pieces_at_press, self.piece, piece, self.mirrored)
        if list(map(fields_of, pieces)) != list(map(fields_of, model.gabarites.pieces)):
            if not self._has_moved:
                undoing.begin_edit(self._bench, changes_layout=False)
            self._has_moved = True
            refitting.set_pieces(self._bench, model, pieces)


def _outward(piece: Piece, camera: Camera) -> Floats:
    """At right angles to its length as seen, and upward if it can be."""
    (a, b, _), (_, up, back) = as_capsule(piece), camera.axes
    across = np.cross(b - a, back)
    size = np.linalg.norm(across)
    return up if size < 1e-3 else across / size * (1 if across @ up >= 0 else -1)


def handles_in(camera: Camera, piece: Piece) -> Floats:
    return handles_of(piece, _outward(piece, camera))
