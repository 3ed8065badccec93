"""Proposes a joint for chosen parts of a mesh, and a hitch for a trailer that shares its tractor's file."""

import glob
import math
import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gabarites.errors import GabaritesError
from gabarites.formats.mesh import Mesh
from gabarites.geometry.arrays import bounds_of
from gabarites.geometry.mesh.topology import component_bounds
from gabarites.kernels.types import Floats, Mask
from gabarites.loading.link_options import StoredLink
from gabarites.loading.model import Model
from gabarites.loading.selection import faces_matching, listed
from gabarites.loading.stance.standing import Stance, Standing
from gabarites.loading.warnings import Fix, LoadWarning, Topic
from gabarites.loading.wheels.parts import BODY, WheelParts
from gabarites.vehicle.hitches import APART, fifth_wheel_place
from gabarites.vehicle.joints import HINGE, SLIDE, UNLIMITED
from gabarites.vehicle.wheels import Wheel, axles_of
from gabarites.wording import UniqueNames

_LEFT, _UP, _FORWARD = np.eye(3)
_STORED_DIGITS = 4  # after the point, in metres
_NAMED_AS_SLIDE = re.compile(r"(?i)slid|fork|lift|carriage|drawer|piston")
_PANEL = 0.6  # a part is a panel if its least side is less than this share of its next
_UPRIGHT = 0.9  # the least upward part of the axis of a door
_DOOR = (0.0, 70.0)  # degrees
_LID = (0.0, 80.0)
_ARM = (-45.0, 45.0)
_FIFTH_WHEEL = (-90.0, 90.0)
_DRAWBAR = (-60.0, 60.0)

_DECK = 2.2  # radii of a wheel: the height of a tractor's frame, over which its trailer lies


class _Proposal(NamedTuple):
    """A joint in the standing frame."""

    kind: str
    origin: Floats
    axis: Floats
    limits: tuple[float, float]


def proposed_link(model: Model, parts: Sequence[str], kind: str | None = None) -> StoredLink:
    """Propose how these parts move, from their shape and their place. `kind` asks for a hinge or a slide.

    A side panel is a door, a level one a lid, what has wheels a trailer, and what is low in front a fork.
    """
    mesh = model.file_mesh
    chosen = faces_matching(mesh, "", parts)[0] & model.standing.drawn
    rest = model.standing.drawn & ~chosen
    if not (chosen.any() and rest.any()):
        raise GabaritesError(f"choose some of the model's parts to move, but not all: not {listed(parts)}")
    corners = model.stance.to_standing(mesh.vertices)[mesh.faces]
    points = corners[chosen].reshape(-1, 3)
    box = bounds_of(points)
    body = bounds_of(corners[rest].reshape(-1, 3))
    wheels = (model.linkage.drawn if model.linkage else model.mesh).parts
    assert wheels
    own = set(np.unique(wheels.owners[chosen]).tolist()) - {BODY}
    name = "part" if parts[0] not in mesh.part_names else parts[0]
    is_trailer = 1 < len(own) < len(wheels.wheels)
    is_fork = box[1, 2] > body[1, 2] and box[0, 1] < body[:, 1].mean() / 3 and not own
    if (kind or (SLIDE if is_fork or _NAMED_AS_SLIDE.search(name) else HINGE)) == SLIDE:
        proposal = _slide(box, body)
    elif is_trailer:
        proposal = _hitch(points, [wheel for row, wheel in enumerate(wheels.wheels) if row not in own])
    else:
        proposal = _hinge(points, body)
    link = _stored(_unused(name, model), parts, proposal, model.stance)
    return link._replace(parent=_parent_at(proposal.origin, model, corners, chosen))


