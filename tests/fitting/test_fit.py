import numpy as np
import pytest
import trimesh
from scipy.optimize import minimize

from fitting.meshes import asymmetry, block, car, outside, points_on, standing, triangle, wheel
from gabarites.errors import GabaritesError
from gabarites.fitting.fit import FITS, fit_gabarites
from oracles import capsule_rows

CAR = car()
AWKWARD = {
    "flat": standing(block((2, 0, 4))),
    "wall": standing(block((4, 2, 0))),
    "thin": standing(block((0.001, 0.001, 4))),
    "sphere": standing(trimesh.creation.icosphere(2)),
    "triangle": triangle((-0.5, 0, -1), (0.5, 1, -1), (-0.2, 0.4, 1)),
    "line": triangle((0, 0, -1), (0, 0, 0), (0, 0, 1)),
}


@pytest.fixture
def fit_afresh(monkeypatch, tmp_path_factory):
    def fit(*arguments):
        with monkeypatch.context() as patch:
            patch.setenv("GABARITES_CACHE_DIR", str(tmp_path_factory.mktemp("empty")))
            return capsule_rows(fit_gabarites(*arguments))

    return fit


def test_classic_is_as_wide_as_the_car_and_ends_at_its_bumpers():
    gabarites = fit_gabarites(*standing(block((2, 1.5, 5))), "classic", 8)
    np.testing.assert_allclose(capsule_rows(gabarites), [[0, 0.75, -1.5, 0, 0.75, 1.5, 1]], atol=1e-12)


@pytest.mark.parametrize("fit", FITS)
@pytest.mark.parametrize("size", [(1, 2, 5), (5, 1, 2), (1, 5, 2)])
def test_one_capsule_lies_along_the_longest_side_of_the_box(fit, size):
    vertices, faces = standing(block(size))
    gabarites = fit_gabarites(np.vstack([vertices, [99, 99, 99]]), faces, fit, 1)  # no face uses the last
    ((a, b, _),) = gabarites.capsules
    np.testing.assert_allclose(np.abs(b - a) / np.linalg.norm(b - a), np.equal(size, 5), atol=1e-12)
    np.testing.assert_allclose(gabarites.box.size, size)
    np.testing.assert_allclose(gabarites.box.center, (0, size[1] / 2, 0))


def test_one_enclosing_capsule_has_the_least_volume():
    def volume(row):
        return np.pi * row[6] ** 2 * (row[5] - row[2] + 4 / 3 * row[6])

    def capsule(v):
        return np.array([v[0], v[1], v[2], v[0], v[1], v[3], v[4]])

    holds = {"type": "ineq", "fun": lambda v: -outside([capsule(v)], CAR[0])}
    bounds = (-1, 1), (0, 2), (-3, 0), (0, 3), (0, 3)
    least = minimize(lambda v: volume(capsule(v)), [0, 1, -2, 2, 2], bounds=bounds, constraints=holds)
    assert volume(capsule_rows(fit_gabarites(*CAR, "enclose", 1))[0]) == pytest.approx(least.fun, rel=1e-4)


def test_a_capsule_is_fitted_by_itself():
    fitted = fit_gabarites(*standing(trimesh.creation.capsule(3, 0.5)), "enclose", 1)
    np.testing.assert_allclose(capsule_rows(fitted), [[0, 0.5, -1.5, 0, 0.5, 1.5, 0.5]], atol=0.01)


@pytest.mark.parametrize("count", [8, 5, 2, 1])
def test_enclose_holds_every_triangle_and_is_symmetric(count):
    capsules = capsule_rows(fit_gabarites(*CAR, "enclose", count))
    assert len(capsules) <= count
    assert -0.02 < outside(capsules, points_on(*CAR)).max() <= 0
    assert asymmetry(capsules) < 1e-9


@pytest.mark.parametrize("count", [8, 4])
def test_snug_is_symmetric_leaves_little_out_and_sinks_little(count):
    capsules = capsule_rows(fit_gabarites(*CAR, "snug", count))
    assert count - 1 <= len(capsules) <= count
    assert asymmetry(capsules) < 1e-9
    assert outside(capsules, points_on(*CAR)).max() < 0.09 * 4.4
    assert (capsules[:, [1, 4]] - capsules[:, 6:]).min() > -0.03 * 4.4


