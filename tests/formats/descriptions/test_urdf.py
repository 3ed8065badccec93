import numpy as np
import pytest
import trimesh
import yourdfpy

from formats.mutating import check_mutations
from formats.shapes import TETRAHEDRON, kinds, part_bounds, reach, reaches, shape_bounds, spaced, write
from formats.writers import write_dae
from gabarites import GabaritesError
from gabarites.formats.reading import read_model


def random_robot(rng):
    def origin():
        return f'<origin xyz="{spaced(rng.uniform(-1, 1, 3))}" rpy="{spaced(rng.uniform(-3, 3, 3))}"/>'

    def shape(tag, name):
        x, y, z = rng.uniform(0.1, 0.5, 3)
        geometry = rng.choice(
            [
                f'<box size="{x} {y} {z}"/>',
                f'<sphere radius="{x}"/>',
                f'<cylinder radius="{x}" length="{y}"/>',
                f'<mesh filename="part.obj" scale="{x} {y} {-z}"/>',
            ]
        )
        return f'<{tag} name="{name}">{origin()}\n<geometry>{geometry}</geometry></{tag}>\n'

    elements = []
    for link in range(6):
        shapes = shape("visual", f"v{link}") + shape("collision", f"c{link}")
        elements.append(f'<link name="l{link}">{shapes}</link>\n')
    for link in range(1, 6):
        kind = rng.choice(["fixed", "revolute", "prismatic", "continuous"]) if link > 1 else "revolute"
        mimic = f'<mimic joint="j1" offset="{rng.uniform(-1, 1)}"/>' if link == 5 and kind != "fixed" else ""
        elements.append(
            f'<joint name="j{link}" type="{kind}">'
            f'<parent link="l{rng.integers(link)}"/><child link="l{link}"/>\n'
            f'{origin()}<axis xyz="0 0.6 0.8"/><limit lower="-1" upper="1"/>{mimic}</joint>\n'
        )
    return f'<robot name="r">{"".join(rng.permutation(elements))}</robot>'


def robot(*contents):
    return f'<robot name="r"><link name="body">{"".join(contents)}</link></robot>'


def element(tag, geometry, more=""):
    return f"<{tag}><geometry>{geometry}</geometry>{more}</{tag}>"


BOX = element("collision", '<box size="2 2 2"/>')


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize("seed", range(12))
def test_random_robots_are_where_yourdfpy_puts_them(tmp_path, seed):
    path = write(tmp_path, {"r.urdf": random_robot(np.random.default_rng(seed)), "part.obj": TETRAHEDRON})
    source = read_model(path)
    theirs = yourdfpy.URDF.load(str(path), build_collision_scene_graph=True, load_collision_meshes=True)
    meshes = theirs.collision_scene.dump()
    assert len(meshes) == len(source.collision_shapes) == 6
    ours = np.array(list(reaches(source).values()))
    for mesh in meshes:  # both cut round shapes into facets
        assert np.abs(ours - reach(mesh.vertices)).max(axis=1).min() < 0.01
    np.testing.assert_allclose(reach(source.mesh.vertices), reach(theirs.scene.to_mesh().vertices), atol=0.01)
    assert source.is_description and source.convention.is_z_up and not source.warnings


def test_a_cylinder_with_a_sphere_on_each_end_is_a_capsule(tmp_path):
    spheres = (
        element("collision", '<sphere radius="0.5"/>', f'<origin xyz="{x}, 0, 0"/>') for x in (-1, 1, 5)
    )
    cylinder = element("collision", '<cylinder radius="0.5" length="2"/>', '<origin quat_xyzw="0 1 0 1"/>')
    source = read_model(write(tmp_path, {"r.urdf": robot(cylinder, *spheres)}))
    assert kinds(source) == {"body 1": "Capsule", "body 2": "Capsule"}
    assert shape_bounds(source)["body 1"] == [[-1.5, -0.5, -0.5], [1.5, 0.5, 0.5]]
    assert "no visuals" in source.warnings[0] and source.mesh.part_names == ("body 1", "body 2")


