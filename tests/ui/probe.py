"""Runs the real command line, and after each frame writes what the window holds to a JSON file.

It adds two inputs that xdotool cannot give. Paths in a file named `drop` arrive as if dropped, and a file
named `fault` names a function that is to fail.

Drawing in software is nine tenths of a frame, so pixels are drawn only on request. A file named `settle` asks
for a few frames without a pause, of which the last is drawn. While there is one named `watched`, all are.
"""

import json
import sys
import time
from pathlib import Path
from unittest import mock

import numpy as np
from imgui_bundle import imgui

from gabarites.cli.main import main
from gabarites.geometry.pieces import kind_of
from gabarites.loading.draw_jobs import joined
from gabarites.render.passes.panels import ImguiPass
from gabarites.the_app import TheApp
from gabarites.ui.interface import Interface
from gabarites.ui.window import Window
from gabarites.workbench.actions.piece_edits import angles_of, frame_of

FOLDER = Path(sys.argv[1])
SETTLING_FRAMES = 5  # ImGui takes in one event a frame, and a command runs in the frame after its click
QUICK_TASK = 0.3  # seconds for which settling waits for a task, as a person's next move would
GLANCE = 0.01  # seconds between two looks for a request

draw_frame, draw_views, draw_panels = TheApp.draw_frame, Interface._draw_views_on, ImguiPass.draw
rest = Window.rest
frames = drawn = settled = frames_to_settle = requested_at = 0
controls = {}


def capsule_rows(shape):
    return np.array([np.hstack(capsule) for capsule in shape.capsules])


def noting_place(draw):
    """So that a test can click a control by its label."""

    def noted(label, *arguments, **keywords):
        result = draw(label, *arguments, **keywords)
        low, high = imgui.get_item_rect_min(), imgui.get_item_rect_max()
        controls.setdefault(label.strip("#").partition("##")[0].strip(), (low.x, low.y, high.x, high.y))
        return result

    return noted


NOTED = "button collapsing_header drag_float3 slider_float selectable menu_item input_text_with_hint"
for name in NOTED.split():
    setattr(imgui, name, noting_place(getattr(imgui, name)))


begin_combo = imgui.begin_combo


def noted_combo(label, *arguments):
    """An open one makes its popup the last item, so its place is taken beforehand."""
    x, y = imgui.get_cursor_screen_pos()
    controls[label.strip("#")] = x, y, x + 40, y + imgui.get_frame_height()
    return begin_combo(label, *arguments)


imgui.begin_combo = noted_combo


def widest(model):
    """A little inside the two points that stand out furthest to the sides."""
    vertices = joined(model.draw_jobs)[0]
    x = vertices[:, 0]
    tips = vertices[x < 0.98 * x.min()], vertices[x > 0.98 * x.max()]
    return np.array([tip.mean(axis=0) for tip in tips]) * (0.94, 1, 1)


