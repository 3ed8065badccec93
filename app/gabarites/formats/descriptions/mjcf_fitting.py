"""Fits a primitive to a mesh as MuJoCo does, for a geom that has both a primitive's type and a mesh."""

import numpy as np

from gabarites.formats.descriptions import values
from gabarites.formats.descriptions.values import DescriptionError
from gabarites.formats.meshing import solids
from gabarites.formats.meshing.solids import Solid
from gabarites.kernels.types import Floats


def fitted(kind: str, mesh: Solid, inertia: str, fits_bounds: bool) -> tuple[Floats, Floats]:
    """Return the `size` of the geom, and its transform in the mesh's frame.

    It lies on the principal axes of inertia, with Z the longest. It stands for the box of the same inertia
    or, if it `fits_bounds`, for the box round the mesh.
    """
    triangles = _triangles(mesh)
    vertices = triangles.reshape(-1, 3)
    if inertia == "convex":
        triangles = _triangles(solids.hull(vertices))
    centre, covariance = _moments(triangles, inertia)
    variances, axes = np.linalg.eigh(covariance)
    axes[:, 0] *= np.linalg.det(axes)
    x, y, z = half = np.sqrt(3 * variances.clip(0))
    sizes = {
        "sphere": (half.mean(), 0, 0),
        "capsule": ((x + y) / 2, max(z - (x + y) / 4, 0), 0),
        "cylinder": ((x + y) / 2, z, 0),
    }
    if fits_bounds:
        local = (vertices - centre) @ axes
        centre = centre + axes @ (local.min(axis=0) + local.max(axis=0)) / 2
        x, y, z = half = np.ptp(local, axis=0) / 2
        radius = max(x, y)
        sizes = {
            "sphere": (half.max(), 0, 0),
            "capsule": (radius, max(z - radius, 0), 0),
            "cylinder": (radius, z, 0),
        }
    return np.array(sizes.get(kind, half)), values.pose(centre, axes)


def _triangles(solid: Solid) -> Floats:
    return np.vstack([surface.vertices[surface.faces] for surface in solid.surfaces])


def _moments(triangles: Floats, inertia: str) -> tuple[Floats, Floats]:
    """Return the centre and the covariance of a mesh's mass, by the rule that its `inertia` names."""
    normals = np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0])
    areas = np.linalg.norm(normals, axis=1)
    middles = triangles.mean(axis=1)

    def masses(apex: Floats) -> Floats:
        """Return each triangle's share of the mass: by its area, or by its tetrahedron with the apex."""
        weights = areas if inertia == "shell" else ((middles - apex) * normals).sum(axis=1)
        weights = weights if inertia == "exact" else np.abs(weights)
        if not weights.sum():
            raise DescriptionError("a primitive cannot be fitted to a mesh that has no volume")
        return weights / weights.sum()

    centre = areas @ middles / (areas.sum() or 1)
    if inertia != "shell":
        centre = masses(centre) @ (0.75 * middles + 0.25 * centre)
    corners = triangles - centre
    corners = np.concatenate([corners, corners.sum(axis=1, keepdims=True)], axis=1)
    products = np.einsum("n,nki,nkj->ij", masses(centre), corners, corners)
    return centre, products / (12 if inertia == "shell" else 20)
