"""`gabarites export`: folders that stand upright in each engine."""

import json

import numpy as np
import pytest
import trimesh
from PIL import Image
from scipy.spatial import cKDTree
from scipy.spatial.transform import Rotation

import oracles
import stage
from export.engines import ENGINES, shoved_in_mujoco
from export.test_formats import ODD_NAMES, STANCES
from gabarites import Box, Capsule, GabaritesError, Hull, ModelLoader
from gabarites.cli.main import main
from gabarites.export.pipeline import Body
from gabarites.export.targets import TARGETS, export_folder
from gabarites.files import Permit

# Nothing here is symmetric, so that a mirrored or turned export shows.
PIECES = [
    Box(np.array([0.1, 0.3, 0.2]), np.eye(3), np.array([1.7, 0.6, 4.0])),
    Box(
        np.array([0.2, 1.0, -0.5]),
        Rotation.from_rotvec((0.2, 0.3, 0.1)).as_matrix(),
        np.array([1.0, 0.4, 1.6]),
    ),
    Capsule(np.array([-0.3, 0.8, 0.9]), np.array([0.2, 1.1, 1.7]), 0.35),
    Capsule(np.array([0.5, 1.3, -1.2]), np.array([0.5, 1.3, -1.2]), 0.25),
    Hull(
        np.array([(0.3, 0.7, -2.0), (0.9, 0.7, -1.9), (0.4, 1.4, -1.8), (0.5, 0.8, -1.0), (0.8, 1.2, -1.3)])
    ),
]
DIRECTIONS = Rotation.random(60, random_state=0).apply((1, 0, 0))


def vehicle(folder, stance="y_up_metres", name="car"):
    """A textured body, an off-centre cabin, and one triangle of glass."""
    turn, scale, options = STANCES[stance]
    Image.fromarray(np.random.default_rng(0).integers(256, size=(8, 8, 3), dtype=np.uint8)).save(
        folder / "skin.png"
    )
    (folder / "car.mtl").write_text(
        "newmtl skin\nmap_Kd skin.png\nmap_Pr skin.png\nnorm skin.png\nnewmtl glass\nd 0.5\nPc 1\n"
    )
    lines, first = ["mtllib car.mtl", "vt 0.2 0.7"], 1
    for material, triangles in (
        ("skin", trimesh.creation.box(bounds=[(-0.9, 0, -2.2), (0.9, 0.8, 2.2)]).triangles),
        ("none", trimesh.creation.box(bounds=[(-0.2, 0.8, -1.5), (0.8, 1.5, 0.3)]).triangles),
        ("glass", np.array([[(0, 0.8, 1), (0.5, 0.8, 1), (0.2, 1.4, 0.4)]])),
    ):
        points = (triangles.reshape(-1, 3) @ turn + (3, -2, 0.5)) / scale
        lines += [f"usemtl {material}", *("v {} {} {}".format(*point) for point in points)]
        lines += [f"f {k}/1 {k + 1}/1 {k + 2}/1" for k in range(first, first + len(points), 3)]
        first += len(points)
    (folder / f"{name}.obj").write_text("\n".join(lines))
    return ModelLoader(**options).load_model_standard(folder / f"{name}.obj").with_pieces(PIECES)


def reaches(corners, radius):
    return (corners @ DIRECTIONS.T).max(axis=0) + radius


def files_in(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    ("stance", "is_static"), [("y_up_metres", False), ("z_up_centimetres", False), ("y_up_metres", True)]
)
@pytest.mark.parametrize("target", TARGETS)
def test_mesh_collider_and_mass_stand_upright(tmp_path, target, stance, is_static):
    model = vehicle(tmp_path, stance)
    exported = export_folder(
        model, target, tmp_path / "out", "car", Permit(), Body("static" if is_static else "dynamic")
    )
    found, own = ENGINES[target](exported.main), stage.triangles_of(model).reshape(-1, 3)
    assert (
        max(cKDTree(own).query(found.vertices)[0].max(), cKDTree(found.vertices).query(own)[0].max()) < 2e-4
    )
    assert own[:, 1].min() == pytest.approx(0) and found.textures == 1 and not exported.remarks
    expected = [reaches(*oracles.corners_and_radius(piece)) for piece in PIECES]
    np.testing.assert_allclose(
        [reaches(*piece) for piece in found.pieces], expected, atol=2e-3 if target == "unreal" else 1e-5
    )
    if is_static or target == "unreal":
        assert found.mass is None
    else:
        kilograms, (x, y, z), (pitch, yaw, roll) = found.mass
        assert 1300 < kilograms < 1600 and x == 0 and 0.5 < y < 0.6 and -0.3 < z < 0
        assert 400 < roll < 700 and 1800 < pitch < yaw < 2700


