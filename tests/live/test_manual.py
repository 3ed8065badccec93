"""Runs the programs of docs/live.md in the real window, the last two with the real MuJoCo and SUMO."""

import os
import re
import subprocess
from pathlib import Path
from xml.etree.ElementTree import parse

import numpy as np
import pytest

from gabarites import Gabarites, Scene, TheApp
from gabarites.live.viewer import LiveViewer

PAGE = Path(__file__).resolve().parents[2] / "docs" / "live.md"
PLANNER, MUJOCO, SUMO = re.findall(
    r"^```python\n(.*?)^```", PAGE.read_text("utf-8"), re.MULTILINE | re.DOTALL
)

WORLD = """<mujoco><option timestep="0.01" gravity="0 0 0"/><worldbody>
<body name="red" pos="1 2 0" euler="0 0 30"><freejoint/><geom size="0.1"/></body>
<body name="blue" pos="9 0 3" euler="20 -10 0"><freejoint/><geom size="0.1"/></body></worldbody></mujoco>"""
ROUTES = """<routes><vType id="rash" jmIgnoreFoeProb="1" jmIgnoreFoeSpeed="50" jmIgnoreJunctionFoeProb="1"/>
<flow id="east" type="rash" end="20" period="3.7" from="A1B1" to="B1C1"/>
<flow id="north" type="rash" end="20" period="4.3" from="B0B1" to="B1B2"/></routes>"""
CONFIGURATION = """<configuration><net-file value="net.xml"/><route-files value="routes.xml"/>
<collision.action value="warn"/><collision.check-junctions value="true"/><collision.mingap-factor value="0"/>
<collision-output value="collisions.xml"/><xml-validation value="never"/></configuration>"""


@pytest.fixture
def hits(display, monkeypatch, tmp_path):
    """The hits of a program that nobody holds or waits for, each with its time."""
    found = []

    def note_hits(viewer):
        last = viewer._recorder.last
        found.extend((last.time, set(hit.names)) for hit in last.hits)

    def leave(viewer):
        assert viewer.is_open

    monkeypatch.setenv("DISPLAY", display)
    monkeypatch.delenv("WAYLAND_DISPLAY", raising=False)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(LiveViewer, "_wait_while_held", note_hits)
    monkeypatch.setattr(LiveViewer, "wait", leave)
    return found


def run(program, **names):
    exec(compile(program, PAGE.name, "exec"), names)
    return names


def test_the_planner_parks_between_two_cars_and_touches_nothing(hits):
    names = run(PLANNER)
    assert len(PLANNER.splitlines()) < 60 and not hits
    assert names["car"].position == pytest.approx((0, 0, 0), abs=0.3)
    assert np.linalg.norm(np.diff(names["path"], axis=0), axis=1).max() < 0.06


def test_subjects_stand_as_mujocos_bodies_do(hits):
    pytest.importorskip("mujoco")
    Path("world.xml").write_text(WORLD)
    marker = Gabarites.from_box((1, 1, 1), center=(1, 0.5, 2))  # 2 m ahead, 1 m to the left and 0.5 m up
    names = run(MUJOCO, Scene=Scene, TheApp=TheApp, model=marker)
    for body, subject in zip(names["bodies"], names["scene"].subjects, strict=True):
        forward, left, up = body.xpos + body.xmat.reshape(3, 3) @ (2, 1, 0.5)
        assert subject.gabarites_world.box.center == pytest.approx((left, up, forward))


def test_the_hits_are_those_that_sumo_reports(hits, monkeypatch):
    home = Path(pytest.importorskip("sumo", reason="eclipse-sumo is not installed").SUMO_HOME)
    monkeypatch.syspath_prepend(home / "tools")
    monkeypatch.setenv("PATH", str(home / "bin"), prepend=os.pathsep)
    subprocess.run(
        ["netgenerate", "--grid", "--grid.number", "3", "--grid.length", "70", "-o", "net.xml"], check=True
    )
    Path("routes.xml").write_text(ROUTES)
    Path("town.sumocfg").write_text(CONFIGURATION)
    run(SUMO, Scene=Scene, TheApp=TheApp, Gabarites=Gabarites)
    reported = parse("collisions.xml").findall("collision")
    assert reported
    assert hits == [
        (pytest.approx(float(each.get("time")), abs=0.21), {each.get("collider"), each.get("victim")})
        for each in reported
    ]
