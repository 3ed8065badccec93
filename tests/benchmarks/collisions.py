"""A frame, from poses in numpy to contacts in numpy, beside MuJoCo and FCL."""

import os
import tracemalloc
from collections.abc import Callable, Sequence

import fcl
import mujoco
import numpy as np
from scipy.spatial.transform import Rotation

import stage
from benchmarks.timing import interleaved, milliseconds, on_threads, print_table
from gabarites import Gabarites, ModelLoader, Scene
from gabarites.kernels.types import Floats, Ints

CORES = os.cpu_count() or 1
LAYOUTS = ("plane", stage.on_plane), ("space", stage.in_space)

Poses = tuple[Floats, Floats]
# Gives the two cars and the depth of each contact. A peer reports one for each pair of capsules.
Frame = Callable[[], tuple[Ints, Floats]]


def our_frame(scene: Scene) -> Frame:
    poses = scene.positions, scene.rotations

    def frame() -> tuple[Ints, Floats]:
        scene.set_poses(*poses)
        contacts = scene.check_collisions()
        return contacts.pairs, contacts.depth

    return frame


def mujoco_frame(shape: Gabarites, poses: Poses) -> Frame:
    """Free bodies. Only kinematics and collision are run: no constraints are built."""
    count, spec = len(poses[0]), mujoco.MjSpec()
    spec.memory = 2**26 + 100_000 * count
    for position in poses[0]:
        body = spec.worldbody.add_body(pos=position)
        body.add_freejoint()
        for a, b, radius in shape.capsules:
            body.add_geom(type=mujoco.mjtGeom.mjGEOM_CAPSULE, fromto=[*a, *b], size=[radius, 0, 0])
        for center, axes, size in shape.boxes:
            turn = Rotation.from_matrix(axes.T).as_quat(scalar_first=True)
            body.add_geom(type=mujoco.mjtGeom.mjGEOM_BOX, pos=center, quat=turn, size=size / 2)
    model = spec.compile()
    model.opt.disableflags |= int(mujoco.mjtDisableBit.mjDSBL_MIDPHASE)  # faster for so few capsules a body
    data, wanted = mujoco.MjData(model), np.hstack([poses[0], np.roll(poses[1], 1, axis=1)]).ravel()

    def frame() -> tuple[Ints, Floats]:
        data.qpos[:] = wanted
        mujoco.mj_kinematics(model, data)
        mujoco.mj_collision(model, data)
        contact = data.contact
        geoms, distances, *_ = (
            contact.geom.copy(),
            contact.dist,
            contact.frame[:, :3].copy(),
            contact.pos.copy(),
        )
        return geoms // len(shape.pieces), -distances

    return frame


def fcl_frame(shape: Gabarites, poses: Poses) -> Frame:
    """Single capsules in its dynamic box tree.

    Its capsule distance is in closed form and signed, where its `collide` would iterate to a rough depth.
    """
    ((a, b, radius),) = shape.capsules
    solids = [fcl.Capsule(radius, float(np.linalg.norm(b - a))) for _ in poses[0]]
    objects = [fcl.CollisionObject(solid) for solid in solids]
    centres, turns = poses[0] + Rotation.from_quat(poses[1]).apply((a + b) / 2), np.roll(poses[1], 1, axis=1)
    # Its callback is given copies of the objects, which only their places identify.
    rows = {centre.tobytes(): row for row, centre in enumerate(centres)}
    manager, request = fcl.DynamicAABBTreeCollisionManager(), fcl.DistanceRequest(enable_nearest_points=True)

    def place() -> None:
        for each, centre, turn in zip(objects, centres, turns):
            each.setTransform(fcl.Transform(turn, centre))

    def measure(first: fcl.CollisionObject, second: fcl.CollisionObject, found: list) -> bool:
        result = fcl.DistanceResult()
        fcl.distance(first, second, request, result)
        if result.min_distance <= 0:
            found.append(
                [*(rows[each.getTranslation().tobytes()] for each in (first, second)), result.min_distance]
            )
        return False

    def frame() -> tuple[Ints, Floats]:
        found: list[list[float]] = []
        place()
        manager.update()
        manager.collide(found, measure)
        table = np.reshape(found, (-1, 3))
        return table[:, :2].astype(np.int64), -table[:, 2]

    place()
    manager.registerObjects(objects)
    manager.setup()
    return frame


def _deepest(frame: Frame) -> dict[tuple[int, int], float]:
    pairs, depths = frame()
    order = depths.argsort()
    return dict(zip(map(tuple, np.sort(pairs[order], axis=1).tolist()), depths[order].tolist()))


def _check_equal(frames: dict[str, Frame]) -> int:
    ours = _deepest(frames["ours"])
    for name, frame in frames.items():
        theirs = _deepest(frame)
        if theirs.keys() != ours.keys() or any(abs(theirs[pair] - ours[pair]) > 1e-6 for pair in ours):
            raise AssertionError(f"{name} finds other contacts")
    return len(ours)


