"""Cut lamps, windows and openings into bodywork. They replace the skin, so nothing is left to z-fight."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from bodyshop.materials import Material
from bodyshop.mesh import Face, Mesh, area_vector, edges, polygon, smoothed, spot, unit
from bodyshop.regions import Region, hull
from bodyshop.triangulation import encloses, triangulate


@dataclass(frozen=True)
class Inlay:
    material: Material
    region: Region


def cut(skin: Mesh, regions: Sequence[Region]) -> tuple[Mesh, list[Mesh]]:
    """The skin outside all regions, and the piece in each. Where regions overlap, the later one wins."""
    rest: Mesh = []
    pieces: list[Mesh] = [[] for _ in regions]
    for face in skin:
        normal = unit(area_vector(face.points))
        across = unit(face.points[1] - face.points[0])
        to_plane = np.column_stack([across, np.cross(normal, across)])
        corners = np.hstack([face.points, face.normals, face.points @ to_plane])
        clipped = [region.clip(corners) for region in regions]
        hits = [(piece, outline) for piece, outline in zip(pieces, clipped) if len(outline)]
        if not hits:
            rest.append(face)
            continue
        for triangle in triangulate([corners, *(outline for _, outline in hits)]):
            owners = [rest, *(piece for piece, outline in hits if encloses(outline, triangle.mean(0)))]
            owners[-1].append(Face(triangle[:, :3], unit(triangle[:, 3:6]), face.material))
    return rest, pieces


def inlaid(skin: Mesh, inlays: Sequence[Inlay]) -> Mesh:
    rest, pieces = cut(skin, [inlay.region for inlay in inlays])
    return rest + filled(pieces, inlays)


def filled(pieces: list[Mesh], inlays: Sequence[Inlay]) -> Mesh:
    return [face for piece, inlay in zip(pieces, inlays) for face in recoloured(piece, inlay.material)]


def recoloured(mesh: Mesh, material: Material) -> Mesh:
    return [replace(face, material=material) for face in mesh]


def pocket(opening: Mesh, surround: Mesh, axis: int, depth: float, material: Material) -> Mesh:
    """Walls and a floor behind a convex opening, sunk until the given coordinate falls to `depth`."""
    rim = {(spot(b), spot(a)) for face in surround for a, b in edges(face.points)}
    keep, floor = np.arange(3) != axis, np.eye(3)[axis] * depth
    walls = [
        wall
        for face in opening
        for a, b in edges(face.points)
        if (spot(a), spot(b)) in rim
        for wall in polygon([a, b, b * keep + floor, a * keep + floor], material)
    ]
    in_plane = [(axis + 1) % 3, (axis + 2) % 3]
    outline = hull(np.unique([spot(p[in_plane]) for face in opening for p in face.points], axis=0))
    return smoothed(walls) + polygon(outline @ np.eye(3)[in_plane] + floor, material)
