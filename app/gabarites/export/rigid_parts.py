"""Splits a model's mesh into its links and, for a vehicle, its wheels, each centred on its hub."""

import numpy as np
from scipy.spatial.transform import Rotation

from gabarites.export.drawings import RigidPart
from gabarites.formats.material import Material
from gabarites.geometry.arrays import affine
from gabarites.geometry.transforms import pose_matrix
from gabarites.kernels.types import Floats, Indices, Mask
from gabarites.late_imports import imported
from gabarites.loading.draw_jobs import DrawJob, DrawnMesh
from gabarites.loading.model import Model
from gabarites.loading.wheels.parts import BODY, WheelParts
from gabarites.vehicle.joints import link_poses
from gabarites.vehicle.wheels import Wheel

_AXLE = np.array([1.0, 0, 0])
_RUBBER = Material("tyre", diffuse=(0.15, 0.15, 0.15), base_colour=(0.02, 0.02, 0.02), specular=0.0)
_TYRE_FACETS = 32


def link_parts(model: Model) -> list[RigidPart]:
    """Return each link with its wheels, in the standing frame."""
    if not model.linkage:
        return [RigidPart(model.standing.drawn)]
    tree = model.linkage.tree
    poses = zip(*link_poses(tree.joints, [joint.rest for joint in model.joints]))
    return [
        RigidPart(tree.face_links == row, posing=pose_matrix(position, rotation))
        for row, (position, rotation) in enumerate(poses)
    ]


def vehicle_parts(model: Model) -> tuple[list[RigidPart], list[str]]:
    """Return each link without its wheels and then the wheels, link by link; and any remarks.

    A fused wheel is cut out, and one with no triangles gets a plain tyre.
    """
    mesh = model.mesh
    assert mesh.parts is not None
    owners = _with_fused_wheels(mesh, mesh.parts)
    links = link_parts(model)
    carriers = model.linkage.wheel_links if model.linkage else (0,) * len(mesh.wheels)
    wheels = []
    for row in np.argsort(carriers, kind="stable").tolist():
        wheel = mesh.wheels[row]
        tyre = None if row in owners else _plain_tyre(wheel)
        frame = _about_hub(wheel.center, mesh.parts.axes[row])
        wheels.append(RigidPart(owners == row, frame, tyre, links[carriers[row]].posing))
    remarks = []
    cut = len(np.unique(owners[owners != mesh.parts.owners]))
    if cut:
        remarks.append(f"{cut} of its wheels had to be cut out of the body's mesh, which may leave gaps")
    plain = sum(wheel.substitute is not None for wheel in wheels)
    if plain:
        remarks.append(f"the mesh lacks {plain} of its wheels, so plain tyres are drawn in their place")
    return [*(link._replace(triangles=link.triangles & (owners == BODY)) for link in links), *wheels], remarks


def _with_fused_wheels(mesh: DrawnMesh, parts: WheelParts) -> Indices:
    """Return the owners of the triangles, once each wheel that had none has been given those within it."""
    owners = parts.owners.copy()
    is_fused: Mask = ~np.isin(np.arange(len(parts.wheels)), owners)
    hubs = np.array([wheel.center for wheel in parts.wheels])
    for job, rows in zip(mesh.jobs, mesh.rows):
        is_free = (owners[rows] == BODY) & ~parts.chassis[rows]
        if job.fitted and is_fused.any():
            centroids = job.vertices[job.faces[is_free]].mean(axis=1)
            nearest = np.linalg.norm(centroids[:, None] - hubs, axis=2).argmin(axis=1)
            owners[rows[is_free]] = np.where(is_fused[nearest], nearest, BODY)
    return owners


def _about_hub(hub: Floats, axle: Floats) -> Floats:
    """Return the transform that centres a wheel, and straightens it if it was saved steered or cambered."""
    axle = axle if axle[0] > 0 else -axle
    rotation = Rotation.align_vectors(_AXLE, axle)[0].as_matrix()
    return affine(-rotation @ hub, rotation)


def _plain_tyre(wheel: Wheel) -> DrawJob:
    """Return a black cylinder of a wheel's size, centred on the origin."""
    ends = np.outer((-0.5, 0.5), wheel.width * _AXLE)
    tyre = imported("trimesh").creation.cylinder(wheel.radius, segment=ends, sections=_TYRE_FACETS)
    vertices = np.array(tyre.triangles).reshape(-1, 3)
    normals = np.array(tyre.face_normals, np.float32).repeat(3, axis=0)
    faces = np.arange(len(vertices), dtype=np.int32).reshape(-1, 3)
    return DrawJob(_RUBBER, vertices, normals, None, None, faces, fitted=False)
