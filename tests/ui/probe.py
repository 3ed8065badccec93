"""Runs the real command line, and after each frame writes what the window holds to a JSON file.

It adds two inputs that xdotool cannot give. Paths in a file named `drop` arrive as if dropped, and a file
named `fault` names a function that is to fail.
"""

import json
import sys
from pathlib import Path
from unittest import mock

from gabarites.cli.main import main
from gabarites.geometry.pieces import kind_of
from gabarites.the_app import TheApp
from gabarites.ui.model_view import handles_in

FOLDER = Path(sys.argv[1])
draw_frame, frames = TheApp.draw_frame, 0


def state_of(app):
    bench, ui, camera = app._bench, app._interface, app._camera
    state = {
        "frame": frames,
        "ready": bench.is_ready,
        "busy": bench.jobs.label,
        "pixels": ui.window.pixels,
        "question": getattr(ui.files.dialog, "text", None),
        "dialog": ui.files.dialog and ui.files.dialog.title,
        "notices": [notice.text for notice in bench.notices.recent],
    }
    if not bench.is_ready:
        return state
    subjects, pair, model = bench.scene.subjects, bench.pair, bench.model
    state |= {
        "mode": bench.mode,
        "demo": bench.stage.request.demo,
        "overlays": sorted(bench.overlays),
        "paused": bench.playback.paused,
        "at_rest": bench.playback.at_rest,
        "unsaved": bench.is_unsaved,
        "camera": [camera.yaw, camera.pitch, camera.distance, *camera.target.tolist()],
        "collisions": len(bench.scene.check_collisions()),
        "poses": {s.name: [*s.position.tolist(), *s.rotation.tolist()] for s in subjects},
        "on_screen": {s.name: camera.to_screen(s.gabarites_world.box.center)[0].tolist() for s in subjects},
        "shapes": {s.name: s.gabarites_on_load.array.round(9).tolist() for s in subjects},
        "selected": bench.selected and bench.selected.name,
        "verdict": pair and pair.verdict,
        "exact": bench.stage.is_exact,
        "mesh_gap": pair and pair.meshes.clearance,
    }
    if model:
        side, errors = ui.model_view.cameras["Side"], bench.measurements._errors.get(model.draw_jobs[0])
        piece = model.gabarites.pieces[ui.model_view.chosen(model)]
        state |= {
            "kinds": list(map(kind_of, model.gabarites.pieces)),
            "capsules": model.gabarites.array.tolist(),
            "size": model.gabarites.box.size.tolist(),
            "handles": side.to_screen(handles_in(side, piece)[1:]).tolist(),
            "error": errors and errors.own.mean,
        }
    return state


def probed(app, dt):
    global frames
    if (FOLDER / "drop").exists():
        app._interface.window.dropped += map(Path, (FOLDER / "drop").read_text().splitlines())
        (FOLDER / "drop").unlink()
    if (FOLDER / "fault").exists():
        mock.patch((FOLDER / "fault").read_text(), side_effect=RuntimeError("a fault")).start()
        (FOLDER / "fault").unlink()
    draw_frame(app, dt)
    frames += 1
    (FOLDER / "draft").write_text(json.dumps(state_of(app)))
    (FOLDER / "draft").replace(FOLDER / "state")


TheApp.draw_frame = probed
sys.exit(main(sys.argv[2:]))
