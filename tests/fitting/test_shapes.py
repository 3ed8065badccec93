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
from gabarites.fitting.recipe import Recipe
from gabarites.fitting.search import ladder as search
from gabarites.fitting.search.layouts import twins_of
from gabarites.geometry.gabarites import balls_of
from gabarites.geometry.pieces import grown
from loading.vehicles import CAR as PARTS
from loading.vehicles import write_obj
from oracles import capsule_rows

CAR, LENGTH = car(), 4.4
SOLIDS = SHAPES[1:]
gauge = cache(lambda: ErrorGauge(*CAR))


def beyond(gabarites, points):
    """At most 0 inside."""
    found = [outside(capsule_rows(gabarites), points)] if len(capsule_rows(gabarites)) else []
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
    # Boxes and capsules start from random guesses, so their errors vary more.
    to_cars, to_obstacles = (0.4, 0.6) if shapes == "hull" else (0.55, 0.85)
    assert own.mean < to_cars * hull.mean
    assert own.kerb + own.rod < to_obstacles * (hull.kerb + hull.rod)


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
    assert error([body, *refitted(*CAR, Recipe("snug", "mixed"), [body], 3)]) < 0.4 * error([body])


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


@pytest.mark.parametrize("shapes", ["box", "mixed"])
def test_a_box_is_level_or_plainly_turned_about_one_axis(shapes):
    boxes = fit_gabarites(*CAR, "snug", 6, shapes).boxes
    tilts = np.degrees(np.arccos([np.sort(np.abs(box.axes).max(axis=1)).clip(0, 1) for box in boxes]))
    assert (tilts[:, 2] < 1e-3).all()
    assert ((tilts[:, 0] < 1e-3) | (tilts[:, 0] > 7.9)).all()


def test_four_hulls_are_a_body_a_cabin_and_two_axles():
    hulls = fit_gabarites(*CAR, "snug", 4, "hull").hulls
    bounds = [np.r_[hull.vertices.min(axis=0)[1:], hull.vertices.max(axis=0)[1:]] for hull in hulls]
    rear, front, body, cabin = sorted(bounds, key=lambda each: (each[0].round(1), each[1]))
    np.testing.assert_allclose([body, cabin], [(0.3, -2.2, 0.9, 2.2), (0.9, -1.45, 1.445, 0.65)], atol=0.13)
    np.testing.assert_allclose(
        [rear[[0, 1, 3]], front[[0, 1, 3]]], [(0, -1.65, -0.95), (0, 1.05, 1.75)], atol=0.15
    )


@pytest.mark.parametrize("shapes", ["hull", "mixed"])
def test_an_open_door_is_fitted_on_its_own_side_alone(shapes):
    vertices, faces = car(block((1.1, 0.6, 0.08), (1.4, 0.6, 0.6)))
    scene = Scene()
    scene.add(fit_gabarites(vertices, faces, "snug", 6, shapes))
    wheels = vertices[:, 0].min()
    from_the_closed_side = scene.cast_ray((wheels - 5, 0.6, 0.6), (1, 0, 0))
    at_the_door = scene.cast_ray((wheels + 2.4, 0.6, 5), (0, 0, -1))
    assert from_the_closed_side.distance == pytest.approx(5.05, abs=0.12)
    assert at_the_door.distance == pytest.approx(5 - 0.64, abs=0.25)


def test_no_mirror_leaves_a_small_odd_part_on_its_own_side():
    mesh = car(block((0.2, 0.25, 0.2), (0.6, 1.0, 1.9)))
    fits = [fit_gabarites(*mesh, "enclose", 3, "hull", mirror) for mirror in (True, False)]
    assert [None in twins_of(fit.pieces) for fit in fits] == [False, True]
    image_of_its_corner = np.array([[-0.69, 1.12, 1.99]])
    assert [beyond(fit, image_of_its_corner)[0] > 0.02 for fit in fits] == [False, True]


@pytest.mark.parametrize("fit", ["enclose", "snug"])
@pytest.mark.parametrize("most", [8, 15, 64])
def test_hulls_keep_to_the_vertices_that_are_asked_for(fit, most):
    egg = trimesh.creation.icosphere(2).apply_scale((1, 0.7, 2))
    loader = ModelLoader(fit=fit, shapes="hull", pieces=2, hull_vertices=most, up="y", forward="z", units="m")
    counts = [len(hull.vertices) for hull in loader.load_model_standard(egg).gabarites.hulls]
    assert 0.6 * most < max(counts) <= most
