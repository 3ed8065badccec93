"""A cross-section through a pair's contact, with both meshes and both colliders."""

from typing import NamedTuple

import numpy as np
from PIL import Image, ImageDraw

from gabarites.geometry.surfaces import surface_of
from gabarites.geometry.transforms import rotation_matrix
from gabarites.kernels.types import Floats, Indices
from gabarites.loading.model import Scenery, StandIn
from gabarites.overlays.lettering import font_of, levels
from gabarites.overlays.pair import PAIR_COLOURS
from gabarites.overlays.sketch import CLEAR, COLLIDING, WHITE
from gabarites.scene.forms import gabarites_of, mesh_of
from gabarites.scene.queries.results import Closest
from gabarites.scene.scene import Scene
from gabarites.scene.view import links_at, source_at

_PAPER = 0.135, 0.15, 0.18
_SUPERSAMPLING = 2  # it is drawn this much larger, and shrunk
_RINGS = 24  # of the mesh that stands for a round piece
_FILL_ALPHA = 95  # of 255
_SCALE_BARS = 10, 5, 2, 1, 0.5, 0.2, 0.1, 0.05  # metres


class Section(NamedTuple):
    """A cut through two subjects, in metres from their contact: along its normal, and upward."""

    meshes: tuple[Floats, ...]  # for each subject, (N, 2, 2) segments
    pieces: tuple[list[Floats], ...]  # for each subject, convex outlines
    ends: Floats  # (2, 2): the ends of the colliders' overlap or gap
    height: float  # of the smaller subject
    collides: bool


def section_of(scene: Scene, rows: tuple[int, int], closest: Closest) -> Section:
    """Return the section of two subjects in the upright plane that holds their contact's normal."""
    middle = closest.points.mean(axis=0)
    level = closest.normal * (1, 0, 1)
    across = level / np.linalg.norm(level) if np.linalg.norm(level) > 1e-3 else np.array([1.0, 0, 0])
    frame = np.array([across, (0, 1, 0), np.cross(across, (0, 1, 0))])
    meshes = []
    pieces = []
    for row, link in zip(rows, closest.links):
        source, position, rotation = links_at(scene, row)[link]
        turn = (frame @ rotation_matrix(rotation)).T
        # The plane is set slightly aside, or it would lie in a face of whatever is square to it.
        shift = frame @ (position - middle) + (0, 0, 1e-7)
        mesh = mesh_of(gabarites_of(source) if isinstance(source, StandIn) else source)
        segments = [_cut(job.vertices @ turn + shift, job.faces) for job in mesh.jobs]
        meshes.append(np.concatenate(segments))
        outlines = []
        for piece in () if isinstance(source, Scenery) else gabarites_of(source).pieces:
            surface = surface_of(piece, _RINGS)
            points = _cut(surface.vertices @ turn + shift, surface.faces).reshape(-1, 2)
            if len(points) > 2:
                outlines.append(_in_order(points))
        pieces.append(outlines)
    height = min(gabarites_of(source_at(scene, row)).box.size[1] for row in rows)
    ends = (closest.points - middle) @ frame[:2].T
    return Section(tuple(meshes), tuple(pieces), ends, float(height), collides=closest.clearance <= 0)


def plan_of(scene: Scene, row: int, height: float) -> Floats:
    """Return the (N, 2, 3) segments in which a subject's mesh passes through a level plane."""
    turn = rotation_matrix(scene.rotations[row]).T
    shift = scene.positions[row] - (0, height, 0)
    jobs = mesh_of(source_at(scene, row)).jobs
    segments = [_cut((job.vertices @ turn + shift)[:, [0, 2, 1]], job.faces) for job in jobs]
    return np.insert(np.concatenate(segments), 1, height, axis=2)


def _cut(vertices: Floats, faces: Indices) -> Floats:
    """Return the (N, 2, 2) segments in which triangles pass through the plane z = 0."""
    is_above = vertices[:, 2] > 0
    faces = faces[is_above[faces].sum(axis=1) % 3 > 0]
    starts, ends = faces.ravel(), np.roll(faces, 1, axis=1).ravel()
    crosses = is_above[starts] != is_above[ends]
    a, b = vertices[starts[crosses]], vertices[ends[crosses]]
    return (a + (b - a) * (a[:, 2:] / (a[:, 2:] - b[:, 2:])))[:, :2].reshape(-1, 2, 2)


def _in_order(points: Floats) -> Floats:
    """Return the points of a convex outline in order round it."""
    return points[np.arctan2(*(points - points.mean(axis=0)).T).argsort()]


def draw_section(section: Section, size: tuple[int, int]) -> Image.Image:
    """Return an image of a section, with a scale bar."""
    width, height = (side * _SUPERSAMPLING for side in size)
    image = Image.new("RGB", (width, height), levels(_PAPER))
    canvas = ImageDraw.Draw(image, "RGBA")
    pen_width = max(height / 300, 1.2)
    # The metres from top to bottom leave room round the smaller subject, and round the gap.
    span = max(1.75 * section.height, 1.6 * np.ptp(section.ends, axis=0).max() * height / width, 0.2)
    rise = np.clip(_middle_height(section), -span / 3, span / 3)

    def pixels(points: Floats) -> Floats:
        return (points - (0, rise)) * (1, -1) * height / span + (width / 2, height / 2)

    for outlines, colour in zip(section.pieces, PAIR_COLOURS):
        mask = Image.new("L", image.size)
        for outline in outlines:
            ImageDraw.Draw(mask).polygon(pixels(outline).ravel().tolist(), _FILL_ALPHA)
        image.paste(levels(colour), mask=mask)
    for segments, colour in zip(section.meshes, PAIR_COLOURS):
        ends = pixels(segments).clip(-1e6, 1e6)
        is_seen = (ends.max(axis=1) > 0).all(axis=1) & (ends.min(axis=1) < (width, height)).all(axis=1)
        paler = np.add(colour, 1) / 2
        for segment in np.unique(ends[is_seen].reshape(-1, 4).round(), axis=0).tolist():
            canvas.line(segment, levels(paler), round(2 * pen_width))
    gap_colour = COLLIDING if section.collides else CLEAR
    canvas.line(pixels(section.ends).ravel().tolist(), levels(gap_colour), round(4 * pen_width))

    bar = next(metres for metres in _SCALE_BARS if metres < span / 3)
    x, y = 14 * pen_width, height - 12 * pen_width
    canvas.line((x, y, x + bar * height / span, y), levels(WHITE), round(1.5 * pen_width))
    text = f"{100 * bar:.0f} cm" if bar < 1 else f"{bar:g} m"
    canvas.text((x, y - 4 * pen_width), text, levels(WHITE), font_of(round(max(22, 11 * pen_width))), "ls")
    return image.reduce(_SUPERSAMPLING)


def _middle_height(section: Section) -> float:
    """Return how far the middle of the colliders lies above the contact."""
    outlines = [outline for outlines in section.pieces for outline in outlines]
    if not outlines:
        return 0.0
    heights = np.concatenate(outlines)[:, 1]
    return float(heights.min() + heights.max()) / 2