def state_of(app):
    bench, ui, camera = app._bench, app._interface, app._camera
    state = {
        "frame": frames,
        "ready": bench.is_ready,
        "working": bench.is_working,
        "drawn": drawn,
        "settled": settled,
        "in_full": not ui.renderer.owes_detail,
        "hurries": ui.renderer.pacing.hurries,
        "driver": ui.window.context.info["GL_RENDERER"],
        "gl_error": ui.window.context.error,
        "controls": controls,
        "busy": bench.tasks.label,
        "pixels": ui.window.pixels,
        "question": getattr(ui.files.dialog, "text", None),
        "dialog": ui.files.dialog and ui.files.dialog.title,
        "notices": [notice.text for notice in bench.notices.recent],
    }
    if not bench.is_ready:
        return state
    subjects, pair, model = bench.scene.subjects, bench.pair, bench.model
    state |= {
        "mode": bench.modes.current,
        "demo": bench.stage.request.demo,
        "overlays": sorted(bench.modes.overlays),
        "paused": bench.playback.paused,
        "at_rest": bench.playback.at_rest,
        "unsaved": bench.saving.is_unsaved,
        "camera": [camera.yaw, camera.pitch, camera.distance, *camera.target.tolist()],
        "collisions": len(bench.scene.check_collisions()),
        "poses": {s.name: [*s.position.tolist(), *s.rotation.tolist()] for s in subjects},
        "on_screen": {s.name: camera.to_screen(s.gabarites_world.box.center)[0].tolist() for s in subjects},
        "joint_values": {s.name: dict(s.joints) for s in subjects},
        "shapes": {s.name: capsule_rows(s.gabarites_on_load).round(9).tolist() for s in subjects},
        "selected": bench.selection.subject and bench.selection.subject.name,
        "selection": [each.name for each in bench.selection.subjects],
        "ruler": np.array(bench.modes.ruler or []).tolist(),
        "flat": camera.is_orthographic,
        "cards": {each.name: bool(each.card and not each.card.draw_jobs) for each in bench.entries},
        "verdict": pair and pair.verdict,
        "other": pair and pair.first.name,
        "least": bench.clearances.least,
        "scrapes": len(bench.clearances.scrapes),
        "cut": bench.stage.cut,
        "offered": [name for name, command in ui.board.commands.items() if command.is_enabled()],
        "exact": bench.stage.is_exact,
        "mesh_gap": pair and pair.meshes.clearance,
    }
    if model:
        side, errors = ui.model_view.cameras["Side"], bench.measurements._errors.get(model.mesh)
        editor = ui.model_view.editor
        pieces = editor.pieces(model)
        frame = frame_of(pieces[(editor.selected(model) or [0])[-1]])
        handles = frame.center + np.vstack([np.zeros(3), np.eye(3), -np.eye(3)]) * frame.size / 2 @ frame.axes
        state |= {
            "model": model.name,
            "exclude": model.options.exclude,
            "parts": [target.label for target in ui.model_view.parts.selected],
            "editing": editor.selected(model),
            "names": model.piece_names,
            "joints": {each.name: [*each.origin, *each.axis, *each.limits] for each in model.joints},
            "posed": ui.model_view.joints.values(model),
            "joint_at": [side.to_screen(each.origin)[0].tolist() for each in model.joints],
            "links": model.link_names,
            "locks": sorted(model.locks),
            "angles": [angles_of(piece).round(6).tolist() for piece in pieces],
            "frames": [[*each.center.tolist(), *each.size.tolist()] for each in map(frame_of, pieces)],
            "views": {
                name: view.to_screen(handles).tolist() for name, view in ui.model_view.visible().items()
            },
            "widest": ui.model_view.cameras["Front"].to_screen(widest(model)).tolist(),
            "kinds": list(map(kind_of, model.gabarites.pieces)),
            "capsules": capsule_rows(model.gabarites).tolist(),
            "size": model.gabarites.box.size.tolist(),
            "wheels": [[*wheel.center.tolist(), wheel.radius] for wheel in model.wheels],
            "hubs": [side.to_screen(wheel.center)[0].tolist() for wheel in model.wheels],
            "error": errors and errors.own.mean,
        }
    return state


def taken(name):
    """The text of a request, which is then gone, or None."""
    if not (FOLDER / name).exists():
        return None
    text = (FOLDER / name).read_text()
    (FOLDER / name).unlink()
    return text


def is_watched():
    return (FOLDER / "watched").exists()


def draw_views_on_request(ui, target, pace):
    if pace == "still" or is_watched():
        draw_views(ui, target, pace)
    elif frames_to_settle == 1:
        draw_views(ui, target, "moving")
        ui.renderer.owes_detail = False


def draw_panels_on_request(panels, target, size):
    if target is not target.ctx.screen or is_watched() or frames_to_settle == 1:
        draw_panels(panels, target, size)


def rest_until_requested(window, seconds):
    start = time.monotonic()
    while window.last_event < start and time.monotonic() < start + seconds:
        if frames_to_settle or (FOLDER / "settle").exists():
            return
        rest(window, GLANCE)


def probed(app, dt):
    global frames, drawn, settled, frames_to_settle, requested_at
    if taken("settle") is not None:
        frames_to_settle = SETTLING_FRAMES
        requested_at = time.monotonic()
    awaits_task = app._bench.is_working and time.monotonic() < requested_at + QUICK_TASK
    if frames_to_settle and (awaits_task or app._interface.window.has_input):
        frames_to_settle = SETTLING_FRAMES
    if awaits_task or not frames_to_settle:
        time.sleep(GLANCE)  # in place of the screen's refresh, so that tasks get their turn
    if is_watched():
        app._interface.window.last_event = time.monotonic()  # or it would sleep on what was never drawn
    if paths := taken("drop"):
        app._interface.window.dropped += map(Path, paths.splitlines())
    if function := taken("fault"):
        mock.patch(function, side_effect=RuntimeError("a fault")).start()
    earlier = dict(controls)
    controls.clear()
    draw_frame(app, dt)
    drawn += bool(controls)
    controls.update({} if controls else earlier)
    frames += 1
    if frames_to_settle:
        frames_to_settle -= 1
        if not frames_to_settle:
            settled += 1
            imgui.get_current_context().time += 1  # so that two quick steps never make a double click
    (FOLDER / "draft").write_text(json.dumps(state_of(app)))
    (FOLDER / "draft").replace(FOLDER / "state")


TheApp.draw_frame = probed
Interface._draw_views_on = draw_views_on_request
ImguiPass.draw = draw_panels_on_request
Window.rest = rest_until_requested
sys.exit(main(sys.argv[2:]))
