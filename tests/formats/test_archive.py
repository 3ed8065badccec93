import io
import tempfile
import zipfile

import pytest
from PIL import Image

from formats.mutating import check_mutations
from gabarites import GabaritesError, ModelLoader
from gabarites.formats import limits
from gabarites.formats.folders import models_in
from gabarites.formats.reading import read_model
from gabarites.formats.textures import decode

TRIANGLE = "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n"
PAINTED = {
    "car.obj": "mtllib car.mtl\nusemtl a\n" + TRIANGLE,
    "car.mtl": "newmtl a\nmap_Kd a.png\nnorm a.png\n",
}


def packed(files, method=zipfile.ZIP_DEFLATED):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", method) as archive:
        for name, content in files.items():
            archive.writestr(zipfile.ZipInfo(name), content, method)
    return stream.getvalue()


def red():
    stream = io.BytesIO()
    Image.new("RGB", (1, 1), (255, 0, 0)).save(stream, "PNG")
    return stream.getvalue()


@pytest.fixture
def save(tmp_path, monkeypatch):
    """Give a function that saves an archive, and check that nothing else is left on the disk."""
    (tmp_path / "temporary").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "temporary"))

    def save(content, name="car.zip"):
        (tmp_path / name).write_bytes(content)
        return tmp_path / name

    yield save
    assert {path.name for path in tmp_path.rglob("*")} <= {"temporary", "car.zip", "car.zae"}


def test_an_archive_inside_another_finds_its_textures_and_keeps_them(save):
    path = save(
        packed({"source/car.zip": packed(PAINTED), "textures\\a.png": red(), "__MACOSX/._b.glb": "x"})
    )
    source = read_model(path)
    (material,) = source.mesh.materials
    assert (source.files, source.warnings, material.texture) == ((path,), (), None)
    assert material.image[0, 0].tolist() == [255, 0, 0, 255]
    assert decode(material._pbr.maps["normal"].source, "a")[0, 0, 0] == 255


def test_names_cannot_lead_out_of_our_folder(save, tmp_path):
    names = ["../" * 5 + "a.txt", str(tmp_path / "b.txt"), "..\\" * 5 + "c.txt", "C:/d.txt"]
    path = save(packed({"../car.obj": TRIANGLE} | dict.fromkeys(names, "x")))
    assert len(read_model(path).mesh.faces) == 1


def test_the_largest_of_several_is_opened_with_a_warning(save):
    source = read_model(save(packed({"a.obj": TRIANGLE, "b.obj": "o van\n" + TRIANGLE, "b.stl": "x" * 99})))
    assert source.mesh.part_names == ("van",) and "opened b.obj, one of its 2" in source.warnings[0]


BALL = (
    '<robot name="b"><link name="l"><visual><geometry><sphere radius="9"/></geometry></visual></link></robot>'
)
CRATE = BALL.replace('sphere radius="9"', 'box size="4.4 1.8 1.4"')


@pytest.mark.parametrize(
    "others", [{"ball.urdf": BALL}, {"test/crate.urdf": CRATE}, {"crate.urdf": CRATE, "broken.glb": "x"}]
)
def test_the_vehicle_is_opened_and_the_others_are_named(save, others):
    sedan = ModelLoader().load_model_standard("builtin:sedan.obj")
    model = ModelLoader().load_model_standard(save(packed(others | {"sedan.obj": sedan.path.read_text()})))
    assert model.gabarites.box.size == pytest.approx(sedan.gabarites.box.size)
    assert all(name in model.warnings[0] for name in ("opened sedan.obj", *others))


def test_a_damaged_car_is_an_error_and_the_ball_is_not_opened_instead(save):
    with pytest.raises(GabaritesError, match=r"car\.zip.sedan\.obj: no faces"):
        ModelLoader().load_model_standard(save(packed({"ball.urdf": BALL, "sedan.obj": "v 0 0 0\n"})))


def test_a_zae_opens_what_its_manifest_names(save):
    files = {"manifest.xml": "<dae_root>./my%20car.obj#scene</dae_root>", "my car.obj": TRIANGLE}
    source = read_model(save(packed(files | {"b.obj": "o van\n" + TRIANGLE}), "car.zae"))
    assert "van" not in source.mesh.part_names and not source.warnings


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (packed({"a.txt": "x"}), "holds no model"),
        (packed({"a/car.blend": "x"}), "holds a/car.blend, whose format is not read"),
        (packed({"car.obj": TRIANGLE}, zipfile.ZIP_LZMA), "only Deflate"),
        (packed({"a/car.obj": "v 0 0 0\n"}), r"car\.zip.a.car\.obj: no faces"),
        (packed(PAINTED)[:-30], "damaged, or not a zip"),
        (b"Rar!\x1a\x07", "this is a RAR"),
    ],
)
def test_what_cannot_be_opened_says_why(save, content, words):
    with pytest.raises(GabaritesError, match=words):
        read_model(save(content))


@pytest.mark.parametrize(("limit", "words"), [("MODEL_BYTES", "unpacked bytes"), ("ARCHIVE_FILES", "files")])
def test_an_archive_past_the_limits_is_refused_before_anything_is_unpacked(save, monkeypatch, limit, words):
    path = save(packed({"car.obj": TRIANGLE + "\n" * 1_000_000, "a.txt": ""}))
    monkeypatch.setattr(limits, limit, {"MODEL_BYTES": 100_000, "ARCHIVE_FILES": 1}[limit])
    monkeypatch.delattr(zipfile.ZipFile, "open")
    with pytest.raises(GabaritesError, match=f"{words} is over the limit"):
        read_model(path)


def test_a_folder_run_takes_only_the_archives_that_hold_a_model(tmp_path):
    (tmp_path / "car.zip").write_bytes(packed(PAINTED))
    (tmp_path / "sounds.zip").write_bytes(packed({"horn.wav": "x"}))
    assert models_in([tmp_path]) == [tmp_path / "car.zip"]


@pytest.mark.parametrize("method", [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED])
def test_mutated_archives_give_a_model_or_our_error(save, method):
    assert check_mutations(save(packed(PAINTED | {"a.png": red()}, method)), 70) == {"model", "error"}
