"""A model's meshes as engines take them: on their axes, with their images, and with each wheel apart.

Engines draw a blended material without depth, so a body that shares one with its glass shows its inside.
"""

import io
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from PIL import Image

from gabarites.export.storing import digest_of
from gabarites.export.text import identifier
from gabarites.formats.material import (
    SOLID_ALPHA,
    Colour,
    Material,
    Pbr,
    Pixels,
    colour_of,
    needs_blending,
    pbr_of,
    to_linear,
    without_maps,
)
from gabarites.formats.textures import images_of
from gabarites.kernels.types import Floats, Indices, Mask, Singles
from gabarites.late_imports import imported
from gabarites.loading.draw_jobs import DrawJob, DrawnMesh, part_of
from gabarites.loading.moving_parts import moving_parts
from gabarites.loading.wheels.parts import BODY, WheelParts
from gabarites.vehicle.wheels import Wheel

_LONGEST_NAME = 40  # characters of a material's name, which may become part of a file's
_SHORTEST_NORMAL = 1e-6  # a shorter one has no direction, and glTF allows only unit normals
_PNG_COMPRESSION = 2  # higher levels take several times as long, for a few percent

# A triangle is sampled about once a texel, within these limits.
_FEWEST_SAMPLES = 4
_MOST_SAMPLES = 2_000_000  # for a whole draw job, beyond each triangle's fewest
_INSET = 0.02  # towards the centroid, since an atlas is often clear just outside its islands

_AXLE = np.array([1.0, 0, 0])
_RUBBER = Material("tyre", diffuse=(0.15, 0.15, 0.15), base_colour=(0.02, 0.02, 0.02), specular=0.0)
_TYRE_FACETS = 32


class Visual(NamedTuple):
    """One draw job, with its material as engines describe it."""

    name: str  # an identifier
    job: DrawJob
    pbr: Pbr
    images: dict[str, str]  # file names by use: "colour", or a field of `PbrImages`

    @property
    def colour(self) -> Colour:
        """Return the linear colour for a format that has no vertex colours: it takes in their mean."""
        tint = 1 if self.job.colours is None else to_linear(self.job.colours).mean(axis=0)
        return colour_of(np.multiply(self.job.material.base_colour, tint))


def visuals_of(
    meshes: Sequence[Sequence[DrawJob]], axes: Floats
) -> tuple[list[tuple[Visual, ...]], dict[str, Pixels]]:
    """Return the visuals of each mesh on an engine's axes, and all their images by file name."""
    jobs = [
        (row, part) for row, mesh in enumerate(meshes) for job in mesh for part in _split_by_blending(job)
    ]
    pbrs = [pbr_of(job.material) for _, job in jobs]
    visuals: list[list[Visual]] = [[] for _ in meshes]
    file_names: dict[int, str] = {}  # by the identity of the image, which materials share
    images: dict[str, Pixels] = {}
    for index, ((row, job), pbr, maps) in enumerate(zip(jobs, pbrs, images_of(pbrs))):
        uses = {} if job.uvs is None else {"colour": job.material.image, **maps._asdict()}
        files = {}
        for use, image in uses.items():
            if image is not None:
                if id(image) not in file_names:
                    file_names[id(image)] = image_name(use, image)
                files[use] = file_names[id(image)]
                images[files[use]] = image
        if not files.keys() - {"colour"}:
            pbr = without_maps(pbr)
        name = f"{identifier(job.material.name)[:_LONGEST_NAME]}_{index}"
        visuals[row].append(Visual(name, _on_axes(job, axes), pbr, files))
    return list(map(tuple, visuals)), images


def image_name(use: str, pixels: Pixels) -> str:
    """Name an image's file by its content, since Gazebo takes all the images of one name for the same."""
    return f"textures/{use}_{digest_of(str(pixels.shape).encode() + pixels.tobytes())[:8]}.png"


def _on_axes(job: DrawJob, axes: Floats) -> DrawJob:
    """Turn a draw job to an engine's axes, and give every normal a length of 1."""
    lengths = np.linalg.norm(job.normals, axis=1, keepdims=True)
    normals = np.where(lengths > _SHORTEST_NORMAL, job.normals / lengths.clip(_SHORTEST_NORMAL), (0, 1, 0))
    return replace(job, vertices=job.vertices @ axes, normals=(normals @ axes).astype(np.float32))


def png_of(pixels: Pixels) -> bytes:
    """Encode an image, with an alpha channel only if it uses one."""
    has_alpha = pixels[..., 3].min() < 255
    stream = io.BytesIO()
    picture = Image.fromarray(pixels if has_alpha else pixels[..., :3])
    picture.save(stream, "PNG", compress_level=_PNG_COMPRESSION)
    return stream.getvalue()


def _split_by_blending(job: DrawJob) -> list[DrawJob]:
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


class VehicleMeshes(NamedTuple):
    """The draw jobs of a body, in the standing frame, and those of each wheel, centred on its hub."""

    body: tuple[DrawJob, ...]
    wheels: list[tuple[DrawJob, ...]]
    remarks: list[str]


def vehicle_meshes(mesh: DrawnMesh) -> VehicleMeshes:
    """Split a mesh that has wheels. A fused wheel is cut out, and one with no triangles gets a plain tyre."""
    assert mesh.parts is not None
    owners = _with_fused_wheels(mesh, mesh.parts)
    parts = moving_parts(replace(mesh, parts=replace(mesh.parts, owners=owners)))
    wheels = [
        tuple(_about_hub(job, wheel.center, axle) for job in jobs) or (_plain_tyre(wheel),)
        for wheel, axle, jobs in zip(mesh.wheels, mesh.parts.axes, parts.wheels)
    ]
    remarks = []
    cut = len(np.unique(owners[owners != mesh.parts.owners]))
    if cut:
        remarks.append(f"{cut} of its wheels had to be cut out of the body's mesh, which may leave gaps")
    plain = sum(not jobs for jobs in parts.wheels)
    if plain:
        remarks.append(f"the mesh lacks {plain} of its wheels, so plain tyres are drawn in their place")
    return VehicleMeshes(parts.body, wheels, remarks)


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


def _about_hub(job: DrawJob, hub: Floats, axle: Floats) -> DrawJob:
    """Centre a wheel's job on its hub, and straighten it if it was saved steered or cambered."""
    axle = axle if axle[0] > 0 else -axle
    # Two reflections make the shortest rotation from one unit vector to another.
    turn = _reflection(axle + _AXLE) @ _reflection(_AXLE)
    return replace(job, vertices=(job.vertices - hub) @ turn, normals=(job.normals @ turn).astype(np.float32))


def _reflection(normal: Floats) -> Floats:
    return np.asarray(np.eye(3) - 2 * np.outer(normal, normal) / (normal @ normal))


def _plain_tyre(wheel: Wheel) -> DrawJob:
    """Return a black cylinder of a wheel's size, centred on the origin."""
    ends = np.outer((-0.5, 0.5), wheel.width * _AXLE)
    tyre = imported("trimesh").creation.cylinder(wheel.radius, segment=ends, sections=_TYRE_FACETS)
    vertices = np.array(tyre.triangles).reshape(-1, 3)
    normals = np.array(tyre.face_normals, np.float32).repeat(3, axis=0)
    faces = np.arange(len(vertices), dtype=np.int32).reshape(-1, 3)
    return DrawJob(_RUBBER, vertices, normals, None, None, faces, fitted=False)
