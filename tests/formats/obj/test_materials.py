import numpy as np
import pytest
from PIL import Image

from gabarites import ModelLoader
from gabarites.formats import limits

QUAD = "v 0 0 0\nv 2 0 0\nv 2 0 4\nv 0 0 4\nvt 0 0\nvt 1 1\nusemtl paint\nf 1/1 2/1 3/2 4/2\n"


@pytest.fixture
def load(tmp_path):
    def load(statements, *images, library="mtllib car.mtl", header=""):
        folder = tmp_path / "car" / "meshes"
        folder.mkdir(parents=True, exist_ok=True)
        for name in images:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            Image.new("RGB", (4, 2), (100, 100, 100) if "mask" in name else (200, 10, 10)).save(folder / name)
        (folder / "car.mtl").write_text(f"{header}\nnewmtl paint\n{statements}\n")
        (folder / "car.obj").write_text(f"{library}\n{QUAD}")
        return ModelLoader(fit="classic", units="m", up="+y").load_model_standard(folder / "car.obj")

    return load


@pytest.mark.parametrize(
    ("named", "kept"),
    [
        ("maps\\Livery.PNG", "Maps/livery.png"),
        ("C:\\Users\\someone\\my livery.png", "textures/my livery.png"),
        ("/home/someone/livery.png", "../materials/textures/livery.png"),
        ("model://other/skins/livery.png", "../../other/skins/livery.png"),
        ('-bm 2 -clamp on "my%20livery.png" # new', "my livery.png"),
        ("livery.tga", "livery.png"),
    ],
)
def test_a_texture_is_found(load, named, kept):
    model = load(f"map_Kd {named}", kept)
    material = model.draw_jobs[0].material
    assert material.texture == (model.path.parent / kept).resolve()
    assert material.texture in model.source.files
    assert material.image[0, 0].tolist() == [200, 10, 10, 255]
    assert model.warnings == ()


def test_another_cars_texture_is_not_taken(load):
    model = load("map_Kd livery.png", "../other/livery.png")
    assert model.draw_jobs[0].material.image is None
    assert model.warnings == ("car.mtl: cannot find the texture livery.png",)


def test_a_broken_or_huge_texture_is_a_warning(load, monkeypatch):
    assert "car.obj: not an image format" in load("map_Kd car.obj").warnings[0]
    monkeypatch.setattr(limits, "TEXTURE_PIXELS", 7)
    assert "8 pixels is over the limit" in load("map_Kd a.png", "a.png").warnings[0]


def test_alpha_counts_only_where_map_d_asks_for_it(load):
    Image.new("RGBA", (2, 2), (9, 9, 9, 50)).save(load("").path.with_name("a.png"))
    assert load("map_Kd a.png").draw_jobs[0].material.image[0, 0].tolist() == [9, 9, 9, 255]
    assert load("map_Kd a.png\nmap_d a.png").draw_jobs[0].material.image[0, 0].tolist() == [9, 9, 9, 50]


def test_map_options_and_masks(load):
    job = load("Kd 0 0 0\nmap_Kd -s 2 3 1 -o 0.5 0 0 a.png\nmap_d mask.png", "a.png", "mask.png").draw_jobs[0]
    assert np.unique(job.uvs, axis=0).tolist() == [[0.5, 0], [2.5, 3]]
    assert job.material.image[0, 0].tolist() == [200, 10, 10, 100]
    assert (job.material.base_colour, job.material.transparent) == ((1, 1, 1), True)


@pytest.mark.parametrize(
    ("statements", "opacity"),
    [
        ("d 0,25", 0.25),
        ("Tr 0.25", 0.75),
        ("d 0.75\nTr 0.5", 0.75),
        ("illum 4\nTf .5 .5 .5", 0.5),
        ("d 0", 1),
    ],
)
def test_opacity(load, statements, opacity):
    assert load(statements).draw_jobs[0].material.opacity == opacity


def test_colours_are_srgb_unless_blender_wrote_them(load):
    material = load("KD 0.5").draw_jobs[0].material
    assert material.diffuse == (0.5, 0.5, 0.5)
    assert material.base_colour == pytest.approx([0.214] * 3, abs=1e-3)
    assert load("Kd 0.5", header="# Blender 4.2 MTL File").draw_jobs[0].material.base_colour == (
        0.5,
        0.5,
        0.5,
    )


@pytest.mark.parametrize("library", ["mtllib old name.mtl", "mtllib old name.mtl CAR.MTL"])
def test_a_missing_library_is_named(load, library):
    model = load("Kd 1 0 0", library=library)
    assert "old name.mtl" in model.warnings[0]
    assert model.draw_jobs[0].material.diffuse == (1, 0, 0)
