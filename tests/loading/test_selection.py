import numpy as np
import pytest

from gabarites import GabaritesError, ModelLoader
from loading.vehicles import CAR, box
from oracles import capsule_rows

GROUND = np.array([[-9.0, 0, -9], [9, 0, -9], [9, 0, 9], [-9, 0, 9]]), [[0, 1, 2, 3]]


@pytest.mark.parametrize("extra", [GROUND, box((40, 3, 7), (45, 8, 12)), box((3, 0, 0), (3.4, 0.6, 0.4))])
def test_a_ground_plane_or_stray_is_named_and_left_out(load, extra):
    model = load(CAR | {"extra": extra})
    assert "--keep extra" in model.warnings[0]
    np.testing.assert_allclose(model.gabarites.box.size, (1.85, 1.4, 4.4))
    assert load(CAR | {"extra": extra}, keep=["extra"]).gabarites.box.size[0] > 4
    assert (model.stance.axes.tolist(), model.stance.metres_per_unit) == (
        np.eye(3).tolist(),
        1,
    )
    clean = load(CAR | {"extra": extra}, exclude=["EXT*"])
    assert clean.warnings == ()
    np.testing.assert_array_equal(clean.mesh.triangles[0], load(CAR).mesh.triangles[0])


def test_an_excluded_aerial_is_drawn_but_not_fitted(load):
    model = load(CAR | {"aerial": box((0, 1.4, 0), (0.01, 2, 0.01))}, exclude=["aerial", "mirror"])
    assert [vertices[:, 1].max() for vertices, _ in (model.fitted_triangles, model.mesh.triangles)] == [
        1.4,
        2,
    ]
    assert "'mirror' matches no part" in model.warnings[0]
    with pytest.raises(GabaritesError, match="leaves no part"):
        load(CAR, exclude=["*"])


def test_a_collision_helper_is_left_out_and_can_be_kept(load):
    parts = CAR | {"UCX_body_01": box((-1, 0, -2.4), (1, 1.5, 2.4))}
    model = load(parts)
    assert model.gabarites.box.size[2] == pytest.approx(4.4)
    assert "--keep UCX_body_01" in model.warnings[0]
    assert load(parts, keep=["UCX_*"]).gabarites.box.size[2] == pytest.approx(4.8)


@pytest.mark.parametrize(
    "line",
    [
        [(0.5, 0.5, 0), (1, 0.5, 0), (1.5, 0.5, 0)],
        [(0, 3, 0)] * 3,
        [(0.8784, 0.2, 2.2), (0.8784, 0.2, 2.2), (9, 9, 9)],
        [(0, 1, 0), (0.333333, 1.666667, 0.142857), (1, 3, 0.428571)],
    ],
)
def test_a_face_with_no_area_changes_nothing(load, tmp_path, line):
    plain = load(CAR, fit="enclose")
    lined = load({**CAR, "line": (np.array(line, float), [[0, 1, 2]])}, fit="enclose")
    np.testing.assert_allclose(capsule_rows(lined.gabarites), capsule_rows(plain.gabarites), atol=1e-9)
    assert lined.warnings == plain.warnings
    place = ModelLoader().load_scenery(tmp_path / "model.obj")
    np.testing.assert_allclose(place.gabarites.box.size, plain.gabarites.box.size)
