import json
import math
import shutil
from pathlib import Path

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from gabarites import GabaritesError, ModelLoader, Scene
from gabarites.cli.main import main
from gabarites.files import Permit
from gabarites.geometry.pieces import Box, core_of
from gabarites.loading.joint_proposals import proposed_link, proposed_links
from gabarites.loading.model_loader import revised
from gabarites.loading.options import LoadOptions
from gabarites.loading.sidecar import save_sidecar
from gabarites.vehicle.joints import link_poses
from loading.vehicles import CAR, box, wheels, write_obj
from oracles import capsule_rows


def spaced(numbers):
    return " ".join(map(str, numbers))


def link(name, shape, xyz="0 0 0", rpy="0 0 0", tags=("visual", "collision")):
    body = f'<origin xyz="{xyz}" rpy="{rpy}"/><geometry>{shape}</geometry>'
    return f'<link name="{name}">{"".join(f"<{tag}>{body}</{tag}>" for tag in tags)}</link>'


def joint(name, parent, child, xyz, axis, limits=None, kind="revolute", rpy="0 0 0"):
    limit = '<limit lower="{}" upper="{}" effort="1" velocity="1"/>'.format(*limits) if limits else ""
    return (
        f'<joint name="{name}" type="{kind if limits else "continuous"}"><parent link="{parent}"/>'
        f'<child link="{child}"/><origin xyz="{xyz}" rpy="{rpy}"/><axis xyz="{axis}"/>{limit}</joint>'
    )


def axle(parent, x, steers=False):
    """Wheels, which may hang on sprung knuckles. No name gives away what any of them is."""
    text = ""
    for y in (1.05, -1.05):
        name = f"{parent}{x}{y}"
        carrier, place = parent, f"{x} {y} 0.5"
        if steers:
            text += f'<link name="{name}s"/>' + link(f"{name}k", '<box size="0.1 0.1 0.3"/>')
            text += joint(f"{name}s", parent, f"{name}s", place, "0 0 1", (-0.1, 0.1), "prismatic")
            text += joint(f"{name}k", f"{name}s", f"{name}k", "0 0 0", "0 0 1", (-0.6, 0.6))
            carrier, place = f"{name}k", "0 0 0"
        text += link(name, '<cylinder radius="0.5" length="0.3"/>', rpy="1.5708 0 0")
        text += joint(name, carrier, name, place, "0 1 0")
    return text


TRACTOR = (
    link("tractor", '<box size="6 1.7 0.6"/>', "2 0 0.8") + axle("tractor", 0) + axle("tractor", 4, True)
)
TRAILER = (
    link("trailer", '<box size="11 2.5 2.6"/>', "-4.5 0 2.5") + axle("trailer", -7) + axle("trailer", -8.3)
)
LORRY = TRACTOR + TRAILER + joint("hitch", "tractor", "trailer", "0.5 0 0", "0 0 1", (-1.5, 1.5))
FORK = link("fork", '<box size="1 1 0.1"/>', "0.5 0 0")
FORKLIFT = TRACTOR + FORK + joint("fork", "tractor", "fork", "5 0 0.1", "0 0 1", (0.2, 2), "prismatic")


@pytest.fixture
def urdf(tmp_path):
    def write(text):
        (tmp_path / "robot.urdf").write_text(f'<robot name="robot">{text}</robot>')
        return tmp_path / "robot.urdf"

    return write


def loaded(path, **options):
    return ModelLoader(**{"forward": "x"} | options).load_model_standard(path)


def corners(piece):
    return core_of(piece)[0]


def random_tree(chance, count=6):
    """Rows of a parent, a place, Euler angles, an axis, whether it slides, and limits."""
    return [
        (
            int(chance.integers(row + 1)),
            chance.uniform(-1, 1, 3),
            chance.uniform(-3, 3, 3),
            Rotation.random(random_state=chance).as_matrix()[0],
            chance.random() < 0.4,
            sorted(chance.uniform(-1.5, 1.5, 2)),
        )
        for row in range(count)
    ]