def proposed_links(model: Model, parts: Sequence[str]) -> list[StoredLink]:
    """Propose one link for these parts or, if they are the doors of both sides, one for each side."""
    whole = proposed_link(model, parts)
    mesh = model.file_mesh
    across = model.stance.to_standing(mesh.vertices)[:, 0]
    sides = [np.sign(across[mesh.faces[faces_matching(mesh, "", [part])[0]]]) for part in parts]
    left, right = ([part for part, own in zip(parts, sides) if (own == side).all()] for side in (1, -1))
    if not (left and right) or len(left) + len(right) < len(parts):
        return [whole]
    doors = proposed_link(model, left), proposed_link(model, right)
    if not all(door.kind == HINGE and abs(model.stance.axes[1] @ door.axis) > _UPRIGHT for door in doors):
        return [whole]
    if doors[0].name != doors[1].name:
        return list(doors)
    names = (_unused(f"{side} {doors[0].name}", model) for side in ("left", "right"))
    return [door._replace(name=name) for door, name in zip(doors, names)]


def _thin_axis(box: Floats) -> int | None:
    """Return the axis across a panel, or None for a box that is no panel."""
    size = np.ptp(box, axis=0)
    least, following, _ = np.sort(size)
    return int(size.argmin()) if least < _PANEL * following else None


def _slide(box: Floats, body: Floats) -> _Proposal:
    """Slide a side panel back by most of its length, and anything else up by the body's height."""
    size = np.ptp(box, axis=0)
    if _thin_axis(box) == 0:
        return _Proposal(SLIDE, box.mean(axis=0), -_FORWARD, (0.0, round(0.9 * float(size[2]), 2)))
    return _Proposal(SLIDE, box.mean(axis=0), _UP, (0.0, round(0.75 * float(np.ptp(body[:, 1])), 2)))


def _hinge(points: Floats, body: Floats) -> _Proposal:
    """Hinge a panel along the edge that such panels hang from, so that it opens away from the body."""
    box = bounds_of(points)
    middle = box.mean(axis=0)
    side, _, end = np.where(middle < body.mean(axis=0), -1.0, 1.0)
    thin = _thin_axis(box)
    if thin == 0:  # a door
        edge, axis, outward, limits = _FORWARD, _UP, side * _LEFT, _DOOR
    elif thin == 1:  # a bonnet or a boot lid
        edge, axis, outward, limits = -end * _FORWARD, _LEFT, _UP, _LID
    elif thin == 2 and abs(middle[0] - body[:, 0].mean()) > np.ptp(box[:, 0]) / 4:  # one of two rear doors
        edge, axis, outward, limits = side * _LEFT, _UP, end * _FORWARD, _LID
    elif thin == 2:  # a tailgate
        edge, axis, outward, limits = _UP, _LEFT, end * _FORWARD, _LID
    elif box[0, 1] > body[:, 1].mean():  # a turret
        return _Proposal(HINGE, np.array([middle[0], box[0, 1], middle[2]]), _UP, UNLIMITED)
    else:
        edge, axis, outward, limits = -end * _FORWARD, _LEFT, _UP, _ARM
    # The hinge lies on the outer skin of that edge, so that the panel swings clear of its opening.
    along = points @ edge
    rim = points[along >= along.max() - 0.05 * np.ptp(along)]
    origin = edge * along.max() + outward * (rim @ outward).max() + axis * (middle @ axis)
    return _Proposal(HINGE, origin, axis if np.cross(axis, -edge) @ outward > 0 else -axis, limits)


def _hitch(points: Floats, towing: Sequence[Wheel]) -> _Proposal:
    """Put a hitch over the tractor's rear axles if the trailer reaches that far, and else at its tip."""
    z = fifth_wheel_place(towing)
    x = np.mean([wheel.center[0] for wheel in towing])
    _, height, tip = points[points[:, 2].argmax()]
    if tip > z:
        return _Proposal(HINGE, np.array([x, _DECK * towing[-1].radius, z]), _UP, _FIFTH_WHEEL)
    return _Proposal(HINGE, np.array([x, height, tip]), _UP, _DRAWBAR)


def _unused(name: str, model: Model) -> str:
    """Return the name, with a number after it if a link or a joint has it already."""
    taken = {*(model.linkage.tree.names if model.linkage else ()), *(joint.name for joint in model.joints)}
    return UniqueNames(taken, " ").like(name)


