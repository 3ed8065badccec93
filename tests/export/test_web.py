"""`export --to web`, in Node: three.js with Rapier, and Babylon with Havok, by the manual's own lines."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
import trimesh
from scipy.spatial.transform import Rotation

import oracles
import stage
from export.test_engines import PIECES
from export.test_vehicles import model_of, parts_of
from gabarites import Scene
from gabarites.export.pipeline import Body
from gabarites.export.targets import export_folder
from gabarites.files import Permit

MANUAL = (Path(__file__).parents[2] / "docs/export.md").read_text("utf-8")
FOR_RAPIER, FOR_BABYLON = re.findall(r"(?s)```js\n(.*?)```", MANUAL)
MODULES = Path(os.environ.get("NODE_PATH", "node_modules")).absolute()
# Rays that start outside the model, and aim at its pieces from above and from the sides.
AIMS = np.repeat([oracles.corners_and_radius(piece)[0].mean(axis=0) for piece in PIECES], 8, axis=0)
WAYS = Rotation.random(len(AIMS), random_state=1).apply((1, 0, 0))
WAYS[:, 1] = -np.abs(WAYS[:, 1])
STARTS = AIMS - 6 * WAYS

FILES = """
import { readFileSync } from "node:fs";
const collider = JSON.parse(readFileSync("car/car.json"));
const bytes = new Uint8Array(readFileSync("car/car.glb"));
const rays = JSON.parse(readFileSync("rays.json"));
"""
THREE = """
import RAPIER from "@dimforge/rapier3d-compat";
import * as THREE from "three";
import { GLTFLoader } from "three/addons/loaders/GLTFLoader.js";
import * as exported from "./car/car.mjs";
const { createBody, createVehicle, follow } = exported;
await RAPIER.init();
const gltf = await new GLTFLoader().parseAsync(bytes.buffer, "");
const world = new RAPIER.World({ x: 0, y: -9.81, z: 0 });
world.createCollider(RAPIER.ColliderDesc.cuboid(500, 1, 500).setTranslation(0, -1, 0));
function bounds() {
  follow(gltf.scene, body);
  const box = new THREE.Box3().setFromObject(gltf.scene, true);
  return [box.min.toArray(), box.max.toArray()];
}
"""
THREE_RESTS = """
for (let step = 0; step < 180; step++) world.step();
const hits = rays.map(([start, way]) => {
  const ray = new RAPIER.Ray(new THREE.Vector3(...start), new THREE.Vector3(...way));
  return world.castRay(ray, 20, true).timeOfImpact;
});
console.log(JSON.stringify({ bounds: bounds(), hits, kilograms: body.mass() }));
"""
THREE_DRIVES = """
const drive = createVehicle(world, body, collider, gltf.scene);
const found = { upright: 1, turned: 0 };
function run(steps, ...controls) {
  for (let step = 0; step < steps; step++) {
    drive(...controls);
    world.step();
    follow(gltf.scene, body);
    const up = new THREE.Vector3(0, 1, 0).applyQuaternion(gltf.scene.quaternion);
    found.upright = Math.min(found.upright, up.y);
    found.turned += body.angvel().y * world.timestep;
  }
}
run(120);
found.bounds = bounds();
run(120, 1);
found.speed = body.linvel().z;
run(720, 1, 1);
run(360, 0, 0, 1);
found.stopped = new THREE.Vector3().copy(body.linvel()).length();
console.log(JSON.stringify(found));
"""
BABYLON = """
import * as BABYLON from "@babylonjs/core";
import "@babylonjs/loaders/glTF/index.js";
import Havok from "@babylonjs/havok";
const wasmBinary = readFileSync("node_modules/@babylonjs/havok/lib/esm/HavokPhysics.wasm");
const scene = new BABYLON.Scene(new BABYLON.NullEngine());
scene.useRightHandedSystem = true;
const havok = new BABYLON.HavokPlugin(false, await Havok({ wasmBinary }));
scene.enablePhysics(new BABYLON.Vector3(0, -9.81, 0), havok);
const floor = BABYLON.MeshBuilder.CreateBox("floor", { width: 100, height: 2, depth: 100 });
floor.position.y = -1;
new BABYLON.PhysicsAggregate(floor, BABYLON.PhysicsShapeType.BOX, { mass: 0 });
const [root] = (await BABYLON.ImportMeshAsync(bytes, scene, { pluginExtension: ".glb" })).meshes;
"""
BABYLON_RESTS = """
for (let step = 0; step < 180; step++) scene.getPhysicsEngine()._step(1 / 60);
const hits = rays.map(([start, way]) => {
  const end = vector(start).add(vector(way).scale(20));
  const hit = scene.getPhysicsEngine().raycast(vector(start), end);
  return BABYLON.Vector3.Distance(hit.hitPointWorld, vector(start));
});
const { min, max } = root.getHierarchyBoundingVectors();
const kilograms = body.getMassProperties().mass;
console.log(JSON.stringify({ bounds: [min.asArray(), max.asArray()], hits, kilograms }));
"""


def in_node(folder, model, body, script):
    packages = re.findall(r'(?:from|import) "(three(?=")|@[\w-]+/[\w-]+)', script)
    if not shutil.which("node") or not all((MODULES / each).is_dir() for each in packages):
        pytest.skip(f"needs Node, and NODE_PATH to name a node_modules with {', '.join(packages)}")
    export_folder(model, "web", folder, "car", Permit(), body)
    (folder / "node_modules").symlink_to(MODULES)
    (folder / "rays.json").write_text(json.dumps(np.stack([STARTS, WAYS], axis=1).tolist()))
    (folder / "main.mjs").write_text(FILES + script)
    done = subprocess.run(["node", "main.mjs"], cwd=folder, capture_output=True, text=True, timeout=200)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout.splitlines()[-1])


def bounds_of(model):
    points = stage.triangles_of(model).reshape(-1, 3)
    return [points.min(axis=0), points.max(axis=0)]


@pytest.mark.parametrize(
    ("script", "keeps_origin"),
    [
        pytest.param(THREE + FOR_RAPIER + THREE_RESTS, False, id="rapier"),
        pytest.param(THREE + FOR_RAPIER + THREE_RESTS, True, id="rapier, own origin"),
        pytest.param(BABYLON + FOR_BABYLON + BABYLON_RESTS, True, id="babylon"),
    ],
)
def test_it_rests_level_and_is_touched_where_we_say(tmp_path, script, keeps_origin):
    mesh = trimesh.Scene(parts_of("car"))
    model = stage.model_of(mesh.apply_translation((0, -0.7, 0))).with_pieces(PIECES)
    found = in_node(tmp_path, model, Body("dynamic", 1200, keeps_origin), script)
    np.testing.assert_allclose(found["bounds"], bounds_of(model), atol=0.003)
    assert found["kilograms"] == pytest.approx(1200)
    scene = Scene()
    scene.add(model)
    np.testing.assert_allclose(found["hits"], scene.cast_rays(STARTS, WAYS).distance, atol=0.01)


@pytest.mark.parametrize("layout", ["car", "lorry"])
def test_a_vehicle_drives_corners_and_stops_in_rapier(tmp_path, layout):
    found = in_node(tmp_path, model_of(layout), Body("vehicle"), THREE + FOR_RAPIER + THREE_DRIVES)
    np.testing.assert_allclose(found["bounds"], bounds_of(model_of(layout)), atol=0.02)
    assert found["speed"] == pytest.approx(6, rel=0.1)
    assert found["upright"] > 0.95 and found["turned"] > 3 and found["stopped"] < 0.1
