"""Posing a model's links in its views, and moving their joints.

A pose is only a look, and no edit. A change of a joint is drawn at once, and made when the mouse lets go.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from imgui_bundle import imgui

from gabarites.geometry.gabarites import Gabarites
from gabarites.geometry.pieces import Box, moved
from gabarites.geometry.transforms import pose_matrix, rotated, rotation_matrix
from gabarites.kernels.types import Floats
from gabarites.loading.joint_proposals import placed_link, proposed_link
from gabarites.loading.model import Model
from gabarites.overlays.joints import Sweep, range_of, sketch_joint, sketch_sweep, sweep_of
from gabarites.overlays.picture import POSITION, ROTATION, Batch, lone_batch
from gabarites.overlays.sketch import Sketch
from gabarites.render.camera import Camera
from gabarites.ui.viewports import gizmo
from gabarites.ui.viewports.pointer import RIGHT
from gabarites.vehicle.joints import Joint, link_poses
from gabarites.workbench.actions import joint_edits
from gabarites.workbench.bench import Workbench
from gabarites.workbench.state.part_finder import Target

_SNAP = 0.01  # metres
_FIRST_POSE = 0.6  # of the way to its upper limit, at which a new joint is shown


class _Draft(NamedTuple):
    """A joint that is shown in place of one of a model's own, until that has been revised."""

    model: Model
    row: int
    joint: Joint
    is_sent: bool = False


class _Drag(NamedTuple):
    """A drag of the gizmo, with the joint and the gizmo's pose as they were when it began."""

    camera: Camera
    joint: Joint
    start: Floats
    pose: Floats


class _Look(NamedTuple):
    """What has been worked out for one pose of one model."""

    key: tuple[object, list[float]]  # what the sweep depends on, and the values
    model: Model  # with its pieces where their links are
    sweep: Sweep | None