def _parent_at(origin: Floats, model: Model, corners: Floats, chosen: Mask) -> str:
    """Return the link that the chosen triangles were in, or for the root's the one whose box is nearest."""
    if not model.linkage:
        return ""
    tree = model.linkage.tree
    link = int(np.bincount(tree.face_links[chosen]).argmax())
    if link == 0:
        others = model.standing.drawn & ~chosen
        links = np.unique(tree.face_links[others])
        boxes = (bounds_of(corners[others & (tree.face_links == each)].reshape(-1, 3)) for each in links)
        link = int(links[np.argmin([np.linalg.norm(origin - origin.clip(*box)) for box in boxes])])
    return tree.names[link] if link else ""


def _stored(name: str, parts: Sequence[str], proposal: _Proposal, stance: Stance) -> StoredLink:
    link = StoredLink(name, tuple(parts), proposal.kind, (), (), proposal.limits)
    return placed_link(link, proposal.origin, proposal.axis, stance)


def placed_link(link: StoredLink, origin: Floats, axis: Floats, stance: Stance) -> StoredLink:
    """Return a link with its joint at this origin and axis of the standing frame, rounded to 0.1 mm."""
    digits = _STORED_DIGITS + math.ceil(math.log10(stance.metres_per_unit))
    return link._replace(
        origin=tuple((stance.to_file(origin).round(digits) + 0.0).tolist()),
        axis=tuple(((axis @ stance.axes).round(6) + 0.0).tolist()),
    )


def trailer_warning(mesh: Mesh, standing: Standing, parts: WheelParts) -> LoadWarning | None:
    """Return a warning, whose fix adds the hitch, if the mesh is a vehicle with a trailer behind it.

    That takes two long gaps between axles, and no island that runs from the first axle over both.
    """
    axles = axles_of(parts.wheels)
    places = np.array([axle[0].center[2] for axle in axles])
    radius = axles[0][0].radius if axles else 0.0
    gaps = np.flatnonzero(-np.diff(places) > APART * radius)
    if len(gaps) < 2 or standing.vehicles:
        return None
    last = gaps[1]  # the tractor's last axle
    points = standing.stance.to_standing(mesh.vertices)
    lows, highs = component_bounds(points, mesh.faces, mesh.islands)
    is_drawn = np.bincount(mesh.islands, standing.drawn) > 0
    is_towed = is_drawn & (lows[:, 2] < places[last : last + 2].mean())
    front = highs[is_towed, 2].max(initial=-np.inf)
    if not places[last + 1] + APART * radius / 2 < front < places[0] - 2 * radius:
        return None
    # Lamps, legs and the like go with the trailer if they are behind the tractor, or over its frame.
    is_over = (highs[:, 2] < front + radius / 4) & (lows[:, 1] > _DECK * radius) & (front > places[last])
    is_tractor = is_drawn & ~is_towed & ~is_over & (highs[:, 2] > places[last] - radius)
    if not is_tractor.any():
        return None
    is_towed |= is_drawn & (is_over | ((lows + highs)[:, 2] / 2 < lows[is_tractor, 2].min()))
    chosen = is_towed[mesh.islands]
    hitch = _hitch(
        points[mesh.faces[chosen]].reshape(-1, 3), [each for axle in axles[: last + 1] for each in axle]
    )
    link = _stored("trailer", _patterns_for(mesh, chosen), hitch, standing.stance)._replace(joint="hitch")
    fact = "it looks like a vehicle with a trailer, and the two are taken as one rigid body"
    advice = "the window adds the hitch with one click, or give `links` in its settings"
    return LoadWarning(fact, advice, topic=Topic.TRAILER, fix=Fix("Add the hitch", "links", (link,)))


def _patterns_for(mesh: Mesh, chosen: Mask) -> list[str]:
    """Return patterns for these islands: the names of whole parts if those will do, and else numbers."""
    names = [glob.escape(mesh.part_names[part]) for part in np.unique(mesh.face_parts[chosen])]
    if np.array_equal(faces_matching(mesh, "", names)[0], chosen):
        return names
    return [f"#{number}" for number in np.unique(mesh.islands[chosen])]
