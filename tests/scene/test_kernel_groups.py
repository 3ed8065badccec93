import trimesh

import oracles
import stage
from gabarites import Gabarites, Scene
from gabarites.kernels.registry import KernelGroup
from gabarites.scene.preparing import kernel_groups_of


def extra_groups(scene, **how):
    groups = kernel_groups_of(scene, **how)
    assert {KernelGroup.COLLIDE, KernelGroup.RESOLVE} <= groups
    return {group.name for group in groups} - {"COLLIDE", "RESOLVE"}


def test_a_scene_needs_only_the_kernels_for_what_it_holds():
    scene = Scene()
    ball = scene.add(oracles.ball(1))
    assert extra_groups(scene) == set()
    assert extra_groups(scene, steps=True) == {"SOLIDS", "WALLS", "STEP"}
    scene.add(Gabarites.from_box((1, 1, 1)))
    assert extra_groups(scene) == {"SOLIDS"}
    ball.static = True
    assert extra_groups(scene) == {"SOLIDS", "WALLS"}


def test_triangles_need_the_mesh_kernels():
    scene = Scene()
    scene.add(stage.model_of(trimesh.creation.box((2, 1, 4))))
    assert extra_groups(scene) == set()
    assert extra_groups(scene, exact=True) == {"SOLIDS", "MESHES", "BATCHES"}
    scene.add(stage.scenery(stage.sheet((0, 2, 0), (9, 0, 0), (0, 1, 0))), static=True)
    assert extra_groups(scene) == {"SOLIDS", "MESHES", "SCENERY", "WALLS"}
