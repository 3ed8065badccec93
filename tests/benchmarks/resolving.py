"""Pulling a crowd apart, beside Rapier."""

import math
from statistics import median

import numpy as np
import rapier3d as rapier

import stage
from benchmarks.timing import milliseconds, on_threads, print_table, seconds
from gabarites import Scene

# Rapier stalls near 1 mm of overlap, so it is timed to this; ours must leave none.
GOOD_ENOUGH = 2e-3
MOST_SECONDS = 2.0


def rapier_world(scene: Scene) -> tuple[rapier.PhysicsWorld, list[rapier.RigidBodyHandle]]:
    """Frictionless cars that slide and yaw between four walls, with stiff contacts and no coasting.

    These were the fastest of the settings tried; with its defaults it is many times slower.
    """
    world, handles = rapier.PhysicsWorld(gravity=(0, 0, 0)), []
    world.set_num_threads(1)
    settings = world.integration_parameters
    settings.normalized_allowed_linear_error = 5e-4
    settings.normalized_max_corrective_velocity = 300
    settings.contact_softness = settings.static_contact_softness = rapier.SpringCoefficients(1000, 5.0)
    settings.contact_recycling = False
    for subject in scene.subjects:
        body = rapier.RigidBody.dynamic().translation(tuple(subject.position))
        body = body.rotation((0, math.radians(subject.yaw), 0)).linear_damping(200).angular_damping(200)
        body = body.enabled_translations((True, False, True)).enabled_rotations((False, True, False))
        colliders = [
            rapier.Collider.capsule_from_endpoints(tuple(a), tuple(b), radius).friction(0)
            for a, b, radius in subject.gabarites_on_load.capsules
        ]
        handles.append(world.add_body(body.can_sleep(False), colliders))
    for outward in np.array([(1, 0, 0), (-1, 0, 0), (0, 0, 1), (0, 0, -1)], float):
        wall = rapier.Collider.halfspace(tuple(-outward)).friction(0)
        world.add_collider(wall.translation(tuple(outward * scene.table[0] / 2)))
    return world, handles


def resolve_in_rapier(scene: Scene) -> tuple[float, float]:
    """Gives the seconds in its steps, and the overlap left. Reading and judging its poses is not timed."""
    (world, handles), spent, depth = rapier_world(scene), 0.0, math.inf
    while depth > GOOD_ENOUGH and spent < MOST_SECONDS:
        spent += seconds(world.step)
        bodies = [world.rigid_bodies[handle] for handle in handles]
        turns = [body.rotation for body in bodies]
        scene.set_poses([tuple(body.translation) for body in bodies], [(q.i, q.j, q.k, q.w) for q in turns])
        depth = scene.check_collisions().depth.max(initial=0)
    return spent, depth


def _mean_move(scene: Scene, start: Scene) -> float:
    return float(np.linalg.norm(scene.positions - start.positions, axis=1).mean())


def run(count: int = 1_000) -> None:
    rows = []
    with on_threads(1):
        stage.crowd(10, 0.5).resolve()  # loads the kernels
        for cover, capsules in ((0.3, 1), (0.5, 1), (0.65, 1), (0.5, 8)):
            trials = []
            for seed in range(3):
                start, ours, theirs = (stage.crowd(count, cover, capsules, seed) for _ in range(3))
                spent = seconds(ours.resolve)
                if len(ours.check_collisions()):
                    raise AssertionError("resolve left a collision")
                trials.append(
                    (spent, _mean_move(ours, start), *resolve_in_rapier(theirs), _mean_move(theirs, start))
                )
            spent, move, peer_spent, peer_depth, peer_move = map(median, zip(*trials))
            peer = (
                milliseconds(peer_spent, spent) if peer_depth <= GOOD_ENOUGH else f"not in {MOST_SECONDS:g} s"
            )
            rows.append(
                [f"{cover:.0%}", capsules, milliseconds(spent), f"{move:.2f}", peer, f"{peer_move:.2f}"]
            )
    heads = "cover", "capsules", "ours, ms", "mean move, m", "Rapier, ms", "mean move, m"
    print_table(f"Pulling {count:,} cars apart on one thread; medians of three scenes", heads, rows)
