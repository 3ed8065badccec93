import zipfile

import pytest

from formats.shapes import TETRAHEDRON, write
from gabarites.formats.reading import read_model

MANIFEST = {"src/van-main/package.xml": "<package><name>van</name></package>"}


def van(uri):
    visual = '<visual><geometry><box size="4 2 1"/></geometry></visual>'
    collision = f'<collision><geometry><mesh filename="{uri}"/></geometry></collision>'
    return f'<robot name="van"><link name="body">{visual}{collision}</link></robot>'


@pytest.mark.parametrize(
    ("uri", "mesh", "others", "is_found"),
    [
        ("package://van/meshes/a.obj", "src/van-main/meshes/a.obj", {}, True),
        ("package://van/meshes/a.obj", "src/van-main/meshes/a.obj", MANIFEST, True),
        ("package://meshes/a.obj", "src/van-main/meshes/a.obj", MANIFEST, True),
        ("package://tyres/meshes/a.obj", "src/tyres/meshes/a.obj", MANIFEST, True),
        ("package://van/meshes/a.obj", "meshes/a.obj", {}, False),
        ("package://van/meshes/a.obj", "src/bus/meshes/a.obj", {}, False),
        ("package://meshes/a.obj", "src/meshes/a.obj", {}, False),
        ("package://trailer/meshes/a.obj", "src/van-main/meshes/a.obj", MANIFEST, False),
        (
            "package://trailer/meshes/a.obj",
            "src/van-main/meshes/a.obj",
            {"src/trailer/package.xml": ""},
            False,
        ),
    ],
)
def test_a_mesh_comes_only_from_the_package_that_is_meant(tmp_path, uri, mesh, others, is_found):
    source = read_model(write(tmp_path, {"src/van-main/urdf/van.urdf": van(uri), mesh: TETRAHEDRON} | others))
    assert (len(source.collision_shapes), len(source.unread)) == (is_found, not is_found)


def test_a_package_that_still_has_its_name_does_not_stand_in_for_another(tmp_path):
    text = van("package://trailer_description/meshes/a.obj")
    files = {"van_description/urdf/van.urdf": text, "van_description/meshes/a.obj": TETRAHEDRON}
    assert not read_model(write(tmp_path, files)).collision_shapes


@pytest.mark.parametrize("uri", ["{}/tyres/a.obj", "file://{}/tyres/a.obj", "package://tyres/a.obj"])
def test_nothing_in_an_archive_reaches_outside_it(tmp_path, monkeypatch, uri):
    monkeypatch.setenv("ROS_PACKAGE_PATH", str(tmp_path))
    text = van(uri.format(tmp_path))
    assert read_model(write(tmp_path, {"van/van.urdf": text, "tyres/a.obj": TETRAHEDRON})).collision_shapes
    with zipfile.ZipFile(tmp_path / "van.zip", "w") as archive:
        archive.writestr("van.urdf", text)
    assert not read_model(tmp_path / "van.zip").collision_shapes
