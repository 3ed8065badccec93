"""Edits of the scene's subjects: moving, adding, copying, deleting and making static. Each can be undone."""

import math
from collections.abc import Sequence

import numpy as np

from gabarites.geometry.gabarites import Gabarites
from gabarites.geometry.transforms import rotated, yaw_rotations
from gabarites.kernels.types import Floats
from gabarites.loading.model import Model, Scenery
from gabarites.motion.tolerances import SKIN
from gabarites.scene.edits import colliding_by_hulls, copy_rigging, drag_towards, set_source
from gabarites.scene.forms import ShapeSource
from gabarites.scene.io.library import is_built_in
from gabarites.scene.subject import SceneSubj, check_static
from gabarites.scene.view import leaders_of, rig_of
from gabarites.workbench.actions.undoing import begin_edit
from gabarites.workbench.bench import Workbench
from gabarites.workbench.dropping import number_namesakes, paints_for
from gabarites.workbench.opening import is_likely_a_place, load_cars
from gabarites.workbench.places.coupling import coupling_of
from gabarites.workbench.places.driving import is_on_floor, pose_on_floor
from gabarites.workbench.stage import Request

OBSTACLE = Gabarites.from_box((4, 1.5, 1.5))
_THINNEST_BOX = 0.01  # metres
_JOINT_STEPS = 32  # of one move of a joint, so that a link does not pass through a wall
_FINEST_JOINT_STEP = 1 / 4096
_ROUNDING = 1e-6  # metres
_PULLING_STRIDE = 0.1  # metres
_MOST_PULLING_STRIDES = 100
_COPY_OFFSET = 2.1  # radii to the side, so that a copy just clears its original


def is_arranged(bench: Workbench) -> bool:
    """Return whether someone has arranged the subjects, here or in a scene file, so their poses matter."""
    return bench.stage.path is not None or bench.saving.layout_is_unsaved


def place(bench: Workbench, subject: SceneSubj, position: Floats, rotation: Floats) -> None:
    """Give a subject this pose, and move those selected with it along. Call `begin_edit` first.

    Other subjects give way at once, unless resolving is off.
    """
    scene = bench.scene
    if scene.table:
        width, depth = scene.table
        limit = np.array([width, np.inf, depth]) / 2
        position = np.clip(position, -limit, limit)
    companions = [each for each in _companions_of(bench, subject) if not isinstance(each.model, Scenery)]
    for companion in companions:
        companion.position = companion.position + (position - subject.position)
    subject.position = position
    subject.rotation = rotation
    _push_others_aside(bench, [subject, *companions])


def drag(bench: Workbench, subject: SceneSubj, position: Floats, rotation: Floats) -> None:
    """Move a subject towards this position in plan, as the mouse does. Call `begin_edit` first.

    A car that stands in scenery follows the floor, and is stopped by walls, kerbs and drops. So are those
    selected with it. Anything else keeps its height, and is given this rotation.
    """
    if not (bench.has_driving_kernels and is_on_floor(subject)):
        x, _, z = position
        place(bench, subject, np.array([x, subject.position[1], z]), rotation)
        return
    start = subject.position
    companions = list(filter(is_on_floor, _companions_of(bench, subject)))
    with colliding_by_hulls(bench.scene, bench.stage.is_exact):
        drag_towards(subject, position)
        for companion in companions:
            drag_towards(companion, companion.position + subject.position - start)
    _push_others_aside(bench, [subject, *companions])


def turn(bench: Workbench, subject: SceneSubj, yaw: float) -> None:
    """Stand a subject upright at this yaw, or if it is on a floor, on its wheels. Call `begin_edit` first."""
    is_standing = bench.has_driving_kernels and is_on_floor(subject)
    pose = pose_on_floor(subject, subject.position, yaw) if is_standing else None
    place(bench, subject, *pose or (subject.position, yaw_rotations(yaw)))


def let_go(bench: Workbench) -> None:
    """End a drag. A trailer that it has brought to a vehicle's hitch couples."""
    controls = bench.playback.controls
    coupling = coupling_of(bench.selection.subject) if controls.dragging else None
    controls.dragging = False
    if coupling and coupling.is_in_reach:
        coupling.couple()
        bench.playback.disturb()


def unhitch(bench: Workbench) -> None:
    """Free the selected subject from its tractor or, if it has none, from its trailers."""
    selected = bench.selection.subject
    assert selected
    begin_edit(bench)
    for trailer in [selected] if selected.tractor else rig_of(selected):
        tractor = trailer.tractor
        if tractor and selected in (trailer, tractor):
            trailer.hitch(None)
            if bench.is_ready:
                _pull_away(bench, tractor, trailer)


def _pull_away(bench: Workbench, tractor: SceneSubj, trailer: SceneSubj) -> None:
    """Move a tractor ahead until it is clear of its trailer, which would else be pushed off sideways."""
    if any(each.static for each in rig_of(tractor)):
        return
    stride = _PULLING_STRIDE * rotated(tractor.rotation, (0, 0, 1))
    is_standing = bench.has_driving_kernels and is_on_floor(tractor)
    for _ in range(_MOST_PULLING_STRIDES):
        if bench.scene.closest(tractor, trailer).clearance > 0:
            return
        if is_standing:
            drag_towards(tractor, tractor.position + stride)
        else:
            tractor.position = tractor.position + stride


