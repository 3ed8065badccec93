import mujoco
import numpy as np
import pytest

from formats.mutating import check_mutations
from formats.shapes import DIRECTIONS, TETRAHEDRON, kinds, part_bounds, reach, reaches, spaced, write
from gabarites import GabaritesError
from gabarites.formats.reading import read_model


def random_files(rng):
    names = iter(range(1000))

    def numbers(count, low=-1.0, high=1.0):
        return spaced(rng.uniform(low, high, count))

    def turn():
        return rng.choice(
            [
                "",
                f'quat="{numbers(4)}"',
                f'euler="{numbers(3, -90, 90)}"',
                f'axisangle="{numbers(3)} {numbers(1, -90, 90)}"',
                f'xyaxes="{numbers(6)}"',
                f'zaxis="{numbers(3)}"',
            ]
        )

    def pose():
        return f'pos="{numbers(3)}" {turn()}'

    def geom():
        kind = rng.choice(["sphere", "capsule", "cylinder", "ellipsoid", "box", "mesh"])
        size = f'size="{numbers(rng.integers(1, 4), 0.1, 0.5)}"' if rng.random() < 0.7 else ""
        place = f'fromto="{numbers(6)}"' if kind not in ("sphere", "mesh") and rng.random() < 0.3 else pose()
        mesh = f'mesh="{rng.choice(["part", "inline"])}"' if kind == "mesh" else ""
        chosen = rng.choice(["", 'class="a"', 'class="b"', 'contype="0" conaffinity="0"'])
        return f'<geom name="g{next(names)}" type="{kind}" {size} {place} {mesh} {chosen}/>\n'

    def body(depth):
        tag = rng.choice(["body", "frame"])
        chosen = rng.choice(["", 'childclass="a"', 'childclass="b"'])
        inner = "".join(body(depth - 1) for _ in range(2 if depth else 0))
        return f"<{tag} {pose()} {chosen}>{geom()}{inner}</{tag}>\n"

    compiler = (
        f'angle="{rng.choice(["degree", "radian"])}" eulerseq="{"".join(rng.choice(list("xyzXYZ"), 3))}"'
    )
    defaults = f"""<default><geom size="{numbers(3, 0.1, 0.5)}"/><mesh scale="{numbers(3, 0.2, 0.5)}"/>
<default class="a"><geom size="{numbers(2, 0.1, 0.5)}" {turn()}/>
<default class="b"><geom size="{numbers(1, 0.1, 0.5)}" {turn()}/></default></default></default>"""
    main = f"""<mujoco><compiler meshdir="meshes" {compiler}/><include file="more/defaults.xml"/>
<asset><mesh file="part.obj" refpos="{numbers(3)}" refquat="{numbers(4)}"/>
<mesh name="inline" vertex="{numbers(18)}"/><model name="trailer" file="trailer.xml"/></asset>
<worldbody><geom type="plane" size="9 9 1"/>{body(2)}
<body {pose()}><attach model="trailer" body="cart" prefix="t"/></body>
<replicate count="3" offset="{numbers(3)}" euler="{numbers(3, -9, 9)}"><geom pos="1 0 0"/></replicate>
</worldbody></mujoco>"""
    trailer = world(f'<body name="cart" {pose()}><geom size="0.2" {pose()}/></body>')
    return {
        "car.xml": main,
        "more/defaults.xml": f"<mujoco>{defaults}</mujoco>",
        "meshes/part.obj": TETRAHEDRON,
        "trailer.xml": trailer,
    }


def their_reaches(path):
    """Yield the exact support function of each geom that collides, but the floor."""
    model = mujoco.MjModel.from_xml_path(str(path))
    data = mujoco.MjData(model)
    mujoco.mj_kinematics(model, data)
    for geom in np.flatnonzero(model.geom_contype):
        local = DIRECTIONS @ data.geom_xmat[geom].reshape(3, 3)
        size = model.geom_size[geom]
        match mujoco.mjtGeom(model.geom_type[geom]).name.removeprefix("mjGEOM_"):
            case "PLANE":
                continue
            case "SPHERE":
                extent = size[0]
            case "CAPSULE":
                extent = size[0] + size[1] * np.abs(local[:, 2])
            case "CYLINDER":
                extent = size[0] * np.linalg.norm(local[:, :2], axis=1) + size[1] * np.abs(local[:, 2])
            case "ELLIPSOID":
                extent = np.linalg.norm(local * size, axis=1)
            case "BOX":
                extent = np.abs(local) @ size
            case "MESH":
                mesh = model.geom_dataid[geom]
                extent = (
                    model.mesh_vert[model.mesh_vertadr[mesh] :][: model.mesh_vertnum[mesh]] @ local.T
                ).max(0)
        yield reach(data.geom_xpos[geom][None]) + extent


