"""A Godot 4 scene: a body for each link, with its shapes, its joint, and a vehicle's wheels and script."""

import math
import re

import numpy as np

from gabarites.export.asset import FAR, Asset, Files, Link
from gabarites.export.drawings import Drawing
from gabarites.export.shapes import Shape
from gabarites.export.text import numbers, quoted
from gabarites.export.vehicle import ACCELERATION, SPRUNG_SHARE, STEERING_LOCK, SprungWheel, Vehicle
from gabarites.export.writers.glb import GlbWriter
from gabarites.export.writers.glb_copy import KTX2, SPECULAR_GLOSSINESS, WEBP
from gabarites.geometry.pieces import Box, Capsule, Hull, axes_along
from gabarites.kernels.types import Floats
from gabarites.vehicle.joints import HINGE

# Godot's ray makes a wheel sink into the road by nearly its whole sag. So the springs are stiffened until
# that is about as much as a real tyre yields.
_MOST_SAG = 0.03
_FRICTION_SLIP = 1.2  # about a tyre's coefficient of friction; Godot's default of 10.5 rolls a car over
# A tyre's side force acts at the road, so the centre of mass is kept below this share of half the track.
# Godot's own cure, wheel_roll_influence, lifts no force of a body whose origin is on the road.
_HIGHEST_CENTRE = 0.3
# In each step Godot takes away step / roll_influence of the body's sideways speed at each wheel. This much
# influence for each wheel takes 60% in all at 60 Hz: a vehicle drifts with much less, and shakes with more.
_INFLUENCE_A_WHEEL = 1 / 36
_HALF_TURN = 180.0  # degrees; Godot knows no limit beyond it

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
## In kilograms, of the model's other links.
@export var towed_mass := 0.0

@onready var _wheel_count := find_children("*", "VehicleWheel3D", false, false).size()


func _physics_process(delta: float) -> void:
\tvar to_the_left := Input.get_axis("ui_right", "ui_left")
\tsteering = move_toward(steering, to_the_left * steering_lock, steering_speed * delta)
\t# Godot applies both of these at every wheel. The brake is an impulse.
\tvar mass_a_wheel := (mass + towed_mass) / _wheel_count
\tif Input.is_action_pressed("ui_select"):
\t\tengine_force = 0.0
\t\tbrake = braking * mass_a_wheel * delta
\telse:
\t\tengine_force = Input.get_axis("ui_down", "ui_up") * acceleration * mass_a_wheel
\t\tbrake = 0.0
"""


_JOINT_SCRIPT_FILE = "held_joint.gd"
_JOINT_SCRIPT = """\
extends Joint3D
## Holds a hinge or a slide at `value`, and keeps the model's links from colliding with each other.

## In degrees or metres from where the link was exported. Change it gradually, as with a Tween.
@export var value := 0.0
## Otherwise the joint moves freely between its limits.
@export var is_held := true

var _hinge := is_class("HingeJoint3D")
var _lower := "angular_limit/lower" if _hinge else "linear_limit/lower_distance"
var _upper := "angular_limit/upper" if _hinge else "linear_limit/upper_distance"

@onready var _link: RigidBody3D = get_node(node_b)
@onready var _limits := Vector2(get(_lower), get(_upper))
@onready var _is_limited: bool = not _hinge or get("angular_limit/enable")


func _ready() -> void:
\t# In Godot Physics a slider shakes itself apart without this. Jolt would warn of it.
\tif not _hinge and ProjectSettings.get_setting("physics/3d/physics_engine") != "Jolt Physics":
\t\tset("angular_limit/damping", 1.0)
\tfor body in get_parent().get_children():
\t\tif body is PhysicsBody3D and body != _link:
\t\t\t_link.add_collision_exception_with(body)


