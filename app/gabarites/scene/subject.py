"""`SceneSubj`, a handle on one row of a scene's arrays."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Mapping
from numbers import Integral
from typing import Any, Generic, Literal, TypeVar, get_args

import numpy as np
from numpy.typing import ArrayLike

from gabarites.collision.queries.contacts import contacts_of
from gabarites.collision.tables import DRIVEN, LAYER, MASK, REACTION, STATIC
from gabarites.errors import GabaritesError
from gabarites.geometry.checks import amount, finite, switch, unit_quaternions
from gabarites.geometry.gabarites import Gabarites, balls_of, placed
from gabarites.geometry.pieces import Piece, box_on
from gabarites.geometry.transforms import yaw_of, yaw_rotations
from gabarites.kernels.types import Floats
from gabarites.loading.model import Loaded, Model, Scenery
from gabarites.scene import rigs
from gabarites.scene.contacts import Contacts, wanted_contacts
from gabarites.scene.forms import form_for, gabarites_of, joints_of, piece_rows_of
from gabarites.scene.storage.rigging import Hitch
from gabarites.scene.storage.state import HOOK_COLUMNS, SceneState

Value = TypeVar("Value")

Reaction = Literal["push", "bounce", "sensor"]  # in the order of their codes in collision.tables
_REACTIONS: tuple[Reaction, ...] = get_args(Reaction)
_LEAST_MASS = 1e-12  # its inverse must stay well within a float
HITCH_LIMIT = 80.0  # degrees to either side
_MOST_STEERING = 85  # degrees; at 90 a car would turn infinitely fast


class _Column(Generic[Value]):
    """An attribute of a subject that lives in a column of the store. Reading it gives a copy.

    `check` validates a new value, and `read` converts a stored one. `part` picks one number of a wide column.
    """

    def __init__(
        self,
        column: str,
        check: Callable[[str, Any], Any],
        read: Callable[[Any], Value],
        part: int | None = None,
    ) -> None:
        self._column = column
        self._check = check
        self._read = read
        self._part = () if part is None else (part,)

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, subject: SceneSubj | None, owner: type | None = None) -> Value:
        if subject is None:
            return self  # type: ignore[return-value]
        state, row = _place_of(subject)
        return self._read(state.store[self._column][(row, *self._part)])

    def __set__(self, subject: SceneSubj, value: Value | ArrayLike) -> None:
        state, row = _place_of(subject)
        checked = self._check(self._name, value)
        if state.store.has_joints:
            values = state.store[self._column][row, ...].copy()
            values[self._part] = checked
            rigs.set_column(state.store, row, self._column, values)
        else:
            state.store[self._column][(row, *self._part)] = checked
        state.was_edited = True


def _vector(name: str, value: ArrayLike) -> Floats:
    return finite(name, value, 3)


def _mass(name: str, value: float) -> float:
    if finite(name, value) < _LEAST_MASS:
        raise GabaritesError(f"{name} must be above 0, not {value}")
    return value


def _fractions(name: str, value: ArrayLike, *shape: int) -> Floats:
    """Return the value as an array of this shape, if all its numbers are from 0 to 1."""
    fractions = finite(name, value, *shape)
    if not ((fractions >= 0) & (fractions <= 1)).all():
        raise GabaritesError(f"{name} must be from 0 to 1, not {fractions.tolist()}")
    return fractions


def checked_paint(name: str, value: ArrayLike | None) -> Floats:
    """Return a colour as the store holds it, where negative numbers stand for None."""
    return np.full(3, -1.0) if value is None else _fractions(name, value, 3)


def check_static(shape: object, static: bool) -> None:
    """Refuse scenery that would not be static."""
    if isinstance(shape, Scenery) and not static:
        raise GabaritesError(f"{shape.name} is scenery, which must be static")


def check_vehicle(shape: object, doing: str) -> None:
    """Refuse a shape that has no wheels or footprint, and name what it was wanted for."""
    if isinstance(shape, Scenery):
        raise GabaritesError(f"scenery cannot {doing}")
    if not isinstance(shape, Loaded):
        given = "bare gabarites" if shape is None or isinstance(shape, Gabarites) else type(shape).__name__
        raise GabaritesError(f"only a Model can {doing}, not {given}")


def _bits(name: str, value: int) -> int:
    """Return a set of layers, if it fits in a signed 64-bit integer."""
    if not isinstance(value, Integral) or not -(2**63) <= value < 2**63:
        raise GabaritesError(f"{name} must be an integer of at most 63 bits, not {value!r}")
    return value


def _reaction_code(name: str, value: Reaction) -> int:
    if not isinstance(value, str) or value not in _REACTIONS:
        raise GabaritesError(f"{name} must be one of {', '.join(_REACTIONS)}, not {value!r}")
    return _REACTIONS.index(value)


class _Location:
    """The scene and row of a handle's subject. The handle is stale while another, or none, has its row."""

    __slots__ = ("identity", "row", "state")

    def __init__(self, state: SceneState | None, identity: int) -> None:
        self.state = state
        self.identity = identity
        self.row = 0

    def holds(self, subject: SceneSubj) -> bool:
        """Return whether the subject is still in its scene, and bring `row` up to date."""
        if self.state is None:
            return False
        handles = self.state.handles
        if self.row >= len(handles) or handles[self.row] is not subject:
            self.row = self.state.store.row_of(self.identity)
        return self.row < len(handles) and handles[self.row] is subject


