import numpy as np
import pytest

from fitting.meshes import block, car
from gabarites import Box, Capsule, Gabarites, Scene
from gabarites.fitting.fit import SHAPES, fit_gabarites
from gabarites.fitting.snags import snag_of
from gabarites.geometry.pieces import core_of

SPEED = 8.0
# Its wheels and its mirrors stand proud of its body, so a collider that is only true catches.
CAR = car(*(block((0.2, 0.12, 0.1), (x, 0.84, 0.7)) for x in (-0.95, 0.95)))


def box(centre, size):
    return Box(np.array(centre, float), np.eye(3), np.array(size, float))


def with_a_slab(proud):
    """A body with a slab through it, from 0.45 to 0.95 in Z."""
    return Gabarites.from_pieces(
        [box((0, 0.7, 0), (1.8, 1, 4.5)), box((0, 0.7, 0.7), (1.8 + 2 * proud, 0.6, 0.5))]
    )


def speed_kept_in_rapier(shape, ahead, yaw):
    """The share of its speed that a copy keeps, which starts 2 cm to the side and drifts in."""
    rapier = pytest.importorskip("rapier3d")
    scene = Scene()
    scene.add(shape)
    copy = scene.add(shape, (9, 0, ahead), yaw=yaw)
    while (gap := scene.closest(0, 1).clearance) > 0.021:
        copy.position = copy.position - (gap - 0.02, 0, 0)

    def collider(piece):
        corners, radius = core_of(piece)
        if isinstance(piece, Capsule):
            return rapier.Collider.capsule_from_endpoints(*map(tuple, corners), radius)
        return rapier.Collider.convex_hull(np.array(corners, np.float32))

    world = rapier.PhysicsWorld(gravity=(0, 0, 0))
    still = rapier.RigidBody.dynamic()
    moving = rapier.RigidBody.dynamic().translation(tuple(copy.position)).rotation((0, np.radians(yaw), 0))
    handles = []
    for body in (still, moving.linvel((-0.5, 0, SPEED))):
        level = body.enabled_translations((True, False, True)).enabled_rotations((False, True, False))
        handles.append(world.add_body(level, [collider(piece).friction(0) for piece in shape.pieces]))
    for _ in range(70):
        world.step()
    slow, fast = (tuple(world.rigid_bodies[handle].linvel)[2] for handle in handles)
    return (fast - slow) / SPEED


def share_in_rapier(shape):
    starts = np.linspace(-0.7, 0.2, 21) * shape.box.size[2]
    return np.mean([speed_kept_in_rapier(shape, z, yaw) < 0.8 for z in starts for yaw in (0, -1, -2, -3)])


COLLIDERS = {
    "a slab set in": with_a_slab(-0.03),
    "a flush slab": with_a_slab(0),
    "a slab 2 cm proud": with_a_slab(0.02),
    "mirrors": with_a_slab(0.1),
    "a cut across": Gabarites.from_pieces(box((0, 0.7, z), (1.8, 1, 2.25)) for z in (-1.125, 1.125)),
    "two long capsules": Gabarites.from_capsules([((x, 0.6, -1.7), (x, 0.6, 1.7), 0.5) for x in (-0.4, 0.4)]),
    "a row of balls": Gabarites.from_capsules([((0, 1, z), (0, 1, z), 0.8) for z in (-1.5, 0, 1.5)]),
}


@pytest.mark.parametrize("name", COLLIDERS)
def test_the_share_is_that_of_rapier(name):
    ours, theirs = snag_of(COLLIDERS[name]).share, share_in_rapier(COLLIDERS[name])
    assert ours == pytest.approx(theirs, abs=0.15)
    assert (ours == 0) == (theirs == 0)


def test_the_edge_that_catches_is_the_slabs_and_not_the_nose():
    snag = snag_of(with_a_slab(0.02))
    assert snag.piece == 1
    np.testing.assert_allclose(np.abs(snag.edge[:, 0]), 0.92)
    np.testing.assert_allclose(np.sort(snag.edge[:, 1]), (0.4, 1))
    assert snag.edge[0, 2] == snag.edge[1, 2] == pytest.approx(0.45)


def test_one_piece_never_catches():
    assert snag_of(Gabarites.from_box((2, 1, 4))) == (0, None, None)


@pytest.mark.parametrize("shapes", SHAPES)
def test_a_snug_fit_slides_in_rapier(shapes):
    fitted = fit_gabarites(*CAR, "snug", 6, shapes)
    assert len(fitted.pieces) > 3
    assert snag_of(fitted).share == 0
    assert share_in_rapier(fitted) <= 0.025