def _threaded(frame: Frame) -> Frame:
    def on_all_cores() -> tuple[Ints, Floats]:
        with on_threads(CORES):
            return frame()

    return on_all_cores


def against_peers(counts: Sequence[int]) -> None:
    rows = []
    for name, layout in LAYOUTS:
        for capsules in (1, 8):
            for count in counts:
                shape, poses = stage.car(capsules), layout(count)
                frames = {"ours": our_frame(stage.scene_of(shape, poses))}
                frames["threads"] = _threaded(frames["ours"])
                if count <= 1_000:  # beyond this, building its model takes too long
                    frames["MuJoCo"] = mujoco_frame(shape, poses)
                if capsules == 1 and count <= 10_000:
                    frames["FCL"] = fcl_frame(shape, poses)
                contacts, times = _check_equal(frames), interleaved(frames)
                ours = times["ours"]
                peers = [
                    milliseconds(times[peer], ours) if peer in times else "-" for peer in ("MuJoCo", "FCL")
                ]
                rows.append(
                    [name, capsules, count, contacts, *map(milliseconds, (ours, times["threads"])), *peers]
                )
    heads = "scene", "capsules", "cars", "contacts", "ours", f"{CORES} threads", "MuJoCo", "FCL"
    print_table("A frame of collisions, in ms; one thread unless said", heads, rows)


def mixed_pieces(count: int) -> None:
    """MuJoCo's depths for a box are its own estimates, so only the pairs must agree."""
    rows, loader = [], ModelLoader(fit="snug", shapes="mixed", pieces=8)
    for car in ("sedan", "pickup"):
        shape = loader.load_model_standard(f"builtin:{car}.obj").gabarites
        for name, layout in LAYOUTS:
            poses = layout(count)
            frames = {"ours": our_frame(stage.scene_of(shape, poses)), "MuJoCo": mujoco_frame(shape, poses)}
            ours, theirs = map(_deepest, frames.values())
            if ours.keys() != theirs.keys():
                raise AssertionError("MuJoCo finds other pairs")
            times = interleaved(frames)
            pieces = f"{len(shape.boxes)} boxes, {len(shape.capsules)} capsules"
            rows.append(
                [
                    name,
                    pieces,
                    len(ours),
                    milliseconds(times["ours"]),
                    milliseconds(times["MuJoCo"], times["ours"]),
                ]
            )
    print_table(
        f"{count:,} cars of mixed pieces, in ms", ("scene", "pieces", "contacts", "ours", "MuJoCo"), rows
    )


def growth(fewer: int, more: int) -> None:
    """The two sizes take turns, since the machine's speed drifts between the rows of the table above."""
    rows = []
    for name, layout in LAYOUTS:
        for capsules in (1, 8):
            scenes = {"fewer": layout(fewer), "more": layout(more)}
            frames = {
                size: our_frame(stage.scene_of(stage.car(capsules), poses)) for size, poses in scenes.items()
            }
            times = interleaved(frames, budget=1.0)
            rows.append(
                [name, capsules, milliseconds(times["fewer"]), milliseconds(times["more"], times["fewer"])]
            )
    print_table("Growth, in ms", ("scene", "capsules", f"{fewer:,} cars", f"{more:,} cars"), rows)


def hard_scenes(count: int) -> None:
    scenes = {"plain": stage.crowd(count, 0.3), **stage.hard_scenes(count)}
    times, rows = interleaved({name: our_frame(scene) for name, scene in scenes.items()}), []
    for name, scene in scenes.items():
        contacts = len(scene.check_collisions())
        rows.append(
            [name, contacts, milliseconds(times[name], times["plain"]), f"{times[name] / contacts * 1e9:.0f}"]
        )
    print_table(f"Hard scenes of {count:,}", ("scene", "contacts", "ms", "ns a contact"), rows)


def memory(count: int) -> None:
    rows = []
    for capsules in (1, 8):
        tracemalloc.start()  # sees numpy's arrays, numba's and the handles
        scene = stage.crowd(count, 0.3, capsules)
        held = tracemalloc.get_traced_memory()[0]
        tracemalloc.reset_peak()
        scene.check_collisions()
        rows.append([capsules, held // count, tracemalloc.get_traced_memory()[1] // count])
        tracemalloc.stop()
    print_table(f"Bytes a car, of {count:,}", ("capsules", "held", "at the peak of a frame"), rows)


def run(counts: Sequence[int] = (100, 1_000, 10_000, 100_000)) -> None:
    with on_threads(1):
        against_peers(counts)
        mixed_pieces(min(counts[-1], 1_000))
        growth(counts[-1] // 10, counts[-1])
        hard_scenes(min(counts[-1], 1_000))
        memory(counts[-1])
