import json
from pathlib import Path

import pytest
from PIL import Image

from gabarites.cli.main import main
from loading.vehicles import CAR, box, write_obj

BODY = {"UBX_body": box((-0.9, 0, -2.2), (0.9, 1.4, 2.2))}
NOSE = {"UBX_nose": box((-0.6, 0.3, 1.5), (0.6, 0.7, 3))}


@pytest.fixture(autouse=True)
def _in_a_folder_of_cars(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_obj(Path("better.obj"), CAR | BODY)
    write_obj(Path("worse.obj"), CAR | BODY | NOSE)


def test_the_audit_names_the_guilty_piece_and_draws_it(capsys):
    assert main(["audit", "worse.obj", "--json", "--picture", "page.png"]) == 0
    answer = json.loads(capsys.readouterr().out)
    assert answer["worst_gap"]["piece"] == "UBX_nose"
    assert 80 < answer["worst_gap"]["cm"] < 161
    assert answer["worst_penetration"]["cm"] == pytest.approx(2.5)  # the tyres reach to 0.925 m
    assert abs(answer["worst_penetration"]["point"][0]) == pytest.approx(0.925)
    assert answer["worst_penetration"]["part"].startswith("wheel")
    errors = answer["contact_error_cm"]
    assert errors["own"]["mean"] > 3 * errors["recommended"]["mean"]
    assert Image.open("page.png").size == (1600, 1000)


def test_the_audit_tells_the_errors_at_obstacles(capsys):
    assert main(["audit", "worse.obj", "--json"]) == 0
    own = json.loads(capsys.readouterr().out)["contact_error_cm"]["own"]
    assert main(["audit", "worse.obj"]) == 0
    wall, kerb, post = (own[name] for name in ("wall", "kerb", "post"))
    said = f"It is {wall:.0f} cm out at a wall, {kerb:.0f} cm at a kerb, and {post:.0f} cm at a post."
    assert said in capsys.readouterr().out


def test_the_audit_and_the_fit_name_the_edge_that_snags(capsys):
    write_obj(Path("mirrors.obj"), CAR | BODY | {"UBX_mirrors": box((-1, 0.9, 0.5), (1, 1.1, 0.6))})
    for command in (["audit"], ["fit", "--fit", "own"]):
        assert main([*command, "mirrors.obj", "better.obj", "--json"]) == 0
        catching, sliding = map(json.loads, capsys.readouterr().out.splitlines())
        assert (sliding["snag"], sliding["snag_edge"]) == (0, None)
        assert catching["snag"] > 0.4 and catching["snag_edge"]["piece"] == "UBX_mirrors"
        ends = sorted([abs(x), y, z] for x, y, z in catching["snag_edge"]["ends"])
        assert [*ends[0], *ends[1]] == pytest.approx([1, 0.9, 0.5, 1, 1.1, 0.5])
        assert main([*command, "mirrors.obj"]) == 0
        assert "passes, most on an edge of 'UBX_mirrors'" in capsys.readouterr().out


def test_a_folder_gives_a_table_and_the_limit_a_status(capsys):
    assert main(["audit", ".", "--limit", "1"]) == 1
    out, err = capsys.readouterr()
    assert out.index("worse.obj: UBX_nose") < out.index("better.obj")
    assert "over the limit of 1" in err
    assert main(["audit", "better.obj", "--limit", "100"]) == 0


def test_the_body_and_the_wheels_of_an_export_are_not_audited_as_models(capsys):
    export = ["export", "builtin:sedan.obj", "--to", "godot", "--body", "vehicle", "--shapes", "box"]
    assert main([*export, "-o", "game"]) == 0
    capsys.readouterr()
    assert main(["audit", "game", "--json"]) == 0
    (line,) = capsys.readouterr().out.splitlines()
    assert Path(json.loads(line)["file"]).name == "sedan.tscn"


def test_a_flag_for_one_model_refuses_several(capsys):
    assert main(["audit", ".", "--picture", "page.png"]) == 2
    assert "for one model" in capsys.readouterr().err


def test_a_shape_that_the_engine_ignores_is_a_finding(capsys):
    Path("car.tscn").write_text("""[gd_scene format=3]
[sub_resource type="BoxShape3D" id="box"]
[node name="Car" type="RigidBody3D"]
[node name="Hull" type="CollisionShape3D" parent="."]
shape = SubResource("box")
[node name="Bumper" type="CollisionShape3D" parent="Hull"]
shape = SubResource("box")
""")
    assert main(["audit", "car.tscn", "--json"]) == 0
    answer = json.loads(capsys.readouterr().out)
    assert [each["name"] for each in answer["pieces"] + answer["ignored_shapes"]] == ["Hull", "Bumper"]
    assert main(["audit", "car.tscn"]) == 0
    assert "ignores the shape 'Bumper': its parent 'Hull' is a CollisionShape3D" in capsys.readouterr().out
