"""A program's syncs, through the pipe and into the window's player, all in one process."""

import gc
import io
import tracemalloc

import numpy as np
import pytest

import lorries
from gabarites import Gabarites, ModelLoader, Run, Scene
from gabarites.files import Permit, WouldReplace
from gabarites.live import syncs
from gabarites.live.pipe import Opening, Order, Receiver, Sender
from gabarites.live.syncs import Backlog, Recorder
from gabarites.overlays.drawing import NamedLines
from gabarites.scene.view import pose_bytes
from gabarites.workbench import live_player
from gabarites.workbench.bench import Workbench
from gabarites.workbench.notices import Notices
from gabarites.workbench.stage import Request, Stage

BOX = Gabarites.from_box((2, 1, 4), center=(0, 0.5, 0))


class Watched:
    """Both ends of a live window. Syncs wait in the program until `frame`."""

    def __init__(self, scene):
        self.lines, self.waiting, self.arrivals, self.orders = NamedLines(), Backlog(), Backlog(), []
        self.recorder = Recorder(scene, self.lines.drawing)
        self.pipe = io.BytesIO()
        self.sender, self.receiver = Sender(self.pipe), Receiver(self.pipe)
        opening = self.sent(Opening(self.recorder.last, scene.ground, False, (), (1, 1), None, []))
        self.player = live_player.LivePlayer(opening, self.arrivals, self.orders.append)
        self.scene = self.player.mirror.scene
        self.bench = Workbench(Notices())
        self.bench.load("", lambda: Stage(self.scene, self.player))

    def sent(self, message):
        self.pipe.seek(0)
        self.pipe.truncate()
        self.sender.send(message)
        self.pipe.seek(0)
        return self.receiver.receive()

    def sync(self, time, stops=False):
        self.waiting.put(self.recorder.record(time, self.lines.drawing, stops, False))

    def frame(self):
        for sync in self.sent(self.waiting.take()):
            self.arrivals.put(sync)
        self.bench.poll()

    def hits(self):
        return [(each.a, each.b, each.time, each.end) for each in self.player.listed]


def contents(scene):
    return [
        (each.name, *each.position, *each.rotation, each.static, each.layer, str(each.paint), size_of(each))
        for each in scene.subjects
    ]


def size_of(subject):
    return subject.gabarites_on_load.box.size.tolist()


def crossing():
    scene = Scene(ground=True)
    scene.add(BOX, (0, 0, 0), name="parked")
    return scene, scene.add(BOX, (0, 0, -10), name="mover")


def test_every_past_moment_is_shown_as_the_program_had_it():
    random = np.random.default_rng(0)
    scene = Scene(ground=True)
    watched, history = Watched(scene), []
    for time in range(150):
        action = random.integers(7)
        if action < 2 or not len(scene):
            scene.add(Gabarites.from_box(random.uniform(1, 3, 3)) if action else BOX, random.normal(0, 9, 3))
        subject = scene.subjects[random.integers(len(scene))]
        subject.yaw = random.uniform(0, 360)
        if action == 2:
            scene.remove(subject)
        elif action == 3:
            subject.name = f"renamed at {time}"
        elif action == 4:
            subject.paint, subject.layer, subject.static = random.random(3), time, True
        watched.sync(time)
        history.append((contents(scene), scene.check_collisions().pairs.tolist()))
        if random.random() < 0.3:
            watched.frame()
    watched.frame()
    for time in random.permutation(len(history)):
        watched.player.seek(time + 0.5)
        assert (contents(watched.scene), watched.scene.check_collisions().pairs.tolist()) == history[time]


def test_joints_move_and_trailers_are_hitched_as_in_the_program():
    scene = Scene(ground=True)
    van = scene.add(lorries.model("van"), (30, 0, 0))
    lorry = scene.add(lorries.model("lorry"), (-30, 0, 0))
    tractor, trailer = lorries.coupled(scene)
    watched, history = Watched(scene), []
    for time in range(12):
        van.joints["left door"] = 7 * time
        if time in (4, 8):
            trailer.hitch(tractor if time == 8 else None, lorries.fifth_wheel(), lorries.kingpin())
        for leader in lorry, tractor:
            leader.drive(3, 20)
        scene.step(0.2)
        watched.sync(time)
        history.append((pose_bytes(scene), dict(van.joints), dict(lorry.joints), trailer.tractor is None))
    watched.frame()
    for time in np.random.default_rng(0).permutation(len(history)):
        watched.player.seek(time + 0.5)
        van, lorry, _, trailer = watched.scene.subjects
        shown = pose_bytes(watched.scene), dict(van.joints), dict(lorry.joints), trailer.tractor is None
        assert shown == history[time]