def tree_as_urdf(tree):
    text = link("l0", '<box size="0.6 0.4 0.2"/>', "0.5 0 0")
    for row, (parent, xyz, rpy, axis, slides, limits) in enumerate(tree, 1):
        kind = "prismatic" if slides else "revolute"
        text += link(f"l{row}", '<box size="0.6 0.4 0.2"/>', "0.5 0 0")
        text += joint(
            f"j{row}", f"l{parent}", f"l{row}", spaced(xyz), spaced(axis), limits, kind, spaced(rpy)
        )
    return text


def tree_as_sdf(tree):
    geometry = "<geometry><box><size>0.6 0.4 0.2</size></box></geometry>"
    shape = f'<collision name="c"><pose>0.5 0 0 0 0 0</pose>{geometry}</collision>'
    text = f'<link name="l0">{shape}</link>'
    for row, (parent, xyz, rpy, axis, slides, (low, high)) in enumerate(tree, 1):
        text += (
            f'<link name="l{row}">{shape}'
            f'<pose relative_to="l{parent}">{spaced(xyz)} {spaced(rpy)}</pose></link>'
            f'<joint name="j{row}" type="{"prismatic" if slides else "revolute"}"><parent>l{parent}</parent>'
            f"<child>l{row}</child><axis><xyz>{spaced(axis)}</xyz>"
            f"<limit><lower>{low}</lower><upper>{high}</upper></limit></axis></joint>"
        )
    return f'<sdf version="1.9"><model name="m"><pose>1 2 3 0 0 0</pose>{text}</model></sdf>'


def tree_as_mjcf(tree, at=0):
    text = f'<geom name="l{at}" type="box" size="0.3 0.2 0.1" pos="0.5 0 0"/>'
    for row, (parent, xyz, rpy, axis, slides, limits) in enumerate(tree, 1):
        if parent == at:
            kind, unit = ("slide", 1) if slides else ("hinge", 180 / math.pi)
            text += (
                f'<body name="l{row}" pos="{spaced(xyz)}" euler="{spaced(np.degrees(rpy))}">'
                f'<joint name="j{row}" type="{kind}" pos="0.1 0.2 0" axis="{spaced(axis)}" '
                f'ref="{0.1 * unit}" range="{spaced(np.multiply(limits, unit))}"/>'
                f"{tree_as_mjcf(tree, row)}</body>"
            )
    return text if at else f'<mujoco><worldbody><body name="l0">{text}</body></worldbody></mujoco>'


def assert_posed_as(path, chance, frames_at, shift=0):
    """Hold links to an oracle, both as they load posed and as forward kinematics moves them from rest."""
    model = loaded(path)
    assert len(model.joints) == 6
    assert all(each.limits[0] <= each.rest <= each.limits[1] for each in model.joints)
    values = {each.name: chance.uniform(*each.limits) for each in model.joints}
    frames = frames_at(
        {e.name: values[e.name] * (1 if e.kind == "slide" else math.pi / 180) for e in model.joints}
    )
    posed = loaded(path, joint=values)
    assert np.array_equal(posed.stance.origin, model.stance.origin)
    own = corners(Box(np.array([0.5, 0, 0]), np.eye(3), np.array([0.6, 0.4, 0.2])))
    poses = zip(*link_poses(model.joints, list(values.values())))
    for rest, there, (position, turn) in zip(model.links, posed.links, poses, strict=True):
        frame = frames[rest.name]
        true = model.stance.to_standing(own @ frame[:3, :3].T + frame[:3, 3] + shift)
        moved = Rotation.from_quat(turn).apply(corners(*rest.model.gabarites.pieces)) + position
        for points in moved, corners(*there.model.gabarites.pieces), there.model.mesh.triangles[0]:
            assert np.linalg.norm(points[:, None] - true, axis=2).min(axis=0).max() < 1e-6
    # A posed model's joints are where its links are, so that moving them back gives the model at rest.
    back = zip(*link_poses(posed.joints, [each.rest for each in model.joints]))
    for rest, there, (position, turn) in zip(model.links, posed.links, back):
        centre = Rotation.from_quat(turn).apply(there.model.gabarites.pieces[0].center.copy()) + position
        assert centre == pytest.approx(rest.model.gabarites.pieces[0].center, abs=1e-6)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("kind", ["urdf", "sdf"])
