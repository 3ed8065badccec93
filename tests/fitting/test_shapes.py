from functools import cache

import numpy as np
import pytest
import trimesh
from scipy.spatial import ConvexHull

from fitting.meshes import block, car, outside, points_on, standing, wheel
from fitting.test_fit import AWKWARD
from gabarites import Box, Capsule, Gabarites, Hull, ModelLoader, Scene
from gabarites.fitting.error import ErrorGauge
from gabarites.fitting.fit import SHAPES, fit_gabarites, polished, refitted
from gabarites.fitting.search import ladder as search
from gabarites.fitting.search.layouts import twins_of
from gabarites.geometry.gabarites import balls_of
from gabarites.geometry.pieces import grown
from loading.vehicles import CAR as PARTS
from loading.vehicles import write_obj

CAR, LENGTH = car(), 4.4
SOLIDS = SHAPES[1:]
gauge = cache(lambda: ErrorGauge(*CAR))


def beyond(gabarites, points):
    """At most 0 inside."""
    found = [outside(gabarites.array, points)] if len(gabarites.array) else []
    found += [
        (np.abs((points - each.center) @ each.axes.T) - each.size / 2).max(axis=1) for each in gabarites.boxes
    ]
    for (vertices,) in gabarites.hulls:
        planes = ConvexHull(vertices, qhull_options="QJ Pp").equations
        found.append((points @ planes[:, :3].T + planes[:, 3]).max(axis=1))
    return np.min(found, axis=0)


@pytest.mark.parametrize(("shapes", "kinds"), [("box", {Box}), ("mixed", {Box, Capsule}), ("hull", {Hull})])
def test_snug_is_mirrored_and_far_truer_than_one_hull(shapes, kinds):
    fitted = fit_gabarites(*CAR, "snug", 6, shapes)
    assert set(map(type, fitted.pieces)) <= kinds and len(fitted.pieces) <= 6
    assert None not in twins_of(fitted.pieces)
    assert all(len(hull.vertices) <= 32 for hull in fitted.hulls)
    own, hull = gauge().measure(fitted), gauge().hull
    assert own.mean < 0.4 * hull.mean
    assert own.kerb + own.rod < 0.6 * (hull.kerb + hull.rod)


@pytest.mark.parametrize("shapes", SHAPES)
def test_snug_rests_level_at_the_height_of_its_wheels(shapes):
    centres, radii = balls_of(fit_gabarites(*CAR, "snug", 6, shapes).pieces)
    heights = centres[:, 1] - radii
    feet = centres[heights < 1e-9][:, [0, 2]]
    assert heights.min() == pytest.approx(0, abs=1e-9)
    assert (feet.min(axis=0) < -0.1).all() and (feet.max(axis=0) > 0.1).all()


@pytest.mark.parametrize("shapes", ["capsule", "mixed"])
def test_snug_reaches_the_ground_only_at_the_wheels(shapes):
    low_car = car(block((1.7, 0.3, 4.4), (0, 0.25, 0)))
    for piece in fit_gabarites(*low_car, "snug", 6, shapes).pieces:
        corners, radii = balls_of([piece])
        shares = np.linspace(0, 1, 50)[:, None, None, None]
        points = (shares * corners[:, None] + (1 - shares) * corners).reshape(-1, 3)
        is_away = (np.abs(points[:, 2:] - [-1.3, 1.4]) > 0.4).all(axis=1)
        assert (points[is_away, 1] - radii[0] > 0.03).all()


def test_one_snug_capsule_does_not_swell_to_reach_the_corners():
    snug, enclosing = (gauge().measure(fit_gabarites(*CAR, fit, 1)) for fit in ("snug", "enclose"))
    assert snug.mean < 0.6 * enclosing.mean


@pytest.mark.parametrize("count", [2, 3, 4, 8])
def test_no_beam_passes_down_the_length_of_a_bus(count):
    scene = Scene()
    scene.add(fit_gabarites(*standing(block((2.5, 3, 8))), "snug", count))
    for x, y in np.ndindex(15, 15):
        assert scene.cast_ray((-0.85 + 0.12 * x, 0.5 + 0.14 * y, -9), (0, 0, 1))


