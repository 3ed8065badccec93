"""Small things that every car has."""

from bodyshop.cutting import Inlay
from bodyshop.materials import BLACK, GREY, METAL, PAINT, Material
from bodyshop.mesh import Mesh, Pair, Triple, moved, polygon
from bodyshop.regions import Region, rectangle, side, stroke
from bodyshop.solids import box, loft, prism


def door_mirror(root: Triple, size: Pair = (0.17, 0.11), material: Material = PAINT) -> Mesh:
    """A left mirror on a stalk that starts at `root`, inside the bodywork."""
    width, height = size
    shape = [(-1, -0.9), (0.6, -0.9), (1, -0.3), (0.95, 0.7), (0.4, 1), (-1, 0.7)]

    def section(scale: float, z: float) -> list[Triple]:
        return [(0.07 + width * (1 + x * scale) / 2, height * (0.8 + y * scale) / 2, z) for x, y in shape]

    housing = loft([section(1, -0.04), section(0.95, 0.01), section(0.55, 0.055)], material, 70)
    glass = polygon(section(0.8, -0.046)[::-1], METAL)
    return moved(housing + glass + box((0, 0.11), (-0.012, 0.022), (-0.03, 0.02), BLACK), root)


def seat(x: Pair, z: float, y: Pair) -> Mesh:
    """What shows of a seat through the windows: a leaning back and a headrest, which ends at y[1]."""
    low, high = y
    middle, shoulder = sum(x) / 2, high - 0.17
    back = [(z + 0.2, low), (z + 0.07, shoulder), (z - 0.04, shoulder), (z, low)]
    headrest = box((middle - 0.11, middle + 0.11), (shoulder, high), (z - 0.04, z + 0.05), GREY)
    return prism(back, x, GREY) + headrest


def framed(material: Material, region: Region, frame: Material = BLACK) -> tuple[Inlay, Inlay]:
    """A lamp or a grille in a thin frame, so that it stands out from paint of any colour."""
    return Inlay(frame, region.grown(0.018)), Inlay(material, region)


def shut_line(start: Pair, end: Pair) -> Inlay:
    """The gap round a door, between two (z, y) points."""
    return Inlay(BLACK, side(stroke(start, end, 0.012)))


def handle(z: float, y: float, material: Material = METAL) -> Inlay:
    return Inlay(material, side(rectangle((z - 0.08, z + 0.08), (y - 0.014, y + 0.014))))


def pillar(window: Region, bottom: float, top: float, width: float = 0.09) -> Inlay:
    """A black post across a side window, on the line from z = bottom on the ground to z = top, 3 m up."""
    return Inlay(BLACK, window & side(stroke((bottom, 0), (top, 3), width)))
