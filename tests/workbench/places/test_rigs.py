"""Rigs in the viewer: the swept path, coupling by a drag, and joints that are moved against walls."""

import math
from functools import cache

import numpy as np
import pytest
import shapely

import lorries
from gabarites import Gabarites, ModelLoader, Scene
from gabarites.geometry.transforms import rotated
from gabarites.scene.view import links_at
from gabarites.workbench.actions import arranging, undoing
from gabarites.workbench.bench import Workbench
from gabarites.workbench.movers import Resolver
from gabarites.workbench.notices import Notices
from gabarites.workbench.stage import Request, Stage

POST = Gabarites.from_box((0.4, 5, 0.4), center=(0, 2.5, 0))


@cache
def built_in(name):
    return ModelLoader().load_model_standard(f"builtin:{name}")


def bench_of(scene, selected, exact=False):
    bench = Workbench(Notices())
    bench.load("", lambda: Stage(scene, Resolver(), Request(exact=exact)))
    bench.selection.select(selected)
    return bench


def steps(bench, seconds, throttle=0, steer=0):
    bench.playback.controls.throttle, bench.playback.controls.steer = throttle, steer
    for _ in range(round(60 * seconds)):
        bench.playback.advance(1 / 60)
        yield


def hold(*arguments, **controls):
    for _ in steps(*arguments, **controls):
        pass


def footprints(rig):
    links = [link for each in rig for link in links_at(each.scene, each.index)]
    placed = (link.position + rotated(link.rotation, link.source.mesh.triangles[0]) for link in links)
    return [shapely.multipoints(points[:, ::2]).convex_hull for points in placed]


@pytest.mark.parametrize("kind", ["hitched", "jointed"])
def test_the_swept_path_is_the_union_of_the_footprints_of_every_step(kind):
    scene = Scene(ground=True)
    rig = lorries.rig_of(scene, kind)
    post = scene.add(POST, (-4, 0, 12), static=True, name="post")
    bench = bench_of(scene, rig[-1])  # the keys drive its tractor
    shapes, gaps = footprints(rig), []
    for seconds, throttle, steer in (2, 1, 0), (2.5, 1, 1), (3, 1, 0), (2, -1, -1), (0.5, 0, 0):
        for _ in steps(bench, seconds, throttle, steer):
            shapes += footprints(rig)
            gaps += [scene.closest(each, post, exact=True).clearance for each in rig]
    path, union = bench.swept_path, shapely.union_all(shapes)
    # The union has a notch between each two steps, which the true area has not.
    true = union.buffer(0.04).buffer(-0.04).boundary
    outline = shapely.multilinestrings(path.area.outline[..., ::2])
    for one, other in (true, outline), (outline, true):
        distances = shapely.distance(shapely.points(shapely.get_coordinates(one.segmentize(0.2))), other)
        assert np.median(distances) < 0.02
        assert distances.max() < 0.2
    assert path.area.widest.width == pytest.approx(
        2 * shapely.maximum_inscribed_circle(union, 0.005).length, abs=0.06
    )
    assert (path.nearest.gap, path.nearest.name) == (pytest.approx(min(gaps)), "post")


def test_a_steady_turn_is_as_wide_as_its_radii_say_and_a_jump_begins_a_new_path():
    scene = Scene(ground=True)
    tractor, trailer = lorries.coupled(scene)
    bench = bench_of(scene, tractor)
    lorries.drive([tractor], 5, 15, 120)
    for _ in range(300):
        scene.step(1 / 40)
        bench.swept_path.follow(tractor, is_travel=True)
    radius = lorries.WHEELBASE / math.tan(math.radians(15))
    inner = math.sqrt(radius**2 + lorries.AHEAD**2 - lorries.REACH**2) - 1.25
    outer = math.hypot(radius + 1.2, lorries.WHEELBASE + 0.5)  # the front of the tractor's outer wheel
    assert bench.swept_path.area.widest.width == pytest.approx(outer - inner, abs=0.02)
    assert bench.swept_path.nearest is None
    tractor.position, tractor.velocity, trailer.yaw = (99, 0, 0), (0, 0, 0), tractor.yaw
    hold(bench, 2, throttle=1)
    assert bench.swept_path.area.widest.width == pytest.approx(2.5, abs=0.02)
    assert bench.swept_path.length == pytest.approx(6, abs=0.1)


def test_a_rig_that_is_pushed_out_of_an_overlap_leaves_no_path():
    scene = Scene(ground=True)
    tractor, _ = lorries.coupled(scene)
    bench = bench_of(scene, tractor)
    post = scene.add(POST, tractor.position + (0.9, 0, 1), static=True)
    before = tractor.position
    bench.playback.disturb()
    hold(bench, 3)
    assert np.linalg.norm(tractor.position - before) > 0.1
    assert bench.swept_path.area is None
    scene.remove(post)
    hold(bench, 2, throttle=1)
    assert bench.swept_path.length == pytest.approx(6, abs=0.1)


