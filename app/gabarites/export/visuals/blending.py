"""Splits the solid triangles of a material from those that its texture makes see-through.

Engines draw a blended material without depth, so a body that shares one with its glass shows its inside.
"""

from dataclasses import replace

import numpy as np

from gabarites.formats.material import SOLID_ALPHA, Material, Pixels, needs_blending
from gabarites.kernels.types import Floats, Mask, Singles
from gabarites.loading.meshes.draw_jobs import DrawJob, part_of

# A triangle is sampled about once a texel, within these limits.
_FEWEST_SAMPLES = 4
_MOST_SAMPLES = 2_000_000  # for a whole draw job, beyond each triangle's fewest
_INSET = 0.02  # towards the centroid, since an atlas is often clear just outside its islands


def split_by_blending(job: DrawJob) -> list[DrawJob]:
    """Return a draw job as an opaque job and a blended one, or as whichever of them has any triangles."""
    material = job.material
    is_clear_all_over = needs_blending(material.opacity, None)
    if not material.transparent or is_clear_all_over or material.image is None or job.uvs is None:
        return [job]
    is_clear = _clear_triangles(job.uvs[job.faces], material.image, material)
    opaque = replace(job, material=replace(material, transparent=False))
    return [
        part_of(whole, chosen) for whole, chosen in ((opaque, ~is_clear), (job, is_clear)) if chosen.any()
    ]


def _clear_triangles(corners: Singles, image: Pixels, material: Material) -> Mask:
    """Mark the triangles, given by their texture coordinates, that cover any see-through texel."""
    height, width = image.shape[:2]
    texels = (corners * (1, -1) + (0, 1)) * (width, height)  # the image's first row is its top
    first = texels[:, 1] - texels[:, 0]
    second = texels[:, 2] - texels[:, 0]
    areas = np.minimum(np.abs(first[:, 0] * second[:, 1] - first[:, 1] * second[:, 0]) / 2, width * height)
    counts = _FEWEST_SAMPLES + (areas * _MOST_SAMPLES / max(areas.sum(), _MOST_SAMPLES)).astype(int)
    owners = np.repeat(np.arange(len(corners)), counts)
    weights = _barycentric_samples(len(owners))
    points = texels[owners, 0] + weights[:, :1] * first[owners] + weights[:, 1:] * second[owners]
    columns, rows = (
        np.floor(along % size if repeats else along).clip(0, size - 1).astype(int)
        for along, size, repeats in zip(points.T, (width, height), material.repeats)
    )
    is_clear = np.zeros(len(corners), bool)
    is_clear[owners[image[rows, columns, 3] < SOLID_ALPHA]] = True
    return is_clear


def _barycentric_samples(count: int) -> Floats:
    """Return the weights of a triangle's last two corners at points spread over it, always the same."""
    weights = np.random.default_rng(0).random((count, 2))
    is_outside = weights.sum(axis=1) > 1
    weights[is_outside] = 1 - weights[is_outside]
    return weights * (1 - _INSET) + _INSET / 3
