"""A slider for each joint of a model, the fields of the chosen one, and the choice of a link to edit."""

from functools import partial
from typing import Any

import numpy as np
from imgui_bundle import imgui

from gabarites.errors import plain
from gabarites.kernels.types import Floats
from gabarites.loading.link_options import StoredLink
from gabarites.loading.model import Model
from gabarites.overlays.joints import range_of
from gabarites.scene.subject import SceneSubj
from gabarites.ui.controls.widgets import (
    DIM,
    as_label,
    button,
    caption,
    choice,
    free_width,
    paragraph,
    shortened,
    tooltip,
)
from gabarites.ui.state import UiState
from gabarites.ui.viewports import gizmo
from gabarites.vehicle.joints import HINGE, SLIDE, Joint
from gabarites.workbench.actions import arranging, joint_edits, undoing

_NAME_WIDTH = 104  # points
_FARTHEST = 1e6  # metres or degrees
_TOOLS = {"Move": gizmo.MOVE, "Turn": gizmo.TURN}
_ALL_LINKS = "All links"


def draw_joints(ui: UiState, model: Model) -> None:
    """Draw the sliders of the inspected model, and what edits the chosen joint."""
    editor = ui.model_view.joints
    joints = editor.joints(model)
    for row, (joint, value) in enumerate(zip(joints, editor.values(model))):
        imgui.push_id(row)
        is_clicked, moved = _draw_slider(model, joint, value, is_chosen=row == editor.row)
        if moved is not None:
            editor.pose(joint, moved)
        if is_clicked or moved is not None:
            ui.board.due.append(partial(setattr, editor, "row", row))
        imgui.pop_id()
    if button("Show the space that it sweeps", -1, editor.shows_sweep):
        editor.shows_sweep = not editor.shows_sweep
    if link := joint_edits.stored_link(model, editor.row):
        _draw_fields(ui, model, link, joints[editor.row])
    else:
        paragraph("Its place and its limits are those of the model's file.", DIM)


def draw_subject_joints(ui: UiState, subject: SceneSubj) -> None:
    """Draw a slider for each joint of a subject in a scene. A drag of one is one undo."""
    model = subject.model
    if not isinstance(model, Model):
        return
    for joint, value in zip(model.joints, subject.joints.values()):
        imgui.push_id(joint.name)
        _, moved = _draw_slider(model, joint, value, is_chosen=False)
        if imgui.is_item_activated():
            ui.board.due.append(partial(undoing.begin_edit, ui.bench))
        if moved is not None:
            ui.board.due.append(partial(arranging.move_joint, ui.bench, subject, joint.name, moved))
        imgui.pop_id()


def _draw_slider(model: Model, joint: Joint, value: float, is_chosen: bool) -> tuple[bool, float | None]:
    """Draw a joint's name and its slider. Return whether the name was clicked, and any new value."""
    name = shortened(as_label(joint.name), _NAME_WIDTH - 14)
    is_clicked = button(f"{name} ##name", _NAME_WIDTH, is_chosen)
    tooltip(f"{joint.name}: a {joint.kind}. Ctrl+click its slider to type a value")
    imgui.same_line()
    imgui.set_next_item_width(-1)
    style = "%.0f°" if joint.kind == HINGE else "%.2f m"
    flags = imgui.SliderFlags_.always_clamp
    is_moved, moved = imgui.slider_float("##joint", value, *range_of(joint, model), style, flags)
    return is_clicked, round(moved, 3) if is_moved else None


def _draw_fields(ui: UiState, model: Model, link: StoredLink, joint: Joint) -> None:
    """Draw the name, kind, place, axis and limits of a joint that the settings give, as fields."""
    editor = ui.model_view.joints
    due = ui.board.due

    def field(title: str, numbers: Floats, speed: float, style: str) -> Floats | None:
        caption(title)
        shown = numbers.round(3).astype(np.float32) + 0  # never -0.000
        widget: Any = imgui.drag_float3 if len(numbers) == 3 else imgui.drag_float2
        is_changed, entered = widget(f"##joint {title}", shown.tolist(), speed, format=style)
        if imgui.is_item_deactivated():
            due.append(editor.finish)
        rounded = np.round(np.clip(entered, -_FARTHEST, _FARTHEST), 3)
        return np.where(shown == entered, numbers, rounded) if is_changed else None

    caption("Name")
    is_changed, typed = imgui.input_text(f"##joint name##{editor.row}", joint.name)
    if is_changed:
        ui.typed_name = typed
    if imgui.is_item_deactivated_after_edit() and (name := plain(ui.typed_name.strip())):
        renamed = link._replace(joint=name) if link.joint else link._replace(name=name)
        due.append(partial(joint_edits.change, ui.bench, model, link, renamed))
    caption("Kind")
    if (kind := choice("joint kind", (HINGE, SLIDE), joint.kind)) not in (None, joint.kind):
        due.append(partial(editor.propose, model, str(kind)))
    if (origin := field("Place", joint.origin, 0.005, "%.3f")) is not None:
        editor.change(model, joint._replace(origin=origin))
    if (axis := field("Axis", joint.axis, 0.005, "%.2f")) is not None and axis.any():
        editor.change(model, joint._replace(axis=axis / np.linalg.norm(axis)))
    speed, style = (0.5, "%.0f°") if joint.kind == HINGE else (0.005, "%.2f m")
    if (limits := field("Limits", np.array(range_of(joint, model)), speed, style)) is not None:
        low, high = sorted(limits.tolist())
        editor.change(model, joint._replace(limits=(low, high)))

    in_use = next(name for name, tool in _TOOLS.items() if tool == editor.tool)
    pressed = choice("joint tool", (*_TOOLS, "Flip", "Remove"), in_use)
    editor.tool = _TOOLS.get(pressed or "", editor.tool)
    if pressed == "Flip":
        editor.change(model, joint._replace(axis=-joint.axis))
        due.append(editor.finish)
    elif pressed == "Remove":
        due.append(partial(joint_edits.change, ui.bench, model, link, None))


def draw_link_choice(ui: UiState, model: Model) -> None:
    """Draw the menu that keeps the piece editor to one link of a jointed model."""
    view = ui.model_view
    names = [link.name for link in model.links]
    chosen = view.joints.link_alone if view.joints.link_alone in names else None
    caption("Link")
    if not imgui.begin_combo("##link", shortened(as_label(chosen or _ALL_LINKS), free_width() - 30)):
        return
    for row, name in enumerate([None, *names]):
        if imgui.selectable(f"{as_label(name or _ALL_LINKS)} ##{row}", name == chosen)[0]:
            ui.board.due.append(partial(view.keep_to_link, name))
    imgui.end_combo()
