"""Small jointed vehicles and trailers, as URDF files, for the tests and benchmarks of rigs."""

import itertools
import tempfile
from functools import cache
from pathlib import Path

import numpy as np

import stage
from gabarites import ModelLoader
from gabarites.geometry.transforms import rotated

WHEELBASE, AHEAD, REACH = (
    3.6,
    0.5,
    7.5,
)  # the hitch is AHEAD of the rear axle, and REACH ahead of the trailer's
HEIGHT = 1.1  # of the hitch
LIMIT = 70  # degrees, of the hinge in the lorry's file

_FOLDER = tempfile.TemporaryDirectory()


def link(name, shape, xyz="0 0 0", rpy="0 0 0", collides=True):
    body = f'<origin xyz="{xyz}" rpy="{rpy}"/><geometry>{shape}</geometry>'
    collision = f"<collision>{body}</collision>" if collides else ""
    return f'<link name="{name}"><visual>{body}</visual>{collision}</link>'


def box(name, size, xyz, collides=True):
    return link(name, f'<box size="{size}"/>', xyz, collides=collides)


def joint(name, parent, child, xyz, axis, kind="continuous", limits=None):
    limit = f'<limit lower="{limits[0]}" upper="{limits[1]}" effort="1" velocity="1"/>' if limits else ""
    return (
        f'<joint name="{name}" type="{kind}"><parent link="{parent}"/><child link="{child}"/>'
        f'<origin xyz="{xyz}"/><axis xyz="{axis}"/>{limit}</joint>'
    )


def axle(parent, x, height=0.5):
    tyre = '<cylinder radius="0.5" length="0.3"/>'
    names = {f"{parent}_wheel_{x:.0f}_{side}": y for side, y in (("left", 1.05), ("right", -1.05))}
    return "".join(
        link(name, tyre, rpy="1.5708 0 0") + joint(name, parent, name, f"{x} {y} {height}", "0 1 0")
        for name, y in names.items()
    )


_TRACTOR = box("tractor", "6 1.7 0.6", "2 0 0.8") + axle("tractor", 0) + axle("tractor", WHEELBASE)
_SWING = np.radians([-LIMIT, LIMIT]).tolist()
_TEXTS = {
    "tractor": _TRACTOR,
    "trailer": box("trailer", "11 2.5 2.6", "-4.5 0 2.5") + axle("trailer", -REACH),
    "lorry": _TRACTOR
    + box("trailer", "11 2.5 2.6", f"-4.5 0 {2.5 - HEIGHT}")
    + axle("trailer", -REACH, 0.5 - HEIGHT)
    + joint("hitch", "tractor", "trailer", f"{AHEAD} 0 {HEIGHT}", "0 0 1", "revolute", _SWING),
    # A door on the left, a fork in front with a tip that swivels, and a flag that has no collider.
    "van": box("body", "4.5 1.8 1.2", "0 0 0.9")
    + axle("body", -1.4)
    + axle("body", 1.4)
    + box("door", "1.1 0.04 0.9", "-0.55 -0.02 0")
    + joint("left door", "body", "door", "0.8 0.9 1", "0 0 -1", "revolute", (0, 1.5))
    + box("fork", "1 0.6 0.1", "0.5 0 0")
    + joint("fork", "body", "fork", "2.25 0 0.5", "0 0 1", "prismatic", (0, 2))
    + box("tip", "0.5 0.1 0.1", "0.25 0 0")
    + joint("tip", "fork", "tip", "1 0 0", "0 0 1", "revolute", (-1.5, 1.5))
    + box("flag", "0.1 0.1 0.5", "0 0 0.25", collides=False)
    + joint("flag", "body", "flag", "-2 0 3", "0 1 0", "revolute", (-1, 1)),
}


def written(name, folder):
    path = Path(folder, f"{name}.urdf")
    path.write_text(f'<robot name="{name}">{_TEXTS[name]}</robot>')
    return path


@cache
def model(name):
    return ModelLoader(forward="x").load_model_standard(written(name, _FOLDER.name))


def fifth_wheel():
    return np.array([0, HEIGHT, model("tractor").wheels[-1].center[2] + AHEAD])


def kingpin():
    return np.array([0, HEIGHT, model("trailer").wheels[-1].center[2] + REACH])


def tail():
    """Where a second trailer is hitched to the first, far enough back for the two to clear each other."""
    return np.array([0, HEIGHT, -7.0])


def coupled(scene, position=(0, 0, 0), yaw=0, trailers=1):
    """A tractor, and its trailers in line behind it."""
    rig = [scene.add(model("tractor"), position, yaw)]
    for number in range(trailers):
        rig.append(scene.add(model("trailer"), position, yaw))
        rig[-1].hitch(rig[-2], at=tail() if number else fifth_wheel(), kingpin=kingpin())
    return rig


def in_world(subject, point):
    return subject.position + rotated(subject.rotation, point)


def rig_of(scene, kind, position=(0, 0, 0), yaw=0):
    """The subjects of a tractor with one trailer, in two files or in one, or with two trailers."""
    if kind == "jointed":
        return [scene.add(model("lorry"), position, yaw)]
    return coupled(scene, position, yaw, trailers=2 if kind == "double" else 1)


def drive(rig, speed, steering, metres, dt=1 / 30):
    rig[0].drive(speed, steering)
    return [rig[0].scene.step(dt) for _ in range(round(metres / abs(speed) / dt))]


def room(height_at, half=35, tiles=28):
    floor = stage.sheet((-half, 0, -half), (2 * half, 0, 0), (0, 0, 2 * half), (tiles, tiles))
    floor[..., 1] = height_at(floor[..., 0], floor[..., 2])
    corners = half * np.array([(-1, -1), (1, -1), (1, 1), (-1, 1), (-1, -1)])
    sides = [
        stage.sheet((x, -9, z), (u - x, 0, v - z), (0, 24, 0))
        for (x, z), (u, v) in itertools.pairwise(corners)
    ]
    return stage.scenery(np.vstack([floor, *sides]))


def ramp(x, z):
    return 0.12 * np.clip(z - 5, 0, 15)
