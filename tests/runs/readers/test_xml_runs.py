"""CommonRoad scenarios and SUMO's floating car data."""

import gzip

import numpy as np
import pytest

from gabarites import GabaritesError, Run
from gabarites.runs import limits
from gabarites.runs.readers.reading import is_run


def point(x, y, tag="point"):
    return f"<{tag}><x>{x}</x><y>{y}</y></{tag}>"


def state(step, x, y, heading, tag="state"):
    return (
        f"<{tag}><position>{point(x, y)}</position><orientation><exact>{heading}</exact></orientation>"
        f"<time><exact>{step}</exact></time></{tag}>"
    )


def static(name, shape, x, y, heading=0):
    start = state(0, x, y, heading, "initialState")
    return f'<staticObstacle id="{name}"><shape>{shape}</shape>{start}</staticObstacle>'


RECTANGLE = "<rectangle><length>4</length><width>2</width>{}</rectangle>"
TURNED_AND_MOVED = f"<orientation>{np.pi / 2}</orientation>" + point(0, -3.3, "center")
SCENARIO = f"""<commonRoad timeStepSize="0.5">
<lanelet id="1"><leftBound>{point(0, 2)}{point(40, 2)}</leftBound></lanelet>
<dynamicObstacle id="car"><type>car</type><shape>{RECTANGLE.format("")}</shape>
{state(0, 0, 0, 0, "initialState")}<trajectory>{state(8, 40, 0, 0)}</trajectory></dynamicObstacle>
{static("post", "<circle><radius>0.25</radius></circle>", 10, 1.35)}
{static("wedge", f"<polygon>{point(0, 0)}{point(2, 1)}{point(2, -1)}</polygon>", 20, 1.2, np.pi / 2)}
{static("skip", RECTANGLE.format(TURNED_AND_MOVED), 30, 0)}
{static("beside the skip", RECTANGLE.format(""), 30, -5)}
<dynamicObstacle id="cloud"><occupancySet/></dynamicObstacle>
</commonRoad>"""

FCD = """<fcd-export>
<timestep time="0.00"><vehicle id="0" x="10" y="20" angle="90" type="long"/>
  <person id="0" x="0" y="0" angle="0"/><person id="rider" x="10" y="20" angle="90"/></timestep>
<timestep time="1.00"><vehicle id="0" x="20" y="20" angle="90" type="long"/></timestep>
<timestep time="2.00"><vehicle id="1" x="0" y="50" angle="0" type="DEFAULT_VEHTYPE"/></timestep>
<timestep time="00:00:03"><vehicle id="0" x="90" y="20" angle="90" type="long"/></timestep>
</fcd-export>"""
TYPES = """<routes><vTypeDistribution id="all">
<vType id="long" vClass="bus" length="18"/></vTypeDistribution></routes>"""


def written(folder, text, name="run.xml"):
    (folder / name).write_text(text)
    return folder / name


def test_commonroad_shapes_lie_where_the_file_puts_them(tmp_path):
    run = Run.load(written(tmp_path, SCENARIO))
    found = run.encounters()
    assert [(each.a, each.b) for each in found] == [("car", "post"), ("car", "wedge"), ("car", "skip")]
    assert [each.gap for each in found] == pytest.approx([0.1, 0.2, 0.3], abs=1e-3)
    assert (run.end, len(run._recorded.road_edges)) == (4, 1)
    assert run.warnings == ("run.xml: obstacles with only a predicted occupancy are left out: 'cloud'",)


def test_an_environment_obstacle_lies_on_the_map_for_the_whole_run(tmp_path):
    corners = "".join(point(x, y) for x, y in [(20, 1.4), (22, 1.4), (22, 9), (20, 9)])
    shapes = {
        "house": f"<polygon>{corners}</polygon>",
        "pillar": f"<circle><radius>1</radius>{point(36, 0, 'center')}</circle>",
    }
    added = "".join(
        f'<environmentObstacle id="{name}"><shape>{shape}</shape></environmentObstacle>'
        for name, shape in shapes.items()
    )
    run = Run.load(written(tmp_path, SCENARIO.replace("</commonRoad>", f"{added}</commonRoad>")))
    found = {each.b: each for each in run.encounters()}
    assert (found["house"].gap, found["pillar"].time) == pytest.approx((0.4, 3.3), abs=2e-3)


def test_a_type_inherits_by_its_refid_from_any_of_the_files(tmp_path):
    child = written(tmp_path, '<routes><vType id="long" refId="lorry" width="2"/></routes>', "child.xml")
    parent = written(
        tmp_path, '<routes><vType id="lorry" vClass="truck" length="15"/></routes>', "parent.xml"
    )
    run = Run.load(written(tmp_path, FCD), types=[child, parent])
    assert run._recorded.agents[0].size == (15, 2, 2.4)
    with pytest.raises(GabaritesError, match="'long' has the refId 'lorry'; give --types"):
        Run.load(tmp_path / "run.xml", types=child)


def test_a_step_past_a_limit_is_refused_before_its_end(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "AGENTS", 5)
    crowd = "".join(f'<vehicle id="{k}" x="0" y="0" angle="0"/>' for k in range(9))
    with pytest.raises(GabaritesError, match="6 agents is over the limit"):
        Run.load(written(tmp_path, f'<fcd-export><timestep time="0">{crowd}'))


def test_sumo_logs_the_front_bumper_and_its_types_hold_the_sizes(tmp_path):
    (tmp_path / "fcd.xml.gz").write_bytes(gzip.compress(FCD.encode()))
    run = Run.load(tmp_path / "fcd.xml.gz", types=written(tmp_path, TYPES))
    assert (run.ids, run.warnings) == (("0", "person 0", "1"), ())
    (bus,) = run.scene_at(0.5).subjects
    assert (*bus.position, bus.yaw) == pytest.approx((6, 0, -20, 90))
    assert bus.gabarites_on_load.box.size == pytest.approx((2.5, 3.4, 18))
    assert [subject.name for subject in run.scene_at(2).subjects] == ["1"], "the bus is away"
    assert run.scene_at(3).positions[0] == pytest.approx((81, 0, -20))
    assert "give --types" in Run.load(tmp_path / "fcd.xml.gz").warnings[0]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (FCD[:-20], "cut short"),
        (FCD.replace(' angle="90"', "", 1), "vehicle '0' at 0 s: angle is missing"),
        (FCD.replace("2.00", "0.50"), "step at 0.5 s follows that at 1 s"),
        (TYPES, "holds <routes>"),
        (SCENARIO.replace("<length>4", "<length>-4", 1), "dynamicObstacle 'car': its length must be above 0"),
        (SCENARIO.replace("<exact>8", "<exact>0"), "two poses at time step 0"),
    ],
)
def test_a_fault_is_named(tmp_path, text, words):
    with pytest.raises(GabaritesError, match=words):
        Run.load(written(tmp_path, text))


def test_the_root_tells_a_run_from_a_model(tmp_path):
    assert is_run(written(tmp_path, FCD))
    assert not is_run(written(tmp_path, "<mujoco/>"))


@pytest.mark.parametrize("text", [SCENARIO, FCD], ids=["commonroad", "sumo"])
def test_a_mangled_file_gives_a_run_or_our_own_error(tmp_path, text):
    random = np.random.default_rng(0)
    outcomes = set()
    for _ in range(150):
        place = random.integers(len(text))
        mangled = text[:place] + random.choice(list("0-x ")) + text[place + 1 :]
        try:
            outcomes.add(bool(Run.load(written(tmp_path, mangled)).ids))
        except GabaritesError:
            outcomes.add("refused")
    assert outcomes == {True, "refused"}