def attach(subject: SceneSubj, state: SceneState, identity: int) -> None:
    """Tie a new handle to the subject with this id."""
    subject._location = _Location(state, identity)  # noqa: SLF001 (a method for this would be public)


def _state_of(subject: SceneSubj) -> SceneState:
    return _place_of(subject)[0]


def _place_of(subject: SceneSubj) -> tuple[SceneState, int]:
    """Return the state of the subject's scene and its row, or raise an error if its handle is stale."""
    location = subject._location  # noqa: SLF001 (for the descriptors, which are outside the class)
    if location.state is None or not location.holds(subject):
        raise GabaritesError(f"subject {subject.name!r} is in no scene: it was removed, or never added")
    return location.state, location.row


class SceneSubj:
    """A subject of a scene, as `Scene.add` gives it. Once it is removed, using it is an error.

    To give it rules, assign functions to `process_collision` and `ignore_collision`,
    or override them in a subclass and pass that to `Scene.add` as `kind`.
    """

    position = _Column[Floats]("positions", _vector, np.array)
    """The origin, in metres. A model's origin is on the ground under the middle of its box."""
    rotation = _Column[Floats]("rotations", lambda name, value: unit_quaternions(name, value, 4), np.array)
    """A unit quaternion, as (x, y, z, w)."""
    velocity = _Column[Floats]("velocities", _vector, np.array)
    """The velocity of the origin, in metres a second."""
    angular_velocity = _Column[Floats]("spins", _vector, np.array)
    """The spin in radians a second, about world axes through the subject's origin."""
    mass = _Column[float]("masses", _mass, float)
    """Only ratios matter: the lighter of two gives way more. 1 at first."""
    restitution = _Column[float]("restitutions", _fractions, float)
    """The share of the hit speed that a bounce gives back. 0.5 at first."""
    reaction = _Column[Reaction]("traits", _reaction_code, lambda code: _REACTIONS[code], REACTION)
    """The built-in reaction: "push" (at first), "bounce" or "sensor"."""
    static = _Column[bool]("traits", switch, bool, STATIC)
    """Nothing but its owner moves a static subject."""
    layer = _Column[int]("traits", _bits, int, LAYER)
    """The bits of the layers that it is on. 1 at first."""
    mask = _Column[int]("traits", _bits, int, MASK)
    """The bits of the layers that it collides with. All at first."""
    paint = _Column[Floats | None]("paints", checked_paint, lambda rgb: None if rgb[0] < 0 else np.array(rgb))
    """An sRGB colour, each part from 0 to 1, for the model's material named paint; None for its own."""

    _location = _Location(None, -1)
    _name: str | None = None

    def process_collision(
        self, depth: float, other: SceneSubj, point: Floats, normal: Floats, hit_speed: float
    ) -> None:
        """React to a step in which this subject touched `other`. The normal points at `other`."""

    def ignore_collision(self, other: SceneSubj) -> bool:
        """Return whether the two pass through each other unreported. Either of them can say so."""
        return False

    def check_collisions(self, margin: float = 0.0, exact: bool = False) -> Contacts:
        """Return the rows of the scene's `check_collisions` that have this subject, found alone."""
        state = _state_of(self)
        margin = amount("margin", margin)
        state.store.require_whole(exact)
        shapes = state.store.shapes_in(form_for(exact))
        found = [
            contacts_of(shapes, state.store.bodies, i, margin) for i in state.store.bodies_of(self.index)
        ]
        return wanted_contacts(
            state, found[0] if len(found) == 1 else list(map(np.concatenate, zip(*found))), exact
        )

    def hitch(
        self,
        tractor: SceneSubj | None,
        at: ArrayLike | None = None,
        kingpin: ArrayLike | None = None,
        limit: float = HITCH_LIMIT,
    ) -> None:
        """Hitch this subject's `kingpin` to the point `at` of a tractor, or with None unhitch it.

        Each point is in its own subject's frame. With neither, both are judged by the meshes. The trailer is
        moved to the hitch, and from then on follows it, swinging by at most `limit` degrees to either side.
        """
        state, row = _place_of(self)
        state.refuse_inside("ignore_collision", "hitch a subject")
        if tractor is None:
            rigs.unhitch(state.store, row)
            return
        if not isinstance(tractor, SceneSubj):
            raise GabaritesError(f"a tractor must be a subject or None, not {tractor!r}")
        if _state_of(tractor) is not state:
            raise GabaritesError(f"subject {tractor.name!r} belongs to another scene")
        has_models = isinstance(self.model, Model) and isinstance(tractor.model, Model)
        if at is None and kingpin is None and has_models and (judged := rigs.judged_kingpin(self.model)):
            at, kingpin = rigs.judged_hitch(self.model, tractor.model), judged.point
        if at is None or kingpin is None:
            raise GabaritesError("this hitch needs at, on the tractor, and kingpin, on the trailer")
        limit = float(finite("limit", limit))
        if not 0 <= limit <= 180:
            raise GabaritesError(f"limit must be from 0 to 180 degrees, not {limit:g}")
        rigs.hitch(state, row, tractor.index, Hitch(_vector("at", at), _vector("kingpin", kingpin), limit))

    @property
    def tractor(self) -> SceneSubj | None:
        """The subject to which this one is hitched, or None."""
        state, row = _place_of(self)
        found = rigs.hitch_of(state.store, row)
        return None if found is None else state.handles[found[0]]

    @property
    def joints(self) -> JointValues:
        """The values of its model's joints by name, which can be set: degrees, or metres for a slide."""
        return JointValues(self)

    def drive(self, speed: float, steering: float = 0.0) -> None:
        """Drive the subject at a speed in metres a second, steering by some degrees to the left.

        Each step then turns it about its rear axle, and keeps its wheels on the floor. That holds until this
        is called again, or `velocity` is set.
        """
        check_vehicle(self.model, "be driven")
        if self.static:
            raise GabaritesError(f"subject {self.name!r} is static, so it cannot be driven")
        if self.tractor is not None:
            raise GabaritesError(f"subject {self.name!r} is hitched to {self.tractor.name!r}, so drive that")
        speed = float(finite("speed", speed))
        steering = float(finite("steering", steering))
        if abs(steering) > _MOST_STEERING:
            raise GabaritesError(f"steering must be within {_MOST_STEERING} degrees of 0, not {steering:g}")
        store = _state_of(self).store
        store["controls"][self.index] = speed, math.radians(steering)
        store["traits"][self.index, DRIVEN] = True
        store.may_drive = True

    def __setattr__(self, name: str, value: Any) -> None:
        if name in HOOK_COLUMNS:
            if not callable(value):
                raise GabaritesError(f"{name} must be a function, not {value!r}")
            _state_of(self).mark_hook(name, self.index)
        if name == "static":
            check_static(self.model, value)
        super().__setattr__(name, value)
        if name == "velocity":
            _state_of(self).store.end_driving(self.index)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.name!r}{'' if self.alive else ', removed'}>"

    @property
    def alive(self) -> bool:
        """Whether the subject is still in its scene."""
        return self._location.holds(self) and self not in (_state_of(self).leaving or ())

    @property
    def scene(self) -> Any:
        """The `Scene` that the subject is in."""
        return _state_of(self).owner

    @property
    def index(self) -> int:
        """The subject's row in the scene's arrays, which falls by one when an earlier one is removed."""
        return _place_of(self)[1]

    @property
    def name(self) -> str:
        return f"subject {self._location.identity}" if self._name is None else self._name

    @name.setter
    def name(self, name: str) -> None:
        self._name = str(name)
        if self._location.state:
            self._location.state.renames += 1

    @property
    def yaw(self) -> float:
        """The turn about +Y, in degrees. Setting it also sets the subject level."""
        return yaw_of(self.rotation)

    @yaw.setter
    def yaw(self, degrees: float) -> None:
        self.rotation = yaw_rotations(finite("yaw", degrees))

    @property
    def model(self) -> Loaded | None:
        """The subject's model, or None if it is bare gabarites."""
        source = _state_of(self).store.source_of(self.index)
        return source if isinstance(source, Loaded) else None

    @property
    def gabarites_on_load(self) -> Gabarites:
        """The subject's gabarites in its own frame."""
        return gabarites_of(_state_of(self).store.source_of(self.index))

    @property
    def gabarites_world(self) -> Gabarites:
        """The subject's gabarites at its present pose, with each link's pieces where that link is."""
        store = _state_of(self).store
        if not joints_of(store.source_of(self.index)):
            return placed(self.gabarites_on_load, self.position, self.rotation)
        shape, positions, rotations, _, _ = store.bodies
        by_row: dict[int, Piece] = {}
        for i, rows in zip(store.bodies_of(self.index), piece_rows_of(store.source_of(self.index))):
            link = placed(gabarites_of(store.body_shapes[shape[i]]), positions[i], rotations[i])
            by_row.update(zip(rows, link.pieces))
        pieces = tuple(by_row[row] for row in sorted(by_row))
        axes = placed(self.gabarites_on_load, self.position, self.rotation).box.axes
        return Gabarites(pieces, box_on(axes, *balls_of(pieces)))


