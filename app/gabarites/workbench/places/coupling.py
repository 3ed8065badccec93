"""Finds the vehicle to which a trailer that is being dragged would couple."""

from typing import NamedTuple

import numpy as np

from gabarites.geometry.transforms import rotated
from gabarites.kernels.types import Floats
from gabarites.loading.model import Model
from gabarites.overlays.sketch import CLEAR, WHITE, YELLOW, Label, Sketch
from gabarites.scene.rigs import judged_hitch, judged_kingpin
from gabarites.scene.storage.rigging import link_at
from gabarites.scene.subject import HITCH_LIMIT, SceneSubj
from gabarites.scene.view import leaders_of, links_at, rig_of

_OFFERED = 0.7  # of the trailer's length, from either end to a hitch; their colliders may meet that early
_COUPLES = 0.2


class Coupling(NamedTuple):
    """A trailer, and the free hitch that is nearest to its kingpin."""

    trailer: SceneSubj
    tractor: SceneSubj
    at: Floats  # the arguments of `SceneSubj.hitch`
    kingpin: Floats
    ends: Floats  # those two in the world
    is_in_reach: bool

    def couple(self) -> None:
        """Hitch the trailer. One that points away by more than a hitch allows is first lined up."""
        bend = (self.tractor.yaw - self.trailer.yaw + 180) % 360 - 180
        if abs(bend) > HITCH_LIMIT:
            self.trailer.rotation = self.tractor.rotation
        self.trailer.hitch(self.tractor, self.at, self.kingpin)

    def sketch(self, sketch: Sketch) -> None:
        """Mark the hitch and the kingpin, and say what letting go would do."""
        colour = CLEAR if self.is_in_reach else YELLOW
        sketch.add_span(self.ends, colour, 2)
        sketch.add_dots(self.ends, colour, 10)
        text = "Let go to couple" if self.is_in_reach else "Drag here to couple"
        sketch.labels.append(Label(self.ends[0], text, WHITE, 1.4))


def coupling_of(trailer: SceneSubj | None) -> Coupling | None:
    """Return the hitch that is on offer to a subject, if it is a free trailer and a vehicle is near."""
    if trailer is None or not isinstance(trailer.model, Model) or trailer.tractor:
        return None
    kingpin = judged_kingpin(trailer.model)
    if kingpin is None:
        return None
    scene = trailer.scene
    length = trailer.model.mesh.size[2]
    pin = trailer.position + rotated(trailer.rotation, kingpin.point)
    tail = trailer.position + rotated(trailer.rotation, kingpin.point * (1, 1, -1))
    is_near = np.linalg.norm(scene.positions - trailer.position, axis=1) < 1.5 * length + 10
    offers = []
    for row in np.flatnonzero(is_near & (leaders_of(scene) != trailer.index)).tolist():
        tractor = scene.subjects[row]
        at = judged_hitch(trailer.model, tractor.model) if isinstance(tractor.model, Model) else None
        if at is None or any(each.tractor is tractor for each in rig_of(tractor)):
            continue
        link = links_at(scene, row)[link_at(tractor.model, at)]
        ends = np.array([link.position + rotated(link.rotation, at), pin])
        gap = float(np.linalg.norm(ends[1] - ends[0]))
        if min(gap, np.linalg.norm(tail - ends[0])) < _OFFERED * length:
            offers.append((gap, Coupling(trailer, tractor, at, kingpin.point, ends, gap < _COUPLES * length)))
    return min(offers, key=lambda offer: offer[0])[1] if offers else None
