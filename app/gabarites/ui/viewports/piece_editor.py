"""Selecting a model's pieces, and editing them by commands and with the gizmo."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from imgui_bundle import imgui
from scipy.spatial import ConvexHull
from scipy.spatial.transform import Rotation

from gabarites.geometry.arrays import affine
from gabarites.geometry.gabarites import Gabarites
from gabarites.geometry.pieces import Box, Piece, fields_of, moved
from gabarites.geometry.surfaces import surface_of
from gabarites.kernels.types import Floats, Mask
from gabarites.loading.model import Model
from gabarites.render.camera import Camera
from gabarites.ui.viewports import gizmo
from gabarites.ui.viewports.pointer import CLICK_SLACK, LEFT, RIGHT, pointer
from gabarites.workbench.actions import piece_edits, refitting, undoing
from gabarites.workbench.actions.piece_edits import frame_of
from gabarites.workbench.bench import Workbench

_AXIS_KEYS = imgui.Key.x, imgui.Key.y, imgui.Key.z
_PICK_REACH = 4  # points outside a piece's outline, within which a click takes it
_SNAP_STEPS = 0.001, 0.005, 0.01, 0.05, 0.1  # metres
_SNAPS_A_LENGTH = 50  # at least, along the model
_COPY_SHIFT = np.array([0, 0.04, 0])  # in lengths of the model
_LEAST_SIZE = 1e-4  # metres: the gizmo cannot scale what is flat


@dataclass
class _Drag:
    """A drag of the gizmo, and how things stood when it began."""

    camera: Camera
    pieces: Sequence[Piece]
    start: Floats  # the gizmo's pose
    pose: Floats
    axis: int | None = None  # to which it has been locked
    has_edited: bool = False


class PieceEditor:
    """The state of the piece editor: which pieces are selected, the gizmo's tool, and any drag of it."""

    def __init__(self, bench: Workbench) -> None:
        self._bench = bench
        self.is_shown = False
        self.tool = gizmo.MOVE
        self.rows: list[int] = [0]  # of the selected pieces. The last has the gizmo and the fields
        self.scrolls_to_selection = False  # a request to the panel
        self.wants_name = False  # a request that the panel's field for the name take the keys
        self._drag: _Drag | None = None

    @property
    def is_dragging(self) -> bool:
        """Whether the gizmo is held."""
        return self._drag is not None

    def pieces(self, model: Model) -> Sequence[Piece]:
        """Return the model's pieces. Until they are edited, each box has the least angles that fit it."""
        return model.gabarites.pieces if model.is_edited else _relabelled(model.gabarites)

    def selected(self, model: Model) -> list[int]:
        """Return the rows of the selected pieces, of which there are none unless the editor is shown."""
        return [row for row in self.rows if row < len(model.gabarites.pieces)] if self.is_shown else []

    def open(self, rows: Sequence[int]) -> None:
        """Show the editor, with these pieces selected."""
        self.is_shown = True
        self.rows = list(rows)
        self.scrolls_to_selection = True

    def select(self, row: int | None, adds: bool = False) -> None:
        """Select a piece alone or, if this `adds`, put it in the selection or take it out."""
        others = [each for each in self.rows if each != row] if adds else []
        is_taken_out = adds and row in self.rows
        self.open(others if row is None or is_taken_out else [*others, row])

    def under_pointer(self, model: Model, camera: Camera) -> list[int]:
        """Return the rows of the pieces under the pointer. The smallest is first, as it is hardest to hit."""
        found = []
        for row, piece in enumerate(model.gabarites.pieces):
            seen = camera.to_screen(surface_of(piece).vertices)
            if len(seen) < 4 or np.isnan(seen).any():
                continue
            outline = ConvexHull(seen, qhull_options="QJ")
            if (outline.equations @ (*pointer(), 1)).max() <= _PICK_REACH:
                found.append((round(outline.volume), -frame_of(piece).center @ camera.backward, row))
        return [row for *_, row in sorted(found)]

    def click(self, model: Model, camera: Camera, adds: bool) -> None:
        """Select the piece under the pointer. Another click takes the next one there."""
        rows = self.under_pointer(model, camera)
        if not adds and len(self.rows) == 1 and self.rows[0] in rows:
            rows = rows[rows.index(self.rows[0]) + 1 :] + rows
        self.select(rows[0] if rows else None, adds)

    def select_within(self, model: Model, holds: Callable[[Floats], Mask], adds: bool) -> None:
        """Select the pieces for whose centres `holds` is true."""
        centres = np.array([frame_of(piece).center for piece in model.gabarites.pieces])
        rows = np.flatnonzero(holds(centres)).tolist()
        self.open(list(dict.fromkeys(self.rows + rows)) if adds else rows)

    def add(self, model: Model, new: Sequence[Piece]) -> None:
        """Add pieces to the model, and select the last."""
        pieces = [*self.pieces(model), *new]
        refitting.change_pieces(
            self._bench, model, pieces, rows=[*range(len(pieces) - len(new)), *[None] * len(new)]
        )
        self.open([len(pieces) - 1])

    def duplicate(self, model: Model, mirrored: bool) -> None:
        """Copy the selected pieces to a little above them, and select the copies."""
        pieces = self.pieces(model)
        selected = self.selected(model)
        rows = piece_edits.with_twins(pieces, selected, mirrored)
        shift = _COPY_SHIFT * model.gabarites.box.size.max()
        self.add(model, [moved(pieces[row], np.eye(3), shift) for row in rows])
        self.open(range(len(pieces) + len(rows))[-len(selected) :])

    def delete(self, model: Model, mirrored: bool) -> None:
        """Delete the selected pieces."""
        pieces = self.pieces(model)
        gone = piece_edits.with_twins(pieces, self.selected(model), mirrored)
        kept = [row for row in range(len(pieces)) if row not in gone]
        refitting.change_pieces(self._bench, model, [pieces[row] for row in kept], rows=kept)
        self.rows = []

    def change(self, model: Model, change: Callable[[Piece], Piece], mirrored: bool) -> None:
        """Change each selected piece, as an edit of its own, unless that would leave them as they are."""
        pieces = self.pieces(model)
        changes = {row: change(pieces[row]) for row in self.selected(model)}
        if any(fields_of(piece) != fields_of(pieces[row]) for row, piece in changes.items()):
            refitting.change_pieces(self._bench, model, piece_edits.with_changes(pieces, changes, mirrored))

    def toggle_lock(self, model: Model, rows: Sequence[int], mirrored: bool) -> None:
        """Lock these pieces or, if they all are locked, unlock them."""
        pieces = self.pieces(model)
        both = set(piece_edits.with_twins(pieces, rows, mirrored))
        locks = model.locks - both if model.locks.issuperset(rows) else model.locks | both
        refitting.change_pieces(self._bench, model, pieces, locks=locks)

    def rename(self, model: Model, row: int, name: str) -> None:
        """Give a piece a name. With an empty one, it goes by its kind and number again."""
        names = list(model.given_names)
        if names[row] != name:
            names[row] = name
            refitting.change_pieces(self._bench, model, self.pieces(model), names)

    def draw_gizmo(self, model: Model, cameras: Sequence[Camera], mirrored: bool) -> None:
        """Draw the gizmo in these cameras' views, and edit the selected pieces by a drag of it."""
        selected = self.selected(model)
        snap = _snap_step(model)
        if self._drag:
            self._go_on_dragging(model, self._drag, snap, mirrored)
        elif selected:
            pieces = self.pieces(model)
            start = self._pose_of(frame_of(pieces[selected[-1]]))
            for camera in cameras:
                if gizmo.manipulate(camera, self.tool, start, snap) is not None:
                    self._drag = _Drag(camera, pieces, start, start)
                    return

    def _pose_of(self, frame: Box) -> Floats:
        edges = frame.axes.T * np.maximum(frame.size, _LEAST_SIZE)
        return affine(frame.center, edges if self.tool == gizmo.SIZE else None)

    def _go_on_dragging(self, model: Model, drag: _Drag, snap: float, mirrored: bool) -> None:
        """Follow the gizmo. X, Y and Z lock it to an axis, and Esc or the right button takes it back."""
        pose = gizmo.manipulate(drag.camera, self.tool, drag.pose, snap)
        is_cancelled = imgui.is_key_pressed(imgui.Key.escape) or imgui.is_mouse_clicked(RIGHT)
        if is_cancelled and drag.has_edited:
            undoing.undo(self._bench)
        if pose is None or is_cancelled or not self.selected(model):
            gizmo.let_go()
            self._drag = None
            return
        drag.pose = pose
        for axis, key in enumerate(_AXIS_KEYS):
            if imgui.is_key_pressed(key, repeat=False):
                drag.axis = None if drag.axis == axis else axis
        if not (drag.has_edited or imgui.is_mouse_dragging(LEFT, CLICK_SLACK - 1)):
            return
        changes = self._dragged(drag, self.selected(model), mirrored)
        pieces = piece_edits.with_changes(drag.pieces, changes, mirrored)
        if list(map(fields_of, pieces)) != list(map(fields_of, self.pieces(model))):
            if not drag.has_edited:
                undoing.begin_edit(self._bench, changes_layout=False)
            drag.has_edited = True
            refitting.set_pieces(self._bench, model, model.with_pieces(pieces))

    def _dragged(self, drag: _Drag, rows: Sequence[int], mirrored: bool) -> Mapping[int, Piece]:
        """Return the pieces that a drag changes, by row. Rounding takes out the gizmo's own error."""
        is_free = np.ones(3) if drag.axis is None else np.eye(3)[drag.axis]
        centre = drag.start[:3, 3]
        shift = drag.pose[:3, 3] - centre
        if self.tool == gizmo.MOVE:
            return {row: moved(drag.pieces[row], np.eye(3), shift.round(3) * is_free) for row in rows}
        if self.tool == gizmo.TURN:
            degrees = Rotation.from_matrix(drag.pose[:3, :3]).as_rotvec(degrees=True).round(1) * is_free
            turn = Rotation.from_rotvec(degrees, degrees=True).as_matrix().T
            return {row: piece_edits.turned(drag.pieces[row], turn, centre) for row in rows}
        piece = drag.pieces[rows[-1]]
        _, axes, size = frame_of(piece)
        growth = (np.linalg.norm(drag.pose[:3, :3], axis=0) - size).round(3) * is_free
        # A side that is pulled leaves the opposite one where it is, and an arm leaves the centre.
        sides = np.sign((axes @ shift).round(4) * growth)
        return {
            rows[-1]: piece_edits.pulled(piece, centre + sides * growth / 2 @ axes, size + growth, mirrored)
        }


@lru_cache(1)
def _relabelled(gabarites: Gabarites) -> list[Piece]:
    return [piece_edits.relabelled(piece) if isinstance(piece, Box) else piece for piece in gabarites.pieces]


def _snap_step(model: Model) -> float:
    """Return the round number of metres to which Ctrl snaps on this model: 5 cm on a car."""
    most = model.gabarites.box.size.max() / _SNAPS_A_LENGTH
    return max((step for step in _SNAP_STEPS if step <= most), default=_SNAP_STEPS[0])