def test_posed_links_are_where_yourdfpy_has_them(tmp_path, urdf, seed, kind):
    yourdfpy = pytest.importorskip("yourdfpy")
    chance = np.random.default_rng(seed)
    tree = random_tree(chance)
    path = urdf(tree_as_urdf(tree))
    robot = yourdfpy.URDF.load(str(path), load_meshes=False)

    def frames_at(values):
        robot.update_cfg(values)
        return {name: robot.get_transform(name) for name in robot.link_map}

    if kind == "sdf":
        path = tmp_path / "robot.sdf"
        path.write_text(tree_as_sdf(tree))
    assert_posed_as(path, chance, frames_at, (1, 2, 3) if kind == "sdf" else 0)


@pytest.mark.parametrize("seed", range(3))
def test_posed_links_are_where_mujoco_has_them(tmp_path, seed):
    mujoco = pytest.importorskip("mujoco")
    chance = np.random.default_rng(seed)
    path = tmp_path / "robot.xml"
    path.write_text(tree_as_mjcf(random_tree(chance)))
    engine = mujoco.MjModel.from_xml_path(str(path))
    data = mujoco.MjData(engine)

    def frames_at(values):
        for name, value in values.items():
            data.joint(name).qpos = value
        mujoco.mj_kinematics(engine, data)
        bodies = {f"l{row}": data.body(f"l{row}") for row in range(7)}
        return {name: np.column_stack([body.xmat.reshape(3, 3), body.xpos]) for name, body in bodies.items()}

    assert_posed_as(path, chance, frames_at)
    for each in loaded(path).joints:
        limits = each.limits if each.kind == "slide" else np.radians(each.limits)
        assert limits == pytest.approx(engine.joint(each.name).range)


def test_wheels_steering_and_suspension_are_no_joints(urdf):
    model = loaded(urdf(TRACTOR))
    assert model.joints == ()
    assert [each.model for each in model.links] == [model]


def test_a_lorry_is_two_links_with_wheels_of_their_own(urdf):
    model = loaded(urdf(LORRY))
    tractor, trailer = model.links
    assert (tractor.name, trailer.name, trailer.parent, trailer.joint.name) == (
        "tractor",
        "trailer",
        0,
        "hitch",
    )
    assert [wheel.steers for wheel in tractor.model.wheels] == [True, True, False, False]
    assert trailer.model.steering.steers == (False,) * 4
    assert model.steering.wheelbase == pytest.approx(4)
    assert model.steering.steers == (True, True) + (False,) * 6
    assert len(model.gabarites.pieces) == sum(len(each.model.gabarites.pieces) for each in model.links)


def test_a_lone_trailer_has_no_steering_axle(urdf):
    model = loaded(urdf(TRAILER))
    assert len(model.wheels) == 4
    assert not any(wheel.steers for wheel in model.wheels)
    assert not any(model.steering.steers)


def test_each_link_gets_its_own_principal_axis(urdf):
    tractor, trailer = loaded(urdf(LORRY), fit="enclose", joint={"hitch": 60}).links
    for each, degrees in (tractor, 0), (trailer, 60):
        x, _, z = each.model.gabarites.axis.b - each.model.gabarites.axis.a
        assert math.degrees(math.atan(x / z)) == pytest.approx(degrees, abs=1)


