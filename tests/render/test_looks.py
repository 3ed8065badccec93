"""What a picture must show, measured in its pixels; and that every shader is valid GLSL."""

import itertools
import json
import re
import shutil
import subprocess

import numpy as np
import pytest
import trimesh
from PIL import Image

import stage
from gabarites import Gabarites, GabaritesError, ModelLoader, Scene, TheApp
from gabarites.assets import SHADERS
from gabarites.cli.main import main
from gabarites.formats.material import pbr_of
from gabarites.formats.textures import images_of
from gabarites.overlays.lettering import levels
from gabarites.overlays.section import section_of
from gabarites.overlays.sketch import CLEAR, COLLIDING, SKY
from gabarites.render.gpu.programs import shader_sources
from gabarites.render.passes.floor import BACKGROUND
from render.test_pictures import SCENE, SIZE, differing_share, picture_of, render


@pytest.mark.parametrize("name", sorted({path.stem for path in SHADERS.iterdir()} - {"common", "studio"}))
def test_every_variant_of_a_shader_is_valid(name, tmp_path):
    if not shutil.which("glslangValidator"):
        pytest.skip("needs glslangValidator")
    tests = " ".join(re.findall(r"(?m)^#(?:if|ifdef|elif) (.*)", shader_sources(name, ())[1]))
    switches = sorted(set(re.findall("[A-Z_]{3,}", tests)) - {"VERTEX"})
    for number, used in enumerate(itertools.product((0, 1), repeat=len(switches))):
        for suffix, source in zip(("vert", "frag"), shader_sources(name, itertools.compress(switches, used))):
            (tmp_path / f"{number}.{suffix}").write_text(source)
    ended = subprocess.run(["glslangValidator", *tmp_path.iterdir()], capture_output=True, text=True)
    assert ended.returncode == 0, ended.stdout


def panel(folder, statements, **images):
    """An upright square that faces +Z, in one material."""
    for name, texel in images.items():
        Image.fromarray(np.uint8(texel)).resize((32, 32), 0).save(folder / f"{name}.png")
    (folder / "panel.mtl").write_text(f"newmtl own\n{statements}\n")
    corners = "v -2 0 0\nv 2 0 0\nv 2 3 0\nv -2 3 0\nvt 0 0\nvt 1 0\nvt 1 1\nvt 0 1\n"
    (folder / "panel.obj").write_text(f"mtllib panel.mtl\n{corners}usemtl own\nf 1/1 2/2 3/3 4/4\n")
    return ModelLoader(up="y", forward="z", units="m").load_model_standard(folder / "panel.obj")


def seen_from_the_front(model):
    """The colours at the middle of its left half, and of its right."""
    scene = Scene()
    app = TheApp(scene, size=(200, 150), overlays=())
    app.look_at(scene.add(model), "front")
    pixels = np.asarray(app.draw_frame(0), int)
    app.close()
    return pixels[75, 70], pixels[75, 130]


def test_maps_of_an_mtl_are_drawn(tmp_path):
    up_and_down = [[(128, 218, 218), (128, 38, 218)]]
    faces_up, faces_down = seen_from_the_front(panel(tmp_path, "Kd 0.6 0.6 0.6\nnorm n.png", n=up_and_down))
    assert faces_up.min() > faces_down.max() + 30
    right_and_left = [[(218, 128, 218), (38, 128, 218)]]  # the sun is on the right
    to_sun, away = seen_from_the_front(
        panel(tmp_path, "Kd 0.6 0.6 0.6\nmap_Bump -bm 1 n.png", n=right_and_left)
    )
    assert to_sun.min() > away.max() + 8
    dark, glowing = seen_from_the_front(
        panel(tmp_path, "Kd 0 0 0\nmap_Ke e.png", e=[[(0, 0, 0), (0, 255, 0)]])
    )
    assert glowing[1] > 200 > 60 > dark.max()
    paint, metal = seen_from_the_front(panel(tmp_path, "Kd 0.7 0.7 0.7\nPr 0.1\nmap_Pm m.png", m=[[0, 255]]))
    assert abs(paint - metal).min() > 15


def test_a_height_map_becomes_normals_and_a_broken_map_is_a_warning(tmp_path):
    (tmp_path / "bad.png").write_text("no")
    model = panel(tmp_path, "bump h.png\nmap_Pr bad.png\nmap_Pm lost.png", h=[np.arange(0, 256, 8)])
    normals = images_of([pbr_of(model.draw_jobs[0].material)])[0].normal
    assert (
        normals[5, 9, 0] < 128 == normals[5, 9, 1]
        and ["bad.png" in each or "lost.png" in each for each in model.warnings].count(True) == 2
    )


