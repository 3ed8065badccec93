"""A Godot 4 scene: a body with a `CollisionShape3D` for each piece, and a vehicle's wheels and script."""

import math
import re

import numpy as np

from gabarites.export.asset import Asset, Files
from gabarites.export.drawings import Drawing
from gabarites.export.shapes import Shape
from gabarites.export.text import numbers, quoted
from gabarites.export.vehicle import ACCELERATION, GRAVITY, STEERING_LOCK, SprungWheel, Vehicle
from gabarites.export.writers.glb import GlbWriter
from gabarites.export.writers.glb_copy import KTX2, SPECULAR_GLOSSINESS, WEBP
from gabarites.geometry.pieces import Box, Capsule, Hull
from gabarites.kernels.types import Floats

# Godot's ray makes a wheel sink into the road by nearly its whole sag. So the springs are stiffened until
# that is about as much as a real tyre yields.
_MOST_SAG = 0.03
_FRICTION_SLIP = 1.2  # about a tyre's coefficient of friction; Godot's default of 10.5 rolls a car over
_MOST_LOAD = 4  # times a wheel's load at rest
# A tyre's side force acts at the road, so the centre of mass is kept below this share of half the track.
# Godot's own cure, wheel_roll_influence, does nothing for a body whose origin is on the ground.
_HIGHEST_CENTRE = 0.3

_GODOT_READS = (WEBP, KTX2, SPECULAR_GLOSSINESS)
_BODY_WORD = "(?:(?:conv)?col(?:only)?|rigid|vehicle)"
_ASKS_FOR_A_BODY = re.compile(rf"(?i)[-_](?={_BODY_WORD}[\d\s._]*$)|\$(?={_BODY_WORD})")

_SCRIPT_FILE = "arrow_keys.gd"
_SCRIPT = f"""\
extends VehicleBody3D
## Drives the vehicle with the arrow keys, and brakes with the space bar.

## In metres a second squared.
@export var acceleration := {ACCELERATION}
@export var braking := 7.0
## In radians, and radians a second. It is negative for a vehicle that steers by its rear wheels.
@export var steering_lock := {STEERING_LOCK:.3f}
@export var steering_speed := 1.5

@onready var _wheel_count := find_children("*", "VehicleWheel3D", false, false).size()


func _physics_process(delta: float) -> void:
\tvar to_the_left := Input.get_axis("ui_right", "ui_left")
\tsteering = move_toward(steering, to_the_left * steering_lock, steering_speed * delta)
\t# Godot applies both of these at every wheel. The brake is an impulse.
\tvar mass_a_wheel := mass / _wheel_count
\tif Input.is_action_pressed("ui_select"):
\t\tengine_force = 0.0
\t\tbrake = braking * mass_a_wheel * delta
\telse:
\t\tengine_force = Input.get_axis("ui_down", "ui_up") * acceleration * mass_a_wheel
\t\tbrake = 0.0
"""


def godot_files(asset: Asset) -> Files:
    """Write a .tscn scene and, if the model is drawn, the files that it refers to."""
    resources = []
    nodes = [_body_node(asset)]
    companions = {}
    if not asset.is_collider_alone:
        file = f"{asset.stem}.glb"
        companions[file] = _glb(asset, asset.drawing)
        resources.append(_external("PackedScene", file, "mesh"))
        nodes.append('[node name="mesh" parent="." instance=ExtResource("mesh")]\n')
    if asset.vehicle:
        companions[_SCRIPT_FILE] = _SCRIPT.encode()
        resources.append(_external("Script", _SCRIPT_FILE, "script"))
        for wheel in asset.vehicle.wheels:
            file = f"{asset.stem}-{wheel.name}.glb"
            companions[file] = _glb(asset, asset.wheel_drawings[wheel.name])
            resources.append(_external("PackedScene", file, wheel.name))
            nodes.append(_wheel_node(asset.vehicle, wheel))
            nodes.append(f'[node name="mesh" parent="{wheel.name}" instance=ExtResource("{wheel.name}")]\n')
    resources += map(_shape_resource, asset.shapes)
    nodes += map(_shape_node, asset.shapes)
    header = f"[gd_scene load_steps={len(resources) + 1} format=3]\n"
    return Files("\n".join([header, *resources, *nodes]).encode(), companions)


def _glb(asset: Asset, drawing: Drawing) -> bytes:
    """Write a drawing as a GLB in which no name asks Godot's importer for another body."""
    glb = GlbWriter(asset, _GODOT_READS)
    glb.add_drawing(drawing, None)
    for entry in (*glb.document.tree.get("nodes", []), *glb.document.tree.get("meshes", [])):
        if "name" in entry:
            entry["name"] = _ASKS_FOR_A_BODY.sub(" ", str(entry["name"]))
    return glb.document.content()


