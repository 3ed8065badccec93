"""Vehicles that have no wheels to go by: bare bodies, and those on tracks."""

import numpy as np
import pytest
import trimesh
from scipy.spatial.transform import Rotation

from gabarites import ModelLoader
from loading.vehicles import CAR, box, prism, write_obj

TRACK = [(-1.2, 0), (1.2, 0), (1.55, 0.45), (1.2, 0.9), (-1.2, 0.9), (-1.55, 0.45)]
BULLDOZER = {
    "one": prism(TRACK, -1.4, -0.8),
    "two": prism(TRACK, 0.8, 1.4),
    "three": box((-0.8, 0.4, -1.4), (0.8, 1.8, 1.5)),
    "four": box((-0.7, 1.8, -1.3), (0.7, 3, 0)),
    "five": prism([(1.9, 0.1), (2.2, 0.05), (2, 0.7), (2.1, 1.4), (1.9, 1.4)], -2.1, 2.1),
    "six": box((-0.6, 0.5, 1.5), (0.6, 0.7, 1.9)),
}
RACER = {"tub": prism([(-1.4, 0), (1.4, 0), (1.4, 0.35), (0.2, 0.6), (-0.5, 0.8), (-1.4, 0.7)], -0.35, 0.35)}
# Wider and longer on top, so its shape alone says that it is upside down.
SKIP = {"tub": prism([(-1.2, 0), (1.7, 0), (2, 1), (-2, 1)], -0.8, 0.8, -0.1)}


def as_glb(tmp_path, parts, move=lambda vertices: vertices):
    """Load parts from a format that declares Y up and metres."""
    trimesh.load(write_obj(tmp_path / "model.obj", parts, move)).export(tmp_path / "model.glb")
    return ModelLoader(fit="classic").load_model_standard(tmp_path / "model.glb")


@pytest.mark.parametrize("row", [0, 5, 11, 17, 22])
def test_a_tracked_vehicle_stands_on_its_tracks_behind_its_blade(load, row):
    turn = Rotation.create_group("O").as_matrix()[row].round()
    model = load(BULLDOZER, lambda vertices: vertices @ turn)
    np.testing.assert_allclose(model.stance.axes, turn, atol=1e-9)
    assert not any("does not look like a vehicle" in warning for warning in model.warnings)


def test_weak_evidence_does_not_overrule_a_declared_up_axis(load, tmp_path):
    assert load(SKIP).stance.up[1] < 0
    assert as_glb(tmp_path, SKIP).stance.up[1] == 1


def test_strong_evidence_overrules_it_with_a_warning(tmp_path):
    model = as_glb(tmp_path, CAR, lambda vertices: vertices * (-1, -1, 1))
    assert model.stance.up[1] == -1
    assert "does not stand as its file declares" in model.warnings[0]


def test_a_slim_racer_keeps_its_metres(tmp_path):
    model = as_glb(tmp_path, RACER)
    assert model.stance.metres_per_unit == 1
    assert not any("--length" in warning for warning in model.warnings)


def test_a_shell_with_no_boot_lid_faces_forward(load):
    flank = [(-2.2, 0.2), (2.2, 0.2), (2.2, 0.6), (1, 0.85), (0, 1.4), (-1.2, 1.4), (-2.2, 1.05)]
    front = [(-1.2, 0.2), *flank[1:6]]
    shell = {"a": prism(flank, -0.9, -0.7), "b": prism(flank, 0.7, 0.9), "c": prism(front, -0.7, 0.7)}
    assert load(shell, lambda vertices: vertices * (-1, 1, -1)).stance.forward[2] == -1
