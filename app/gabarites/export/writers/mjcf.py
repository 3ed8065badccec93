"""MJCF, for MuJoCo: a body for each link, with a geom for each piece, and one for each wheel."""

import math
from dataclasses import replace
from itertools import combinations, product
from pathlib import PurePosixPath
from xml.etree.ElementTree import Element, SubElement

import numpy as np

from gabarites.export.asset import FAR, Asset, Files, Link
from gabarites.export.drawings import Drawing
from gabarites.export.rigid_body import Mass
from gabarites.export.shapes import Shape
from gabarites.export.text import distinct, number, numbers
from gabarites.export.vehicle import ACCELERATION, GRAVITY, STEERING_LOCK, SprungWheel, Vehicle
from gabarites.export.visuals import png_of
from gabarites.export.writers.obj import obj_text
from gabarites.export.writers.xml import document, root_of
from gabarites.formats.material import to_srgb
from gabarites.geometry.pieces import Box, Capsule, Hull
from gabarites.kernels.types import Floats
from gabarites.loading.draw_jobs import DrawJob
from gabarites.vehicle.joints import UNLIMITED, Joint

_VISUAL_GROUP = "2"
_SPECK = 1e-4 * np.vstack([np.zeros(3), np.eye(3)])  # a tetrahedron, a tenth of a millimetre wide
_SPECK_FACES = np.array([(0, 2, 1), (0, 1, 3), (0, 3, 2), (1, 2, 3)], np.int32)

COLLISION_GROUP = "3"  # MuJoCo's viewer hides this group of geoms at first

_SERVO_FREQUENCY = 60.0  # radians a second, at which a slide sags by 3 mm under its own weight
_TOP_SPEED = 50.0  # metres a second, at which the wheels' damping takes all the drive
_STEERING_TIME = 0.1  # seconds that the wheels take to follow the control
_STEERING_GIVE = 0.02  # radians by which they yield to a torque of the vehicle's weight on a wheel's radius
_STEERING_ARMATURE = 20  # times a wheel's own inertia, since MuJoCo's constraints are as stiff as it is large
_LINKAGE_DEGREE = 4  # of the polynomial by which MuJoCo can couple two joints
_LINKAGE_SAMPLES = 21


def mjcf_files(asset: Asset) -> Files:
    """Write the MJCF file and, if the model is drawn, its meshes and textures."""
    root = root_of("mujoco", asset.note, model=asset.name)
    # MuJoCo's names are global, and it keeps "world" for itself.
    name = "world_body" if asset.name == "world" else asset.name
    if asset.is_collider_alone:
        custom = SubElement(root, "custom")
        SubElement(custom, "text", name=f"{name}_mesh_file", data=asset.mesh_file)
        SubElement(custom, "numeric", name=f"{name}_mesh_scale", data=number(asset.mesh_scale))
    library = SubElement(root, "asset")
    files = _add_materials(library, asset, name)
    bodies = [SubElement(SubElement(root, "worldbody"), "body", name=name)]
    if asset.mass:
        bodies[0].set("pos", numbers([0, 0, asset.lift]))
    if asset.mass or asset.is_collider_alone:
        SubElement(bodies[0], "freejoint")
    for link in asset.links:
        if link.joint:
            bodies.append(_add_link(bodies[link.joint.parent], name, link, link.joint))
        body = bodies[-1]
        if mass := asset.sprung_mass(link):
            _add_inertial(body, mass)
        for shape in link.shapes:
            geom = _add_shape(body, library, f"{name}_{shape.name}", shape)
            if not asset.is_collider_alone:
                geom.set("group", COLLISION_GROUP)
        files |= _add_drawing(body, library, asset, name, link.drawing, link.name if link.joint else "mesh")
        for wheel in link.wheels:
            assert asset.vehicle
            hub = _add_wheel(body, name, asset.vehicle, wheel)
            files |= _add_drawing(hub, library, asset, name, asset.wheel_drawings[wheel.name], wheel.name)
    if asset.vehicle or len(bodies) > 1:
        SubElement(root, "option", integrator="implicitfast")
        _add_exclusions(SubElement(root, "contact"), name, asset, [body.attrib["name"] for body in bodies])
        actuators = SubElement(root, "actuator")
        if asset.vehicle:
            _add_controls(root, actuators, name, asset.vehicle)
        _add_servos(actuators, asset)
    return Files(document(root), files)


def _add_link(parent: Element, prefix: str, link: Link, joint: Joint) -> Element:
    """Add a link's body with its joint, and return it."""
    body = SubElement(parent, "body", name=f"{prefix}_{link.name}", pos=numbers(link.offset))
    element = SubElement(body, "joint", name=joint.name, type=joint.kind, axis=numbers(joint.axis))
    if joint.limits != UNLIMITED:
        element.set("range", numbers(_range_of(joint)))  # a hinge's is in degrees
    if link.load:
        element.set("damping", number(2 * _SERVO_FREQUENCY * link.load.inertia))
    return body


def _range_of(joint: Joint) -> Floats:
    """Return a joint's limits as MuJoCo takes them: finite, and apart."""
    low, high = np.clip(joint.limits, -FAR, FAR)
    return np.array([low, max(high, low + 1 / FAR)])