@pytest.mark.parametrize("shapes", SOLIDS)
@pytest.mark.parametrize("count", [4, 1])
def test_enclose_holds_every_triangle(shapes, count):
    mesh = car(block((0.02, 0.8, 0.02), (-0.6, 1.3, 1.2)), wheel(0.7, 0.7, 0))
    assert -0.03 < beyond(fit_gabarites(*mesh, "enclose", count, shapes), points_on(*mesh)).max() <= 1e-9


def test_one_enclosing_box_is_the_oriented_box():
    fitted = fit_gabarites(*CAR, "enclose", 1, "box")
    np.testing.assert_allclose(np.vstack(fitted.pieces[0]), np.vstack(fitted.box), atol=1e-12)


@pytest.mark.parametrize("fit", ["enclose", "snug"])
@pytest.mark.parametrize("shapes", SOLIDS)
@pytest.mark.parametrize("name", AWKWARD)
def test_awkward_meshes_fit_with_every_kind(name, shapes, fit):
    vertices, faces = AWKWARD[name]
    length, fitted = np.ptp(vertices, axis=0).max(), fit_gabarites(vertices, faces, fit, 2, shapes)
    assert np.abs(balls_of(fitted.pieces)[0]).max() < 1.5 * length
    scene = Scene()
    scene.add(fitted)
    probes = scene.add_many(
        Gabarites.from_capsules([((0, 0, 0), (0, 0, 0), 0)]), points_on(vertices, faces, 8)[::5]
    )
    assert max(scene.closest(0, probe).clearance for probe in probes) <= (
        1e-9 if fit == "enclose" else 0.3 * length
    )


def test_a_change_of_scale_never_fits_again(tmp_path, monkeypatch):
    path = write_obj(tmp_path / "car.obj", PARTS)
    first = ModelLoader(fit="snug", shapes="mixed", pieces=2, length=4).load_model_standard(path)
    monkeypatch.setattr(search, "Search", None)
    for length in (1.3, 4.4, 17.77):
        model = ModelLoader(fit="snug", shapes="mixed", pieces=2, length=length).load_model_standard(path)
        np.testing.assert_allclose(
            balls_of(model.gabarites.pieces)[0] * 4 / length, balls_of(first.gabarites.pieces)[0], atol=1e-9
        )


def test_polishing_mends_spoilt_pieces_and_a_refit_makes_up_for_locked_ones():
    def error(pieces):
        return gauge().measure(Gabarites.from_pieces(pieces)).mean

    spoilt = [grown(piece, 0.08) for piece in fit_gabarites(*CAR, "snug", 4, "box").pieces]
    assert error(polished(*CAR, [], spoilt)) < 0.4 * error(spoilt)
    body = Box(np.array([0, 0.6, 0]), np.eye(3), np.array([1.7, 0.6, 4.4]))
    assert error([body, *refitted(*CAR, "mixed", [body], 3)]) < 0.3 * error([body])


def test_mirrors_and_an_aerial_in_the_body_can_be_ignored():
    extras = [block((0.25, 0.12, 0.08), (x, 0.84, 0.7)) for x in (-0.97, 0.97)]
    mesh = trimesh.Trimesh(*car(*extras, block((0.01, 0.6, 0.01), (0, 1.74, -1))))
    sizes = [
        ModelLoader(fit="classic", up="y", forward="z", units="m", ignore_thin=ignores)
        .load_model_standard(mesh)
        .gabarites.box.size
        for ignores in (False, True)
    ]
    np.testing.assert_allclose(sizes, [(2.19, 2.04, 4.4), (1.84, 1.445, 4.4)], atol=1e-6)


@pytest.mark.parametrize("fit", ["enclose", "snug"])
def test_hulls_of_a_flat_mesh_have_a_volume(fit):
    for (vertices,) in fit_gabarites(*AWKWARD["wall"], fit, 2, "hull").hulls:
        assert ConvexHull(vertices).volume > 0.01
