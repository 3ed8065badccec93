"""Pictures against stored ones. GABARITES_NEW_PICTURES=1 stores them anew."""

import os
from dataclasses import replace
from pathlib import Path

import moderngl
import numpy as np
import pytest
from PIL import Image, ImageChops

from gabarites import Gabarites, GabaritesError, ModelLoader, Scene, TheApp
from gabarites.cli.main import main
from gabarites.loading.draw_jobs import DrawnMesh
from gabarites.render.camera import Camera, Rect
from gabarites.render.gpu.models import GpuModel
from gabarites.render.gpu.programs import Programs
from gabarites.render.offscreen import create_context
from gabarites.render.passes.meshes import hides_its_back_faces
from gabarites.scene.forms import mesh_of

STORED, FAILURES = Path(__file__).with_name("pictures"), Path(__file__).parents[1] / "failures"
SIZE = 480, 300
SCENE = """version = 1
[table]
size = [13, 10]
[[subject]]
model = "builtin:sedan.obj"
position = [-3, 0, 1]
yaw = 40
[[subject]]
model = "builtin:pickup.obj"
position = [-0.4, 0, 0]
yaw = -10
paint = [0.9, 0.7, 0.1]
[[subject]]
model = "builtin:sports.obj"
position = [4, 0, 2]
yaw = 60
[[subject]]
box = [3, 1, 1]
position = [4, 0.5, -3]
static = true
"""


def differing_share(first, second):
    return (np.asarray(ImageChops.difference(first, second)).max(axis=2) > 40).mean()


def render(folder, *arguments, name="out.png"):
    assert (
        main(["render", *map(str, arguments), "--size", "{}x{}".format(*SIZE), "-o", str(folder / name)]) == 0
    )
    with Image.open(folder / name) as image:
        return image.convert("RGB")


def picture_of(scene, **how):
    app = TheApp(scene, size=SIZE, **how)
    try:
        return app.draw_frame(0)
    finally:
        app.close()


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("plain", ["scene.toml", "--overlay", "none"]),
        ("capsules", ["scene.toml"]),
        ("lines", ["scene.toml", "--overlay", "axes,boxes,aabbs,contacts"]),
        ("error", ["scene.toml", "--overlay", "error", "--fit", "classic"]),
        ("compare", ["--demo", "compare"]),
        ("clamp", ["--demo", "clamp", "--frames", "90"]),
    ],
)
def test_matches_the_stored_picture(name, arguments, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "scene.toml").write_text(SCENE)
    drawn = render(tmp_path, *arguments)
    if os.environ.get("GABARITES_NEW_PICTURES"):
        drawn.save(STORED / f"{name}.png", optimize=True)
    with Image.open(STORED / f"{name}.png") as file:
        stored = file.convert("RGB")
    if differing_share(drawn, stored) > 0.004:
        FAILURES.mkdir(exist_ok=True)
        drawn.save(FAILURES / f"{name}.png")
        ImageChops.difference(drawn, stored).save(FAILURES / f"{name}-diff.png")
        pytest.fail(f"{name} has changed: see {FAILURES}")


def test_the_comparison_notices_an_overlay():
    plain, capsules = (Image.open(STORED / f"{name}.png").convert("RGB") for name in ("plain", "capsules"))
    assert differing_share(plain, capsules) > 0.012


def test_the_same_seed_draws_the_same_and_another_does_not(tmp_path):
    first, again, other = (render(tmp_path, "--seed", seed, "--frames", 200) for seed in (1, 1, 2))
    assert first.tobytes() == again.tobytes()
    assert differing_share(first, other) > 0.05


