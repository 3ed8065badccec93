"""Our own exports open again, with their mesh and their pieces."""

import numpy as np
import pytest

from formats.shapes import reach
from gabarites import ModelLoader
from gabarites.export.pipeline import Body
from gabarites.export.targets import FORMATS, TARGETS, export_collider, export_folder
from gabarites.files import Permit
from gabarites.formats.reading import read_model
from gabarites.geometry.pieces import core_of, kind_of, moved


@pytest.fixture(scope="module", params=["capsule", "box", "hull"])
def model(request):
    return ModelLoader(shapes=request.param, pieces=2).load_model_standard("builtin:sedan.obj")


def assert_same(shapes, pieces):
    assert [kind_of(shape.piece) for shape in shapes] == list(map(kind_of, pieces))
    for shape, piece in zip(shapes, pieces):
        np.testing.assert_allclose(reach(*core_of(shape.piece)), reach(*core_of(piece)), atol=1e-4)


@pytest.mark.parametrize("target", ["mujoco", "ros", "gazebo", "godot", "blender"])
def test_an_engines_folder_has_the_same_mesh_and_pieces(tmp_path, model, target):
    source = read_model(export_folder(model, target, tmp_path, "car", Permit(), Body("static")).main)
    axes = TARGETS[target].axes
    assert_same(
        source.collision_shapes, [moved(piece, axes, np.zeros(3)) for piece in model.gabarites.pieces]
    )
    mesh = source.mesh
    is_drawn = ~np.isin(mesh.part_names, list(source.helpers))[mesh.face_parts]
    drawn = np.vstack([job.vertices for job in model.draw_jobs]) @ axes
    np.testing.assert_allclose(reach(mesh.vertices[mesh.faces[is_drawn].ravel()]), reach(drawn), atol=1e-3)
    assert not source.warnings


@pytest.mark.parametrize("name", ["mjcf", "urdf", "godot"])
def test_a_file_of_pieces_alone_has_the_same_pieces(tmp_path, model, name):
    path = tmp_path / f"car{FORMATS[name].suffix}"
    export_collider(model, name, path, Permit())
    pieces = model.stance.pieces_to_file(model.gabarites.pieces, in_metres=True)
    assert_same(read_model(path).collision_shapes, pieces)