def test_a_link_that_moves_into_a_subject_is_a_hit_at_the_speed_of_that_link():
    scene = Scene(ground=True)
    van = scene.add(lorries.model("van"))
    scene.add(BOX, (0, 1.5, 4), name="shelf")
    watched = Watched(scene)
    for step in range(8):
        van.joints["fork"] = 0.16 * step
        watched.sync(step / 10)
    watched.frame()
    (hit,) = watched.player.listed
    assert (hit.b, hit.time, hit.closing_speed) == ("shelf", 0.6, pytest.approx(1.6))


def test_a_hit_in_a_dropped_frame_is_listed_and_shown(monkeypatch):
    monkeypatch.setattr(syncs, "_BACKLOG_BYTES", 10_000)
    scene, mover = crossing()
    watched = Watched(scene)
    for step in range(400):
        mover.position = 0, 0, step / 4 - 10.125
        watched.sync(step / 10)
    watched.frame()
    assert len(watched.player._syncs) < 20
    (hit,) = watched.player.listed
    assert (hit.a, hit.b, hit.time, hit.closing_speed) == ("parked", "mover", 2.5, pytest.approx(2.5))
    assert hit.point[2] == pytest.approx(-2, abs=0.13)
    first, second = watched.player.go_to(0)
    assert watched.scene.closest(first, second).clearance == pytest.approx(-0.125)


def test_each_touch_is_one_row_from_its_start_to_its_end():
    scene, mover = crossing()
    watched = Watched(scene)
    for time, z in enumerate([-9, -3, -3.5, -3, -9, -9, -3, -3]):
        mover.position = 0, 0, z
        watched.sync(time)
        watched.frame()
    assert watched.hits() == [("parked", "mover", 1, 3), ("parked", "mover", 6, 7)]


@pytest.mark.parametrize("reaction", ["bounce", "push", "vanish"])
def test_a_hit_within_one_of_many_steps_is_listed_once(reaction):
    scene, mover = crossing()
    scene.subjects[0].static = True
    mover.velocity = 0, 0, 7
    if reaction == "vanish":
        mover.process_collision = lambda *_: scene.remove(mover)
    else:
        mover.reaction = reaction
    watched = Watched(scene)
    for time in range(3):
        watched.sync(time)
        for _ in range(20):
            scene.step(0.05)
            assert not len(scene.check_collisions())
    watched.frame()
    (hit,) = watched.player.listed
    assert (hit.a, hit.b, hit.time, hit.closing_speed) == ("parked", "mover", 1, pytest.approx(7))
    assert [each.name for each in watched.player.go_to(0)] == ["parked", "mover"]


def test_the_programs_filters_hold_in_the_window():
    scene, mover = crossing()
    third = scene.add(BOX, (0, 0, -6), name="third")
    mover.ignore_collision = lambda other: other is not third
    mover.position = 0, 0, -3
    watched = Watched(scene)
    watched.sync(0)
    watched.frame()
    assert watched.hits() == [("mover", "third", 0, 0)]
    assert watched.scene.check_collisions().pairs.tolist() == [[1, 2]]


def test_the_program_is_held_while_paused_or_in_the_past():
    scene, mover = crossing()
    watched = Watched(scene)
    playback, player = watched.bench.playback, watched.player
    for time, z in enumerate([-9, -8, -3]):
        mover.position = 0, 0, z
        watched.sync(time, stops=True)
    watched.frame()
    assert playback.paused and player.row_to_show == 0 and watched.orders == [Order.HOLD]
    playback.step()
    assert watched.orders[1:] == [Order.STEP]

    playback.scrub_to(0.2)
    playback.step()
    assert player.time == 1 and watched.scene.positions[1, 2] == -8
    playback.toggle_pause()
    playback.advance(0.5)
    watched.frame()
    assert player.time == 1.5 and len(watched.orders) == 2
    playback.advance(0.5)
    watched.frame()
    assert watched.orders[2:] == [Order.GO_ON]

    playback.toggle_pause()
    watched.frame()
    watched.bench.open(Request(count=1))
    assert watched.orders[3:] == [Order.HOLD, Order.PASS_HITS, Order.GO_ON], "another stage lets it go"