def test_a_gltf_finish_is_read_whole(tmp_path):
    texels = Image.fromarray(np.uint8([[(10, 20, 30)]]))
    maps = dict.fromkeys(("metallicRoughnessTexture", "occlusionTexture", "emissiveTexture"), texels)
    mesh, material = (
        trimesh.creation.box(),
        trimesh.visual.material.PBRMaterial(roughnessFactor=0.5, emissiveFactor=(1, 0, 0), **maps),
    )
    mesh.visual = trimesh.visual.TextureVisuals(np.zeros((8, 2)), material)

    def coat(tree):
        tree["materials"][0]["extensions"] = {"KHR_materials_clearcoat": {"clearcoatFactor": 0.75}}

    (tmp_path / "box.glb").write_bytes(
        trimesh.exchange.gltf.export_glb(mesh.scene(), tree_postprocessor=coat)
    )
    finish = pbr_of(ModelLoader().load_model_standard(tmp_path / "box.glb").draw_jobs[0].material)
    assert (finish.roughness, finish.metallic, finish.coat, finish.glow) == (0.5, 1, 0.75, (1, 0, 0))
    assert images_of([finish])[0].surface.tolist() == [[[10, 20, 30, 255]]]


def test_white_keeps_its_shading_and_black_stands_out(tmp_path):
    white, black = (seen_from_the_front(panel(tmp_path, f"Kd {grey} {grey} {grey}"))[0] for grey in (1, 0.05))
    assert 200 < white.min() <= white.max() < 250 and black.max() < 255 * min(BACKGROUND) - 60


def test_map_coordinates_look_as_the_origin_does():
    model, pictures = ModelLoader(shapes="box").load_model_standard("builtin:van.obj"), []
    for far in (np.zeros(3), np.array([5_334_000.0, 0, 690_000])):
        scene = Scene(ground=True)
        scene.add(model, far, 30)
        scene.add(stage.car(), far + (3, 0, 0))
        scene.add(
            stage.scenery(trimesh.creation.box((6, 1, 0.3)).triangles + far + (0, 0.5, -4)), static=True
        )
        pictures.append(picture_of(scene, overlays=("capsules", "axes")))
    assert differing_share(*pictures) < 0.001


def test_scenery_is_cut_away_over_the_cars():
    scene = Scene(ground=True)
    scene.add(stage.scenery(trimesh.creation.box((30, 0.2, 30)).triangles + (0, 4, 0)), static=True)
    scene.add(stage.model_of(trimesh.creation.box((2, 1, 4))), paint=(1, 0, 0))
    red, green, _ = np.asarray(picture_of(scene, overlays=()), int).transpose(2, 0, 1)
    assert (red > green + 80).sum() > 200


def test_a_cut_that_is_lower_than_a_car_leaves_the_car_whole():
    scene = Scene(ground=True)
    scene.add(stage.scenery(trimesh.creation.box((30, 0.2, 30)).triangles - (0, 0.1, 0)), static=True)
    car = scene.add(stage.model_of(trimesh.creation.box((2, 3, 4))), paint=(1, 0, 0))
    app = TheApp(scene, overlays=(), size=SIZE)
    app.look_at(car)
    whole = app.draw_frame(0)
    app._bench.stage.cut = 0.5
    assert differing_share(whole, app.draw_frame(0)) < 0.001
    app.close()


