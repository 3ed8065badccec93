"""What the real SUMO writes, in each of its formats, is read as SUMO means it."""

import subprocess
from pathlib import Path
from xml.etree.ElementTree import parse

import numpy as np
import pytest

from gabarites import Run
from gabarites.geometry.transforms import rotated
from gabarites.runs.readers.sumo import read_types

sumo = pytest.importorskip("sumo", reason="eclipse-sumo is not installed")

NODES = """<nodes><node id="w" x="13.4" y="52.5" z="0"/><node id="e" x="13.403" y="52.5" z="20"/>
<node id="s" x="13.4015" y="52.499" z="0"/><node id="n" x="13.4015" y="52.501" z="0"/></nodes>"""
EDGES = """<edges><edge id="we" from="w" to="e" numLanes="2" sidewalkWidth="2"/>
<edge id="sn" from="s" to="n"/></edges>"""
ROUTES = """<routes><vType id="bus" vClass="bus"/><vType id="walker" vClass="pedestrian" width="0.6"/>
<person id="0" type="walker" depart="0"><walk edges="we"/></person>
<container id="box" depart="0"><tranship edges="sn"/></container>
<person id="rider" depart="0"><ride from="we" to="we" lines="0"/></person>
<vehicle id="0" type="bus" depart="triggered"><route edges="we"/></vehicle>
<vehicle id="under" depart="2"><route edges="sn"/></vehicle>
<vehicle id="fast" depart="4" departLane="2" departSpeed="max"><route edges="we"/></vehicle></routes>"""


