import fcl
import numpy as np
import pytest
import trimesh
from scipy.spatial.transform import Rotation

from gabarites import Gabarites, ModelLoader, Scene
from gabarites.scene.verdicts import AXES, BOXES, CENTRES, compare_tests, explain


@pytest.fixture(scope="module")
def brick(tmp_path_factory):
    path = tmp_path_factory.mktemp("brick") / "brick.stl"
    trimesh.creation.box((2, 1.5, 4)).export(path)
    return lambda fit: ModelLoader(fit=fit, up="y", forward="z", units="m").load_model_standard(path)


def pair_of(shape, position, table=(50, 50), **how):
    scene = Scene(table)
    return scene.add(shape), scene.add(shape, position, **how)


@pytest.mark.parametrize(
    ("fit", "position", "verdict", "gap"),
    [
        ("enclose", (1.9, 0, 0), "true hit", 0),
        ("enclose", (2.3, 0, 0), "phantom hit", 0.3),
        ("classic", (1.9, 0, 3.9), "missed hit", 0),
        ("enclose", (5, 0, 8), "clear", 5),
    ],
)
def test_each_verdict(brick, fit, position, verdict, gap):
    first, second = pair_of(brick(fit), position)
    pair = explain(first, second)
    assert (pair.verdict, pair.meshes.clearance) == (verdict, pytest.approx(gap))
    score = compare_tests(first.scene)[AXES]
    found = {"true hit": score.true_hits, "phantom hit": score.false_alarms, "missed hit": score.misses}
    assert found == {name: {(0, 1)} if name == verdict else set() for name in found}


@pytest.mark.parametrize("table", [(50, 50), None])
def test_the_push_just_clears_the_pair(brick, table):
    for yaw in (0, 35, 90):
        first, second = pair_of(brick("enclose"), (0.4, 0, 0.3), table, yaw=yaw)
        second.position += explain(first, second).push
        assert 0 < first.scene.closest(first, second).clearance < 0.003


def test_the_cheaper_tests_raise_false_alarms(brick):
    scores = compare_tests(pair_of(brick("classic"), (3, 0, 0), yaw=10)[0].scene)
    assert [len(scores[test].false_alarms) for test in (CENTRES, BOXES, AXES)] == [1, 0, 0]


def test_a_car_inside_a_solid_box_touches_it(brick):
    scene = Scene()
    car, box = scene.add(brick("enclose")), scene.add(Gabarites.from_box((20, 20, 20)))
    assert explain(car, box).verdict == "true hit"
    box.position = 13, 0, 0
    assert explain(car, box).meshes.clearance == pytest.approx(2, abs=1e-5)


def test_mesh_distances_agree_with_fcl_on_meshes_posed_apart_from_our_code():
    model, random = ModelLoader().load_model_standard("builtin:hatchback.obj"), np.random.default_rng(0)
    vertices, faces = model.mesh.triangles
    touches = 0
    for seed in range(12):
        scene, trees = Scene(), []
        for turn in Rotation.random(2, random_state=seed):
            position = random.uniform(-2.2, 2.2, 3)
            scene.add(model, position, rotation=turn.as_quat())
            tree = fcl.BVHModel()
            tree.beginModel(len(vertices), len(faces))
            tree.addSubModel(turn.apply(vertices) + position, faces)
            tree.endModel()
            trees.append(fcl.CollisionObject(tree))
        gap = explain(*scene.subjects).meshes
        assert gap.clearance == pytest.approx(max(fcl.distance(*trees), 0), abs=1e-9)
        touches += gap.clearance == 0
        if gap.clearance:
            assert np.linalg.norm(np.diff(gap.points, axis=0)) == pytest.approx(gap.clearance)
            for subject, point in zip(scene.subjects, gap.points):
                box = subject.gabarites_world.box
                assert (np.abs(box.axes @ (point - box.center)) <= box.size / 2 + 1e-9).all()
    assert 0 < touches < 12


def test_boxes_have_no_arithmetic_and_headroom_is_called_height():
    scene, box = Scene(), Gabarites.from_box((4, 1, 4))
    pair = explain(scene.add(box), scene.add(box, (0, 1.25, 0)))
    assert pair.sentence == "The shapes are 25 cm apart in height."
    assert not pair.arithmetic and pair.figures[0] == ("Clearance", "0.250 m")
