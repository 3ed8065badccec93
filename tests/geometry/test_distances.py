import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import oracles
from gabarites import Gabarites, circle_hits_rectangle, segment_distance
from gabarites.geometry import transforms
from oracles import capsule_rows


def awkward_segments(kind, random):
    a, u, v, offset = random.normal(size=(4, 3)) * 2
    s, t = random.uniform(-1.5, 1.5, 2)
    tiny = v * 10 ** random.uniform(-16, -3)
    start, run = {
        "skew": (offset, v),
        "parallel": (offset, u * t),
        "collinear": (u * s, u * t),
        "crossing": (u * abs(s) / 1.5 - v * 0.3, v),
        "coincident": (0 * u, u),
        "reversed": (u, -u),
        "near-parallel": (offset, u * t + tiny),
        "near-collinear": (u * s - tiny / 2, u * t + tiny),
        "a point": (offset, 0 * v),
        "two points": (offset, 0 * v),
        "T-shaped miss": (u / 2 + np.cross(u, v) * 0.01, np.cross(u, v)),
    }[kind]
    return a, a + u * (kind != "two points"), a + start, a + start + run


@pytest.mark.parametrize(
    "kind",
    [
        *("skew", "parallel", "collinear", "crossing", "coincident", "reversed", "near-parallel"),
        *("near-collinear", "a point", "two points", "T-shaped miss"),
    ],
)
def test_segment_distance_is_the_least_there_is(kind):
    random = np.random.default_rng(1)
    cases = np.array([awkward_segments(kind, random) for _ in range(200)])
    a0, a1, b0, b1 = np.concatenate([cases, cases[:, [2, 3, 0, 1]]]).swapaxes(0, 1)
    distance, first, second = map(np.array, zip(*map(segment_distance, a0, a1, b0, b1)))
    assert distance == pytest.approx(oracles.segment_distances(a0, a1, b0, b1), abs=1e-10)
    assert np.linalg.norm(first - second, axis=1) == pytest.approx(distance, abs=1e-12)
    assert oracles.to_segment(first, a0, a1).max() < 1e-12
    assert oracles.to_segment(second, b0, b1).max() < 1e-12


@pytest.mark.parametrize(
    ("center", "hits"),
    [((170, 200), True), ((169, 200), False), ((180, 80), True), ((178, 78), False), ((300, 200), True)],
)
def test_circle_against_square(center, hits):
    assert circle_hits_rectangle(center, 30, (200, 100), (400, 300)) is hits


def test_a_circle_on_the_very_edge_hits():
    for low, high in np.sort(np.random.default_rng(0).uniform(-9, 9, (200, 2))):
        assert circle_hits_rectangle((low, high), 0, (low, low), (high, high))
        assert not circle_hits_rectangle((np.nextafter(low, -10), high), 0, (low, low), (high, high))


@pytest.mark.parametrize("count", [0, 1, 2, 3, 8])
def test_the_axis_and_the_box_hold_the_whole_shape(count):
    random = np.random.default_rng(count)
    for _ in range(40):
        shape = oracles.random_capsules(random, count) if count else oracles.random_box(random)
        centres = capsule_rows(shape)[:, :6].reshape(-1, 3) if count else oracles.corners(shape.box)
        radii = capsule_rows(shape)[:, 6].repeat(2) if count else np.zeros(8)
        a, b, radius = shape.axis
        assert (oracles.to_segment(centres, a, b) + radii).max() == pytest.approx(radius, abs=1e-5)
        assert (oracles.to_segment(centres, a, b) + radii).max() <= radius + 1e-12
        extents = np.abs((centres - shape.box.center) @ shape.box.axes.T) + radii[:, None]
        assert extents.max(axis=0) == pytest.approx(shape.box.size / 2)


def test_gabarites_do_not_follow_the_arrays_they_were_made_from():
    size = np.ones(3)
    shape = Gabarites.from_box(size)
    size *= 2
    assert shape.box.size.tolist() == [1, 1, 1]


def test_rotations_agree_with_scipy():
    half_turns = Rotation.from_rotvec(np.pi * np.array([*np.eye(3), (0.6, 0.8, 0), (0, -0.6, 0.8)]))
    point = np.array([1, 2, 3])
    for turn in (*Rotation.random(100, random_state=0), *half_turns):
        quaternion = turn.as_quat()
        assert transforms.rotation_matrix(quaternion) == pytest.approx(turn.as_matrix())
        assert abs(transforms.rotation_of(turn.as_matrix()) @ quaternion) == pytest.approx(1, abs=1e-12)
        assert transforms.rotated(quaternion, point) == pytest.approx(turn.apply(point))
        moved = transforms.pose_matrix((4, 5, 6), quaternion) @ (1, 2, 3, 1)
        assert moved == pytest.approx([*(turn.apply(point) + (4, 5, 6)), 1])


@pytest.mark.parametrize("degrees", [0, 30, 90, -135, 179])
def test_yaw_turns_about_y(degrees):
    rotation = transforms.yaw_rotations(degrees)
    assert rotation == pytest.approx(Rotation.from_euler("y", degrees, degrees=True).as_quat())
    assert transforms.yaw_of(rotation) == pytest.approx(degrees)


def test_camera_matrices_are_opengl_s():
    view = transforms.look_at((5, 0, 0), (0, 0, 0), (0, 1, 0))
    assert view @ (0, 1, -2, 1) == pytest.approx([2, 1, -5, 1])
    for corner, expected in (((2, 1, -1, 1), [1, 1, -1]), ((-20, 10, -10, 1), [-1, 1, 1])):
        clip = transforms.perspective(90, 2, 1, 10) @ corner
        assert clip[:3] / clip[3] == pytest.approx(expected)
    assert transforms.orthographic(4, 2, 1, 9) @ (4, -2, -9, 1) == pytest.approx([1, -1, 1, 1])