class JointEditor:
    """The state of the joint editor: the values that are shown, the chosen joint, and any change of it."""

    def __init__(self, bench: Workbench) -> None:
        self._bench = bench
        self.is_shown = False
        self.shows_sweep = False
        self.tool = gizmo.MOVE
        self.row = 0  # of the chosen joint
        self.link_alone: str | None = None  # the name of the link to which the piece editor keeps
        self._values: dict[tuple[str, str], float] = {}  # by name and kind
        self._awaited: int | None = None  # the row of a joint that has been asked for
        self._draft: _Draft | None = None
        self._drag: _Drag | None = None
        self._look: _Look | None = None

    @property
    def is_dragging(self) -> bool:
        """Whether the gizmo is held."""
        return self._drag is not None

    def make_move(self, model: Model, targets: Sequence[Target]) -> None:
        """Give parts a link of their own, and show its joint once it is there."""
        joint_edits.make_move(self._bench, model, targets)
        self._awaited = len(model.joints)

    def update(self, model: Model) -> None:
        """Take up a model as it now is. A joint that has just arrived is chosen, and shown half open."""
        draft = self._draft
        if draft and (draft.model is not model or (draft.is_sent and self._bench.fit_request is None)):
            self._draft = None
        if self._awaited is not None and self._awaited < len(model.joints):
            self.is_shown = True
            self.row = self._awaited
            self._awaited = None
            for joint in model.joints[self.row :]:
                self.pose(joint, _FIRST_POSE * range_of(joint, model)[1])
        self.row = max(min(self.row, len(model.joints) - 1), 0)

    def joints(self, model: Model) -> list[Joint]:
        """Return the model's joints, with any change that is under way."""
        joints = list(model.joints)
        if self._draft and self._draft.model is model:
            joints[self._draft.row] = self._draft.joint
        return joints

    def values(self, model: Model) -> list[float]:
        """Return the value at which each joint is shown."""
        return [each.held(self._values.get((each.name, each.kind), each.rest)) for each in self.joints(model)]

    def pose(self, joint: Joint, value: float) -> None:
        """Show a joint at a value."""
        self._values[joint.name, joint.kind] = value

    def change(self, model: Model, joint: Joint) -> None:
        """Show this joint in place of the chosen one. `finish` makes it so."""
        self._draft = _Draft(model, self.row, joint)

    def finish(self) -> None:
        """Give the model the joint that is shown."""
        draft = self._draft
        if draft is None or draft.is_sent:
            return
        self._draft = draft._replace(is_sent=True)
        model, row, joint, _ = draft
        old = joint_edits.stored_link(model, row)
        assert old and model.linkage
        origin, axis = model.linkage.joint_as_drawn(joint)
        new = placed_link(old, origin, axis, model.stance)._replace(limits=joint.limits)
        joint_edits.change(self._bench, model, old, new)

    def propose(self, model: Model, kind: str) -> None:
        """Replace the chosen joint by the one of this kind that suits its parts."""
        if old := joint_edits.stored_link(model, self.row):
            new = proposed_link(model, old.parts, kind)
            joint_edits.change(
                self._bench, model, old, new._replace(name=old.name, parent=old.parent, joint=old.joint)
            )

    def posed(self, model: Model) -> Model:
        """Return the model with its pieces where their links are shown. Its mesh stays at rest."""
        return self._looked_at(model).model

    def batches(self, model: Model) -> list[Batch]:
        """Return a batch for each link, where it is shown."""
        batches = [lone_batch(link.model) for link in model.links]
        for batch, position, rotation in zip(batches, *link_poses(self.joints(model), self.values(model))):
            batch.instances[:, POSITION] = position
            batch.instances[:, ROTATION] = rotation
        return batches

    def boxes(self, model: Model) -> list[Box]:
        """Return the box on each link's own principal axes, where that link is shown."""
        boxes = []
        for link, shift, turn in zip(model.links, *link_poses(self.joints(model), self.values(model))):
            centre, axes, size = link.model.gabarites.box
            boxes.append(Box(shift + rotated(turn, centre), rotated(turn, axes), size))
        return boxes

    def is_posed(self, model: Model) -> bool:
        """Return whether any link is shown away from its rest."""
        return self.values(model) != [joint.rest for joint in model.joints]

    def sketch(self, sketch: Sketch, model: Model, camera: Camera) -> None:
        """Draw the joints and, if it is asked for, the space that the chosen one sweeps."""
        joints = self.joints(model)
        positions, rotations = link_poses(joints, self.values(model))
        for row, joint in enumerate(joints):
            origin, axis = rotated(rotations[joint.parent], [joint.origin, joint.axis])
            carried = joint._replace(origin=positions[joint.parent] + origin, axis=axis)
            sketch_joint(sketch, carried, model, row == self.row)
        if sweep := self._looked_at(model).sweep:
            sketch_sweep(sketch, sweep, camera.backward)

    def _looked_at(self, model: Model) -> _Look:
        joints, values = self.joints(model), self.values(model)
        places = [(*joint.origin, *joint.axis, *joint.limits) for joint in joints]
        # What a joint sweeps does not depend on its own value, so its slider leaves that as it is.
        sweep_key = model, places, self.shows_sweep, self.row, values[: self.row], values[self.row + 1 :]
        look = self._look
        if look is None or look.key != (sweep_key, values):
            if look and look.key[0] == sweep_key:
                sweep = look.sweep
            else:
                sweep = sweep_of(model, joints, values, self.row) if self.shows_sweep else None
            positions, rotations = link_poses(joints, values)
            pieces = tuple(
                moved(piece, rotation_matrix(rotations[link]).T, positions[link])
                for piece, link in zip(model.gabarites.pieces, model.piece_links)
            )
            posed = replace(model, gabarites=Gabarites(pieces, model.gabarites.box))
            look = self._look = _Look((sweep_key, values), posed, sweep)
        return look

    def draw_gizmo(self, model: Model, cameras: Sequence[Camera]) -> None:
        """Draw the gizmo on the chosen joint, if that can be edited, and move or turn it by a drag."""
        if not joint_edits.stored_link(model, self.row):
            self._drag = None
            return
        joints = self.joints(model)
        joint = joints[self.row]
        positions, rotations = link_poses(joints, self.values(model))
        carrier = pose_matrix(positions[joint.parent], rotations[joint.parent])
        if self._drag:
            self._go_on_dragging(model, self._drag, carrier[:3, :3])
            return
        start = carrier.copy()
        start[:3, 3] += carrier[:3, :3] @ joint.origin
        for camera in cameras:
            if gizmo.manipulate(camera, self.tool, start, _SNAP, is_local=True) is not None:
                self._drag = _Drag(camera, joint, start, start)
                return

    def _go_on_dragging(self, model: Model, drag: _Drag, carrier: Floats) -> None:
        """Follow the gizmo. Esc or the right button takes the drag back."""
        pose = gizmo.manipulate(drag.camera, self.tool, drag.pose, _SNAP, is_local=True)
        if imgui.is_key_pressed(imgui.Key.escape) or imgui.is_mouse_clicked(RIGHT):
            self._draft = pose = None
        if pose is None:
            gizmo.let_go()
            self._drag = None
            self.finish()
            return
        self._drag = drag._replace(pose=pose)
        shift = ((pose - drag.start)[:3, 3] @ carrier).round(3)
        axis = (carrier.T @ pose[:3, :3] @ drag.joint.axis).round(4)
        if self._draft or shift.any() or not np.allclose(axis, drag.joint.axis, atol=1e-3):
            turned = drag.joint.axis if self.tool == gizmo.MOVE else axis / np.linalg.norm(axis)
            self.change(model, drag.joint._replace(origin=drag.joint.origin + shift, axis=turned))