func _physics_process(_delta: float) -> void:
\t# Godot measures a hinge's angle clockwise.
\tvar at := -deg_to_rad(value) if _hinge else value
\tat = clampf(at, _limits.x, _limits.y) if _is_limited else wrapf(at, -PI, PI)
\tvar wanted := Vector2(at, at) if is_held else _limits
\tif _hinge:
\t\tset("angular_limit/enable", is_held or _is_limited)
\tif wanted != Vector2(get(_lower), get(_upper)):
\t\tset(_lower, wanted.x)
\t\tset(_upper, wanted.y)
\t\t_link.sleeping = false
"""


def godot_files(asset: Asset) -> Files:
    """Write a .tscn scene and the files that it refers to.

    A rigid model's body is the root. Links lie side by side under one, as a body must not carry another.
    So does a vehicle that keeps its file's origin, since its body needs one of its own.
    """
    scene = _Scene(asset)
    facts: dict[str, object] = {"editor_description": quoted(asset.note)}
    if asset.is_collider_alone:
        facts |= {"metadata/mesh_file": quoted(asset.mesh_file), "metadata/mesh_scale": asset.mesh_scale}
    if len(asset.links) == 1 and (asset.ground is None or not asset.vehicle):
        scene.add_link(asset.links[0], _node_name(asset.name), None, facts)
    else:
        scene.add_node(_node_name(asset.name), "Node3D", None, facts)
        for link in asset.links:
            scene.add_link(link, link.name, ".", {})
        for link in asset.links[1:]:
            scene.add_joint(link)
    return scene.files()


class _Scene:
    """The sections of a scene as it is built, and the files that they refer to."""

    def __init__(self, asset: Asset) -> None:
        self._asset = asset
        self._externals: dict[str, str] = {}
        self._companions: dict[str, bytes] = {}
        self._nodes: list[str] = []

    def files(self) -> Files:
        resources = [*self._externals.values(), *map(_shape_resource, self._asset.shapes)]
        header = f"[gd_scene load_steps={len(resources) + 1} format=3]\n"
        return Files("\n".join([header, *resources, *self._nodes]).encode(), self._companions)

    def add_node(self, name: str, kind: str, parent: str | None, properties: dict[str, object]) -> None:
        place = "" if parent is None else f' parent="{parent}"'
        self._nodes.append(_section(f'node name={quoted(name)} type="{kind}"{place}', properties))

    def add_link(self, link: Link, name: str, parent: str | None, properties: dict[str, object]) -> None:
        """Add a link as a body, with its mesh, its wheels and its shapes."""
        asset = self._asset
        vehicle = asset.vehicle
        kind = "VehicleBody3D" if link.wheels else "RigidBody3D" if link.mass else "StaticBody3D"
        shift = np.zeros(3)  # from the link's frame to the body's
        if parent:
            shift = -_under_the_centre(asset, link)
            properties = properties | {"transform": _transform(np.eye(3), link.origin - shift)}
        properties = properties | _mass_properties(link, shift)
        if vehicle and not link.joint:
            properties["script"] = self._external("Script", _SCRIPT_FILE, _SCRIPT.encode())
            properties["steering_lock"] = round(math.copysign(STEERING_LOCK, vehicle.steered[0].ahead), 3)
            towed = (each.mass.kilograms for each in asset.links[1:] if each.mass)
            properties["towed_mass"] = float(sum(towed))
        self.add_node(name, kind, parent, properties)
        path = "." if parent is None else name
        self._add_mesh(f"{asset.stem}-{link.name}" if link.joint else asset.stem, link.drawing, path, shift)
        for wheel in link.wheels:
            assert vehicle
            fields = _wheel_properties(vehicle, link, wheel._replace(hub=wheel.hub + shift))
            self.add_node(wheel.name, "VehicleWheel3D", path, fields)
            hub = wheel.name if parent is None else f"{name}/{wheel.name}"
            self._add_mesh(f"{asset.stem}-{wheel.name}", asset.wheel_drawings[wheel.name], hub, np.zeros(3))
        for shape in link.shapes:
            self.add_node(shape.name, "CollisionShape3D", path, _shape_properties(shape, shift))

    def add_joint(self, link: Link) -> None:
        """Add a link's joint. A hinge turns about its own Z, clockwise, and a slider moves along its X."""
        joint = link.joint
        assert joint
        axes = axes_along(joint.axis).T
        properties: dict[str, object] = {
            "transform": _transform(axes if joint.kind == HINGE else axes[:, [2, 0, 1]], joint.origin),
            "node_a": f'NodePath("../{self._asset.links[joint.parent].name}")',
            "node_b": f'NodePath("../{link.name}")',
        }
        low, high = np.clip(joint.limits, -FAR, FAR).tolist()
        if joint.kind != HINGE:
            properties |= {"linear_limit/upper_distance": high, "linear_limit/lower_distance": low}
        elif max(high, -low) <= _HALF_TURN:
            properties["angular_limit/enable"] = "true"
            properties |= {
                "angular_limit/upper": math.radians(-low),
                "angular_limit/lower": math.radians(-high),
            }
        properties["script"] = self._external("Script", _JOINT_SCRIPT_FILE, _JOINT_SCRIPT.encode())
        properties["is_held"] = "true" if link.load else "false"
        self.add_node(joint.name, "HingeJoint3D" if joint.kind == HINGE else "SliderJoint3D", ".", properties)

    def _add_mesh(self, stem: str, drawing: Drawing, parent: str, shift: Floats) -> None:
        if drawing.nodes:
            instance = self._external("PackedScene", f"{stem}.glb", _glb(self._asset, drawing))
            place: dict[str, object] = {"transform": _transform(np.eye(3), shift)} if shift.any() else {}
            self._nodes.append(_section(f'node name="mesh" parent="{parent}" instance={instance}', place))

    def _external(self, kind: str, file: str, content: bytes) -> str:
        """Add a file, and return a reference to it. A path with no res:// starts at the scene's folder."""
        name = re.sub(r"\W", "_", file)
        self._companions[file] = content
        self._externals[file] = f'[ext_resource type="{kind}" path="{file}" id="{name}"]\n'
        return f'ExtResource("{name}")'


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


