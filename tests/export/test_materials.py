"""What engines make of an export's materials, textures and meshes."""

import re

import numpy as np
import pytest
import trimesh
from PIL import Image

from export.engines import glb_parts
from export.test_engines import vehicle
from gabarites import ModelLoader
from gabarites.export.pipeline import Body
from gabarites.export.targets import export_folder
from gabarites.files import Permit


def panels(folder, image, statements="map_Kd skin.png", shift=0):
    """Load four upright strips of two triangles, each on its own quarter of the image's height."""
    folder.mkdir(exist_ok=True)
    Image.fromarray(image).save(folder / "skin.png")
    (folder / "car.mtl").write_text(f"newmtl skin\n{statements}\n")
    lines = ["mtllib car.mtl", "usemtl skin"]
    for row in range(5):
        for side in (0, 1):
            lines += [f"v {side} {row / 4} {4 * side}", f"vt {side + shift} {row / 4 + shift}"]
    for first in range(1, 9, 2):
        lines.append("f " + " ".join(f"{first + step}/{first + step}" for step in (0, 1, 3, 2)))
    (folder / "car.obj").write_text("\n".join(lines))
    return ModelLoader(up="y", forward="z", units="m", align=False).load_model_standard(folder / "car.obj")


def exported(model, target, folder):
    return export_folder(model, target, folder, "car", Permit(), Body("static")).main


@pytest.mark.parametrize("shift", [0, -3])
def test_only_the_triangles_that_show_glass_are_blended(tmp_path, shift):
    image = np.full((64, 64, 4), 255, np.uint8)
    image[2:14, 28:36, 3] = 100  # a small window in the top strip, which none of its corners touches
    model = panels(tmp_path, image, "map_Kd skin.png\nmap_d skin.png", shift)
    tree, _, _ = glb_parts(exported(model, "blender", tmp_path / "out"))
    heights = {}
    for primitive in tree["meshes"][tree["nodes"][1]["mesh"]]["primitives"]:
        positions = tree["accessors"][primitive["attributes"]["POSITION"]]
        heights[tree["materials"][primitive["material"]]["alphaMode"]] = (
            positions["min"][1],
            positions["max"][1],
        )
    assert heights == {"OPAQUE": (0, 0.75), "BLEND": (0.75, 1)} and len(tree["images"]) == 1


def test_images_that_differ_never_share_a_name(tmp_path):
    names = []
    for level in (40, 200):
        model = panels(tmp_path / str(level), np.full((8, 8, 3), level, np.uint8))
        names += [
            path.name for path in exported(model, "gazebo", tmp_path / f"out{level}").parent.rglob("*.png")
        ]
    assert len(set(names)) == 2


def test_a_metalness_map_stands_alone(tmp_path):
    image = np.full((8, 8, 3), 30, np.uint8)
    model = panels(tmp_path, image, "map_Kd skin.png\nmap_Pm skin.png\nPr 0.4")
    folder = exported(model, "gazebo", tmp_path / "out").parent
    statements = dict(re.findall(r"(\w+) (.*)", (folder / "car.mtl").read_text()))
    assert "Pm" not in statements and "map_Pr" not in statements and statements["Pr"] == "0.4"
    assert np.unique(Image.open(folder / statements["map_Pm"])).tolist() == [30]


def test_a_hull_has_outward_normals(tmp_path):
    text = exported(vehicle(tmp_path), "gazebo", tmp_path / "out").with_name("car.hull_4.obj").read_text()
    vertices, normals = (
        np.array(re.findall(rf"\n{key} (\S+) (\S+) (\S+)", text), float) for key in ("v", "vn")
    )
    faces = np.array(re.findall(r"(\d+)//(\d+)", text), int).reshape(-1, 3, 2) - 1
    hull = trimesh.Trimesh(vertices, faces[..., 0])
    assert hull.volume > 0
    np.testing.assert_allclose(normals[faces[:, 0, 1]], hull.face_normals, atol=1e-5)
