"""A tractor and a semi-trailer, 16.6 m long when coupled, and a URDF file that joins the two."""

from bodyshop.materials import (
    AMBER_LAMP,
    BLACK,
    GLASS,
    GREY,
    HEAD_LAMP,
    METAL,
    PAINT,
    RED,
    TAIL_LAMP,
    WHITE,
)
from bodyshop.mesh import Mesh, Model, Triple, moved, paired, sided
from bodyshop.solids import Y, Z, box, lathe, loft, prism
from bodyshop.wheels import Wheel

# In metres. Each model's origin is under its middle.
_SIDE = 1.25
_DECK = 1.15  # the top of the fifth wheel, and the underside of the trailer
_FIFTH_WHEEL = -1.6
_KINGPIN = 5.2
_NOSE = 3.0
_CAB_BACK = 0.8
_CAB_TOP = 3.7
_TRAILER_END = 6.8
_TRAILER_TOP = 4.0
_RADIUS = 0.5


def tractor() -> Model:
    """Return a cab-over tractor with two axles."""
    frame = box((0.3, 0.42), (0.65, 0.95), (-_NOSE, _CAB_BACK), BLACK)
    frame += box((0, 1.2), (0.65, 0.85), (-_NOSE, -2.9), BLACK)
    frame += box((0.85, 1.15), (0.68, 0.82), (-_NOSE, -2.89), TAIL_LAMP)
    frame += box((0, 0.7), (0.95, 0.98), (-0.7, _CAB_BACK), GREY)
    frame += lathe(Z, (0.85, 0.64, 0), [(-1.2, 0.26), (-1.12, 0.33), (0.42, 0.33), (0.5, 0.26)], METAL)
    frame += box((0, 0.7), (0.4, 0.6), (-2.2, -2), BLACK) + box((0, 0.9), (0.42, 0.58), (1.52, 1.68), BLACK)
    frame += box((0.62, _SIDE), (1.04, 1.07), (-2.55, -1.65), GREY)
    plate = lathe(Y, (0, 0, _FIFTH_WHEEL), [(0.95, 0.3), (1.08, 0.48), (_DECK, 0.48)], GREY)
    mirror = box((1.2, 1.32), (2.72, 2.76), (2.6, 2.66), BLACK)
    mirror += box((1.3, 1.45), (2.2, 2.78), (2.58, 2.68), BLACK)
    left = {"wheel_front": _wheel(1.6, 0.32), "wheel_rear": _wheel(-2.1, 0.58), "mirror": mirror}
    parts = {"cab": _cab(), "frame": paired(frame), "fifth_wheel": plate}
    return Model(parts | sided(left), paint=(0.72, 0.13, 0.1))


def _cab() -> Mesh:
    def outline(y: float, side: float, front: float) -> list[Triple]:
        half = [(side, y, _CAB_BACK), (side, y, front - 0.16), (side - 0.16, y, front)]
        return half + [(-x, y, z) for x, y, z in half[::-1]]

    levels = (
        (1.08, 1.24, 2.96),
        (1.95, 1.24, 2.96),
        (2.95, 1.2, 2.82),
        (3.3, 1.16, 2.55),
        (_CAB_TOP, 1.1, 1.7),
    )
    half = box((0, _SIDE), (0.35, 0.7), (2.2, _NOSE), GREY) + box((0, 1.24), (0.7, 1.08), (2.2, 2.96), PAINT)
    half += box((0, 0.86), (0.65, 1.08), (_CAB_BACK, 2.2), BLACK)
    half += box((0.78, 1.16), (0.78, 0.98), (2.95, 2.98), HEAD_LAMP)
    half += box((0, 0.72), (0.8, 1.78), (2.95, 2.98), BLACK)
    for y in (0.98, 1.26, 1.54):
        half += box((0, 0.68), (y, y + 0.05), (2.97, 2.99), METAL)
    half += prism([(2.94, 2.03), (2.965, 2.03), (2.85, 2.85), (2.825, 2.85)], (0, 1.02), GLASS)
    window = [(1.23, 2.05, 1.75), (1.23, 2.05, 2.7), (1.2, 2.8, 2.6), (1.2, 2.8, 1.75)]
    half += loft([window, [(x + 0.015, y, z) for x, y, z in window]], GLASS)
    return loft([outline(*level) for level in levels], PAINT, 25) + paired(half)