def _under_the_centre(asset: Asset, link: Link) -> Floats:
    """Return the point of the road under a link's centre of mass, or its origin if it has no wheels.

    Godot finds a tyre's slip as if the body's origin were that centre, so a trailer would pivot elsewhere.
    """
    if not (link.mass and link.wheels):
        return np.zeros(3)
    return np.array([link.mass.centre[0], (asset.ground or 0.0) - link.origin[1], link.mass.centre[2]])


def _mass_properties(link: Link, shift: Floats) -> dict[str, object]:
    """Return a body's mass. On wheels its centre is so low that the tyres slide before it can tip."""
    if not link.mass:
        return {}
    centre = link.mass.centre + shift
    if link.wheels and (half_track := np.mean([abs(wheel.left) for wheel in link.wheels])):
        centre[1] = min(centre[1], _HIGHEST_CENTRE * half_track)
    inertia = link.mass.inertia
    if link.load:  # Godot's solvers let a light link droop, and one that is held loses nothing by this
        inertia = np.full(3, inertia.max() + link.mass.kilograms * link.mass.centre @ link.mass.centre)
    return {
        "mass": float(link.mass.kilograms),
        "center_of_mass_mode": 1,  # custom
        "center_of_mass": _vector(centre),
        "inertia": _vector(inertia),
    }


def _wheel_properties(vehicle: Vehicle, link: Link, wheel: SprungWheel) -> dict[str, object]:
    """Describe a wheel. Its spring is as long as it sags, so the editor shows it where it will rest."""
    assert link.mass
    sag = min(vehicle.sag, _MOST_SAG)
    stiffening = vehicle.sag / sag
    kilograms = SPRUNG_SHARE * link.mass.kilograms  # Godot multiplies the spring and the damper by the mass
    damping = math.sqrt(stiffening) * wheel.damper / kilograms
    return {
        "transform": _transform(np.eye(3), wheel.hub),
        "use_as_traction": "false" if wheel.link else "true",
        "use_as_steering": "true" if wheel.steers else "false",
        "wheel_roll_influence": _INFLUENCE_A_WHEEL * len(link.wheels),
        "wheel_radius": wheel.radius,
        "wheel_rest_length": sag,
        "wheel_friction_slip": _FRICTION_SLIP,
        "suspension_travel": sag + vehicle.bump,
        "suspension_stiffness": stiffening * wheel.spring / kilograms,
        "suspension_max_force": vehicle.most_force(wheel),
        "damping_compression": damping,
        "damping_relaxation": damping,
    }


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


def _shape_properties(shape: Shape, shift: Floats) -> dict[str, object]:
    return {
        "transform": _transform(shape.rotation_along_y, shape.centre + shift),
        "shape": f'SubResource("{shape.name}")',
        "debug_color": f"Color({numbers(shape.rgba, ', ')})",
    }


def _node_name(name: str) -> str:
    """Return a name without the characters that Godot forbids in a node's."""
    return re.sub(r'[.:@/"%]', "_", name)


def _vector(values: Floats) -> str:
    return f"Vector3({numbers(values, ', ')})"


def _transform(rotation: Floats, position: Floats) -> str:
    """Write a pose. Its basis goes row by row."""
    return f"Transform3D({numbers([*rotation.round(15).flat, *position], ', ')})"
