"""The joints of a scene, and the rows that its links take among the bodies.

The bodies are the subjects, followed by every link but the roots: a subject's own row is its root link's.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from gabarites.collision.tables import NO_TURN
from gabarites.geometry.gabarites import Gabarites
from gabarites.kernels.types import Floats, Ints
from gabarites.loading.model import Loaded, Model, upright_box
from gabarites.motion.rigs import joints as column
from gabarites.motion.rigs.joints import JOINT_COLUMNS, Rigs
from gabarites.motion.rigs.welding import ranges
from gabarites.scene.forms import ShapeSource, gabarites_of, joints_of, link_shapes
from gabarites.vehicle.joints import SLIDE
from gabarites.vehicle.wheels import Wheel, usual_wheels

# Columns of a joint's key. Subjects are given by their ids, and a hitch is the joint of a link 0.
SUBJECT, LINK, PARENT_SUBJECT, PARENT_LINK = range(4)


class JointTable(NamedTuple):
    """Which bodies each joint joins, and its row as the kernels take it."""

    keys: Ints
    rows: Floats

    def without(self, is_dropped: np.ndarray) -> "JointTable":
        """Return the table without the marked joints."""
        return JointTable(self.keys[~is_dropped], self.rows[~is_dropped])

    def plus(self, more: "JointTable") -> "JointTable":
        """Return the table with more joints after its own."""
        return JointTable(np.vstack([self.keys, more.keys]), np.vstack([self.rows, more.rows]))


NO_JOINTS = JointTable(np.empty((0, 4), np.int64), np.empty((0, JOINT_COLUMNS)))


def _joint_row(at: Floats, pin: Floats, axis: Floats, limits: Floats, slides: bool, trail: float) -> Floats:
    row = np.zeros(JOINT_COLUMNS)
    for first, values in (column.AT, at), (column.PIN, pin), (column.AXIS, axis), (column.TILT, NO_TURN):
        row[first : first + len(values)] = values
    row[[column.LOW, column.HIGH]] = limits
    row[column.SLIDES] = slides
    row[column.TRAIL] = trail
    return row


def _length_behind(z: float, wheels: Sequence[Wheel]) -> float:
    """Return how far behind a place the middle of the fixed axles is, or 0 if it is not clearly behind."""
    if not wheels:
        return 0.0
    fixed = [wheel for wheel in wheels if not wheel.steers] or wheels
    length = z - float(np.mean([wheel.center[2] for wheel in fixed]))
    return length if length > fixed[0].radius else 0.0


class Chassis(NamedTuple):
    """What a model's links stand on. A chassis is the root or a link that trails, with all it carries."""

    trails: list[float]  # for each link, the length from its hinge to its axle, or 0 if it does not trail
    wheels: list[list[Wheel]]  # for each link, those of its chassis, from the front to the rear


def chassis_of(model: Loaded) -> Chassis:
    """Return which of a model's links trail, and the wheels that each link stands on."""
    joints = joints_of(model)
    wheels = [list(link.wheels) for link in link_shapes(model) if isinstance(link, Loaded)]
    trails = [0.0] * len(wheels)
    for link, joint in reversed(list(enumerate(joints, 1))):
        if joint.is_upright_hinge:
            trails[link] = _length_behind(joint.origin[2], wheels[link])
        if not trails[link]:
            wheels[joint.parent] += wheels[link]
    for link, joint in enumerate(joints, 1):
        if not trails[link]:
            wheels[link] = wheels[joint.parent]
    return Chassis(trails, [sorted(each, key=lambda wheel: -wheel.center[2]) for each in wheels])


def links_table(model: Model, ids: Ints) -> JointTable:
    """Return the joints, at rest, of the subjects with these ids. A joint's value counts from its rest."""
    keys = np.array([(0, link, 0, joint.parent) for link, joint in enumerate(model.joints, 1)])
    keys = np.tile(keys, (len(ids), 1))
    keys[:, SUBJECT] = keys[:, PARENT_SUBJECT] = ids.repeat(len(model.joints))
    rows = [
        _joint_row(
            each.origin,
            each.origin,
            each.axis,
            np.subtract(each.limits, each.rest),
            each.kind == SLIDE,
            trail,
        )
        for each, trail in zip(model.joints, chassis_of(model).trails[1:])
    ]
    return JointTable(keys, np.tile(rows, (len(ids), 1)))


def keep_values(old: ShapeSource, old_rows: Floats, new: Model, new_rows: Floats) -> None:
    """Copy the values of joints to their namesakes. Both tables have the same subjects' joints, in order."""
    earlier = {(joint.name, joint.kind): (number, joint) for number, joint in enumerate(joints_of(old))}
    for number, joint in enumerate(new.joints):
        if (joint.name, joint.kind) in earlier:
            old_number, old_joint = earlier[joint.name, joint.kind]
            rows = new_rows[number :: len(new.joints)]
            rows[:, column.VALUE :] = old_rows[old_number :: len(joints_of(old)), column.VALUE :]
            moves = rows[:, column.VALUE]  # one that was left at rest goes to the new rest
            moves[:] = np.where(moves, np.clip(moves + old_joint.rest, *joint.limits) - joint.rest, 0)


