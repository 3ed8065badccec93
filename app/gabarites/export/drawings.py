"""What each rigid part of an export looks like: the nodes of the model's file that move with it.

A node is in each part that has any of its triangles. A marker goes with the node above it.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from gabarites.export.visuals import Image, Visual, split_by_blending, visuals_of
from gabarites.formats.mesh import Mesh, Node
from gabarites.geometry.arrays import affine, rows_by_label
from gabarites.kernels.types import Floats, Indices, Ints, Mask
from gabarites.loading.draw_jobs import DrawJob, part_of
from gabarites.loading.model import Model

_SHORTEST_NORMAL = 1e-6  # a shorter one has no direction, and glTF allows only unit normals


class RigidPart(NamedTuple):
    """Triangles of a model that move together, such as a link or a wheel."""

    triangles: Mask  # over `Model.file_mesh`
    frame: Floats = np.eye(4)  # from the standing frame to the part's own
    substitute: DrawJob | None = None  # what is drawn, in that frame, if it has no triangles
    posing: Floats = np.eye(4)  # from where the file draws it to where it rests, in the standing frame

    def moved(self, pose: Floats) -> "RigidPart":
        """Return the part with its own frame moved by a rigid transform."""
        return self._replace(
            frame=pose @ self.frame, substitute=self.substitute and placed(self.substitute, pose)
        )


class DrawnNode(NamedTuple):
    """A node of a drawing. Its pose and its visuals are both in the drawing's frame."""

    name: str
    parent: int | None  # the row of an earlier node
    pose: Floats  # a rotation and a translation; any scale is in the visuals
    visuals: tuple[Visual, ...]
    source: int | None = None  # its row in the file's hierarchy
    triangles: Mask = np.zeros(0, bool)  # which of its triangles in the file are in this drawing

    @property
    def to_local(self) -> Floats:
        """Return the transform from the drawing's frame to its own."""
        rotation = self.pose[:3, :3].T
        return affine(-rotation @ self.pose[:3, 3], rotation)

    @property
    def local_visuals(self) -> list[Visual]:
        return [visual._replace(job=placed(visual.job, self.to_local)) for visual in self.visuals]


class Drawing(NamedTuple):
    """The nodes of one rigid part, parents first."""

    nodes: tuple[DrawnNode, ...] = ()
    from_file: Floats = np.eye(4)  # from the file's coordinates to the drawing's frame

    @property
    def visuals(self) -> list[Visual]:
        return [visual for node in self.nodes for visual in node.visuals]

    @property
    def markers(self) -> list[DrawnNode]:
        """Return the named nodes that hold nothing, and only mark a place."""
        parents = {node.parent for node in self.nodes}
        leaves = (node for row, node in enumerate(self.nodes) if row not in parents)
        return [node for node in leaves if node.name and not node.visuals]


def drawings_of(model: Model, parts: Sequence[RigidPart]) -> tuple[list[Drawing], dict[str, Image]]:
    """Return a drawing of each part, and all their images by file name. The first part is the body."""
    nodes, face_nodes = _hierarchy_of(model.source.mesh)
    rows = np.arange(len(face_nodes)) if model.chosen.rows is None else model.chosen.rows
    owners = np.full(len(face_nodes), -1)  # of each of the file's triangles
    for owner, part in enumerate(parts):
        owners[rows[part.triangles & model.standing.drawn]] = owner
    jobs, places = _jobs_by_node(model, parts, owners[rows], face_nodes[rows])
    visuals, images = visuals_of(jobs)
    held: dict[tuple[int, int | None], list[Visual]] = {}
    for place, visual in zip(places, visuals):
        held.setdefault(place, []).append(visual)

    by_node = [owners[each] for each in rows_by_label(face_nodes, len(nodes))]
    homes = _homes_of(model, nodes, by_node)
    drawings = []
    for owner, part in enumerate(parts):
        from_file = part.frame @ part.posing @ model.from_file
        drawn: list[DrawnNode] = []
        nearest: dict[int | None, int | None] = {None: None}  # of each node, or else of one above it
        for row, node in enumerate(nodes):
            nearest[row] = nearest[node.parent]
            if owner in homes[row]:
                pose = _rigid(from_file @ node.matrix) if model.source.mesh.nodes else np.eye(4)
                own = tuple(held.get((owner, row), ()))
                drawn.append(DrawnNode(node.name, nearest[row], pose, own, row, by_node[row] == owner))
                nearest[row] = len(drawn) - 1
        if (owner, None) in held:
            drawn.append(DrawnNode("tyre", None, np.eye(4), tuple(held[owner, None])))
        drawings.append(Drawing(tuple(drawn), from_file))
    return drawings, images