def test_a_joint_rests_within_its_limits(urdf, capsys):
    path = urdf(FORKLIFT)
    assert loaded(path).links[1].model.mesh.bounds[0, 1] == pytest.approx(0.25, abs=1e-4)
    model = loaded(path, joint={"fork": 9})
    assert model.joints[0].rest == 2
    assert "held to its limit of 2 m" in model.warnings[-1]
    assert main(["inspect", str(path), "--joint", "fork=1.5", "--json"]) == 0
    answer = json.loads(capsys.readouterr().out)
    assert answer["bounds"][1][2] == pytest.approx(1.65)
    assert [(each["name"], each["limits"], each["rest"]) for each in answer["joints"]] == [
        ("fork", [0.2, 2], 1.5)
    ]


def test_it_comes_down_when_limits_lift_what_it_stood_on(urdf):
    model = loaded(urdf(FORKLIFT.replace("5 0 0.1", "5 0 -0.1")))
    assert model.mesh.bounds[0, 1] == pytest.approx(0, abs=1e-9)


@pytest.mark.parametrize(
    ("value", "words"),
    [({"frok": 1}, "its joints are 'fork'"), (["fork"], "fork=1.2"), (["fork=nan"], "fork=1.2")],
)
def test_a_wrong_joint_is_refused(urdf, value, words):
    with pytest.raises(GabaritesError, match=words):
        loaded(urdf(FORKLIFT), joint=value)


def test_a_malformed_joint_stays_still(urdf):
    model = loaded(urdf(FORKLIFT.replace('lower="0.2"', 'lower="3"')))
    assert model.joints == ()
    assert any("'fork' is held still" in each for each in model.warnings)


def test_a_link_with_no_collision_shape_adds_no_piece(urdf):
    model = loaded(urdf(FORKLIFT.replace(FORK, link("fork", '<box size="1 1 0.1"/>', tags=["visual"]))))
    assert [each.collides for each in model.links] == [True, False]
    assert len(model.gabarites.pieces) == len(loaded(urdf(TRACTOR)).gabarites.pieces)


def test_an_sdf_body_may_be_the_child_of_its_parts(tmp_path):
    def part(name, size, pose):
        shape = f'<visual name="v"><geometry><box><size>{size}</size></box></geometry></visual>'
        return f'<link name="{name}"><pose>{pose} 0 0 0</pose>{shape}</link>'

    text = (
        part("left", "1 0.1 1", "0 1 1") + part("body", "4 2 1", "0 0 1") + part("right", "1 0.1 1", "0 -1 1")
    )
    for name in "left", "right":
        text += f'<joint name="{name}" type="prismatic"><parent>{name}</parent><child>body</child></joint>'
    (tmp_path / "m.sdf").write_text(f'<sdf version="1.9"><model name="m">{text}</model></sdf>')
    model = loaded(tmp_path / "m.sdf")
    assert [each.name for each in model.links] == ["body", "left", "right"]
    assert model.joints[0].axis == pytest.approx((0, -1, 0))


def test_edited_pieces_keep_their_links_in_any_pose(urdf):
    path = urdf(FORKLIFT)
    model = loaded(path, fit="classic", joint={"fork": 1})
    # This one lies on the tractor, so only its stored link can say that it moves with the fork.
    edited = model.with_pieces([model.gabarites.pieces[0]] * 2)
    save_sidecar(edited, Permit([path]), None)
    again = ModelLoader(joint={"fork": 1.5}).load_model_standard(path)
    assert again.link_names == ("tractor", "fork")
    assert again.gabarites.pieces[1].a == pytest.approx(edited.gabarites.pieces[1].a + (0, 0.5, 0))


def test_pieces_that_were_edited_before_it_had_links_open_as_they_were(urdf, tmp_path):
    piece = "[[capsule]]\na = [{}, 0, {z}]\nb = [{}, 0, {z}]\nradius = 0.5\n"
    (tmp_path / "robot.gabarites.toml").write_text(
        "version = 3\n" + piece.format(0, 4, z=0.8) + piece.format(-9, -1, z=3)
    )
    model = loaded(urdf(LORRY))
    assert model.link_names == ("tractor", "trailer")
    assert model.stance.to_file(model.gabarites.pieces[1].a) == pytest.approx((-9, 0, 3))