def test_a_dae_keeps_its_unit_and_not_its_up_axis_as_in_ros(tmp_path):
    box = trimesh.creation.box(bounds=[(0, 0, 0), (1, 2, 4)])
    write_dae(tmp_path / "car.dae", np.array(box.vertices), np.array(box.faces))
    source = read_model(write(tmp_path, {"r.urdf": robot(element("visual", '<mesh filename="car.dae"/>'))}))
    assert part_bounds(source) == {"body": [[0, -4, 0], [1, 0, 2]]}


@pytest.mark.parametrize(
    ("uri", "place"),
    [
        ("package://parts/meshes/a.obj", "src/parts/meshes/a.obj"),
        ("package://renamed/meshes/a.obj", "src/car/urdf/a/meshes/a.obj"),
        ("file://$(find parts)/a.obj", "installed/share/parts/a.obj"),
        ("..\\a.obj", "src/car/urdf/a/b/a.obj"),
    ],
)
def test_meshes_are_found_in_packages(tmp_path, monkeypatch, uri, place):
    monkeypatch.setenv("AMENT_PREFIX_PATH", str(tmp_path / "installed"))
    text = robot(
        element(
            "visual", f'<mesh filename="{uri}"/>', '<material name="a"><color rgba="1 0 0 1"/></material>'
        )
    )
    source = read_model(write(tmp_path, {"src/car/urdf/a/b/c/r.urdf": text, place: TETRAHEDRON}))
    assert tmp_path / place in source.files and source.mesh.materials[0].diffuse == (1, 0, 0)


def test_a_mesh_that_is_missing_or_damaged_is_warned_of_and_the_rest_loads(tmp_path):
    meshes = (element("collision", f'<mesh filename="{name}"/>') for name in ("gone.stl", "bad.glb"))
    source = read_model(write(tmp_path, {"r.urdf": robot(BOX, *meshes), "bad.glb": "{"}))
    assert kinds(source) == {"body": "Box"}
    assert "cannot find gone.stl" in source.warnings[0] and "bad.glb: damaged" in source.warnings[1]


LOOP = '<joint><parent link="body"/><child link="body"/></joint></robot>'


@pytest.mark.parametrize(
    ("name", "text", "words"),
    [
        ("r.urdf", robot(BOX.replace("2 2 2", "${w} 2 2")), "'w' is not defined"),
        ("r.urdf", robot("\n\n" + BOX.replace("2 2 2", "2 2")), "line 3, in the link 'body': <box size>"),
        ("r.urdf", robot(BOX.replace("2 2 2", "2,5 2 2")), "<box size> should be 3 numbers, not '2,5 2 2'"),
        ("r.urdf", robot(BOX.replace("2 2 2", "2 -2 2")), "cannot be negative"),
        ("r.urdf", robot(BOX).replace("</robot>", LOOP), "loop"),
        ("r.urdf", '<!DOCTYPE robot [<!ENTITY a "2">]>' + robot(BOX), "entities"),
        (
            "r.urdf",
            robot(element("visual", '<mesh filename="gone.stl"/>')),
            "no collision shapes; cannot find gone",
        ),
        ("r.xml", "<package/>", "not a URDF, SDF or MJCF"),
    ],
)
def test_what_cannot_be_read_says_why(tmp_path, name, text, words):
    with pytest.raises(GabaritesError, match=words):
        read_model(write(tmp_path, {name: text}))


def test_mutated_files_give_a_model_or_our_error(tmp_path):
    path = write(tmp_path, {"r.urdf": random_robot(np.random.default_rng(0)), "part.obj": TETRAHEDRON})
    assert check_mutations(path, 60) == {"model", "error"}


@pytest.mark.parametrize(("extents", "is_guessed"), [((4, 1, 2), False), ((4, 2, 1), True)])
def test_a_gltf_is_y_up_unless_the_collision_shapes_say_otherwise(tmp_path, extents, is_guessed):
    trimesh.creation.box(extents).export(tmp_path / "body.glb")
    visual = '<visual><geometry><mesh filename="body.glb"/></geometry></visual>'
    collision = '<collision><geometry><box size="4.2 2 1"/></geometry></collision>'
    source = read_model(write(tmp_path, {"r.urdf": robot(visual + collision)}))
    assert np.ptp(source.mesh.vertices, axis=0).tolist() == [4, 2, 1]
    assert bool(source.warnings) == is_guessed