def test_a_selected_subject_is_selected_again_when_time_comes_back_to_it():
    scene, mover = crossing()
    watched = Watched(scene)
    watched.sync(0)
    watched.frame()
    watched.bench.selection.select(watched.scene.subjects[1])
    scene.remove(mover)
    watched.sync(1)
    watched.frame()
    assert watched.bench.selection.subject is None
    watched.player.seek(0)
    assert watched.bench.selection.subject.name == "mover"


def test_memory_keeps_to_the_budget_while_subjects_shapes_and_lines_come_and_go(monkeypatch):
    monkeypatch.setattr(live_player, "PAST_BYTES", 300_000)
    scene, _ = crossing()
    watched, held = Watched(scene), []
    for step in range(400):
        if step == 1:  # the first loads the kernels
            tracemalloc.start()
        visitor = scene.add(Gabarites.from_capsules([((0, 0, 0), (0, 0, 1), 1)]))
        watched.lines.draw("path", np.full((50, 3), step), None, None)
        watched.sync(step)
        scene.remove(visitor)
        if step % 10 == 0:
            watched.frame()
        if step in (150, 390):
            gc.collect()
            held.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert held[1] < 1.1 * held[0] < 3 * 300_000
    start, end = watched.player.span
    assert 300 < start < 380 and [each.time for each in watched.player.listed] == list(range(start, end + 1))


def test_a_past_of_short_lines_takes_the_memory_that_is_stated(monkeypatch):
    monkeypatch.setattr(live_player, "PAST_BYTES", 1_000_000)
    watched = Watched(Scene())
    for step in range(600):
        if step == 1:
            tracemalloc.start()
        watched.lines.draw("path", np.full((5, 3), step), None, None)
        watched.sync(step)
        if step % 10 == 0:
            watched.frame()
    gc.collect()
    held, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert 700_000 < held < 1_200_000


def test_a_path_that_changes_among_many_lanes_costs_no_more_than_a_few(monkeypatch):
    monkeypatch.setattr(live_player, "PAST_BYTES", 5_000_000)
    random = np.random.default_rng(0)
    watched, drawn, history = Watched(Scene()), {}, []
    for step in range(-2000, 100):
        name = f"lane {step if step < 0 else random.integers(-2000, 200)}"
        drawn[name] = [(step, 0, 0)] * int(step < 0 or random.random() < 0.7)
        watched.lines.draw(name, drawn[name], None, None)
        if not drawn[name]:
            del drawn[name]
        if step >= 0:
            watched.sync(step)
            watched.frame()
            history.append([points[0][0] for points in drawn.values()])
            assert step == 0 or len(watched.pipe.getvalue()) < 3000
    for step in random.permutation(100):
        watched.player.seek(step)
        assert watched.player.extent()[:, 0].tolist() == history[step]


def test_the_saved_past_is_a_run_with_the_same_hit(tmp_path):
    scene = Scene(ground=True)
    van = scene.add(ModelLoader().load_model_standard("builtin:van.obj"), (0, 0, 30), name='#1, "é"')
    askew = scene.add(Gabarites.from_polygon([(0, 0), (8, 6), (7.4, 6.8), (-0.6, 0.8)], height=2), name="x")
    mover = scene.add(BOX, name="x")
    watched = Watched(scene)
    for step in range(200):
        mover.position = 7, 0, step / 20 - 4.02
        watched.sync(step / 10)
    watched.frame()
    path = tmp_path / "run.csv"
    watched.player.save_past(path, Permit())
    with pytest.raises(WouldReplace):
        watched.player.save_past(path, Permit())

    run = Run.load(path)
    assert run.ids == (van.name, askew.name, "x (2)") and not run.warnings
    assert len(path.read_text("utf-8").splitlines()) == 1 + 2 + 2 + 200
    (live,), (saved,) = watched.player.listed, run.encounters()
    assert live.time - 0.1 < saved.time <= live.time
    assert live.closing_speed == pytest.approx(0.5 * 0.8), "along the normal of the wall"
    assert size_of(run.scene_at(1).subjects[0]) == pytest.approx(size_of(van))
