"""Chooses which of a description's joints move links. Those of wheels, steering and suspension do not."""

import re
from collections.abc import Sequence
from itertools import compress

import numpy as np

from gabarites.errors import GabaritesError
from gabarites.formats.reading import SourceFile
from gabarites.geometry.arrays import bounds_of, rows_by_label
from gabarites.kernels.types import Floats
from gabarites.loading.draw_jobs import DrawnMesh
from gabarites.loading.links.linkage import Tree, links_of_wheels
from gabarites.loading.stance.standing import Stance
from gabarites.vehicle.joints import HINGE, MOST_JOINTS, SLIDE, Joint

_NAMED_AS_GEAR = re.compile(
    r"(?i)wheel(?!_?(chair|loader|ed))|cast[eo]r|t[iy]re|sprocket|idler"
    r"|steer|suspension|shock|wishbone|tie_?rod|knuckle"
)
_SMALL = 0.5  # of the model's longest side: what is larger is no running gear, whatever it is called
_SPECK = 0.001  # and what is smaller only marks a place, such as the tip of a bucket

# These are shares of a wheel's radius.
_CENTRED = 0.25  # how far a wheel's middle may lie from its axle, and its height from its diameter
_HIGHEST_HUB = 1.7  # above the ground
_AXLE_REACH = 2.5  # how far from the hubs, as seen from the side, the parts of an axle or a bogie reach


def described_tree(source: SourceFile, stance: Stance, mesh: DrawnMesh, has_all_shapes: bool) -> Tree:
    """Return the joints of a description that move links of their own.

    `has_all_shapes` says that its collision shapes count too, as they do unless only some parts are loaded.
    """
    scale = stance.metres_per_unit
    joints = []
    for each in source.joints:
        kind, unit = (SLIDE, scale) if each.kind == SLIDE else (HINGE, 1.0)
        low, high = each.limits
        place = stance.to_standing(each.origin), stance.axes @ each.axis
        joints.append(
            Joint(each.name, kind, *place, (low * unit, high * unit), each.value * unit, each.parent)
        )
    face_links = source.mesh.face_links
    assert face_links is not None
    shapes = [shape.link for shape in source.collision_shapes if has_all_shapes]
    is_listed = _moving(source, joints, stance, mesh, shapes)
    if sum(is_listed) > MOST_JOINTS:
        raise GabaritesError(
            f"{source.path}: it has {sum(is_listed):,} joints, and the limit is {MOST_JOINTS}"
        )

    links = [0]
    listed: list[Joint] = []
    names = [source.root_link or source.path.stem]
    for joint, given, moves in zip(joints, source.joints, is_listed):
        if moves:
            listed.append(joint._replace(parent=links[joint.parent]))
            names.append(given.link)
        links.append(len(listed) if moves else links[joint.parent])
    warnings = tuple(
        f"the ball joint {each.name!r} is taken as an upright hinge"
        for each in compress(source.joints, is_listed)
        if each.kind == "ball"
    )
    return Tree(tuple(listed), tuple(names), np.array(links, np.int32)[face_links], tuple(links), warnings)


def _moving(
    source: SourceFile, joints: Sequence[Joint], stance: Stance, mesh: DrawnMesh, shapes: Sequence[int]
) -> list[bool]:
    """Mark the joints that move some of the model but not all of it, and are no running gear."""
    face_links = source.mesh.face_links
    assert face_links is not None
    count = len(joints) + 1
    points = stance.to_standing(source.mesh.vertices)
    vertex_links = np.zeros(len(points), np.int32)
    vertex_links[source.mesh.faces] = face_links[:, None]
    own = [points[rows] for rows in rows_by_label(vertex_links, count)]
    contents = np.bincount(np.concatenate([vertex_links, np.array(shapes, np.int32)]), minlength=count)
    longest = np.ptp(points, axis=0).max()

    # Each link gathers what is mounted on it, from the leaves up. Of that, the corners of the box will do.
    corners = [_box_corners(each) for each in own]
    hubs: list[list[Floats]] = [[] for _ in range(count)]  # rows of a centre and a radius
    for wheel, link in zip(mesh.wheels, links_of_wheels(mesh, face_links)):
        hubs[link].append(np.append(wheel.center, wheel.radius))
    is_gear = [False] * count
    is_wheel = [False] * count
    for link in range(count - 1, 0, -1):
        joint = joints[link - 1]
        radius = _wheel_radius(joint, own[link])
        radius = radius if radius > _SPECK * longest else 0.0
        is_wheel[link] = radius > 0
        if radius and not hubs[link]:
            hubs[link].append(np.append(corners[link].mean(axis=0), radius))
        if hubs[link]:
            is_gear[link] = is_wheel[link] or not _carries_a_body(corners[link], np.array(hubs[link]))
        elif _NAMED_AS_GEAR.search(f"{joint.name} {source.joints[link - 1].link}".replace("/", " ")):
            is_gear[link] = not len(corners[link]) or np.ptp(corners[link], axis=0).max() < _SMALL * longest
        corners[joint.parent] = _box_corners(np.vstack([corners[joint.parent], corners[link]]))
        hubs[joint.parent] += hubs[link]
        contents[joint.parent] += contents[link]
    for link, joint in enumerate(joints, 1):  # the rollers of a wheel are part of it
        is_wheel[link] |= is_wheel[joint.parent]
    return [
        0 < contents[link] < contents[0] and not (is_gear[link] or is_wheel[link]) for link in range(1, count)
    ]


def _box_corners(points: Floats) -> Floats:
    """Return the lowest and the highest corner of the box round some points, or no rows if there are none."""
    return bounds_of(points) if len(points) else points


def _wheel_radius(joint: Joint, points: Floats) -> float:
    """Return the radius of a link that is round about its hinge and rolls on the ground, and else 0."""
    if joint.kind != HINGE or not len(points):
        return 0.0
    low, high = _box_corners(points)
    middle = (low + high) / 2
    radius = float(np.linalg.norm(np.cross(points - joint.origin, joint.axis), axis=1).max())
    is_centred = np.linalg.norm(np.cross(middle - joint.origin, joint.axis)) < _CENTRED * radius
    is_round = abs((high - low)[1] / 2 - radius) < _CENTRED * radius
    return radius if is_centred and is_round and middle[1] < _HIGHEST_HUB * radius else 0.0


def _carries_a_body(box: Floats, hubs: Floats) -> bool:
    """Return whether wheels carry more than an axle, a fork or a rocker, as those of a trailer do."""
    radius = hubs[:, 3].max()
    if np.ptp(hubs[:, 0]) < radius:  # they are all on one side
        return False
    low, high = _box_corners(hubs[:, :3])
    return bool(np.maximum(low - box[0], box[1] - high)[1:].max() > _AXLE_REACH * radius)