def test_a_car_with_a_door_leaves_no_path():
    scene = Scene(ground=True)
    bench = bench_of(scene, scene.add(lorries.model("van")))
    hold(bench, 1, throttle=1)
    assert bench.swept_path.area is None


def drag_to(bench, subject, goal):
    undoing.begin_edit(bench)
    bench.playback.controls.dragging = True
    for position in np.linspace(subject.position, goal, 20):
        arranging.drag(bench, subject, position, subject.rotation)
    arranging.let_go(bench)


@pytest.mark.parametrize(("name", "couples"), [("demo/tractor", True), ("sedan", False), ("bus", False)])
def test_a_semi_trailer_that_is_dragged_to_a_tractor_couples_in_one_undo(name, couples):
    scene = Scene(ground=True)
    ahead, trailer = (
        scene.add(built_in(f"{name}.obj")),
        scene.add(built_in("demo/semi_trailer.obj"), (3, 0, -20)),
    )
    bench = bench_of(scene, trailer)
    drag_to(bench, trailer, (0.7, 0, -8))
    assert (trailer.tractor is ahead) == couples
    if couples:
        assert not ahead.position.any(), "it was pushed away"
        assert trailer.position == pytest.approx([0, 0, -6.8], abs=0.02)
        arranging.unhitch(bench)
        hold(bench, 2)
        assert trailer.tractor is None
        assert trailer.position == pytest.approx([0, 0, -6.8], abs=0.02)
        assert ahead.position[0] == 0
        assert not len(scene.check_collisions())
        undoing.undo(bench)
        assert trailer.tractor is ahead
    undoing.undo(bench)
    assert (trailer.tractor, trailer.position.tolist()) == (None, [3, 0, -20])


@pytest.mark.parametrize("yaw", [100, 180, -130])
def test_a_trailer_that_points_away_couples_too_and_is_lined_up(yaw):
    scene = Scene(ground=True)
    tractor = scene.add(built_in("demo/tractor.obj"))
    trailer = scene.add(built_in("demo/semi_trailer.obj"), yaw=yaw)
    ahead = rotated(trailer.rotation, (0, 0, 1))
    trailer.position = 25 * ahead  # so that it comes tail first
    drag_to(bench_of(scene, trailer), trailer, (0, 0, -1.6) - 5.2 * ahead)
    assert trailer.tractor is tractor
    assert not tractor.position.any(), "it was pushed away"
    assert [*trailer.position, trailer.yaw] == pytest.approx([0, 0, -6.8, 0], abs=0.02)


def test_a_trailer_with_a_drawbar_couples_to_the_tail_of_a_car(tmp_path):
    parts = (
        lorries.box("cart", "3 1.6 1", "0 0 1.1")
        + lorries.axle("cart", 0)
        + lorries.box("bar", "1.5 0.1 0.1", "0.75 0 0")
    )
    joint = lorries.joint("weld", "cart", "bar", "1.5 0 0.6", "0 0 1", "fixed")
    (tmp_path / "cart.urdf").write_text(f'<robot name="cart">{parts}{joint}</robot>')
    scene = Scene(ground=True)
    car = scene.add(built_in("sedan.obj"))
    cart = scene.add(ModelLoader(forward="x").load_model_standard(tmp_path / "cart.urdf"), (0, 0, -12))
    drag_to(bench_of(scene, cart), cart, (0.2, 0, -5))
    assert cart.tractor is car
    assert cart.position == pytest.approx([0, 0, -2.35 - 0.1 - 2.25], abs=0.01)


def test_a_selected_rig_is_moved_once_and_is_copied_whole():
    scene = Scene(ground=True)
    rig = lorries.coupled(scene)
    van = scene.add(lorries.model("van"), (30, 0, 0))
    van.joints["fork"] = 1
    bench = bench_of(scene, None)
    bench.selection.select(van, None, rig)
    arranging.place(bench, van, np.array([30.0, 0, 5]), van.rotation)
    assert rig[0].position.tolist() == [0, 0, 5]
    arranging.duplicate(bench)
    tractor, trailer, twin = scene.subjects[3:]
    assert (trailer.tractor, twin.joints["fork"]) == (tractor, 1)


@pytest.mark.parametrize("exact", [False, True])
def test_a_door_opens_until_it_meets_a_wall(exact):
    scene = Scene(ground=True)
    van = scene.add(lorries.model("van"))
    scene.add(Gabarites.from_box((0.02, 3, 10), center=(0, 1.5, 0)), (1.61, 0, 0), static=True)
    bench = bench_of(scene, van, exact)
    for _ in range(2):
        arranging.move_joint(bench, van, "left door", 85)
        assert van.joints["left door"] == pytest.approx(math.degrees(math.asin(0.7 / 1.1)), abs=0.2)
    assert not van.position.any()
    arranging.move_joint(bench, van, "left door", 10)
    assert van.joints["left door"] == 10