class JointValues(Mapping[str, float]):
    """The values of a subject's joints, by name. One that is set is held to its limits."""

    def __init__(self, subject: SceneSubj) -> None:
        self._subject = subject

    def _values(self) -> dict[str, float]:
        state, row = _place_of(self._subject)
        return rigs.joint_values(state.store, row)

    def number_of(self, name: str) -> int:
        """Return which of its model's joints has this name."""
        names = list(self)
        if name not in names:
            listed = ", ".join(names) or "none"
            raise _NoSuchJointError(f"subject {self._subject.name!r} has no joint {name!r}; it has {listed}")
        return names.index(name)

    def __getitem__(self, name: str) -> float:
        return list(self._values().values())[self.number_of(name)]

    def __setitem__(self, name: str, value: float) -> None:
        state, row = _place_of(self._subject)
        rigs.set_joint(state.store, row, self.number_of(name), float(finite(f"joint {name!r}", value)))
        state.was_edited = True

    def __iter__(self) -> Iterator[str]:
        state, row = _place_of(self._subject)
        return (joint.name for joint in joints_of(state.store.source_of(row)))

    def __len__(self) -> int:
        return len(self._values())

    def __repr__(self) -> str:
        return repr(self._values())


class _NoSuchJointError(GabaritesError, KeyError):
    """An unknown joint. It is a KeyError too, so that `in` and `get` work."""

    __str__ = GabaritesError.__str__
