import json

import fcl
import numpy as np
import pytest
import trimesh

from fitting.meshes import block, car, outside, points_on, standing, triangle
from gabarites.fitting.approaches import (
    TRUTH,
)
from gabarites.fitting.error import ErrorGauge
from gabarites.fitting.fit import Fitter, fewest_pieces, fit_gabarites
from gabarites.fitting.recipe import Recipe
from gabarites.geometry.gabarites import Gabarites
from oracles import capsule_rows

CAR, LENGTH = car(), 4.4


@pytest.fixture(scope="module")
def gauge():
    return ErrorGauge(*CAR)


def fcl_touches(vertices, faces, approaches, count):
    """By conservative advancement, in the gauge's frame."""
    model = fcl.BVHModel()
    model.beginModel(len(vertices), len(faces))
    model.addSubModel((vertices - (0, CAR[0][:, 1].max() / 2, 0)) / LENGTH, faces)
    model.endModel()
    touches = []
    for first, second in approaches.rotations[approaches.attitudes[:count]]:
        standing_still, x, gap = fcl.CollisionObject(model, fcl.Transform(first)), 2.0, 1.0
        while gap > 1e-5:
            gap = fcl.distance(
                standing_still, fcl.CollisionObject(model, fcl.Transform(second, np.array([x, 0, 0])))
            )
            x -= max(gap, 0)
        touches.append(x)
    return np.array(touches)


def test_meshes_touch_where_fcl_says(gauge):
    off = np.abs(fcl_touches(*CAR, gauge.approaches, 100) - gauge.approaches.rows[:100, TRUTH])
    assert off.mean() < 0.001
    assert np.percentile(off, 95) < 0.003


@pytest.mark.parametrize("baseline", ["box", "hull"])
def test_the_baselines_agree_with_fcl(gauge, baseline):
    mesh = trimesh.Trimesh(*CAR)
    form = mesh.convex_hull if baseline == "hull" else block(mesh.extents, mesh.bounds.mean(axis=0))
    touches = fcl_touches(form.vertices, form.faces, gauge.approaches, 400)
    gaps = (touches - gauge.approaches.rows[:400, TRUTH]) * LENGTH
    error = getattr(gauge, baseline)
    assert error.mean == pytest.approx(gaps.mean(), rel=0.12)
    assert error.p95 == pytest.approx(np.percentile(gaps, 95), rel=0.15)
    assert (error.gap_mean, error.penetration_mean, error.stick_out) == (error.mean, 0, 0)


@pytest.mark.parametrize("extra", [0.1, -0.1])
def test_a_ball_of_the_wrong_size_is_off_by_twice_the_difference(extra):
    ball = Gabarites.from_capsules([((0, 2, 0), (0, 2, 0), 2 + extra)])
    error = ErrorGauge(*standing(trimesh.creation.icosphere(4, 2))).measure(ball)
    gap, penetration = 2 * max(extra, 0), 2 * max(-extra, 0)
    pixel = 0.01  # of the depth maps, in metres
    assert (error.mean, error.p95) == pytest.approx((0.2, 0.2), abs=pixel)
    assert (error.gap_mean, error.gap_p95) == pytest.approx((gap, gap), abs=pixel)
    assert (error.penetration_mean, error.penetration_p95) == pytest.approx((penetration,) * 2, abs=pixel)
    assert error.stick_out == pytest.approx(penetration / 2, abs=1e-9)


def test_sticking_out_is_found_between_the_vertices():
    vertices, faces = triangle((0, 0, 0), (1, 0, 0), (0.5, 0.75**0.5, 0))
    balls = Gabarites.from_capsules([(corner, corner, 0.1) for corner in vertices])
    gauge = ErrorGauge(vertices, faces)
    assert gauge.measure(balls).stick_out == pytest.approx(3**-0.5 - 0.1, abs=0.01)
    assert gauge.hull.mean < 0.005 < gauge.box.mean


def test_a_block_is_met_exactly_by_its_own_box_and_early_by_a_longer_one():
    gauge = ErrorGauge(*standing(block((2, 1, 4))))
    exact, longer = (gauge.measure(Gabarites.from_box((2, 1, z), center=(0, 0.5, 0))) for z in (4, 4.4))
    assert max(exact.mean, exact.wall, exact.kerb, exact.post, exact.rod, exact.stick_out) < 0.01
    assert longer.wall == pytest.approx(0.2 * (5 / 6 * 2 / np.pi + 1 / 12), rel=0.1)


def test_snug_beats_the_hull(gauge):
    error = gauge.measure(fit_gabarites(*CAR, "snug", 8))
    assert error.mean < 0.95 * gauge.hull.mean
    assert error.kerb < 0.9 * gauge.hull.kerb


def test_an_enclosing_fit_never_touches_late(gauge):
    error = gauge.measure(fit_gabarites(*CAR, "enclose", 8))
    assert (error.stick_out, error.penetration_p95) == (0, 0)


@pytest.mark.parametrize(
    ("fit", "shapes", "most"),
    [("snug", "capsule", 16), ("snug", "mixed", 6), ("snug", "hull", 8), ("enclose", "capsule", 8)],
)
def test_more_pieces_are_never_worse_by_the_reported_mean(gauge, fit, shapes, most):
    fitter = Fitter(*CAR, Recipe(fit, shapes))
    errors = [gauge.measure(fitter.gabarites(count)).mean for count in range(1, most + 1)]
    assert errors == sorted(errors, reverse=True)
    assert errors[-1] < 0.7 * errors[0]


def test_the_fewest_capsules_that_meet_a_tolerance(gauge):
    gabarites, count, met = fewest_pieces(Fitter(*CAR, Recipe("snug")), 0.08, gauge)
    assert met
    assert gauge.measure(gabarites).mean <= 0.08 < gauge.measure(fit_gabarites(*CAR, "snug", count - 1)).mean
    np.testing.assert_array_equal(capsule_rows(gabarites), capsule_rows(fit_gabarites(*CAR, "snug", count)))


def test_a_tolerance_out_of_reach_gives_the_truest_fit(gauge):
    gabarites, _, met = fewest_pieces(Fitter(*CAR, Recipe("snug")), 0.001, gauge)
    assert not met
    assert gauge.measure(gabarites).mean <= gauge.measure(fit_gabarites(*CAR, "snug", 16)).mean
    assert fewest_pieces(Fitter(*CAR, Recipe("classic")), 0.001, gauge)[1:] == (1, False)


def test_real_vehicles_are_fitted_more_truly_than_by_their_hulls_and_boxes(shared):
    errors = []
    for model in json.loads((shared / "cars/touches.json").read_text())["models"][1::7]:
        mesh = trimesh.load_scene(shared / "cars" / model["file"], skip_materials=True).to_mesh()
        vertices, faces = standing(mesh.apply_transform(model["to_unit"]))
        snug, enclosing = (fit_gabarites(vertices, faces, fit, 8) for fit in ("snug", "enclose"))
        assert outside(capsule_rows(enclosing), points_on(vertices, faces, 24)).max() <= 0
        gauge = ErrorGauge(vertices, faces)
        errors.append(
            [e.mean for e in (gauge.measure(snug), gauge.hull, gauge.measure(enclosing), gauge.box)]
        )
    snug, hull, enclosing, box = np.mean(errors, axis=0)
    assert snug < 0.75 * hull
    assert enclosing < 0.85 * box