def world(text):
    return f"<mujoco><worldbody>{text}</worldbody></mujoco>"


@pytest.mark.parametrize("seed", range(20))
def test_random_models_are_where_mujoco_puts_them(tmp_path, seed):
    path = write(tmp_path, random_files(np.random.default_rng(seed)))
    source = read_model(path)
    ours = np.array(list(reaches(source).values()))
    theirs = list(their_reaches(path))
    assert len(ours) == len(theirs) and not source.warnings
    for each in theirs:  # a cylinder or an ellipsoid is cut into facets
        assert np.abs(ours - each).max(axis=1).min() < 0.012


def test_the_visuals_are_what_is_for_show_and_the_surroundings_are_left_out(tmp_path):
    text = world(
        '<geom type="box" size="9 9 9"/><body name="car"><freejoint/>'
        '<geom name="hull" size="2"/>'
        '<geom name="shell" type="mesh" mesh="a" contype="0" conaffinity="0" group="1"/>'
        '<body name="wheel"><geom size="1"/><geom name="hidden" size="5" group="3"/></body></body>'
    ).replace("<worldbody>", '<asset><mesh file="a.obj"/></asset><worldbody>')
    source = read_model(write(tmp_path, {"car.xml": text, "a.obj": TETRAHEDRON}))
    assert part_bounds(source) == {"car/shell": [[0, 0, 0], [1, 2, 3]], "wheel": [[-1] * 3, [1] * 3]}
    assert list(kinds(source)) == ["hull", "wheel", "hidden"] and "surroundings" in source.warnings[0]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('<mujoco><include file="car.xml"/></mujoco>', "may include itself"),
        (world('<replicate count="1000000000"/>'), "over the limit"),
        ('<mujoco><compiler coordinate="global"/></mujoco>', "coordinates are global"),
        (world('<geom class="tyre"/>'), "'tyre', which no <default> defines"),
    ],
)
def test_what_cannot_be_read_says_why(tmp_path, text, words):
    with pytest.raises(GabaritesError, match=words):
        read_model(write(tmp_path, {"car.xml": text}))


def test_mutated_files_give_a_model_or_our_error(tmp_path):
    assert check_mutations(write(tmp_path, random_files(np.random.default_rng(0))), 60) == {"model", "error"}


@pytest.mark.parametrize("inertia", ["legacy", "exact", "convex", "shell"])
@pytest.mark.parametrize("fits_bounds", ["true", "false"])
@pytest.mark.parametrize("kind", ["box", "sphere", "capsule"])
def test_a_primitive_is_fitted_to_its_mesh_as_mujoco_fits_it(tmp_path, kind, fits_bounds, inertia):
    dented = TETRAHEDRON.replace("f 2 3 4", "v 0.1 0.2 0.3\nf 2 3 5\nf 3 4 5\nf 4 2 5")
    text = f"""<mujoco><compiler fitaabb="{fits_bounds}"/>
<asset><mesh name="m" file="m.obj" scale="1 2 3" inertia="{inertia}"/></asset>
<worldbody><geom name="g" type="{kind}" mesh="m" fitscale="0.9" pos="1 2 3" euler="10 20 30"/>
</worldbody></mujoco>"""
    path = write(tmp_path, {"a.xml": text, "m.obj": dented})
    model = mujoco.MjModel.from_xml_path(str(path))
    data = mujoco.MjData(model)
    mujoco.mj_kinematics(model, data)
    size = model.geom_size[0]
    half, radius = (size, 0) if kind == "box" else ((0, 0, size[1] * (kind == "capsule")), size[0])
    along = np.abs(DIRECTIONS @ data.geom_xmat[0].reshape(3, 3)) @ half
    assert reaches(read_model(path))["g"] == pytest.approx(
        DIRECTIONS @ data.geom_xpos[0] + along + radius, abs=1e-3
    )


def test_an_attached_body_keeps_the_class_that_it_inherits(tmp_path):
    files = {
        "a.xml": '<mujoco><asset><model name="s" file="s.xml"/></asset><worldbody><body>'
        '<attach model="s" body="w" prefix="a"/></body></worldbody></mujoco>',
        "s.xml": '<mujoco><default><default class="c"><geom type="box" size="1 2 3"/></default></default>'
        '<worldbody><body childclass="c"><body name="w"><geom name="g"/></body></body></worldbody></mujoco>',
    }
    assert part_bounds(read_model(write(tmp_path, files))) == {"w/g": [[-1, -2, -3], [1, 2, 3]]}