def _add_servos(actuators: Element, asset: Asset) -> None:
    """Add an actuator that holds each joint at its control, but for those that trail."""
    for link in asset.links:
        if link.joint and link.load:
            name = link.joint.name
            gain = number(_SERVO_FREQUENCY**2 * link.load.inertia)
            servo = SubElement(actuators, "position", name=name, joint=name, kp=gain)
            if link.joint.limits != UNLIMITED:
                servo.set("inheritrange", "1")


def _add_inertial(body: Element, mass: Mass) -> None:
    SubElement(
        body,
        "inertial",
        pos=numbers(mass.centre),
        mass=number(mass.kilograms),
        diaginertia=numbers(mass.inertia),
    )


def _add_shape(body: Element, library: Element, name: str, shape: Shape) -> Element:
    """Add a piece as a geom, and return that. A hull's vertices go into the library of assets."""
    match shape.piece:
        case Capsule(a, b, radius) if shape.length:
            fields = {"type": "capsule", "fromto": numbers([*a, *b]), "size": number(radius)}
        case Capsule(radius=radius):
            fields = {"type": "sphere", "pos": numbers(shape.centre), "size": number(radius)}
        case Box(center, axes, size):
            pose = {"pos": numbers(center), "xyaxes": numbers(axes[:2].flat)}
            fields = {"type": "box", **pose, "size": numbers(size / 2)}
        case Hull(vertices):
            SubElement(library, "mesh", name=name, vertex=numbers(vertices.flat))
            fields = {"type": "mesh", "mesh": name}
    return SubElement(body, "geom", {"name": name, **fields, "rgba": numbers(shape.rgba)})


def _add_materials(library: Element, asset: Asset, prefix: str) -> dict[str, bytes]:
    """Add the materials, and return their textures. MuJoCo reads no JPEG."""
    files: dict[str, bytes] = {}
    for visual in asset.materials:
        name = f"{prefix}_{visual.name}"
        rgba = numbers([*to_srgb(visual.colour).round(4), visual.job.material.opacity])
        shininess = f"{1 - visual.pbr.roughness:.3g}"
        material = SubElement(library, "material", name=name, rgba=rgba, shininess=shininess)
        if "colour" in visual.images:
            path = PurePosixPath(visual.images["colour"])
            file = str(path.with_suffix(".png"))
            texture = f"{prefix}_{path.stem}"
            if file not in files:
                image = asset.images[str(path)]
                files[file] = image.content if path.suffix == ".png" else png_of(image.pixels)
                SubElement(library, "texture", name=texture, type="2d", file=file)
            material.set("texture", texture)
    return files


def _add_drawing(
    body: Element, library: Element, asset: Asset, prefix: str, drawing: Drawing, part: str = "mesh"
) -> dict[str, bytes]:
    """Add a site for each marker and geoms that are only drawn, and return their meshes.

    A mesh has one material, so a node may be several files.
    """
    markers = drawing.markers
    owner = body.attrib["name"]
    for name, marker in zip(distinct(each.name for each in markers), markers):
        pose = {"pos": numbers(marker.pose[:3, 3]), "xyaxes": numbers(marker.pose[:3, :2].T.flat)}
        SubElement(body, "site", {"name": f"{owner}_{name}", **pose, "group": COLLISION_GROUP})
    drawn = [(node.name, visual) for node in drawing.nodes for visual in node.visuals]
    files = {}
    for own, (_, visual) in zip(distinct(name for name, _ in drawn), drawn):
        name = f"{prefix}_{part}-{own}"
        file = f"meshes/{asset.stem}_{part}-{own}.obj"
        files[file] = obj_text([("", _with_speck(visual.job))], f"# {asset.note}\n")
        SubElement(library, "mesh", name=name, file=file, inertia="shell")
        SubElement(
            body,
            "geom",
            name=name,
            type="mesh",
            mesh=name,
            material=f"{prefix}_{visual.name}",
            contype="0",
            conaffinity="0",
            group=_VISUAL_GROUP,
        )
    return files


def _with_speck(job: DrawJob) -> DrawJob:
    """Add a tiny tetrahedron to a mesh, since MuJoCo refuses one of under four vertices, or of no area."""
    count = len(job.vertices)
    rows = np.concatenate([np.arange(count), np.zeros(len(_SPECK), int)])
    return replace(
        job,
        vertices=np.vstack([job.vertices, job.vertices[0] + _SPECK]),
        normals=job.normals[rows],
        uvs=None if job.uvs is None else job.uvs[rows],
        faces=np.vstack([job.faces, _SPECK_FACES + count]),
    )


