"""Draws ImGuizmo's gizmo in a camera's view."""

from dataclasses import replace

import numpy as np
from imgui_bundle import imgui
from imgui_bundle.imguizmo import im_guizmo

from gabarites.kernels.types import Floats
from gabarites.render.camera import Camera

MOVE = im_guizmo.OPERATION.translate
TURN = im_guizmo.OPERATION.rotate
SIZE = im_guizmo.OPERATION.scale

_ARM = 76  # points
_SNAP_DEGREES = 5
_SNAP_SCALE = 0.1
_FAR_AWAY = 30  # times its distance: ImGuizmo judges what faces it from the eye, even in a flat view
_UNIT_CUBE = [-0.5] * 3 + [0.5] * 3


def manipulate(
    camera: Camera, tool: im_guizmo.OPERATION, pose: Floats, snap_metres: float, is_local: bool = False
) -> Floats | None:
    """Draw the gizmo at a 4x4 pose. Return the new pose while it is dragged, and otherwise None.

    It snaps while Ctrl is held. `SIZE` takes the pose of a unit cube, whose sides a flat view lets one pull.
    """
    # The gizmo works in single precision, so it is given everything relative to what the camera looks at.
    offset = np.zeros((4, 4))
    offset[:3, 3] = camera.target
    centred = camera.centred()
    eye = replace(centred, distance=_FAR_AWAY * camera.distance) if camera.is_orthographic else centred
    im_guizmo.set_orthographic(camera.is_orthographic)
    im_guizmo.set_rect(*camera.rect)
    im_guizmo.set_gizmo_size_clip_space(2 * _ARM / max(camera.rect.size))
    pulls_sides = tool == SIZE and camera.is_orthographic
    step = {TURN: _SNAP_DEGREES, SIZE: _SNAP_SCALE}.get(im_guizmo.OPERATION.bounds if pulls_sides else tool)
    snap = im_guizmo.Matrix3([step or snap_metres] * 3) if imgui.get_io().key_ctrl else None
    matrix = _matrix16(pose - offset)
    im_guizmo.manipulate(
        _matrix16(eye.view),
        _matrix16(centred.projection),
        im_guizmo.OPERATION.bounds if pulls_sides else tool,
        im_guizmo.MODE.local if is_local or tool == SIZE else im_guizmo.MODE.world,
        matrix,
        snap=snap,
        local_bounds=im_guizmo.Matrix6(_UNIT_CUBE) if pulls_sides else None,
        bounds_snap=snap,
    )
    return np.array(matrix.values, np.float64).reshape(4, 4).T + offset if im_guizmo.is_using() else None


def let_go() -> None:
    """End the drag of the gizmo, though the mouse is still down."""
    im_guizmo.enable(False)
    im_guizmo.enable(True)


def _matrix16(matrix: Floats) -> im_guizmo.Matrix16:
    return im_guizmo.Matrix16(matrix.T.ravel().tolist())
