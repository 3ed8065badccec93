"""A cross-section through a pair's contact, with both meshes and both colliders."""

from typing import NamedTuple

import numpy as np
from PIL import Image, ImageDraw

from gabarites.geometry.surfaces import surface_of
from gabarites.geometry.transforms import rotation_matrix
from gabarites.kernels.types import Floats, Indices
from gabarites.loading.model import is_scenery
from gabarites.overlays.lettering import font_of, levels
from gabarites.overlays.pair import PAIR_COLOURS
from gabarites.overlays.sketch import CLEAR, COLLIDING, WHITE
from gabarites.scene.forms import gabarites_of, mesh_of
from gabarites.scene.queries.results import Closest
from gabarites.scene.scene import Scene
from gabarites.scene.view import source_at

_PAPER = 0.135, 0.15, 0.18
_FINER = 2  # it is drawn this much larger, and shrunk


class Section(NamedTuple):
    """In metres along the contact's normal and across it, from the contact."""

    meshes: tuple[Floats, ...]  # of each subject, (N, 2, 2) segments
    pieces: tuple[list[Floats], ...]  # of each subject, convex outlines
    ends: Floats  # (2, 2): of the overlap or the gap of the colliders
    height: float  # of the smaller subject
    collides: bool


def section_of(scene: Scene, rows: tuple[int, int], closest: Closest) -> Section:
    """In the upright plane that holds the normal."""
    middle, level = closest.points.mean(axis=0), closest.normal * (1, 0, 1)
    across = level / np.linalg.norm(level) if np.linalg.norm(level) > 1e-3 else np.array([1.0, 0, 0])
    frame = np.array([across, (0, 1, 0), np.cross(across, (0, 1, 0))])
    meshes, pieces, positions, rotations = [], [], scene.positions, scene.rotations
    for row in rows:
        source, turn = source_at(scene, row), (frame @ rotation_matrix(rotations[row])).T
        # A hair aside, or it would lie in a face of whatever is square to it.
        shift = frame @ (positions[row] - middle) + (0, 0, 1e-7)
        meshes.append(
            np.concatenate([_cut(job.vertices @ turn + shift, job.faces) for job in mesh_of(source).jobs])
        )
        surfaces = (
            surface_of(piece, 24) for piece in (() if is_scenery(source) else gabarites_of(source).pieces)
        )
        cuts = (_cut(surface.vertices @ turn + shift, surface.faces).reshape(-1, 2) for surface in surfaces)
        pieces.append([_in_order(points) for points in cuts if len(points) > 2])
    height = min(gabarites_of(source_at(scene, row)).box.size[1] for row in rows)
    return Section(
        tuple(meshes),
        tuple(pieces),
        (closest.points - middle) @ frame[:2].T,
        float(height),
        closest.clearance <= 0,
    )


def plan_of(scene: Scene, row: int, height: float) -> Floats:
    """(N, 2, 3): where a subject's mesh passes through a level plane."""
    turn, shift = rotation_matrix(scene.rotations[row]).T, scene.positions[row] - (0, height, 0)
    jobs = mesh_of(source_at(scene, row)).jobs
    segments = [_cut((job.vertices @ turn + shift)[:, [0, 2, 1]], job.faces) for job in jobs]
    return np.insert(np.concatenate(segments), 1, height, axis=2)


def _cut(vertices: Floats, faces: Indices) -> Floats:
    """Where triangles pass through z = 0."""
    is_above = vertices[:, 2] > 0
    faces = faces[is_above[faces].sum(axis=1) % 3 > 0]
    starts, ends = faces.ravel(), np.roll(faces, 1, axis=1).ravel()
    crosses = is_above[starts] != is_above[ends]
    a, b = vertices[starts[crosses]], vertices[ends[crosses]]
    return (a + (b - a) * (a[:, 2:] / (a[:, 2:] - b[:, 2:])))[:, :2].reshape(-1, 2, 2)


def _in_order(points: Floats) -> Floats:
    return points[np.arctan2(*(points - points.mean(axis=0)).T).argsort()]


def draw_section(section: Section, size: tuple[int, int]) -> Image.Image:
    width, height = size[0] * _FINER, size[1] * _FINER
    image = Image.new("RGB", (width, height), levels(_PAPER))
    canvas, unit = ImageDraw.Draw(image, "RGBA"), max(height / 300, 1.2)
    span = max(1.75 * section.height, 1.6 * np.ptp(section.ends, axis=0).max() * height / width, 0.2)
    outlines = [outline[:, 1] for each in section.pieces for outline in each]
    rise = (
        np.clip((min(map(min, outlines)) + max(map(max, outlines))) / 2, -span / 3, span / 3)
        if outlines
        else 0
    )

    def pixels(points: Floats) -> Floats:
        return (points - (0, rise)) * (1, -1) * height / span + (width / 2, height / 2)

    for outlines, colour in zip(section.pieces, PAIR_COLOURS):
        mask = Image.new("L", image.size)
        for outline in outlines:
            ImageDraw.Draw(mask).polygon(pixels(outline).ravel().tolist(), 95)
        image.paste(levels(colour), mask=mask)
    for segments, colour in zip(section.meshes, PAIR_COLOURS):
        ends = pixels(segments).clip(-1e6, 1e6)
        ends = ends[(ends.max(axis=1) > 0).all(axis=1) & (ends.min(axis=1) < (width, height)).all(axis=1)]
        for segment in np.unique(ends.reshape(-1, 4).round(), axis=0).tolist():
            canvas.line(segment, levels(np.add(colour, 1) / 2), round(2 * unit))
    canvas.line(
        pixels(section.ends).ravel().tolist(),
        levels(COLLIDING if section.collides else CLEAR),
        round(4 * unit),
    )
    bar = next(metres for metres in (10, 5, 2, 1, 0.5, 0.2, 0.1, 0.05) if metres < span / 3)
    x, y, font = 14 * unit, height - 12 * unit, font_of(round(max(22, 11 * unit)))
    canvas.line((x, y, x + bar * height / span, y), levels(WHITE), round(1.5 * unit))
    canvas.text(
        (x, y - 4 * unit), f"{100 * bar:.0f} cm" if bar < 1 else f"{bar:g} m", levels(WHITE), font, "ls"
    )
    return image.reduce(_FINER)
