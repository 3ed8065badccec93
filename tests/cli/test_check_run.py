"""`gabarites check RUN`."""

import json

import pytest
from PIL import Image

from gabarites.assets import MODELS
from gabarites.cli.main import main

RUN = str(MODELS / "demo/replay.csv")
CORNER = ["--model", "cutter=builtin:hatchback.obj", "--model", "SED*=builtin:sedan.obj"]


def test_the_list_is_worst_first(capsys):
    assert main(["check", RUN]) == 1
    heading, *rows = capsys.readouterr().out.splitlines()
    assert heading.endswith("2 collisions and 1 near miss within 50 cm, among 6 agents in 12.0 s")
    assert [row.split()[4] for row in rows] == ["jumper", "cutter", "speeder"]
    assert rows[0].endswith("collide at 8.0 m/s; at (1.75, 0.77, 0.72)")


def test_json_adds_a_verdict_only_where_there_is_a_model(capsys):
    assert main(["check", RUN, "--json", *CORNER]) == 1
    _, phantom, miss = json.loads(capsys.readouterr().out)["encounters"]
    assert list(miss) == ["a", "b", "start", "end", "gap", "time", "closing_speed", "point", "sampled"]
    assert (phantom["gap"], phantom["verdict"]) == (0, "phantom hit")
    assert phantom["mesh_gap"] > 0.02


def test_ignored_pairs_do_not_count():
    ignoring = ["check", RUN, "--ignore", "waiter", "cutter"]
    assert (main(ignoring), main([*ignoring, "--ignore", "jump*", "*"])) == (1, 0)


def test_a_pair_says_where_it_touches(capsys):
    main(["check", RUN, "--pair", "waiter", "jumper"])
    assert capsys.readouterr().out.endswith("First touch     at (1.75, 0.77, 0.72)\n")


def test_of_two_models_with_one_pattern_the_first_counts(capsys):
    main(
        [
            "check",
            RUN,
            "--json",
            "--model",
            "cutter=builtin:bus.obj",
            "--model",
            "cutter=builtin:hatchback.obj",
        ]
    )
    assert json.loads(capsys.readouterr().out)["warnings"][0].startswith("replay.csv: bus is")


def test_exact_goes_by_the_meshes():
    pair = ["check", RUN, "--pair", "cutter", "waiter", *CORNER]
    assert (main(pair), main([*pair, "--exact"])) == (1, 0)


def test_a_pair_that_never_meets_gets_its_closest_moment_and_a_page(tmp_path, capsys):
    page = tmp_path / "page.png"
    assert main(["check", RUN, "--pair", "speeder", "waiter", "--picture", str(page), "--json"]) == 0
    answer = json.loads(capsys.readouterr().out)
    assert (answer["verdict"], answer["mesh_distance"]) == ("clear", None)
    assert answer["clearance"] == pytest.approx(answer["encounters"][0]["gap"], abs=1e-3)
    assert Image.open(page).size == (1600, 1000)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ([RUN, "--pair", "ego", "bus"], "no agent with the id 'ego'"),
        ([RUN, "--types", RUN], "--types is for SUMO"),
        ([RUN, "--model", "car.obj"], "must be GLOB=FILE"),
        ([RUN, "--ignore", "bus", "ego"], "matches the pattern to ignore 'ego'"),
        ([RUN, "--ignore", "cutter", "waiter", "--pair", "waiter", "cutter"], "never meet"),
        ([RUN, "--near", "-1"], "a number from 0"),
        (["scene.toml", "--near", "1"], "--near is for a run"),
    ],
)
def test_a_wrong_flag_is_named(capsys, words, cause):
    assert main(["check", *words]) == 2
    assert cause in capsys.readouterr().err