def test_a_texture_is_drawn_the_right_way_up(tmp_path):
    Image.fromarray(np.uint8([[(255, 0, 0)], [(0, 0, 255)]])).resize((32, 32), 0).save(tmp_path / "flag.png")
    (tmp_path / "flag.mtl").write_text("newmtl flag\nmap_Kd flag.png\n")
    corners = "v -2 0 0\nv 2 0 0\nv 2 3 0\nv -2 3 0\nvt 0 0\nvt 1 0\nvt 1 1\nvt 0 1\n"
    (tmp_path / "flag.obj").write_text(f"mtllib flag.mtl\n{corners}usemtl flag\nf 1/1 2/2 3/3 4/4\n")
    scene = Scene()
    scene.add(ModelLoader(up="y", forward="z", units="m").load_model_standard(tmp_path / "flag.obj"))
    red, _, blue = np.asarray(picture_of(scene, overlays=()), int).transpose(2, 0, 1)
    red_rows, blue_rows = np.nonzero(red > blue + 100)[0], np.nonzero(blue > red + 100)[0]
    assert min(len(red_rows), len(blue_rows)) > 3000 and red_rows.mean() < blue_rows.mean() - 40


@pytest.mark.parametrize("suffix", ["gif", "webp"])
def test_a_recording_moves(suffix, tmp_path):
    render(tmp_path, "--demo", "traffic", "--count", 4, "--frames", 24, name=f"out.{suffix}")
    with Image.open(tmp_path / f"out.{suffix}") as recording:
        first = recording.convert("RGB")
        recording.seek(recording.n_frames - 1)
        assert recording.n_frames == 9 and differing_share(first, recording.convert("RGB")) > 0.002


def test_draw_calls_do_not_grow_with_the_cars(monkeypatch):
    model, calls, draw = ModelLoader().load_model_standard("builtin:van.obj"), [], moderngl.VertexArray.render
    monkeypatch.setattr(
        moderngl.VertexArray, "render", lambda *args, **how: (calls.append(1), draw(*args, **how))
    )
    counts = []
    for side in (2, 40):
        scene = Scene(table=(7 * side, 7 * side))
        scene.add_many(
            model, [((x - side / 2) * 6, 0, (z - side / 2) * 6) for x, z in np.ndindex(side, side)]
        )
        calls.clear()
        picture_of(scene)
        counts.append(len(calls))
    assert 0 < counts[1] <= counts[0]


@pytest.mark.parametrize(("flipped", "hides"), [(0, True), (2, False), (12, False)])
def test_back_faces_are_culled_only_where_nobody_could_tell(flipped, hides):
    (job,) = mesh_of(Gabarites.from_box((1, 1, 2))).jobs
    faces = job.faces.copy()
    wrong = np.argsort(-job.normals[::3, 1])[:flipped]
    faces[wrong] = faces[wrong, ::-1]
    context = create_context()
    assert (
        hides_its_back_faces(Programs(context), GpuModel(context, DrawnMesh((replace(job, faces=faces),))))
        == hides
    )
    context.release()


def test_an_own_simulation_is_stepped_and_bare_gabarites_are_drawn(tmp_path):
    scene, steps = Scene(table=(9, 9)), []
    empty = picture_of(scene)
    scene.add(Gabarites.from_capsules([((0, 1, -1), (0, 1, 1), 1)]))
    assert differing_share(empty, picture_of(scene, overlays=())) > 0.02
    app = TheApp(scene, on_step=steps.append, size=(64, 64))
    app.render(tmp_path / "out.png", frames=7)
    app.close()
    assert steps == [1 / 60] * 7
    with pytest.raises(GabaritesError, match="sparkles"):
        TheApp(overlays=["sparkles"])


@pytest.mark.parametrize("flat", [False, True])
@pytest.mark.parametrize("pitch", [-40, 0, 33, 90])
def test_the_camera_agrees_with_its_matrices(flat, pitch):
    points = np.random.default_rng(0).normal(size=(30, 3)) * (9, 2, 5) + 40
    camera = Camera(20, pitch, flat, rect=Rect(10, 20, 800, 500))
    camera.frame(points)
    clip = np.column_stack([points, np.ones(30)]) @ (camera.projection @ camera.view).T
    across = clip[:, :2] / clip[:, 3:]
    assert 0.85 < np.abs(across).max() < 1
    np.testing.assert_allclose(camera.to_screen(points), across * (400, -250) + (410, 270), atol=1e-6)
    for point, pixel in zip(points, camera.to_screen(points)):
        np.testing.assert_allclose(camera.on_plane(*pixel, point, camera.axes[2]), point, atol=1e-9)
    assert camera.sees(points, 0)[0].all() and not camera.sees(points + 300 * camera.axes[0], 1)[0].any()