@pytest.fixture(scope="module")
def town(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sumo")
    for name, text in ("n.xml", NODES), ("e.xml", EDGES), ("r.xml", ROUTES):
        (folder / name).write_text(text)
    program(folder, "netconvert -n n.xml -e e.xml --proj.utm -o net.xml")
    return folder


def program(folder, command):
    name, *words = f"{command} --xml-validation never".split()
    subprocess.run([Path(sumo.SUMO_HOME, "bin", name), *words], cwd=folder, check=True, capture_output=True)


def logged(folder, name, flags=""):
    program(folder, f"sumo -n net.xml -r r.xml --end 16 --precision 4 --fcd-output {name} {flags}")
    return Run.load(folder / name, types=folder / "r.xml")


def poses(run):
    subjects = run.scene_at(9.5).subjects
    return {each.name: (*each.position, each.yaw, *each.gabarites_on_load.box.size) for each in subjects}


@pytest.mark.parametrize(
    ("name", "flags"),
    [
        ("fcd.csv", ""),
        ("fcd.csv.gz", "-H --output.column-header full"),
        ("plain.csv", "--output.column-header plain --output.column-separator ,"),
        ("fcd.parquet", ""),
    ],
)
def test_every_format_gives_the_run_that_xml_does(town, name, flags):
    wanted, run = poses(logged(town, "fcd.xml")), logged(town, name, flags)
    assert wanted.keys() == poses(run).keys() == {"0", "person 0", "under", "fast"}
    for agent, pose in poses(run).items():
        assert pose == pytest.approx(wanted[agent], abs=0.01)


def test_a_bus_lies_along_its_slope_behind_its_bumper(town):
    run = logged(town, "fcd.xml")
    bumper = parse(town / "fcd.xml").find("timestep[@time='9.000']/vehicle[@id='0']")
    (bus,) = (each for each in run.scene_at(9).subjects if each.name == "0")
    slope = np.radians(float(bumper.get("slope")))
    assert slope > 0.09
    assert bus.position[1] == pytest.approx(float(bumper.get("z")) - 6 * np.sin(slope), abs=1e-3)


def test_longitude_and_latitude_give_the_same_distances(town):
    def spans(run):
        middles = np.array([pose[:3] for _, pose in sorted(poses(run).items())])
        return np.linalg.norm(middles[:, None] - middles, axis=2)

    run = logged(town, "geo.xml", "--fcd-output.geo --precision.geo 8")
    np.testing.assert_allclose(spans(run), spans(logged(town, "fcd.xml")), atol=0.05)
    assert "longitude and latitude" in run.warnings[0]


LONG_TYPES = """<vType id="semi" vClass="trailer" guiShape="truck/semitrailer"/>
<vType id="drawbar" vClass="trailer"/><vType id="tram" vClass="tram"/>
<vType id="bendy" vClass="bus" guiShape="bus/flexible" length="18"/>
<vType id="short" vClass="truck" guiShape="truck/semitrailer"/>
<vType id="own" length="20"><param key="carriageLength" value="4"/><param key="locomotiveLength" value="5"/>
</vType><vType id="heir" refId="own" length="15"/><vType id="stiff" vClass="trailer" guiShape="truck"/>"""
# By type: the length over which SUMO measures its heading, and how far behind its nose each carriage ends.
CARRIAGES = {
    "semi": (2.5, [2.5, 16.5]),
    "drawbar": (9.25, [9.25, 16.5]),
    "tram": (5.71, [22 / 3 - 1, 44 / 3 - 1, 21]),
    "bendy": (8.25, [9, 18]),
    "short": (2.5, [7.1]),
    "own": (5, [5, 10, 15, 20]),
    "heir": (5, [5, 10, 15]),
    "stiff": (16.5, [16.5]),
}


@pytest.mark.parametrize(("step", "within"), [(0.1, 0.06), (1, 0.2)])
def test_carriages_lie_along_sumos_own_lane(tmp_path, step, within):
    arc = " ".join(f"{60 + 20 * np.sin(a)},{20 - 20 * np.cos(a)}" for a in np.linspace(0, np.pi / 2, 60))
    (tmp_path / "n.xml").write_text('<nodes><node id="a" x="0" y="0"/><node id="b" x="80" y="80"/></nodes>')
    edge = f'<edge id="e" from="a" to="b" speed="7" shape="0,0 {arc} 80,80"/>'
    (tmp_path / "e.xml").write_text(f"<edges>{edge}</edges>")
    trips = "".join(
        f'<trip id="{kind}" type="{kind}" depart="{10 * number}" from="e" to="e"/>'
        for number, kind in enumerate(CARRIAGES)
    )
    (tmp_path / "r.xml").write_text(f"<routes>{LONG_TYPES}{trips}</routes>")
    program(tmp_path, "netconvert -n n.xml -e e.xml -o net.xml --precision 4")
    program(tmp_path, f"sumo -n net.xml -r r.xml --step-length {step} --precision 4 --fcd-output fcd.xml")
    run = Run.load(tmp_path / "fcd.xml", types=tmp_path / "r.xml")
    shape = parse(tmp_path / "net.xml").find("edge/lane").get("shape")
    lane = np.array([point.split(",") for point in shape.split()], float)
    metres = np.linalg.norm(np.diff(lane, axis=0, prepend=lane[:1]), axis=1).cumsum()

    def on_lane(place):
        return np.array([np.interp(place, metres, lane[:, 0]), np.interp(place, metres, lane[:, 1])])

    checked = set()
    for moment in parse(tmp_path / "fcd.xml").findall("timestep")[:: round(1 / step)]:
        for logged in (each for each in moment if 60 < float(each.get("pos")) < 110):
            kind, place = logged.get("id"), float(logged.get("pos"))
            chord, tails = CARRIAGES[kind]
            east, north = on_lane(place) - on_lane(place - chord)
            heading = np.degrees(np.arctan2(east, north))
            assert heading == pytest.approx(float(logged.get("angle")), abs=0.1)
            scene = run.scene_at(float(moment.get("time")))
            carriages = [each for each in scene.subjects if each.name.split()[0] == kind]
            assert len(carriages) == len(tails) and not len(scene.check_collisions())
            has_logged_pose = kind != "short"  # whose heading is only that of its cab
            for carriage, tail in list(zip(carriages, tails))[has_logged_pose:]:
                back = (0, 0, -carriage.gabarites_on_load.box.size[2] / 2)
                x, _, z = carriage.position + rotated(carriage.rotation, back)
                places = place - tail + np.linspace(-0.6, 0.1, 71)  # an arc is longer than its chord
                assert np.linalg.norm(on_lane(places).T - (x, -z), axis=1).min() < within, (kind, place)
            checked.add(kind)
    assert checked == set(CARRIAGES)


def test_every_class_has_sumos_own_size(town, monkeypatch):
    monkeypatch.syspath_prepend(Path(sumo.SUMO_HOME, "tools"))
    classes = pytest.importorskip("sumolib.net.lane").SUMO_VEHICLE_CLASSES
    traci = pytest.importorskip("traci")
    kinds = "".join(f'<vType id="{each}" vClass="{each}"/>' for each in classes)
    (town / "all.xml").write_text(f'<routes>{kinds}<vType id="heir" refId="coach" vClass="taxi"/></routes>')
    traci.start([str(Path(sumo.SUMO_HOME, "bin", "sumo")), "-n", town / "net.xml", "-a", town / "all.xml"])
    try:
        ask = traci.vehicletype
        sizes = {
            each: (ask.getLength(each), ask.getWidth(each), ask.getHeight(each)) for each in ask.getIDList()
        }
    finally:
        traci.close()
    assert {name: each.size for name, each in read_types([town / "all.xml"]).items()} == sizes