def _hierarchy_of(mesh: Mesh) -> tuple[Sequence[Node], Indices]:
    """Return a mesh's nodes, and each triangle's. Where the format has none, its parts stand for them."""
    if mesh.nodes and mesh.face_nodes is not None:
        return mesh.nodes, mesh.face_nodes
    rows: dict[str, int] = {}
    nodes: list[Node] = []
    for part in mesh.part_names:
        above, _, name = part.rpartition("/")  # an OBJ's object, and its group
        for path, node in (above, Node(above, None, np.eye(4))), (part, None):
            if path and path not in rows:
                rows[path] = len(nodes)
                nodes.append(node or Node(name, rows.get(above), np.eye(4)))
    return nodes, np.array([rows[part] for part in mesh.part_names], np.int32)[mesh.face_parts]


def _homes_of(model: Model, nodes: Sequence[Node], owners: Sequence[Ints]) -> list[set[int]]:
    """Return the parts that each node is in. `owners` has the part of each of its triangles, or -1."""
    own = [set(np.unique(each).tolist()) for each in owners]
    below = [set(each) for each in own]  # with those of its descendants
    for row in reversed(range(len(nodes))):
        if (parent := nodes[row].parent) is not None:
            below[parent] |= below[row]
    homes: list[set[int]] = []
    for row, node in enumerate(nodes):
        if below[row]:  # a group goes with the part that is nearest to the body
            home = own[row] - {-1} or set(sorted(below[row] - {-1})[:1])
        elif model.options.only and not model.standing.holds(model.stance.to_standing(node.matrix[:3, 3])):
            home = set()
        else:
            home = {0} if node.parent is None else set(sorted(homes[node.parent])[:1])
        homes.append(home)
    return homes


def _jobs_by_node(
    model: Model, parts: Sequence[RigidPart], owners: Ints, nodes: Indices
) -> tuple[list[DrawJob], list[tuple[int, int | None]]]:
    """Split the draw jobs, and return each in its part's frame, with the rows of that part and its node."""
    jobs = []
    places: list[tuple[int, int | None]] = []
    for whole, rows in zip(model.mesh.jobs, model.mesh.rows):
        for job, faces in split_by_blending(whole):
            keys = nodes[rows[faces]].astype(np.int64) * len(parts) + owners[rows[faces]]
            for group in (faces[each] for each in rows_by_label(keys)):
                owner = int(owners[rows[group[0]]])
                jobs.append(placed(_taken(job, group), parts[owner].frame))
                places.append((owner, int(nodes[rows[group[0]]])))
    for owner, part in enumerate(parts):
        if part.substitute:
            jobs.append(part.substitute)
            places.append((owner, None))
    return jobs, places


def _taken(job: DrawJob, rows: Ints) -> DrawJob:
    """Return a job of some triangles, in a time that does not grow with the count of the others."""
    used, corners = np.unique(job.faces[rows], return_inverse=True)
    return part_of(job, used, corners.reshape(-1, 3).astype(np.int32))


def placed(job: DrawJob, pose: Floats) -> DrawJob:
    """Move a draw job by a rigid transform, and give every normal a length of 1."""
    lengths = np.linalg.norm(job.normals, axis=1, keepdims=True)
    normals = np.where(lengths > _SHORTEST_NORMAL, job.normals / lengths.clip(_SHORTEST_NORMAL), (0, 1, 0))
    rotation = pose[:3, :3].T
    vertices = job.vertices @ rotation + pose[:3, 3]
    return replace(job, vertices=vertices, normals=(normals @ rotation).astype(np.float32))


def _rigid(matrix: Floats) -> Floats:
    """Return the nearest transform that neither scales nor mirrors."""
    matrix = np.nan_to_num(matrix, posinf=0, neginf=0)
    left, _, right = np.linalg.svd(matrix[:3, :3])
    rotation = left @ right
    return affine(matrix[:3, 3], rotation * (np.linalg.det(rotation).round(), 1, 1))
