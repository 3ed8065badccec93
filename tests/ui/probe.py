"""Runs the real command line, and after each frame writes what the window holds to a JSON file.

It adds two inputs that xdotool cannot give. Paths in a file named `drop` arrive as if dropped, and a file
named `fault` names a function that is to fail.
"""

import json
import sys
from pathlib import Path
from unittest import mock

import numpy as np
from imgui_bundle import imgui

from gabarites.cli.main import main
from gabarites.geometry.pieces import kind_of
from gabarites.loading.meshes.draw_jobs import joined
from gabarites.the_app import TheApp
from gabarites.ui.viewports.model_view import handles_in

FOLDER = Path(sys.argv[1])
draw_frame, frames, drawn, controls = TheApp.draw_frame, 0, 0, {}


def noting_place(draw):
    """So that a test can click a control by its label."""

    def noted(label, *arguments, **keywords):
        result = draw(label, *arguments, **keywords)
        low, high = imgui.get_item_rect_min(), imgui.get_item_rect_max()
        controls.setdefault(label.strip("#").partition("##")[0].strip(), (low.x, low.y, high.x, high.y))
        return result

    return noted


for name in ("button", "collapsing_header", "drag_float3", "selectable", "menu_item", "input_text_with_hint"):
    setattr(imgui, name, noting_place(getattr(imgui, name)))


def widest(model):
    """A little inside the two points that stand out furthest to the sides."""
    vertices = joined(model.draw_jobs)[0]
    return vertices[[vertices[:, 0].argmin(), vertices[:, 0].argmax()]] * (0.94, 1, 1)


def state_of(app):
    bench, ui, camera = app._bench, app._interface, app._camera
    state = {
        "frame": frames,
        "ready": bench.is_ready,
        "working": bench.is_working,
        "drawn": drawn,
        "has_input": ui.window.has_input,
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
        "shapes": {s.name: s.gabarites_on_load.array.round(9).tolist() for s in subjects},
        "selected": bench.selection.subject and bench.selection.subject.name,
        "selection": [each.name for each in bench.selection.subjects],
        "ruler": np.array(bench.modes.ruler).tolist(),
        "flat": camera.is_orthographic,
        "cards": {each.name: bool(each.card and not each.card.draw_jobs) for each in bench.entries},
        "verdict": pair and pair.verdict,
        "other": pair and pair.first.name,
        "least": bench.clearances.least,
        "scrapes": len(bench.clearances.scrapes),
        "cut": bench.stage.cut,
        "exact": bench.stage.is_exact,
        "mesh_gap": pair and pair.meshes.clearance,
    }
    if model:
        side, errors = ui.model_view.cameras["Side"], bench.measurements._errors.get(model._info.mesh)
        piece = model.gabarites.pieces[ui.model_view.chosen(model)]
        state |= {
            "model": model.name,
            "exclude": model._info.options.exclude,
            "pointed_at": ui.model_view.parts.target,
            "widest": ui.model_view.cameras["Front"].to_screen(widest(model)).tolist(),
            "kinds": list(map(kind_of, model.gabarites.pieces)),
            "capsules": model.gabarites.array.tolist(),
            "size": model.gabarites.box.size.tolist(),
            "handles": side.to_screen(handles_in(side, piece)[1:]).tolist(),
            "wheels": [[*wheel.center.tolist(), wheel.radius] for wheel in model.wheels],
            "hubs": [side.to_screen(wheel.center)[0].tolist() for wheel in model.wheels],
            "error": errors and errors.own.mean,
        }
    return state


def probed(app, dt):
    global frames, drawn
    if (FOLDER / "drop").exists():
        app._interface.window.dropped += map(Path, (FOLDER / "drop").read_text().splitlines())
        (FOLDER / "drop").unlink()
    if (FOLDER / "fault").exists():
        mock.patch((FOLDER / "fault").read_text(), side_effect=RuntimeError("a fault")).start()
        (FOLDER / "fault").unlink()
    earlier = dict(controls)
    controls.clear()
    draw_frame(app, dt)
    drawn += bool(controls)
    controls.update({} if controls else earlier)
    frames += 1
    (FOLDER / "draft").write_text(json.dumps(state_of(app)))
    (FOLDER / "draft").replace(FOLDER / "state")


TheApp.draw_frame = probed
sys.exit(main(sys.argv[2:]))