def semi_trailer() -> Model:
    """Return a box trailer with three axles, and with its legs wound up."""
    end = _TRAILER_END
    body = box((0, _SIDE), (_DECK + 0.2, _TRAILER_TOP - 0.08), (-end + 0.03, end), PAINT)
    body += box((0, _SIDE + 0.02), (_DECK, _DECK + 0.2), (-end, end), GREY)
    body += box((0, _SIDE + 0.02), (_TRAILER_TOP - 0.08, _TRAILER_TOP), (-end, end), WHITE)
    body += box((_SIDE, _SIDE + 0.01), (1.7, 2.05), (-end + 0.4, end - 0.4), RED)
    for x in (0.02, 0.35, 0.85):
        body += box((x, x + 0.04), (_DECK + 0.2, _TRAILER_TOP - 0.08), (-end, -end + 0.03), METAL)
    frame = box((0.4, 0.54), (0.8, _DECK), (-end + 0.1, 3), BLACK)
    frame += box((0.4, 0.54), (0.5, 0.8), (-end + 0.1, -end + 0.22), BLACK)
    frame += box((0, 1.2), (0.45, 0.6), (-end + 0.02, -end + 0.14), GREY)
    frame += box((0.7, 1.2), (0.95, _DECK), (-end + 0.02, -end + 0.14), TAIL_LAMP)
    frame += box((1.2, 1.24), (0.6, 0.72), (-0.4, 2.2), METAL)
    for z in (-0.2, 1.9):
        frame += box((1.16, 1.2), (0.6, _DECK), (z, z + 0.08), BLACK)
        frame += box((1.24, 1.26), (0.62, 0.7), (z, z + 0.12), AMBER_LAMP)
    legs = box((0.6, 0.74), (0.34, _DECK), (2.53, 2.67), GREY) + box(
        (0.54, 0.8), (0.3, 0.34), (2.45, 2.75), GREY
    )
    wheels = {}
    for name, z in zip(("front", "middle", "rear"), (-1.2, -2.5, -3.8)):
        frame += box((0, 0.86), (0.42, 0.8), (z - 0.08, z + 0.08), BLACK)
        wheels[f"wheel_{name}"] = _wheel(z, 0.39)
    kingpin = lathe(Y, (0, 0, _KINGPIN), [(_DECK - 0.08, 0.04), (_DECK, 0.04)], METAL)
    parts = {"body": paired(body), "frame": paired(frame), "legs": paired(legs), "kingpin": kingpin}
    return Model(parts | sided(wheels), paint=(0.9, 0.9, 0.88))


def _wheel(z: float, width: float) -> Mesh:
    wheel = Wheel(_RADIUS, width, rim=0.29, spokes=8, spoke_fill=(1, 0.7), hub=0.6)
    return moved(wheel.mesh(), (_SIDE - 0.015, _RADIUS, z))


def lorry_description() -> str:
    """Return a URDF of the tractor and the trailer as one jointed model. Its X is forward, and its Z up."""

    def link(name: str, mesh: str, x: float, z: float) -> str:
        return f"""\
  <link name="{name}">
    <visual>
      <origin xyz="{x:g} 0 {z:g}" rpy="1.5707963268 0 1.5707963268"/>
      <geometry><mesh filename="{mesh}.obj"/></geometry>
    </visual>
  </link>"""

    return f"""\
<?xml version="1.0"?>
<!-- Written by make_models.py. -->
<robot name="lorry">
{link("tractor", "tractor", 0, 0)}
{link("trailer", "semi_trailer", -_KINGPIN, -_DECK)}
  <joint name="hitch" type="revolute">
    <parent link="tractor"/>
    <child link="trailer"/>
    <origin xyz="{_FIFTH_WHEEL} 0 {_DECK}"/>
    <axis xyz="0 0 1"/>
    <limit lower="-1.4" upper="1.4" effort="0" velocity="0"/>
  </joint>
</robot>
"""