@pytest.mark.parametrize("name", ODD_NAMES)
@pytest.mark.parametrize("target", TARGETS)
def test_names_stay_text(tmp_path, target, name):
    model = vehicle(tmp_path, name=name)
    main_file = export_folder(model, target, tmp_path / "out", name, Permit()).main
    assert main_file.parent == tmp_path / "out" / name
    # Some readers cannot open such paths at all, so the folder and its main file are given plain names.
    folder = main_file.parent.rename(tmp_path / "plain")
    opened = (folder / main_file.name).rename(folder / f"model{main_file.suffix}")
    assert len(ENGINES[target](opened).pieces) == len(PIECES)


@pytest.mark.parametrize(
    "flags",
    [
        (),
        ("--shapes", "hull", "--pieces", "2"),
        ("--shapes", "capsule", "--pieces", "3"),
        ("--fit", "enclose", "--shapes", "capsule", "--pieces", "1"),
    ],
)
def test_it_stays_level_after_a_shove_in_mujoco(tmp_path, flags, capsys):
    assert (
        main(["export", "builtin:hatchback.obj", "--to", "mujoco", "-o", str(tmp_path), "--json", *flags])
        == 0
    )
    answer = json.loads(capsys.readouterr().out)
    tilt, rise = shoved_in_mujoco(tmp_path / "hatchback/hatchback.xml")
    assert tilt < 5 and rise < 0.05 and 1000 < answer["mass"] < 1400
    assert ("off the ground" in " ".join(answer["warnings"])) == ("enclose" in flags)


def test_settings_and_flags_overrule_the_recommended_fit(tmp_path, capsys):
    def pieces(*flags):
        arguments = [
            "export",
            str(tmp_path / "car.obj"),
            "--to",
            "usd",
            "-o",
            str(tmp_path / "out"),
            "--body",
            "static",
        ]
        assert main([*arguments, *flags]) == 0
        return capsys.readouterr().out

    vehicle(tmp_path)
    (tmp_path / "car.gabarites.toml").write_text('units = "m"\n')
    assert "snug" in (said := pieces("--pieces", "1")) and said.endswith(
        "Add car.usda to a stage as a reference.\n"
    )
    (tmp_path / "car.gabarites.toml").write_text('shapes = "box"\n')
    assert "1 box, enclose" in pieces()


def test_only_our_own_untouched_files_are_replaced(tmp_path):
    model, out = vehicle(tmp_path), tmp_path / "out"
    export_folder(model, "ros", out, "car", Permit())
    (out / "car/notes.txt").write_text("mine")
    assert (out / "car/car.hull_4.obj").exists()
    export_folder(model.with_pieces(PIECES[:2]), "ros", out, "car", Permit())
    assert not (out / "car/car.hull_4.obj").exists() and (out / "car/notes.txt").read_text() == "mine"

    (out / "car/car.urdf").write_text("<robot/>")
    (tmp_path / "other").mkdir()
    before = files_in(out)
    for who, target, cause in (
        (model, "ros", "it has been edited since"),
        (vehicle(tmp_path / "other"), "ros", "export of another model"),
        (model, "unity", "part of the export for ros"),
    ):
        with pytest.raises(GabaritesError, match=cause):
            export_folder(who, target, out, "car", Permit())
    assert files_in(out) == before
    assert "base_link" in export_folder(model, "ros", out, "car", Permit(force=True)).main.read_text()
    (tmp_path / "car").mkdir()
    with pytest.raises(GabaritesError, match="would replace the input"):
        export_folder(vehicle(tmp_path / "car"), "ros", tmp_path, "car", Permit(force=True))
