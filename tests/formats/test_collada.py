import numpy as np
import pytest

from formats.mutating import check_mutations
from gabarites import GabaritesError
from gabarites.formats.reading import read_model
from gabarites.geometry.mesh.sampling import face_normals_and_areas

# A square of side 4 with a square hole of side 2.
POINTS = "0 0 0 4 0 0 4 4 0 0 4 0 1 1 0 3 1 0 3 3 0 1 3 0"
INPUT = '<input semantic="VERTEX" source="#{id}v" offset="0"/>'
TRIANGLE = f'<triangles count="1">{INPUT}<p>0 1 2</p></triangles>'
LINES = f'<lines count="1">{INPUT}<p>0 1</p></lines>'
HOLED = f'<polygons count="2">{INPUT}<ph><p>0 1 2 3</p><h>4 5 6 7</h></ph>\n<p>4 5 6</p></polygons>'


def document(*meshes, asset="", name="Tür"):
    geometries = "".join(
        f"""<geometry id="g{id}"><mesh><source id="{id}s">
<float_array id="{id}f" count="24">{POINTS}</float_array>
<technique_common><accessor source="#{id}f" count="8" stride="3">
<param name="X" type="float"/><param name="Y" type="float"/><param name="Z" type="float"/>
</accessor></technique_common></source>
<vertices id="{id}v"><input semantic="POSITION" source="#{id}s"/></vertices>
{primitives.format(id=id)}</mesh></geometry>"""
        for id, primitives in enumerate(meshes)
    )
    instances = "".join(f'<instance_geometry url="#g{id}"/>' for id in range(len(meshes)))
    return f"""<?xml version="1.0"?>
<COLLADA xmlns="http://www.collada.org/2005/11/COLLADASchema" version="1.4.1"><asset>{asset}</asset>
<library_geometries>{geometries}</library_geometries>
<library_visual_scenes><visual_scene id="w"><node name="{name}">{instances}</node></visual_scene>
</library_visual_scenes><scene><instance_visual_scene url="#w"/></scene></COLLADA>"""


def read(folder, text, encoding="utf-8"):
    (folder / "car.dae").write_text(text, encoding)
    return read_model(folder / "car.dae")


@pytest.mark.parametrize(
    ("meshes", "area"),
    [
        ([LINES + TRIANGLE], 8),
        ([LINES.replace("lines", "linestrips"), TRIANGLE], 8),
        ([f'<polylist count="3">{INPUT}<vcount>2 4 1</vcount><p>0 1 0 1 2 3 5</p></polylist>'], 16),
        ([HOLED], 16 - 4 + 2),
    ],
)
def test_lines_are_passed_over_and_holes_are_cut(tmp_path, meshes, area):
    mesh = read(tmp_path, document(*meshes)).mesh
    normals, areas = face_normals_and_areas(mesh.vertices, mesh.faces)
    assert areas.sum() == pytest.approx(area) and (normals[:, 2] > 0).all()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_the_encoding_does_not_matter(tmp_path, encoding):
    source = read(tmp_path, "\n" + document(TRIANGLE, name="Tür & Fenster"), encoding)
    assert source.mesh.part_names == ("Tür & Fenster",)


@pytest.mark.parametrize("up", "XYZ")
def test_what_is_declared_is_applied_and_can_be_undone(tmp_path, up):
    source = read(tmp_path, document(TRIANGLE, asset=f'<unit meter="0.5"/><up_axis>{up}_UP</up_axis>'))
    convention = source.convention
    assert (convention.declared_up, convention.declared_unit) == (up.lower(), 0.5)
    as_written = source.mesh.vertices @ convention.declared_turn.T / 0.5
    np.testing.assert_allclose(as_written, [(0, 0, 0), (4, 0, 0), (4, 4, 0)])


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (document(LINES), "no faces: lines, splines"),
        ("<!DOCTYPE html>\n<html><p>Sign in<br></html>", "a web page"),
        ('<!DOCTYPE COLLADA [<!ENTITY a "b">]>' + document(TRIANGLE), "entities"),
        ("", "the file is empty"),
        ("<kml/>", "not a COLLADA file"),
    ],
)
def test_a_sound_file_that_cannot_be_read_is_not_called_damaged(tmp_path, text, words):
    with pytest.raises(GabaritesError, match=words) as caught:
        read(tmp_path, text)
    assert "damaged" not in str(caught.value)


def test_a_file_that_is_cut_short_is_called_damaged(tmp_path):
    with pytest.raises(GabaritesError, match=r"damaged.*line 5"):
        read(tmp_path, document(TRIANGLE).partition("<accessor")[0])


def test_mutated_files_give_a_model_or_our_error(tmp_path):
    (tmp_path / "car.dae").write_text(document(HOLED + LINES), "utf-8")
    assert check_mutations(tmp_path / "car.dae", 8) == {"model", "error"}