def test_a_scene_keeps_a_posed_model(urdf, tmp_path):
    scene = Scene()
    model = loaded(
        urdf(FORKLIFT.replace('joint name="fork"', 'joint name="a.b c"')), fit="enclose", joint={"a.b c": 1}
    )
    scene.add(model)
    scene.save(tmp_path / "scene.toml")
    again = Scene.load(tmp_path / "scene.toml").subjects[0].model
    assert (again.joints[0].rest, again.link_names) == (1, model.link_names)
    assert capsule_rows(again.gabarites) == pytest.approx(capsule_rows(model.gabarites))


PANELS = {
    "door": box((0.9, 0.4, -0.2), (0.95, 1.0, 0.8)),
    "other door": box((-0.95, 0.4, -0.2), (-0.9, 1.0, 0.8)),
    "bonnet": box((-0.7, 0.95, 1.1), (0.7, 1.0, 2.1)),
    "tailgate": box((-0.7, 0.4, -2.3), (0.7, 1.0, -2.25)),
    "sliding door": box((0.9, 0.4, -1.0), (0.95, 1.0, -0.3)),
}


def with_link(model, stored, value):
    return revised(
        model, LoadOptions(links=[stored], joint={stored.joint or stored.name: value}).over(model.options)
    )


@pytest.mark.parametrize(
    ("part", "kind", "way"),
    [
        ("door", "hinge", (1, 0, 0)),
        ("other door", "hinge", (-1, 0, 0)),
        ("bonnet", "hinge", (0, 1, 0)),
        ("tailgate", "hinge", (0, 0, -1)),
        ("sliding door", "slide", (0, 0, -1)),
    ],
)
def test_a_proposed_joint_opens_its_part(load, part, kind, way):
    turn = Rotation.from_euler("xy", (-90, 20), degrees=True).as_matrix()
    model = load(CAR | PANELS, lambda vertices: vertices @ turn.T * 100 + 700)
    stored = proposed_link(model, [part])
    shut, opened = (with_link(model, stored, share * stored.limits[1]).links[1] for share in (0, 0.5))
    assert (shut.joint.name, shut.joint.kind) == (part, kind)
    assert (opened.model.mesh.bounds - shut.model.mesh.bounds).mean(axis=0) @ way > 0.15


def test_the_doors_of_both_sides_get_a_link_each_and_two_forks_one(load):
    forks = {f"fork {x}": box((x - 0.1, 0.1, 2.2), (x + 0.1, 0.15, 3.2)) for x in (-0.5, 0.5)}
    model = load(CAR | PANELS | forks)
    doors = proposed_links(model, ["door", "other door"])
    assert [each.parts for each in doors] == [("door",), ("other door",)]
    assert [each.kind for each in proposed_links(model, list(forks))] == ["slide"]


def test_an_edit_of_one_link_leaves_the_others_as_they_were(load):
    model = load(CAR | PANELS, fit="classic")
    doors = proposed_links(model, ["door", "other door"])
    model = revised(model, LoadOptions(links=doors).over(model.options))
    model = model.with_pieces(model.gabarites.pieces, ["a", "b", "c"], locks=[2])
    door = model.links[1].model
    added = Box(np.zeros(3), np.eye(3), np.ones(3))  # it lies in the body, but is given to the door
    edited = model.with_link(1, door.with_pieces([*door.gabarites.pieces, added], locks=[1]))
    assert edited.link_names == ("body", "door", "other door", "door")
    assert (edited.given_names, edited.locks) == (("a", "b", "c", ""), {2, 3})
    assert edited.links[1].model.locks == {1}


