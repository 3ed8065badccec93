"""The parts of a model's mesh that are selected, and those that are hidden. Neither is an edit."""

from collections.abc import Callable
from functools import lru_cache

import numpy as np

from gabarites.formats.mesh import Mesh
from gabarites.kernels.types import Floats, Mask
from gabarites.loading.draw_jobs import DrawnMesh
from gabarites.loading.model import Model
from gabarites.loading.stance.standing import Stance
from gabarites.overlays.picture import AT_ORIGIN
from gabarites.overlays.sketch import ORANGE, Sketch
from gabarites.overlays.volumes import Volume, volume_around
from gabarites.render.camera import Camera
from gabarites.ui.viewports.pointer import pointer
from gabarites.workbench.actions import refitting
from gabarites.workbench.bench import Workbench
from gabarites.workbench.state.part_finder import Hit, Target

Targets = tuple[Target, ...]


class PartPicker:
    """Keeps the `selected` parts and islands of the inspected model, and draws it without the hidden ones."""

    def __init__(self, bench: Workbench) -> None:
        self._bench = bench
        self.selected: Targets = ()
        self._hidden: Targets = ()
        self._isolated: Targets = ()  # if there are any, all else is hidden too
        # Each of these is asked for in every frame, and is slow for a large mesh.
        self._faces = lru_cache(3)(_faces_of)
        self._volume = lru_cache(1)(self._volume_of)
        self._shown_mesh = lru_cache(1)(self._mesh_without)

    @property
    def label(self) -> str:
        """The name of the selection."""
        *others, last = self.selected
        return f"{last.label} and {len(others)} more" if others else last.label

    @property
    def hides_any(self) -> bool:
        """Whether some of the mesh is hidden."""
        return bool(self._hidden or self._isolated)

    def faces(self, model: Model) -> Mask:
        """Mark the selected triangles of the model's `file_mesh`."""
        return self._faces(model.file_mesh, self.selected)

    def triangles(self, model: Model) -> list[Floats]:
        """Return the (N, 3, 3) triangles of each selected part, as they stand."""
        mesh = model.file_mesh
        corners = (mesh.vertices[mesh.faces[target.faces_in(mesh)]] for target in self.selected)
        return list(map(model.stance.to_standing, corners))

    def is_left_out(self, model: Model) -> bool:
        """Return whether all of the selection is left out of the fit."""
        return bool(self.selected) and not (model.standing.fitted & self.faces(model)).any()

    def select(self, target: Target | None, adds: bool = False) -> None:
        """Select a target alone or, if this `adds`, put it in the selection or take it out."""
        others = tuple(each for each in self.selected if each != target) if adds else ()
        is_taken_out = adds and target in self.selected
        self.selected = others if target is None or is_taken_out else (*others, target)

    def hit(self, model: Model, camera: Camera) -> Hit | None:
        """Return where the pointer is on the visible mesh, or None."""
        finder = self._bench.measurements.part_finder(model)
        origin, direction = camera.ray(*pointer())
        if camera.is_orthographic:  # it also shows what is behind its eye
            origin = origin - direction * model.gabarites.box.size.sum()
        return finder.hit(model, origin, direction, self._visible(model)) if finder else None

    def under_pointer(self, model: Model, camera: Camera, mirrored: bool) -> Target | None:
        """Return what a click would select."""
        finder = self._bench.measurements.part_finder(model)
        hit = self.hit(model, camera)
        return finder.target_at(model, hit.face, mirrored) if finder and hit else None

    def select_within(self, model: Model, holds: Callable[[Floats], Mask], adds: bool) -> None:
        """Select the islands that lie wholly where `holds` is true."""
        finder = self._bench.measurements.part_finder(model)
        self.select(finder.within(model, holds, self._visible(model)) if finder else None, adds)

    def hide(self) -> None:
        """Hide the selection."""
        self._hidden += self.selected
        self.selected = ()

    def isolate(self) -> None:
        """Hide all but the selection. If that is so already, show all again."""
        self._hidden = ()
        self._isolated = () if self._isolated == self.selected else self.selected

    def show_all(self) -> None:
        """Show what was hidden."""
        self._hidden = ()
        self._isolated = ()

    def toggle_fitted(self, model: Model) -> None:
        """Leave the selection out of the fit or, if it is left out, bring it back."""
        refitting.set_left_out(self._bench, model, self.selected, not self.is_left_out(model))

    def shown_mesh(self, model: Model) -> DrawnMesh:
        """Return the model's mesh without the hidden parts."""
        if not self.hides_any:
            return model.mesh
        return self._shown_mesh(model.mesh, model.file_mesh, self._hidden, self._isolated)

    def sketch(self, sketch: Sketch, model: Model) -> None:
        """Light the selection up."""
        if self.selected:
            volume = self._volume(model.file_mesh, model.stance, self.selected)
            sketch.add_volume(volume, AT_ORIGIN, ORANGE, fill=0.45, outline=2, pull=np.inf)

    def _visible(self, model: Model) -> Mask:
        return model.standing.drawn & self._unhidden(model.file_mesh, self._hidden, self._isolated)

    def _unhidden(self, mesh: Mesh, hidden: Targets, isolated: Targets) -> Mask:
        shown = ~self._faces(mesh, hidden)
        return shown & self._faces(mesh, isolated) if isolated else shown

    def _mesh_without(self, drawn: DrawnMesh, mesh: Mesh, hidden: Targets, isolated: Targets) -> DrawnMesh:
        return drawn.only(self._unhidden(mesh, hidden, isolated))

    def _volume_of(self, mesh: Mesh, stance: Stance, targets: Targets) -> Volume:
        return volume_around(stance.to_standing(mesh.vertices[mesh.faces[self._faces(mesh, targets)]]))


def _faces_of(mesh: Mesh, targets: Targets) -> Mask:
    faces = np.zeros(len(mesh.faces), bool)
    for target in targets:
        faces |= target.faces_in(mesh)
    return faces
