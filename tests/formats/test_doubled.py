from pathlib import Path

import numpy as np
import pytest
import trimesh

from gabarites.formats.material import Material
from gabarites.formats.surfaces import Surface, assembled, paint_inner_faces

OUTER = Material("outer")
INNER = Material("inner")
RING = trimesh.creation.torus(2, 0.5)  # half of its outer faces look towards its middle
BOX = trimesh.creation.box()
ROOF = trimesh.Trimesh(BOX.vertices, BOX.faces[BOX.face_normals[:, 1] > -0.5])


@pytest.mark.parametrize("shape", [RING, ROOF])
@pytest.mark.parametrize("order", [1, -1])
def test_the_outer_material_shows_whichever_comes_first(shape, order):
    vertices = np.array(shape.vertices)
    faces = np.array(shape.faces, np.int32)
    surfaces = [
        Surface("body", OUTER, vertices, faces, uvs=vertices[:, :2]),
        Surface("body", INNER, vertices, np.roll(faces[:, ::-1], 1, axis=1)),
    ]
    mesh = assembled(Path("car"), surfaces[::order])
    paint_inner_faces(mesh)
    assert {mesh.materials[index] for index in mesh.face_materials} == {OUTER}
    np.testing.assert_allclose(mesh.uvs[mesh.face_uvs], mesh.vertices[mesh.faces][..., :2], atol=1e-6)


def test_parts_that_touch_keep_their_materials():
    faces = np.array(BOX.faces, np.int32)
    surfaces = [Surface("a", OUTER, BOX.vertices, faces), Surface("b", INNER, BOX.vertices, faces[:, ::-1])]
    mesh = assembled(Path("car"), surfaces)
    paint_inner_faces(mesh)
    assert np.bincount(mesh.face_materials).tolist() == [12, 12]
