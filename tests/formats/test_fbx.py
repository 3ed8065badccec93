import base64
import io

import numpy as np
import pytest
from PIL import Image

from formats.mutating import check_mutations
from gabarites import GabaritesError, ModelLoader
from gabarites.formats.reading import read_model

SQUARE = """Vertices: *12 {
a: 0,0,0,1,0,0,1,1,0,0,1,0
}
PolygonVertexIndex: *6 {
a: 0,1,2,-4,0,-2
}"""  # and a line
IDENTITY = "*16 {\na: 1,0,0,0,0,1,0,0,0,0,1,0,0,0,0,1\n}"


def properties(**values):
    lines = (f'P: "{name.replace("_", " ")}", "", "", "",{value}\n' for name, value in values.items())
    return f"Properties70: {{\n{''.join(lines)}}}"


class Fbx:
    """A text FBX in metres."""

    def __init__(self):
        self.objects = []
        self.links = []

    def add(self, kind, name, subkind, body="", parent=0, slot=None):
        number = len(self.objects) + 1
        self.objects.append(f'{kind}: {number}, "{kind}::{name}", "{subkind}" {{\n{body}\n}}\n')
        self.links.append(f'C: "OP",{number},{parent},"{slot}"\n' if slot else f'C: "OO",{number},{parent}\n')
        return number

    def square(self, name, parent=0, **values):
        node = self.add("Model", name, "Mesh", properties(**values), parent)
        self.add("Geometry", "", "Mesh", SQUARE, node)
        return node

    def save(self, folder):
        settings = properties(UnitScaleFactor=100)
        (folder / "car.fbx").write_text(
            f"; FBX 7.4.0 project file\nFBXHeaderExtension: {{\nFBXVersion: 7400\n}}\n"
            f"GlobalSettings: {{\n{settings}\n}}\nObjects: {{\n{''.join(self.objects)}}}\n"
            f"Connections: {{\n{''.join(self.links)}}}\n"
        )
        return folder / "car.fbx"


def bounds(mesh):
    return [mesh.vertices.min(axis=0).tolist(), mesh.vertices.max(axis=0).tolist()]


def textured():
    image = io.BytesIO()
    Image.new("RGB", (2, 2), (255, 0, 0)).save(image, "PNG")
    fbx = Fbx()
    material = fbx.add("Material", "paint", "", properties(DiffuseColor="0,0,1"), fbx.square("body"))
    name = 'RelativeFilename: "gone.png"\n'
    tiling = properties(Scaling="4,2,1", Translation="0.5,0,0", WrapModeV=1)
    texture = fbx.add("Texture", "paint", "", name + tiling, material, "DiffuseColor")
    fbx.add(
        "Video", "paint", "Clip", f'{name}Content: ,"{base64.b64encode(image.getvalue()).decode()}"', texture
    )
    return fbx


def test_version_6_1_is_read_in_centimetres(tmp_path):
    (tmp_path / "old.fbx").write_text(
        "; FBX 6.1.0 project file\nFBXHeaderExtension: {\nFBXVersion: 6100\n}\nObjects: {\n"
        'Model: "Model::car", "Mesh" {\nVertices: 0,0,0,100,0,0,0,200,0\nPolygonVertexIndex: 0,1,-3\n}\n}\n'
        'Connections: {\nConnect: "OO", "Model::car", "Model::Scene"\n}\n'
    )
    assert bounds(read_model(tmp_path / "old.fbx").mesh) == [[0, 0, 0], [1, 2, 0]]


def test_hidden_nodes_and_coarse_levels_do_not_count(tmp_path):
    fbx = Fbx()
    group = fbx.add("Model", "levels", "LodGroup")
    fbx.add("NodeAttribute", "", "LodGroup", parent=group)
    fbx.square("fine", group)
    fbx.square("coarse", group)
    fbx.square("lid", fbx.square("crate", Visibility=0))
    fbx.square("fine", Visibility=0)
    fbx.square("door_LOD0")
    fbx.square("door_LOD1")
    source = read_model(fbx.save(tmp_path))
    assert set(source.mesh.part_names) - source.helpers == {"fine", "door_LOD0"}
    assert source.helpers == {"crate", "lid", "fine (hidden)", "door_LOD1"}