def move_joint(bench: Workbench, subject: SceneSubj, name: str, value: float) -> None:
    """Move a joint towards a value, until a static subject is in the way. Call `begin_edit` first."""
    start = subject.joints[name]

    def depth_at(share: float) -> float:
        subject.joints[name] = start + share * (value - start)
        return _depth_in_walls(subject, bench.stage.is_exact) if bench.is_ready else -math.inf

    allowed = depth_at(0)
    reached, step = 0.0, 1 / _JOINT_STEPS
    while reached < 1 and step >= _FINEST_JOINT_STEP:
        if depth_at(min(reached + step, 1)) <= allowed + _ROUNDING:
            reached = min(reached + step, 1)
        else:
            step /= 2
    subject.joints[name] = value if reached == 1 else start + reached * (value - start)
    _push_others_aside(bench, [subject])


def _depth_in_walls(subject: SceneSubj, exact: bool) -> float:
    """Return how deep a subject is in static ones. One that keeps the solver's skin is that far out."""
    contacts = subject.check_collisions(SKIN, exact=exact)
    others = contacts.pairs.sum(axis=1) - subject.index
    is_wall = np.array([subject.scene.subjects[row].static for row in others], bool)
    return float(contacts.depth[is_wall].max(initial=-SKIN))


def _companions_of(bench: Workbench, subject: SceneSubj) -> list[SceneSubj]:
    """Return the other selected subjects, but of a rig only one, since all of it moves with that."""
    leaders = leaders_of(bench.scene)
    by_rig = {leaders[each.index]: each for each in bench.selection.subjects}
    return [each for leader, each in by_rig.items() if leader != leaders[subject.index]]


def _push_others_aside(bench: Workbench, held: Sequence[SceneSubj]) -> None:
    is_coupling = bench.playback.controls.dragging and coupling_of(held[0])  # the tractor must wait for it
    if bench.is_ready and not bench.playback.paused and not is_coupling:
        bench.stage.mover.make_room(held)
    bench.playback.disturb()


def resize_box(bench: Workbench, subject: SceneSubj, size: Floats) -> None:
    """Give a plain box a new size, and keep its underside where it is. Call `begin_edit` first."""
    size = np.maximum(size, _THINNEST_BOX)
    growth = size[1] - subject.gabarites_on_load.box.size[1]
    subject.position = subject.position + (0, growth / 2, 0)
    set_source(subject, Gabarites.from_box(size))
    bench.playback.disturb()


def add(bench: Workbench, sources: Sequence[ShapeSource], position: Floats) -> None:
    """Stand a subject of each shape at this position, and select the last. A bare box is static."""
    begin_edit(bench)
    scene = bench.scene
    for source in sources:
        if isinstance(source, Gabarites):
            added = scene.add(source, position + (0, source.box.size[1] / 2, 0), static=True, name="box")
        else:
            paint = paints_for(1, np.random.default_rng(len(scene)))[0] if is_built_in(source) else None
            added = scene.add(source, position, name=source.name, paint=paint)
            if bench.has_driving_kernels and (pose := pose_on_floor(added, position, 0)):
                added.position, added.rotation = pose
        bench.selection.select(added)
    number_namesakes(scene.subjects)


def add_files(bench: Workbench, request: Request, position: Floats) -> None:
    """Load the models of a request in a task, and then add them at this position."""

    def add_cars(cars: list[Model]) -> None:
        if is_likely_a_place(cars):
            bench.offer_as_place(cars[0])
            return
        add(bench, cars, position)
        bench.stage.cars += cars

    names = ", ".join(path.name for path in request.files[:3])
    bench.tasks.submit(f"Loading {names}", lambda: load_cars(request, bench.library, bench.notices), add_cars)


def duplicate(bench: Workbench) -> None:
    """Put a copy beside each selected subject, and select the copies."""
    begin_edit(bench)
    copies = []
    for subject in bench.selection.subjects:
        gabarites = subject.gabarites_on_load
        sideways = rotated(subject.rotation, (_COPY_OFFSET * gabarites.axis.radius, 0, 0)) * (1, 0, 1)
        copy = bench.scene.add(
            subject.model or gabarites,
            subject.position + sideways,
            rotation=subject.rotation,
            static=subject.static,
            name=subject.model.name if subject.model else subject.name,
            paint=subject.paint,
        )
        copies.append(copy)
    copy_rigging(dict(zip(bench.selection.subjects, copies)))
    number_namesakes(bench.scene.subjects)
    bench.selection.select(copies[-1], None, copies)


def delete(bench: Workbench) -> None:
    """Remove the selected subjects."""
    begin_edit(bench)
    for subject in bench.selection.subjects:
        bench.scene.remove(subject)


def toggle_static(bench: Workbench) -> None:
    """Make the selected subjects static, or free them if the last one is static."""
    subjects = bench.selection.subjects
    static = not subjects[-1].static
    for subject in subjects:
        check_static(subject.model, static)
    begin_edit(bench)
    for subject in subjects:
        subject.static = static
