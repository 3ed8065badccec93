"""For three.js with Rapier: a GLB of the model, its collider as JSON, and a module that makes the body."""

import json
from typing import Any

from gabarites.export.asset import Asset, Files, Link
from gabarites.export.shapes import Shape
from gabarites.export.vehicle import ACCELERATION, SPRUNG_SHARE, STEERING_LOCK, SprungWheel, Vehicle
from gabarites.export.writers.glb import GlbWriter
from gabarites.export.writers.glb_copy import KTX2, QUANTIZATION, WEBP
from gabarites.geometry.pieces import Box, Capsule, Hull
from gabarites.geometry.transforms import rotation_of

_THREE_READS = (WEBP, KTX2, QUANTIZATION)

_MODULE = """\
// Makes the Rapier body of a model that Gabarites exported. `collider` is the JSON beside this file, parsed.
// The body's frame is that of the GLB's scene.

const vector = ([x, y, z]) => ({ x, y, z });
const quaternion = ([x, y, z, w]) => ({ x, y, z, w });

function shapeOf(RAPIER, piece) {
  switch (piece.kind) {
    case "sphere":
      return RAPIER.ColliderDesc.ball(piece.radius);
    case "capsule":
      return RAPIER.ColliderDesc.capsule(piece.length / 2, piece.radius);
    case "box":
      return RAPIER.ColliderDesc.cuboid(...piece.size.map((side) => side / 2));
    case "hull":
      return RAPIER.ColliderDesc.convexHull(new Float32Array(piece.vertices.flat()));
  }
}

/** Adds the body to a world, standing on the point `at`, and returns it. */
export function createBody(RAPIER, world, collider, at = { x: 0, y: 0, z: 0 }) {
  const { mass } = collider;
  const description = mass ? RAPIER.RigidBodyDesc.dynamic() : RAPIER.RigidBodyDesc.fixed();
  description.setTranslation(at.x, at.y + collider.lift, at.z);
  if (mass) {
    const axes = quaternion([0, 0, 0, 1]);
    description.setAdditionalMassProperties(mass.kilograms, vector(mass.center), vector(mass.inertia), axes);
  }
  const body = world.createRigidBody(description);
  for (const piece of collider.pieces) {
    const shape = shapeOf(RAPIER, piece).setDensity(0);
    shape.setTranslation(...piece.position).setRotation(quaternion(piece.rotation));
    world.createCollider(shape, body);
  }
  body.recomputeMassPropertiesFromColliders();
  return body;
}

/** Moves a three.js object, such as the GLB's scene, to where the body is. Call it after each step. */
export function follow(object, body) {
  const { x, y, z, w } = body.rotation();
  object.position.copy(body.translation());
  object.quaternion.set(x, y, z, w);
}
"""

_VEHICLE_MODULE = """
/**
 * Gives the body its wheels, and returns a function to call before each step. That takes the throttle,
 * the steering to the left and the brake, each at most 1, and moves the wheels of the GLB's `scene`.
 */
export function createVehicle(world, body, collider, scene) {
  const { wheels, acceleration, steering_lock: lock } = collider.vehicle;
  const kilograms = collider.mass.kilograms;
  const controller = world.createVehicleController(body);
  controller.setIndexForwardAxis = 2;
  const hubs = new Map();
  scene?.traverse((object) => hubs.set(object.userData.name, object));
  const heights = wheels.map((wheel) => hubs.get(wheel.node)?.position.y);
  wheels.forEach((wheel, row) => {
    controller.addWheel(vector(wheel.hub), vector([0, -1, 0]), vector([-1, 0, 0]), wheel.sag, wheel.radius);
    // Rapier multiplies the spring and the damper by the body's mass.
    controller.setWheelSuspensionStiffness(row, wheel.spring / kilograms);
    controller.setWheelSuspensionCompression(row, wheel.damper / kilograms);
    controller.setWheelSuspensionRelaxation(row, wheel.damper / kilograms);
    controller.setWheelMaxSuspensionTravel(row, wheel.travel);
    controller.setWheelMaxSuspensionForce(row, wheel.most_force);
    controller.setWheelFrictionSlip(row, 1.2);
  });
  return (throttle = 0, steering = 0, brake = 0) => {
    const force = (kilograms * acceleration) / wheels.length;
    body.wakeUp(); // the springs would go on pushing a sleeping body, and then throw it up
    wheels.forEach((wheel, row) => {
      controller.setWheelEngineForce(row, throttle * force);
      controller.setWheelBrake(row, 2 * brake * force * world.timestep);
      controller.setWheelSteering(row, steering * lock * wheel.steering_ratio);
    });
    controller.updateVehicle(world.timestep);
    wheels.forEach((wheel, row) => {
      const hub = hubs.get(wheel.node);
      hub?.position.setY(heights[row] - controller.wheelSuspensionLength(row));
      hub?.rotation.set(controller.wheelRotation(row), controller.wheelSteering(row), 0, "YXZ");
    });
  };
}
"""


def web_files(asset: Asset) -> Files:
    """Write the GLB, and beside it the JSON and the module."""
    glb = GlbWriter(asset, _THREE_READS)
    glb.add_model({})
    mass = asset.mass and {
        "kilograms": asset.mass.kilograms,
        "center": asset.mass.centre.tolist(),
        "inertia": asset.mass.inertia.tolist(),
    }
    collider = {
        "version": 1,
        "note": asset.note,
        "lift": asset.lift if asset.mass else 0,
        "mass": mass,
        "pieces": [
            _piece(shape, link, glb.link_entry(link)["name"]) for link in asset.links for shape in link.shapes
        ],
    }
    if asset.vehicle:
        wheels = [_wheel(asset.vehicle, wheel, glb.wheel_entry(wheel)["name"]) for wheel in asset.wheels]
        collider["vehicle"] = {"acceleration": ACCELERATION, "steering_lock": STEERING_LOCK, "wheels": wheels}
    companions = {
        f"{asset.stem}.json": (json.dumps(collider, indent=2, allow_nan=False) + "\n").encode(),
        f"{asset.stem}.mjs": (_MODULE + (_VEHICLE_MODULE if asset.vehicle else "")).encode(),
    }
    return Files(glb.document.content(), companions)


def _piece(shape: Shape, link: Link, node: str) -> dict[str, Any]:
    """Describe a piece in a frame of its own, in which a capsule lies along Y."""
    fields: dict[str, Any]
    match shape.piece:
        case Capsule(radius=radius):
            fields = {
                "kind": "capsule" if shape.length else "sphere",
                "radius": radius,
                "length": shape.length,
            }
        case Box(size=size):
            fields = {"kind": "box", "size": size.tolist()}
        case Hull(vertices):
            fields = {"kind": "hull", "vertices": vertices.tolist()}
    fields["position"] = (link.origin + shape.centre).tolist()
    fields["rotation"] = rotation_of(shape.rotation_along_y).tolist()
    return {"name": shape.name, "color": shape.rgba[:3], "node": node, **fields}


def _wheel(vehicle: Vehicle, wheel: SprungWheel, node: str) -> dict[str, Any]:
    """Describe a wheel whose spring carries the wheel's own weight too, since a ray has none."""
    return {
        "node": node,
        "hub": wheel.hub.tolist(),
        "radius": wheel.radius,
        "steering_ratio": vehicle.steering_ratio(wheel),
        "sag": vehicle.sag,
        "travel": vehicle.sag + vehicle.bump,
        "spring": wheel.spring / SPRUNG_SHARE,
        "damper": wheel.damper / SPRUNG_SHARE,
        "most_force": vehicle.most_force(wheel),
    }