def _add_wheel(chassis: Element, prefix: str, vehicle: Vehicle, wheel: SprungWheel) -> Element:
    """Add a wheel's body, which slides, perhaps steers, and spins; and return it."""
    name = f"{prefix}_{wheel.name}"
    body = SubElement(chassis, "body", name=name, pos=numbers(wheel.hub))
    inertia = numbers(wheel.inertia)
    SubElement(body, "inertial", pos="0 0 0", mass=number(wheel.kilograms), diaginertia=inertia)
    SubElement(
        body,
        "joint",
        name=f"{name}_suspension",
        type="slide",
        axis="0 0 1",
        range=numbers([-vehicle.sag, vehicle.bump]),
        springref=number(-vehicle.sag),
        stiffness=number(wheel.spring),
        damping=number(wheel.damper),
    )
    if wheel.steers:
        SubElement(
            body,
            "joint",
            name=f"{name}_steering",
            axis="0 0 1",
            # Damping the joint, and not the actuator, is stable under the Euler integrator too.
            damping=number(_STEERING_TIME * _steering_gain(vehicle) / len(vehicle.steered)),
            armature=number(_STEERING_ARMATURE * wheel.tilt_inertia),
        )
    drag = wheel.share * _drive_force(vehicle) * wheel.radius**2 / _TOP_SPEED
    SubElement(body, "joint", name=f"{name}_spin", axis="0 1 0", damping=number(drag))
    # An ellipsoid meets the road at one point, so it rolls and steers smoothly, which a cylinder does not.
    size = numbers([wheel.radius, wheel.width / 2, wheel.radius])
    SubElement(body, "geom", name=f"{name}_tyre", type="ellipsoid", size=size, group=COLLISION_GROUP)
    return body


def _add_controls(root: Element, actuators: Element, prefix: str, vehicle: Vehicle) -> None:
    """Add the actuators `steer` and `drive`, and all that joins them to the wheels."""
    _add_linkage(SubElement(root, "equality"), prefix, vehicle)
    tendons = SubElement(root, "tendon")

    # This tendon's length is the steering angle: the wheels' mean, each weighed by how far it turns.
    steering = SubElement(tendons, "fixed", name=f"{prefix}_steering")
    total = sum(wheel.ahead**2 for wheel in vehicle.steered)
    for wheel in vehicle.steered:
        weight = wheel.ahead * vehicle.wheelbase / total
        SubElement(steering, "joint", joint=f"{prefix}_{wheel.name}_steering", coef=number(weight))

    # This one's is the distance that has been rolled, so its force is in newtons at the road.
    rolling = SubElement(tendons, "fixed", name=f"{prefix}_rolling")
    traction = sum(wheel.share for wheel in vehicle.driven)
    for wheel in vehicle.driven:
        lever = wheel.share / traction * wheel.radius
        SubElement(rolling, "joint", joint=f"{prefix}_{wheel.name}_spin", coef=number(lever))

    SubElement(
        actuators,
        "position",
        name="steer",
        tendon=f"{prefix}_steering",
        kp=number(_steering_gain(vehicle)),
        ctrlrange=numbers([-STEERING_LOCK, STEERING_LOCK]),
    )
    gear = number(_drive_force(vehicle))
    SubElement(actuators, "motor", name="drive", tendon=f"{prefix}_rolling", gear=gear, ctrlrange="-1 1")


def _add_exclusions(contact: Element, prefix: str, asset: Asset, links: list[str]) -> None:
    """Keep links from colliding with each other or with wheels, and so too the wheels of a tandem."""
    wheels = {f"{prefix}_{wheel.name}": wheel for wheel in asset.wheels}
    pairs = list(combinations(links, 2))
    pairs += [(name, wheel) for name, wheel in product(links, wheels) if name != links[wheels[wheel].link]]
    sag = asset.vehicle.sag if asset.vehicle else 0.0
    for (name, first), (other, second) in combinations(wheels.items(), 2):
        if math.dist(first.hub, second.hub) < first.radius + second.radius + sag:
            pairs.append((name, other))
    for name, other in pairs:
        SubElement(contact, "exclude", body1=name, body2=other)


def _add_linkage(equality: Element, prefix: str, vehicle: Vehicle) -> None:
    """Make each wheel that steers follow the first, by a polynomial that is fitted to Ackermann's angles."""
    leader, *followers = vehicle.steered
    steerings = np.linspace(-STEERING_LOCK, STEERING_LOCK, _LINKAGE_SAMPLES)
    leading = [vehicle.steering_angle(leader, steering) for steering in steerings]
    for wheel in followers:
        following = [vehicle.steering_angle(wheel, steering) for steering in steerings]
        # With no constant term, straight ahead is exact.
        terms = np.polynomial.polynomial.polyfit(leading, following, range(1, _LINKAGE_DEGREE + 1))
        SubElement(
            equality,
            "joint",
            joint1=f"{prefix}_{wheel.name}_steering",
            joint2=f"{prefix}_{leader.name}_steering",
            polycoef=numbers(np.round(terms, 6)),
        )


def _steering_gain(vehicle: Vehicle) -> float:
    return vehicle.kilograms * GRAVITY * vehicle.steered[0].radius / _STEERING_GIVE


def _drive_force(vehicle: Vehicle) -> float:
    """Return the force at full throttle, which must spin the wheels up as well."""
    spinning = sum(wheel.spin_inertia / wheel.radius**2 for wheel in vehicle.wheels)
    return ACCELERATION * (vehicle.kilograms + spinning)