class Hitch(NamedTuple):
    """Where a trailer is hitched, in the tractor's frame and in its own, and how far it may swing."""

    at: Floats
    kingpin: Floats
    limit: float  # degrees to either side

    @classmethod
    def in_row(cls, row: Floats) -> "Hitch":
        """Return the hitch that a joint's row holds."""
        at, kingpin = (row[first : first + 3].copy() for first in (column.AT, column.PIN))
        return cls(at, kingpin, float(row[column.HIGH]))


def hitch_table(ids: tuple[int, int], trailer: ShapeSource, tractor: ShapeSource, hitch: Hitch) -> JointTable:
    """Return the joint that hitches a trailer to a tractor, whose ids are given in that order."""
    wheels = chassis_of(trailer).wheels[0] if isinstance(trailer, Loaded) else []
    if not wheels:  # it turns about the place where a rear axle would be
        centre, _, size = upright_box(gabarites_of(trailer))
        wheels = usual_wheels(centre, size)
    limits = np.array([-hitch.limit, hitch.limit])
    trail = _length_behind(hitch.kingpin[2], wheels)
    row = _joint_row(hitch.at, hitch.kingpin, np.array([0.0, 1, 0]), limits, False, trail)
    return JointTable(np.array([(ids[0], 0, ids[1], link_at(tractor, hitch.at))]), row[None])


def link_at(tractor: ShapeSource, point: Floats) -> int:
    """Return the link that a hitch is on: the root or one that trails, whichever is nearest at rest."""
    if isinstance(tractor, Gabarites) or not joints_of(tractor):
        return 0

    def distance(link: int) -> float:
        centre, _, size = upright_box(gabarites_of(link_shapes(tractor)[link]))
        return float(np.linalg.norm(np.maximum(np.abs(point - centre) - size / 2, 0)))

    return min([0, *np.flatnonzero(chassis_of(tractor).trails).tolist()], key=distance)


class Groups:
    """The bodies in groups, such as those of each subject. A group is named by its subject's row."""

    def __init__(self, names: Ints) -> None:
        self._bodies = names.argsort(kind="stable")
        self._counts = np.bincount(names, minlength=len(names))
        self._starts = self._counts.cumsum() - self._counts

    def __getitem__(self, name: int) -> Ints:
        return self._bodies[self._starts[name] : self._starts[name] + self._counts[name]]

    def pairs_between(self, pairs: Ints) -> tuple[Ints, Ints]:
        """Return every pair of bodies, lower row first, from pairs of groups; and which pair each is from."""
        starts, counts = self._starts[pairs], self._counts[pairs]
        number, which = ranges(np.zeros(len(pairs), np.int64), counts.prod(axis=1))
        places = starts[which] + np.column_stack(np.divmod(number, counts[which, 1]))
        return np.sort(self._bodies[places], axis=1), which


class Rigging:
    """How the bodies of a scene hang together. Each array has an entry for each body."""

    def __init__(self, table: JointTable, ids: Ints, link_counts: Ints) -> None:
        """`link_counts` are those of each subject, without its root."""
        count = len(ids)
        numbers, linked = ranges(np.ones(count, np.int64), link_counts)
        self.owners = np.concatenate([np.arange(count), linked])  # the subject's row
        self.links = np.concatenate([np.zeros(count, np.int64), numbers])  # which of its model's links
        self.has_links = bool(len(linked))

        before_links = count - 1 + link_counts.cumsum() - link_counts
        subjects = ids.searchsorted(table.keys[:, [SUBJECT, PARENT_SUBJECT]])
        links = table.keys[:, [LINK, PARENT_LINK]]
        bodies, parents = np.where(links > 0, before_links[subjects] + links, subjects).T
        self.joints = np.full(len(self.owners), -1)  # the row of the joint that it hangs from
        self.joints[bodies] = np.arange(len(bodies))
        self.parents = np.arange(len(self.owners))  # itself, if it hangs from nothing
        self.parents[bodies] = parents

        # Pointer jumping: each round looks twice as far up the tree.
        self.leaders = self.parents  # the subject at the head of its rig, or itself
        depths = (self.joints >= 0).astype(np.int64)
        trailing = np.zeros_like(depths)
        trailing[bodies] = table.rows[:, column.TRAIL] > 0
        while depths[self.leaders].any():
            depths = depths + depths[self.leaders]
            trailing = trailing | trailing[self.leaders]
            self.leaders = self.leaders[self.leaders]
        order = np.lexsort((depths[bodies], self.leaders[bodies]))
        members = np.column_stack([bodies, parents, self.joints[bodies], bodies < count, trailing[bodies]])
        leaders, starts = np.unique(self.leaders[bodies[order]], return_index=True)
        self.rigs = Rigs(leaders, np.append(starts, len(bodies)), members[order], table.rows)

    def rigs_of(self, body: int | None) -> range:
        """Return the number of a body's rig as a range, empty if it is in none. None gives them all."""
        if body is None:
            return range(len(self.rigs.leaders))
        leader = self.leaders[body]
        return range(*self.rigs.leaders.searchsorted([leader, leader + 1]))

    def has_trailer(self, body: int) -> bool:
        """Return whether any link or hitched subject of a body's rig trails."""
        _, starts, members, _ = self.rigs
        rigs = self.rigs_of(body)
        return bool(members[starts[rigs.start] : starts[rigs.stop], column.IS_TOWED].any())

    @cached_property
    def by_subject(self) -> Groups:
        """The bodies of each subject, in the order of its links."""
        return Groups(self.owners)

    @cached_property
    def by_rig(self) -> Groups:
        """The bodies that each subject leads, itself among them."""
        return Groups(self.leaders)