def test_links_are_saved_and_follow_a_change_of_unit(tmp_path):
    path = write_obj(tmp_path / "car.obj", CAR | PANELS)
    model = ModelLoader(fit="classic").load_model_standard(path)
    model = with_link(model, proposed_link(model, ["door"]), 30)
    save_sidecar(model, Permit([path]), None)
    write_obj(path, CAR | PANELS, lambda vertices: vertices * 100)
    (door,) = ModelLoader().load_model_standard(path).joints
    assert door.origin == pytest.approx(model.joints[0].origin, abs=1e-3)
    assert (door.rest, door.limits) == (30, (0, 70))


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"kind": "ball"}, "hinge or slide"),
        ({"axis": [0, 0, 0]}, "cannot be zero"),
        ({"limits": [70, 0]}, "the lower first"),
        ({"parent": "cab"}, "none of the links before it"),
        ({"orign": 1}, "the key 'orign'"),
    ],
)
def test_a_wrong_link_is_refused(load, change, words):
    door = {"name": "door", "parts": "door", "kind": "hinge", "origin": [0, 0, 0], "axis": [0, 1, 0]}
    with pytest.raises(GabaritesError, match=words):
        load(CAR | PANELS, links=[door | change])


def test_the_stored_sample_opens(tmp_path):
    shutil.copy(Path(__file__).parents[1] / "fixtures/version_4/car.gabarites.toml", tmp_path)
    model = ModelLoader().load_model_standard(write_obj(tmp_path / "car.obj", CAR | PANELS))
    assert [(each.name, each.parent) for each in model.joints] == [("door", 0), ("runner", 1)]
    assert model.stance.to_file(model.gabarites.pieces[1].a) == pytest.approx((1.95, 0.7, 0.8))
    assert "none of its pieces moves with 'hatch'" in model.warnings[-1]


def hitch_fixes(model):
    return [each.fix for each in model.load_warnings if each.fix and each.fix.option == "links"]


def test_a_trailer_in_its_tractors_file_is_noticed(load):
    tyres = wheels(1.05, (5, 0.5), (1.4, 0.5), (-3, 0.5), (-4.3, 0.5))
    cab = {"cab": box((-1.2, 1, 4.2), (1.2, 3.2, 6.3)), "box": box((-1.2, 1.2, -6.4), (1.2, 3.9, 3.5))}
    given = {"up": "y", "forward": "z", "units": "m"}
    assert not hitch_fixes(load(tyres | cab | {"frame": box((-0.5, 0.6, -6), (0.5, 1, 6))}, **given))
    parts = tyres | cab | {"frame": box((-0.5, 0.6, 0.7), (0.5, 1, 6))}
    (fix,) = hitch_fixes(load(parts, **given))
    model = load(parts, links=fix.value, **given)
    assert [len(each.model.wheels) for each in model.links] == [4, 4]
    assert 0 < model.joints[0].origin[2] - model.wheels[2].center[2] < 1
    assert not hitch_fixes(model)


def test_a_public_lorry_gets_its_hitch(shared):
    path = shared / "vehicles/platoon-truck/Assets/Models/Truck.fbx"
    (fix,) = hitch_fixes(ModelLoader(fit="classic").load_model_standard(path))
    model = ModelLoader(fit="classic", links=fix.value).load_model_standard(path)
    assert [len(each.model.wheels) for each in model.links] == [4, 6]
    assert model.steering.wheelbase == pytest.approx(3.56, abs=0.02)


def test_each_link_is_audited_by_itself(urdf, capsys):
    flawed = FORKLIFT.replace('<collision><origin xyz="0.5 0 0"', '<collision><origin xyz="0.8 0 0"')
    assert main(["audit", str(urdf(flawed)), "--forward", "x", "--json"]) == 0
    tractor, fork = json.loads(capsys.readouterr().out)["links"]
    assert tractor["worst_penetration"]["part"] is None
    assert fork["worst_penetration"]["part"] == "fork"
    assert fork["worst_penetration"]["cm"] == pytest.approx(30, abs=2)