def test_an_aerial_and_a_spare_wheel_break_neither_symmetry_nor_enclosure():
    mesh = car(block((0.02, 0.8, 0.02), (-0.6, 1.3, 1.2)), wheel(0.9, 0.7, 0))
    middle = (0.92 - 1.02) / 2  # the spare wheel moves the box off the mirror plane
    capsules = capsule_rows(fit_gabarites(*mesh, "enclose", 4))
    assert asymmetry(capsules, middle) < 0.02
    assert outside(capsules, points_on(*mesh)).max() <= 0


def test_a_lopsided_mesh_gets_lopsided_capsules():
    mesh = standing(
        block((0.5, 0.5, 4)), block((2, 0.5, 0.5), (1.25, 0, 1.75)), block((0.5, 1, 1), (-0.5, 0, -1))
    )
    capsules = capsule_rows(fit_gabarites(*mesh, "snug", 3))
    assert asymmetry(capsules) > 1
    assert outside(capsules, points_on(*mesh)).max() < 0.4


@pytest.mark.parametrize("fit", ["enclose", "snug"])
def test_an_open_shell_is_fitted_like_the_solid(fit):
    vertices, faces = standing(block((1.8, 1.4, 4.4)))
    floorless = faces[vertices[faces][:, :, 1].max(axis=1) > 0]
    capsules = capsule_rows(fit_gabarites(vertices, floorless, fit, 4))
    assert outside(capsules, points_on(vertices, floorless)).max() <= (0 if fit == "enclose" else 0.42)


@pytest.mark.parametrize("fit", FITS)
@pytest.mark.parametrize("name", AWKWARD)
def test_awkward_meshes_get_sane_capsules(fit, name):
    vertices, faces = AWKWARD[name]
    length = np.ptp(vertices, axis=0).max()
    for count in (3, 1):
        capsules = capsule_rows(fit_gabarites(vertices, faces, fit, count))
        assert np.abs(capsules).max() < 1.5 * length
        assert outside(capsules, points_on(vertices, faces)).max() <= (
            0 if fit == "enclose" else 0.3 * length
        )


def test_a_sphere_needs_one_capsule():
    np.testing.assert_allclose(
        capsule_rows(fit_gabarites(*standing(trimesh.creation.icosphere(3)), "snug", 16)),
        [[0, 1, 0, 0, 1, 0, 1]],
        atol=0.02,
    )


@pytest.mark.parametrize("fit", ["enclose", "snug"])
def test_the_same_mesh_gets_the_same_bits(fit, fit_afresh):
    np.testing.assert_array_equal(fit_afresh(*CAR, fit, 3), capsule_rows(fit_gabarites(*CAR, fit, 3)))


@pytest.mark.parametrize(
    ("fit", "count", "within"), [("enclose", 1, 1e-4), ("enclose", 3, 0.01), ("snug", 4, 1e-5)]
)
def test_scale_rounding_order_seams_and_doubling_change_nothing(fit, count, within):
    random = np.random.default_rng(0)
    vertices, faces = CAR
    corners = random.permutation(np.vstack([vertices[faces], vertices[faces[:, ::-1]]])).reshape(-1, 3)
    saved = (corners + random.uniform(-5e-7, 5e-7, corners.shape)) * 37
    again = fit_gabarites(saved, np.arange(len(saved), dtype=np.int32).reshape(-1, 3), fit, count)
    np.testing.assert_allclose(
        capsule_rows(again) / 37, capsule_rows(fit_gabarites(*CAR, fit, count)), atol=within
    )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((*CAR, "tight", 1), "enclose, snug, classic, not 'tight'"),
        ((*CAR, "snug", 0), "from 1 to 16"),
        ((*CAR, "snug", 17), "from 1 to 16"),
        ((*CAR, "snug", 2.5), "whole number"),
        ((CAR[0], np.empty((0, 3), int), "snug", 1), "no triangles"),
        ((CAR[0], CAR[1] + 1, "snug", 1), "must name vertices"),
        ((CAR[0], CAR[1] * 1.0, "snug", 1), "whole numbers"),
        ((CAR[0] * np.nan, CAR[1], "snug", 1), "finite"),
        ((CAR[0] * 0, CAR[1], "snug", 1), "no size"),
    ],
)
def test_bad_input_is_named(arguments, message):
    with pytest.raises(GabaritesError, match=message):
        fit_gabarites(*arguments)
