"""Finds the vehicle to which a trailer that is being dragged would couple."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from gabarites.geometry.transforms import rotated
from gabarites.kernels.types import Floats
from gabarites.loading.model import Model
from gabarites.overlays.sketch import CLEAR, WHITE, YELLOW, Label, Sketch
from gabarites.scene.storage.rigging import link_at
from gabarites.scene.subject import HITCH_LIMIT, SceneSubj
from gabarites.scene.view import leaders_of, links_at, rig_of
from gabarites.vehicle.hitches import Kingpin, hitch_for, kingpin_of

_OFFERED = 0.7  # of the trailer's length, from its kingpin to a hitch; their colliders may meet that early
_COUPLES = 0.2


class Coupling(NamedTuple):
    """A trailer, and the free hitch that is nearest to its kingpin."""

    trailer: SceneSubj
    tractor: SceneSubj
    at: Floats  # the arguments of `SceneSubj.hitch`
    kingpin: Floats
    ends: Floats  # those two in the world
    is_in_reach: bool

    def sketch(self, sketch: Sketch) -> None:
        """Mark the hitch and the kingpin, and say what letting go would do."""
        colour = CLEAR if self.is_in_reach else YELLOW
        sketch.add_span(self.ends, colour, 2)
        sketch.add_dots(self.ends, colour, 10)
        text = "Let go to couple" if self.is_in_reach else "Drag here to couple"
        sketch.labels.append(Label(self.ends[0], text, WHITE, 1.4))


@lru_cache(8)
def _kingpin_of(model: Model) -> Kingpin | None:
    return kingpin_of(model.mesh.triangles[0], model.wheels)


@lru_cache(32)
def _hitch_for(trailer: Model, tractor: Model) -> Floats | None:
    kingpin = _kingpin_of(trailer)
    return hitch_for(kingpin, tractor.mesh.triangles[0], tractor.wheels) if kingpin else None


def coupling_of(trailer: SceneSubj | None) -> Coupling | None:
    """Return the hitch that is on offer to a subject, if it is a free trailer and a vehicle is near."""
    if trailer is None or not isinstance(trailer.model, Model) or trailer.tractor:
        return None
    kingpin = _kingpin_of(trailer.model)
    if kingpin is None:
        return None
    scene = trailer.scene
    length = trailer.model.mesh.size[2]
    pin = trailer.position + rotated(trailer.rotation, kingpin.point)
    is_near = np.linalg.norm(scene.positions - pin, axis=1) < length + 10
    offers = []
    for row in np.flatnonzero(is_near & (leaders_of(scene) != trailer.index)).tolist():
        tractor = scene.subjects[row]
        at = _hitch_for(trailer.model, tractor.model) if isinstance(tractor.model, Model) else None
        bend = (tractor.yaw - trailer.yaw + 180) % 360 - 180
        if at is None or abs(bend) > HITCH_LIMIT or any(each.tractor is tractor for each in rig_of(tractor)):
            continue
        link = links_at(scene, row)[link_at(tractor.model, at)]
        ends = np.array([link.position + rotated(link.rotation, at), pin])
        gap = float(np.linalg.norm(ends[1] - ends[0]))
        if gap < _OFFERED * length:
            offers.append((gap, Coupling(trailer, tractor, at, kingpin.point, ends, gap < _COUPLES * length)))
    return min(offers, key=lambda offer: offer[0])[1] if offers else None