def test_a_model_as_grey_as_the_studio_has_a_dark_contour():
    scene = Scene(ground=True)
    scene.add(stage.model_of(trimesh.creation.box((2, 1, 4))), (0, 3, 0), paint=(0.55, 0.56, 0.6))
    app = TheApp(scene, overlays=(), size=SIZE)
    app.look_at(view="top")
    row = np.asarray(app.draw_frame(0).convert("L"), int)[SIZE[1] // 2]
    app.close()
    middle = len(row) // 2
    assert max(row[:middle].min(), row[middle:].min()) < min(row[middle], row[0]) - 30


def test_pieces_alone_have_a_colour_each(tmp_path):
    (tmp_path / "one.toml").write_text('[[subject]]\nmodel = "builtin:van.obj"\n')
    image = render(tmp_path, tmp_path / "one.toml", "--overlay", "alone", "--fit", "snug", "--pieces", 4)
    hues, strengths, _ = np.asarray(image.convert("HSV")).transpose(2, 0, 1)
    assert (np.bincount(hues[strengths > 120] // 8) > 150).sum() >= 3


def test_the_camera_follows_a_moving_pair(tmp_path):
    scene = Scene(ground=True)
    cars = [
        scene.add(stage.model_of(trimesh.creation.box((2, 1, 4))), (x, 0, 0), paint=(1, 0, 0)) for x in (0, 4)
    ]
    scene.set_velocities([(0, 0, 90)] * 2)
    shares = []
    for aim in (
        lambda _: None,
        lambda app: app.look_at(cars, "top", follow=True),
        lambda app: app.explain(*cars),
    ):
        aim(app := TheApp(scene, size=SIZE, overlays=()))
        app.render(tmp_path / "out.gif", frames=30)
        with Image.open(tmp_path / "out.gif") as recording:
            recording.seek(recording.n_frames - 1)
            red, green, _ = np.asarray(recording.convert("RGB"), int).transpose(2, 0, 1)
        shares.append((red > green + 80).mean())
        app.close()
    assert shares[0] == 0 and min(shares[1:]) > 0.05
    for wrong, cause in (
        (lambda: app.look_at(view="up"), "one of 3d, top"),
        (lambda: app.explain(cars[0], 3), "3 is not a subject"),
    ):
        with pytest.raises(GabaritesError, match=cause):
            wrong()


def test_a_section_has_the_true_gap():
    scene = Scene()
    scene.add(stage.model_of(trimesh.creation.box((2, 1, 4))), yaw=90)
    scene.add(Gabarites.from_box((9, 3, 1)), (0, 0.5, 2))
    section = section_of(scene, (0, 1), scene.closest(0, 1))
    (car, wall), radius = section.meshes, scene.closest(0, 1).radii[0]
    assert wall[..., 0].min() - car[..., 0].max() == pytest.approx(0.5) and np.ptp(
        car[..., 1]
    ) == pytest.approx(1)
    assert np.ptp(section.pieces[0][0], axis=0) == pytest.approx([2 * radius] * 2, rel=0.01)


def test_a_page_shows_a_car_under_a_roof_with_its_wall_and_a_green_gap(tmp_path):
    trimesh.creation.box(bounds=[(-9, 0, -20), (9, 6, 20)]).export(tmp_path / "hall.stl")
    van = 'model = "builtin:van.obj"\nposition = [7, 0, 0]\npaint = [1, 0, 1]'
    subjects = f'scenery = "hall.stl"\n[[subject]]\n{van}'
    camera = "[camera]\ntarget = [0, 0, 0]\nyaw = 0\npitch = 30\ndistance = 50"
    (path := tmp_path / "scene.toml").write_text(f"version = 2\n{camera}\n[[subject]]\n{subjects}\n")
    assert main(["check", str(path), "--pair", "hall", "van", "--picture", str(tmp_path / "page.png")]) == 0
    page = np.asarray(Image.open(tmp_path / "page.png").convert("RGB"), int)
    above, section = page[186:526, 32:592], page[572:912, 32:592]

    def count(view, colour):
        return (np.abs(view - levels(colour)).max(axis=2) < 12).sum()

    assert (above[..., 2] > above[..., 1] + 40).sum() > 5000 and count(above, SKY) > 200
    assert count(section, CLEAR) > 50 and not count(section, COLLIDING)


def test_views_pairs_pages_and_saved_cameras(tmp_path, capsys):
    (path := tmp_path / "scene.toml").write_text(SCENE)
    plain, top, pair = (
        render(tmp_path, path, *flags) for flags in ((), ("--view", "top"), ("--pair", "sedan", "pickup"))
    )
    assert min(differing_share(plain, top), differing_share(plain, pair)) > 0.1
    assert (
        main(
            [
                "check",
                str(path),
                "--pair",
                "sedan",
                "pickup",
                "--picture",
                str(tmp_path / "page.png"),
                "--json",
            ]
        )
        == 1
    )
    assert json.loads(capsys.readouterr().out.splitlines()[-1])["clearance"] < 0 and Image.open(
        tmp_path / "page.png"
    ).size == (1600, 1000)
    assert (
        main(["check", str(path), "--picture", "x.png"])
        == main(["render", str(path), "--pair", "a", "b", "-o", "x.png"])
        == 2
    )
    assert "--pair A B" in (said := capsys.readouterr().err) and "no subject named 'a'" in said
    path.write_text(f"{SCENE}[camera]\ntarget = [0, 90, 0]\nyaw = 0\npitch = -80\ndistance = 5\n")
    assert main(["resolve", str(path), "-o", str(path), "--exact"]) == 0
    assert len(render(tmp_path, path).getcolors()) == 1
