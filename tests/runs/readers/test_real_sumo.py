"""What the real SUMO writes, in each of its formats, is read as SUMO means it."""

import subprocess
from pathlib import Path
from xml.etree.ElementTree import parse

import numpy as np
import pytest

from gabarites import Run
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