def _section(heading: str, properties: dict[str, object]) -> str:
    return f"[{heading}]\n" + "".join(f"{key} = {value}\n" for key, value in properties.items())


def _external(kind: str, path: str, name: str) -> str:
    """Refer to another file. Godot takes a path with no res:// from the scene's own folder."""
    return f'[ext_resource type="{kind}" path="{path}" id="{name}"]\n'


def _body_node(asset: Asset) -> str:
    """Write the root of the scene."""
    kind = "StaticBody3D"
    properties: dict[str, object] = {"editor_description": quoted(asset.note)}
    if asset.mass:
        kind = "RigidBody3D"
        properties["mass"] = float(asset.mass.kilograms)
        properties["center_of_mass_mode"] = 1  # custom
        properties["center_of_mass"] = _vector(asset.mass.centre)
        properties["inertia"] = _vector(asset.mass.inertia)
    if asset.vehicle:
        kind = "VehicleBody3D"
        properties["center_of_mass"] = _vector(_lowered_centre(asset.vehicle, asset.ground or 0.0))
        properties["script"] = 'ExtResource("script")'
        properties["steering_lock"] = round(math.copysign(STEERING_LOCK, asset.vehicle.steered[0].ahead), 3)
    if asset.is_collider_alone:
        properties["metadata/mesh_file"] = quoted(asset.mesh_file)
        properties["metadata/mesh_scale"] = asset.mesh_scale
    return _section(f'node name={_node_name(asset.name)} type="{kind}"', properties)


def _lowered_centre(vehicle: Vehicle, ground: float) -> Floats:
    """Return a centre of mass that is so low that the tyres slide before the vehicle can tip."""
    half_track = np.mean([abs(wheel.left) for wheel in vehicle.wheels])
    return np.minimum(vehicle.mass.centre, (np.inf, ground + _HIGHEST_CENTRE * half_track, np.inf))


def _wheel_node(vehicle: Vehicle, wheel: SprungWheel) -> str:
    """Write a wheel. Its spring is as long as it sags, so the editor shows the wheel where it will rest."""
    sag = min(vehicle.sag, _MOST_SAG)
    stiffening = vehicle.sag / sag
    kilograms = vehicle.sprung_mass.kilograms  # Godot multiplies the spring and the damper by the body's mass
    damping = math.sqrt(stiffening) * wheel.damper / kilograms
    properties: dict[str, object] = {
        "transform": _transform(np.eye(3), wheel.hub),
        "use_as_traction": "true",
        "use_as_steering": "true" if wheel.steers else "false",
        "wheel_roll_influence": 1.0,  # so the side force acts at the road, wherever the origin is
        "wheel_radius": wheel.radius,
        "wheel_rest_length": sag,
        "wheel_friction_slip": _FRICTION_SLIP,
        "suspension_travel": sag + vehicle.bump,
        "suspension_stiffness": stiffening * wheel.spring / kilograms,
        "suspension_max_force": _MOST_LOAD * wheel.share * vehicle.mass.kilograms * GRAVITY,
        "damping_compression": damping,
        "damping_relaxation": damping,
    }
    return _section(f'node name="{wheel.name}" type="VehicleWheel3D" parent="."', properties)


def _shape_resource(shape: Shape) -> str:
    properties: dict[str, object]
    match shape.piece:
        case Capsule(radius=radius):
            kind = "CapsuleShape3D"
            properties = {"radius": radius, "height": shape.length + 2 * radius}
        case Box(size=size):
            kind = "BoxShape3D"
            properties = {"size": _vector(size)}
        case Hull(vertices):
            kind = "ConvexPolygonShape3D"
            properties = {"points": f"PackedVector3Array({numbers(vertices.flat, ', ')})"}
    return _section(f'sub_resource type="{kind}" id="{shape.name}"', properties)


def _shape_node(shape: Shape) -> str:
    return _section(
        f'node name="{shape.name}" type="CollisionShape3D" parent="."',
        {
            "transform": _transform(shape.rotation_along_y, shape.centre),
            "shape": f'SubResource("{shape.name}")',
            "debug_color": f"Color({numbers(shape.rgba, ', ')})",
        },
    )


def _node_name(name: str) -> str:
    """Quote a node's name, without the characters that Godot forbids there."""
    return quoted(re.sub(r'[.:@/"%]', "_", name))


def _vector(values: Floats) -> str:
    return f"Vector3({numbers(values, ', ')})"


def _transform(rotation: Floats, position: Floats) -> str:
    """Write a pose. Its basis goes row by row."""
    return f"Transform3D({numbers([*rotation.round(15).flat, *position], ', ')})"
