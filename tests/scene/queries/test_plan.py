"""Poses in plan, against Shapely."""

import numpy as np
import pytest
import shapely
import trimesh
from shapely import affinity

from gabarites import Gabarites, GabaritesError, ModelLoader, Run, Scene, TheApp

CAR = Gabarites.from_box((1.8, 1.5, 4.5), center=(0, 0.75, 0))
FOOTPRINT = shapely.Polygon([(-1, -0.9), (3.5, -0.9), (3.5, 0.2), (2, 0.9), (-1, 0.9)])  # about its rear axle
SHAPES = {
    "box": (CAR, shapely.box(-2.25, -0.9, 2.25, 0.9)),
    "polygon": (Gabarites.from_polygon(FOOTPRINT, 1.5, plan=True), FOOTPRINT),
}


def placed(polygon, pose):
    return affinity.translate(affinity.rotate(polygon, pose[2], (0, 0), use_radians=True), *pose[:2])


def lot(seed):
    """Return a scene of ragged polygons and turned rectangles, all of them for Shapely, and some poses."""
    rng = np.random.default_rng(seed)
    spots = rng.uniform(-20, 20, (12, 3))
    ragged = [shapely.concave_hull(shapely.MultiPoint(rng.normal(size=(9, 2)) * 2), 0.4) for _ in range(6)]
    obstacles = list(map(placed, [*ragged, *[shapely.box(0, 0, 5, 2)] * 6], spots))
    scene = Scene(ground=True)
    for obstacle in obstacles:
        scene.add(Gabarites.from_polygon(obstacle, height=2, plan=True), static=True)
    return scene, shapely.union_all(obstacles), rng.uniform(-20, 20, (300, 3))


@pytest.mark.parametrize("name", SHAPES)
@pytest.mark.parametrize("seed", range(3))
def test_hits_gaps_and_points_are_shapelys(seed, name):
    scene, union, poses = lot(seed)
    shape, outline = SHAPES[name]
    outlines = [placed(outline, pose) for pose in poses]
    gaps = shapely.distance(union, outlines)
    assert 0.1 < (gaps == 0).mean() < 0.9
    assert (scene.collides(shape, plan=poses) == (gaps == 0)).all()
    assert (scene.collides(shape, plan=poses.tolist()) == (gaps == 0)).all()
    found = scene.clearance(shape, plan=poses)
    np.testing.assert_allclose(found.distance, gaps, atol=1e-7)
    points = shapely.points(found.point[gaps > 0, :2])
    np.testing.assert_allclose(shapely.distance(union, points), 0, atol=1e-6)
    np.testing.assert_allclose(
        shapely.distance(np.array(outlines)[gaps > 0], points), gaps[gaps > 0], atol=1e-6
    )


def test_collides_follows_the_scene_and_leaves_out_the_skipped():
    scene = Scene(ground=True)
    parked = scene.add(CAR)
    beside = np.array([[3.0, 0, 0]])
    assert scene.collides(CAR, plan=beside)[0] and scene.collides(CAR, [(1, 0, 0)])[0]
    assert not scene.collides(CAR, plan=beside, skip=parked)[0]
    parked.position = -5, 0, 0
    assert not scene.collides(CAR, plan=beside)[0]
    scene.remove(parked)
    scene.add(SHAPES["polygon"][0], (3, 0, 0))
    assert scene.collides(CAR, plan=beside)[0]


def test_set_poses_agrees_with_a_run_and_a_saved_polygon_stays_in_plan(tmp_path):
    scene = Scene(ground=True)
    scene.add(CAR, (0, 0.25, 0))
    scene.add(SHAPES["polygon"][0])
    scene.save(tmp_path / "lot.toml")
    scene = Scene.load(tmp_path / "lot.toml")
    scene.set_poses(plan=[(3, 4, 0.5), (0, 0, 0)])
    logged = Run.load({"time": [0], "id": ["a"], "x": [3], "y": [4], "heading": [0.5]}).scene_at(0)
    np.testing.assert_allclose(scene.positions, [logged.positions[0] + (0, 0.25, 0), (0, 0, 0)])
    assert [each.yaw for each in scene.subjects] == pytest.approx([logged.subjects[0].yaw, 0])


def test_sweep_and_stand_take_a_plan():
    scene = Scene(ground=True)
    scene.add(Gabarites.from_polygon([(-5, 10), (5, 10), (5, 11), (-5, 11)], 2, plan=True), static=True)
    assert scene.sweep(CAR, plan=[(0, 0, np.pi / 2), (0, 20, np.pi / 2)]).at == pytest.approx(
        7.75 / 20, abs=1e-3
    )
    sedan = ModelLoader().load_model_standard("builtin:sedan.obj")
    stood = scene.stand(sedan, plan=[(2, 3, -2.5)])
    np.testing.assert_allclose(stood.positions, [(2, 3, 0)], atol=1e-3)
    assert scene.add(sedan, rotation=stood.rotations[0]).yaw == pytest.approx(90 - np.degrees(2.5), abs=0.01)


def test_from_file_takes_the_files_vertices_to_the_model(tmp_path):
    box = trimesh.creation.box(bounds=[(100, 20, 5), (550, 200, 150)])
    box.export(tmp_path / "car.stl")
    model = ModelLoader(up="z", forward="x", units="cm").load_model_standard(tmp_path / "car.stl")
    np.testing.assert_allclose(model.from_file @ (550, 200, 150, 1), (0.9, 1.45, 2.25, 1))


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda scene: scene.collides(CAR), "either positions"),
        (lambda scene: scene.collides(CAR, [(0, 0, 0)], plan=np.zeros((1, 3))), "either positions"),
        (lambda scene: scene.collides(CAR, plan=np.zeros((1, 2))), r"shape \(N, 3\)"),
        (lambda scene: scene.collides(CAR, plan=np.full((1, 3), np.nan)), r"plan\[0\] must be finite"),
        (lambda scene: scene.collides("car", plan=np.zeros((1, 3))), "needs a Model or Gabarites"),
        (lambda scene: scene.check_collisions(exact="no"), "True or False"),
        (lambda scene: scene.add(CAR, static="False"), "True or False"),
        (lambda scene: scene.save(3), "must name a file"),
        (lambda scene: TheApp([scene]), "shows a Scene"),
        (lambda _: Gabarites.from_polygon(shapely.box(0, 0, 9, 9) - shapely.box(1, 1, 2, 2), 1), "holes"),
    ],
)
def test_a_wrong_argument_is_named(call, cause):
    with pytest.raises(GabaritesError, match=cause):
        call(Scene())