def test_a_skin_follows_bones_that_are_away_from_the_bind_pose(tmp_path):
    fbx = Fbx()
    skin = fbx.add("Deformer", "skin", "Skin", parent=fbx.square("wheel") + 1)
    weights = "Indexes: *4 {\na: 0,1,2,3\n}\nWeights: *4 {\na: 1,1,1,1\n}"
    cluster = fbx.add(
        "Deformer", "c", "Cluster", f"{weights}\nTransform: {IDENTITY}\nTransformLink: {IDENTITY}", skin
    )
    bone = fbx.add("Model", "bone", "LimbNode", properties(Lcl_Translation="0,0,5"))
    fbx.links.append(f'C: "OO",{bone},{cluster}\n')
    assert bounds(read_model(fbx.save(tmp_path)).mesh) == [[0, 0, 5], [1, 1, 5]]


@pytest.mark.parametrize(("inherit_type", "size"), [(0, [3, 1, 0]), (1, [3, 1, 0]), (2, [1, 1, 0])])
def test_a_child_inherits_scale_as_its_file_says(tmp_path, inherit_type, size):
    fbx = Fbx()
    parent = fbx.add("Model", "root", "Null", properties(Lcl_Scaling="3,1,1"))
    fbx.square("body", parent, InheritType=inherit_type)
    np.testing.assert_allclose(np.ptp(read_model(fbx.save(tmp_path)).mesh.vertices, axis=0), size)


def test_an_embedded_texture_is_decoded_and_tiled(tmp_path):
    source = read_model(textured().save(tmp_path))
    (material,) = source.mesh.materials
    assert material.image[0, 0].tolist() == [255, 0, 0, 255] and not source.warnings
    assert (material.uv_transform, material.repeats) == ((4, 0, 0.5, 0, 2, 0), (True, False))


def test_many_nodes_share_one_mesh_and_material(tmp_path):
    fbx = textured()
    for copy in range(200):
        node = fbx.add("Model", f"copy {copy}", "Mesh", properties(Lcl_Translation=f"{copy},0,0"))
        fbx.links += [f'C: "OO",2,{node}\n', f'C: "OO",3,{node}\n']
    mesh = read_model(fbx.save(tmp_path)).mesh
    assert (len(mesh.faces), len(mesh.materials), bounds(mesh)[1]) == (402, 1, [200, 1, 0])


def test_nurbs_are_named_as_unsupported(tmp_path):
    fbx = Fbx()
    surface = (
        'NurbsSurfaceOrder: 2,2\nDimensions: 2,2\nStep: 1,1\nForm: "Open","Open"\n'
        "Points: *16 {\na: 0,0,0,1,1,0,0,1,0,1,0,1,1,1,0,1\n}\n"
        "KnotVectorU: *4 {\na: 0,0,1,1\n}\nKnotVectorV: *4 {\na: 0,0,1,1\n}"
    )
    fbx.add("Geometry", "", "NurbsSurface", surface, fbx.add("Model", "body", "NurbsSurface"))
    with pytest.raises(GabaritesError, match="NURBS surfaces are not read"):
        read_model(fbx.save(tmp_path))


def test_mutated_files_give_a_model_or_our_error(tmp_path):
    assert check_mutations(textured().save(tmp_path), 8) == {"model", "error"}


def test_settings_from_when_fbx_had_other_digests_get_no_false_warning(tmp_path):
    fbx = Fbx()
    fbx.square("plate")
    path = fbx.save(tmp_path)
    path.with_suffix(".gabarites.toml").write_text(f'version = 1\nmesh = "{"0" * 32}"\nunits = "m"\n')
    assert not any("has changed" in warning for warning in ModelLoader().load_model_standard(path).warnings)
